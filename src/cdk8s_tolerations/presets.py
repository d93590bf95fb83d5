"""Tolerations for well-known taints, each with the source that it was checked against.

`tolerate` lets a pod onto a preset's nodes, and `pin` sends it there, if the preset has `nodes`.
Those for accelerators have none, nor has `SPOT`: no label serves on every cloud.
"""

from ._values.fields import DurationLike as _DurationLike
from ._values.fields import to_seconds as _to_seconds
from ._values.syntax import check_name as _check_name
from ._values.toleration import Preset as _Preset
from ._values.toleration import Toleration as _Toleration

__all__ = [
    "AKS_SPOT",
    "AMD_GPU",
    "ARM64",
    "AWS_NEURON",
    "CONTROL_PLANE",
    "CRITICAL_ADDONS",
    "EKS_SPOT",
    "EVERYTHING",
    "FARGATE",
    "GKE_PREEMPTIBLE",
    "GKE_SPOT",
    "GKE_TPU",
    "GVISOR",
    "KARPENTER_SPOT",
    "NVIDIA_GPU",
    "OKE_PREEMPTIBLE",
    "OPENSHIFT_INFRA",
    "SPOT",
    "VIRTUAL_KUBELET",
    "WINDOWS",
    "dedicated",
    "failover",
]

_GKE = "https://docs.cloud.google.com/kubernetes-engine/docs"
_KUBERNETES = "https://kubernetes.io/docs/concepts/scheduling-eviction/taint-and-toleration/"
_EKS_GROUPS = "https://github.com/awsdocs/amazon-eks-user-guide/blob/0d1a6eaea47d/latest/ug/nodes/managed-node-groups.adoc"
_ORACLE = "https://github.com/oracle/karpenter-provider-oci/blob/0125d84f1cf8/docs/guide/faqs.md"

# Accelerators

NVIDIA_GPU = _Preset(
    "NVIDIA_GPU",
    "nvidia.com/gpu:NoSchedule",
    description="NVIDIA GPU nodes. The taint's value differs by provider.",
    source="https://github.com/NVIDIA/k8s-device-plugin/blob/1b826acc6af3/deployments/static/nvidia-device-plugin.yml",
)
"""NVIDIA GPU nodes. The taint's value differs by provider."""

AMD_GPU = _Preset(
    "AMD_GPU",
    "amd.com/gpu:NoSchedule",
    description="AMD GPU nodes. The taint's value differs by provider.",
    source=_ORACLE,
)
"""AMD GPU nodes. The taint's value differs by provider."""

GKE_TPU = _Preset(
    "GKE_TPU",
    "google.com/tpu=present:NoSchedule",
    description="TPU nodes on GKE.",
    source="https://github.com/GoogleCloudPlatform/cluster-autoscaler/blob/7d250507339b/pkg/autoprovisioning/injection.go",
)
"""TPU nodes on GKE."""

AWS_NEURON = _Preset(
    "AWS_NEURON",
    "aws.amazon.com/neuron:NoSchedule",
    description="Inferentia and Trainium nodes. The administrator sets the taint and its value.",
    source="https://github.com/aws-ia/terraform-aws-eks-blueprints/blob/0426f2b931b6/patterns/aws-neuron-efa/eks.tf",
)
"""Inferentia and Trainium nodes. The administrator sets the taint and its value."""

# Cheap capacity

GKE_SPOT = _Preset(
    "GKE_SPOT",
    "cloud.google.com/gke-spot=true:NoSchedule",
    nodes="cloud.google.com/gke-spot=true",
    description="Spot VMs on GKE.",
    source=f"{_GKE}/concepts/spot-vms",
)
"""Spot VMs on GKE."""

GKE_PREEMPTIBLE = _Preset(
    "GKE_PREEMPTIBLE",
    "cloud.google.com/gke-preemptible=true:NoSchedule",
    nodes="cloud.google.com/gke-preemptible=true",
    description="Preemptible VMs on GKE, the forerunner of Spot VMs.",
    source=f"{_GKE}/how-to/preemptible-vms",
)
"""Preemptible VMs on GKE, the forerunner of Spot VMs."""

AKS_SPOT = _Preset(
    "AKS_SPOT",
    "kubernetes.azure.com/scalesetpriority=spot:NoSchedule",
    # AKS's use-labels.md names the second as the successor of the first, and gives no version.
    nodes=["kubernetes.azure.com/scalesetpriority=spot", "kubernetes.azure.com/priority=spot"],
    description="Spot node pools on AKS.",
    source="https://github.com/MicrosoftDocs/azure-aks-docs/blob/0382c94e99b9/articles/aks/spot-node-pool.md",
)
"""Spot node pools on AKS."""

OKE_PREEMPTIBLE = _Preset(
    "OKE_PREEMPTIBLE",
    "oci.oraclecloud.com/oke-is-preemptible:NoSchedule",
    # Oracle's page "Using Preemptible Capacity to Provision Worker Nodes" gives the label.
    nodes="oci.oraclecloud.com/oke-is-preemptible=true",
    description="Preemptible nodes on Oracle's OKE.",
    source=_ORACLE,
)
"""Preemptible nodes on Oracle's OKE."""

EKS_SPOT = _Preset(
    "EKS_SPOT",
    nodes="eks.amazonaws.com/capacityType=SPOT",
    description="Spot nodes of EKS's managed node groups. They have no taint.",
    source=_EKS_GROUPS,
)
"""Spot nodes of EKS's managed node groups. They have no taint."""

