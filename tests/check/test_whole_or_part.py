"""An error is certain, so against a part of a cluster few remain. And a repository as it is."""

import json
from pathlib import Path

import cdk8s
import pytest
import yaml
from command_support import POOLS, run, save
from support import (
    affinity,
    asking,
    eksctl,
    exists,
    karpenter_on,
    manifest,
    message,
    nest,
    node,
    taint,
    verdict,
)

from cdk8s_tolerations import (
    NodePool,
    PlacementCheck,
    SchedulingPolicy,
    SchedulingWarning,
    check,
    load_pools,
)

DOUBT, ERROR = "unconfirmed", "unschedulable!"
NAME, SPOT, ZONE = (
    "karpenter.sh/nodepool",
    "karpenter.sh/capacity-type",
    "topology.kubernetes.io/zone",
)
DB = NodePool("db", labels={"pool": "db"}, taints=["db:NoSchedule"])
ON_DB = manifest(nodeSelector={"pool": "db"})
GROUP = {"name": "web", "labels": {"role": "web"}}
NODE_LIST = {"apiVersion": "v1", "kind": "List", "items": [node("n")]}


def etl(**spec):
    pool = karpenter_on("EC2NodeClass", "etl", (SPOT, "In", "spot"), ("tier", "In", "a"), **spec)
    pool["spec"]["template"]["metadata"] = {"labels": {"job": "etl"}}
    return pool


TAINTED = etl(taints=[taint("job=etl:NoSchedule")])


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def at_the_root(*flags):
    result = run("check", ".", "--nodes=.", "--format=json", *flags)
    return result, json.loads(result.stdout)


def severities(output):
    return [(one["rule"], one["severity"]) for one in output["findings"]]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"nodeSelector": {"job": "etl"}}, ERROR),
        ({"nodeSelector": {"tier": "a"}}, ERROR),
        ({"nodeSelector": {NAME: "etl", "disk": "ssd"}}, ERROR),
        ({"affinity": affinity([("job", "Exists")])}, ERROR),
        ({"affinity": affinity([("job", "In", "etl")], [(NAME, "In", "etl")])}, ERROR),
        ({"nodeSelector": {"job": "etl", "disk": "ssd"}}, DOUBT),
        (
            {"nodeSelector": {"job": "shop"}, "tolerations": [{"key": "job", "value": "shop"}]},
            DOUBT,
        ),
        ({"nodeSelector": {SPOT: "spot"}}, DOUBT),
        ({"nodeSelector": {NAME: "other"}}, DOUBT),
        ({"affinity": affinity([("job", "In", "etl", "shop")])}, DOUBT),
        ({"affinity": affinity([("job", "In", "etl")], [(ZONE, "In", "a")])}, DOUBT),
        ({"affinity": affinity([("job", "NotIn", "shop")])}, DOUBT),
    ],
)
def test_an_error_stays_only_for_a_pool_that_is_asked_for_by_its_own_label(fields, expected):
    assert verdict(manifest(**fields), load_pools(TAINTED)) == expected
    assert verdict(manifest(**fields), [*load_pools(TAINTED), DB]) == ERROR


def test_its_size_keeps_a_pod_off_a_part_as_a_taint_does():
    small = etl()
    machine = {"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["m5.large"]}
    small["spec"]["template"]["spec"]["requirements"].append(machine)
    trainer = manifest(nodeSelector={"job": "etl"}, containers=[asking({"nvidia.com/gpu": 1})])
    assert verdict(trainer, load_pools([small, karpenter_on("EC2NodeClass", "any")])) == ERROR


def test_a_warning_stays_as_it_is_and_says_that_there_may_be_more():
    agent = manifest("DaemonSet", nodeSelector={"job": "shop"})
    assert verdict(agent, load_pools(etl())) == "daemonset-nowhere"
    assert "the rest of the cluster" in message(agent, load_pools(etl()))


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        ("infra/app.yaml", yaml.safe_dump(manifest(name="other")), "beside workloads"),
        ("infra/more.yaml", "kind: NodePool\nname: {{ a }}", "infra/more.yaml were passed over"),
        ("infra/more.yaml", "nodegroupName: ${A}\ntaints: [{key: $B}]", "were passed over"),
        ("infra/notes.yaml", "a: {{ b }}", None),
    ],
)
def test_what_a_search_meets_makes_the_pools_a_part(file, content, reason):
    save(Path("infra/cluster.yaml"), eksctl(managedNodeGroups=[GROUP]))
    save(Path("typo.yaml"), manifest(nodeSelector={"role": "wbe"}))
    Path(file).write_text(content)
    result = run("check", "typo.yaml", "--nodes=infra")
    (line,) = (one for one in result.stdout.splitlines() if one.startswith("Pools from"))
    assert (result.exit_code, result.stderr) == (0 if reason else 1, "")
    assert (reason or "the whole cluster") in line
    assert run("check", "typo.yaml", "--nodes=infra/cluster.yaml").exit_code == 1
    for whole in (POOLS, NODE_LIST):
        save(Path("infra/whole.yaml"), whole)
        assert run("check", "typo.yaml", "--nodes=infra").exit_code == 1


