"""Rook, Istio, Envoy Gateway and Keycloak."""

from dataclasses import replace

from ..._manifests.resource import Document, dig, mappings_in
from ..merging import Blend
from ..sections import Component, Write, when
from . import everywhere


def _placement(path: str, replicas: str = "replicas") -> Component:
    """Rook reads an absent placement as an empty one, so a new one is harmless."""
    return Component(
        path, node_selector=Write.UNREAD, node_affinity_at=("nodeAffinity",), replicas=replicas
    )


def ceph_cluster(document: Document) -> list[Component]:
    spec = dig(document, "spec")
    is_local = dig(spec, "external", "enable") is not True
    uses_nodes = bool(dig(spec, "storage", "useAllNodes") or dig(spec, "storage", "nodes"))
    shared = replace(_placement("spec?.placement.all"), makes_pods=False, creates=is_local)

    def inheriting(component: Component) -> Component:
        return replace(component, tolerations=Write.IF_NEEDED, affinity=Write.IF_NEEDED)

    def daemon(component: Component, *, runs: bool = True, is_osd: bool = False) -> Component:
        component = replace(component, runs_when=lambda _section: is_local and runs)
        if is_osd and dig(spec, "storage", "onlyApplyOSDPlacement"):
            return component
        blend = Blend.JOIN_TOLERATIONS | (Blend.AND_AFFINITY if is_osd else Blend.REPLACE)
        return replace(inheriting(component), inherits=[(shared, blend)])

    device_sets = "spec.storage.storageClassDeviceSets.*"
    return [
        inheriting(replace(shared, path="spec.placement.*")),
        shared,
        replace(shared, path="spec.placement.arbiter"),  # the one that does not inherit `all`
        daemon(_placement("spec?.placement.mon", "mon.count")),
        daemon(_placement("spec?.placement.mgr", "mgr.count")),
        daemon(_placement("spec?.placement.osd"), runs=uses_nodes, is_osd=True),
        daemon(_placement("spec?.placement.prepareosd"), runs=uses_nodes, is_osd=True),
        daemon(_placement(f"{device_sets}?.placement", "count"), is_osd=True),
        daemon(_placement(f"{device_sets}.preparePlacement"), is_osd=True),
    ]


def istio(document: Document) -> list[Component]:
    """A field under `k8s` replaces the chart's, and only the gateways' charts have no list."""
    components, values = dig(document, "spec", "components"), dig(document, "spec", "values")
    keys = ("tolerations", "defaultTolerations", "nodeSelector", "defaultNodeSelector")
    has_defaults = isinstance(values, dict) and bool(mappings_in(values, *keys))
    rule = Write.IF_SET if has_defaults else Write.ALWAYS

    def component(name: str, tolerations: Write, selection: Write) -> Component:
        return Component(
            f"spec.components.{name}?.k8s",
            tolerations=tolerations,
            node_selector=selection,
            affinity=Write.NEVER if selection is Write.NEVER else Write.IF_SET,
            creates=False,
            runs_when=when({"enabled": [True, None]}),
            replicas="k8s.replicaCount",
            resources=["k8s.resources"],
            not_judged="spec.values may place it too" if has_defaults else None,
        )

    def node_agent(name: str) -> Component:
        agent = replace(component(name, Write.IF_SET, Write.NEVER), is_daemon_set=when({}))
        if dig(components, name, "k8s", "tolerations"):
            return agent
        return replace(agent, not_judged="it has the tolerations of Istio's chart")

    return [
        component("pilot", Write.IF_SET, rule),
        component("ingressGateways.*", rule, rule),
        component("egressGateways.*", rule, rule),
        Component(
            "spec",
            **everywhere(Write.NEVER),
            not_judged="its profile may install components that the object does not show",
            advice=None if components else "give its components a k8s section in spec.components",
        ),
        node_agent("cni"),
        node_agent("ztunnel"),
    ]


def has_default_envoy(spec: Document) -> bool:
    provider = spec.get("provider")
    workloads = (dig(provider, "kubernetes", key) for key in ("envoyDeployment", "envoyDaemonSet"))
    return dig(provider, "type") != "Host" and all(workload is None for workload in workloads)


def keycloak(_document: Document) -> list[Component]:
    template = Component(
        "spec.unsupported.podTemplate.spec",
        makes_pods=False,
        tolerations=Write.IF_SET,
        affinity=Write.IF_SET,
    )
    server = Component(
        "spec?.scheduling",
        node_selector=Write.UNREAD,
        replicas="instances",
        resources=["resources"],
        overridden_by=[(template, Blend.REPLACE)],
    )
    # A Job with no block of its own has the server's, and one with a block has none of it.
    jobs = (
        Component(f"spec.{job}.scheduling", node_selector=Write.UNREAD, is_exact=False)
        for job in ("update", "import")
    )
    return [server, template, *jobs]
