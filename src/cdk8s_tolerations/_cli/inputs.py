"""Reads what the command line names. One bad file does not stop the others."""

import difflib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeAlias

from .._check.findings import NotJudged
from .._check.workload import Located, Reservation, read_reservations
from .._manifests.parsed import Parsed
from .._manifests.resource import Resource
from .._manifests.search import Search
from .._nodes.pool import NodePool, PoolFacts
from .._pools.load import definitions_among, search_pools
from .._values.errors import TolerationsError, printable, show, within
from .._workloads.built_in import BUILT_IN, kind_name
from .._workloads.registry import Kinds, is_custom, read_entries
from .._workloads.sections import Kind
from .terminal import ProgressDisplay

Paths: TypeAlias = tuple[str, ...]

_UNRENDERED = "Its templates are not rendered. Check the output of `helm template`."

_ONE_SLIP = 0.85  # "Jobs" is this like "Job", and no real kind is so like another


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

    def templates(self, paths: Sequence[str]) -> list[NotJudged]:
        """The Helm charts, and the files with placeholders, that were passed over there."""
        charts = {chart for path in paths for chart in self._search.charts.get(path, ())}
        files = self._search.not_judged.items()
        return [
            *(NotJudged("Chart", None, chart, _UNRENDERED) for chart in sorted(charts)),
            *(
                NotJudged("File", None, file, reason)
                for file, reason in files
                if any(map(Path(file).is_relative_to, paths))
            ),
        ]

    def pools_among(self, objects: Sequence[Located]) -> list[PoolFacts]:
        with self.noting_problems():
            return definitions_among([resource for resource, _ in objects], self._search)
        return []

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
            maker = "helm template" if self.templates(paths) else "cdk8s synth"
            self.problems[
                f"{printable(', '.join(paths))}: no manifest was found. Give YAML or JSON with "
                f"apiVersion and kind, such as what `{maker}` writes."
            ] = None
        self.problems |= dict.fromkeys(misspelt_kinds(objects, Kinds(self.entries)))
        return objects

    def _show_reading(self, file: str, share: float) -> None:
        self.update(_reading(file), share)


@cache  # it is asked for each object of the file
def _reading(file: str) -> str:
    return f"Reading {printable(Path(file).name)}"


def misspelt_kinds(objects: Iterable[tuple[Resource, Parsed]], kinds: Kinds) -> Iterator[str]:
    """A message for each. They would otherwise pass as objects that hold no pod."""
    for resource, source in objects:
        if resource.is_manifest and (remedy := _remedy(resource.group_kind, kinds)):
            yield (
                f"{printable(str(source.name))}: line {source.line_of(resource)}: "
                f"{show(resource.api_version)} has no kind {show(resource.kind)}. {remedy}"
            )


@cache
def _remedy(group_kind: str, kinds: Kinds) -> str | None:
    group, _, kind = group_kind.rpartition("/")
    known = [*(kinds.names if is_custom(group) else BUILT_IN), "node.k8s.io/RuntimeClass", "List"]
    if kind_name(group_kind) in known or group_kind in kinds:
        return None
    if "." in group:  # anyone may add kinds to such a group, so only the case is surely wrong
        meant = [name for name in known if name.lower() == f"{group}/{kind.lower()}"]
        return f"Did you mean {show(meant[0].rpartition('/')[2])}?" if meant else None
    if kind in BUILT_IN:
        return f"Did you mean apiVersion {show(_api_version(kind))}?"
    if kind.endswith("List"):  # one with no items
        return None
    built_in = {name.lower(): name for name in known if "/" not in name}
    plain = unicodedata.normalize("NFKC", kind).strip().lower()
    meant = difflib.get_close_matches(plain, built_in, n=1, cutoff=_ONE_SLIP)
    return f"Did you mean {show(built_in[meant[0]])}?" if meant else None


def _api_version(kind: str) -> str:
    groups = (f"{group}/" for group in ("apps", "batch") if kind_name(f"{group}/{kind}") == kind)
    return f"{next(groups, '')}v1"
