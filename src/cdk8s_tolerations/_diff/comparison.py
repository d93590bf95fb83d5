"""What differs between two states: what is edited, what moves, what is evicted, what is new."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal, NamedTuple, TypeAlias

from .._check.findings import Finding, NotJudged
from .._check.report import Report, cluster_of, topics_of, workload_count
from .._manifests.resource import Resource
from .._nodes.pool import NodePool
from .._placement.placement import Placement
from .._pools.combining import check_pools
from .evictions import Evicted, NewTaints, evictions
from .fields import (
    FieldChange,
    Part,
    field_changes,
    listed_as_not_judged,
    paired_objects,
    paired_parts,
    parts_of,
    pool_edits,
)
from .pools import paired_pools, pools_without, with_known_absent_labels, with_nodes_up_to_date

SiteKey: TypeAlias = tuple[Resource, str | None]
_Subjects: TypeAlias = dict[Finding, tuple[SiteKey, set[object]]]
"""The site of each finding, and what there it is about."""


class State(NamedTuple):
    """`State()` is that of a check which is new, or gone."""

    resources: Sequence[Resource] = ()
    pools: Sequence[NodePool] = ()
    check: Callable[[Sequence[NodePool]], Report] = lambda _pools: Report([], 0, [])
    """Judges the resources against the pools as the comparison amends them. Some may be gone."""


class Subject(NamedTuple):
    resource: Resource
    site: str | None
    has_namesake: bool


@dataclass(frozen=True)
class WorkloadChange:
    subject: Subject
    status: Literal["added", "removed", "changed"]
    gains: list[str]
    loses: list[str]
    evicted: list[Evicted]
    is_stranded: bool
    """Whether it had a pool, and has none left."""
    is_in_both: bool = False
    """Whether the state that seems to lack it only lists it as not judged."""


@dataclass(frozen=True)
class Comparison:
    changes: list[WorkloadChange]
    """The gravest first."""
    edits: list[tuple[Subject, FieldChange]]
    pool_edits: list[tuple[str, FieldChange]]
    new_findings: list[Finding]
    fixed_findings: list[Finding]
    not_judged: list[NotJudged]
    workloads: int

    @property
    def is_empty(self) -> bool:
        edits = self.edits or self.pool_edits
        return not (self.changes or edits or self.new_findings or self.fixed_findings)

    def fails(self, *, strict: bool) -> bool:
        if not strict:
            errors = (finding.severity == "error" for finding in self.new_findings)
            return any(errors) or any(change.is_stranded for change in self.changes)
        losses = (change.loses for change in self.changes if change.status == "changed")
        return any([self.new_findings, *losses, *(change.evicted for change in self.changes)])


def compare(old: State, new: State) -> Comparison:
    old_pools = check_pools(old.pools)
    new_pools = with_nodes_up_to_date(old_pools, check_pools(new.pools))
    before = old.check(with_known_absent_labels(new_pools, old_pools))
    after = new.check(with_known_absent_labels(old_pools, new_pools))
    pool_pairs = paired_pools(old_pools, new_pools)
    successors = {was.name: now.name for was, now in pool_pairs if was and now}
    new_taints = NewTaints(cluster_of(before), cluster_of(after).pools, successors)
    had, has = _fitting(before, after), _fitting(after, before)

    was_listed, is_listed = listed_as_not_judged(before), listed_as_not_judged(after)

    changes, edits = [], []
    new_sites: dict[SiteKey, SiteKey] = {}
    old_parts, new_parts = parts_of(old.resources, before), parts_of(new.resources, after)
    for old_object, new_object, has_namesake in paired_objects(old_parts, new_parts):
        if old_object and new_object:
            new_sites[old_object, None] = new_object, None
        for was, now in paired_parts(old_parts.get(old_object), new_parts.get(new_object)):
            resource, part = new_object or old_object, now or was
            assert resource is not None
            assert part is not None
            subject = Subject(resource, part.path, has_namesake)
            if old_object and was and now:
                new_sites[old_object, was.path] = resource, now.path
            if (was and now) or not part.workload:
                edits += [(subject, edit) for edit in field_changes(was, now)]
            if part.workload and (change := _change(subject, had(was), has(now), new_taints)):
                is_in_both = (not was and was_listed(old_object)) or (
                    not now and is_listed(new_object)
                )
                changes.append(replace(change, is_in_both=is_in_both))

    old_subjects = subjects_of(before, new_sites, new_taints.successors)
    new_subjects = subjects_of(after, {}, {})
    return Comparison(
        sorted(changes, key=lambda one: (not one.evicted, not one.is_stranded)),
        edits,
        [
            (pool.name, edit)
            for was, now in pool_pairs
            if (pool := now or was)
            for edit in pool_edits(was, now)
        ],
        list(new_findings(old_subjects, new_subjects)),
        list(fixed_findings(old_subjects, new_subjects)),
        after.not_judged,
        workload_count(after),
    )


class _Fitting(NamedTuple):
    placement: Placement
    pools: list[str]


def _fitting(report: Report, other: Report) -> Callable[[Part | None], _Fitting | None]:
    without = cache(partial(pools_without, cluster=cluster_of(report), other=cluster_of(other)))

    def of(part: Part | None) -> _Fitting | None:
        if not part or not part.workload:
            return None
        placement, pools = part.workload.placement, part.workload.pools
        for resource, amount in placement.pod.requests.amounts.items():
            if amount and without(resource):
                pools = [pool for pool in pools if pool not in without(resource)]
        return _Fitting(placement, pools)

    return of


def _change(
    subject: Subject, before: _Fitting | None, after: _Fitting | None, new: NewTaints
) -> WorkloadChange | None:
    had = {pool: new.successors.get(pool) for pool in (before.pools if before else ())}
    has = dict.fromkeys(after.pools if after else ())
    evicted = list(evictions(before.placement, after and after.placement, new)) if before else []
    kept = set(had.values())
    if before and after and not evicted and kept == has.keys():
        return None
    return WorkloadChange(
        subject,
        "changed" if before and after else "added" if after else "removed",
        gains=[pool for pool in has if pool not in kept],
        loses=[pool for pool, successor in had.items() if successor not in has],
        evicted=evicted,
        is_stranded=bool(after and had and not has),
    )


def subjects_of(
    report: Report, sites: Mapping[SiteKey, SiteKey], pools: Mapping[str, str]
) -> _Subjects:
    """The mappings give the new state's words for sites and pools."""
    subjects: _Subjects = {}
    for finding, (resource, about) in topics_of(report).items():
        site = resource, finding.site
        renamed = {pools.get(one, one) if isinstance(one, str) else one for one in about}
        subjects[finding] = sites.get(site, site), renamed
    return subjects


def _known(findings: _Subjects) -> dict[tuple[SiteKey, str, str], set[object]]:
    """All that the findings are about, by site, rule and severity."""
    known: dict[tuple[SiteKey, str, str], set[object]] = {}
    for finding, (site, about) in findings.items():
        known.setdefault((site, finding.rule, finding.severity), set()).update(about)
    return known


def new_findings(old: _Subjects, new: _Subjects) -> Iterator[Finding]:
    """A warning that becomes an error is new. Other wording, or another blocker, is not."""
    known = _known(old)
    for finding, (site, about) in new.items():
        previous = known.get((site, finding.rule, finding.severity))
        was_known = previous is not None and previous.issuperset(about)
        was_worse = finding.rule == "unschedulable" and (site, finding.rule, "error") in known
        if not was_known and not was_worse:
            yield finding


def fixed_findings(old: _Subjects, new: _Subjects) -> Iterator[Finding]:
    """One that is only better, or has become worse, is not fixed."""
    known = _known(new)
    for finding, (site, about) in old.items():
        keys = [(site, finding.rule, severity) for severity in ("error", "warning")]
        left = [known[key] for key in keys if key in known]
        if not any(not about or subjects.intersection(about) for subjects in left):
            yield finding
