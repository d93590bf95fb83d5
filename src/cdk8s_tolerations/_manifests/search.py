"""From the paths that a user gives to the objects in them, and to what had to be left out."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from .._values.errors import TolerationsError, printable
from .files import STANDARD_INPUT, mentions, read_file
from .folders import files_in, is_excluded
from .malformed import fault_of
from .parsed import Parsed
from .resource import Resource, resources_in

# What a manifest says, or one of the formats of pools. Only these matter in a file that is broken.
_MARKS = re.compile(
    rb"(?i:apiVersion)|\b(pools|nodePools|autopilot|machineType|nodegroup(Name)?|osType|vmSize"
    rb"|fargateProfile(Name)?|agentPoolProfiles|node(Taints|Labels)|format_version)[\"']? *:"
)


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
    def costing_only(self, file: str | None) -> Iterator[None]:
        """Note an error and go on, if the file was found in a folder."""
        try:
            yield
        except TolerationsError as error:
            if file not in self._in_folders:
                raise
            self.problems[str(error)] = None

    def pass_over(self, file: str, reason: str) -> None:
        """Warn of a file that is left out, unless nothing in it speaks of pools or manifests."""
        if mentions(file, _MARKS):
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
                if mentions(file, _MARKS):
                    self.problems[str(error)] = None
                else:
                    self.warnings[f"passed over {error}"] = None
        return self._in_folders[file]
