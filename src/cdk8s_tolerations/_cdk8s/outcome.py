"""What the user sees of a synth: its warnings, and why it failed."""

from __future__ import annotations

import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import TYPE_CHECKING

from .._scheduling.diagnostics import Notice
from .._scheduling.planning import Plan
from .._values.errors import SchedulingWarning, counted, printable

if TYPE_CHECKING:
    from .._check.findings import Finding, NotJudged
    from .placement_check import CheckRequest

_NODES_PREFIX = re.compile(r"\A(Error: )+")  # one for each time that it came through Node


def conclude(plan: Plan, checks: Sequence[CheckRequest]) -> str | None:
    """Give the warnings and run every `PlacementCheck`. Returns why the synth fails, if it does."""
    return (
        describe_faults(plan, checks)
        or _warn(plan.notices)
        or (_check(plan, checks) if checks else None)
    )


def _warn(notices: Iterable[Notice]) -> str | None:
    try:
        for origin, message in notices:
            warnings.warn_explicit(printable(message), SchedulingWarning, *origin)
    except SchedulingWarning as warning:  # a filter made it an error
        return str(warning)
    return None


def _check(plan: Plan, checks: Sequence[CheckRequest]) -> str | None:
    from .._check.findings import not_judged_paragraphs  # noqa: PLC0415
    from .placement_check import empty_checks, judge_of

    judge = judge_of(checks, plan)
    if plan.resources and plan.tree.is_whole and (failure := _warn(empty_checks(checks, judge))):
        return failure
    findings: dict[Finding, bool] = {}  # with whether each fails the synth
    not_judged: dict[NotJudged, None] = {}
    for check in checks:
        report = judge.report(check.within(plan.tree.paths))
        not_judged |= dict.fromkeys(report.not_judged)
        for finding in report.findings:
            fails = check.strict or finding.severity == "error"
            findings[finding] = fails or findings.get(finding, False)
    passing = (str(finding) for finding, fails in findings.items() if not fails)
    for text in (*passing, *not_judged_paragraphs(not_judged)):
        sys.stderr.write(f"{text}\n")  # `cdk8s synth` swallows standard output
    if not (failing := [finding for finding, fails in findings.items() if fails]):
        return None
    severities = Counter(finding.severity for finding in failing)
    found = " and ".join(counted(count, severity) for severity, count in sorted(severities.items()))
    why = ", and it is strict" if "warning" in severities else ""
    return "\n".join([f"PlacementCheck found {found}{why}:", *map(str, failing)])


def describe_faults(plan: Plan, checks: Sequence[CheckRequest]) -> str | None:
    faults = list(plan.faults)
    if plan.policies:
        from .placement_check import policy_faults  # noqa: PLC0415 - only an app with a policy pays

        faults += map(printable, policy_faults(checks, plan))
    heading = f"Scheduling failed with {counted(len(faults), 'fault')}:"
    return "\n  ".join([heading, *faults]) if faults else None


def print_plainly_if_uncaught(failure: str) -> None:
    """jsii raises the failure twice over, with its own frames and Node's, which tell nothing.

    The hook goes in only now, so that it stands in front of any that the program has set.
    """
    if isinstance(sys.excepthook, _PlainFailure):
        sys.excepthook.failure = failure
    else:
        sys.excepthook = _PlainFailure(failure, sys.excepthook)


@dataclass
class _PlainFailure:
    failure: str
    previous_hook: Callable[[type[BaseException], BaseException, TracebackType | None], object]

    def __call__(
        self, kind: type[BaseException], error: BaseException, traceback: TracebackType | None
    ) -> None:
        if kind is RuntimeError and _NODES_PREFIX.sub("", str(error)) == self.failure:
            error, traceback = RuntimeError(self.failure), None
        self.previous_hook(kind, error, traceback)
