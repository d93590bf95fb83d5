"""Runs each `PlacementCheck`. Only an app with a check or a policy loads this and `_check`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations

from .._check.judging import Check, Judge, clusters_of
from .._check.reservations import Reservation
from .._check.run import check_rule
from .._manifests.parsed import NO_FILE
from .._nodes.pool import NodePool, pool_named
from .._policy.manifests import PODS, Found, policies_in
from .._scheduling.calls import Origin
from .._scheduling.diagnostics import Notice
from .._scheduling.planning import Plan
from .._scheduling.scopes import Record
from .._scheduling.tree import label
from .._values.syntax import check_namespace


class CheckRequest:
    """What one `PlacementCheck` asks for.

    jsii never frees a construct, so this lives as long as the process. That is why it keeps only
    the arguments, and each synth builds a `Checker`, with its index of the pools, and drops it.
    """

    def __init__(self, path: str, check: Check, *, strict: bool) -> None:
        self.origin, self.path, self.strict = Origin.of_caller(), path, strict
        self.check = check._replace(pools=_shared(check.pools))
        self._owners: dict[NodePool, dict[str | Record, None]] = {}
        self._silences: set[tuple[Record, str]] = set()

    def ignore_within(self, construct: Record, rule: str) -> None:
        self._silences.add((construct, check_rule(rule)))

    def reserve(self, pool: object, owners: Iterable[str | Record]) -> None:
        checked = [
            owner if isinstance(owner, Record) else check_namespace(owner) for owner in owners
        ]
        self._owners.setdefault(pool_named(pool, self.check.pools), {}).update(
            dict.fromkeys(checked)
        )

    def within(self, paths: Mapping[Record, str]) -> Check:
        """With each construct as the path that it has in this synth."""
        reservations = [
            Reservation(
                pool,
                [owner for owner in owners if isinstance(owner, str)],
                [paths[owner] for owner in owners if isinstance(owner, Record) and owner in paths],
            )
            for pool, owners in self._owners.items()
        ]
        silences = frozenset((paths[one], rule) for one, rule in self._silences if one in paths)
        return self.check._replace(reservations=reservations, silences=silences)


def judge_of(requests: Sequence[CheckRequest], plan: Plan) -> Judge:
    objects = [(resource, NO_FILE) for resource in plan.resources]
    return Judge([request.check for request in requests], objects, plan.kinds)


def policy_faults(requests: Sequence[CheckRequest], plan: Plan) -> Iterator[str]:
    def name(found: Found) -> str:
        return label((found.manifest.construct_path or "").rpartition("/")[0])

    checks = [request.check for request in requests]
    policies = [found for found in policies_in(plan.policies) if found.resource == PODS]
    for found in policies:
        if not found.policy.calls:
            yield f"{name(found)} is a policy with no call. Add tolerate(), pin() or prefer()."
    for one, other in combinations((found for found in policies if found.policy.pin), 2):
        clusters, others = clusters_of(one.manifest, checks), clusters_of(other.manifest, checks)
        are_apart = clusters and others and clusters.isdisjoint(others)
        if not are_apart and one.policy.may_share_a_pod(other.policy):
            yield (
                f"{name(one)} and {name(other)} could both pin one pod. Give them other namespaces "
                "or pod_labels, or, if they are for two clusters, a PlacementCheck each."
            )


def empty_checks(requests: Sequence[CheckRequest], judge: Judge) -> Iterator[Notice]:
    for request in requests:
        if not judge.by_scope[scope := request.check.scope]:
            yield Notice(
                request.origin,
                f"PlacementCheck has no object at or below {label(scope)}. "
                "Put it in the app, or in the chart that it should check.",
            )


@lru_cache
def _shared(pools: tuple[NodePool, ...]) -> tuple[NodePool, ...]:
    """One copy for all the apps that load the same pools, as each test of a suite does."""
    return pools
