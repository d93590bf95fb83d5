"""The fields that decide placement, where an object has them, and how two states differ in them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import PurePath
from typing import Any, NamedTuple, TypeAlias

from .._check.report import Report, workloads_of
from .._check.run import ignored_by_annotation
from .._check.workload import Workload
from .._manifests.files import documents_in
from .._manifests.resource import Location, Resource, as_mapping, dig, dotted
from .._nodes.node import Node
from .._nodes.pool import PoolFacts
from .._values.errors import TolerationsError
from .._values.normalized import read_toleration
from .._values.quantity import format_quantity, read_quantity
from .._values.requirement import Requirement
from .._workloads.built_in import kind_name
from .pairing import paired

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
_PLAIN_WORD = re.compile(r"(?!(true|false|null)$)[a-zA-Z][\w./-]*")

_BY_LOWER_CASE = {name.lower(): name for name in FIELDS}
# A chart's own names, such as `agentTolerations` or `nodeAffinityPreset`.
_VARIANT = re.compile(r"\w+(Tolerations|NodeSelector)|\w*([nN]ode|[pP]od|Anti)Affinity(Preset)?")
_MENTION = re.compile(
    "|".join([*map(re.escape, FIELDS), "Tolerations", "NodeSelector", "(?<!session)Affinity"])
)
_COPIES = ("status", "kubectl.kubernetes.io/last-applied-configuration")

# A Secret is never printed, and the others only describe or copy such fields.
_NOT_COMPARED = (
    "Secret",
    "apiextensions.k8s.io/CustomResourceDefinition",
    "apps/ControllerRevision",
)


class FieldChange(NamedTuple):
    """Of a field's entries, those that only one state has. All of them where only order differs."""

    field: str
    old: Sequence[str]
    new: Sequence[str]


class FieldHolder(NamedTuple):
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


def judged_part(workload: Workload) -> FieldHolder:
    site = workload.site
    return FieldHolder(site.path, site.own.names, site.spec, workload)


def field_changes(old: FieldHolder | None, new: FieldHolder | None) -> Iterator[FieldChange]:
    before, after = old.fields if old else {}, new.fields if new else {}
    is_judged = any(part.workload for part in (old, new) if part)
    for name in FIELDS:
        if before.get(name) != after.get(name):
            was, now = (_entries(name, one.get(name)) for one in (before, after))
            if not (was or now or is_judged):  # in Helm values, an empty list erases the chart's
                was, now = (["[]"] if one.get(name) == [] else [] for one in (before, after))
            yield from changes_in(name, was, now)


def _entries(field: str, value: Any) -> list[str]:
    """In one spelling and one order, so that only a change of meaning shows."""
    if not value or (field, value) == ("schedulerName", "default-scheduler"):
        return ["none"] if field.endswith("Name") else []
    if isinstance(value, str) and "\n" in value.strip():  # some charts take a field as text
        return [entry for one in documents_in(value)[:1] for entry in _entries(field, one)]
    if isinstance(value, str) and value.endswith("\n") and (documents := documents_in(value)):
        value = documents[0]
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


def silence_changes(old: Resource, new: Resource) -> Iterator[FieldChange]:
    if dig(old.data, "metadata", "annotations") != dig(new.data, "metadata", "annotations"):
        yield from changes_in("ignore", ignored_by_annotation(old), ignored_by_annotation(new))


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


def changes_in(field: str, old: Sequence[str], new: Sequence[str]) -> Iterator[FieldChange]:
    if old != new:
        lost, gained = Counter(old) - Counter(new), Counter(new) - Counter(old)
        yield (
            FieldChange(field, list(lost), list(gained))
            if lost or gained
            else FieldChange(field, old, new)
        )


def other_parts(resource: Resource, judged: Sequence[Workload]) -> Iterator[FieldHolder]:
    """The scheduling fields that no judged pod has, as in the values of a chart or in a patch."""
    seen = {layer.location for one in judged for layer in one.site.layers}
    pending: list[tuple[Any, Location, tuple[str, ...]]] = [(resource.data, (), ())]
    for node, at, names in pending:
        if isinstance(node, list):
            pending += [(item, (*at, n), names + _name_of(item)) for n, item in enumerate(node)]
        elif isinstance(node, str) and ":" in node and _field_in(node):
            # Argo CD and k3s take values as text. What does not parse may hold any secret.
            pending += [(document, at, names) for document in documents_in(node)]
        elif isinstance(node, dict):
            fields = {name: node[name] for name in FIELDS if name in node} | _setting(node)
            if fields and at not in seen:
                yield FieldHolder(dotted(at) or None, names, fields)
            for key in (key for key in node if key not in (*fields, *_COPIES)):
                if not (variant := _VARIANT.fullmatch(str(key))):
                    pending.append((node[key], (*at, key), names))
                elif at not in seen:
                    yield FieldHolder(dotted((*at, key)), names, {_field_in(variant[0]): node[key]})