KARPENTER_SPOT = _Preset(
    "KARPENTER_SPOT",
    nodes="karpenter.sh/capacity-type=spot",
    description="Spot nodes of Karpenter and EKS Auto Mode. They have no taint.",
    source="https://github.com/aws/karpenter-provider-aws/blob/2bd879b893dc/website/content/en/docs/concepts/scheduling.md",
)
"""Spot nodes of Karpenter and EKS Auto Mode. They have no taint."""

SPOT = _Preset(
    "SPOT",
    GKE_SPOT | GKE_PREEMPTIBLE | AKS_SPOT | OKE_PREEMPTIBLE,
    description="Spot and preemptible nodes on GKE, AKS and OKE. EKS sets no spot taint.",
    source=_EKS_GROUPS,
)
"""Spot and preemptible nodes on GKE, AKS and OKE. EKS sets no spot taint."""

# Platforms

ARM64 = _Preset(
    "ARM64",
    "kubernetes.io/arch=arm64:NoSchedule",
    nodes="kubernetes.io/arch=arm64",
    description="Arm nodes on GKE.",
    source=f"{_GKE}/how-to/prepare-arm-workloads-for-deployment",
)
"""Arm nodes on GKE."""

WINDOWS = _Preset(
    "WINDOWS",
    "node.kubernetes.io/os=windows:NoSchedule",
    nodes="kubernetes.io/os=windows",
    description="Windows nodes on GKE. Elsewhere the key is the administrator's choice.",
    source=f"{_GKE}/how-to/deploying-windows-app",
)
"""Windows nodes on GKE. Elsewhere the key is the administrator's choice."""

GVISOR = _Preset(
    "GVISOR",
    "sandbox.gke.io/runtime=gvisor:NoSchedule",
    description="GKE Sandbox nodes that run gVisor.",
    source=f"{_GKE}/how-to/sandbox-pods",
)
"""GKE Sandbox nodes that run gVisor."""

FARGATE = _Preset(
    "FARGATE",
    "eks.amazonaws.com/compute-type=fargate:NoSchedule",
    description="Fargate nodes on EKS. Only a Fargate profile puts a pod there.",
    source="https://github.com/aws/amazon-cloudwatch-agent-operator/issues/183",
)
"""Fargate nodes on EKS. Only a Fargate profile puts a pod there."""

VIRTUAL_KUBELET = _Preset(
    "VIRTUAL_KUBELET",
    "virtual-kubelet.io/provider:NoSchedule",
    description="Virtual nodes, such as those of AKS. The taint's value names the provider.",
    source="https://github.com/virtual-kubelet/azure-aci/blob/01d083cc24c1/cmd/virtual-kubelet/main.go",
)
"""Virtual nodes, such as those of AKS. The taint's value names the provider."""

# System pods

CONTROL_PLANE = _Preset(
    "CONTROL_PLANE",
    "node-role.kubernetes.io/control-plane:NoSchedule",
    "node-role.kubernetes.io/master:NoSchedule",
    # The value is empty on kubeadm and OpenShift, and "true" on K3s.
    nodes=["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"],
    description="Control-plane nodes, under the present key and the old one.",
    source="https://github.com/kubernetes/enhancements/blob/099b4820213d/keps/sig-cluster-lifecycle/kubeadm/2067-rename-master-label-taint/README.md",
)
"""Control-plane nodes, under the present key and the old one."""

CRITICAL_ADDONS = _Preset(
    "CRITICAL_ADDONS",
    "CriticalAddonsOnly",
    description="Nodes kept for system add-ons. The effect is NoSchedule on AKS, NoExecute on K3s.",
    source="https://github.com/MicrosoftDocs/azure-aks-docs/blob/fb060abe6a8f/articles/aks/use-system-pools.md",
)
"""Nodes kept for system add-ons. The effect is NoSchedule on AKS, NoExecute on K3s."""

OPENSHIFT_INFRA = _Preset(
    "OPENSHIFT_INFRA",
    "node-role.kubernetes.io/infra:NoSchedule",
    "node-role.kubernetes.io/infra:NoExecute",
    nodes="node-role.kubernetes.io/infra",
    description="OpenShift's infrastructure nodes.",
    source="https://github.com/openshift/openshift-docs/blob/082db4ce97ce/modules/binding-infra-node-workloads-using-taints-tolerations.adoc",
)
"""OpenShift's infrastructure nodes."""

EVERYTHING = _Preset(
    "EVERYTHING",
    _Toleration.any(),
    description=(
        "Every taint; for node agents. The cost: the pod ignores cordons, "
        "returns to a node that is being drained, and is never moved off a dead one."
    ),
    source=_KUBERNETES,
)
"""Every taint; for node agents. The cost: the pod ignores cordons, returns to a node that is being
drained, and is never moved off a dead one.
"""


def failover(after: _DurationLike) -> _Preset:
    """Leave a not-ready or unreachable node after this long, in place of the default 300 s.

    Args:
        after: Whole seconds, a `timedelta` or a `cdk8s.Duration`.

    >>> eviction_delay(presets.failover(30), ["node.kubernetes.io/unreachable:NoExecute"])
    30
    """
    seconds = _to_seconds(after, "after")
    keys = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
    return _Preset(
        f"failover({seconds})",
        [_Toleration.exists(key, effect="NoExecute", evict_after=seconds) for key in keys],
        description=f"Leave a not-ready or unreachable node after {seconds} s.",
        source=_KUBERNETES,
    )


def dedicated(name: str) -> _Preset:
    """Tolerate `dedicated=<name>`, with every effect.

    Args:
        name: The taint's value: whom the nodes are set aside for.
    """
    toleration = _Toleration.is_("dedicated", _check_name(name))
    return _Preset(
        f"dedicated({toleration.value})",
        toleration,
        description=f"Nodes tainted dedicated={toleration.value}, with any effect.",
        source=_KUBERNETES,
    )
