"""From one object to its patches, with a note of what became of each call."""

from collections.abc import Hashable
from functools import cache

from .._manifests.resource import (
    Document,
    Resource,
    as_mapping,
    dig,
    dotted,
    resources_in,
    value_at,
)
from .._podspec.entries import OWN, entries_of
from .._values.errors import TolerationsError, counted
from .._values.normalized import NormalizedToleration, check_operator, not_a_list
from .._workloads.built_in import BUILT_IN, kind_name
from .._workloads.claims import CLAIM_KINDS, MOST_DEVICE_TOLERATIONS, device_requests
from .._workloads.helm_values import other_source_of
from .._workloads.names import ObjectIndex
from .._workloads.registry import Kinds
from .._workloads.resolve import resolve
from .._workloads.sections import Reference
from .._workloads.sites import Field, Pods
from .calls import Call, OtherWorkload, PodSpecCall, Revoke, SoftAttract
from .diagnostics import Diagnostics, WarningKind
from .inheritance import write_sections, write_sites
from .patches import ObjectPatches, Patch
from .pod_spec_calls import selectors_for, write_pod_spec_calls
from .read_back import joined, no_place, remedy, report_without_sites, warn_of_reference
from .scopes import Calls, Tree, applicable, label
from .site_calls import Referenced, SiteCalls, with_inherited
from .writing import merged_tolerations, with_calls

_OVERRIDES_TO_JSON = (
    "An edit cannot reach the output past a Python override of to_json(). "
    "Have a chart's override call super().to_json(); for an object's, use "
    "another layout than FOLDER_PER_CHART_FILE_PER_RESOURCE. Or exclude() it."
)
_READ_BY_CALLS = frozenset(("tolerations", "nodeSelector", "affinity", "nodeName"))


