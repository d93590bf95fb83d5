"""Carries out calls on one object: first in the layers that its sites share, then site by site."""

from collections.abc import Callable, Iterator, Sequence

from .._manifests.resource import Resource
from .._values.errors import TolerationsError
from .._values.normalized import NormalizedToleration, check_operator
from .._workloads.sites import Field, Layer, Pods, Site
from .by_key import keep_whole
from .calls import Call, Pin, Revoke
from .conflicts import refuse_if_impossible
from .diagnostics import WarningKind
from .patches import PLACING_FIELDS, SELECTING, ObjectPatches
from .wishes import Wishes, Work
from .writing import take_over, write


def write_layers(patches: ObjectPatches, pods: Pods, wishes: Wishes) -> None:
    for layer in pods.writable.values():
        works = {field: wishes.of_layer(layer, field) for field in Field if layer.takes(field)}
        for field, work in works.items():
            if any(work):
                _write(patches, pods, layer, field, work)
        # A selector's label would overwrite the layer's own. The rest is judged with what a site
        # inherits, if there is one.
        is_judged_by_site = any(site.path for site in wishes.inheriting_sites(layer))
        fields = (Field.NODE_SELECTOR,) if is_judged_by_site else SELECTING
        judged = (scoped for field in fields for part in works.get(field, ()) for scoped in part)
        if calls := tuple(dict.fromkeys(judged)):
            refuse_if_impossible(patches, layer.location, layer.own_spec(), calls)


def write_sites(
    patches: ObjectPatches, pods: Pods, wishes: Wishes, resolve: Callable[[Resource], Pods]
) -> Pods:
    """Give each site what the shared layers could not. Returns the pods as they then are."""
    edited, resource = resolve(patches.resource), patches.resource
    arrivals = {site: {one: patches.arrived(site, one) for one in Field} for site in edited.sites}
    pending = {
        (site.own.location, field): work
        for site, arrived in arrivals.items()
        for field, work in _left_to_do(edited, site, wishes, arrived)
    }
    for site, arrived in arrivals.items():
        own, below = site.own, [*site.own.inherited, *site.below]
        for field in (one for one in Field if edited.takes(own, one, if_needed=True)):
            if not own.has(field):  # whatever is written here will hold what it inherits
                patches.carried[own.location, field] = arrived[field]
            if work := pending.get((own.location, field)):
                _write(patches, edited, own, field, work, below)
            elif any((layer.location, field) in pending for layer in site.below):
                take_over(patches, own, field, below)  # before that changes for another site
    if patches.resource is not resource:
        edited = resolve(patches.resource)
    return keep_whole(patches, pods, edited, resolve)


def _left_to_do(
    pods: Pods, site: Site, wishes: Wishes, arrived: dict[Field, frozenset[Call]]
) -> Iterator[tuple[Field, Work]]:
    steered = frozenset().union(*(arrived[field] for field in PLACING_FIELDS))
    taken_up = set(steered)
    for field in Field:
        if site.is_overridden(field) or not pods.takes(site.own, field, if_needed=True):
            continue
        calls, overrides = wishes.of_site(site, field)
        done = arrived[field] if field is Field.TOLERATIONS else taken_up
        calls = tuple(scoped for scoped in calls if scoped.call not in done)
        if any(work := Work(calls, tuple(one for one in overrides if one.call not in steered))):
            yield field, work
        taken_up.update(scoped.call for scoped in calls if field in PLACING_FIELDS)


def _write(  # noqa: PLR0913, PLR0917
    patches: ObjectPatches,
    pods: Pods,
    layer: Layer,
    field: Field,
    work: Work,
    below: Sequence[Layer] = (),
) -> None:
    write(patches, layer, field, work, below or layer.inherited)
    for call in (scoped.call for scoped in work.calls):
        if field in PLACING_FIELDS and isinstance(call, Pin) and layer.fields.get("nodeName"):
            patches.warn(call, WarningKind.NODE_NAME)
        if field is Field.TOLERATIONS and pods.refused_operators and not isinstance(call, Revoke):
            try:
                for toleration in call.tolerations:
                    check_operator(NormalizedToleration.of(toleration), pods.refused_operators)
            except TolerationsError as error:
                patches.refusals.append((layer.location, f"{error} Or exclude() it."))
