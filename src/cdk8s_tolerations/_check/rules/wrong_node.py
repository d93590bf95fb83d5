"""Rules on the nodes that let a pod in, and should not."""

from collections.abc import Iterator

from ..._manifests.resource import dig
from ..._nodes.labels import OS, REAL_VALUES
from ..._nodes.pool import facts_of
from ..._pools.platforms import SERVERLESS, is_ephemeral, serverless_marks
from .. import fixes
from ..findings import compose
from ..note import Note
from ..reasons import blocker_rows, detailed_reason
from ..workload import Workload


def wrong_node(workload: Workload) -> Iterator[Note]:
    yield from _wrong_system(workload)
    if workload.placement.pod.is_daemon_set:
        yield from _serverless(workload)
        yield from _overruled(workload)
        yield from _too_small(workload)


def eviction_loop(workload: Workload) -> Iterator[Note]:
    rows, taints = [], []
    for fit in workload.placement.evicted():
        if fit.eviction and not is_ephemeral(fit.eviction.taint):
            taint, seconds = fit.eviction
            rows.append((fit.pool.name, f"fits, but is evicted after {seconds} s by {taint}"))
            taints.append(taint)
    if rows:
        summary = "A timed toleration lets its pods onto nodes that evict them, again and again."
        stay = fixes.tolerate(workload, taints, override=True)
        fix = f"drop the toleration to keep off, or to stay, {stay}"
        yield Note(compose(summary, rows, fix=fix), about=taints)


def _wrong_system(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.placement.pod
    wanted = dig(pod.site.spec.get("os"), "name")
    # An unseen RuntimeClass is how many Windows pods select their nodes.
    if pod.unseen or (wanted != "windows" and not placement.fitting_with(OS, "windows")):
        return
    pools = {system: placement.fitting_with(OS, system) for system in REAL_VALUES[OS]}
    if wanted in REAL_VALUES[OS]:
        del pools[wanted]
        summary = f"Its spec.os is {wanted}. The scheduler ignores that, but the kubelet does not."
        fix = f"add {OS}={wanted} to nodeSelector"
    else:
        summary = "It can be sent to Linux and to Windows nodes, and its image runs on only one."
        fix = f"add {OS}=linux to nodeSelector, or windows if that is what it needs"
    if all(pools.values()):
        rows = [(pool.name, f"has {OS}={system}") for system in pools for pool in pools[system]]
        yield Note(compose(summary, rows, fix=fix), about=[OS])


def _serverless(workload: Workload) -> Iterator[Note]:
    if pools := workload.placement.fitting_serverless():
        marks = (serverless_marks(facts_of(pool).some_node) for pool in pools)
        labels = dict.fromkeys((found or SERVERLESS[0]).label for found in marks)
        rows = [(pool.name, "runs no DaemonSet, so its pod there stays Pending") for pool in pools]
        summary = "It gets a pod for nodes that only stand for a service."
        fix = fixes.avoid(workload, labels)
        yield Note(compose(summary, rows, fix=fix), about=[pool.name for pool in pools])


def _overruled(workload: Workload) -> Iterator[Note]:
    if fits := list(workload.placement.overruled()):
        rows = blocker_rows(fits, detailed_reason)
        wanted = dict.fromkeys(str(one.constraint.requirement) for fit in fits for one in fit.unmet)
        summary = "Its nodes are chosen before a selector is added, so some pods stay Pending."
        fix = f"add {', '.join(wanted)} to its own nodeSelector"
        yield Note(compose(summary, rows, fix=fix), about=wanted)


def _too_small(workload: Workload) -> Iterator[Note]:
    if workload.placement.fits_somewhere and (fits := list(workload.placement.too_small())):
        rows = blocker_rows(fits, detailed_reason)
        summary = "It gets a pod for nodes that are too small for it, and those stay Pending."
        fix = "ask for less, or select only the larger nodes"
        yield Note(compose(summary, rows, fix=fix), about=[fit.pool.name for fit in fits])
