"""An object and its pods, with everything about them that the rules ask."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from .._manifests.parsed import Parsed
from .._manifests.resource import Document, Location, Resource
from .._placement.cluster import Cluster
from .._placement.placement import Placement
from .._workloads.sites import Site
from .owners import is_node_agent
from .reservations import Reservation

Located: TypeAlias = tuple[Resource, Parsed]


class Fault(NamedTuple):
    """Something that the API server would refuse."""

    location: Location
    reason: str
    written: object = None
    site: Site | None = None
    """Set where `location` is within the site of a custom resource."""
    is_certain: bool = True
    """Otherwise a feature gate or an operator may make up for it, and the pods are still placed."""


@dataclass(eq=False, slots=True)
class Workload:
    """The pods of one site: a built-in kind's pod spec, or one role of a custom resource."""

    resource: Resource
    placement: Placement
    aim: Sequence[str] | None
    """The `sites=` with which a call on the object gets to just these pods, if one can."""
    reserved_for_others: Sequence[Reservation]
    file: str | None
    has_namesake: bool
    """Whether another construct makes an object of its name, as for dev and for prod."""

    @property
    def site(self) -> str | None:
        return self.placement.pod.site.path

    @property
    def is_for_its_node(self) -> bool:
        """A DaemonSet, one of its pods or a static pod: it comes and goes with the node."""
        return self.placement.pod.is_daemon_set or is_node_agent(self.resource)

    @property
    def pools(self) -> list[str]:
        """Where it fits or may fit."""
        return [pool.name for pool in self.placement.fitting_pools()]


@dataclass(eq=False, slots=True)
class Manifest:
    resource: Resource
    source: Parsed
    cluster: Cluster
    toleration_faults: Sequence[Fault] = ()
    selector_faults: Sequence[Fault] = ()
    misplaced: Sequence[tuple[Location, Location]] = ()
    workloads: Sequence[Workload] = ()
    is_patch: bool = False
    """A built-in kind with no containers only amends another object, and is on no pool."""
    not_judged: Sequence[str] = ()
    helm_values: Sequence[tuple[Location, Document]] = ()
    """The mappings in a release's values that have a `nodeSelector` or `tolerations`."""
