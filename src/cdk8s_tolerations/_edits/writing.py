"""What calls make of one field of one layer."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .._documents.resource import Location, dig, dotted
from .._podspec.affinity import preferring, requiring
from .._podspec.merge import Wanted, merge
from .._values.errors import TolerationsError, show
from .._values.normalized import NormalizedToleration, not_a_list
from .._values.requirement import Requirement
from .._workloads.blend import Blend
from .._workloads.sites import Field, Layer, sources, spec_of
from .calls import Attract, Call, Pin, Preferring, Revoke, Tolerate
from .diagnostics import Shortfall
from .draft import Draft
from .scoping import Calls


def write(draft: Draft, layer: Layer, field: Field, calls: Calls, below: Sequence[Layer]) -> None:
    """A field that is new here starts as what it would hide of the layers `below`."""
    carried = draft.carried.get((layer.location, field), frozenset())
    draft.carried[layer.location, field] = carried | {scoped.call for scoped in calls}
    untouched, edits = draft.resource, len(draft.edits)
    is_inherited = take_over(draft, layer, field, below)
    layer = draft.current(layer)
    location = (*layer.location, *layer.keys_to(field))
    if field is Field.TOLERATIONS:
        own = layer.fields.get("tolerations")
        value = _tolerations(draft, layer, calls, is_inherited=is_inherited)
    else:
        try:
            own = _checked(layer, field)
            value = _steered(own, field, calls)
        except TolerationsError as error:
            draft.refuse(calls[0].call, layer.location, str(error))
            return
    if (value or None) != (own or None):
        draft.put(location, value or None)
    else:
        draft.resource, draft.edits = untouched, draft.edits[:edits]


def take_over(draft: Draft, layer: Layer, field: Field, below: Sequence[Layer]) -> bool:
    """Copy into a layer what it inherits, if a value of its own would hide or garble that."""
    if not below or draft.current(layer).has(field):
        return False
    would_hide = sources(below, field) != sources(below, field, is_covered=True)
    would_garble = field is not Field.NODE_SELECTOR and Blend.BY_POSITION in below[0].blend
    inherited = None
    whole = layer.keys_to_whole(field)
    with suppress(TolerationsError):  # lists that cannot be merged are refused later
        keys = field.keys[: len(field.keys) - len(layer.keys_to(field)) + len(whole)]
        inherited = dig(spec_of(below), *keys) if would_hide or would_garble else None
    if inherited:
        draft.put((*layer.location, *whole), inherited)
    return bool(inherited)


def _tolerations(draft: Draft, layer: Layer, calls: Calls, *, is_inherited: bool) -> object:
    location: Location = (*layer.location, "tolerations")
    own = layer.fields.get("tolerations")
    if not isinstance(own, list | None):
        draft.refusals.append((location, not_a_list(own)))
        return own
    additions: list[Wanted[Call]] = []
    revocations: list[Wanted[Call]] = []
    for call, distance, _ in calls:
        override = isinstance(call, Tolerate) and call.override
        wanted = [Wanted(call, toleration, distance, override) for toleration in call.tolerations]
        (revocations if isinstance(call, Revoke) else additions).extend(wanted)
    merged = merge(own or (), additions, revocations)
    draft.revokers += merged.revokers
    for left_out, earlier in merged.overruled:
        detail = f"{earlier} comes before {NormalizedToleration.of(left_out.toleration)}"
        draft.fall_short(left_out.cause, Shortfall.OVERRULED, detail)
    obstacle = layer.component.obstacle
    if is_inherited and not merged.tolerations:
        obstacle = "with no list left, it would inherit the same one again. Tolerate something"
    if obstacle and merged.tolerations != (own or []):
        draft.refusals.append((location, f"cannot be changed: {obstacle}, or exclude() it."))
    return merged.tolerations


def _steered(own: Any, field: Field, calls: Calls) -> object:
    """`calls` are the winners, so at most one is a pin."""
    pins = [call for call, _, _ in calls if isinstance(call, Pin)]
    if field is Field.NODE_SELECTOR:
        selector = {**(own or {}), **pins[0].pools[0].selector}
        is_sorted = list(own or ()) == sorted(own or ())  # cdk8s sorts keys, unless told not to
        return dict(sorted(selector.items())) if is_sorted else selector
    if field is Field.PREFERRED_TERMS:
        preferences = (call.preference for call, _, _ in calls if isinstance(call, Preferring))
        return preferring(own or [], preferences)
    all_of: list[Requirement] = []
    for call, _, _ in calls:
        if isinstance(call, Attract):
            all_of += [wanted for wanted in call.requirements if wanted not in all_of]
    return requiring(own or [], pins[0].alternatives if pins else [], tuple(all_of))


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
