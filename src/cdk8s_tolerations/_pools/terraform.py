"""Pools from `terraform show -json`: what is alike on every cloud.

A value that is known only after apply, or is marked as sensitive, is never taken to be absent.
One case cannot be told: a block that the provider computes, such as `node_config`, looks the same
when it is left out as when it is `dynamic` with an unknown `for_each`. It is taken to be left out.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

from .._manifests.resource import as_list, dig
from .._manifests.terraform import Hidden, Instance, instances_in, is_shown
from .._nodes.pool import PoolFacts, Unread, without_repeats
from .._values.errors import TolerationsError
from .._values.taint import Taint
from .platform import Reader, TerraformPool, TerraformReader, each, having
from .reading import Definition, get_lenient

Block = dict[str, Any]

_WAYS_OUT = {
    Hidden.UNKNOWN: "Write it out, apply and give the state, or declare the pool in a pools file.",
    Hidden.SENSITIVE: "Wrap it in nonsensitive(), or declare the pool in a pools file.",
}


def reader(clouds: Sequence[TerraformReader]) -> Reader:
    return Reader(
        "terraform show -json",
        is_shown,
        each(partial(_read, clouds)),
        is_unmistakable=having("terraform_version", "planned_values", "values.root_module"),
    )


def planned(instances: Iterable[Instance], resource_type: str) -> Iterator[tuple[Instance, Block]]:
    """The resources of a type that will exist, each with its values."""
    for instance in instances:
        if instance.type == resource_type and instance.values is not None:
            yield instance, instance.values


def block(owner: object, name: str) -> Block:
    """A block is a list of one. Empty where it is absent or hidden."""
    first = next(iter(as_list(dig(owner, name))), None)
    return first if isinstance(first, dict) else {}


def hidden_in(value: object) -> Hidden | None:
    """Why some part of a value cannot be read, if that is so."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return next(filter(None, map(hidden_in, parts)), None)
    return value if isinstance(value, Hidden) else None


def known_taints(owner: Block, name: str) -> Any:
    """A field that gives taints. No check is worth much with one of those missing."""
    if hidden := hidden_in(owner.get(name)):
        refuse(name, hidden)
    return owner.get(name)


def known_blocks(owner: Block, name: str, *, is_computed: bool) -> list[Block]:
    """Blocks that hold taints. Those that a provider computes are unknown if none is written."""
    blocks = owner.get(name)
    if not is_computed or blocks not in (Hidden.UNKNOWN, Hidden.COMPUTED):
        for part in (blocks, *as_list(blocks)):
            if isinstance(part, Hidden):
                refuse(name, part)
    return [block for block in as_list(blocks) if isinstance(block, dict)]


def refuse(name: str, hidden: Hidden) -> NoReturn:
    # No provider computes taints, so that is a `dynamic` block whose `for_each` is unknown.
    hidden = Hidden.UNKNOWN if hidden is Hidden.COMPUTED else hidden
    raise TolerationsError(
        f"{name} {hidden.value}, so the pool's taints cannot be read. {_WAYS_OUT[hidden]}"
    )


def definition(
    read: Callable[[str], Definition],
    address: str,
    *,
    name: object,
    prefix: object = None,
    labels: object,
) -> Definition:
    """What `read` makes of a pool's name, with the name and labels that Terraform gives.

    A prefix names the pool in plan and state alike. Only the state knows its pool label.
    """
    if prefix is Hidden.SENSITIVE or not isinstance(name, str):
        name = ""
    usable_name = (prefix.removesuffix("-") if isinstance(prefix, str) else "") or name or address
    pool = read(usable_name)
    own: dict[str, Any] = labels if isinstance(labels, dict) else {}
    if not isinstance(labels, dict | Hidden | None):
        raise TolerationsError("The pool's labels are not a mapping. Give Terraform's own output.")
    unknown_keys = [key for key, value in own.items() if isinstance(value, Hidden)]
    known = {key: value for key, value in own.items() if not isinstance(value, Hidden | None)}
    # A plan also calls labels unknown where none are written, since the provider may add some.
    if labels in (Hidden.UNKNOWN, Hidden.SENSITIVE):
        pool = replace(pool, unknown=("*",))
    pool = leaving_unknown(replace(pool, labels=known), unknown_keys)
    assert pool.pool_label is not None
    if name:
        return replace(pool, name_in_label=name)
    name_labels = [key for key, value in pool.implied.items() if value == usable_name == address]
    return leaving_unknown(replace(pool, pool_label=None), [pool.pool_label, *name_labels])


