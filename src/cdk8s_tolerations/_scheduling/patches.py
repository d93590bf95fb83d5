"""Changes to a document, in the form that the bridge repeats in cdk8s's copy."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from .._manifests.resource import Location, Resource


@dataclass(frozen=True, eq=False)
class Edit:
    """Sets one key of a mapping that exists, or removes it for `None`."""

    location: Location
    position: int
    """Where the key stands among the others of that mapping."""
    value: object

    @staticmethod
    def setting(resource: Resource, location: Location, value: object) -> "Edit":
        """The edit that sets one field, and makes any mappings that lead to it."""
        node: Any = resource.data
        depth = 0
        while depth < len(location) - 1 and _has(node, location[depth]):
            node, depth = node[location[depth]], depth + 1
        for outer in reversed(location[depth + 1 :]):
            value = {outer: value}
        return Edit(location[: depth + 1], _position(list(node), str(location[depth])), value)

    def applied_to(self, resource: Resource) -> Resource:
        return replace(resource, data=_put(resource.data, self.location, self.position, self.value))


@dataclass
class Edits:
    """Most workloads get the same edit, so each distinct one crosses the bridge once."""

    distinct: dict[str, int] = field(default_factory=dict)
    """The JSON of each edit's location, position and value, and its index."""
    uses: list[tuple[int, int]] = field(default_factory=list)
    """The index of a document, and of its edit."""
    _known: dict[tuple[Location, Edit], int] = field(default_factory=dict, compare=False)

    def add(self, document: int, start: Location, edit: Edit) -> None:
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
