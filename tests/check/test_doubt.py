"""Doubt is said aloud, and what is ordinary stays quiet."""

import pytest
from support import affinity, exists, karpenter_on, manifest, message, nest, node, verdict

from cdk8s_tolerations import NodePool, load_pools

ARCH, OS = "kubernetes.io/arch", "kubernetes.io/os"
GENERAL = NodePool("general", labels={"pool": "general"})
GPU = NodePool("gpu", labels={"pool": "gpu"}, taints=["gpu:NoSchedule"])
POOLS = [GENERAL, GPU]
KARPENTER = load_pools(
    [
        karpenter_on("EC2NodeClass", "general"),
        karpenter_on("EC2NodeClass", "gpu", taints=["gpu:NoSchedule"]),
    ]
)


def prefers(*expressions):
    written = [
        {"key": key, "operator": operator, "values": values}
        for key, operator, *values in expressions
    ]
    term = {"weight": 1, "preference": {"matchExpressions": written}}
    return nest("nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution", [term])


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"runtimeClassName": "nvidia"}, "RuntimeClass nvidia"),
        ({"schedulerName": "volcano"}, "scheduler volcano"),
        ({"schedulingGates": [{"name": "quota"}]}, "gate quota"),
        ({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "lab"}}}, "queue lab"),
    ],
)
def test_what_may_get_a_pod_past_a_taint_is_named_only_when_it_has_to(fields, text):
    assert verdict(manifest(**fields), POOLS) == ""
    needy = manifest(nodeSelector={"pool": "gpu"}, **fields)
    assert verdict(needy, POOLS) == "unconfirmed"
    assert text in message(needy, POOLS)


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet"])
@pytest.mark.parametrize(
    ("selector", "fix"),
    [
        ({"karpenter.sh/node-pool": "general"}, "to karpenter.sh/nodepool=general in"),
        (
            {"karpenter.sh/provisioner-name": "gpu"},
            "to karpenter.sh/nodepool=gpu in nodeSelector, then",
        ),
        ({"karpenter.sh/capacity-type": "ondemand"}, "capacity-type=on-demand"),
        ({"karpenter.k8s.aws/instance-famly": "m5"}, "instance-family=m5"),
        ({ARCH: "x86_64"}, f"{ARCH}=amd64"),
        ({OS: "Linux"}, f"{OS}=linux"),
        ({"node.kubernetes.io/arch": "arm64"}, f"to {ARCH}=arm64"),
    ],
)
def test_the_label_that_was_meant_is_named(kind, selector, fix):
    assert fix in message(manifest(kind, nodeSelector=selector), KARPENTER).rpartition("\n")[2]


@pytest.mark.parametrize("pools", [POOLS, KARPENTER])
@pytest.mark.parametrize(
    "fields",
    [
        {"nodeSelector": {OS: "linux", ARCH: "amd64", f"beta.{OS}": "linux"}},
        {"nodeSelector": {"topology.kubernetes.io/zone": "a", "kubernetes.io/hostname": "h"}},
        {"nodeSelector": {"node.kubernetes.io/instance-type": "m5.large"}},
        {"affinity": affinity([(ARCH, "In", "arm64", "amd64")])},
        {"affinity": affinity([("eks.amazonaws.com/compute-type", "NotIn", "fargate")])},
        {"affinity": affinity([("example.com/a", "DoesNotExist")], [("example.com/b", "Exists")])},
        {"affinity": prefers(("example.com/a", "Exists"))},
        {"nodeName": "any"},
    ],
)
def test_ordinary_selectors_are_quiet(fields, pools):
    assert verdict(manifest(**fields), pools) == ""


def test_karpenter_itself_runs_on_a_node_group_unless_the_files_list_some():
    controller = manifest(affinity=affinity([("karpenter.sh/nodepool", "DoesNotExist")]))
    assert verdict(controller, KARPENTER) == "unconfirmed"
    assert (
        verdict(controller, [*KARPENTER, NodePool("group", taints=["a:NoSchedule"])])
        == "unschedulable!"
    )


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (prefers(("pool", "In", "gpu")), "It prefers pool=gpu"),
        (affinity([("pool", "In", "general", "gpu")]), "It would take pool=gpu"),
        (
            affinity([("pool", "In", "general")], [("pool", "NotIn", "general")]),
            "pool NotIn (general)",
        ),
    ],
)
def test_shut_out(written, text):
    assert text in message(manifest(affinity=written), POOLS)
    assert verdict(manifest(affinity=written), POOLS) == "shut-out"
    assert verdict(manifest(affinity=written, tolerations=GPU.tolerations), POOLS) == ""


