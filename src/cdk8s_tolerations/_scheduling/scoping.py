"""Which calls apply to an object, and which of those win."""

from collections.abc import Collection, Hashable, Iterable
from math import prod
from typing import NamedTuple, TypeAlias

from .._manifests.resource import Resource
from .._values.requirement import Requirements
from .._workloads.built_in import BUILT_IN, kind_name
from .calls import Avoid, Call, Narrowing, Pin
from .tree import Tree

_MOST_TERMS = 256


class ScopedCall(NamedTuple):
    call: Call
    distance: int
    """How far its scope is from the object: 0 for the nearest."""
    precision: tuple[bool, ...]
    is_aimed: bool
    """Whether it names the object or its kind, or was made on the object itself."""
    sites: tuple[str, ...]
    overridden: frozenset[str] = frozenset()
    """The labels on which a nearer `attract` overrides it."""

    @property
    def rank(self) -> tuple[int, ...]:
        return -self.distance, *self.precision

    @property
    def alternatives(self) -> list[Requirements]:
        """A node has to meet all of any one."""
        wanted = self.call.alternatives if isinstance(self.call, Narrowing) else [()]
        return [tuple(one for one in term if one.key not in self.overridden) for term in wanted]


Calls: TypeAlias = tuple[ScopedCall, ...]
"""Nearest scope first, and within a scope in the order that they were made."""


def applicable(
    tree: Tree, resource: Resource, sites: Collection[str] = (), *, is_daemon_set: bool
) -> tuple[Calls, list[Call]]:
    """The calls that apply, and those that would but for an `exclude()`."""
    scopes, kind = tree.above(resource.construct_path or ""), kind_name(resource.group_kind)
    calls: list[ScopedCall] = []
    excluded: list[Call] = []
    for distance, scope in enumerate(scopes):
        is_the_scope = distance <= 1 and tree.stands_for(scope, resource)
        excludes = any(inner in scope.record.excluded for _, inner in scopes)
        for call in scope.record.calls_for(resource, kind, sites):
            targets = call.targets
            is_aimed = is_the_scope or bool(targets)
            if is_daemon_set and not (is_aimed or call.reaches_daemon_sets):
                continue
            if (targets.sites and kind in BUILT_IN) or not (call.suits(kind) or targets.names):
                continue
            if excludes:
                excluded.append(call)
            else:
                precision = targets.precision(resource)
                calls.append(ScopedCall(call, distance, precision, is_aimed, targets.sites))
    return tuple(calls), excluded


def winners(calls: Iterable[ScopedCall]) -> tuple[Calls, list[str]]:
    """Of rival calls the nearest wins, and within one scope the most precise. Also any faults."""
    calls = tuple(calls)
    best: dict[Hashable, ScopedCall] = {}
    faults = []
    for rival in sorted(calls, key=lambda scoped: scoped.rank, reverse=True):
        winner = best.setdefault(rival.call.contest or rival.call, rival)
        if rival.call.contradicts(winner.call) and rival.rank == winner.rank:
            faults.append(
                f"{winner.call.verb}() at {winner.call.origin} and at {rival.call.origin} both "
                "name it, and they disagree. Narrow the names or sites of one."
            )
    won = [scoped for scoped in calls if best[scoped.call.contest or scoped.call] is scoped]
    if prod(len(one.alternatives) for one in won if isinstance(one.call, Avoid)) > _MOST_TERMS:
        return (), [
            f"would need more than the limit of {_MOST_TERMS} affinity terms, since each label of "
            "an avoid() multiplies them. Avoid nodes by one label, with a list of values."
        ]
    overrides = [one for one in won if one.call.drops_labels and not isinstance(one.call, Pin)]
    return tuple(_overridden(scoped, overrides) for scoped in won), faults


def _overridden(scoped: ScopedCall, overrides: Iterable[ScopedCall]) -> ScopedCall:
    nearer = (one.call for one in overrides if one.rank > scoped.rank)
    keys = frozenset(wanted.key for call in nearer for wanted in call.requirements)
    return scoped._replace(overridden=keys) if keys else scoped
