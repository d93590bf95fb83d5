"""Rules on tolerations that do too much, do nothing, or miss the taint that they were meant for."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from ..._manifests.resource import dig
from ..._nodes.pool import NodePool, facts_of
from ..._placement.admission import turns_off_default
from ..._placement.fit import PoolFit
from ..._placement.placement import Placement
from ..._podspec.merge import NOT_READY, UNREACHABLE
from ..._pools.platforms import is_ephemeral, is_start_up
from ..._pools.platforms.karpenter import DISRUPTED
from ..._pools.platforms.kubernetes import CONTROL_PLANE_KEYS, CORDON
from ..._values.fields import MAX_SECONDS
from ..._values.normalized import CoverIndex, NormalizedToleration
from ..._values.taint import Taint
from .. import fixes
from ..findings import Note, compose
from ..spelling import is_misspelling
from ..workload import Workload

_DEAD_NODE = {key: Taint(key=key, effect="NoExecute") for key in (NOT_READY, UNREACHABLE)}
_COSTS = [
    (CORDON, "ignores cordons, and can come back to a node that is being drained"),
    (DISRUPTED, "is not evicted gracefully before Karpenter stops its node"),
    *((taint, "is never moved off a dead node") for taint in _DEAD_NODE.values()),
]
# A node has these until its CNI and cloud controller run, so their own pods have to pass them.
_BEFORE_THE_NETWORK = [
    Taint(key=NOT_READY, effect="NoSchedule"),
    Taint(key="node.kubernetes.io/network-unavailable", effect="NoSchedule"),
    Taint(key="node.cloudprovider.kubernetes.io/uninitialized", value="true", effect="NoSchedule"),
]
_COSTLY_KEYS = {"", *(taint.key for taint, _ in _COSTS)}


def blanket_toleration(workload: Workload) -> Iterator[Note]:
    pod = workload.pod
    suspects = [toleration for toleration in pod.admitted if toleration.key in _COSTLY_KEYS]
    if all(toleration.seconds is not None for toleration in suspects) or workload.is_for_its_node:
        return
    rows = []
    culprits: dict[NormalizedToleration, None] = {}
    for taint, cost in _COSTS:
        first = next((toleration for toleration in suspects if toleration.tolerates(taint)), None)
        if first and first.seconds is None:
            rows.append(("cost", f"{cost} ({taint})"))
            culprits[first] = None
    if rows:
        rows += workload.calls_behind(culprits)
        fix = fixes.drop(workload, list(culprits), _still_needed(workload, culprits))
        if any(not culprit.key for culprit in culprits):
            fix = f"list any taint that it needs and the pools do not show, then {fix}"
        summary = "It tolerates the taints that Kubernetes uses to move pods off a node."
        yield Note(compose(summary, rows, fix=fix), about=[one.identity for one in culprits])


def _still_needed(workload: Workload, dropped: Collection[NormalizedToleration]) -> list[Taint]:
    """The taints that only these let it past: those of its pools, and of a node that starts."""
    pod = workload.pod
    kept = [toleration for toleration in pod.own if toleration not in dropped]

    def needed(taints: Iterable[Taint]) -> list[Taint]:
        passed = (taint for taint in taints if any(one.tolerates(taint) for one in dropped))
        return [taint for taint in passed if not any(one.tolerates(taint) for one in kept)]

    def needed_on(pool: NodePool) -> list[Taint]:
        taints = (*pool.taints, *facts_of(pool).some_node.taints)
        return needed(taint for taint in taints if is_start_up(taint) or not is_ephemeral(taint))

    fits = [workload.placement.fit(pool) for pool in workload.placement.fitting_pools()]
    taints = [taint for fit in fits for taint in needed_on(fit.pool)]
    is_content = any(not fit.doubts and all(map(is_start_up, needed_on(fit.pool))) for fit in fits)
    if is_content and not dig(pod.site.spec, "affinity", "nodeAffinity"):
        taints = list(filter(is_start_up, taints))  # an open pool will do, and it names no other
    if pod.site.spec.get("hostNetwork") or any(one.key == NOT_READY for one in dropped):
        taints += needed(_BEFORE_THE_NETWORK)
    return taints


def ineffective_toleration(workload: Workload) -> Iterator[Note]:
    pod = workload.pod
    earlier: CoverIndex[None] = CoverIndex()
    # Only one with its key, or with none, can cover another.
    keys = {toleration.key for toleration in pod.own}
    may_overlap = "" in keys or len(keys) < len(pod.own)
    for toleration in pod.own:
        is_timing = may_overlap and toleration.effect == "NoExecute"
        covering = earlier.first_covering(toleration) if is_timing else None
        if covering and covering[0].seconds != toleration.seconds:
            yield Note(
                f"The toleration {toleration} never times an eviction, because {covering[0]} comes "
                "before it and matches all that it does. Drop one, or swap them.",
                about=[(toleration.identity, "order")],
            )
        if may_overlap:
            earlier.add(toleration, None)
        if toleration.seconds is not None and toleration.seconds > MAX_SECONDS:
            yield Note(
                f"The toleration {toleration} is beyond {MAX_SECONDS:,} seconds, where Kubernetes "
                "overflows and can evict at once. Leave the seconds out to tolerate for ever.",
                about=[(toleration.identity, "overflow")],
            )
        taint = _DEAD_NODE.get(toleration.key) if turns_off_default(toleration) else None
        if taint and not any(admitted.tolerates(taint) for admitted in pod.admitted):
            yield Note(
                f"The toleration {toleration} turns off the default 300 seconds on a dead node, "
                f"but does not match its taint, {taint}, so the pod is evicted at once. "
                'Use "Exists" and no value.',
                about=[(toleration.identity, "default")],
            )


def feature_gate(workload: Workload) -> Iterator[Note]:
    for toleration in workload.pod.own:
        if toleration.operator in ("Gt", "Lt"):
            yield Note(
                f"The toleration {toleration} uses {toleration.operator}, which needs Kubernetes "
                "1.35 or later with the feature gate TaintTolerationComparisonOperators on. "
                'Turn the gate on, or use "Equal" or "Exists".',
                about=[toleration.identity],
            )


def near_miss(workload: Workload) -> Iterator[Note]:
    placement = workload.placement
    # While the pod runs somewhere, a toleration that matches another pool's taint is no slip.
    suspects = placement.pod.own
    if placement.fits_somewhere:
        suspects = [suspect for suspect in suspects if not placement.matches_a_taint(suspect)]
    if placement.pod.possible_tolerations or not suspects:
        return
    # Nearly all are like no taint at all, and then no pool need be looked at.
    taint_keys = placement.cluster.taints.keys
    suspects = [suspect for suspect in suspects if _is_near(suspect.key, taint_keys)]
    if not suspects:
        return
    blocked = [(fit, taint) for fit in _meant_for(placement) for taint in fit.permanent_taints]
    # Whoever writes a key alone means any value, so that is a slip even if the pod runs elsewhere.
    if bare_keys := {suspect.key for suspect in suspects if suspect.only_value == ""}:
        blocked += (
            (fit, taint)
            for fit in placement.blocked_only_by_taints()
            for taint in fit.permanent_taints
            if taint.value and taint.key in bare_keys
        )
    pools_by_taint: dict[Taint, dict[str, None]] = {}
    for fit, taint in blocked:
        pools_by_taint.setdefault(taint, {})[fit.pool.name] = None
    for taint, pools in pools_by_taint.items():
        if miss := nearest_miss(suspects, taint):
            toleration, difference = miss
            summary = f"The toleration {toleration} just misses {taint}."
            rows = [(pool, difference) for pool in pools]
            fix = f"drop it, then {fixes.tolerate(workload, [taint])}"
            yield Note(compose(summary, rows, fix=fix), about=[(toleration.identity, taint)])


def nearest_miss(
    tolerations: Iterable[NormalizedToleration], taint: Taint
) -> tuple[NormalizedToleration, str] | None:
    """The one that comes nearest to an untolerated taint, and how it falls short."""
    for toleration in sorted(tolerations, key=lambda one: one.key != taint.key):
        if difference := _difference(toleration, taint):
            return toleration, difference
    return None


def _meant_for(placement: Placement) -> Iterable[PoolFit]:
    if not placement.fits_somewhere:
        return placement.blocked_only_by_taints()
    selects = placement.pod.is_daemon_set or any(placement.pod.selection.terms)
    return placement.blocked_only_by_taints(certainly=True) if selects else ()


@lru_cache(maxsize=2**10)
def _is_near(key: str, taint_keys: frozenset[str]) -> bool:
    return key in taint_keys or any(_key_difference(key, other) for other in taint_keys)


def _difference(toleration: NormalizedToleration, taint: Taint) -> str:
    """How a toleration falls short of a taint, or "" where it does not come near."""
    if toleration.key == taint.key:
        return _same_key_difference(toleration, taint)
    return _key_difference(toleration.key, taint.key)


def _key_difference(key: str, taint_key: str) -> str:
    if {key, taint_key} == CONTROL_PLANE_KEYS:
        return f"the key was renamed, and this pool has {taint_key}; presets.CONTROL_PLANE has both"
    if key and (is_misspelling(key, taint_key) or taint_key.endswith(f"/{key}")):
        return f"the key is {taint_key}, not {key}"
    return ""


def _same_key_difference(toleration: NormalizedToleration, taint: Taint) -> str:
    parts = []
    if not toleration._replace(effect="").tolerates(taint):
        value = f'the value does not: the taint has "{taint.value or ""}"'
        parts.append(f'{value} (operator "Exists" takes any value)')
    if toleration.effect not in ("", taint.effect):
        parts.append(f"the effect does not: the taint has {taint.effect}")
    return f"the key matches, but {', and '.join(parts)}"
