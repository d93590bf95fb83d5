"""`diff` never says "no change" when something that decides placement changed."""

import json
import random

import pytest
import yaml
from command_support import run, save
from markdown_it import MarkdownIt
from support import affinity, asking, eksctl, exists, karpenter_on, manifest, nest, node

from cdk8s_tolerations import NodePool, check
from cdk8s_tolerations._check.report import workloads_of
from cdk8s_tolerations._cli.changes import OF_COMPARISON
from cdk8s_tolerations._diff.comparison import State, compare

ZONE, GROUP = "topology.kubernetes.io/zone", "eks.amazonaws.com/nodegroup"
GENERAL = {"name": "general", "labels": {"pool": "general"}}
SPOT = {"name": "spot", "labels": {"pool": "spot"}}
WEB = manifest()
ON_SPOT = manifest(nodeSelector={"pool": "spot"})


def pools(*declared):
    return [{"pools": list(declared)}]


BOTH = pools(GENERAL, SPOT)


class Diff:
    """Each state is manifests, or those by file, and documents of pools."""

    def __init__(self, old, new=None, nodes=BOTH, new_nodes=None, flags=()):
        self.flags = ["new", "--nodes=new.yaml", "--base=old", "--base-nodes=old.yaml", *flags]
        self.states = {"old": (old, nodes), "new": (new or old, new_nodes or nodes)}

    def run(self, folder, *flags):
        for side, (files, nodes) in self.states.items():
            for stale in (folder / side).rglob("*.yaml"):
                stale.unlink()
            for name, documents in (files if type(files) is dict else {"a.yaml": files}).items():
                save(folder / side / name, *documents)
            save(folder / f"{side}.yaml", *nodes)
        result = run("diff", *self.flags, *flags)
        assert result.exit_code < 2, result.stderr
        return result


@pytest.fixture
def diff(tmp_path, monkeypatch):
    """The JSON, with the `lines` of the text and the `exit` code."""
    monkeypatch.chdir(tmp_path)

    def both(*states, **more):
        text = Diff(*states, **more).run(tmp_path)
        output = json.loads(Diff(*states, **more).run(tmp_path, "--format=json").stdout)
        return (
            output
            | {"lines": list(map(str.strip, text.stdout.splitlines()))}
            | {"exit": text.exit_code}
        )

    return both


def moves(output):
    return {one["name"]: (one["gains"], one["loses"]) for one in output["changes"]}


def evicted(output):
    return [eviction for change in output["changes"] for eviction in change["evicted"]]


def is_quiet(output):
    return len(output["lines"]) == 1 and "no change" in output["lines"][0]


def others(output):
    """The kinds that are only named as changed, where nothing else is said."""
    assert "nothing that was judged differs" in output["lines"][0]
    return [one["kind"] for one in output["other_changes"]]


def custom(api_version, kind, **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}, "spec": spec}


def release(**values):
    return custom("helm.toolkit.fluxcd.io/v2", "HelmRelease", values=values)


def application(**helm):
    return custom("argoproj.io/v1alpha1", "Application", source={"helm": helm})


def config(text, kind="ConfigMap"):
    field = "data" if kind == "ConfigMap" else "stringData"
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "x"}, field: {"values": text}}


def patching(pool):
    patch = f"- {{op: add, path: /spec/nodeSelector/pool, value: {pool}}}"
    return custom("kustomize.toolkit.fluxcd.io/v1", "Kustomization", patches=[{"patch": patch}])


def ray(**groups):
    workers = [
        {
            "groupName": name,
            "replicas": 1,
            "template": {"spec": WEB["spec"]["template"]["spec"] | fields},
        }
        for name, fields in groups.items()
    ]
    return custom("ray.io/v1", "RayCluster", workerGroupSpecs=workers)


def preferring(pool):
    term = {"matchExpressions": [{"key": "pool", "operator": "In", "values": [pool]}]}
    path = "nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution"
    return nest(path, [{"weight": 100, "preference": term}])


def runtime_class(*tolerations):
    head = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "safe"}}
    return head | {"handler": "safe", "scheduling": {"tolerations": list(tolerations)}}


def spread(skew):
    return [{"topologyKey": ZONE, "maxSkew": skew, "whenUnsatisfiable": "ScheduleAnyway"}]


def zones(*names):
    return [{"key": ZONE, "operator": "In", "values": list(names)}]


