"""One call reaches every workload, and changes nothing else."""

import cdk8s
import cdk8s_plus_34 as kplus
import pytest
import yaml
from cdk8s_plus_34 import k8s
from constructs import Construct
from constructs_support import CONTAINERS, deployment, keys, raw, specs
from support import KINDS, exists, manifest, pod_spec

from cdk8s_tolerations import (
    NodePool,
    PlacementCheck,
    Scheduling,
    Toleration,
    TolerationScope,
    TolerationsError,
)

NO_EXECUTE = kplus.TaintEffect.NO_EXECUTE
NUMERIC = NodePool("racks", labels={"rack": "0X1F"})


def include(chart, tmp_path, documents):
    (tmp_path / "vendor.yaml").write_text(yaml.safe_dump_all(documents))
    return cdk8s.Include(chart, "vendor", url=str(tmp_path / "vendor.yaml"))


def test_every_built_in_kind_raw_included_and_in_a_list(tmp_path):
    chart = cdk8s.Testing.chart()
    Scheduling.of(chart).tolerate("new")
    documents = [manifest(kind, kind.lower(), tolerations=[exists("own")]) for kind in KINDS]
    for document in documents:
        raw(chart, document)
    inner = {"apiVersion": "v1", "kind": "List", "items": documents}
    include(chart, tmp_path, [*documents, inner | {"items": [inner]}])
    *plain, listed = chart.to_json()
    found = [pod_spec(document)["tolerations"] for document in plain + listed["items"][0]["items"]]
    assert found == [[exists("own"), exists("new")]] * (3 * len(KINDS))


def test_an_included_custom_resource(tmp_path):
    chart = cdk8s.Testing.chart()
    head = {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster", "metadata": {"name": "db"}}
    Scheduling.of(include(chart, tmp_path, [head | {"spec": {"instances": 3}}])).tolerate("new")
    expected = {"affinity": {"tolerations": [exists("new")]}, "instances": 3}
    assert chart.to_json() == [head | {"spec": expected}]


def test_cdk8s_plus_workloads_and_generated_classes():
    chart = cdk8s.Testing.chart()
    scope = TolerationScope(chart, "scope", tolerations=["new"])
    for kind in (kplus.Pod, kplus.Deployment, kplus.DaemonSet, kplus.Job):
        kind(scope, kind.__name__, containers=CONTAINERS)
    kplus.CronJob(scope, "cron", containers=CONTAINERS, schedule=cdk8s.Cron.daily())
    kplus.StatefulSet(scope, "set", containers=[kplus.ContainerProps(image="app", port_number=80)])
    template = k8s.PodTemplateSpec(spec=k8s.PodSpec(containers=[k8s.Container(name="app")]))
    k8s.KubePodTemplate(scope, "template", template=template)
    k8s.KubeReplicaSet(scope, "rs", spec=k8s.ReplicaSetSpec(selector={}, template=template))
    k8s.KubeReplicationController(
        scope, "rc", spec=k8s.ReplicationControllerSpec(template=template)
    )
    workloads = [document for document in chart.to_json() if document["kind"] != "Service"]
    assert {document["kind"]: pod_spec(document)["tolerations"] for document in workloads} == {
        kind: [exists("new")] for kind in KINDS
    }


def test_a_call_stays_inside_its_scope_and_its_app():
    chart, elsewhere = cdk8s.Testing.chart(), cdk8s.Testing.chart()
    Scheduling.of(deployment(chart, "web")).tolerate("new")
    deployment(chart, "web-two")
    deployment(elsewhere, "web")
    assert keys(chart) == {"web": ["new"], "web-two": []}
    assert keys(elsewhere) == {"web": []}


def test_what_only_looks_like_a_workload_is_left_alone():
    chart = cdk8s.Testing.chart()
    head = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "launcher"}}
    untouched = [
        head | {"data": {"pod.yaml": "spec: {containers: [{name: task, image: task}]}"}},
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "patch"}, "spec": {}},
    ]
    for document in [*untouched, manifest()]:
        raw(chart, document)
    Scheduling.of(chart).tolerate("new")
    assert chart.to_json()[:2] == untouched


def test_a_users_patches_and_cdk8s_plus_calls_are_kept_whenever_they_are_made():
    chart = cdk8s.Testing.chart()
    web = deployment(chart)
    Scheduling.of(chart).tolerate("ours")
    assert keys(chart) == {"web": ["ours"]}
    web.scheduling.tolerate(kplus.Node.tainted(*map(kplus.NodeTaintQuery.exists, ["gone", "plus"])))
    assert keys(chart) == {"web": ["gone", "plus", "ours"]}
    path = "/spec/template/spec/tolerations"
    cdk8s.ApiObject.of(web).add_json_patch(
        cdk8s.JsonPatch.add(f"{path}/-", exists("patched")), cdk8s.JsonPatch.remove(f"{path}/0")
    )
    assert keys(chart) == {"web": ["plus", "patched", "ours"]}


