"""A comparison of two states as text, JSON, Markdown and GitHub's annotations."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .._check.comparison import Comparison, Evicted
from .._check.findings import heading, title
from .._values.errors import counted, listed, printable
from .formats import annotations, as_json, finding_as_text, identity_fields
from .markup import annotation, code, fenced
from .terminal import Line

_COMMENT_LIMIT = 65_536  # GitHub's, in characters
_ROOM_FOR_THE_LAST_LINE = 400

_Quote = Callable[[str], str]


class _Section(NamedTuple):
    heading: str
    level: str
    """Of its annotations."""
    sentences: list[str]


def _sections(comparison: Comparison, quote: _Quote) -> list[_Section]:
    """`quote` is given every piece of text that comes from a file."""
    evicted, stranded = _Section("Evicted", "warning", []), _Section("Stranded", "warning", [])
    moved, turnover = _Section("Moved", "notice", []), _Section("Added or removed", "notice", [])
    for change in comparison.changes:
        resource = change.resource
        name = quote(title(resource.kind, resource.namespace, resource.name, change.site))
        evicted.sentences.extend(f"{name} {_eviction(one, quote)}" for one in change.evicted)
        gains, loses = (listed(list(map(quote, pools))) for pools in (change.gains, change.loses))
        if change.is_stranded:
            stranded.sentences.append(f"{name} loses {loses}, and fits no pool.")
        elif change.status == "added":
            turnover.sentences.append(f"{name} is new, and fits {gains or 'no pool'}.")
        elif change.status == "removed":
            turnover.sentences.append(f"{name} is gone.")
        elif gains or loses:
            moves = filter(None, (loses and f"loses {loses}", gains and f"gains {gains}"))
            moved.sentences.append(f"{name} {' and '.join(moves)}.")
    return [section for section in (evicted, stranded, moved, turnover) if section.sentences]


def _eviction(evicted: Evicted, quote: _Quote) -> str:
    pool, taints = quote(evicted.pool), listed([quote(str(taint)) for taint in evicted.taints])
    if evicted.after_seconds is None:
        sentence = f"leaves {pool} when Karpenter replaces its nodes, for {taints}."
    else:
        when = f"after {evicted.after_seconds:,} s" if evicted.after_seconds else "at once"
        sentence = f"is evicted from {pool} {when}, by {taints}."
    advice = " Apply the new manifests first: their pods would survive."
    return sentence + advice if evicted.is_avoidable else sentence


def _summary(comparison: Comparison) -> str:
    changes = comparison.changes
    severities = Counter(finding.severity for finding in comparison.new_findings)
    still_placed = (one for one in changes if one.status == "changed" and not one.is_stranded)
    counts: dict[str, int] = {
        "evicted": sum(bool(change.evicted) for change in changes),
        "stranded": sum(change.is_stranded for change in changes),
        "moved": sum(bool(change.gains or change.loses) for change in still_placed),
        "added": sum(change.status == "added" for change in changes),
        "removed": sum(change.status == "removed" for change in changes),
    }
    told = [f"{count:,} {word}" for word, count in counts.items() if count]
    told += [counted(count, f"new {severity}") for severity, count in sorted(severities.items())]
    if comparison.fixed_findings:
        told.append(counted(len(comparison.fixed_findings), "fixed finding"))
    skipped = len(comparison.not_judged)
    last = f" {counted(skipped, 'object')} not judged." if skipped else ""
    return f"{counted(comparison.workloads, 'workload')}: {', '.join(told) or 'no change'}.{last}"


def _text(comparison: Comparison) -> Iterator[Line]:
    for section in _sections(comparison, printable):
        yield [(section.heading, "bold")]
        yield from (["  ", sentence] for sentence in section.sentences)
        yield []
    if comparison.new_findings:
        yield [("New findings", "bold")]
    for finding in comparison.new_findings:
        yield from finding_as_text(finding)
    if comparison.fixed_findings:
        yield [("Fixed findings", "bold")]
        for finding in comparison.fixed_findings:
            yield [f"  {finding.rule}  {heading(finding)}"]
        yield []
    if not comparison.is_empty:
        yield from ([str(skipped), "\n"] for skipped in comparison.not_judged)
    yield [_summary(comparison)]


def _json(comparison: Comparison) -> list[Line]:
    changes = [
        {
            **identity_fields(change.resource, change.site),
            "status": change.status,
            "gains": change.gains,
            "loses": change.loses,
            "evicted": [
                {"pool": eviction.pool, "after_seconds": eviction.after_seconds}
                for eviction in change.evicted
            ],
        }
        for change in comparison.changes
    ]
    return as_json(
        changes=changes,
        new_findings=comparison.new_findings,
        fixed_findings=comparison.fixed_findings,
        not_judged=comparison.not_judged,
    )


def _markdown(comparison: Comparison) -> list[Line]:
    text = f"**cdk8s-tolerations:** {_summary(comparison)}"
    if comparison.is_empty:
        return [[text]]
    parts, left_out = [text, "\n"], Counter[str]()
    room = _COMMENT_LIMIT - _ROOM_FOR_THE_LAST_LINE - len(text)
    for section, items in _markdown_items(comparison).items():
        lead = f"\n### {section}\n\n"
        for item in items:
            size = len((lead + item).encode(errors="backslashreplace")) + 1
            if size > room:
                left_out[section] += 1
                continue
            parts += [lead, item, "\n"]
            room, lead = room - size, ""
    if left_out:
        counts = ", ".join(f"{count:,} under {section}" for section, count in left_out.items())
        parts.append(f"\nLeft out to fit a comment: {counts}. `--format text` shows all.")
    return [["".join(parts).rstrip()]]


def _markdown_items(comparison: Comparison) -> dict[str, list[str]]:
    items = {
        section.heading: [f"- {sentence}" for sentence in section.sentences]
        for section in _sections(comparison, code)
    }
    errors_first = sorted(comparison.new_findings, key=lambda finding: finding.severity)
    fixed, skipped = comparison.fixed_findings, comparison.not_judged
    return items | {
        "New findings": [fenced(str(finding)) for finding in errors_first],
        "Fixed findings": [f"- {finding.rule}: {code(heading(finding))}" for finding in fixed],
        "Not judged": [f"- {code(one.title)}: {code(one.reason)}" for one in skipped],
    }


def _github(comparison: Comparison) -> Iterator[Line]:
    for section in _sections(comparison, printable):
        for sentence in section.sentences:
            yield [annotation(section.level, section.heading, sentence)]
    if not comparison.is_empty:
        yield from annotations(comparison.new_findings, comparison.not_judged)
    yield [_summary(comparison)]


OF_COMPARISON: dict[str, Callable[[Comparison], Iterable[Line]]] = {
    "text": _text,
    "json": _json,
    "markdown": _markdown,
    "github": _github,
}