SOON, NEVER = exists("a", "NoExecute", 5), exists("a")


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (
            release(webhook={"tolerations": [exists("db")]}),
            release(),
            "HelmRelease x at spec.values.webhook drops db from tolerations.",
        ),
        (
            application(values="tag: 1\nnodeSelector: {pool: spot}"),
            application(values="tag: 2\nnodeSelector: {pool: db}"),
            "Application x at spec.source.helm.values changes nodeSelector "
            "from pool=spot to pool=db.",
        ),
        (
            application(parameters=[{"name": "nodeSelector.pool", "value": "spot"}]),
            application(),
            "Application x at spec.source.helm.parameters[0] "
            "drops nodeSelector.pool=spot from nodeSelector.",
        ),
        (
            manifest(affinity=preferring("spot")),
            manifest(affinity=preferring("general")),
            "Deployment web changes affinity "
            "from preferred nodeAffinity {preference: [pool=spot], weight: 100} "
            "to preferred nodeAffinity {preference: [pool=general], weight: 100}.",
        ),
        (
            manifest(tolerations=[exists("db")]),
            manifest(
                tolerations=[exists("db"), exists("node.kubernetes.io/not-ready", "NoExecute", 5)]
            ),
            "Deployment web adds node.kubernetes.io/not-ready:NoExecute for 5 s to tolerations.",
        ),
        (
            manifest(tolerations=[SOON, NEVER]),
            manifest(tolerations=[NEVER, SOON]),
            "Deployment web changes tolerations from a:NoExecute for 5 s, a "
            "to a, a:NoExecute for 5 s.",
        ),
        (
            manifest(tolerations=[SOON, exists()]),
            manifest(tolerations=[exists(), SOON]),
            "Deployment web changes tolerations from a:NoExecute for 5 s, * "
            "to *, a:NoExecute for 5 s.",
        ),
        (
            runtime_class(NEVER),
            runtime_class(),
            "RuntimeClass safe at scheduling drops a from tolerations.",
        ),
        (
            release(agentTolerations=[exists("db")]),
            release(),
            "HelmRelease x at spec.values.agentTolerations drops db from tolerations.",
        ),
        (
            application(values="podAntiAffinityPreset: hard"),
            application(values="podAntiAffinityPreset: soft"),
            "Application x at spec.source.helm.values.podAntiAffinityPreset "
            "changes affinity from hard to soft.",
        ),
        (
            patching("spot"),
            patching("db"),
            "Kustomization x at spec.patches[0].patch[0] changes nodeSelector "
            "from add /spec/nodeSelector/pool spot to add /spec/nodeSelector/pool db.",
        ),
        (
            config("nodeSelector: {pool: spot}"),
            config("tag: 2"),
            "ConfigMap x at data.values drops pool=spot from nodeSelector.",
        ),
        (
            custom("kueue.x-k8s.io/v1beta1", "ResourceFlavor", tolerations=[exists("db")]),
            custom("kueue.x-k8s.io/v1beta1", "ResourceFlavor"),
            "ResourceFlavor x at spec drops db from tolerations.",
        ),
        (
            WEB,
            manifest(schedulerName="volcano"),
            "Deployment web changes schedulerName from none to volcano.",
        ),
    ],
)
def test_a_changed_field_is_told_with_the_old_and_the_new(diff, old, new, line):
    output = diff([old], [new])
    assert line in output["lines"]
    assert (len(output["edits"]), output["changes"], output["exit"]) == (1, [], 0)


def test_a_change_alone_fails_nothing_even_when_strict(diff):
    old, new = (manifest(topologySpreadConstraints=spread(skew)) for skew in (1, 2))
    output = diff([old], [new], flags=["--strict"])
    identity = {"kind": "Deployment", "namespace": None, "name": "web", "site": None}
    assert output["edits"] == [identity | {"field": "topologySpreadConstraints"}]
    assert (output["lines"][-1], output["exit"]) == ("1 workload: 1 changed.", 0)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (WEB, manifest(schedulerName="default-scheduler")),
        (manifest(tolerations=[NEVER, NEVER]), manifest(tolerations=[NEVER])),
        (
            manifest(tolerations=[{"key": "a", "value": "b"}]),
            manifest(tolerations=[{"key": "a", "value": "b", "operator": "Equal"}]),
        ),
        (manifest(tolerations=[SOON, exists("b")]), manifest(tolerations=[exists("b"), SOON])),
        (
            manifest(affinity=affinity([(ZONE, "In", "a", "b"), ("pool", "Exists")])),
            manifest(affinity=affinity([("pool", "Exists"), (ZONE, "In", "b", "a")])),
        ),
    ],
)
def test_another_spelling_is_no_change(diff, old, new):
    assert is_quiet(diff([old], [new]))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (release(tag=1), release(tag=2, nodeSelector={})),
        (release(tag=1), release(tag=True)),
        (application(values="tag: 1\naffinity: {}"), application(values="tag: 2\naffinity: {}")),
        (
            application(values="a: {{ b }}: [\nnodeSelector:\n  pool: spot"),
            application(values="a: {{ b }}: [\nnodeSelector:\n  pool: db"),
        ),
        (
            release(tolerations="- key: a\n  value: b\n"),
            release(tolerations="- value: b\n  key: a\n"),
        ),
        (release(sessionAffinity="None"), release(sessionAffinity="ClientIP")),
        (config("# affinity: ours\necho 1"), config("# affinity: ours\necho 2")),
        (config("nodeName: a", "Secret"), config("nodeName: b", "Secret")),
        (release(), release() | {"status": {"tolerations": [NEVER]}}),
    ],
)
def test_any_other_change_to_an_object_is_named_and_fails_nothing(diff, old, new):
    output = diff([old], [new], flags=["--strict"])
    assert (others(output), output["exit"]) == ([new["kind"]], 0)
    assert output["lines"][-1] == f"1 other object changed, and was not judged: {new['kind']} x."


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (
            {"labels": {"capacity": "on-demand"}},
            {"labels": {"capacity": "spot"}},
            "changes labels from capacity=on-demand to capacity=spot",
        ),
        (
            {"requirements": zones("c", "b", "a")},
            {"requirements": zones("a")},
            f"changes requirements from {ZONE} In (a, b, c) to {ZONE}=a",
        ),
        ({"max_nodes": 3}, {"max_nodes": 0}, "changes max_nodes from 3 to 0"),
        ({}, {"max_nodes": 3}, "changes max_nodes from unknown to 3"),
        ({}, {"allocatable": {"cpu": "8"}}, "adds cpu=8 to allocatable"),
        ({"taints": ["a:PreferNoSchedule"]}, {}, "drops a:PreferNoSchedule from taints"),
    ],
)
def test_a_changed_pool_is_told(diff, old, new, line):
    output = diff([WEB], nodes=pools(SPOT | old), new_nodes=pools(SPOT | new))
    assert f"Pool spot {line}." in output["lines"]
    assert [edit["field"] for edit in output["pool_edits"]] == list(old | new)


