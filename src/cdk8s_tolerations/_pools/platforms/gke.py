"""Google Kubernetes Engine.

Sources: google-cloud-container's model of the API; GoogleCloudPlatform/cluster-autoscaler,
pkg/cloudprovider/gke (labels, machinetypes, templates.go) and pkg/autoprovisioning/injection.go;
GKE's pages on Arm and Windows workloads, and on GPUs in Autopilot.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..._manifests.resource import Resource, dig
from ..._nodes.labels import ARCH, INSTANCE_TYPE, OS, REGION, ZONE
from ..._nodes.node import NVIDIA, TPU, Node, Provisioner
from ..._nodes.pool import PoolFacts
from ..._values.errors import show, within
from ..._values.normalized import NormalizedToleration
from ..._values.taint import Taint
from ..platform import Cloud, EarnedToleration, Platform, Reader, each, having
from ..reading import Definition, count_at, get_checked, get_lenient, name_at, texts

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
            is_unmistakable=_is_from_gcloud,
        ),
        Reader(
            "gcloud container node-pools list --format=json",
            _is_pool,
            each(_read_pool),
            is_unmistakable=_is_from_gcloud,
        ),
    ],
    pool_labels=(POOL_LABEL,),
    state_taints=(
        "autoscaling.gke.io/defrag-*candidate",
        "buffer.gke.io/standby-capacity-node-*",
        "cloud.google.com/impending-node-termination",
        "node.gke.io/balloon-pod-resize",
    ),
    made_to_measure=lambda node: _ON_DEMAND if _on_demand_name(node) else None,
    implied_pool=lambda node: on_demand_pool(name) if (name := _on_demand_name(node)) else None,
)
