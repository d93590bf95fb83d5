"""Runs the rules. `check`, `PlacementCheck` and the command all come through here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from .._manifests.parsed import Documents, Parsed, parsed_documents
from .._manifests.resource import Resource, as_mapping, dig
from .._nodes.pool import NodePool
from .._placement.cluster import Cluster
from .._placement.pod import Admission
from .._policy.admission import policy_applier
from .._pools.combining import check_pools
from .._scheduling.scopes import paths_up_from
from .._values.errors import TolerationsError, show, suggest
from .._values.items import flatten_unordered
from .._workloads.names import ObjectIndex
from .._workloads.registry import CustomResources, Kinds, read_entries
from .._workloads.resolve import resolve
from .._workloads.sites import Site
from .examine import Context, examine
from .findings import Finding, Note, NotJudged
from .report import Report, Topic
from .rules import MANIFEST_RULES, RULES, VALUES_RULES, WORKLOAD_RULES
from .rules.colocation import cannot_colocate
from .workload import (
    Identity,
    Located,
    Manifest,
    Reservation,
    Workload,
    WorkloadIndex,
    ancestors,
    identity,
    read_reservations,
)

_Track = Callable[[Iterator[Manifest], int], Iterable[Manifest]]

_ON_THE_OBJECT = (*MANIFEST_RULES.items(), *VALUES_RULES.items())
_IGNORE_ANNOTATION = "cdk8s-tolerations/ignore-"


def check(  # noqa: PLR0913
    manifests: Documents,
    pools: Iterable[NodePool] = (),
    *,
    ignore: Iterable[str] = (),
    extended_resource_toleration: bool = False,
    reserved: Mapping[str, Iterable[str]] | None = None,
    custom_resources: CustomResources | None = None,
) -> Report:
    """Judge parsed manifests as the API server and the scheduler would.

    Each workload is judged on an empty cluster: its taints, node selection and resources, how its
    own replicas spread, and whether it has a pool in common with those that it must run beside.

    Args:
        manifests: Documents as dicts, such as those of `chart.to_json()` or a YAML parser.
        pools: The cluster's pools. Without them, placement is not judged.
        ignore: The ids of rules to silence.
        extended_resource_toleration: Whether the cluster runs that admission plugin.
        reserved: The names of pools, each with the only namespaces whose pods may land on it.
        custom_resources: More kinds to judge: a custom resources file, or a mapping in its format.

    >>> pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}}
    >>> pod["spec"] = {"containers": [{"name": "web", "image": "web"}]}
    >>> report = check([pod], [NodePool("db", taints=["db:NoSchedule"])])
    >>> [finding.rule for finding in report.findings]
    ['unschedulable']
    """
    asked = Check.of(pools, ignore, extended_resources=extended_resource_toleration)
    reservations = read_reservations({} if reserved is None else reserved, asked.pools)
    documents = parsed_documents(manifests, "Give dicts, as chart.to_json() or a parser does.")
    source = Parsed(None, documents)
    objects = [(resource, source) for resource in source.resources()]
    kinds = Kinds({} if custom_resources is None else read_entries(custom_resources))
    return Checker([asked], objects, kinds).report(asked._replace(reservations=reservations))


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
        paths = paths_up_from(resource.construct_path or "")
        return rule in self.ignore or any((path, rule) in self.silences for path in paths)


class Checker:
    def __init__(self, checks: Sequence[Check], objects: Sequence[Located], kinds: Kinds) -> None:
        self._checks, self._kinds = checks, kinds
        self._resources = [resource for resource, _ in objects]
        # A workload may refer to an object outside its check's scope.
        self._object_index = ObjectIndex(self._resources)
        self._policies_for = cache(self._policy_applier)
        self.by_scope: dict[str, list[Located]] = {check.scope: [] for check in checks}
        self._unchecked: list[Resource] = []
        for located in objects:
            scopes = self.by_scope.keys() & paths_up_from(located[0].construct_path or "")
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
        policies = self._policies_for(check.pools)
        context = Context(admission, self._kinds, self._object_index, policies, check.reservations)
        objects = self.by_scope[check.scope]
        manifests = track((examine(*located, context) for located in objects), len(objects))
        return report_on(manifests, admission.cluster, check.is_silenced)

    def outside_every_check(self) -> dict[Resource, NotJudged]:
        return {
            one: NotJudged(one.kind, one.namespace, one.name, "No PlacementCheck has it in scope.")
            for one in self._unchecked
            if (pods := resolve(one, self._kinds, self._object_index)).sites or pods.not_judged
        }

    def _policy_applier(self, pools: tuple[NodePool, ...]) -> Callable[[Resource, Site], Site]:
        def is_for_them(policy: Resource) -> bool:
            clusters = clusters_of(policy, self._checks)
            return not clusters or pools in clusters

        return policy_applier(self._resources, is_for_them)


def clusters_of(policy: Resource, checks: Iterable[Check]) -> set[tuple[NodePool, ...]]:
    """One app may serve dev and prod, and only its checks tell which objects go where."""
    return {check.pools for check in checks if policy.is_within(check.scope)}


def check_rule(rule: object) -> str:
    if not isinstance(rule, str) or rule not in RULES:
        raise TolerationsError(f"There is no rule {show(rule)}. {suggest(rule, RULES)}")
    return rule


def report_on(
    manifests: Iterable[Manifest], cluster: Cluster, is_silenced: Callable[[Resource, str], bool]
) -> Report:
    manifests = list(manifests)
    workloads = [
        one for manifest in manifests if not manifest.is_patch for one in manifest.workloads
    ]
    index = WorkloadIndex(workloads, [manifest.resource for manifest in manifests])
    not_judged: dict[NotJudged, None] = {}
    candidates: list[Candidate] = []
    for manifest in manifests:
        resource = manifest.resource
        if reason := " ".join(manifest.not_judged):
            not_judged[NotJudged(resource.kind, resource.namespace, resource.name, reason)] = None
        for rule, note in _notes(manifest, index):
            if not (note.unless_a_pod_has and any(index.with_labels(note.unless_a_pod_has))):
                candidates.append(Candidate(resource, note, _finding(rule, note, manifest)))
    shown: dict[Finding, Topic] = {}
    silenced: set[Finding] = set()
    for resource, note, finding in deduplicate(candidates, workloads):
        if finding.rule in ignored_by_annotation(resource) or is_silenced(resource, finding.rule):
            silenced.add(finding)
        else:
            shown[finding] = Topic(resource, note.about)
    return Report(list(shown), len(silenced), workloads, list(not_judged), shown, cluster)


def _notes(manifest: Manifest, index: WorkloadIndex) -> Iterator[tuple[str, Note]]:
    for rule_id, rule in _ON_THE_OBJECT:
        for note in rule.judge(manifest):
            yield rule_id, note
    for workload in manifest.workloads:
        refusal = workload.pod.refusal
        if refusal and not refusal.is_by_namespace:  # its faults are all that there is to say
            continue
        for rule_id, workload_rule in WORKLOAD_RULES.items():
            for note in workload_rule.judge(workload):
                yield rule_id, note._replace(site=workload.site_path)
        for note in cannot_colocate(workload, index):
            yield "cannot-colocate", note._replace(site=workload.site_path)


def _finding(rule: str, note: Note, manifest: Manifest) -> Finding:
    resource, source = manifest.resource, manifest.source
    return Finding(
        rule=rule,
        severity=note.severity or RULES[rule],
        message=note.message,
        kind=resource.kind or None,
        namespace=resource.namespace,
        name=resource.name,
        file=source.name,
        line=note.line or source.line_of(resource),
        construct_path=resource.construct_path,
        site=note.site,
    )


def ignored_by_annotation(resource: Resource) -> list[str]:
    """A workload cannot let itself onto a reserved pool: only the reservation's side can."""
    return [
        key.removeprefix(_IGNORE_ANNOTATION)
        for key, reason in sorted(as_mapping(dig(resource.data, "metadata", "annotations")).items())
        if key.startswith(_IGNORE_ANNOTATION) and key != f"{_IGNORE_ANNOTATION}reserved-pool"
        if isinstance(reason, str) and reason.strip()
    ]


class Candidate(NamedTuple):
    resource: Resource
    note: Note
    finding: Finding

    def repeats(self, other: "Candidate") -> bool:
        """An error is never lost to a warning."""
        is_as_grave = other.finding.severity in ("error", self.finding.severity)
        is_covered = set(self.note.about) <= set(other.note.about)
        return self.finding.rule == other.finding.rule and is_as_grave and is_covered


def deduplicate(
    candidates: Sequence[Candidate], workloads: Sequence[Workload]
) -> Iterator[Candidate]:
    known = {identity(workload.resource): workload.resource for workload in workloads}
    by_object: dict[Identity, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_object[identity(candidate.resource)].append(candidate)
    for candidate in candidates:
        owners = ancestors(candidate.resource, known)
        is_repeat = any(candidate.repeats(other) for one in owners for other in by_object[one])
        if not is_repeat:
            yield candidate
