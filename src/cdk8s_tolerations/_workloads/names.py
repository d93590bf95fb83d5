"""The patterns of `names=`: globs of `name` or of `namespace/name`."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

from .._manifests.resource import Resource
from .._values.errors import TolerationsError, show

_Value = TypeVar("_Value")
_PATTERN = re.compile(r"[^/]+(/[^/]+)?")
_WILDCARD = re.compile(r"[*?[]")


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
