"""What a failed synth prints, in a process of its own."""

import os
import subprocess
import sys

import pytest
from support import CDK8S

APP = """
import sys, warnings, cdk8s
from cdk8s_tolerations import NodePool, PlacementCheck, Scheduling, SchedulingWarning

class Overriding(cdk8s.Chart):
    def to_json(self):
        return super().to_json()

app = cdk8s.App()
chart = Overriding(app, "shop")
pod = cdk8s.ApiObject(chart, "web", api_version="v1", kind="Pod", metadata={"name": "web"})
pod.add_json_patch(cdk8s.JsonPatch.add("/spec", {"containers": [{"name": "a", "image": "a"}]}))
"""
CHECK = 'placement = PlacementCheck(app, "p", pools=[NodePool("db", taints=["db:NoSchedule"])])\n'
FAULT = 'Scheduling.of(app).tolerate("a", kinds=["Pods"])\n'
WARNING = (
    'warnings.simplefilter("error", SchedulingWarning)\nScheduling.of(app).revoke("missing")\n'
)
FINDING = "does not tolerate db:NoSchedule"
QUIET = os.environ | {"JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION": "1"}


def run(folder, code, command=(sys.executable, "main.py")):
    (folder / "main.py").write_text(APP + code)
    return subprocess.run(
        command, cwd=folder, env=QUIET, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("code", "heading", "detail"),
    [
        (CHECK + "app.synth()", "PlacementCheck found 1 error:", FINDING),
        (CHECK + "cdk8s.Testing.synth(chart)", "PlacementCheck found 1 error:", FINDING),
        (FAULT + "app.synth_yaml()", "Scheduling failed with 1 fault:", 'Did you mean "Pod"'),
        (CHECK + FAULT + "placement.report()", "Scheduling failed with 1 fault:", '"Pods"'),
        (WARNING + "app.synth()", "revoke() on [app]", "matched nothing"),
    ],
    ids=["finding", "through an override", "fault", "fault in a report", "warning made an error"],
)
def test_it_is_said_once_with_no_frame(code, heading, detail, tmp_path):
    done = run(tmp_path, code)
    assert done.returncode == 1
    assert f"\nRuntimeError: {heading}" in f"\n{done.stderr}"
    assert done.stderr.count(detail) == 1
    assert [word for word in ("Traceback", "jsii", ".js:") if word in done.stderr] == []


def test_under_the_cdk8s_command(tmp_path):
    (tmp_path / "cdk8s.yaml").write_text(f"language: python\napp: {sys.executable} main.py\n")
    done = run(tmp_path, CHECK + "app.synth()", [CDK8S, "synth", "--no-check-upgrade"])
    # The command goes on to say, with a trace of its own, that the app exited with 1.
    from_the_app, found, _ = done.stderr.partition("Error: command ")
    assert (done.returncode, bool(found), done.stderr.count(FINDING)) == (1, True, 1)
    assert [word for word in ("Traceback", "jsii", ".js:") if word in from_the_app] == []


def test_it_can_be_caught_and_a_later_error_keeps_its_traceback(tmp_path):
    code = """
try:
    app.synth()
except RuntimeError as error:
    print(type(error).__name__, error)
raise RuntimeError("something else")
"""
    done = run(tmp_path, CHECK + code)
    assert done.stdout.startswith("RuntimeError ")
    assert FINDING in done.stdout
    assert 'main.py", line' in done.stderr
    assert done.stderr.endswith("RuntimeError: something else\n")


def test_a_programs_own_hook_still_hears_of_it(tmp_path):
    hook = 'sys.excepthook = lambda kind, error, _: print("heard", kind.__name__, error)\n'
    done = run(tmp_path, CHECK + hook + "app.synth()")
    assert done.stdout.startswith("heard RuntimeError PlacementCheck found 1 error:")
