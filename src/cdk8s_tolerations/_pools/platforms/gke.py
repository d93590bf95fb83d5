"""Google Kubernetes Engine.

Sources: google-cloud-container's model of the API; GoogleCloudPlatform/cluster-autoscaler,
pkg/cloudprovider/gke (labels, machinetypes, templates.go) and pkg/autoprovisioning/injection.go;
GKE's pages on Arm and Windows workloads, and on GPUs in Autopilot.

For Terraform: hashicorp/terraform-provider-google, google/services/container (node_config.go,
resource_container_cluster.go). For the taints that GKE adds:
GoogleCloudPlatform/cluster-autoscaler, pkg/autoprovisioning/injection.go and
pkg/provisioningrequests/pods/pods.go. For the machines that take GPUs:
Compute Engine's page "About GPUs".
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..._manifests.resource import Resource, as_list, dig
from ..._manifests.terraform import Hidden, Instance
from ..._nodes.labels import ARCH, INSTANCE_TYPE, OS, REGION, ZONE
from ..._nodes.node import NVIDIA, TPU, Node, Provisioner
from ..._nodes.pool import PoolFacts, check_taints, without_repeats
from ..._values.errors import show, within
from ..._values.normalized import NormalizedToleration
from ..._values.taint import Taint
from .. import terraform
from ..platform import Cloud, EarnedToleration, Platform, Reader, TerraformPool, each, having
from ..reading import Definition, count_at, get_checked, get_lenient, name_at, texts
from ..terraform import Block, block, hidden_in, last_part, planned

POOL_LABEL = "cloud.google.com/gke-nodepool"

PREFIX = "cloud.google.com/gke-"
SANDBOX = "sandbox.gke.io/runtime"
ARM_TAINT = Taint(key=ARCH, value="arm64", effect="NoSchedule")
WINDOWS_TAINT = Taint(key="node.kubernetes.io/os", value="windows", effect="NoSchedule")
QUEUED_TAINT = Taint(key=f"{PREFIX}queued", value="true", effect="NoSchedule")

_COMPUTE_CLASS = "cloud.google.com/compute-class"
_TPUS = {
    "ct3": "tpu-v3-device",
    "ct3p": "tpu-v3-slice",
    "ct4l": "tpu-v4-lite-device",
    "ct4p": "tpu-v4-podslice",
    "ct5l": "tpu-v5-lite-device",
    "ct5lp": "tpu-v5-lite-podslice",
    "ct5p": "tpu-v5p-slice",
    "ct6e": "tpu-v6e-slice",
    "tpu7": "tpu7",
    "tpu7x": "tpu7x",
}
_WITH_GPUS = ("a2", "a3", "a4", "a4x", "g2", "g4")
_ARM = ("a4x", "c4a", "e4a", "n4a", "t2a")
_X86 = (
    *("a2", "a3", "a4", "c2", "c2d", "c3", "c3d", "c4", "c4d", "c4n", "e2", "e4", "ek", "g2", "g4"),
    *("h3", "h4d", "m1", "m2", "m3", "m4", "n1", "n2", "n2d", "n4", "n4d", "t2d", "z3", "z4d"),
)
_ARCHITECTURES = dict.fromkeys(_ARM, "arm64") | dict.fromkeys((*_X86, *_TPUS), "amd64")

_NODE_POOL = Provisioner("a GKE node pool", lacks=("karpenter.sh/*",))
_ON_DEMAND = Provisioner("GKE, on demand", unknown=("*",), is_a_guess=True)
_AUTOPILOT = replace(
    _ON_DEMAND,
    chooses=(f"{PREFIX}accelerator", f"{PREFIX}accelerator-count"),
    accelerators=(NVIDIA, TPU),
)

_POOL_TYPE = "google_container_node_pool"
_DEFAULT_POOL = "default-pool"
_GPU_TAINT = Taint(key=NVIDIA, value="present", effect="NoSchedule")
_TPU_TAINT = Taint(key=TPU, value="present", effect="NoSchedule")
_TAINT_BY_LABEL = {
    (ARCH, "arm64"): ARM_TAINT,
    (OS, "windows"): WINDOWS_TAINT,
    (SANDBOX, "gvisor"): Taint(key=SANDBOX, value="gvisor", effect="NoSchedule"),
}
_LABELS_BY_FIELD = {
    "spot": (f"{PREFIX}spot", f"{PREFIX}provisioning"),
    "preemptible": (f"{PREFIX}preemptible", f"{PREFIX}provisioning"),
    "flex_start": (f"{PREFIX}flex-start", f"{PREFIX}provisioning"),
    "sandbox_config": (SANDBOX,),
}
_HARDWARE = ("machine_type", "image_type", "guest_accelerator", "sandbox_config", "taint_config")


def node_pool(pool: dict[str, Any], zones: Sequence[object] = ()) -> Definition:
    """From the API's `NodePool`. GKE writes its own taints into `config.taints`."""
    name, config = name_at(pool, "name"), get_lenient(pool, "config", dict)
    in_zones = texts(get_lenient(pool, "locations", list) or zones)
    machine, image = get_lenient(config, "machineType", str), get_lenient(config, "imageType", str)
    family = machine.partition("-")[0]
    with within(f"pool {show(name)}"):
        gpus = get_checked(config, "accelerators", list)
        return Definition(
            name,
            _NODE_POOL,
            POOL_LABEL,
            "gke",
            taints=get_checked(config, "taints", list),
            labels=get_checked(config, "labels", dict),
            implied={
                ARCH: _ARCHITECTURES.get(family, ""),
                OS: image and ("windows" if image.upper().startswith("WINDOWS_") else "linux"),
                INSTANCE_TYPE: machine,
                REGION: [zone.rpartition("-")[0] for zone in in_zones],
                ZONE: in_zones,
                "cloud.google.com/machine-family": family if family in _ARCHITECTURES else "",
                **_capacity_labels(config),
                **_accelerator_labels(pool, family, gpus),
                **_feature_labels(config),
            },
            allocatable=_whole_gpus(gpus),
            accelerators=_accelerators(family, gpus),
            max_nodes=_max_nodes(pool, len(in_zones)),
        )


