"""How many replicas fit the domains of a label: its hosts, zones or racks."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .._nodes.labels import HOSTNAME
from .._podspec.selection import NodeSelection
from .._podspec.spread import Spread
from .._values.requirement import Requirement
from .cluster import Cluster
from .fit import PoolFit
from .node_sets import NodeSet, positions_in


class ReplicaLimit(NamedTuple):
    replicas: int
    domains: int
    """How many have a node that fits."""
    empty: Sequence[PoolFit] = ()
    """The pools that make a spread count a domain in which no node fits."""
    uneven: Spread | None = None
    """A spread that leaves some of the places unused, because its domains differ in size."""


class Topology:
    """The domains of one topology key. An unknown count is `None`; a doubtful one errs high."""

    def __init__(self, cluster: Cluster, key: str, selection: NodeSelection) -> None:
        self._cluster, self._key, self._selection = cluster, key, selection

    def limit_by_anti_affinity(self, usable: NodeSet) -> ReplicaLimit | None:
        """A node without the label sets no limit."""
        labelled = self._cluster.labels.match((Requirement(self._key, "Exists"),)).expected
        domains = None if usable & ~labelled else self._count(usable)
        return None if domains is None else ReplicaLimit(domains, domains)

    def limit_by_spread(
        self,
        spread: Spread,
        usable: NodeSet,
        counted: NodeSet,
        why: Callable[[NodeSet], Iterable[PoolFit]],
    ) -> ReplicaLimit | None:
        """While a domain stays empty, or too few exist, no other gets more than `maxSkew`."""
        unusable = counted & ~usable
        if not unusable and spread.min_domains == 1:
            return None
        if (domains := self._count(usable)) is None:
            return None
        empty = unusable if self._key == HOSTNAME else self._outside(unusable, usable)
        if not empty and domains >= spread.min_domains:
            return None
        return ReplicaLimit(domains * spread.max_skew, domains, list(why(empty)))

    def limit_under(
        self, spread: Spread, replica_limit: ReplicaLimit, usable: NodeSet, *, has_empty: bool
    ) -> ReplicaLimit | None:
        """What is left of this key's limit, as no domain of a spread may outgrow the smallest."""
        if usable & self._cluster.templates:
            return None
        labels, per_domain = self._cluster.labels, replica_limit.replicas // replica_limit.domains
        sizes = []
        for value in Topology(self._cluster, spread.key, self._selection)._values(usable) or ():
            if (domains := self._count(usable & labels.with_value(spread.key, value))) is None:
                return None
            sizes.append(domains * per_domain)
        most = spread.max_skew + (0 if has_empty else min(sizes, default=0))
        replicas = sum(min(size, most) for size in sizes)
        is_smaller = 0 < replicas < replica_limit.replicas
        return replica_limit._replace(replicas=replicas, uneven=spread) if is_smaller else None

    def _count(self, nodes: NodeSet) -> int | None:
        hosts = self._hosts(nodes)
        values = None if self._key == HOSTNAME else self._values(nodes)
        counts = (hosts, None if values is None else len(values), self._selected_values())
        return min((count for count in counts if count is not None), default=None)

    def _selected_values(self) -> int | None:
        """How many values the selection leaves, if each of its terms lists some."""
        values: set[str] = set()
        for term in self._selection.terms:
            lists = [wanted.values for _, wanted in term if wanted[:2] == (self._key, "In")]
            if not lists:
                return None
            values |= set(lists[0]).intersection(*lists)
        return len(values)

    def _hosts(self, nodes: NodeSet) -> int | None:
        """Listed nodes are all that there are, unless a cloud or a provisioner can add more."""
        cluster, total = self._cluster, 0
        can_grow = cluster.templates | cluster.labels.autoprovisioned
        for pool in cluster.pools_with(nodes):
            members = nodes & cluster.members(pool)
            listed = (members & ~cluster.templates).bit_count()
            if pool.max_nodes is not None:
                total += max(pool.max_nodes, listed)
            elif cluster.clouds or members & can_grow:
                return None
            else:
                total += listed
        return total

    def _values(self, nodes: NodeSet) -> set[str] | None:
        labels = self._cluster.labels
        if nodes & labels.changeable(self._key):
            return None
        values = labels.values_on(self._key, nodes)
        for position in positions_in(nodes & self._cluster.templates):
            if not (stated := self._stated(position)):
                return None
            values.update(filter(self._is_selected, stated))
        return values

    def _outside(self, nodes: NodeSet, usable: NodeSet) -> NodeSet:
        """Those of `nodes` that are known to be in a domain where no usable node is."""
        if (covered := self._values(usable)) is None:
            return 0
        labels, outside = self._cluster.labels, 0
        for value in labels.values_on(self._key, nodes) - covered:
            outside |= nodes & labels.with_value(self._key, value)
        for position in positions_in(nodes & self._cluster.templates):
            if any(map(self._is_selected, self._stated(position) - covered)):
                outside |= 1 << position
        return outside

    def _stated(self, position: int) -> set[str]:
        return set(self._cluster.template_at[position].stated_values(self._key))

    def _is_selected(self, value: str) -> bool:
        return not self._selection.contradiction([Requirement(self._key, "In", (value,))])
