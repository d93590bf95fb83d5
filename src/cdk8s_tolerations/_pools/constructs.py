"""The Karpenter NodePools of a cdk8s app. Duck-typed, since importing cdk8s starts Node."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from .._manifests.resource import Resource, resources_in
from .._values.errors import TolerationsError, listed, show
from .platforms import karpenter


class ConstructLike(Protocol):
    """An app, a chart, an `ApiObject` or any other construct."""

    @property
    def node(self) -> Any: ...


def is_construct(given: object) -> bool:
    return hasattr(getattr(given, "node", None), "find_all")


def node_pools_in(scopes: Sequence[ConstructLike]) -> list[Resource]:
    candidates = {found.node.path: found for scope in scopes for found in _candidates(scope)}
    rendered = (found for path in candidates for found in _rendered(candidates[path], path))
    node_pools = list(filter(karpenter.is_node_pool, rendered))
    if not node_pools:
        paths = listed([show(one.node.path) if one.node.path else "the app" for one in scopes])
        raise TolerationsError(
            f"No Karpenter NodePool was found in {paths}. "
            "Make the NodePools first, and give one of them or a construct that holds them."
        )
    return node_pools


def _candidates(scope: ConstructLike) -> Iterable[Any]:
    """Rendering has side effects, so no other object is touched. `Include` keeps a List whole."""
    for construct in scope.node.find_all():
        if hasattr(type(construct), "api_group") and hasattr(construct, "to_json"):
            kind = construct.kind
            is_pool = kind in ("NodePool", "NodePoolList")
            if kind == "List" or (is_pool and construct.api_group == karpenter.GROUP):
                yield construct


def _rendered(api_object: Any, path: str) -> Iterator[Resource]:
    for resource in resources_in(api_object.to_json()):
        resource.origin = f"[{path}]"
        yield resource
