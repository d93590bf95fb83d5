"""Sees what got to each site of an edited object, and refuses or warns of whatever did not."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._manifests.resource import dotted
from .._podspec.placeholders import why_unsettled
from .._podspec.selection import NodeSelection
from .._workloads.sections import Write
from .._workloads.sites import Field, Pods, Site
from .calls import Call, Pin, Preferring, Revoke
from .conflicts import refuse_if_impossible
from .diagnostics import Shortfall
from .patches import STEERING, Draft
from .scopes import Calls
from .wishes import Wishes


@dataclass
class Accounts:
    draft: Draft
    before: Pods
    after: Pods
    wishes: Wishes
    lenders_calls: Collection[Call]
    """All that apply to the workload that it inherits from, whether they win there or not."""

    def settle(self) -> None:
        unedited = {site.path: site for site in self.before.sites}
        for site in self.after.sites:
            steered = self.draft.arrived(site, *STEERING)
            self._find_what_is_missing(site, steered)
            self._find_what_strayed(site, steered)
            self._find_what_is_hidden(site, unedited.get(site.path, site))
            spec = unedited.get(site.path, site).spec
            calls = tuple(one for one in self.wishes.at(site.own) if one.call in steered)
            if not why_unsettled(spec):
                refuse_if_impossible(self.draft, site.own.location, spec, calls)
                self._find_what_was_not_dropped(site, spec, calls)
        for call, *_ in () if self.after.sites else self.wishes.at(None):
            carried = self.draft.carries(call)
            if fields := [one for one in self.wishes.fields_of(call) if one not in carried]:
                self._explain(call, fields, None, is_steered=False)

    def _find_what_is_missing(self, site: Site, steered: Collection[Call]) -> None:
        lacks: dict[Call, list[Field]] = {}
        for field in Field:
            done = self.draft.arrived(site, field) if field is Field.TOLERATIONS else steered
            for call, *_ in self.wishes.of_site(site, field).calls:
                if call not in done and field in self.wishes.fields_of(call):
                    lacks.setdefault(call, []).append(field)
        for call, fields in lacks.items():
            self._explain(call, fields, site, is_steered=call in steered)

    def _find_what_strayed(self, site: Site, steered: Collection[Call]) -> None:
        draft, loan = self.draft, self.after.loan
        meant = {scoped.call for scoped in self.wishes.at(site.own)}
        strays = {*steered, *draft.arrived(site, Field.TOLERATIONS)} - meant
        for call, *_ in self.wishes.calls if strays else ():
            if call in strays and draft.carries(call) and call not in self.lenders_calls:
                message = (
                    f"would inherit {call.verb}() at {call.origin}, which is not meant for it. "
                    "Name it in sites too, or give it fields of its own."
                )
                draft.refusals.append((site.own.location, message))
        # A pin of its own does not always replace its lender's.
        if loan and any(isinstance(call, Pin) and call in steered for call in meant):
            for pin in (call for call in strays if isinstance(call, Pin) and call in steered):
                selection = NodeSelection.read(site.spec)
                if not all(map(selection.contradiction, pin.alternatives)):
                    draft.fall_short(pin, Shortfall.LENT, loan.title)

    def _find_what_is_hidden(self, site: Site, before: Site) -> None:
        """A field that is new in the lender cannot start as a copy of each borrower's own."""
        for field in Field if site.own.lent_by else ():
            left = {(one.location, bool(one.lent_by)) for one in site.sources(field)}
            for layer in before.sources(field):
                is_hidden = not layer.lent_by and (layer.location, False) not in left
                if is_hidden and self.draft.current(layer).has(field) and site.own.lent_by:
                    message = (
                        f"would lose its {field.value} at {site.path}, which a call with sites "
                        f"gives its own in {site.own.lent_by.title}. Move them there."
                    )
                    self.draft.refusals.append((layer.location, message))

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
                    self.draft.refuse(call, site.own.location, why)

    def _explain(
        self, call: Call, lacks: Sequence[Field], site: Site | None, *, is_steered: bool
    ) -> None:
        draft, loan = self.draft, self.after.loan
        if loan and call not in self.lenders_calls:
            advice = site and site.own.component.advice
            how = Shortfall.LENDER_OUTSIDE if loan.lender else Shortfall.LENDER_MISSING
            draft.fall_short(call, how, loan.title + (f" (or {advice})" if advice else ""))
        elif draft.lender and not (site and draft.is_lent(call, site)):
            pass  # the lender has said why, or a nearer call there wins for all its heirs
        elif site and is_steered and isinstance(call, Pin):
            advice = either([remedy(site, Field.TOLERATIONS)])
            draft.refuse(
                call, site.own.location, f"its pods would not get the pool's tolerations. {advice}"
            )
        elif site and (Field.TOLERATIONS in lacks or not (loan or self.after.is_editable(site))):
            if not isinstance(call, Revoke) and (advice := remedy(site, Field.TOLERATIONS)):
                draft.fall_short(call, Shortfall.PARTLY_REACHED, advice)
        elif site and isinstance(call, Preferring):
            draft.fall_short(call, Shortfall.PARTLY_REACHED, remedy(site, lacks[0]) or "")
        else:
            draft.refuse(call, (), no_place(lacks[-1], [site] if site else []))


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
        if layer.component.fields is not None:  # text that overrides the site
            return layer.component.advice
    if field is Field.TOLERATIONS:
        if own.component.advice or rule is Write.NEVER or own.component.obstacle:
            return own.component.advice  # an obstacle fails the synth by itself
        if rule is not Write.IF_SET:
            return f"write {site.path}, which is never created for you"
    elif rule is not Write.IF_SET:
        return f"place the pods of {site.path} yourself"
    where = dotted((*own.location, *own.keys_to_whole(field)))
    return f"write {where}, with what it has by default, to add to"