def _field_in(text: str) -> str:
    """The first of the fields that the text mentions, or ""."""
    return _BY_LOWER_CASE[found[0].lower()] if (found := _MENTION.search(text)) else ""


def _field_on(path: str) -> str:
    """The field that is a whole step of the path, or "". A mere mention may be a secret's name."""
    steps = re.split(r"[./\[]", path)
    return next((_field_in(one) for one in steps if one in FIELDS or _VARIANT.fullmatch(one)), "")


def _setting(item: Mapping[str, Any]) -> dict[str, str]:
    """What a step of a JSON patch sets, or a parameter as for `helm --set`."""
    if "op" in item and (field := _field_on(str(item.get("path")))):
        value = f" {canonical(item['value'])}" if "value" in item else ""
        return {field: f"{item['op']} {item['path']}{value}"}
    if "value" in item and (field := _field_on(str(item.get("name")))):
        return {field: f"{item['name']}={item['value']}"}
    return {}


def _name_of(item: object) -> tuple[str, ...]:
    name = dig(item, "name") or dig(item, "groupName")
    return (name,) if isinstance(name, str) else ()


Parts: TypeAlias = Mapping[Resource | None, list[FieldHolder]]


def parts_of(resources: Sequence[Resource], report: Report) -> Parts:
    workloads = defaultdict(list)
    for workload in workloads_of(report):
        workloads[workload.resource].append(workload)
    parts: dict[Resource | None, list[FieldHolder]] = {}
    for resource in resources:
        judged = workloads[resource]
        parts[resource] = list(map(judged_part, judged))
        is_judged_whole = any(workload.site_path is None for workload in judged)
        if not is_judged_whole and resource.group_kind not in _NOT_COMPARED:
            parts[resource] += other_parts(resource, judged)
    return parts


def listed_as_not_judged(report: Report) -> Callable[[Resource | None], bool]:
    listed = {(one.kind, one.namespace, one.name) for one in report.not_judged}
    return lambda one: one is not None and (one.kind, one.namespace, one.name) in listed


def paired_objects(
    old: Parts, new: Parts
) -> Iterator[tuple[Resource | None, Resource | None, bool]]:
    """By kind, namespace and name. The third value is whether others have those too."""
    groups: dict[tuple[str, str, str], tuple[list[Resource], ...]] = defaultdict(lambda: ([], []))
    for side, parts in enumerate((old, new)):
        for one in filter(None, parts):
            identity = kind_name(one.group_kind), one.namespace_or_default, one.name or ""
            groups[identity][side].append(one)

    @cache
    def fields_of(resource: Resource) -> Hashable:
        return frozenset(
            map(FieldHolder.content, old[resource] if resource in old else new[resource])
        )

    for _, (before, after) in sorted(groups.items()):
        if len(before) <= 1 and len(after) <= 1:
            yield next(iter(before), None), next(iter(after), None), False
            continue
        # Namesakes go by their file. The states are in different folders, so by its path's end.
        deepest = max(len(PurePath(one.origin or "").parts) for one in (*before, *after))
        keys = [
            partial(_in_file, depth, content)
            for depth in range(deepest, -1, -1)
            for content in (lambda one: repr(one.data), fields_of, lambda _one: None)
        ]
        yield from ((was, now, True) for was, now in paired(before, after, *keys))


def _in_file(depth: int, content: Callable[[Resource], Hashable], resource: Resource) -> Hashable:
    return PurePath(resource.origin or "").parts[::-1][:depth], content(resource)


def paired_parts(
    old: list[FieldHolder] | None, new: list[FieldHolder] | None
) -> Sequence[tuple[FieldHolder | None, FieldHolder | None]]:
    old, new = old or [], new or []
    by_content = (
        [FieldHolder.content] if len(old) > 1 or len(new) > 1 else []
    )  # for items with no name
    return paired(old, new, *by_content, FieldHolder.identity)
