"""The rule on replicas that keep apart from each other, and run out of places."""

from collections.abc import Iterator
from typing import Any

from ..._manifests.resource import dig
from ..._nodes.labels import HOSTNAME, ZONE
from ..._placement.placement import Placement
from ..._placement.replica_limits import Room
from ..._podspec.spread import (
    SPREAD_KINDS,
    AntiAffinity,
    Spread,
    is_for_each_revision,
    limits_on_itself,
)
from ..._values.errors import counted
from ..._values.requirement import label_number
from ..._workloads.built_in import kind_name
from .. import fixes
from ..findings import compose
from ..note import Note
from ..reasons import reasons
from ..workload import Workload

_DEFAULT_MAX_UNAVAILABLE = "25%"


def too_few_nodes(workload: Workload) -> Iterator[Note]:
    """Quiet where the number of nodes or zones is unknown."""
    placement, pod = workload.placement, workload.placement.pod
    is_deployment = kind_name(workload.resource.group_kind) == "Deployment"
    replicas = 1 if pod.site.replicas is None else pod.site.replicas
    if replicas < (1 if is_deployment else 2) or not pod.meets_the_scheduler:
        return
    if not placement.fits_somewhere or pod.other_scheduler:
        return
    keeps_apart = dig(pod.site.spec.get("affinity"), "podAntiAffinity")
    if not keeps_apart and not any(map(placement.room, pod.spreads)):  # quick, and the usual case
        return
    for room, limit in sorted(_rooms(placement), key=lambda pair: pair[0].replicas):
        if room.replicas < replicas:
            summary = f"Only {room.replicas:,} of its {replicas:,} replicas can run."
            yield _note(workload, summary, room, limit)
            return
        is_shared = not any(is_for_each_revision(rule) for rule in (limit, room.uneven) if rule)
        is_full = room.replicas == replicas and is_shared
        if is_full and is_deployment and _must_surge(workload.resource.data, replicas):
            summary = "Its replicas fill every place, so a rollout's first new pod cannot start."
            yield _note(workload, summary, room, limit, "set maxUnavailable to 1")
            return


def _rooms(placement: Placement) -> Iterator[tuple[Room, AntiAffinity | Spread]]:
    """Upper bounds on the replicas: each limit's room, and what each spread leaves of it."""
    pod = placement.pod
    limits = list(limits_on_itself(pod.site.spec, pod.namespace, pod.site.labels))
    # A host is too small a domain to hold more than another does.
    spreads = [limit for limit in limits if isinstance(limit, Spread) and limit.key != HOSTNAME]
    for limit in limits:
        if room := placement.room(limit):
            yield room, limit
            for spread in spreads:
                if spread.key == limit.key:
                    continue
                if less := placement.room_under(spread, limit.key, room):
                    yield less, limit


def _note(
    workload: Workload, summary: str, room: Room, limit: AntiAffinity | Spread, fix: str = ""
) -> Note:
    domains = f"it fits nodes with {counted(room.domains, 'value')} of {limit.key}"
    if room.uneven:
        fix = fix or f"even out its nodes over {room.uneven.key}, or raise maxSkew"
    if isinstance(limit, AntiAffinity):
        rows = [("anti-affinity", f"allows one replica for each value, and {domains}")]
        fix = fix or _spread_instead(workload, limit.key)
    elif not room.empty:
        rows = [("spread", f"wants minDomains={limit.min_domains}, and {domains}")]
        fix = fix or "lower minDomains, or give it more nodes or zones"
    else:
        rows = [("spread", f"allows {limit.max_skew} more than an empty domain has, and {domains}")]
        for fit in room.empty:
            rows += [(fit.pool.name, f"counts as empty: {text}") for text in reasons(fit)]
        fix = fix or _honour(limit, room)
    if uneven := room.uneven:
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


def _honour(spread: Spread, room: Room) -> str:
    policies = []
    if any(fit.untolerated for fit in room.empty):
        policies.append("nodeTaintsPolicy: Honor")
    if any(fit.unmet for fit in room.empty):
        policies.append("nodeAffinityPolicy: Honor")
    if any(not fit.untolerated and not fit.unmet for fit in room.empty):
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
