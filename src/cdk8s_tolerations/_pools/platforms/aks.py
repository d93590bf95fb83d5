"""Azure Kubernetes Service, and its node auto-provisioning, which is Karpenter.

Sources: MicrosoftDocs/azure-aks-docs, articles/aks (use-labels, spot-node-pool, faq);
MicrosoftDocs/azure-compute-docs, vm-naming-conventions; Azure/karpenter-provider-azure,
pkg/apis/v1beta1/labels.go and pkg/utils/supported-gpus.yaml.

For Terraform: hashicorp/terraform-provider-azurerm, internal/services/containers
(kubernetes_nodepool.go, kubernetes_cluster_node_pool_resource.go) and its pages on the two kinds
of cluster; AKS's pages on spot node pools and on AKS Automatic, which always auto-provisions.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..._manifests.resource import Resource, dig
from ..._manifests.terraform import Hidden, Instance
from ..._nodes.labels import ARCH, INSTANCE_TYPE, OS, REGION, ZONE
from ..._nodes.node import AMD, NVIDIA, NodeTemplate, Provisioner
from ..._nodes.pool import PoolFacts, check_taints
from ..._values.errors import show, within
from ..._values.requirement import Requirement
from ..._values.taint import Taint
from .. import terraform
from ..platform import Cloud, Platform, Reader, TerraformPool, each
from ..reading import Definition, count_at, get_checked, get_lenient, name_at, texts
from ..terraform import Block, block, hidden_in, last_part, planned
from . import karpenter

POOL_LABEL = "kubernetes.azure.com/agentpool"

_LABEL = "kubernetes.azure.com/"
_SKU_NAME = "karpenter.azure.com/sku-name"
_TELLING_FIELDS = {"nodeTaints", "nodeLabels", "osType", "vmSize"}
_SIZE = re.compile(r"standard_(?P<family>[a-z]+)[0-9-]+(?P<features>[a-z]*)(?P<rest>_.*)?")
# The label's value is known for these, and the last two leave their version out of it.
_OS_SKUS = re.compile(r"Windows\w+|Ubuntu|AzureLinux")
_DEPRECATED = (
    "storageprofile",
    "storagetier",
    "kubernetes.io/role",
    "node-role.kubernetes.io/agent",
)
_OF_MACHINE = (
    *("name", "family", "series", "version", "cpu", "memory", "networking-accelerated"),
    *("storage-*", "gpu-name", "gpu-manufacturer", "gpu-count"),
)

_AGENT_POOL = Provisioner(
    "an AKS node pool", lacks=("karpenter.sh/*", "karpenter.azure.com/*"), unknown=_DEPRECATED
)

_PRIORITY_LABELS = ("kubernetes.azure.com/scalesetpriority", "kubernetes.azure.com/priority")
_SPOT = Taint(key=_PRIORITY_LABELS[0], value="spot", effect="NoSchedule")
_CRITICAL_ONLY = "CriticalAddonsOnly=true:NoSchedule"


def _stated_sizes(template: NodeTemplate) -> list[str]:
    return template.stated_values(INSTANCE_TYPE) or template.stated_values(_SKU_NAME)


def _auto_provisioned_accelerators(template: NodeTemplate) -> tuple[str, ...] | None:
    if sizes := _stated_sizes(template):
        return _accelerators(sizes)
    may_be_n = template.may_have(Requirement("karpenter.azure.com/sku-family", "In", ("N",)))
    return None if may_be_n else ()


def _implied_by(key: str, value: str) -> dict[str, str]:
    if key in (INSTANCE_TYPE, _SKU_NAME) and (size := _SIZE.fullmatch(value.lower())):
        labels = {INSTANCE_TYPE: value, _SKU_NAME: value, ARCH: _architecture(value)}
        labels["karpenter.azure.com/sku-family"] = size["family"][0].upper()
        return {other: implied for other, implied in labels.items() if implied}
    if key in (f"{_LABEL}priority", f"{_LABEL}scalesetpriority") and value in ("spot", "regular"):
        return {karpenter.CAPACITY_TYPE: "spot" if value == "spot" else "on-demand"}
    return {}


def _follows(template: NodeTemplate) -> dict[str, object]:
    architectures = list(map(_architecture, _stated_sizes(template)))
    return {OS: "linux", **({ARCH: architectures} if architectures and all(architectures) else {})}


KARPENTER = karpenter.Flavour(
    "AKSNodeClass",
    "aks",
    karpenter.provisioner(
        "Karpenter on AKS",
        (
            *(f"karpenter.azure.com/sku-{name}" for name in _OF_MACHINE),
            *("karpenter.azure.com/aksnodeclass", "karpenter.azure.com/placement-scope"),
            *(_LABEL + name for name in ("mode", "priority", "scalesetpriority", "os-sku")),
            *(_LABEL + name for name in ("sku-cpu", "sku-memory", "fips_enabled")),
        ),
        choices=(
            Requirement(karpenter.CAPACITY_TYPE, "In", ("on-demand", "spot")),
            Requirement(f"{_LABEL}mode", "In", ("user", "system")),
            Requirement(f"{_LABEL}priority", "In", ("regular", "spot")),
            Requirement(f"{_LABEL}scalesetpriority", "In", ("regular", "spot")),
            Requirement(f"{_LABEL}os-sku", "In", ("Ubuntu", "AzureLinux")),
        ),
        accelerators=(NVIDIA, AMD),
        implied_labels=_implied_by,
    ),
    _follows,
    _auto_provisioned_accelerators,
)
_VIRTUAL_NODES = Provisioner("AKS virtual nodes")
_ON_DEMAND = Provisioner(
    "AKS, on demand", unknown=("*",), is_a_guess=True, stands_for=KARPENTER.provisioner
)


def agent_pool(pool: dict[str, Any], region: str = "") -> Definition:
    """From the API's `AgentPool`, as `az` spells it."""
    name, size = name_at(pool, "name"), get_lenient(pool, "vmSize", str)
    is_spot = get_lenient(pool, "scaleSetPriority", str).lower() == "spot"
    accelerators = _accelerators([size])
    maker = None if accelerators == () else "nvidia" if accelerators == (NVIDIA,) else ""
    zones = texts(get_lenient(pool, "availabilityZones", list)) if region else []
    with within(f"pool {show(name)}"):
        check_taints(get_checked(pool, "nodeInitializationTaints", list))  # start-up taints
        return Definition(
            name,
            _AGENT_POOL,
            POOL_LABEL,
            "aks",
            taints=get_checked(pool, "nodeTaints", list),
            labels=get_checked(pool, "nodeLabels", dict),
            implied={
                "agentpool": name,  # deprecated, but still set and still selected on
                f"{_LABEL}mode": get_checked(pool, "mode", str).lower(),
                f"{_LABEL}priority": "spot" if is_spot else "regular",
                f"{_LABEL}scalesetpriority": "spot" if is_spot else None,
                f"{_LABEL}os-sku": _os_sku(pool),
                f"{_LABEL}accelerator": maker,
                "accelerator": maker,
                ARCH: _architecture(size),
                OS: get_checked(pool, "osType", str).lower(),
                INSTANCE_TYPE: size if size.startswith("Standard_") else "",
                REGION: region,
                ZONE: [f"{region}-{zone}" for zone in zones],
            },
            accelerators=accelerators,
            max_nodes=count_at(pool, "maxCount" if pool.get("enableAutoScaling") else "count"),
        )


