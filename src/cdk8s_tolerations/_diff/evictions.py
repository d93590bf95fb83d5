"""Which running pods a new NoExecute taint evicts, and when."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .._nodes.node import Node
from .._nodes.pool import NodePool, facts_of
from .._placement.admission import Tolerations
from .._placement.cluster import Cluster
from .._placement.node_sets import node_set, positions_in
from .._placement.placement import Placement
from .._pools.platforms import is_ephemeral
from .._values.normalized import seconds_to_eviction
from .._values.taint import Taint


class TaintChange(NamedTuple):
    """What happens to some of a pool's nodes."""

    pool: NodePool
    """As it is in the new state."""
    had: tuple[Taint, ...]
    gained: tuple[Taint, ...]
    no_schedule: tuple[Taint, ...]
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
        positions: dict[TaintChange, list[int]] = defaultdict(list)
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
                no_schedule = tuple(taint for taint in node.taints if taint.effect == "NoSchedule")
                positions[TaintChange(new_pool, had, tuple(gained), no_schedule)].append(position)
        self.nodes = {change: node_set(members) for change, members in positions.items()}
        """The old nodes that each happens to."""
        self.on_closed_nodes = [change for change in self.nodes if change.no_schedule]


def _evicts(taint: Taint) -> bool:
    return taint["effect"] == "NoExecute" and not is_ephemeral(taint)


class Evicted(NamedTuple):
    pool: str
    taints: Sequence[Taint]
    after_seconds: int | None
    """`None` where the nodes are replaced, in their provisioner's own time."""
    is_avoidable: bool
    """Whether the new manifests would survive, so that applying them first is enough."""
    is_doubtful: bool
    """Whether only pods that are older than the pool's NoSchedule taint can be on it."""


def evictions(before: Placement, after: Placement | None, new: NewTaints) -> Iterator[Evicted]:
    """The pools that evict its running pods, each at its soonest. They have the old tolerations."""
    if before.pod.site.replicas == 0:  # it has no pods
        return
    found: dict[NodePool, list[tuple[bool, int, Sequence[Taint]]]] = defaultdict(list)
    in_use = before.may_be_running_on() if new.nodes else 0
    certain = [change for change, nodes in new.nodes.items() if nodes & in_use]
    by_doubt = {False: certain, True: _left_behind(before, new)}
    for is_doubtful, changes in by_doubt.items():
        for change in changes:
            if eviction := _eviction(before.pod.admitted, change):
                found[change.pool].append((is_doubtful, *eviction))
    for pool, cases in found.items():
        is_doubtful, seconds, taints = min(cases, key=lambda case: case[:2])
        template = facts_of(pool).template
        maker = template and template.provisioner
        when = None if maker and maker.replaces_edited_nodes else seconds
        is_avoidable = after is not None and _survives(after, pool, taints)
        yield Evicted(pool.name, taints, when, is_avoidable, is_doubtful)


def _left_behind(placement: Placement, new: NewTaints) -> list[TaintChange]:
    """The taints that come to nodes where its pods could have run before a NoSchedule taint."""
    tolerations = placement.pod.admitted
    closed = [
        change
        for change in new.on_closed_nodes
        if seconds_to_eviction(tolerations, change.had) is None
        and not all(_tolerates(tolerations, taint) for taint in change.no_schedule)
    ]
    fits = placement.blocked_only_by_taints() if closed else ()
    suitable = {new.successors.get(fit.pool.name) for fit in fits}
    return [change for change in closed if change.pool.name in suitable]


def _tolerates(tolerations: Tolerations, taint: Taint) -> bool:
    return any(toleration.tolerates(taint) for toleration in tolerations)


def _eviction(tolerations: Tolerations, change: TaintChange) -> tuple[int, Sequence[Taint]] | None:
    """After how many seconds a running pod is evicted, and by which taints."""
    seconds = seconds_to_eviction(tolerations, change.gained)
    if seconds is None:
        return None
    # Kubernetes keeps a countdown that has begun, whatever the seconds for a later taint.
    countdown = seconds_to_eviction(tolerations, change.had)
    if countdown is not None and all(_tolerates(tolerations, taint) for taint in change.gained):
        return countdown, (*change.had, *change.gained)
    return seconds, change.gained


def _survives(placement: Placement, pool: NodePool, taints: Sequence[Taint]) -> bool:
    """It tolerates the taints for ever, or has moved to other pools."""
    if seconds_to_eviction(placement.pod.admitted, taints) is None:
        return placement.fits_somewhere
    return placement.fits_somewhere and bool(placement.fit(pool).unmet)
