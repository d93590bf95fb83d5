"""The YAML and JSON files in a folder."""

import errno
import os
import stat
from collections import deque
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import NamedTuple

from .._values.errors import printable

_SUFFIXES = (".json", ".yaml", ".yml")
_BYPRODUCTS = ("._*", ".#*")  # a file's metadata as macOS copies it, and Emacs's lock on a file
_TOOLS_FOLDERS = (".git", ".terraform", ".terragrunt-cache", "node_modules", "site-packages")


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
                    if is_excluded(entry.path, excluded, folder):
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


def unreadable(error: OSError) -> str:
    remedy = "its permissions" if isinstance(error, PermissionError) else "the path"
    return f"cannot be read: {error.strerror}. Check {remedy}."


def _entries(folder: Path, skipped: Sequence[str]) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        by_name = sorted(entries, key=lambda entry: entry.name)
    return [one for one in by_name if not any(fnmatchcase(one.name, glob) for glob in skipped)]


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def _may_be_a_folder(path: Path, error: OSError) -> bool:
    if error.errno == errno.ENOENT:  # a broken link: only its name tells what it stood for
        return not path.suffix[1:].isalpha()
    return error.errno != errno.ELOOP  # a ring of links holds nothing