def on_demand_pool(name: str) -> PoolFacts:
    """Stands for the pools that Autopilot or node auto-provisioning would make for a pod."""
    maker = _AUTOPILOT if name == "autopilot" else _ON_DEMAND
    return Definition(name, maker, platform="gke", is_implied=True).facts()


def _capacity_labels(config: dict[str, Any]) -> dict[str, object]:
    flags = {"spot": "spot", "preemptible": "preemptible", "flex-start": "flexStart"}
    chosen = [kind for kind, flag in flags.items() if config.get(flag)]
    labels = {PREFIX + kind: "true" if kind in chosen else None for kind in flags}
    return {**labels, f"{PREFIX}provisioning": chosen or "standard"}


def _accelerator_labels(pool: dict[str, Any], family: str, gpus: list[Any]) -> dict[str, object]:
    # An empty list leaves a label unknown, where the machine may bring hardware of its own.
    without_gpu: object = None if _accelerators(family, gpus) in ((), (TPU,)) else []
    without_tpu: object = None if family in _ARCHITECTURES else []
    counts = [str(count_at(gpu, "acceleratorCount") or "") for gpu in gpus]
    types = [get_checked(gpu, "acceleratorType", str) for gpu in gpus]
    topology = get_lenient(pool, "placementPolicy.tpuTopology", str)
    return {
        f"{PREFIX}accelerator": types or without_gpu,
        f"{PREFIX}accelerator-count": counts or without_gpu,
        f"{PREFIX}tpu-accelerator": _TPUS.get(family, without_tpu),
        f"{PREFIX}tpu-topology": topology if topology or family in _TPUS else without_tpu,
    }


def _feature_labels(config: dict[str, Any]) -> dict[str, object]:
    settings = get_lenient(config, "sandboxConfig", dict)
    sandbox = get_lenient(settings, "type", str) or get_lenient(settings, "sandboxType", str)
    has_metadata_server = get_lenient(config, "workloadMetadataConfig.mode", str) == "GKE_METADATA"
    return {
        SANDBOX: None if sandbox in ("", "UNSPECIFIED") else sandbox.lower(),
        "iam.gke.io/gke-metadata-server-enabled": "true" if has_metadata_server else "",
    }


def _accelerators(family: str, gpus: list[Any]) -> tuple[str, ...] | None:
    if gpus or family in _WITH_GPUS:
        return (NVIDIA,)
    if family in _TPUS:
        return (TPU,)
    return () if family in _ARCHITECTURES else None


def _whole_gpus(gpus: list[Any]) -> dict[str, int]:
    """A GPU that is shared or partitioned is offered as several."""
    counts = [count_at(gpu, "acceleratorCount") for gpu in gpus]
    divided = ("gpuSharingConfig", "gpuPartitionSize", "maxTimeSharedClientsPerGpu")
    if not gpus or None in counts or any(dig(gpu, name) for gpu in gpus for name in divided):
        return {}
    return {NVIDIA: sum(filter(None, counts))}


def _max_nodes(pool: dict[str, Any], zones: int) -> int | None:
    """Without autoscaling, the file has only the size that the pool began with."""
    if not dig(pool, "autoscaling", "enabled"):
        return None
    in_each_zone = count_at(pool, "autoscaling.maxNodeCount") or 0
    return count_at(pool, "autoscaling.totalMaxNodeCount") or in_each_zone * zones or None


