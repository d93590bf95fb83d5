"""Reads what the command line names and checks it. One bad file does not stop the others."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from .._check.engine import Checker
from .._check.report import Report
from .._check.reservations import Reservation, read_reservations
from .._check.workload import Located
from .._documents.files import STANDARD_INPUT, read_file
from .._documents.folders import Listing, files_in
from .._edits.policies.admitting import context_of
from .._pools.load import read_pools
from .._pools.pool import NodePool
from .._values.errors import TolerationsError, printable, show, within
from .._workloads.components import Kind
from .._workloads.registry import Kinds, read_entries
from .misspelt import misspelt_kinds
from .terminal import ProgressDisplay


class Inputs(ProgressDisplay):
    """Reads each set of paths once, however many states it is part of."""

    def __init__(
        self, custom_resources: Sequence[str], extended_resources: bool, ignore: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.problems: dict[str, None] = {}
        """Why some of the input could not be used."""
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
        return checker.report(self.track("Checking", examined, len(objects)))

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

    def _pools(self, files: tuple[str, ...]) -> list[NodePool]:
        with self.noting_problems():
            return read_pools(files, self._show_reading)
        return []  # half of a cluster would give false errors

    def _objects(self, paths: tuple[str, ...]) -> list[Located]:
        files, unreadable = _listing(paths)
        objects = []
        for file in files:
            try:
                parsed = read_file(file, partial(self._show_reading, file))
            except TolerationsError as error:
                unreadable.append(str(error))
            else:
                objects += [(resource, parsed) for resource in parsed.resources()]
        if not unreadable and not any(resource.is_manifest for resource, _ in objects):
            unreadable.append(
                f"{printable(', '.join(paths))}: no manifest was found. Give YAML or JSON with "
                "apiVersion and kind, such as what `cdk8s synth` writes."
            )
        self.problems |= dict.fromkeys([*unreadable, *misspelt_kinds(objects, self._kinds)])
        return objects

    def _show_reading(self, file: str, share: float) -> None:
        self.update(f"Reading {printable(Path(file).name)}", share)


def _listing(paths: Sequence[str]) -> Listing:
    """The files that the paths name, each once. One that is named outright may be a pipe."""
    files, problems = [], []
    for path in paths:
        if path != STANDARD_INPUT and os.path.isdir(path):  # noqa: PTH112 - it never raises
            listing = files_in(path)
            files += listing.files
            problems += listing.problems
        else:
            files.append(path)
    return Listing(list({os.path.realpath(file): file for file in files}.values()), problems)
