"""Reads and checks what `Scheduling` is given, so that a mistake raises at the line of the call."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from functools import lru_cache
from typing import Any, Protocol, TypeAlias

import cdk8s
from constructs import IConstruct

from .._manifests.resource import is_within
from .._manifests.scalars import read_scalar
from .._nodes.labels import HOSTNAME, REGION, ZONE
from .._nodes.pool import NodePool
from .._scheduling.calls import (
    Attract,
    Avoid,
    Call,
    Pin,
    Prefer,
    Revoke,
    SoftAttract,
    SoftAvoid,
    Spread,
    Targets,
    Tolerate,
)
from .._scheduling.scopes import ScopeCalls, label
from .._values.errors import TolerationsError, listed, show
from .._values.items import flatten, flatten_unordered, jsii_class, single_tolerations
from .._values.normalized import NormalizedToleration
from .._values.requirement import Requirement, Requirements, label_number, parse_selector
from .._values.syntax import check_key, check_text, check_value
from .._values.toleration import Preset, Toleration
from .._workloads.built_in import kind_name
from .._workloads.names import check_pattern
from .bridge import bridge

Words: TypeAlias = Iterable[str] | None

_WEIGHTS = range(1, 101)
_SKEWS = range(1, 2**31)
_TOPOLOGIES = {"zone": ZONE, "hostname": HOSTNAME, "region": REGION}


def read_tolerate(items: object, targets: Targets, *, override: bool = False) -> Tolerate:
    tolerations = tuple(map(Toleration.of, single_tolerations(items)))
    check_writable(tolerations)
    return Tolerate(tolerations=tolerations, targets=targets, override=override)


def read_revoke(items: object, targets: Targets) -> Iterator[Revoke]:
    """A list counts as its items, and a preset as one."""
    if isinstance(items, list | tuple) and not isinstance(items, Preset):
        for item in items:
            yield from read_revoke(item, targets)
    else:
        tolerations = tuple(map(Toleration.of, single_tolerations(items)))
        words = listed([str(NormalizedToleration.of(one)) for one in tolerations])
        argument = items.name if isinstance(items, Preset) else words
        yield Revoke(tolerations=tolerations, targets=targets, argument=argument)


def read_pin(given: object, targets: Targets, *, override: bool = False) -> Pin:
    pools = tuple(dict.fromkeys(_check_pool(pool, "pinned") for pool in flatten(given)))
    if not pools:
        raise TolerationsError("pool is empty, so there is nothing to pin to. Give a NodePool.")
    return Pin.to(pools, targets, override=_check_flag(override, "override"))


def read_prefer(given: object, weight: object, targets: Targets) -> Prefer:
    pool = _check_pool(given, "steered")
    return Prefer.of(pool, _check_integer(weight, "weight", _WEIGHTS), targets)


def read_attract(node: object, weight: object, targets: Targets, *, override: bool) -> Call:
    requirements, override = _read_node(node, "attracted"), _check_flag(override, "override")
    if weight is None:
        return Attract(targets=targets, requirements=requirements, override=override)
    checked = _check_integer(weight, "weight", _WEIGHTS)
    return SoftAttract(
        targets=targets, requirements=requirements, override=override, weight=checked
    )


def read_avoid(node: object, weight: object, targets: Targets) -> Call:
    requirements = _read_node(node, "steered")
    for wanted in requirements:
        if wanted.operator in ("Gt", "Lt"):
            raise TolerationsError(
                f"{wanted} cannot be negated, since no operator matches a value that is not a "
                "number. List the values to avoid, or attract() the opposite range."
            )
    if weight is None:
        return Avoid(targets=targets, requirements=requirements)
    checked = _check_integer(weight, "weight", _WEIGHTS)
    return SoftAvoid(targets=targets, requirements=requirements, weight=checked)


def read_spread(
    given: object, max_skew: object, required: object, targets: Targets
) -> list[Spread]:
    keys = [_topology_key(one) for one in flatten(given)]
    if not keys:
        raise TolerationsError('spread() has no topology. Give one: spread("zone", "hostname").')
    is_required = _check_flag(required, "required")
    check_writable({"topologyKey": key} for key in keys)
    skew = _check_integer(max_skew, "max_skew", _SKEWS)
    return [
        Spread(targets=targets, key=key, max_skew=skew, is_required=is_required) for key in keys
    ]


def _topology_key(given: Any) -> str:
    if jsii_class(given) == "Topology":
        return check_key(given.key, "topology")
    word = check_text(given, "topology")
    meant = word.lower().removesuffix("s")
    if word not in _TOPOLOGIES and (meant in _TOPOLOGIES or meant == "host"):
        raise TolerationsError(
            f"topology={show(word)} would be taken for a label's key. Write one of "
            f"{', '.join(_TOPOLOGIES)}, or Topology.custom() for such a label."
        )
    return check_key(_TOPOLOGIES.get(word, word), "topology")


def read_targets(kinds: Words, names: Words, sites: Words = None) -> Targets:
    return Targets(
        kinds=tuple(sorted({kind_name(kind) for kind in _texts(kinds, "kinds")})),
        names=tuple(sorted({check_pattern(pattern) for pattern in _texts(names, "names")})),
        sites=tuple(sorted(set(_texts(sites, "sites")))),
    )


def calls_within(scope: IConstruct, construct: Any) -> ScopeCalls:
    """The calls of a construct that has to be at or below `scope`."""
    scope_calls = bridge().calls_of(construct)
    inner, outer = construct.node, scope.node
    same_app = bridge().calls_of(inner.root) is bridge().calls_of(outer.root)
    if not same_app or not is_within(inner.path, outer.path):
        raise TolerationsError(
            f"{label(inner.path)} is not inside {label(outer.path)}, so the call would do nothing. "
            "Make it on a scope that holds the construct."
        )
    return scope_calls


def _check_pool(pool: object, participle: str) -> NodePool:
    if not isinstance(pool, NodePool):
        raise TolerationsError(f"pool={show(pool)} is not a pool. Give one NodePool.")
    if not pool.selector:
        raise TolerationsError(
            f"Pool {show(pool.name)} has no selector, so nothing can be {participle} to it. "
            "Give it labels or a selector, or use tolerate(pool)."
        )
    check_writable([*pool.tolerations, pool.selector, *({"key": key} for key in pool.selector)])
    return pool


def _read_node(node: object, participle: str) -> Requirements:
    requirements = read_node(
        _check_pool(node, participle).selector if isinstance(node, NodePool) else node
    )
    for key, _, values in requirements:
        check_writable([{"key": key}, *({key: value} for value in values)])
    return requirements


def _check_flag(given: object, name: str) -> bool:
    if not isinstance(given, bool):
        raise TolerationsError(f"{name}={show(given)} is not valid. Give True or False.")
    return given


def _check_integer(given: object, name: str, allowed: range) -> int:
    if not isinstance(given, int) or isinstance(given, bool) or int(given) not in allowed:
        raise TolerationsError(
            f"{name}={show(given)} is not valid. Give an integer from 1 to {allowed[-1]:,}."
        )
    return int(given)


def _texts(given: Words, argument: str) -> list[str]:
    if given is None:
        return []
    if texts := [check_text(text, argument) for text in flatten_unordered(given)]:
        return texts
    raise TolerationsError(f"{argument} is empty, so the call would reach nothing. Leave it out.")


def check_writable(mappings: Iterable[Mapping[str, object]]) -> None:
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


class LabeledNode(Protocol):
    """What cdk8s-plus's `Node.labeled` returns."""

    @property
    def label_selector(self) -> Sequence[object]: ...


