"""Each reader gives what its file states or implies, and no more. Judged by the verdict."""

import pytest
from support import asking, eksctl, karpenter_on, karpenter_pool, kops, manifest, node, verdict

from cdk8s_tolerations import NodePool, check, load_pools

ARCH, OS, ZONE = "kubernetes.io/arch", "kubernetes.io/os", "topology.kubernetes.io/zone"
TYPE, CAPACITY = "node.kubernetes.io/instance-type", "karpenter.sh/capacity-type"
FAMILY, CATEGORY = (f"karpenter.k8s.aws/instance-{name}" for name in ("family", "category"))
GKE, AKS, EKS = "cloud.google.com/gke-", "kubernetes.azure.com/", "eks.amazonaws.com/"
FITS, DOUBT, ERROR = "", "unconfirmed", "unschedulable!"


def group(**fields):
    return {"nodegroup": {"nodegroupName": "p", "capacityType": "ON_DEMAND", **fields}}


def managed(**fields):
    return eksctl(managedNodeGroups=[{"name": "p", **fields}])


def gke(machine="e2-medium", locations=None, **config):
    return {"name": "p", "locations": locations, "config": {"machineType": machine, **config}}


def aks(size="Standard_D4s_v5", **fields):
    return {"name": "p", "vmSize": size, "osType": "Linux", "mode": "User", **fields}


def ec2(*requirements):
    return karpenter_on("EC2NodeClass", "p", *requirements)


def instance_group(**spec):
    return kops("InstanceGroup", "p", **{"role": "Node"} | spec)


