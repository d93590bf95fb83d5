import cdk8s
import cdk8s_plus_34 as kplus
import pytest
from constructs_support import deployment, raw, specs
from support import manifest

from cdk8s_tolerations import NodePool, PlacementCheck, Scheduling, SchedulingWarning

ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
SELECTOR = {"matchLabels": {"app": "web"}}


def with_selector(kind="Deployment", name="web", selector=SELECTOR, **fields):
    document = manifest(kind, name, **fields)
    document["spec"]["selector"] = selector
    return document


def constraints(chart):
    return {
        each["metadata"]["name"]: each["spec"]["template"]["spec"].get("topologySpreadConstraints")
        for each in chart.to_json()
    }


def test_it_counts_the_workloads_own_pods_of_one_revision_on_nodes_that_it_can_use():
    chart = cdk8s.Testing.chart()
    for name in ("web", "api"):
        deployment(chart, name)
    Scheduling.of(chart).spread("zone", kplus.Topology.HOSTNAME, max_skew=2, required=True)
    for document in chart.to_json():
        assert document["spec"]["template"]["spec"]["topologySpreadConstraints"] == [
            {
                "labelSelector": document["spec"]["selector"],
                "matchLabelKeys": ["pod-template-hash"],
                "maxSkew": 2,
                "nodeTaintsPolicy": "Honor",
                "topologyKey": key,
                "whenUnsatisfiable": "DoNotSchedule",
            }
            for key in (ZONE, HOST)
        ]
    assert "&" not in chart.node.root.synth_yaml()  # no anchor for the selector's copies


def test_it_reaches_four_kinds_and_passes_over_the_rest():
    chart = cdk8s.Testing.chart()
    for kind in ("StatefulSet", "ReplicaSet", "DaemonSet", "Job"):
        raw(chart, with_selector(kind, kind))
    raw(
        chart,
        with_selector(name="Rollout") | {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"},
    )
    hashed = {"matchExpressions": [{"key": "pod-template-hash", "operator": "Exists"}]}
    raw(chart, with_selector(name="hashed", selector=hashed))
    Scheduling.of(chart).spread("example.com/rack")
    found = {name: each[0] for name, each in constraints(chart).items() if each}
    assert list(found) == ["StatefulSet", "ReplicaSet", "Rollout", "hashed"]
    assert {each["whenUnsatisfiable"] for each in found.values()} == {"ScheduleAnyway"}
    assert not any("matchLabelKeys" in each for each in found.values())


def test_for_one_key_the_workloads_own_wins_and_then_the_nearest_call():
    chart, own = cdk8s.Testing.chart(), {"topologyKey": ZONE, "maxSkew": 9}
    web = raw(chart, with_selector(topologySpreadConstraints=[own]))
    Scheduling.of(chart).spread("zone", "hostname", "region")
    Scheduling.of(web).spread("hostname", max_skew=3)
    first, *rest = constraints(chart)["web"]
    assert first == own
    assert [(each["topologyKey"], each["maxSkew"]) for each in rest] == [
        (HOST, 3),
        ("topology.kubernetes.io/region", 1),
    ]


@pytest.mark.parametrize(
    ("aim", "message"),
    [({"names": ["web"]}, "untouched.*takes only"), ({}, "no pod spec.*takes one of")],
)
def test_a_kind_that_cannot_be_spread_warns_if_it_is_named_or_all_there_is(aim, message):
    chart = cdk8s.Testing.chart()
    raw(chart, with_selector("Job"))
    Scheduling.of(chart).spread("zone", **aim)
    with pytest.warns(SchedulingWarning, match=message):
        assert constraints(chart) == {"web": None}


def test_a_workload_with_no_selector_fails():
    chart = cdk8s.Testing.chart()
    Scheduling.of(raw(chart, manifest())).spread("zone")
    with pytest.raises(RuntimeError, match=r"no spec.selector"):
        specs(chart)


def test_it_is_the_fix_for_cdk8s_pluss_anti_affinity_by_zone():
    zones = [{"key": ZONE, "operator": "In", "values": ["a", "b", "c"]}]

    def findings(fix=None, **props):
        app = cdk8s.Testing.app()
        deployment(cdk8s.Chart(app, "shop"), replicas=4, **props)
        if fix:
            eval(fix, {"Scheduling": Scheduling, "app": app})
        return (
            PlacementCheck(app, "check", pools=[NodePool("p", requirements=zones)])
            .report()
            .findings
        )

    (finding,) = findings(spread=True)
    fix = finding.message.rpartition(", then ")[2]
    assert (finding.rule, fix.startswith('Scheduling.of(app).spread("zone"')) == (
        "too-few-nodes",
        True,
    )
    assert findings(fix) == []
