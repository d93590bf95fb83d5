"""The custom resources file: the format of `data/`, which users write too."""

import importlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib import resources
from typing import Any

from .._manifests.files import parse_text, read_text, reading
from .._manifests.parsers import line_at
from .._manifests.resource import Document, Location, dotted, mappings_in
from .._values.errors import TolerationsError, show, suggest
from .._values.syntax import check_fields, check_text
from .built_in import check_custom_kind
from .merging import MergeStrategy
from .sections import Condition, Kind, Section, Write, check_path, count, when

_EXAMPLE = "example.com/Widget: {pods: [{path: spec.template.spec}]}"


class _MistakeError(Exception):
    def __init__(self, location: Location, message: str) -> None:
        self.location, self.message = location, message


def read_custom_resources(source: object) -> dict[str, Kind]:
    if isinstance(source, Mapping):
        try:
            return _Reader(is_bundled=False).kinds(source)
        except _MistakeError as mistake:
            raise TolerationsError(f"{dotted(mistake.location)}: {mistake.message}") from None
    if not isinstance(source, str | os.PathLike):
        raise TolerationsError(
            f"{show(source)} does not describe custom resources. Give a file's path, or a mapping."
        )
    with reading(path := os.fspath(source)):
        return _read_text(read_text(path), path, is_bundled=False)


def read_bundled() -> dict[str, Kind]:
    kinds: dict[str, Kind] = {}
    for file in resources.files(__package__).joinpath("data").iterdir():
        kinds |= _read_text(file.read_text("utf-8"), file.name, is_bundled=True)
    return dict(sorted(kinds.items()))


def _read_text(text: str, name: str, *, is_bundled: bool) -> dict[str, Kind]:
    parsed, kinds = parse_text(text, name), dict[str, Kind]()
    for index, document in enumerate(parsed.documents):
        try:
            found = {} if document is None else _Reader(is_bundled=is_bundled).kinds(document)
            repeats: list[Location] = [(kind,) for kind in found if kind in kinds]
            for at, mapping in mappings_in(document) if found and parsed.repeats else ():
                repeats += ((*at, repeat.key) for repeat in parsed.repeats.get(id(mapping), ()))
            if repeats:
                raise _MistakeError(repeats[0], "It is written twice. Join the two, or drop one.")
        except _MistakeError as mistake:
            where = [f"line {line_at(text, index, mistake.location)}", dotted(mistake.location)]
            raise TolerationsError(": ".join(filter(None, [*where, mistake.message]))) from None
        kinds |= found
    if not kinds:
        raise TolerationsError(f"describes no kind. Write one as {_EXAMPLE}")
    return kinds


class _Reader:
    def __init__(self, *, is_bundled: bool) -> None:
        self._is_bundled = is_bundled
        self._at: Location = ()
        # By each key of the file: the field that it sets, and how its value is read.
        self._kind_keys: dict[str, tuple[str, Callable[[Any], object]]] = {
            "pods": ("sections", self._or_function(self._sections)),
            "exact": ("is_exact", _flag),
            "needs_pods": ("needs_pods", _flag),
            "source": ("source", _text),
            "refused_operators": ("refused_operators", _list_of(_text)),
            "references": ("references", self._or_function(_refuse_function)),
        }
        self._pod_keys: dict[str, tuple[str, Callable[[Any], object]]] = {
            "path": ("path", check_path),
            "makes_pods": ("makes_pods", _flag),
            "section": ("settings", _plain_path),
            "when": ("when", _condition),
            "runs_when": ("runs_when", self._or_function(_condition)),
            "create": ("creates", _flag),
            "replicas": ("replicas", self._or_function(_replicas)),
            "resources": ("resources", _list_of(_plain_path)),
            "daemon_set": ("is_daemon_set", _condition),
            "tolerations": ("tolerations", _write),
            "node_selector": ("node_selector", _write),
            "affinity": ("affinity", _write),
            "node_selector_at": ("node_selector_at", _keys),
            "node_affinity_at": ("node_affinity_at", _keys),
            "inherits": ("inherits", _list_of(check_path)),
            "exact": ("is_exact", _flag),
            "not_judged": ("not_judged", _text),
            "advice": ("advice", _text),
        }

    def kinds(self, document: object) -> dict[str, Kind]:
        if not isinstance(document, Mapping):
            raise _MistakeError((), f"The document is not a mapping. Write {_EXAMPLE}")
        kinds = {}
        for name, entry in document.items():
            with self._within(str(name)):
                check_custom_kind(name)
                fields = self._fields(entry, self._kind_keys, "kind's entry", "pods")
                kinds[name] = Kind(**fields, written=entry)
        return kinds

    def _sections(self, given: object) -> Callable[[Document], list[Section]]:
        if not isinstance(given, list | tuple) or not given:
            raise TolerationsError(
                f'{show(given)} lists no pods. Write "- path: spec.template.spec".'
            )
        rows = []
        for index, row in enumerate(given):
            with self._within(index):
                rows.append(self._fields(row, self._pod_keys, "pods item", "path"))
        by_path = {row["path"]: _without_inheritance(row) for row in rows}
        parents = {row["path"]: row["inherits"] for row in rows if "inherits" in row}
        holders: list[Section] = []
        sections: list[Section] = []
        for index, row in enumerate(rows):
            section, layers = _without_inheritance(row), []
            with self._within(index):
                _check_settings_path(section)
                for path in _ancestors(row, parents):
                    _check_inherited(path, section.path)
                    if path not in by_path:
                        by_path[path] = _holder(path, section)
                        holders.append(by_path[path])
                    layers.append((by_path[path], MergeStrategy.REPLACE))
            is_inherited = any(section.path in paths for paths in parents.values())
            sections.append(replace(section, inherits=layers, serves_other_pods=is_inherited))
        return lambda _document: [*holders, *sections]

    def _fields(
        self,
        given: object,
        keys: Mapping[str, tuple[str, Callable[[Any], object]]],
        what: str,
        required: str,
    ) -> dict[str, Any]:
        if not isinstance(given, Mapping) or required not in given:
            check_fields(given, keys, what)
            raise TolerationsError(f"A {what} needs {show(required)}. Write {_EXAMPLE}")
        fields = {}
        for key, value in given.items():
            with self._within(str(key)):
                check_fields({key: value}, keys, what)
                name, read = keys[key]
                fields[name] = read(value)
        return fields

    def _or_function(self, read: Callable[[Any], object]) -> Callable[[Any], object]:
        def read_either(given: object) -> object:
            if not (isinstance(given, str) and given.endswith("()")):
                return read(given)
            if not self._is_bundled:
                _refuse_function(given)
            module, _, function = given.removesuffix("()").partition(".")
            return getattr(importlib.import_module(f".operators.{module}", __package__), function)

        return read_either

    @contextmanager
    def _within(self, step: str | int) -> Iterator[None]:
        self._at = (*self._at, step)
        try:
            yield
        except TolerationsError as error:
            raise _MistakeError(self._at, str(error)) from None
        self._at = self._at[:-1]


