"""The fields that decide placement, and how they differ between two states."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

from .._check.workload import Workload
from .._manifests.files import parse_text
from .._manifests.resource import as_mapping, dig
from .._nodes.node import Node
from .._nodes.pool import PoolFacts
from .._values.errors import TolerationsError
from .._values.normalized import read_toleration
from .._values.quantity import format_quantity, read_quantity
from .._values.requirement import Requirement

FIELDS = (
    "tolerations",
    "nodeSelector",
    "affinity",
    "topologySpreadConstraints",
    "nodeName",
    "runtimeClassName",
    "schedulerName",
    "schedulingGates",
    # A Namespace's annotations.
    "scheduler.alpha.kubernetes.io/defaultTolerations",
    "scheduler.alpha.kubernetes.io/node-selector",
    "scheduler.alpha.kubernetes.io/tolerationsWhitelist",
)
POLICY_SPEC = "spec"
"""Stands for a field in the part of an admission policy, which is compared whole."""
_PLAIN_WORD = re.compile(r"(?!(true|false|null)$)[a-zA-Z][\w./-]*")


class Edit(NamedTuple):
    """Of a field's entries, those that only one state has. All of them where only order differs."""

    field: str
    old: Sequence[str]
    new: Sequence[str]


class Unparsed(str):
    """Text that is compared, and never shown."""


class Part(NamedTuple):
    """A place in an object that has scheduling fields."""

    path: str | None
    names: Sequence[str]
    """Those of the list items on that path."""
    fields: Mapping[str, Any]
    workload: Workload | None = None
    """`None` where its pods are not judged."""

    def identity(self) -> tuple[object, ...]:
        """What stays when the items of a list move."""
        return self.workload is None, re.sub(r"\[[0-9]+\]", "[]", self.path or ""), *self.names

    def content(self) -> tuple[object, ...]:
        entries = (tuple(_entries(name, self.fields.get(name))) for name in FIELDS)
        return *self.identity(), *entries


def judged_part(workload: Workload) -> Part:
    site = workload.placement.pod.site
    return Part(site.path, site.own.names, site.spec, workload)


def documents_in(text: str) -> list[Any]:
    with suppress(TolerationsError):
        return [one for one in parse_text(text, "").documents if isinstance(one, dict | list)]
    return []


def part_edits(old: Part | None, new: Part | None) -> Iterator[Edit]:
    before, after = old.fields if old else {}, new.fields if new else {}
    is_judged = any(part.workload for part in (old, new) if part)
    for name in (*FIELDS, POLICY_SPEC):
        if before.get(name) != after.get(name):
            was, now = (_entries(name, one.get(name)) for one in (before, after))
            if isinstance(after.get(name), Unparsed):
                now = ["other text that does not parse"]
            if not (was or now or is_judged):  # in Helm values, an empty list erases the chart's
                was, now = (["[]"] if one.get(name) == [] else [] for one in (before, after))
            yield from _edit(name, was, now)


def _entries(field: str, value: Any) -> list[str]:
    """In one spelling and one order, so that only a change of meaning shows."""
    if not value or (field, value) == ("schedulerName", "default-scheduler"):
        return ["none"] if field.endswith("Name") else []
    if isinstance(value, Unparsed):
        return ["text that does not parse"]
    if isinstance(value, str) and "\n" in value and (documents := documents_in(value)):
        value = documents[0]  # some charts take a field as text
    if not isinstance(value, list | dict):
        return [str(value)]
    if isinstance(value, list):
        return _tolerations(value) if field == "tolerations" else sorted(map(canonical, value))
    if field == "affinity":
        return sorted(entry for kind, rules in value.items() for entry in _terms(kind, rules))
    return sorted(f"{key}={canonical(one)}" for key, one in value.items())


def _tolerations(written: list[Any]) -> list[str]:
    try:
        tolerations = list(dict.fromkeys(map(read_toleration, written)))
    except TolerationsError:
        return sorted(map(canonical, written))
    # Kubernetes times an eviction by the first toleration that matches.
    timed = {toleration.key for toleration in tolerations if toleration.seconds is not None}
    if not timed:
        return sorted(map(str, tolerations))
    if all(toleration.key for toleration in tolerations):
        tolerations.sort(key=lambda one: (one.key, "" if one.key in timed else str(one)))
    return list(map(str, tolerations))


def _terms(kind: str, rules: object) -> Iterator[str]:
    if rules and not isinstance(rules, dict):
        yield f"{kind} {canonical(rules)}"
    for when, rule in as_mapping(rules).items():
        terms = dig(rule, "nodeSelectorTerms") or rule
        strength = when.removesuffix("DuringSchedulingIgnoredDuringExecution")
        for term in terms if isinstance(terms, list) else filter(None, [terms]):
            yield f"{strength} {kind} {canonical(term)}"


def canonical(value: object) -> str:
    """Like YAML's flow style, in which no order counts."""
    match value:
        case {"key": str(key), "operator": str(operator), **rest} if rest.keys() <= {"values"}:
            values = rest.get("values") or []
            if isinstance(values, list):
                return str(Requirement(key, operator, tuple(sorted(map(canonical, values)))))
        case {"matchExpressions": expressions, **rest} if not rest:
            return canonical(expressions)
        case list() | tuple():
            return f"[{', '.join(sorted(map(canonical, value)))}]"
        case str() if _PLAIN_WORD.fullmatch(value):
            return value
    if isinstance(value, dict):
        return (
            "{" + ", ".join(sorted(f"{key}: {canonical(one)}" for key, one in value.items())) + "}"
        )
    return json.dumps(value, default=str, ensure_ascii=False)


def pool_edits(old: PoolFacts | None, new: PoolFacts | None) -> Iterator[Edit]:
    yield from _edit("name", *([pool.name] if pool else [] for pool in (old, new)))
    if not old or not new:
        return
    before, after = _pool_fields(old), _pool_fields(new)
    edits = [edit for name in before for edit in _edit(name, before[name], after[name])]
    yield from edits
    told = {entry for edit in edits for entry in (*edit.old, *edit.new)}
    yield from _edit("nodes", _node_entries(old, new, told), _node_entries(new, old, told))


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


def _edit(field: str, old: Sequence[str], new: Sequence[str]) -> Iterator[Edit]:
    if old != new:
        lost, gained = Counter(old) - Counter(new), Counter(new) - Counter(old)
        yield Edit(field, list(lost), list(gained)) if lost or gained else Edit(field, old, new)
