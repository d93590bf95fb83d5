"""What becomes of each pool and its nodes, from one state to the next.

A pool that is silent on a label or a device may have it, until another pool declares it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from .._nodes.node import Node, NodeTemplate
from .._nodes.pool import NodePool, PoolFacts, facts_of, pool_of
from .._placement.cluster import Cluster
from .._placement.indexes import amount_on
from .._placement.node_sets import positions_in
from .._pools.combining import provider_of
from .._values.enums import TaintEffect
from .._values.errors import TolerationsError, listed, show
from .._values.requirement import Requirement
from .._values.syntax import check_key, split_taint
from .._values.taint import Taint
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


def as_they_were(
    before: Sequence[PoolFacts], after: Sequence[PoolFacts], pools: Sequence[NodePool]
) -> Iterator[NodePool]:
    """The pools with their definitions in the old manifests, given those in the new ones."""

    def identity(pool: PoolFacts) -> tuple[str, str]:
        return _bare_name(pool), provider_of(pool)

    def content(pool: PoolFacts) -> str:
        return repr((identity(pool), pool.template))

    def in_file(pool: PoolFacts) -> tuple[str, ...]:  # the states are in different folders
        return *identity(pool), PurePath(pool.file or "").name

    given = [facts for facts in map(facts_of, pools) if facts.template]
    in_new = {
        id(pool): now for pool, now in paired(given, after, content, identity) if pool and now
    }
    pairs = paired(before, after, content, in_file, identity)
    old = {id(now): was for was, now in pairs}
    deleted = {identity(was): was for was, now in pairs if was and not now}
    for facts in map(facts_of, pools):
        was = old[id(in_new[id(facts)])] if id(facts) in in_new else facts
        if was is facts and facts.template:
            was = deleted.pop(identity(facts), facts)
        if was:
            yield pool_of(replace(was, name=facts.name, nodes=facts.nodes, unread=facts.unread))
    names = {pool.name for pool in pools}
    if len(in_new) == len(after):  # or those manifests are not this cluster's pools
        yield from (pool_of(was) for was in deleted.values() if was.name not in names)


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


def with_known_absent_labels(
    others: Sequence[NodePool], pools: Sequence[NodePool]
) -> list[NodePool]:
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
    """A listed node's labels are complete, so one node of a pool will do."""
    return [pool_of(replace(facts, nodes=facts.nodes[:1])) for facts in map(facts_of, pools)]


def _stating(pool: NodePool, facts: Sequence[Requirement]) -> NodePool:
    if not facts or not (template := facts_of(pool).template):
        return pool
    template = replace(template, requirements=(*template.requirements, *facts))
    return pool_of(replace(facts_of(pool), template=template))


def retainted(pool: NodePool, text: str) -> NodePool:
    """`text` is as `kubectl taint --overwrite` takes it: a trailing `-` removes."""
    facts = facts_of(pool)
    added = () if text.endswith("-") else (Taint.of(text),)
    key, _, effect = split_taint(text.removesuffix("-"))
    check_key(key)
    effect = effect and TaintEffect(TaintEffect.__members__.get(effect, effect))

    def changed(taints: Sequence[Taint]) -> tuple[Taint, ...]:
        kept = (taint for taint in taints if taint.key != key or effect not in (None, taint.effect))
        return (*kept, *added)

    carried = list(dict.fromkeys(taint for member in facts.members for taint in member.taints))
    if not added and len(changed(carried)) == len(carried):
        has = f"It has {listed(list(map(str, carried)))}." if carried else "It has none."
        raise TolerationsError(f"Pool {show(pool.name)} has no such taint to remove. {has}")
    template = facts.template and replace(facts.template, taints=changed(facts.template.taints))
    nodes = tuple(node._replace(taints=changed(node.taints)) for node in facts.nodes)
    return pool_of(replace(facts, taints=changed(facts.taints), template=template, nodes=nodes))
