"""Pods that a call cannot get to are warned of, and a call that cannot be carried out fails."""

import pytest
from scheduling_support import App, custom
from support import exists, manifest, nest

from cdk8s_tolerations import NodePool, SchedulingWarning

DB = NodePool("db", labels={"pool": "db"}, taints=["db:NoSchedule"])
DRAGONFLY = "dragonflydb.io/v1alpha1/Dragonfly"


@pytest.mark.parametrize(
    ("name", "spec", "why"),
    [
        (DRAGONFLY, {"nodeSelector": {"pool": "web"}}, "wants pool=web"),
        (DRAGONFLY, {"nodeSelector": "web"}, "not a mapping"),
        ("nvidia.com/v1/ClusterPolicy", nest("daemonsets.tolerations", [exists("a")]), "pinned"),
        (
            "install.istio.io/v1alpha1/IstioOperator",
            {"components": {"pilot": {"k8s": {}}, "ingressGateways": [{"k8s": {}}]}},
            "pilot.k8s: .*would not get the pool's tolerations",
        ),
    ],
)
def test_a_pin_that_cannot_be_carried_out_fails_for_every_kind(name, spec, why):
    app = App(custom(name, spec))
    app.of().pin(DB, names=["it"])
    with pytest.raises(RuntimeError, match=rf"\[test/it\] .*{why}"):
        app.synth()


def test_one_bad_list_fails_the_synth():
    spec = {"vmselect": {}, "vmstorage": {"tolerations": "all"}}
    app = App(custom("operator.victoriametrics.com/v1beta1/VMCluster", spec))
    app.of().tolerate("new").pin(DB)
    with pytest.raises(RuntimeError, match=r"spec.vmstorage.tolerations: .* is not a list"):
        app.synth()


def test_a_daemon_set_beside_other_pods_is_not_pinned_and_they_are():
    spec = {"mode": "daemonset", "targetAllocator": {"enabled": True}}
    app = App(custom("opentelemetry.io/v1beta1/OpenTelemetryCollector", spec))
    app.of().pin(DB)
    (collector,) = app.synth()
    assert "nodeSelector" not in collector["spec"]
    assert collector["spec"]["targetAllocator"]["nodeSelector"] == DB.selector


@pytest.mark.parametrize(
    ("name", "spec", "message"),
    [
        ("helm.toolkit.fluxcd.io/v2/HelmRelease", {}, "no pod spec.*where they are defined"),
        ("argoproj.io/v1alpha1/Application", {}, "no pod spec.*where they are defined"),
        ("example.com/v1/Widget", {"agent": {"tolerations": []}}, 'add_pod_path.*"spec.agent"'),
        (
            "ray.io/v1/RayJob",
            nest("rayClusterSpec.headGroupSpec.template.spec", {}),
            "only some of the pods.*write spec.submitterPodTemplate.spec",
        ),
    ],
)
def test_pods_out_of_reach_are_warned_of_until_they_are_excluded(name, spec, message):
    app = App(custom(name, spec), manifest())
    scheduling = app.of().tolerate("new").tolerate("newer")
    with pytest.warns(SchedulingWarning, match=message) as caught:
        app.synth()
    assert len(caught) == 1
    scheduling.exclude("it")
    assert app.synth()[0]["spec"] == spec  # a warning would be an error here
