"""What calls make of a pod's tolerations, node selector and node affinity."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._manifests.resource import Document, as_list, as_mapping, dig, dotted, with_value
from .._podspec.merge import Merged, Wanted, merge
from .._podspec.selection import preferring, requiring, selector_without, terms_without
from .._values.errors import TolerationsError, show
from .._values.normalized import not_a_list
from .._values.requirement import Requirement, Requirements
from .._workloads.sections import Write
from .._workloads.sites import Field, Layer
from .calls import Call, Pin, Revoke, SoftAttract, Tolerate
from .patches import ObjectPatches
from .scopes import Calls


def with_calls(spec: Mapping[str, Any], calls: Calls, *, has_selector: bool = True) -> Document:
    """What the calls give a Deployment that has this pod spec."""
    result = dict(spec)
    for field in Field:
        written = dig(spec, *field.keys)
        own = as_mapping(written) if field is Field.NODE_SELECTOR else as_list(written)
        if (value := _value_after(field, own, calls, has_selector=has_selector)) != own:
            result = with_value(result, field.keys, value)
    return result


def write(
    patches: ObjectPatches, layer: Layer, field: Field, calls: Calls, *, has_selector: bool
) -> None:
    """Carry out the calls in one field of one layer."""
    may_drop = field in (Field.NODE_SELECTOR, Field.REQUIRED_TERMS)
    concerned = [
        scoped.call
        for scoped in calls
        if field in scoped.fields(has_selector=has_selector) or (may_drop and scoped.drops_labels)
    ]
    if not concerned:
        return
    layer = patches.current(layer)
    own = dig(layer.fields, *layer.keys_to(field))
    if field is Field.TOLERATIONS and not isinstance(own, list | None):
        patches.refusals.append(((*layer.location, "tolerations"), not_a_list(own)))
        return
    try:
        own = checked(
            layer.fields, layer.keys_to(field), dict if field is Field.NODE_SELECTOR else list
        )
        value = _value_after(field, own, calls, has_selector=has_selector)
    except TolerationsError as error:
        patches.refuse(concerned[0], layer.location, str(error))
        return
    if value != own:
        keys = layer.keys_to(field) if value else _keys_to_remove(layer, field)
        patches.put((*layer.location, *keys), value or None)


def checked(holder: Mapping[str, Any], keys: Sequence[str], shape: type) -> Any:
    """The value at `keys`, empty if it is unset. Raises if it or its parents have another shape."""
    node: Any = holder
    for depth, key in enumerate(keys, start=1):
        if (node := node.get(key)) is None:
            return shape()
        if not isinstance(node, expected := shape if depth == len(keys) else dict):
            noun = "list" if expected is list else "mapping"
            raise TolerationsError(
                f"its {dotted(tuple(keys[:depth]))}, {show(node)}, is not a {noun}. Make it one"
            )
    return node


def merged_tolerations(own: Sequence[object], calls: Calls) -> Merged[Call]:
    additions: list[Wanted[Call]] = []
    revocations: list[Wanted[Call]] = []
    for scoped in calls:
        call = scoped.call
        override = isinstance(call, Tolerate) and call.override
        wanted = [
            Wanted(call, toleration, scoped.rank, override) for toleration in call.tolerations
        ]
        (revocations if isinstance(call, Revoke) else additions).extend(wanted)
    return merge(own, additions, revocations)


def _value_after(field: Field, own: Any, calls: Calls, *, has_selector: bool) -> Any:
    its_calls = tuple(one for one in calls if field in one.fields(has_selector=has_selector))
    overrides = [scoped.call for scoped in calls if scoped.drops_labels]
    match field:
        case Field.TOLERATIONS:
            return merged_tolerations(own, its_calls).tolerations if its_calls else own
        case Field.NODE_SELECTOR:
            return _node_selector(own, its_calls, overrides)
        case Field.REQUIRED_TERMS:
            return _required_terms(own, its_calls, overrides)
        case Field.PREFERRED_TERMS:
            soft = (one.call for one in its_calls if isinstance(one.call, SoftAttract))
            return preferring(own, (preference for call in soft for preference in call.preferences))


def _node_selector(own: Document, pins: Calls, overrides: Sequence[Call]) -> Document:
    selector = own
    for call in overrides:
        selector = selector_without(selector, call.drops)
    for pin in pins:
        selector = selector | {key: value for key, _, (value,) in pin.alternatives[0]}
    is_sorted = list(own) == sorted(own)  # cdk8s sorts keys, unless told not to
    return dict(sorted(selector.items())) if is_sorted else selector


def _required_terms(terms: list[Any], calls: Calls, overrides: Sequence[Call]) -> list[Any]:
    for call in overrides:
        terms = terms_without(terms, call.drops)
    all_of: list[Requirement] = []
    choices: list[list[Requirements]] = []
    for scoped in calls:
        if isinstance(scoped.call, Pin):
            choices.insert(0, scoped.alternatives)
        elif len(scoped.alternatives) > 1:
            choices.append(scoped.alternatives)
        else:
            all_of += [wanted for wanted in scoped.alternatives[0] if wanted not in all_of]
    for one_of in (choices or [[]]) if calls else ():
        terms = requiring(terms, one_of, tuple(all_of))
    return terms


def _keys_to_remove(layer: Layer, field: Field) -> Sequence[str]:
    """An emptied field goes with the mappings that held only it, unless one hides a default."""
    keys = layer.keys_to(field)
    hides = layer.inherited or layer.rule(field) is not Write.ALWAYS
    shortest = len(layer.keys_to_whole(field)) + 1 if hides else 1
    keys = keys[:-1] if field is Field.REQUIRED_TERMS else keys  # it may not stand without terms
    while len(keys) > shortest and len(dig(layer.fields, *keys[:-1])) == 1:
        keys = keys[:-1]
    return keys
