"""What `pin`, `prefer` and `attract` make of one object's choice of nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .._documents.resource import Location, Resource, dig
from .._podspec.affinity import preferring, requiring
from .._podspec.selection import NodeSelection
from .._values.errors import TolerationsError, show
from .._values.requirement import Requirement
from .._workloads import reach
from .._workloads.kinds import Kinds
from .._workloads.paths import Site, Write
from .._workloads.pod_sites import pod_sites
from .calls import Attract, Call, Pin, Preferring
from .conflicts import against_pool, first_impossible
from .diagnostics import Shortfall
from .draft import Draft


@dataclass
class Steering:
    draft: Draft
    resource: Resource
    sites: list[Site]
    kinds: Kinds

    def apply(self, calls: Sequence[Call]) -> None:
        """`calls` are the winners, so at most one is a pin."""
        pins = [call for call in calls if isinstance(call, Pin)]
        attracts = [call for call in calls if isinstance(call, Attract)]
        has_selector = any(site.takes_node_selector for site in self.sites)
        by_selector = [pin for pin in pins if len(pin.pools) == 1 and has_selector]
        by_affinity = [pin for pin in pins if pin not in by_selector]
        for pin in by_selector:
            self._select(pin)
        if by_affinity or attracts:
            self._require(by_affinity, attracts, by_selector)
        if preferences := [call for call in calls if isinstance(call, Preferring)]:
            self._prefer(preferences)

    def _select(self, pin: Pin) -> None:
        (pool,) = pin.pools
        sites = [site for site in self.sites if site.takes_node_selector]
        self._check_pin(pin, sites, reach.NODE_SELECTOR)
        # 0.1 pinned what it could of the kinds that it knew.
        is_enough = not self.kinds.is_new(self.resource)
        self._check_reach(pin, sites, reach.NODE_SELECTOR, part_is_enough=is_enough)
        for site in sites:
            own = site.fields.get("nodeSelector")
            if not isinstance(own, dict | None):
                why = f"its nodeSelector, {show(own)}, is not a mapping. Make it one"
                self._refuse(pin, site.location, why)
            elif conflict := against_pool(_selection_of(site), pool):
                self._refuse(pin, site.location, conflict)
            elif (selector := _with_labels(own or {}, pool.selector)) != own:
                self.draft.fields[(*site.location, "nodeSelector")] = selector
            known = self.kinds.known_path(self.resource, site)
            if known.node_selector is Write.NO_FIELD:
                self.draft.fall_short(pin, Shortfall.UNREAD_SELECTOR)

    def _require(self, pins: list[Pin], attracts: list[Attract], by_selector: list[Pin]) -> None:
        calls: list[Pin | Attract] = [*pins, *attracts]
        sites = self._sites_taking(reach.REQUIRED_AFFINITY)
        for pin in pins:
            self._check_pin(pin, sites, reach.REQUIRED_AFFINITY)
        for call in calls:
            self._check_reach(call, sites, reach.REQUIRED_AFFINITY, part_is_enough=False)
        for location, own in self._selections(sites):
            if impossible := first_impossible(own, by_selector, calls):
                self._refuse(impossible[0], location, impossible[1])

        one_of = pins[0].alternatives if pins else []
        all_of: list[Requirement] = []
        for attract in attracts:
            all_of += [wanted for wanted in attract.requirements if wanted not in all_of]
        for site in sites:
            try:
                self.draft.fields |= requiring(site, one_of, tuple(all_of))
            except TolerationsError as error:
                self._refuse(calls[0], site.location, str(error))

    def _prefer(self, calls: list[Preferring]) -> None:
        sites = self._sites_taking(reach.PREFERRED_AFFINITY)
        for call in calls:
            self._check_reach(call, sites, reach.PREFERRED_AFFINITY, part_is_enough=True)
        for site in sites:
            try:
                self.draft.fields |= preferring(site, [call.preference for call in calls])
            except TolerationsError as error:
                self._refuse(calls[0], site.location, str(error))

    def _sites_taking(self, field: reach.Field) -> list[Site]:
        return list(filter(field.is_taken, self.kinds.affinity_sites(self.resource)))

    def _selections(self, written: list[Site]) -> Iterator[tuple[Location, NodeSelection]]:
        """What the pods select that a requirement gets to, with all that they inherit."""
        if not self.kinds.operator(self.resource):
            yield from ((site.location, _selection_of(site)) for site in written)
            return
        missed = reach.unreached(self.resource, self.kinds, reach.REQUIRED_AFFINITY)
        out_of_reach = {site.place for site in missed}
        for pods in pod_sites(self.resource, self.kinds, lambda *_other_object: None).sites:
            if pods.path and pods.path not in out_of_reach:
                node_affinity = dig(pods.spec, "affinity", "nodeAffinity")
                yield (pods.path,), NodeSelection.read(pods.spec, node_affinity)

    def _check_pin(self, pin: Pin, sites: list[Site], field: reach.Field) -> None:
        if any(site.fields.get("nodeName") for site in sites):
            self.draft.fall_short(pin, Shortfall.NODE_NAME)
        is_as_released = field is reach.NODE_SELECTOR and not self.kinds.is_new(self.resource)
        if pin.tolerations and not is_as_released:
            for site in reach.only_steered(self.resource, self.kinds, field):
                why = (
                    "its pods would not get the pool's tolerations. "
                    "Write those that it has by default, to add to, or exclude() it"
                )
                self._refuse(pin, site.location, why)

    def _check_reach(
        self, call: Call, sites: list[Site], field: reach.Field, *, part_is_enough: bool
    ) -> None:
        if reach.is_borrowed(self.resource, self.kinds):
            if not sites:
                self.draft.fall_short(call, Shortfall.INHERITED)
            return  # what it does not say itself is steered in the object that it inherits from
        remedy = reach.why_not_steered(
            self.resource, self.kinds, field, with_node_agents=call.reaches_node_agents
        )
        if sites and not remedy:
            return
        if sites and remedy and part_is_enough:
            self.draft.fall_short(call, Shortfall.PARTLY_REACHED, remedy)
            return
        remedy = remedy or "place its pods yourself"
        why = f"it has no {field.name} that can be written. Either {remedy}, or exclude() it"
        self._refuse(call, (), why, only_warns=isinstance(call, Preferring))

    def _refuse(self, call: Call, at: Location, why: str, *, only_warns: bool = False) -> None:
        message = f"cannot be {call.aim}: {why}."
        self.draft.refuse(call, at=at, because=message, only_warns=only_warns)


def _selection_of(site: Site) -> NodeSelection:
    return NodeSelection.read(site.fields, site.node_affinity)


def _with_labels(own: dict[str, object], labels: dict[str, str]) -> dict[str, object]:
    selector = {**own, **labels}
    # cdk8s sorts keys, unless it was told not to.
    return dict(sorted(selector.items())) if list(own) == sorted(own) else selector
