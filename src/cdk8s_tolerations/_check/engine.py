"""Runs the rules. `check`, `PlacementCheck` and the command all come through here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from .._documents.given import Documents, parsed_documents
from .._documents.parsed import Parsed
from .._documents.resource import Resource, dig
from .._placement.cluster import Cluster
from .._placement.pod import Admission
from .._pools.combining import check_pools
from .._pools.pool import NodePool
from .._values.errors import TolerationsError, show, suggest
from .._values.items import flatten_unordered
from .._workloads.neighbours import Neighbours
from .._workloads.registry import CustomResources, Kinds, read_entries
from .examiner import Examiner
from .findings import Finding, NotJudged
from .report import Report, Topic
from .reservations import Reservation, read_reservations
from .rules import MANIFEST_RULES, RULES, WORKLOAD_RULES
from .rules.note import Note
from .workload import Located, Manifest, Workload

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

    Each workload is judged alone, on an empty cluster: its taints, node selection and resources,
    and how its own replicas spread. Volumes, ports and other workloads are not judged.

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
    checker = Checker(pools, ignore, extended_resources=extended_resource_toleration)
    reservations = read_reservations({} if reserved is None else reserved, checker.pools)
    documents = parsed_documents(manifests, "Give dicts, as chart.to_json() or a parser does.")
    source = Parsed(None, documents)
    objects = [(resource, source) for resource in source.resources()]
    kinds = Kinds({} if custom_resources is None else read_entries(custom_resources))
    neighbours = Neighbours(resource for resource, _ in objects)
    return checker.report(checker.examine(objects, kinds, neighbours, reservations))


def check_rule(rule: object) -> str:
    if not isinstance(rule, str) or rule not in RULES:
        raise TolerationsError(f"There is no rule {show(rule)}. {suggest(rule, RULES)}")
    return rule


class Checker:
    def __init__(self, pools: object, ignore: object, *, extended_resources: bool) -> None:
        self.pools = check_pools(pools)
        self._ignored = {check_rule(rule) for rule in flatten_unordered(ignore)}
        self._extended_resources = extended_resources

    @cached_property
    def _cluster(self) -> Cluster:
        return Cluster(self.pools)

    def examine(
        self,
        objects: Iterable[Located],
        kinds: Kinds,
        neighbours: Neighbours,
        reservations: Sequence[Reservation],
    ) -> Iterator[Manifest]:
        admission = Admission(self._cluster, self._extended_resources)
        examiner = Examiner(admission, kinds, neighbours, reservations)
        return (examiner.examine(resource, source) for resource, source in objects)

    def report(
        self,
        manifests: Iterable[Manifest],
        is_excused: Callable[[Resource, str], bool] = lambda _resource, _rule: False,
    ) -> Report:
        workloads: list[Workload] = []
        not_judged: dict[NotJudged, None] = {}
        shown: dict[Finding, Topic] = {}
        silenced: set[Finding] = set()
        for manifest in manifests:
            resource = manifest.resource
            workloads += () if manifest.is_patch else manifest.workloads
            if reason := " ".join(manifest.not_judged):
                skipped = NotJudged(resource.kind, resource.namespace, resource.name, reason)
                not_judged[skipped] = None
            for rule, note in _notes(manifest):
                finding = _finding(rule, note, manifest)
                if rule in self._ignored or _ignores(resource, rule) or is_excused(resource, rule):
                    silenced.add(finding)
                else:
                    shown[finding] = Topic(resource, note.about)
        return Report(list(shown), len(silenced), workloads, list(not_judged), shown, self._cluster)


def _notes(manifest: Manifest) -> Iterator[tuple[str, Note]]:
    for rule_id, rule in MANIFEST_RULES.items():
        for note in rule.judge(manifest):
            yield rule_id, note
    for workload in manifest.workloads:
        refusal = workload.placement.pod.refusal
        if refusal and not refusal.is_by_namespace:  # its faults are all that there is to say
            continue
        for rule_id, workload_rule in WORKLOAD_RULES.items():
            for note in workload_rule.judge(workload):
                yield rule_id, note._replace(site=workload.site)


def _finding(rule: str, note: Note, manifest: Manifest) -> Finding:
    resource, source = manifest.resource, manifest.source
    return Finding(
        rule=rule,
        severity=note.severity or RULES[rule].severity,
        message=note.message,
        kind=resource.kind or None,
        namespace=resource.namespace,
        name=resource.name,
        file=source.name,
        line=note.line or source.line_of(resource),
        construct_path=resource.construct_path,
        site=note.site,
    )


def _ignores(resource: Resource, rule: str) -> bool:
    reason = dig(resource.data, "metadata", "annotations", _IGNORE_ANNOTATION + rule)
    return isinstance(reason, str) and bool(reason.strip())
