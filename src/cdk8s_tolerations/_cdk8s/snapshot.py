"""Has each app's synth leave a snapshot for the command, which runs it under `--app`.

The package's root starts this where the command's variable is set. `python -m` this with a
program does the same for a program that may not import the package at all.
"""

import os
import runpy
import sys
import time
from collections import defaultdict
from pathlib import Path

import cdk8s

from .._check.snapshot import VARIABLE, AppSnapshot
from .bridge import bridge
from .outcome import describe_faults
from .placement_check import requests_in


def leave_snapshots(*, writes_files: bool = True) -> None:
    """The variable goes, so that this happens once."""
    folder = Path(os.environ.pop(VARIABLE))
    files: dict[cdk8s.App, Path] = defaultdict(lambda: folder / f"{time.time_ns()}.json")
    synth, synth_yaml = cdk8s.App.synth, cdk8s.App.synth_yaml

    def leave_snapshot(app: cdk8s.App) -> None:
        bridge().calls_of(app)  # it may have made no call
        plan = bridge().preview(app)
        checks = {request.path: request.within(plan.tree.paths) for request in requests_in(plan)}
        entries = {name: kind.written for name, kind in plan.kinds.entries.items()}
        snapshot = AppSnapshot(plan.resources, checks, entries, plan.kinds.pod_paths)
        files[app].write_text(snapshot.to_json(), "utf-8")

    def synth_with_snapshot(app: cdk8s.App) -> None:
        leave_snapshot(app)
        # The rest of an `app:` line may need the files. Any other folder is the project's own.
        if writes_files and Path(app.outdir) == Path(os.environ["CDK8S_OUTDIR"]):
            synth(app)

    def synth_yaml_with_snapshot(app: cdk8s.App) -> str:
        leave_snapshot(app)
        return synth_yaml(app)

    cdk8s.App.synth = synth_with_snapshot  # type: ignore[method-assign, assignment]
    cdk8s.App.synth_yaml = synth_yaml_with_snapshot  # type: ignore[method-assign, assignment]
    bridge().conclude = describe_faults  # a check fails nothing here


def _run(program: str) -> None:
    leave_snapshots(writes_files=False)
    sys.argv, sys.path[0] = [program], str(Path(program).parent)
    try:
        runpy.run_path(program, run_name="__main__")
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != program:
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)


if __name__ == "__main__":
    _run(sys.argv[1])
