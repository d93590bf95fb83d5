"""What calls make of one field of one layer."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .._manifests.resource import Location, Resource, dig, dotted
from .._podspec.merge import Wanted, merge
from .._podspec.selection import preferring, requiring, selector_without, terms_without
from .._podspec.spread import spread_constraint
from .._values.errors import TolerationsError, show
from .._values.normalized import NormalizedToleration, not_a_list
from .._values.requirement import Requirement, Requirements
from .._workloads.merging import MergeStrategy
from .._workloads.sections import Write
from .._workloads.sites import Field, Layer, sources, spec_of
from .calls import Call, Pin, Revoke, SoftAttract, Spread, Tolerate
from .diagnostics import WarningKind
from .patches import ObjectPatches
from .scopes import Calls
from .wishes import Work


def write(
    patches: ObjectPatches, layer: Layer, field: Field, work: Work, below: Sequence[Layer]
) -> None:
    """A field that is new here starts as what it would hide of the layers `below`."""
    carried = patches.carried.get((layer.location, field), frozenset())
    patches.carried[layer.location, field] = carried | {scoped.call for scoped in work.calls}
    untouched, edits = patches.resource, len(patches.edits)
    is_inherited = take_over(patches, layer, field, below)
    layer = patches.current(layer)
    if field is Field.TOLERATIONS:
        own = layer.fields.get("tolerations")
        value = _tolerations(patches, layer, work.calls, is_inherited=is_inherited)
    else:
        try:
            own = _checked(layer, field)
            value = _STEER[field](own, work, patches.resource)
        except TolerationsError as error:
            patches.refuse((*work.calls, *work.overrides)[0].call, layer.location, str(error))
            return
    if (value or None) == (own or None):
        patches.resource, patches.edits = untouched, patches.edits[:edits]
    elif value:
        patches.put((*layer.location, *layer.keys_to(field)), value)
    else:
        patches.put((*layer.location, *_keys_to_remove(layer, field, below)), None)


def _keys_to_remove(layer: Layer, field: Field, below: Sequence[Layer]) -> Sequence[str]:
    """An emptied field goes with the mappings that held only it, unless one hides a default."""
    keys = layer.keys_to(field)
    hides = below or layer.rule(field) is not Write.ALWAYS
    shortest = len(layer.keys_to_whole(field)) + 1 if hides else 1
    keys = keys[:-1] if field is Field.REQUIRED_TERMS else keys  # it may not stand without terms
    while len(keys) > shortest and len(dig(layer.fields, *keys[:-1])) == 1:
        keys = keys[:-1]
    return keys


def take_over(patches: ObjectPatches, layer: Layer, field: Field, below: Sequence[Layer]) -> bool:
    """Copy into a layer what it inherits, if a value of its own would hide or garble that."""
    if not below or patches.current(layer).has(field):
        return False
    would_hide = sources(below, field) != sources(below, field, is_covered=True)
    would_garble = (
        field is not Field.NODE_SELECTOR and MergeStrategy.BY_POSITION in below[0].strategy
    )
    inherited = None
    whole = layer.keys_to_whole(field)
    with suppress(TolerationsError):  # lists that cannot be merged are refused later
        keys = field.keys[: len(field.keys) - len(layer.keys_to(field)) + len(whole)]
        inherited = dig(spec_of(below), *keys) if would_hide or would_garble else None
    if inherited:
        patches.put((*layer.location, *whole), inherited)
    return bool(inherited)


def _tolerations(
    patches: ObjectPatches, layer: Layer, calls: Calls, *, is_inherited: bool
) -> object:
    location: Location = (*layer.location, "tolerations")
    own = layer.fields.get("tolerations")
    if not isinstance(own, list | None):
        patches.refusals.append((location, not_a_list(own)))
        return own
    additions: list[Wanted[Call]] = []
    revocations: list[Wanted[Call]] = []
    for call, distance, *_ in calls:
        override = isinstance(call, Tolerate) and call.override
        wanted = [Wanted(call, toleration, distance, override) for toleration in call.tolerations]
        (revocations if isinstance(call, Revoke) else additions).extend(wanted)
    merged = merge(own or (), additions, revocations)
    patches.revokers += merged.revokers
    for left_out, earlier in merged.overruled:
        detail = f"{earlier} comes before {NormalizedToleration.of(left_out.toleration)}"
        patches.warn(left_out.cause, WarningKind.OVERRULED, detail)
    refusal = layer.section.refusal
    if is_inherited and not merged.tolerations:
        refusal = "with no list left, it would inherit the same one again. Tolerate something"
    if refusal and merged.tolerations != (own or []):
        patches.refusals.append((location, f"cannot be changed: {refusal}, or exclude() it."))
    return merged.tolerations


def _node_selector(own: Any, work: Work, _resource: Resource) -> object:
    selector = own or {}
    for scoped in work.overrides:
        selector = selector_without(selector, scoped.call.drops)
    for pin in work.calls:  # of one pool
        selector = selector | {key: value for key, _, (value,) in pin.alternatives[0]}
    is_sorted = list(own or ()) == sorted(own or ())  # cdk8s sorts keys, unless told not to
    return dict(sorted(selector.items())) if is_sorted else selector


def _required_terms(own: Any, work: Work, _resource: Resource) -> object:
    terms = own or []
    for scoped in work.overrides:
        terms = terms_without(terms, scoped.call.drops)
    all_of: list[Requirement] = []
    choices: list[list[Requirements]] = []
    for scoped in work.calls:
        if isinstance(scoped.call, Pin):
            choices.insert(0, scoped.alternatives)
        elif len(scoped.alternatives) > 1:
            choices.append(scoped.alternatives)
        else:
            all_of += [wanted for wanted in scoped.alternatives[0] if wanted not in all_of]
    for one_of in choices or [[]]:
        terms = requiring(terms, one_of, tuple(all_of))
    return terms


def _preferred_terms(own: Any, work: Work, _resource: Resource) -> object:
    calls = (scoped.call for scoped in work.calls if isinstance(scoped.call, SoftAttract))
    return preferring(own or [], (preference for call in calls for preference in call.preferences))


def _spread(own: Any, work: Work, resource: Resource) -> object:
    selector, taken = (
        dig(resource.data, "spec", "selector"),
        [dig(one, "topologyKey") for one in own or ()],
    )
    if not isinstance(selector, dict) or not any(selector.values()):
        raise TolerationsError("it has no spec.selector to count its pods by. Give it one")
    is_deployment = resource.kind == "Deployment"
    return (own or []) + [
        spread_constraint(
            call.key,
            selector,
            max_skew=call.max_skew,
            is_required=call.is_required,
            is_deployment=is_deployment,
        )
        for call in (scoped.call for scoped in work.calls)
        if isinstance(call, Spread) and call.key not in taken
    ]


_STEER = {
    Field.NODE_SELECTOR: _node_selector,
    Field.REQUIRED_TERMS: _required_terms,
    Field.PREFERRED_TERMS: _preferred_terms,
    Field.SPREAD: _spread,
}


def _checked(layer: Layer, field: Field) -> Any:
    """The field's value, which has the right shape, as has each mapping on the way to it."""
    keys = layer.keys_to(field)
    node: Any = layer.fields
    for depth, key in enumerate(keys, start=1):
        if (node := node.get(key)) is None:
            break
        is_list = depth == len(keys) and field is not Field.NODE_SELECTOR
        if not isinstance(node, list if is_list else dict):
            noun = "list" if is_list else "mapping"
            raise TolerationsError(
                f"its {dotted(keys[:depth])}, {show(node)}, is not a {noun}. Make it one"
            )
    return node
