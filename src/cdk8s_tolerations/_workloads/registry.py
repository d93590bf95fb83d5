"""Which kinds hold pods. Objects are told apart by group and kind, never by their shape."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from .._manifests.resource import Resource
from .built_in import BUILT_IN
from .names import NameIndex
from .sections import Kind

CustomResources: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
"""The path of a custom resources file, or its parsed contents."""

_KUBERNETES_GROUPS = (
    *("admissionregistration", "apiextensions", "apiregistration", "coordination", "discovery"),
    *("networking", "node", "rbac.authorization", "resource", "scheduling", "storage"),
)
_UNKNOWN = Kind(lambda _document: ())


class PodPath(NamedTuple):
    """What `add_pod_path` says."""

    kind: str
    path: str
    names: tuple[str, ...] = ()


class Kinds:
    """A user's entry replaces the bundled one, and a path adds to either."""

    def __init__(self, entries: Mapping[str, Kind] = {}, paths: Iterable[PodPath] = ()) -> None:
        self.entries, self.pod_paths = entries, list(paths)
        self._in_lower_case = {name.lower(): name for name in entries}
        self._paths: dict[str, NameIndex[tuple[int, str]]] = {}
        for position, (kind, path, names) in enumerate(self.pod_paths):
            for pattern in names or ["*"]:
                self._paths.setdefault(kind, NameIndex()).add(pattern, (position, path))

    def __contains__(self, name: str) -> bool:
        return name in BUILT_IN or name in self._paths or self._entry(name) is not None

    @property
    def names(self) -> list[str]:
        return list({**BUILT_IN, **bundled(), **self.entries, **self._paths})

    def of(self, resource: Resource) -> Kind | None:
        kind, paths = self._entry(resource.group_kind), self.paths_for(resource)
        return replace(kind or _UNKNOWN, pod_paths=paths) if paths else kind

    def miscased(self, resource: Resource) -> str | None:
        """The name of a user's entry that is meant for this object's kind."""
        return self._in_lower_case.get(resource.group_kind.lower())

    def paths_for(self, resource: Resource) -> list[str]:
        taught = self._paths.get(resource.group_kind)
        return [path for _, path in sorted(taught.matching(resource))] if taught else []

    def _entry(self, name: str) -> Kind | None:
        may_be_bundled = is_custom(name.rpartition("/")[0])
        return self.entries.get(name) or (bundled().get(name) if may_be_bundled else None)


def is_custom(group: str) -> bool:
    return "." in group and group.removesuffix(".k8s.io") not in _KUBERNETES_GROUPS


@cache
def bundled() -> dict[str, Kind]:
    from . import schema  # noqa: PLC0415 - only an app with a custom resource pays

    return schema.read_bundled()


def read_entries(source: CustomResources) -> dict[str, Kind]:
    from . import schema  # noqa: PLC0415

    return schema.read_custom_resources(source)
