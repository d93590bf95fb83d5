"""The NoExecute taints that let a pod in, and evict it later."""

from .._values.normalized import NormalizedToleration, seconds_to_eviction
from .admission import Tolerations
from .fit import Eviction
from .node_sets import NodeSet, first, union
from .taint_index import TaintIndex


class Evictions:
    def __init__(self, index: TaintIndex, tolerations: Tolerations) -> None:
        deciding: dict[int, NormalizedToleration] = {}
        for toleration in tolerations:
            for number in index.tolerated([toleration]):
                deciding.setdefault(number, toleration)  # the first match times an eviction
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
