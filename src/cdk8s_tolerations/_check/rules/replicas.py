"""Rules on replicas that keep apart: they run out of places, or their constraint does nothing."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..._manifests.resource import as_mapping, dig
from ..._nodes.labels import HOSTNAME, ZONE
from ..._placement.cluster import cancelled_exclusions, no_listed_node_has
from ..._placement.placement import Placement
from ..._placement.replica_limits import ReplicaLimit
from ..._podspec.spread import (
    SPREAD_KINDS,
    AntiAffinity,
    Spread,
    anti_affinities,
    is_for_each_revision,
    is_from_a_controller,
    limits_on_itself,
    picks,
    pod_requirements,
    spreads,
)
from ..._values.errors import counted
from ..._values.requirement import Requirement, label_number
from ..._workloads.built_in import BUILT_IN, kind_name
from .. import fixes
from ..findings import Note, compose
from ..reasons import reasons
from ..spelling import is_misspelling
from ..workload import Workload

_DEFAULT_MAX_UNAVAILABLE = "25%"


def too_few_nodes(workload: Workload) -> Iterator[Note]:
    """Quiet where the number of nodes or zones is unknown."""
    placement, pod = workload.placement, workload.pod
    is_deployment = kind_name(workload.resource.group_kind) == "Deployment"
    replicas = 1 if pod.site.replicas is None else pod.site.replicas
    if replicas < (1 if is_deployment else 2) or not pod.meets_the_scheduler:
        return
    if not placement.fits_somewhere or pod.other_scheduler:
        return
    keeps_apart = dig(pod.site.spec.get("affinity"), "podAntiAffinity")
    if not keeps_apart and not any(map(placement.replica_limit, pod.spreads)):
        return  # the usual case, and quick to tell
    for replica_limit, limit in sorted(_rooms(placement), key=lambda pair: pair[0].replicas):
        if replica_limit.replicas < replicas:
            summary = f"Only {replica_limit.replicas:,} of its {replicas:,} replicas can run."
            yield _note(workload, summary, replica_limit, limit)
            return
        is_shared = not any(
            is_for_each_revision(rule) for rule in (limit, replica_limit.uneven) if rule
        )
        is_full = replica_limit.replicas == replicas and is_shared
        if is_full and is_deployment and _must_surge(workload.resource.data, replicas):
            summary = "Its replicas fill every place, so a rollout's first new pod cannot start."
            yield _note(workload, summary, replica_limit, limit, "set maxUnavailable to 1")
            return


def _rooms(placement: Placement) -> Iterator[tuple[ReplicaLimit, AntiAffinity | Spread]]:
    """Upper bounds on the replicas: that of each constraint, and what each spread leaves of it."""
    pod = placement.pod
    limits = list(limits_on_itself(pod.site.spec, pod.namespace, pod.site.labels))
    # A host is too small a domain to hold more than another does.
    spreads = [limit for limit in limits if isinstance(limit, Spread) and limit.key != HOSTNAME]
    for limit in limits:
        if replica_limit := placement.replica_limit(limit):
            yield replica_limit, limit
            for spread in spreads:
                if spread.key == limit.key:
                    continue
                if less := placement.limit_under(spread, limit.key, replica_limit):
                    yield less, limit


def _note(
    workload: Workload,
    summary: str,
    replica_limit: ReplicaLimit,
    limit: AntiAffinity | Spread,
    fix: str = "",
) -> Note:
    domains = f"it fits nodes with {counted(replica_limit.domains, 'value')} of {limit.key}"
    if replica_limit.uneven:
        fix = fix or f"even out its nodes over {replica_limit.uneven.key}, or raise maxSkew"
    if isinstance(limit, AntiAffinity):
        rows = [("anti-affinity", f"allows one replica for each value, and {domains}")]
        fix = fix or _spread_instead(workload, limit.key)
    elif not replica_limit.empty:
        rows = [("spread", f"wants minDomains={limit.min_domains}, and {domains}")]
        fix = fix or "lower minDomains, or give it more nodes or zones"
    else:
        rows = [("spread", f"allows {limit.max_skew} more than an empty domain has, and {domains}")]
        for fit in replica_limit.empty:
            rows += [(fit.pool.name, f"counts as empty: {text}") for text in reasons(fit)]
        fix = fix or _honour(limit, replica_limit)
    if uneven := replica_limit.uneven:
        rows += [("spread", f"allows {uneven.max_skew} more than the smallest {uneven.key} holds")]
    return Note(compose(summary, rows, fix=fix), about=[limit.key])


def _spread_instead(workload: Workload, key: str) -> str:
    """A spread by zone keeps replicas apart too, and allows more of them than there are zones."""
    can_spread = key == ZONE and kind_name(workload.resource.group_kind) in SPREAD_KINDS
    if can_spread and (call := fixes.call(workload, "spread", '"zone"', '"hostname"')):
        return (
            f"drop the anti-affinity by zone, as cdk8s-plus's spread=True writes one, then {call}"
        )
    return "make the anti-affinity preferred, or give it more nodes or zones"


def _honour(spread: Spread, replica_limit: ReplicaLimit) -> str:
    policies = []
    if any(fit.untolerated for fit in replica_limit.empty):
        policies.append("nodeTaintsPolicy: Honor")
    if any(fit.unmet for fit in replica_limit.empty):
        policies.append("nodeAffinityPolicy: Honor")
    if any(not fit.untolerated and not fit.unmet for fit in replica_limit.empty):
        return "select only the pools that it fits, or set whenUnsatisfiable: ScheduleAnyway"
    return f"set {' and '.join(policies)} on its spread over {spread.key}"


def _must_surge(deployment: dict[str, Any], replicas: int) -> bool:
    """Whether a rollout may stop no old pod until a new one is ready."""
    strategy = dig(deployment, "spec", "strategy")
    max_surge = dig(strategy, "rollingUpdate", "maxSurge")
    if dig(strategy, "type") == "Recreate" or max_surge in (0, "0%"):
        return False
    allowed = dig(strategy, "rollingUpdate", "maxUnavailable")
    allowed = _DEFAULT_MAX_UNAVAILABLE if allowed is None else allowed
    percent = label_number(allowed.removesuffix("%")) if isinstance(allowed, str) else None
    if percent is not None:
        return replicas * percent // 100 == 0  # it is rounded down
    return bool(allowed == 0)


def ineffective_constraint(workload: Workload) -> Iterator[Note]:
    pod = workload.pod
    yield from _cancelled(workload)
    for spread in spreads(pod.site.spec):
        if _misses_its_own(workload, spread):
            summary = f"Its spread over {spread.key} counts none of its own pods."
            yield _reselect(workload, spread, summary)
        if not spread.is_hard and no_listed_node_has(workload.placement.cluster, spread.key):
            # The scheduler scores only the nodes that have the key of every soft spread.
            summary = f"No listed node has {spread.key}, which turns off all its soft spreads."
            fix = f"drop the spread over {spread.key}, or label the nodes"
            yield Note(compose(summary, fix=fix), about=[("no node", spread.key)])
    for term in anti_affinities(pod.site.spec, pod.namespace):
        wanted = pod_requirements(term.written)
        if _misses_its_own(workload, term) and (wanted is None or _names_it(wanted, workload)):
            summary = f"Its anti-affinity by {term.key} matches no pod here, not even its own."
            yield _reselect(workload, term, summary)._replace(unless_a_pod_has=wanted or ())


def _cancelled(workload: Workload) -> Iterator[Note]:
    terms = workload.pod.selection.terms
    if len(terms) > 1 and (cancelled := cancelled_exclusions(workload.placement.cluster, terms)):
        texts = [" and ".join(str(one.requirement) for one in term) for term in cancelled]
        summary = "A node need meet only one term of its affinity, so these keep it off no node."
        fix = "put them in one term"
        if fixes.takes_calls(workload):
            fix += ", as a separate avoid() for each label does"
        yield Note(compose(summary, [("term", text) for text in texts], fix=fix), about=texts)


def _misses_its_own(workload: Workload, limit: AntiAffinity | Spread) -> bool:
    site, kind = workload.site, kind_name(workload.resource.group_kind)
    # An operator adds labels, and a patch leaves out those that a set of replicas must have.
    are_labels_known = site.labels if kind in SPREAD_KINDS else kind in BUILT_IN
    if not are_labels_known or not site.spec.get("containers") or picks(limit, site.labels):
        return False
    return not any(is_from_a_controller(one.key) for one in pod_requirements(limit.written) or ())


def _names_it(wanted: list[Requirement], workload: Workload) -> bool:
    """Whether a selector asks only for the workload's own words, under keys of no operator."""
    labels = workload.site.labels
    words = [workload.resource.name or "", *map(str, labels.values())]
    return all(
        any(value == word or is_misspelling(value, word) for value in values for word in words)
        and (key.rpartition("/")[0] in ("", "app.kubernetes.io") or key in labels)
        for key, operator, values in wanted
        if operator == "In"
    ) and all(one.operator == "In" or one.allows(labels.get(one.key)) for one in wanted)


def _reselect(workload: Workload, limit: AntiAffinity | Spread, summary: str) -> Note:
    labels: Mapping[str, Any] = workload.site.labels
    wanted = " and ".join(map(str, pod_requirements(limit.written) or ()))
    rows = [
        ("selector", f"wants {wanted}" if wanted else "is missing or empty"),
        ("its pods", f"have {', '.join(f'{key}={labels[key]}' for key in labels) or 'no label'}"),
    ]
    selector = as_mapping(dig(workload.resource.data, "spec", "selector", "matchLabels")) or labels
    fix = f"set that labelSelector to {fixes.flow({'matchLabels': selector})}"
    message = compose(summary, rows, fix=fix if selector else "label its pods, and select those")
    return Note(message, about=[(type(limit).__name__, limit.key)])
