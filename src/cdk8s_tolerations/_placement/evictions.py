"""The NoExecute taints that let a pod in, and evict it later."""

from .._values.covering import CoverIndex
from .._values.normalized import NormalizedToleration, seconds_to_eviction
from .admission import Tolerations
from .fit import Eviction
from .node_sets import NodeSet, first, union
from .taint_index import TaintIndex


class Evictions:
    def __init__(self, index: TaintIndex, tolerations: Tolerations) -> None:
        in_order: CoverIndex[None] = CoverIndex()
        for toleration in tolerations:
            in_order.add(toleration, None)
        deciding: dict[int, NormalizedToleration] = {}
        for number in index.tolerated(tolerations):
            taint = index.taints[number]
            exact = NormalizedToleration(taint.key, "Equal", taint.value or "", taint["effect"])
            if match := in_order.first_covering(exact):
                deciding[number] = match[0]  # the first match times an eviction
        self._index = index
        self.by_taint = {
            number: Eviction(index.taints[number], seconds)
            for number, toleration in sorted(deciding.items())
            if (seconds := seconds_to_eviction([toleration], [index.taints[number]])) is not None
        }
        self.nodes = union(map(index.carrying, self.by_taint))

    def first_on(self, nodes: NodeSet) -> Eviction:
        """The soonest eviction on the first of these nodes, which must have one."""
        numbers = sorted(self._index.by_node[first(nodes)] & self.by_taint.keys())
        return min((self.by_taint[number] for number in numbers), key=lambda found: found.seconds)
