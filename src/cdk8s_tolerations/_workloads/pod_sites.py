"""The pods that an object makes, each site with all that it inherits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

from .._documents.resource import Location, Resource, dig, dotted, mappings_in
from .._values.errors import show
from .components import Component, Document, Operator, Paths, Reference, count, pods_of_job
from .custom_resources import CUSTOM_RESOURCES
from .inheritance import blended, laid_under, layers_of, places, pod_fields
from .kinds import BUILT_IN, Kinds, kind_name
from .paths import Site, follow
from .reach import is_reached
from .unknown_kinds import why_unknown

Find: TypeAlias = Callable[[str, str | None, str], Resource | None]
"""Looks up another object of the manifests by `group/Kind`, namespace and name."""

POD_SPECS = {kind: tuple(path.text.split(".")) for kind, path in BUILT_IN.items()}
_NO_SITE = "It has no pod template where its kind keeps one."


@dataclass(slots=True)
class PodSite:
    path: str | None
    """The dotted path, or `None` for a built-in kind."""
    spec: Mapping[str, Any]
    """In the shape of a PodSpec, with what the site inherits. It shares values with the object."""
    labels: Mapping[str, Any]
    replicas: int | None
    """How many pods run at once, where the object says."""
    is_daemon_set: bool
    is_exact: bool
    """Whether the pods get these fields as they stand."""
    tolerations_at: Location
    """The mapping for a toleration that is for just this site. A new list there may replace an
    inherited one, so it should start as `spec["tolerations"]`."""
    is_editable: bool
    """Whether a `Scheduling.tolerate` that is aimed at this object would reach these pods."""
    defined_in: Resource | None = None
    """The object that `tolerations_at` is in, where the site is borrowed from another."""
    annotations: Mapping[str, Any] = field(default_factory=dict)
    """The pods', for a built-in kind."""


class Pods(NamedTuple):
    sites: list[PodSite]
    not_judged: list[str]
    """Why some of the object's pods are not among the sites, each in a sentence."""


def pod_sites(resource: Resource, kinds: Kinds, find: Find) -> Pods:
    if not resource.is_manifest:
        return Pods([], [])
    kind = kind_name(resource.group_kind)
    if kind in BUILT_IN:
        return Pods(_built_in(kind, resource.data), [])
    operator, taught = CUSTOM_RESOURCES.get(kind), kinds.taught(resource)
    if not operator and not taught:
        unknown = why_unknown(resource)
        return Pods([], [unknown[0]] if unknown else [])

    writable = {site.location: site for site in kinds.sites(resource)}
    pods = _known(resource, operator, writable, find) if operator else Pods([], [])
    if taught:
        pods.sites.extend(_taught(resource, operator, taught))
        if pods.sites and _NO_SITE in pods.not_judged:
            pods.not_judged.remove(_NO_SITE)
        if not operator and not pods.sites:
            pods.not_judged.append("No path from add_pod_path() leads anywhere in it.")
    return pods


def _built_in(kind: str, data: Document) -> list[PodSite]:
    location = POD_SPECS[kind]
    template = dig(data, *location[:-1])
    spec = dig(template, "spec")
    if not isinstance(spec, dict):
        return []
    if kind == "Pod":
        replicas: int | None = 1
    elif kind in ("Job", "CronJob"):
        replicas = pods_of_job(dig(data, *location[:-2]))
    elif kind in ("DaemonSet", "PodTemplate"):
        replicas = None
    else:
        replicas = count(data["spec"].get("replicas"))
    site = PodSite(
        path=None,
        spec=spec,
        labels=_mapping(dig(template, "metadata", "labels")),
        replicas=replicas,
        is_daemon_set=kind == "DaemonSet",
        is_exact=True,
        tolerations_at=location,
        is_editable=True,
        annotations=_mapping(dig(template, "metadata", "annotations")),
    )
    return [site]


def _taught(resource: Resource, operator: Operator | None, taught: Paths) -> list[PodSite]:
    """The sites that only the app knows. Nothing is known of what their operator does."""
    data = resource.data
    known_paths = operator.paths_in(data) if operator else ()
    known = {site.location for path in known_paths for site in path.places(data)}
    found = {site.location: site for path in taught for site in path.sites(data)}
    sites = []
    for location, site in found.items():
        if location not in known:
            spec = pod_fields(site, data)
            sites.append(
                PodSite(
                    path=dotted(location),
                    labels=_mapping(spec.pop("labels", None)),
                    spec=spec,
                    replicas=None,
                    is_daemon_set=resource.kind == "DaemonSet",
                    is_exact=False,
                    tolerations_at=location,
                    is_editable=True,
                )
            )
    return sites


