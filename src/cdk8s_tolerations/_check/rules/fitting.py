"""Rules on whether a pod has anywhere to go: `unschedulable` and `unconfirmed`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._nodes.labels import OLDER_NAMES, REAL_VALUES
from ..._nodes.pool import facts_of
from ..._placement.fit import (
    Doubt,
    Insufficient,
    NoNode,
    PoolFit,
    PossibleToleration,
    Unmet,
    Untolerated,
)
from ..._placement.placement import Placement
from ..._placement.pod import Pod
from ..._podspec.selection import (
    NodeConstraint,
)
from ..._pools.platforms import is_start_up
from ..._values.quantity import is_extended
from .. import fixes
from ..caveats import caveat_of, on_another_pool
from ..findings import Note, compose
from ..reasons import condition, detailed_reason, reason, shared
from ..spelling import respelling
from ..workload import Workload
from .tolerations import nearest_miss

_FEW_POOLS = 3
_PLUGIN = (
    " EKS, GKE and AKS tolerate a taint that is named after a requested resource: if that "
    "ExtendedResourceToleration plugin runs here, give the pools a platform, or pass the flag."
)


def unschedulable(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.pod
    if pod.refusal:
        yield _refused(workload)
        return
    if not placement.pools or placement.fits_somewhere or pod.is_daemon_set:
        return
    if caveat_of(placement, is_an_error=_is_an_error(placement)):
        return
    if nearly := next(placement.nearly_fitting(), None):
        yield _nearly_fitting(workload, nearly)
        return
    fits = placement.fits
    summary = "No pool fits, so its pods would not run."
    if excuse := _excuse(pod):
        summary = f"No pool fits. {excuse}"
    if on_another_pool(placement):
        summary = "None of these pools fits, though the rest of the cluster may."
    elif not placement.selects_a_pool:
        summary += " If the pool that it selects exists, declare it."
    fix = fixes.unblock(workload, fixes.nearest(workload, fits))
    message = compose(summary + _plugin_hint(pod, fits), _rows(placement), fix=fix)
    yield Note(message, severity="warning" if excuse else None)


def unconfirmed(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.pod
    for problem in dict.fromkeys(pod.requests.unreadable):
        message = f"Its size is not judged, and the API server would refuse it. {problem}"
        yield Note(message, about=[problem])
    if placement.is_expected_to_fit or pod.refusal or not placement.pools:
        return
    if pod.is_daemon_set and is_for_another_system(placement):
        return
    if placement.fits_somewhere:
        yield _in_doubt(workload)
    elif caveat := caveat_of(placement, is_an_error=_is_an_error(placement)):
        summary = f"No pool fits, so it runs only if {caveat.condition}."
        otherwise = fixes.unblock(workload, fixes.nearest(workload, placement.fits))
        fix = f"if so, {caveat.fix}; if not, {otherwise}"
        yield Note(compose(summary, _rows(placement), fix=fix), about=[caveat.condition])


def _is_an_error(placement: Placement) -> bool:
    return not (placement.pod.is_daemon_set or _excuse(placement.pod))


def _nearly_fitting(workload: Workload, fit: PoolFit) -> Note:
    summary, fix = "No pool fits for now.", fixes.unblock(workload, fit)
    if len(fit.untolerated) == len(fit.blockers):
        fix = f"uncordon or mend a node of {fit.pool.name}, or wait for one"
        if start_up := [one.taint for one in fit.untolerated if is_start_up(one.taint)]:
            fix += f"; if the node waits for these pods, {fixes.tolerate(workload, start_up)}"
    elif NoNode() not in fit.blockers:
        summary = "No pool fits, if the cluster heeds all that the manifests say."
    rows = _rows(workload.placement)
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


def _rows(placement: Placement) -> list[tuple[str, str]]:
    fits, rows = placement.fits, []
    is_many = len(fits) > _FEW_POOLS
    # Where some rows will be cut, those of the pools that it selects must stay.
    for fit in sorted(fits, key=lambda fit: len(fit.unmet)) if is_many else fits:
        if fit.unmet and is_many and placement.cluster.part:  # it may be meant for none of them
            rows += [(fit.pool.name, reason(unmet)) for unmet in fit.unmet]
            continue
        for blocker in fit.blockers:
            text = detailed_reason(blocker)
            # A failed synth ends with this text, long after the near-miss warning has scrolled by.
            if not fit.unmet and isinstance(blocker, Untolerated):
                miss = nearest_miss(placement.pod.own, blocker.taint)
                text += f"; its {miss[0]} just misses" if miss else ""
            rows.append((fit.pool.name, text))
    return shared(rows)


def is_for_another_system(placement: Placement) -> bool:
    """Charts ship an agent for each OS and architecture, and most of those have nothing to do."""
    terms = placement.pod.selection.terms
    systems = (tuple(filter(_names_real_os_or_arch, term)) for term in terms)
    return all(system and not placement.some_node_meets(system) for system in systems)


def _names_real_os_or_arch(constraint: NodeConstraint) -> bool:
    key, _, values = constraint.requirement
    return bool(values) and set(values) <= set(REAL_VALUES.get(OLDER_NAMES.get(key, key), ()))
