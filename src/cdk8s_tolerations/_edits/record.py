"""All that was asked of one construct."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import product

from .._documents.resource import Resource
from .._values.errors import TolerationsError
from .._workloads.components import Kind
from .._workloads.registry import PodPath
from .calls import Call, Origin, Pin, Revoke, Tolerate
from .names import NameIndex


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
        # By contest, kind and name.
        self._claims: dict[tuple[Hashable, str | None, str | None], Call] = {}
        # Positions in `calls`, so that a workload meets only the calls that could name it.
        self._without_names: list[int] = []
        self._by_name: NameIndex[int] = NameIndex()

    def add(self, call: Call) -> None:
        """A call that a loop repeats is kept once, or each workload would pay for every repeat."""
        identity = call.identity
        is_empty = isinstance(call, Tolerate | Revoke) and not call.tolerations
        if is_empty or identity in self._identities:
            return
        if call.contest:
            self._claim(call)
        for pattern in call.targets.names:
            self._by_name.add(pattern, len(self.calls))
        if not call.targets.names:
            self._without_names.append(len(self.calls))
        self._identities.add(identity)
        self.calls.append(call)

    def calls_for(self, resource: Resource, kind: str) -> list[Call]:
        """The calls that name this object or none, in the order that they were made."""
        positions = sorted([*self._without_names, *self._by_name.matching(resource)])
        candidates = [self.calls[position] for position in positions]
        return [call for call in candidates if call.targets.include(resource, kind)]

    def _claim(self, call: Call) -> None:
        """Refuse a call that disagrees on the same workloads, since neither would be the nearer."""
        kinds, names = call.targets.kinds or [None], call.targets.names or [None]
        claims = list(product([call.contest], kinds, names))
        for claim in claims:
            if call.contradicts(earlier := self._claims.get(claim, call)):
                raise TolerationsError(_clash(call, earlier))
        for claim in claims:
            self._claims.setdefault(claim, call)


def _clash(call: Call, earlier: Call) -> str:
    same = "names" if call.targets.names else "kinds"
    if isinstance(call, Pin) and isinstance(earlier, Pin):
        return (
            f"Cannot pin to pool {call.names}: {earlier.origin} pins the same scope and {same} to "
            f"{earlier.names}. Pin an inner scope, give other {same}, or give one pin every pool."
        )
    return (
        f"{earlier.origin} prefers that pool for the same scope and {same}, with another weight. "
        f"Drop one call, make it on an inner scope, or give other {same}."
    )
