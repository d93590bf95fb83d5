"""Where a fix aims, and the pools that a file only hints at."""

import pytest
from support import asking, eksctl, exists, karpenter_on, manifest, message, nest, node, verdict

from cdk8s_tolerations import NodePool, TolerationsError, check, load_pools

GPU, OS, ARCH = "nvidia.com/gpu", "kubernetes.io/os", "kubernetes.io/arch"
COMPUTE, TYPE = "eks.amazonaws.com/compute-type", "node.kubernetes.io/instance-type"
CAPACITY, CATEGORY = "karpenter.sh/capacity-type", "karpenter.k8s.aws/instance-category"
FARGATE_NODE = node("f", {COMPUTE: "fargate"}, [f"{COMPUTE}=fargate:NoSchedule"])
TAINTED_GROUP = [{"name": "db", "taints": [{"key": "db", "effect": "NoSchedule"}]}]
AKS_POOL = {"name": "p", "vmSize": "Standard_D4s_v5"}


def tainted(name, **fields):
    return NodePool(name, taints=[f"{name}:NoSchedule"], **fields)


@pytest.mark.parametrize(
    "worse",
    [
        tainted("CriticalAddonsOnly"),
        tainted(GPU),
        tainted("win", labels={OS: "windows"}),
        tainted("kept"),
    ],
)
def test_a_fix_passes_over_pools_that_are_for_something_else(worse):
    pools, reserved = [worse, tainted("plain")], {"kept": ["ml"]} if worse.name == "kept" else {}
    (finding,) = check([manifest()], pools, reserved=reserved).findings
    assert 'tolerate("plain:NoSchedule"' in finding.message


@pytest.mark.parametrize(
    "pools",
    [
        [tainted("db"), tainted("ml", allocatable={GPU: 1})],
        load_pools(
            [
                karpenter_on("EC2NodeClass", "db", taints=["db:NoSchedule"]),
                karpenter_on("EC2NodeClass", "ml", (CATEGORY, "In", "g"), taints=["ml:NoSchedule"]),
            ]
        ),
    ],
)
def test_a_fix_sends_a_gpu_pod_to_the_gpus(pools):
    assert 'tolerate("ml:NoSchedule"' in message(manifest(containers=[asking({GPU: 1})]), pools)


def test_a_gap_on_windows_is_closed_by_selecting_linux():
    pools = [NodePool("linux", labels={OS: "linux"}), tainted("win", labels={OS: "windows"})]
    assert message(manifest("DaemonSet"), pools).endswith(f"add {OS}=linux to nodeSelector")
    assert 'tolerate("win:' in message(manifest("DaemonSet", nodeSelector={OS: "windows"}), pools)


@pytest.mark.parametrize(
    ("source", "selector"),
    [
        (eksctl(managedNodeGroups=TAINTED_GROUP, karpenter={"version": "1"}), {CAPACITY: "spot"}),
        (
            eksctl(managedNodeGroups=TAINTED_GROUP, remoteNetworkConfig={"a": 1}),
            {COMPUTE: "hybrid"},
        ),
        ({"name": "p", "config": {}, "autoscaling": {"autoprovisioned": True}}, {"a": "b"}),
        (node("gk3-a", {"cloud.google.com/gke-nodepool": "p"}, ["a:NoSchedule"]), {}),
        (
            {"agentPoolProfiles": [AKS_POOL]}
            | nest("addonProfiles.aciConnectorLinux.enabled", True),
            {"type": "virtual-kubelet"},
        ),
    ],
)
def test_a_file_that_tells_of_more_nodes_gives_no_error(source, selector):
    pod = manifest(nodeSelector=selector, tolerations=[exists("virtual-kubelet.io/provider")])
    assert verdict(pod, load_pools(source)) in ("", "unconfirmed")


def profile(**labels):
    selectors = [{"namespace": "default", "labels": labels}]
    return eksctl(
        managedNodeGroups=TAINTED_GROUP, fargateProfiles=[{"name": "fp", "selectors": selectors}]
    )


def test_a_profile_may_select_labels_that_a_pod_gets_later():
    prometheus = {"apiVersion": "monitoring.coreos.com/v1", "kind": "Prometheus", "spec": {}}
    assert verdict(prometheus, load_pools(profile(app="prometheus"))) == "unconfirmed"
    assert verdict(manifest("Job"), load_pools(profile(**{"job-name": "web"}))) == "unconfirmed"
    assert verdict(manifest("Job"), load_pools(profile(app="web"))) == "unschedulable!"


def test_a_toleration_puts_no_pod_on_listed_fargate_nodes_whose_profiles_are_known():
    pools = load_pools([profile(app="other"), FARGATE_NODE])
    assert verdict(manifest(tolerations=[exists(COMPUTE)]), pools) == "unschedulable!"


def test_a_daemon_set_may_be_for_the_node_group_that_karpenter_runs_on():
    agent = manifest("DaemonSet", nodeSelector={"eks.amazonaws.com/nodegroup": "system"})
    assert verdict(agent, load_pools(karpenter_on("EC2NodeClass", "p"))) == "unconfirmed"


@pytest.mark.parametrize(
    ("node_class", "requirement", "selector"),
    [
        ("EC2NodeClass", (CATEGORY, "In", "c", "m"), {"karpenter.k8s.aws/instance-gpu-name": "t4"}),
        ("AKSNodeClass", (TYPE, "In", "Standard_D4s_v5"), {ARCH: "arm64"}),
        ("AKSNodeClass", (CAPACITY, "In", "on-demand"), {"kubernetes.azure.com/priority": "spot"}),
        ("AKSNodeClass", ("karpenter.azure.com/sku-family", "In", "D"), {TYPE: "Standard_NC6s_v3"}),
    ],
)
def test_what_karpenter_cannot_choose(node_class, requirement, selector):
    assert verdict(manifest(nodeSelector=selector), load_pools(karpenter_on(node_class, "p"))) == ""
    narrowed = load_pools(karpenter_on(node_class, "p", requirement))
    narrowed.append(NodePool("system", taints=["CriticalAddonsOnly:NoSchedule"]))
    assert verdict(manifest(nodeSelector=selector), narrowed) == "unschedulable!"


def test_a_daemon_set_that_is_too_large_for_one_pool():
    pools = [NodePool(f"p{cpu}", allocatable={"cpu": cpu}) for cpu in (4, 8)]
    assert verdict(manifest("DaemonSet", containers=[asking({"cpu": 6})]), pools) == "wrong-node"


def test_a_cordon_does_not_keep_a_reserved_pool_safe():
    pools = [NodePool("general"), *load_pools(node("n", {"agentpool": "gpu"}, unschedulable=True))]
    (finding,) = check([manifest()], pools, reserved={"gpu": ["ml"]}).findings
    assert (finding.rule, finding.severity) == ("reserved-pool", "warning")


def test_a_patch_is_on_no_pool_and_does_not_hide_its_base():
    patch = manifest(containers=None)
    with pytest.raises(TolerationsError, match="No object was placed"):
        check([patch], [NodePool("p")]).pools_for("web")
    assert check([patch, manifest()], [NodePool("p")]).pools_for("web") == ["p"]


def test_a_pools_file_may_name_a_platform_that_is_not_ours():
    platforms = [
        load_pools({"platform": name, "pools": [{"name": "p"}]})[0].platform
        for name in ("openshift", "EKS")
    ]
    assert platforms == [None, "eks"]
