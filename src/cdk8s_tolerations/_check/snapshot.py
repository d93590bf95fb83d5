"""What an app hands to the command, as JSON: the project's Python need not be the command's."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from .._manifests.resource import Resource
from .._nodes.node import PROVISIONERS, Node, NodeTemplate, Provisioner
from .._nodes.pool import NodePool, PoolFacts, Unread, facts_of, pool_of
from .._pools.platforms.eks import FargateProfile
from .._values.errors import TolerationsError
from .._values.requirement import Requirement
from .._values.taint import Taint
from .._workloads.registry import PodPath
from .run import Check
from .workload import Reservation

VARIABLE = "CDK8S_TOLERATIONS_SNAPSHOTS"
"""The folder for the snapshots."""
FORMAT = 1
"""Raise it whenever a field of `RECORDS` changes."""
RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (
        *(Check, Reservation, PodPath, Requirement, Taint),
        *(PoolFacts, NodeTemplate, Node, Unread, FargateProfile),
    )
}
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "frozenset": frozenset}


class AppSnapshot(NamedTuple):
    resources: list[Resource]
    checks: dict[str, Check]
    """By the path of each `PlacementCheck`."""
    entries: dict[str, Any]
    """As a custom resources file has them."""
    pod_paths: list[PodPath]

    def to_json(self) -> str:
        objects = [
            [one.data, one.api_version, one.kind, one.location, one.construct_path, one.origins()]
            for one in self.resources
        ]
        return json.dumps({"format": FORMAT, "objects": objects, "rest": _encoded(self[1:])})

    @staticmethod
    def from_json(text: str) -> AppSnapshot:
        written = json.loads(text)
        if written["format"] != FORMAT:
            raise TolerationsError(
                "The app has another release of cdk8s-tolerations than this command. "
                "Run the command that is installed beside the app, or give what it synthesizes."
            )
        resources = [
            Resource(data, api_version, kind, tuple(at), path, origins=partial(dict, origins))
            for data, api_version, kind, at, path, origins in written["objects"]
        ]
        return AppSnapshot(resources, *_decoded(written["rest"]))

    @staticmethod
    def joined(apps: Sequence[AppSnapshot]) -> AppSnapshot:
        """Of several apps, the paths begin with `app1`, `app2` and so on."""
        if len(apps) == 1:
            return apps[0]
        whole = AppSnapshot([], {}, {}, [])
        for number, app in enumerate(apps, start=1):
            root = f"app{number}"
            for resource in app.resources:
                resource.construct_path, resource.origin = f"{root}/{resource.construct_path}", root
            whole.resources.extend(app.resources)
            whole.checks.update({f"{root}/{at}": _below(root, app.checks[at]) for at in app.checks})
            whole.entries.update(app.entries)
            whole.pod_paths.extend(app.pod_paths)
        return whole


def _below(root: str, check: Check) -> Check:
    def moved(path: str) -> str:
        return f"{root}/{path}".rstrip("/")

    return check._replace(
        scope=moved(check.scope),
        reservations=[one._replace(scopes=[*map(moved, one.scopes)]) for one in check.reservations],
        silences=frozenset((moved(path), rule) for path, rule in check.silences),
    )


def _encoded(value: Any) -> object:
    """Anything but a scalar becomes a pair of its type's name and its content."""
    name = type(value).__name__
    if isinstance(value, NodePool):
        return "NodePool", _encoded(facts_of(value))
    if isinstance(value, Provisioner):
        return name, value.name
    if name in RECORDS and not isinstance(value, Mapping):
        value = value._asdict() if hasattr(value, "_asdict") else vars(value)
    if isinstance(value, Mapping):
        return name if name in RECORDS else "dict", {key: _encoded(value[key]) for key in value}
    if isinstance(value, list | tuple | frozenset):
        return name if name in _CONTAINERS else "list", list(map(_encoded, value))
    return value


def _decoded(written: Any) -> Any:
    if not isinstance(written, list):
        return written
    name, content = written
    if name == "NodePool":
        return pool_of(_decoded(content))
    if name == "Provisioner":
        return PROVISIONERS[content]
    if name in _CONTAINERS:
        return _CONTAINERS[name](map(_decoded, content))
    fields = {key: _decoded(value) for key, value in content.items()}
    return RECORDS[name](**fields) if name in RECORDS else fields
