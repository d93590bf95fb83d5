"""The check, as a construct."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from constructs import Construct, IConstruct

from .._check.findings import Finding, NotJudged, not_judged_paragraphs
from .._check.report import Report
from .._check.run import Check, Checker, check_rule, clusters_of
from .._check.workload import Reservation
from .._manifests.parsed import NO_FILE
from .._nodes.pool import NodePool, facts_of, pool_named
from .._policy.policy import PODS, Found, PolicyIndex, policies_in
from .._scheduling.calls import Origin
from .._scheduling.diagnostics import PendingWarning
from .._scheduling.planning import Plan
from .._scheduling.scopes import ScopeCalls, label
from .._values.errors import TolerationsError, counted, show
from .._values.frozen import FrozenList
from .._values.items import flatten_unordered
from .._values.syntax import check_namespace, check_text
from .arguments import calls_within
from .bridge import bridge, check_construct
from .outcome import give_warnings

_REQUESTS: dict[ScopeCalls, CheckRequest] = {}


class PlacementCheck(Construct):
    """Checks the workloads at or below `scope` at every synth, after `Scheduling`.

    An error fails the synth with a `RuntimeError`, before any file is written. Warnings go to
    standard error.

    Args:
        scope: The app, chart or other construct to check.
        id: Its id there.
        pools: The cluster's pools, as from `load_pools`. With none, only the rules that need no
            pool are run.
        ignore: The ids of rules to silence for the whole scope.
        extended_resource_toleration: Whether the cluster runs that admission plugin, which lets
            a pod tolerate the taint named after a resource that it requests, such as a GPU.
            EKS, GKE and AKS do, so there it is not needed.
        strict: Whether a warning fails the synth too.

    Example:
        >>> import cdk8s, cdk8s_plus_34 as kplus
        >>> chart = cdk8s.Testing.chart()
        >>> web = kplus.Pod(chart, "web", containers=[kplus.ContainerProps(image="web")])
        >>> pools = [NodePool("general"), NodePool("gpu", taints=["nvidia.com/gpu:NoSchedule"])]
        >>> placement = PlacementCheck(chart, "placement", pools=pools)
        >>> placement.pools_for(web)
        ['general']
        >>> placement.report().findings
        []
    """

    def __init__(  # noqa: PLR0913
        self,
        scope: Construct,
        id: str,  # noqa: A002 - every construct calls it so
        *,
        pools: Iterable[NodePool] = (),
        ignore: Iterable[str] = (),
        extended_resource_toleration: bool = False,
        strict: bool = False,
    ) -> None:
        # All that can raise comes first, so that a refusal leaves nothing in the tree.
        check_construct(scope)
        check = Check.of(pools, ignore, extended_resources=extended_resource_toleration)
        super().__init__(scope, id)
        self._scope = scope
        self._request = CheckRequest(
            self.node.path, check._replace(scope=scope.node.path), strict=strict
        )
        scope_calls = bridge().calls_of(self)
        scope_calls.find_faults, scope_calls.judge_plan = policy_faults, _run_checks
        _REQUESTS[scope_calls] = self._request

    @property
    def pools(self) -> list[NodePool]:
        """The pools that it checks against, as a read-only list."""
        return FrozenList(list(self._request.check.pools))

    @property
    def extended_resource_toleration(self) -> bool:
        """Whether it counts on the admission plugin of that name."""
        return self._request.check.extended_resources

    @property
    def strict(self) -> bool:
        """Whether a warning fails the synth too."""
        return self._request.strict

    def reserve(self, pool: NodePool | str, *owners: IConstruct | str) -> PlacementCheck:
        """Keep a pool for its owners: any other workload that fits it is an error.

        DaemonSets are exempt. A second call for a pool adds to its owners.

        Args:
            pool: One of the check's pools, or its name.
            owners: Constructs of this app, and names of namespaces. An object that names no
                namespace is in `default`.
        """
        root = self._scope.node.root
        calls_by_path = (
            owner if isinstance(owner, str) else calls_within(root, owner)
            for owner in flatten_unordered(owners)
        )
        self._request.reserve(pool, calls_by_path)
        return self

    def ignore(self, construct: IConstruct, rule: str, *, reason: str) -> PlacementCheck:
        """Silence one rule for a construct and its children, such as a vendor's chart.

        Args:
            construct: A construct at or below the check's scope.
            rule: The rule's id, such as `"daemonset-gap"`.
            reason: Why, for whoever reads the code. It cannot be empty.
        """
        if not check_text(reason, "reason").strip():
            raise TolerationsError(f"reason={show(reason)} is empty. Say why the rule is ignored.")
        self._request.ignore_within(calls_within(self._scope, construct), rule)
        return self

    def report(self) -> Report:
        """Render the app and check it now, for a unit test. Findings do not raise."""
        plan = bridge().preview(self)
        return _checker_of(plan).report(self._request.within(plan.tree.paths))

    def pools_for(self, construct: IConstruct | str, *, site: str | None = None) -> list[str]:
        """Render the app, and name the pools where a workload fits or may fit.

        Args:
            construct: A construct at or below the check's scope that holds exactly one workload,
                or the workload's `[Kind/][namespace/]name`.
            site: Part of a custom resource, as in `sites=`. By default, any of its sites.
        """
        if not isinstance(construct, str):
            calls_within(self._scope, construct)
        return self.report().pools_for(construct, site=site)


class CheckRequest:
    """What one `PlacementCheck` asks for.

    jsii never frees a construct, so this lives as long as the process. That is why it keeps only
    the arguments, and each synth builds a `Checker`, with its index of the pools, and drops it.
    """

    def __init__(self, path: str, check: Check, *, strict: bool) -> None:
        self.origin, self.path, self.strict = Origin.of_caller(), path, strict
        self.check = check._replace(pools=_shared(check.pools))
        self._owners: dict[NodePool, dict[str | ScopeCalls, None]] = {}
        self._silences: set[tuple[ScopeCalls, str]] = set()

    def ignore_within(self, construct: ScopeCalls, rule: str) -> None:
        self._silences.add((construct, check_rule(rule)))

    def reserve(self, pool: object, owners: Iterable[str | ScopeCalls]) -> None:
        checked = [
            owner if isinstance(owner, ScopeCalls) else check_namespace(owner) for owner in owners
        ]
        self._owners.setdefault(pool_named(pool, self.check.pools), {}).update(
            dict.fromkeys(checked)
        )

    def within(self, paths: Mapping[ScopeCalls, str]) -> Check:
        """With each construct as the path that it has in this synth."""
        reservations = [
            Reservation(
                pool,
                [owner for owner in owners if isinstance(owner, str)],
                [
                    paths[owner]
                    for owner in owners
                    if isinstance(owner, ScopeCalls) and owner in paths
                ],
            )
            for pool, owners in self._owners.items()
        ]
        silences = frozenset((paths[one], rule) for one, rule in self._silences if one in paths)
        return self.check._replace(reservations=reservations, silences=silences)


def requests_in(plan: Plan) -> list[CheckRequest]:
    return [
        _REQUESTS[scope_calls]
        for scope_calls in plan.tree.calls_by_path.values()
        if scope_calls in _REQUESTS
    ]


def _run_checks(plan: Plan) -> str | None:
    """Prints what does not fail the synth, and returns what does."""
    requests, checker = requests_in(plan), _checker_of(plan)
    is_whole = plan.resources and plan.tree.is_whole
    if is_whole and (failure := give_warnings(_empty_checks(requests, checker))):
        return failure
    findings: dict[Finding, bool] = {}  # with whether each fails the synth
    not_judged: dict[NotJudged, None] = {}
    for request in requests:
        report = checker.report(request.within(plan.tree.paths))
        not_judged |= dict.fromkeys(report.not_judged)
        for finding in report.findings:
            fails = request.strict or finding.severity == "error"
            findings[finding] = fails or findings.get(finding, False)
    passing = (str(finding) for finding, fails in findings.items() if not fails)
    for text in (*passing, *not_judged_paragraphs(not_judged)):
        sys.stderr.write(f"{text}\n")  # `cdk8s synth` swallows standard output
    if not (failing := [finding for finding, fails in findings.items() if fails]):
        return None
    severities = Counter(finding.severity for finding in failing)
    found = " and ".join(counted(count, severity) for severity, count in sorted(severities.items()))
    why = ", and it is strict" if "warning" in severities else ""
    return "\n".join([f"PlacementCheck found {found}{why}:", *map(str, failing)])


def _checker_of(plan: Plan) -> Checker:
    objects = [(resource, NO_FILE) for resource in plan.resources]
    return Checker([request.check for request in requests_in(plan)], objects, plan.kinds)


def policy_faults(plan: Plan) -> Iterator[str]:
    def name(found: Found) -> str:
        return label((found.manifest.construct_path or "").rpartition("/")[0])

    checks = [request.check for request in requests_in(plan)]
    policies = [found for found in policies_in(plan.policies) if found.resource == PODS]
    for found in policies:
        if not found.policy.calls:
            yield f"{name(found)} is a policy with no call. Add tolerate(), pin() or prefer()."
    earlier = PolicyIndex()
    for other in (found for found in policies if found.policy.pin):
        namespaces, labels = other.policy.namespaces, other.policy.pod_labels
        sharing = {one.manifest: one for at in namespaces for one in earlier.may_match(at, labels)}
        for one in sharing.values():
            clusters, others = (clusters_of(found.manifest, checks) for found in (one, other))
            if not (clusters and others and clusters.isdisjoint(others)):
                yield (
                    f"{name(one)} and {name(other)} could both pin one pod. Give them other "
                    "namespaces or pod_labels, or, if they are for two clusters, a "
                    "PlacementCheck each."
                )
        for namespace in namespaces:
            earlier.add(namespace, other)


def _empty_checks(requests: Sequence[CheckRequest], checker: Checker) -> Iterator[PendingWarning]:
    for request in requests:
        if not checker.by_scope[scope := request.check.scope]:
            yield PendingWarning(
                request.origin,
                f"PlacementCheck has no object at or below {label(scope)}. "
                "Put it in the app, or in the chart that it should check.",
            )


def _shared(pools: tuple[NodePool, ...]) -> tuple[NodePool, ...]:
    """One copy for all the apps that load the same pools, as each test of a suite does."""
    # Equal pools may be a whole cluster from one source, and a part from another.
    return _first_copy(pools, tuple(facts_of(pool).unread for pool in pools))


@lru_cache
def _first_copy(pools: tuple[NodePool, ...], _unread: object) -> tuple[NodePool, ...]:
    return pools
