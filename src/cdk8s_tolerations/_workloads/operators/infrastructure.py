"""Rook, Istio, Envoy Gateway and Keycloak."""

from dataclasses import replace

from ..._manifests.resource import Document, dig, mappings_in
from ..merging import MergeStrategy
from ..sections import Section, Write, when
from . import everywhere


def _placement(path: str, replicas: str = "replicas") -> Section:
    """Rook reads an absent placement as an empty one, so a new one is harmless."""
    return Section(
        path, node_selector=Write.UNREAD, node_affinity_at=("nodeAffinity",), replicas=replicas
    )


def ceph_cluster(document: Document) -> list[Section]:
    spec = dig(document, "spec")
    is_local = dig(spec, "external", "enable") is not True
    uses_nodes = bool(dig(spec, "storage", "useAllNodes") or dig(spec, "storage", "nodes"))
    shared = replace(
        _placement("spec?.placement.all"),
        makes_pods=False,
        creates=is_local,
        serves_other_pods=True,
    )

    joining = MergeStrategy.JOIN_TOLERATIONS

    def inheriting(section: Section) -> Section:
        return replace(section, tolerations=Write.IF_NEEDED, affinity=Write.IF_NEEDED)

    def daemon(section: Section, *, runs: bool = True, is_osd: bool = False) -> Section:
        section = replace(section, runs_when=lambda _settings: is_local and runs)
        if is_osd and dig(spec, "storage", "onlyApplyOSDPlacement"):
            return section
        strategy = joining | MergeStrategy.AND_AFFINITY if is_osd else joining
        return replace(inheriting(section), inherits=[(shared, strategy)])

    device_sets = "spec.storage.storageClassDeviceSets.*"
    return [
        inheriting(replace(shared, path="spec.placement.*", inherits=[(shared, joining)])),
        shared,
        replace(shared, path="spec.placement.arbiter"),  # the one that does not inherit `all`
        daemon(_placement("spec?.placement.mon", "mon.count")),
        daemon(_placement("spec?.placement.mgr", "mgr.count")),
        daemon(_placement("spec?.placement.osd"), runs=uses_nodes, is_osd=True),
        daemon(_placement("spec?.placement.prepareosd"), runs=uses_nodes, is_osd=True),
        daemon(_placement(f"{device_sets}?.placement", "count"), is_osd=True),
        daemon(_placement(f"{device_sets}.preparePlacement"), is_osd=True),
    ]


def istio(document: Document) -> list[Section]:
    """A field under `k8s` replaces the chart's, and only the gateways' charts have no list."""
    components, values = dig(document, "spec", "components"), dig(document, "spec", "values")
    keys = ("tolerations", "defaultTolerations", "nodeSelector", "defaultNodeSelector")
    has_defaults = isinstance(values, dict) and bool(mappings_in(values, *keys))
    rule = Write.IF_SET if has_defaults else Write.ALWAYS

    def component(name: str, tolerations: Write, selection: Write) -> Section:
        return Section(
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

    def node_agent(name: str) -> Section:
        agent = replace(component(name, Write.IF_SET, Write.NEVER), is_daemon_set=when({}))
        if dig(components, name, "k8s", "tolerations"):
            return agent
        return replace(agent, not_judged="it has the tolerations of Istio's chart")

    return [
        component("pilot", Write.IF_SET, rule),
        component("ingressGateways.*", rule, rule),
        component("egressGateways.*", rule, rule),
        Section(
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


def keycloak(_document: Document) -> list[Section]:
    template = Section(
        "spec.unsupported.podTemplate.spec",
        makes_pods=False,
        tolerations=Write.IF_SET,
        affinity=Write.IF_SET,
    )
    server = Section(
        "spec?.scheduling",
        node_selector=Write.UNREAD,
        replicas="instances",
        resources=["resources"],
        overridden_by=[(template, MergeStrategy.REPLACE)],
    )
    # A Job with no block of its own has the server's, and one with a block has none of it.
    jobs = (
        Section(f"spec.{job}.scheduling", node_selector=Write.UNREAD, is_exact=False)
        for job in ("update", "import")
    )
    return [server, template, *jobs]
