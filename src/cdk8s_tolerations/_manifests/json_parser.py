"""One or more JSON values, with their repeated keys and the lines of their objects."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from .parsed import Parsed, Repeat
from .scalars import read_float

_BLANK = re.compile(r"[ \t\r\n]*")
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
_decode = json.JSONDecoder().raw_decode


def parse_json(text: str, name: str) -> Parsed:
    """Raises `ValueError`, or `RecursionError` for nesting past Python's limit."""
    repeats: dict[int, list[Repeat]] = {}

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            repeats[id(mapping)] = [Repeat(mapping, key, None) for key in counts if counts[key] > 1]
        return mapping

    decode = json.JSONDecoder(object_pairs_hook=build, parse_float=read_float).raw_decode
    documents, starts, end = [], [], 0
    while (start := _skip(_BLANK, text, end)) < len(text):
        document, end = decode(text, start)
        documents.append(document)
        starts.append(start)

    @cache
    def lines() -> dict[int, int]:
        found, line, counted = {}, 1, 0
        for document, start in zip(documents, starts, strict=True):
            for node, offset in _offsets(document, text, start):
                line += text.count("\n", counted, offset)
                found[id(node)], counted = line, offset
        return found

    return Parsed(name, documents, repeats, lines)


def _offsets(node: object, text: str, start: int) -> Iterator[tuple[object, int]]:
    """Where `node` starts, and so on for the items of each array and `List` that it is."""
    yield node, start
    if isinstance(node, list):
        for item, offset in zip(node, _members(text, start), strict=False):
            yield from _offsets(item, text, offset)
    elif isinstance(node, dict) and isinstance(node.get("items"), list):
        members = _members(text, start)
        for key, value in zip(members, members, strict=True):
            if _decode(text, key)[0] == "items" and text[value] == "[":
                yield from _offsets(node["items"], text, value)
                return


def _members(text: str, start: int) -> Iterator[int]:
    """The offsets of the keys and values directly inside a container that is known to be valid."""
    end = start + 1
    while text[offset := _skip(_PUNCTUATION, text, end)] not in "]}":
        yield offset
        end = _decode(text, offset)[1]


def _skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset
