"""How two definitions of one pool differ, field by field."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict
from typing import Any

from .._nodes.node import Node
from .._nodes.pool import PoolFacts
from .._values.quantity import format_quantity, read_quantity
from .fields import FieldChange, canonical, changes_in


def pool_edits(old: PoolFacts | None, new: PoolFacts | None) -> Iterator[FieldChange]:
    yield from changes_in("name", *([pool.name] if pool else [] for pool in (old, new)))
    if not old or not new:
        return
    before, after = _pool_fields(old), _pool_fields(new)
    edits = [edit for name in before for edit in changes_in(name, before[name], after[name])]
    yield from edits
    told = {entry for edit in edits for entry in (*edit.old, *edit.new)}
    yield from changes_in("nodes", _node_entries(old, new, told), _node_entries(new, old, told))


def _pool_fields(pool: PoolFacts) -> dict[str, list[str]]:
    template = pool.template
    profile: Any = template and template.profile
    requirements = (one._replace(values=tuple(sorted({*one.values}))) for one in pool.requirements)
    fields: dict[str, Collection[object]] = {
        "taints": pool.taints,
        "labels": _pairs({**pool.labels, **pool.selector}),
        "requirements": list(requirements),
        "allocatable": _sizes(
            {name: read_quantity(size, name) for name, size in pool.allocatable.items()}
        ),
        "max_nodes": ["unknown" if pool.max_nodes is None else pool.max_nodes],
        "platform": [pool.platform or "unknown"],
        "devices": (*(template.accelerators or ()), *template.devices) if template else (),
        "boot": [pool.custom_boot or "standard"],
        "profile": [canonical(asdict(profile))] if profile else [],
    }
    return {name: sorted(map(str, entries)) for name, entries in fields.items()}


def _node_entries(pool: PoolFacts, other: PoolFacts, told: Collection[str]) -> list[str]:
    """Its nodes that the other lacks, and what differs on the rest beyond the pool's own edits."""
    theirs = {node.name: node for node in other.nodes}
    entries = [node.name for node in pool.nodes if node.name not in theirs]
    for node in pool.nodes:
        if (same := theirs.get(node.name, node)) != node:
            own = _node_facts(node) - _node_facts(same)
            entries += [f"{node.name} with {entry}" for entry in own if entry not in told]
    return sorted(entries)


def _node_facts(node: Node) -> set[str]:
    return {*map(str, node.taints), *_pairs(node.labels), *_sizes(node.allocatable or {})}


def _sizes(amounts: Mapping[str, int]) -> list[str]:
    return [f"{name}={format_quantity(amount)}" for name, amount in amounts.items()]


def _pairs(mapping: Mapping[str, object]) -> list[str]:
    return [f"{key}={value}" for key, value in mapping.items()]
