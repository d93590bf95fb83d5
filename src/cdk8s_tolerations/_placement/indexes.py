"""Which nodes meet a requirement on a label."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain

from .._nodes.labels import (
    HOSTNAME,
    KUBELET_LABEL,
    LACKS,
    OLDER_NAMES,
    OPEN,
    REAL_VALUES,
    UNKNOWN,
    LabelValues,
    matches,
)
from .._nodes.node import Node, NodeTemplate, Provisioner
from .._nodes.pool import PoolFacts
from .._pools import platforms
from .._values.requirement import NODE_NAME, Requirement, Requirements, can_hold
from .node_sets import Match, NodeSet, node_set, positions_in, union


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
        self.made_to_measure = union(self._made_by.values())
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
