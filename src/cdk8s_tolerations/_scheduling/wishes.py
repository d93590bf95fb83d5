"""Which of an object's calls each site should get, and which each layer can carry out."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from .._manifests.resource import Location
from .._workloads.sections import Write
from .._workloads.sites import Field, Layer, Pods, Site
from .calls import Call, SoftAttract
from .patches import SELECTING
from .scopes import Calls, ScopedCall, winners


class Work(NamedTuple):
    """What there is to do in one field."""

    calls: Calls
    overrides: Calls = ()
    """Those that first drop labels from it, whichever field they then write."""


class Wishes:
    def __init__(self, kind: str, pods: Pods, calls: Calls) -> None:
        layers = pods.writable.values()
        can_prefer = pods.workload_reference or any(
            pods.takes(layer, Field.PREFERRED_TERMS, if_needed=True) for layer in layers
        )
        self.without_place = [
            call
            for call in (scoped.call for scoped in calls)
            if not call.suits(kind) or (isinstance(call, SoftAttract) and not can_prefer)
        ]
        """These only warn, so nothing of them is written."""
        self.calls = tuple(scoped for scoped in calls if scoped.call not in self.without_place)
        self.faults: dict[str, None] = {}
        words = {word for scoped in self.calls for word in scoped.sites}
        paths = pods.paths_named(words) if words else {}
        # Positions in `calls`, by the path that they name. `None` has those for every place.
        self._positions: dict[str | None, set[int]] = defaultdict(set)
        for position, scoped in enumerate(self.calls):
            named = [path for word in scoped.sites for path in paths[word]]
            for path in named if scoped.sites else [None]:
                self._positions[path].add(position)
        self._winners = cache(self._find_winners)
        self._inheriting_sites: dict[Location, list[Site]] = defaultdict(list)
        for site in pods.sites:
            for layer in site.layers:
                self._inheriting_sites[layer.location].append(site)
        # A borrowed selector is written by its lender.
        self._has_selector = any(
            layer.takes(Field.NODE_SELECTOR)
            or (pods.workload_reference and layer.rule(Field.NODE_SELECTOR) is not Write.UNREAD)
            for layer in layers
        )

    def inheriting_sites(self, layer: Layer) -> Sequence[Site]:
        """The sites that draw on a layer."""
        return self._inheriting_sites.get(layer.location, ())

    def fields_of(self, call: Call) -> list[Field]:
        """Where a call is written, if all goes well."""
        usable = [
            one
            for one in call.target_fields
            if self._has_selector or one is not Field.NODE_SELECTOR
        ]
        return [Field.TOLERATIONS] * bool(call.tolerations) + usable[:1]

    def at(self, layer: Layer | None) -> Calls:
        """The calls that win at a place, or at one that no `sites=` names."""
        positions = self._positions[None] | self._positions[layer.path if layer else None]
        return self._winners(frozenset(positions))

    def of_site(self, site: Site, field: Field) -> Work:
        """All that this field could carry out for a site."""
        calls = self.at(site.own)
        if field is not Field.TOLERATIONS:
            calls = tuple(scoped for scoped in calls if not _passes_over(scoped, site))
        return _work(calls, field)

    def of_layer(self, layer: Layer, field: Field) -> Work:
        """What is written here by choice, and is for every site which draws on it."""
        inheriting_sites = self.inheriting_sites(layer)
        works = [self.of_site(site, field) for site in inheriting_sites] or [
            _work(self.at(layer), field)
        ]
        # What sites only inherit may also serve pods that we do not see.
        is_shared = bool(inheriting_sites) and all(
            _only_inherits(site, layer) for site in inheriting_sites
        )

        def common(lists: list[Calls]) -> Calls:
            candidates = (one for one in lists[0] if not (one.sites and is_shared))
            return tuple(one for one in candidates if all(one in calls for calls in lists))

        calls = common([work.calls for work in works])
        written_here = tuple(one for one in calls if field in self.fields_of(one.call))
        return Work(written_here, common([work.overrides for work in works]))

    def _find_winners(self, positions: frozenset[int]) -> Calls:
        won, faults = winners(self.calls[position] for position in sorted(positions))
        self.faults |= dict.fromkeys(faults)
        return won


def _work(calls: Calls, field: Field) -> Work:
    if field is Field.TOLERATIONS:
        return Work(tuple(scoped for scoped in calls if scoped.call.tolerations))
    overrides = (scoped for scoped in calls if scoped.call.drops_labels and field in SELECTING)
    return Work(
        tuple(scoped for scoped in calls if field in scoped.call.target_fields), tuple(overrides)
    )


def _only_inherits(site: Site, layer: Layer) -> bool:
    is_below = any(layer.location == one.location for one in site.below)
    return is_below and not layer.path.startswith(f"{site.path}.")


def _passes_over(scoped: ScopedCall, site: Site) -> bool:
    """A DaemonSet among other pods gets their pool's tolerations, and stays on every node."""
    if not site.is_daemon_set or scoped.call.reaches_daemon_sets or scoped.sites:
        return False
    return not scoped.is_targeted or site.own.rule(Field.NODE_SELECTOR) is Write.NEVER
