"""A site's pods get what the same calls would give a Deployment with the site's pod spec.

One rule makes it so. Write from the top down. A site whose inherited value is then wrong gets its
own: what it inherited before, plus its calls. Then read each site back, and compare values.

What a site inherits, as its operator merges it, is in `_workloads/sites.py`.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from .._manifests.resource import Resource, as_list, dig, with_value
from .._podspec.placeholders import placeholder_reason
from .._podspec.selection import NodeSelection
from .._values.errors import TolerationsError
from .._workloads.sites import Field, Pods, Site, merged_spec, sources, spec_of
from .conflicts import refuse_if_impossible
from .patches import ObjectPatches
from .read_back import ASPECTS, Aspect, Goal, report_difference
from .site_calls import Referenced, SiteCalls
from .writing import merged_tolerations, with_calls, write


def write_sections(patches: ObjectPatches, pods: Pods, calls: SiteCalls) -> None:
    """Write each section from the top down. A built-in kind needs nothing more."""
    for layer in pods.writable.values():
        its_calls, sites = calls.of_layer(layer), calls.sites_using(layer)
        for field in filter(layer.takes, Field):
            # A first value here would hide an operator's default, which `_correct_sites` keeps.
            defaults = sources(layer.inherited, field)
            if layer.has(field) or defaults == sources(layer.inherited, field, is_covered=True):
                write(patches, layer, field, its_calls, has_selector=calls.has_selector)
        if any(site.path for site in sites):
            # The rest is judged with what each site inherits, but a pin would overwrite a label.
            by_selector = calls.has_selector and layer.takes(Field.NODE_SELECTOR)
            pins = (
                one
                for one in its_calls
                if Field.NODE_SELECTOR in one.fields(has_selector=by_selector)
            )
            refuse_if_impossible(patches, layer.location, layer.own_spec(), tuple(pins), its_calls)
        elif layer.takes(Field.TOLERATIONS):
            spec = layer.own_spec()
            refuse_if_impossible(patches, layer.location, spec, its_calls, its_calls)
            merged = merged_tolerations(as_list(spec.get("tolerations")), its_calls)
            is_daemon_set = any(site.is_daemon_set for site in sites)
            patches.note(spec, its_calls, merged, is_daemon_set=is_daemon_set)


def write_sites(
    patches: ObjectPatches,
    before: Pods,
    calls: SiteCalls,
    resolve: Callable[[Resource], Pods],
    referenced: Referenced | None,
) -> None:
    """Write the sections, correct the sites, and read them back.

    `resolve` reads the pods with the referenced object as it is edited.
    """
    write_sections(patches, before, calls)
    pods, unedited = resolve(patches.resource), {site.path: site for site in before.all_sites}
    goals = {
        site.path: Goal.of(unedited.get(site.path, site), site, calls, referenced)
        for site in pods.all_sites
    }
    for site in pods.sites:
        spec, its_calls = goals[site.path].before, goals[site.path].calls
        if not placeholder_reason(spec):
            refuse_if_impossible(patches, site.own.location, spec, its_calls, its_calls)
    if patches.refusals:
        return
    pods = _correct_sites(patches, pods, goals, resolve)
    if _empty_shared_sections(patches, pods, goals):
        pods = _correct_sites(patches, resolve(patches.resource), goals, resolve)
    for site in pods.all_sites:
        if goal := goals.get(site.path):
            merged = merged_tolerations(as_list(goal.before.get("tolerations")), goal.calls)
            patches.note(goal.before, goal.calls, merged, is_daemon_set=site.is_daemon_set)
            for aspect in goal.unmet_in(site):
                report_difference(patches, pods, site, goal, aspect)


def _correct_sites(
    patches: ObjectPatches,
    pods: Pods,
    goals: Mapping[str | None, Goal],
    resolve: Callable[[Resource], Pods],
) -> Pods:
    """Those that inherit least come first, since others may inherit from them."""
    for depth in sorted({len(site.below) for site in pods.all_sites}):
        unedited = patches.resource
        for site in pods.all_sites:
            if len(site.below) == depth and (goal := goals.get(site.path)):
                for aspect in ASPECTS:
                    if not goal.is_met(site.spec, aspect, exactly=True) or site.merge_fault:
                        _correct(patches, pods, site, goal, aspect)
        if patches.resource is not unedited:
            pods = resolve(patches.resource)
    return pods


def _correct(patches: ObjectPatches, pods: Pods, site: Site, goal: Goal, aspect: Aspect) -> None:
    """Give a site the smallest value of its own with which it reads back right, if one exists."""
    own = site.own
    locked = [field for field in Field if not pods.takes(own, field, if_needed=True)]
    for exactly, values in product((True, False), list(_candidates(site, goal, aspect))):
        changes = dict(own.placed(name, value) for name, value in values.items())
        fields = own.fields
        for keys, value in changes.items():
            fields = with_value(fields, keys, value)
        if any(
            dig(fields, *own.keys_to(one)) != dig(own.fields, *own.keys_to(one)) for one in locked
        ):
            continue
        with suppress(TolerationsError):  # the operator's merge would fail
            if goal.is_met(merged_spec(site, replace(own, fields=fields)), aspect, exactly=exactly):
                for keys, value in changes.items():
                    if own.location in pods.writable and dig(own.fields, *keys) != (value or None):
                        patches.put((*own.location, *keys), value or None)
                return


def _candidates(site: Site, goal: Goal, aspect: Aspect) -> Iterator[dict[str, Any]]:
    """For each field: what the site has now, what it does not inherit, or all that it needs."""
    own, inherited = site.own.own_spec(), {}
    with suppress(TolerationsError):
        inherited = spec_of([*site.own.inherited, *site.below])
    for has_selector in (True, False):  # a pin may go into either field
        wanted = with_calls(goal.before, goal.calls, has_selector=has_selector)
        choices = [
            [own.get(name), _less(wanted.get(name), inherited.get(name)), _whole(wanted, name)]
            for name in aspect
        ]
        for values in product(*choices):
            yield {
                name: new for name, new in zip(aspect, values, strict=True) if new != own.get(name)
            }


def _less(value: Any, inherited: Any) -> Any:
    if isinstance(value, dict) and isinstance(inherited, dict):
        return {key: rest for key in value if (rest := _less(value[key], inherited.get(key)))}
    if isinstance(value, list) and isinstance(inherited, list):
        return [item for item in value if item not in inherited]
    return None if value == inherited else value


def _whole(spec: Mapping[str, Any], name: str) -> Any:
    """An empty field would be inherited, so in its place stands a value that changes nothing."""
    if spec.get(name) or name == "tolerations":
        return spec.get(name)
    if name == "affinity":
        return {"nodeAffinity": {}}
    first, *others = ({one.requirement for one in term} for term in NodeSelection.read(spec).terms)
    always = sorted(first.intersection(*others))
    return {
        key: values[0] for key, operator, values in always if (operator, len(values)) == ("In", 1)
    }


def _empty_shared_sections(
    patches: ObjectPatches, pods: Pods, goals: Mapping[str | None, Goal]
) -> bool:
    """Remove the shared fields that give a site a wrong value. Returns whether there were any."""
    locations = {
        (*layer.location, name): None
        for site in pods.sites
        for aspect in ASPECTS
        if not goals[site.path].is_met(site.spec, aspect, exactly=True)
        for layer in site.below
        for name in aspect
        if layer.section.is_movable and name in layer.fields
        if site.spec.get(name) != goals[site.path].spec.get(name)
    }
    for location in locations:
        patches.put(location, None)
    return bool(locations)