# A source of pools, a key, and what a pod gets that selects each value.
CASES = [
    (group(amiType="AL2023_ARM_64_STANDARD"), ARCH, {"arm64": FITS, "amd64": ERROR}),
    (group(amiType="BOTTLEROCKET_x86_64"), f"beta.{ARCH}", {"amd64": FITS, "arm64": ERROR}),
    (group(amiType="WINDOWS_CORE_2022_x86_64"), OS, {"windows": FITS, "linux": ERROR}),
    (group(amiType="CUSTOM"), ARCH, {"amd64": FITS, "arm64": DOUBT}),
    (group(amiType="CUSTOM", instanceTypes=["c7g.large"]), ARCH, {"arm64": FITS, "amd64": ERROR}),
    (group(instanceTypes=["m5.large", "m6i.large"]), TYPE, {"m6i.large": FITS, "c5.large": ERROR}),
    (group(), TYPE, {"c5.large": FITS}),
    (group(), f"{EKS}capacityType", {"ON_DEMAND": FITS, "SPOT": ERROR}),
    (group(), f"{EKS}compute-type", {"ec2": DOUBT, "fargate": ERROR}),
    (group(), CAPACITY, {"spot": ERROR}),
    (group(), FAMILY, {"m5": ERROR}),
    (group(), f"{GKE}spot", {"true": ERROR}),
    (group(), "example.com/team", {"a": DOUBT}),
    (managed(), TYPE, {"m5.large": FITS, "g5.xlarge": ERROR}),
    (managed(launchTemplate={"id": "lt"}), TYPE, {"g5.xlarge": FITS}),
    (managed(instanceType="${TYPE}"), ARCH, {"amd64": FITS, "arm64": DOUBT}),
    (managed(instanceTypes=["m7g.large"]), ARCH, {"arm64": FITS, "amd64": ERROR}),
    (managed(amiFamily="windowsserver2022corecontainer"), OS, {"windows": FITS, "linux": ERROR}),
    (managed(availabilityZones=["eu-west-1a"]), ZONE, {"eu-west-1a": FITS, "eu-west-1b": ERROR}),
    (managed(), "topology.kubernetes.io/region", {"eu-west-1": FITS, "us-east-1": ERROR}),
    (managed(), "alpha.eksctl.io/cluster-name", {"prod": FITS, "test": ERROR}),
    (eksctl(nodeGroups=[{"name": "p"}]), f"{EKS}nodegroup", {"p": ERROR}),
    (eksctl(nodeGroups=[{"name": "p"}]), "node-lifecycle", {"spot": DOUBT}),
    (eksctl(autoModeConfig={"enabled": True}), CAPACITY, {"on-demand": FITS, "spot": ERROR}),
    (eksctl(autoModeConfig={"enabled": True}), TYPE, {"c6a.large": FITS, "c4.large": ERROR}),
    (gke("t2a-standard-4"), ARCH, {"arm64": FITS, "amd64": ERROR}),
    (gke("x9-standard-4"), ARCH, {"amd64": FITS, "arm64": DOUBT}),
    (gke(imageType="WINDOWS_LTSC_CONTAINERD"), OS, {"windows": FITS, "linux": ERROR}),
    (gke(), "cloud.google.com/machine-family", {"e2": FITS, "c2": ERROR}),
    (gke(), f"{GKE}spot", {"true": ERROR}),
    (gke(spot=True), f"{GKE}provisioning", {"spot": FITS, "standard": ERROR}),
    (gke(), f"{GKE}accelerator", {"nvidia-l4": ERROR}),
    (gke("g2-standard-4"), f"{GKE}accelerator", {"nvidia-l4": DOUBT}),
    (gke("ct6e-standard-4t"), f"{GKE}tpu-accelerator", {"tpu-v6e-slice": FITS, "tpu7x": ERROR}),
    (gke(sandboxConfig={"type": "GVISOR"}), "sandbox.gke.io/runtime", {"gvisor": FITS}),
    (gke(locations=["us-east1-b", "us-east1-c"]), ZONE, {"us-east1-c": FITS, "us-east1-d": ERROR}),
    (gke(), f"{GKE}os-distribution", {"ubuntu": DOUBT}),
    (gke(), "karpenter.sh/nodepool", {"p": ERROR}),
    ({"nodePools": [gke()], "locations": ["us-east1-b"]}, ZONE, {"us-east1-c": ERROR}),
    ({"autopilot": {"enabled": True}}, f"{GKE}spot", {"true": DOUBT}),
    ({"autopilot": {"enabled": True}}, OS, {"linux": FITS}),
    ({"autopilot": {"enabled": True}}, f"{EKS}nodegroup", {"p": ERROR}),
    (
        {"nodePools": [gke()], "autoscaling": {"enableNodeAutoprovisioning": True}},
        "a",
        {"b": DOUBT},
    ),
    (aks("Standard_D4ps_v5"), ARCH, {"arm64": FITS, "amd64": ERROR}),
    (aks(), f"{AKS}priority", {"regular": FITS, "spot": ERROR}),
    (aks(scaleSetPriority="Spot"), f"{AKS}scalesetpriority", {"spot": FITS}),
    (aks(osSku="AzureLinux"), f"{AKS}os-sku", {"AzureLinux": FITS, "Ubuntu": ERROR}),
    (aks(osSku="Ubuntu2204"), f"{AKS}os-sku", {"Ubuntu": DOUBT}),
    (aks("Standard_NC6s_v3"), f"{AKS}accelerator", {"nvidia": FITS}),
    (aks(), f"{AKS}accelerator", {"nvidia": ERROR}),
    (
        {"kind": "Base", "location": "eastus", "agentPoolProfiles": [aks(availabilityZones=["1"])]},
        ZONE,
        {"eastus-1": FITS, "eastus-2": ERROR},
    ),
    (
        {"agentPoolProfiles": [aks()], "nodeProvisioningProfile": {"mode": "Auto"}},
        "a",
        {"b": DOUBT},
    ),
    (karpenter_on("AKSNodeClass", "p"), f"{AKS}mode", {"user": FITS, "system": FITS, "x": DOUBT}),
    (karpenter_on("AKSNodeClass", "p"), OS, {"linux": FITS, "windows": ERROR}),
    (karpenter_on("AKSNodeClass", "p"), FAMILY, {"m5": ERROR}),
    (karpenter_on("NodeClass", "p"), f"{EKS}compute-type", {"auto": FITS}),
    (karpenter_on("NodeClass", "p", (TYPE, "In", "m5.large")), f"{EKS}instance-size", {"x": ERROR}),
    (ec2(), ARCH, {"arm64": FITS, "x86_64": DOUBT}),
    (ec2(), CAPACITY, {"spot": FITS, "ondemand": DOUBT}),
    (ec2(), f"{FAMILY}x", {"m5": DOUBT}),
    (ec2(), f"{EKS}nodegroup", {"system": ERROR}),
    (ec2(), f"{GKE}nodepool", {"system": ERROR}),
    (ec2((FAMILY, "In", "m6i", "c7g")), TYPE, {"c7g.large": FITS, "g5.xlarge": ERROR}),
    (ec2((FAMILY, "In", "m6i")), CATEGORY, {"m": FITS, "g": ERROR}),
    (ec2((FAMILY, "In", "m6g")), ARCH, {"arm64": FITS, "amd64": ERROR}),
    (ec2((TYPE, "In", "m6i.large")), FAMILY, {"m6i": FITS, "m5": ERROR}),
    (ec2((CATEGORY, "In", "g")), TYPE, {"g5.xlarge": FITS, "ml.g5.xlarge": ERROR}),
    (ec2((CATEGORY, "NotIn", "t")), FAMILY, {"m6i": FITS, "t3": ERROR}),
    (ec2((ARCH, "In", "amd64")), TYPE, {"m6i.large": FITS, "m6g.large": ERROR}),
    (karpenter_pool("p", (FAMILY, "In", "m6i")), TYPE, {"g5.xlarge": ERROR}),
    (karpenter_pool("p"), "karpenter.k8s.gcp/instance-cpu", {"4": FITS}),
    (instance_group(machineType="m6g.large"), ARCH, {"arm64": FITS, "amd64": ERROR}),
    (instance_group(machineType="e2-medium"), ARCH, {"arm64": DOUBT}),
    (instance_group(zones=["a"]), ZONE, {"a": FITS, "b": ERROR}),
    (
        [kops("Cluster", "c", kubelet={"nodeLabels": {"site": "x"}}), instance_group()],
        "site",
        {"x": FITS, "y": ERROR},
    ),
    (node("n", {"karpenter.sh/nodepool": "p", TYPE: "m5.large"}), TYPE, {"g5.xlarge": DOUBT}),
    (node("n", {f"{EKS}nodegroup": "p", TYPE: "m5.large"}), TYPE, {"g5.xlarge": ERROR}),
    (node("gk3-n", {f"{GKE}nodepool": "p"}), f"{GKE}spot", {"true": DOUBT}),
    ({"platform": "gke", "pools": [{"name": "p"}]}, f"{EKS}nodegroup", {"p": ERROR}),
    (
        {
            "pools": [
                {"name": "p", "requirements": [{"key": ZONE, "operator": "In", "values": ["a"]}]}
            ]
        },
        ZONE,
        {"a": FITS, "b": ERROR},
    ),
]


