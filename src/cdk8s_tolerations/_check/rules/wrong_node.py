"""Rules on nodes that let a pod in and should not, or that it asks for and can never get."""

from collections.abc import Iterator

from ..._manifests.resource import dig
from ..._nodes.labels import KUBELET_LABEL, OS, REAL_VALUES
from ..._nodes.pool import facts_of
from ..._placement.fit import Claimed, Outcome, PoolFit
from ..._placement.placement import Placement
from ..._podspec.placeholders import placeholder_in
from ..._podspec.selection import AFFINITY, NodeConstraint, Term, preferred_terms
from ..._pools.platforms import SERVERLESS, is_ephemeral, serverless_marks
from ..._values.errors import listed
from .. import fixes
from ..findings import Note, compose
from ..reasons import blocker_rows, condition, detailed_reason, reason
from ..workload import Workload


def wrong_node(workload: Workload) -> Iterator[Note]:
    yield from _wrong_system(workload)
    if workload.pod.is_daemon_set:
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
    placement, pod = workload.placement, workload.pod
    wanted = dig(pod.site.spec.get("os"), "name")
    # A RuntimeClass outside the files is how many Windows pods select their nodes.
    if pod.possible_tolerations or (
        wanted != "windows" and not placement.fitting_with(OS, "windows")
    ):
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


def reserved_pool(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.pod
    if not workload.reserved_for_others or workload.is_for_its_node:
        return
    for reservation in workload.reserved_for_others:
        fit = placement.fit(reservation.pool)
        if fit.outcome is Outcome.BLOCKED:
            nearly = (other.pool for other in placement.nearly_fitting() if not _is_taken(other))
            if reservation.pool not in nearly:
                continue
        is_certain = fit.is_certain and pod.site.is_exact and not placeholder_in(pod.namespace)
        summary = (
            f"It {'can' if is_certain else 'may'} land on pool {fit.pool.name}, "
            f"which is reserved for {listed(reservation.owners) or 'no one'}."
        )
        rows = [(fit.pool.name, condition(doubt)) for doubt in fit.doubts]
        rows += blocker_rows([fit], lambda blocker: f"unless this holds: {reason(blocker)}")
        rows += workload.calls_behind(
            one for one in pod.own if any(map(one.tolerates, fit.pool.taints))
        )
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
    own = workload.pod.own
    matching = ([mine for mine in own if mine.tolerates(taint)] for taint in taints)
    if culprits := min(filter(None, matching), key=len, default=None):
        is_blanket = any(not toleration.key for toleration in culprits)
        first = "tolerate only what it needs, and " if is_blanket else ""
        return first + fixes.drop(workload, culprits)
    return "pin it to another pool"


def shut_out(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.pod
    node_affinity = dig(pod.site.spec.get("affinity"), "nodeAffinity")
    if not node_affinity or not pod.meets_the_scheduler or not placement.fits_somewhere:
        return
    if not any(placement.blocked_only_by_taints()):
        return
    preferred = preferred_terms(node_affinity)
    preferences = [("prefers", term, placement.wanted_but_tainted(term)) for term in preferred]
    preferences += [("would take", term, fits) for term, fits in _alternatives(placement)]
    for verb, term, fits in preferences:
        if fits and any(map(_is_chosen_by_people, term)):
            wanted_text = " and ".join(str(constraint.requirement) for constraint in term)
            rows = blocker_rows(fits, reason)
            fix = fixes.tolerate(workload, fixes.nearest(workload, fits).permanent_taints)
            summary = f"It {verb} {wanted_text}, but taints keep it off every such node."
            yield Note(compose(summary, rows, fix=fix), about=[wanted_text])


def _alternatives(placement: Placement) -> Iterator[tuple[Term, list[PoolFit]]]:
    """Each term of the required affinity, or else each value of its `In`s."""
    for index, term in enumerate(placement.pod.selection.terms):
        own = tuple(constraint for constraint in term if constraint.source == AFFINITY)
        if fits := placement.wanted_but_tainted((), index):
            yield own, fits
            continue
        for source, requirement in filter(_is_chosen_by_people, own):
            for value in requirement.values if requirement.operator == "In" else ():
                one = (NodeConstraint(source, requirement._replace(values=(value,))),)
                yield one, placement.wanted_but_tainted(one, index)


def _is_chosen_by_people(constraint: NodeConstraint) -> bool:
    """A chart lists every architecture that its image has, and prefers none."""
    return not KUBELET_LABEL.fullmatch(constraint.requirement.key)
