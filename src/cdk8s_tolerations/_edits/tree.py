"""The construct tree at one synth, where a path does identify a construct."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .._documents.resource import Resource
from .record import Record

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

    def above(self, path: str) -> list[Scope]:
        """The known constructs at and above a path, nearest first."""
        return [
            Scope(outer, self.records[outer]) for outer in lineage_of(path) if outer in self.records
        ]

    def reaching(self, path: str) -> list[Scope]:
        """The scopes whose calls apply at a path, nearest first."""
        scopes = self.above(path)
        lineage = [scope.record for scope in scopes]
        return [
            scope
            for scope in scopes
            if scope.record.calls and scope.record.excluded.isdisjoint(lineage)
        ]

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


def is_within(path: str, scope: str) -> bool:
    return not scope or f"{path}/".startswith(f"{scope}/")


def label(path: str) -> str:
    return f"[{path or 'app'}]"


def lineage_of(path: str) -> list[str]:
    paths = [path]
    while path:
        path = path.rpartition("/")[0]
        paths.append(path)
    return paths
