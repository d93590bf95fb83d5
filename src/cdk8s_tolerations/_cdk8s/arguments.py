"""Reads and checks what `Scheduling` is given, so that a mistake raises at the line of the call."""

import json
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from math import prod
from typing import Any, TypeAlias

import cdk8s
from constructs import IConstruct, Node

from .. import presets
from .._manifests.resource import is_within
from .._manifests.scalars import read_scalar
from .._nodes.labels import HOSTNAME, REGION, ZONE
from .._nodes.pool import NodePool
from .._scheduling.calls import (
    Assign,
    Attract,
    Avoid,
    Call,
    Colocate,
    Destination,
    Origin,
    OtherWorkload,
    Pin,
    Prefer,
    Revoke,
    SoftAttract,
    SoftAvoid,
    Spread,
    Targets,
    Tolerate,
    TolerateDevices,
)
from .._scheduling.scopes import MOST_TERMS, ScopeCalls, label
from .._values.errors import SchedulingWarning, TolerationsError, listed, show
from .._values.items import flatten, flatten_unordered, jsii_class, single_tolerations
from .._values.normalized import NormalizedToleration
from .._values.requirement import LABEL_OPERATORS, Requirements
from .._values.selectors import (
    any_of,
    as_expression,
    as_labels,
    checked_requirement,
    is_selector,
    read_selector,
    selector_text,
)
from .._values.syntax import DNS_SUBDOMAIN, check_key, check_text
from .._values.toleration import Preset, Toleration, terms_of
from .._workloads.built_in import kind_name
from .._workloads.claims import check_device_toleration
from .._workloads.names import check_pattern
from .bridge import bridge

Words: TypeAlias = Iterable[str] | None

_WEIGHTS = range(1, 101)
_SKEWS = range(1, 2**31)
_TOPOLOGIES = {"zone": ZONE, "hostname": HOSTNAME, "region": REGION}


def read_tolerate(items: object, targets: Targets, *, override: bool = False) -> Tolerate:
    return Tolerate(tolerations=_tolerations(items), targets=targets, override=override)


def read_tolerate_devices(items: object, targets: Targets) -> TolerateDevices:
    tolerations = _tolerations(items)
    for toleration in tolerations:
        check_device_toleration(toleration.to_json())
    return TolerateDevices(tolerations=tolerations, targets=targets)


def read_revoke(items: object, targets: Targets) -> Iterator[Revoke]:
    """A list counts as its items, and a preset as one."""
    for item in flatten(items, Preset):
        _warn_of_a_presets_name(item)
        tolerations = tuple(map(Toleration.of, single_tolerations(item)))
        words = listed([str(NormalizedToleration.of(one)) for one in tolerations])
        argument = item.name if isinstance(item, Preset) else words
        yield Revoke(tolerations=tolerations, targets=targets, argument=argument)


def _tolerations(given: object) -> tuple[Toleration, ...]:
    items = list(flatten(given, Preset))
    tolerations = tuple(map(Toleration.of, single_tolerations(items)))
    check_writable(tolerations)
    for item in items:
        _warn_of_a_presets_name(item)
        if isinstance(item, Preset) and item.nodes and not item:
            _warn(
                f"{item.name} has no toleration, since its nodes have no taint. "
                "Use pin() or prefer() to send pods there, or drop it."
            )
    return tolerations


def _warn_of_a_presets_name(item: object) -> None:
    if isinstance(item, str) and item.isupper() and item in presets.__all__:
        _warn(f"{show(item)} is taken for a key. For the preset, write presets.{item}.")


def _warn(message: str) -> None:
    warnings.warn_explicit(message, SchedulingWarning, *Origin.of_caller())


def read_pin(given: object, targets: Targets, *, override: bool = False) -> Pin:
    pools = tuple(dict.fromkeys(map(_destination, flatten(given, Preset))))
    if not pools:
        raise TolerationsError("pool is empty, so there is nothing to pin to. Give a NodePool.")
    return Pin.to(pools, targets, override=_check_flag(override, "override"))


def read_prefer(given: object, weight: object, targets: Targets) -> Prefer:
    call = Prefer.of(_destination(given), _check_integer(weight, "weight", _WEIGHTS), targets)
    _check_negatable(call.terms[:-1])
    return call


def read_attract(node: object, weight: object, targets: Targets, *, override: bool) -> Call:
    terms, override = _read_nodes(node), _check_flag(override, "override")
    if weight is None:
        return Attract(targets=targets, terms=terms, override=override)
    _check_negatable(terms[:-1])
    checked = _check_integer(weight, "weight", _WEIGHTS)
    return SoftAttract(targets=targets, terms=terms, override=override, weight=checked)


def read_avoid(node: object, weight: object, targets: Targets) -> Call:
    _check_negatable(terms := _read_nodes(node))
    if weight is None:
        return Avoid(targets=targets, terms=terms)
    return SoftAvoid(
        targets=targets, terms=terms, weight=_check_integer(weight, "weight", _WEIGHTS)
    )


