"""`python -m` this with a program and a file: what its apps would synthesize goes to that file."""

import pickle
import runpy
import sys
from pathlib import Path

import cdk8s

from .._edits.judging import Handover
from .bridge import bridge
from .outcome import describe_faults


def main(program: str, output: str) -> None:
    apps: dict[cdk8s.App, Handover] = {}
    synth_yaml = cdk8s.App.synth_yaml

    def hand_over(app: cdk8s.App) -> None:
        bridge().record_of(app)  # it may have made no call
        requests, plan = bridge().preview(app)
        entries = {name: kind.written for name, kind in plan.kinds.entries.items()}
        checks = {request.path: request.within(plan.tree) for request in requests}
        apps[app] = Handover(plan.resources, checks, entries, plan.kinds.pod_paths)

    def hand_over_and_render(app: cdk8s.App) -> str:
        hand_over(app)
        return synth_yaml(app)

    cdk8s.App.synth = hand_over  # type: ignore[method-assign, assignment]
    cdk8s.App.synth_yaml = hand_over_and_render  # type: ignore[method-assign, assignment]
    bridge().conclude = describe_faults  # a check fails nothing here
    sys.argv, sys.path[0] = [program], str(Path(program).parent)
    try:
        runpy.run_path(program, run_name="__main__")
    finally:  # it may end with sys.exit(0)
        Path(output).write_bytes(pickle.dumps(list(apps.values())))


if __name__ == "__main__":
    main(*sys.argv[1:])
