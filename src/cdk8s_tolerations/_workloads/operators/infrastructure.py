"""Storage, networking, identity and drivers."""

from dataclasses import replace

from ..._documents.resource import dig, mappings_in
from ..components import (
    Blend,
    Component,
    Document,
    Layer,
    Operator,
    Paths,
    not_disabled,
)
from ..paths import PodPath, Write
from .shapes import NO_SELECTOR, RESOURCES, UNTOUCHED

_ROOK = "rook/rook pkg/apis/ceph.rook.io/v1/placement.go"
_NVIDIA = "NVIDIA/gpu-operator "
_ON_GPU_LABELS = "its pods select labels that the operator itself puts on GPU nodes"


def _placement(text: str, replicas: str = "replicas") -> Component:
    """Rook reads an absent placement as an empty one, so a new one is harmless."""
    return Component(text, **NO_SELECTOR, node_affinity=("nodeAffinity",), replicas=replicas)


def _ceph_cluster(document: Document) -> Paths:
    spec = dig(document, "spec")
    is_local = dig(spec, "external", "enable") is not True
    uses_nodes = bool(dig(spec, "storage", "useAllNodes") or dig(spec, "storage", "nodes"))
    text = "spec?.placement.all" if is_local else "spec.placement.all"
    everything = PodPath(text, **NO_SELECTOR, node_affinity=("nodeAffinity",))
    inherited = Layer(everything, Blend.JOIN_TOLERATIONS)

    def daemon(component: Component, *, runs: bool = True, is_osd: bool = False) -> Component:
        component = replace(component, runs=lambda _section: is_local and runs)
        if is_osd and dig(spec, "storage", "onlyApplyOSDPlacement"):
            return component
        return replace(
            component, tolerations=Write.IF_SET, affinity=Write.IF_SET, inherits=[inherited]
        )

    device_sets = "spec.storage.storageClassDeviceSets.*"
    return [
        replace(
            everything, text="spec.placement.*", tolerations=Write.IF_SET, affinity=Write.IF_SET
        ),
        everything,
        replace(everything, text="spec.placement.arbiter"),  # the one that does not inherit `all`
        daemon(_placement("spec?.placement.mon", "mon.count")),
        daemon(_placement("spec?.placement.mgr", "mgr.count")),
        daemon(_placement("spec?.placement.osd"), runs=uses_nodes, is_osd=True),
        daemon(_placement("spec?.placement.prepareosd"), runs=uses_nodes, is_osd=True),
        daemon(_placement(f"{device_sets}?.placement", "count"), is_osd=True),
        daemon(_placement(f"{device_sets}.preparePlacement"), is_osd=True),
    ]


def _istio(document: Document) -> Paths:
    """A field under `k8s` replaces the chart's, and only the gateways' charts have no list."""
    names_some, values = dig(document, "spec", "components"), dig(document, "spec", "values")
    keys = ("tolerations", "defaultTolerations", "nodeSelector", "defaultNodeSelector")
    has_defaults = isinstance(values, dict) and any(mappings_in(values, key) for key in keys)
    rule = Write.IF_SET if has_defaults else Write.ALWAYS

    def component(name: str, tolerations: Write, selection: Write) -> Component:
        return Component(
            f"spec.components.{name}?.k8s",
            tolerations=tolerations,
            node_selector=selection,
            affinity=Write.NEVER if selection is Write.NEVER else Write.IF_SET,
            creates=False,
            runs=not_disabled,
            replicas="k8s.replicaCount",
            resources=["k8s.resources"],
            not_judged="spec.values may place it too" if has_defaults else None,
        )

    def node_agent(name: str) -> Component:
        agent = replace(component(name, Write.IF_SET, Write.NEVER), is_daemon_set=True)
        if dig(document, "spec", "components", name, "k8s", "tolerations"):
            return agent
        return replace(agent, not_judged="it has the tolerations of Istio's chart")

    return [
        component("pilot", Write.IF_SET, rule),
        component("ingressGateways.*", rule, rule),
        component("egressGateways.*", rule, rule),
        Component(
            "spec",
            **UNTOUCHED,
            not_judged="its profile may install components that the object does not show",
            advice=None if names_some else "give its components a k8s section in spec.components",
        ),
        node_agent("cni"),
        node_agent("ztunnel"),
    ]


