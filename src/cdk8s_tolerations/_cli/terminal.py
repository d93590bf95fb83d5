"""Output and progress. Text from manifests is never read as markup, by Rich, Markdown or GitHub."""

import os
import re
import textwrap
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from .._values.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress

Line: TypeAlias = Sequence[str | tuple[str, str]]
"""Pieces of text, each with or without a style."""

_Item = TypeVar("_Item")
_PATIENCE = 0.5  # seconds before a run counts as long

# The limits of one step, from actions/runner: ExecutionContext.cs and FileCommandManager.cs.
_MOST_ANNOTATIONS = 10  # of each level; the rest reach only the log
_LONGEST_MESSAGE = 4096  # in UTF-16 units; the rest is cut off
_LARGEST_SUMMARY = 2**20  # in bytes; a larger one is dropped whole

_ROOM_FOR_A_NOTE = 200
_LEVEL = re.compile(r"::(error|warning|notice) ")
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, color_system=None if os.environ.get("NO_COLOR") else "auto")


def print_lines(lines: Iterable[Line], *, stderr: bool = False) -> None:
    segments = [
        Segment(piece) if isinstance(piece, str) else Segment(piece[0], Style.parse(piece[1]))
        for line in lines
        for piece in (*line, "\n")
    ]
    console(stderr=stderr).print(Segments(segments), end="", crop=False)


def plain(line: Line) -> str:
    return "".join(piece if isinstance(piece, str) else piece[0] for piece in line)


def wrapped(text: str, width: int, first: str = "", rest: str = "") -> list[Line]:
    lines = textwrap.wrap(
        text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
    return [[line] for line in lines]


class ProgressDisplay(ExitStack):
    """A bar on standard error that appears once a run proves long, and only on a terminal."""

    def __init__(self) -> None:
        super().__init__()
        self._console = console(stderr=True)
        self._due = time.monotonic() + _PATIENCE if self._console.is_terminal else float("inf")
        self._bar: Progress | None = None

    def update(self, step: str, share: float) -> None:
        if time.monotonic() < self._due:
            return
        if self._bar is None:
            from rich import progress  # noqa: PLC0415 - slow to import, and seldom needed

            columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
            self._bar = progress.Progress(*columns, console=self._console, transient=True)
            self._bar.add_task(step, total=1)
            self.enter_context(self._bar)
        self._bar.update(self._bar.task_ids[0], description=step, completed=share)

    def track(self, step: str, items: Iterable[_Item], total: int) -> Iterator[_Item]:
        for done, item in enumerate(items):
            self.update(step, done / total)
            yield item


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
    stated = {name: printable(str(value)) for name, value in given.items() if value}
    properties = (f"{name}={value.translate(_IN_PROPERTY)}" for name, value in stated.items())
    message = _shortened("\n".join(map(printable, message.split("\n"))))
    return f"::{level} {','.join(properties)}::{message.translate(_IN_MESSAGE)}"


def with_overflow_noted(lines: Sequence[str]) -> Iterator[str]:
    """Where a level has too many annotations, the last that is shown counts the others."""
    levels = [match[1] if (match := _LEVEL.match(line)) else None for line in lines]
    totals, seen = Counter(levels), Counter[str | None]()
    for line, level in zip(lines, levels, strict=True):
        seen[level] += 1
        if level and seen[level] == _MOST_ANNOTATIONS < totals[level]:
            more = f"{totals[level] - _MOST_ANNOTATIONS + 1:,} more {level}s"
            yield annotation(level, more, f"GitHub shows no more. The step's log has {more}.")
        yield line


def step_summary(blocks: Iterable[str]) -> str:
    """Markdown of as many whole blocks as GitHub takes. The first have priority."""
    kept, left_out, room = [], 0, _LARGEST_SUMMARY - _ROOM_FOR_A_NOTE
    for block in blocks:
        # Windows writes two bytes for a line's end.
        size = len(f"{block}\n\n".replace("\n", "\r\n").encode(errors="backslashreplace"))
        if size > room:
            left_out += 1
        else:
            kept.append(block)
            room -= size
    if left_out:
        kept.append(f"Left out to fit a job's summary: {left_out:,}. `--format text` shows all.")
    return "\n\n".join(kept)


def _shortened(message: str) -> str:
    """Cut the middle, since a message ends with its fix."""
    limit = _LONGEST_MESSAGE // (2 if max(message, default="") > "\uffff" else 1)
    if len(message) <= limit:
        return message
    gap = "\n[...]\n"
    fix_at = message.rfind("\nfix ")
    tail = message[fix_at + 1 :] if fix_at > 0 else message[-limit // 2 :]
    tail = tail[: limit - _ROOM_FOR_A_NOTE]
    return message[: limit - len(gap) - len(tail)] + gap + tail


def _more_ticks_than(text: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall(r"`+", text))])
