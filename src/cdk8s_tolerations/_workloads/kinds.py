"""Which kinds hold pod specs. Objects are told apart by group and kind, never by their shape."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from .._documents.resource import Resource
from .components import Component, Operator
from .custom_resources import CUSTOM_RESOURCES
from .paths import PodPath, Site, Write

_TEMPLATE = PodPath("spec.template.spec")

BUILT_IN = {
    "Pod": PodPath("spec"),
    "PodTemplate": PodPath("template.spec"),
    "ReplicationController": _TEMPLATE,
    "Deployment": _TEMPLATE,
    "StatefulSet": _TEMPLATE,
    "DaemonSet": _TEMPLATE,
    "ReplicaSet": _TEMPLATE,
    "Job": _TEMPLATE,
    "CronJob": PodPath("spec.jobTemplate.spec.template.spec"),
}

_BARE_NAMES = {
    f"{group}/{kind}": kind
    for group, kinds in {
        "apps": ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"),
        "batch": ("Job", "CronJob"),
        "extensions": ("Deployment", "DaemonSet", "ReplicaSet"),
    }.items()
    for kind in kinds
}


def kind_name(group_kind: str) -> str:
    """A kind as `kinds=` names it: bare if it is built in, and `group/Kind` otherwise."""
    return _BARE_NAMES.get(group_kind, group_kind)


class Kinds:
    """The built-in kinds, the well-known custom resources, and those that an app teaches."""

    def __init__(self, taught: Iterable[tuple[str, PodPath]] = ()) -> None:
        self._taught: dict[str, list[PodPath]] = {}
        for kind, path in taught:
            self._taught.setdefault(kind, []).append(path)
        self.names = dict.fromkeys([*BUILT_IN, *CUSTOM_RESOURCES, *self._taught]).keys()

    def taught(self, resource: Resource) -> Sequence[PodPath]:
        return self._taught.get(resource.group_kind, ())

    def operator(self, resource: Resource) -> Operator | None:
        """What edits go by. An app that teaches a kind which 0.1 did not know keeps its own way."""
        operator = CUSTOM_RESOURCES.get(resource.group_kind)
        return None if operator and operator.is_new and self.taught(resource) else operator

    def is_new(self, resource: Resource) -> bool:
        """Whether 0.1 left this object alone, so that a synth may only warn of it."""
        operator = self.operator(resource)
        return operator is not None and operator.is_new

    def paths(self, resource: Resource) -> list[PodPath]:
        kind = kind_name(resource.group_kind)
        if kind in BUILT_IN:
            return [BUILT_IN[kind]]
        operator = self.operator(resource)
        return [*(operator.paths_in(resource.data) if operator else ()), *self.taught(resource)]

    def sites(self, resource: Resource) -> list[Site]:
        found = (site for path in self.paths(resource) for site in path.sites(resource.data))
        # Where two paths lead to one place, the app's own wins.
        return list({site.location: site for site in found}.values())

    def known_path(self, resource: Resource, site: Site) -> PodPath:
        """The library's own path to a site that the app taught, or else the site's."""
        operator = CUSTOM_RESOURCES.get(resource.group_kind)
        if operator and site.path in self.taught(resource):
            for path in reversed(operator.paths_in(resource.data)):
                if any(place.location == site.location for place in path.places(resource.data)):
                    return path
        return site.path

    def affinity_sites(self, resource: Resource) -> list[Site]:
        """As `sites`, but a taught one has its affinity where its operator is known to read it."""
        return [
            _with_affinity_of(self.known_path(resource, site), site)
            for site in self.sites(resource)
        ]


def _with_affinity_of(known: PodPath, site: Site) -> Site:
    # Teaching a place that the library would not touch at all is how an app asks for it.
    if known is site.path or known.tolerations is known.affinity is Write.NEVER:
        return site
    path = replace(
        site.path,
        affinity=known.affinity,
        node_affinity=known.node_affinity,
        merges_affinity=known.merges_affinity,
    )
    return replace(site, path=path)


def is_node_agent(resource: Resource, kinds: Kinds) -> bool:
    """A DaemonSet, or a custom resource whose first component is one."""
    operator = kinds.operator(resource)
    for path in operator.paths_in(resource.data) if operator else ():
        if isinstance(path, Component):
            for section, _ in path.sections(resource.data):
                return path.makes_daemon_set(section)
    return resource.kind == "DaemonSet"
