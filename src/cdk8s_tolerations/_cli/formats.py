"""A report as text, JSON, Markdown and GitHub's annotations."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence

from .._check.findings import Finding, NotJudged, body, heading, title
from .._check.reasons import reasons
from .._check.report import Report, cluster_of, error_count, summary, workload_count
from .._check.workload import Workload
from .._documents.resource import Resource
from .._pools.pool import facts_of
from .._values.errors import listed, printable
from .markup import annotation, fenced, step_summary
from .terminal import Line

_STYLES = {"error": "bold red", "warning": "bold yellow"}


def finding_as_text(finding: Finding) -> Iterator[Line]:
    severity = (finding.severity, _STYLES[finding.severity])
    yield [severity, "  ", (finding.rule, "bold"), "  ", heading(finding)]
    yield [body(finding), "\n"]


def not_judged_as_text(not_judged: Iterable[NotJudged]) -> Iterator[Line]:
    """A paragraph for each kind, in which objects with one reason share it."""
    kinds: dict[str, dict[str, list[str]]] = {}
    for skipped in not_judged:
        name = skipped.title.removeprefix(f"{skipped.kind} ")
        kinds.setdefault(skipped.kind, {}).setdefault(skipped.reason, []).append(name)
    for kind, by_reason in kinds.items():
        for reason, names in by_reason.items():
            yield [printable(f"not judged  {kind} {', '.join(names)}")]
            yield [f"  {printable(reason)}"]
        yield []


def annotations(findings: Iterable[Finding], not_judged: Iterable[NotJudged]) -> Iterator[Line]:
    for finding in findings:
        what = title(finding.kind, finding.namespace, finding.name, finding.site)
        message = f"{what}\n{finding.message}"
        file = None if finding.file == "<stdin>" else finding.file
        yield [annotation(finding.severity, finding.rule, message, file, finding.line)]
    for skipped in not_judged:
        yield [annotation("notice", "not judged", f"{skipped.title}\n{skipped.reason}")]


def as_json(**fields: object) -> list[Line]:
    return [[json.dumps(fields, indent=2, default=vars)]]


def identity_fields(resource: Resource, site: str | None) -> dict[str, object]:
    kind, namespace, name = resource.kind, resource.namespace, resource.name
    return {"kind": kind, "namespace": namespace, "name": name, "site": site}


def placements_as_json(workloads: Sequence[Workload], report: Report) -> list[Line]:
    def placed(workload: Workload) -> dict[str, object]:
        pools = [
            {"pool": fit.pool.name, "outcome": fit.outcome.value, "reasons": reasons(fit)}
            for fit in map(workload.placement.fit, workload.placement.pools)
        ]
        return identity_fields(workload.resource, workload.site) | {"pools": pools}

    return as_json(workloads=list(map(placed, workloads)), not_judged=report.not_judged)


def _text(report: Report, _problems: Sequence[str]) -> Iterator[Line]:
    for finding in report.findings:
        yield from finding_as_text(finding)
    yield from not_judged_as_text(report.not_judged)
    yield from ([line] for line in _pools_read(report))
    yield [summary(report)]
    yield [(_limits(report), "dim")]


def _json(report: Report, problems: Sequence[str]) -> list[Line]:
    errors = error_count(report)
    return as_json(
        workloads=workload_count(report),
        errors=errors,
        warnings=len(report.findings) - errors,
        silenced=report.silenced,
        unreadable=problems,
        pools=[
            {"name": pool.name, "file": facts_of(pool).file} for pool in cluster_of(report).pools
        ],
        findings=report.findings,
        not_judged=report.not_judged,
    )


def _markdown(report: Report, problems: Sequence[str]) -> list[Line]:
    blocks = ["## cdk8s-tolerations", f"{summary(report)} {_limits(report)}"]
    if pools := "\n".join(_pools_read(report)):
        blocks.append(fenced(pools))
    blocks += [f"### unreadable input\n\n{fenced(problem)}" for problem in problems]
    for finding in sorted(report.findings, key=lambda finding: finding.severity):
        text = fenced(f"{heading(finding)}\n{body(finding)}")
        blocks.append(f"### {finding.severity}: {finding.rule}\n\n{text}")
    if skipped := "\n".join(map(str, report.not_judged)):
        blocks.append(f"### not judged\n\n{fenced(skipped)}")
    return [[step_summary(blocks)]]


def _github(report: Report, problems: Sequence[str]) -> Iterator[Line]:
    yield from ([annotation("error", "unreadable input", problem)] for problem in problems)
    yield from annotations(report.findings, report.not_judged)
    yield [summary(report)]


def _pools_read(report: Report) -> list[str]:
    names: dict[str | None, list[str]] = {}
    for pool in cluster_of(report).pools:
        names.setdefault(facts_of(pool).file, []).append(pool.name)
    return [printable(f"Pools from {file}: {listed(names[file])}") for file in names if file]


def _limits(report: Report) -> str:
    if cluster_of(report).pools:
        return "Each is judged alone on an empty cluster: volumes, ports and other pods are not."
    return "Without pools from --nodes, placement is not judged."


OF_REPORT: dict[str, Callable[[Report, Sequence[str]], Iterable[Line]]] = {
    "text": _text,
    "json": _json,
    "markdown": _markdown,
    "github": _github,
}
