"""The words in which the tables of `operators/` describe a custom resource."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Flag, auto
from typing import Any, NamedTuple, TypeAlias

from .._documents.resource import dig
from .paths import PodPath, Site, follow

Document: TypeAlias = dict[str, Any]
Paths: TypeAlias = Sequence[PodPath]
Condition: TypeAlias = Callable[[Document], bool]


class Blend(Flag):
    """How an operator lays one set of pod fields over another."""

    REPLACE = 0
    """A field that is set replaces the one below it whole."""
    MERGE = auto()
    """Mappings are merged key by key."""
    JOIN_TOLERATIONS = auto()
    BY_POSITION = auto()
    """Lists are merged index by index."""


class Layer(NamedTuple):
    """Another place in the object whose fields reach a component's pods. It has no `*`."""

    path: PodPath
    blend: Blend = Blend.REPLACE


@dataclass(frozen=True, kw_only=True)
class Component(PodPath):
    """A path that makes pods. A plain `PodPath` only holds fields for others to inherit.

    The pods run though what follows a `?` is absent. `runs`, `replicas`, `resources` and
    `is_daemon_set` read the component's section.
    """

    section: str | None = None
    """By default, the path up to its `?`, or else the path less a closing `.template.spec`."""
    creates: bool = True
    """False where no source shows that it is harmless to create what follows the `?`."""
    runs: Condition = lambda _section: True
    replicas: str | Callable[[Document], int | None] = "replicas"
    resources: Sequence[str] | Callable[[Document], list[Any]] = ()
    """Where each container's resources stand, if the path is no pod spec."""
    is_daemon_set: bool | Condition = False
    inherits: Sequence[Layer] = ()
    """What lies below its own fields, the nearest first."""
    overridden_by: Sequence[Layer] = ()
    """What lies above them, the nearest first."""
    is_certain: bool = True
    """False where these pods may never be made, or not in this namespace."""
    not_judged: str | None = None
    """Why the object does not tell where these pods go."""

    def sites(self, data: Document) -> Iterator[Site]:
        for section, site in self.sections(data):
            if site and (not site.is_absent or (self.creates and self.runs(section))):
                yield site

    def sections(self, data: Document) -> Iterator[tuple[Document, Site | None]]:
        """Each section that the object has, with its site unless that is missing or malformed."""
        before_mark, mark, _ = self.text.partition("?")
        text = self.section or (before_mark if mark else self.text.removesuffix(".template.spec"))
        depth = text.count(".") + 1
        sites = {site.location[:depth]: site for site in self.places(data)}
        for location, section in follow(data, text):
            if isinstance(section, dict):
                yield section, sites.get(location)

    def replicas_in(self, section: Document) -> int | None:
        if callable(self.replicas):
            return self.replicas(section)
        return count(dig(section, *self.replicas.split(".")))

    def resources_in(self, section: Document) -> list[Any]:
        if callable(self.resources):
            return self.resources(section)
        found = (value for text in self.resources for _, value in follow(section, text))
        return [value for value in found if value and isinstance(value, dict)]

    def depends_on(self, text: str) -> bool:
        """Whether its fields, or some that it inherits, stand at or below this path."""
        paths = [self, *(layer.path for layer in self.inherits)]
        return any(f"{path.text}.".replace("?", "").startswith(f"{text}.") for path in paths)

    def makes_daemon_set(self, section: Document) -> bool:
        return self.is_daemon_set(section) if callable(self.is_daemon_set) else self.is_daemon_set


class Reference(NamedTuple):
    """The mapping at `source` in another object lies below the one at `target` in this one."""

    kinds: Sequence[str]
    """The `group/Kind`s to look for, in order."""
    name: object
    source: str
    target: str


@dataclass(frozen=True)
class Operator:
    """What is known of one kind. `paths` is a function where the answer depends on the object."""

    source: str | None
    """The repository and path of the code that builds its pods, where that was read."""
    paths: Paths | Callable[[Document], Paths]
    _: KW_ONLY
    is_exact: bool = False
    """The source shows that the operator adds no toleration and drops no selector."""
    is_new: bool = False
    """Release 0.1 did not reach it, so a synth must not fail where it cannot be edited."""
    reference: Callable[[Document], Reference | None] = lambda _document: None

    def paths_in(self, document: Document) -> Paths:
        return self.paths(document) if callable(self.paths) else self.paths


def stated(path: str) -> Condition:
    return lambda section: dig(section, *path.split(".")) is not None


def equals(path: str, *values: object) -> Condition:
    """`None` among the values stands for an absent field."""
    return lambda section: dig(section, *path.split(".")) in values


def enabled(section: Document) -> bool:
    return section.get("enabled") is True


def not_disabled(section: Document) -> bool:
    return section.get("enabled") is not False


def count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def pods_of_job(spec: object) -> int | None:
    """How many pods of a Job run at once."""
    parallelism, completions = count(dig(spec, "parallelism")), count(dig(spec, "completions"))
    if completions is None:
        return parallelism
    return min(1 if parallelism is None else parallelism, completions)
