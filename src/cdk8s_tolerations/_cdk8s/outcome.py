"""What the user sees of a synth: its warnings, and why it failed."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import TracebackType

from .._scheduling.diagnostics import PendingWarning
from .._scheduling.planning import Plan
from .._values.errors import SchedulingWarning, counted, printable

_NODES_PREFIX = re.compile(r"\A(Error: )+")  # one for each time that it came through Node


def conclude(plan: Plan) -> str | None:
    """Give the warnings and run every `PlacementCheck`. Returns why the synth fails, if it does."""
    judges = dict.fromkeys(
        scope_calls.judge_plan for scope_calls in plan.tree.calls_by_path.values()
    )
    failures = filter(None, (judge(plan) for judge in judges if judge))
    return describe_faults(plan) or give_warnings(plan.pending_warnings) or next(failures, None)


def give_warnings(pending_warnings: Iterable[PendingWarning]) -> str | None:
    """Returns the first that a filter made an error."""
    try:
        for origin, message in pending_warnings:
            warnings.warn_explicit(printable(message), SchedulingWarning, *origin)
    except SchedulingWarning as warning:
        return str(warning)
    return None


def describe_faults(plan: Plan) -> str | None:
    finders = dict.fromkeys(
        scope_calls.find_faults for scope_calls in plan.tree.calls_by_path.values()
    )
    faults = plan.faults + [printable(fault) for find in finders if find for fault in find(plan)]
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
