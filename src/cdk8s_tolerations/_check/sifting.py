"""Drops the notes that another object answers or repeats."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._manifests.resource import Resource
from .._values.requirement import Requirement
from .findings import Finding
from .note import Note
from .owners import Identity, ancestors, identity
from .workload import Workload


class Candidate(NamedTuple):
    resource: Resource
    note: Note
    finding: Finding

    def repeats(self, other: "Candidate") -> bool:
        """An error is never lost to a warning."""
        is_as_grave = other.finding.severity in ("error", self.finding.severity)
        is_covered = set(self.note.about) <= set(other.note.about)
        return self.finding.rule == other.finding.rule and is_as_grave and is_covered


def sifted(candidates: Sequence[Candidate], workloads: Sequence[Workload]) -> Iterator[Candidate]:
    known = {identity(workload.resource): workload.resource for workload in workloads}
    by_object: dict[Identity, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_object[identity(candidate.resource)].append(candidate)
    needs_labels = any(candidate.note.unless_a_pod_has for candidate in candidates)
    pods = _PodLabels(workloads if needs_labels else ())
    for candidate in candidates:
        owners = ancestors(candidate.resource, known)
        is_repeat = any(candidate.repeats(other) for one in owners for other in by_object[one])
        if not is_repeat and not pods.any_meet(candidate.note.unless_a_pod_has):
            yield candidate


class _PodLabels:
    def __init__(self, workloads: Sequence[Workload]) -> None:
        self._having: dict[tuple[str, str], list[Mapping[str, Any]]] = defaultdict(list)
        for workload in workloads:
            labels = workload.placement.pod.site.labels
            for key, value in labels.items():
                self._having[key, str(value)].append(labels)

    def any_meet(self, wanted: Sequence[Requirement]) -> bool:
        """Only the pods with the rarest of the wanted labels are looked at."""
        by_requirement = (
            [self._having[key, value] for value in values]
            for key, operator, values in wanted
            if operator == "In"
        )
        rarest = min(by_requirement, key=lambda groups: sum(map(len, groups)), default=[])
        pods = (labels for group in rarest for labels in group)
        return any(all(one.allows(labels.get(one.key)) for one in wanted) for labels in pods)