class Planner:
    """Serves one synth."""

    def __init__(
        self, tree: Tree, kinds: Kinds, object_index: ObjectIndex, diagnostics: Diagnostics
    ) -> None:
        self._tree, self._kinds, self._object_index = tree, kinds, object_index
        self._diagnostics = diagnostics
        self._selectors_of = cache(self._find_selectors)
        self._referenced = cache(self._plan_referenced)
        # Such a call on a template can hide the fields of a workload that is outside its scope.
        self._has_sites = any(call.targets.sites for call in tree.scope_of)
        self._by_shape: dict[Hashable, ObjectPatches] = {}

    def edits(self, resource: Resource, *, overrides_to_json: bool) -> list[Patch]:
        kind, path = kind_name(resource.group_kind), resource.construct_path or ""
        if kind in BUILT_IN and isinstance(dig(resource.data, *BUILT_IN[kind]), dict):
            calls, excluded = applicable(self._tree, resource, is_daemon_set=kind == "DaemonSet")
            patches = self._plan_built_in(resource, calls)
        elif kind in CLAIM_KINDS and device_requests(resource):
            calls, excluded = applicable(self._tree, resource, is_daemon_set=False)
            patches = _plan_claim(resource, calls)
        elif self._has_sites or any(scope.scope_calls.calls for scope in self._tree.above(path)):
            pods = self._resolve(resource)
            calls, excluded = self._applicable(resource, pods)
            self._note_sites(resource, pods, calls)
            if not (custom := self._plan_custom(resource, pods, calls)):
                return []
            patches, calls = custom, _naming_a_site(pods, calls)
            excluded += (
                referenced.excluded if (referenced := self._referenced_by(resource, pods)) else ()
            )
        else:
            return []
        if overrides_to_json and patches.edits:
            self._diagnostics.fail(path, _OVERRIDES_TO_JSON)
        self._note(resource, patches, calls, excluded)
        return patches.edits

    def origins(self, resource: Resource) -> dict[str, dict[str, str]]:
        """For each site of an unedited object, where each entry that it may have comes from."""
        pods = self._resolve(resource)
        calls = SiteCalls(pods, _naming_a_site(pods, self._applicable(resource, pods)[0]))
        origins = {}
        for site in pods.sites:
            by_entry = dict.fromkeys(entries_of(site.spec), OWN)
            for scoped in calls.of_site(site):
                patches = ObjectPatches(resource)
                if isinstance(scoped.call, PodSpecCall) and not site.own.reference:
                    write_pod_spec_calls(patches, site.own.location, (scoped,), self._selectors_of)
                added = entries_of(with_calls({}, (scoped,)))
                edited = entries_of(as_mapping(value_at(patches.resource.data, site.own.location)))
                for entry in (*added, *edited) if patches.edits else added:
                    by_entry.setdefault(
                        entry, f"{scoped.call.verb}() at {scoped.call.origin.short}"
                    )
            origins[site.path or ""] = by_entry
        return origins

    def _plan_built_in(self, resource: Resource, calls: Calls) -> ObjectPatches:
        """Most workloads have no scheduling field, and so share the work for their patches."""
        kind = kind_name(resource.group_kind)
        spec = dig(resource.data, *BUILT_IN[kind])
        shape = (kind, calls, *spec) if _READ_BY_CALLS.isdisjoint(spec) else None
        if not (shared := self._by_shape.get(shape)):
            shared, pods = ObjectPatches(resource), self._resolve(resource)
            site_calls = SiteCalls(pods, calls)
            write_sections(shared, pods, site_calls)
            shared.refusals += (((), fault) for fault in site_calls.faults)
            if shape:
                self._by_shape[shape] = shared
        if not any(isinstance(scoped.call, PodSpecCall) for scoped in calls):
            return shared
        patches = shared.repeated_on(resource)
        write_pod_spec_calls(patches, BUILT_IN[kind], calls, self._selectors_of)
        return patches

    def _plan_custom(self, resource: Resource, pods: Pods, calls: Calls) -> ObjectPatches | None:
        """`None` for an object that has no pods."""
        patches, calls = ObjectPatches(resource), _naming_a_site(pods, calls)
        reference, referenced = pods.workload_reference, self._referenced_by(resource, pods)
        if not (reference or _takes(pods, Field.TOLERATIONS)):
            advice = pods.remedy or joined(remedy(site, Field.TOLERATIONS) for site in pods.sites)
            if pods.not_judged and not (advice or pods.sites or self._kinds.paths_for(resource)):
                advice = f"mend it or its kind's entry ({pods.not_judged[0]})"
            if not advice:
                return None
            write_pod_spec_calls(patches, None, calls, self._selectors_of)
            for call, *_ in [one for one in calls if not isinstance(one.call, PodSpecCall)][:1]:
                patches.warn(call, WarningKind.PASSED_OVER, advice)
            return patches
        if reference and referenced and _needs_its_own_copy(reference, referenced, calls):
            patches.put(reference.target, reference.fields)
            calls = with_inherited(calls, referenced.calls_at([reference.source or ()]))
            pods, referenced = self._resolve(patches.resource), None
        self._write(patches, pods, calls, referenced)
        self._refuse_hiding_other_values(resource, pods, patches)
        return patches

    def _write(
        self, patches: ObjectPatches, pods: Pods, calls: Calls, referenced: Referenced | None
    ) -> None:
        if not (pods.workload_reference or _takes(pods, Field.PREFERRED_TERMS)):
            why = no_place(Field.PREFERRED_TERMS, pods.sites)
            for soft in (one.call for one in calls if isinstance(one.call, SoftAttract)):
                patches.warn(soft, WarningKind.UNTOUCHED, f"It cannot be {soft.action}: {why}.")
            calls = tuple(one for one in calls if not isinstance(one.call, SoftAttract))
        site_calls = SiteCalls(pods, calls)
        try:
            for call in (one.call for one in calls if not isinstance(one.call, Revoke)):
                for toleration in call.tolerations if pods.refused_operators else ():
                    check_operator(NormalizedToleration.of(toleration), pods.refused_operators)
            write_sites(
                patches,
                pods,
                site_calls,
                lambda edited: self._resolve(edited, referenced),
                referenced,
            )
        except TolerationsError as error:
            patches.refusals.append(((), f"{str(error).rstrip('.')}, or exclude() it."))
        patches.refusals += (((), fault) for fault in site_calls.faults)
        theirs = {one.call for one in referenced.calls.calls} if referenced else set()
        not_inherited = tuple(one for one in calls if one.call not in theirs)
        report_without_sites(patches, pods, not_inherited)
        own = [site.own.location for site in pods.sites if not site.own.reference]
        if own or not pods.workload_reference:
            write_pod_spec_calls(patches, next(iter(own), None), calls, self._selectors_of)
        else:
            for scoped in (one for one in not_inherited if isinstance(one.call, PodSpecCall)):
                warn_of_reference(patches, pods, scoped.call)

    def _find_selectors(self, other: OtherWorkload) -> Document:
        path = self._tree.paths.get(other.construct)
        if path is None:
            raise TolerationsError("the construct in pods is no longer in the app. Drop the call")
        objects = self._object_index.within(path)
        if not self._tree.is_rendered_whole(path):
            objects = [one for at, document in other.render() for one in resources_in(document, at)]
        sites = [(one, site) for one in objects for site in self._resolve(one).sites]
        if len(sites) != 1:
            found = counted(len(sites), "pod spec")
            raise TolerationsError(f"{label(path)} holds {found}. Give one workload, or its labels")
        if not (selectors := selectors_for(sites[0][0], sites[0][1].labels)):
            raise TolerationsError(f"the pods of {label(path)} have no labels. Give them one")
        return selectors

    def _referenced_by(self, resource: Resource, pods: Pods) -> Referenced | None:
        if not (pods.workload_reference and (other := pods.workload_reference.referenced)):
            return None
        referenced = self._referenced(other)
        excluding = {scope for scope, _ in self._tree.exclusions(resource.construct_path or "")}
        calls = (scoped.call for scoped in referenced.calls.calls)
        return referenced._replace(
            excluded=[one for one in calls if self._tree.scope_of[one] in excluding]
        )

    def _plan_referenced(self, resource: Resource) -> Referenced:
        pods, patches = self._resolve(resource), ObjectPatches(resource)
        calls = _naming_a_site(pods, self._applicable(resource, pods)[0])
        self._write(patches, pods, calls, None)
        return Referenced(patches.resource, SiteCalls(pods, calls))

    def _resolve(self, resource: Resource, referenced: Referenced | None = None) -> Pods:
        def as_edited(reference: Reference) -> Reference:
            if not (referenced and reference.source):
                return reference
            fields = as_mapping(value_at(referenced.edited.data, reference.source))
            return reference._replace(fields=fields)

        return resolve(resource, self._kinds, self._object_index, as_edited)

    def _applicable(self, resource: Resource, pods: Pods) -> tuple[Calls, list[Call]]:
        is_daemon_set = bool(pods.sites) and all(site.is_daemon_set for site in pods.sites)
        words = {word for layer in pods.places() for word in layer.words} if self._has_sites else ()
        return applicable(self._tree, resource, words, is_daemon_set=is_daemon_set)

    def _refuse_hiding_other_values(
        self, resource: Resource, pods: Pods, patches: ObjectPatches
    ) -> None:
        for layer in pods.writable.values() if patches.edits else ():
            for name, value in patches.current(layer).fields.items():
                at = (*layer.location, name)
                is_changed = value != layer.fields.get(name)
                if is_changed and (why := other_source_of(resource, at, self._object_index)):
                    patches.refusals.append(why)

    def _note_sites(self, resource: Resource, pods: Pods, calls: Calls) -> None:
        if not self._has_sites or not (places := [layer.describe() for layer in pods.places()]):
            return
        for scope in self._tree.above(resource.construct_path or ""):
            self._diagnostics.sites_within[scope.scope_calls].append((resource, places))
        paths = pods.paths_named(word for scoped in calls for word in scoped.sites)
        for scoped in (one for one in calls if one.sites):
            self._diagnostics.record_match(scoped.call, resource, filter(paths.get, scoped.sites))

    def _note(
        self, resource: Resource, patches: ObjectPatches, calls: Calls, excluded: list[Call]
    ) -> None:
        diagnostics, path = self._diagnostics, resource.construct_path or ""
        for call, *_ in calls:
            diagnostics.record_match(call, resource)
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
        diagnostics.effective.update(patches.effective)


