"""An object's pods, and the places that their fields come from."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any, NamedTuple

from .._manifests.resource import Document, Location, dig
from .._values.errors import show
from .._values.selectors import PREFERRED, REQUIRED
from .merging import MergeStrategy, merged_specs
from .sections import Reference, Section, Write

_READ_AS_THEY_ARE = (
    "containers",
    "hostNetwork",
    "initContainers",
    "nodeName",
    "os",
    "overhead",
    "resourceClaims",
    "runtimeClassName",
    "schedulerName",
    "schedulingGates",
    "topologySpreadConstraints",
)
_KEEPS_LOWER_LIST = (
    MergeStrategy.JOIN_TOLERATIONS | MergeStrategy.BY_KEY | MergeStrategy.BY_POSITION
)


class Field(Enum):
    """What a call writes, by the name that a message gives it."""

    TOLERATIONS = "tolerations"
    NODE_SELECTOR = "nodeSelector"
    REQUIRED_TERMS = "required node affinity"
    PREFERRED_TERMS = "preferred node affinity"

    @property
    def keys(self) -> tuple[str, ...]:
        """Where a PodSpec has it."""
        below = _BELOW_NODE_AFFINITY.get(self)
        return ("affinity", "nodeAffinity", *below) if below else (self.value,)


_BELOW_NODE_AFFINITY = {
    Field.REQUIRED_TERMS: (REQUIRED, "nodeSelectorTerms"),
    Field.PREFERRED_TERMS: (PREFERRED,),
}


@dataclass(slots=True, eq=False)
class Layer:
    """One mapping that holds pod fields. It is empty if it is yet to be created."""

    location: Location
    section: Section
    fields: Document
    template: object = None
    """The mapping with its pods' `metadata`."""
    strategy: MergeStrategy = MergeStrategy.REPLACE
    """How the layers above lie over this one."""
    inherited: Sequence[Layer] = ()
    """The same place in the objects that this one refers to."""
    reference: Reference | None = None
    """Set where `location` is in another object."""
    path: str = ""
    """Where the object has it or inherits it, as a finding prints that."""
    names: Sequence[str] = ()
    """Those of the list items on that path."""

    @property
    def words(self) -> list[str]:
        """All that `sites=` can call it, the most telling first."""
        segments = re.sub(r"\[[0-9]+\]", "", self.path).split(".")
        return [*reversed(self.names), *segments, self.path, *self.section.also_named]

    def describe(self) -> str:
        return self.path + "".join(f" ({show(name)})" for name in self.names[-1:])

    def keys_to(self, field: Field) -> tuple[str, ...]:
        if field is Field.TOLERATIONS:
            return field.keys
        if field is Field.NODE_SELECTOR:
            return self.section.node_selector_at
        return (*self.section.node_affinity_at, *_BELOW_NODE_AFFINITY[field])

    def keys_to_whole(self, field: Field) -> tuple[str, ...]:
        """The keys to what replaces an inherited value once it is set: all of an `affinity`."""
        if field not in _BELOW_NODE_AFFINITY or self.section.merges_affinity:
            return self.keys_to(field)
        return self.section.node_affinity_at[:-1] or self.section.node_affinity_at

    def placed(self, name: str, value: Any) -> tuple[tuple[str, ...], Any]:
        """The keys and the value with which it would hold a field of a pod spec."""
        if name != "affinity":
            return self.section.node_selector_at if name == "nodeSelector" else (name,), value
        *holder, _ = keys = self.section.node_affinity_at
        return (tuple(holder), value) if holder else (keys, dig(value, "nodeAffinity"))

    def rule(self, field: Field) -> Write:
        if field is Field.TOLERATIONS:
            return self.section.tolerations
        is_selector = field is Field.NODE_SELECTOR
        return self.section.node_selector if is_selector else self.section.affinity

    def has(self, field: Field) -> bool:
        value = dig(self.fields, *self.keys_to_whole(field))
        is_whole_affinity = self.keys_to_whole(field) != self.keys_to(field)
        is_set = value is not None if is_whole_affinity else bool(value)
        return is_set and self.rule(field) is not Write.UNREAD

    def takes(self, field: Field) -> bool:
        """Whether every call that reaches the object writes the field here."""
        rule = self.rule(field)
        return rule is Write.ALWAYS or (rule is not Write.NEVER and self.has(field))

    def shows_through(self, field: Field) -> bool:
        """Whether its value still counts when a layer above has one too."""
        if field is Field.TOLERATIONS:
            return bool(self.strategy & _KEEPS_LOWER_LIST)
        if field is Field.NODE_SELECTOR:
            return MergeStrategy.MERGE in self.strategy
        return bool(self.strategy & (MergeStrategy.AND_AFFINITY | MergeStrategy.BY_POSITION))

    def own_spec(self) -> Document:
        """What it says about scheduling, in the shape of a PodSpec, with its pods' `labels`."""
        section, fields = self.section, self.fields
        spec = {name: fields.get(name) for name in _READ_AS_THEY_ARE}
        if section.tolerations is not Write.UNREAD:
            spec["tolerations"] = fields.get("tolerations")
        if section.node_selector is not Write.UNREAD:
            spec["nodeSelector"] = dig(fields, *section.node_selector_at)
        if section.affinity is not Write.UNREAD:
            if holder := section.node_affinity_at[:-1]:
                spec["affinity"] = dig(fields, *holder)
            elif (node_affinity := dig(fields, *section.node_affinity_at)) is not None:
                spec["affinity"] = {"nodeAffinity": node_affinity}
        if self.template is not fields:
            spec["resources"] = fields.get("resources")  # the whole pod's, in a real PodSpec
        spec["labels"] = dig(self.template, "metadata", "labels")
        # To an operator, an empty list or selector is an unset one, and an empty affinity is set.
        return {
            name: value
            for name, value in spec.items()
            if value not in (None, [], {}) or (name, value) == ("affinity", {})
        }


