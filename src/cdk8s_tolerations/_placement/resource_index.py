"""Which nodes, when empty, have room for an amount of a resource."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from operator import or_

from .._nodes.labels import Confidence
from .._nodes.node import ACCELERATORS, Node, NodeTemplate
from .node_sets import Match, NodeSet, node_set

# Every node has some, and we keep no table of sizes.
_ON_EVERY_NODE = ("cpu", "memory", "ephemeral-storage")


class ResourceIndex:
    """For one resource."""

    def __init__(self, resource: str, nodes: Sequence[Node | NodeTemplate]) -> None:
        by_amount: dict[int, list[int]] = defaultdict(list)
        unmeasured: dict[Confidence, list[int]] = defaultdict(list)
        for position, node in enumerate(nodes):
            if (amount := amount_on(node, resource)) is None:
                unmeasured[_confidence(node, resource)].append(position)
            elif amount:
                by_amount[amount].append(position)
        self._amounts = sorted(by_amount)
        largest_first = (node_set(by_amount[amount]) for amount in reversed(self._amounts))
        self._with_at_least = list(accumulate(largest_first, or_, initial=0))[::-1]
        self._unmeasured = Match.exactly(0)
        for confidence, positions in unmeasured.items():
            self._unmeasured |= Match.of(node_set(positions), confidence)
        self.is_scarce = not by_amount and not self._unmeasured.certain
        """Whether no node is known to have any."""
        self._everywhere = (1 << len(nodes)) - 1
        is_everywhere = self._with_at_least[0] | self._unmeasured.certain == self._everywhere
        self.on_every_node = min(self._amounts, default=math.inf) if is_everywhere else 0
        """An amount that no node is short of."""

    def match(self, amount: int, singled_out: NodeSet = 0) -> Match:
        measured = self._with_at_least[bisect_left(self._amounts, amount)]
        possible, expected, certain = self._unmeasured
        if not self.is_scarce:
            return Match(possible | measured, expected | measured, certain | measured)
        # Whoever sends a pod to one pool knows what that pool has. And where no node has the
        # resource, a device plugin may yet add it to any.
        trusted = expected | (possible & singled_out)
        return Match(possible if expected else self._everywhere, trusted, 0)


def amount_on(node: Node | NodeTemplate, resource: str) -> int | None:
    """`None` where the amount is not known."""
    if isinstance(node, Node):
        is_fixed = node.allocatable is not None and not node.provisioner
        return (node.allocatable or {}).get(resource, 0) if is_fixed else None
    if resource in node.allocatable:
        return node.allocatable[resource]
    on_offer = node.provisioner.accelerators if node.provisioner else ()
    is_out_of_reach = on_offer and resource in ACCELERATORS and resource not in on_offer
    return 0 if node.has_resource(resource) is False or is_out_of_reach else None


def _confidence(node: Node | NodeTemplate, resource: str) -> Confidence:
    if resource in _ON_EVERY_NODE:
        return Confidence.CERTAIN
    if isinstance(node, Node):
        return Confidence.CERTAIN if (node.allocatable or {}).get(resource) else Confidence.DOUBTFUL
    if node.has_resource(resource):
        return Confidence.CERTAIN
    is_chosen = node.provisioner and resource in node.provisioner.accelerators
    return Confidence.EXPECTED if is_chosen else Confidence.DOUBTFUL
