"""Runs a cdk8s program in a process of its own, so that the command itself needs no Node."""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from .._check.run import AppSnapshot
from .._values.errors import TolerationsError, printable

_LINES_OF_A_FAILURE = 30


def run_app(file: str) -> AppSnapshot:
    """What it prints is shown only if it fails."""
    program, name = Path(file).absolute(), printable(file)
    if not program.is_file():
        raise TolerationsError(f"{name} is not a file. Give the program that calls app.synth().")
    projects = (folder for folder in program.parents if (folder / "cdk8s.yaml").is_file())
    with TemporaryDirectory() as folder:
        output = Path(folder, "handover")
        done = subprocess.run(
            [sys.executable, "-B", "-m", "cdk8s_tolerations._cdk8s.handover", program, output],
            cwd=next(projects, program.parent),
            env=os.environ | {"CDK8S_OUTDIR": str(Path(folder, "dist"))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode:
            last = (done.stderr or done.stdout).splitlines()[-_LINES_OF_A_FAILURE:]
            heading = f"{name} failed with status {done.returncode}:"
            raise TolerationsError("\n  ".join([heading, *map(printable, last)]))
        if not output.exists():
            raise TolerationsError(f"{name} ended without a synth. Have it call app.synth().")
        handover: AppSnapshot = pickle.loads(output.read_bytes())
    return handover
