"""Python's end of `bridge.js`, which keeps the record of each construct."""

from __future__ import annotations

import gc
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import jsii
from constructs import Construct, IConstruct, Node

from .._scheduling.planning import Plan, Rendered, plan
from .._scheduling.scopes import Record
from .._scheduling.tree import Tree
from .._values.errors import TolerationsError, show
from . import assembly
from .outcome import conclude, describe_faults, print_plainly_if_uncaught

if TYPE_CHECKING:
    from .checking import CheckRequest

_BATCH = 100  # objects in one message; one message for all would be copied whole several times


class _Script(metaclass=jsii.JSIIMeta, jsii_type=assembly.CLASS):
    def __init__(self) -> None:
        assembly.load()
        jsii.create(type(self), self, [])

    @jsii.member(jsii_name="decide")
    def decide(self, request: str) -> str:
        reply: str = jsii.invoke(self, "decide", [request])
        return reply

    @jsii.member(jsii_name="failing")
    def failing(self, failure: str) -> None:
        jsii.invoke(self, "failing", [failure])


class Bridge(_Script):
    """jsii calls a method back only where a subclass overrides it; hence the two classes."""

    def __init__(self) -> None:
        super().__init__()
        self._records: defaultdict[int, Record] = defaultdict(Record)
        self.checks: dict[Record, CheckRequest] = {}
        self.conclude = conclude
        self._previews: list[tuple[list[CheckRequest], Plan]] = []

    def record_of(self, construct: IConstruct) -> Record:
        """The same record for the same construct, which neither `id()` nor a path would give."""
        check_construct(construct)
        handle = jsii.invoke(self, "handle", [construct])
        if handle is None:
            raise TolerationsError(
                "The app's first Scheduling or PlacementCheck comes during its synth, too late to "
                "reach the output. Call Scheduling.of(app) before the synth starts."
            )
        return self._records[handle]

    def read_query(self, query: object) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(jsii.invoke(self, "readQuery", [query]))
        return fields

    def preview(self, construct: IConstruct) -> tuple[list[CheckRequest], Plan]:
        """Render and plan the construct's whole app, but write nothing and warn of nothing."""
        jsii.invoke(self, "preview", [construct.node.root])
        return self._previews.pop()

    def decide(self, request: str) -> str:
        # An exception would lose its type on the way through Node, so a failure goes back as text.
        with _collector_paused():
            message = json.loads(request)
            records = {path: self._records[handle] for handle, path in message["handles"]}
            tree = Tree(records, dict(message["charts"]), one_chart=message["purpose"] == "chart")
            checks = [self.checks[record] for record in records.values() if record in self.checks]
            is_preview = message["purpose"] == "preview"
            planned = plan(tree, _Objects(self), is_checked=is_preview or bool(checks))
            if failure := (describe_faults if is_preview else self.conclude)(planned, checks):
                return json.dumps({"error": failure})
            if is_preview:
                self._previews.append((checks, planned))
            return json.dumps({"edits": list(planned.edits.distinct), "uses": planned.edits.uses})

    def failing(self, failure: str) -> None:
        print_plainly_if_uncaught(failure)


@dataclass
class _Objects:
    """Those of the request that is being decided. They stay in Node, and can be read again."""

    bridge: Bridge

    def __iter__(self) -> Iterator[Rendered]:
        start = 0
        while batch := json.loads(jsii.invoke(self.bridge, "read", [[start, start + _BATCH]])):
            yield from map(Rendered._make, batch)
            start += _BATCH


def check_construct(given: object) -> None:
    # jsii hands some constructs back as proxies, which only a round trip tells apart.
    if not isinstance(given, Construct) and not isinstance(getattr(given, "node", None), Node):
        raise TolerationsError(
            f"{show(given)} is not a construct. Give an app, a chart or a workload."
        )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsing the documents would set off a walk of every generated class, and free nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def bridge() -> Bridge:
    """Loaded on first use, so that an app that never calls us is left as it was."""
    return Bridge()
