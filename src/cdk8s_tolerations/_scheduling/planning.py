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
from .._workloads.names import NameIndex, ObjectIndex
from .._workloads.registry import Kinds, PodPath
from .._workloads.resolve import resolve
from .._workloads.sections import Reference, places
from .._workloads.sites import Field, Pods
from .accounting import Accounts, joined, no_place, remedy
from .applying import write_layers, write_sites
from .calls import Call, Origin, Revoke, Spread
from .diagnostics import Diagnostics, PendingWarning, WarningKind
from .patches import DistinctPatches, ObjectPatches, Patch
from .scopes import Calls, Tree, applicable, label
from .wishes import Wishes

_OVERRIDES_TO_JSON = (
    "An edit cannot reach the output past a Python override of to_json(). "
    "Have a chart's override call super().to_json(); for an object's, use "
    "another layout than FOLDER_PER_CHART_FILE_PER_RESOURCE. Or exclude() it."
)
_READ_BY_CALLS = frozenset(("tolerations", "nodeSelector", "affinity", "nodeName"))


class Rendered(NamedTuple):
    """What cdk8s made of one `ApiObject`."""

    path: str
    document: Any
    overrides_to_json: bool = False
    """Whether an override of `to_json` keeps edits from the output."""


@dataclass(frozen=True)
class Plan:
    tree: Tree
    kinds: Kinds
    edits: DistinctPatches
    faults: list[str]
    pending_warnings: list[PendingWarning]
    resources: list[Resource]
    """The objects as edited. They are kept only for a `PlacementCheck`."""
    policies: list[Resource]
    """The admission policies and their bindings."""


def plan(tree: Tree, objects: Iterable[Rendered], *, is_checked: bool = False) -> Plan:
    """Changes neither argument, and neither warns nor raises.

    `objects` is read a second time if one of them refers to another.
    """
    calls_by_path = tree.calls_by_path.values()
    pod_paths = {
        path: origin
        for scope_calls in calls_by_path
        for path, origin in scope_calls.pod_paths.items()
    }
    entries = {
        name: kind
        for scope_calls in calls_by_path
        for name, kind in scope_calls.custom_resources.items()
    }
    kinds = Kinds(entries, pod_paths)
    diagnostics, edits, resources = Diagnostics(), DistinctPatches(), []
    for path, message in _unknown_kinds(tree, kinds):
        diagnostics.fail(path, message)

    planner = Planner(
        tree, kinds, ObjectIndex(one for _, one, _ in _resources(objects)), diagnostics
    )
    taught_kinds, taught, policies = {path.kind for path in pod_paths}, [], []
    for index, resource, overrides_to_json in _resources(objects):
        edited = resource
        for edit in planner.edits(resource, overrides_to_json=overrides_to_json):
            edits.add(index, resource.location, edit)
            edited = edit.applied_to(edited) if is_checked else edited
        if is_checked:
            resources.append(edited)
        if resource.group_kind in taught_kinds:
            taught.append(resource)
        elif resource.kind.startswith("MutatingAdmissionPolicy"):
            policies.append(resource)

    pending_warnings = list(dict.fromkeys(diagnostics.pending_warnings(tree)))
    pending_warnings += _unused_paths(pod_paths, taught) if tree.is_whole else ()
    return Plan(tree, kinds, edits, list(diagnostics.faults), pending_warnings, resources, policies)


def _resources(objects: Iterable[Rendered]) -> Iterator[tuple[int, Resource, bool]]:
    for index, (path, document, overrides_to_json) in enumerate(objects):
        for resource in resources_in(document, path):
            yield index, resource, overrides_to_json


def _unknown_kinds(tree: Tree, kinds: Kinds) -> Iterator[tuple[str, str]]:
    for path, scope_calls in tree.calls_by_path.items():
        for call in scope_calls.calls:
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
) -> Iterator[PendingWarning]:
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
            yield PendingWarning(origin, f"add_pod_path() reached no pod spec: {why}")


