"""Python's end of `bridge.js`, which keeps the calls of each construct.

That file is wrapped as the smallest package that jsii will load, so no compiler is needed.
"""

from __future__ import annotations

import gc
import gzip
import io
import json
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cdk8s  # noqa: F401 - loaded first, so that the bridge's require() finds the app's own copy
import jsii
from constructs import Construct, IConstruct, Node

from .._scheduling.planning import Plan, Rendered, plan
from .._scheduling.scopes import ScopeCalls, Tree
from .._values.errors import TolerationsError, show
from .outcome import conclude, describe_faults, print_plainly_if_uncaught

NAME = "cdk8s-tolerations-bridge"
CLASS = f"{NAME}.Bridge"

_VERSION = "0.0.0"  # jsii caches a package by its hash, not by its version
_ANY = {"primitive": "any"}
_MANIFEST = {
    "schema": "jsii/0.10.0",
    "name": NAME,
    "version": _VERSION,
    "jsiiVersion": "1.0.0",  # below 1.19 the kernel tags the class by itself
    "targets": {"js": {"npm": NAME}},
    "types": {
        CLASS: {
            "assembly": NAME,
            "fqn": CLASS,
            "kind": "class",
            "name": "Bridge",
            "initializer": {},
            "methods": [
                {
                    "name": method,
                    "parameters": [{"name": "argument", "type": _ANY}],
                    "returns": {"type": _ANY},
                }
                for method in (
                    "read",
                    "handle",
                    "readQuery",
                    "preview",
                    "render",
                    "decide",
                    "failing",
                )
            ],
        }
    },
    # Only JSII_VALIDATE_ASSEMBLIES=1 asks for the rest.
    "author": {"name": "cdk8s-tolerations", "roles": ["author"]},
    "description": "Carries documents between cdk8s and cdk8s-tolerations.",
    "fingerprint": "none",
    "homepage": "none",
    "license": "Apache-2.0",
    "repository": {"type": "git", "url": "none"},
}

_BATCH = 100  # objects in one message; one message for all would be copied whole several times


def load() -> None:
    files = {
        "package.json": json.dumps({"name": NAME, "version": _VERSION}).encode(),
        ".jsii": json.dumps(_MANIFEST).encode(),
        "index.js": resources.files(__package__).joinpath("bridge.js").read_bytes(),
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    with TemporaryDirectory() as folder:
        path = Path(folder, "bridge.tgz")
        path.write_bytes(gzip.compress(archive.getvalue(), mtime=0))  # the same bytes every run
        jsii.load(NAME, _VERSION, str(path))


class _Script(metaclass=jsii.JSIIMeta, jsii_type=CLASS):
    def __init__(self) -> None:
        load()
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
        self._calls_by_handle: defaultdict[int, ScopeCalls] = defaultdict(ScopeCalls)
        self.conclude = conclude
        self._previews: list[Plan] = []

    def calls_of(self, construct: IConstruct) -> ScopeCalls:
        """The same object for the same construct, which neither `id()` nor a path would give."""
        check_construct(construct)
        handle = jsii.invoke(self, "handle", [construct])
        if handle is None:
            raise TolerationsError(
                "The app's first Scheduling or PlacementCheck comes during its synth, too late to "
                "reach the output. Call Scheduling.of(app) before the synth starts."
            )
        return self._calls_by_handle[handle]

    def read_query(self, query: object) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(jsii.invoke(self, "readQuery", [query]))
        return fields

    def render(self, construct: IConstruct) -> list[tuple[str, Any]]:
        objects: list[tuple[str, Any]] = json.loads(jsii.invoke(self, "render", [construct]))
        return objects

    def preview(self, construct: IConstruct) -> Plan:
        """Render and plan the construct's whole app, but write nothing and warn of nothing."""
        jsii.invoke(self, "preview", [construct.node.root])
        return self._previews.pop()

    def decide(self, request: str) -> str:
        # An exception would lose its type on the way through Node, so a failure goes back as text.
        with _collector_paused():
            message = json.loads(request)
            calls_by_path = {
                path: self._calls_by_handle[handle] for handle, path in message["handles"]
            }
            tree = Tree(
                calls_by_path, dict(message["charts"]), one_chart=message["purpose"] == "chart"
            )
            has_check = any(scope_calls.judge_plan for scope_calls in calls_by_path.values())
            is_preview = message["purpose"] == "preview"
            planned = plan(tree, _Objects(self), is_checked=is_preview or has_check)
            if failure := (describe_faults if is_preview else self.conclude)(planned):
                return json.dumps({"error": failure})
            if is_preview:
                self._previews.append(planned)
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
