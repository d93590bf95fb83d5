"""Runs a cdk8s app in a process of its own, so that the command itself needs no Node."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .._check.snapshot import VARIABLE, AppSnapshot
from .._manifests.files import read_file
from .._manifests.resource import dig
from .._values.errors import TolerationsError, printable, within

_LINES_OF_A_FAILURE = 30
_PYTHON = re.compile(r"(^|[\s/])python[0-9.]*\s")
_SETTINGS = "cdk8s.yaml"


class App(NamedTuple):
    name: str
    folder: Path
    """Where it runs."""
    command: str | list[str]
    """The line for a shell, as `cdk8s synth` runs it, or a program and its arguments."""
    output: Path
    """The project's own output folder."""

    @staticmethod
    def at(given: str) -> "App":
        """`given` is a program, a `cdk8s.yaml`, or a folder that has one."""
        path, name = Path(given).resolve(), printable(given)
        path = path / _SETTINGS if path.is_dir() else path
        if not path.is_file():
            raise TolerationsError(
                f"{name} is not a file, nor a folder with a {_SETTINGS}. Give one of those, "
                "or the program that calls app.synth()."
            )
        if path.suffix.lower() not in (".yaml", ".yml"):
            folder = next((one for one in path.parents if (one / _SETTINGS).is_file()), path.parent)
            command = [sys.executable, "-m", "cdk8s_tolerations._cdk8s.snapshot", str(path)]
            return App(name, folder, command, folder / "dist")
        settings = next(filter(None, read_file(str(path)).documents), None)
        line, output = dig(settings, "app"), dig(settings, "output")
        if not isinstance(line, str) or not line.strip():
            raise TolerationsError(
                f'{printable(str(path))} has no app. Write "app: python main.py".'
            )
        return App(name, path.parent, line, path.parent / str(output or "dist"))

    def run(self, scratch: Path, other: "App | None" = None) -> AppSnapshot | None:
        """`None` for an app that leaves only YAML, in `scratch / "dist"`.

        `other` is the app that it is compared with. What it prints is shown only if it fails.
        """
        snapshots, receipt = scratch / "snapshots", scratch / "receipt"
        snapshots.mkdir()
        variables = {
            "CDK8S_OUTDIR": str(scratch / "dist"),
            "PYTHONDONTWRITEBYTECODE": "1",
            VARIABLE: str(snapshots),
        }
        own_root, other_root = _checkouts(self.folder, other.folder if other else self.folder)
        if own_root != other_root:
            first = [str(Path(__file__).with_name("own_checkout")), os.environ.get("PYTHONPATH")]
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, first))
            variables["CDK8S_TOLERATIONS_CHECKOUTS"] = json.dumps(
                [own_root, other_root, receipt], default=str
            )
        with _left_as_it_was(self, scratch / "kept"):
            done = subprocess.run(
                self.command,
                shell=isinstance(self.command, str),
                cwd=self.folder,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                check=False,
            )
        if done.returncode:
            last = (done.stderr or done.stdout).splitlines()[-_LINES_OF_A_FAILURE:]
            heading = f"{self.name} failed with status {done.returncode}:"
            raise TolerationsError("\n  ".join([heading, *map(printable, last)]))
        with within(self.name):
            apps = [
                AppSnapshot.from_json(one.read_text("utf-8")) for one in sorted(snapshots.iterdir())
            ]
        is_python = apps or _PYTHON.search(str(self.command))
        if own_root != other_root and is_python and not receipt.exists():
            raise TolerationsError(
                f"{self.name} may have imported the other checkout's code, since its Python "
                "ignores PYTHONPATH. Run it without -E, -I or -S, and add to that variable."
            )
        if not apps and not any((scratch / "dist").glob("*")):
            raise TolerationsError(
                f"{self.name} ended without a synth into CDK8S_OUTDIR. "
                "Have it call app.synth(), on an App that is given no outdir."
            )
        return AppSnapshot.joined(apps) if apps else None


def _checkouts(one: Path, other: Path) -> tuple[Path, Path]:
    """The top of each folder's checkout. Outside git, it is where the two paths start to differ."""
    first, second = (
        next((top for top in (path, *path.parents) if (top / ".git").exists()), None)
        for path in (one, other)
    )
    if first and second and first != second:
        return first, second
    while one != other and one.name == other.name:
        one, other = one.parent, other.parent
    return one, other


@contextmanager
def _left_as_it_was(app: App, copy: Path) -> Iterator[None]:
    """An `app:` line may name its output folder outright, or empty it."""
    is_only_for_output = not app.folder.is_relative_to(app.output.resolve())

    def files() -> dict[Path, int]:
        found = app.output.rglob("*") if is_only_for_output else app.output.glob("*.k8s.yaml")
        return {file: file.stat().st_mtime_ns for file in found if file.is_file()}

    before = files()
    copy.mkdir()
    for number, file in enumerate(before):
        shutil.copy2(file, copy / str(number))
    try:
        yield
    finally:
        after = files()
        for file in after.keys() - before.keys():
            file.unlink()
        for number, file in enumerate(before):
            if after.get(file) != before[file]:
                file.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(copy / str(number), file)
