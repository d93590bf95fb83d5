"""One synth as a pure function: documents and calls in, edits and diagnostics out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._manifests.resource import Resource, resources_in
from .._values.errors import listed, show, suggest
from .._workloads.names import NameIndex
from .._workloads.neighbours import Neighbours
from .._workloads.paths import places
from .._workloads.registry import Kinds, PodPath
from .calls import Origin
from .diagnostics import Diagnostics, Notice
from .drafting import Drafter
from .patches import Edits
from .tree import Tree


class Rendered(NamedTuple):
    """What cdk8s made of one `ApiObject`."""

    path: str
    document: Any
    is_sealed: bool = False
    """Whether an override of `to_json` keeps edits from the output."""


@dataclass(frozen=True)
class Plan:
    tree: Tree
    kinds: Kinds
    edits: Edits
    faults: list[str]
    notices: list[Notice]
    resources: list[Resource]
    """The objects as edited. They are kept only for a `PlacementCheck`."""
    policies: list[Resource]
    """The admission policies and their bindings."""


def plan(tree: Tree, objects: Iterable[Rendered], *, is_checked: bool = False) -> Plan:
    """Changes neither argument, and neither warns nor raises.

    `objects` is read a second time if one of them refers to another.
    """
    records = tree.records.values()
    pod_paths = {path: origin for record in records for path, origin in record.pod_paths.items()}
    entries = {name: kind for record in records for name, kind in record.custom_resources.items()}
    kinds = Kinds(entries, pod_paths)
    diagnostics, edits, resources = Diagnostics(), Edits(), []
    for path, message in _unknown_kinds(tree, kinds):
        diagnostics.fail(path, message)

    drafter = Drafter(
        tree, kinds, Neighbours(one for _, one, _ in _resources(objects)), diagnostics
    )
    taught_kinds, taught, policies = {path.kind for path in pod_paths}, [], []
    for index, resource, is_sealed in _resources(objects):
        edited = resource
        for edit in drafter.edits(resource, is_sealed=is_sealed):
            edits.add(index, resource.location, edit)
            edited = edit.applied_to(edited) if is_checked else edited
        if is_checked:
            resources.append(edited)
        if resource.group_kind in taught_kinds:
            taught.append(resource)
        elif resource.kind.startswith("MutatingAdmissionPolicy"):
            policies.append(resource)

    notices = list(dict.fromkeys(diagnostics.notices(tree)))
    notices += _unused_paths(pod_paths, taught) if tree.is_whole else ()
    return Plan(tree, kinds, edits, list(diagnostics.faults), notices, resources, policies)


def _resources(objects: Iterable[Rendered]) -> Iterator[tuple[int, Resource, bool]]:
    for index, (path, document, is_sealed) in enumerate(objects):
        for resource in resources_in(document, path):
            yield index, resource, is_sealed


def _unknown_kinds(tree: Tree, kinds: Kinds) -> Iterator[tuple[str, str]]:
    for path, record in tree.records.items():
        for call in record.calls:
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
) -> Iterator[Notice]:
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
            yield Notice(origin, f"add_pod_path() reached no pod spec: {why}")
