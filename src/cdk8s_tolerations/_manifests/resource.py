"""The objects in a parsed document, and ways to look into them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .._values.errors import printable

Document: TypeAlias = dict[str, Any]
Location: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead to a place in a document."""

_Trail: TypeAlias = "tuple[Any, _Trail | None, str | int]"  # a node, its parent, and its key there
_CONTAINERS = (dict, list)


@dataclass(slots=True, eq=False)
class Resource:
    """One object. Its `kind` and `api_version` are `""` where it does not give them."""

    data: dict[str, Any]
    api_version: str
    kind: str
    location: Location = ()
    construct_path: str | None = None
    origin: str | None = None
    """The file or construct that it came from, as a message names it."""
    origins: Callable[[], Mapping[str, Mapping[str, str]]] = dict
    """In an app: by site, the call that gave each scheduling entry. Worked out only if asked."""
    group_kind: str = field(init=False)
    """`group/Kind`, or the bare kind in the core group."""
    name: str | None = field(init=False)
    namespace: str | None = field(init=False)

    def __post_init__(self) -> None:
        group, slash, _version = self.api_version.rpartition("/")
        self.group_kind = f"{group}{slash}{self.kind}"
        self.name = self._metadata("name") or self._metadata("generateName")
        self.namespace = self._metadata("namespace")

    @property
    def is_manifest(self) -> bool:
        return bool(self.api_version and self.kind)

    @property
    def namespace_or_default(self) -> str:
        return self.namespace or "default"

    def is_within(self, scope: str) -> bool:
        """Whether a construct at or below this path made it."""
        return self.construct_path is not None and is_within(self.construct_path, scope)

    def _metadata(self, key: str) -> str | None:
        value = dig(self.data, "metadata", key)
        return str(value) if isinstance(value, (str, int)) and value != "" else None


def is_within(path: str, scope: str) -> bool:
    """Whether a construct's path is at or below another."""
    return not scope or f"{path}/".startswith(f"{scope}/")


def resources_in(document: object, construct_path: str | None = None) -> Iterator[Resource]:
    """Each object of a document, in order, with every `List` and array opened."""
    pending: list[tuple[object, Location, str, str]] = [(document, (), "", "")]
    while pending:
        node, location, api_version, kind = pending.pop()
        if isinstance(node, list):
            pending += [
                (node[index], (*location, index), api_version, kind)
                for index in reversed(range(len(node)))
                if isinstance(node[index], dict)
            ]
        elif isinstance(node, dict):
            api_version = _text(node.get("apiVersion")) or api_version
            kind = _text(node.get("kind")) or kind
            if kind.endswith("List") and isinstance(node.get("items"), list):
                # The API leaves the kind out of the items of a NodeList and its like.
                pending.append((node["items"], (*location, "items"), api_version, kind[:-4]))
            else:
                yield Resource(node, api_version, kind, location, construct_path)


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def dig(node: object, *keys: str) -> Any:
    """The value under these keys, or `None` where the way ends."""
    for key in keys:
        if not isinstance(node, dict):
            return None
        node = node.get(key)
    return node


def value_at(node: Any, location: Location) -> Any:
    """Like `dig`, through lists too."""
    for step in location:
        if isinstance(step, str):
            node = dig(node, step)
        else:
            node = node[step] if isinstance(node, list) and step < len(node) else None
    return node


def with_value(node: object, keys: Sequence[str], value: object) -> Document:
    """A copy with a value at `keys`. An empty one goes, with the mappings that held only it."""
    rest, key = dict(as_mapping(node)), keys[0]
    rest[key] = with_value(rest.get(key), keys[1:], value) if keys[1:] else value
    return {name: rest[name] for name in sorted(rest) if name != key or rest[key]}


def as_mapping(value: object) -> Document:
    """A mapping as it is, and anything else as an empty one."""
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    """A list as it is, and anything else as an empty one."""
    return value if isinstance(value, list) else []


def mappings_in(root: dict[str, Any], *keys: str) -> list[tuple[Location, Any]]:
    """Every mapping at or below `root`, or every one that has one of `keys`, outermost first."""
    wanted = frozenset(keys)
    queue: list[_Trail] = [(root, None, "")]
    found = []
    for trail in queue:
        node = trail[0]
        is_mapping = isinstance(node, dict)
        if is_mapping and (not keys or not wanted.isdisjoint(node)):
            found.append((_location(trail), node))
        for step, child in node.items() if is_mapping else enumerate(node):
            if type(child) is not str and isinstance(child, _CONTAINERS):  # most are strings
                queue.append((child, trail, step))
    return found


def count_keys(root: dict[str, Any], keys: frozenset[str], *skipped: object) -> int:
    """How often these keys stand at or below `root`. Several times quicker than `mappings_in`."""
    count, skipped_ids = 0, set(map(id, skipped))
    containers: list[Any] = [root]
    for container in containers:
        if id(container) in skipped_ids:
            continue
        children = container
        if isinstance(container, dict):
            children = container.values()
            if not keys.isdisjoint(container):
                count += len(keys.intersection(container))
        for child in children:
            if type(child) is not str and isinstance(child, _CONTAINERS):
                containers.append(child)
    return count


def _location(trail: _Trail) -> Location:
    steps = []
    while trail[1]:
        steps.append(trail[2])
        trail = trail[1]
    return tuple(reversed(steps))


def dotted(location: Location) -> str:
    """A location as Kubernetes writes a field path: `spec.tolerations[0]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)
    return printable("".join(steps).removeprefix("."))
