"""The filters that one pod has to pass on one cluster."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from .._nodes.labels import INSTANCE_TYPE, KUBELET_LABEL, matches
from .._podspec.selection import NodeConstraint, Term, by_label
from .._values.requirement import Requirement
from .admission import exists
from .cluster import Cluster
from .filters import (
    FixedFilter,
    LabelFilter,
    MachineFilter,
    NodeFilter,
    ResourceFilter,
    TaintFilter,
    Tolerated,
    passing,
    tolerated_by_platform,
)
from .fit import Claimed, NoNode, Unclaimed
from .node_sets import Match, NodeSet, node_set, union
from .pod import Allowance, Pod

_SPREAD = "a hard topology spread"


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
        return [self._label(tuple(constraints)) for constraints in by_label(term).values()]

    def _make_spread_filter(self, key: str) -> NodeFilter:
        made = LabelFilter(self.cluster, [NodeConstraint(_SPREAD, Requirement(key, "Exists"))])
        # Any value will do, so a zone that a pool leaves open is no doubt at all.
        made.match = made.match._replace(certain=made.match.expected)
        return made

    def _make_taint_filters(self, tolerated: tuple[Tolerated, ...]) -> tuple[TaintFilter, ...]:
        return tuple(TaintFilter(self.cluster, tolerated, ephemeral=flag) for flag in (False, True))

    def _taint_filters(self, pod: Pod, claimed: Sequence[int]) -> tuple[TaintFilter, ...]:
        allowances = list(pod.allowances)
        for position in claimed:  # a profile lets its pods past its own taint
            taints = self.cluster.nodes[position].taints
            allowances.append(Allowance(tuple(exists(taint.key, "") for taint in taints)))
        return self._taints(tolerated_by_platform(self.cluster, pod.placed_by, allowances))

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
