"""The scheduler's filters. Each knows the nodes that pass it, and why another node does not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .._nodes.labels import KUBELET_LABEL, Confidence
from .._podspec.selection import NodeConstraint, Term
from .._values.quantity import is_extended
from .admission import Tolerations
from .cluster import Cluster
from .fit import Blocker, Doubt, Insufficient, Unmet, Untolerated
from .node_sets import Match, NodeSet, first, node_set, positions_in
from .pod import Allowance
from .resource_index import amount_on
from .taint_index import TaintSet


class NodeFilter:
    match: Match
    is_certain = True
    """False where it may not be in force, or not for long."""

    @property
    def is_special(self) -> bool:
        """Whether it asks for something that an ordinary node does not have."""
        return True

    def blockers(self, node: NodeSet) -> Iterable[Blocker]:
        """Asked of one node that cannot pass."""
        raise NotImplementedError

    def doubts(self, node: NodeSet) -> Iterable[Doubt]:
        """Asked of one node that may pass, but is not expected to."""
        return ()


class FixedFilter(NodeFilter):
    """Keeps the pod off all other nodes for one reason."""

    def __init__(self, passing: NodeSet, blocker: Blocker, *, is_certain: bool = True) -> None:
        self.match, self._blocker, self.is_certain = Match.exactly(passing), blocker, is_certain

    def blockers(self, node: NodeSet) -> Iterable[Blocker]:
        return [self._blocker]


class LabelFilter(NodeFilter):
    """The constraints on one label."""

    def __init__(
        self, cluster: Cluster, constraints: Sequence[NodeConstraint], *, is_certain: bool = True
    ) -> None:
        self._cluster, self._constraints, self.is_certain = cluster, constraints, is_certain
        self._requirements = tuple([constraint.requirement for constraint in constraints])
        self.match = cluster.labels.match(self._requirements)

    @property
    def is_special(self) -> bool:
        is_met_by_absence = all(requirement.allows(None) for requirement in self._requirements)
        return not is_met_by_absence and not KUBELET_LABEL.fullmatch(self._requirements[0].key)

    def blockers(self, node: NodeSet) -> list[Unmet]:
        return self._short_of(Confidence.DOUBTFUL, node)

    def doubts(self, node: NodeSet) -> list[Unmet]:
        return self._short_of(Confidence.EXPECTED, node)

    def _short_of(self, level: Confidence, node: NodeSet) -> list[Unmet]:
        failing = self._cluster.nodes[first(node)]
        if len(self._constraints) == 1:
            return [Unmet(self._constraints[0], failing)]
        # Where each could hold alone, they contradict each other, and all are to blame.
        match, constraints = self._cluster.labels.match, self._constraints
        alone = [one for one in constraints if not match((one.requirement,)).at_least(level) & node]
        return [Unmet(constraint, failing) for constraint in alone or constraints]


class MachineFilter(NodeFilter):
    """Constraints on labels that go together, as an instance type and its architecture do."""

    def __init__(self, cluster: Cluster, constraints: Term, meeting_each: NodeSet) -> None:
        self._cluster, self._constraints = cluster, constraints
        wanted = tuple(constraint.requirement for constraint in constraints)
        positions = positions_in(meeting_each & cluster.templates)
        failing = [at for at in positions if not cluster.template_at[at].has_together(wanted)]
        self.match = Match.exactly(cluster.everywhere & ~node_set(failing))

    def blockers(self, node: NodeSet) -> list[Unmet]:
        one, *others = self._constraints
        return [Unmet(one, self._cluster.nodes[first(node)], tuple(others))]


class ResourceFilter(NodeFilter):
    def __init__(self, cluster: Cluster, resource: str, amount: int, singled_out: NodeSet) -> None:
        self._cluster, self._resource, self._amount = cluster, resource, amount
        self.match = cluster.resource(resource).match(amount, singled_out)
        self.is_native = not is_extended(resource)

    def blockers(self, node: NodeSet) -> list[Insufficient]:
        offered = amount_on(self._cluster.nodes[first(node)], self._resource)
        return [Insufficient(self._resource, self._amount, offered)]

    doubts = blockers


class Tolerated(NamedTuple):
    """The taints that a pod tolerates on the nodes of one platform."""

    nodes: NodeSet
    certainly: TaintSet
    perhaps: TaintSet
    allowances: Sequence[Allowance]


def tolerated_by_platform(
    cluster: Cluster, tolerations: Tolerations, allowances: Sequence[Allowance]
) -> tuple[Tolerated, ...]:
    found = []
    for platform, nodes in cluster.platforms.items():
        certainly = perhaps = cluster.taints.tolerated(tolerations)
        applying = tuple(one for one in allowances if one.platform in (None, platform))
        for allowance in applying:
            more = cluster.taints.tolerated(allowance.tolerations)
            perhaps |= more
            if not allowance.doubt:
                certainly |= more
        found.append(Tolerated(nodes, certainly, perhaps, applying))
    return tuple(found)


class TaintFilter(NodeFilter):
    """The permanent taints, or the ephemeral ones."""

    def __init__(
        self, cluster: Cluster, tolerated: Sequence[Tolerated], *, ephemeral: bool
    ) -> None:
        self.tolerated, self.is_certain = tolerated, not ephemeral
        self._barrier = cluster.taints.ephemeral if ephemeral else cluster.taints.permanent
        possible = certain = 0
        for nodes, certainly, perhaps, _ in tolerated:
            possible |= nodes & self._barrier.passed_with(perhaps)
            certain |= nodes & self._barrier.passed_with(certainly)
        self.match = Match(possible, certain, certain)

    def blockers(self, node: NodeSet) -> list[Untolerated]:
        """Also answers for several nodes of one pool."""
        taints = self._barrier.untolerated(node, self._on(node).certainly)
        return [Untolerated(taint, is_ephemeral=not self.is_certain) for taint in taints]

    def doubts(self, node: NodeSet) -> Iterator[Doubt]:
        taints = [blocker.taint for blocker in self.blockers(node)]
        for tolerations, doubt, _ in self._on(node).allowances:
            helped = [taint for taint in taints if any(one.tolerates(taint) for one in tolerations)]
            if doubt and helped:
                yield replace(doubt, taints=tuple(helped))

    def _on(self, node: NodeSet) -> Tolerated:
        return next(tolerated for tolerated in self.tolerated if tolerated.nodes & node)


def passing(filters: Iterable[NodeFilter], nodes: Match) -> Match:
    possible, expected, certain = nodes
    for node_filter in filters:
        match = node_filter.match
        possible, expected, certain = possible & match[0], expected & match[1], certain & match[2]
    # One of these is kept for each workload, so one set stands for three where it can.
    return Match.exactly(possible) if possible == certain else Match(possible, expected, certain)


def nearest(nodes: NodeSet, filters: Sequence[NodeFilter], confidence: Confidence) -> NodeSet:
    """The node that comes furthest through the filters."""
    for node_filter in filters:
        if passed := nodes & node_filter.match.at_least(confidence):
            nodes = passed
    return 1 << first(nodes)