@pytest.mark.parametrize(("source", "key", "expected"), CASES)
def test_labels(source, key, expected):
    pools = load_pools(source)
    if key in (ARCH, OS) or "karpenter.sh/nodepool" in pools[0].labels:  # which alone are a part
        pools.append(NodePool("system", taints=["CriticalAddonsOnly:NoSchedule"]))
    found = {value: verdict(manifest(nodeSelector={key: value}), pools) for value in expected}
    assert found == expected


WITH_A_GPU = NodePool("holder", allocatable={"nvidia.com/gpu": 1}, taints=["held:NoSchedule"])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (group(instanceTypes=["g5.xlarge"]), FITS),
        (group(instanceTypes=["m5.large"]), ERROR),
        (group(instanceTypes=["g4ad.xlarge"]), ERROR),
        (group(instanceTypes=["zz9.large"]), DOUBT),
        (group(), DOUBT),
        (managed(instanceTypes=["m5.large", "p4d.24xlarge"]), FITS),
        (gke(accelerators=[{"acceleratorType": "nvidia-l4", "acceleratorCount": "1"}]), FITS),
        (gke("a2-highgpu-1g"), FITS),
        (gke(), ERROR),
        (aks("Standard_NC6s_v3"), FITS),
        (aks("Standard_ND96isr_MI300X_v5"), ERROR),
        (aks(), ERROR),
        (ec2(), FITS),
        (ec2((CATEGORY, "In", "g")), FITS),
        (ec2((CATEGORY, "In", "c", "m")), ERROR),
        (ec2((CATEGORY, "NotIn", "g", "gr", "p")), ERROR),
        (ec2(("karpenter.k8s.aws/instance-gpu-count", "DoesNotExist")), ERROR),
        (karpenter_on("AKSNodeClass", "p", ("karpenter.azure.com/sku-family", "In", "D")), ERROR),
        (karpenter_on("AKSNodeClass", "p"), FITS),
        (eksctl(autoModeConfig={"enabled": True}), ERROR),
        (instance_group(machineType="m5.large"), ERROR),
    ],
)
def test_accelerators(source, expected):
    job = manifest(containers=[asking({"nvidia.com/gpu": 1})])
    assert verdict(job, [*load_pools(source), WITH_A_GPU]) == expected


@pytest.mark.parametrize(
    ("sharing", "expected"), [(None, ERROR), ({"maxSharedClientsPerGpu": 4}, FITS)]
)
def test_gke_counts_its_gpus_unless_they_are_shared(sharing, expected):
    gpu = {"acceleratorType": "nvidia-l4", "acceleratorCount": "1", "gpuSharingConfig": sharing}
    job = manifest(containers=[asking({"nvidia.com/gpu": 2})])
    assert verdict(job, load_pools(gke(accelerators=[gpu]))) == expected


