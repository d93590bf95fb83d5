"""Checks as plain data, which the synth, `check` and the command all run in the same way."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from .._check.engine import Checker, check_rule
from .._check.examiner import Context
from .._check.report import Report
from .._check.reservations import Reservation
from .._check.workload import Located, Manifest
from .._documents.resource import Resource
from .._pools.combining import check_pools
from .._pools.pool import NodePool
from .._values.items import flatten_unordered
from .._workloads.registry import Kinds, PodPath
from .policies.admitting import context_of
from .tree import lineage_of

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
        return any((path, rule) in self.silences for path in paths)


class Handover(NamedTuple):
    """What an app gives the command."""

    resources: list[Resource]
    checks: dict[str, Check]
    """By the path of each `PlacementCheck`."""
    entries: Mapping[str, Any]
    """As a custom resources file has them."""
    pod_paths: list[PodPath]


class Judge:
    def __init__(self, checks: Sequence[Check], objects: Sequence[Located], kinds: Kinds) -> None:
        self._checks, self._kinds = checks, kinds
        self._resources = [resource for resource, _ in objects]
        self._context = cache(self._context_of)
        self.by_scope: dict[str, list[Located]] = {check.scope: [] for check in checks}
        self.unchecked: list[Located] = []
        for located in objects:
            scopes = self.by_scope.keys() & lineage_of(located[0].construct_path or "")
            for within in [self.by_scope[scope] for scope in scopes] or [self.unchecked]:
                within.append(located)

    def report(self, check: Check, track: _Track = lambda manifests, _total: manifests) -> Report:
        checker = Checker(check.pools, check.ignore, extended_resources=check.extended_resources)
        objects = self.by_scope[check.scope]
        manifests = checker.examine(objects, self._context(check.pools), check.reservations)
        return checker.report(track(manifests, len(objects)), check.is_silenced)

    def _context_of(self, pools: tuple[NodePool, ...]) -> Context:
        def is_for_them(policy: Resource) -> bool:
            clusters = clusters_of(policy, self._checks)
            return not clusters or pools in clusters

        # A workload may refer to an object outside the scope.
        return context_of(self._resources, self._kinds, is_for_them)


def clusters_of(policy: Resource, checks: Iterable[Check]) -> set[tuple[NodePool, ...]]:
    """One app may serve dev and prod, and only its checks tell which objects go where."""
    return {check.pools for check in checks if policy.is_within(check.scope)}
