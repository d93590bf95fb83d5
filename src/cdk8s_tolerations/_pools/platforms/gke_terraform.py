"""GKE in Terraform's JSON.

Sources: hashicorp/terraform-provider-google, google/services/container (node_config.go,
resource_container_cluster.go). For the taints that GKE adds:
GoogleCloudPlatform/cluster-autoscaler, pkg/autoprovisioning/injection.go and
pkg/provisioningrequests/pods/pods.go. For the machines that take GPUs:
Compute Engine's page "About GPUs".
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..._manifests.resource import as_list
from ..._manifests.terraform import Hidden, Instance
from ..._nodes.fields import check_taints, without_repeats
from ..._nodes.labels import ARCH, OS
from ..._nodes.node import NVIDIA, TPU
from ..._values.errors import within
from ..._values.taint import Taint
from .. import terraform
from ..platform import Platform, TerraformPool
from ..reading import Definition, count_at, get_lenient
from ..terraform import Block, block, hidden_in, last_part, planned
from . import gke

_POOL_TYPE = "google_container_node_pool"
_DEFAULT_POOL = "default-pool"
_GPU_TAINT = Taint(key=NVIDIA, value="present", effect="NoSchedule")
_TPU_TAINT = Taint(key=TPU, value="present", effect="NoSchedule")
_TAINT_BY_LABEL = {
    (ARCH, "arm64"): gke.ARM_TAINT,
    (OS, "windows"): gke.WINDOWS_TAINT,
    (gke.SANDBOX, "gvisor"): Taint(key=gke.SANDBOX, value="gvisor", effect="NoSchedule"),
}
_LABELS_BY_FIELD = {
    "spot": (f"{gke.PREFIX}spot", f"{gke.PREFIX}provisioning"),
    "preemptible": (f"{gke.PREFIX}preemptible", f"{gke.PREFIX}provisioning"),
    "flex_start": (f"{gke.PREFIX}flex-start", f"{gke.PREFIX}provisioning"),
    "sandbox_config": (gke.SANDBOX,),
}
_HARDWARE = ("machine_type", "image_type", "guest_accelerator", "sandbox_config", "taint_config")


class _Pool(NamedTuple):
    address: str
    cluster: str
    values: Block
    before: Block


def _read(instances: Sequence[Instance]) -> Iterator[TerraformPool]:
    pools: list[_Pool] = []
    cluster_names = []
    separate: dict[str, set[str]] = defaultdict(set)
    for instance in instances:
        if instance.type == _POOL_TYPE:
            name = get_lenient(instance.before, "name", str)
            separate[last_part(instance.before, "cluster")].add(name)
    for instance, cluster in planned(instances, "google_container_cluster"):
        cluster_names.append(get_lenient(cluster, "name", str))
        with within(instance.address):
            pools += _pools_in(instance, cluster, separate)
        if on_demand := _on_demand(cluster):
            yield TerraformPool(gke.on_demand_pool(on_demand), instance.address, cluster_names[-1])
    for instance, values in planned(instances, _POOL_TYPE):
        name = last_part(values, "cluster")
        if not name and len(cluster_names) == 1:  # a new cluster has no id yet
            (name,) = cluster_names
        pools.append(_Pool(instance.address, name, values, instance.before))
    read = [(pool, _definition(pool)) for pool in pools]
    with_plain_pool = {pool.cluster for pool, defined in read if not _may_have_gpus(pool, defined)}
    if len(cluster_names) > 1:  # pools of unknown clusters need not be of the same one
        with_plain_pool.discard("")
    for pool, definition in read:
        with within(pool.address):
            yield _tainted(pool, definition, has_plain_pool=pool.cluster in with_plain_pool)


def _on_demand(cluster: Block) -> str | None:
    if cluster.get("enable_autopilot"):
        return "autopilot"
    enabled = block(cluster, "cluster_autoscaling").get("enabled")
    return "auto-provisioned" if enabled and enabled is not Hidden.COMPUTED else None


def _pools_in(
    instance: Instance, cluster: Block, separate: Mapping[str, set[str]]
) -> Iterator[_Pool]:
    """A cluster that exists also lists its `separate` pools, which are resources of their own."""
    listed = terraform.known_blocks(cluster, "node_pool", is_computed=True)
    is_autopilot = cluster.get("enable_autopilot") is True
    if not listed and not is_autopilot and cluster.get("node_config") != []:
        listed = [{"name": _DEFAULT_POOL, "node_config": cluster.get("node_config")}]
    of_this_cluster = ("", get_lenient(instance.before, "name", str))
    left_out = {name for owner in of_this_cluster for name in separate.get(owner, ())}
    if cluster.get("remove_default_node_pool") is True:
        left_out.add(_DEFAULT_POOL)
    old_pools = get_lenient(instance.before, "node_pool", list)
    before = {get_lenient(pool, "name", str): pool for pool in old_pools}
    for index, values in enumerate(listed):
        name, address = get_lenient(values, "name", str), f"{instance.address}.node_pool[{index}]"
        if not name or name not in left_out:
            yield _Pool(address, get_lenient(cluster, "name", str), values, before.get(name, {}))


def _definition(pool: _Pool) -> Definition:
    values = pool.values
    with within(pool.address):
        config = _node_config(values)
        topology = block(values, "placement_policy").get("tpu_topology")
        described = {
            "locations": get_lenient(values, "node_locations", list),
            "placementPolicy": {"tpuTopology": topology},
            "autoscaling": _size(values),
            "config": _described(config),
        }
        definition = terraform.definition(
            lambda name: gke.node_pool({**described, "name": name}),
            pool.address,
            name=values.get("name"),
            prefix=values.get("name_prefix"),
            labels=config.get("labels"),
        )
    if values.get("node_count") == 0 and not values.get("autoscaling"):
        definition = replace(definition, max_nodes=0)  # to the API, a maximum of 0 is none
    for name, labels in _LABELS_BY_FIELD.items():
        if hidden_in(config.get(name)):
            definition = terraform.leaving_unknown(definition, labels)
    if _are_gpus_unknown(config) and not definition.accelerators:
        labels = (f"{gke.PREFIX}accelerator", f"{gke.PREFIX}accelerator-count")
        return replace(terraform.leaving_unknown(definition, labels), accelerators=None)
    return definition


def _node_config(values: Block) -> Block:
    if values.get("node_config") is Hidden.UNKNOWN:  # which it also is where none is written
        return dict.fromkeys(("labels", *_LABELS_BY_FIELD), Hidden.UNKNOWN)
    return next(iter(terraform.known_blocks(values, "node_config", is_computed=True)), {})


def _described(config: Block) -> dict[str, Any]:
    """As the API's `NodeConfig`."""
    sandbox = block(config, "sandbox_config")
    return {
        "machineType": config.get("machine_type"),
        "imageType": config.get("image_type"),
        "spot": config.get("spot"),
        "preemptible": config.get("preemptible"),
        "flexStart": config.get("flex_start"),
        "sandboxConfig": {"type": sandbox.get("type"), "sandboxType": sandbox.get("sandbox_type")},
        "workloadMetadataConfig": block(config, "workload_metadata_config"),
        "taints": terraform.known_taints(config, "taint"),
        "accelerators": [
            {
                "acceleratorType": get_lenient(gpu, "type", str),
                "acceleratorCount": gpu.get("count"),
                "gpuPartitionSize": gpu.get("gpu_partition_size"),
                "gpuSharingConfig": gpu.get("gpu_sharing_config"),
            }
            for gpu in get_lenient(config, "guest_accelerator", list)
            if count_at(gpu, "count")  # modules write a count of 0 for none
        ],
    }


