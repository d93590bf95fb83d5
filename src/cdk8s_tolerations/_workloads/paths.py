"""Paths to the mappings that hold `tolerations`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from typing import Any

from .._documents.resource import Location, dig, dotted
from .._values.errors import TolerationsError, show
from .._values.syntax import check_text

_SEGMENT = r"[^\s.?*\[\]/]+"
_PATH = re.compile(rf"(?:{_SEGMENT}|\*)(?:\.(?:{_SEGMENT}|\*))*(?:\?(?:\.{_SEGMENT})+)?")
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


class Write(Enum):
    """When a field may be written."""

    ALWAYS = auto()
    IF_SET = auto()
    """An unset field is inherited, and setting it would hide what it inherits."""
    NEVER = auto()
    NO_FIELD = auto()
    """The operator reads no such field here."""


@dataclass(frozen=True)
class PodPath:
    """`*` is any index or key. Segments after a `?` are created when absent, and no others."""

    text: str
    _: KW_ONLY
    tolerations: Write = Write.ALWAYS
    node_selector: Write = Write.ALWAYS
    affinity: Write = Write.ALWAYS
    node_affinity: tuple[str, ...] = ("affinity", "nodeAffinity")
    """The keys that lead from the site to its `NodeAffinity`."""
    merges_affinity: bool = False
    """Whether it inherits required and preferred terms each by itself, not a whole `affinity`."""
    obstacle: str | None = None
    """Why a change to the tolerations here would not reach the pods intact."""
    advice: str | None = None
    """What to do when an object has no place that can be written, and nothing makes up for it."""

    def sites(self, data: dict[str, Any]) -> Iterator[Site]:
        """The places that an edit may touch."""
        return self.places(data)

    def places(self, data: dict[str, Any]) -> Iterator[Site]:
        """Every place that the path leads to, whether it is there or could be."""
        required, _, optional = self.text.partition("?.")
        for location, holder in follow(data, required):
            missing = optional.split(".") if optional else []
            at, node = location, holder
            while missing and isinstance(node, dict) and node.get(missing[0]) is not None:
                at, node = (*at, missing[0]), node[missing.pop(0)]
            if isinstance(node, dict):
                yield Site(self, (*at, *missing), {} if missing else node, bool(missing))


@dataclass(frozen=True, slots=True)
class Site:
    """A pod spec, or what a custom resource has in its stead. Empty if it is yet to be created."""

    path: PodPath
    location: Location
    fields: dict[str, Any]
    is_absent: bool = False

    @property
    def place(self) -> str:
        return dotted(self.location)

    @property
    def takes_tolerations(self) -> bool:
        return _allows(self.path.tolerations, is_set=bool(self.fields.get("tolerations")))

    @property
    def takes_node_selector(self) -> bool:
        return _allows(self.path.node_selector, is_set=bool(self.fields.get("nodeSelector")))

    @property
    def takes_required_affinity(self) -> bool:
        return self._takes_affinity(self.required_terms)

    @property
    def takes_preferred_affinity(self) -> bool:
        return self._takes_affinity(self.preferred_terms)

    @property
    def node_affinity(self) -> Any:
        return dig(self.fields, *self.path.node_affinity)

    @property
    def required_terms(self) -> Any:
        required = dig(self.node_affinity, "requiredDuringSchedulingIgnoredDuringExecution")
        return dig(required, "nodeSelectorTerms")

    @property
    def preferred_terms(self) -> Any:
        return dig(self.node_affinity, "preferredDuringSchedulingIgnoredDuringExecution")

    def _takes_affinity(self, terms: object) -> bool:
        if self.path.merges_affinity:
            return _allows(self.path.affinity, is_set=bool(terms))
        whole = self.path.node_affinity[:-1] or self.path.node_affinity
        return _allows(self.path.affinity, is_set=dig(self.fields, *whole) is not None)


def _allows(rule: Write, *, is_set: bool) -> bool:
    return rule is Write.ALWAYS or (rule is Write.IF_SET and is_set)


def check_path(given: object) -> PodPath:
    text = check_text(given, "path")
    if not _PATH.fullmatch(text):
        raise TolerationsError(
            f'path={show(text)} is not valid. Join field names with ".", write "*" for any index '
            'or key, and put at most one "?" before the fields to create: "spec.web?.pod".'
        )
    if text.endswith(".tolerations"):
        raise TolerationsError(
            f"path={show(text)} names the list. Name the mapping that holds it: "
            f"{show(text.removesuffix('.tolerations').removesuffix('?'))}."
        )
    return PodPath(text)


def follow(root: object, text: str) -> list[tuple[Location, Any]]:
    """The values at the end of a path that has no `?`, each with its location."""
    places: list[tuple[Location, Any]] = [((), root)]
    for segment in text.split("."):
        places = [((*at, key), child) for at, node in places for key, child in _step(node, segment)]
    return places


def _step(node: object, segment: str) -> Iterable[tuple[str | int, Any]]:
    if isinstance(node, dict):
        return node.items() if segment == "*" else [(segment, node.get(segment))]
    if isinstance(node, list) and segment == "*":
        return enumerate(node)
    if isinstance(node, list) and _INDEX.fullmatch(segment) and int(segment) < len(node):
        return [(int(segment), node[int(segment)])]
    return ()
