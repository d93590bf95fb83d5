"""Reserved pools, and a strict check."""

import cdk8s
import pytest
from constructs_support import deployment, raw, written
from support import asking, exists, manifest

from cdk8s_tolerations import NodePool, PlacementCheck, Scheduling, TolerationsError, check

GENERAL = NodePool("general", labels={"pool": "general"})
GPU = NodePool("gpu", labels={"pool": "gpu"}, taints=["nvidia.com/gpu:NoSchedule"], platform="eks")
POOLS = [GENERAL, GPU]


def trespassers(report):
    return {
        finding.name: finding.severity
        for finding in report.findings
        if finding.rule == "reserved-pool"
    }


def test_certain_is_an_error_and_doubt_a_warning():
    tolerant = {"tolerations": GPU.tolerations}
    documents = [
        manifest(name="owner", metadata={"namespace": "ml"}, **tolerant),
        manifest(name="kept-off"),
        manifest(name="elsewhere", nodeSelector=GENERAL.selector, **tolerant),
        manifest("DaemonSet", "agent", **tolerant),
        manifest(name="vendor", tolerations=[exists()]),
        manifest(name="asks", containers=[asking({"nvidia.com/gpu": 1, "cpu": 1})]),
        manifest(name="unsure", nodeSelector={"a.io/b": "c"}, **tolerant),
        manifest(name="unseen", runtimeClassName="x"),
    ]
    found = trespassers(check(documents, POOLS, reserved={"gpu": ["ml"]}))
    assert found == {"vendor": "error", "asks": "error", "unsure": "warning", "unseen": "warning"}
    assert trespassers(check(documents, POOLS, reserved={"gpu": "default"})) == {"owner": "error"}


def test_only_the_ml_chart_may_land_on_the_gpus_and_the_fix_mends_a_vendor():
    app = cdk8s.Testing.app()
    placement = PlacementCheck(app, "placement", pools=POOLS)
    ml, shop = cdk8s.Chart(app, "ml"), cdk8s.Chart(app, "ml-shop")
    placement.reserve(GPU, ml).reserve("gpu", "kube-system")
    Scheduling.of(deployment(ml, "trainer")).pin(GPU)
    raw(shop, manifest(name="vendor", tolerations=[exists("nvidia.com/gpu")]))
    (finding,) = placement.report().findings
    assert "reserved for namespace kube-system, [ml]." in finding.message
    with pytest.raises(RuntimeError, match="reserved-pool  Deployment vendor"):
        app.synth()
    eval(finding.message.partition("manifest, ")[2], {"Scheduling": Scheduling, "app": app})
    assert placement.report().findings == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gpus", "ml"], 'The pools are "general", "gpu".'),
        ([NodePool("other"), "ml"], 'no pool "other"'),
        ([GPU, "ML team"], "not the name of a namespace"),
        ([GPU, 5], "not a construct"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(TolerationsError, match=message):
        PlacementCheck(cdk8s.Testing.app(), "placement", pools=POOLS).reserve(*arguments)


def test_a_strict_check_fails_on_a_warning_but_not_on_what_is_not_judged(tmp_path, capsys):
    app = cdk8s.App(outdir=str(tmp_path))
    chart = cdk8s.Chart(app, "shop")
    PlacementCheck(app, "placement", pools=POOLS, strict=True)
    raw(
        chart,
        {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "a"}},
    )
    agent = raw(chart, manifest("DaemonSet"))
    with pytest.raises(
        RuntimeError, match=r"found 1 warning, and it is strict:\nwarning  daemonset-gap"
    ):
        app.synth()
    assert (written(tmp_path), "daemonset-gap" in capsys.readouterr().err) == ({}, False)
    Scheduling.of(agent).tolerate(GPU.tolerations)
    app.synth()
    assert "not judged  Application a" in capsys.readouterr().err
