"""An app's first call, made during its synth, takes effect or fails. It is never dropped."""

import subprocess
import sys

import cdk8s
import jsii
import pytest
from constructs import IValidation
from constructs_support import deployment, written

from cdk8s_tolerations import NodePool, PlacementCheck, Scheduling

BY_OBJECT = cdk8s.YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE
REMEDY = "Call Scheduling.of(app) before the synth starts."


@jsii.implements(IValidation)
@jsii.implements(cdk8s.IAnyProducer)
class Once:
    def __init__(self, action):
        self._actions = [action]

    def produce(self):
        while self._actions:
            self._actions.pop()()

    def validate(self):
        self.produce()
        return []


@pytest.fixture
def loaded():
    Scheduling.of(cdk8s.Testing.app())


@pytest.mark.usefixtures("loaded")
@pytest.mark.parametrize("layout", cdk8s.YamlOutputType)
def test_from_a_validation_once_the_bridge_is_loaded(layout, tmp_path):
    def synth(first_call):
        app = cdk8s.App(outdir=str(tmp_path), yaml_output_type=layout)
        deployment(cdk8s.Chart(app, "shop"))
        app.node.add_validation(Once(lambda: first_call(app)))
        app.synth()

    pools = [NodePool("db", taints=["db:NoSchedule"])]
    with pytest.raises(RuntimeError, match="PlacementCheck found 1 error"):
        synth(lambda app: PlacementCheck(app, "placement", pools=pools))
    assert written(tmp_path) == {}
    synth(lambda app: Scheduling.of(app).tolerate("new"))
    assert "key: new" in "".join(written(tmp_path).values())


@pytest.mark.usefixtures("loaded")
def test_while_an_object_is_written_and_then_in_time(tmp_path):
    app = cdk8s.App(outdir=str(tmp_path), yaml_output_type=BY_OBJECT)
    late = cdk8s.Lazy.any(Once(lambda: Scheduling.of(app).tolerate("new")))
    deployment(cdk8s.Chart(app, "shop")).metadata.add("lazy", late)
    with pytest.raises(RuntimeError, match="too late"):
        app.synth()
    Scheduling.of(app).tolerate("new")
    app.synth()
    assert "key: new" in "".join(written(tmp_path).values())


SCRIPT = """
import cdk8s, constructs, jsii
from cdk8s_tolerations import NodePool, PlacementCheck, Scheduling

@jsii.implements(constructs.IValidation)
class Late:
    def validate(self):
        {call}
        return []

pools = [NodePool("db", taints=["db:NoSchedule"])]
app = cdk8s.App(outdir="dist", yaml_output_type=cdk8s.YamlOutputType.{layout})
chart = cdk8s.Chart(app, "shop")
pod = cdk8s.ApiObject(chart, "web", api_version="v1", kind="Pod", metadata=dict(name="web"))
pod.add_json_patch(cdk8s.JsonPatch.add("/spec", dict(containers=[dict(name="a", image="a")])))
app.node.add_validation(Late())
{synth}
"""
TOLERATE = 'Scheduling.of(app).tolerate("new")'
CHECK = 'app.node.try_find_child("p") or PlacementCheck(app, "p", pools=pools)'


@pytest.mark.parametrize(
    ("layout", "call", "synth", "failure"),
    [
        ("FILE_PER_APP", TOLERATE, "app.synth()", None),
        ("FILE_PER_CHART", TOLERATE, "app.synth()", None),
        ("FILE_PER_RESOURCE", TOLERATE, "app.synth()", None),
        ("FILE_PER_CHART", CHECK, "app.synth()", "PlacementCheck found 1 error"),
        ("FILE_PER_CHART", TOLERATE, "chart.to_json()", REMEDY),
        (BY_OBJECT.name, TOLERATE, "print(app.synth_yaml())", None),
        (BY_OBJECT.name, TOLERATE, "app.synth()", REMEDY),
        (BY_OBJECT.name, CHECK, "app.synth()", REMEDY),
        (BY_OBJECT.name, TOLERATE, "Scheduling.of(app); app.synth()", None),
    ],
)
def test_from_a_validation_in_a_new_process(layout, call, synth, failure, tmp_path):
    command = [sys.executable, "-c", SCRIPT.format(layout=layout, call=call, synth=synth)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    output = done.stdout + "".join(written(tmp_path).values())
    if failure:
        assert (done.returncode, output) == (1, "")
        assert failure in done.stderr
    else:
        assert done.returncode == 0, done.stderr
        assert "key: new" in output
