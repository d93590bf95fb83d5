"""Rules on the nodes that get no pod of a DaemonSet."""

from collections.abc import Iterator

from ..._nodes.labels import OS
from ..._placement.fit import PoolFit
from ..._values.requirement import Requirement
from .. import fixes
from ..findings import Note, compose
from ..reasons import blocker_rows, detailed_reason, reason
from ..workload import Workload
from .fitting import is_for_another_system, possible_other_pool


def daemonset_gap(workload: Workload) -> Iterator[Note]:
    placement = workload.placement
    if not placement.pod.is_daemon_set:
        return
    gaps = list(placement.daemonset_gaps())
    if not gaps and not placement.fits_somewhere and not is_for_another_system(placement):
        gaps = list(placement.blocked_only_by_taints())
    if gaps:
        rows = blocker_rows(gaps, reason)
        fix = _fix_for_gaps(workload, gaps)
        message = compose("It selects nodes that will get none of its pods.", rows, fix=fix)
        yield Note(message, about=[fit.pool.name for fit in gaps])


def daemonset_nowhere(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.pod
    if not pod.is_daemon_set or pod.refusal or not placement.pools or placement.fits_somewhere:
        return
    if any(placement.blocked_only_by_taints()) or any(placement.nearly_fitting()):
        return  # a gap, or only for now
    if not is_for_another_system(placement) and not possible_other_pool(placement):
        rows = blocker_rows(placement.fits, detailed_reason)
        nearest = fixes.nearest(workload, placement.fits)
        is_serverless = fixes.is_serverless(nearest)
        fix = "add a pool of real nodes" if is_serverless else fixes.unblock(workload, nearest)
        yield Note(compose("It selects no pool, so it runs nowhere.", rows, fix=fix))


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
