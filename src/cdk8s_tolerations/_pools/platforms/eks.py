"""Amazon EKS: managed node groups, Fargate, Auto Mode, and Karpenter on EC2.

Sources: botocore's model of the EKS API; awsdocs/amazon-eks-user-guide, latest/ug/nodes and
latest/ug/automode; aws/karpenter-provider-aws, pkg/apis/v1/labels.go.

For Terraform: hashicorp/terraform-provider-aws, the pages on these resources, and real plans.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from ..._manifests.resource import Resource
from ..._manifests.terraform import Hidden, Instance
from ..._nodes.labels import ARCH, INSTANCE_TYPE, OS, REGION, matches
from ..._nodes.node import Clue, PodIdentity, Provisioner
from ..._nodes.pool import PoolFacts
from ..._values.errors import show, within
from ..._values.requirement import Requirement
from ..._values.taint import Taint
from .. import terraform
from ..platform import Cloud, Platform, Reader, Serverless, TerraformPool, each, having
from ..reading import Definition, count_at, get_checked, get_lenient, name_at, texts
from ..terraform import Block, block, hidden_in, planned
from . import aws, karpenter
from .karpenter import AUTO_PREFIX, EC2_PREFIX

POOL_LABEL = "eks.amazonaws.com/nodegroup"
CAPACITY_TYPE = "eks.amazonaws.com/capacityType"
COMPUTE_TYPE = "eks.amazonaws.com/compute-type"
FARGATE_TAINT = Taint(key=COMPUTE_TYPE, value="fargate", effect="NoSchedule")
# Each can pass --node-labels to the kubelet.
CUSTOM_IMAGE, USER_DATA, UNSEEN_TEMPLATE = "custom image", "user data", "launch template"

_OF_KARPENTER = (karpenter.CAPACITY_TYPE, "karpenter.k8s.aws/*", f"{AUTO_PREFIX}*")
_INSTANCE_LABELS = (
    *("category", "family", "generation", "size", "hypervisor", "local-nvme", "tenancy"),
    *("cpu", "cpu-manufacturer", "cpu-sustained-clock-speed-mhz", "memory", "capability-flex"),
    *("ebs-bandwidth", "network-bandwidth", "encryption-in-transit-supported"),
    *("gpu-name", "gpu-manufacturer", "gpu-count", "gpu-memory"),
    *("accelerator-name", "accelerator-manufacturer", "accelerator-count"),
)
# The labels that Kubernetes' own controllers put on pods.
_BY_CONTROLLERS = (
    *("job-name", "controller-uid", "controller-revision-hash", "pod-template-hash"),
    *("batch.kubernetes.io/*", "statefulset.kubernetes.io/*", "apps.kubernetes.io/*"),
)
_WILDCARD = re.compile(r"[*?]")
# No document says what an EC2 node has under this key, and people set "ec2" themselves.
ON_EC2 = Requirement(COMPUTE_TYPE, "NotIn", ("fargate", "auto", "hybrid"))

NODE_GROUP = Provisioner(
    "an EKS node group", lacks=(CAPACITY_TYPE, *_OF_KARPENTER), always=(ON_EC2,)
)
_FARGATE = Provisioner("Fargate", lacks=(CAPACITY_TYPE, INSTANCE_TYPE, *_OF_KARPENTER))

_CHOSEN_ON_EC2 = (
    *(EC2_PREFIX + name for name in _INSTANCE_LABELS),
    *("karpenter.k8s.aws/capacity-reservation-*", "karpenter.k8s.aws/placement-group-*"),
    *("karpenter.k8s.aws/ec2nodeclass", "karpenter.k8s.aws/nitro-sandbox"),
)
_CHOSEN_IN_AUTO_MODE = tuple(AUTO_PREFIX + name for name in _INSTANCE_LABELS)
_KARPENTER = karpenter.provisioner(
    "Karpenter on EC2", _CHOSEN_ON_EC2, lacks=(CAPACITY_TYPE, f"{AUTO_PREFIX}*"), always=(ON_EC2,)
)
_AUTO_MODE = karpenter.provisioner(
    "EKS Auto Mode", _CHOSEN_IN_AUTO_MODE, lacks=(CAPACITY_TYPE, "karpenter.k8s.aws/*")
)
KARPENTER = karpenter.on_aws("EC2NodeClass", _KARPENTER, EC2_PREFIX)
AUTO_MODE = replace(
    karpenter.on_aws("NodeClass", _AUTO_MODE, AUTO_PREFIX),
    fixed_labels={COMPUTE_TYPE: "auto", OS: "linux"},
    # Sources: the user guide on Auto Mode's instances, and aws/containers-roadmap#2516.
    fixed_requirements=(
        Requirement(f"{AUTO_PREFIX}size", "NotIn", ("nano", "micro", "small")),
        Requirement(f"{AUTO_PREFIX}cpu", "Gt", ("1",)),
    ),
)
AUTO_MODE_POOLS = ("general-purpose", "system")
_HYBRID = Provisioner("EKS Hybrid Nodes", lacks=(CAPACITY_TYPE, *_OF_KARPENTER), is_a_guess=True)
_ON_DEMAND = Provisioner(
    "Karpenter, on demand", unknown=("*",), is_a_guess=True, stands_for=_KARPENTER
)


def auto_mode_pool(name: str) -> PoolFacts:
    is_system = name == "system"
    requirements = (
        Requirement(karpenter.CAPACITY_TYPE, "In", ("on-demand",)),
        Requirement(f"{AUTO_PREFIX}category", "In", ("c", "m", "r")),
        Requirement(f"{AUTO_PREFIX}generation", "Gt", ("4",)),
        Requirement(ARCH, "In", ("amd64", "arm64") if is_system else ("amd64",)),
    )
    taints = ["CriticalAddonsOnly:NoSchedule"] if is_system else []
    stated = Definition(name, AUTO_MODE.provisioner, taints=taints, requirements=requirements)
    return AUTO_MODE.facts(replace(stated, is_implied=True))


@dataclass(frozen=True)
class FargateProfile:
    selectors: tuple[tuple[str, Mapping[str, Any]], ...]
    """Each is a namespace and labels, in which `*` and `?` are wildcards."""

    def clues(self) -> Iterator[Clue]:
        for namespace, labels in self.selectors:
            pairs = ((str(key), str(value)) for key, value in labels.items())
            literal = (pair for pair in pairs if not _WILDCARD.search("".join(pair)))
            yield Clue(_WILDCARD.split(namespace)[0], next(literal, None))

    def takes(self, pod: PodIdentity) -> bool:
        return any(not missing for missing in self._missing_labels(pod))

    def may_take(self, pod: PodIdentity, *, by_an_operator: bool) -> bool:
        return any(
            by_an_operator or all(matches(_BY_CONTROLLERS, key) for key in missing)
            for missing in self._missing_labels(pod)
        )

    def _missing_labels(self, pod: PodIdentity) -> Iterator[list[str]]:
        """For each selector of the pod's namespace, the keys that the pod does not match."""
        if pod.annotations.get(COMPUTE_TYPE) == "ec2":
            return
        for namespace, labels in self.selectors:
            if _is_like(pod.namespace, namespace):
                yield [key for key, value in labels.items() if not _has_label(pod, key, value)]


