"""Where one pod can go, what keeps it from the rest, and which taints would evict it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from operator import and_, or_

from .._nodes.labels import Confidence
from .._nodes.pool import NodePool
from .._podspec.selection import Term
from .._podspec.spread import AntiAffinity, Spread
from .._values.normalized import CoverIndex, NormalizedToleration, seconds_to_eviction
from .._values.requirement import Requirement
from .admission import Tolerations
from .fit import Blocker, Doubt, Eviction, Outcome, PoolFit, Unmet
from .indexes import TaintIndex
from .node_sets import Match, NodeSet, first, union
from .pod import Pod
from .replica_limits import ReplicaLimit, Topology
from .scheduler import NodeFilter, ResourceFilter, Scheduler, nearest, passing

_BlockersOn = Callable[[NodeSet], Sequence[Blocker]]


class Placement:
    """Only the sets of nodes are worked out at once. A `PoolFit` is made when it is asked for."""

    def __init__(self, pod: Pod, scheduler: Scheduler) -> None:
        self.pod, self.pools = pod, scheduler.cluster.pools
        self._scheduler, self.cluster = scheduler, scheduler.cluster
        self._filters = scheduler.filters(pod)
        self._taints = self._filters.permanent_taints
        self._selected = reduce(or_, self._filters.by_term)
        self._fitting = self._by_the_rules = passing(self._filters.others, self._selected)
        if pod.other_scheduler:
            self._fitting = self._fitting._replace(
                possible=self.cluster.everywhere & ~self.cluster.empty
            )
        if pod.possible_tolerations or self.cluster.guessed:
            certain = (
                0 if pod.possible_tolerations else self._fitting.certain & ~self.cluster.guessed
            )
            self._fitting = self._fitting._replace(certain=certain)

    @property
    def fits_somewhere(self) -> bool:
        """Or may fit."""
        return bool(self._fitting.possible)

    @property
    def is_expected_to_fit(self) -> bool:
        return bool(self._fitting.expected)

    @property
    def selects_a_pool(self) -> bool:
        return bool(self._selected.possible)

    def on_cluster_of(self, other: Placement) -> Placement:
        return Placement(self.pod, other._scheduler)

    def fitting_pools(self) -> list[NodePool]:
        """Where it fits or may fit."""
        return self.cluster.pools_with(self._fitting.possible)

    def fit(self, pool: NodePool) -> PoolFit:
        members = self.cluster.members(pool)
        nodes = members & self._fitting.possible
        if not nodes:
            return PoolFit(pool, Outcome.BLOCKED, self._blockers(members))
        doubts = () if nodes & self._fitting.expected else self._doubts(nodes)
        fit = PoolFit(pool, Outcome.MAY_FIT, (), doubts, None, bool(nodes & self._fitting.certain))
        lasting = nodes & ~self._evictions.nodes
        if not lasting:
            return fit._replace(outcome=Outcome.EVICTED, eviction=self._evictions.first_on(nodes))
        soft = self.cluster.taints.soft
        tolerated = self._taints.tolerated
        preferred = union(here.nodes & soft.passed_with(here.certainly) for here in tolerated)
        # A DaemonSet's controller has chosen the node before the scheduler could prefer another.
        if not self.pod.is_daemon_set and not lasting & preferred:
            return fit._replace(outcome=Outcome.AVOIDED)
        return fit._replace(outcome=Outcome.FITS) if lasting & self._fitting.certain else fit

    @cached_property
    def fits(self) -> list[PoolFit]:
        """One for every pool."""
        return [self.fit(pool) for pool in self.pools]

    def nearly_fitting(self) -> Iterator[PoolFit]:
        """The pools blocked only by an ephemeral taint, a size of 0, or uncertain admission."""
        certain_filters = (one for one in self._filters.others if one.is_certain)
        nodes = passing(certain_filters, self._selected).possible & ~self._fitting.possible
        return self._blocked(nodes)

    def evicted(self) -> Iterator[PoolFit]:
        """A fit for each taint that evicts the pod from some nodes of a pool that let it in."""
        if not self.cluster.taints.has_no_execute:
            return
        for number, eviction in self._evictions.by_taint.items():
            nodes = self.cluster.taints.carrying(number) & self._fitting.possible
            for pool in self.cluster.pools_with(nodes):
                yield PoolFit(pool, Outcome.EVICTED, eviction=eviction)

    def may_be_running_on(self) -> NodeSet:
        """A cordon keeps new pods off, and leaves those that run."""
        filters = (one for one in self._filters.others if one is not self._filters.ephemeral_taints)
        return passing(filters, self._selected).possible | self._fitting.possible

    def blocked_only_by_taints(self, *, certainly: bool = False) -> Iterator[PoolFit]:
        """The pools whose nodes may suit it, or certainly do, but for their permanent taints."""
        if self._selected.possible & self._taints.match.expected == self._selected.possible:
            return iter(())
        suitable = passing(self._filters.needs, self._selected)
        nodes = suitable.certain if certainly else suitable.possible
        return self._taint_blocked(nodes & ~self.cluster.serverless)

    def daemonset_gaps(self) -> Iterator[PoolFit]:
        """Like `blocked_only_by_taints`, but a node must certainly pass each special filter."""
        nodes = 0
        for term, match in zip(self._filters.terms, self._filters.by_term, strict=True):
            special = (one.match.certain for one in (*term, *self._filters.needs) if one.is_special)
            nodes |= reduce(and_, special, match.expected)
        return self._taint_blocked(nodes & ~self.cluster.serverless & ~self.cluster.empty)

    def with_untolerated_taints(self) -> Iterator[PoolFit]:
        """The pools in which permanent taints keep it off some nodes, suitable or not."""
        return self._taint_blocked(self.cluster.everywhere)

    def wanted_but_tainted(self, constraints: Term, term: int | None = None) -> list[PoolFit]:
        """The pools that meet its selection (or one term) and `constraints`, if all are tainted."""
        selected = self._selected if term is None else self._filters.by_term[term]
        wanted = passing(self._filters.needs, selected & self._meeting(constraints))
        wanted &= Match.exactly(~self.cluster.empty)
        if wanted.possible & self._taints.match.possible:
            return []
        return list(self._taint_blocked(wanted.expected & ~self.cluster.serverless))

    def fitting_with(self, key: str, value: str) -> list[NodePool]:
        """The pools that it fits and that are known to have this label."""
        labelled = (Requirement(key, "In", (value,)),)
        nodes = self._fitting.expected & self.cluster.labels.match(labelled).certain
        if not nodes or self.pod.selection.contradiction(labelled):
            return []
        return self.cluster.pools_with(nodes)

    def pools_if_selecting(self, term: Term) -> list[NodePool]:
        """Where it would fit, or may, if this were all its selection."""
        return self.cluster.pools_with(passing(self._filters.others, self._meeting(term)).possible)

    def fitting_serverless(self) -> list[NodePool]:
        return self.cluster.pools_with(self._fitting.expected & self.cluster.serverless)

    def overruled(self) -> Iterator[PoolFit]:
        """Where a DaemonSet gets pods that a selector from admission then keeps off their node."""
        added = self.pod.class_selector + self.pod.namespace_selector
        filters = self._scheduler.label_filters(added)
        nodes = self._fitting.expected & ~self._meeting(added).possible
        return self._by_pool(nodes, lambda members: _blockers(members, filters))

    def replica_limit(self, limit: AntiAffinity | Spread) -> ReplicaLimit | None:
        """How many replicas a limit lets run. `None` if that is any number, or is not known."""
        topology = Topology(self.cluster, limit.key, self.pod.selection)
        if isinstance(limit, AntiAffinity):
            return topology.limit_by_anti_affinity(self._fitting.possible)
        counted = self._scheduler.everywhere if limit.counts_unselected_nodes else self._selected
        taints = (self._taints, self._filters.ephemeral_taints)
        heeded = () if limit.counts_tainted_nodes else taints
        counted = passing([*self._filters.spread_keys, *heeded], counted)
        existing = counted.expected & ~self.cluster.empty
        return topology.limit_by_spread(limit, self._fitting.possible, existing, self._blocked)

    def limit_under(
        self, spread: Spread, key: str, replica_limit: ReplicaLimit
    ) -> ReplicaLimit | None:
        """What a spread leaves of the limit on `key`. `None` if it takes none away."""
        usable, expected, _ = self._fitting
        if usable != expected:  # a small domain that is in doubt may not count at all
            return None
        topology = Topology(self.cluster, key, self.pod.selection)
        return topology.limit_under(
            spread, replica_limit, usable, has_empty=bool(self.replica_limit(spread))
        )

    def too_small(self) -> Iterator[PoolFit]:
        """Where a DaemonSet gets pods that no node has the CPU, memory or storage for."""
        needs = self._filters.needs
        sizes = [need for need in needs if isinstance(need, ResourceFilter) and need.is_native]
        rest = (node_filter for node_filter in self._filters.others if node_filter not in sizes)
        return self._blocked(passing(rest, self._selected).expected & ~self._fitting.possible)

    def has_its_resources(self, pool: NodePool) -> bool:
        """Whether a node of the pool certainly has what the pod needs, taints and labels aside."""
        members = Match.exactly(self.cluster.members(pool))
        return bool(passing(self._filters.needs, members).certain)

    def some_node_meets(self, constraints: Term) -> bool:
        """Whether a node is expected to meet these, whatever else the pod asks for."""
        return bool(self._meeting(constraints).expected)

    def pools_meeting(self, constraints: Term) -> list[NodePool]:
        """Those that may meet these, whatever else the pod asks for."""
        return self.cluster.pools_with(self._meeting(constraints).possible)

    def matches_a_taint(self, toleration: NormalizedToleration) -> bool:
        return self.cluster.taints.is_matched_by(toleration)

    def _meeting(self, constraints: Term) -> Match:
        return passing(self._scheduler.label_filters(constraints), self._scheduler.everywhere)

    @cached_property
    def _evictions(self) -> Evictions:
        return Evictions(self.cluster.taints, self.pod.admitted)

    def _blocked(self, nodes: NodeSet) -> Iterator[PoolFit]:
        return self._by_pool(nodes, self._blockers)

    def _taint_blocked(self, nodes: NodeSet) -> Iterator[PoolFit]:
        return self._by_pool(nodes & ~self._taints.match.expected, self._taints.blockers)

    def _by_pool(self, nodes: NodeSet, why: _BlockersOn) -> Iterator[PoolFit]:
        for pool in self.cluster.pools_with(nodes):
            blockers = why(nodes & self.cluster.members(pool))
            yield PoolFit(pool, Outcome.BLOCKED, blockers)

    def _blockers(self, nodes: NodeSet) -> list[Blocker]:
        """A selector says where the pod is meant to go, so its constraints weigh most."""
        by_term = (_blockers(nodes, [*term, *self._filters.others]) for term in self._filters.terms)
        return min(by_term, key=lambda why: (sum(type(one) is Unmet for one in why), len(why)))

    def _doubts(self, nodes: NodeSet) -> list[Doubt]:
        by_term = []
        for term, match in zip(self._filters.terms, self._filters.by_term, strict=True):
            if candidates := nodes & match.possible & self._by_the_rules.possible:
                filters = [*term, *self._filters.others]
                node = nearest(candidates, filters, Confidence.EXPECTED)
                unsure = (one for one in filters if not node & one.match.expected)
                by_term.append([doubt for one in unsure for doubt in one.doubts(node)])
        if by_term:
            return min(by_term, key=len)
        return [self.pod.other_scheduler] if self.pod.other_scheduler else []


def _blockers(nodes: NodeSet, filters: Sequence[NodeFilter]) -> list[Blocker]:
    node = nearest(nodes, filters, Confidence.DOUBTFUL)
    failed = (node_filter for node_filter in filters if not node & node_filter.match.possible)
    return [blocker for node_filter in failed for blocker in node_filter.blockers(node)]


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