def test_a_size_in_other_units_is_no_change(diff):
    old, new = (pools(SPOT | {"allocatable": {"cpu": cpu}}) for cpu in ("4", "4000m"))
    assert is_quiet(diff([WEB], nodes=old, new_nodes=new))


def test_a_workload_that_only_one_state_judges_is_neither_new_nor_gone(diff):
    templated = manifest(nodeSelector={"pool": "${POOL}"})
    lines = diff([ON_SPOT], [templated])["lines"]
    assert "Deployment web is no longer judged." in lines
    assert lines[-1] == "0 workloads: 1 no longer judged, 1 changed. 1 object not judged."
    assert "Deployment web is judged now, and fits spot." in diff([templated], [ON_SPOT])["lines"]


def test_a_pool_that_nothing_fits_is_told_when_it_comes_or_goes(diff):
    closed = {"taints": ["a:NoSchedule"]}
    old, new = (pools(GENERAL, closed | {"name": name}) for name in ("one", "two"))
    output = diff([WEB], nodes=old, new_nodes=new)
    assert output["lines"][:3] == ["Changed", "Pool two is new.", "Pool one is gone."]


def test_a_change_to_one_listed_node_is_told(diff):
    def listed(name, *taints):
        return node(name, {GROUP: "p"}, taints)

    old = [listed("a"), listed("b"), listed("c")]
    output = diff([WEB], nodes=old, new_nodes=[listed("a", "x:NoSchedule"), listed("b")])
    assert "Pool p changes nodes from c to a with x:NoSchedule." in output["lines"]


DB = {"name": "db", "labels": {"role": "db"}, "availabilityZones": ["a", "b"]}
LISTED = [
    node("n1", {GROUP: "general"}),
    node("n2", {GROUP: "db", "role": "db", "disk": "ssd", ZONE: "b"}),
]


def groups(*more):
    return [eksctl(managedNodeGroups=[{"name": "general"}, *more]), *LISTED]


@pytest.mark.parametrize(
    "edited",
    [
        [DB | {"taints": [{"key": "db", "effect": "NoSchedule"}]}],
        [DB | {"labels": {}}],
        [DB | {"labels": {"role": "cache"}}],
        [DB | {"availabilityZones": ["a"]}],
        [DB | {"availabilityZones": ["a", "c"]}],
        [],
    ],
)
def test_a_list_of_nodes_hides_no_change_to_a_definition(diff, edited):
    database = manifest(nodeSelector={"role": "db", ZONE: "b"})
    output = diff([database], nodes=groups(DB), new_nodes=groups(*edited))
    assert (moves(output), output["exit"]) == ({"web": ([], ["db"])}, 1)


def test_listed_nodes_lose_a_taint_with_their_definition_and_keep_their_own_labels(diff):
    listed = node("n1", {"pool": "spot", "disk": "ssd"}, ["a:NoSchedule"])
    listed["metadata"]["labels"][GROUP] = "spot"
    old = [*pools(SPOT | {"taints": ["a:NoSchedule"]}), listed]
    output = diff(
        [manifest(nodeSelector={"disk": "ssd"})], nodes=old, new_nodes=[*pools(SPOT), listed]
    )
    assert moves(output) == {"web": (["spot"], [])}
    assert output["pool_edits"] == [{"pool": "spot", "field": "taints"}]


def test_listed_nodes_go_when_their_pool_is_emptied(diff):
    old, new = (
        [*pools(SPOT | {"max_nodes": most}), node("n1", {GROUP: "spot"})] for most in (3, 0)
    )
    assert moves(diff([WEB], nodes=old, new_nodes=new)) == {"web": ([], ["spot"])}


def test_a_smaller_listed_node_is_told(diff):
    old, new = (
        [*BOTH, node("n1", {GROUP: "spot"}) | {"status": {"allocatable": {"cpu": cpu}}}]
        for cpu in "82"
    )
    line = "Pool spot changes nodes from n1 with cpu=8 to n1 with cpu=2."
    assert line in diff([WEB], nodes=old, new_nodes=new)["lines"]


