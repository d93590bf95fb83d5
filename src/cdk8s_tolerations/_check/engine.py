"""Runs the rules. `check`, `PlacementCheck` and the command all come through here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from .._documents.resource import Resource, dig
from .._placement.cluster import Cluster
from .._placement.pod import Admission
from .._pools.combining import check_pools
from .._values.errors import TolerationsError, show, suggest
from .._values.items import flatten_unordered
from .examiner import Context, Examiner
from .findings import Finding, NotJudged
from .report import Report, Topic
from .reservations import Reservation
from .rules import MANIFEST_RULES, RULES, VALUES_RULES, WORKLOAD_RULES
from .rules.note import Note
from .sifting import Candidate, sifted
from .workload import Located, Manifest, Workload

_IGNORE_ANNOTATION = "cdk8s-tolerations/ignore-"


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
        context: Context,
        reservations: Sequence[Reservation],
    ) -> Iterator[Manifest]:
        admission = Admission(self._cluster, self._extended_resources)
        examiner = Examiner(admission, context, reservations)
        return (examiner.examine(resource, source) for resource, source in objects)

    def report(
        self,
        manifests: Iterable[Manifest],
        is_excused: Callable[[Resource, str], bool] = lambda _resource, _rule: False,
    ) -> Report:
        workloads: list[Workload] = []
        not_judged: dict[NotJudged, None] = {}
        candidates: list[Candidate] = []
        for manifest in manifests:
            resource = manifest.resource
            workloads += () if manifest.is_patch else manifest.workloads
            if reason := " ".join(manifest.not_judged):
                skipped = NotJudged(resource.kind, resource.namespace, resource.name, reason)
                not_judged[skipped] = None
            for rule, note in _notes(manifest):
                candidates.append(Candidate(resource, note, _finding(rule, note, manifest)))
        shown: dict[Finding, Topic] = {}
        silenced: set[Finding] = set()
        for resource, note, finding in sifted(candidates, workloads):
            rule = finding.rule
            if rule in self._ignored or _ignores(resource, rule) or is_excused(resource, rule):
                silenced.add(finding)
            else:
                shown[finding] = Topic(resource, note.about)
        return Report(list(shown), len(silenced), workloads, list(not_judged), shown, self._cluster)


def _notes(manifest: Manifest) -> Iterator[tuple[str, Note]]:
    for rule_id, rule in (*MANIFEST_RULES.items(), *VALUES_RULES.items()):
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
