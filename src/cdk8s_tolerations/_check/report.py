"""The result of a check."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .._manifests.resource import Resource
from .._placement.cluster import Cluster
from .._values.errors import TolerationsError, counted, listed, printable, show, suggest
from .._values.items import ConstructLike
from .._workloads.sites import named_layers
from .findings import Finding, NotJudged, by_cause, headings, not_judged_paragraphs
from .workload import Workload


class Topic(NamedTuple):
    """What a finding is about, apart from its wording and its place in a file."""

    resource: Resource
    subjects: Collection[object]


@dataclass(frozen=True)
class Report:
    """What a check found. `str()` gives it as the command prints it.

    Attributes:
        findings: In the order of the manifests.
        silenced: How many more findings were ignored.
        not_judged: The objects that make pods which were not placed.
    """

    findings: list[Finding]
    silenced: int
    _workloads: Sequence[Workload] = field(repr=False, compare=False)
    not_judged: list[NotJudged] = field(default_factory=list)
    _topics: Mapping[Finding, Topic] = field(default_factory=dict, repr=False, compare=False)
    _cluster: Cluster = field(default_factory=lambda: Cluster([]), repr=False, compare=False)

    def pools_for(self, workload: str | ConstructLike, *, site: str | None = None) -> list[str]:
        """The names of the pools where a workload fits or may fit.

        Args:
            workload: Its `[Kind/][namespace/]name` or, in the report of a `PlacementCheck`, a
                construct that holds it and no other.
            site: Part of a custom resource, as in `sites=`. By default, any of its sites.
        """
        sites = _sites_of(self._workloads, workload)
        if site is not None:
            own = {placed.site.own: placed for placed in sites if placed.site_path}
            if not (sites := [own[layer] for layer in named_layers(list(own), site)]):
                known = listed([layer.describe() for layer in own])
                hint = f"Its sites are {known}." if own else "A built-in kind has none."
                raise TolerationsError(f"The workload has no site {show(site)}. {hint}")
        fitting = {name for placed in sites for name in placed.pools}
        return [pool.name for pool in self._cluster.pools if pool.name in fitting]

    def __str__(self) -> str:
        skipped = not_judged_paragraphs(self.not_judged)
        found = (
            f"{group[0].severity}  {group[0].rule}  {headings(group)}\n{message}"
            for group, message in by_cause(self.findings)
        )
        return "\n\n".join([*found, *skipped, summary(self)])


def workloads_of(report: Report) -> Sequence[Workload]:
    return report._workloads


def cluster_of(report: Report) -> Cluster:
    return report._cluster


def topics_of(report: Report) -> Mapping[Finding, Topic]:
    return report._topics


def workload_count(report: Report) -> int:
    """A custom resource is one, however many sites it has."""
    return len({workload.resource for workload in report._workloads})


def error_count(report: Report) -> int:
    return sum(finding.severity == "error" for finding in report.findings)


def summary(report: Report) -> str:
    errors = error_count(report)
    counts = [counted(errors, "error"), counted(len(report.findings) - errors, "warning")]
    if report.silenced:
        counts.append(f"{report.silenced:,} silenced")
    skipped = (
        f" {counted(len(report.not_judged), 'object')} not judged." if report.not_judged else ""
    )
    return f"{counted(workload_count(report), 'workload')}: {', '.join(counts)}.{skipped}"


def named(workloads: Sequence[Workload], name: str) -> list[Workload]:
    """The workloads that go by `[Kind/][namespace/]name`. There is at least one."""
    if found := [workload for workload in workloads if name in _names(workload.resource)]:
        in_full = [workload for workload in found if name == _names(workload.resource)[-1]]
        return in_full or found
    known = [_names(workload.resource)[0] for workload in workloads]
    hint = suggest(name, known) if known else "No object was placed."
    raise TolerationsError(f"No workload is named {show(name)}. {hint}")


def _sites_of(workloads: Sequence[Workload], asked: str | ConstructLike) -> list[Workload]:
    if isinstance(asked, str):
        return _only(named(workloads, asked), show(asked))
    return _within(workloads, asked)


def _within(workloads: Sequence[Workload], construct: ConstructLike) -> list[Workload]:
    if not isinstance(path := getattr(getattr(construct, "node", None), "path", None), str):
        raise TolerationsError(f"{show(construct)} is no workload. Give its name or its construct.")
    label = f"[{path or 'app'}]"
    found = [workload for workload in workloads if workload.resource.is_within(path)]
    if not found:
        raise TolerationsError(f"{label} holds no workload that this check placed. Give one.")
    return _only(found, label)


def _only(workloads: list[Workload], asked: str) -> list[Workload]:
    """Pass the sites of one object."""
    resources = dict.fromkeys(workload.resource for workload in workloads)
    if len(resources) == 1:
        return workloads
    names = printable(listed([_names(resource)[-1] for resource in resources]))
    raise TolerationsError(f"{asked} stands for {len(resources)} workloads ({names}). Name one.")


def _names(resource: Resource) -> list[str]:
    """From the shortest to the longest."""
    names = [resource.name or ""]
    if resource.namespace:
        names.append(f"{resource.namespace}/{resource.name}")
    return names + [f"{resource.kind}/{name}" for name in names]
