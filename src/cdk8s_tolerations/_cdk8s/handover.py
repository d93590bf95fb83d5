"""`python -m` this with a program and a file: what its apps would synthesize goes to that file."""

import pickle
import runpy
import sys
from pathlib import Path

import cdk8s

from .._check.run import AppSnapshot
from .._scheduling.planning import Plan
from .bridge import bridge
from .outcome import describe_faults
from .placement_check import requests_in


def main(program: str, output: str) -> None:
    apps: dict[cdk8s.App, Plan] = {}
    synth_yaml = cdk8s.App.synth_yaml

    def hand_over(app: cdk8s.App) -> None:
        bridge().calls_of(app)  # it may have made no call
        apps[app] = bridge().preview(app)

    def hand_over_and_render(app: cdk8s.App) -> str:
        hand_over(app)
        return synth_yaml(app)

    cdk8s.App.synth = hand_over  # type: ignore[method-assign, assignment]
    cdk8s.App.synth_yaml = hand_over_and_render  # type: ignore[method-assign, assignment]
    bridge().conclude = describe_faults  # a check fails nothing here
    sys.argv, sys.path[0] = [program], str(Path(program).parent)
    try:
        runpy.run_path(program, run_name="__main__")
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != program:
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)
    finally:  # it may end with sys.exit(0)
        if apps:
            Path(output).write_bytes(pickle.dumps(_as_one(list(apps.values()))))


def _as_one(apps: list[Plan]) -> AppSnapshot:
    """Of several apps, the paths begin with `app1`, `app2` and so on."""
    whole = AppSnapshot([], {}, {}, [])
    for number, plan in enumerate(apps, start=1):
        root = f"app{number}/" if len(apps) > 1 else ""
        paths = {
            scope_calls: f"{root}{path}".rstrip("/")
            for scope_calls, path in plan.tree.paths.items()
        }
        for resource in plan.resources:
            resource.construct_path = f"{root}{resource.construct_path}"
            resource.origin = root.rstrip("/") or None
        for request in requests_in(plan):
            scope = f"{root}{request.check.scope}".rstrip("/")
            whole.checks[root + request.path] = request.within(paths)._replace(scope=scope)
        whole.resources.extend(plan.resources)
        whole.entries.update({name: kind.written for name, kind in plan.kinds.entries.items()})
        whole.pod_paths.extend(plan.kinds.pod_paths)
    return whole


if __name__ == "__main__":
    main(*sys.argv[1:])