def test_a_changed_fargate_profile_is_told(diff):
    old, new = (
        [eksctl(fargateProfiles=[{"name": "f", "selectors": [{"namespace": one} for one in both]}])]
        for both in ("ab", "ba")
    )
    assert is_quiet(diff([WEB], nodes=old, new_nodes=new))
    new[0]["fargateProfiles"][0]["selectors"].pop()
    assert diff([WEB], nodes=old, new_nodes=new)["pool_edits"] == [
        {"pool": "f", "field": "profile"}
    ]


def test_listed_nodes_shrink_with_their_definition(diff):
    listed = node("n1", {GROUP: "spot"}) | {"status": {"allocatable": {"cpu": "8"}}}
    old, new = ([*pools(SPOT | {"allocatable": {"cpu": cpu}}), listed] for cpu in "82")
    output = diff([manifest(containers=[asking({"cpu": "4"})])], nodes=old, new_nodes=new)
    assert moves(output) == {"web": ([], ["spot"])}


def test_the_nodes_of_a_deleted_node_pool_imply_no_other(diff):
    labels = {"karpenter.sh/nodepool": "k", "karpenter.k8s.aws/ec2nodeclass": "c", "role": "db"}
    rest = [*groups()[:2], node("n1", labels)]
    scaled = karpenter_on("EC2NodeClass", "k", ("role", "In", "db"))
    output = diff([manifest(nodeSelector={"role": "db"})], nodes=[scaled, *rest], new_nodes=rest)
    assert (moves(output), output["exit"]) == ({"web": ([], ["k"])}, 1)


@pytest.mark.parametrize("label", [{"example.com/role": "db"}, {"kubernetes.io/arch": "arm64"}])
def test_deleting_the_only_pool_with_a_label_makes_no_other_gain(diff, label):
    with_it, database = (
        pools(GENERAL, {"name": "db", "labels": label}),
        manifest(nodeSelector=label),
    )
    output = diff([database], nodes=with_it, new_nodes=pools(GENERAL))
    assert (moves(output), output["exit"]) == ({"web": ([], ["db"])}, 1)
    assert [finding["rule"] for finding in output["new_findings"]] == ["unschedulable"]
    assert output["pool_edits"] == [{"pool": "db", "field": "name"}]
    output = diff([database], nodes=pools(GENERAL), new_nodes=with_it, flags=["--strict"])
    assert (moves(output), output["exit"]) == ({"web": (["db"], [])}, 0)


def test_deleting_the_only_pool_with_a_device_makes_no_other_gain(diff):
    plain = {"name": "general", "instanceType": "m5.large"}
    old = [eksctl(managedNodeGroups=[plain, {"name": "gpu", "instanceType": "g5.xlarge"}])]
    trainer = manifest(containers=[asking({"nvidia.com/gpu": 1})])
    output = diff([trainer], nodes=old, new_nodes=[eksctl(managedNodeGroups=[plain])])
    assert (moves(output), output["exit"]) == ({"web": ([], ["gpu"])}, 1)


def test_losing_the_last_pool_fails_though_the_finding_is_a_warning(diff):
    idle = ON_SPOT | {"spec": ON_SPOT["spec"] | {"replicas": 0}}
    output = diff([idle], new_nodes=pools(GENERAL))
    assert {finding["severity"] for finding in output["new_findings"]} == {"warning"}
    assert output["exit"] == 1


def test_the_plain_node_that_the_check_presumes_is_no_pool(diff):
    old, new = (
        [karpenter_on("EC2NodeClass", "k", taints=taints)] for taints in ([], ["a:NoSchedule"])
    )
    output = diff([WEB], nodes=old, new_nodes=new)
    assert [finding["rule"] for finding in output["new_findings"]] == ["unconfirmed"]
    assert (moves(output), output["exit"]) == ({"web": ([], ["k"])}, 1)


def test_a_pool_of_no_nodes_strands_its_workloads_and_evicts_none(diff):
    old, new = (pools(SPOT | {"max_nodes": most, "taints": ["b:NoSchedule"]}) for most in (3, 0))
    documents = [WEB, manifest(name="let-in", tolerations=[exists("b")])]
    output = diff(documents, nodes=old, new_nodes=new)
    assert (moves(output), output["exit"]) == ({"let-in": ([], ["spot"])}, 1)
    assert not evicted(diff(documents, nodes=new, flags=["--taint", "spot", "a:NoExecute"]))


def test_a_workload_that_is_removed_or_never_had_a_pool_is_not_stranded(diff):
    idle = manifest(name="idle", nodeSelector={"pool": "none"})
    flags = ["--taint", "spot", "a:NoExecute", "--ignore=unschedulable"]
    output = diff([ON_SPOT, idle], [idle], flags=flags)
    assert (list(moves(output)), output["exit"]) == (["web"], 0)