def test_no_shut_out_for_the_kubelets_labels_or_where_another_pool_serves():
    arm = NodePool("arm", labels={ARCH: "arm64", "pool": "general"}, taints=["arm:NoSchedule"])
    for written in (prefers((ARCH, "In", "arm64")), prefers(("pool", "In", "general"))):
        assert verdict(manifest(affinity=written), [GENERAL, arm]) == ""


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ({"pool": "gpuu"}, "daemonset-nowhere"),
        ({OS: "linux", "pool": "none"}, "daemonset-nowhere"),
        ({ARCH: "x86_64"}, "daemonset-nowhere"),
        ({OS: "windows"}, ""),
        ({OS: "windows", "pool": "none"}, ""),
        ({f"beta.{ARCH}": "arm64"}, ""),
    ],
)
def test_daemonset_nowhere(selector, expected):
    pools = [NodePool("p", labels={"pool": "gpu", OS: "linux", ARCH: "amd64"})]
    assert verdict(manifest("DaemonSet", nodeSelector=selector), pools) == expected


def test_a_gap_on_some_nodes_names_the_taints_of_all_of_them():
    taints = ([], ["a:NoSchedule"], ["b:NoExecute"])
    pools = load_pools(
        [node(f"n{n}", {"agentpool": "p"}, carried) for n, carried in enumerate(taints)]
    )
    assert 'tolerate("a:NoSchedule", "b:NoExecute",' in message(manifest("DaemonSet"), pools)


def test_a_gap_on_the_pool_that_it_names_though_its_os_is_left_open():
    agent = manifest(
        "DaemonSet", nodeSelector={OS: "linux"}, affinity=affinity([("pool", "Exists")])
    )
    assert verdict(agent, POOLS) == "daemonset-gap"


SYSTEMS = [NodePool(system, labels={OS: system}) for system in ("linux", "windows")]


@pytest.mark.parametrize(
    ("fields", "pools", "expected"),
    [
        ({}, SYSTEMS, "wrong-node"),
        ({"os": {"name": "linux"}}, SYSTEMS, "wrong-node"),
        ({"os": {"name": "windows"}}, SYSTEMS[:1], "wrong-node"),
        ({"os": {"name": "windows"}}, SYSTEMS[1:], ""),
        ({"os": {"name": "windows"}}, [GENERAL], ""),
        ({"nodeSelector": {OS: "windows"}}, SYSTEMS, ""),
        ({"runtimeClassName": "windows-2022"}, SYSTEMS, ""),
        ({}, [GENERAL, SYSTEMS[1]], ""),
    ],
)
def test_wrong_node(fields, pools, expected):
    assert verdict(manifest(**fields), pools) == expected


def test_no_replicas_is_a_warning_and_a_patch_is_not_placed():
    idle = manifest()
    idle["spec"]["replicas"] = 0
    assert verdict(idle, [GPU]) == "unschedulable"
    assert verdict(manifest(containers=None, nodeSelector={"$patch": "replace"}), [GPU]) == ""
    assert verdict(manifest(containers=None, tolerations=[exists()]), [GPU]) == "blanket-toleration"


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"nodeSelector": {"spot": True}}, "nodeSelector: spot=True is not a string"),
        ({"nodeSelector": {"a": "5$"}}, "is not a valid value"),
        ({"nodeSelector": ["a"]}, "is not a mapping"),
        ({"affinity": affinity([("a", "in", "b")])}, 'Did you mean "In"'),
        ({"affinity": affinity([("a", "In")])}, "matchExpressions[0]: a In has no values"),
        ({"affinity": affinity([("a", "Exists", "b")])}, "cannot have values"),
        ({"affinity": affinity()}, "no nodeSelectorTerms"),
        ({"affinity": {"nodeAfinity": {}}}, 'Did you mean "nodeAffinity"'),
        (affinity([("a", "Exists")]), "Move it to spec.template.spec.affinity.nodeAffinity"),
        ({"containers": [{"nodeSelector": {}}]}, "Move it to spec.template.spec.nodeSelector"),
        ({"containers": [{"affinity": affinity([])}]}, "Move it to spec.template.spec.affinity."),
    ],
)
def test_invalid_selector(fields, text):
    assert verdict(manifest(**fields), POOLS) == "invalid-selector!"
    assert text in message(manifest(**fields), [])