def test_a_node_by_itself_among_workloads_is_not_the_whole_cluster():
    save(Path("repo/a/fake.yaml"), node("fake"))
    save(Path("repo/typo.yaml"), manifest(nodeSelector={"role": "wbe"}))

    def exit_code(*nodes):
        return run("check", "repo", *(f"--nodes={path}" for path in nodes)).exit_code

    assert exit_code("repo") == 0
    assert exit_code("repo/a") == exit_code("repo", "repo/a/fake.yaml") == 1
    save(Path("repo/nodes.yaml"), NODE_LIST)
    assert exit_code("repo") == 1


def test_nodes_that_are_loaded_apart_make_their_definitions_the_whole():
    typo = manifest(nodeSelector={"job": "elt"})
    save(Path("repo/all.yaml"), etl(), typo)
    nodes = load_pools(node("n", {NAME: "etl", "job": "etl"}))
    assert verdict(typo, load_pools("repo")) == DOUBT
    assert verdict(typo, [*load_pools("repo"), *nodes]) == ERROR


def test_two_clusters_with_no_namesake_get_one_line_that_is_no_finding():
    for name in ("dev", "prod"):
        cluster = eksctl(managedNodeGroups=[{"name": name}]) | {"metadata": {"name": name}}
        save(Path(f"{name}.yaml"), cluster)
    save(Path("web.yaml"), manifest())
    result, output = at_the_root("--strict")
    assert (result.exit_code, output["findings"], len(output["pools"])) == (0, [], 2)
    assert result.stderr.startswith("warning: The pools are of the clusters dev, prod.")


def test_namesakes_in_one_file_and_implied_ones_stand_too():
    save(Path("a.yaml"), etl(), TAINTED)
    for name in "bc":
        profile = {"name": "f", "selectors": [{"namespace": name}]}
        save(Path(f"{name}.yaml"), eksctl(fargateProfiles=[profile]))
    with pytest.warns(SchedulingWarning, match="Several pools are named etl"):
        names = [pool.name for pool in load_pools(".")]
    assert names == ["etl[a.yaml]", "etl[a.yaml][2]", "f[b.yaml]", "f[c.yaml]"]


def test_diff_tells_namesakes_among_the_manifests_apart():
    for state, second in {"old": etl(), "new": TAINTED}.items():
        save(Path(state, "a.yaml"), etl(taints=[taint("a:NoSchedule")]), manifest())
        save(Path(state, "b.yaml"), second)
    output = json.loads(run("diff", "new", "--base=old", "--nodes=new", "--format=json").stdout)
    assert output["pool_edits"] == [{"pool": "etl[b.yaml]", "field": "taints"}]


@pytest.mark.parametrize(
    "content",
    [
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n",
        yaml.safe_dump(karpenter_on("EC2NodeClass", "${POOL}")),
        yaml.safe_dump(eksctl(managedNodeGroups=[{"name": "a", "labels": {"b": "$C"}}])),
        yaml.safe_dump({"pools": [{"name": "a", "allocatable": {"nvidia.com/gpu": "$GPUS"}}]}),
        yaml.safe_dump(manifest(name="train", containers=[asking({"nvidia.com/gpu": "$GPUS"})])),
    ],
)
def test_a_template_is_listed_once_and_fails_nothing(content):
    save(Path("pools.yaml"), POOLS)
    save(Path("web.yaml"), manifest())
    Path("template.yaml").write_text(content)
    result, output = at_the_root("--strict")
    assert (result.exit_code, result.stderr, len(output["not_judged"])) == (0, "", 1)


