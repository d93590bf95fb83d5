"""Which object of an old state is which of a new one, and which of its parts."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import PurePath
from typing import TypeAlias

from .._check.report import Report, workloads_of
from .._manifests.resource import Resource
from .._workloads.built_in import kind_name
from .fields import Part, judged_part
from .other_parts import other_parts
from .pairing import paired

# A Secret is never printed, and the others only describe or copy such fields.
_NOT_COMPARED = (
    "Secret",
    "apiextensions.k8s.io/CustomResourceDefinition",
    "apps/ControllerRevision",
)

Parts: TypeAlias = Mapping[Resource | None, list[Part]]


def parts_of(resources: Sequence[Resource], report: Report) -> Parts:
    workloads = defaultdict(list)
    for workload in workloads_of(report):
        workloads[workload.resource].append(workload)
    parts: dict[Resource | None, list[Part]] = {}
    is_listed = listed_as_not_judged(report)
    for resource in resources:
        judged = workloads[resource]
        parts[resource] = list(map(judged_part, judged))
        is_judged_whole = any(workload.site is None for workload in judged)
        if not is_judged_whole and resource.group_kind not in _NOT_COMPARED:
            parts[resource] += other_parts(resource, judged, is_listed=is_listed(resource))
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
        return frozenset(map(Part.content, old[resource] if resource in old else new[resource]))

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
    old: list[Part] | None, new: list[Part] | None
) -> Sequence[tuple[Part | None, Part | None]]:
    old, new = old or [], new or []
    by_content = [Part.content] if len(old) > 1 or len(new) > 1 else []  # for items with no name
    return paired(old, new, *by_content, Part.identity)
