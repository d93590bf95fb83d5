"""Workloads against pools: in words where they fit the width, and else a character a pool."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len

from .._check.findings import title
from .._check.reasons import condition, reason
from .._check.workload import Workload
from .._nodes.pool import NodePool
from .._placement.fit import Outcome, PoolFit, Untolerated
from .._values.errors import printable
from .terminal import Line, wrapped

_LABEL_WIDTH = 28
_LOOKS = {
    Outcome.FITS: ("+", "green"),
    Outcome.MAY_FIT: ("?", "cyan"),
    Outcome.AVOIDED: ("~", "yellow"),
    Outcome.EVICTED: ("E", "magenta"),
    Outcome.BLOCKED: (".", "red"),
}
_BY_TAINT = "T"
_KEY = (
    "+ fits   ? may fit   ~ avoided (PreferNoSchedule)   E evicted   "
    f"{_BY_TAINT} blocked by a taint of the pool   . blocked by something else"
)


class _Cell(NamedTuple):
    outcome: Outcome
    word: str
    reasons: Sequence[str] = ()
    taints: Sequence[str] = ()
    """The reasons that the pool's own taints give."""

    @property
    def style(self) -> str:
        return _LOOKS[self.outcome][1]

    @property
    def symbol(self) -> str:
        return _BY_TAINT if self.taints and not self.reasons else _LOOKS[self.outcome][0]


class _Row(NamedTuple):
    label: str
    cells: list[_Cell]


def draw(workloads: Sequence[Workload], pools: Sequence[NodePool], width: int) -> Iterator[Line]:
    names = [printable(pool.name) for pool in pools]
    rows = [_row(workload, pools) for workload in workloads]
    if not rows:
        yield ["There is no workload."]
    elif len(rows) == 1:
        yield from _list(rows[0], names, width)
    else:
        table = [["", *names], *([row.label, *(cell.word for cell in row.cells)] for row in rows)]
        widths = [max(map(cell_len, column)) + 2 for column in zip(*table, strict=True)]
        if sum(widths) - 2 <= width:
            yield from _words(rows, names, widths, width)
        else:
            yield from _symbols(rows, pools, width)


def _row(workload: Workload, pools: Sequence[NodePool]) -> _Row:
    resource = workload.resource
    label = title(resource.kind, resource.namespace, resource.name, workload.site_path)
    return _Row(label, [_cell(workload.placement.fit(pool)) for pool in pools])


def _cell(fit: PoolFit) -> _Cell:
    if fit.eviction:
        taint, seconds = fit.eviction
        return _Cell(fit.outcome, f"evicted {seconds} s", [f"evicted after {seconds} s by {taint}"])
    reasons, taints = [printable(condition(doubt)) for doubt in fit.doubts], []
    for blocker in fit.blockers:
        if isinstance(blocker, Untolerated) and blocker.taint in fit.pool.taints:
            taints.append(reason(blocker))
        else:
            reasons.append(printable(reason(blocker)))
    return _Cell(fit.outcome, fit.outcome.value, reasons, taints)


def _list(row: _Row, names: list[str], width: int) -> Iterator[Line]:
    yield from wrapped(row.label, width)
    column = min(max(map(cell_len, names)), _LABEL_WIDTH) + 4
    for name, cell in zip(names, row.cells, strict=True):
        yield from _labelled(f"  {name}", column, [(cell.word, cell.style)], width)
        for text in (*cell.reasons, *cell.taints):
            yield from wrapped(text, width, " " * (column + 2), " " * (column + 4))


def _words(rows: list[_Row], names: list[str], widths: list[int], width: int) -> Iterator[Line]:
    paddings = [*widths[1:-1], 0]
    headings = zip(names, paddings, strict=True)
    yield [" " * widths[0], *((_pad(name, pad), "bold") for name, pad in headings)]
    for row in rows:
        cells = zip(row.cells, paddings, strict=True)
        words = ((_pad(cell.word, pad), cell.style) for cell, pad in cells)
        yield [_pad(row.label, widths[0]), *words]
    for row in rows:
        if notes := _grouped([(*cell.reasons, *cell.taints) for cell in row.cells]):
            yield from ([], *wrapped(row.label, width))
        for text, indexes in notes.items():
            pools = ", ".join(names[index] for index in indexes)
            yield from wrapped(f"{pools}: {text}", width, "  ", "    ")


def _symbols(rows: list[_Row], pools: Sequence[NodePool], width: int) -> Iterator[Line]:
    step = max((width - _LABEL_WIDTH) // 10, 1) * 10
    for start in range(0, len(pools), step):
        numbers = range(start + 1, min(start + step, len(pools)) + 1)
        digits = len(str(numbers[-1]))
        for place in range(digits):  # each pool's number reads downwards
            yield [" " * _LABEL_WIDTH, ("".join(f"{n:{digits}}"[place] for n in numbers), "bold")]
        for row in rows:
            cells = row.cells[start : start + step]
            symbols = [(cell.symbol, cell.style) for cell in cells]
            yield from _labelled(row.label, _LABEL_WIDTH, symbols, width)
            for text, indexes in _grouped([cell.reasons for cell in cells]).items():
                where = _ranges([numbers[index] for index in indexes])
                yield from wrapped(f"{where}: {text}", width, "  ", "    ")
        yield []
    yield from (*wrapped(_KEY, width), [])
    for number, pool in enumerate(pools, 1):
        taints = "  " + ", ".join(map(str, pool.taints))
        yield from wrapped(printable(pool.name) + taints, width, f"{number:3}  ", " " * 7)


def _labelled(label: str, column: int, rest: Line, width: int) -> Iterator[Line]:
    """A label that is too long for its column gets a line of its own, and is never cut."""
    if cell_len(label) >= column:
        yield from wrapped(label, width)
        label = ""
    yield [_pad(label, column), *rest]


def _grouped(reasons_by_pool: Sequence[Sequence[str]]) -> dict[str, list[int]]:
    grouped: dict[str, list[int]] = {}
    for index, reasons in enumerate(reasons_by_pool):
        for text in reasons:
            grouped.setdefault(text, []).append(index)
    return grouped


def _ranges(numbers: list[int]) -> str:
    # Within a run of numbers, each stands the same distance from its index.
    grouped = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in run] for _, run in grouped]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _pad(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))
