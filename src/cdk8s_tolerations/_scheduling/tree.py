"""The construct tree at one synth, where a path does identify a construct."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .._manifests.resource import Resource, is_within
from .calls import Call
from .scopes import Record

_DEFAULT_CHILDREN = ("Resource", "Default")


class Scope(NamedTuple):
    path: str
    record: Record


@dataclass(frozen=True)
class Tree:
    records: Mapping[str, Record]
    charts: Mapping[str, bool]
    """Whether each is being rendered."""
    one_chart: bool
    """Whether a chart is rendered alone, rather than its app."""
    _above: dict[str, list[Scope]] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Otherwise what seems to be missing may be in another chart."""
        return all(self.charts.values())

    def above(self, path: str) -> list[Scope]:
        """The known constructs at and above a path, nearest first."""
        while path and path not in self.records:
            path = path.rpartition("/")[0]
        if path not in self._above:
            known = (outer for outer in lineage_of(path) if outer in self.records)
            self._above[path] = [Scope(outer, self.records[outer]) for outer in known]
        return self._above[path]

    def exclusions(self, path: str) -> list[tuple[Record, Record]]:
        """Each scope that excludes a path, with the construct that it names."""
        lineage = [scope.record for scope in self.above(path)]
        return [(outer, inner) for outer in lineage for inner in lineage if inner in outer.excluded]

    @cached_property
    def scope_of(self) -> dict[Call, Record]:
        return {call: record for record in self.records.values() for call in record.calls}

    @cached_property
    def paths(self) -> dict[Record, str]:
        return {record: path for path, record in self.records.items()}

    def stands_for(self, scope: Scope, resource: Resource) -> bool:
        """Whether a scope is that object, or wraps it as cdk8s-plus does: as its default child."""
        if resource.location:  # an item of a List
            return False
        if resource.construct_path == scope.path:
            return True
        if scope.path in self.charts or scope.record.is_toleration_scope:
            return False  # these only group, whatever ids their children have
        parent, _, child = (resource.construct_path or "").rpartition("/")
        return parent == scope.path and child in _DEFAULT_CHILDREN

    def is_rendered_whole(self, scope: str) -> bool:
        if not self.one_chart:
            return True
        inside = [path for path in self.charts if is_within(path, scope)]
        around = [path for path in lineage_of(scope) if path in self.charts][:1]
        return bool(around) and all(self.charts[path] for path in inside + around)


def label(path: str) -> str:
    return f"[{path or 'app'}]"


def lineage_of(path: str) -> list[str]:
    paths = [path]
    while path:
        path = path.rpartition("/")[0]
        paths.append(path)
    return paths
