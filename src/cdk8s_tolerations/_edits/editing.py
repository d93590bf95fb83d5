"""Changes to a document, in the form that the bridge repeats in cdk8s's copy."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .._documents.resource import Location, Resource


class Edit(NamedTuple):
    """Sets one key of a mapping that exists, or removes it for `None`."""

    location: Location
    position: int
    """Where the key stands among the others of that mapping."""
    value: object


@dataclass
class Edits:
    """Most workloads get the same edit, so each distinct one crosses the bridge once."""

    distinct: dict[str, int] = field(default_factory=dict)
    """The JSON of each `Edit`, and its index."""
    uses: list[tuple[int, int]] = field(default_factory=list)
    """The index of a document, and of its edit."""

    def add(self, document: int, edit: Edit) -> None:
        self.uses.append((document, self.distinct.setdefault(json.dumps(edit), len(self.distinct))))


def with_field(resource: Resource, location: Location, value: object) -> tuple[Resource, Edit]:
    """A copy with one field set, and any mappings that lead to it; and the edit of its document."""
    node: Any = resource.data
    depth = 0
    while depth < len(location) - 1 and (isinstance(node, list) or _has(node, location[depth])):
        node, depth = node[location[depth]], depth + 1
    for outer in reversed(location[depth + 1 :]):
        value = {outer: value}
    location, position = location[: depth + 1], _position(list(node), str(location[depth]))
    edited = replace(resource, data=_put(resource.data, location, position, value))
    return edited, Edit(resource.location + location, position, value)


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


def _has(node: dict[Any, Any], key: object) -> bool:
    return node.get(key) is not None


def _position(keys: list[str], key: str) -> int:
    """Where the key stands, or where cdk8s would sort it. The other keys keep their order."""
    if key in keys:
        return keys.index(key)
    return max((index + 1 for index, other in enumerate(keys) if other < key), default=0)
