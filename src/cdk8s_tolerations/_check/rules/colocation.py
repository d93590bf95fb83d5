"""The rule on workloads that must share a node, and have no pool in common."""

from collections.abc import Iterator

from ..._manifests.resource import as_list, dig
from ..._nodes.labels import HOSTNAME
from ..._podspec.spread import matches_pods, pod_requirements
from ..._values.errors import listed
from ..._values.selectors import REQUIRED
from .. import fixes
from ..findings import Note, compose, title
from ..workload import Workload, WorkloadIndex, identity


def cannot_colocate(workload: Workload, index: WorkloadIndex) -> Iterator[Note]:
    """One that fits no pool, or has no pods, is left to other rules."""
    terms = as_list(dig(workload.site.spec, "affinity", "podAffinity", REQUIRED))
    claims = index.single_node_claims(workload)
    if not (terms or claims) or not _runs(workload):
        return
    pools = set(workload.pools)
    for term in (one for one in terms if dig(one, "topologyKey") == HOSTNAME):
        others = [
            other
            for other in index.one_of_each_placement(pod_requirements(term) or ())
            if matches_pods(term, other.site.labels, other.pod.namespace, workload.pod.namespace)
        ]
        if others and all(_runs(other) and pools.isdisjoint(other.pools) for other in others):
            yield _note("Its pod affinity puts it on the node of", workload, others[0], workload)
    for claim, others in claims.items():
        for other in others:
            may_take_turns = workload.runs_to_completion and other.runs_to_completion
            is_namesake = identity(other.resource) == identity(workload.resource)
            if (
                _runs(other)
                and pools.isdisjoint(other.pools)
                and not (may_take_turns or is_namesake)
            ):
                reason = f"The ReadWriteOnce claim {claim} puts it on the node of"
                yield _note(reason, workload, other, min(workload, other, key=_is_settled))
                break


def _runs(workload: Workload) -> bool:
    return workload.placement.fits_somewhere and workload.site.replicas != 0


def _is_settled(workload: Workload) -> tuple[bool, bool, str]:
    """A backup follows its database, and a workload that could go anywhere one that is pinned."""
    is_pinned = any(workload.pod.selection.terms)
    return not workload.runs_to_completion, is_pinned, workload.resource.name or ""


def _note(reason: str, workload: Workload, other: Workload, moving: Workload) -> Note:
    def name(one: Workload) -> str:
        return title(one.resource.kind, one.resource.namespace, one.resource.name, one.site_path)

    staying = other if moving is workload else workload
    fix = fixes.pin(moving, staying.placement.fitting_pools()[0])
    rows = [("it", f"fits {listed(workload.pools)}"), ("the other", f"fits {listed(other.pools)}")]
    message = compose(
        f"{reason} {name(other)}, and no pool fits both.",
        rows,
        fix=fix if moving is workload else f"for {name(other)}, {fix}",
    )
    return Note(message, about=[identity(other.resource)])
