"""One synth as a pure function: documents and calls in, edits and diagnostics out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._documents.resource import Resource, resources_in
from .._values.errors import show, suggest
from .._workloads.kinds import Kinds
from .applying import Applier
from .diagnostics import Diagnostics, Notice
from .editing import Edits, with_field
from .record import TaughtPath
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
    """The objects as edited. They are kept only for a `PlacementCheck` or a taught path."""


def plan(tree: Tree, objects: Iterable[Rendered], *, is_checked: bool = False) -> Plan:
    """Reads each object once, changes neither argument, and neither warns nor raises."""
    taught_paths = [taught for record in tree.records.values() for taught in record.taught_paths]
    kinds = Kinds(dict.fromkeys((taught.kind, taught.path) for taught in taught_paths))
    keeps_resources = is_checked or bool(taught_paths)
    diagnostics, edits, resources = Diagnostics(), Edits(), []
    for path, message in _unknown_kinds(tree, kinds):
        diagnostics.fail(path, message)

    applier = Applier(tree, kinds, diagnostics)
    for index, (path, document, is_sealed) in enumerate(objects):
        for resource in resources_in(document, path):
            edited = resource
            for location, value in applier.changed_fields(resource, is_sealed=is_sealed).items():
                edited, edit = with_field(edited, location, value)
                edits.add(index, edit)
            if keeps_resources:
                resources.append(edited)

    notices = list(diagnostics.notices(tree))
    if all(tree.charts.values()):  # or else what they are meant for may be in another chart
        notices += _unused_paths(taught_paths, resources)
    return Plan(tree, kinds, edits, list(diagnostics.faults), notices, resources)


def _unknown_kinds(tree: Tree, kinds: Kinds) -> Iterator[tuple[str, str]]:
    for path, record in tree.records.items():
        for call in record.calls:
            for kind in call.filter.kinds:
                if kind not in kinds.names:
                    meant = next((name for name in kinds.names if name.endswith(f"/{kind}")), kind)
                    message = (
                        f"{call.verb}() at {call.origin} has {show(kind)} in kinds, which holds no "
                        f"pod spec. {suggest(meant, kinds.names)} "
                        "add_pod_path() teaches a custom resource."
                    )
                    yield path, message


def _unused_paths(
    taught_paths: Sequence[TaughtPath], resources: Sequence[Resource]
) -> Iterator[Notice]:
    for kind, path, origin in dict.fromkeys(taught_paths):
        objects = [resource.data for resource in resources if resource.group_kind == kind]
        if objects and not any(site for data in objects for site in path.sites(data)):
            yield Notice(
                origin,
                f"add_pod_path() reached no pod spec: no {kind} has {show(path.text)}. "
                'Check its spelling, or put a "?" before the fields to create.',
            )
