"""Carries out calls on one object: first in the layers that its sites share, then site by site."""

from collections.abc import Callable, Sequence

from .._documents.resource import Resource
from .._values.errors import TolerationsError
from .._values.normalized import NormalizedToleration, check_operator
from .._workloads.sites import Field, Layer, Pods, Site
from .by_key import keep_whole
from .calls import Call, Pin, Revoke
from .conflicts import refuse_if_impossible
from .diagnostics import Shortfall
from .draft import STEERING, Draft
from .scoping import Calls
from .wishes import Wishes
from .writing import write


def write_layers(draft: Draft, pods: Pods, wishes: Wishes) -> None:
    for layer in pods.writable.values():
        written = {field: wishes.of_layer(layer, field) for field in Field if layer.takes(field)}
        for field, calls in written.items():
            if calls:
                write(draft, layer, field, calls, layer.beneath)
        _check_operators(draft, layer, written.get(Field.TOLERATIONS, ()), pods.refused_operators)
        # A selector's label would overwrite the layer's own. The rest is judged with what a site
        # inherits, if there is one.
        judged = written.get(Field.NODE_SELECTOR, ())
        if not any(site.path for site in wishes.heirs(layer)):
            judged += written.get(Field.REQUIRED_TERMS, ())
        if judged:
            refuse_if_impossible(draft, layer.location, layer.own_spec(), judged)
        for field in STEERING:
            _warn_of_node_name(draft, layer, written.get(field, ()))


def write_sites(
    draft: Draft, pods: Pods, wishes: Wishes, resolve: Callable[[Resource], Pods]
) -> Pods:
    """Give each site what the shared layers could not. Returns the pods as they then are."""
    edited, resource = resolve(draft.resource), draft.resource
    arrivals = [{field: draft.arrived(site, field) for field in Field} for site in edited.sites]
    for site, arrived in zip(edited.sites, arrivals, strict=True):
        _write_site(draft, edited, site, wishes, arrived)
    if draft.resource is not resource:
        edited = resolve(draft.resource)
    return keep_whole(draft, pods, edited, resolve)


def _write_site(
    draft: Draft, pods: Pods, site: Site, wishes: Wishes, arrived: dict[Field, frozenset[Call]]
) -> None:
    own, below = site.own, [*site.own.beneath, *site.below]
    steered = {call for field in STEERING for call in arrived[field]}
    for field in Field:
        if site.is_overridden(field) or not pods.takes(own, field, if_needed=True):
            continue
        if not own.has(field):  # whatever is written here will hold what it inherits
            draft.carried[own.location, field] = arrived[field]
        done = arrived[field] if field is Field.TOLERATIONS else steered
        if calls := tuple(one for one in wishes.of_site(site, field) if one.call not in done):
            write(draft, own, field, calls, below)
            steered.update(one.call for one in calls if field in STEERING)


def _check_operators(draft: Draft, layer: Layer, calls: Calls, refused: Sequence[str]) -> None:
    for call, _, _ in calls if refused else ():
        try:
            for toleration in () if isinstance(call, Revoke) else call.tolerations:
                check_operator(NormalizedToleration.of(toleration), refused)
        except TolerationsError as error:
            draft.refusals.append(((*layer.location, "tolerations"), f"{error} Or exclude() it."))


def _warn_of_node_name(draft: Draft, layer: Layer, calls: Calls) -> None:
    for call, _, _ in calls:
        if isinstance(call, Pin) and layer.fields.get("nodeName"):
            draft.fall_short(call, Shortfall.NODE_NAME)
