"""From the paths that a user gives to the objects in them, and to what had to be left out."""

import errno
import os
import re
import stat
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from .._values.errors import TolerationsError, printable
from .files import STANDARD_INPUT, mentions, read_file, unreadable
from .parsed import Parsed, fault_of
from .resource import Resource, resources_in

POOL_MARKS = re.compile(
    rb"kind[\"']?: *[\"']?(NodePool|ClusterConfig|InstanceGroup|Node)\b"
    rb"|\b(pools|nodePools|autopilot|machineType|nodegroup(Name)?|osType|vmSize"
    rb"|fargateProfile(Name)?|agentPoolProfiles|node(Taints|Labels)|format_version)[\"']? *:"
)
# Only these matter in a file that is broken.
_MARKS = re.compile(rb"(?i:apiVersion)|" + POOL_MARKS.pattern)

_SUFFIXES = (".json", ".yaml", ".yml")
_BYPRODUCTS = ("._*", ".#*")  # a file's metadata as macOS copies it, and Emacs's lock on a file
_TOOLS_FOLDERS = (".git", ".terraform", ".terragrunt-cache", "node_modules", "site-packages")
_TEMPLATE = re.compile(rb"\{\{.*\}\}")


class Search:
    """One bad file does not stop the others. Each message is noted once.

    `on_progress` hears what share of which file is done.
    """

    def __init__(
        self,
        excluded: Sequence[str] = (),
        on_progress: Callable[[str, float], None] = lambda _file, _share: None,
    ) -> None:
        self.excluded = excluded
        self.problems: dict[str, None] = {}
        """Why a workload or a pool may be missing."""
        self.warnings: dict[str, None] = {}
        self.not_judged: dict[str, str] = {}
        """The files that are templates, in whole or in part, each with the reason."""
        self.left_out: set[str] = set()
        """The files that could not be used whole."""
        self.charts: dict[str, list[str]] = {}
        """The folders of the Helm charts at each path."""
        self._on_progress = on_progress
        self._in_folders: dict[str, Parsed | None] = {}

    def files_at(self, path: str, skipped: Sequence[str] = ()) -> dict[str, str]:
        """By their real paths. One that is named outright may be a pipe."""
        if is_excluded(path, self.excluded):
            return {}
        if path == STANDARD_INPUT or not os.path.isdir(path):  # noqa: PTH112 - it never raises
            return {os.path.realpath(path): path}
        files, problems, self.charts[path] = files_in(path, skipped, self.excluded)
        self.problems |= dict.fromkeys(problems)
        return {os.path.realpath(file): file for file in files}

    def objects_in(self, file: str, path: str) -> Iterator[tuple[Resource, Parsed]]:
        """Raises only for a file that is itself the `path`, and was not found in a folder."""
        parsed = self._read(file) if file == path else self._read_in_folder(file)
        if parsed is None:
            return
        for document in parsed.documents:
            for resource in resources_in(document):
                resource.origin = parsed.name
                if fault := fault_of(resource, document, parsed):
                    self.problems[f"{printable(str(parsed.name))}: {fault}"] = None
                else:
                    yield resource, parsed

    @contextmanager
    def skip_file_on_error(self, file: str | None) -> Iterator[None]:
        """Note an error and go on, if the file was found in a folder."""
        try:
            yield
        except TolerationsError as error:
            if not file or file not in self._in_folders:
                raise
            self.problems[str(error)] = None
            self.left_out.add(file)

    def pass_over(self, file: str, reason: str) -> None:
        """Warn of a file that is left out, unless nothing in it speaks of pools or manifests."""
        if mentions(file, _MARKS):
            self.left_out.add(file)
            self.warnings[f"passed over {printable(file)}: {reason}"] = None

    def _read(self, file: str) -> Parsed:
        return read_file(file, partial(self._on_progress, file))

    def _read_in_folder(self, file: str) -> Parsed | None:
        """One folder is often searched for both pools and manifests, and is parsed once."""
        if file not in self._in_folders:
            self._in_folders[file] = None
            try:
                self._in_folders[file] = self._read(file)
            except TolerationsError as error:
                self.left_out.add(file)
                if mentions(file, _TEMPLATE):
                    self.not_judged[file] = "It is a template. Check what it renders to."
                elif mentions(file, _MARKS):
                    self.problems[str(error)] = None
                else:
                    self.warnings[f"passed over {error}"] = None
        return self._in_folders[file]


class Listing(NamedTuple):
    files: list[str]
    problems: list[str]
    """A message for each folder or link that may hold more, and cannot be read."""
    charts: list[str]
    """The folders of the Helm charts, whose templates are not among the files."""


def files_in(folder: str, skipped: Sequence[str] = (), excluded: Sequence[str] = ()) -> Listing:
    """The regular files at any depth, sorted. Links are followed, and each folder is read once.

    `skipped` has globs for the names of files and folders to leave out, and `excluded` for paths.
    """
    files: list[Path] = []
    problems: list[str] = []
    charts: list[str] = []
    skipped = [*_BYPRODUCTS, *_TOOLS_FOLDERS, *skipped]
    visited: set[tuple[int, int]] = set()
    pending = deque([Path(folder)])
    while pending:
        path = pending.popleft()
        try:
            status = path.stat()
            if stat.S_ISREG(status.st_mode) and _is_document(path):
                files.append(path)
            elif stat.S_ISDIR(status.st_mode) and (status.st_dev, status.st_ino) not in visited:
                visited.add((status.st_dev, status.st_ino))
                is_chart = os.path.isfile(path / "Chart.yaml")  # noqa: PTH113 - it never raises
                # A chart's values have keys of its own: `spec` or `pools` there means nothing.
                for entry in _entries(path, [*skipped, "values*.*"] if is_chart else skipped):
                    if is_excluded(entry.path, excluded, folder) or _is_not_deployed(entry):
                        continue
                    if is_chart and entry.name == "templates":
                        charts.append(str(path))
                    else:
                        # Links wait for the rest, so that a folder goes by its own name if it can.
                        (pending.append if entry.is_symlink() else pending.appendleft)(Path(entry))
        except OSError as error:
            if _is_document(path) or _may_be_a_folder(path, error):
                problems.append(f"{printable(str(path))}: {unreadable(error)}")
    return Listing([str(file) for file in sorted(files)], sorted(problems), sorted(charts))


def is_excluded(path: str, globs: Sequence[str], folder: str = "") -> bool:
    """Whether a glob matches the end of the path, or all of it below the folder being searched."""
    for glob in map(PurePath, globs):
        for form in {str(glob), str(glob).replace("**/", "")} - {"."}:  # ** may be no folder at all
            is_below = bool(folder) and fnmatchcase(os.path.relpath(path, folder), form)
            if is_below or PurePath(path).match(form):
                return True
    return False


def _entries(folder: Path, skipped: Sequence[str]) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        by_name = sorted(entries, key=lambda entry: entry.name)
    return [one for one in by_name if not any(fnmatchcase(one.name, glob) for glob in skipped)]


def _is_not_deployed(entry: os.DirEntry[str]) -> bool:
    """cdk8s may write a folder for each chart, and a chart may have such a name."""
    return entry.name in ("vendor", "testdata") and not any(Path(entry).glob("*.k8s.yaml"))


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def _may_be_a_folder(path: Path, error: OSError) -> bool:
    if error.errno == errno.ENOENT:  # a broken link: only its name tells what it stood for
        return not path.suffix[1:].isalpha()
    return error.errno != errno.ELOOP  # a ring of links holds nothing
