"""An object and its pods, with all that the rules ask about them: faults, owners, reservations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple, TypeAlias

from .._manifests.parsed import Parsed
from .._manifests.resource import Document, Location, Resource, as_list, dig, value_at
from .._nodes.pool import NodePool, pool_named
from .._placement.cluster import Cluster
from .._placement.placement import Placement
from .._placement.pod import Pod
from .._podspec.entries import OWN, entries_of, toleration_entry
from .._podspec.spread import ROLLOUT
from .._values.errors import TolerationsError, show
from .._values.items import flatten_unordered
from .._values.normalized import NormalizedToleration
from .._values.requirement import Requirement
from .._values.syntax import check_namespace
from .._workloads.sites import Site

Located: TypeAlias = tuple[Resource, Parsed]

Identity: TypeAlias = tuple[str | None, str, str | None]


class Reservation(NamedTuple):
    pool: NodePool
    namespaces: Sequence[str]
    scopes: Sequence[str] = ()
    """The paths of constructs."""

    @property
    def owners(self) -> list[str]:
        scopes = (f"[{scope or 'app'}]" for scope in self.scopes)
        return [*(f"namespace {name}" for name in self.namespaces), *scopes]

    def admits(self, resource: Resource) -> bool:
        is_in_namespace = resource.namespace_or_default in self.namespaces
        return is_in_namespace or any(map(resource.is_within, self.scopes))


def read_reservations(reserved: object, pools: Sequence[NodePool]) -> list[Reservation]:
    if not isinstance(reserved, Mapping):
        raise TolerationsError(
            f'reserved={show(reserved)} is not a mapping. Write {{"gpu": ["ml"]}}.'
        )
    return [
        Reservation(
            pool_named(pool, pools), sorted(map(check_namespace, flatten_unordered(owners)))
        )
        for pool, owners in reserved.items()
    ]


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
    sites_argument: Sequence[str] | None
    """The `sites=` with which a call on the object gets to just these pods, if one can."""
    reserved_for_others: Sequence[Reservation]
    file: str | None
    has_namesake: bool
    """Whether another construct makes an object of its name, as for dev and for prod."""

    @property
    def pod(self) -> Pod:
        return self.placement.pod

    @property
    def site(self) -> Site:
        return self.placement.pod.site

    @property
    def site_path(self) -> str | None:
        return self.site.path

    @property
    def is_for_its_node(self) -> bool:
        """A DaemonSet, one of its pods or a static pod: it comes and goes with the node."""
        return self.pod.is_daemon_set or is_node_agent(self.resource)

    def origins(self) -> dict[str, str]:
        """Where each of its scheduling entries comes from. Empty unless an app made it."""
        known = self.resource.origins().get(self.site_path or "")
        entries = () if known is None else entries_of(self.site.spec)
        return {one: (known or {}).get(one, "a policy, or what it inherits") for one in entries}

    def calls_behind(self, tolerations: Iterable[NormalizedToleration]) -> list[tuple[str, str]]:
        """A finding's rows for the calls that added any of these."""
        origins = self.resource.origins().get(self.site_path or "", {})
        found = {one: origins.get(toleration_entry(one), OWN) for one in tolerations}
        return [("from", f"{call} adds {one}") for one, call in found.items() if call != OWN]

    @property
    def runs_to_completion(self) -> bool:
        policy = value_at(self.resource.data, (*self.site.own.location, "restartPolicy"))
        return self.resource.kind in ("Job", "CronJob") or policy in ("Never", "OnFailure")

    @property
    def pools(self) -> list[str]:
        """Where it fits or may fit."""
        return [pool.name for pool in self.placement.fitting_pools()]


