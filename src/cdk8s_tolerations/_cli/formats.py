"""A report as text, JSON, Markdown and GitHub's annotations."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence

from .._check.findings import Finding, NotJudged, body, heading, title
from .._check.reasons import reasons
from .._check.report import Report, cluster_of, error_count, summary, workload_count
from .._check.workload import Workload
from .._documents.resource import Resource
from .markup import annotation, fenced
from .terminal import Line

_STYLES = {"error": "bold red", "warning": "bold yellow"}


def finding_as_text(finding: Finding) -> Iterator[Line]:
    severity = (finding.severity, _STYLES[finding.severity])
    yield [severity, "  ", (finding.rule, "bold"), "  ", heading(finding)]
    yield [body(finding), "\n"]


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
    yield from ([str(skipped), "\n"] for skipped in report.not_judged)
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
        findings=report.findings,
        not_judged=report.not_judged,
    )


def _markdown(report: Report, problems: Sequence[str]) -> list[Line]:
    parts = ["## cdk8s-tolerations", f"{summary(report)} {_limits(report)}"]
    for problem in problems:
        parts += ["### unreadable input", fenced(problem)]
    for finding in report.findings:
        parts.append(f"### {finding.severity}: {finding.rule}")
        parts.append(fenced(f"{heading(finding)}\n{body(finding)}"))
    if report.not_judged:
        parts += ["### not judged", fenced("\n".join(map(str, report.not_judged)))]
    return [["\n\n".join(parts)]]


def _github(report: Report, problems: Sequence[str]) -> Iterator[Line]:
    yield from ([annotation("error", "unreadable input", problem)] for problem in problems)
    yield from annotations(report.findings, report.not_judged)
    yield [summary(report)]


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