def test_no_execute_on_a_closed_pool_evicts_what_may_still_run_there(diff):
    documents = [
        WEB,
        manifest(name="elsewhere", nodeSelector={"pool": "general"}),
        manifest(name="let-in", tolerations=[exists("a", "NoSchedule")]),
        manifest(name="safe", tolerations=[exists("a", "NoExecute")]),
    ]
    closed = pools(GENERAL, SPOT | {"taints": ["a:NoSchedule"]})
    output = diff(documents, nodes=closed, flags=["--taint", "spot", "a:NoExecute"])
    at_once = {"pool": "spot", "after_seconds": 0}
    assert evicted(output) == [at_once, at_once | {"if_still_there": True}]
    assert output["lines"][1:3] == [
        "Deployment let-in is evicted from spot at once, by a:NoExecute.",
        "Deployment web is evicted from spot at once, by a:NoExecute, if any still run there.",
    ]
    assert diff([WEB], nodes=closed, flags=["--taint", "spot", "a:NoExecute", "--strict"])["exit"]


def test_no_pod_is_left_where_an_older_taint_has_evicted_it(diff):
    cleared = pools(GENERAL, SPOT | {"taints": ["a:NoSchedule", "b:NoExecute"]})
    assert not evicted(diff([WEB], nodes=cleared, flags=["--taint", "spot", "a:NoExecute"]))


def test_a_runtime_class_protects_its_pods_from_eviction(diff):
    documents = [runtime_class(NEVER), manifest(runtimeClassName="safe")]
    assert diff(documents, flags=["--taint", "spot", "a:NoExecute"])["changes"] == []


def test_a_new_runtime_class_would_protect_them(diff):
    new = [runtime_class(NEVER), manifest(runtimeClassName="safe")]
    output = diff([WEB], new, flags=["--taint", "spot", "a:NoExecute"])
    assert output["lines"][1].endswith("by a:NoExecute.")
    assert output["order"] == "manifests-first"


def test_a_workload_with_no_replicas_is_not_evicted(diff):
    idle = WEB | {"spec": WEB["spec"] | {"replicas": 0}}
    assert not evicted(diff([idle], flags=["--taint", "spot", "a:NoExecute"]))


def test_manifests_that_fit_nowhere_are_no_way_to_survive(diff):
    nowhere = manifest(tolerations=[NEVER], nodeSelector={"pool": "none"})
    output = diff([WEB], [nowhere], flags=["--taint", "spot", "a:NoExecute"])
    assert output["lines"][1] == "Deployment web is evicted from spot at once, by a:NoExecute."


def test_a_closed_node_that_it_tolerates_and_does_not_select_evicts_no_one(diff):
    web = manifest(tolerations=[exists("a", "NoSchedule")], nodeSelector={"disk": "ssd"})
    other = node("n2", {GROUP: "p", "disk": "ssd"}, ["b:NoSchedule"])
    old, new = (
        [node("n1", {GROUP: "p"}, ["a:NoSchedule", *more]), other] for more in ([], ["a:NoExecute"])
    )
    assert not evicted(diff([web], nodes=old, new_nodes=new))


def test_a_taint_that_a_listed_node_had_evicts_no_one_anew(diff):
    assert is_quiet(diff([manifest(tolerations=[SOON])], nodes=[node("n1", {}, ["a:NoExecute"])]))


def test_the_stranded_come_before_the_moved(diff):
    output = diff([manifest(name="a"), ON_SPOT], new_nodes=pools(GENERAL))
    assert list(moves(output)) == ["web", "a"]


def test_another_namespace_makes_another_workload(diff):
    output = diff([WEB], [manifest(metadata={"namespace": "shop"})])
    assert [change["status"] for change in output["changes"]] == ["removed", "added"]


def test_items_with_no_name_may_move(diff):
    items = [{"tolerations": [NEVER]}, {"tolerations": [SOON]}]
    assert others(diff([release(parts=items)], [release(parts=items[::-1])])) == ["HelmRelease"]


def test_listed_nodes_lose_a_device_with_their_definition(diff):
    listed = node("n1", {GROUP: "p"}) | {"status": {"allocatable": {"nvidia.com/gpu": "1"}}}
    old, new = (
        [eksctl(managedNodeGroups=[{"name": "p", "instanceType": machine}]), listed]
        for machine in ("g5.xlarge", "m5.large")
    )
    output = diff([manifest(containers=[asking({"nvidia.com/gpu": 1})])], nodes=old, new_nodes=new)
    assert moves(output) == {"web": ([], ["p"])}


def test_the_soonest_eviction_on_a_pool_is_told(diff):
    web = manifest(tolerations=[exists("a", "NoExecute", 60), exists("b", "NoExecute", 5)])
    old = [node(name, {GROUP: "p"}) for name in "abc"]
    new = [*(node(name, {GROUP: "p"}, [f"{name}:NoExecute"]) for name in "ab"), old[2]]
    assert evicted(diff([web], nodes=old, new_nodes=new)) == [{"pool": "p", "after_seconds": 5}]


