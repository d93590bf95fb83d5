"""From an object to its faults and its placed pods."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from .._manifests.parsed import Parsed
from .._manifests.resource import Location, Resource, as_list, dig, dotted, mappings_in, value_at
from .._placement.admission import Tolerations, contains
from .._placement.cluster import Cluster
from .._placement.fit import Refused, RejectionReason
from .._placement.placement import Placement
from .._placement.pod import Admission, Namespace, RuntimeClass, class_name
from .._placement.scheduler import Scheduler
from .._podspec.placeholders import placeholder_in, placeholder_reason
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
from .._workloads.claims import (
    CLAIM_KINDS,
    MOST_DEVICE_TOLERATIONS,
    check_device_toleration,
    device_requests,
    misplaced_in_claim,
)
from .._workloads.helm_values import scheduling_values
from .._workloads.names import ObjectIndex
from .._workloads.registry import Kinds
from .._workloads.resolve import resolve
from .._workloads.sites import Pods, Site
from .validation import GATED_FIELDS, misplaced_fields, selector_faults
from .workload import Fault, Located, Manifest, Reservation, Workload

_RUNTIME_CLASS = "node.k8s.io/RuntimeClass"


@dataclass
class Context:
    """What the cluster and the other manifests mean for any one object."""

    admission: Admission
    kinds: Kinds
    object_index: ObjectIndex
    with_policies: Callable[[Resource, Site], Site]
    reservations: Sequence[Reservation]

    def __post_init__(self) -> None:
        self.scheduler = Scheduler(self.admission.cluster)
        self.read_runtime_class = cache(_read_runtime_class)
        self.read_namespace = cache(Namespace.read)


class _Placed(NamedTuple):
    """One site's workload and faults, or why it is not placed."""

    workloads: Sequence[Workload] = ()
    toleration_faults: Sequence[Fault] = ()
    selector_faults: Sequence[Fault] = ()
    not_judged: Sequence[str] = ()


def examine(resource: Resource, source: Parsed, context: Context) -> Manifest:
    kind, cluster = kind_name(resource.group_kind), context.admission.cluster
    if kind == _RUNTIME_CLASS:
        return Manifest(resource, source, cluster, context.read_runtime_class(resource)[1])
    if not resource.is_manifest:
        return Manifest(resource, source, cluster)
    if kind in CLAIM_KINDS:
        faults, misplaced = _claim_faults(resource), misplaced_in_claim(resource)
        return Manifest(resource, source, cluster, faults, misplaced=misplaced)
    pods = resolve(resource, context.kinds, context.object_index)
    return (_built_in if kind in BUILT_IN else _custom_resource)(resource, source, pods, context)


def _built_in(resource: Resource, source: Parsed, pods: Pods, context: Context) -> Manifest:
    pod_spec = BUILT_IN[kind_name(resource.group_kind)]
    is_patch = not dig(resource.data, *pod_spec, "containers")
    placed = _Placed()
    if pods.sites:
        placed = _place((resource, source), pods, pods.sites[0], (), context, is_patch=is_patch)
    not_judged = list(placed.not_judged)
    if is_patch:
        where = dotted((*pod_spec, "containers"))
        not_judged.insert(0, f"It has no {where}, so it is taken for a patch.")
    is_valid = not (not_judged or placed.toleration_faults or placed.selector_faults)
    return Manifest(
        resource,
        source,
        context.admission.cluster,
        placed.toleration_faults,
        placed.selector_faults,
        misplaced_fields(resource.data, pod_spec, is_valid=is_valid),
        placed.workloads,
        is_patch,
        not_judged,
    )


def _custom_resource(resource: Resource, source: Parsed, pods: Pods, context: Context) -> Manifest:
    site_names = pods.site_names()
    placed = [
        _place((resource, source), pods, site, _sites_argument(pods, site, site_names), context)
        for site in pods.sites
        if not site.not_judged
    ]
    # It can hold a list where no pods are, or where the list is overridden.
    in_any_list = [
        fault
        for layer in pods.writable.values()
        for fault in _read(layer.fields, layer.location, pods.refused_operators)[1]
    ]
    in_one_site = next(filter(None, (one.toleration_faults for one in placed)), ())
    return Manifest(
        resource,
        source,
        context.admission.cluster,
        in_any_list or in_one_site,
        [fault for one in placed for fault in one.selector_faults],
        workloads=[workload for one in placed for workload in one.workloads],
        not_judged=[*pods.not_judged, *(why for one in placed for why in one.not_judged)],
        helm_values=[] if pods.sites else scheduling_values(resource),
    )


