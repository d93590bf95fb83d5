"""AKS in Terraform's JSON.

Sources: hashicorp/terraform-provider-azurerm, internal/services/containers
(kubernetes_nodepool.go, kubernetes_cluster_node_pool_resource.go) and its pages on the two kinds
of cluster; AKS's pages on spot node pools and on AKS Automatic, which always auto-provisions.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._manifests.terraform import Hidden, Instance
from ..._nodes.fields import check_taints
from ..._values.errors import within
from ..._values.taint import Taint
from .. import terraform
from ..platform import Platform, TerraformPool
from ..reading import get_lenient
from ..terraform import Block, block, hidden_in, last_part, planned
from . import aks

_PRIORITY_LABELS = ("kubernetes.azure.com/scalesetpriority", "kubernetes.azure.com/priority")
_SPOT = Taint(key=_PRIORITY_LABELS[0], value="spot", effect="NoSchedule")
_CRITICAL_ONLY = "CriticalAddonsOnly=true:NoSchedule"


def _read(instances: Sequence[Instance]) -> Iterator[TerraformPool]:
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
            yield TerraformPool(aks.on_demand_pool(), address, name)
        if cluster.get("aci_connector_linux"):
            yield TerraformPool(aks.virtual_nodes(), address, name)
        by_name[name].append(cluster)
    for instance, cluster in planned(instances, "azurerm_kubernetes_automatic_cluster"):
        name = get_lenient(cluster, "name", str)
        yield TerraformPool(aks.on_demand_pool(), instance.address, name)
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
        lambda name: aks.agent_pool({**described, "name": name}, region),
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


PLATFORM = Platform(terraform=_read)
