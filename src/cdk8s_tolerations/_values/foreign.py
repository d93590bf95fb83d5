"""Other libraries' classes, known by their shape: each library and version has its own."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, Protocol, TypeVar, get_args, get_type_hints, runtime_checkable

from .errors import TolerationsError, listed, show

Foreign = TypeVar("Foreign")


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


class NodeTaintQuery(Protocol):
    """cdk8s-plus's. It shows no field, so only its factories tell it from other objects."""

    def any(self) -> object: ...
    def exists(self, key: str) -> object: ...
    def is_(self, key: str, value: str) -> object: ...


class TaintedNode(Protocol):
    """What cdk8s-plus's `Node.tainted` returns."""

    @property
    def taint_selector(self) -> Sequence[NodeTaintQuery]: ...


@runtime_checkable
class Pool(Protocol):
    """A `NodePool`, which is defined in a layer above."""

    @property
    def taints(self) -> Sequence[object]: ...
    @property
    def tolerations(self) -> Sequence[Mapping[str, object]]: ...


def jsii_class(thing: object) -> str:
    """Told by name, since each version of cdk8s-plus has classes of its own."""
    return (getattr(thing, "__jsii_type__", None) or "").rpartition(".")[2]


def build(cls: Callable[..., Foreign], wire: Mapping[str, Any]) -> Foreign:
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
    instance: Foreign = cls(**arguments)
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