def _has_label(pod: PodIdentity, key: str, value: object) -> bool:
    return any(_is_like(name, key) and _is_like(has, value) for name, has in pod.labels.items())


def _is_like(text: object, pattern: object) -> bool:
    return fnmatchcase(str(text), str(pattern).replace("[", "[[]"))


def fargate_pool(name: str, selectors: Sequence[object] | None) -> PoolFacts:
    """`selectors` is `None` where they are not known."""
    read = (
        (get_lenient(selector, "namespace", str), get_lenient(selector, "labels", dict))
        for selector in selectors or ()
    )
    facts = Definition(
        name,
        _FARGATE,
        platform="eks",
        taints=[FARGATE_TAINT],
        implied={COMPUTE_TYPE: "fargate", OS: "linux", ARCH: "amd64"},
        accelerators=(),
        profile=None if selectors is None else FargateProfile(tuple(read)),
        is_implied=True,
    ).facts()
    # It shows no taint: tolerating that puts no pod there, and only strands a DaemonSet's.
    return replace(facts, taints=(), selector={COMPUTE_TYPE: "fargate"})


def karpenter_pool() -> PoolFacts:
    """Stands for the NodePools of a Karpenter that the cluster's file only installs."""
    implied = {POOL_LABEL: None, CAPACITY_TYPE: None}
    return Definition(
        "karpenter", _ON_DEMAND, platform="eks", implied=implied, is_implied=True
    ).facts()


