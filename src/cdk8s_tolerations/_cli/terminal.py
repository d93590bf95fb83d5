"""Output and progress. Text goes out as segments, which Rich never reads as markup."""

import os
import textwrap
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

if TYPE_CHECKING:
    from rich.progress import Progress

Line: TypeAlias = Sequence[str | tuple[str, str]]
"""Pieces of text, each with or without a style."""

_Item = TypeVar("_Item")
_PATIENCE = 0.5  # seconds before a run counts as long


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