class Planner:
    """Serves one synth, and notes in `diagnostics` what became of each call."""

    def __init__(
        self, tree: Tree, kinds: Kinds, object_index: ObjectIndex, diagnostics: Diagnostics
    ) -> None:
        self._tree, self._kinds, self._object_index = tree, kinds, object_index
        self._diagnostics = diagnostics
        self._referenced = cache(self._draft_lender)
        # Such a call on a template can hide the fields of a workload that is outside its scope.
        self._has_sites = any(call.targets.sites for call in tree.scope_of)
        self._alike: dict[Hashable, ObjectPatches] = {}

    def edits(self, resource: Resource, *, overrides_to_json: bool) -> list[Patch]:
        kind, path = kind_name(resource.group_kind), resource.construct_path or ""
        spec = dig(resource.data, *BUILT_IN[kind]) if kind in BUILT_IN else None
        if isinstance(spec, dict):
            calls, excluded = applicable(self._tree, resource, is_daemon_set=kind == "DaemonSet")
            # Most workloads have none of these fields, and so get the same edits.
            is_spread = any(isinstance(scoped.call, Spread) for scoped in calls)
            is_plain = _READ_BY_CALLS.isdisjoint(spec) and not is_spread
            likeness = (kind, calls, *spec) if is_plain else None
            patches = self._alike.get(likeness) or self._draft(
                resource, self._resolve(resource), calls
            )
            if likeness:
                self._alike[likeness] = patches
        elif self._has_sites or any(scope.scope_calls.calls for scope in self._tree.above(path)):
            pods = self._resolve(resource)
            calls, excluded = self._applicable(resource, pods)
            calls = self._matching_a_site(resource, pods, calls)
            if not (custom := self._draft_custom(resource, pods, calls, excluded)):
                return []
            patches = custom
            _refuse_hiding_values(resource, patches)
        else:
            return []
        if overrides_to_json and patches.edits:
            self._diagnostics.fail(path, _OVERRIDES_TO_JSON)
        self._note(resource, patches, calls, excluded)
        return patches.edits

    def _matching_a_site(self, resource: Resource, pods: Pods, calls: Calls) -> Calls:
        """The calls, less those whose `sites=` names nothing here."""
        if not self._has_sites:
            return calls
        if places := [layer.describe() for layer in pods.places()]:
            for scope in self._tree.above(resource.construct_path or ""):
                self._diagnostics.sites_within[scope.scope_calls].append((resource, places))
        paths = pods.paths_named(word for scoped in calls for word in scoped.sites)
        for scoped in (one for one in calls if one.sites and places):
            self._diagnostics.meet(scoped.call, resource, filter(paths.get, scoped.sites))
        return tuple(one for one in calls if not one.sites or any(map(paths.get, one.sites)))

    def _draft_custom(
        self, resource: Resource, pods: Pods, calls: Calls, excluded: list[Call]
    ) -> ObjectPatches | None:
        """`None` for an object that has no pods."""
        if pods.workload_reference and pods.workload_reference.referenced:
            return self._draft_borrower(resource, pods.workload_reference, calls, excluded)
        layers = pods.writable.values()
        if pods.workload_reference or any(
            pods.takes(one, Field.TOLERATIONS, if_needed=True) for one in layers
        ):
            return self._draft(resource, pods, calls)
        advice = pods.remedy or joined(remedy(site, Field.TOLERATIONS) for site in pods.sites)
        if pods.not_judged and not (advice or pods.sites or self._kinds.paths_for(resource)):
            advice = f"mend it or its kind's entry ({pods.not_judged[0]})"
        warnings = [(call, WarningKind.PASSED_OVER, advice) for call, *_ in calls[:1]]
        return ObjectPatches(resource, warnings=warnings) if advice else None

    def _draft_borrower(
        self, resource: Resource, workload_reference: Reference, calls: Calls, excluded: list[Call]
    ) -> ObjectPatches:
        """Adds to `excluded` the lender's calls that should not get here."""
        referenced, referenced_calls = self._referenced(workload_reference.referenced)
        shared = {call for call, *_ in referenced_calls}
        excluding = {scope for scope, _ in self._tree.exclusions(resource.construct_path or "")}
        barred = [call for call, *_ in referenced_calls if self._tree.scope_of[call] in excluding]
        excluded += barred
        own = tuple(scoped for scoped in calls if scoped.call not in shared)
        if workload_reference.is_copyable and (barred or any(scoped.is_targeted for scoped in own)):
            patches = ObjectPatches(resource)
            patches.put(workload_reference.target, workload_reference.fields)
            carried = {
                call
                for (at, _), some in referenced.carried.items()
                if at == workload_reference.source
                for call in some
            }
            farther = 1 + max((scoped.distance for scoped in own if scoped.is_targeted), default=0)
            inherited = (
                scoped._replace(distance=scoped.distance + farther, sites=())
                for scoped in referenced_calls
                if scoped.call not in barred and (not scoped.sites or scoped.call in carried)
            )
            nearest_first = sorted((*own, *inherited), key=lambda scoped: scoped.distance)
            return self._carry_out(patches, self._resolve(patches.resource), tuple(nearest_first))
        patches = self._carry_out(
            ObjectPatches(resource, referenced), self._resolve(resource), calls, shared
        )
        for call in filter(referenced.carries, barred):
            patches.warn(call, WarningKind.INHERITED, workload_reference.title)
        return patches

    def _draft_lender(self, resource: Resource) -> tuple[ObjectPatches, Calls]:
        pods = self._resolve(resource)
        calls, _ = self._applicable(resource, pods)
        return self._draft(resource, pods, calls), calls

    def _draft(self, resource: Resource, pods: Pods, calls: Calls) -> ObjectPatches:
        return self._carry_out(ObjectPatches(resource), pods, calls)

    def _carry_out(
        self,
        patches: ObjectPatches,
        pods: Pods,
        calls: Calls,
        referenced_calls: Collection[Call] = (),
    ) -> ObjectPatches:
        kind = kind_name(patches.resource.group_kind)
        wishes = Wishes(kind, pods, calls)
        for call in wishes.without_place:
            why = f"that takes one of {', '.join(SPREAD_KINDS)}. Narrow the names"
            why = no_place(Field.PREFERRED_TERMS, pods.sites) if call.suits(kind) else why
            patches.warn(call, WarningKind.UNTOUCHED, f"It cannot be {call.action}: {why}.")
        write_layers(patches, pods, wishes)
        if kind not in BUILT_IN:  # whose one layer is all there is
            edited = write_sites(
                patches, pods, wishes, partial(self._resolve, referenced=patches.referenced)
            )
            Accounts(patches, pods, edited, wishes, referenced_calls).settle()
        patches.refusals += (((), fault) for fault in wishes.faults)
        return patches

    def _resolve(self, resource: Resource, referenced: ObjectPatches | None = None) -> Pods:
        def as_edited(reference: Reference) -> Reference:
            if not (referenced and reference.source):
                return reference
            fields = as_mapping(value_at(referenced.resource.data, reference.source))
            return reference._replace(fields=fields)

        return resolve(resource, self._kinds, self._object_index, as_edited)

    def _applicable(self, resource: Resource, pods: Pods) -> tuple[Calls, list[Call]]:
        is_daemon_set = bool(pods.sites) and all(site.is_daemon_set for site in pods.sites)
        words = {word for layer in pods.places() for word in layer.words} if self._has_sites else ()
        return applicable(self._tree, resource, words, is_daemon_set=is_daemon_set)

    def _note(
        self, resource: Resource, patches: ObjectPatches, calls: Calls, excluded: list[Call]
    ) -> None:
        diagnostics, path = self._diagnostics, resource.construct_path or ""
        for call, *_ in calls:
            diagnostics.meet(call, resource)
            if isinstance(call, Revoke) and patches.carries(call):
                diagnostics.revoked_from[call].append(_label_of(resource))
        if excluded:
            scopes = {self._tree.scope_of[call] for call in excluded}
            diagnostics.exclusions.update(
                exclusion for exclusion in self._tree.exclusions(path) if exclusion[0] in scopes
            )
        told: set[str] = set()
        for call, how, detail in patches.warnings:
            if how is not WarningKind.PARTLY_REACHED or detail not in told:  # once, not once a call
                diagnostics.warn(call, how, _label_of(resource), detail)
            told.add(detail)
        for location, message in patches.refusals:
            where = dotted((*resource.location, *location))
            diagnostics.fail(path, f"{where}: {message}" if where else message)
        diagnostics.revokers.update(patches.revokers)


def _refuse_hiding_values(resource: Resource, patches: ObjectPatches) -> None:
    """Argo CD reads `values` only where there is no `valuesObject`. Source: values.go."""
    for edit in patches.edits:
        helm = edit.location[:-1]
        if edit.location[-1] == "valuesObject" and value_at(resource.data, (*helm, "values")):
            why = "a valuesObject would hide all of its values. Move that text to valuesObject."
            patches.refusals.append((helm, why))


def _label_of(resource: Resource) -> str:
    in_list = f" {resource.kind} {resource.name}" if resource.location else ""
    return label(resource.construct_path or "") + in_list
