"""Works out which fields the calls change in one object."""

from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from .._documents.resource import Location, Resource, dotted
from .._podspec.merge import Change, Merged, merge
from .._values.normalized import NormalizedToleration, not_a_list
from .._workloads.kinds import Kinds, is_node_agent, kind_name
from .._workloads.paths import Site
from .._workloads.reach import why_unreached
from .calls import Call, Revoke, Tolerate, Workload
from .diagnostics import Diagnostics, Shortfall
from .draft import Draft, Refusal
from .steering import Steering
from .tree import Tree, label

_SEALED = (
    "An edit cannot reach the output past a Python override of to_json(). "
    "Have a chart's override call super().to_json(); for an object's, use "
    "another layout than FOLDER_PER_CHART_FILE_PER_RESOURCE. Or exclude() it."
)


class _ScopedCall(NamedTuple):
    call: Call
    distance: int
    """How far its scope is from the object: 0 for the nearest."""


_Calls: TypeAlias = tuple[_ScopedCall, ...]


class Applier:
    """Serves one synth, and notes in `diagnostics` what became of each call."""

    def __init__(self, tree: Tree, kinds: Kinds, diagnostics: Diagnostics) -> None:
        self._tree = tree
        self._kinds = kinds
        self._diagnostics = diagnostics
        # Most workloads of a scope have no list of their own, and so get the same one.
        self._merge_into_nothing = cache(_merge)

    def changed_fields(self, resource: Resource, *, is_sealed: bool) -> dict[Location, object]:
        """The fields to set, each by its location in the object."""
        calls = self._calls_for(resource)
        if not calls:
            return {}
        name = _label_of(resource)
        sites = self._kinds.sites(resource)
        remedy = why_unreached(resource, self._kinds)
        is_editable = any(site.takes_tolerations for site in sites)
        if is_editable or remedy:
            for call, _ in calls:
                self._diagnostics.meet(call, resource)
        if not is_editable:
            if remedy:
                self._diagnostics.fall_short(calls[0].call, Shortfall.PASSED_OVER, name, remedy)
            return {}

        draft, calls = self._settle(resource, sites, calls, is_sealed=is_sealed)
        adding = [call for call, _ in calls if not isinstance(call, Revoke)]
        if remedy and adding:
            draft.fall_short(adding[0], Shortfall.PARTLY_REACHED, remedy)
        for call, _ in calls:
            self._diagnostics.reached[call].append(name)
        for call, how, detail in draft.shortfalls:
            self._diagnostics.fall_short(call, how, name, detail)
        for refusal in draft.refusals:
            self._diagnostics.fail(resource.construct_path or "", _describe(refusal, resource))
        self._diagnostics.revokers.update(draft.revokers)
        return draft.fields

    def _calls_for(self, resource: Resource) -> _Calls:
        """Nearest scope first, and within a scope in the order that they were made."""
        scopes = self._tree.reaching(resource.construct_path or "")
        if not scopes:
            return ()
        kind, is_agent = kind_name(resource.group_kind), is_node_agent(resource, self._kinds)
        calls: list[_ScopedCall] = []
        for distance, scope in enumerate(scopes):
            workload = Workload(resource, kind, is_agent, self._tree.stands_for(scope, resource))
            calls += [_ScopedCall(call, distance) for call in scope.record.calls_for(workload)]
        return tuple(calls)

    def _settle(
        self, resource: Resource, sites: list[Site], calls: _Calls, *, is_sealed: bool
    ) -> tuple[Draft, _Calls]:
        """The draft that stands, and its calls. One whose refusal may only warn is taken back."""
        calls = self._without_losers(resource, calls)
        while True:
            draft = self._draft(resource, sites, calls, is_sealed=is_sealed)
            excused = {
                call: refusal
                for refusal in reversed(draft.refusals)  # so that each call keeps its first
                for call in refusal.calls
                if refusal.only_warns or self._kinds.is_new(resource)
            }
            if not excused:
                return draft, calls
            for call, refusal in excused.items():
                why = _describe(refusal, resource)
                self._diagnostics.fall_short(call, Shortfall.UNTOUCHED, _label_of(resource), why)
            calls = tuple(scoped for scoped in calls if scoped.call not in excused)

    def _without_losers(self, resource: Resource, calls: _Calls) -> _Calls:
        """Of rival calls the nearest wins, and within one scope the most precise."""

        def rank(scoped: _ScopedCall) -> tuple[int, ...]:
            return -scoped.distance, *scoped.call.filter.precision(resource)

        rivals = [scoped for scoped in calls if scoped.call.contest]
        winners: dict[Hashable, _ScopedCall] = {}
        for rival in sorted(rivals, key=rank, reverse=True):
            winner = winners.setdefault(rival.call.contest, rival)
            if rival.call.contradicts(winner.call) and rank(rival) == rank(winner):
                tie = (
                    f"{winner.call.verb}() at {winner.call.origin} and at {rival.call.origin} both "
                    "name it, and they disagree. Narrow the names of one."
                )
                refusal = Refusal((winner.call, rival.call), (), tie)
                self._diagnostics.fail(resource.construct_path or "", _describe(refusal, resource))
        return tuple(
            scoped for scoped in calls if winners.get(scoped.call.contest, scoped) == scoped
        )

    def _draft(
        self, resource: Resource, sites: list[Site], calls: _Calls, *, is_sealed: bool
    ) -> Draft:
        draft, plain_calls = Draft(), [call for call, _ in calls]
        for site in sites:
            if site.takes_tolerations and calls:
                self._draft_tolerations(draft, site, calls)
        Steering(draft, resource, sites, self._kinds).apply(plain_calls)
        if is_sealed and draft.fields:
            draft.refuse(*plain_calls, because=_SEALED)
        return draft

    def _draft_tolerations(self, draft: Draft, site: Site, calls: _Calls) -> None:
        location = (*site.location, "tolerations")
        own = site.fields.get("tolerations")
        if not isinstance(own, list | None):
            draft.refuse(*(call for call, _ in calls), at=location, because=not_a_list(own))
            return
        merged = _merge(calls, own) if own else self._merge_into_nothing(calls)
        draft.revokers += merged.revokers
        for change, earlier in merged.overruled:
            detail = f"{earlier} comes before {NormalizedToleration.of(change.toleration)}"
            draft.fall_short(change.cause, Shortfall.OVERRULED, detail)
        if merged.tolerations == (own or []):
            return
        if obstacle := site.path.obstacle:
            why = f"cannot be changed: {obstacle}, or exclude() it."
            draft.refuse(*(call for call, _ in calls if call.tolerations), at=location, because=why)
        draft.fields[location] = merged.tolerations or None


def _merge(calls: _Calls, own: Sequence[object] = ()) -> Merged[Call]:
    additions: list[Change[Call]] = []
    revocations: list[Change[Call]] = []
    for call, distance in calls:
        changes = revocations if isinstance(call, Revoke) else additions
        override = isinstance(call, Tolerate) and call.override
        changes += (Change(call, toleration, distance, override) for toleration in call.tolerations)
    return merge(own, additions, revocations)


def _describe(refusal: Refusal, resource: Resource) -> str:
    where = dotted((*resource.location, *refusal.location))
    return f"{where}: {refusal.message}" if where else refusal.message


def _label_of(resource: Resource) -> str:
    in_list = f" {resource.kind} {resource.name}" if resource.location else ""
    return label(resource.construct_path or "") + in_list
