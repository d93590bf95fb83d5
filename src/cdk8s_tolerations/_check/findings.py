"""What a rule says, what the check reports, and how that reads."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from .._manifests.resource import Location
from .._values.errors import printable
from .._values.requirement import Requirement

Severity: TypeAlias = Literal["error", "warning"]
"""An error is certain, and a warning is not."""

_WIDEST_LABEL = 24
_FIX = "\nfix "


@dataclass(frozen=True)
class Finding:
    """One fault of one object. What is not known is `None`.

    Attributes:
        rule: The rule's id, such as `"unschedulable"`.
        severity: An error is certain, and a warning is not.
        message: The fault and its fix, for people. Its wording can change.
        kind: The object's kind.
        namespace: The namespace that the object states.
        name: The object's name.
        file: The file that the object was read from.
        line: Where the object starts, or for `repeated-key` in YAML where the key does.
        construct_path: The construct that made the object.
        site: In a custom resource, the dotted path of the pods that it concerns.
    """

    rule: str
    severity: Severity
    message: str
    kind: str | None
    namespace: str | None
    name: str | None
    file: str | None
    line: int | None
    construct_path: str | None
    site: str | None = None

    def __str__(self) -> str:
        return f"{self.severity}  {self.rule}  {heading(self)}\n{body(self)}"


@dataclass(frozen=True)
class NotJudged:
    """An object that makes pods which were not placed, and why.

    Attributes:
        kind: The object's kind, or `"Chart"` or `"File"` for a template.
        namespace: The namespace that the object states.
        name: The object's name, or the template's path.
        reason: For people. Its wording can change.
    """

    kind: str
    namespace: str | None
    name: str | None
    reason: str

    @property
    def title(self) -> str:
        """Its kind, namespace and name, as a report prints them."""
        return title(self.kind, self.namespace, self.name)

    def __str__(self) -> str:
        return not_judged_paragraphs([self])[0]


def not_judged_paragraphs(not_judged: Iterable[NotJudged]) -> list[str]:
    """One for each kind, in which objects with one reason share it."""
    kinds: dict[str, dict[str, list[str]]] = {}
    for skipped in not_judged:
        name = skipped.title.removeprefix(f"{printable(skipped.kind)} ")
        kinds.setdefault(skipped.kind, {}).setdefault(skipped.reason, []).append(name)
    return [
        "\n".join(
            f"not judged  {printable(kind)} {', '.join(names)}\n  {printable(reason)}"
            for reason, names in by_reason.items()
        )
        for kind, by_reason in kinds.items()
    ]


def title(
    kind: str | None, namespace: str | None, name: str | None, site: str | None = None
) -> str:
    qualified = "/".join(filter(None, (namespace, name or "(unnamed)")))
    return printable(f"{kind} {qualified}{f' at {site}' if site else ''}") if kind else "a document"


def place(finding: Finding) -> str:
    line = f":{finding.line}" if finding.line else ""
    return printable(f"{finding.file}{line}" if finding.file else finding.construct_path or "")


def heading(finding: Finding) -> str:
    what = title(finding.kind, finding.namespace, finding.name, finding.site)
    return f"{what}  ({where})" if (where := place(finding)) else what


def body(finding: Finding) -> str:
    return "  " + finding.message.replace("\n", "\n  ")


def by_cause(findings: Iterable[Finding]) -> Iterator[tuple[list[Finding], str]]:
    """Those with one rule and one cause, and their message once, with each fix that differs."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for one in findings:
        groups.setdefault((one.severity, one.rule, one.message.split(_FIX)[0]), []).append(one)
    for (_, _, cause), group in groups.items():
        fixes = dict.fromkeys(one.message.removeprefix(cause) for one in group)
        yield group, "  " + "".join([cause, *fixes]).replace("\n", "\n  ")


def headings(group: Sequence[Finding]) -> str:
    """To follow their severity and rule."""
    indent = " " * len(f"{group[0].severity}  {group[0].rule}  ")
    return f"\n{indent}".join(map(heading, group))


def compose(summary: str, rows: Sequence[tuple[str, str]] = (), *, fix: str) -> str:
    """A message: one sentence, a row for each pool or entry that it concerns, and the fix."""
    rows = [*rows, ("fix", fix)]
    width = min(max(len(label) for label, _ in rows), _WIDEST_LABEL)
    lines = [summary, *(f"{label:{width}}  {text}" for label, text in rows)]
    return "\n".join(map(printable, lines))


class Note(NamedTuple):
    message: str
    severity: Severity | None = None
    """Where it differs from the rule's."""
    line: int | None = None
    """Where it differs from the object's."""
    site: str | None = None
    """For a rule on the whole object."""
    about: Collection[object] = ()
    """The tolerations, labels or pools that it concerns: what tells a new finding from an old."""
    unless_a_pod_has: Sequence[Requirement] = ()
    """It is dropped if any workload's labels meet all of these, of which one is an `In`."""


def without_indexes(location: Location) -> Location:
    """A place for `about`, which stays the same when the items of a list move."""
    return tuple(step for step in location if isinstance(step, str))
