"""Checks as plain data, which the synth, `check` and the command all run in the same way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import starmap
from typing import Any, NamedTuple

from .._manifests.resource import Resource
from .._nodes.pool import NodePool
from .._placement.cluster import Cluster
from .._placement.pod import Admission
from .._policy.admission import context_of
from .._pools.combining import check_pools
from .._scheduling.tree import lineage_of
from .._values.items import flatten_unordered
from .._workloads.neighbours import Neighbours
from .._workloads.registry import Kinds, PodPath
from .._workloads.resolve import resolve
from .examine import Context, Examiner
from .findings import NotJudged
from .report import Report
from .reservations import Reservation
from .run import check_rule, report_on
from .workload import Located, Manifest

_Track = Callable[[Iterator[Manifest], int], Iterable[Manifest]]


class Check(NamedTuple):
    pools: tuple[NodePool, ...] = ()
    ignore: tuple[str, ...] = ()
    extended_resources: bool = False
    reservations: Sequence[Reservation] = ()
    scope: str = ""
    """The path of the construct that it checks."""
    silences: frozenset[tuple[str, str]] = frozenset()
    """The path of a construct, and a rule that is ignored within it."""

    @staticmethod
    def of(pools: object, ignore: object, *, extended_resources: bool) -> "Check":
        """Raises for a bad pool or rule."""
        checked = tuple(check_pools(pools))
        return Check(checked, tuple(map(check_rule, flatten_unordered(ignore))), extended_resources)

    def is_silenced(self, resource: Resource, rule: str) -> bool:
        paths = lineage_of(resource.construct_path or "")
        return rule in self.ignore or any((path, rule) in self.silences for path in paths)


class Handover(NamedTuple):
    """What an app gives the command."""

    resources: list[Resource]
    checks: dict[str, Check]
    """By the path of each `PlacementCheck`."""
    entries: dict[str, Any]
    """As a custom resources file has them."""
    pod_paths: list[PodPath]


class Judge:
    def __init__(self, checks: Sequence[Check], objects: Sequence[Located], kinds: Kinds) -> None:
        self._checks, self._kinds = checks, kinds
        self._resources = [resource for resource, _ in objects]
        self._context = cache(self._context_of)
        self.by_scope: dict[str, list[Located]] = {check.scope: [] for check in checks}
        self._unchecked: list[Resource] = []
        for located in objects:
            scopes = self.by_scope.keys() & lineage_of(located[0].construct_path or "")
            for scope in scopes:
                self.by_scope[scope].append(located)
            if not scopes:
                self._unchecked.append(located[0])

    def report(
        self,
        check: Check,
        pools: Sequence[NodePool] | None = None,
        track: _Track = lambda manifests, _total: manifests,
    ) -> Report:
        """`diff` gives `pools`: those of the check, with what the other state knows of them."""
        admission = Admission(
            Cluster(check.pools if pools is None else pools), check.extended_resources
        )
        examiner = Examiner(admission, self._context(check.pools), check.reservations)
        objects = self.by_scope[check.scope]
        manifests = track(starmap(examiner.examine, objects), len(objects))
        return report_on(manifests, admission.cluster, check.is_silenced)

    def outside_every_check(self) -> dict[Resource, NotJudged]:
        neighbours = Neighbours(self._resources)
        return {
            one: NotJudged(one.kind, one.namespace, one.name, "No PlacementCheck has it in scope.")
            for one in self._unchecked
            if (pods := resolve(one, self._kinds, neighbours)).sites or pods.not_judged
        }

    def _context_of(self, pools: tuple[NodePool, ...]) -> Context:
        def is_for_them(policy: Resource) -> bool:
            clusters = clusters_of(policy, self._checks)
            return not clusters or pools in clusters

        # A workload may refer to an object outside the scope.
        return context_of(self._resources, self._kinds, is_for_them)


def clusters_of(policy: Resource, checks: Iterable[Check]) -> set[tuple[NodePool, ...]]:
    """One app may serve dev and prod, and only its checks tell which objects go where."""
    return {check.pools for check in checks if policy.is_within(check.scope)}
