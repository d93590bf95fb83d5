"""Sees what got to each site of an edited object, and refuses or warns of whatever did not."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._manifests.resource import dotted
from .._podspec.placeholders import placeholder_reason
from .._podspec.selection import NodeSelection
from .._workloads.sections import Write
from .._workloads.sites import Field, Pods, Site
from .calls import Call, Pin, Revoke, SoftAttract
from .conflicts import refuse_if_impossible
from .diagnostics import WarningKind
from .patches import PLACING_FIELDS, ObjectPatches
from .scopes import Calls
from .wishes import Wishes


@dataclass
class Accounts:
    patches: ObjectPatches
    before: Pods
    after: Pods
    wishes: Wishes
    referenced_calls: Collection[Call]
    """All that apply to the workload that it inherits from, whether they win there or not."""

    def settle(self) -> None:
        unedited = {site.path: site for site in self.before.sites}
        for site in self.after.sites:
            steered = self.patches.arrived(site, *PLACING_FIELDS)
            self._find_what_is_missing(site, steered)
            self._find_what_strayed(site, steered)
            self._find_what_is_hidden(site, unedited.get(site.path, site))
            spec = unedited.get(site.path, site).spec
            calls = tuple(one for one in self.wishes.at(site.own) if one.call in steered)
            if not placeholder_reason(spec):
                refuse_if_impossible(self.patches, site.own.location, spec, calls)
                self._find_what_was_not_dropped(site, spec, calls)
        for call, *_ in () if self.after.sites else self.wishes.at(None):
            carried = self.patches.carries(call)
            if fields := [one for one in self.wishes.fields_of(call) if one not in carried]:
                self._explain(call, fields, None, is_steered=False)

    def _find_what_is_missing(self, site: Site, steered: Collection[Call]) -> None:
        lacks: dict[Call, list[Field]] = {}
        for field in Field:
            done = self.patches.arrived(site, field) if field is Field.TOLERATIONS else steered
            for call, *_ in self.wishes.of_site(site, field).calls:
                if call not in done and field in self.wishes.fields_of(call):
                    lacks.setdefault(call, []).append(field)
        for call, fields in lacks.items():
            self._explain(call, fields, site, is_steered=call in steered)

    def _find_what_strayed(self, site: Site, steered: Collection[Call]) -> None:
        patches, workload_reference = self.patches, self.after.workload_reference
        meant = {scoped.call for scoped in self.wishes.at(site.own)}
        strays = {*steered, *patches.arrived(site, Field.TOLERATIONS)} - meant
        for call, *_ in self.wishes.calls if strays else ():
            if call in strays and patches.carries(call) and call not in self.referenced_calls:
                message = (
                    f"would inherit {call.verb}() at {call.origin}, which is not meant for it. "
                    "Name it in sites too, or give it fields of its own."
                )
                patches.refusals.append((site.own.location, message))
        # A pin of its own does not always replace its lender's.
        if workload_reference and any(isinstance(call, Pin) and call in steered for call in meant):
            for pin in (call for call in strays if isinstance(call, Pin) and call in steered):
                selection = NodeSelection.read(site.spec)
                if not all(map(selection.contradiction, pin.alternatives)):
                    patches.warn(pin, WarningKind.INHERITED, workload_reference.title)

    def _find_what_is_hidden(self, site: Site, before: Site) -> None:
        """A field that is new in the lender cannot start as a copy of each borrower's own."""
        for field in Field if site.own.reference else ():
            left = {(one.location, bool(one.reference)) for one in site.sources(field)}
            for layer in before.sources(field):
                is_hidden = not layer.reference and (layer.location, False) not in left
                if is_hidden and self.patches.current(layer).has(field) and site.own.reference:
                    message = (
                        f"would lose its {field.value} at {site.path}, which a call with sites "
                        f"gives its own in {site.own.reference.title}. Move them there."
                    )
                    self.patches.refusals.append((layer.location, message))

    def _find_what_was_not_dropped(
        self, site: Site, before: Mapping[str, Any], calls: Calls
    ) -> None:
        for call in (scoped.call for scoped in calls if scoped.call.drops_labels):
            asked = {one for scoped in calls for term in scoped.alternatives for one in term}
            had = {one for term in NodeSelection.read(before).terms for one in term}
            for source, wanted in (
                one for term in NodeSelection.read(site.spec).terms for one in term
            ):
                is_left = (source, wanted) in had and wanted not in asked and source != "nodeName"
                if is_left and call.drops(wanted.key):
                    why = f"it inherits {wanted}, whatever it says itself. Move that to each site"
                    self.patches.refuse(call, site.own.location, why)

    def _explain(
        self, call: Call, lacks: Sequence[Field], site: Site | None, *, is_steered: bool
    ) -> None:
        patches, workload_reference = self.patches, self.after.workload_reference
        if workload_reference and call not in self.referenced_calls:
            advice = site and site.own.section.advice
            how = (
                WarningKind.REFERENCE_OUT_OF_SCOPE
                if workload_reference.referenced
                else WarningKind.REFERENCE_MISSING
            )
            patches.warn(
                call, how, workload_reference.title + (f" (or {advice})" if advice else "")
            )
        elif patches.referenced and not (site and patches.is_inherited_from_reference(call, site)):
            pass  # the lender has said why, or a nearer call there wins for all its heirs
        elif site and is_steered and isinstance(call, Pin):
            advice = either([remedy(site, Field.TOLERATIONS)])
            patches.refuse(
                call, site.own.location, f"its pods would not get the pool's tolerations. {advice}"
            )
        elif site and (
            Field.TOLERATIONS in lacks or not (workload_reference or self.after.is_editable(site))
        ):
            if not isinstance(call, Revoke) and (advice := remedy(site, Field.TOLERATIONS)):
                patches.warn(call, WarningKind.PARTLY_REACHED, advice)
        elif site and isinstance(call, SoftAttract):
            patches.warn(call, WarningKind.PARTLY_REACHED, remedy(site, lacks[0]) or "")
        else:
            patches.refuse(call, (), no_place(lacks[-1], [site] if site else []))


def no_place(field: Field, sites: Iterable[Site]) -> str:
    name = "nodeSelector" if field is Field.NODE_SELECTOR else "node affinity"
    return f"it has no {name} that can be written. {either(remedy(site, field) for site in sites)}"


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
        if own.section.advice or rule is Write.NEVER or own.section.refusal:
            return own.section.advice  # an obstacle fails the synth by itself
        if rule is not Write.IF_SET:
            return f"write {site.path}, which is never created for you"
    elif rule is not Write.IF_SET:
        return f"place the pods of {site.path} yourself"
    where = dotted((*own.location, *own.keys_to_whole(field)))
    return f"write {where}, with what it has by default, to add to"
