"""Runs the rules. `check`, `PlacementCheck` and the command all come through here."""

from collections.abc import Callable, Iterable, Iterator

from .._manifests.resource import Resource, dig
from .._placement.cluster import Cluster
from .._values.errors import TolerationsError, show, suggest
from .findings import Finding, NotJudged
from .note import Note
from .report import Report, Topic
from .rules import MANIFEST_RULES, RULES, VALUES_RULES, WORKLOAD_RULES
from .sifting import Candidate, sifted
from .workload import Manifest, Workload

_IGNORE_ANNOTATION = "cdk8s-tolerations/ignore-"


def check_rule(rule: object) -> str:
    if not isinstance(rule, str) or rule not in RULES:
        raise TolerationsError(f"There is no rule {show(rule)}. {suggest(rule, RULES)}")
    return rule


def report_on(
    manifests: Iterable[Manifest], cluster: Cluster, is_silenced: Callable[[Resource, str], bool]
) -> Report:
    workloads: list[Workload] = []
    not_judged: dict[NotJudged, None] = {}
    candidates: list[Candidate] = []
    for manifest in manifests:
        resource = manifest.resource
        workloads += () if manifest.is_patch else manifest.workloads
        if reason := " ".join(manifest.not_judged):
            not_judged[NotJudged(resource.kind, resource.namespace, resource.name, reason)] = None
        for rule, note in _notes(manifest):
            candidates.append(Candidate(resource, note, _finding(rule, note, manifest)))
    shown: dict[Finding, Topic] = {}
    silenced: set[Finding] = set()
    for resource, note, finding in sifted(candidates, workloads):
        if _ignores(resource, finding.rule) or is_silenced(resource, finding.rule):
            silenced.add(finding)
        else:
            shown[finding] = Topic(resource, note.about)
    return Report(list(shown), len(silenced), workloads, list(not_judged), shown, cluster)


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
