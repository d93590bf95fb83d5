"""What was asked of each construct, which calls apply to an object, and which of those win."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypeAlias

from .._manifests.resource import Resource, is_within
from .._values.errors import TolerationsError
from .._values.requirement import Requirements
from .._workloads.built_in import BUILT_IN, kind_name
from .._workloads.claims import CLAIM_KINDS
from .._workloads.names import NameIndex, is_exact
from .._workloads.registry import PodPath
from .._workloads.sections import Kind
from .._workloads.sites import Field
from .calls import (
    Attract,
    Avoid,
    Call,
    Origin,
    Pin,
    RequiredAffinity,
    Revoke,
    Tolerate,
    TolerateDevices,
)

_DEFAULT_CHILDREN = ("Resource", "Default")

MOST_TERMS = 256


class ScopeCalls:
    """Also stands for the construct itself: a synth maps each path in the tree to one of these."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.excluded: dict[ScopeCalls, Origin] = {}
        self.pod_paths: dict[PodPath, Origin] = {}
        self.custom_resources: dict[str, Kind] = {}
        self.scheduling: object = None
        self.is_toleration_scope = False
        # Constructs set these callbacks, so that a synth runs the tools without importing them.
        self.find_faults: Callable[[Any], Iterable[str]] | None = None
        """Given the plan of a synth, what is wrong with the app's constructs."""
        self.judge_plan: Callable[[Any], str | None] | None = None
        """Given a plan with no fault, why the synth fails, if it does."""
        self._identities: set[Hashable] = set()
        # By conflict key, kind, name and site.
        self._by_conflict: dict[tuple[Hashable, ...], Call] = {}
        # Positions in `calls`, so that a workload meets only the calls that could name it.
        self._for_any: list[int] = []
        self._by_site: dict[str, list[int]] = {}
        self._by_name: NameIndex[int] = NameIndex()

    def add(self, *calls: Call) -> None:
        """Keeps all of the calls, or raises and keeps none."""
        for call, keys in zip(calls, list(map(self._conflict_keys, calls)), strict=True):
            for key in keys:
                self._by_conflict.setdefault(key, call)
            self._keep(call)

    def _keep(self, call: Call) -> None:
        """A call that a loop repeats is kept once, or each workload would pay for every repeat."""
        identity = call.identity
        is_empty = isinstance(call, Tolerate | TolerateDevices | Revoke) and not call.tolerations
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

    def _conflict_keys(self, call: Call) -> list[tuple[Hashable, ...]]:
        """Refuse a call that disagrees on the same workloads, since neither would be the nearer."""
        action = (call.targets.kinds, call.targets.names, call.targets.sites)
        keys = (
            list(product([call.conflict_key], *(words or [None] for words in action)))
            if call.conflict_key
            else []
        )
        for key in keys:
            if call.choice != (earlier := self._by_conflict.get(key, call)).choice:
                raise TolerationsError(_clash(call, earlier))
        return keys


def _clash(call: Call, earlier: Call) -> str:
    same = "sites" if call.targets.sites else "names" if call.targets.names else "kinds"
    way = ", or give one pin every pool" if isinstance(call, Pin) else ""
    return (
        f"The same scope and {same} cannot be {call.action}: {earlier.origin} has them "
        f"{earlier.action}{'' if call.action != earlier.action else ', with other options'}. "
        f"Drop one call, make it on an inner scope, or give other {same}{way}."
    )


class Scope(NamedTuple):
    path: str
    scope_calls: ScopeCalls


