"""The rule on nodes that a pod asks for, among others, and can never get."""

from collections.abc import Iterator

from ..._manifests.resource import dig
from ..._nodes.labels import KUBELET_LABEL
from ..._placement.fit import PoolFit
from ..._placement.placement import Placement
from ..._podspec.selection import AFFINITY, NodeConstraint, Term, preferred_terms
from .. import fixes
from ..findings import compose
from ..note import Note
from ..reasons import blocker_rows, reason
from ..workload import Workload


def shut_out(workload: Workload) -> Iterator[Note]:
    placement, pod = workload.placement, workload.placement.pod
    node_affinity = dig(pod.site.spec.get("affinity"), "nodeAffinity")
    if not node_affinity or not pod.meets_the_scheduler or not placement.fits_somewhere:
        return
    if not any(placement.blocked_only_by_taints()):
        return
    preferred = preferred_terms(node_affinity)
    wishes = [("prefers", term, placement.wanted_but_tainted(term)) for term in preferred]
    wishes += [("would take", term, fits) for term, fits in _alternatives(placement)]
    for verb, term, fits in wishes:
        if fits and any(map(_is_chosen_by_people, term)):
            wish = " and ".join(str(constraint.requirement) for constraint in term)
            rows = blocker_rows(fits, reason)
            fix = fixes.tolerate(workload, fixes.nearest(workload, fits).permanent_taints)
            summary = f"It {verb} {wish}, but taints keep it off every such node."
            yield Note(compose(summary, rows, fix=fix), about=[wish])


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
    """A chart lists every architecture that its image has, without a wish for any."""
    return not KUBELET_LABEL.fullmatch(constraint.requirement.key)