def on_demand_pool() -> PoolFacts:
    """Stands for the NodePools of node auto-provisioning, which the cluster's file leaves out."""
    return Definition("auto-provisioned", _ON_DEMAND, platform="aks", is_implied=True).facts()


def virtual_nodes() -> PoolFacts:
    labels = {"type": "virtual-kubelet", "kubernetes.io/role": "agent", OS: "linux"}
    return Definition(
        "virtual-nodes",
        _VIRTUAL_NODES,
        platform="aks",
        taints=["virtual-kubelet.io/provider=azure:NoSchedule"],
        labels=labels,
        is_implied=True,
    ).facts()


def _os_sku(pool: dict[str, Any]) -> str:
    sku = get_lenient(pool, "osSku", str) or get_lenient(pool, "osSKU", str)
    return sku if _OS_SKUS.fullmatch(sku) else ""


def _architecture(size: str) -> str:
    match = _SIZE.fullmatch(size.lower())
    if not match or "_gb" in (match["rest"] or ""):  # NVIDIA's Grace machines follow no rule
        return ""
    return "arm64" if "p" in match["features"] else "amd64"


def _accelerators(sizes: Sequence[str]) -> tuple[str, ...] | None:
    found: set[str] = set()
    for size in map(str.lower, sizes):
        match = _SIZE.fullmatch(size)
        if not match or match["family"] in ("ng", "np") or re.fullmatch(r"standard_nv\w+_v4", size):
            return None
        if match["family"].startswith("n"):
            found.add(AMD if re.search("mi300|v710", size) else NVIDIA)
    return tuple(sorted(found))


def _is_cluster(resource: Resource) -> bool:
    # Its "kind" is a tier, such as Base.
    return not resource.api_version and "agentPoolProfiles" in resource.data


def _is_pool(resource: Resource) -> bool:
    return not resource.kind and not _TELLING_FIELDS.isdisjoint(resource.data)


