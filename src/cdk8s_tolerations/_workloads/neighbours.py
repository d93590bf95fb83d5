"""The other objects that a workload refers to, such as its RuntimeClass or its Namespace."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from itertools import chain

from .._manifests.resource import Document, Resource

_CLUSTER_WIDE = ("Namespace", "node.k8s.io/RuntimeClass")


class Neighbours:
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