def _place(  # noqa: PLR0913
    located: Located,
    pods: Pods,
    written: Site,
    sites_argument: Sequence[str] | None,
    context: Context,
    *,
    is_patch: bool = False,
) -> _Placed:
    resource, source = located
    site, find = context.with_policies(resource, written), context.object_index.find
    name = class_name(site.spec)
    its_class = find(resource, _RUNTIME_CLASS, None, name) if name else None
    runtime_class = context.read_runtime_class(its_class)[0] if its_class else None
    found = None if is_patch else find(resource, "Namespace", None, resource.namespace_or_default)
    namespace = context.read_namespace(found) if found else None

    holder = site.tolerations_layer
    own, faults = _read(site.spec, holder.location, pods.refused_operators)
    pod = context.admission.admit(resource, site, own, runtime_class, namespace)
    added = [its_class.data.get("scheduling")] if its_class else []
    if pod.requests.unreadable:
        added += [one["resources"] for _, one in mappings_in(dict(site.spec), "resources")]
    if found and namespace:
        added += [dig(found.data, "metadata", "annotations", key) for key in namespace.unreadable]
        added += namespace.invalid_defaults
    bad_selectors = [] if is_patch else _selector_faults(site)
    listed = site.spec.get("tolerations") or []
    is_valid = not (is_patch or site.path or bad_selectors or faults) and len(own) == len(listed)
    if why := placeholder_reason(site.spec, *added, is_valid=is_valid):
        pods_of = f"The pods of {site.path}" if site.path else "Its pods"
        not_judged = [f"{pods_of} are not placed, because {why}."]
        return _Placed(toleration_faults=() if site.path else faults, not_judged=not_judged)
    if runtime_class and resource.group_kind == "Pod":
        faults = [fault for fault in faults if not _is_merged_away(fault, runtime_class)]
    if site.merge_fault:
        faults = [Fault((*site.own.location, "tolerations"), site.merge_fault)]

    if faults or any(fault.is_certain for fault in bad_selectors):
        pod.refusal = Refused(RejectionReason.TOLERATIONS if faults else RejectionReason.SELECTOR)
    workload = Workload(
        resource,
        Placement(pod, Scheduler(Cluster([])) if is_patch else context.scheduler),
        sites_argument,
        [one for one in context.reservations if not is_patch and not one.admits(resource)],
        source.name,
        bool(resource.construct_path) and context.object_index.has_namesake(resource),
    )
    is_own_list = site.merge_fault or not holder.reference  # else the referenced object reports it
    return _Placed([workload], faults if is_own_list else (), bad_selectors)


def _claim_faults(claim: Resource) -> list[Fault]:
    faults = []
    for at in device_requests(claim):
        holder = value_at(claim.data, at)
        faults += _read(holder, at, read=check_device_toleration)[1]
        if len(as_list(holder.get("tolerations"))) > MOST_DEVICE_TOLERATIONS:
            # The API says so, but the server of 1.34 does not hold a claim to it.
            reason = f"A request may have {MOST_DEVICE_TOLERATIONS} tolerations. Drop some."
            faults.append(Fault((*at, "tolerations"), reason, is_certain=False))
    return faults


def _sites_argument(pods: Pods, site: Site, site_names: Mapping[Site, str]) -> Sequence[str] | None:
    if len(pods.sites) == 1:
        return () if site.path is None or pods.is_editable(site) else None
    return [site_names[site]] if site in site_names else None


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
    holder: Mapping[str, Any],
    at: Location,
    refused_operators: Sequence[str] = (),
    read: Callable[[object], NormalizedToleration] = read_toleration,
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
            tolerations.append(check_operator(read(item), refused_operators))
        except TolerationsError as error:
            if not placeholder_in(item):
                faults.append(Fault((*at, "tolerations", index), str(error), item))
    return tolerations, faults
