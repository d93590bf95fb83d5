"""MariaDB, and the defaults of Zalando's operator."""

from collections.abc import Iterator
from dataclasses import replace

from ..._manifests.resource import Document, Resource, as_mapping, dig
from ..._values.normalized import TEXT_FIELDS
from ..merging import Blend
from ..neighbours import Neighbours
from ..sections import Component, Reference, Write, when

_MARIADB = Component("spec", resources=["resources"])
_EXPORTER = Component(
    "spec.metrics?.exporter",
    creates=False,
    runs_when=when({"enabled": True}),
    resources=["exporter.resources"],
)
_RESTORE_JOB = Component(
    "spec.bootstrapFrom?.restoreJob", resources=["restoreJob.resources"], is_exact=False
)
_LOGICAL_RESTORE_JOB = replace(
    _RESTORE_JOB,
    tolerations=Write.IF_NEEDED,
    node_selector=Write.IF_NEEDED,
    inherits=[(replace(_MARIADB, affinity=Write.UNREAD), Blend.REPLACE)],
)


def mariadb(document: Document) -> list[Component]:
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


def zalando_defaults(resource: Resource, neighbours: Neighbours) -> Iterator[Reference]:
    """Source: `tolerations` in pkg/cluster/k8sres.go, where a cluster's list replaces this one."""
    for kind in ("acid.zalan.do/OperatorConfiguration", "ConfigMap"):
        if found := neighbours.defaults(resource, kind, _default_toleration):
            yield Reference(found[0], found[0].kind, found[1], ("spec",), None, Blend.REPLACE)
            return


def _default_toleration(configuration: Resource) -> Document | None:
    fields = as_mapping(dig(configuration.data, "configuration", "kubernetes", "toleration"))
    text = dig(configuration.data, "data", "toleration")
    if isinstance(text, str) and "postgres-operator" in (configuration.name or ""):
        fields = dict(pair.strip().partition(":")[::2] for pair in text.split(","))
    toleration = {name: fields[name] for name in sorted(TEXT_FIELDS) if fields.get(name)}
    return {"tolerations": [toleration]} if toleration else None