def _known(
    resource: Resource, operator: Operator, writable: Mapping[Location, Site], find: Find
) -> Pods:
    document, sites, reasons = resource.data, [], []
    reference = operator.reference(document)
    lender = _look_up(reference, resource.namespace, find) if reference else None
    if reference and lender:
        borrowed = _mapping(dig(lender.data, *reference.source.split(".")))
        document = laid_under(document, reference.target.split("."), borrowed)
    elif reference:
        reasons.append(_missing(reference))

    components = [path for path in operator.paths_in(document) if isinstance(path, Component)]
    sections = [(part, *found) for part in components for found in part.sections(document)]
    for component, section, site in sections:
        if not component.runs(section):
            continue
        if reference and not lender and component.depends_on(reference.target):
            continue
        if not site:
            reasons.append(f"It has no pod template at {component.text.replace('?', '')}.")
            continue
        pods = _pod_site(component, section, site, document, writable)
        pods = replace(pods, is_exact=pods.is_exact and operator.is_exact)
        if why := component.not_judged or _why_unsettled(pods):
            reasons.append(f"The pods of {pods.path} are not placed, because {why}.")
        elif reference and lender:
            sites.append(_with_lender(pods, reference, lender))
        else:
            sites.append(pods)
    if not sections and not reasons and (components or lender):
        reasons.append(_NO_SITE)
    return Pods(sites, list(dict.fromkeys(reasons)))


def _pod_site(
    component: Component,
    section: Document,
    site: Site,
    document: Document,
    writable: Mapping[Location, Site],
) -> PodSite:
    spec = pod_fields(site, document)
    overrides = places(component.overridden_by, document)
    for layer, blend in overrides:
        spec = blended(spec, pod_fields(layer, document), blend)
    for layer, blend in places(component.inherits, document):
        spec = blended(pod_fields(layer, document), spec, blend)
    labels = _mapping(spec.pop("labels", None))

    is_exact = component.is_certain
    if resources := component.resources_in(section):
        # Containers beside them may patch the operator's own or add to them, and we cannot tell.
        is_exact &= not any(stated for _, stated in follow(spec, "containers.*.resources"))
        spec["containers"] = [{"name": "main", "resources": stated} for stated in resources]
        spec.pop("resources", None)

    with_list = [layer for layer, _ in overrides if layer.fields.get("tolerations")]
    return PodSite(
        path=dotted(site.location),
        spec=spec,
        labels=labels,
        replicas=component.replicas_in(section),
        is_daemon_set=component.makes_daemon_set(section),
        is_exact=is_exact,
        tolerations_at=(with_list[-1] if with_list else site).location,
        is_editable=is_reached(layers_of(component, site, document), writable),
    )


def _why_unsettled(pods: PodSite) -> str | None:
    """Argo, Tekton and KServe fill in `{{...}}` or `$(...)`, which no label or taint can hold."""
    if pods.is_exact:
        return None
    fields = {name: pods.spec.get(name) for name in ("tolerations", "nodeSelector", "affinity")}
    for _, mapping in mappings_in(fields):
        values = mapping.get("values")
        for text in (*mapping, *mapping.values(), *(values if isinstance(values, list) else ())):
            if isinstance(text, str) and ("{{" in text or "$(" in text):
                return f"{show(text)} is filled in at run time"
    return None


def _look_up(reference: Reference, namespace: str | None, find: Find) -> Resource | None:
    if not isinstance(reference.name, str):
        return None
    for kind in reference.kinds:
        # A cdk8s chart writes its namespace on cluster-scoped objects too.
        for scope in (None, namespace) if "/Cluster" in kind else (namespace,):
            if found := find(kind, scope, reference.name):
                return found
    return None


def _missing(reference: Reference) -> str:
    kind = " or ".join(kind.rpartition("/")[2] for kind in reference.kinds)
    if not isinstance(reference.name, str):
        return f"Its pods inherit from a {kind} that it does not name."
    return (
        f"Its pods inherit from the {kind} {show(reference.name)}, which is not in the manifests."
    )


def _with_lender(pods: PodSite, reference: Reference, lender: Resource) -> PodSite:
    """A borrowed site takes its tolerations in the object that lends it."""
    target, location = tuple(reference.target.split(".")), pods.tolerations_at
    if location[: len(target)] != target:
        return pods
    in_lender = (*reference.source.split("."), *location[len(target) :])
    return replace(pods, tolerations_at=in_lender, defined_in=lender)


def _mapping(value: object) -> Document:
    return value if isinstance(value, dict) else {}
