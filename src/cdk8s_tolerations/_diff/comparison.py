"""What differs between two states: what is edited, what moves, what is evicted, what is new."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Literal, NamedTuple, TypeAlias

from .._check.findings import Finding, NotJudged
from .._check.report import Report, cluster_of, topics_of, workload_count, workloads_of
from .._check.run import Check
from .._manifests.resource import Resource
from .._nodes.pool import NodePool, PoolFacts
from .._placement.placement import Placement
from .._pools.combining import check_pools
from .._scheduling.scopes import label
from .evictions import Evicted, NewTaints, evictions
from .fields import FieldChange, changes_in, silence_changes
from .parts import (
    FieldHolder,
    field_changes,
    listed_as_not_judged,
    paired_objects,
    paired_parts,
    parts_of,
)
from .pool_fields import pool_edits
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
    settings: Check | None = None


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
class Order:
    """Whom it would harm to apply one half of a change before the other."""

    harmed_by_manifests: Sequence[Subject] = ()
    harmed_by_pools: Sequence[Subject] = ()

    @property
    def name(self) -> str:
        if self.harmed_by_pools:
            return "none" if self.harmed_by_manifests else "manifests-first"
        return "pools-first" if self.harmed_by_manifests else "any"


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
    silences: list[FieldChange] = field(default_factory=list)
    """Those of the app's check."""
    other_changes: list[Resource] = field(default_factory=list)
    """The objects that differ, and of which nothing else is said."""
    order: Order = field(default_factory=Order)
    assumes_pools: bool = False
    """Whether no old pools were given, and the new ones stand in for them."""

    @property
    def is_empty(self) -> bool:
        edits = self.edits or self.pool_edits or self.silences
        return not (self.changes or edits or self.new_findings or self.fixed_findings)

    def fails(self, *, strict: bool) -> bool:
        if not strict:
            errors = (finding.severity == "error" for finding in self.new_findings)
            return any(errors) or any(change.is_stranded for change in self.changes)
        losses = (change.loses for change in self.changes if change.status == "changed")
        evictions = (change.evicted for change in self.changes)
        return any([self.new_findings, *losses, *evictions, self.order.name == "none"])


def compare(old: State, new: State, *, assumes_pools: bool = False) -> Comparison:
    old_pools = check_pools(old.pools)
    new_pools = with_nodes_up_to_date(old_pools, check_pools(new.pools))
    before = old.check(with_known_absent_labels(new_pools, old_pools))
    after = new.check(with_known_absent_labels(old_pools, new_pools))
    pool_pairs = paired_pools(old_pools, new_pools)
    successors = {was.name: now.name for was, now in pool_pairs if was and now}
    new_taints = NewTaints(cluster_of(before), cluster_of(after).pools, successors)
    had, has = _fitting(before, after), _fitting(after, before)
    was_listed, is_listed = listed_as_not_judged(before), listed_as_not_judged(after)

    changes, edits, placements = [], [], []
    new_sites: dict[SiteKey, SiteKey] = {}
    old_parts, new_parts = parts_of(old.resources, before), parts_of(new.resources, after)
    objects = list(paired_objects(old_parts, new_parts))
    for old_object, new_object, has_namesake in objects:
        resource = new_object or old_object
        assert resource is not None
        if old_object and new_object:
            new_sites[old_object, None] = new_object, None
            whole = Subject(resource, None, has_namesake)
            edits += [(whole, edit) for edit in silence_changes(old_object, new_object)]
        for was, now in paired_parts(old_parts.get(old_object), new_parts.get(new_object)):
            part = now or was
            assert part is not None
            subject = Subject(resource, part.path, has_namesake)
            if old_object and was and now:
                new_sites[old_object, was.path] = resource, now.path
                if was.workload and now.workload:
                    placements.append((subject, was.workload.placement, now.workload.placement))
            if (was and now) or not part.workload:
                edits += [(subject, edit) for edit in field_changes(was, now)]
            if part.workload and (change := _change(subject, had(was), has(now), new_taints)):
                is_in_both = (not was and was_listed(old_object)) or (
                    not now and is_listed(new_object)
                )
                changes.append(replace(change, is_in_both=is_in_both))

    edited_pools = [
        (pool, edit)
        for was, now in pool_pairs
        if (pool := now or was)
        for edit in pool_edits(was, now)
    ]
    old_subjects = subjects_of(before, new_sites, new_taints.successors)
    new_subjects = subjects_of(after, {}, {})
    reported = {subject.resource for subject, _ in edits} | {
        one.subject.resource for one in changes
    }
    reported |= {
        one.resource
        for report in (before, after)
        for one in workloads_of(report)
        if not one.site_path
    }
    return Comparison(
        sorted(changes, key=lambda one: (not one.evicted, not one.is_stranded)),
        edits,
        [(pool.name, edit) for pool, edit in edited_pools] + list(_reservation_changes(old, new)),
        list(new_findings(old_subjects, new_subjects)),
        list(fixed_findings(old_subjects, new_subjects)),
        after.not_judged,
        workload_count(after),
        list(changes_in("ignore", _silences(old), _silences(new)))
        if old.settings and new.settings
        else [],
        list(_other_changes(objects, reported, [pool for pool, _ in edited_pools])),
        _order(placements, changes) if edited_pools else Order(),
        assumes_pools and bool(old_pools) and not edited_pools,
    )