def test_the_other_pools_of_a_file_stand_as_a_part():
    templated = {"name": "more", "labels": {"role": "${ROLE}"}}
    for document in (eksctl(managedNodeGroups=[GROUP, templated]), {"pools": [GROUP, templated]}):
        with pytest.warns(SchedulingWarning, match="placeholder"):
            pools = load_pools(save(Path("pools.yaml"), document))
        assert [pool.name for pool in pools] == ["web"]
        assert verdict(manifest(nodeSelector={"role": "db"}), pools) == DOUBT


@pytest.mark.parametrize("folder", ["vendor", "testdata"])
def test_what_is_not_deployed_is_searched_only_if_it_is_named(folder):
    save(Path("app.yaml"), manifest(), POOLS)
    save(Path("lib", folder, "bad.yaml"), manifest(name="bad", tolerations=[{"value": 1}]))
    assert at_the_root()[1]["findings"] == []
    assert run("check", Path("lib", folder)).exit_code == 1
    Path("lib", folder, "bad.yaml").rename(Path("lib", folder, "Deployment.bad.k8s.yaml"))
    assert at_the_root()[0].exit_code == 1


@pytest.mark.parametrize(
    ("file", "advice"),
    [("infra/eks/main.tf", "Terraform's own files"), ("README.md", "Give the output of `kubectl")],
)
def test_without_pools_the_report_is_printed_and_the_advice_fits(file, advice):
    save(Path("web.yaml"), manifest(tolerations=[{"value": 1}]))
    save(Path(file), "text")
    result = run("check", ".", "--nodes=.")
    assert (result.exit_code, "invalid-toleration" in result.stdout) == (2, True)
    assert result.stderr.startswith(f"error: .: No node pool was found. {advice}")


STEP = [{"op": "add", "path": "/spec/template/spec/tolerations", "value": [exists("db")]}]
MERGED = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}}
MERGED |= nest("spec.template.spec.tolerations", [exists("db")])


@pytest.mark.parametrize(
    ("fields", "severity"),
    [
        ({"patches": [{"target": {"kind": "Deployment"}, "patch": json.dumps(STEP)}]}, "warning"),
        ({"patches": [{"target": {"name": "w.*"}, "path": "step.yaml"}]}, "warning"),
        ({"patches": [{"patch": yaml.safe_dump(MERGED)}]}, "warning"),
        ({"patchesStrategicMerge": ["../overlay/merged.yaml"]}, "warning"),
        ({"patchesJson6902": [{"target": {"name": "web"}, "path": "step.yaml"}]}, "warning"),
        ({"patches": [{"target": {"kind": "Job"}, "path": "step.yaml"}]}, "error"),
        ({"patches": [{"target": {"name": "db"}, "path": "step.yaml"}]}, "error"),
        ({"patches": [{"patch": "[{op: add, path: /spec/replicas, value: 2}]"}]}, "error"),
    ],
)
def test_a_kustomization_that_patches_the_blocking_field(fields, severity):
    save(Path("base/web.yaml"), ON_DB, POOLS)
    save(Path("overlay/kustomization.yaml"), {"resources": ["../base"], **fields})
    save(Path("overlay/step.yaml"), STEP)
    save(Path("overlay/merged.yaml"), MERGED)
    assert [one for _, one in severities(at_the_root()[1])] == [severity]


@pytest.mark.parametrize(
    ("metadata", "pod_labels", "tolerated", "expected"),
    [
        ({}, None, "db", DOUBT),
        ({"namespace": "shop"}, None, "db", ERROR),
        ({}, {"app": "other"}, "db", ERROR),
        ({}, None, "spot", ERROR),
    ],
)
def test_a_workload_with_no_namespace_may_be_under_a_policy(
    metadata, pod_labels, tolerated, expected
):
    chart = cdk8s.Testing.chart()
    SchedulingPolicy(chart, "p", namespaces=["ops"], pod_labels=pod_labels).tolerate(tolerated)
    web = manifest(metadata=metadata, nodeSelector={"pool": "db"})
    assert verdict(web, [DB], *chart.to_json()) == expected


def test_a_workload_cannot_let_itself_onto_a_reserved_pool():
    annotations = {"cdk8s-tolerations/ignore-reserved-pool": "We need it."}
    web = manifest(metadata={"annotations": annotations}, tolerations=[exists("db")])
    assert [one.rule for one in check([web], [DB], reserved={"db": ["x"]}).findings] == [
        "reserved-pool"
    ]
    assert not check([web], [DB], reserved={"db": ["x"]}, ignore=["reserved-pool"]).findings