def _without_inheritance(row: Mapping[str, Any]) -> Section:
    names = ("tolerations", "node_selector", "affinity") if row.get("inherits") else ()
    fields: dict[str, Any] = {**dict.fromkeys(names, Write.IF_NEEDED), **row, "inherits": ()}
    return Section(**fields)


def _ancestors(row: Mapping[str, Any], parents: Mapping[str, list[str]]) -> list[str]:
    """What it inherits, and then what that does. A circle leads back to its own path."""
    found = list(row.get("inherits", ()))
    for path in found:
        found += [parent for parent in parents.get(path, ()) if parent not in found]
    return found


def _holder(path: str, inheriting: Section) -> Section:
    """What `inherits` names has the shape of the section that inherits it."""
    tolerations, selector, affinity = (
        Write.ALWAYS if rule is Write.IF_NEEDED else rule
        for rule in (inheriting.tolerations, inheriting.node_selector, inheriting.affinity)
    )
    return Section(
        path,
        makes_pods=False,
        serves_other_pods=True,
        tolerations=tolerations,
        node_selector=selector,
        affinity=affinity,
        node_selector_at=inheriting.node_selector_at,
        node_affinity_at=inheriting.node_affinity_at,
    )


def _check_settings_path(section: Section) -> None:
    if not f"{section.path}.".replace("?", "").startswith(f"{section.settings_path}."):
        raise TolerationsError(
            f"section={show(section.settings)} does not hold the path. Give the start of the path."
        )


def _check_inherited(path: str, inheriting: str) -> None:
    through_stars = path[: path.rfind("*") + 1]
    if path == inheriting or not inheriting.startswith(through_stars):
        raise TolerationsError(
            f"inherits leads to {show(path)}, which is not one other place. "
            'It may have a "*" only where it starts as the path does.'
        )


def _refuse_function(given: object) -> None:
    raise TolerationsError(f"{show(given)} takes a hook, which only a bundled kind has. Drop it.")


def _flag(given: object) -> bool:
    if not isinstance(given, bool):
        raise TolerationsError(f"{show(given)} is not valid. Write true or false, without quotes.")
    return given


def _text(given: object) -> str:
    return check_text(given, "value")


def _plain_path(given: object) -> str:
    if "?" in (path := check_path(given)):
        raise TolerationsError(f'{show(path)} is only read, so it takes no "?". Drop that.')
    return path


def _replicas(given: object) -> object:
    return _plain_path(given) if count(given) is None else lambda _settings: given


def _keys(given: object) -> tuple[str, ...]:
    return tuple(_plain_path(given).split("."))


def _write(given: object) -> Write:
    if given not in (words := [rule.value for rule in Write]):
        raise TolerationsError(f"{show(given)} is not valid. {suggest(given, words)}")
    return Write(given)


def _condition(given: object) -> Condition:
    if isinstance(given, bool):
        return lambda _settings: given
    if not isinstance(given, Mapping) or any(
        isinstance(value, Mapping) for value in given.values()
    ):
        raise TolerationsError(
            f"{show(given)} is not a condition. Give dotted paths and their values, as in "
            "{metrics.enabled: true}."
        )
    return when({_plain_path(path): value for path, value in given.items()})


def _list_of(read: Callable[[Any], str]) -> Callable[[Any], list[str]]:
    return lambda given: [
        read(item) for item in (given if isinstance(given, list | tuple) else [given])
    ]