def _other_changes(
    objects: Iterable[tuple[Resource | None, Resource | None, bool]],
    reported: Collection[Resource],
    edited_pools: Iterable[PoolFacts],
) -> Iterator[Resource]:
    """`reported` also has the built-in workloads that were judged, which need no mention."""
    pools = {(pool.file, name) for pool in edited_pools for name in (pool.name, None)}
    for old, new, _ in objects:
        resource = new or old
        if (
            resource is None
            or old is new
            or resource in reported
            or (resource.origin, resource.name) in pools
        ):
            continue
        # As text, since Python takes 1 for True.
        texts = {json.dumps(one and one.data, sort_keys=True, default=str) for one in (old, new)}
        if len(texts) > 1:
            yield resource


def _order(
    placements: Iterable[tuple[Subject, Placement, Placement]], changes: Sequence[WorkloadChange]
) -> Order:
    """Judges the two states in between, for the workloads that have a pool at both ends."""
    by_manifests = []
    by_pools = {
        one.subject: None for one in changes if any(each.is_avoidable for each in one.evicted)
    }
    for subject, old, new in placements:
        if old.fits_somewhere and new.fits_somewhere and new.pod.site.replicas != 0:
            if not new.on_cluster_of(old).fits_somewhere:
                by_manifests.append(subject)
            if not old.on_cluster_of(new).fits_somewhere:
                by_pools[subject] = None
    return Order(by_manifests, list(by_pools))


def _silences(state: State) -> list[str]:
    check = state.settings or Check()
    return sorted([*check.ignore, *(f"{rule} in {label(path)}" for path, rule in check.silences)])


def _reservation_changes(old: State, new: State) -> Iterator[tuple[str, FieldChange]]:
    before, after = (
        {
            one.pool.name: sorted(one.owners) or ["no one"]
            for one in (state.settings or Check()).reservations
        }
        for state in (old, new)
    )
    for pool in before | after:
        for change in changes_in(
            "owners", before.get(pool, ["anyone"]), after.get(pool, ["anyone"])
        ):
            yield pool, change


class _Fitting(NamedTuple):
    placement: Placement
    pools: list[str]


def _fitting(report: Report, other: Report) -> Callable[[FieldHolder | None], _Fitting | None]:
    without = cache(partial(pools_without, cluster=cluster_of(report), other=cluster_of(other)))

    def of(part: FieldHolder | None) -> _Fitting | None:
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