@pytest.mark.parametrize("files", [("staging.yaml", "prod.yaml"), ("s/app.yaml", "p/app.yaml")])
def test_namesakes_are_paired_by_their_file(diff, files):
    broken, (staging, prod) = manifest(nodeSelector={"pool": "none"}), files
    output = diff({staging: [broken], prod: [ON_SPOT]}, {staging: [ON_SPOT], prod: [broken]})
    assert [finding["file"] for finding in output["new_findings"]] == [f"new/{prod}"]
    assert [finding["file"] for finding in output["fixed_findings"]] == [f"old/{staging}"]
    assert f"Deployment web (new/{prod}) loses spot, and fits no pool." in output["lines"]
    assert output["exit"] == 1


def test_namesakes_in_one_file_are_paired_by_their_fields(diff):
    relabelled = [
        one | {"metadata": {"name": "web", "labels": {"v": "2"}}} for one in (ON_SPOT, WEB)
    ]
    assert is_quiet(diff([WEB, ON_SPOT], relabelled))


def test_a_site_is_paired_by_its_name(diff):
    nowhere, on_spot = {"nodeSelector": {"pool": "none"}}, {"nodeSelector": {"pool": "spot"}}
    output = diff([ray(a=nowhere, b=on_spot)], [ray(b=nowhere, a=on_spot)])
    assert [(one["site"], one["gains"], one["loses"]) for one in output["changes"]] == [
        ("spec.workerGroupSpecs[0].template.spec", [], ["spot"]),
        ("spec.workerGroupSpecs[1].template.spec", ["spot"], []),
    ]


def terraform(*node_groups):
    resources = [
        {
            "address": f"aws_eks_node_group.{address}",
            "mode": "managed",
            "type": "aws_eks_node_group",
            "values": {"cluster_name": cluster, "node_group_name": name}
            | {"taint": [{"key": "a", "effect": effect} for effect in effects]},
        }
        for address, cluster, name, *effects in node_groups
    ]
    return [{"format_version": "1.0", "values": {"root_module": {"resources": resources}}}]


def test_a_terraform_pool_is_paired_by_its_address(diff):
    new = terraform(("two", "b", "general"), ("one", "a", "general", "NO_EXECUTE"))
    output = diff([WEB], nodes=terraform(("one", "a", "general")), new_nodes=new)
    assert evicted(output) == [{"pool": "general[a]", "after_seconds": 0}]


def test_a_renamed_pool_keeps_its_workloads_and_its_findings(diff):
    old, new = (terraform(("x", "a", "open"), ("y", "a", name, "NO_SCHEDULE")) for name in "pq")
    documents = [manifest("DaemonSet"), manifest(tolerations=[NEVER])]
    output = diff(documents, nodes=old, new_nodes=new)
    assert "Pool q changes name from p to q." in output["lines"]
    assert output["changes"] + output["new_findings"] + output["fixed_findings"] == []


def test_a_pool_is_followed_when_another_providers_namesake_comes(diff):
    group = eksctl(managedNodeGroups=[{"name": "default"}])
    new = [karpenter_on("EC2NodeClass", "default"), group]
    assert moves(diff([WEB], nodes=[group], new_nodes=new)) == {"web": (["default[karpenter]"], [])}


def state(document):
    declared = [NodePool(**GENERAL), NodePool(**SPOT)]
    report = check([document], declared)
    return State([workloads_of(report)[0].resource], declared, lambda _pools: report)


def printed(output, comparisons):
    lines = OF_COMPARISON[output](comparisons)
    return "\n".join("".join(one if type(one) is str else one[0] for one in line) for line in lines)


def test_each_check_of_an_app_is_told_under_its_name():
    comparisons = {
        "dev": compare(state(WEB), state(ON_SPOT)),
        "`new`\n::": compare(State(), state(WEB)),
        "gone": compare(state(WEB), State()),
    }
    assert not any(one.fails(strict=True) for one in list(comparisons.values())[1:])
    output = json.loads(printed("json", comparisons))
    assert [(one["check"], one["status"]) for one in output["changes"]] == list(
        zip(comparisons, ["changed", "added", "removed"], strict=True)
    )
    assert output.pop("order") == "any"
    assert all(entry["check"] for entries in output.values() for entry in entries)
    headings = [line for line in printed("text", comparisons).splitlines() if "Check" in line]
    assert headings == ["Check dev", "Check `new`\\n::", "Check gone"]
    assert "<h2>Check <code>`new`\\n::</code></h2>" in MarkdownIt().render(
        printed("markdown", comparisons)
    )
    assert all("Check " in line for line in printed("github", comparisons).splitlines())


def test_the_checks_share_one_comment():
    small = compare(state(WEB), state(ON_SPOT))
    large = compare(State(), State())
    large.changes.extend(small.changes * 3000)
    text = printed("markdown", {"a": large, "b": large, "c": small})
    assert 60_000 < len(text) <= 65_536
    assert text.count("Left out") == 2
    assert text.endswith("to nodeSelector.")


