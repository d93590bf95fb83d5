"""When the pools are not all that there is, can have no node, or have labels that go together."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import (
    affinity,
    asking,
    eksctl,
    karpenter_on,
    manifest,
    message,
    nest,
    node,
    taint,
    verdict,
)
from terraform_support import UNKNOWN, Sensitive, gke_pool, node_group, plan, state, taints_of

from cdk8s_tolerations import NodePool, TolerationsError, check, load_pools

FITS, DOUBT, STRANDED, ERROR = "", "unconfirmed", "unschedulable", "unschedulable!"
ARCH, TYPE = "kubernetes.io/arch", "node.kubernetes.io/instance-type"
ZONE, EC2 = "topology.kubernetes.io/zone", "karpenter.k8s.aws/instance-"
RUNNERS = karpenter_on("EC2NodeClass", "runners", taints=[taint("ci:NoSchedule")])
GROUP = "aws_eks_node_group.a"
SYSTEM = {"aws_eks_node_group.system": node_group("system", taint=[taint("system:NoSchedule")])}
SYSTEM_NODE = node("n", {"eks.amazonaws.com/nodegroup": "system"}, ["system:NoSchedule"])
SSD = manifest(nodeSelector={"disk": "ssd"})


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, DOUBT),
        ({"nodeSelector": {ARCH: "arm64", ZONE: "a", "beta.kubernetes.io/os": "linux"}}, DOUBT),
        ({"affinity": affinity([("team", "In", "a")], [("team", "NotIn", "b")])}, DOUBT),
        ({"nodeSelector": {"karpenter.sh/nodepool": "runners"}}, ERROR),
        ({"nodeSelector": {ARCH: "x86_64"}}, ERROR),
        ({"affinity": affinity([(ZONE, "In", "a"), (ZONE, "In", "b")])}, ERROR),
        ({"containers": [asking({"nvidia.com/gpu": 1})]}, DOUBT),
    ],
)
def test_karpenter_alone_leaves_room_for_other_nodes(fields, expected):
    report = check([manifest(**fields)], load_pools(RUNNERS))
    assert verdict(manifest(**fields), load_pools(RUNNERS)) == expected
    assert report.pools_for("web") == []


def test_a_daemon_set_is_told_only_of_its_gap():
    assert verdict(manifest("DaemonSet"), load_pools(RUNNERS)) == "daemonset-gap"


@pytest.mark.parametrize(
    ("source", "cause", "settling"),
    [
        (RUNNERS, "add a pools file or the output of `kubectl get nodes", SYSTEM_NODE),
        (RUNNERS, "tolerate(", state(SYSTEM)),
        (plan(SYSTEM | {"aws_autoscaling_group.a": {}}), "aws_autoscaling_group.a", SYSTEM_NODE),
        (plan(SYSTEM | {"helm_release.a": {"chart": "karpenter"}}), "helm_release.a", RUNNERS),
        (state(SYSTEM | {"module.karpenter.aws_iam_role.a": {}}), "the NodePools", RUNNERS),
    ],
)
def test_passing_the_rest_of_a_cluster_settles_the_doubt(source, cause, settling):
    assert verdict(manifest(), load_pools(source)) == DOUBT
    assert cause in message(manifest(), load_pools(source))
    assert verdict(manifest(), load_pools([source, settling])) == ERROR


def test_what_a_plan_destroys_is_no_part_of_the_cluster():
    before = {"aws_autoscaling_group.a": {}, "helm_release.karpenter": {}}
    assert verdict(manifest(), load_pools(plan(SYSTEM, before))) == ERROR


@pytest.mark.parametrize(
    "resource",
    [
        {"kubernetes_manifest.a": {"manifest": RUNNERS, "object": UNKNOWN}},
        {"kubectl_manifest.a": {"yaml_body": yaml.safe_dump(RUNNERS)}},
        {
            "kubectl_manifest.a": {
                "yaml_body": Sensitive(""),
                "yaml_body_parsed": yaml.dump(RUNNERS),
            }
        },
    ],
)
def test_a_node_pool_in_terraform_is_read_and_gives_way_to_its_own_file(resource):
    expected = {"system": ["system:NoSchedule"], "runners": ["ci:NoSchedule"]}
    assert taints_of(plan(SYSTEM | resource)) == expected
    assert taints_of([plan(SYSTEM | resource), RUNNERS]) == expected


@pytest.mark.parametrize("body", [UNKNOWN, Sensitive(yaml.dump(RUNNERS)), "karpenter.sh: ["])
def test_a_node_pool_that_cannot_be_read_leaves_doubt(body):
    resource = {"kubectl_manifest.a": {"yaml_body": body, "api_version": "karpenter.sh/v1"}}
    assert verdict(manifest(), load_pools(plan(SYSTEM | resource))) == DOUBT


def test_a_hidden_node_pool_leaves_doubt_though_another_is_read():
    shown = SYSTEM | {"kubernetes_manifest.a": {"manifest": RUNNERS}}
    hidden = {"kubectl_manifest.node_pool": {"yaml_body": UNKNOWN}}
    assert verdict(manifest(), load_pools(plan(shown))) == "unschedulable!"
    assert verdict(manifest(), load_pools(plan(shown | hidden))) == DOUBT


def test_what_a_plan_hides_of_a_node_pool_is_not_taken_to_be_absent():
    def holding(path, value):
        return plan({"kubernetes_manifest.a": {"manifest": RUNNERS | nest(path, value)}})

    assert verdict(SSD, load_pools(holding("spec.template.metadata.labels.disk", UNKNOWN))) == DOUBT
    for path in ("spec", "spec.template.spec.taints", "spec.template.spec.taints.0.key"):
        with pytest.raises(TolerationsError, match=r"kubernetes_manifest.a: .* after apply"):
            load_pools(holding(path, UNKNOWN))


def launched_from(template, identity="lt-1", module=""):
    group = node_group("a", labels={"role": "web"}, launch_template=[{"id": identity}])
    templates = {f"{module}aws_launch_template.a": {"id": identity, **template}}
    return plan({GROUP: group} | templates)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (plan({GROUP: node_group("a", ami_type="CUSTOM")}), "custom image of group a"),
        (launched_from({"image_id": "ami-1"}), "custom image"),
        (launched_from({"user_data": "c2VjcmV0"}), "user data"),
        (launched_from({"user_data": UNKNOWN}, UNKNOWN), "user data"),
        (launched_from({"id": "lt-2"}), "launch template"),
        (launched_from({}, UNKNOWN, "module.other."), "launch template"),
        (launched_from({"user_data": ""}), None),
        (launched_from({"user_data": ""}, UNKNOWN), None),
        ({"nodegroupName": "a", "launchTemplate": {"id": "lt-1"}}, "launch template"),
        (eksctl(nodeGroups=[{"name": "a", "ami": "ami-1"}]), "custom image"),
        (eksctl(nodeGroups=[{"name": "a", "preBootstrapCommands": ["x"]}]), "user data"),
        (eksctl(nodeGroups=[{"name": "a", "ami": "auto-ssm"}]), None),
        (eksctl(nodeGroups=[{"name": "a", "ami": "ami-1", "taints": ["a:NoSchedule"]}]), None),
        ([launched_from({"id": "lt-2"}), node("n", {"eks.amazonaws.com/nodegroup": "a"})], None),
    ],
)
def test_a_boot_script_may_set_a_label_that_no_pool_declares(source, cause):
    assert verdict(SSD, load_pools(source)) == (DOUBT if cause else ERROR)
    assert (cause or "would not run") in message(SSD, load_pools(source))


def test_a_boot_script_excuses_no_other_fault():
    pools = load_pools(launched_from({"user_data": "x"}))
    assert verdict(manifest(nodeSelector={"role": "wbe"}), pools) == ERROR
    assert verdict(manifest(nodeSelector={"role": "wbe", "disk": "ssd"}), pools) == ERROR
    either = affinity([("role", "In", "wbe")], [("disk", "In", "ssd")])
    assert verdict(manifest(affinity=either), pools) == DOUBT


def limited(**limits):
    pool = karpenter_on("EC2NodeClass", "db")
    return pool | {"spec": pool["spec"] | {"limits": limits}}


@pytest.mark.parametrize(
    "source",
    [
        {"pools": [{"name": "db", "max_nodes": 0}]},
        limited(cpu=0),
        limited(memory="0Gi"),
        limited(nodes="0"),
        karpenter_on("NodeClass", "db", (TYPE, "In", "t3.small")),
        plan({"google_container_node_pool.a": gke_pool("db", node_count=0)}),
    ],
)
def test_a_pool_that_can_have_no_node_fits_nothing(source):
    pools = load_pools(source)
    assert verdict(manifest(), pools) == STRANDED
    assert message(manifest(), pools).endswith("let db have a node")
    assert check([manifest()], [*pools, NodePool("web")]).pools_for("web") == ["web"]
    assert verdict(SSD, [*pools, NodePool("web")]) == ERROR


def test_limits_that_still_leave_a_node():
    assert verdict(manifest(), load_pools(limited(cpu="0.5", **{"nvidia.com/gpu": 0}))) == FITS
    listed = node("n", {"karpenter.sh/nodepool": "db"})
    assert verdict(manifest(), load_pools([limited(cpu=0), listed])) == FITS


def test_a_pool_of_no_node_is_no_gap():
    pools = [NodePool("web"), NodePool("db", taints=["db:NoSchedule"], max_nodes=0)]
    assert verdict(manifest("DaemonSet"), pools) == FITS


def test_only_a_start_up_taint_is_offered_for_toleration():
    starting = "node.cilium.io/agent-not-ready:NoSchedule"
    assert f'tolerate("{starting}"' in message(manifest(), load_pools(node("n", {}, [starting])))
    cordoned = load_pools(node("n", {}, ["node.kubernetes.io/unschedulable:NoSchedule"]))
    assert "tolerate(" not in message(manifest(), cordoned)


MACHINES = {
    name: {TYPE: name, ARCH: arch, f"{EC2}family": name[:-6], f"{EC2}category": name[0]}
    for name, arch in [
        *(("m5.large", "amd64"), ("m7g.large", "arm64")),
        *(("c5.large", "amd64"), ("c7g.large", "arm64")),
    ]
}
LABELS = sorted({label for labels in MACHINES.values() for label in labels.items()})


@given(
    st.lists(st.sampled_from(sorted(MACHINES)), min_size=1, unique=True),
    st.lists(st.tuples(st.sampled_from(LABELS), st.booleans()), min_size=1, max_size=3),
)
def test_a_pool_fits_when_one_of_its_instance_types_does(types, wishes):
    term = [(key, "In" if is_wanted else "NotIn", value) for (key, value), is_wanted in wishes]
    pools = load_pools(karpenter_on("EC2NodeClass", "p", (TYPE, "In", *types)))
    fits = any(
        all((label in MACHINES[name].items()) == is_wanted for label, is_wanted in wishes)
        for name in types
    )
    assert check([manifest(affinity=affinity(term))], pools).pools_for("web") == ["p"] * fits


@pytest.mark.parametrize(
    ("node_class", "selector", "expected"),
    [
        ("EC2NodeClass", {TYPE: "m5.large", ARCH: "arm64"}, ERROR),
        ("EC2NodeClass", {TYPE: "m5.large", f"{EC2}gpu-name": "t4"}, ERROR),
        ("EC2NodeClass", {TYPE: "g4dn.xlarge", f"{EC2}gpu-name": "t4", ZONE: "a"}, FITS),
        ("AKSNodeClass", {TYPE: "Standard_D4s_v5", ARCH: "arm64"}, ERROR),
        ("AKSNodeClass", {TYPE: "Standard_D4ps_v5", ARCH: "arm64"}, FITS),
        ("NodeClass", {TYPE: "t3.small"}, ERROR),
        ("NodeClass", {TYPE: "t3.medium"}, FITS),
    ],
)
def test_labels_go_together_where_a_pool_lists_no_type(node_class, selector, expected):
    pools = [*load_pools(karpenter_on(node_class, "p")), NodePool("rest", taints=["a:NoSchedule"])]
    assert verdict(manifest(nodeSelector=selector), pools) == expected


def test_a_message_stays_short_and_keeps_the_pool_that_was_meant():
    pools = [
        NodePool(f"p{n}", labels={"pool": f"p{n}"}, taints=[f"t{n}:NoSchedule"]) for n in range(60)
    ]
    text = message(manifest(nodeSelector={"pool": "p50"}), pools)
    assert text.count("wants pool=p50") == 1
    assert "does not tolerate t50:NoSchedule" in text
    assert len(text.splitlines()) <= 10
    assert len(text) < 800


def test_taints_and_pools_that_terraform_only_implies():
    queued = gke_pool("a", queued_provisioning=[{"enabled": True}])
    assert taints_of(plan({"google_container_node_pool.a": queued})) == {
        "a": ["cloud.google.com/gke-queued=true:NoSchedule"]
    }
    with_aci = {"name": "a", "aci_connector_linux": [{"subnet_name": "aci"}]}
    assert list(taints_of(plan({"azurerm_kubernetes_cluster.a": with_aci}))) == ["virtual-nodes"]
    automatic = plan({"azurerm_kubernetes_automatic_cluster.a": {"name": "a"}})
    assert list(taints_of(automatic)) == ["auto-provisioned"]


def test_gke_lets_the_pods_of_a_provisioning_request_onto_a_queued_pool():
    pools = [NodePool("a", taints=["cloud.google.com/gke-queued=true:NoSchedule"], platform="gke")]
    consuming = {"annotations": {"autoscaling.x-k8s.io/consume-provisioning-request": "a"}}
    assert verdict(manifest("Pod", metadata=consuming), pools) == FITS
    assert verdict(manifest("Pod"), pools) == ERROR


def test_autopilot_makes_a_node_for_a_gpu():
    selector, gpu = {"cloud.google.com/gke-accelerator": "nvidia-l4"}, asking({"nvidia.com/gpu": 1})
    pools = load_pools({"name": "shop", "autopilot": {"enabled": True}})
    assert verdict(manifest(nodeSelector=selector, containers=[gpu]), pools) == FITS


@pytest.mark.parametrize(("operator", "expected"), [("Exists", FITS), ("DoesNotExist", ERROR)])
def test_every_aks_node_names_its_cluster(operator, expected):
    add_on = manifest(affinity=affinity([("kubernetes.azure.com/cluster", operator)]))
    assert verdict(add_on, load_pools({"name": "a", "vmSize": "Standard_D4s_v5"})) == expected
    assert verdict(add_on, [NodePool("a", platform="aks")]) == expected


@pytest.mark.parametrize(("is_enabled", "expected"), [(True, FITS), (False, DOUBT)])
def test_eksctl_sets_up_efa(is_enabled, expected):
    pools = load_pools(eksctl(nodeGroups=[{"name": "a", "efaEnabled": is_enabled}]))
    assert verdict(manifest(containers=[asking({"vpc.amazonaws.com/efa": 4})]), pools) == expected


@pytest.mark.parametrize(
    ("others", "expected"),
    [({}, ["infra"]), ({"scheduler.alpha.kubernetes.io/node-selector": ""}, ["infra", "web"])],
)
def test_openshift_has_its_own_namespace_selector(others, expected):
    metadata = {"name": "default", "annotations": {"openshift.io/node-selector": "a=b", **others}}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
    pools = [NodePool("infra", labels={"a": "b"}), NodePool("web")]
    assert check([manifest(), namespace], pools).pools_for("web") == expected


@pytest.mark.parametrize("key", ["resource", "module", "lineage", "@module", "terraform_version"])
def test_one_key_does_not_make_a_file_terraforms(key, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({key: {"a": "b"}}))
    with pytest.raises(TolerationsError, match="Give the output of"):
        load_pools(tmp_path / "a.json")