def named_layers(layers: Sequence[Layer], pattern: str) -> list[Layer]:
    """Those that a word of `sites=` names. A whole path, such as `spec`, names no other."""
    of_path = pattern.replace("[", "[[]")  # whose brackets are indexes
    return [layer for layer in layers if layer.path == pattern] or [
        layer
        for layer in layers
        if fnmatchcase(layer.path, of_path) or any(fnmatchcase(one, pattern) for one in layer.words)
    ]


def spec_of(layers: Iterable[Layer], above: Document | None = None) -> Document:
    """The pod spec that an operator makes of these layers. Raises where it could not."""

    def lay_under(upper: Document, layer: Layer) -> Document:
        return merged_specs(spec_of(layer.inherited, layer.own_spec()), upper, layer.strategy)

    return reduce(lay_under, layers, above or {})


def merged_spec(site: Site, own: Layer) -> Document:
    """The pod spec of a site that has this layer for its own. Raises where the operator would."""
    return merged_specs(spec_of([own, *site.below]), spec_of(site.above), own.strategy)


def sources(layers: Iterable[Layer], field: Field, *, is_covered: bool = False) -> list[Layer]:
    """The layers whose value of the field gets to the pods."""
    found: list[Layer] = []
    for layer in layers:
        if not (found or is_covered) or layer.shows_through(field):
            own = [layer] if layer.has(field) else []
            found += own + sources(layer.inherited, field, is_covered=bool(own))
    return found


@dataclass(slots=True, eq=False)
class Site:
    """The pods of a built-in kind, or of one role of a custom resource."""

    path: str | None
    """The dotted path, or `None` for a built-in kind."""
    spec: Mapping[str, Any]
    """In the shape of a PodSpec, with what the site inherits. It shares values with the object."""
    own: Layer
    labels: Mapping[str, Any]
    replicas: int | None
    """How many pods run at once, where the object says."""
    is_daemon_set: bool
    is_exact: bool = True
    """Whether the pods get these fields as they stand."""
    annotations: Mapping[str, Any] = field(default_factory=dict)
    """The pods', for a built-in kind."""
    above: Sequence[Layer] = ()
    """What overrides the pod spec that its own layer and those below make. The last word first."""
    below: Sequence[Layer] = ()
    """What it inherits, the nearest first."""
    not_judged: str | None = None
    """Why `spec` may not be all that places its pods, in a sentence."""
    merge_fault: str | None = None
    """Why the operator cannot put its layers together."""
    mutated_by: Mapping[str, str] | None = None
    """For each field of its pods that a policy of someone else's may write, that policy."""

    @property
    def layers(self) -> Sequence[Layer]:
        return (*self.above, self.own, *self.below)

    def is_overridden(self, field: Field) -> bool:
        return bool(sources(self.above, field)) and not self.own.shows_through(field)

    def sources(self, field: Field) -> list[Layer]:
        """The layers whose value of the field gets to its pods."""
        rest = () if self.is_overridden(field) else (self.own, *self.below)
        return sources(self.above, field) + sources(rest, field)

    @property
    def tolerations_layer(self) -> Layer:
        """Where a toleration for just this site goes: an override that has a list, or its own."""
        return next((layer for layer in self.above if layer.has(Field.TOLERATIONS)), self.own)


