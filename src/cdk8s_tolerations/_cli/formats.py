"""A report as text, JSON, Markdown and GitHub's annotations."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from .._check.findings import (
    Finding,
    NotJudged,
    body,
    by_cause,
    heading,
    headings,
    not_judged_paragraphs,
    title,
)
from .._check.reasons import reasons
from .._check.report import Report, cluster_of, error_count, summary, workload_count, workloads_of
from .._check.workload import Workload
from .._manifests.resource import Resource
from .._nodes.pool import facts_of
from .._values.errors import listed, printable
from . import grid
from .terminal import Line, annotation, code, console, fenced, step_summary

Reports: TypeAlias = Mapping[str | None, Report]
"""By the name of each check, or `None` for the only one."""
_Entry: TypeAlias = Mapping[str, object]

_MOST_FILES = 12
_STYLES = {"error": "bold red", "warning": "bold yellow"}


def findings_as_text(findings: Iterable[Finding]) -> Iterator[Line]:
    for group, message in by_cause(findings):
        severity, rule = group[0].severity, group[0].rule
        yield [(severity, _STYLES[severity]), "  ", (rule, "bold"), "  ", headings(group)]
        yield [message, "\n"]


def not_judged_as_text(not_judged: Iterable[NotJudged]) -> Iterator[Line]:
    for paragraph in not_judged_paragraphs(not_judged):
        yield from ([paragraph], [])


def prefix_of(check: str | None) -> str:
    return f"Check {printable(check)}: " if check else ""


def annotations(
    findings: Iterable[Finding], not_judged: Iterable[NotJudged], check: str | None
) -> Iterator[Line]:
    for finding in findings:
        what = title(finding.kind, finding.namespace, finding.name, finding.site)
        message = f"{prefix_of(check)}{what}\n{finding.message}"
        file = None if finding.file == "<stdin>" else finding.file
        yield [annotation(finding.severity, finding.rule, message, file, finding.line)]
    for skipped in not_judged:
        yield [annotation("notice", "not judged", f"{skipped.title}\n{skipped.reason}")]


def as_json(**fields: object) -> list[Line]:
    return [[json.dumps(fields, indent=2, default=vars)]]


def identity_fields(resource: Resource, site: str | None) -> dict[str, object]:
    kind, namespace, name = resource.kind, resource.namespace, resource.name
    return {"kind": kind, "namespace": namespace, "name": name, "site": site}


def by_check(
    entries: Mapping[str | None, Mapping[str, Iterable[_Entry]]],
) -> dict[str, list[_Entry]]:
    """Joins the lists of JSON entries. Where there are several checks, each entry names its own."""
    joined: dict[str, list[_Entry]] = {}
    for check, lists in entries.items():
        named = {"check": check} if any(entries) else {}
        for name, some in lists.items():
            joined.setdefault(name, []).extend({**named, **entry} for entry in some)
    return joined


def under_headings(texts: Mapping[str | None, Iterable[Line]]) -> Iterator[Line]:
    for position, (check, lines) in enumerate(texts.items()):
        if check is not None:
            yield ["\n" if position else "", (f"Check {printable(check)}", "bold underline"), "\n"]
        yield from lines


def placements_as_json(reports: Reports, shown: Collection[Workload]) -> list[Line]:
    def placed(workload: Workload) -> _Entry:
        pools = [
            {"pool": fit.pool.name, "outcome": fit.outcome.value, "reasons": reasons(fit)}
            for fit in map(workload.placement.fit, workload.placement.pools)
        ]
        origins = [
            {"entry": entry, "origin": origin} for entry, origin in workload.origins().items()
        ]
        fields = identity_fields(workload.resource, workload.site_path) | {"pools": pools}
        return fields | {"origins": origins} if origins else fields

    def entries(report: Report) -> dict[str, Iterable[_Entry]]:
        workloads = (placed(one) for one in workloads_of(report) if one in shown)
        return {"workloads": workloads, "not_judged": map(vars, report.not_judged)}

    return as_json(**by_check({check: entries(report) for check, report in reports.items()}))


def placements_as_text(
    reports: Reports, shown: Collection[Workload], *, is_all: bool
) -> Iterator[Line]:
    def lines(report: Report) -> Iterator[Line]:
        if pools := cluster_of(report).pools:
            workloads = [one for one in workloads_of(report) if one in shown]
            yield from grid.draw(workloads, pools, max(console().width, 40))
            for workload in () if is_all else workloads:
                if origins := workload.origins():
                    site = f" at {workload.site_path}" if workload.site_path else ""
                    yield from ([], [(printable(f"Where its fields{site} come from"), "bold")])
                    width = max(map(len, origins))
                    yield from ([printable(f"  {one:{width}}  {origins[one]}")] for one in origins)
        if report.not_judged and is_all:
            yield from [[], *not_judged_as_text(report.not_judged)][:-1]

    return under_headings(
        {
            check: lines(report)
            for check, report in reports.items()
            if is_all or any(one in shown for one in workloads_of(report))
        }
    )


def _text(reports: Reports, _problems: Sequence[str]) -> Iterator[Line]:
    def lines(report: Report) -> Iterator[Line]:
        yield from findings_as_text(report.findings)
        yield from not_judged_as_text(report.not_judged)
        yield from ([line] for line in _pools_read(report))
        yield [summary(report)]

    yield from under_headings({check: lines(report) for check, report in reports.items()})
    yield [(_limits(reports), "dim")]


def _json(reports: Reports, problems: Sequence[str]) -> list[Line]:
    def entries(report: Report) -> dict[str, Iterable[_Entry]]:
        pools = cluster_of(report).pools
        return {
            "pools": ({"name": pool.name, "file": facts_of(pool).file} for pool in pools),
            "findings": map(vars, report.findings),
            "not_judged": map(vars, report.not_judged),
        }

    lists = by_check({check: entries(report) for check, report in reports.items()})
    errors = sum(map(error_count, reports.values()))
    return as_json(
        workloads=sum(map(workload_count, reports.values())),
        errors=errors,
        warnings=len(lists["findings"]) - errors,
        silenced=sum(report.silenced for report in reports.values()),
        unreadable=problems,
        **lists,
    )


def _markdown(reports: Reports, problems: Sequence[str]) -> list[Line]:
    blocks = []
    for check, report in reports.items():
        blocks.append(f"## cdk8s-tolerations{f': {code(check)}' if check else ''}")
        blocks.append(f"{summary(report)} {_limits(reports)}")
        if pools := "\n".join(_pools_read(report)):
            blocks.append(fenced(pools))
        blocks += [f"### unreadable input\n\n{fenced(problem)}" for problem in problems]
        for finding in sorted(report.findings, key=lambda finding: finding.severity):
            text = fenced(f"{heading(finding)}\n{body(finding)}")
            blocks.append(f"### {finding.severity}: {finding.rule}\n\n{text}")
        if skipped := "\n".join(not_judged_paragraphs(report.not_judged)):
            blocks.append(f"### not judged\n\n{fenced(skipped)}")
    return [[step_summary(blocks)]]


def _github(reports: Reports, problems: Sequence[str]) -> Iterator[Line]:
    yield from ([annotation("error", "unreadable input", problem)] for problem in problems)
    for check, report in reports.items():
        yield from annotations(report.findings, report.not_judged, check)
        yield [prefix_of(check) + summary(report)]


def _pools_read(report: Report) -> list[str]:
    names: dict[str | None, list[str]] = {}
    for pool in cluster_of(report).pools:
        names.setdefault(facts_of(pool).file, []).append(pool.name)
    lines = [f"Pools from {file}: {listed(names[file])}" for file in names if file]
    if len(lines) > _MOST_FILES:
        more = len(lines) - _MOST_FILES + 1
        lines[_MOST_FILES - 1 :] = [f"Pools from {more} more files, which --format json lists"]
    if part := cluster_of(report).part:
        extent = f"a part of a cluster, since {part.reason}. To name the whole, {part.remedy}"
    else:
        extent = "the whole cluster"
    lines[-1:] = [f"{last}. These are {extent}." for last in lines[-1:]]
    return list(map(printable, lines))


def _limits(reports: Reports) -> str:
    if any(cluster_of(report).pools for report in reports.values()):
        return "Each is judged on an empty cluster: free room, ports and zones of volumes are not."
    return "Without pools from --nodes, placement is not judged."


OF_REPORTS: dict[str, Callable[[Reports, Sequence[str]], Iterable[Line]]] = {
    "text": _text,
    "json": _json,
    "markdown": _markdown,
    "github": _github,
}
