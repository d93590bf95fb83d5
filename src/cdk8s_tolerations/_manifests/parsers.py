"""YAML and JSON, with their repeated keys and the lines of their objects.

PyYAML's own loaders read scalars and merge keys differently from kubectl, forget lines and
repeated keys, and cannot be bounded. Going without them is also several times faster.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from .parsed import Parsed, Repeat, key_text
from .resource import Location
from .scalars import read_float, read_scalar

MAX_DEPTH = 200
MAX_ALIASED_VALUES = 5_000_000

_TOP_LEVEL_KEYS = 2  # their depth
_TOO_DEEP = f"nesting goes past the limit of {MAX_DEPTH} levels"
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("bool", "int", "float", "null")}

_BLANK = re.compile(r"[ \t\r\n]*")
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
_decode = json.JSONDecoder(object_pairs_hook=len).raw_decode  # only to find where a value ends


class MissingLibyamlError(Exception):
    """A fault of the installation, and not of any one file."""


def parse_yaml(text: str, name: str, on_line: Callable[[int], None]) -> Parsed:
    """Raises `yaml.YAMLError`. `on_line` hears of the progress."""
    if not yaml.__with_libyaml__:
        raise MissingLibyamlError(
            "YAML cannot be read, since this PyYAML was built without libyaml. Install its wheel: "
            "pip install --force-reinstall --only-binary :all: pyyaml"
        )
    builder = _Builder(text, on_line)
    try:
        documents = builder.documents()
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and has a limit too
            error.problem = _TOO_DEEP
        raise
    lines = builder.lines
    return Parsed(name, documents, builder.repeats, lambda: lines)


def line_at(text: str, document: int, location: Location) -> int:
    """The line of a key or item, or of the nearest around it. It costs a parse: for errors."""
    node = list(yaml.compose_all(text, yaml.CSafeLoader))[document]
    start = node.start_mark
    for step in location:
        children = {
            index if isinstance(child, yaml.Node) else child[0].value: child
            for index, child in enumerate(node.value if not isinstance(node.value, str) else ())
        }
        if step not in children:
            break
        key, node = (children[step],) * 2 if isinstance(step, int) else children[step]
        start = key.start_mark
    return int(start.line) + 1


class _Size(NamedTuple):
    """Of a value with every alias written out."""

    values: int
    levels: int


class _Builder:
    def __init__(self, text: str, on_line: Callable[[int], None]) -> None:
        self.lines: dict[int, int] = {}
        self.repeats: dict[int, list[Repeat]] = {}
        self._next: Callable[[], Any] = yaml.CSafeLoader(text).get_event
        self._on_line = on_line
        self._scalar = cache(read_scalar)  # also makes equal strings share their memory
        self._anchors: dict[str, object] = {}
        self._sizes: dict[int, tuple[object, _Size]] = {}  # holds the value, to keep its id
        self._aliased_values = 0

    def documents(self) -> list[Any]:
        documents = []
        while (event := self._next()) is not None:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                documents.append(self._value(self._next(), 1))
        return documents

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is ScalarEvent:
            plain = not event.style if event.tag is None else event.tag in _TYPED_TAGS
            value = self._scalar(event.value) if plain else event.value
        elif kind is AliasEvent:
            return self._alias(event, depth)
        elif depth > MAX_DEPTH:
            raise _fault(event, _TOO_DEEP)
        elif kind is MappingStartEvent:
            value = self._mapping(event, depth + 1)
        else:
            value = []
            while type(item := self._next()) is not SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor is not None:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, start: Any, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        only_merged: set[str] = set()
        while type(event := self._next()) is not MappingEndEvent:
            key = self._value(event, depth)
            value = self._value(self._next(), depth)
            if type(key) is not str:
                key = _key_text(key, event)
            elif key == "<<" and not getattr(event, "style", None):
                # Unlike the YAML spec, kubectl lets a merge overwrite the keys above it.
                merged = _merged(value, event)
                only_merged |= merged.keys() - mapping.keys()
                mapping.update(merged)
                continue
            if key in only_merged:
                only_merged.remove(key)
            elif key in mapping:
                repeat = Repeat(mapping, key, event.start_mark.line + 1)
                self.repeats.setdefault(id(mapping), []).append(repeat)
            mapping[key] = value
        if "kind" in mapping or "metadata" in mapping or depth == _TOP_LEVEL_KEYS:
            self.lines[id(mapping)] = line = start.start_mark.line + 1
            self._on_line(line)
        return mapping

    def _size(self, value: object) -> _Size:
        """Each container is measured once, however often it is shared."""
        if not isinstance(value, dict | list):
            return _Size(1, 0)
        if id(value) not in self._sizes:
            children = [*value, *value.values()] if isinstance(value, dict) else value
            sizes = list(map(self._size, children))
            levels = max((size.levels for size in sizes), default=0)
            self._sizes[id(value)] = value, _Size(1 + sum(one.values for one in sizes), 1 + levels)
        return self._sizes[id(value)][1]

    def _alias(self, event: Any, depth: int) -> object:
        if event.anchor not in self._anchors:
            raise _fault(event, "an alias has no complete anchor above it")
        value = self._anchors[event.anchor]
        size = self._size(value)
        if depth + size.levels - 1 > MAX_DEPTH:
            raise _fault(event, _TOO_DEEP)
        self._aliased_values += size.values
        if self._aliased_values > MAX_ALIASED_VALUES:
            raise _fault(event, f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values")
        return value


def _key_text(key: object, event: Any) -> str:
    if isinstance(key, dict | list):
        raise _fault(event, "a key is a mapping or a list, not a string")
    return key_text(key)


def _merged(value: Any, event: Any) -> dict[str, Any]:
    sources = value if isinstance(value, list) else [value]
    if not all(isinstance(source, dict) for source in sources):
        raise _fault(event, '"<<" needs a mapping, or a list of mappings')
    return {key: item for source in reversed(sources) for key, item in source.items()}


def _fault(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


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
