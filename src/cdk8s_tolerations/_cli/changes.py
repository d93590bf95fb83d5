"""The comparisons of two states as text, JSON, Markdown and GitHub's annotations."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from .._check.findings import heading, title
from .._diff.comparison import Comparison, Order, Subject
from .._diff.evictions import Evicted
from .._diff.fields import FieldChange
from .._values.errors import counted, listed, printable
from .formats import (
    annotations,
    as_json,
    by_check,
    findings_as_text,
    identity_fields,
    not_judged_as_text,
    prefix_of,
    under_headings,
)
from .terminal import Line, annotation, code, fenced

_COMMENT_LIMIT = 65_536  # GitHub's, in characters
_ROOM_FOR_THE_LAST_LINE = 400
_ONLY_LISTED = {"added": "judged now", "removed": "no longer judged"}

_OF_THE_CHECK: dict[str, object] = {
    "kind": "PlacementCheck",
    "namespace": None,
    "name": None,
    "site": None,
}

_Quote = Callable[[str], str]
Comparisons: TypeAlias = Mapping[str | None, Comparison]
"""By the name of each check, or `None` for the only one."""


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
        name = quote(_title(change.subject))
        evicted.sentences.extend(f"{name} {_eviction(one, quote)}" for one in change.evicted)
        gains, loses = (listed(list(map(quote, pools))) for pools in (change.gains, change.loses))
        if change.is_stranded:
            stranded.sentences.append(f"{name} loses {loses}, and fits no pool.")
        elif change.status == "added":
            state = _ONLY_LISTED["added"] if change.is_in_both else "new"
            turnover.sentences.append(f"{name} is {state}, and fits {gains or 'no pool'}.")
        elif change.status == "removed":
            state = _ONLY_LISTED["removed"] if change.is_in_both else "gone"
            turnover.sentences.append(f"{name} is {state}.")
        elif gains or loses:
            moves = filter(None, (loses and f"loses {loses}", gains and f"gains {gains}"))
            moved.sentences.append(f"{name} {' and '.join(moves)}.")
    edited: dict[str, dict[str, None]] = defaultdict(dict)
    for subject, edit in comparison.edits:  # one edit to many workloads is one entry
        edited[_edit(edit, quote)][quote(_title(subject))] = None
    edits = [
        f"{'Each of ' if len(names) > 1 else ''}{listed(list(names))} {edit}."
        for edit, names in edited.items()
    ]
    edits += [f"Pool {quote(pool)} {_edit(edit, quote)}." for pool, edit in comparison.pool_edits]
    edits += [f"The check {_edit(edit, quote)}." for edit in comparison.silences]
    order = _Section("Order", "warning", _order(comparison.order, quote))
    sections = (evicted, stranded, order, moved, turnover, _Section("Changed", "notice", edits))
    return [section for section in sections if section.sentences]


def _order(order: Order, quote: _Quote) -> list[str]:
    by_manifests, by_pools = (
        listed([quote(_title(subject)) for subject in subjects])
        for subjects in (order.harmed_by_manifests, order.harmed_by_pools)
    )
    manifests_first = f"The new manifests would leave {by_manifests} with none of the old pools."
    pools_first = f"The new pools would evict or strand the old pods of {by_pools}."
    return {
        "any": [],
        "manifests-first": [
            f"Apply the new manifests first, and wait for their pods. {pools_first}"
        ],
        "pools-first": [f"Apply the new pools first. {manifests_first}"],
        "none": [
            f"No order is safe. {manifests_first} {pools_first}",
            "Make two changes. First let those workloads fit both the old pools and the new, as by "
            "tolerating both taints. Then change the pools, and drop what is old.",
        ],
    }[order.name]


def _other_changes(comparison: Comparison, quote: _Quote) -> list[str]:
    names = [
        quote(title(one.kind, one.namespace, one.name) if one.kind else one.origin or "a document")
        for one in comparison.other_changes
    ]
    verb = "was" if len(names) == 1 else "were"
    line = f"{counted(len(names), 'other object')} changed, and {verb} not judged: {listed(names)}."
    return [line] if names else []


def _title(subject: Subject) -> str:
    resource = subject.resource
    where = f" ({resource.origin})" if subject.has_namesake and resource.origin else ""
    return title(resource.kind, resource.namespace, resource.name, subject.site) + where


def _edit(edit: FieldChange, quote: _Quote) -> str:
    old, new = (listed(list(map(quote, entries))) for entries in (edit.old, edit.new))
    if old and new:
        return f"changes {edit.field} from {old} to {new}"
    if edit.field == "name":
        return "is new" if new else "is gone"
    return f"adds {new} to {edit.field}" if new else f"drops {old} from {edit.field}"


def _eviction(evicted: Evicted, quote: _Quote) -> str:
    pool, taints = quote(evicted.pool), listed([quote(str(taint)) for taint in evicted.taints])
    if evicted.after_seconds is None:
        sentence = f"leaves {pool} when Karpenter replaces its nodes, for {taints}"
    else:
        when = f"after {evicted.after_seconds:,} s" if evicted.after_seconds else "at once"
        sentence = f"is evicted from {pool} {when}, by {taints}"
    return sentence + (", if any still run there." if evicted.is_doubtful else ".")


def _summary(comparison: Comparison) -> str:
    changes = comparison.changes
    severities = Counter(finding.severity for finding in comparison.new_findings)
    still_placed = (one for one in changes if one.status == "changed" and not one.is_stranded)
    turnover = Counter(
        _ONLY_LISTED[one.status] if one.is_in_both else one.status for one in changes
    )
    counts: dict[str, int] = {
        "evicted": sum(bool(change.evicted) for change in changes),
        "stranded": sum(change.is_stranded for change in changes),
        "moved": sum(bool(change.gains or change.loses) for change in still_placed),
        **{word: turnover[word] for word in ("added", "removed", *_ONLY_LISTED.values())},
        "changed": len({subject.resource for subject, _ in comparison.edits}),
    }
    told = [f"{count:,} {word}" for word, count in counts.items() if count]
    if pools := {pool for pool, _ in comparison.pool_edits}:
        told.append(f"{counted(len(pools), 'pool')} changed")
    told += [counted(count, f"new {severity}") for severity, count in sorted(severities.items())]
    if comparison.fixed_findings:
        told.append(counted(len(comparison.fixed_findings), "fixed finding"))
    if comparison.silences:
        told.append("silences changed")
    nothing = "nothing that was judged differs" if comparison.other_changes else "no change"
    skipped = len(comparison.not_judged)
    last = f" {counted(skipped, 'object')} not judged." if skipped else ""
    if comparison.assumes_pools:
        last += " The old pools are assumed to be the new ones."
    return f"{counted(comparison.workloads, 'workload')}: {', '.join(told) or nothing}.{last}"


def _text(comparisons: Comparisons) -> Iterator[Line]:
    return under_headings({check: _text_of_one(one) for check, one in comparisons.items()})


def _text_of_one(comparison: Comparison) -> Iterator[Line]:
    for section in _sections(comparison, printable):
        yield [(section.heading, "bold")]
        yield from (["  ", sentence] for sentence in section.sentences)
        yield []
    if comparison.new_findings:
        yield [("New findings", "bold")]
    yield from findings_as_text(comparison.new_findings)
    if comparison.fixed_findings:
        yield [("Fixed findings", "bold")]
        for finding in comparison.fixed_findings:
            yield [f"  {finding.rule}  {heading(finding)}"]
        yield []
    if not comparison.is_empty:
        yield from not_judged_as_text(comparison.not_judged)
    yield [_summary(comparison)]
    yield from ([line] for line in _other_changes(comparison, printable))


def _json(comparisons: Comparisons) -> list[Line]:
    orders = [comparison.order for comparison in comparisons.values()]
    order = Order(
        [subject for one in orders for subject in one.harmed_by_manifests],
        [subject for one in orders for subject in one.harmed_by_pools],
    )
    lists = by_check({check: _entries(one) for check, one in comparisons.items()})
    return as_json(**lists, order=order.name)


def _entries(comparison: Comparison) -> dict[str, Iterable[dict[str, object]]]:
    return {
        "changes": (
            {
                **identity_fields(change.subject.resource, change.subject.site),
                "status": change.status,
                "gains": change.gains,
                "loses": change.loses,
                "evicted": [
                    {"pool": one.pool, "after_seconds": one.after_seconds}
                    | ({"if_still_there": True} if one.is_doubtful else {})
                    for one in change.evicted
                ],
            }
            for change in comparison.changes
        ),
        "edits": [
            *(
                identity_fields(one.resource, one.site) | {"field": edit.field}
                for one, edit in comparison.edits
            ),
            *(_OF_THE_CHECK | {"field": edit.field} for edit in comparison.silences),
        ],
        "pool_edits": ({"pool": pool, "field": edit.field} for pool, edit in comparison.pool_edits),
        "new_findings": map(vars, comparison.new_findings),
        "fixed_findings": map(vars, comparison.fixed_findings),
        "not_judged": map(vars, comparison.not_judged),
        "other_changes": (
            {
                "kind": one.kind or None,
                "namespace": one.namespace,
                "name": one.name if one.kind else one.origin,
            }
            for one in comparison.other_changes
        ),
    }


def _markdown(comparisons: Comparisons) -> list[Line]:
    """The checks share one comment. The shortest go first for room, and leave what they spare."""
    items = {
        check: {} if comparison.is_empty else _markdown_items(comparison)
        for check, comparison in comparisons.items()
    }
    texts: dict[str | None, str] = {}
    room = _COMMENT_LIMIT
    for check in sorted(items, key=lambda check: len(str(items[check]))):
        head = "" if check is None else f"## Check {code(check)}\n\n"
        head += f"**cdk8s-tolerations:** {_summary(comparisons[check])}\n"
        head += "".join(f"\n{line}\n" for line in _other_changes(comparisons[check], code))
        texts[check] = _within(room // (len(items) - len(texts)), head, items[check])
        room -= _size(texts[check]) + len("\n\n")
    return [["\n\n".join(map(texts.__getitem__, comparisons))]]


def _within(room: int, head: str, sections: Mapping[str, list[str]]) -> str:
    parts, left_out = [head], Counter[str]()
    room -= _ROOM_FOR_THE_LAST_LINE + _size(head)
    for section, items in sections.items():
        lead = f"\n### {section}\n\n"
        for item in items:
            size = _size(lead + item) + 1
            if size > room:
                left_out[section] += 1
                continue
            parts += [lead, item, "\n"]
            room, lead = room - size, ""
    if left_out:
        counts = ", ".join(f"{count:,} under {section}" for section, count in left_out.items())
        parts.append(f"\nLeft out to fit a comment: {counts}. `--format text` shows all.")
    return "".join(parts).rstrip()


def _size(text: str) -> int:
    return len(text.encode(errors="backslashreplace"))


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


def _github(comparisons: Comparisons) -> Iterator[Line]:
    for check, comparison in comparisons.items():
        prefix = prefix_of(check)
        for section in _sections(comparison, printable):
            for sentence in section.sentences:
                yield [annotation(section.level, section.heading, prefix + sentence)]
        if not comparison.is_empty:
            yield from annotations(comparison.new_findings, comparison.not_judged, check)
        for line in _other_changes(comparison, printable):
            yield [annotation("notice", "not judged", prefix + line)]
        yield [prefix + _summary(comparison)]


OF_COMPARISON: dict[str, Callable[[Comparisons], Iterable[Line]]] = {
    "text": _text,
    "json": _json,
    "markdown": _markdown,
    "github": _github,
}
