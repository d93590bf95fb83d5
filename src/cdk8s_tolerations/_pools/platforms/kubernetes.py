"""Kubernetes itself, the add-ons that run anywhere, and the clouds that have no module."""

from ..._values.taint import Taint
from ..platform import Platform, Serverless

CORDON = Taint(key="node.kubernetes.io/unschedulable", effect="NoSchedule")
CONTROL_PLANE_KEYS = {"node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"}
SYSTEM_KEYS = {*CONTROL_PLANE_KEYS, "CriticalAddonsOnly"}

PLATFORM = Platform(
    pool_labels=(
        "doks.digitalocean.com/node-pool",
        "k8s.scaleway.com/pool-name",
        "lke.linode.com/pool-id",
        "alibabacloud.com/nodepool-id",
        "ibm-cloud.kubernetes.io/worker-pool-name",
        "worker.gardener.cloud/pool",
    ),
    start_up_taints=(
        "*/agent-not-ready",  # Cilium, and the EBS, EFS and S3 drivers
        "cni.istio.io/not-ready",
        "ignore-taint.cluster-autoscaler.kubernetes.io/*",
        "node.cloudprovider.kubernetes.io/uninitialized",
        "node.cluster.x-k8s.io/uninitialized",
        "readiness.k8s.io/*",
        "startup-taint.cluster-autoscaler.kubernetes.io/*",
    ),
    state_taints=(
        # Conditions
        "node.kubernetes.io/disk-pressure",
        "node.kubernetes.io/memory-pressure",
        "node.kubernetes.io/network-unavailable",
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/pid-pressure",
        "node.kubernetes.io/unreachable",
        "node.cloudprovider.kubernetes.io/shutdown",
        "amd-gpu-unhealthy",
        # Drains, upgrades and removals
        CORDON.key,
        "node.kubernetes.io/out-of-service",
        "amd-dcm",
        "amd-gpu-driver-upgrade",
        "DeletionCandidateOfClusterAutoscaler",
        "node.cluster.x-k8s.io/outdated-revision",
        "status-taint.cluster-autoscaler.kubernetes.io/*",
        "ToBeDeletedByClusterAutoscaler",
        "UpdateInProgress",
    ),
    serverless=[Serverless(("type", "virtual-kubelet"), "virtual-kubelet.io/provider")],
    meant=dict.fromkeys(("x86_64", "x86-64", "x86", "x64"), "amd64") | {"aarch64": "arm64"},
)