def _plan_claim(claim: Resource, calls: Calls) -> ObjectPatches:
    patches = ObjectPatches(claim)
    for at in ((*request, "tolerations") for request in device_requests(claim) if calls):
        if not isinstance(own := value_at(claim.data, at) or [], list):
            patches.refusals.append((at, not_a_list(own)))
            continue
        merged = merged_tolerations(own, calls)
        patches.note({}, calls, merged, is_daemon_set=False)
        if len(merged.tolerations) > max(len(own), MOST_DEVICE_TOLERATIONS):
            limit = f"past the limit of {MOST_DEVICE_TOLERATIONS}"
            patches.refusals.append((at, f"would grow {limit}. Tolerate a key for all its values."))
        elif merged.tolerations != own:
            patches.put(at, merged.tolerations)
    return patches


def _takes(pods: Pods, field: Field) -> bool:
    return any(pods.takes(layer, field, if_needed=True) for layer in pods.writable.values())


def _naming_a_site(pods: Pods, calls: Calls) -> Calls:
    """The calls, less those whose `sites=` names nothing here."""
    words = [word for scoped in calls for word in scoped.sites]
    paths = pods.paths_named(words) if words else {}
    return tuple(one for one in calls if not one.sites or any(map(paths.get, one.sites)))


def _needs_its_own_copy(reference: Reference, referenced: Referenced, calls: Calls) -> bool:
    """A KafkaNodePool with no template uses its Kafka's, until a call sets the two apart."""
    shared = {scoped.call for scoped in referenced.calls_at([reference.source or ()])}
    has_its_own_call = any(one.is_targeted and one.call not in shared for one in calls)
    return reference.is_copyable and bool(has_its_own_call or referenced.excluded)


def _label_of(resource: Resource) -> str:
    in_list = f" {resource.kind} {resource.name}" if resource.location else ""
    return label(resource.construct_path or "") + in_list