def _is_from_az(pool: dict[str, Any]) -> bool:
    return "name" in pool and not {"vmSize", "nodeTaints", "mode"}.isdisjoint(pool)


def _read_cluster(cluster: dict[str, Any]) -> Iterator[PoolFacts]:
    for pool in get_checked(cluster, "agentPoolProfiles", list):
        yield agent_pool(pool, get_lenient(cluster, "location", str)).facts()
    if dig(cluster, "nodeProvisioningProfile", "mode") == "Auto":
        yield on_demand_pool()
    if dig(cluster, "addonProfiles", "aciConnectorLinux", "enabled"):
        yield virtual_nodes()


def _read_terraform(instances: Sequence[Instance]) -> Iterator[TerraformPool]:
    clusters = list(planned(instances, "azurerm_kubernetes_cluster"))
    by_name: dict[str, list[Block]] = defaultdict(list)
    for instance, cluster in clusters:
        address, name = instance.address, get_lenient(cluster, "name", str)
        with within(address):
            for pool in terraform.known_blocks(cluster, "default_node_pool", is_computed=False):
                is_reserved = terraform.known_taints(pool, "only_critical_addons_enabled")
                fixed = {"mode": "System", "os_type": "Linux"}
                taints = {"node_taints": [_CRITICAL_ONLY] if is_reserved else []}
                yield _pool(address, pool | fixed | taints, name, cluster)
        mode = block(cluster, "node_provisioning_profile").get("mode")
        if mode in ("Auto", Hidden.UNKNOWN, Hidden.SENSITIVE):
            yield TerraformPool(on_demand_pool(), address, name)
        if cluster.get("aci_connector_linux"):
            yield TerraformPool(virtual_nodes(), address, name)
        by_name[name].append(cluster)
    for instance, cluster in planned(instances, "azurerm_kubernetes_automatic_cluster"):
        name = get_lenient(cluster, "name", str)
        yield TerraformPool(on_demand_pool(), instance.address, name)
    by_name[""] = [cluster for _, cluster in clusters]
    for instance, pool in planned(instances, "azurerm_kubernetes_cluster_node_pool"):
        name = last_part(pool, "kubernetes_cluster_id")  # a new cluster has no id yet
        owner = by_name[name][0] if len(by_name[name]) == 1 else {}
        with within(instance.address):
            yield _pool(instance.address, pool, name or get_lenient(owner, "name", str), owner)


def _pool(address: str, pool: Block, cluster_name: str, cluster: Block) -> TerraformPool:
    scales = pool.get("auto_scaling_enabled", pool.get("enable_auto_scaling"))  # before version 4
    described = {
        "vmSize": get_lenient(pool, "vm_size", str),
        "osType": get_lenient(pool, "os_type", str),
        "osSku": get_lenient(pool, "os_sku", str),
        "mode": get_lenient(pool, "mode", str),
        "scaleSetPriority": get_lenient(pool, "priority", str),
        "availabilityZones": get_lenient(pool, "zones", list),
        "nodeTaints": terraform.known_taints(pool, "node_taints"),
        "count": pool.get("max_count" if scales or pool.get("max_count") else "node_count"),
    }
    region = get_lenient(cluster, "location", str).lower().replace(" ", "")  # as the provider does
    definition = terraform.definition(
        lambda name: agent_pool({**described, "name": name}, region),
        address,
        name=pool.get("name"),
        labels=pool.get("node_labels"),
    )
    if hidden_in(pool.get("priority")):
        definition = terraform.leaving_unknown(definition, _PRIORITY_LABELS)
        return terraform.terraform_pool(definition, address, cluster_name, [_SPOT])
    taints = check_taints(definition.taints)
    if pool.get("priority") == "Spot" and not any(taint.key == _SPOT.key for taint in taints):
        definition = replace(definition, taints=[*taints, _SPOT])
    return terraform.terraform_pool(definition, address, cluster_name)


PLATFORM = Platform(
    Cloud(
        "aks",
        marks=(f"{_LABEL}*", "karpenter.azure.com/*"),
        labels=("*.azure.com/*",),
        on_every_node=(f"{_LABEL}cluster",),  # use-labels; the add-ons of AKS require it
        runs_namespace_plugins=True,
    ),
    readers=[
        Reader("az aks show", _is_cluster, each(_read_cluster), cluster_name=("name",)),
        Reader(
            "az aks nodepool list",
            _is_pool,
            each(lambda pool: [agent_pool(pool).facts()]),
            is_unmistakable=_is_from_az,
        ),
    ],
    terraform=_read_terraform,
    pool_labels=(POOL_LABEL, "agentpool"),
    state_taints=("remediator.kubernetes.azure.com/unschedulable",),
)
