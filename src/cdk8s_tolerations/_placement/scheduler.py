"""The filters that a pod has to pass. Each knows the nodes that do, and why another does not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from .._nodes.labels import INSTANCE_TYPE, KUBELET_LABEL, Confidence, matches
from .._podspec.merge import exists
from .._podspec.selection import NodeConstraint, Term, by_label
from .._values.quantity import is_extended
from .._values.requirement import Requirement
from .admission import Tolerations
from .cluster import Cluster
from .fit import Blocker, Claimed, Doubt, Insufficient, NoNode, Unclaimed, Unmet, Untolerated
from .indexes import TaintSet, amount_on
from .node_sets import Match, NodeSet, first, node_set, positions_in, union
from .pod import AddedTolerations, Pod

_SPREAD = "a hard topology spread"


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
    added_tolerations: Sequence[AddedTolerations]


def tolerated_by_platform(
    cluster: Cluster, tolerations: Tolerations, added_tolerations: Sequence[AddedTolerations]
) -> tuple[Tolerated, ...]:
    found = []
    for platform, nodes in cluster.platforms.items():
        certainly = perhaps = cluster.taints.tolerated(tolerations)
        applying = tuple(one for one in added_tolerations if one.platform in (None, platform))
        for added in applying:
            more = cluster.taints.tolerated(added.tolerations)
            perhaps |= more
            if not added.doubt:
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
        for tolerations, doubt, _ in self._on(node).added_tolerations:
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


class NodeFilters(NamedTuple):
    """A node has to pass all the filters of one term, and all the others."""

    terms: Sequence[Sequence[NodeFilter]]
    by_term: Sequence[Match]
    """The nodes that pass each term."""
    others: Sequence[NodeFilter]
    """In the order in which they tell the node that the pod comes nearest to."""
    spread_keys: Sequence[NodeFilter]
    needs: Sequence[NodeFilter]
    """What it needs of a node beside its selection: the spread's keys, and resources."""
    permanent_taints: TaintFilter
    ephemeral_taints: TaintFilter


class Scheduler:
    """Workloads ask for the same few things over and over, so they share their filters."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.everywhere = Match.exactly(cluster.everywhere)
        self._label = cache(partial(LabelFilter, cluster))
        self._machine = cache(self._make_machine_filter)
        self._spread_key = cache(self._make_spread_filter)
        self._taints = cache(self._make_taint_filters)

    def filters(self, pod: Pod) -> NodeFilters:
        terms = [self.label_filters(term) for term in pod.selection.terms]
        by_term = [passing(term, self.everywhere) for term in terms]
        may_be_claimed = self.cluster.profiles and pod.meets_the_scheduler
        claimed = self.cluster.claiming(pod.identity) if may_be_claimed else []
        permanent, ephemeral = self._taint_filters(pod, claimed)
        if pod.refusal and not pod.refusal.is_by_namespace:  # what it asks for is not known
            refused = [FixedFilter(0, pod.refusal)]
            return NodeFilters([[]], [self.everywhere], refused, [], [], permanent, ephemeral)
        spread_keys = [self._spread_key(spread.key) for spread in pod.spreads]
        needs = [*spread_keys, *self._resource_filters(pod, by_term)]
        others = [*needs, permanent, *self._admission_filters(pod, claimed), ephemeral]
        if empty := self.cluster.empty:  # not certain, since a pool is soon scaled up again
            others.append(FixedFilter(self.cluster.everywhere & ~empty, NoNode(), is_certain=False))
        return NodeFilters(terms, by_term, others, spread_keys, needs, permanent, ephemeral)

    def label_filters(self, term: Term) -> list[NodeFilter]:
        filters = self._filter_for_each_label(term)
        if len(filters) > 1 and (keys := self.cluster.machine_labels):
            on_machine = tuple(one for one in term if matches(keys, one.requirement.key))
            if len(by_label(on_machine)) > 1:
                filters.append(self._machine(on_machine))
        return filters

    def _make_machine_filter(self, term: Term) -> NodeFilter:
        meeting_each = passing(self._filter_for_each_label(term), self.everywhere)
        return MachineFilter(self.cluster, term, meeting_each.possible)

    def _filter_for_each_label(self, term: Term) -> list[NodeFilter]:
        return list(map(self._label, map(tuple, by_label(term).values())))

    def _make_spread_filter(self, key: str) -> NodeFilter:
        made = LabelFilter(self.cluster, [NodeConstraint(_SPREAD, Requirement(key, "Exists"))])
        # Any value will do, so a zone that a pool leaves open is no doubt at all.
        made.match = made.match._replace(certain=made.match.expected)
        return made

    def _make_taint_filters(self, tolerated: tuple[Tolerated, ...]) -> tuple[TaintFilter, ...]:
        return tuple(TaintFilter(self.cluster, tolerated, ephemeral=flag) for flag in (False, True))

    def _taint_filters(self, pod: Pod, claimed: Sequence[int]) -> tuple[TaintFilter, ...]:
        added_tolerations = list(pod.added_tolerations)
        for position in claimed:  # a profile lets its pods past its own taint
            taints = self.cluster.nodes[position].taints
            added_tolerations.append(
                AddedTolerations(tuple(exists(taint.key, "") for taint in taints))
            )
        return self._taints(tolerated_by_platform(self.cluster, pod.placed_by, added_tolerations))

    def _resource_filters(self, pod: Pod, by_term: Sequence[Match]) -> Iterator[NodeFilter]:
        for resource, amount in pod.requests.amounts.items():
            index = self.cluster.resource(resource) if amount else None
            if index and amount > index.on_every_node:
                singled_out = self._singled_out(pod, by_term) if index.is_scarce else 0
                yield ResourceFilter(self.cluster, resource, amount, singled_out)

    def _singled_out(self, pod: Pod, by_term: Sequence[Match]) -> NodeSet:
        """The nodes that it asks for by a label that sets their pool apart."""
        terms = zip(pod.selection.terms, by_term, strict=True)
        nodes = union(match.certain for term, match in terms if any(map(_sets_apart, term)))
        return nodes if nodes != self.cluster.everywhere or len(self.cluster.pools) == 1 else 0

    def _admission_filters(self, pod: Pod, claimed: Sequence[int]) -> Iterator[NodeFilter]:
        cluster = self.cluster
        if pod.refusal:
            yield FixedFilter(0, pod.refusal, is_certain=cluster.runs_namespace_plugins)
        if pod.is_daemon_set:
            return
        for constraint in pod.namespace_selector:
            yield LabelFilter(cluster, [constraint], is_certain=cluster.runs_namespace_plugins)
        if cluster.profiles:
            others = cluster.by_profile_only & ~node_set(claimed)
            yield FixedFilter(cluster.everywhere & ~others, Unclaimed())
        if claimed:
            blocker = Claimed(cluster.pool_at[claimed[0]])
            yield FixedFilter(node_set(claimed), blocker, is_certain=False)


def _sets_apart(constraint: NodeConstraint) -> bool:
    key = constraint.requirement.key
    is_common = KUBELET_LABEL.fullmatch(key) and key != INSTANCE_TYPE
    return not is_common and not constraint.requirement.allows(None)
