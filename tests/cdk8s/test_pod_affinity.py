"""`colocate`, `separate` and `assign`, for workloads of any origin."""

import cdk8s
import cdk8s_plus_34 as kplus
import pytest
from constructs import Construct
from constructs_support import deployment, raw, specs
from support import at, manifest, nest

from cdk8s_tolerations import Scheduling, SchedulingWarning, TolerationsError

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
HOSTNAME = {"topologyKey": "kubernetes.io/hostname"}


def labelled(kind, name, **fields):
    document = manifest(kind, name, **fields)
    (document if kind == "Pod" else document["spec"]["template"]).setdefault("metadata", {})[
        "labels"
    ] = {"app": name}
    return document


def selectors(spec, affinity="podAffinity"):
    return [
        term["labelSelector"]
        for term in spec.get("affinity", {}).get(affinity, {}).get(REQUIRED, [])
    ]


@pytest.mark.parametrize(
    ("pods", "selector"),
    [
        ({"app": "db"}, {"matchLabels": {"app": "db"}}),
        (
            "app=db,tier in (a,b),!canary",
            {
                "matchExpressions": [
                    {"key": "tier", "operator": "In", "values": ["a", "b"]},
                    {"key": "canary", "operator": "DoesNotExist"},
                ],
                "matchLabels": {"app": "db"},
            },
        ),
    ],
)
def test_labels_and_text_become_a_term_that_is_added_once(pods, selector):
    chart = cdk8s.Testing.chart()
    Scheduling.of(raw(chart, manifest())).colocate(pods)
    Scheduling.of(chart).colocate(pods)
    assert at(specs(chart)["web"], f"affinity.podAffinity.{REQUIRED}") == [
        {"labelSelector": selector} | HOSTNAME
    ]


def test_a_wider_scope_passes_over_the_pods_that_it_names_and_daemon_sets():
    chart = cdk8s.Testing.chart()
    database = raw(chart, labelled("StatefulSet", "db"))
    raw(chart, manifest("CronJob", "backup"))
    raw(chart, manifest("DaemonSet", "agent"))
    Scheduling.of(chart).colocate(database)
    assert {name: selectors(spec) for name, spec in specs(chart).items()} == {
        "db": [],
        "backup": [{"matchLabels": {"app": "db"}}],
        "agent": [],
    }
    Scheduling.of(database).separate(database, topology="zone")
    assert selectors(specs(chart)["db"], "podAntiAffinity") == [{"matchLabels": {"app": "db"}}]


def test_a_call_that_meets_only_the_pods_that_it_names_warns():
    chart = cdk8s.Testing.chart()
    raw(chart, labelled("Pod", "db"))
    Scheduling.of(chart).colocate({"app": "db"})
    with pytest.warns(SchedulingWarning, match=r"changed nothing.*\[test/db\]"):
        chart.to_json()


def test_a_construct_of_another_chart_serves_when_one_chart_is_rendered_and_is_left_as_it_was():
    def database_in(app):
        return deployment(cdk8s.Chart(app, "data", namespace="data"), "db", spread=True)

    app, untouched = cdk8s.App(), cdk8s.App()
    chart, database = cdk8s.Chart(app, "jobs"), database_in(app)
    Scheduling.of(raw(chart, manifest("Job", "backup"))).colocate(database)
    (term,) = at(specs(chart)["backup"], f"affinity.podAffinity.{REQUIRED}")
    (expected,) = cdk8s.Chart.of(database_in(untouched)).to_json()
    assert cdk8s.Chart.of(database).to_json() == [expected]
    assert (
        term == {"labelSelector": expected["spec"]["selector"], "namespaces": ["data"]} | HOSTNAME
    )


@pytest.mark.parametrize(
    ("documents", "why"),
    [
        ([], "holds 0 pod specs"),
        ([labelled("Pod", "a"), labelled("Pod", "b")], "holds 2 pod specs"),
        ([manifest("Pod", "a")], "have no labels"),
    ],
)
def test_a_construct_that_is_not_one_labelled_workload_fails_the_synth(documents, why):
    chart = cdk8s.Testing.chart()
    group = Construct(chart, "group")
    for document in documents:
        raw(group, document)
    Scheduling.of(raw(chart, manifest())).colocate(group)
    with pytest.raises(RuntimeError, match=rf"\[test/web\].*\[test/group\] {why}"):
        chart.to_json()


def test_separate_reaches_a_rollout_and_warns_of_the_rest():
    chart = cdk8s.Testing.chart()
    selector = {"matchLabels": {"app": "web"}}
    head = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "metadata": {"name": "web"}}
    raw(chart, head | {"spec": {"selector": selector} | nest("template.spec", {"containers": []})})
    raw(
        chart,
        {
            "apiVersion": "postgresql.cnpg.io/v1",
            "kind": "Cluster",
            "metadata": {"name": "db"},
            "spec": {"instances": 2},
        },
    )
    raw(chart, manifest("Job", "bare"))
    Scheduling.of(chart).separate()
    with pytest.warns(SchedulingWarning) as caught:
        rollout, *_ = chart.to_json()
    assert selectors(rollout["spec"]["template"]["spec"], "podAntiAffinity") == [selector]
    other_kind, no_labels = (str(warning.message) for warning in caught)
    assert "left [test/db] untouched, since it takes only a built-in kind" in other_kind
    assert "left [test/bare] untouched, whose pods have no label" in no_labels


def test_to_require_both_beside_and_apart_fails():
    chart = cdk8s.Testing.chart()
    Scheduling.of(raw(chart, manifest())).colocate("app=db").separate("app=db")
    with pytest.raises(RuntimeError, match="podAffinity requires the opposite"):
        chart.to_json()


def test_the_nearest_assign_wins_and_another_node_of_the_workloads_own_fails():
    chart = cdk8s.Testing.chart()
    Scheduling.of(raw(chart, manifest())).assign("near")
    raw(chart, manifest(name="other"))
    raw(chart, manifest("DaemonSet", "agent"))
    Scheduling.of(chart).assign("far")
    assert [spec.get("nodeName") for spec in specs(chart).values()] == ["near", "far", None]
    raw(chart, manifest(name="fixed", nodeName="own"))
    with pytest.raises(RuntimeError, match=r'\[test/fixed\].*its nodeName is "own"'):
        chart.to_json()


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda of: of.colocate(None), "Give a workload"),
        (lambda of: of.colocate({}), "has no labels"),
        (lambda of: of.colocate("spot:NoSchedule"), "looks like a taint"),
        (lambda of: of.colocate("size>3"), "List the values"),
        (lambda of: of.colocate(deployment(cdk8s.Testing.chart())), "is not inside"),
        (lambda of: of.separate("zone"), 'Give topology="zone"'),
        (lambda of: of.separate(kplus.Topology.ZONE), "Give a workload"),
        (lambda of: of.separate(weight=0), "from 1 to 100"),
        (lambda of: of.separate(topology="host"), "Write one of"),
        (lambda of: of.spread(), r"separate\(\) here"),
        (lambda of: of.assign("Node_1"), "lower case"),
        (lambda of: of.assign({"pool": "a"}), r"use pin\(\)"),
        (lambda of: of.assign("a").assign("b"), "Drop one call"),
    ],
)
def test_a_wrong_argument_raises_at_the_call_with_the_remedy(call, remedy):
    with pytest.raises(TolerationsError, match=remedy):
        call(Scheduling.of(cdk8s.Testing.chart()))
