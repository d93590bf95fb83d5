"""kOps' InstanceGroup, with what its Cluster gives to every group.

Source: kubernetes/kops, upup/pkg/fi/cloudup/populate_instancegroup_spec.go and
pkg/nodelabels/builder.go.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from ..._manifests.resource import Resource, dig
from ..._nodes.labels import ARCH, INSTANCE_TYPE, OS, ZONE
from ..._nodes.node import NVIDIA, Provisioner
from ..._nodes.pool import PoolFacts, check_taints, without_repeats
from ..._values.errors import show, within
from ..._values.taint import Taint
from ..platform import Platform, Reader
from ..reading import Definition, count_at, get_checked, get_lenient, name_at, texts, within_file
from . import aws

_POOL_LABEL = "kops.k8s.io/instancegroup"
_KINDS = ("kops.k8s.io/InstanceGroup", "kops.k8s.io/Cluster", "kops/InstanceGroup", "kops/Cluster")
# kOps labels each node with its role, and taints the nodes of these roles by itself.
_RESERVED = {"ControlPlane": "control-plane", "Master": "control-plane", "APIServer": "api-server"}
# A bastion never joins the cluster. The others are experimental, and run only their own component.
_NOT_FOR_PODS = ("Bastion", "Etcd", "Scheduler", "KubeControllerManager")
_ON_CONTROL_PLANE = (
    "kops.k8s.io/kops-controller-pki",
    "node.kubernetes.io/exclude-from-external-load-balancers",
)
_INSTANCE_GROUP = Provisioner("a kOps instance group")


def _read(resources: Sequence[Resource]) -> Iterator[PoolFacts]:
    clusters = {one.name: one.data.get("spec") for one in resources if one.kind == "Cluster"}
    only_cluster = next(iter(clusters)) if len(clusters) == 1 else None
    for resource in resources:
        if resource.kind == "InstanceGroup":
            with within_file(resource.origin):
                name = name_at(resource.data, "metadata.name")
            owner = get_lenient(resource.data, "metadata.labels", dict).get("kops.k8s.io/cluster")
            with within_file(resource.origin), within(f"pool {show(name)}"):
                group = get_checked(resource.data, "spec", dict)
                if get_checked(group, "role", str) not in _NOT_FOR_PODS:
                    cluster = clusters.get(owner if isinstance(owner, str) else only_cluster)
                    yield _group(name, group, cluster).facts()


def _group(name: str, group: dict[str, Any], cluster: object) -> Definition:
    role = _RESERVED.get(get_checked(group, "role", str), "node")
    role_key = f"node-role.kubernetes.io/{role}"
    every_kubelet = inherited = get_lenient(cluster, "kubelet", dict)
    labels = {role_key: ""}
    if role == "control-plane":
        legacy = get_lenient(cluster, "masterKubelet", dict)
        inherited = get_lenient(cluster, "controlPlaneKubelet", dict) or legacy
        labels |= dict.fromkeys(_ON_CONTROL_PLANE, "")
    own_kubelet = get_checked(group, "kubelet", dict)
    for owner in (inherited, own_kubelet, group):
        labels |= get_checked(owner, "nodeLabels", dict)
    owners = (group, own_kubelet, every_kubelet, inherited)
    taints = [taint for one in owners for taint in check_taints(get_checked(one, "taints", list))]
    if role != "node":
        taints.append(Taint(key=role_key, effect="NoSchedule"))
    machines = _machine_types(group)
    on_aws = [name if "." in name else "" for name in machines]  # no other cloud's have a dot
    accelerators = aws.accelerators(on_aws)
    sets_up_gpus = any(dig(one, "containerd", "nvidiaGPU", "enabled") for one in (group, cluster))
    if sets_up_gpus and accelerators and NVIDIA in accelerators:
        labels["kops.k8s.io/gpu"] = "1"
        if not any(taint.key.startswith(NVIDIA) for taint in taints):
            taints.append(Taint(key=NVIDIA, effect="NoSchedule"))
    if dig(group, "containerd", "gvisor", "enabled"):
        labels["kops.k8s.io/gvisor"] = "1"
    return Definition(
        name,
        _INSTANCE_GROUP,
        _POOL_LABEL,
        taints=without_repeats(taints),  # the group's own come first, and win
        labels=labels,
        implied={
            ARCH: aws.architectures(on_aws),
            OS: "linux",
            INSTANCE_TYPE: machines,
            ZONE: _zones(group, cluster),
        },
        accelerators=accelerators,
        max_nodes=count_at(group, "maxSize"),
    )


def _machine_types(group: dict[str, Any]) -> list[str]:
    has_requirements = dig(group, "mixedInstancesPolicy", "instanceRequirements")
    if has_requirements or group.get("manager") == "Karpenter":
        return []
    listed = texts(get_lenient(group, "mixedInstancesPolicy.instances", list))
    return listed or [name.strip() for name in get_lenient(group, "machineType", str).split(",")]


def _zones(group: dict[str, Any], cluster: object) -> list[object]:
    subnets = get_lenient(cluster, "subnets", list)
    subnets = subnets or get_lenient(cluster, "networking.subnets", list)
    zone_of = {get_lenient(one, "name", str): get_lenient(one, "zone", str) for one in subnets}
    names = texts(get_lenient(group, "subnets", list))
    return get_lenient(group, "zones", list) or [zone_of.get(name) for name in names]


def _is_group_or_cluster(resource: Resource) -> bool:
    return resource.group_kind in _KINDS


PLATFORM = Platform(
    readers=[
        Reader(
            "a kOps InstanceGroup",
            _is_group_or_cluster,
            _read,
            spans_files=True,
            cluster_name=("metadata.labels.kops.k8s.io/cluster",),
        )
    ],
    pool_labels=(_POOL_LABEL,),
)
