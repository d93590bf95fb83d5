"""eksctl's ClusterConfig.

Source: eksctl-io/eksctl, pkg/apis/eksctl.io/v1alpha5 (types, defaults, validation, auto_mode), and
`newEFADevicePluginTask`, which installs the device plugin for a group with `efaEnabled`.
"""

from collections.abc import Iterator
from typing import Any

from ..._manifests.resource import Resource, dig
from ..._nodes.labels import ARCH, INSTANCE_TYPE, OS, REGION, ZONE
from ..._nodes.pool import PoolFacts
from ..._values.errors import show, within
from ..._values.syntax import check_text
from ..platform import Platform, Reader, each
from ..reading import Definition, count_at, get_checked, get_lenient, name_at, texts
from . import aws, eks

_POOL_LABEL = "alpha.eksctl.io/nodegroup-name"
_DEFAULT_TYPE = "m5.large"
_DEFAULT_SIZE = 2
_EFA = "vpc.amazonaws.com/efa"
_USER_DATA = ("overrideBootstrapCommand", "preBootstrapCommands", "bottlerocket.settings")


def _read(cluster: dict[str, Any]) -> Iterator[PoolFacts]:
    for section in ("nodeGroups", "managedNodeGroups"):
        for group in get_checked(cluster, section, list):
            name = name_at(group, "name")
            with within(f"pool {show(name)}"):
                yield _group(name, group, cluster, is_managed=section != "nodeGroups").facts()
    if dig(cluster, "autoModeConfig", "enabled") is True:
        chosen = dig(cluster, "autoModeConfig", "nodePools")
        names = chosen if isinstance(chosen, list) else eks.AUTO_MODE_POOLS
        yield from (eks.auto_mode_pool(name) for name in eks.AUTO_MODE_POOLS if name in names)
    for profile in get_lenient(cluster, "fargateProfiles", list):
        name = get_lenient(profile, "name", str) or "fargate"
        yield eks.fargate_pool(name, get_lenient(profile, "selectors", list))
    if get_lenient(cluster, "karpenter", dict):
        yield eks.karpenter_pool()
    if get_lenient(cluster, "remoteNetworkConfig", dict):
        yield eks.hybrid_pool()


def _group(name: str, group: dict[str, Any], cluster: object, *, is_managed: bool) -> Definition:
    instance_types = _instance_types(group)
    most = count_at(group, "maxSize", "desiredCapacity", "minSize")
    return Definition(
        name,
        eks.NODE_GROUP,
        _POOL_LABEL,
        "eks",
        taints=_taints(group),
        labels=get_checked(group, "labels", dict)
        | (_managed_labels(name, group) if is_managed else {}),
        implied={
            "alpha.eksctl.io/cluster-name": get_lenient(cluster, "metadata.name", str),
            ARCH: aws.architectures(instance_types) or _selected_architecture(group),
            OS: _system(group),
            INSTANCE_TYPE: instance_types,
            REGION: get_lenient(cluster, "metadata.region", str),
            ZONE: _zones(group, cluster),
            **({} if is_managed else {"node-lifecycle": _life_cycles(group)}),
        },
        accelerators=aws.accelerators(instance_types),
        max_nodes=_DEFAULT_SIZE if most is None else max(most, 1) if is_managed else most,
        devices=(_EFA,) if group.get("efaEnabled") else (),
        custom_boot=_custom_boot(group),
    )


def _custom_boot(group: dict[str, Any]) -> str:
    if get_lenient(group, "ami", str) not in ("", "auto", "auto-ssm"):
        return eks.CUSTOM_IMAGE
    if any(dig(group, *path.split(".")) for path in _USER_DATA):
        return eks.USER_DATA
    return eks.UNSEEN_TEMPLATE if group.get("launchTemplate") else ""


def _managed_labels(name: str, group: dict[str, Any]) -> dict[str, str]:
    capacity = "SPOT" if group.get("spot") else "ON_DEMAND"
    if dig(group, "instanceMarketOptions", "marketType") == "capacity-block":
        capacity = "CAPACITY_BLOCK"
    return {eks.POOL_LABEL: name, eks.CAPACITY_TYPE: capacity}


def _instance_types(group: dict[str, Any]) -> list[str]:
    listed = get_lenient(group, "instanceTypes", list)
    listed = listed or get_lenient(group, "instancesDistribution.instanceTypes", list)
    if listed or group.get("instanceType") not in (None, "", "mixed"):
        return texts(listed or [group["instanceType"]])
    chosen_elsewhere = ("launchTemplate", "instanceSelector", "instancesDistribution", "outpostARN")
    return [] if any(map(group.get, chosen_elsewhere)) else [_DEFAULT_TYPE]


def _selected_architecture(group: dict[str, Any]) -> str:
    return get_lenient(group, "instanceSelector.cpuArchitecture", str).replace("x86_64", "amd64")


def _system(group: dict[str, Any]) -> str:
    if family := get_lenient(group, "amiFamily", str):
        return "windows" if family.lower().startswith("windows") else "linux"
    return "" if group.get("ami") or group.get("launchTemplate") else "linux"


def _zones(group: dict[str, Any], cluster: object) -> list[object]:
    if group.get("subnets") or group.get("localZones"):
        return []
    own = get_lenient(group, "availabilityZones", list)
    return own or get_lenient(cluster, "availabilityZones", list)


def _life_cycles(group: dict[str, Any]) -> list[str]:
    """Only the boot script of these images is known to set the label."""
    family = get_lenient(group, "amiFamily", str).lower()
    if family != "amazonlinux2" and not family.startswith("ubuntu"):
        return []
    return ["on-demand", "spot"] if group.get("instancesDistribution") else []


def _taints(group: dict[str, Any]) -> list[Any]:
    if not isinstance(group.get("taints"), dict):
        return get_checked(group, "taints", list)
    # The map form gives each key "value:Effect", ":Effect" or "Effect".
    taints = []
    for key, text in group["taints"].items():
        value, _, effect = check_text(text, f"taints[{show(key)}]").rpartition(":")
        taints.append({"key": key, "value": value, "effect": effect})
    return taints


def _is_cluster(resource: Resource) -> bool:
    return resource.group_kind == "eksctl.io/ClusterConfig"


PLATFORM = Platform(
    readers=[
        Reader("an eksctl ClusterConfig", _is_cluster, each(_read), cluster_name=("metadata.name",))
    ],
    pool_labels=(_POOL_LABEL,),
)
