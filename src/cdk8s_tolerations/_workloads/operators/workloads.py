"""Argo's Rollout and LeaderWorkerSet."""

from collections.abc import Iterator

from ..._manifests.resource import Document, Resource, dig
from ..neighbours import Neighbours
from ..sections import Component, Reference, Write, count
from . import borrowed, everywhere


def rollout(document: Document) -> list[Component]:
    is_borrowed = dig(document, "spec", "workloadRef")  # whose template overwrites this one
    return [
        Component("spec.template.spec", **everywhere(Write.NEVER if is_borrowed else Write.ALWAYS))
    ]


def workload_ref(resource: Resource, neighbours: Neighbours) -> Iterator[Reference]:
    if reference := dig(resource.data, "spec", "workloadRef"):
        kind, source = "apps/Deployment", "spec.template"
        if dig(reference, "kind") == "PodTemplate":
            kind, source = "PodTemplate", "template"
        elif dig(reference, "kind") == "ReplicaSet":
            kind = "apps/ReplicaSet"
        name = dig(reference, "name")
        yield borrowed(resource, neighbours, [kind], name, (source, "spec.template"))


def workers(spec: Document) -> int | None:
    """Without a template of its own, a group's leader is made from the workers'."""
    groups, size = count(spec.get("replicas")), count(dig(spec, "leaderWorkerTemplate", "size"))
    leaders = 0 if dig(spec, "leaderWorkerTemplate", "leaderTemplate") is None else 1
    return None if groups is None else groups * ((size or 1) - leaders)
