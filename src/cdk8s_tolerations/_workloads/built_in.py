"""Kubernetes' own workloads. Each has one site, whose pod spec is as it is written."""

import re

from .._manifests.resource import Resource, as_mapping, dig
from .._values.errors import TolerationsError, show
from .._values.syntax import check_text
from .sections import Section, count, pods_of_job
from .sites import Layer, Pods, Site

_TEMPLATE = ("spec", "template", "spec")

BUILT_IN = {
    "Pod": ("spec",),
    "PodTemplate": ("template", "spec"),
    "ReplicationController": _TEMPLATE,
    "Deployment": _TEMPLATE,
    "StatefulSet": _TEMPLATE,
    "DaemonSet": _TEMPLATE,
    "ReplicaSet": _TEMPLATE,
    "Job": _TEMPLATE,
    "CronJob": ("spec", "jobTemplate", *_TEMPLATE),
}
"""Where each keeps its pod spec."""

_GROUP_AND_KIND = re.compile(r"[a-z0-9.-]+/[A-Za-z][A-Za-z0-9-]*")
_POD_SPEC = Section("spec")
_BARE_NAMES = {
    f"{group}/{kind}": kind
    for group, kinds in {
        "apps": ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"),
        "batch": ("Job", "CronJob"),
        "extensions": ("Deployment", "DaemonSet", "ReplicaSet"),
    }.items()
    for kind in kinds
}


def kind_name(group_kind: str) -> str:
    """A kind as `kinds=` names it: bare if it is built in, and `group/Kind` otherwise."""
    return _BARE_NAMES.get(group_kind, group_kind)


def check_custom_kind(kind: object) -> str:
    name = check_text(kind, "kind")
    if not _GROUP_AND_KIND.fullmatch(name) or kind_name(name) in BUILT_IN:
        raise TolerationsError(
            f"kind={show(kind)} is not a custom resource. "
            'Write its group and kind, with no version: "example.com/Widget".'
        )
    return name


def built_in_pods(kind: str, resource: Resource) -> Pods:
    location = BUILT_IN[kind]
    template = dig(resource.data, *location[:-1])
    if not isinstance(spec := dig(template, "spec"), dict):
        return Pods()
    if kind == "Pod":
        replicas: int | None = 1
    elif kind in ("Job", "CronJob"):
        replicas = pods_of_job(dig(resource.data, *location[:-2]))
    elif kind in ("DaemonSet", "PodTemplate"):
        replicas = None
    else:
        replicas = count(resource.data["spec"].get("replicas"))
    layer = Layer(location, _POD_SPEC, spec, template)
    metadata = as_mapping(template.get("metadata"))
    labels, annotations = (
        as_mapping(metadata.get("labels")),
        as_mapping(metadata.get("annotations")),
    )
    site = Site(None, spec, layer, labels, replicas, kind == "DaemonSet", True, annotations)
    return Pods((site,), {location: layer})
