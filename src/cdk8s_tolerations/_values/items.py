"""What the public functions take: loose lists, and other libraries' classes.

Those classes are known by their shape, since each library and version has its own.
"""

import inspect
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
from enum import Enum
from typing import (
    Any,
    Protocol,
    TypeAlias,
    TypeVar,
    get_args,
    get_type_hints,
    runtime_checkable,
)

from .errors import TolerationsError, listed, show

T = TypeVar("T")


class ForeignToleration(Protocol):
    """The toleration of cdk8s-plus, `cdk8s import`, the Kubernetes client or lightkube."""

    @property
    def operator(self) -> str | Enum | None: ...
    @property
    def effect(self) -> str | Enum | None: ...


class ForeignTaint(Protocol):
    """The taint of cdk8s-plus, `cdk8s import`, the Kubernetes client or lightkube."""

    @property
    def key(self) -> str | None: ...
    @property
    def effect(self) -> str | Enum | None: ...


class NodeTaintQueryLike(Protocol):
    """cdk8s-plus's `NodeTaintQuery`. It shows no field, so its factories stand for it."""

    def any(self) -> object: ...
    def exists(self, key: str) -> object: ...
    def is_(self, key: str, value: str) -> object: ...


class TaintedNodeLike(Protocol):
    """What cdk8s-plus's `Node.tainted` returns."""

    @property
    def taint_selector(self) -> Sequence[NodeTaintQueryLike]: ...


class LabeledNodeLike(Protocol):
    """What cdk8s-plus's `Node.labeled` returns."""

    @property
    def label_selector(self) -> Sequence[object]: ...


class NamedNodeLike(Protocol):
    """What cdk8s-plus's `Node.named` returns."""

    @property
    def name(self) -> str: ...


class TopologyLike(Protocol):
    """cdk8s-plus's `Topology`."""

    @property
    def key(self) -> str: ...
    def custom(self, key: str) -> object: ...


class ConstructLike(Protocol):
    """An app, a chart, an `ApiObject` or any other construct."""

    @property
    def node(self) -> Any: ...


@runtime_checkable
class PoolLike(Protocol):
    """A `NodePool`."""

    @property
    def name(self) -> str: ...
    @property
    def selector(self) -> Mapping[str, str]: ...
    @property
    def taints(self) -> Sequence[object]: ...
    @property
    def tolerations(self) -> Sequence[Mapping[str, object]]: ...


def jsii_class(thing: object) -> str:
    """Told by name, since each version of cdk8s-plus has classes of its own."""
    return (getattr(thing, "__jsii_type__", None) or "").rpartition(".")[2]


def build(cls: Callable[..., T], wire: Mapping[str, Any]) -> T:
    """An instance of `cls` with all of these fields, each spelt and typed as `cls` wants it."""
    if not isinstance(cls, type):
        raise TolerationsError(f"cls={show(cls)} is not a class. Give the class itself.")
    parameters = inspect.signature(cls).parameters
    hints = get_type_hints(cls.__init__)  # type: ignore[misc]
    arguments = {}
    for field, value in wire.items():
        keyword = field if field in parameters else field.replace("Seconds", "_seconds")
        if keyword not in parameters:
            raise TolerationsError(
                f"{cls.__name__} has no field {show(keyword)}, so {show(value)} would be lost. "
                "Give a class that has it, or leave the field unset."
            )
        enum = _enum_in(hints.get(keyword))
        arguments[keyword] = _member(enum, field, value) if enum else value
    for keyword, parameter in parameters.items():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.default is parameter.empty and not is_variadic and keyword not in arguments:
            raise TolerationsError(f"{cls.__name__} needs {show(keyword)}, which is unset. Set it.")
    instance: T = cls(**arguments)
    return instance


def _enum_in(hint: object) -> type[Enum] | None:
    for option in (hint, *get_args(hint)):
        if isinstance(option, type(Enum)):
            return option
    return None


def _member(enum: type[Enum], field: str, word: str) -> Enum:
    # A generated enum does not show its wire values: NoSchedule is known only as NO_SCHEDULE.
    for member in enum:
        if member.name.replace("_", "").lower() == word.lower():
            return member
    raise TolerationsError(
        f"{field}={show(word)} is not in {enum.__name__}. "
        f"Its schema allows only {listed(list(enum.__members__))}."
    )


OneToleration: TypeAlias = str | Mapping[str, object] | ForeignToleration
"""What `Toleration.of` reads. A `Toleration` and a `Taint` are mappings."""

TolerationLike: TypeAlias = (
    OneToleration
    | PoolLike
    | NodeTaintQueryLike
    | TaintedNodeLike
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


def single_tolerations(item: object) -> Iterator[Any]:
    """What `Toleration.of` should read of a `TolerationLike`, in order."""
    for part in flatten(item):
        if jsii_class(part) == "TaintedNode":
            yield from single_tolerations(part.taint_selector)
        elif jsii_class(part) == "NodeTaintQuery":
            # Only Node can see a query's fields, and whoever holds one has started it already.
            from .._cdk8s.bridge import bridge  # noqa: PLC0415

            yield QueryFields(bridge().read_query(part))
        elif isinstance(part, PoolLike):
            yield from part.tolerations
        else:
            yield part


def flatten(item: object, whole: type | tuple[()] = ()) -> Iterator[Any]:
    """The single things in an item, in order, however its lists are nested. Not checked.

    A list of the type `whole` counts as one thing.
    """
    if isinstance(item, set | frozenset):
        raise TolerationsError("A set has no order, and order matters here. Give a list.")
    if isinstance(item, Sequence | Iterator | MappingView) and not isinstance(
        item, (str, bytes, whole)
    ):
        for part in item:  # type: ignore[union-attr]
            yield from flatten(part, whole)
    else:
        yield item


def flatten_unordered(item: object) -> Iterable[object]:
    return item if isinstance(item, set | frozenset) else flatten(item)
