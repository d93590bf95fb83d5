"""What a site should have after its calls, and what to say where it has something else."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, TypeAlias

from .._manifests.resource import Document, as_list, dotted
from .._podspec.merge import is_valid, tolerate_alike
from .._podspec.selection import NodeSelection, place_alike
from .._values.normalized import NormalizedToleration
from .._workloads.merging import MergeStrategy
from .._workloads.sections import Write
from .._workloads.sites import Field, Pods, Site
from .calls import Call, Pin, Revoke, SoftAttract
from .diagnostics import WarningKind
from .patches import ObjectPatches
from .scopes import Calls, ScopedCall
from .site_calls import Referenced, SiteCalls
from .writing import with_calls

Aspect: TypeAlias = tuple[str, ...]
"""Fields of a pod spec that are compared together."""

TOLERATIONS, NODES = ASPECTS = ("tolerations",), ("nodeSelector", "affinity")


@dataclass
class Goal:
    before: Mapping[str, Any]
    calls: Calls
    spec: Document
    """What the calls would give a Deployment that had `before`."""
    allowed_extra: list[Any]
    """Tolerations of wider pins. They do no harm, so a site may go on inheriting them."""
    could_merge: bool
    object_calls: Calls
    referenced_calls: Calls
    excluded_calls: Collection[Call]

    @staticmethod
    def of(before: Site, site: Site, calls: SiteCalls, referenced: Referenced | None) -> Goal:
        """A call that only the referenced object got counts where the site inherits its effect."""
        own, inherited = calls.meant_for(site.own.path), tuple[ScopedCall, ...]()
        if referenced:
            layers = (one for layer in site.layers for one in (layer, *layer.inherited))
            inherited = referenced.calls_at(layer.location for layer in layers if layer.reference)
        shared = {scoped.call for scoped in own}
        counted = (
            one
            for one in inherited
            if one.call in shared or _has_effect_of(one, site.spec, *ASPECTS)
        )
        its_calls = calls.of_site(site, tuple(counted))
        of_pins = [
            entry
            for call, *_ in (*own, *inherited)
            if isinstance(call, Pin)
            for entry in call.tolerations
        ]
        revokes = tuple(one for one in its_calls if isinstance(one.call, Revoke))
        return Goal(
            before.spec,
            its_calls,
            with_calls(before.spec, its_calls, has_selector=calls.has_selector),
            with_calls({"tolerations": of_pins}, revokes).get("tolerations", []),
            not before.merge_fault,
            calls.calls,
            referenced.calls.calls if referenced else (),
            referenced.excluded if referenced else (),
        )

    def is_met(self, spec: Mapping[str, Any], aspect: Aspect, *, exactly: bool = False) -> bool:
        return _alike(spec, self.spec, aspect, () if exactly else self.allowed_extra)

    def unmet_in(self, site: Site) -> list[Aspect]:
        if site.merge_fault:
            return [TOLERATIONS] if self.could_merge else []
        return [aspect for aspect in ASPECTS if not self.is_met(site.spec, aspect)]


def _alike(
    spec: Mapping[str, Any],
    wanted: Mapping[str, Any],
    aspect: Aspect,
    allowed_extra: Iterable[Any] = (),
) -> bool:
    if all(spec.get(name) == wanted.get(name) for name in aspect):
        return True
    if aspect is NODES:
        return place_alike(spec, wanted)
    return tolerate_alike(
        as_list(spec.get("tolerations")), as_list(wanted.get("tolerations")), allowed_extra
    )


def _has_effect_of(scoped: ScopedCall, spec: Mapping[str, Any], *aspects: Aspect) -> bool:
    """Whether a pod spec has a call's effect: the call would add nothing to it."""
    if scoped.drops_labels:  # it would drop what other calls have added since
        scoped = scoped._replace(call=replace(scoped.call, override=False))
    again = with_calls(spec, (scoped,), has_selector=False)
    return all(_alike(spec, again, aspect) for aspect in aspects)


def report_difference(
    patches: ObjectPatches, pods: Pods, site: Site, goal: Goal, aspect: Aspect
) -> None:
    """A call that cannot get to the site says so. Any other difference fails the synth."""

    def only_in(spec: Mapping[str, Any], other: Mapping[str, Any], calls: Calls) -> Iterable[Call]:
        return (
            one.call
            for one in calls
            if _has_effect_of(one, spec, aspect) and not _has_effect_of(one, other, aspect)
        )

    out_of_reach = [
        (call, fields[-1])
        for call in only_in(goal.spec, site.spec, goal.calls)
        if (fields := [Field.TOLERATIONS] if aspect is TOLERATIONS else call.target_fields)
        if not any(pods.is_editable(site, field) for field in fields)
    ]
    for call, field in out_of_reach:
        _report_out_of_reach(patches, pods, site, goal, (call, field))
    if out_of_reach:
        return
    inherited = list(only_in(site.spec, goal.spec, goal.referenced_calls))
    if inherited and pods.workload_reference:
        # To inherit is the point of a reference, but not a second pin or an excluded call.
        for call in (
            one for one in inherited if isinstance(one, Pin) or one in goal.excluded_calls
        ):
            patches.warn(call, WarningKind.INHERITED, pods.workload_reference.title)
    else:
        foreign = next(iter(only_in(site.spec, goal.spec, goal.object_calls)), None)
        patches.refusals.append(((site.own.path,), _why_unwritable(site, goal, aspect, foreign)))


