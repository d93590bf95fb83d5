"""A call takes effect, or says that it did not."""

from base64 import b64encode

import pytest
from scheduling_support import App, custom, tainted_pools
from support import affinity, at, exists, manifest, nest, pod_spec

from cdk8s_tolerations import SchedulingWarning, check, presets

A, B = tainted_pools("a", "b")
RELEASE, APPLICATION = "helm.toolkit.fluxcd.io/v2/HelmRelease", "argoproj.io/v1alpha1/Application"


def warnings_of(app):
    with pytest.warns(SchedulingWarning) as caught:
        app.synth()
    return [str(warning.message) for warning in caught]


def ceph():
    return App(custom("ceph.rook.io/v1/CephCluster", {"storage": {"useAllNodes": True}}))


def test_a_plain_pin_beside_one_with_sites_writes_the_top_and_one_leaf():
    app = ceph()
    app.of().pin(A).pin(B, sites=["mon"])
    assert at(app.synth()[0], "spec.placement") == {
        name: affinity([("pool", "In", pool.name)]) | {"tolerations": pool.tolerations}
        for name, pool in {"all": A, "mon": B}.items()
    }


def test_two_pins_that_rook_would_and_fail_and_say_what_to_write():
    app = ceph()
    app.of().pin(A).pin(B, sites=["osd"])
    with pytest.raises(RuntimeError, match=r"osd: .*would inherit pin\(\).*Give that call sites="):
        app.synth()


def test_to_name_a_shared_section_is_to_name_all_that_inherit_from_it():
    named, plain = ceph(), ceph()
    named.of().pin(A, sites=["all"])
    plain.of().pin(A)
    assert named.synth() == plain.synth()


def test_a_task_of_a_pipeline_run_answers_to_its_name():
    tasks = [{"pipelineTaskName": name, "podTemplate": {}} for name in ("train", "report")]
    app = App(custom("tekton.dev/v1/PipelineRun", {"taskRunSpecs": tasks}))
    app.of().pin(A).pin(B, sites=["train"])
    assert app.synth()[0]["spec"] == {
        "taskRunSpecs": [tasks[0] | {"podTemplate": B.pod_fields()}, tasks[1]],
        "taskRunTemplate": {"podTemplate": A.pod_fields()},
    }


def test_a_selector_that_an_override_empties_does_not_let_the_workflows_through():
    train = {"name": "train", "container": {}, "nodeSelector": {"pool": "a"}}
    spec = {"nodeSelector": {"disk": "hdd"}, "templates": [train]}
    app = App(custom("argoproj.io/v1alpha1/Workflow", spec))
    app.of().attract({"pool": "b"}, override=True).tolerate(B)
    assert check(app.synth(), [A, B]).pools_for("it") == ["b"]


def test_in_one_scope_the_more_precise_of_a_tolerate_and_a_revoke_wins():
    app = App(manifest(name="db"), manifest(name="web", tolerations=[exists("old")]))
    app.of().tolerate("spot").revoke("spot", names=["db"]).revoke("old").tolerate(
        "old", names=["db"]
    )
    assert [pod_spec(one)["tolerations"] for one in app.synth()] == [
        [exists("old")],
        [exists("spot")],
    ]


def test_each_argument_of_a_revoke_that_removes_nothing_warns_and_a_preset_is_one():
    app = App(manifest(tolerations=[exists("old")]), manifest(name="other"))
    app.of().revoke("old", ["gpu"], presets.SPOT)
    first, second = warnings_of(app)
    assert "matched nothing in [test/web], [test/other] for gpu." in first
    assert "for SPOT." in second


@pytest.mark.parametrize(
    "left", [exists(), exists(effect="NoExecute"), {"key": "spot", "value": "a"}]
)
def test_a_revoke_warns_of_a_pod_that_still_tolerates_but_not_of_a_daemon_set(left):
    agent = manifest("DaemonSet", "agent", tolerations=[left])
    app = App(manifest(tolerations=[exists("spot"), left]), agent)
    app.of().revoke("spot")
    (warning,) = warnings_of(app)
    assert "leaves [test/web] tolerating spot, by " in warning


def test_a_revoke_warns_of_a_narrower_entry_that_a_wider_call_adds():
    app = App(manifest(tolerations=[exists("spot")]))
    app.of().tolerate("spot=a:NoSchedule").revoke("spot", names=["web"])
    (warning,) = warnings_of(app)
    assert "tolerating spot, by spot=a:NoSchedule" in warning