def _has_default_deployment(spec: Document) -> bool:
    provider = spec.get("provider")
    workloads = (dig(provider, "kubernetes", key) for key in ("envoyDeployment", "envoyDaemonSet"))
    return dig(provider, "type") != "Host" and all(workload is None for workload in workloads)


_ENVOY = [
    Component("spec.provider.kubernetes.envoyDeployment?.pod", resources=["container.resources"]),
    Component(
        "spec.provider.kubernetes.envoyDaemonSet?.pod",
        resources=["container.resources"],
        is_daemon_set=True,
    ),
    Component(
        "spec?.provider.kubernetes.envoyDeployment.pod", creates=False, runs=_has_default_deployment
    ),
]
_KEYCLOAK_TEMPLATE = PodPath(
    "spec.unsupported.podTemplate.spec", tolerations=Write.IF_SET, affinity=Write.IF_SET
)
_KEYCLOAK = Component(
    "spec?.scheduling",
    **NO_SELECTOR,
    replicas="instances",
    resources=RESOURCES,
    overridden_by=[Layer(_KEYCLOAK_TEMPLATE)],
)
_GPU_OPERANDS = Component(
    "spec?.daemonsets",
    tolerations=Write.IF_SET,  # a list replaces the operands' own
    node_selector=Write.NO_FIELD,
    affinity=Write.NO_FIELD,
    creates=False,
    is_daemon_set=True,
    not_judged=_ON_GPU_LABELS,
    advice="write spec.daemonsets.tolerations, with the operands' own nvidia.com/gpu toleration",
)
# The driver's template never reads the nodeAffinity that the schema has.
_GPU_DRIVER = Component(
    "spec", affinity=Write.NO_FIELD, is_daemon_set=True, not_judged=_ON_GPU_LABELS
)

OPERATORS = {
    # Not exact: Rook adds a toleration for unreachable nodes.
    "ceph.rook.io/CephCluster": Operator(_ROOK, _ceph_cluster, is_new=True),
    "ceph.rook.io/CephFilesystem": Operator(
        _ROOK, [_placement("spec.metadataServer?.placement", "activeCount")], is_new=True
    ),
    "ceph.rook.io/CephObjectStore": Operator(
        _ROOK, [_placement("spec.gateway?.placement", "instances")], is_new=True
    ),
    # Not exact: the object can patch the Deployment, and pods are made only for a Gateway.
    "gateway.envoyproxy.io/EnvoyProxy": Operator(
        "envoyproxy/gateway internal/infrastructure/kubernetes/proxy/resource_provider.go",
        _ENVOY,
        is_new=True,
    ),
    "install.istio.io/IstioOperator": Operator(
        "istio/istio operator/pkg/render/postprocess.go", _istio, is_new=True
    ),
    "k8s.keycloak.org/Keycloak": Operator(
        "keycloak/keycloak KeycloakDeploymentDependentResource.java",
        [_KEYCLOAK, _KEYCLOAK_TEMPLATE],
        is_exact=True,
        is_new=True,
    ),
    "minio.min.io/Tenant": Operator(
        "minio/operator pkg/resources/statefulsets/minio-statefulset.go",
        [
            Component("spec.pools.*", replicas="servers", resources=RESOURCES),
            Component("spec.kes", resources=RESOURCES),
        ],
        is_exact=True,
        is_new=True,
    ),
    "nvidia.com/ClusterPolicy": Operator(
        _NVIDIA + "controllers/object_controls.go", [_GPU_OPERANDS], is_new=True
    ),
    "nvidia.com/NVIDIADriver": Operator(
        _NVIDIA + "manifests/state-driver/0500_daemonset.yaml", [_GPU_DRIVER], is_new=True
    ),
}
