"""Documents that a program has parsed or built by itself."""

import json
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, TypeAlias

from .._values.errors import TolerationsError, show
from .._values.items import flatten
from .scalars import read_float

Documents: TypeAlias = Mapping[str, Any] | Iterable[Mapping[str, Any] | list[Any] | None]
"""One document or many. A parser gives `None` for an empty one."""

_CONTAINERS = (dict, list)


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