@pytest.mark.parametrize("taints", [[], ["gpu:NoSchedule"]])
def test_a_daemon_set_whose_only_pool_can_have_no_node(taints):
    pools = [NodePool("web"), NodePool("gpu", labels={"a": "b"}, taints=taints, max_nodes=0)]
    agent = manifest("DaemonSet", nodeSelector={"a": "b"})
    assert verdict(agent, pools) == "daemonset-nowhere"
    assert "let gpu have a node" in message(agent, pools)


def test_findings_with_one_cause_are_printed_once():
    documents = [ON_DB | {"metadata": {"name": name}} for name in "ab"] + [manifest(name="c")]
    report = check(documents, [DB])
    assert str(report).count("No pool fits") == 1
    assert [str(report).count(f'names=["default/{name}"]') for name in "abc"] == [1, 1, 1]
    save(Path("app.yaml"), *documents[:2], POOLS)
    assert run("check", "app.yaml", "--nodes=app.yaml").stdout.splitlines()[:3] == [
        "error  unschedulable  Deployment a  (app.yaml:1)",
        "                      Deployment b  (app.yaml:14)",
        "  No pool fits, so its pods would not run.",
    ]


def test_a_pod_that_opts_out_of_fargate_is_told_of_its_annotation():
    pools = load_pools(eksctl(fargateProfiles=[{"name": "f", "selectors": [{"namespace": "*"}]}]))
    dns = manifest("Pod", metadata={"annotations": {"eks.amazonaws.com/compute-type": "ec2"}})
    assert "drop the annotation eks.amazonaws.com/compute-type: ec2" in message(dns, pools)


def test_a_nodes_name_is_not_its_hostname_label():
    hostname = "kubernetes.io/hostname"
    pools = load_pools([node(f"{name}.internal", {hostname: name}) for name in "ab"])
    said = message(manifest(nodeSelector={hostname: "b.internal"}), pools)
    assert "change b.internal to b in nodeSelector" in said


def test_a_job_that_fits_an_open_pool_is_offered_no_dedicated_pools_toleration():
    pools, anything = [NodePool("web"), DB], {"tolerations": [exists()]}
    assert "db:NoSchedule" not in message(manifest("Job", **anything), pools)
    on_db = manifest("Job", nodeSelector={"pool": "db"}, **anything)
    assert "db:NoSchedule" in message(on_db, pools)


def test_a_requirement_is_printed_once():
    family = "karpenter.k8s.aws/instance-family"
    pools = [*load_pools(karpenter_on("EC2NodeClass", "k", (family, "In", "c6g", "c7g"))), DB]
    said = message(manifest(nodeSelector={"node.kubernetes.io/instance-type": "r5.large"}), pools)
    assert said.count(f"{family} In (c6g, c7g)") == 1


def test_a_policy_that_only_speaks_of_a_field_hides_no_error():
    mutate = nest("patchStrategicMerge.metadata.annotations.note", "see the tolerations page")
    head = {"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": "p"}}
    assert verdict(ON_DB, [DB], head | {"spec": {"rules": [{"mutate": mutate}]}}) == ERROR


def test_a_policy_whose_annotation_is_out_of_range_is_foreign():
    chart = cdk8s.Testing.chart()
    SchedulingPolicy(chart, "p", namespaces=["default"]).prefer(DB)
    edited = json.dumps(chart.to_json()).replace('weight\\": 100', 'weight\\": 1e999')
    assert verdict(ON_DB, [DB], *json.loads(edited)) == DOUBT


def test_a_typo_fails_a_synth_unless_the_pools_are_a_part():
    save(Path("infra/cluster.yaml"), eksctl(managedNodeGroups=[GROUP]))
    typo = save(Path("infra/web.yaml"), manifest(nodeSelector={"role": "wbe"})).resolve()

    def findings(pools):
        chart = cdk8s.Testing.chart()
        cdk8s.Include(chart, "web", url=str(typo))
        return PlacementCheck(chart, "check", pools=pools).report().findings

    sources = ["infra", "infra/cluster.yaml", TAINTED]
    found = [findings(pools)[0] for pools in (*map(load_pools, sources), [DB])]
    assert [one.severity for one in found] == ["warning", "error", "warning", "error"]
    assert "add a pools file or the output of `kubectl get nodes" in found[2].message
