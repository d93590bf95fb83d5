"""An edit that would hide what is there fails, and a call that reaches nothing says so."""

import pytest
from scheduling_support import App, custom
from support import exists, nest

from cdk8s_tolerations import NodePool, SchedulingWarning, TolerationsError, check

GPU = NodePool("gpu", labels={"pool": "gpu"})
WIDGET = "example.com/v1/Widget"


def template_and_run(**own):
    steps = [{"name": name, "container": {"image": "app"}} for name in ("train", "report")]
    template = custom("argoproj.io/v1alpha1/WorkflowTemplate", {"templates": steps}, "template")
    spec = {"workflowTemplateRef": {"name": "template"}, **own}
    return App(template, custom("argoproj.io/v1alpha1/Workflow", spec, "run"))


@pytest.mark.parametrize("scope", [None, "template"])
@pytest.mark.parametrize(
    ("own", "call"),
    [
        ({"tolerations": [exists("own")]}, lambda of: of.tolerate("a", sites=["train"])),
        ({"nodeSelector": {"disk": "ssd"}}, lambda of: of.pin(GPU, sites=["train"])),
    ],
)
def test_a_templates_site_may_not_hide_the_fields_of_a_workflow_that_runs_it(own, call, scope):
    call((app := template_and_run(**own)).of(scope))
    with pytest.raises(
        RuntimeError, match=r"\[test/run\] spec.templates\[0\]: .*would lose (own|disk=ssd)"
    ):
        app.synth()
    call((app := template_and_run()).of(scope))
    assert next(iter(own)) in app.synth()[0]["spec"]["templates"][0]


@pytest.mark.parametrize("has_text", [True, False])
def test_a_values_object_may_not_hide_argo_cds_values(has_text):
    helm = {"values": "replicas: 2"} if has_text else {}
    app = App(custom("argoproj.io/v1alpha1/Application", nest("source.helm", helm)))
    app.of().pin(GPU).add_pod_path("argoproj.io/Application", "spec.source?.helm.valuesObject")
    if has_text:
        with pytest.raises(RuntimeError, match=r"spec\.source\.helm: a valuesObject would hide"):
            app.synth()
    else:
        assert app.synth()[0]["spec"] == nest("source.helm.valuesObject", GPU.pod_fields())


@pytest.mark.parametrize(
    ("kind", "spec", "said"),
    [
        ("example.com/Widget", {"pods": {}}, "no pod template"),
        ("example.com/Widget", {"pod": "text"}, "no pod template"),
        ("example.com/WIDGET", {"pod": {}}, "another case"),
    ],
)
def test_an_entry_that_leads_nowhere_warns(kind, spec, said):
    app = App(custom(WIDGET, spec))
    app.of().add_custom_resources({kind: {"pods": [{"path": "spec.pod"}]}}).tolerate("a")
    with pytest.warns(SchedulingWarning, match=said):
        app.synth()


def chain(*pairs):
    rows = [{"path": f"spec.{child}", "inherits": [f"spec.{parent}"]} for child, parent in pairs]
    return {"example.com/Widget": {"pods": rows}}


def test_a_site_inherits_what_its_parent_does():
    widget = custom(WIDGET, {"a": {}, "b": {}, "c": GPU.pod_fields()})
    pools = [GPU, NodePool("general", labels={"pool": "general"})]
    report = check([widget], pools, custom_resources=chain("ab", "bc"))
    assert report.pools_for("it", site="a") == ["gpu"]


def test_a_circle_of_inherits_is_refused():
    with pytest.raises(TolerationsError, match=r'inherits leads to "spec\.a"'):
        check([], custom_resources=chain("ab", "ba"))