def _check_negatable(terms: Sequence[Requirements]) -> None:
    for wanted in (one for term in terms for one in term if one.operator in ("Gt", "Lt")):
        raise TolerationsError(
            f"{wanted} cannot be negated, since no operator matches a value that is not a "
            "number. List the values, or attract() a range."
        )
    if len(terms) > 1 and prod(map(len, terms)) > MOST_TERMS:
        raise TolerationsError(
            f"These nodes would take more than the limit of {MOST_TERMS} affinity terms. "
            "Give them one label, and choose them by that."
        )


def read_assign(node: Any, targets: Targets) -> Assign:
    name = node.name if jsii_class(node) == "NamedNode" else node
    if not isinstance(name, str) or not DNS_SUBDOMAIN.fullmatch(name):
        raise TolerationsError(
            f"node={show(name)} is not a node's name. Give one in lower case, or cdk8s-plus's "
            "Node.named(...). To choose nodes by label, use pin() or attract()."
        )
    check_writable([{"nodeName": name}])
    return Assign(targets=targets, node=name)


def read_pod_affinity(
    verb: type[Colocate],
    pods: str | OtherWorkload | None,
    topology: object,
    weight: object,
    targets: Targets,
) -> Colocate:
    key = _topology_key(topology)
    check_writable([{"topologyKey": key}])
    checked = None if weight is None else _check_integer(weight, "weight", _WEIGHTS)
    return verb(targets=targets, pods=pods, key=key, weight=checked)


def read_pods(scope: IConstruct, pods: Any) -> str | OtherWorkload:
    """As `Colocate.pods` holds them."""
    if isinstance(pods, str) and pods in _TOPOLOGIES:
        raise TolerationsError(
            f"{show(pods)} would be taken for a pod's label. Give topology={show(pods)}."
        )
    if is_selector(pods):
        return json.dumps({"labelSelector": _label_selector(read_selector(pods, "pods"))})
    if jsii_class(pods) == "Pods":
        config = pods.to_pod_selector_config()
        term: dict[str, Any] = {"labelSelector": bridge().read_query(config.label_selector)}
        if namespaces := config.namespaces:
            selector = (
                bridge().read_query(namespaces.label_selector) if namespaces.label_selector else {}
            )
            # cdk8s-plus writes an empty selector beside the names, which means every namespace.
            term |= {"namespaceSelector": selector} if selector or not namespaces.names else {}
            term |= {"namespaces": namespaces.names} if namespaces.names else {}
        return json.dumps(term)
    if not isinstance(getattr(pods, "node", None), Node):
        raise TolerationsError(
            f'pods={show(pods)} is not a choice of pods. Give a workload, {{"label": "value"}}, '
            "selector text, or cdk8s-plus's Pods.select(...)."
        )
    return OtherWorkload(calls_within(scope.node.root, pods), partial(bridge().render, pods))


def _label_selector(term: Requirements) -> dict[str, Any]:
    _check_terms([term])
    for wanted in (one for one in term if one.operator not in LABEL_OPERATORS):
        raise TolerationsError(f"{wanted} cannot select pods. List the values instead.")
    labels: dict[str, str] = {}
    expressions = []
    for wanted in term:
        if wanted.key not in labels and (label := as_labels([(wanted,)])):
            labels |= label
        else:
            expressions.append(as_expression(wanted))
    both = {"matchExpressions": expressions, "matchLabels": dict(sorted(labels.items()))}
    return {name: value for name, value in both.items() if value}


def read_spread(
    given: object, max_skew: object, required: object, targets: Targets
) -> list[Spread]:
    keys = [_topology_key(one) for one in flatten(given)]
    if not keys:
        raise TolerationsError(
            'spread() has no topology. Give one: spread("zone", "hostname"). '
            "What cdk8s-plus calls spread() is separate() here."
        )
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


def _destination(pool: object) -> Destination:
    if not isinstance(pool, NodePool | Preset):
        raise TolerationsError(
            f"pool={show(pool)} is not a pool. Give one NodePool, or a Preset that has nodes."
        )
    destination = Destination.of(pool)
    check_writable(destination.tolerations)
    _check_terms(destination.terms)
    return destination


def _read_nodes(node: Any) -> tuple[Requirements, ...]:
    _warn_of_a_presets_name(node)
    if jsii_class(node) == "LabeledNode":
        queries = map(bridge().read_query, node.label_selector)
        term = [
            checked_requirement(one["key"], one["operator"], one.get("values", []))
            for one in queries
        ]
        node = selector_text(tuple(term))
    terms = terms_of(node.selector if isinstance(node, NodePool) and node.selector else node)
    _check_terms(terms)
    return tuple(any_of(terms)) if len(terms) > 1 else terms


def _check_terms(terms: Iterable[Requirements]) -> None:
    for key, _, values in (wanted for term in terms for wanted in term):
        check_writable([{"key": key}, *({key: value} for value in values)])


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