def hybrid_pool() -> PoolFacts:
    """Stands for the nodes outside AWS that a cluster with a remote network lets in."""
    labels = {COMPUTE_TYPE: "hybrid"}
    return Definition("hybrid", _HYBRID, platform="eks", labels=labels, is_implied=True).facts()


def are_profiles_known(pools: Sequence[PoolFacts]) -> bool:
    """Whether the pools say which pods Fargate takes."""
    templates = (pool.template for pool in pools if pool.template)
    profiles = [template.profile for template in templates if template.provisioner == _FARGATE]
    return bool(profiles) and None not in profiles


def node_group(group: object) -> Definition:
    """From the API's `Nodegroup`."""
    name, image = name_at(group, "nodegroupName"), get_lenient(group, "amiType", str)
    instance_types = texts(get_lenient(group, "instanceTypes", list))
    architecture = "arm64" if "ARM_64" in image else "amd64" if "x86_64" in image else ""
    system = "windows" if image.startswith("WINDOWS_") else "linux" if architecture else ""
    from_template = UNSEEN_TEMPLATE if get_lenient(group, "launchTemplate", dict) else ""
    with within(f"pool {show(name)}"):
        return Definition(
            name,
            NODE_GROUP,
            POOL_LABEL,
            "eks",
            taints=get_checked(group, "taints", list),
            labels=get_checked(group, "labels", dict),
            implied={
                CAPACITY_TYPE: get_checked(group, "capacityType", str),
                ARCH: architecture or aws.architectures(instance_types),
                OS: system,
                INSTANCE_TYPE: instance_types,
                REGION: get_lenient(group, "nodegroupArn", str).split(":")[3:4],
            },
            accelerators=aws.accelerators(instance_types),
            max_nodes=count_at(group, "scalingConfig.maxSize"),
            custom_boot=CUSTOM_IMAGE if image == "CUSTOM" else from_template,
        )


def _describing(command: str, wrapper: str, read: Callable[[Any], PoolFacts]) -> Reader:
    """The output of `aws eks describe-...`, with its wrapper or, after `--query`, without."""

    def recognises(resource: Resource) -> bool:
        data = resource.data
        is_described = f"{wrapper}Name" in data or isinstance(data.get(wrapper), dict)
        return not resource.kind and is_described and data.get(wrapper, data) is not None

    return Reader(
        command,
        recognises,
        each(lambda data: [read(data.get(wrapper, data))]),
        is_unmistakable=having(
            f"{wrapper}.{wrapper}Name", f"{wrapper}Arn", "scalingConfig", "taints", "selectors"
        ),
        cluster_name=("clusterName", f"{wrapper}.clusterName"),
    )


def _read_profile(profile: object) -> PoolFacts:
    name = name_at(profile, "fargateProfileName")
    return fargate_pool(name, get_lenient(profile, "selectors", list))


