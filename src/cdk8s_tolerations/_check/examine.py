"""From an object to its faults and its placed pods."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from .._manifests.parsed import Parsed
from .._manifests.resource import Location, Resource, dig, dotted
from .._placement.admission import Tolerations, contains
from .._placement.cluster import Cluster
from .._placement.fit import Objection, Refused
from .._placement.placement import Placement
from .._placement.pod import Admission, Namespace, RuntimeClass, class_name
from .._placement.scheduler import Scheduler
from .._podspec.placeholders import placeholder_in, why_unsettled
from .._podspec.selection import AFFINITIES
from .._values.errors import TolerationsError
from .._values.normalized import (
    TEXT_FIELDS,
    NormalizedToleration,
    check_operator,
    not_a_list,
    read_toleration,
)
from .._workloads.built_in import BUILT_IN, kind_name
from .._workloads.helm_values import scheduling_values
from .._workloads.names import Neighbours
from .._workloads.registry import Kinds
from .._workloads.resolve import resolve
from .._workloads.sites import Pods, Site
from .validation import GATED_FIELDS, misplaced_fields, selector_faults
from .workload import Fault, Manifest, Reservation, Workload

_RUNTIME_CLASS = "node.k8s.io/RuntimeClass"


class Context(NamedTuple):
    """What all of the manifests mean for any one of them."""

    kinds: Kinds
    neighbours: Neighbours
    with_our_policies: Callable[[Resource, Site], Site]


class Examiner:
    def __init__(
        self,
        admission: Admission,
        context: Context,
        reservations: Sequence[Reservation],
    ) -> None:
        self._reservations = reservations
        self._admission, self._context, self._neighbours = admission, context, context.neighbours
        self._scheduler, self._no_pools = Scheduler(admission.cluster), Scheduler(Cluster([]))
        self._runtime_class = cache(_read_runtime_class)
        self._namespace = cache(Namespace.read)

    def examine(self, resource: Resource, source: Parsed) -> Manifest:
        kind, cluster = kind_name(resource.group_kind), self._admission.cluster
        if kind == _RUNTIME_CLASS:
            return Manifest(resource, source, cluster, self._runtime_class(resource)[1])
        pods = resolve(resource, self._context.kinds, self._neighbours)
        manifest = Manifest(resource, source, cluster, not_judged=pods.not_judged)
        if not resource.is_manifest:
            return manifest
        if kind in BUILT_IN:
            manifest.is_patch = not dig(resource.data, *BUILT_IN[kind], "containers")
            if manifest.is_patch:
                where = dotted((*BUILT_IN[kind], "containers"))
                manifest.not_judged = [f"It has no {where}, so it is taken for a patch."]
        else:
            manifest.helm_values = [] if pods.sites else scheduling_values(resource)
            # A custom resource can hold a list where no pods are, or where it is overridden.
            manifest.toleration_faults = [
                fault
                for layer in pods.writable.values()
                for fault in _read(layer.fields, layer.location, pods.refused_operators)[1]
            ]
        reserved = [
            reservation for reservation in self._reservations if not reservation.admits(resource)
        ]
        aims = {} if kind in BUILT_IN else pods.aims()
        has_namesake = bool(resource.construct_path) and self._neighbours.has_namesake(resource)
        workloads = []
        for written in (site for site in pods.sites if not site.not_judged):
            site = self._context.with_our_policies(resource, written)
            if placement := self._place(manifest, site, pods):
                aim, kept_from = _aim(pods, written, aims), [] if manifest.is_patch else reserved
                workloads.append(
                    Workload(resource, placement, aim, kept_from, source.name, has_namesake)
                )
        manifest.workloads = workloads
        if kind in BUILT_IN:
            is_valid = not (
                manifest.not_judged or manifest.toleration_faults or manifest.selector_faults
            )
            manifest.misplaced = misplaced_fields(resource.data, BUILT_IN[kind], is_valid=is_valid)
        return manifest

    def _place(self, manifest: Manifest, site: Site, pods: Pods) -> Placement | None:
        """Also notes in the manifest the site's faults, or why it is not placed."""
        resource, name = manifest.resource, class_name(site.spec)
        its_class = self._neighbours.find(resource, _RUNTIME_CLASS, None, name) if name else None
        runtime_class = self._runtime_class(its_class)[0] if its_class else None
        found = self._neighbours.find(resource, "Namespace", None, resource.namespace_or_default)
        namespace = self._namespace(found) if found and not manifest.is_patch else None

        holder = site.tolerations_layer
        own, faults = _read(site.spec, holder.location, pods.refused_operators)
        added = [its_class.data.get("scheduling")] if its_class else []
        if found and namespace:
            added += [
                dig(found.data, "metadata", "annotations", key) for key in namespace.unreadable
            ]
            added += namespace.invalid_defaults
        if why := why_unsettled(site.spec, *added):
            pods_of = f"The pods of {site.path}" if site.path else "Its pods"
            manifest.not_judged = [
                *manifest.not_judged,
                f"{pods_of} are not placed, because {why}.",
            ]
            if not site.path:  # a custom resource's lists have been read already
                manifest.toleration_faults = faults
            return None
        if runtime_class and resource.group_kind == "Pod":
            faults = [fault for fault in faults if not _is_merged_away(fault, runtime_class)]
        pod = self._admission.admit(resource, site, own, runtime_class, namespace)
        if bad_selectors := [] if manifest.is_patch else _selector_faults(site):
            manifest.selector_faults = [*manifest.selector_faults, *bad_selectors]
            if any(fault.is_certain for fault in bad_selectors):
                pod.refusal = Refused(Objection.SELECTOR)
        if site.merge_fault:
            faults = [Fault((*site.own.location, "tolerations"), site.merge_fault)]
        if faults:
            if site.merge_fault or not holder.lent_by:  # or the lender is told of them
                manifest.toleration_faults = manifest.toleration_faults or faults
            pod.refusal = Refused(Objection.TOLERATIONS)
        return Placement(pod, self._no_pools if manifest.is_patch else self._scheduler)


