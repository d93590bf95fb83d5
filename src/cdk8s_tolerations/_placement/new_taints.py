"""The permanent NoExecute taints that a cluster's nodes gain when its pools change."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .._pools.nodes import Node
from .._pools.platforms import is_ephemeral
from .._pools.pool import NodePool, facts_of
from .._values.taint import Taint
from .cluster import Cluster
from .node_sets import node_set

_GONE = (None, None)


class Tainting(NamedTuple):
    """What happens to some of a pool's nodes."""

    pool: NodePool
    """As it is in the new state."""
    had: tuple[Taint, ...]
    gained: tuple[Taint, ...]


class NewTaints:
    def __init__(self, old: Cluster, new_pools: Sequence[NodePool]) -> None:
        by_name = {pool.name: pool for pool in new_pools}
        listed = {node.name: (node, pool) for pool in new_pools for node in facts_of(pool).nodes}
        self.renamed: dict[str, str] = {}
        """Nodes with no pool label are grouped by their taints, which then rename the pool."""
        positions: dict[Tainting, list[int]] = defaultdict(list)
        for position, (node, pool) in enumerate(zip(old.nodes, old.pool_at, strict=True)):
            same_node, its_pool = listed.get(node.name, _GONE) if isinstance(node, Node) else _GONE
            new_pool = by_name.get(pool.name, its_pool)
            if not new_pool:
                continue
            if pool.name not in by_name:
                self.renamed.setdefault(pool.name, new_pool.name)
            # A node gets what its pool gains, and what it is itself listed with.
            had = tuple(filter(_evicts, node.taints))
            before, after = facts_of(pool).taints, facts_of(new_pool).taints
            has = [taint for taint in after if taint not in before]
            has += same_node.taints if same_node else ()
            gained = dict.fromkeys(taint for taint in has if _evicts(taint) and taint not in had)
            if gained:
                positions[Tainting(new_pool, had, tuple(gained))].append(position)
        self.nodes = {tainting: node_set(members) for tainting, members in positions.items()}
        """The old nodes that each happens to."""


def _evicts(taint: Taint) -> bool:
    return taint["effect"] == "NoExecute" and not is_ephemeral(taint)
