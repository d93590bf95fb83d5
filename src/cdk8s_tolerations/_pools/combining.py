"""Several sources of pools, as one cluster."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from .._nodes.pool import NodePool, PoolFacts, facts_of, pool_of
from .._values.errors import TolerationsError, printable, show
from .._values.items import flatten
from .platforms import POOL_LABELS, karpenter


def check_pools(given: object) -> list[NodePool]:
    pools = list(flatten(given))
    for pool in pools:
        if not isinstance(pool, NodePool):
            raise TolerationsError(
                f"{show(pool)} is not a pool. Give a NodePool, or what load_pools() returns."
            )
    one_each = combined(map(facts_of, pools))
    return pools if one_each == pools else one_each


def combined(
    sources: Iterable[PoolFacts], in_folders: Mapping[str | None, str] | None = None
) -> list[NodePool]:
    """A list of nodes joins the definition of its pool. Pools that are only implied come last.

    `in_folders` has a short name for each file that was found in a folder.
    """
    everything = list(sources)
    stated = [facts for facts in everything if not facts.is_implied]
    everything = _told_apart(stated) + _still_implied(everything, stated)
    everything = list(_with_files(everything, in_folders or {}))
    defined = _names_by_pool_label(everything)
    definitions = {facts.name: facts for facts in everything if facts.template}
    pools: dict[str, PoolFacts] = {}
    for facts in everything:
        # Nodes keep the name of their definition even where a namesake made them add to it.
        name, named = facts.name, facts
        if not facts.template and len(facts.selector) == 1:
            key, value = next(iter(facts.selector.items()))
            name = defined.get((key, value), name)
            if name in definitions and not _are_one_pool(definitions[name], facts):
                name += f"[{key}]"  # another provider's nodes
                named = replace(facts, name=name)
        pools[name] = _joined(pools[name], facts) if name in pools else named
    return [pool_of(facts) for facts in sorted(pools.values(), key=lambda pool: pool.is_implied)]


def _told_apart(stated: Sequence[PoolFacts]) -> list[PoolFacts]:
    """A node group and a Karpenter NodePool are both `default` in the usual tutorials."""
    providers = defaultdict(set)
    for facts in stated:
        if facts.template:
            providers[facts.name].add(provider_of(facts))
    # A declared pool may be anyone's.
    shared = {name for name, found in providers.items() if len(found) > 1 and "" not in found}
    return [
        replace(facts, name=f"{facts.name}[{provider_of(facts)}]")
        if facts.template and facts.name in shared
        else facts
        for facts in stated
    ]


def _with_files(
    pools: Sequence[PoolFacts], in_folders: Mapping[str | None, str]
) -> Iterator[PoolFacts]:
    """A folder may hold several clusters, or several examples. Their namesakes all stand."""
    defined = Counter(facts.name for facts in pools if facts.template)
    named: Counter[str] = Counter()
    for facts in pools:
        if facts.template and defined[facts.name] > 1 and facts.file in in_folders:
            named[name := f"{facts.name}[{in_folders[facts.file]}]"] += 1
            yield replace(facts, name=f"{name}[{named[name]}]" if named[name] > 1 else name)
        else:
            yield facts


def provider_of(facts: PoolFacts) -> str:
    """One word, such as `eks` or `karpenter`. Empty for a declared pool and for listed nodes."""
    if not facts.provisioner:
        return ""
    if karpenter.POOL_LABEL in facts.labels:
        return "karpenter"
    return re.sub("^an? ", "", facts.provisioner.name).split()[0].rstrip(",").lower()


def _names_by_pool_label(pools: Iterable[PoolFacts]) -> dict[tuple[str, str], str]:
    """The one definition to whose nodes a provider gives each label."""
    owners = defaultdict(list)
    for facts in pools:
        for key in POOL_LABELS:
            if facts.provisioner and key in facts.labels:
                owners[key, facts.labels[key]].append(facts.name)
    return {label: names[0] for label, names in owners.items() if len(names) == 1}


def _still_implied(everything: list[PoolFacts], stated: Sequence[PoolFacts]) -> list[PoolFacts]:
    """An implied pool gives way to its own definition, and gives up its name to any other."""
    definitions = defaultdict(list)
    for facts in (facts for facts in stated if facts.template):
        definitions[facts.name].append(facts)
    listed = {facts.name: facts for facts in stated if not facts.template}
    makers = {facts.provisioner for facts in stated if facts.provisioner}
    kept: dict[str, list[PoolFacts]] = defaultdict(list)
    for facts in (facts for facts in everything if facts.is_implied):
        if facts.provisioner and facts.provisioner.stands_for in makers:
            continue
        namesakes, nodes = definitions[facts.name], listed.get(facts.name)
        if any(_is_declared(other) or other.selector == facts.selector for other in namesakes):
            continue
        name = facts.name
        if namesakes or (nodes and not _are_one_pool(facts, nodes)):
            name = f"{facts.name}[{next(iter(facts.selector), 'implied')}]"
        if (named := replace(facts, name=name)) not in kept[name]:
            kept[name].append(named)
    return [facts for namesakes in kept.values() for facts in namesakes]


def _joined(one: PoolFacts, other: PoolFacts) -> PoolFacts:
    definition, listed = (one, other) if one.template else (other, one)
    if definition.nodes or listed.template or not _are_one_pool(definition, listed):
        files = " and ".join(dict.fromkeys(facts.file for facts in (one, other) if facts.file))
        where = f", in {printable(files)}" if files else ""
        raise TolerationsError(
            f"Two pools are named {show(other.name)}{where}. If they are of two clusters, pass "
            "the files of one. Otherwise, rename or drop one."
        )
    nodes = listed.nodes
    if not _is_declared(definition):  # which says better what else could be launched
        nodes = tuple(node._replace(provisioner=None) for node in nodes)
    platform = definition.platform or listed.platform
    unread = definition.unread._replace(beside_workloads=listed.unread.beside_workloads)
    return replace(definition, nodes=nodes, platform=platform, unread=unread)


def _are_one_pool(definition: PoolFacts, listed: PoolFacts) -> bool:
    """Two providers may each have a pool of one name."""
    return (
        _is_declared(definition)
        or listed.selector.items() <= definition.labels.items()
        or (bool(definition.selector) and definition.selector.items() <= listed.labels.items())
    )


def _is_declared(facts: PoolFacts) -> bool:
    return facts.template is not None and facts.provisioner is None
