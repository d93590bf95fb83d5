"""Which nodes let in a pod with some tolerations."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import TypeAlias

from .._nodes.node import Node, NodeTemplate
from .._pools.platforms import is_ephemeral, is_start_up
from .._values.normalized import NormalizedToleration
from .._values.syntax import as_integer
from .._values.taint import Taint
from .node_sets import NodeSet, node_set, positions_in, union

TaintSet: TypeAlias = frozenset[int]
"""Positions in `TaintIndex.taints`."""

_NO_TAINTS: TaintSet = frozenset()


class Barrier:
    """One class of taints, such as the ephemeral ones."""

    def __init__(self, taints: Sequence[Taint], by_node: Sequence[TaintSet]) -> None:
        self._taints, self._by_node = taints, by_node
        groups: dict[TaintSet, list[int]] = defaultdict(list)
        for position, carried in enumerate(by_node):
            groups[carried].append(position)
        self._untainted = node_set(groups.pop(_NO_TAINTS, ()))
        # A group is filed under its rarest taint, so that few pods have to look at it.
        counts = Counter(number for carried in groups for number in carried)
        self._groups: dict[int, list[tuple[TaintSet, list[int]]]] = defaultdict(list)
        for carried, positions in groups.items():
            self._groups[min(carried, key=counts.__getitem__)].append((carried, positions))
        self.passed_with = cache(self._passed_with)
        self._carried_by = lru_cache(maxsize=2**10)(self._find_carried_by)

    def untolerated(self, nodes: NodeSet, tolerated: TaintSet) -> list[Taint]:
        return [self._taints[number] for number in sorted(self._carried_by(nodes) - tolerated)]

    def _find_carried_by(self, nodes: NodeSet) -> TaintSet:
        return _NO_TAINTS.union(*{self._by_node[position] for position in positions_in(nodes)})

    def _passed_with(self, tolerated: TaintSet) -> NodeSet:
        passed: list[int] = []
        for number in tolerated:
            for carried, positions in self._groups.get(number, ()):
                if carried <= tolerated:
                    passed += positions
        return self._untainted | node_set(passed)


class TaintIndex:
    def __init__(self, nodes: Sequence[Node | NodeTemplate]) -> None:
        numbers: dict[Taint, int] = {}
        self.by_node = [
            frozenset(numbers.setdefault(taint, len(numbers)) for taint in _lasting_taints(node))
            for node in nodes
        ]
        self.taints = list(numbers)
        self._carriers: list[list[int]] = [[] for _ in numbers]
        for position, carried in enumerate(self.by_node):
            for number in carried:
                self._carriers[number].append(position)
        # Under the key and the value that a toleration may ask for. `None` is any value.
        self._candidates: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for taint, number in numbers.items():
            for asked in (("", None), (taint.key, None), (taint.key, taint.value or "")):
                self._candidates[asked].append(number)
        self.keys = frozenset(taint.key for taint in numbers)
        self.has_no_execute = any(taint["effect"] == "NoExecute" for taint in numbers)
        self.permanent = self._barrier(lambda taint: _blocks(taint) and not is_ephemeral(taint))
        self.ephemeral = self._barrier(lambda taint: _blocks(taint) and is_ephemeral(taint))
        self.soft = self._barrier(lambda taint: not _blocks(taint))
        self._matched_by = cache(self._find_matched_by)
        self._matched_by_any = cache(self._find_matched_by_any)
        self._extremes = cache(self._find_extremes)
        self.carrying = cache(lambda number: node_set(self._carriers[number]))

    def tolerated(self, tolerations: Iterable[NormalizedToleration]) -> TaintSet:
        relevant = frozenset([one for one in tolerations if not one.key or one.key in self.keys])
        return self._matched_by_any(relevant)

    def is_matched_by(self, toleration: NormalizedToleration) -> bool:
        if toleration.operator in ("Gt", "Lt"):
            return any(map(toleration.tolerates, self._extremes(toleration.key)))
        return bool(self.tolerated([toleration]))

    def _find_extremes(self, key: str) -> list[Taint]:
        """For each effect, the taints of this key with the least and the greatest number."""
        by_effect: dict[str, dict[int, Taint]] = defaultdict(dict)
        for taint in (self.taints[found] for found in self._candidates.get((key, None), ())):
            if (number := as_integer(taint.value or "")) is not None:
                by_effect[taint["effect"]][number] = taint
        return [taints[end(taints)] for taints in by_effect.values() for end in (min, max)]

    def with_key(self, key: str) -> NodeSet:
        return union(map(self.carrying, self._candidates.get((key, None), ())))

    def _find_matched_by_any(self, tolerations: Iterable[NormalizedToleration]) -> TaintSet:
        # Of the Gt or the Lt tolerations of one key and effect, the broadest does for all.
        broadest: dict[object, NormalizedToleration] = {}
        for one in tolerations:
            alike = one.key, one.operator, one.only_value, one.effect
            if alike not in broadest or one.covers(broadest[alike]):
                broadest[alike] = one
        return _NO_TAINTS.union(*map(self._matched_by, broadest.values()))

    def _find_matched_by(self, toleration: NormalizedToleration) -> TaintSet:
        candidates = self._candidates.get((toleration.key, toleration.only_value), ())
        return frozenset(found for found in candidates if toleration.tolerates(self.taints[found]))

    def _barrier(self, belongs: Callable[[Taint], bool]) -> Barrier:
        members = {number for number, taint in enumerate(self.taints) if belongs(taint)}
        return Barrier(self.taints, [carried & members for carried in self.by_node])


def _lasting_taints(node: Node | NodeTemplate) -> Sequence[Taint]:
    """A new node has lost its start-up taints by the time that an ordinary pod is placed."""
    if isinstance(node, Node):
        return node.taints
    return [taint for taint in node.taints if not is_start_up(taint)]


def _blocks(taint: Taint) -> bool:
    return taint.effect != "PreferNoSchedule"
