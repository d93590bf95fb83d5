"""The one walk over an object's pods, which serves the synth and the check alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from .._manifests.resource import (
    Document,
    Location,
    Resource,
    as_mapping,
    dig,
    dotted,
    value_at,
)
from .._podspec.placeholders import placeholder_reason
from .._values.errors import TolerationsError, show
from .built_in import BUILT_IN, built_in_pods, kind_name
from .merging import MergeStrategy, merged, merged_specs
from .names import ObjectIndex
from .registry import Kinds
from .sections import Kind, Reference, Section, Write, follow, path_to, places
from .sites import Layer, Pods, Site, spec_of
from .unknown_kinds import unknown_pods

_ITEM_NAMES = ("name", "groupName", "pipelineTaskName")


def resolve(
    resource: Resource,
    kinds: Kinds,
    object_index: ObjectIndex,
    as_edited: Callable[[Reference], Reference] = lambda reference: reference,
) -> Pods:
    if not resource.is_manifest:
        return Pods()
    if (name := kind_name(resource.group_kind)) in BUILT_IN:
        return built_in_pods(name, resource)
    if kind := kinds.of(resource):
        references = list(map(as_edited, kind.references(resource, object_index)))
        return _Walk(resource, kind, references).pods()
    if meant := kinds.miscased(resource):
        return Pods(not_judged=[f"The entry {show(meant)} is in another case than its kind."])
    return unknown_pods(resource)


class _Walk:
    def __init__(self, resource: Resource, kind: Kind, references: Sequence[Reference]) -> None:
        self._resource, self._kind, self._references = resource, kind, references
        self._document = resource.data
        """The object with all that it refers to, which decides what sections it has."""
        for reference in references:
            if reference.referenced:
                self._document = _laid_over(self._document, reference.target, reference)
        self._sections = kind.sections(self._document)
        self._taught = [Section(path, is_exact=False) for path in kind.pod_paths]
        self._known = {
            location: section
            for section in (self._sections if self._taught else ())
            for location, _ in places(self._document, section.path)
        }

    def pods(self) -> Pods:
        sites: dict[str | None, Site] = {}
        gaps = [_missing(reference) for reference in self._references if not reference.referenced]
        makers = [section for section in self._sections if section.makes_pods]
        found_at = [
            (section, *found)
            for section in makers
            for found in _settings_of(section, self._document)
        ]
        found_at += (
            (section, {}, location)
            for section in self._taught
            for location, _ in places(self._resource.data, section.path)
            if location not in self._known
        )
        for section, settings, location in found_at:
            if not (section.when(settings) and section.runs_when(settings)):
                continue
            if location:
                sites[dotted(location)] = self._site(section, settings, location)
            elif not gaps or not self._missing_under(tuple(section.path.split("."))):
                gaps.append(f"It has no pod template at {section.path.replace('?', '')}.")
        gaps += (site.not_judged for site in sites.values() if site.not_judged)
        is_on = any(section.when(settings) for section, settings, _ in found_at)
        if not is_on and not gaps and self._kind.needs_pods:
            if found_at:
                gaps.append("None of its pod templates meets the `when` of its kind's entry.")
            elif makers or self._references:
                gaps.append("It has no pod template where its kind keeps one.")
            elif not self._sections:
                gaps.append("No path from add_pod_path() leads anywhere in it.")
        writable = {layer.location: layer for layer in self._writable_layers()}
        shared = [
            self._site(layer.section, {}, location)
            for location, layer in writable.items()
            if layer.section.serves_other_pods and layer.path not in sites
        ]
        return Pods(
            list(sites.values()),
            writable,
            self._references,
            list(dict.fromkeys(gaps)),
            refused_operators=self._kind.refused_operators,
            shared_sites=shared,
        )

    def _writable_layers(self) -> Iterator[Layer]:
        data = self._resource.data
        for section in self._sections:
            if section.fields is not None:
                continue
            for settings, location in _settings_of(section, data):
                if location is None or not section.when(settings):
                    continue
                may_create = section.creates and section.runs_when(settings)
                if may_create or value_at(data, location) is not None:
                    yield self._layer(section, location, is_written=True)
        for section in self._taught:
            for location, _ in places(data, section.path):
                allowed = _opted_in(self._known.get(location, section))
                yield self._layer(allowed, location, is_written=True)

    def _site(self, section: Section, settings: Document, location: Location) -> Site:
        own = self._layer(section, location)
        above: list[Layer] = []
        for other, strategy in section.overridden_by:
            for layer in self._layers(other, location):
                (above[0] if above else own).strategy = strategy
                above.insert(0, layer)
        below = [
            replace(layer, strategy=strategy)
            for other, strategy in section.inherits
            for layer in self._layers(other, location)
        ]
        try:
            spec, merge_fault = (
                merged_specs(spec_of([own, *below]), spec_of(above), own.strategy),
                None,
            )
        except TolerationsError as error:
            spec, merge_fault = own.own_spec(), str(error)

        is_exact = self._kind.is_exact and section.is_exact
        if resources := section.resources_in(settings):
            # Containers beside them may patch the operator's own or add to them: we cannot tell.
            is_exact &= not any(stated for _, stated in follow(spec, "containers.*.resources"))
            spec["containers"] = [{"name": "main", "resources": stated} for stated in resources]
            spec.pop("resources", None)
        site = Site(
            path=dotted(location),
            labels=as_mapping(spec.pop("labels", None)),
            spec=spec,
            own=own,
            replicas=section.replicas_in(settings),
            is_daemon_set=section.is_daemon_set(settings),
            is_exact=is_exact,
            above=above,
            below=below,
            merge_fault=merge_fault,
        )
        inherited = (tuple(other.path.split(".")) for other, _ in section.inherits)
        if missing := next(filter(None, map(self._missing_under, (location, *inherited))), None):
            site.not_judged = _missing(missing)
        elif why := section.not_judged or placeholder_reason(spec):
            site.not_judged = f"The pods of {site.path} are not placed, because {why}."
        return site

    def _layers(self, section: Section, near: Location) -> Iterator[Layer]:
        if section.fields is not None:
            yield Layer(tuple(section.path.split(".")), section, section.fields)
        else:
            for location, _ in places(self._document, section.path, near):
                yield self._layer(section, location)

    def _layer(self, section: Section, location: Location, *, is_written: bool = False) -> Layer:
        """The object's own mapping over those that it refers to, or else the nearest of them."""
        own = _layer_in(self._resource.data, location, section)
        is_there = value_at(self._resource.data, location) is not None
        stack = [own] if is_there or is_written else []
        for reference in self._references:
            depth = len(reference.target)
            rest = location[depth:]
            if not reference.referenced or location[:depth] != reference.target:
                continue
            if stack and any(isinstance(step, int) for step in rest):
                continue  # a list replaces a referenced one whole
            if reference.source is None:
                stack = stack or [own]  # a place for edits, over the defaults
            elif reference.strategy is None and not is_written:
                stack = []
            layer = _layer_in(reference.fields, rest, section, reference)
            stack.append(replace(layer, strategy=reference.strategy or MergeStrategy.REPLACE))
        top, *inherited = stack or [own]
        names = list(_item_names(self._document, location))
        return replace(
            top,
            strategy=MergeStrategy.REPLACE,
            inherited=inherited,
            path=dotted(location),
            names=names,
        )

    def _missing_under(self, location: Location) -> Reference | None:
        """The object that would fill this place, if it is not among the manifests."""
        steps = path_to(location).replace("?", "").split(".")
        for reference in self._references:
            if (
                not reference.referenced
                and tuple(steps[: len(reference.target)]) == reference.target
            ):
                return reference
        return None