@dataclass(frozen=True)
class Tree:
    calls_by_path: Mapping[str, ScopeCalls]
    charts: Mapping[str, bool]
    """Whether each is being rendered."""
    one_chart: bool
    """Whether a chart is rendered alone, rather than its app."""
    _above: dict[str, list[Scope]] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Otherwise what seems to be missing may be in another chart."""
        return all(self.charts.values())

    def above(self, path: str) -> list[Scope]:
        """The known constructs at and above a path, nearest first."""
        while path and path not in self.calls_by_path:
            path = path.rpartition("/")[0]
        if path not in self._above:
            known = (outer for outer in paths_up_from(path) if outer in self.calls_by_path)
            self._above[path] = [Scope(outer, self.calls_by_path[outer]) for outer in known]
        return self._above[path]

    def exclusions(self, path: str) -> list[tuple[ScopeCalls, ScopeCalls]]:
        """Each scope that excludes a path, with the construct that it names."""
        lineage = [scope.scope_calls for scope in self.above(path)]
        return [(outer, inner) for outer in lineage for inner in lineage if inner in outer.excluded]

    @cached_property
    def scope_of(self) -> dict[Call, ScopeCalls]:
        return {
            call: scope_calls
            for scope_calls in self.calls_by_path.values()
            for call in scope_calls.calls
        }

    @cached_property
    def paths(self) -> dict[ScopeCalls, str]:
        return {scope_calls: path for path, scope_calls in self.calls_by_path.items()}

    def stands_for(self, scope: Scope, resource: Resource) -> bool:
        """Whether a scope is that object, or wraps it as cdk8s-plus does: as its default child."""
        if resource.location:  # an item of a List
            return False
        if resource.construct_path == scope.path:
            return True
        if scope.path in self.charts or scope.scope_calls.is_toleration_scope:
            return False  # these only group, whatever ids their children have
        parent, _, child = (resource.construct_path or "").rpartition("/")
        return parent == scope.path and child in _DEFAULT_CHILDREN

    def is_rendered_whole(self, scope: str) -> bool:
        if not self.one_chart:
            return True
        inside = [path for path in self.charts if is_within(path, scope)]
        around = [path for path in paths_up_from(scope) if path in self.charts][:1]
        return bool(around) and all(self.charts[path] for path in inside + around)


def label(path: str) -> str:
    return f"[{path or 'app'}]"


def paths_up_from(path: str) -> list[str]:
    paths = [path]
    while path:
        path = path.rpartition("/")[0]
        paths.append(path)
    return paths


class ScopedCall(NamedTuple):
    call: Call
    distance: int
    """How far its scope is from the object: 0 for the nearest."""
    precision: tuple[bool, ...]
    is_targeted: bool
    """Whether it names the object or its kind, or was made on the object itself."""
    sites: tuple[str, ...]
    overridden: frozenset[str] = frozenset()
    """The labels on which a nearer `attract` overrides it."""
    only_tolerates: bool = False
    """Whether it leaves the choice of nodes alone."""

    @property
    def is_singled_out(self) -> bool:
        """Whether it was made on the object itself, or has its exact name."""
        return self.precision[1] if self.call.targets else self.is_targeted

    @property
    def drops_labels(self) -> bool:
        return self.call.override and bool(self.call.target_fields) and not self.only_tolerates

    def fields(self, *, has_selector: bool) -> list[Field]:
        """Those that it writes."""
        fields = [Field.TOLERATIONS] if self.call.tolerations else []
        for target in () if self.only_tolerates else self.call.target_fields:
            if has_selector or target is not Field.NODE_SELECTOR:
                return [*fields, target]
        return fields

    @property
    def rank(self) -> tuple[int, ...]:
        return -self.distance, *self.precision

    @property
    def alternatives(self) -> list[Requirements]:
        """A node has to meet all of any one."""
        wanted = self.call.alternatives if isinstance(self.call, RequiredAffinity) else [()]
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
        excludes = any(inner in scope.scope_calls.excluded for _, inner in scopes)
        for call in scope.scope_calls.calls_for(resource, kind, sites):
            targets = call.targets
            if isinstance(call, TolerateDevices) != (kind in CLAIM_KINDS):
                continue
            is_targeted = is_the_scope or bool(targets)
            if is_daemon_set and not (is_targeted or call.reaches_daemon_sets):
                continue
            if kind in BUILT_IN and (targets.sites or not (call.suits(kind) or targets.names)):
                continue
            if excludes:
                excluded.append(call)
            else:
                precision = targets.precision(resource)
                calls.append(ScopedCall(call, distance, precision, is_targeted, targets.sites))
    return tuple(calls), excluded


def winners(calls: Iterable[ScopedCall]) -> tuple[Calls, list[str]]:
    """Of conflicting calls the nearest wins, then the most precise. Also returns any faults."""
    calls = tuple(calls)
    best: dict[Hashable, ScopedCall] = {}
    faults = []
    for other in sorted(calls, key=lambda scoped: scoped.rank, reverse=True):
        winner = best.setdefault(other.call.conflict_key or other.call, other)
        if other.call.choice != winner.call.choice and other.rank == winner.rank:
            faults.append(
                f"{winner.call.verb}() at {winner.call.origin} and at {other.call.origin} both "
                "name it, and they disagree. Narrow the names or sites of one."
            )
    won = [scoped for scoped in calls if best[scoped.call.conflict_key or scoped.call] is scoped]
    if (
        prod(len(one.alternatives) for one in won if isinstance(one.call, Attract | Avoid))
        > MOST_TERMS
    ):
        return (), [
            f"would need more than the limit of {MOST_TERMS} affinity terms, since each label of "
            "an avoid() multiplies them. Avoid nodes by one label, with a list of values."
        ]
    overrides = [one for one in won if one.drops_labels and not isinstance(one.call, Pin)]
    return tuple(_overridden(scoped, overrides) for scoped in won), faults


def _overridden(scoped: ScopedCall, overrides: Iterable[ScopedCall]) -> ScopedCall:
    nearer = (one.call for one in overrides if one.rank > scoped.rank)
    keys = frozenset(label for call in nearer for label in call.labels)
    return scoped._replace(overridden=keys) if keys else scoped
