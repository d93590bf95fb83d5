import gc
import re
import weakref

import cdk8s
import pytest
from constructs import Construct
from constructs_support import deployment, raw, written
from support import ROOT, exists, manifest, nest

from cdk8s_tolerations import (
    NodePool,
    PlacementCheck,
    Scheduling,
    SchedulingWarning,
    TolerationsError,
)

GENERAL = NodePool("general", labels={"pool": "general"})
DB = NodePool("db", labels={"pool": "db"}, taints=["db:NoSchedule"])


def test_an_error_fails_the_synth_and_the_suggested_code_mends_it(tmp_path):
    app = cdk8s.App(outdir=str(tmp_path))
    PlacementCheck(app, "placement", pools=[DB])
    deployment(cdk8s.Chart(app, "shop"))
    with pytest.raises(
        RuntimeError, match=r"unschedulable  Deployment web  \(shop/web/Res"
    ) as caught:
        app.synth()
    assert written(tmp_path) == {}
    eval(re.search(r"fix +(.*)", str(caught.value))[1], {"Scheduling": Scheduling, "app": app})
    app.synth()
    assert "key: db" in "".join(written(tmp_path).values())


def test_it_changes_no_byte_and_warns_once_on_standard_error(capsys):
    def synth(checks):
        app = cdk8s.Testing.app()
        chart = cdk8s.Chart(app, "one")
        raw(chart, manifest("DaemonSet"))
        deployment(cdk8s.Chart(app, "two"), spread=True)
        for scope in (app, chart)[:checks]:
            PlacementCheck(scope, "placement", pools=[GENERAL, DB])
        return app.synth_yaml()

    assert synth(checks=2) == synth(checks=0)
    captured = capsys.readouterr()
    assert (captured.out, captured.err.count("daemonset-gap")) == ("", 1)


def test_it_judges_its_own_scope_with_the_runtime_classes_of_the_whole_app():
    app = cdk8s.Testing.app()
    checked, other = cdk8s.Chart(app, "checked"), cdk8s.Chart(app, "other")
    head = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "rc"}}
    raw(other, head | {"scheduling": {"nodeSelector": DB.selector, "tolerations": DB.tolerations}})
    raw(other, manifest(nodeSelector={"pool": "none"}))
    sandboxed = raw(checked, manifest(runtimeClassName="rc"))
    placement = PlacementCheck(checked, "placement", pools=[GENERAL, DB])
    assert placement.pools_for(sandboxed) == ["db"]
    assert "RuntimeClass" in app.synth_yaml()


def test_a_check_with_nothing_in_its_scope_says_so():
    app = cdk8s.Testing.app()
    deployment(cdk8s.Chart(app, "shop"))
    PlacementCheck(cdk8s.Chart(app, "checks"), "placement", pools=[DB])
    with pytest.warns(SchedulingWarning, match=r"no object at or below \[checks\]"):
        app.synth()


def test_the_fix_for_an_included_workload_names_that_one_object():
    chart = cdk8s.Testing.chart()
    cdk8s.Include(chart, "vendor", url=str(ROOT / "examples" / "shop" / "log-agent.yaml"))
    (finding,) = PlacementCheck(chart, "placement", pools=[DB]).report().findings
    assert finding.message.endswith(
        '.tolerate("db:NoSchedule", kinds=["DaemonSet"], names=["default/log-agent"])'
    )


def test_report_does_not_raise_and_ignore_silences_one_rule_for_one_construct():
    chart = cdk8s.Testing.chart()
    vendor = Construct(chart, "vendor")
    raw(vendor, manifest(name="theirs", tolerations=[exists(effect="NoExecute")]))
    ours = deployment(chart, "ours")
    placement = PlacementCheck(chart, "placement", pools=[DB])
    report = placement.ignore(vendor, "unschedulable", reason="Never deployed here.").report()
    assert [
        (finding.rule, finding.construct_path, finding.file) for finding in report.findings
    ] == [
        ("blanket-toleration", "test/vendor/theirs", None),
        ("unschedulable", "test/ours/Resource", None),
    ]
    assert report.silenced == 1
    Scheduling.of(ours).pin(DB)
    assert placement.pools_for(ours) == ["db"]


def test_it_looks_where_add_pod_path_points_and_goes_when_it_is_removed():
    chart = cdk8s.Testing.chart()
    head = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}}
    raw(chart, head | nest("spec.tolerations", [{"value": True}]))
    Scheduling.of(chart).add_pod_path("example.com/Widget", "spec")
    PlacementCheck(chart, "placement")
    with pytest.raises(RuntimeError, match="invalid-toleration"):
        chart.to_json()
    chart.node.try_remove_child("placement")
    assert len(chart.to_json()) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda placement, chart: placement.ignore(chart, "nope", reason="x"), "no rule"),
        (lambda placement, chart: placement.ignore(chart, "near-miss", reason=" "), "Say why"),
        (lambda placement, chart: placement.pools_for(chart), "2 workloads"),
        (lambda placement, chart: placement.pools_for(placement), "holds no workload"),
        (lambda placement, chart: placement.pools_for(chart.node.root), "is not inside"),
    ],
)
def test_refusals(call, message):
    chart = cdk8s.Testing.chart()
    deployment(chart, "one")
    deployment(chart, "two")
    with pytest.raises(TolerationsError, match=message):
        call(PlacementCheck(chart, "placement"), chart)


def test_rules_to_ignore_hold_at_every_synth_even_from_an_iterator():
    chart = cdk8s.Testing.chart()
    deployment(chart)
    placement = PlacementCheck(chart, "placement", pools=iter([DB]), ignore=iter(["unschedulable"]))
    assert [placement.report().silenced for _ in range(2)] == [1, 1]


def test_apps_that_load_equal_pools_keep_one_copy():
    def load_and_synth():
        chart, pool = cdk8s.Testing.chart(), NodePool("loaded-again")
        deployment(chart)
        assert PlacementCheck(chart, "placement", pools=[pool]).pools == [pool]
        chart.to_json()
        return weakref.ref(pool)

    copies = [load_and_synth() for _ in range(3)]
    gc.collect()
    assert [copy() is not None for copy in copies] == [True, False, False]


@pytest.mark.parametrize("in_each_chart", [True, False])
def test_of_two_runtime_classes_with_one_name_the_nearest_counts(in_each_chart):
    app = cdk8s.Testing.app()
    head = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "kata"}}
    workloads = {}
    for pool in (DB, GENERAL):
        chart = cdk8s.Chart(app, pool.name)
        scheduling = {"nodeSelector": pool.selector, "tolerations": pool.tolerations}
        raw(chart, head | {"scheduling": scheduling})
        workloads[pool.name] = raw(chart, manifest(runtimeClassName="kata"))
    for name, workload in workloads.items():
        scope = workload.chart if in_each_chart else app
        assert PlacementCheck(scope, f"check-{name}", pools=[DB, GENERAL]).pools_for(workload) == [
            name
        ]
