"""Which findings only one of two states has."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from .._check.findings import Finding
from .._check.report import Report, topics_of
from .._manifests.resource import Resource

SiteKey: TypeAlias = tuple[Resource, str | None]
_Subjects: TypeAlias = dict[Finding, tuple[SiteKey, set[object]]]
"""The site of each finding, and what there it is about."""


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