FIELDS = {
    "tolerations": [[], [NEVER], [SOON], [NEVER, exists("b")], [{"key": "a", "value": "1"}], [5]],
    "nodeSelector": [{}, {"pool": "spot"}, {"pool": "none"}, {"example.com/role": "db"}, {"a": 1}],
    "affinity": [{}, preferring("spot"), preferring("general"), affinity([(ZONE, "In", "a")])],
    "topologySpreadConstraints": [[], spread(1), spread(2)],
}
POOL_FIELDS = {
    "taints": [[], ["a:NoSchedule"], ["a:NoExecute"], ["a=1:NoSchedule", "b:PreferNoSchedule"]],
    "labels": [{}, {"pool": "spot"}, {"example.com/role": "db"}, {"kubernetes.io/arch": "arm64"}],
    "requirements": [[], zones("a"), zones("a", "b")],
    "allocatable": [{}, {"cpu": "2"}, {"cpu": "4"}],
    "max_nodes": [None, 0, 3],
}
HOLDERS = ("web", "twin", "other twin", "first group", "second group", "values")


def seeded_state(chance):
    def draw(choices):
        return {field: chance.choice(values) for field, values in choices.items()}

    return {name: draw(FIELDS) for name in HOLDERS} | {name: draw(POOL_FIELDS) for name in "pqr"}


def written(drawn, chance):
    """The files and the pools, with documents and the items of named lists in any order."""

    def shuffled(items):
        return chance.sample(items, len(items))

    documents = [
        manifest(**drawn["web"]),
        manifest(name="twin", **drawn["twin"]),
        ray(**{name: drawn[name] for name in shuffled(["first group", "second group"])}),
        release(parts=shuffled([{"name": "a", **drawn["values"]}, {"name": "b", "affinity": 1}])),
    ]
    files = {
        "a.yaml": shuffled(documents),
        "b.yaml": [manifest(name="twin", **drawn["other twin"])],
    }
    if files["a.yaml"][0]["metadata"]["name"] != "twin":
        files["c.yaml"] = [files["a.yaml"].pop(0)]
    declared = pools(*shuffled([{"name": name, **drawn[name]} for name in "pqr" if name in drawn]))
    nodes = shuffled([node(name, {GROUP: "p", "pool": "spot"}) for name in "kl"])
    return yaml.safe_load(json.dumps(files)), declared + nodes


def between(diff, old, new, chance):
    (old_files, old_nodes), (new_files, new_nodes) = written(old, chance), written(new, chance)
    return diff(old_files, new_files, old_nodes, new_nodes)


@pytest.mark.parametrize("seed", range(25))
def test_moving_documents_or_named_items_moves_no_pod(diff, seed):
    chance = random.Random(seed)
    drawn = seeded_state(chance)
    output = between(diff, drawn, drawn, chance)
    assert is_quiet(output) or set(others(output)) <= {"RayCluster", "HelmRelease"}


@pytest.mark.parametrize("seed", range(60))
def test_exactly_the_field_that_differs_is_told(diff, seed):
    chance = random.Random(seed)
    old = seeded_state(chance)
    owner = chance.choice(list(old))
    field = chance.choice(list(old[owner]))
    value = chance.choice(
        [one for one in (FIELDS | POOL_FIELDS)[field] if one != old[owner][field]]
    )
    output = between(diff, old, old | {owner: old[owner] | {field: value}}, chance)
    edits = [edit["field"] for edit in output["edits"] + output["pool_edits"]]
    assert [name for name in edits if name != "nodes"] == [field]
    assert "no change" not in output["lines"][-1]


@pytest.mark.parametrize("seed", range(25))
def test_deleting_a_pool_never_makes_another_gain(diff, seed):
    chance = random.Random(seed)
    old, deleted = seeded_state(chance), chance.choice("pqr")
    output = between(diff, old, {name: old[name] for name in old if name != deleted}, chance)
    assert all((one["gains"], one["loses"]) == ([], [deleted]) for one in output["changes"])
    assert output["pool_edits"] == [{"pool": deleted, "field": "name"}]


def test_a_new_name_hides_no_taint(diff):
    renamed = SPOT | {"name": "cheap", "taints": ["old:NoExecute"]}
    output = diff([ON_SPOT], new_nodes=pools(GENERAL, renamed))
    assert [edit["field"] for edit in output["pool_edits"]] == ["name", "taints"]
    assert [one["after_seconds"] for one in evicted(output)] == [0]


def test_an_empty_list_is_an_edit_in_helm_values_alone(diff):
    output = diff([release()], [release(tolerations=[])])
    assert [edit["field"] for edit in output["edits"]] == ["tolerations"]
    assert is_quiet(diff([WEB], [manifest(tolerations=[])]))


def admission_policy(pool="system", namespace="addons", field="nodeSelector"):
    return custom(
        "admissionregistration.k8s.io/v1",
        "MutatingAdmissionPolicy",
        matchConstraints=nest("namespaceSelector.matchLabels.name", namespace),
        variables=[{"name": "pin", "expression": f'"{pool}"'}],
        mutations=[nest("jsonPatch.expression", f'[JSONPatch{{path: "/spec/{field}"}}]')],
    )


