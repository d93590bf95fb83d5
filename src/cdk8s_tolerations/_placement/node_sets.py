"""A set of nodes is an `int` with a bit for each, so thousands of nodes cost one AND or OR."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple, TypeAlias

from .._nodes.labels import Confidence

NodeSet: TypeAlias = int

_LEVELS = (Confidence.DOUBTFUL, Confidence.EXPECTED, Confidence.CERTAIN)


class Match(NamedTuple):
    """The nodes that pass a test with each `Confidence` or more."""

    possible: NodeSet
    expected: NodeSet
    certain: NodeSet

    @staticmethod
    def exactly(nodes: NodeSet) -> Match:
        return Match(nodes, nodes, nodes)

    @staticmethod
    def of(nodes: NodeSet, confidence: Confidence) -> Match:
        return Match(*(nodes if confidence >= level else 0 for level in _LEVELS))

    def at_least(self, confidence: Confidence) -> NodeSet:
        return self[_LEVELS.index(confidence)]

    def __and__(self, other: Match) -> Match:
        return Match(self[0] & other[0], self[1] & other[1], self[2] & other[2])

    def __or__(self, other: Match) -> Match:
        return Match(self[0] | other[0], self[1] | other[1], self[2] | other[2])


def node_set(positions: Collection[int]) -> NodeSet:
    if len(positions) == 1:
        return 1 << next(iter(positions))
    # Setting one bit at a time in an int would copy the whole int each time.
    bits = bytearray(max(positions, default=0) // 8 + 1)
    for position in positions:
        bits[position // 8] |= 1 << position % 8
    return int.from_bytes(bits, "little")


def union(sets: Iterable[NodeSet]) -> NodeSet:
    return reduce(or_, sets, 0)


def first(nodes: NodeSet) -> int:
    return (nodes & -nodes).bit_length() - 1


def positions_in(nodes: NodeSet) -> Iterator[int]:
    if not nodes:
        return
    # Only the digits from the first node on, since a pool's nodes stand together.
    start, position = first(nodes), -1
    digits = f"{nodes >> start:b}"[::-1]
    while (position := digits.find("1", position + 1)) >= 0:
        yield start + position
