"""Which of an object's calls each site should get, and which each layer can carry out."""

from collections import defaultdict
from collections.abc import Sequence

from .._documents.resource import Location, Resource
from .._workloads.components import Write
from .._workloads.sites import Field, Layer, Pods, Site
from .calls import Call, Preferring
from .scoping import Calls, ScopedCall, winners


class Wishes:
    def __init__(self, resource: Resource, pods: Pods, calls: Calls) -> None:
        calls, self.ties = winners(calls, resource)
        layers = pods.writable.values()
        can_prefer = pods.loan or any(
            pods.takes(layer, Field.PREFERRED_TERMS, if_needed=True) for layer in layers
        )
        self.without_place = [
            call for call, _, _ in calls if isinstance(call, Preferring) and not can_prefer
        ]
        """A preference that has no place only warns, so its tolerations are left out too."""
        self.calls = tuple(scoped for scoped in calls if scoped.call not in self.without_place)
        self._heirs: dict[Location, list[Site]] = defaultdict(list)
        for site in pods.sites:
            for layer in site.layers:
                self._heirs[layer.location].append(site)
        # A borrowed selector is written by its lender.
        self._has_selector = any(
            layer.takes(Field.NODE_SELECTOR)
            or (pods.loan and layer.rule(Field.NODE_SELECTOR) is not Write.UNREAD)
            for layer in layers
        )

    def heirs(self, layer: Layer) -> Sequence[Site]:
        """The sites that draw on a layer."""
        return self._heirs.get(layer.location, ())

    def fields_of(self, call: Call) -> list[Field]:
        """Where a call is written, if all goes well."""
        usable = [
            one for one in call.steers if self._has_selector or one is not Field.NODE_SELECTOR
        ]
        return [Field.TOLERATIONS] * bool(call.tolerations) + usable[:1]

    def of_site(self, site: Site, field: Field) -> Calls:
        """The calls that this field could carry out for a site."""
        if field is Field.TOLERATIONS:
            return tuple(scoped for scoped in self.calls if scoped.call.tolerations)
        return tuple(
            scoped
            for scoped in self.calls
            if field in scoped.call.steers and not _passes_over(scoped, site)
        )

    def of_layer(self, layer: Layer, field: Field) -> Calls:
        """The calls that are written here, and are for every site which draws on it."""
        by_site = [set(self.of_site(site, field)) for site in self.heirs(layer)]
        return tuple(
            scoped
            for scoped in self.calls
            if field in self.fields_of(scoped.call) and all(scoped in calls for calls in by_site)
        )


def _passes_over(scoped: ScopedCall, site: Site) -> bool:
    """A DaemonSet among other pods gets their pool's tolerations, and stays on every node."""
    if not site.is_daemon_set or scoped.call.reaches_daemon_sets:
        return False
    return not scoped.is_aimed or site.own.rule(Field.NODE_SELECTOR) is Write.NEVER
