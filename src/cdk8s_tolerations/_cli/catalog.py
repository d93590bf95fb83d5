"""The presets, as a list and as YAML."""

import importlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

from .. import presets
from .._manifests.scalars import read_scalar
from .._values.errors import TolerationsError, printable, show, suggest
from .._values.frozen import FrozenDict, FrozenList
from .._values.normalized import WIRE_FIELDS
from .._values.toleration import Preset, terms_of
from .terminal import Line, wrapped

_EXAMPLES = [presets.failover(30), presets.dedicated("batch")]
_CALL = re.compile(r"""failover\((-?[0-9]{1,20})\)|dedicated\(["']?(.+?)["']?\)""")


def listing(module: str | None, width: int) -> Iterator[Line]:
    everything = _presets_in(module)
    column = max(map(len, everything)) + 2
    for name, preset in everything.items():
        first, *rest = wrapped(printable(preset.description), max(width - column, 20)) or [[]]
        yield [(f"{name:{column}}" if first else name, "bold"), *first]
        yield from ([" " * column, *line] for line in rest)


def find(name: str, module: str | None) -> Preset:
    if module is None and (call := _CALL.fullmatch(name)):
        return presets.failover(int(call[1])) if call[1] else presets.dedicated(call[2])
    known = _presets_in(module)
    by_any_name = {preset.name: preset for preset in known.values()} | known
    for spelling in (name, name.upper().replace("-", "_")):
        if spelling in by_any_name:
            return by_any_name[spelling]
    raise TolerationsError(f"There is no preset {show(name)}. {suggest(name, known)}")


def _presets_in(module: str | None) -> dict[str, Preset]:
    """By the names that code would use."""
    names = vars(presets if module is None else _imported(module))
    public = {name: value for name, value in names.items() if name[0] != "_"}
    found = {name: value for name, value in public.items() if isinstance(value, Preset)}
    if module is None:
        return found | {example.name: example for example in _EXAMPLES}
    if not found:
        raise TolerationsError(f"The module {show(module)} has no Preset at its top level.")
    return found


def _imported(module: str) -> object:
    sys.path.insert(0, str(Path.cwd()))  # as `python -m` would
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise TolerationsError(
            f"The module {show(module)} cannot be imported: {printable(repr(error))}. "
            'Give a name such as "team.presets", from a folder where Python finds it.'
        ) from None


def as_yaml(preset: Preset, *, pin: bool) -> str:
    notes = [f"{preset.name}: {preset.description}".removesuffix(": "), preset.source]
    if preset.nodes and not pin:
        notes.append(f"--pin also selects its nodes: {' or '.join(preset.nodes)}")
    lines = [f"# {printable(note)}" for note in notes if note]
    if pin:
        terms_of(preset)  # which raises for one that has no nodes
        selection = {
            name: value for name, value in preset.pod_fields().items() if name != "tolerations"
        }
        lines.append(yaml.safe_dump(_frozen(selection), sort_keys=False).rstrip())
    if preset or not pin:
        lines.append("tolerations:" if preset else "tolerations: []")
    for toleration in preset:
        given = (name for name in WIRE_FIELDS if name in toleration)
        fields = [f"{name}: {_scalar(name, toleration[name])}" for name in given]
        lines.append("  - " + "\n    ".join(fields))
    return "\n".join(lines)


def _frozen(value: object) -> object:
    """Our own containers are dumped with the quotes that kubectl needs."""
    if isinstance(value, dict):
        return FrozenDict({key: _frozen(inner) for key, inner in value.items()})
    return FrozenList(list(map(_frozen, value))) if isinstance(value, list) else value


def _scalar(field: str, value: object) -> str:
    """YAML readers disagree on which bare words are strings, so only the plainest go bare."""
    is_plain = field != "value" and str(value)[:1].isalpha() and read_scalar(str(value)) == value
    return str(value) if is_plain else json.dumps(value)