class Pods(NamedTuple):
    """All that is known of one object's pods."""

    sites: Sequence[Site] = ()
    writable: Mapping[Location, Layer] = {}
    """The layers of this object that exist or may be created, whether any site uses them or not."""
    references: Sequence[Reference] = ()
    not_judged: Sequence[str] = ()
    """Why some of its pods are not placed, each in a sentence."""
    remedy: str | None = None
    """For an unknown kind that seems to make pods: how to reach them."""
    refused_operators: Sequence[str] = ()
    shared_sites: Sequence[Site] = ()
    """For the pods that have no section of their own. Calls reach them; no check judges them."""

    @property
    def all_sites(self) -> list[Site]:
        return [*self.sites, *self.shared_sites]

    @property
    def workload_reference(self) -> Reference | None:
        """Its reference to another workload, as against an operator's defaults."""
        return next((reference for reference in self.references if reference.source), None)

    def takes(self, layer: Layer, field: Field, *, if_needed: bool = False) -> bool:
        """Whether a call on this object writes the field there, or would if it had to."""
        own = self.writable.get(layer.location)
        if own is None or layer.reference:
            return False
        return own.takes(field) or (if_needed and own.rule(field) is Write.IF_NEEDED)

    def places(self) -> list[Layer]:
        """What `sites=` can name: each site's own layer, and those of pods that we do not see."""
        used = {layer.location for site in self.all_sites for layer in site.layers}
        unused = (layer for at, layer in self.writable.items() if at not in used)
        return [site.own for site in self.all_sites] + [
            layer for layer in unused if layer.takes(Field.TOLERATIONS)
        ]

    def paths_named(self, patterns: Iterable[str]) -> dict[str, list[str]]:
        """For each word of `sites=`. To name a shared site is to name all that inherit from it."""
        places, by_word = self.places(), defaultdict[str, list[Layer]](list)
        for layer in places:
            for word in set(layer.words):
                by_word[word].append(layer)
        paths = {layer.path: [layer.path] for layer in places}
        shared = {site.own.path for site in self.shared_sites}
        for site in self.all_sites:
            for path in shared.intersection(layer.path for layer in site.below):
                paths[path].append(site.own.path)
        return {
            pattern: [
                path
                for layer in named_layers(by_word.get(pattern, places), pattern)
                for path in paths[layer.path]
            ]
            for pattern in patterns
        }

    def site_names(self) -> dict[Site, str]:
        """For each site that a toleration can be given to alone, a word that only it goes by."""
        uses = Counter(word for layer in self.places() for word in set(layer.words))
        field = Field.TOLERATIONS
        # A site with no list at all cannot be shielded from one that is new in what it inherits.
        shared = {
            layer.location for site in self.sites if not site.sources(field) for layer in site.below
        }
        return {
            site: next(word for word in site.own.words if uses[word] == 1 or word == site.path)
            for site in self.sites
            if self.is_editable(site)
            and self.takes(site.tolerations_layer, field, if_needed=True)
            and site.own.location not in shared
        }

    def is_editable(self, site: Site, field: Field = Field.TOLERATIONS) -> bool:
        """Whether a call on this object can write the field where the site's pods get it."""
        for layer in site.layers:
            if self.takes(layer, field, if_needed=layer is site.own):
                return True
            if layer.has(field):
                break
        return False
