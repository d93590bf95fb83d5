"""What differs between the reports on two states: what moves, what is evicted, what is new."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .._documents.resource import Resource
from .._placement.admission import Tolerations
from .._placement.new_taints import NewTaints, Tainting
from .._pools.pool import NodePool, facts_of
from .._values.normalized import seconds_to_eviction
from .._values.taint import Taint
from .._workloads.built_in import kind_name
from .findings import Finding, NotJudged
from .report import Report, cluster_of, topics_of, workloads_of
from .workload import Workload


class _Identity(NamedTuple):
    """What makes a workload the same one in both states: not its file, line or construct."""

    kind: str
    namespace: str
    name: str
    site: str


class Evicted(NamedTuple):
    pool: str
    taints: Sequence[Taint]
    after_seconds: int | None
    """`None` where the nodes are replaced, in their provisioner's own time."""
    is_avoidable: bool
    """Whether the new manifests would survive, so that applying them first is enough."""


@dataclass(frozen=True)
class WorkloadChange:
    resource: Resource
    site: str | None
    status: Literal["added", "removed", "changed"]
    gains: list[str]
    loses: list[str]
    evicted: list[Evicted]
    is_stranded: bool
    """Whether it had a pool, and has none left."""


@dataclass(frozen=True)
class Comparison:
    changes: list[WorkloadChange]
    """The gravest first."""
    new_findings: list[Finding]
    fixed_findings: list[Finding]
    not_judged: list[NotJudged]
    workloads: int

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.new_findings or self.fixed_findings)

    def fails(self, *, strict: bool) -> bool:
        if not strict:
            return any(finding.severity == "error" for finding in self.new_findings)
        losses = (change.loses for change in self.changes if change.status == "changed")
        return any([self.new_findings, *losses, *(change.evicted for change in self.changes)])


def compare(old: Report, new: Report) -> Comparison:
    new_taints = NewTaints(cluster_of(old), cluster_of(new).pools)
    before, after = _by_identity(old), _by_identity(new)
    changes = (
        _change(before.get(identity, []), after.get(identity, []), new_taints)
        for identity in sorted(before.keys() | after.keys())
    )
    return Comparison(
        sorted(filter(None, changes), key=lambda one: (not one.evicted, not one.is_stranded)),
        list(_new_findings(old, new)),
        list(_fixed_findings(old, new)),
        new.not_judged,
        len({identity._replace(site="") for identity in after}),
    )


def _identity(resource: Resource, site: str | None) -> _Identity:
    kind = kind_name(resource.group_kind)
    return _Identity(kind, resource.namespace_or_default, resource.name or "", site or "")


def _by_identity(report: Report) -> dict[_Identity, list[Workload]]:
    """Objects that share a name, as those with one `generateName` do, count as one."""
    groups = defaultdict(list)
    for workload in workloads_of(report):
        groups[_identity(workload.resource, workload.site)].append(workload)
    return groups


def _change(before: list[Workload], after: list[Workload], new: NewTaints) -> WorkloadChange | None:
    had = dict.fromkeys(pool for workload in before for pool in workload.pools)
    has = dict.fromkeys(pool for workload in after for pool in workload.pools)
    evicted = _evictions(before, after, new)
    successors = {pool: new.renamed.get(pool, pool) for pool in had}
    kept = set(successors.values())
    if before and after and not evicted and kept == has.keys():
        return None
    workload = (after or before)[0]
    return WorkloadChange(
        workload.resource,
        workload.site,
        "changed" if before and after else "added" if after else "removed",
        gains=[pool for pool in has if pool not in kept],
        loses=[pool for pool in had if successors[pool] not in has],
        evicted=evicted,
        is_stranded=bool(after and had and not has),
    )


def _evictions(before: list[Workload], after: list[Workload], new: NewTaints) -> list[Evicted]:
    """The pools that evict its running pods. Those pods have the old tolerations."""
    found: dict[NodePool, list[tuple[int, Sequence[Taint]]]] = defaultdict(list)
    for placement in (workload.placement for workload in before):
        if placement.pod.site.replicas == 0:
            continue
        for tainting in placement.exposed_to(new):
            if eviction := _eviction(placement.pod.admitted, tainting):
                found[tainting.pool].append(eviction)
    evicted = []
    for pool, cases in found.items():
        seconds, taints = min(cases, key=lambda case: case[0])
        template = facts_of(pool).template
        maker = template and template.provisioner
        is_replaced = maker and maker.replaces_edited_nodes
        is_avoidable = bool(after) and all(_survives(workload, pool, taints) for workload in after)
        evicted.append(Evicted(pool.name, taints, None if is_replaced else seconds, is_avoidable))
    return evicted


def _eviction(tolerations: Tolerations, tainting: Tainting) -> tuple[int, Sequence[Taint]] | None:
    """After how many seconds a running pod is evicted, and by which taints."""
    seconds = seconds_to_eviction(tolerations, tainting.gained)
    if seconds is None:
        return None
    # Kubernetes keeps a countdown that has begun, whatever the seconds for a later taint.
    countdown = seconds_to_eviction(tolerations, tainting.had)
    if countdown is not None and all(
        any(toleration.tolerates(taint) for toleration in tolerations) for taint in tainting.gained
    ):
        return countdown, (*tainting.had, *tainting.gained)
    return seconds, tainting.gained


def _survives(workload: Workload, pool: NodePool, taints: Sequence[Taint]) -> bool:
    """It tolerates the taints for ever, or has moved to other pools."""
    placement = workload.placement
    if seconds_to_eviction(placement.pod.admitted, taints) is None:
        return placement.fits_somewhere
    return placement.fits_somewhere and bool(placement.fit(pool).unmet)


def _subjects(report: Report) -> dict[tuple[_Identity, str, str], set[object]]:
    """All that a report's findings are about, by site, rule and severity."""
    subjects: dict[tuple[_Identity, str, str], set[object]] = {}
    for finding, (resource, about) in topics_of(report).items():
        key = (_identity(resource, finding.site), finding.rule, finding.severity)
        subjects.setdefault(key, set()).update(about)
    return subjects


def _new_findings(old: Report, new: Report) -> Iterator[Finding]:
    known = _subjects(old)
    for finding, (resource, about) in topics_of(new).items():
        identity, rule = _identity(resource, finding.site), finding.rule
        previous = known.get((identity, rule, finding.severity))
        was_known = previous is not None and previous.issuperset(about)
        was_worse = rule == "unschedulable" and (identity, rule, "error") in known
        if not was_known and not was_worse:
            yield finding


def _fixed_findings(old: Report, new: Report) -> Iterator[Finding]:
    """One that is only better, or has become worse, is not fixed."""
    known = _subjects(new)
    for finding, (resource, about) in topics_of(old).items():
        identity, rule = _identity(resource, finding.site), finding.rule
        keys = [(identity, rule, severity) for severity in ("error", "warning")]
        left = [known[key] for key in keys if key in known]
        if not any(not about or subjects.intersection(about) for subjects in left):
            yield finding
