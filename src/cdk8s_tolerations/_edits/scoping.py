"""Which calls apply to an object, and which of those win."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias

from .._documents.resource import Resource
from .._workloads.built_in import kind_name
from .calls import Call
from .tree import Tree


class ScopedCall(NamedTuple):
    call: Call
    distance: int
    """How far its scope is from the object: 0 for the nearest."""
    is_aimed: bool
    """Whether it names the object or its kind, or was made on the object itself."""


Calls: TypeAlias = tuple[ScopedCall, ...]
"""Nearest scope first, and within a scope in the order that they were made."""


def applicable(tree: Tree, resource: Resource, *, is_daemon_set: bool) -> tuple[Calls, list[Call]]:
    """The calls that apply, and those that would but for an `exclude()`."""
    scopes, kind = tree.above(resource.construct_path or ""), kind_name(resource.group_kind)
    calls: list[ScopedCall] = []
    excluded: list[Call] = []
    for distance, scope in enumerate(scopes):
        is_the_scope = distance <= 1 and tree.stands_for(scope, resource)
        excludes = scope.record.excluded and any(
            inner in scope.record.excluded for _, inner in scopes
        )
        for call in scope.record.calls_for(resource, kind):
            is_aimed = is_the_scope or bool(call.targets)
            if is_daemon_set and not (is_aimed or call.reaches_daemon_sets):
                continue
            if excludes:
                excluded.append(call)
            else:
                calls.append(ScopedCall(call, distance, is_aimed))
    return tuple(calls), excluded


def winners(calls: Iterable[ScopedCall], resource: Resource) -> tuple[Calls, list[str]]:
    """Of rival calls the nearest wins, and within one scope the most precise. Also the ties."""

    def rank(scoped: ScopedCall) -> tuple[int, ...]:
        return -scoped.distance, *scoped.call.targets.precision(resource)

    calls = tuple(calls)
    best: dict[Hashable, ScopedCall] = {}
    ties = []
    for rival in sorted((one for one in calls if one.call.contest), key=rank, reverse=True):
        winner = best.setdefault(rival.call.contest, rival)
        if rival.call.contradicts(winner.call) and rank(rival) == rank(winner):
            ties.append(
                f"{winner.call.verb}() at {winner.call.origin} and at {rival.call.origin} both "
                "name it, and they disagree. Narrow the names of one."
            )
    return tuple(one for one in calls if best.get(one.call.contest, one) is one), ties
