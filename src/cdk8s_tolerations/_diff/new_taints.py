"""The permanent NoExecute taints that a cluster's nodes gain when its pools change."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._nodes.node import Node
from .._nodes.pool import NodePool, facts_of
from .._placement.cluster import Cluster
from .._placement.node_sets import node_set, positions_in
from .._pools.platforms import is_ephemeral
from .._values.taint import Taint


class Tainting(NamedTuple):
    """What happens to some of a pool's nodes."""

    pool: NodePool
    """As it is in the new state."""
    had: tuple[Taint, ...]
    gained: tuple[Taint, ...]
    closed_by: tuple[Taint, ...]
    """The NoSchedule taints that they had, which leave older pods running."""


class NewTaints:
    def __init__(
        self, old: Cluster, new_pools: Sequence[NodePool], successors: Mapping[str, str]
    ) -> None:
        by_name = {pool.name: pool for pool in new_pools}
        pool_of_node = {node.name: pool for pool in new_pools for node in facts_of(pool).nodes}
        taints_of = {node.name: node.taints for pool in new_pools for node in facts_of(pool).nodes}
        self.successors = dict(successors)
        """Also for nodes with no pool label, which a new taint can put in another pool."""
        empty = set(positions_in(old.empty))
        positions: dict[Tainting, list[int]] = defaultdict(list)
        for position, (node, pool) in enumerate(zip(old.nodes, old.pool_at, strict=True)):
            its_pool = pool_of_node.get(node.name) if isinstance(node, Node) else None
            new_pool = by_name[successors[pool.name]] if pool.name in successors else its_pool
            if not new_pool:
                continue
            self.successors.setdefault(pool.name, new_pool.name)
            # A node gets what its pool gains, and what it is itself listed with.
            had = tuple(filter(_evicts, node.taints))
            before, after = facts_of(pool).taints, facts_of(new_pool).taints
            has = [taint for taint in after if taint not in before]
            has += taints_of.get(node.name, ()) if isinstance(node, Node) else ()
            gained = dict.fromkeys(taint for taint in has if _evicts(taint) and taint not in had)
            if gained and position not in empty:
                closed_by = tuple(taint for taint in node.taints if taint.effect == "NoSchedule")
                positions[Tainting(new_pool, had, tuple(gained), closed_by)].append(position)
        self.nodes = {tainting: node_set(members) for tainting, members in positions.items()}
        """The old nodes that each happens to."""
        self.on_closed_nodes = [tainting for tainting in self.nodes if tainting.closed_by]


def _evicts(taint: Taint) -> bool:
    return taint["effect"] == "NoExecute" and not is_ephemeral(taint)
