"""Which of an object's calls each of its sites gets, and each section that they share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from .._manifests.resource import Location, Resource, dotted
from .._workloads.sections import Write
from .._workloads.sites import Field, Layer, Pods, Site
from .calls import Call
from .scopes import Calls, ScopedCall, winners


class SiteCalls:
    def __init__(self, pods: Pods, calls: Calls) -> None:
        self.calls = calls
        self.faults: dict[str, None] = {}
        """Calls that disagree on a site."""
        self.has_selector = any(
            layer.takes(Field.NODE_SELECTOR)
            or (pods.workload_reference and layer.rule(Field.NODE_SELECTOR) is not Write.UNREAD)
            for layer in pods.writable.values()
        )
        """Otherwise a pin goes into the node affinity."""
        self._winners = cache(self._find_winners)
        words = {word for scoped in calls for word in scoped.sites}
        paths = pods.paths_named(words) if words else {}
        # Positions in `calls`, by the path that they name. `None` has those for every place.
        self._positions: dict[str | None, set[int]] = defaultdict(set)
        for position, scoped in enumerate(calls):
            named = [path for word in scoped.sites for path in paths[word]]
            for path in named if scoped.sites else [None]:
                self._positions[path].add(position)
        self._sites_using: dict[Location, list[Site]] = defaultdict(list)
        for site in pods.all_sites:
            for layer in site.layers:
                if not layer.reference:
                    self._sites_using[layer.location].append(site)

    def sites_using(self, layer: Layer) -> list[Site]:
        return self._sites_using.get(layer.location, [])

    def meant_for(self, path: str) -> Calls:
        """The calls that name a place or no place, whether they win there or not."""
        positions = self._positions[None] | self._positions.get(path, set())
        return tuple(self.calls[position] for position in sorted(positions))

    def of_site(self, site: Site, inherited: Calls = ()) -> Calls:
        """`inherited` are the calls of the object that this one refers to."""
        calls = self._winners(with_inherited(self.meant_for(site.own.path), inherited))
        return tuple(_on_a_daemon_set(one, site) for one in calls) if site.is_daemon_set else calls

    def of_layer(self, layer: Layer) -> Calls:
        """A site's own layer takes the site's calls, and any other those that its sites share."""
        sites = self.sites_using(layer)
        if not sites:
            return self._winners(self.meant_for(layer.path))
        owners = [site for site in sites if site.own.location == layer.location]
        first, *others = map(self.of_site, owners or sites)
        return tuple(scoped for scoped in first if all(scoped in calls for calls in others))

    def _find_winners(self, calls: Calls) -> Calls:
        won, faults = winners(calls)
        self.faults |= dict.fromkeys(faults)
        return won


class Referenced(NamedTuple):
    """The workload that another refers to, as a Rollout does to a Deployment."""

    edited: Resource
    calls: SiteCalls
    excluded: Collection[Call] = ()
    """Those of its calls whose scope excludes the referring object."""

    def calls_at(self, locations: Iterable[Location]) -> Calls:
        meant = (one for location in locations for one in self.calls.meant_for(dotted(location)))
        return tuple(one for one in dict.fromkeys(meant) if one.call not in self.excluded)


def with_inherited(own: Calls, inherited: Calls) -> Calls:
    """The calls on a referenced object count as those of a wider scope."""
    if not inherited:
        return own
    theirs = {scoped.call for scoped in inherited}
    own = tuple(scoped for scoped in own if scoped.call not in theirs)
    farther = 1 + max((scoped.distance for scoped in own), default=0)
    return own + tuple(one._replace(distance=one.distance + farther, sites=()) for one in inherited)


def _on_a_daemon_set(scoped: ScopedCall, site: Site) -> ScopedCall:
    """A DaemonSet among other pods gets their pool's tolerations, and stays on every node."""
    is_aimed_at_it = scoped.is_targeted and site.own.rule(Field.NODE_SELECTOR) is not Write.NEVER
    if scoped.call.reaches_daemon_sets or scoped.sites or is_aimed_at_it:
        return scoped
    return scoped._replace(only_tolerates=True)