def _settings_of(section: Section, data: Document) -> Iterator[tuple[Document, Location | None]]:
    """Each section that the object has, and where its fields go unless that is malformed."""
    depth = section.settings_path.count(".") + 1
    within: dict[Location, list[Location | None]] = {}
    for location, _ in places(data, section.path):
        within.setdefault(location[:depth], []).append(location)
    for start, settings in follow(data, section.settings_path):
        if isinstance(settings, dict):
            yield from ((settings, location) for location in within.get(start) or [None])


def _opted_in(section: Section) -> Section:
    """To name a known place in `add_pod_path` is to allow the writes that we would not dare."""
    selector, affinity = (
        Write.ALWAYS if rule is Write.NEVER else rule
        for rule in (section.node_selector, section.affinity)
    )
    return replace(section, tolerations=Write.ALWAYS, node_selector=selector, affinity=affinity)


def _layer_in(
    root: Document, at: Location, section: Section, reference: Reference | None = None
) -> Layer:
    fields = as_mapping(value_at(root, at))
    location = (*(reference.source or ()), *at) if reference else at
    is_pod_spec = len(location) > 1 and location[-1] == "spec"
    template = value_at(root, at[:-1]) if is_pod_spec else fields
    return Layer(location, section, fields, template, reference=reference)


def _item_names(node: Any, location: Location) -> Iterator[str]:
    for step in location:
        node = value_at(node, (step,))
        names = (dig(node, key) for key in _ITEM_NAMES if isinstance(step, int))
        yield from (name for name in names if isinstance(name, str))


def _laid_over(node: Document, target: Location, reference: Reference) -> Any:
    """A copy of the document, with the referenced mapping below its own at `target`."""
    if not target:
        return reference.fields if reference.strategy is None else merged(reference.fields, node)
    below = as_mapping(node.get(str(target[0])))
    return node | {target[0]: _laid_over(below, target[1:], reference)}


def _missing(reference: Reference) -> str:
    return f"Its pods inherit from {reference.title}, which is not in the manifests."
