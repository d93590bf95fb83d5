"""The rule on tolerations that were probably meant for a taint that they miss."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from ..._placement.fit import PoolFit
from ..._placement.placement import Placement
from ..._pools.platforms.kubernetes import CONTROL_PLANE_KEYS
from ..._values.normalized import NormalizedToleration
from ..._values.taint import Taint
from .. import fixes
from ..findings import compose
from ..note import Note
from ..spelling import is_misspelling
from ..workload import Workload


def near_miss(workload: Workload) -> Iterator[Note]:
    placement = workload.placement
    # While the pod runs somewhere, a toleration that matches another pool's taint is no slip.
    suspects = placement.pod.own
    if placement.fits_somewhere:
        suspects = [suspect for suspect in suspects if not placement.matches_a_taint(suspect)]
    if placement.pod.unseen or not suspects:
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
        selected = placement.blocked_only_by_taints()
        return selected if placement.selects_a_pool else placement.with_untolerated_taints()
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
