"""What some calls do to one object."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import takewhile

from .._manifests.resource import Location, Resource, as_mapping, value_at
from .._workloads.sites import Field, Layer, Site
from .calls import Call
from .diagnostics import Shortfall
from .patches import Edit

STEERING = (Field.NODE_SELECTOR, Field.REQUIRED_TERMS, Field.PREFERRED_TERMS, Field.SPREAD)
SELECTING = (Field.NODE_SELECTOR, Field.REQUIRED_TERMS)


@dataclass
class Draft:
    resource: Resource
    """As edited so far."""
    lender: Draft | None = None
    """That of the workload which its pods inherit from."""
    edits: list[Edit] = field(default_factory=list)
    carried: dict[tuple[Location, Field], frozenset[Call]] = field(default_factory=dict)
    """The calls that each field of each layer carries out."""
    refusals: list[tuple[Location, str]] = field(default_factory=list)
    shortfalls: list[tuple[Call, Shortfall, str]] = field(default_factory=list)
    revokers: list[Call] = field(default_factory=list)

    def put(self, location: Location, value: object) -> None:
        self.edits.append(Edit.setting(self.resource, location, value))
        self.resource = self.edits[-1].applied_to(self.resource)

    def current(self, layer: Layer) -> Layer:
        return replace(layer, fields=as_mapping(value_at(self.resource.data, layer.location)))

    def arrived(self, site: Site, *fields: Field) -> frozenset[Call]:
        """The calls that get to the pods of an edited site, in any of these fields."""
        calls: frozenset[Call] = frozenset()
        for one in fields:
            # A call may leave a layer empty, as when what that inherits covers a toleration.
            empty = takewhile(lambda layer: not layer.has(one), site.layers)  # noqa: B023
            for layer in (*empty, *site.sources(one)):
                calls |= self._carried_in(layer, one)
        return calls

    def _carried_in(self, layer: Layer, field: Field) -> frozenset[Call]:
        if layer.lent_by and not layer.lent_by.source:  # an operator's defaults get no call
            return frozenset()
        draft = self.lender if layer.lent_by else self
        return draft.carried.get((layer.location, field), frozenset()) if draft else frozenset()

    def is_lent(self, call: Call, site: Site) -> bool:
        """Whether its lender carries out the call in a layer that the site draws on."""
        layers = (one for layer in site.layers for one in (layer, *layer.beneath) if one.lent_by)
        return any(call in self._carried_in(layer, one) for layer in layers for one in Field)

    def carries(self, call: Call) -> set[Field]:
        return {field for (_, field), calls in self.carried.items() if call in calls}

    def refuse(self, call: Call, at: Location, why: str) -> None:
        self.refusals.append((at, f"cannot be {call.aim}: {why}."))

    def fall_short(self, call: Call, how: Shortfall, detail: str = "") -> None:
        self.shortfalls.append((call, how, detail))
