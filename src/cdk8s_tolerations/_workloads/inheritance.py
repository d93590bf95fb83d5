"""The pod spec that an operator makes of a component and of what it inherits."""

from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest
from operator import getitem
from typing import Any, cast

from .._documents.resource import dig
from .components import Blend, Component, Document, Layer
from .paths import Site, Write

_SCHEDULING_FIELDS = (
    "containers",
    "hostNetwork",
    "initContainers",
    "nodeName",
    "nodeSelector",
    "os",
    "overhead",
    "resourceClaims",
    "runtimeClassName",
    "schedulerName",
    "schedulingGates",
    "tolerations",
    "topologySpreadConstraints",
)
_DEEPEST_FIELD = 12  # more than a pod spec needs, and a bound on the recursion


def places(layers: Sequence[Layer], document: Document) -> list[tuple[Site, Blend]]:
    return [(site, layer.blend) for layer in layers for site in layer.path.places(document)]


def layers_of(component: Component, site: Site, document: Document) -> list[Site]:
    """Every place whose fields reach the site's pods, the one that wins first."""
    above = [layer for layer, _ in places(component.overridden_by, document)]
    below = [layer for layer, _ in places(component.inherits, document)]
    return [*reversed(above), site, *below]


def pod_fields(site: Site, document: Document) -> Document:
    """What a site says about scheduling, in the shape of a PodSpec, with its pods' `labels`."""
    fields = {name: site.fields.get(name) for name in _SCHEDULING_FIELDS}
    if site.path.tolerations is Write.NO_FIELD:
        del fields["tolerations"]
    if site.path.node_selector is Write.NO_FIELD:
        del fields["nodeSelector"]
    if site.path.affinity is not Write.NO_FIELD:
        if holder := site.path.node_affinity[:-1]:
            fields["affinity"] = dig(site.fields, *holder)
        elif site.node_affinity is not None:
            fields["affinity"] = {"nodeAffinity": site.node_affinity}
    template = _template_of(site, document)
    if template is not site.fields:
        fields["resources"] = site.fields.get("resources")  # the whole pod's, in a real PodSpec
    fields["labels"] = dig(template, "metadata", "labels")
    # To an operator, an empty list or selector is an unset one.
    return {name: value for name, value in fields.items() if value not in (None, [], {})}


def _template_of(site: Site, document: Document) -> object:
    """The mapping with the pods' `metadata`: the template around a pod spec, or else the site."""
    *way, last = site.location
    if last != "spec" or not way:
        return site.fields
    return None if site.is_absent else reduce(getitem, way, cast(Any, document))


def blended(below: Document, above: Document, blend: Blend) -> Document:
    fields: Document = _merged(below, above, blend) if Blend.MERGE in blend else below | above
    lists = above.get("tolerations"), below.get("tolerations")
    if Blend.JOIN_TOLERATIONS in blend and all(isinstance(entries, list) for entries in lists):
        fields["tolerations"] = above["tolerations"] + below["tolerations"]
    return fields


def _merged(below: Any, above: Any, blend: Blend, depth: int = 0) -> Any:
    if above is None:
        return below
    if depth > _DEEPEST_FIELD:
        return above
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: _merged(below.get(key), above[key], blend, depth + 1) for key in above}
    if Blend.BY_POSITION in blend and isinstance(below, list) and isinstance(above, list):
        return [_merged(low, high, blend, depth + 1) for low, high in zip_longest(below, above)]
    return above


def laid_under(document: Document, target: Sequence[str], borrowed: Document) -> Document:
    """A copy of the document, with another object's mapping below its own at `target`."""
    if not target:
        return blended(borrowed, document, Blend.MERGE | Blend.JOIN_TOLERATIONS)
    own = document.get(target[0])
    below = laid_under(own if isinstance(own, dict) else {}, target[1:], borrowed)
    return document | {target[0]: below}
