"""From a path to parsed documents, or to an error that names the file and the cause."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import yaml

from .._values.errors import TolerationsError, printable, within
from . import terraform
from .parsed import Parsed
from .parsers import MissingLibyamlError, parse_json, parse_yaml

MAX_BYTES = 256 * 2**20
STANDARD_INPUT = "-"

_JSON_START = re.compile(r"\s*([\[{]|/[/*]\s)")  # or a comment, as some editors allow
_LIKELY_CAUSES = [
    (
        re.compile(r"""^[^\n"'#]*\{\{""", re.MULTILINE),
        'has "{{", as an unrendered Helm template does. Give the output of `helm template`.',
    ),
    (re.compile(r"^ *\t", re.MULTILINE), "is indented with a tab. Use spaces."),
    (re.compile("\N{NO-BREAK SPACE}"), "has a no-break space. Use a plain one."),
]
_NOT_TEXT = "is binary, or text in another encoding. Give YAML or JSON, in UTF-8 or UTF-16."


def read_file(path: str, on_progress: Callable[[float], None] = lambda _share: None) -> Parsed:
    """Read YAML or JSON. `on_progress` hears what share of a YAML file is done."""
    name = "<stdin>" if path == STANDARD_INPUT else path
    with reading(name):
        return parse_text(read_text(path), name, on_progress)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Blame the file for each error but that of the installation."""
    try:
        with within(name):
            yield
    except MissingLibyamlError as error:
        raise TolerationsError(str(error)) from None


def read_text(path: str) -> str:
    is_piped = path == STANDARD_INPUT
    if is_piped and sys.stdin is None:
        raise TolerationsError("is closed. Pipe a file in, or give its path.")
    try:
        with nullcontext(sys.stdin.buffer) if is_piped else Path(path).open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise TolerationsError(unreadable(error)) from None
    if len(data) > MAX_BYTES:
        raise TolerationsError(f"is past the size limit of {MAX_BYTES >> 20} MiB. Split it.")
    if terraform.is_binary_plan(data):
        raise TolerationsError(
            "is a binary plan. Run `terraform show -json` or `tofu show -json` on it, in its "
            "working folder, and give the output."
        )
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise TolerationsError(_NOT_TEXT) from None


def mentions(path: str, pattern: re.Pattern[bytes]) -> bool:
    """For a file that need not be valid text. One that cannot be opened may mention anything."""
    try:
        with Path(path).open("rb") as stream:
            return bool(pattern.search(stream.read(MAX_BYTES).replace(b"\0", b"")))  # as in UTF-16
    except OSError:
        return True


def documents_in(text: str) -> list[Any]:
    """The mappings and lists in a value that is itself YAML. None if it does not parse."""
    with suppress(TolerationsError):
        return [one for one in parse_text(text, "").documents if isinstance(one, dict | list)]
    return []


def parse_text(
    text: str, name: str, on_progress: Callable[[float], None] = lambda _share: None
) -> Parsed:
    is_named_json = name.lower().endswith(".json")
    not_json = None
    if is_named_json or _JSON_START.match(text):
        try:
            return parse_json(text, name)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}: not valid JSON"
            # YAML would take the comment for the start of a key, and so lose that key.
            if text.startswith(("//", "/*"), error.pos):
                raise TolerationsError(f"{place}, which has no comments. Remove it.") from None
            not_json = f"{place}: {error.msg}."
        except (ValueError, RecursionError):
            pass  # past a limit of Python's; the YAML parser says which of ours
    if "\n==== START logs for container " in text:  # kubectl's clusterinfo_dump.go
        raise TolerationsError(
            "has pods' logs between its objects, as `kubectl cluster-info dump` prints them. "
            "Run that with --output-directory, and give the folder."
        )
    terraform.refuse_if_terraforms(text, name, not_json)
    not_json = not_json if is_named_json else None
    # YAML in flow style starts as JSON does, and kubectl takes YAML under any name.
    lines = text.count("\n") + 1
    try:
        parsed = parse_yaml(text, name, lambda line: on_progress(line / lines))
    except yaml.MarkedYAMLError as error:
        raise TolerationsError(not_json or _explain(error, text)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        message = f"line {line} holds a control character, so the file {_NOT_TEXT}"
        raise TolerationsError(message) from None
    if not_json and any(isinstance(document, str) for document in parsed.documents):
        raise TolerationsError(not_json)  # to YAML, almost any text is one long string
    return parsed


def _explain(error: yaml.MarkedYAMLError, text: str) -> str:
    """Never with the line itself, which may be a Secret's."""
    mark = error.problem_mark
    place = f"line {mark.line + 1}, column {mark.column + 1}" if mark else "line 1"
    message = f"{place}, cannot be read as YAML: {printable(str(error.problem))}."
    for pattern, hint in _LIKELY_CAUSES:
        if match := pattern.search(text):
            line = text.count("\n", 0, match.end()) + 1
            return f"{message} Line {line} {hint}"
    return message


def unreadable(error: OSError) -> str:
    remedy = "its permissions" if isinstance(error, PermissionError) else "the path"
    return f"cannot be read: {error.strerror}. Check {remedy}."
