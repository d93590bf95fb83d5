"""Parsed documents, from a file or from a program, and the objects that parse but not as meant."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, TypeAlias

from .._values.errors import TolerationsError, show
from .._values.items import flatten
from .resource import Location, Resource, mappings_in, resources_in
from .scalars import read_float

_HEAD = {"apiVersion", "kind", "metadata"}

Documents: TypeAlias = Mapping[str, Any] | Iterable[Mapping[str, Any] | list[Any] | None]
"""One document or many. A parser gives `None` for an empty one."""

_CONTAINERS = (dict, list)


class Repeat(NamedTuple):
    """A key that a mapping writes again. JSON gives no line for it."""

    mapping: dict[str, Any]
    """Held so that its `id` is not given to another, should it be overwritten itself."""
    key: str
    line: int | None


@dataclass(frozen=True, eq=False)
class Parsed:
    name: str | None
    documents: list[Any]
    repeats: Mapping[int, list[Repeat]] = field(default_factory=dict)
    """By the `id` of the mapping."""
    lines: Callable[[], Mapping[int, int]] = dict
    """The line of each object, by its `id`. Lazy, since finding them in JSON costs a parse."""

    def resources(self) -> Iterator[Resource]:
        for document in self.documents:
            for resource in resources_in(document):
                resource.origin = self.name
                yield resource

    def line_of(self, resource: Resource) -> int | None:
        return self.lines().get(id(resource.data))

    def repeats_in(self, resource: Resource) -> list[tuple[Location, Repeat]]:
        return [
            (location, repeat)
            for location, mapping in (mappings_in(resource.data) if self.repeats else ())
            for repeat in self.repeats.get(id(mapping), ())
        ]


NO_FILE = Parsed(None, [])


def fault_of(resource: Resource, document: object, parsed: Parsed) -> str | None:
    """Why an object is not as it was meant, and would vanish without a word.

    `document` is the object itself, or the `List` around it.
    """
    for mapping in (document, resource.data) if parsed.repeats else ():
        repeats = [one for one in parsed.repeats.get(id(mapping), ()) if one.key in _HEAD]
        if len({repeat.key for repeat in repeats}) > 1:
            remedy = (
                'Put "---" before it.' if mapping is document else "Make it an item of its own."
            )
            place = _place(repeats[0].line or parsed.line_of(resource))
            return f"{place}a second object begins, and would replace the first. {remedy}"
    if not resource.is_manifest and (fault := _fault_of_type(resource)):
        return _place(parsed.line_of(resource)) + fault
    return None


def _fault_of_type(resource: Resource) -> str | None:
    if resource.kind.islower():  # another tool's, since Kubernetes' kinds have capitals
        return None
    keys = {key.lower(): key for key in resource.data}
    # A `spec` alone makes no object: Helm's values and bare patches have one too.
    has_spec = isinstance(resource.data.get(keys.get("spec", "spec")), dict)
    has_spec_and_head = has_spec and any(key.lower() in keys for key in _HEAD)
    if not has_spec_and_head and not {"apiversion", "kind"} <= keys.keys():
        return None
    field = "kind" if resource.api_version else "apiVersion"
    if (written := keys.get(field.lower(), field)) != field:
        return f'{show(written)} is not a field. Did you mean "{field}"?'
    return f"the object has no {field}. Give it one."


def _place(line: int | None) -> str:
    return f"line {line}: " if line else ""


def parsed_documents(given: object, remedy: str) -> list[object]:
    """The documents, with every key as text. What was given is never changed."""
    documents = list(flatten(given))
    for document in documents:
        if not isinstance(document, dict | None):
            raise TolerationsError(
                f"A {type(document).__name__} is not a parsed document. {remedy}"
            )
    return [document and _with_text_keys(document) for document in documents]


def key_text(key: object) -> str:
    """A mapping's key as kubectl sends it: JSON has no keys but strings."""
    if isinstance(key, str):
        return key
    if isinstance(key, date):  # PyYAML makes one of 2026-01-31, which kubectl leaves as text
        return key.isoformat()
    if isinstance(key, int | float | None):
        return json.dumps(read_float(str(key)) if isinstance(key, float) else key)
    raise TolerationsError(f"The key {show(key)} cannot stand in a manifest. Give a string.")


def _with_text_keys(document: dict[Any, Any]) -> object:
    """The document itself if its keys are text, and a copy otherwise."""
    containers: list[Any] = [document]
    seen = {id(document)}  # YAML's aliases share containers, and can even form a ring
    key_types: set[type] = set()
    for container in containers:
        children = container
        if isinstance(container, dict):
            key_types.update(map(type, container))
            children = container.values()
        for child in children:
            if type(child) is not str and isinstance(child, _CONTAINERS) and id(child) not in seen:
                seen.add(id(child))
                containers.append(child)
    if key_types <= {str}:
        return document

    copies: dict[int, Any] = {id(old): {} if isinstance(old, dict) else [] for old in containers}
    for old in containers:
        if isinstance(old, dict):
            pairs = ((key_text(key), copies.get(id(child), child)) for key, child in old.items())
            copies[id(old)].update(pairs)
        else:
            copies[id(old)].extend(copies.get(id(child), child) for child in old)
    return copies[id(document)]
