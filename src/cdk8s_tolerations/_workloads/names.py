"""Finds objects by name: by the globs of `names=`, or as a workload refers to them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import chain
from typing import Generic, TypeVar

from .._manifests.resource import Document, Resource
from .._values.errors import TolerationsError, show

_Value = TypeVar("_Value")
_PATTERN = re.compile(r"[^/]+(/[^/]+)?")
_WILDCARD = re.compile(r"[*?[]")

_CLUSTER_WIDE = ("Namespace", "node.k8s.io/RuntimeClass")


def check_pattern(pattern: str) -> str:
    if not _PATTERN.fullmatch(pattern):
        raise TolerationsError(
            f'{show(pattern)} in names is not valid. Write "name" or "namespace/name", where "*" '
            "is any text. A kind goes in kinds."
        )
    return pattern


def is_exact(pattern: str) -> bool:
    return not _WILDCARD.search(pattern)


class NameIndex(Generic[_Value]):
    """Values filed by pattern, so that a pattern for each workload does not cost the square."""

    def __init__(self) -> None:
        self._exact: dict[str, list[_Value]] = {}
        self._globs_by_prefix: dict[str, list[tuple[str, _Value]]] = {}
        self._prefix_lengths: set[int] = set()

    def add(self, pattern: str, value: _Value) -> None:
        if wildcard := _WILDCARD.search(pattern):
            prefix = pattern[: wildcard.start()]
            self._globs_by_prefix.setdefault(prefix, []).append((pattern, value))
            self._prefix_lengths.add(len(prefix))
        else:
            self._exact.setdefault(pattern, []).append(value)

    def matching(self, resource: Resource) -> set[_Value]:
        found: set[_Value] = set()
        if self._exact or self._globs_by_prefix:  # most scopes have no names
            name = resource.name or ""
            for spelling in (name, f"{resource.namespace_or_default}/{name}"):
                found.update(self._exact.get(spelling, ()), self._globs_matching(spelling))
        return found

    def _globs_matching(self, spelling: str) -> Iterator[_Value]:
        for prefix in {spelling[:length] for length in self._prefix_lengths}:
            for glob, value in self._globs_by_prefix.get(prefix, ()):
                # With a slash on both sides or on neither, no "*" can span namespace and name.
                if ("/" in glob) == ("/" in spelling) and fnmatchcase(spelling, glob):
                    yield value


class ObjectIndex:
    """Where several objects would do, the nearest counts: in the same construct, or file."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        self._resources = resources  # read at the first question, which most synths never ask
        self._named = cache(self._by_name_and_place)
        self._defaults = cache(self._defaults_by_place)

    def find(
        self, near: Resource, group_kind: str, namespace: str | None, name: str
    ) -> Resource | None:
        if group_kind not in self._by_kind:
            return None
        index, namespace = self._named(group_kind), _namespace(group_kind, namespace)
        found = (index.get((namespace, name, place)) for place in _places(near))
        return next(filter(None, found), None)

    def within(self, construct_path: str) -> list[Resource]:
        return self._by_place.get(construct_path, [])

    def has_namesake(self, resource: Resource) -> bool:
        return self._names[resource.group_kind, resource.namespace_or_default, resource.name] > 1

    def defaults(
        self, near: Resource, group_kind: str, read: Callable[[Resource], Document | None]
    ) -> tuple[Resource, Document] | None:
        """The nearest object of any namespace that `read` makes something of, and that."""
        index = self._defaults(group_kind, read)
        return next(filter(None, map(index.get, _places(near))), None)

    @cached_property
    def _by_kind(self) -> dict[str, list[Resource]]:
        by_kind = defaultdict(list)
        for resource in self._resources:
            by_kind[resource.group_kind].append(resource)
        return dict(by_kind)

    @cached_property
    def _by_place(self) -> dict[str, list[Resource]]:
        by_place = defaultdict(list)
        for resource in chain.from_iterable(self._by_kind.values()):
            for place in _places(resource):
                by_place[place].append(resource)
        return by_place

    @cached_property
    def _names(self) -> Counter[tuple[str, str, str | None]]:
        objects = chain.from_iterable(self._by_kind.values())
        return Counter((one.group_kind, one.namespace_or_default, one.name) for one in objects)

    def _by_name_and_place(self, group_kind: str) -> dict[tuple[str, str | None, str], Resource]:
        return {
            (_namespace(group_kind, resource.namespace), resource.name, place): resource
            for resource in self._by_kind[group_kind]
            for place in _places(resource)
        }

    def _defaults_by_place(
        self, group_kind: str, read: Callable[[Resource], Document | None]
    ) -> dict[str, tuple[Resource, Document]]:
        return {
            place: (resource, fields)
            for resource in self._by_kind.get(group_kind, ())
            if (fields := read(resource)) is not None
            for place in _places(resource)
        }


def _namespace(group_kind: str, namespace: str | None) -> str:
    """A chart writes its namespace on cluster-wide objects too."""
    return "" if group_kind in _CLUSTER_WIDE or "/Cluster" in group_kind else namespace or "default"


def _places(resource: Resource) -> Iterator[str]:
    """Where an object stands, then each construct or folder around that."""
    place = resource.construct_path or resource.origin or ""
    while place:
        yield place
        place = place.rpartition("/")[0]
    yield ""
