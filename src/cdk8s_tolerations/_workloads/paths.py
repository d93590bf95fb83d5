"""Dotted paths into an object. `*` is any index or key, and what follows a `?` may be absent."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from .._manifests.resource import Document, Location
from .._values.errors import TolerationsError, show
from .._values.syntax import check_text

_SEGMENT = r"[^\s.?*\[\]/]+"
_PATH = re.compile(rf"(?:{_SEGMENT}|\*)(?:\.(?:{_SEGMENT}|\*))*(?:\?(?:\.{_SEGMENT})+)?")
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


def check_path(given: object) -> str:
    path = check_text(given, "path")
    if not _PATH.fullmatch(path):
        raise TolerationsError(
            f'path={show(path)} is not valid. Join field names with ".", write "*" for any index '
            'or key, and put at most one "?" before the fields to create: "spec.web?.pod".'
        )
    if path.endswith(".tolerations"):
        raise TolerationsError(
            f"path={show(path)} names the list. Name the mapping that holds it: "
            f"{show(path.removesuffix('.tolerations').removesuffix('?'))}."
        )
    return path


def path_to(location: Location) -> str:
    return ".".join(map(str, location))


def places(
    document: Document, path: str, near: Location = ()
) -> Iterator[tuple[Location, Document | None]]:
    """Each mapping that the path leads to, or `None` where one could be created."""
    required, _, optional = path.partition("?.")
    for location, holder in follow(document, required, near):
        missing = optional.split(".") if optional else []
        at, node = location, holder
        while missing and isinstance(node, dict) and node.get(missing[0]) is not None:
            at, node = (*at, missing[0]), node[missing.pop(0)]
        if isinstance(node, dict):
            yield (*at, *missing), None if missing else node


def follow(root: object, path: str, near: Location = ()) -> list[tuple[Location, Any]]:
    """The values at the end of a path that has no `?`. On the way to `near`, a `*` follows it."""
    found: list[tuple[Location, Any]] = [((), root)]
    for depth, segment in enumerate(path.split(".")):
        is_bound = segment == "*" and depth < len(near) and found and found[0][0] == near[:depth]
        step = str(near[depth]) if is_bound else segment
        found = [((*at, key), child) for at, node in found for key, child in _step(node, step)]
    return found


def _step(node: object, segment: str) -> Iterable[tuple[str | int, Any]]:
    if isinstance(node, dict):
        return node.items() if segment == "*" else [(segment, node.get(segment))]
    if isinstance(node, list) and segment == "*":
        return enumerate(node)
    if isinstance(node, list) and _INDEX.fullmatch(segment) and int(segment) < len(node):
        return [(int(segment), node[int(segment)])]
    return ()