def test_an_edited_policy_is_a_change_though_no_pod_of_it_is_seen(diff):
    old = [release(), admission_policy()]
    for new in ([admission_policy(pool="general")], [admission_policy(namespace="other")], []):
        assert others(diff(old, [release(), *new])) == ["MutatingAdmissionPolicy"]
    assert is_quiet(diff(old))


def leaves(node):
    """Each value in a document, as its holder and its key."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from leaves(value)


OTHER_OBJECTS = [
    release(image={"tag": "1"}, replicas=2, tolerations=[NEVER], on=True),
    application(values="tag: 1\nnodeSelector: {pool: spot}", parameters=[{"name": "a"}]),
    config("a: 1", "Secret"),
    config("a: 1"),
    patching("spot"),
    ray(a={"nodeSelector": {"pool": "spot"}}, b={"tolerations": [SOON]}),
    runtime_class(NEVER),
    admission_policy(),
    karpenter_on("EC2NodeClass", "k"),
    custom("example.com/v1", "Widget", size=1, parts=[{"name": "a"}]),
    {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "x", "labels": {"a": "b"}}},
]


@pytest.mark.parametrize("seed", range(150))
def test_no_edit_of_an_object_but_a_built_in_workload_reads_as_no_change(
    tmp_path, monkeypatch, seed
):
    monkeypatch.chdir(tmp_path)
    chance = random.Random(seed)
    old = OTHER_OBJECTS[seed % len(OTHER_OBJECTS)]
    new = json.loads(json.dumps(old))
    holder, key = chance.choice(list(leaves(new)))
    if chance.random() < 1 / 3:
        del holder[key]
    else:
        holder[key] = chance.choice([one for one in ("other", 7, [], {}) if one != holder[key]])
    for name, documents in {"old": [WEB, old], "new": [WEB, new], "pools": BOTH}.items():
        save(tmp_path / f"{name}.yaml", *documents)
    result = run("diff", "new.yaml", "--base=old.yaml", "--nodes=pools.yaml")
    assert result.exit_code == 2 or "no change" not in result.stdout


def tolerating(*keys, pool="spot"):
    return [manifest(tolerations=list(map(exists, keys)), nodeSelector={"pool": pool})]


def spot_with(*taints):
    return pools(GENERAL, SPOT | {"taints": list(taints)})


@pytest.mark.parametrize(
    ("old", "new", "nodes", "new_nodes", "order"),
    [
        (tolerating("a"), tolerating("b"), ["a:NoSchedule"], ["b:NoSchedule"], "none"),
        (tolerating("a"), tolerating("b"), ["a:NoExecute"], ["b:NoExecute"], "none"),
        (
            tolerating("a"),
            tolerating("a", "b"),
            ["a:NoExecute"],
            ["b:NoExecute"],
            "manifests-first",
        ),
        (tolerating("a", "b"), tolerating("b"), ["a:NoExecute"], ["b:NoExecute"], "pools-first"),
        (tolerating(), tolerating("a"), [], ["a:NoSchedule"], "manifests-first"),
        (tolerating("a"), tolerating(), ["a:NoSchedule"], [], "pools-first"),
        (tolerating("a"), tolerating("a", "b"), [], ["a:NoExecute"], "any"),
        (tolerating(), tolerating("a"), [], [], "any"),
    ],
)
def test_the_order_that_harms_no_one(diff, old, new, nodes, new_nodes, order):  # noqa: PLR0913, PLR0917
    states = old, new, spot_with(*nodes), spot_with(*new_nodes)
    output = diff(*states)
    assert (output["order"], output["exit"]) == (order, 0)
    assert ("Order" in output["lines"]) == (order != "any")
    if not evicted(output):
        assert diff(*states, flags=["--strict"])["exit"] == (order == "none")


def test_a_node_pool_among_the_old_manifests_is_its_old_definition(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tainted = karpenter_on("EC2NodeClass", "k")
    tainted["spec"]["template"]["spec"]["taints"] = [{"key": "a", "effect": "NoExecute"}]
    save(tmp_path / "old/a.yaml", WEB, karpenter_on("EC2NodeClass", "k"))
    save(tmp_path / "new/a.yaml", WEB, tainted)
    result = run("diff", "new", "--base=old", "--nodes=new")
    assert "Deployment web leaves k when Karpenter replaces its nodes" in result.stdout
    assert "assumed" not in result.stdout
    assert "other object" not in result.stdout


def test_the_summary_says_when_the_old_pools_are_only_assumed(tmp_path):
    app, nodes = save(tmp_path / "a.yaml", WEB), save(tmp_path / "pools.yaml", *BOTH)
    said = run("diff", app, "--base", save(tmp_path / "b.yaml", WEB), "--nodes", nodes).stdout
    assert said == "1 workload: no change. The old pools are assumed to be the new ones.\n"


def test_one_edit_to_many_workloads_is_one_entry(diff):
    old, new = ([manifest(name=name, tolerations=own) for name in "abc"] for own in ([], [NEVER]))
    output = diff(old, new)
    assert output["lines"][1:3] == [
        "Each of Deployment a, Deployment b, Deployment c adds a to tolerations.",
        "",
    ]
    assert len(output["edits"]) == 3