def synth_with(tolerate):
    app = cdk8s.Testing.app()
    web = deployment(cdk8s.Chart(app, "shop"), spread=True)
    web.add_volume(kplus.Volume.from_empty_dir(web, "scratch", "scratch"))
    tolerate(web)
    return app.synth_yaml()


def test_the_bytes_are_those_of_cdk8s_plus():
    minute = cdk8s.Duration.minutes(1)
    queries = [
        kplus.NodeTaintQuery.is_("a", "true", effect=NO_EXECUTE, evict_after=minute),
        kplus.NodeTaintQuery.is_("b", ""),
        kplus.NodeTaintQuery.exists("c", effect=kplus.TaintEffect.NO_SCHEDULE),
        kplus.NodeTaintQuery.any(),
    ]
    values = [
        Toleration.is_("a", "true", effect=NO_EXECUTE, evict_after=minute),
        Toleration.is_("b", ""),
        Toleration.exists("c", effect="NoSchedule"),
        Toleration.any(),
    ]
    tainted = kplus.Node.tainted(*queries)
    expected = synth_with(lambda web: web.scheduling.tolerate(tainted))
    assert expected.index("tolerations:") < expected.index("volumes:")
    for items in (values, queries, tainted):
        assert synth_with(lambda web, items=items: Scheduling.of(web).tolerate(items)) == expected


def test_of_adds_nothing_to_the_tree_and_knows_a_construct_by_any_proxy():
    chart = cdk8s.Testing.chart()
    assert Scheduling.of(chart) is Scheduling.of(chart)
    chart.node.set_context("still", "possible")
    assert chart.node.children == []
    web = deployment(chart)
    assert Scheduling.of(web.node.default_child) is Scheduling.of(cdk8s.ApiObject.of(web))
    scope = TolerationScope(chart, "scope")
    assert (scope.scheduling, scope.tolerations, scope.pool) == (Scheduling.of(scope), [], None)


def test_calls_go_with_their_construct_even_if_its_path_is_used_again():
    chart = cdk8s.Testing.chart()
    deployment(TolerationScope(chart, "scope", tolerations=["old"]))
    chart.node.try_remove_child("scope")
    deployment(Construct(chart, "scope"))
    assert "tolerations" not in specs(chart)["web"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda chart: Scheduling.of("chart"), "not a construct"),
        (lambda chart: Scheduling.of(chart).tolerate({"key": "k", "valeu": "v"}), '"valeu"'),
        (lambda chart: Scheduling.of(chart).tolerate("k", kinds=[]), "kinds is empty"),
        (lambda chart: Scheduling.of(chart).exclude(cdk8s.Testing.chart()), "is not inside"),
        (lambda chart: Scheduling.of(chart).add_pod_path("Widget", "spec"), "group and kind"),
        (
            lambda chart: Scheduling.of(chart).add_pod_path("apps/Deployment", "spec"),
            "not a custom",
        ),
        (lambda chart: Scheduling.of(chart).add_pod_path("a.io/W", "spec?.*"), "path="),
        (lambda chart: Scheduling.of(chart).add_pod_path("a.io/W", "/spec/pod"), "path="),
        (lambda chart: Scheduling.of(chart).add_pod_path("a.io/W", "spec.tolerations"), '"spec"'),
        (lambda chart: TolerationScope(chart, "scope", tolerations=["a b"]), "not a valid key"),
        (lambda chart: TolerationScope(chart, "scope", tolerations=["a=0X1F"]), "without quotes"),
        (lambda chart: TolerationScope(chart, "scope", pool=NodePool("bare")), "no selector"),
        (lambda chart: TolerationScope(chart, "scope", pool=NUMERIC), "without quotes"),
        (lambda chart: PlacementCheck(chart, "check", pools=["gpu"]), "not a pool"),
        (lambda chart: PlacementCheck(chart, "check", pools=[NUMERIC] * 2), "Two pools"),
        (lambda chart: PlacementCheck(chart, "check", ignore=["nope"]), "no rule"),
        (lambda chart: PlacementCheck("chart", "check"), "not a construct"),
    ],
)
def test_bad_input_raises_at_the_call_and_leaves_nothing_behind(call, message):
    chart = cdk8s.Testing.chart()
    with pytest.raises(TolerationsError, match=message):
        call(chart)
    assert (chart.node.children, chart.to_json()) == ([], [])
