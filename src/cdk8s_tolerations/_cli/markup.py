"""Text from manifests, made safe for Markdown and for GitHub's workflow commands."""

import re

from .._values.errors import printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def code(text: str) -> str:
    """Code is the one place where Markdown makes no markup, link or mention."""
    ticks = _more_ticks_than(text, 1)
    padding = " " if len(ticks) > 1 else ""
    return f"{ticks}{padding}{printable(text)}{padding}{ticks}"


def fenced(text: str) -> str:
    ticks = _more_ticks_than(text, 3)
    return f"{ticks}text\n{text}\n{ticks}"


def annotation(
    level: str, title: str, message: str, file: str | None = None, line: int | None = None
) -> str:
    given = {"file": file, "line": file and line, "title": title}
    stated = {name: str(value) for name, value in given.items() if value}
    properties = (f"{name}={value.translate(_IN_PROPERTY)}" for name, value in stated.items())
    return f"::{level} {','.join(properties)}::{message.translate(_IN_MESSAGE)}"


def _more_ticks_than(text: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall(r"`+", text))])
