"""Whether what `Scheduling` writes gets to all of an object's pods."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from .._documents.resource import Location, Resource, dotted
from .components import Component
from .inheritance import layers_of
from .kinds import BUILT_IN, Kinds, kind_name
from .paths import Site, Write
from .unknown_kinds import why_unknown


class Field(NamedTuple):
    """Something that a call writes."""

    name: str
    is_taken: Callable[[Site], bool]
    own: Callable[[Site], Any]


TOLERATIONS = Field(
    "tolerations",
    lambda site: site.takes_tolerations and not site.path.obstacle,
    lambda site: site.fields.get("tolerations"),
)
NODE_SELECTOR = Field(
    "nodeSelector",
    lambda site: site.takes_node_selector,
    lambda site: site.fields.get("nodeSelector"),
)
REQUIRED_AFFINITY = Field(
    "node affinity", lambda site: site.takes_required_affinity, lambda site: site.required_terms
)
PREFERRED_AFFINITY = Field(
    "node affinity", lambda site: site.takes_preferred_affinity, lambda site: site.preferred_terms
)


def is_reached(
    layers: Iterable[Site], writable: Mapping[Location, Site], field: Field = TOLERATIONS
) -> bool:
    """An edit arrives unless a layer above it, which is not edited, has the field itself."""
    for layer in layers:
        site = writable.get(layer.location)
        if site and field.is_taken(site):
            return True
        if field.own(layer):
            return False
    return False


def unreached(resource: Resource, kinds: Kinds, field: Field = TOLERATIONS) -> list[Site]:
    """The sites of a known custom resource whose pods would not get this field from an edit."""
    operator, data = kinds.operator(resource), resource.data
    if not operator:
        return []
    writable = {site.location: site for site in kinds.affinity_sites(resource)}
    return [
        site
        for path in operator.paths_in(data)
        if isinstance(path, Component)
        for section, site in path.sections(data)
        if site
        and path.runs(section)
        and not is_reached(layers_of(path, site, data), writable, field)
    ]


def why_unreached(resource: Resource, kinds: Kinds) -> str | None:
    """What to do for pods that `tolerate` cannot reach, to follow "To reach them, ".

    Pods that are borrowed from another object are reached there, so nothing is said of them.
    """
    if not resource.is_manifest or kind_name(resource.group_kind) in BUILT_IN:
        return None
    operator = kinds.operator(resource)
    if not operator:
        unknown = None if kinds.taught(resource) else why_unknown(resource)
        return unknown[1] if unknown else None
    remedies = [
        site.path.advice or (None if is_borrowed(resource, kinds) else _remedy(site))
        for site in unreached(resource, kinds)
    ]
    return "; ".join(filter(None, dict.fromkeys(remedies))) or None


def why_not_steered(
    resource: Resource, kinds: Kinds, field: Field, *, with_node_agents: bool
) -> str | None:
    """What to do for pods that get tolerations but not this field. The rest are `why_unreached`."""
    missed = unreached(resource, kinds, field)
    spoken_of = {site.location for site in unreached(resource, kinds)} if missed else ()
    remedies = [
        _steering_remedy(site, field)
        for site in missed
        if site.location not in spoken_of and (with_node_agents or not _is_node_agent(site))
    ]
    return "; ".join(dict.fromkeys(remedies)) or None


def only_steered(resource: Resource, kinds: Kinds, field: Field) -> list[Site]:
    """The sites whose pods would get this field and no toleration, and so could be stranded."""
    if is_borrowed(resource, kinds):
        return []
    missed = {site.location for site in unreached(resource, kinds, field)}
    return [site for site in unreached(resource, kinds) if site.location not in missed]


def is_borrowed(resource: Resource, kinds: Kinds) -> bool:
    """Whether its pods inherit from another object."""
    operator = kinds.operator(resource)
    return operator is not None and operator.reference(resource.data) is not None


def _is_node_agent(site: Site) -> bool:
    return isinstance(site.path, Component) and site.path.is_daemon_set is True


def _steering_remedy(site: Site, field: Field) -> str:
    if field is NODE_SELECTOR:
        rule = site.path.node_selector
        keys: Location = ("nodeSelector",)
    else:
        rule, keys = site.path.affinity, site.path.node_affinity
    if rule is not Write.IF_SET:
        return f"place the pods of {site.place} yourself"
    where = dotted((*site.location, *(keys[:-1] or keys)))
    return f"write {where}, with what it has by default, to add to"


def _remedy(site: Site) -> str | None:
    if site.path.tolerations is Write.NEVER or site.path.obstacle:
        return None  # nothing can be written there, and an obstacle fails the synth by itself
    if site.is_absent and site.path.tolerations is Write.ALWAYS:
        return f"write {site.place}, which is never created for you"
    return f"write {site.place}.tolerations, with those that it has by default, to add to"
