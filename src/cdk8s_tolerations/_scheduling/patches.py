"""What calls do to one object, in the form that the bridge repeats in cdk8s's copy."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._manifests.resource import Location, Resource, as_mapping, value_at
from .._podspec.merge import Merged
from .._values.normalized import NormalizedToleration
from .._workloads.sites import Layer
from .calls import Call, Pin, Revoke
from .diagnostics import WarningKind
from .scopes import Calls


@dataclass(frozen=True, eq=False)
class Patch:
    """Sets one key of a mapping that exists, or removes it for `None`."""

    location: Location
    position: int
    """Where the key stands among the others of that mapping."""
    value: object

    @staticmethod
    def setting(resource: Resource, location: Location, value: object) -> Patch:
        """The edit that sets one field, and makes any mappings that lead to it."""
        node: Any = resource.data
        depth = 0
        while depth < len(location) - 1 and _has(node, location[depth]):
            node, depth = node[location[depth]], depth + 1
        for outer in reversed(location[depth + 1 :]):
            value = {outer: value}
        return Patch(location[: depth + 1], _position(list(node), str(location[depth])), value)

    def applied_to(self, resource: Resource) -> Resource:
        return replace(resource, data=_put(resource.data, self.location, self.position, self.value))


@dataclass
class DistinctPatches:
    """Most workloads get the same edit, so each distinct one crosses the bridge once."""

    distinct: dict[str, int] = field(default_factory=dict)
    """The JSON of each edit's location, position and value, and its index."""
    uses: list[tuple[int, int]] = field(default_factory=list)
    """The index of a document, and of its edit."""
    _known: dict[tuple[Location, Patch], int] = field(default_factory=dict, compare=False)

    def add(self, document: int, start: Location, edit: Patch) -> None:
        """`start` is where the object stands in its document."""
        if (start, edit) not in self._known:
            text = json.dumps([start + edit.location, edit.position, edit.value])
            self._known[start, edit] = self.distinct.setdefault(text, len(self.distinct))
        self.uses.append((document, self._known[start, edit]))


def _put(node: Any, location: Location, position: int, value: object) -> Any:
    """What `put` does in bridge.js."""
    key, rest = location[0], location[1:]
    if rest:
        copy = node.copy()
        copy[key] = _put(node[key], rest, position, value)
        return copy
    entries = [entry for entry in node.items() if entry[0] != key]
    if value is not None:
        entries.insert(position, (key, value))
    return dict(entries)


def _has(node: Any, key: object) -> bool:
    return isinstance(node, list) or node.get(key) is not None


def _position(keys: list[str], key: str) -> int:
    """Where the key stands, or where cdk8s would sort it. The other keys keep their order."""
    if key in keys:
        return keys.index(key)
    return max((index + 1 for index, other in enumerate(keys) if other < key), default=0)


@dataclass
class ObjectPatches:
    resource: Resource
    """As edited so far."""
    edits: list[Patch] = field(default_factory=list)
    refusals: list[tuple[Location, str]] = field(default_factory=list)
    warnings: list[tuple[Call, WarningKind, str]] = field(default_factory=list)
    effective: list[Call] = field(default_factory=list)

    def put(self, location: Location, value: object) -> None:
        self.edits.append(Patch.setting(self.resource, location, value))
        self.resource = self.edits[-1].applied_to(self.resource)

    def current(self, layer: Layer) -> Layer:
        return replace(layer, fields=as_mapping(value_at(self.resource.data, layer.location)))

    def repeated_on(self, resource: Resource) -> ObjectPatches:
        """The same patches and notes, for another object of the same shape."""
        for edit in self.edits:
            resource = edit.applied_to(resource)
        return ObjectPatches(
            resource, [*self.edits], [*self.refusals], [*self.warnings], [*self.effective]
        )

    def note(
        self, spec: Mapping[str, Any], calls: Calls, merged: Merged[Call], *, is_daemon_set: bool
    ) -> None:
        """Warn of the calls that a pod's own fields leave without effect."""
        self.effective += merged.revokers
        for added, earlier in merged.overruled:
            detail = f"{earlier} comes before {NormalizedToleration.of(added.toleration)}"
            self.warn(added.cause, WarningKind.OVERRULED, detail)
        # An agent's blanket toleration is there on purpose.
        for revoke, entry in () if is_daemon_set else merged.still_tolerated:
            self.warn(revoke, WarningKind.STILL_TOLERATED, str(entry))
        for scoped in calls:
            if isinstance(scoped.call, Revoke):
                self.warn(scoped.call, WarningKind.NOTHING_REVOKED)
            elif (
                isinstance(scoped.call, Pin) and spec.get("nodeName") and not scoped.only_tolerates
            ):
                self.warn(scoped.call, WarningKind.NODE_NAME)

    def refuse(self, call: Call, at: Location, why: str) -> None:
        self.refusals.append((at, f"cannot be {call.action}: {why}."))

    def warn(self, call: Call, how: WarningKind, detail: str = "") -> None:
        self.warnings.append((call, how, detail))
