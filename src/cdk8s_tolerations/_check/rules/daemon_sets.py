"""Rules on the nodes that get no pod of a DaemonSet."""

from collections.abc import Iterator

from ..._nodes.labels import OS
from ..._placement.fit import NoNode, PoolFit
from ..._values.requirement import Requirement
from .. import fixes
from ..caveats import caveat_of, on_another_pool
from ..findings import Note, compose
from ..reasons import blocker_rows, detailed_reason, reason
from ..workload import Workload
from .fitting import is_for_another_system


def daemonset_gap(workload: Workload) -> Iterator[Note]:
    placement = workload.placement
    if not placement.pod.is_daemon_set:
        return
    gaps = list(placement.daemonset_gaps())
    if not gaps and not placement.fits_somewhere and not is_for_another_system(placement):
        gaps = [fit for fit in placement.blocked_only_by_taints() if fit.pool.max_nodes != 0]
    if gaps:
        rows = blocker_rows(gaps, reason)
        fix = _fix_for_gaps(workload, gaps)
        message = compose("It selects nodes that will get none of its pods.", rows, fix=fix)
        yield Note(message, about=[fit.pool.name for fit in gaps])


def daemonset_nowhere(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.pod
    if not pod.is_daemon_set or pod.refusal or not placement.pools or placement.fits_somewhere:
        return
    near = (*placement.blocked_only_by_taints(), *placement.nearly_fitting())
    if any(NoNode() not in placement.fit(fit.pool).blockers for fit in near):
        return  # a gap, or only for now
    if not is_for_another_system(placement) and not caveat_of(placement, is_an_error=False):
        rows = blocker_rows(placement.fits, detailed_reason)
        nearest = fixes.nearest(workload, placement.fits)
        is_serverless = fixes.is_serverless(nearest)
        fix = "add a pool of real nodes" if is_serverless else fixes.unblock(workload, nearest)
        pool = "pool that can have a node" if near else "pool"
        where = "only in the rest of the cluster" if on_another_pool(placement) else "nowhere"
        yield Note(compose(f"It selects no {pool}, so it runs {where}.", rows, fix=fix))


def _fix_for_gaps(workload: Workload, gaps: list[PoolFit]) -> str:
    """The fix for the gaps. An agent that may run on Linux is kept off Windows nodes."""
    steps, on_linux = [], [Requirement(OS, "In", ("linux",))]
    may_run_on_linux = not workload.pod.selection.contradiction(on_linux)
    if may_run_on_linux and any(map(fixes.is_windows, gaps)):
        steps.append(f"add {OS}=linux to nodeSelector")
        gaps = [fit for fit in gaps if not fixes.is_windows(fit)]
    if gaps:
        taints = (taint for fit in gaps for taint in fit.permanent_taints)
        steps.append(fixes.tolerate(workload, taints))
    return ", then ".join(steps)
