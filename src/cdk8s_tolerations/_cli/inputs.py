"""Reads what the command line names. One bad file does not stop the others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeAlias

from .._check.findings import NotJudged
from .._check.reservations import Reservation, read_reservations
from .._check.workload import Located
from .._manifests.search import Search
from .._nodes.pool import NodePool
from .._pools.load import search_pools
from .._values.errors import TolerationsError, printable, show, within
from .._workloads.registry import Kinds, read_entries
from .._workloads.sections import Kind
from .misspelt import misspelt_kinds
from .terminal import ProgressDisplay

Paths: TypeAlias = tuple[str, ...]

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
        self.ignore, self.extended_resources = ignore, extended_resources
        self.pools = cache(self._pools)
        self.objects = cache(self._objects)
        self.entries: dict[str, Kind] = {}
        for file in custom_resources:
            with self.noting_problems():
                self.entries |= read_entries(file)

    def charts(self, paths: Sequence[str]) -> list[NotJudged]:
        """The Helm charts that were passed over there."""
        charts = {chart for path in paths for chart in self._search.charts.get(path, ())}
        return [NotJudged("Chart", None, chart, _UNRENDERED) for chart in sorted(charts)]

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

    def _pools(self, paths: Paths) -> list[NodePool]:
        with self.noting_problems():
            return search_pools(paths, self._search)
        return []  # half of a cluster would give false errors

    def _objects(self, paths: Paths) -> list[Located]:
        files = {
            real_path: (file, path)
            for path in paths
            for real_path, file in self._search.files_at(path).items()
        }
        objects: list[Located] = []
        for file, path in files.values():
            with self.noting_problems():
                if file.endswith(".py"):
                    raise TolerationsError(
                        f"{printable(file)} is a program. Give it as --app or --base-app."
                    )
                objects += self._search.objects_in(file, path)
        if not self.problems and not any(resource.is_manifest for resource, _ in objects):
            maker = "helm template" if self.charts(paths) else "cdk8s synth"
            self.problems[
                f"{printable(', '.join(paths))}: no manifest was found. Give YAML or JSON with "
                f"apiVersion and kind, such as what `{maker}` writes."
            ] = None
        self.problems |= dict.fromkeys(misspelt_kinds(objects, Kinds(self.entries)))
        return objects

    def _show_reading(self, file: str, share: float) -> None:
        self.update(f"Reading {printable(Path(file).name)}", share)
