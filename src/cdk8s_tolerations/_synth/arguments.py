"""Reads and checks what `Scheduling` is given, so that a mistake raises at the line of the call."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import cdk8s
from constructs import IConstruct

from .._documents.scalars import read_scalar
from .._edits.calls import Attract, Pin, Prefer, Preferring, Revoke, Targets, Tolerate
from .._edits.names import check_pattern
from .._edits.record import Record
from .._edits.tree import is_within, label
from .._podspec.affinity import Preference, any_of
from .._pools.pool import NodePool
from .._values.errors import TolerationsError, show
from .._values.items import flatten, flatten_unordered
from .._values.syntax import check_text
from .._values.toleration import Toleration, from_fields
from .._workloads.built_in import kind_name
from .bridge import bridge
from .nodes import jsii_class, read_node

_WEIGHTS = range(1, 101)


def read_tolerate(items: object, targets: Targets, *, override: bool = False) -> Tolerate:
    tolerations = tuple(_tolerations_in(items))
    _check_writable(tolerations)
    return Tolerate(tolerations=tolerations, targets=targets, override=override)


def read_revoke(items: object, targets: Targets) -> Revoke:
    return Revoke(tolerations=tuple(_tolerations_in(items)), targets=targets)


def read_pin(given: object, targets: Targets) -> Pin:
    pools = tuple(dict.fromkeys(_check_pool(pool, "pinned") for pool in flatten(given)))
    if not pools:
        raise TolerationsError("pool is empty, so there is nothing to pin to. Give a NodePool.")
    tolerations = tuple(toleration for pool in pools for toleration in pool.tolerations)
    return Pin(tolerations=tolerations, targets=targets, pools=pools)


def read_prefer(given: object, weight: object, targets: Targets) -> Prefer:
    pool = _check_pool(given, "steered")
    (requirements,) = any_of([pool.selector])
    preference = Preference(_check_weight(weight), requirements)
    return Prefer(
        tolerations=tuple(pool.tolerations), targets=targets, preference=preference, pool=pool
    )


def read_attract(node: object, weight: object, targets: Targets) -> Attract | Preferring:
    requirements = read_node(node)
    for key, _, values in requirements:
        _check_writable([{"key": key}, *({key: value} for value in values)])
    if weight is None:
        return Attract(targets=targets, requirements=requirements)
    return Preferring(targets=targets, preference=Preference(_check_weight(weight), requirements))


def read_targets(kinds: Iterable[str] | None, names: Iterable[str] | None) -> Targets:
    return Targets(
        kinds=tuple(sorted({kind_name(kind) for kind in _texts(kinds, "kinds")})),
        names=tuple(sorted({check_pattern(pattern) for pattern in _texts(names, "names")})),
    )


def record_within(scope: IConstruct, construct: Any) -> Record:
    """The record of a construct that has to be at or below `scope`."""
    record = bridge().record_of(construct)
    inner, outer = construct.node, scope.node
    same_app = bridge().record_of(inner.root) is bridge().record_of(outer.root)
    if not same_app or not is_within(inner.path, outer.path):
        raise TolerationsError(
            f"{label(inner.path)} is not inside {label(outer.path)}, so the call would do nothing. "
            "Make it on a scope that holds the construct."
        )
    return record


def _check_pool(pool: object, participle: str) -> NodePool:
    if not isinstance(pool, NodePool):
        raise TolerationsError(f"pool={show(pool)} is not a pool. Give one NodePool.")
    if not pool.selector:
        raise TolerationsError(
            f"Pool {show(pool.name)} has no selector, so nothing can be {participle} to it. "
            "Give it labels or a selector, or use tolerate(pool.tolerations)."
        )
    _check_writable([*pool.tolerations, pool.selector, *({"key": key} for key in pool.selector)])
    return pool


def _check_weight(weight: object) -> int:
    if not isinstance(weight, int) or isinstance(weight, bool) or int(weight) not in _WEIGHTS:
        raise TolerationsError(
            f"weight={show(weight)} is not valid. Give an integer from 1 to 100."
        )
    return int(weight)


def _texts(given: Iterable[str] | None, argument: str) -> list[str]:
    if given is None:
        return []
    if texts := [check_text(text, argument) for text in flatten_unordered(given)]:
        return texts
    raise TolerationsError(f"{argument} is empty, so the call would reach nothing. Leave it out.")


def _tolerations_in(items: object) -> Iterator[Toleration]:
    for item in flatten(items):
        if jsii_class(item) == "TaintedNode":
            yield from _tolerations_in(item.taint_selector)
        elif jsii_class(item) == "NodeTaintQuery":
            yield from_fields(bridge().read_query(item))
        else:
            yield Toleration.of(item)


def _check_writable(mappings: Iterable[Mapping[str, object]]) -> None:
    for mapping in mappings:
        for field, text in mapping.items():
            if isinstance(text, str) and _turns_into_a_number(text):
                raise TolerationsError(
                    f"cdk8s would write {field}={show(text)} without quotes, and kubectl would "
                    "read it as a number. Choose another spelling."
                )


@lru_cache
def _turns_into_a_number(text: str) -> bool:
    """cdk8s quotes what YAML 1.1 takes for a number, but kubectl knows more spellings."""
    return read_scalar(text) != text and cdk8s.Yaml.stringify(text).strip() == text
