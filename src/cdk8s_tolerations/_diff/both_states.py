"""What either of two states knows holds for both, so that deleting a pool makes no other gain.

A pool that is silent on a label or a device may have it, until another pool declares it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._nodes.pool import NodePool, facts_of, pool_of
from .._placement.cluster import Cluster
from .._placement.node_sets import positions_in
from .._placement.resource_index import amount_on
from .._values.requirement import Requirement


def knowing_labels_of(others: Sequence[NodePool], pools: Sequence[NodePool]) -> list[NodePool]:
    """The pools, each stating what it would be known to lack if the others stood beside it."""
    own = set(_declared(pools))
    if not (unknown := [label for label in dict.fromkeys(_declared(others)) if label not in own]):
        return list(pools)
    alone, together = Cluster(_definitions(pools)), Cluster(_definitions([*pools, *others]))
    learnt = defaultdict(list)
    keyless: dict[str, int] = defaultdict(int)
    for label in unknown:
        nodes = alone.labels.match((label,)).possible & ~together.labels.match((label,)).possible
        for position in positions_in(nodes & ~keyless[label.key]):
            learnt[alone.pool_at[position].name].append(label.negated())
        if label.operator == "Exists":
            keyless[label.key] = nodes
    return [_stating(pool, learnt[pool.name]) for pool in pools]


def pools_without(resource: str, cluster: Cluster, other: Cluster) -> set[str]:
    """The pools that may have a device only because those that do are in the other state."""
    if not cluster.resource(resource).is_scarce or other.resource(resource).is_scarce:
        return set()
    return {
        pool.name
        for pool in cluster.pools
        if all(amount_on(node, resource) == 0 for node in facts_of(pool).members)
    }


def _declared(pools: Sequence[NodePool]) -> Iterator[Requirement]:
    for facts in map(facts_of, pools):
        for key, operator, values in facts.label_facts():
            yield Requirement(key, "Exists")
            if operator == "In":
                yield from (Requirement(key, "In", (value,)) for value in values)


def _definitions(pools: Sequence[NodePool]) -> list[NodePool]:
    """A listed node is silent on nothing, so one stands for all."""
    return [pool_of(replace(facts, nodes=facts.nodes[:1])) for facts in map(facts_of, pools)]


def _stating(pool: NodePool, facts: Sequence[Requirement]) -> NodePool:
    if not facts or not (template := facts_of(pool).template):
        return pool
    template = replace(template, requirements=(*template.requirements, *facts))
    return pool_of(replace(facts_of(pool), template=template))