def _read_terraform(instances: Sequence[Instance]) -> Iterator[TerraformPool]:
    templates = _launch_templates(instances)
    for instance, group in planned(instances, "aws_eks_node_group"):
        with within(instance.address):
            pool = _node_group(instance.address, group)
            if not pool.custom_boot and group.get("launch_template"):
                template = next(_names_of(block(group, "launch_template"), instance), None)
                pool = replace(pool, custom_boot=templates.get(template, UNSEEN_TEMPLATE))
            cluster_name = get_lenient(group, "cluster_name", str)
            yield terraform.terraform_pool(pool, instance.address, cluster_name)
    for instance, cluster in planned(instances, "aws_eks_cluster"):
        auto_mode = block(cluster, "compute_config")
        if not auto_mode.get("enabled"):
            continue
        cluster_name = get_lenient(cluster, "name", str)
        is_hidden = bool(hidden_in(auto_mode.get("node_pools")))
        for name in AUTO_MODE_POOLS:
            if is_hidden or name in get_lenient(auto_mode, "node_pools", list):
                yield TerraformPool(auto_mode_pool(name), instance.address, cluster_name)
    for instance, profile in planned(instances, "aws_eks_fargate_profile"):
        name = get_lenient(profile, "fargate_profile_name", str) or instance.address
        is_hidden = bool(hidden_in(profile.get("selector")))
        selectors = None if is_hidden else get_lenient(profile, "selector", list)
        cluster_name = get_lenient(profile, "cluster_name", str)
        yield TerraformPool(fargate_pool(name, selectors), instance.address, cluster_name)


def _launch_templates(instances: Sequence[Instance]) -> dict[str | None, str]:
    """What each adds to a node's boot, or "", under each name that a group may know it by."""
    found: dict[str | None, str] = {}
    for instance, template in planned(instances, "aws_launch_template"):
        boot = CUSTOM_IMAGE if template.get("image_id") else ""
        boot = USER_DATA if template.get("user_data") else boot
        for name in _names_of(template, instance):
            found[name] = found.get(name) or boot
    return found


def _names_of(template: Block, holder: Instance) -> Iterator[str]:
    """A template that is yet to be made has no id, and is looked for in the group's own module."""
    yield from filter(None, (get_lenient(template, field, str) for field in ("id", "name")))
    if isinstance(template.get("id"), Hidden):
        yield holder.address.rpartition(f"{holder.type}.")[0]


def _node_group(address: str, group: Block) -> Definition:
    is_default = group.get("capacity_type") is Hidden.COMPUTED
    described = {
        "nodegroupArn": get_lenient(group, "arn", str),
        "amiType": get_lenient(group, "ami_type", str),
        "instanceTypes": get_lenient(group, "instance_types", list),
        "capacityType": "ON_DEMAND" if is_default else get_lenient(group, "capacity_type", str),
        "scalingConfig": {"maxSize": block(group, "scaling_config").get("max_size")},
        "taints": terraform.known_taints(group, "taint"),
    }
    pool = terraform.definition(
        lambda name: node_group({**described, "nodegroupName": name}),
        address,
        name=group.get("node_group_name"),
        prefix=group.get("node_group_name_prefix"),
        labels=group.get("labels"),
    )
    region = get_lenient(group, "region", str) or pool.implied[REGION]
    return replace(pool, implied={**pool.implied, REGION: region})


PLATFORM = Platform(
    Cloud(
        "eks",
        marks=("eks.amazonaws.com/*", "alpha.eksctl.io/*", "karpenter.k8s.aws/*"),
        labels=("*.amazonaws.com/*", "*.aws.com/*", "*.k8s.aws/*", "alpha.eksctl.io/*"),
    ),
    readers=[
        _describing("aws eks describe-nodegroup", "nodegroup", lambda one: node_group(one).facts()),
        _describing("aws eks describe-fargate-profile", "fargateProfile", _read_profile),
    ],
    terraform=_read_terraform,
    pool_labels=(POOL_LABEL,),
    state_taints=("aws-node-termination-handler/*", "NodeWithImpairedVolumes"),
    serverless=[Serverless((COMPUTE_TYPE, "fargate"), FARGATE_TAINT.key)],
)
