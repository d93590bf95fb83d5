"""The fields that decide placement, and how they differ between two states."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

from .._documents.files import parse_text
from .._documents.resource import Location, Resource, as_mapping, dig, dotted
from .._pools.nodes import Node
from .._pools.pool import PoolFacts
from .._values.errors import TolerationsError
from .._values.normalized import read_toleration
from .._values.quantity import format_quantity, read_quantity
from .._values.requirement import Requirement
from .workload import Workload

_FIELDS = (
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
_BY_LOWER_CASE = {name.lower(): name for name in _FIELDS}
# A chart's own names, such as `agentTolerations` or `nodeAffinityPreset`.
_VARIANT = re.compile(r"\w+(Tolerations|NodeSelector)|\w*([nN]ode|[pP]od|Anti)Affinity(Preset)?")
_MENTION = re.compile(
    "|".join([*map(re.escape, _FIELDS), "Tolerations", "NodeSelector", "(?<!session)Affinity"])
)
_COPIES = ("status", "kubectl.kubernetes.io/last-applied-configuration")
_PLAIN_WORD = re.compile(r"(?!(true|false|null)$)[a-zA-Z][\w./-]*")


class Edit(NamedTuple):
    """Of a field's entries, those that only one state has. All of them where only order differs."""

    field: str
    old: Sequence[str]
    new: Sequence[str]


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
        entries = (tuple(_entries(name, self.fields.get(name))) for name in _FIELDS)
        return *self.identity(), *entries


def judged_part(workload: Workload) -> Part:
    site = workload.placement.pod.site
    return Part(site.path, site.own.names, site.spec, workload)


def other_parts(
    resource: Resource, judged: Sequence[Workload], *, is_listed: bool
) -> Iterator[Part]:
    """Wherever else the object has such fields, as in the values of a chart or in a patch.

    `is_listed` is whether it is listed as not judged, and so is known to make pods.
    """
    seen = {layer.location for one in judged for layer in one.placement.pod.site.layers}
    pending: list[tuple[Any, Location, tuple[str, ...]]] = [(resource.data, (), ())]
    for node, at, names in pending:
        if isinstance(node, list):
            pending += [(item, (*at, n), names + _name_of(item)) for n, item in enumerate(node)]
        elif isinstance(node, str) and ":" in node and (field := _field_in(node)):
            # Argo CD and k3s take values as text. What is not YAML is compared line by line.
            if documents := _mappings_in_text(node):
                pending += [(document, at, names) for document in documents]
            elif is_listed:
                yield Part(dotted(at), names, {field: node.splitlines()})
        elif isinstance(node, dict):
            fields = {name: node[name] for name in _FIELDS if name in node} | _setting(node)
            if fields and at not in seen:
                yield Part(dotted(at) or None, names, fields)
            for key in (key for key in node if key not in (*fields, *_COPIES)):
                if not (is_variant := _VARIANT.fullmatch(str(key))):
                    pending.append((node[key], (*at, key), names))
                elif at not in seen:
                    yield Part(dotted((*at, key)), names, {_field_in(is_variant[0]): node[key]})


def _field_in(text: str) -> str:
    """The first of the fields that the text mentions, or ""."""
    return _BY_LOWER_CASE[found[0].lower()] if (found := _MENTION.search(text)) else ""


def _setting(item: Mapping[str, Any]) -> dict[str, str]:
    """What a step of a JSON patch sets, or a parameter as for `helm --set`."""
    if "op" in item and (field := _field_in(str(item.get("path")))):
        value = f" {_text(item['value'])}" if "value" in item else ""
        return {field: f"{item['op']} {item['path']}{value}"}
    if "value" in item and (field := _field_in(str(item.get("name")))):
        return {field: f"{item['name']}={item['value']}"}
    return {}


def _name_of(item: object) -> tuple[str, ...]:
    name = dig(item, "name") or dig(item, "groupName")
    return (name,) if isinstance(name, str) else ()


def _mappings_in_text(text: str) -> list[Any]:
    with suppress(TolerationsError):
        return [one for one in parse_text(text, "").documents if isinstance(one, dict | list)]
    return []


def part_edits(old: Part | None, new: Part | None) -> Iterator[Edit]:
    before, after = old.fields if old else {}, new.fields if new else {}
    for name in _FIELDS:
        if before.get(name) != after.get(name):
            yield from _edit(name, *(_entries(name, one.get(name)) for one in (before, after)))


def _entries(field: str, value: Any) -> list[str]:
    """In one spelling and one order, so that only a change of meaning shows."""
    if not value or (field, value) == ("schedulerName", "default-scheduler"):
        return ["none"] if field.endswith("Name") else []
    if isinstance(value, str) and "\n" in value and (documents := _mappings_in_text(value)):
        value = documents[0]  # some charts take a field as text
    if not isinstance(value, list | dict):
        return [str(value)]
    if isinstance(value, list):
        return _tolerations(value) if field == "tolerations" else sorted(map(_text, value))
    if field == "affinity":
        return sorted(entry for kind, rules in value.items() for entry in _terms(kind, rules))
    return sorted(f"{key}={_text(one)}" for key, one in value.items())


def _tolerations(written: list[Any]) -> list[str]:
    try:
        tolerations = list(dict.fromkeys(map(read_toleration, written)))
    except TolerationsError:
        return sorted(map(_text, written))
    # Kubernetes times an eviction by the first toleration that matches.
    timed = {toleration.key for toleration in tolerations if toleration.seconds is not None}
    if not timed:
        return sorted(map(str, tolerations))
    if all(toleration.key for toleration in tolerations):
        tolerations.sort(key=lambda one: (one.key, "" if one.key in timed else str(one)))
    return list(map(str, tolerations))


def _terms(kind: str, rules: object) -> Iterator[str]:
    if rules and not isinstance(rules, dict):
        yield f"{kind} {_text(rules)}"
    for when, rule in as_mapping(rules).items():
        terms = dig(rule, "nodeSelectorTerms") or rule
        strength = when.removesuffix("DuringSchedulingIgnoredDuringExecution")
        for term in terms if isinstance(terms, list) else filter(None, [terms]):
            yield f"{strength} {kind} {_text(term)}"


def _text(value: object) -> str:
    """Like YAML's flow style, in which no order counts."""
    match value:
        case {"key": str(key), "operator": str(operator), **rest} if rest.keys() <= {"values"}:
            values = rest.get("values") or []
            if isinstance(values, list):
                return str(Requirement(key, operator, tuple(sorted(map(_text, values)))))
        case {"matchExpressions": expressions, **rest} if not rest:
            return _text(expressions)
        case list() | tuple():
            return f"[{', '.join(sorted(map(_text, value)))}]"
        case str() if _PLAIN_WORD.fullmatch(value):
            return value
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{key}: {_text(one)}" for key, one in value.items())) + "}"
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
        "profile": [_text(asdict(profile))] if profile else [],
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