def _aim(pods: Pods, site: Site, aims: Mapping[Site, str]) -> Sequence[str] | None:
    if len(pods.sites) == 1:
        return () if site.path is None or pods.is_editable(site) else None
    return [aims[site]] if site in aims else None


def _selector_faults(site: Site) -> list[Fault]:
    if not site.path:
        return [
            Fault(site.own.location + at, why, is_certain=GATED_FIELDS.isdisjoint(at))
            for at, why in selector_faults(site.spec)
        ]
    # An operator may keep fields of its own in the affinity, and complete a rule on other pods.
    affinity = {field: dig(site.spec.get("affinity"), field) for field in AFFINITIES}
    return [
        Fault(at, why, site=site, is_certain="nodeSelector" in at or "nodeAffinity" in at)
        for at, why in selector_faults({**site.spec, "affinity": affinity})
    ]


def _is_merged_away(fault: Fault, runtime_class: RuntimeClass) -> bool:
    """A Pod is validated after admission, where its RuntimeClass can drop a bad toleration."""
    written: Any = fault.written
    if not isinstance(written, dict):
        return False
    decodes = all(name in TEXT_FIELDS and type(value) is str for name, value in written.items())
    added = runtime_class.tolerations or ()
    return decodes and any(
        contains(toleration, NormalizedToleration.of(written)) for toleration in added
    )


def _read_runtime_class(resource: Resource) -> tuple[RuntimeClass, list[Fault]]:
    scheduling, overhead = resource.data.get("scheduling"), resource.data.get("overhead")
    if not isinstance(scheduling, dict):
        return RuntimeClass(None, None, overhead), []
    tolerations, faults = _read(scheduling, ("scheduling",))
    seen = set()
    for toleration in tolerations:
        if (untimed := toleration._replace(seconds=None)) in seen:
            reason = f"{untimed} stands twice, which a RuntimeClass does not allow. Keep one."
            faults.append(Fault(("scheduling", "tolerations"), reason))
        seen.add(untimed)
    return RuntimeClass(tolerations, scheduling.get("nodeSelector"), overhead), faults


def _read(
    holder: Mapping[str, Any], at: Location, refused_operators: Sequence[str] = ()
) -> tuple[Tolerations, list[Fault]]:
    """The valid tolerations in a mapping, and the faults of the rest."""
    written = holder.get("tolerations")
    if written is None or (isinstance(written, str) and placeholder_in(written)):
        return [], []
    if not isinstance(written, list):
        return [], [Fault((*at, "tolerations"), not_a_list(written))]
    tolerations, faults = [], []
    for index, item in enumerate(written):
        try:
            tolerations.append(check_operator(read_toleration(item), refused_operators))
        except TolerationsError as error:
            if not placeholder_in(item):
                faults.append(Fault((*at, "tolerations", index), str(error), item))
    return tolerations, faults
