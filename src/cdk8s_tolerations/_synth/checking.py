"""Runs each `PlacementCheck`. An app that has none loads neither this nor `_check`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from .._check.engine import Checker, check_rule
from .._check.report import Report
from .._check.reservations import Reservation, check_namespace
from .._documents.parsed import Parsed
from .._documents.resource import Resource
from .._edits.calls import Origin
from .._edits.diagnostics import Notice
from .._edits.planning import Plan
from .._edits.record import Record
from .._edits.tree import label, lineage_of
from .._pools.pool import NodePool, pool_named
from .._values.items import flatten_unordered
from .._workloads.neighbours import Neighbours

_NO_FILE = Parsed(None, [])


class CheckRequest:
    """What one `PlacementCheck` asks for.

    jsii never frees a construct, so this lives as long as the process. That is why it keeps only
    the arguments, and each synth builds a `Checker`, with its index of the pools, and drops it.
    """

    def __init__(
        self,
        scope: str,
        pools: Iterable[NodePool],
        ignore: Iterable[str],
        *,
        extended_resources: bool,
        strict: bool,
    ) -> None:
        self.scope = scope
        self.origin = Origin.of_caller()
        self.extended_resources = extended_resources
        self.strict = strict
        self._owners: dict[NodePool, dict[str | Record, None]] = {}
        self._ignored_rules = tuple(flatten_unordered(ignore))
        self._ignored_within: set[tuple[Record, str]] = set()
        self.pools = _shared(tuple(self._checker(pools).pools))

    def ignore_within(self, construct: Record, rule: str) -> None:
        self._ignored_within.add((construct, check_rule(rule)))

    def reserve(self, pool: object, owners: Iterable[str | Record]) -> None:
        checked = [
            owner if isinstance(owner, Record) else check_namespace(owner) for owner in owners
        ]
        self._owners.setdefault(pool_named(pool, self.pools), {}).update(dict.fromkeys(checked))

    def report(self, resources: Iterable[Resource], plan: Plan, neighbours: Neighbours) -> Report:
        def is_ignored(resource: Resource, rule: str) -> bool:
            scopes = plan.tree.above(resource.construct_path or "")
            return any((scope.record, rule) in self._ignored_within for scope in scopes)

        checker = self._checker(self.pools)
        own = ((resource, _NO_FILE) for resource in resources)
        reservations = [
            Reservation(
                pool,
                [owner for owner in owners if isinstance(owner, str)],
                [path for path, record in plan.tree.records.items() if record in owners],
            )
            for pool, owners in self._owners.items()
        ]
        manifests = checker.examine(own, plan.kinds, neighbours, reservations)
        return checker.report(manifests, is_ignored)

    def _checker(self, pools: Iterable[NodePool]) -> Checker:
        """Raises for a bad pool or rule."""
        return Checker(pools, self._ignored_rules, extended_resources=self.extended_resources)


def reports(checks: Sequence[CheckRequest], plan: Plan) -> Iterator[Report]:
    # A workload may refer to an object outside the scope, so all checks share these.
    neighbours = Neighbours(plan.resources)
    by_scope = _by_scope(checks, plan)
    return (check.report(by_scope[check.scope], plan, neighbours) for check in checks)


def empty_checks(checks: Sequence[CheckRequest], plan: Plan) -> Iterator[Notice]:
    if not plan.resources or not plan.tree.is_whole:
        return
    by_scope = _by_scope(checks, plan)
    for check in checks:
        if not by_scope[check.scope]:
            yield Notice(
                check.origin,
                f"PlacementCheck has no object at or below {label(check.scope)}. "
                "Put it in the app, or in the chart that it should check.",
            )


def _by_scope(checks: Sequence[CheckRequest], plan: Plan) -> dict[str, list[Resource]]:
    by_scope: dict[str, list[Resource]] = {check.scope: [] for check in checks}
    for resource in plan.resources:
        for scope in by_scope.keys() & lineage_of(resource.construct_path or ""):
            by_scope[scope].append(resource)
    return by_scope


@lru_cache
def _shared(pools: tuple[NodePool, ...]) -> tuple[NodePool, ...]:
    """One copy for all the apps that load the same pools, as each test of a suite does."""
    return pools
