"""Which nodes meet a requirement, have room for a request, or let in some tolerations."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate, chain
from operator import or_
from typing import TypeAlias

from .._nodes.labels import (
    HOSTNAME,
    KUBELET_LABEL,
    LACKS,
    OLDER_NAMES,
    OPEN,
    REAL_VALUES,
    UNKNOWN,
    Confidence,
    LabelValues,
    matches,
)
from .._nodes.node import ACCELERATORS, Node, NodeTemplate, Provisioner
from .._nodes.pool import PoolFacts
from .._pools import platforms
from .._pools.platforms import is_ephemeral, is_start_up
from .._values.normalized import NormalizedToleration
from .._values.requirement import NODE_NAME, Requirement, Requirements, can_hold
from .._values.syntax import as_integer
from .._values.taint import Taint
from .node_sets import Match, NodeSet, node_set, positions_in, union

# Every node has some, and we keep no table of sizes.
_ON_EVERY_NODE = ("cpu", "memory", "ephemeral-storage")

TaintSet: TypeAlias = frozenset[int]
"""Positions in `TaintIndex.taints`."""

_NO_TAINTS: TaintSet = frozenset()


class LabelIndex:
    def __init__(self, nodes: Sequence[Node | NodeTemplate], pools: Sequence[PoolFacts]) -> None:
        """`pools` gives the pool of each node."""
        self._nodes = nodes
        self._positions: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._templates: dict[int, tuple[NodeTemplate, PoolFacts]] = {}
        self._selector_keys = {key for pool in pools for key in pool.selector}
        made_by: dict[Provisioner, list[int]] = defaultdict(list)
        for position, node in enumerate(nodes):
            if isinstance(node, NodeTemplate):
                self._templates[position] = node, pools[position]
            else:
                self._positions[NODE_NAME][node.name].append(position)
                if node.provisioner:
                    made_by[node.provisioner].append(position)
            for key, value in node.labels.items():
                self._positions[key][value].append(position)
        self._made_by = {maker: node_set(positions) for maker, positions in made_by.items()}
        self.autoprovisioned = union(self._made_by.values())
        # Workloads ask the same few questions over and over.
        self.match = cache(self._match)
        self.with_value = cache(lambda key, value: node_set(self._positions[key].get(value, ())))
        self.with_key = cache(lambda key: node_set([*chain(*self._positions[key].values())]))
        self.changeable = cache(self._changeable)
        self._unsettled = cache(self._find_unsettled)

    def is_declared(self, key: str) -> bool:
        return key in self._declared_keys

    def values_on(self, key: str, nodes: NodeSet) -> set[str]:
        """The values that these nodes are known to have."""
        by_value = self._positions[key]
        if len(by_value) <= nodes.bit_count():
            return {value for value in by_value if self.with_value(key, value) & nodes}
        labels = (self._nodes[position].labels for position in positions_in(nodes))
        return {of_node[key] for of_node in labels if key in of_node}

    def _match(self, requirements: Requirements) -> Match:
        """The nodes that meet all of these requirements, which are on one label."""
        key = requirements[0].key
        settled, groups = self._unsettled(key)
        for requirement in requirements:
            settled = self._meeting(requirement, settled)
        changeable = self.changeable(key)
        match = Match.exactly(settled)
        if changeable and can_hold(requirements):
            match = match._replace(possible=settled | changeable)
        for values, nodes in groups.items():
            match |= Match.of(nodes, values.confidence(requirements))
        return match

    def _meeting(self, requirement: Requirement, among: NodeSet) -> NodeSet:
        key, operator, values = requirement
        by_value = self._positions[key]
        if operator in ("Gt", "Lt"):
            values = tuple(filter(requirement.allows, by_value))
        if operator in ("Exists", "DoesNotExist"):
            nodes = self.with_key(key)
        else:
            nodes = union([self.with_value(key, value) for value in values if value in by_value])
        having = among & nodes
        return among ^ having if operator in ("NotIn", "DoesNotExist") else having

    def _changeable(self, key: str) -> NodeSet:
        """The listed nodes whose successors may have another value."""
        if key in (NODE_NAME, HOSTNAME):
            return 0
        key = OLDER_NAMES.get(key, key)
        return union(nodes for maker, nodes in self._made_by.items() if matches(maker.chooses, key))

    def _find_unsettled(self, key: str) -> tuple[NodeSet, dict[LabelValues, NodeSet]]:
        """The nodes whose `labels` decide this key, and the other templates by possible values."""
        positions: dict[LabelValues, list[int]] = defaultdict(list)
        by_hand = self._silence_of_declared_pool(key)
        for position, (template, pool) in self._templates.items():
            if key not in template.labels:
                positions[_values(key, template, pool, by_hand)].append(position)
        groups = {values: node_set(members) for values, members in positions.items()}
        return ((1 << len(self._nodes)) - 1) & ~union(groups.values()), groups

    def _silence_of_declared_pool(self, key: str) -> LabelValues:
        if key == NODE_NAME:
            return OPEN
        if not KUBELET_LABEL.fullmatch(key):
            # Whoever gives a label to one pool has said which pools have it.
            return UNKNOWN if "/" in key and key not in self._declared_keys else LACKS
        real_values = REAL_VALUES.get(OLDER_NAMES.get(key, key), ())
        if not real_values and key != HOSTNAME:
            return OPEN
        # Beside a pool that says arm64, one that says nothing is not Arm, but may be amd64.
        declared = (node.labels for node, _ in self._templates.values() if not node.provisioner)
        others = {labels[key] for labels in declared if key in labels}
        not_theirs = Requirement(key, "NotIn", tuple(sorted(others - set(real_values[:1]))))
        usual = (Requirement(key, "In", real_values[:1]),) if real_values else ()
        return LabelValues((not_theirs,), usual)

    @cached_property
    def _declared_keys(self) -> set[str]:
        """Not the labels that a reader derives: a pool from another file may have those too."""
        return self._selector_keys | {
            key
            for template, pool in self._templates.values()
            for key in (*pool.labels, *(requirement.key for requirement in pool.requirements))
            if not (template.provisioner and platforms.owner_of(key))
        }


def _values(key: str, template: NodeTemplate, pool: PoolFacts, by_hand: LabelValues) -> LabelValues:
    """`by_hand` is what it means that a declared pool says nothing of the label."""
    if pool.platform and not template.facts_on(key):
        if platforms.owner_of(key) not in (None, pool.platform):
            return LACKS
        if key in platforms.CLOUDS[pool.platform].on_every_node:
            return UNKNOWN._replace(possible=(Requirement(key, "Exists"),))
    if known := template.label(key):
        return known
    if not template.provisioner:
        return by_hand
    if KUBELET_LABEL.fullmatch(key):  # a provider's file does not go by what other pools say
        return by_hand._replace(possible=())
    return LACKS if key in platforms.POOL_LABELS else by_hand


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


class TaintClass:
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
        if toleration.key and toleration.key not in self.keys:
            return False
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

    def _barrier(self, belongs: Callable[[Taint], bool]) -> TaintClass:
        members = {number for number, taint in enumerate(self.taints) if belongs(taint)}
        return TaintClass(self.taints, [carried & members for carried in self.by_node])


def _lasting_taints(node: Node | NodeTemplate) -> Sequence[Taint]:
    """A new node has lost its start-up taints by the time that an ordinary pod is placed."""
    if isinstance(node, Node):
        return node.taints
    return [taint for taint in node.taints if not is_start_up(taint)]


def _blocks(taint: Taint) -> bool:
    return taint.effect != "PreferNoSchedule"
