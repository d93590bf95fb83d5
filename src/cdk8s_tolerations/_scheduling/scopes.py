"""All that was asked of one construct."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import product

from .._manifests.resource import Resource
from .._values.errors import TolerationsError
from .._workloads.names import NameIndex, is_exact
from .._workloads.registry import PodPath
from .._workloads.sections import Kind
from .calls import Call, Origin, Pin, Revoke, Spread, Tolerate


class Record:
    """Also stands for the construct itself: a synth maps the paths of the living ones to these."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.excluded: dict[Record, Origin] = {}
        self.pod_paths: dict[PodPath, Origin] = {}
        self.custom_resources: dict[str, Kind] = {}
        self.scheduling: object = None
        self.is_toleration_scope = False
        self._identities: set[Hashable] = set()
        # By contest, kind, name and site.
        self._claims: dict[tuple[Hashable, ...], Call] = {}
        # Positions in `calls`, so that a workload meets only the calls that could name it.
        self._for_any: list[int] = []
        self._by_site: dict[str, list[int]] = {}
        self._by_name: NameIndex[int] = NameIndex()

    def add(self, *calls: Call) -> None:
        """Keeps all of the calls, or raises and keeps none."""
        for call, claims in zip(calls, list(map(self._claims_of, calls)), strict=True):
            for claim in claims:
                self._claims.setdefault(claim, call)
            self._keep(call)

    def _keep(self, call: Call) -> None:
        """A call that a loop repeats is kept once, or each workload would pay for every repeat."""
        identity = call.identity
        is_empty = isinstance(call, Tolerate | Revoke) and not call.tolerations
        if is_empty or identity in self._identities:
            return
        names, sites, position = call.targets.names, call.targets.sites, len(self.calls)
        if names:
            for pattern in names:
                self._by_name.add(pattern, position)
        elif sites and all(map(is_exact, sites)):
            for word in sites:
                self._by_site.setdefault(word, []).append(position)
        else:
            self._for_any.append(position)
        self._identities.add(identity)
        self.calls.append(call)

    def calls_for(self, resource: Resource, kind: str, sites: Iterable[str]) -> list[Call]:
        """Those that could be for this object or its sites, in the order that they were made."""
        by_site = (position for word in sites for position in self._by_site.get(word, ()))
        positions = sorted({*self._for_any, *self._by_name.matching(resource), *by_site})
        candidates = [self.calls[position] for position in positions]
        return [call for call in candidates if call.targets.include(resource, kind)]

    def _claims_of(self, call: Call) -> list[tuple[Hashable, ...]]:
        """Refuse a call that disagrees on the same workloads, since neither would be the nearer."""
        aim = (call.targets.kinds, call.targets.names, call.targets.sites)
        claims = (
            list(product([call.contest], *(words or [None] for words in aim)))
            if call.contest
            else []
        )
        for claim in claims:
            if call.contradicts(earlier := self._claims.get(claim, call)):
                raise TolerationsError(_clash(call, earlier))
        return claims


def _clash(call: Call, earlier: Call) -> str:
    same = "sites" if call.targets.sites else "names" if call.targets.names else "kinds"
    if isinstance(call, Pin) and isinstance(earlier, Pin):
        return (
            f"Cannot pin to pool {call.names}: {earlier.origin} pins the same scope and {same} to "
            f"{earlier.names}. Pin an inner scope, give other {same}, or give one pin every pool."
        )
    rivalry = "prefers that pool for {}, with another weight"
    if isinstance(call, Spread):
        rivalry = f"spreads {{}} over {call.key}, with another max_skew or required"
    return (
        f"{earlier.origin} {rivalry.format(f'the same scope and {same}')}. "
        f"Drop one call, make it on an inner scope, or give other {same}."
    )
