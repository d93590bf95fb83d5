"""Runs each `PlacementCheck`. Only an app with a check or a policy loads this and `_check`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations

from .._check.engine import Checker, check_rule
from .._check.examiner import Context
from .._check.report import Report
from .._check.reservations import Reservation
from .._documents.parsed import Parsed
from .._documents.resource import Resource
from .._edits.calls import Origin
from .._edits.diagnostics import Notice
from .._edits.planning import Plan
from .._edits.policies.admitting import context_of
from .._edits.policies.manifests import PODS, Found, policies_in
from .._edits.record import Record
from .._edits.tree import label, lineage_of
from .._pools.pool import NodePool, pool_named
from .._values.items import flatten_unordered
from .._values.syntax import check_namespace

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

    def report(self, resources: Iterable[Resource], plan: Plan, context: Context) -> Report:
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
        manifests = checker.examine(own, context, reservations)
        return checker.report(manifests, is_ignored)

    def _checker(self, pools: Iterable[NodePool]) -> Checker:
        """Raises for a bad pool or rule."""
        return Checker(pools, self._ignored_rules, extended_resources=self.extended_resources)


def reports(
    checks: Sequence[CheckRequest], plan: Plan, only: CheckRequest | None = None
) -> Iterator[Report]:
    policies = [(found, _clusters_of(found, checks)) for found in policies_in(plan.policies)]

    @cache
    def context(pools: tuple[NodePool, ...]) -> Context:
        # A workload may refer to an object outside the scope.
        applying = (found for found, clusters in policies if not clusters or pools in clusters)
        return context_of(plan.resources, plan.kinds, applying)

    wanted = [only] if only else checks
    by_scope = _by_scope(wanted, plan)
    return (check.report(by_scope[check.scope], plan, context(check.pools)) for check in wanted)


def policy_faults(checks: Sequence[CheckRequest], plan: Plan) -> Iterator[str]:
    def name(found: Found) -> str:
        return label((found.manifest.construct_path or "").rpartition("/")[0])

    policies = [found for found in policies_in(plan.policies) if found.resource == PODS]
    for found in policies:
        if not found.policy.calls:
            yield f"{name(found)} is a policy with no call. Add tolerate(), pin() or prefer()."
    for one, other in combinations((found for found in policies if found.policy.pin), 2):
        clusters, others = _clusters_of(one, checks), _clusters_of(other, checks)
        are_apart = clusters and others and clusters.isdisjoint(others)
        if not are_apart and one.policy.may_share_a_pod(other.policy):
            yield (
                f"{name(one)} and {name(other)} could both pin one pod. Give them other namespaces "
                "or pod_labels, or, if they are for two clusters, a PlacementCheck each."
            )


def _clusters_of(found: Found, checks: Iterable[CheckRequest]) -> set[tuple[NodePool, ...]]:
    """One app may serve dev and prod, and only its checks tell which objects go where."""
    return {check.pools for check in checks if found.manifest.is_within(check.scope)}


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
