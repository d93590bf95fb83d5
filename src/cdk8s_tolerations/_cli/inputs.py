"""Reads what the command line names and checks it. One bad file does not stop the others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from .._check.engine import Checker
from .._check.findings import NotJudged
from .._check.report import Report
from .._check.reservations import Reservation, read_reservations
from .._check.workload import Located
from .._documents.search import Search
from .._edits.policies.admitting import context_of
from .._pools.load import search_pools
from .._pools.pool import NodePool
from .._values.errors import TolerationsError, printable, show, within
from .._workloads.components import Kind
from .._workloads.registry import Kinds, read_entries
from .misspelt import misspelt_kinds
from .terminal import ProgressDisplay

_UNRENDERED = "Its templates are not rendered. Check the output of `helm template`."


class Inputs(ProgressDisplay):
    """Reads each set of paths once, however many states it is part of."""

    def __init__(
        self,
        custom_resources: Sequence[str],
        extended_resources: bool,
        exclude: Sequence[str],
        ignore: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._search = Search(exclude, self._show_reading)
        self.problems = self._search.problems
        """Why some of the input could not be used."""
        self.warnings = self._search.warnings
        self._pool_paths: tuple[str, ...] = ()
        self._checker = partial(Checker, ignore=ignore, extended_resources=extended_resources)
        self.pools = cache(self._pools)
        self.objects = cache(self._objects)
        entries: dict[str, Kind] = {}
        for file in custom_resources:
            with self.noting_problems():
                entries |= read_entries(file)
        self._kinds = Kinds(entries)

    def check(
        self, paths: tuple[str, ...], pools: Sequence[NodePool], kept: Sequence[Reservation] = ()
    ) -> Report:
        objects, checker = self.objects(paths), self._checker(pools)
        context = context_of([resource for resource, _ in objects], self._kinds)
        examined = checker.examine(objects, context, kept)
        report = checker.report(self.track("Checking", examined, len(objects)))
        charts = self._charts_at([*paths, *self._pool_paths])
        unrendered = [NotJudged("Chart", None, chart, _UNRENDERED) for chart in charts]
        return replace(report, not_judged=[*report.not_judged, *unrendered])

    def reservations(self, texts: Sequence[str], pools: Sequence[NodePool]) -> list[Reservation]:
        """Each text is `pool=namespace,namespace`."""
        owners: dict[str, list[str]] = {}
        with self.noting_problems(), within("--reserve"):
            for text in () if self.problems else texts:
                pool, equals, namespaces = text.rpartition("=")
                if not equals:
                    raise TolerationsError(f'{show(text)} has no "=". Write pool=namespace,other.')
                owners.setdefault(pool, []).extend(filter(None, namespaces.split(",")))
            return read_reservations(owners, pools)
        return []

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except TolerationsError as error:
            self.problems[str(error)] = None

    def _pools(self, paths: tuple[str, ...]) -> list[NodePool]:
        self._pool_paths = paths
        with self.noting_problems():
            return search_pools(paths, self._search)
        return []  # half of a cluster would give false errors

    def _objects(self, paths: tuple[str, ...]) -> list[Located]:
        files = {
            real_path: (file, path)
            for path in paths
            for real_path, file in self._search.files_at(path).items()
        }
        objects: list[Located] = []
        for file, path in files.values():
            with self.noting_problems():
                objects += self._search.objects_in(file, path)
        if not self.problems and not any(resource.is_manifest for resource, _ in objects):
            maker = "helm template" if self._charts_at(paths) else "cdk8s synth"
            self.problems[
                f"{printable(', '.join(paths))}: no manifest was found. Give YAML or JSON with "
                f"apiVersion and kind, such as what `{maker}` writes."
            ] = None
        self.problems |= dict.fromkeys(misspelt_kinds(objects, self._kinds))
        return objects

    def _charts_at(self, paths: Sequence[str]) -> list[str]:
        return sorted({chart for path in paths for chart in self._search.charts.get(path, ())})

    def _show_reading(self, file: str, share: float) -> None:
        self.update(f"Reading {printable(Path(file).name)}", share)
