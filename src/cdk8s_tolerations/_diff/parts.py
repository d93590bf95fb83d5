"""The places in an object that have scheduling fields, and which old one is which new one."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import PurePath
from typing import Any, NamedTuple, TypeAlias

from .._check.report import Report, workloads_of
from .._check.workload import Workload
from .._manifests.files import documents_in
from .._manifests.resource import Location, Resource, dig, dotted
from .._workloads.built_in import kind_name
from .fields import FIELDS, FieldChange, canonical, changes_in, entries_of
from .pairing import paired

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
        entries = (tuple(entries_of(name, self.fields.get(name))) for name in FIELDS)
        return *self.identity(), *entries


def judged_part(workload: Workload) -> FieldHolder:
    site = workload.site
    return FieldHolder(site.path, site.own.names, site.spec, workload)


def field_changes(old: FieldHolder | None, new: FieldHolder | None) -> Iterator[FieldChange]:
    before, after = old.fields if old else {}, new.fields if new else {}
    is_judged = any(part.workload for part in (old, new) if part)
    for name in FIELDS:
        if before.get(name) != after.get(name):
            was, now = (entries_of(name, one.get(name)) for one in (before, after))
            if not (was or now or is_judged):  # in Helm values, an empty list erases the chart's
                was, now = (["[]"] if one.get(name) == [] else [] for one in (before, after))
            yield from changes_in(name, was, now)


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