@pytest.mark.parametrize("own", [{}, {"operator": "Equal", "value": "disk"}])
def test_a_toleration_behind_the_pods_own_seconds_names_the_entry_that_wins(own):
    app = App(manifest(tolerations=[exists("repair", "NoExecute", 5) | own]))
    app.of().tolerate("repair").tolerate("repair:NoSchedule", "other")
    (warning,) = warnings_of(app)
    assert ":NoExecute for 5 s comes before repair. Use tolerate(..., override=True)" in warning


@pytest.mark.parametrize(("skew", "action"), [(1, "ScheduleAnyway"), (3, "DoNotSchedule")])
def test_a_required_spread_behind_a_weaker_one_warns(skew, action):
    own = {"topologyKey": "rack", "maxSkew": skew, "whenUnsatisfiable": action}
    web = manifest(topologySpreadConstraints=[own])
    web["spec"]["selector"] = {"matchLabels": {"app": "web"}}
    app = App(web)
    app.of().spread("rack", required=True)
    (warning,) = warnings_of(app)
    assert "whose own constraint is weaker: rack with" in warning


def test_a_spread_lists_the_custom_resources_that_it_cannot_reach_once():
    database = custom("postgresql.cnpg.io/v1/Cluster", {}, "db")
    app = App(database, custom(RELEASE, {}, "dns"), manifest("Job"), custom("a.io/v1/Note", {}))
    app.of().spread("zone", "hostname")
    (warning,) = warnings_of(app)
    assert "left [test/db], [test/dns] untouched" in warning


VALUES = "tolerations: [{key: keep, operator: Exists}]"


@pytest.mark.parametrize(
    ("kind", "body", "source", "said"),
    [
        ("ConfigMap", {"data": {"values.yaml": VALUES}}, {}, 'ConfigMap "v" sets tolerations'),
        ("Secret", {"stringData": {"k": VALUES}}, {"valuesKey": "k"}, 'Secret "v"'),
        ("Secret", {"data": {"values.yaml": b64encode(VALUES.encode()).decode()}}, {}, "Secret"),
        (
            "Secret",
            {},
            {"targetPath": "nodeSelector.pool"},
            '"nodeSelector.pool" sets nodeSelector',
        ),
        ("ConfigMap", {"data": {"values.yaml": f"agent: {{{VALUES}}}"}}, {}, None),
    ],
)
def test_a_values_path_fails_where_values_from_sets_the_same_field(kind, body, source, said):
    other = {"apiVersion": "v1", "kind": kind, "metadata": {"name": "v"}} | body
    app = App(custom(RELEASE, {"valuesFrom": [{"kind": kind, "name": "v"} | source]}), other)
    app.of().add_pod_path("helm.toolkit.fluxcd.io/HelmRelease", "spec?.values").pin(A)
    if said:
        with pytest.raises(RuntimeError, match=rf"spec.valuesFrom\[0\]: {said}"):
            app.synth()
    else:
        assert app.synth()[0]["spec"]["values"] == A.pod_fields()


@pytest.mark.parametrize("name", ["nodeSelector.pool", "tolerations[0].key", "tolerationsNote"])
def test_a_values_path_fails_where_a_parameter_sets_the_same_field(name):
    app = App(custom(APPLICATION, nest("source.helm.parameters", [{"name": name, "value": "b"}])))
    app.of().add_pod_path("argoproj.io/Application", "spec.source?.helm.valuesObject").pin(A)
    if name == "tolerationsNote":
        assert at(app.synth()[0], "spec.source.helm.valuesObject") == A.pod_fields()
    else:
        with pytest.raises(RuntimeError, match=r"helm.parameters\[0\]: .* Move that into"):
            app.synth()


@pytest.mark.parametrize("needs_pods", [True, False])
def test_a_kind_whose_when_matches_nothing_is_out_of_reach_and_not_judged(needs_pods):
    pods = [{"path": "spec.pod", "when": {"enable": True}}]
    kinds = {"example.com/Widget": {"pods": pods, "needs_pods": needs_pods}}
    widget = custom("example.com/v1/Widget", {"pod": {"enabled": True}})
    assert len(check([widget], custom_resources=kinds).not_judged) == needs_pods
    app = App(widget, manifest())
    app.of().add_custom_resources(kinds).tolerate("gpu")
    if needs_pods:
        assert "`when`" in warnings_of(app)[0]
    else:
        assert app.synth()[0] == widget