def leaving_unknown(pool: Definition, keys: Iterable[str]) -> Definition:
    return replace(pool, implied={**pool.implied, **dict.fromkeys(keys, "")})


def terraform_pool(
    pool: Definition, address: str, cluster: str, doubtful_taints: Sequence[Taint] = ()
) -> TerraformPool:
    """`pin` tolerates a taint that the cloud may add, but no finding rests on it."""
    facts = pool.facts()
    taints = without_repeats([*facts.taints, *doubtful_taints])
    return TerraformPool(replace(facts, taints=taints), address, cluster, pool.labels)


def last_part(values: Block, name: str) -> str:
    """A cluster's name, from a field that holds either that or its whole id."""
    return get_lenient(values, name, str).rpartition("/")[2]


def _read(clouds: Sequence[TerraformReader], shown: Block) -> Iterator[PoolFacts]:
    try:
        instances = list(instances_in(shown))
        pools = [pool for read in clouds for pool in read(instances)]
    except RecursionError:
        raise TolerationsError("is nested too deeply. Give Terraform's own output.") from None
    unread = _unread(instances)
    for pool, name, selector in zip(pools, _unique_names(pools), _selectors(pools), strict=True):
        yield replace(
            pool.facts,
            name=name,
            selector=selector,
            address=pool.address,
            cluster=pool.cluster,
            unread=unread,
        )


def _unread(instances: Sequence[Instance]) -> Unread:
    """Any Auto Scaling group may join a cluster, and whatever is named for Karpenter serves it."""
    groups = (instance.address for instance, _ in planned(instances, "aws_autoscaling_group"))
    fields = ("chart", "api_version", "manifest.apiVersion")
    for_karpenter = (
        instance.address
        for instance in instances
        if instance.values is not None
        for text in (instance.address, *(get_lenient(instance.values, at, str) for at in fields))
        if "karpenter" in text.lower()
    )
    hidden = (
        instance.address
        for instance in instances
        if instance.type == "kubectl_manifest" and "pool" in instance.address.lower()
        if instance.values is not None
        and not any(
            get_lenient(instance.values, at, str) for at in ("yaml_body_parsed", "yaml_body")
        )
    )
    return Unread(next(groups, ""), next(for_karpenter, ""), next(hidden, ""))


def _unique_names(pools: Sequence[TerraformPool]) -> list[str]:
    """Namesakes get their cluster's name in brackets, or else their address."""
    names = [pool.facts.name for pool in pools]
    namesakes: dict[tuple[str, bool], dict[int, TerraformPool]] = defaultdict(dict)
    for position, pool in enumerate(pools):
        namesakes[pool.facts.name, pool.facts.is_implied][position] = pool
    for group in namesakes.values():
        first, *others = (pool.facts for pool in group.values())
        if all(first.is_implied and other == first for other in others):
            continue  # it is alone, or the same built-in pool in each cluster
        by_cluster = len({pool.cluster for pool in group.values()} - {""}) == len(group)
        for position, pool in group.items():
            names[position] += f"[{pool.cluster if by_cluster else pool.address}]"
    return names


def _selectors(pools: Sequence[TerraformPool]) -> Iterator[Mapping[str, str]]:
    """Where its name is not known, its own labels, unless another of its cluster has them too."""
    # Each set of pools is an int, with a bit for each.
    with_label: dict[tuple[str, str], int] = defaultdict(int)
    in_cluster: dict[str, int] = defaultdict(int)
    for position, pool in enumerate(pools):
        in_cluster[pool.cluster] |= 1 << position
        for label in pool.facts.labels.items():
            with_label[label] |= 1 << position
    for pool in pools:
        alike = in_cluster[pool.cluster] | in_cluster[""] if pool.cluster else (1 << len(pools)) - 1
        for label in pool.own_labels.items():
            alike &= with_label[label]
        yield pool.facts.selector or (pool.own_labels if alike.bit_count() == 1 else {})
