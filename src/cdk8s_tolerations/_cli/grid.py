"""Workloads against pools: in words where they fit the width, and else a list for each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from .._check.findings import title
from .._check.reasons import condition, reason
from .._check.workload import Workload
from .._nodes.pool import NodePool
from .._placement.fit import Outcome, PoolFit
from .._values.errors import printable
from .terminal import Line, wrapped

_LABEL_WIDTH = 28
_STYLES = {
    Outcome.FITS: "green",
    Outcome.MAY_FIT: "cyan",
    Outcome.AVOIDED: "yellow",
    Outcome.EVICTED: "magenta",
    Outcome.BLOCKED: "red",
}


class _Cell(NamedTuple):
    outcome: Outcome
    word: str
    reasons: Sequence[str]

    @property
    def style(self) -> str:
        return _STYLES[self.outcome]


class _Row(NamedTuple):
    label: str
    cells: list[_Cell]


def draw(workloads: Sequence[Workload], pools: Sequence[NodePool], width: int) -> Iterator[Line]:
    names = [printable(pool.name) for pool in pools]
    rows = [_row(workload, pools) for workload in workloads]
    table = [["", *names], *([row.label, *(cell.word for cell in row.cells)] for row in rows)]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*table, strict=True)]
    if not rows:
        yield ["There is no workload."]
    elif len(rows) > 1 and sum(widths) - 2 <= width:
        yield from _words(rows, names, widths, width)
    else:
        yield from _list(rows[0], names, width)
        for row in rows[1:]:
            yield from ([], *_list(row, names, width))


def _row(workload: Workload, pools: Sequence[NodePool]) -> _Row:
    resource = workload.resource
    label = title(resource.kind, resource.namespace, resource.name, workload.site_path)
    return _Row(label, [_cell(workload.placement.fit(pool)) for pool in pools])


def _cell(fit: PoolFit) -> _Cell:
    if fit.eviction:
        taint, seconds = fit.eviction
        return _Cell(fit.outcome, f"evicted {seconds} s", [f"evicted after {seconds} s by {taint}"])
    reasons = [*map(condition, fit.doubts), *map(reason, fit.blockers)]
    return _Cell(fit.outcome, fit.outcome.value, list(map(printable, reasons)))


def _list(row: _Row, names: list[str], width: int) -> Iterator[Line]:
    yield from wrapped(row.label, width)
    column = min(max(map(cell_len, names)), _LABEL_WIDTH) + 4
    for name, cell in zip(names, row.cells, strict=True):
        yield from _labelled(f"  {name}", column, [(cell.word, cell.style)], width)
        for text in cell.reasons:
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
        if notes := _grouped([cell.reasons for cell in row.cells]):
            yield from ([], *wrapped(row.label, width))
        for text, indexes in notes.items():
            pools = ", ".join(names[index] for index in indexes)
            yield from wrapped(f"{pools}: {text}", width, "  ", "    ")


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


def _pad(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))
