"""One synth as a pure function: documents and calls in, patches and warnings out."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from .._manifests.resource import Resource, as_mapping, dig, dotted, resources_in, value_at
from .._podspec.spread import SPREAD_KINDS
from .._values.errors import listed, show, suggest
from .._workloads.built_in import BUILT_IN, kind_name
from .._workloads.names import NameIndex, Neighbours
from .._workloads.registry import Kinds, PodPath
from .._workloads.resolve import resolve
from .._workloads.sections import Reference, places
from .._workloads.sites import Field, Pods
from .accounting import Accounts, joined, no_place, remedy
from .applying import write_layers, write_sites
from .calls import Call, Origin, Revoke, Spread
from .diagnostics import Diagnostics, Notice, Shortfall
from .patches import Draft, Edit, Edits
from .scopes import Calls, Tree, applicable, label
from .wishes import Wishes

_SEALED = (
    "An edit cannot reach the output past a Python override of to_json(). "
    "Have a chart's override call super().to_json(); for an object's, use "
    "another layout than FOLDER_PER_CHART_FILE_PER_RESOURCE. Or exclude() it."
)
_READ_BY_CALLS = frozenset(("tolerations", "nodeSelector", "affinity", "nodeName"))


class Rendered(NamedTuple):
    """What cdk8s made of one `ApiObject`."""

    path: str
    document: Any
    is_sealed: bool = False
    """Whether an override of `to_json` keeps edits from the output."""


@dataclass(frozen=True)
class Plan:
    tree: Tree
    kinds: Kinds
    edits: Edits
    faults: list[str]
    notices: list[Notice]
    resources: list[Resource]
    """The objects as edited. They are kept only for a `PlacementCheck`."""
    policies: list[Resource]
    """The admission policies and their bindings."""


def plan(tree: Tree, objects: Iterable[Rendered], *, is_checked: bool = False) -> Plan:
    """Changes neither argument, and neither warns nor raises.

    `objects` is read a second time if one of them refers to another.
    """
    records = tree.records.values()
    pod_paths = {path: origin for record in records for path, origin in record.pod_paths.items()}
    entries = {name: kind for record in records for name, kind in record.custom_resources.items()}
    kinds = Kinds(entries, pod_paths)
    diagnostics, edits, resources = Diagnostics(), Edits(), []
    for path, message in _unknown_kinds(tree, kinds):
        diagnostics.fail(path, message)

    drafter = Drafter(
        tree, kinds, Neighbours(one for _, one, _ in _resources(objects)), diagnostics
    )
    taught_kinds, taught, policies = {path.kind for path in pod_paths}, [], []
    for index, resource, is_sealed in _resources(objects):
        edited = resource
        for edit in drafter.edits(resource, is_sealed=is_sealed):
            edits.add(index, resource.location, edit)
            edited = edit.applied_to(edited) if is_checked else edited
        if is_checked:
            resources.append(edited)
        if resource.group_kind in taught_kinds:
            taught.append(resource)
        elif resource.kind.startswith("MutatingAdmissionPolicy"):
            policies.append(resource)

    notices = list(dict.fromkeys(diagnostics.notices(tree)))
    notices += _unused_paths(pod_paths, taught) if tree.is_whole else ()
    return Plan(tree, kinds, edits, list(diagnostics.faults), notices, resources, policies)


def _resources(objects: Iterable[Rendered]) -> Iterator[tuple[int, Resource, bool]]:
    for index, (path, document, is_sealed) in enumerate(objects):
        for resource in resources_in(document, path):
            yield index, resource, is_sealed


def _unknown_kinds(tree: Tree, kinds: Kinds) -> Iterator[tuple[str, str]]:
    for path, record in tree.records.items():
        for call in record.calls:
            for kind in call.targets.kinds:
                if kind not in kinds:
                    meant = next((name for name in kinds.names if name.endswith(f"/{kind}")), kind)
                    message = (
                        f"{call.verb}() at {call.origin} has {show(kind)} in kinds, which holds no "
                        f"pod spec. {suggest(meant, kinds.names)} "
                        "add_pod_path() teaches a custom resource."
                    )
                    yield path, message


def _unused_paths(
    pod_paths: Mapping[PodPath, Origin], resources: Sequence[Resource]
) -> Iterator[Notice]:
    users: dict[tuple[PodPath, str], list[Resource]] = defaultdict(list)
    by_kind: dict[str, NameIndex[tuple[PodPath, str]]] = defaultdict(NameIndex)
    for pod_path in pod_paths:
        for pattern in pod_path.names or ["*"]:
            by_kind[pod_path.kind].add(pattern, (pod_path, pattern))
    for resource in resources:
        for key in by_kind[resource.group_kind].matching(resource):
            users[key].append(resource)
    for pod_path, origin in pod_paths.items():
        kind, path, names = pod_path
        for pattern in names or ["*"]:
            objects = users[pod_path, pattern]
            lacking = [show(one.name) for one in objects if not any(places(one.data, path))]
            if names and not objects:
                why = f"no {kind} is named {show(pattern)}. Give the name that the manifest has."
            elif lacking and (names or len(lacking) == len(objects)):
                which = f" named {listed(lacking)}" if names else ""
                why = (
                    f"no {kind}{which} has {show(path)}. "
                    'Check its spelling, or put a "?" before the fields to create.'
                )
            else:
                continue
            yield Notice(origin, f"add_pod_path() reached no pod spec: {why}")


class Drafter:
    """Serves one synth, and notes in `diagnostics` what became of each call."""

    def __init__(
        self, tree: Tree, kinds: Kinds, neighbours: Neighbours, diagnostics: Diagnostics
    ) -> None:
        self._tree, self._kinds, self._neighbours = tree, kinds, neighbours
        self._diagnostics = diagnostics
        self._lender = cache(self._draft_lender)
        # Such a call on a template can hide the fields of a workload that is outside its scope.
        self._has_sites = any(call.targets.sites for call in tree.scope_of)
        self._alike: dict[Hashable, Draft] = {}

    def edits(self, resource: Resource, *, is_sealed: bool) -> list[Edit]:
        kind, path = kind_name(resource.group_kind), resource.construct_path or ""
        spec = dig(resource.data, *BUILT_IN[kind]) if kind in BUILT_IN else None
        if isinstance(spec, dict):
            calls, excluded = applicable(self._tree, resource, is_daemon_set=kind == "DaemonSet")
            # Most workloads have none of these fields, and so get the same edits.
            is_spread = any(isinstance(scoped.call, Spread) for scoped in calls)
            is_plain = _READ_BY_CALLS.isdisjoint(spec) and not is_spread
            likeness = (kind, calls, *spec) if is_plain else None
            draft = self._alike.get(likeness) or self._draft(
                resource, self._resolve(resource), calls
            )
            if likeness:
                self._alike[likeness] = draft
        elif self._has_sites or any(scope.record.calls for scope in self._tree.above(path)):
            pods = self._resolve(resource)
            calls, excluded = self._applicable(resource, pods)
            calls = self._matching_a_site(resource, pods, calls)
            if not (custom := self._draft_custom(resource, pods, calls, excluded)):
                return []
            draft = custom
            _refuse_hiding_values(resource, draft)
        else:
            return []
        if is_sealed and draft.edits:
            self._diagnostics.fail(path, _SEALED)
        self._note(resource, draft, calls, excluded)
        return draft.edits

    def _matching_a_site(self, resource: Resource, pods: Pods, calls: Calls) -> Calls:
        """The calls, less those whose `sites=` names nothing here."""
        if not self._has_sites:
            return calls
        if places := [layer.describe() for layer in pods.places()]:
            for scope in self._tree.above(resource.construct_path or ""):
                self._diagnostics.sites_within[scope.record].append((resource, places))
        paths = pods.paths_named(word for scoped in calls for word in scoped.sites)
        for scoped in (one for one in calls if one.sites and places):
            self._diagnostics.meet(scoped.call, resource, filter(paths.get, scoped.sites))
        return tuple(one for one in calls if not one.sites or any(map(paths.get, one.sites)))

    def _draft_custom(
        self, resource: Resource, pods: Pods, calls: Calls, excluded: list[Call]
    ) -> Draft | None:
        """`None` for an object that has no pods."""
        if pods.loan and pods.loan.lender:
            return self._draft_borrower(resource, pods.loan, calls, excluded)
        layers = pods.writable.values()
        if pods.loan or any(pods.takes(one, Field.TOLERATIONS, if_needed=True) for one in layers):
            return self._draft(resource, pods, calls)
        advice = pods.remedy or joined(remedy(site, Field.TOLERATIONS) for site in pods.sites)
        if pods.not_judged and not (advice or pods.sites or self._kinds.paths_for(resource)):
            advice = f"mend it or its kind's entry ({pods.not_judged[0]})"
        shortfalls = [(call, Shortfall.PASSED_OVER, advice) for call, *_ in calls[:1]]
        return Draft(resource, shortfalls=shortfalls) if advice else None

    def _draft_borrower(
        self, resource: Resource, loan: Reference, calls: Calls, excluded: list[Call]
    ) -> Draft:
        """Adds to `excluded` the lender's calls that should not get here."""
        lender, lenders_calls = self._lender(loan.lender)
        lent = {call for call, *_ in lenders_calls}
        excluding = {scope for scope, _ in self._tree.exclusions(resource.construct_path or "")}
        barred = [call for call, *_ in lenders_calls if self._tree.scope_of[call] in excluding]
        excluded += barred
        own = tuple(scoped for scoped in calls if scoped.call not in lent)
        if loan.is_copyable and (barred or any(scoped.is_aimed for scoped in own)):
            draft = Draft(resource)
            draft.put(loan.target, loan.fields)
            carried = {
                call
                for (at, _), some in lender.carried.items()
                if at == loan.source
                for call in some
            }
            farther = 1 + max((scoped.distance for scoped in own if scoped.is_aimed), default=0)
            inherited = (
                scoped._replace(distance=scoped.distance + farther, sites=())
                for scoped in lenders_calls
                if scoped.call not in barred and (not scoped.sites or scoped.call in carried)
            )
            nearest_first = sorted((*own, *inherited), key=lambda scoped: scoped.distance)
            return self._carry_out(draft, self._resolve(draft.resource), tuple(nearest_first))
        draft = self._carry_out(Draft(resource, lender), self._resolve(resource), calls, lent)
        for call in filter(lender.carries, barred):
            draft.fall_short(call, Shortfall.LENT, loan.title)
        return draft

    def _draft_lender(self, resource: Resource) -> tuple[Draft, Calls]:
        pods = self._resolve(resource)
        calls, _ = self._applicable(resource, pods)
        return self._draft(resource, pods, calls), calls

    def _draft(self, resource: Resource, pods: Pods, calls: Calls) -> Draft:
        return self._carry_out(Draft(resource), pods, calls)

    def _carry_out(
        self, draft: Draft, pods: Pods, calls: Calls, lenders_calls: Collection[Call] = ()
    ) -> Draft:
        kind = kind_name(draft.resource.group_kind)
        wishes = Wishes(kind, pods, calls)
        for call in wishes.without_place:
            why = f"that takes one of {', '.join(SPREAD_KINDS)}. Narrow the names"
            why = no_place(Field.PREFERRED_TERMS, pods.sites) if call.suits(kind) else why
            draft.fall_short(call, Shortfall.UNTOUCHED, f"It cannot be {call.aim}: {why}.")
        write_layers(draft, pods, wishes)
        if kind not in BUILT_IN:  # whose one layer is all there is
            edited = write_sites(draft, pods, wishes, partial(self._resolve, lender=draft.lender))
            Accounts(draft, pods, edited, wishes, lenders_calls).settle()
        draft.refusals += (((), fault) for fault in wishes.faults)
        return draft

    def _resolve(self, resource: Resource, lender: Draft | None = None) -> Pods:
        def as_edited(reference: Reference) -> Reference:
            if not (lender and reference.source):
                return reference
            fields = as_mapping(value_at(lender.resource.data, reference.source))
            return reference._replace(fields=fields)

        return resolve(resource, self._kinds, self._neighbours, as_edited)

    def _applicable(self, resource: Resource, pods: Pods) -> tuple[Calls, list[Call]]:
        is_daemon_set = bool(pods.sites) and all(site.is_daemon_set for site in pods.sites)
        words = {word for layer in pods.places() for word in layer.words} if self._has_sites else ()
        return applicable(self._tree, resource, words, is_daemon_set=is_daemon_set)

    def _note(self, resource: Resource, draft: Draft, calls: Calls, excluded: list[Call]) -> None:
        diagnostics, path = self._diagnostics, resource.construct_path or ""
        for call, *_ in calls:
            diagnostics.meet(call, resource)
            if isinstance(call, Revoke) and draft.carries(call):
                diagnostics.revoked_from[call].append(_label_of(resource))
        if excluded:
            scopes = {self._tree.scope_of[call] for call in excluded}
            diagnostics.exclusions.update(
                exclusion for exclusion in self._tree.exclusions(path) if exclusion[0] in scopes
            )
        told: set[str] = set()
        for call, how, detail in draft.shortfalls:
            if how is not Shortfall.PARTLY_REACHED or detail not in told:  # once, not once a call
                diagnostics.fall_short(call, how, _label_of(resource), detail)
            told.add(detail)
        for location, message in draft.refusals:
            where = dotted((*resource.location, *location))
            diagnostics.fail(path, f"{where}: {message}" if where else message)
        diagnostics.revokers.update(draft.revokers)


def _refuse_hiding_values(resource: Resource, draft: Draft) -> None:
    """Argo CD reads `values` only where there is no `valuesObject`. Source: values.go."""
    for edit in draft.edits:
        helm = edit.location[:-1]
        if edit.location[-1] == "valuesObject" and value_at(resource.data, (*helm, "values")):
            why = "a valuesObject would hide all of its values. Move that text to valuesObject."
            draft.refusals.append((helm, why))


def _label_of(resource: Resource) -> str:
    in_list = f" {resource.kind} {resource.name}" if resource.location else ""
    return label(resource.construct_path or "") + in_list
