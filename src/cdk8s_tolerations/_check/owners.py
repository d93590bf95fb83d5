"""Objects that a controller made, as a listing of a cluster has them."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from .._manifests.resource import Resource, as_list, dig

Identity: TypeAlias = tuple[str | None, str, str | None]


def identity(resource: Resource) -> Identity:
    return resource.namespace, resource.kind, resource.name


def is_node_agent(resource: Resource) -> bool:
    """A DaemonSet's pod, or a static pod, which its Node owns."""
    is_static = dig(resource.data, "metadata", "annotations", "kubernetes.io/config.mirror")
    kinds = (kind for _, kind, _ in _owners(resource))
    return resource.kind == "Pod" and (
        bool(is_static) or not {"DaemonSet", "Node"}.isdisjoint(kinds)
    )


def ancestors(resource: Resource, known: Mapping[Identity, Resource]) -> list[Identity]:
    """Its owners, their owners, and so on. In a circle of owners, none is above another."""
    found = list(_owners(resource))
    for owner in found:
        if owner in known:
            found += [above for above in _owners(known[owner]) if above not in found]
    return [] if identity(resource) in found else found


def _owners(resource: Resource) -> Iterator[Identity]:
    for owner in as_list(dig(resource.data, "metadata", "ownerReferences")):
        kind, name = str(dig(owner, "kind")), str(dig(owner, "name"))
        yield resource.namespace, kind, name
        # A listing often leaves out the ReplicaSets, which are named after their Deployment.
        suffix = f"-{dig(resource.data, 'metadata', 'labels', 'pod-template-hash')}"
        if kind == "ReplicaSet" and name.endswith(suffix):
            yield resource.namespace, "Deployment", name.removesuffix(suffix)
