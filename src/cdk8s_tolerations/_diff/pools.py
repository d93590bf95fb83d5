"""What becomes of each pool, and of its listed nodes, from one state to the next."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._nodes.node import Node, NodeTemplate
from .._nodes.pool import NodePool, PoolFacts, facts_of, pool_of
from .._pools.combining import provider_of
from .pairing import paired


def paired_pools(
    old: Sequence[NodePool], new: Sequence[NodePool]
) -> list[tuple[PoolFacts | None, PoolFacts | None]]:
    """A name gains brackets when a namesake comes, so it is not all that tells a pool."""
    return paired(
        list(map(facts_of, old)),
        list(map(facts_of, new)),
        lambda pool: pool.address and (pool.address, _bare_name(pool)),
        lambda pool: pool.name if pool.template else None,
        lambda pool: pool.address,
        lambda pool: pool.template and (_bare_name(pool), provider_of(pool)),
        lambda pool: frozenset(node.name for node in pool.nodes) or None,
        lambda pool: pool.name,
        lambda pool: frozenset(pool.selector.items()) or None,  # the same nodes, by a new name
    )


def _bare_name(pool: PoolFacts) -> str:
    return pool.name.partition("[")[0]


def with_nodes_up_to_date(old: Sequence[NodePool], new: Sequence[NodePool]) -> list[NodePool]:
    """The new pools. Their nodes were listed before the change, and would hide it."""
    definitions = [facts for facts in map(facts_of, old) if facts.template]
    makers = {facts.provisioner for facts in definitions if facts.provisioner}
    defined = {node.name for facts in definitions for node in facts.nodes}
    pools = []
    for before, after in paired_pools(old, new):
        if not after:
            continue
        nodes = after.nodes
        if not after.template:  # the nodes of a deleted definition go with it
            nodes = tuple(node for node in nodes if node.name not in defined)
        elif before and before.template:
            is_emptied = after.max_nodes == 0 and before.max_nodes != 0
            nodes = () if is_emptied else tuple(_edited(nodes, before.template, after.template))
        elif after.provisioner and after.provisioner.stands_for in makers:
            continue  # only those nodes imply it
        if nodes or after.template:
            pools.append(pool_of(replace(after, nodes=nodes)))
    return pools


def _edited(nodes: Sequence[Node], old: NodeTemplate, new: NodeTemplate) -> Iterator[Node]:
    """The nodes with what their definition gains and loses, less those that it now rules out."""
    gained = [taint for taint in new.taints if taint not in old.taints]
    lost = [taint for taint in old.taints if taint not in new.taints]
    labels = dict(new.labels.items() - old.labels.items())
    unlabelled = {key for key in old.labels if not new.facts_on(key)}
    required = [fact for fact in new.requirements if fact not in old.requirements]
    sizes = dict(new.allocatable.items() - old.allocatable.items())
    sizes |= {name: 0 for name in old.accelerators or () if new.has_resource(name) is False}
    sizes |= {name: 0 for name in old.devices if name not in new.devices}
    for node in nodes:
        own = {key: value for key, value in node.labels.items() if key not in unlabelled} | labels
        if all(fact.allows(own.get(fact.key)) for fact in required):
            taints = [taint for taint in node.taints if taint not in lost]
            taints += [taint for taint in gained if taint not in taints]
            allocatable = node.allocatable and {**node.allocatable, **sizes}
            yield node._replace(labels=own, taints=taints, allocatable=allocatable)