class Topology(Protocol):
    """cdk8s-plus's."""

    @property
    def key(self) -> str: ...
    def custom(self, key: str) -> object: ...


NodeLike: TypeAlias = (
    str | NodePool | LabeledNode | Mapping[str, str | Sequence[str] | AbstractSet[str]]
)
_NOT_LABELS = {"operator", "effect", "values"}  # beside a key: a taint, toleration or requirement


def read_node(node: object) -> Requirements:
    if isinstance(node, Mapping) and not ("key" in node and node.keys() & _NOT_LABELS):
        requirements = [_from_label(key, values) for key, values in node.items()]
    elif isinstance(node, str):
        if ":" in node:
            raise TolerationsError(
                f"node={show(node)} looks like a taint, and nodes are chosen by label. "
                'Give "label=value", or a NodePool.'
            )
        requirements = [_checked(*requirement) for requirement in parse_selector(node)]
    elif jsii_class(node) == "LabeledNode":
        requirements = [_from_query(query) for query in node.label_selector]  # type: ignore[attr-defined]
    else:
        raise TolerationsError(
            f'node={show(node)} is not a choice of nodes. Give {{"label": "value"}}, '
            "selector text, a NodePool, or cdk8s-plus's Node.labeled(...)."
        )
    if not requirements:
        raise TolerationsError("node has no labels, and an empty term selects no node. Give one.")
    return tuple(requirements)


def _from_label(key: object, given: object) -> Requirement:
    values = list(flatten_unordered(given))
    if isinstance(given, AbstractSet):
        values.sort(key=str)  # or each run would write another order
    return _checked(key, "In", values)


def _from_query(query: object) -> Requirement:
    fields = bridge().read_query(query)
    return _checked(fields["key"], fields["operator"], fields.get("values", []))


def _checked(given_key: object, operator: str, given_values: Sequence[object]) -> Requirement:
    key = check_key(given_key, "node label")
    field = f"node[{show(key)}]"
    values = tuple(check_value(value, field) for value in given_values)
    if operator in ("In", "NotIn") and not values:
        raise TolerationsError(f"{field} has no values, which Kubernetes refuses. Give one.")
    if operator in ("Gt", "Lt") and (len(values) != 1 or label_number(values[0]) is None):
        raise TolerationsError(
            f"{field}={show(list(values))} cannot be compared with {operator}. Give one integer."
        )
    return Requirement(key, operator, values)
