"""One synth as a pure function: documents and calls in, patches and warnings out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from .._manifests.resource import Resource, resources_in
from .._values.errors import listed, show, suggest
from .._workloads.names import NameIndex, ObjectIndex
from .._workloads.registry import Kinds, PodPath
from .._workloads.sections import places
from .calls import Origin
from .diagnostics import Diagnostics, PendingWarning
from .patches import DistinctPatches
from .planner import Planner
from .scopes import Tree


class Rendered(NamedTuple):
    """What cdk8s made of one `ApiObject`."""

    path: str
    document: Any
    overrides_to_json: bool = False
    """Whether an override of `to_json` keeps edits from the output."""


@dataclass(frozen=True)
class Plan:
    tree: Tree
    kinds: Kinds
    edits: DistinctPatches
    faults: list[str]
    pending_warnings: list[PendingWarning]
    resources: list[Resource]
    """The objects as edited. They are kept only for a `PlacementCheck`."""
    policies: list[Resource]
    """The admission policies and their bindings."""


def plan(tree: Tree, objects: Iterable[Rendered], *, is_checked: bool = False) -> Plan:
    """Changes neither argument, and neither warns nor raises.

    `objects` is read a second time if one of them refers to another.
    """
    scopes = tree.calls_by_path.values()
    pod_paths = {path: origin for scope in scopes for path, origin in scope.pod_paths.items()}
    entries = {name: kind for scope in scopes for name, kind in scope.custom_resources.items()}
    kinds = Kinds(entries, pod_paths)
    diagnostics, edits, resources = Diagnostics(), DistinctPatches(), []
    for path, message in _unknown_kinds(tree, kinds):
        diagnostics.fail(path, message)

    planner = Planner(
        tree, kinds, ObjectIndex(one for _, one, _ in _resources(objects)), diagnostics
    )
    taught_kinds, taught, policies = {path.kind for path in pod_paths}, [], []
    for index, resource, overrides_to_json in _resources(objects):
        edited = resource
        for edit in planner.edits(resource, overrides_to_json=overrides_to_json):
            edits.add(index, resource.location, edit)
            edited = edit.applied_to(edited) if is_checked else edited
        if is_checked:
            edited.origins = partial(planner.origins, resource)
            resources.append(edited)
        if resource.group_kind in taught_kinds:
            taught.append(resource)
        elif resource.kind.startswith("MutatingAdmissionPolicy"):
            policies.append(resource)

    pending_warnings = list(dict.fromkeys(diagnostics.pending_warnings(tree)))
    pending_warnings += _unused_paths(pod_paths, taught) if tree.is_whole else ()
    return Plan(tree, kinds, edits, list(diagnostics.faults), pending_warnings, resources, policies)


def _resources(objects: Iterable[Rendered]) -> Iterator[tuple[int, Resource, bool]]:
    for index, (path, document, overrides_to_json) in enumerate(objects):
        for resource in resources_in(document, path):
            yield index, resource, overrides_to_json


def _unknown_kinds(tree: Tree, kinds: Kinds) -> Iterator[tuple[str, str]]:
    for path, scope_calls in tree.calls_by_path.items():
        for call in scope_calls.calls:
            for kind in call.targets.kinds:
                if kind not in kinds:
                    meant = next((name for name in kinds.names if name.endswith(f"/{kind}")), kind)
                    message = (
                        f"{call.verb}() at {call.origin} has {show(kind)} in kinds, which holds no "
                        f"pod spec. {suggest(meant, kinds.names)} "
                        "add_pod_path() teaches a custom resource."
                    )
                    yield path, message


def _unused_paths(
    pod_paths: Mapping[PodPath, Origin], resources: Sequence[Resource]
) -> Iterator[PendingWarning]:
    users: dict[tuple[PodPath, str], list[Resource]] = defaultdict(list)
    by_kind: dict[str, NameIndex[tuple[PodPath, str]]] = defaultdict(NameIndex)
    for pod_path in pod_paths:
        for pattern in pod_path.names or ["*"]:
            by_kind[pod_path.kind].add(pattern, (pod_path, pattern))
    for resource in resources:
        for key in by_kind[resource.group_kind].matching(resource):
            users[key].append(resource)
    for pod_path, origin in pod_paths.items():
        kind, path, names = pod_path
        for pattern in names or ["*"]:
            objects = users[pod_path, pattern]
            lacking = [show(one.name) for one in objects if not any(places(one.data, path))]
            if names and not objects:
                why = f"no {kind} is named {show(pattern)}. Give the name that the manifest has."
            elif lacking and (names or len(lacking) == len(objects)):
                which = f" named {listed(lacking)}" if names else ""
                why = (
                    f"no {kind}{which} has {show(path)}. "
                    'Check its spelling, or put a "?" before the fields to create.'
                )
            else:
                continue
            yield PendingWarning(origin, f"add_pod_path() reached no pod spec: {why}")
