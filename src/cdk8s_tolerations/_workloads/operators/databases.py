"""MariaDB, Zalando's defaults, and the brokers: Strimzi's Kafka and RabbitMQ."""

from collections.abc import Iterator
from dataclasses import replace

from ..._manifests.resource import Document, Resource, as_mapping, dig
from ..._values.normalized import TEXT_FIELDS
from ..merging import MergeStrategy
from ..names import ObjectIndex
from ..sections import Reference, Section, Write, when
from . import reference_to

_MARIADB = Section("spec", resources=["resources"])
_EXPORTER = Section(
    "spec.metrics?.exporter",
    creates=False,
    runs_when=when({"enabled": True}),
    resources=["exporter.resources"],
)
_RESTORE_JOB = Section(
    "spec.bootstrapFrom?.restoreJob", resources=["restoreJob.resources"], is_exact=False
)
_LOGICAL_RESTORE_JOB = replace(
    _RESTORE_JOB,
    tolerations=Write.IF_NEEDED,
    node_selector=Write.IF_NEEDED,
    inherits=[(replace(_MARIADB, affinity=Write.UNREAD), MergeStrategy.REPLACE)],
)


def mariadb(document: Document) -> list[Section]:
    """Sources: `BootstrapFrom.SetDefaults`, `BuildPITRJob` and `BuildRestore`."""
    source = as_mapping(dig(document, "spec", "bootstrapFrom"))
    if source.get("pointInTimeRecoveryRef"):
        return [_MARIADB, _EXPORTER, _RESTORE_JOB]
    is_physical = (
        dig(source, "backupRef", "kind") == "PhysicalBackup" or "volumeSnapshotRef" in source
    )
    if source.get("backupContentType", "Physical" if is_physical else "Logical") == "Physical":
        return [_MARIADB, _EXPORTER]  # its Job is placed as the database is
    return [_MARIADB, _EXPORTER, _LOGICAL_RESTORE_JOB]


def zalando_defaults(resource: Resource, object_index: ObjectIndex) -> Iterator[Reference]:
    """Source: `tolerations` in pkg/cluster/k8sres.go, where a cluster's list replaces this one."""
    for kind in ("acid.zalan.do/OperatorConfiguration", "ConfigMap"):
        if found := object_index.defaults(resource, kind, _default_toleration):
            yield Reference(
                found[0], found[0].kind, found[1], ("spec",), None, MergeStrategy.REPLACE
            )
            return


def _default_toleration(configuration: Resource) -> Document | None:
    fields = as_mapping(dig(configuration.data, "configuration", "kubernetes", "toleration"))
    text = dig(configuration.data, "data", "toleration")
    if isinstance(text, str) and "postgres-operator" in (configuration.name or ""):
        fields = dict(pair.strip().partition(":")[::2] for pair in text.split(","))
    toleration = {name: fields[name] for name in sorted(TEXT_FIELDS) if fields.get(name)}
    return {"tolerations": [toleration]} if toleration else None


def kafka(document: Document) -> list[Section]:
    parts = ("kafka", "zookeeper", "entityOperator", "cruiseControl", "kafkaExporter", "jmxTrans")
    brokers, *others = (
        Section(f"spec.{part}?.template.pod", node_selector=Write.UNREAD, resources=["resources"])
        for part in parts
    )
    has_pools = dig(document, "metadata", "annotations", "strimzi.io/node-pools") == "enabled"
    pods = replace(
        brokers,
        runs_when=lambda settings: not has_pools and "replicas" in settings,
        # The versions that dropped ZooKeeper use node pools with no annotation.
        is_exact=dig(document, "spec", "zookeeper") is not None,
    )
    # With node pools, the brokers' template makes no pods, but the pools inherit it.
    return [replace(brokers, makes_pods=False), pods, *others]


def kafka_node_pool(_document: Document) -> list[Section]:
    pod = Section("spec?.template.pod", node_selector=Write.UNREAD, resources=["resources"])
    return [replace(pod, creates=False, also_named=["kafka"])]


def kafka_of_pool(resource: Resource, object_index: ObjectIndex) -> Iterator[Reference]:
    """A node pool's pod template replaces its Kafka's whole, even if it is empty."""
    if dig(resource.data, "spec", "template", "pod") is None:
        name = dig(resource.data, "metadata", "labels", "strimzi.io/cluster")
        paths = ("spec.kafka.template.pod", "spec.template.pod")
        reference = reference_to(resource, object_index, ["kafka.strimzi.io/Kafka"], name, paths)
        yield reference._replace(is_copyable=True)


def rabbitmq(_document: Document) -> list[Section]:
    override = Section(
        "spec.override.statefulSet.spec.template.spec",
        makes_pods=False,
        tolerations=Write.IF_SET,
        affinity=Write.IF_SET,
        merges_affinity=True,
    )
    cluster = Section(
        "spec",
        node_selector=Write.UNREAD,
        resources=["resources"],
        overridden_by=[(override, MergeStrategy.MERGE)],
    )
    return [cluster, override]
