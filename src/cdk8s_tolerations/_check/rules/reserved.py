"""The rule on pods that can land on a pool which is kept for others."""

from collections.abc import Iterator

from ..._placement.fit import Claimed, Outcome, PoolFit
from ..._podspec.placeholders import placeholder_in
from ..._values.errors import listed
from .. import fixes
from ..findings import compose
from ..note import Note
from ..reasons import blocker_rows, condition, reason
from ..workload import Workload


def reserved_pool(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.placement.pod
    if not workload.reserved_for_others or workload.is_for_its_node:
        return
    for reservation in workload.reserved_for_others:
        fit = placement.fit(reservation.pool)
        if fit.outcome is Outcome.BLOCKED:
            nearly = (other.pool for other in placement.nearly_fitting() if not _is_taken(other))
            if reservation.pool not in nearly:
                continue
        is_certain = fit.is_certain and pod.site.is_exact and not placeholder_in(pod.namespace)
        owners = [f"namespace {name}" for name in reservation.namespaces]
        owners += [f"[{scope or 'app'}]" for scope in reservation.scopes]
        summary = (
            f"It {'can' if is_certain else 'may'} land on pool {fit.pool.name}, "
            f"which is reserved for {listed(owners) or 'no one'}."
        )
        rows = [(fit.pool.name, condition(doubt)) for doubt in fit.doubts]
        rows += blocker_rows([fit], lambda blocker: f"unless this holds: {reason(blocker)}")
        fix = f"if it belongs there, make it an owner; if not, {_keep_off(workload, fit)}"
        message = compose(summary, rows, fix=fix)
        yield Note(message, severity=None if is_certain else "warning", about=[fit.pool.name])


def _is_taken(fit: PoolFit) -> bool:
    return any(isinstance(blocker, Claimed) for blocker in fit.blockers)


def _keep_off(workload: Workload, fit: PoolFit) -> str:
    taints = [taint for taint in fit.pool.taints if taint.effect != "PreferNoSchedule"]
    if not taints:
        return "give the pool a NoSchedule taint"
    # One taint that it no longer tolerates is enough.
    own = workload.placement.pod.own
    matching = ([mine for mine in own if mine.tolerates(taint)] for taint in taints)
    if culprits := min(filter(None, matching), key=len, default=None):
        is_blanket = any(not toleration.key for toleration in culprits)
        first = "tolerate only what it needs, and " if is_blanket else ""
        return first + fixes.drop(workload, culprits)
    return "pin it to another pool"
