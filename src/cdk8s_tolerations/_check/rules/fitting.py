"""Rules on whether a pod has anywhere to go: `unschedulable` and `unconfirmed`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._nodes.labels import HOSTNAME, OLDER_NAMES, REAL_VALUES, REGION, ZONE
from ..._nodes.pool import PoolFacts, facts_of
from ..._placement.fit import (
    Blocker,
    Doubt,
    Insufficient,
    NoNode,
    PoolFit,
    PossibleToleration,
    Unclaimed,
    Unmet,
    Untolerated,
)
from ..._placement.placement import Placement
from ..._placement.pod import Pod
from ..._podspec.placeholders import placeholder_in
from ..._podspec.selection import (
    AFFINITY,
    NODE_SELECTOR,
    NodeConstraint,
    Term,
    by_label,
    conflict_in,
)
from ..._pools.platforms import POOL_LABELS, eks, is_start_up, karpenter, owner_of
from ..._values.errors import listed
from ..._values.quantity import is_extended
from ..._values.requirement import NODE_NAME, Requirement, can_hold
from .. import fixes
from ..findings import Note, compose
from ..reasons import condition, detailed_reason, reason, shared
from ..spelling import respelling
from ..workload import Workload
from .tolerations import nearest_miss

_FEW_POOLS = 3
_FIELD_OF_SOURCE = {NODE_SELECTOR: "nodeSelector", AFFINITY: "affinity"}
_PLUGIN = (
    " EKS, GKE and AKS tolerate a taint that is named after a requested resource: if that "
    "ExtendedResourceToleration plugin runs here, give the pools a platform, or pass the flag."
)

_BY_FARGATE = (Unclaimed(), Untolerated(eks.FARGATE_TAINT, is_ephemeral=False))
_NODE_LIST = "the output of `kubectl get nodes -o yaml`"


def unschedulable(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.pod
    if pod.refusal:
        yield _refused(workload)
        return
    if not placement.pools or placement.fits_somewhere or pod.is_daemon_set:
        return
    if _caveat(workload):
        return
    if nearly := next(placement.nearly_fitting(), None):
        yield _nearly_fitting(workload, nearly)
        return
    fits = placement.fits
    summary = "No pool fits, so its pods would not run."
    if excuse := _excuse(pod):
        summary = f"No pool fits. {excuse}"
    if not placement.selects_a_pool:
        summary += " If the pool that it selects exists, declare it."
    fix = fixes.unblock(workload, fixes.nearest(workload, fits))
    message = compose(summary + _plugin_hint(pod, fits), _rows(pod, fits), fix=fix)
    yield Note(message, severity="warning" if excuse else None)


def unconfirmed(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.pod
    for problem in dict.fromkeys(pod.requests.unreadable):
        unless = " unless its placeholder is filled in" if placeholder_in(problem) else ""
        message = f"Its size is not judged, and the API server would refuse it{unless}. {problem}"
        yield Note(message, about=[problem])
    if placement.is_expected_to_fit or pod.refusal or not placement.pools:
        return
    if pod.is_daemon_set and is_for_another_system(placement):
        return
    if placement.fits_somewhere:
        yield _in_doubt(workload)
    elif caveat := _caveat(workload):
        summary = f"No pool fits, so it runs only if {caveat.condition}."
        otherwise = fixes.unblock(workload, fixes.nearest(workload, placement.fits))
        fix = f"if so, {caveat.fix}; if not, {otherwise}"
        yield Note(compose(summary, _rows(pod, placement.fits), fix=fix), about=[caveat.condition])


def _caveat(workload: Workload) -> Caveat | None:
    """Each cause of doubt found here turns `unschedulable` into `unconfirmed`."""
    return possible_other_pool(workload.placement) or _by_a_foreign_policy(workload.placement)


def _by_a_foreign_policy(placement: Placement) -> Caveat | None:
    policies = placement.pod.site.mutated_by
    if not policies or placement.pod.is_daemon_set:
        return None
    for fit in placement.fits:
        fields = sorted(set(map(_field_behind, fit.blockers)))
        if policies.keys() >= set(fields):
            names = dict.fromkeys(f"{policies[one].kind} {policies[one].name}" for one in fields)
            condition = f"{listed(list(names))} changes its {listed(fields)}"
            return Caveat(condition, "pass the pods as they run, or ignore this rule here")
    return None


def _field_behind(blocker: Blocker) -> str:
    """That of the pod spec which a policy would have to write, or "" if none would help."""
    if isinstance(blocker, Unmet):
        return _FIELD_OF_SOURCE.get(blocker.constraint.source, "")
    return "tolerations" if isinstance(blocker, Untolerated) else ""


def _nearly_fitting(workload: Workload, fit: PoolFit) -> Note:
    summary, fix = "No pool fits for now.", fixes.unblock(workload, fit)
    if len(fit.untolerated) == len(fit.blockers):
        fix = f"uncordon or mend a node of {fit.pool.name}, or wait for one"
        if start_up := [one.taint for one in fit.untolerated if is_start_up(one.taint)]:
            fix += f"; if the node waits for these pods, {fixes.tolerate(workload, start_up)}"
    elif NoNode() not in fit.blockers:
        summary = "No pool fits, if the cluster heeds all that the manifests say."
    rows = _rows(workload.pod, workload.placement.fits)
    return Note(compose(summary, rows, fix=fix), severity="warning")


def _refused(workload: Workload) -> Note:
    placement, pod = workload.placement, workload.pod
    assert pod.refusal is not None
    summary = f"Its pods would be refused: {reason(pod.refusal)}."
    excuse = _excuse(pod)
    if not placement.cluster.runs_namespace_plugins:
        excuse = "That holds if the cluster runs PodTolerationRestriction and PodNodeSelector."
    message = compose(f"{summary} {excuse}".strip(), fix=fixes.FOR_NAMESPACE)
    return Note(message, severity="warning" if excuse else None)


def _excuse(pod: Pod) -> str:
    """Why a workload that fits no pool may still have no Pending pod, or "" if it will."""
    if pod.site.replicas == 0:
        return "It has no replicas now, but any that it gets would not run."
    return "" if pod.site.is_exact else "Unless its operator adds to its pods, they would not run."


def _in_doubt(workload: Workload) -> Note:
    placement = workload.placement
    fits = [placement.fit(pool) for pool in placement.fitting_pools()]
    tainted = list(placement.blocked_only_by_taints())
    rows = [(fit.pool.name, condition(doubt)) for fit in fits for doubt in fit.doubts]
    rows += [(fit.pool.name, reason(blocker)) for fit in tainted for blocker in fit.blockers]
    doubts = min((fit.doubts for fit in fits), key=len)
    summary = "No pool is known to fit." + _plugin_hint(placement.pod, tainted)
    fix = _mend_a_slip(workload, doubts) or _confirm(workload, doubts[0], tainted)
    about = [_subject(doubt) for fit in fits for doubt in fit.doubts]
    return Note(compose(summary, shared(rows), fix=fix), about=about)


def _mend_a_slip(workload: Workload, doubts: Sequence[Doubt]) -> str | None:
    placement = workload.placement
    taints = {fit.pool: fit.permanent_taints for fit in placement.with_untolerated_taints()}
    slips = [
        (edit, taints.get(pool, []) if edit.is_met else [])
        for doubt in doubts
        if isinstance(doubt, Unmet)
        for pool in placement.pools
        if (edit := respelling(doubt.constraint, facts_of(pool).some_node))
    ]
    if not slips:
        return None
    edit, untolerated = min(slips, key=lambda slip: (not slip[0].is_met, len(slip[1])))
    return edit.edit + (f", then {fixes.tolerate(workload, untolerated)}" if untolerated else "")


def _confirm(workload: Workload, doubt: Doubt, tainted: Sequence[PoolFit]) -> str:
    if isinstance(doubt, PossibleToleration):
        if doubt.taints:
            return fixes.tolerate(workload, doubt.taints)
        if tainted and (taints := fixes.nearest(workload, tainted).permanent_taints):
            return fixes.tolerate(workload, taints)
        return "if that is so, ignore this rule here"
    if isinstance(doubt, Unmet):
        key = doubt.constraint.requirement.key
        return f"declare {key} on the pool that has it, or list the nodes"
    if holders := [fit for fit in tainted if workload.placement.has_its_resources(fit.pool)]:
        return fixes.tolerate(workload, fixes.nearest(workload, holders).permanent_taints)
    resource = doubt.resource
    return f"declare {resource} under allocatable of the pool that has it, or select that pool"


def _subject(doubt: Doubt) -> object:
    if isinstance(doubt, Unmet):
        return doubt.constraint.requirement.key
    return doubt.resource if isinstance(doubt, Insufficient) else doubt.added_by


def _plugin_hint(pod: Pod, fits: Sequence[PoolFit]) -> str:
    requested = set(filter(is_extended, pod.requests.amounts))
    if not requested or pod.is_daemon_set:
        return ""
    for fit in fits:
        keys = [taint.key for taint in fit.permanent_taints if taint.effect == "NoSchedule"]
        if sum(key in requested for key in keys) == len(fit.blockers):
            return _PLUGIN
    return ""


def _rows(pod: Pod, fits: Sequence[PoolFit]) -> list[tuple[str, str]]:
    rows = []
    # Where some rows will be cut, those of the pools that it selects must stay.
    for fit in fits if len(fits) <= _FEW_POOLS else sorted(fits, key=lambda fit: len(fit.unmet)):
        is_selected = not fit.unmet
        for blocker in fit.blockers:
            text = detailed_reason(blocker)
            # A failed synth ends with this text, long after the near-miss warning has scrolled by.
            if is_selected and isinstance(blocker, Untolerated):
                miss = nearest_miss(pod.own, blocker.taint)
                text += f"; its {miss[0]} just misses" if miss else ""
            rows.append((fit.pool.name, text))
    return shared(rows)


class Caveat(NamedTuple):
    """What would let a pod run after all, though no file shows it."""

    condition: str
    """Follows "it runs only if"."""
    fix: str
    """What to pass, to settle it."""


_ON_A_NODE_GROUP = Caveat(
    "there is a node group, such as Karpenter itself runs on",
    f"pass that group's definition too, or {_NODE_LIST}",
)


def possible_other_pool(placement: Placement) -> Caveat | None:
    """What must exist outside the files for the pod to run, such as a Fargate profile."""
    pools = [facts_of(pool) for pool in placement.pools]
    if _may_go_to_fargate(placement, pools):
        return Caveat("a Fargate profile selects it", "add that profile to the pools")
    if all(map(_is_karpenters, pools)):
        wanted = (unmet.constraint.requirement for fit in placement.fits for unmet in fit.unmet)
        if any(_is_for_a_node_group(requirement, pools) for requirement in wanted):
            return _ON_A_NODE_GROUP
    if any(placement.nearly_fitting()):  # which is likelier, and no error either
        return None
    if (address := max(pool.unread.hidden for pool in pools)) and not placement.pod.is_daemon_set:
        return Caveat(f"it fits {address}, which the plan does not show", "check against the state")
    if (rest := _rest_of_cluster(pools)) and _fits_a_plain_node(placement):
        return rest
    return next(_labels_from_boot(placement), None)


def _is_karpenters(pool: PoolFacts) -> bool:
    return pool.template is not None and karpenter.POOL_LABEL in pool.labels


def _rest_of_cluster(pools: Sequence[PoolFacts]) -> Caveat | None:
    """Why these pools are known to be only part of their cluster, if they are."""
    has_nodes = any(pool.nodes or not pool.some_node.provisioner for pool in pools)
    address = max(pool.unread.self_managed for pool in pools)
    if address and not has_nodes:
        condition = f"it fits a self-managed group, such as Terraform's {address}"
        return Caveat(condition, f"declare that group in a pools file, or pass {_NODE_LIST}")
    address = max(pool.unread.karpenter for pool in pools)
    if address and not any(map(_is_karpenters, pools)):
        condition = f"it fits a NodePool of Karpenter, which Terraform sets up in {address}"
        return Caveat(condition, "pass the NodePools too")
    # A cluster in Auto Mode needs no node for Karpenter.
    built_in = (pool for pool in pools if pool.is_implied and pool.name in eks.AUTO_MODE_POOLS)
    is_alone = all(map(_is_karpenters, pools)) and not has_nodes and not any(built_in)
    return _ON_A_NODE_GROUP if is_alone else None


def _fits_a_plain_node(placement: Placement) -> bool:
    """One with no taint, no device, and no label but its OS, architecture and place."""
    pod = placement.pod
    devices = (
        name for name, amount in pod.requests.amounts.items() if amount and is_extended(name)
    )
    spread_by = {_on_a_plain_node(spread.key).operator for spread in pod.spreads}
    if pod.is_daemon_set or any(devices) or "DoesNotExist" in spread_by:
        return False
    added = pod.namespace_selector if placement.cluster.runs_namespace_plugins else ()
    return any(map(_selects_a_plain_node, pod.selection.narrowed(added).terms))


def _selects_a_plain_node(term: Term) -> bool:
    return all(
        can_hold([_on_a_plain_node(key), *(constraint.requirement for constraint in constraints)])
        for key, constraints in by_label(term).items()
    )


def _on_a_plain_node(key: str) -> Requirement:
    name = OLDER_NAMES.get(key, key)
    if name in REAL_VALUES:
        return Requirement(key, "In", REAL_VALUES[name])
    return Requirement(
        key, "Exists" if name in (ZONE, REGION, HOSTNAME, NODE_NAME) else "DoesNotExist"
    )


def _labels_from_boot(placement: Placement) -> Iterator[Caveat]:
    """The groups that lack only labels which no pool declares, and which their boot may set."""
    labels = placement.cluster.labels
    for term in placement.pod.selection.terms:
        # A key with a prefix is in doubt as it is, unless it is a provider's.
        keys = [key for key in by_label(term) if "/" not in key and " " not in key]
        keys = [key for key in keys if key not in POOL_LABELS and not labels.is_declared(key)]
        if not keys or conflict_in(term):
            continue
        rest = tuple(constraint for constraint in term if constraint.requirement.key not in keys)
        for pool in map(facts_of, placement.pools_if_selecting(rest)):
            if pool.custom_boot and not pool.nodes:
                condition = f"the {pool.custom_boot} of group {pool.name} sets {listed(keys)}"
                yield Caveat(condition, f"declare that label on it, or pass {_NODE_LIST}")


def _may_go_to_fargate(placement: Placement, pools: Sequence[PoolFacts]) -> bool:
    pod, are_known = placement.pod, eks.are_profiles_known(pools)
    for fit in () if pod.is_daemon_set else placement.fits:
        if all(blocker in _BY_FARGATE for blocker in fit.blockers):
            template = facts_of(fit.pool).template
            if template and template.profile:
                if template.profile.may_take(pod.identity, by_an_operator=bool(pod.site.path)):
                    return True
            elif not are_known:
                return True
    return False


def _is_for_a_node_group(requirement: Requirement, pools: Sequence[PoolFacts]) -> bool:
    key = requirement.key
    if key.startswith("karpenter.sh/"):
        return key in POOL_LABELS and requirement.operator == "DoesNotExist"
    if key not in (*POOL_LABELS, eks.CAPACITY_TYPE, eks.COMPUTE_TYPE):
        return False
    return owner_of(key) is None or any(pool.platform in (None, owner_of(key)) for pool in pools)


def is_for_another_system(placement: Placement) -> bool:
    """Charts ship an agent for each OS and architecture, and most of those have nothing to do."""
    terms = placement.pod.selection.terms
    systems = (tuple(filter(_names_real_os_or_arch, term)) for term in terms)
    return all(system and not placement.some_node_meets(system) for system in systems)


def _names_real_os_or_arch(constraint: NodeConstraint) -> bool:
    key, _, values = constraint.requirement
    return bool(values) and set(values) <= set(REAL_VALUES.get(OLDER_NAMES.get(key, key), ()))