def _is_pool(resource: Resource) -> bool:
    config = resource.data.get("config")
    if resource.kind or not isinstance(config, dict):
        return False
    return "name" in resource.data or "machineType" in config


def _is_cluster(resource: Resource) -> bool:
    """Helm's values have `nodePools` and `autopilot` too, but not in this shape."""
    fields = resource.data
    pools = get_lenient(fields, "nodePools", list)
    has_pools = any(get_lenient(pool, "config", dict) for pool in pools)
    is_named = "name" in fields or "selfLink" in fields
    has_settings = is_named and ("nodePools" in fields or "autopilot" in fields)
    return not resource.kind and (has_pools or has_settings or list(fields) == ["autopilot"])


def _is_from_gcloud(cluster_or_pool: dict[str, Any]) -> bool:
    parts = [cluster_or_pool, *get_lenient(cluster_or_pool, "nodePools", list)]
    return any(map(having("selfLink", "config.machineType", "config.taints"), parts))


def _read_pool(pool: dict[str, Any]) -> Iterator[PoolFacts]:
    yield node_pool(pool).facts()
    if dig(pool, "autoscaling", "autoprovisioned"):
        yield on_demand_pool("auto-provisioned")


def _read_cluster(cluster: dict[str, Any]) -> Iterator[PoolFacts]:
    for pool in get_checked(cluster, "nodePools", list):
        yield node_pool(pool, get_lenient(cluster, "locations", list)).facts()
    if dig(cluster, "autopilot", "enabled"):
        yield on_demand_pool("autopilot")
    elif dig(cluster, "autoscaling", "enableNodeAutoprovisioning"):
        yield on_demand_pool("auto-provisioned")


def _tolerating(taint: Taint) -> NormalizedToleration:
    return NormalizedToleration(taint.key, "Equal", taint["value"], taint["effect"])


_EARNED = {
    ARCH: EarnedToleration(_tolerating(ARM_TAINT), lambda values, _in_selector: len(values) == 1),
    OS: EarnedToleration(_tolerating(WINDOWS_TAINT), lambda _values, in_selector: in_selector),
    _COMPUTE_CLASS: EarnedToleration(
        NormalizedToleration(_COMPUTE_CLASS, "Exists", "", "NoSchedule")
    ),
}
# GKE's page on queued provisioning sends pods to such nodes by this annotation, with no toleration.
_BY_ANNOTATION = {"autoscaling.x-k8s.io/consume-provisioning-request": _tolerating(QUEUED_TAINT)}


def _on_demand_name(node: Node) -> str | None:
    """Autopilot's nodes and auto-provisioned pools are told by their names alone."""
    pool = node.labels.get(POOL_LABEL, "")
    if pool and node.name.startswith("gk3-"):
        return "autopilot"
    return "auto-provisioned" if pool.startswith("nap-") else None


_LABELS = ("cloud.google.com/*", "*.gke.io/*")


class _Pool(NamedTuple):
    address: str
    cluster: str
    values: Block
    before: Block


def _read_terraform(instances: Sequence[Instance]) -> Iterator[TerraformPool]:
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
            yield TerraformPool(on_demand_pool(on_demand), instance.address, cluster_names[-1])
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
            lambda name: node_pool({**described, "name": name}),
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
        labels = (f"{PREFIX}accelerator", f"{PREFIX}accelerator-count")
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
        (doubtful if hidden_in(is_queued) else added).append(QUEUED_TAINT)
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


PLATFORM = Platform(
    Cloud(
        "gke",
        marks=(f"{PREFIX}*",),
        labels=_LABELS,
        earned_tolerations=_EARNED,
        annotation_tolerations=_BY_ANNOTATION,
    ),
    readers=[
        Reader(
            "gcloud container clusters describe",
            _is_cluster,
            each(_read_cluster),
            cluster_name=("name",),
            is_unmistakable=_is_from_gcloud,
        ),
        Reader(
            "gcloud container node-pools list --format=json",
            _is_pool,
            each(_read_pool),
            is_unmistakable=_is_from_gcloud,
        ),
    ],
    terraform=_read_terraform,
    pool_labels=(POOL_LABEL,),
    state_taints=(
        "autoscaling.gke.io/defrag-*candidate",
        "buffer.gke.io/standby-capacity-node-*",
        "cloud.google.com/impending-node-termination",
        "node.gke.io/balloon-pod-resize",
    ),
    autoprovisioned=lambda node: _ON_DEMAND if _on_demand_name(node) else None,
    implied_pool=lambda node: on_demand_pool(name) if (name := _on_demand_name(node)) else None,
)
