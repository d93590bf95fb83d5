"""From an object to its faults and its placed pods."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

from .._documents.parsed import Parsed
from .._documents.resource import Location, Resource, dig
from .._placement.admission import Tolerations, contains
from .._placement.cluster import Cluster
from .._placement.fit import Objection, Refused
from .._placement.namespace import Namespace
from .._placement.placement import Placement
from .._placement.pod import Admission, RuntimeClass, class_name
from .._placement.scheduler import Scheduler
from .._podspec.misplaced import misplaced_fields
from .._podspec.selector_faults import selector_faults
from .._values.errors import TolerationsError
from .._values.normalized import TEXT_FIELDS, NormalizedToleration, not_a_list, read_toleration
from .._workloads.kinds import BUILT_IN, Kinds, kind_name
from .._workloads.pod_sites import POD_SPECS, Find, PodSite, pod_sites
from .neighbours import Neighbours
from .reservations import Reservation
from .workload import Fault, Manifest, Workload

_RUNTIME_CLASS = "node.k8s.io/RuntimeClass"


class Examiner:
    def __init__(
        self,
        admission: Admission,
        kinds: Kinds,
        neighbours: Neighbours,
        reservations: Sequence[Reservation],
    ) -> None:
        self._reservations = reservations
        self._admission, self._kinds, self._neighbours = admission, kinds, neighbours
        self._scheduler, self._no_pools = Scheduler(admission.cluster), Scheduler(Cluster([]))
        self._runtime_class = cache(_read_runtime_class)
        self._namespace = cache(Namespace.read)

    def examine(self, resource: Resource, source: Parsed) -> Manifest:
        kind = kind_name(resource.group_kind)
        if kind == _RUNTIME_CLASS:
            return Manifest(resource, source, self._runtime_class(resource)[1])
        find = partial(self._neighbours.find, (resource, source))
        sites, not_judged = pod_sites(resource, self._kinds, find)
        manifest = Manifest(resource, source, not_judged=not_judged)
        if not resource.is_manifest:
            return manifest
        if kind in BUILT_IN:
            manifest.is_patch = bool(sites) and not sites[0].spec.get("containers")
        else:
            # A custom resource can hold a list where no pods are, or where it is overridden.
            written = (_read(site.fields, site.location)[1] for site in self._kinds.sites(resource))
            manifest.toleration_faults = [fault for faults in written for fault in faults]
        reserved = [
            reservation for reservation in self._reservations if not reservation.admits(resource)
        ]
        reserved = [] if manifest.is_patch else reserved
        manifest.workloads = [
            Workload(resource, self._place(manifest, site, find), len(sites) == 1, reserved)
            for site in sites
        ]
        if kind in BUILT_IN:
            is_valid = not (
                manifest.is_patch or manifest.toleration_faults or manifest.selector_faults
            )
            manifest.misplaced = misplaced_fields(resource.data, POD_SPECS[kind], is_valid=is_valid)
        return manifest

    def _place(self, manifest: Manifest, site: PodSite, find: Find) -> Placement:
        """Also notes the site's faults in the manifest."""
        resource, name = manifest.resource, class_name(site.spec)
        found = find(_RUNTIME_CLASS, None, name) if name else None
        runtime_class = self._runtime_class(found)[0] if found else None
        found = find("Namespace", None, resource.namespace_or_default)
        namespace = self._namespace(found) if found else None

        own, faults = _read(site.spec, site.tolerations_at)
        if runtime_class and resource.group_kind == "Pod":
            faults = [fault for fault in faults if not _is_merged_away(fault, runtime_class)]
        namespace = None if manifest.is_patch else namespace
        pod = self._admission.admit(resource, site, own, runtime_class, namespace)
        if bad_selectors := [] if manifest.is_patch else _selector_faults(site):
            manifest.selector_faults = [*manifest.selector_faults, *bad_selectors]
            pod.refusal = Refused(Objection.SELECTOR)
        if faults:
            if not site.defined_in:  # or the object that lends the site is told of them
                manifest.toleration_faults = manifest.toleration_faults or faults
            pod.refusal = Refused(Objection.TOLERATIONS)
        return Placement(pod, self._no_pools if manifest.is_patch else self._scheduler)


def _selector_faults(site: PodSite) -> list[Fault]:
    if not site.path:
        return [Fault(site.tolerations_at + at, why) for at, why in selector_faults(site.spec)]
    # An operator may keep fields of its own beside the node affinity.
    affinity = {"nodeAffinity": dig(site.spec.get("affinity"), "nodeAffinity")}
    faults = selector_faults({"nodeSelector": site.spec.get("nodeSelector"), "affinity": affinity})
    return [Fault(at, why, site=site) for at, why in faults]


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


def _read(holder: Mapping[str, Any], at: Location) -> tuple[Tolerations, list[Fault]]:
    """The valid tolerations in a mapping, and the faults of the rest."""
    written = holder.get("tolerations")
    if written is None:
        return [], []
    if not isinstance(written, list):
        return [], [Fault((*at, "tolerations"), not_a_list(written))]
    tolerations, faults = [], []
    for index, item in enumerate(written):
        try:
            tolerations.append(read_toleration(item))
        except TolerationsError as error:
            faults.append(Fault((*at, "tolerations", index), str(error), item))
    return tolerations, faults