@pytest.mark.parametrize(
    ("source", "platform", "max_nodes"),
    [
        (group(scalingConfig={"maxSize": 5}), "eks", 5),
        (managed(desiredCapacity=3), "eks", 3),
        (managed(), "eks", 2),
        (
            gke(locations=["a-1", "a-2"]) | {"autoscaling": {"enabled": True, "maxNodeCount": 3}},
            "gke",
            6,
        ),
        (gke() | {"autoscaling": {"enabled": True, "totalMaxNodeCount": 4}}, "gke", 4),
        (gke() | {"initialNodeCount": 3}, "gke", None),
        (aks(count=2, maxCount=9, enableAutoScaling=True), "aks", 9),
        (aks(count=2), "aks", 2),
        (ec2(), "eks", None),
        (karpenter_on("AKSNodeClass", "p"), "aks", None),
        (karpenter_pool("p"), None, None),
        (instance_group(maxSize=7), None, 7),
        (node("n", {f"{AKS}agentpool": "p"}), "aks", None),
        (node("n", {"agentpool": "p"}), None, None),
        ({"platform": "eks", "pools": [{"name": "p", "max_nodes": 1}]}, "eks", 1),
        ({"platform": "eks", "pools": [{"name": "p", "platform": "gke"}]}, "gke", None),
    ],
)
def test_platform_and_size(source, platform, max_nodes):
    (pool,) = load_pools(source)
    assert (pool.platform, pool.max_nodes) == (platform, max_nodes)


def test_a_label_that_a_reader_derives_says_nothing_of_a_pool_from_another_file():
    pools = [*load_pools(gke("t2a-standard-4", taints=["a:NoSchedule"])), NodePool("declared")]
    for key, value in ((ARCH, "arm64"), ("cloud.google.com/machine-family", "c2")):
        assert verdict(manifest(nodeSelector={key: value}), pools) == DOUBT


def test_a_kops_cluster_taints_its_own_groups_and_the_ones_with_gpus():
    cluster = kops("Cluster", "c", kubelet={"taints": ["a:NoSchedule"]})
    cluster["spec"]["containerd"] = {"nvidiaGPU": {"enabled": True}}
    elsewhere = kops("InstanceGroup", "elsewhere", role="Node")
    elsewhere["metadata"]["labels"] = {"kops.k8s.io/cluster": "other"}
    gpu, other = load_pools([instance_group(machineType="g5.xlarge"), elsewhere, cluster])
    assert list(map(str, gpu.taints)) == ["a:NoSchedule", "nvidia.com/gpu:NoSchedule"]
    assert other.taints == []


def names(*documents):
    return [pool.name for pool in load_pools(documents)]


def test_implied_pools_come_last_and_give_way():
    config = eksctl(
        autoModeConfig={"enabled": True},
        fargateProfiles=[{"name": "fp", "selectors": [{"namespace": "a"}]}],
        managedNodeGroups=[{"name": "system"}],
    )
    implied = ["general-purpose", "system[karpenter.sh/nodepool]", "fp"]
    assert names(config, karpenter_pool("mine")) == ["system", "mine", *implied]
    edited = karpenter_on("NodeClass", "general-purpose", taints=["a:NoSchedule"])
    pools = [*load_pools(config), *load_pools(edited)]
    assert verdict(manifest(nodeSelector=pools[-1].selector), pools) == ERROR
    assert names(managed() | {"autoModeConfig": {"enabled": True, "nodePools": []}}) == ["p"]


def test_nodes_and_their_definition_are_one_pool_wherever_they_meet():
    listed = node("n", {f"{EKS}nodegroup": "p", "disk": "ssd"})
    config = eksctl(managedNodeGroups=[{"name": "p"}, {"name": "empty", "labels": {"x": "y"}}])
    together = load_pools([listed, config])
    assert [pool.name for pool in together] == ["p", "empty"]
    assert together[0].labels == load_pools(config)[0].labels
    for pools in (together, load_pools(config) + load_pools(listed)):
        for selector, expected in (({"disk": "ssd"}, "p"), ({TYPE: "m5.large", "x": "y"}, "empty")):
            assert check([manifest(nodeSelector=selector)], pools).pools_for("web") == [expected]


def test_two_providers_pools_of_one_name_are_not_joined():
    nodes = [node("n", {key: "p"}) for key in (f"{EKS}nodegroup", "karpenter.sh/nodepool")]
    assert names(*nodes, ec2()) == [f"p[{EKS}nodegroup]", "p"]
    assert sorted(names(nodes[0], ec2())) == ["p", f"p[{EKS}nodegroup]"]