def report_without_sites(patches: ObjectPatches, pods: Pods, calls: Calls) -> None:
    """With no site to read back, a call needs at least a section that takes it."""
    for call in () if pods.all_sites else (scoped.call for scoped in calls):
        places = product(pods.writable.values(), call.target_fields)
        if pods.workload_reference:
            warn_of_reference(patches, pods, call)
        elif call.target_fields and not any(layer.takes(field) for layer, field in places):
            patches.refuse(call, (), no_place(Field.REQUIRED_TERMS, []))


def _report_out_of_reach(
    patches: ObjectPatches, pods: Pods, site: Site, goal: Goal, missing: tuple[Call, Field]
) -> None:
    (call, field), reference = missing, pods.workload_reference
    advice = remedy(site, Field.TOLERATIONS)
    if reference and all(call is not one.call for one in goal.referenced_calls):
        warn_of_reference(patches, pods, call, site.own.section.advice)
    elif site.own.reference:
        pass  # the referenced object has the same site, and says why
    elif field is Field.TOLERATIONS and isinstance(call, Pin) and _is_steered(call, site, goal):
        why = f"its pods would not get the pool's tolerations. {either([advice])}"
        patches.refuse(call, site.own.location, why)
    elif field is Field.TOLERATIONS or not (reference or pods.is_editable(site)):
        if advice:
            patches.warn(call, WarningKind.PARTLY_REACHED, advice)
    elif isinstance(call, SoftAttract):
        patches.warn(call, WarningKind.PARTLY_REACHED, remedy(site, field) or "")
    else:
        patches.refuse(call, (), no_place(field, [site]))


def _is_steered(pin: Pin, site: Site, goal: Goal) -> bool:
    scoped = next(one for one in goal.calls if one.call is pin)
    return not scoped.only_tolerates and _has_effect_of(scoped, site.spec, NODES)


def warn_of_reference(
    patches: ObjectPatches, pods: Pods, call: Call, advice: str | None = None
) -> None:
    if reference := pods.workload_reference:
        is_there = reference.referenced is not None
        kind = WarningKind.REFERENCE_OUT_OF_SCOPE if is_there else WarningKind.REFERENCE_MISSING
        patches.warn(call, kind, reference.title + (f" (or {advice})" if advice else ""))


def _why_unwritable(site: Site, goal: Goal, aspect: Aspect, foreign: Call | None) -> str:
    fields = [one for one in Field if (one is Field.TOLERATIONS) == (aspect is TOLERATIONS)]
    used = [layer for field in fields for layer in site.sources(field)]
    other = next((one for one in used if one.reference or one is not site.own), site.own)
    where = other.reference.title if other.reference else dotted(other.location)
    had, wanted = _entries(site.spec, aspect), _entries(goal.spec, aspect)
    kept, lost = ", ".join(sorted(had - wanted)), ", ".join(sorted(wanted - had))
    is_list = aspect is TOLERATIONS
    if is_list and any(MergeStrategy.BY_KEY in layer.strategy for layer in used[1:]):
        problem = f"the operator merges its tolerations by key with those of {where}"
        way = "Keep only one list"
    elif foreign:
        problem = f"it would inherit {foreign.verb}() at {foreign.origin} from {where}"
        way = "Name it in sites too" if foreign.targets.sites else "Give that call sites= too"
    elif is_list and not wanted and not other.shows_through(Field.TOLERATIONS):
        problem = "with no list left, it would inherit the same one again"
        way = "Tolerate something there"
    elif kept:
        problem = f"it inherits {kept} from {where}, whatever it says itself"
        way = "Move that to the sites that need it"
    elif lost:
        problem, way = f"it would lose {lost}, which {where} hides", "Write that there too"
    elif is_list:
        problem = f"the order of its list and that of {where} would decide other seconds"
        way = "Give those entries the same seconds"
    else:
        problem, way = f"it gets its affinity from {where} too", "Keep only one affinity"
    return f"cannot get what its calls ask: {problem}. {way}, or exclude() it."


def _entries(spec: Mapping[str, Any], aspect: Aspect) -> set[str]:
    if aspect is NODES:
        return {str(one.requirement) for term in NodeSelection.read(spec).terms for one in term}
    valid = filter(is_valid, as_list(spec.get("tolerations")))
    return {str(NormalizedToleration.of(entry)) for entry in valid}


def no_place(field: Field, sites: Iterable[Site]) -> str:
    remedies = (remedy(site, field) for site in sites)
    return f"it has no node affinity that can be written. {either(remedies)}"


def either(remedies: Iterable[str | None]) -> str:
    return f"Either {joined(remedies) or 'place its pods yourself'}, or exclude() it"


def joined(remedies: Iterable[str | None]) -> str:
    return "; ".join(filter(None, dict.fromkeys(remedies)))


def remedy(site: Site, field: Field) -> str | None:
    """`None` where the site only stands for pods that nothing could reach."""
    own, rule = site.own, site.own.rule(field)
    for layer in site.sources(field)[:1]:
        if layer.section.fields is not None:  # text that overrides the site
            return layer.section.advice
    if field is Field.TOLERATIONS:
        if own.section.advice or rule is Write.NEVER:
            return own.section.advice
        if rule is not Write.IF_SET:
            return f"write {site.path}, which is never created for you"
    elif rule is not Write.IF_SET:
        return f"place the pods of {site.path} yourself"
    where = dotted((*own.location, *own.keys_to_whole(field)))
    return f"write {where}, with what it has by default, to add to"
