"""The taints that real nodes carry, written out apart from the presets that are meant for them."""

_GKE_SPOT = "cloud.google.com/gke-spot=true:NoSchedule"
_GKE_PREEMPTIBLE = "cloud.google.com/gke-preemptible=true:NoSchedule"
_AKS_SPOT = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"
_OKE_PREEMPTIBLE = "oci.oraclecloud.com/oke-is-preemptible=present:NoSchedule"

# Each taint stands for one node. Where providers differ, each of their forms is here.
REAL_TAINTS = {
    "AKS_SPOT": [_AKS_SPOT],
    "AMD_GPU": ["amd.com/gpu=present:NoSchedule"],
    "ARM64": ["kubernetes.io/arch=arm64:NoSchedule"],
    "AWS_NEURON": ["aws.amazon.com/neuron=true:NoSchedule"],
    "CONTROL_PLANE": [
        "node-role.kubernetes.io/control-plane:NoSchedule",
        "node-role.kubernetes.io/master:NoSchedule",
    ],
    "CRITICAL_ADDONS": [
        "CriticalAddonsOnly=true:NoSchedule",  # AKS
        "CriticalAddonsOnly:NoSchedule",  # EKS
        "CriticalAddonsOnly=true:NoExecute",  # K3s
    ],
    "EVERYTHING": [
        "node.kubernetes.io/unschedulable:NoSchedule",
        "node-role.kubernetes.io/etcd=true:NoExecute",
    ],
    "FARGATE": ["eks.amazonaws.com/compute-type=fargate:NoSchedule"],
    "GKE_PREEMPTIBLE": [_GKE_PREEMPTIBLE],
    "EKS_SPOT": [],
    "KARPENTER_SPOT": [],
    "GKE_SPOT": [_GKE_SPOT],
    "GKE_TPU": ["google.com/tpu=present:NoSchedule"],
    "GVISOR": ["sandbox.gke.io/runtime=gvisor:NoSchedule"],
    "NVIDIA_GPU": [
        "nvidia.com/gpu=present:NoSchedule",  # GKE
        "nvidia.com/gpu=true:NoSchedule",  # AWS's samples
        "nvidia.com/gpu:NoSchedule",  # kOps
    ],
    "OKE_PREEMPTIBLE": [_OKE_PREEMPTIBLE],
    "OPENSHIFT_INFRA": [
        "node-role.kubernetes.io/infra:NoSchedule",
        "node-role.kubernetes.io/infra=reserved:NoSchedule",
        "node-role.kubernetes.io/infra=reserved:NoExecute",
    ],
    "SPOT": [_GKE_SPOT, _GKE_PREEMPTIBLE, _AKS_SPOT, _OKE_PREEMPTIBLE],
    "VIRTUAL_KUBELET": [
        "virtual-kubelet.io/provider=azure:NoSchedule",
        "virtual-kubelet.io/provider=alibabacloud:NoSchedule",
    ],
    "WINDOWS": ["node.kubernetes.io/os=windows:NoSchedule"],
    "dedicated": ["dedicated=batch:NoSchedule", "dedicated=batch:NoExecute"],
}
DEAD_NODE_TAINTS = [
    "node.kubernetes.io/not-ready:NoExecute",
    "node.kubernetes.io/unreachable:NoExecute",
]

# The labels of each kind of node that a preset's `nodes` are for.
REAL_LABELS = {
    "GKE_SPOT": [{"cloud.google.com/gke-spot": "true"}],
    "GKE_PREEMPTIBLE": [{"cloud.google.com/gke-preemptible": "true"}],
    "AKS_SPOT": [
        {f"kubernetes.azure.com/{name}": "spot"} for name in ("scalesetpriority", "priority")
    ],
    "OKE_PREEMPTIBLE": [{"oci.oraclecloud.com/oke-is-preemptible": "true"}],
    "EKS_SPOT": [{"eks.amazonaws.com/capacityType": "SPOT"}],
    "KARPENTER_SPOT": [{"karpenter.sh/capacity-type": "spot"}],
    "ARM64": [{"kubernetes.io/arch": "arm64"}],
    "WINDOWS": [{"kubernetes.io/os": "windows"}],
    "CONTROL_PLANE": [
        {"node-role.kubernetes.io/control-plane": ""},
        {"node-role.kubernetes.io/control-plane": "true"},
        {"node-role.kubernetes.io/master": ""},
    ],
    "OPENSHIFT_INFRA": [{"node-role.kubernetes.io/infra": ""}],
}