class WorkloadIndex:
    """Finds the other workloads that one refers to, without a scan for each."""

    def __init__(self, workloads: Sequence[Workload], resources: Sequence[Resource]) -> None:
        self._workloads = workloads
        self._claims = {
            (one.namespace_or_default, one.name)
            for one in resources
            if one.kind == "PersistentVolumeClaim"
            if dig(one.data, "spec", "accessModes") == ["ReadWriteOnce"]
        }
        self._distinct = cache(lambda wanted: _distinct(self.with_labels(wanted)))

    def with_labels(self, wanted: Sequence[Requirement]) -> Iterator[Workload]:
        """Only those with the rarest of the wanted labels are looked at."""
        listing = (one for one in wanted if one.operator == "In")
        groups = ([self._by_label[key, value] for value in values] for key, _, values in listing)
        for workload in chain(
            *min(groups, key=lambda one: sum(map(len, one)), default=[self._workloads])
        ):
            if all(one.allows(workload.site.labels.get(one.key)) for one in wanted):
                yield workload

    def one_of_each_placement(self, wanted: Sequence[Requirement]) -> list[Workload]:
        """As `with_labels`, less those that have the namespace and the pools of an earlier one."""
        return self._distinct(tuple(wanted))

    def single_node_claims(self, workload: Workload) -> dict[str, list[Workload]]:
        """Those among the manifests that it mounts, each with the workloads that do."""
        return {
            name: self._by_claim[namespace, name] for namespace, name in self._mounted(workload)
        }

    def _mounted(self, workload: Workload) -> list[tuple[str, str]]:
        if not self._claims or (workload.site_path and workload.resource.group_kind != ROLLOUT):
            return []
        volumes = as_list(workload.site.own.fields.get("volumes"))
        names = (str(dig(volume, "persistentVolumeClaim", "claimName")) for volume in volumes)
        return [
            claim for name in names if (claim := (workload.pod.namespace, name)) in self._claims
        ]

    @cached_property
    def _by_claim(self) -> dict[tuple[str, str], list[Workload]]:
        by_claim = defaultdict(list)
        for workload in self._workloads:
            for claim in self._mounted(workload):
                by_claim[claim].append(workload)
        return defaultdict(list, {claim: _distinct(some) for claim, some in by_claim.items()})

    @cached_property
    def _by_label(self) -> dict[tuple[str, str], list[Workload]]:
        by_label = defaultdict(list)
        for workload in self._workloads:
            for key, value in workload.site.labels.items():
                by_label[key, str(value)].append(workload)
        return by_label


def _distinct(workloads: Iterable[Workload]) -> list[Workload]:
    distinct: dict[object, Workload] = {}
    for one in workloads:
        facts = one.pod.namespace, one.runs_to_completion, one.site.replicas == 0, *one.pools
        distinct.setdefault(facts, one)
    return list(distinct.values())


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


def identity(resource: Resource) -> Identity:
    return resource.namespace, resource.kind, resource.name


def is_node_agent(resource: Resource) -> bool:
    """A DaemonSet's pod, or a static pod, which its Node owns."""
    is_static = dig(resource.data, "metadata", "annotations", "kubernetes.io/config.mirror")
    kinds = (kind for _, kind, _ in _owners(resource))
    return resource.kind == "Pod" and (
        bool(is_static) or not {"DaemonSet", "Node"}.isdisjoint(kinds)
    )


def ancestors(resource: Resource, known: Mapping[Identity, Resource]) -> list[Identity]:
    """Its owners, their owners, and so on. In a circle of owners, none is above another."""
    found = list(_owners(resource))
    for owner in found:
        if owner in known:
            found += [above for above in _owners(known[owner]) if above not in found]
    return [] if identity(resource) in found else found


def _owners(resource: Resource) -> Iterator[Identity]:
    for owner in as_list(dig(resource.data, "metadata", "ownerReferences")):
        kind, name = str(dig(owner, "kind")), str(dig(owner, "name"))
        yield resource.namespace, kind, name
        # A listing often leaves out the ReplicaSets, which are named after their Deployment.
        suffix = f"-{dig(resource.data, 'metadata', 'labels', 'pod-template-hash')}"
        if kind == "ReplicaSet" and name.endswith(suffix):
            yield resource.namespace, "Deployment", name.removesuffix(suffix)
