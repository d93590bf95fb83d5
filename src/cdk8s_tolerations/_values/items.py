"""The loose lists of tolerations and taints that the public functions take."""

from collections.abc import (
    Callable,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    MappingView,
    Sequence,
    ValuesView,
)
from typing import Any, ClassVar, TypeAlias

from .errors import TolerationsError
from .foreign import ForeignToleration, NodeTaintQuery, Pool, TaintedNode, jsii_class

OneToleration: TypeAlias = str | Mapping[str, object] | ForeignToleration
"""What `Toleration.of` reads. A `Toleration` and a `Taint` are mappings."""

TolerationLike: TypeAlias = (
    OneToleration
    | Pool
    | NodeTaintQuery
    | TaintedNode
    | Sequence["TolerationLike"]
    | Iterator["TolerationLike"]
    | KeysView["TolerationLike"]
    | ValuesView["TolerationLike"]
)
"""One toleration or many, in any form.

That is a `Toleration`, a `Taint`, a `Preset`, a `NodePool`, `"key=value:Effect"`, a mapping,
another library's class for a toleration, cdk8s-plus's `NodeTaintQuery` or `TaintedNode`, or a list
of these. A set is not, since order matters.
"""


class QueryFields(dict[str, Any]):
    """As cdk8s-plus writes them, so an empty value is kept."""

    read: ClassVar[Callable[[object], dict[str, Any]]]
    """Only Node can see a query's fields, so the package's root supplies this."""


def single_tolerations(item: object) -> Iterator[Any]:
    """What `Toleration.of` should read of a `TolerationLike`, in order."""
    for part in flatten(item):
        if jsii_class(part) == "TaintedNode":
            yield from single_tolerations(part.taint_selector)
        elif jsii_class(part) == "NodeTaintQuery":
            yield QueryFields(QueryFields.read(part))
        elif isinstance(part, Pool):
            yield from part.tolerations
        else:
            yield part


def flatten(item: object) -> Iterator[Any]:
    """The single things in an item, in order, however its lists are nested. Not checked."""
    if isinstance(item, set | frozenset):
        raise TolerationsError("A set has no order, and order matters here. Give a list.")
    if isinstance(item, Sequence | Iterator | MappingView) and not isinstance(item, str | bytes):
        for part in item:  # type: ignore[union-attr]
            yield from flatten(part)
    else:
        yield item


def flatten_unordered(item: object) -> Iterable[object]:
    return item if isinstance(item, set | frozenset) else flatten(item)