def _are_gpus_unknown(config: Block) -> bool:
    gpus = config.get("guest_accelerator")
    if isinstance(gpus, list):
        return any(count_at(gpu, "count") is None for gpu in gpus)
    # A plan says the same where none is written, but only an N1 can be given GPUs.
    is_n1 = get_lenient(config, "machine_type", str).startswith(("n1-", "custom-"))
    return isinstance(gpus, Hidden) and is_n1


def _may_have_gpus(pool: _Pool, definition: Definition) -> bool:
    config = block(pool.values, "node_config")
    if config.get("machine_type") in (Hidden.UNKNOWN, Hidden.SENSITIVE):
        return True
    gpus = get_lenient(config, "guest_accelerator", list)
    return definition.accelerators == (NVIDIA,) or any(count_at(gpu, "count") != 0 for gpu in gpus)


def _size(values: Block) -> dict[str, object]:
    """As the API's `autoscaling`. A fixed `node_count` counts as the maximum."""
    limits = block(values, "autoscaling")
    is_fixed = not values.get("autoscaling")
    return {
        "enabled": True,
        "maxNodeCount": values.get("node_count") if is_fixed else limits.get("max_node_count"),
        "totalMaxNodeCount": limits.get("total_max_node_count"),
    }


def _tainted(pool: _Pool, definition: Definition, *, has_plain_pool: bool) -> TerraformPool:
    own, added, doubtful = check_taints(definition.taints), _reported_taints(pool), []
    if added is None:
        added = _derived_taints(pool, definition)
        # GKE leaves this one off where all the pools have GPUs, so that its own pods can run.
        if definition.accelerators == (NVIDIA,) and has_plain_pool:
            added.append(_GPU_TAINT)
        elif _may_have_gpus(pool, definition):
            doubtful.append(_GPU_TAINT)
    if is_queued := block(pool.values, "queued_provisioning").get("enabled"):
        (doubtful if hidden_in(is_queued) else added).append(gke.QUEUED_TAINT)
    definition = replace(definition, taints=without_repeats([*own, *added]))
    return terraform.terraform_pool(definition, pool.address, pool.cluster, doubtful)


def _derived_taints(pool: _Pool, definition: Definition) -> list[Taint]:
    labels = dict(definition.implied)
    settings = block(pool.values, "node_config").get("taint_config")
    behaviour = [get_lenient(one, "architecture_taint_behavior", str) for one in as_list(settings)]
    if "NONE" in behaviour or hidden_in(settings) in (Hidden.UNKNOWN, Hidden.SENSITIVE):
        del labels[ARCH]
    taints = [taint for (key, value), taint in _TAINT_BY_LABEL.items() if labels.get(key) == value]
    return [*taints, _TPU_TAINT] if definition.accelerators == (TPU,) else taints


def _reported_taints(pool: _Pool) -> list[Taint] | None:
    """Those that GKE has added. A plan leaves `effective_taints` as they were before it."""
    config, before = block(pool.values, "node_config"), block(pool.before, "node_config")
    effective = config.get("effective_taints")
    is_changed = before and any(
        config.get(name) != before.get(name) and not hidden_in(config.get(name))
        for name in _HARDWARE
    )
    if not isinstance(effective, list) or hidden_in(effective) or is_changed:
        return None
    written = set(map(_key_and_effect, get_lenient(before, "taint", list)))
    return check_taints([taint for taint in effective if _key_and_effect(taint) not in written])


def _key_and_effect(taint: object) -> tuple[str, str]:
    return get_lenient(taint, "key", str), get_lenient(taint, "effect", str)


PLATFORM = Platform(terraform=_read)
