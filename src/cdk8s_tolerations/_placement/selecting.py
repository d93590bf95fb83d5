"""What a selection does on a cluster, whatever the pod's taints and size."""

from collections.abc import Sequence

from .._podspec.selection import Term, by_label
from .._values.requirement import Requirement
from .cluster import Cluster
from .node_sets import NodeSet, union


def is_met(cluster: Cluster, term: Term) -> bool:
    return bool(_meeting(cluster, term))


def no_listed_node_has(cluster: Cluster, key: str) -> bool:
    """Whether nodes are listed, and neither they nor a pool's definition has the label."""
    is_listed = cluster.everywhere != cluster.templates
    return is_listed and not cluster.labels.match((Requirement(key, "Exists"),)).certain


def cancelled_exclusions(cluster: Cluster, terms: Sequence[Term]) -> list[Term]:
    """Each term's exclusions, if each rules out some nodes and another term lets them all in."""
    shared = set(terms[0]).intersection(*terms)
    selected = union(_meeting(cluster, term) for term in terms)
    found = []
    for term in terms:
        exclusions = tuple(
            one for one in term if one.requirement.allows(None) and one not in shared
        )
        rest = tuple(one for one in term if one not in exclusions)
        ruled_out = _meeting(cluster, rest) & ~_meeting(cluster, term)
        if not ruled_out or ruled_out & ~selected:
            return []
        found.append(exclusions)
    return found


def _meeting(cluster: Cluster, term: Term) -> NodeSet:
    nodes = cluster.everywhere
    for constraints in by_label(term).values():
        nodes &= cluster.labels.match(tuple(one.requirement for one in constraints)).expected
    return nodes
