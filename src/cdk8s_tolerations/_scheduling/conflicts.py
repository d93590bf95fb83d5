"""Finds the requirements that no node could meet, and words both sides."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import chain, product
from typing import Any

from .._manifests.resource import Location, as_list, as_mapping, dig
from .._nodes.pool import NodePool, facts_of
from .._podspec.selection import (
    NOTHING,
    NodeConstraint,
    NodeSelection,
    Term,
    selector_without,
    terms_without,
)
from .._values.selectors import REQUIRED
from .._workloads.sites import Field
from .calls import Avoid, Call, Pin, RequiredAffinity
from .patches import ObjectPatches
from .scopes import Calls, ScopedCall

_MOST_CONFLICTS = 5


def refuse_if_impossible(
    patches: ObjectPatches, at: Location, spec: Mapping[str, Any], to_check: Calls, calls: Calls
) -> None:
    """`to_check` are some of `calls`, whose overrides come first."""
    if to_check and (impossible := first_impossible(selection_left(spec, calls), to_check)):
        patches.refuse(impossible[0], at, impossible[1])


def selection_left(spec: Mapping[str, Any], calls: Calls) -> NodeSelection:
    """What a pod spec selects once the overrides have dropped their labels."""
    selector, terms = spec.get("nodeSelector"), dig(spec, *Field.REQUIRED_TERMS.keys)
    for call in (one.call for one in calls if one.drops_labels):
        selector = selector_without(as_mapping(selector), call.drops)
        terms = terms_without(as_list(terms), call.drops)
    affinity = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}
    return NodeSelection.read({**spec, "nodeSelector": selector, "affinity": affinity})


def first_impossible(own: NodeSelection, calls: Calls) -> tuple[Call, str] | None:
    """The first of `calls` that leaves no node, and why it does. A pin comes first."""
    narrowing = [
        one for one in calls if isinstance(one.call, RequiredAffinity) and not one.only_tolerates
    ]
    narrowing.sort(key=lambda one: not isinstance(one.call, Pin))

    def conflicts_up_to(index: int) -> list[Term]:
        own_terms = [tuple(map(_as_own, term)) for term in own.terms]
        choices = product(own_terms, *map(_alternatives, narrowing[: index + 1]))
        return NodeSelection(tuple(tuple(chain(*parts)) for parts in choices)).conflicts()

    # Calls only narrow, so once no node is left, none comes back.
    first = bisect_left(range(len(narrowing)), True, key=lambda at: bool(conflicts_up_to(at)))
    if first == len(narrowing):
        return None
    sides = dict.fromkeys(", and ".join(map(_clause, clash)) for clash in conflicts_up_to(first))
    has_override = narrowing[first].call.override or isinstance(narrowing[first].call, Avoid)
    remedy = f"Drop one, {'' if has_override else 'give override=True, '}or exclude() the workload"
    return narrowing[first].call, f"{'; '.join(list(sides)[:_MOST_CONFLICTS])}. {remedy}"


def _alternatives(scoped: ScopedCall) -> list[Term]:
    call = scoped.call
    if not isinstance(call, Pin):
        source = f"{call.verb}() at {call.origin} wants"
        return [tuple(NodeConstraint(source, one) for one in term) for term in scoped.alternatives]
    alternatives = []
    for pool in call.pools:
        for term in pool.terms:
            facts = [fact for fact in term if fact.key not in scoped.overridden]
            if isinstance(pool.given, NodePool) and len(facts) == len(term):
                # No label is overridden, so all that is known of the pool's nodes holds.
                facts = facts_of(pool.given).label_facts()
            alternatives.append(tuple(NodeConstraint(f"{pool.title} has", fact) for fact in facts))
    return alternatives


def _as_own(constraint: NodeConstraint) -> NodeConstraint:
    return constraint._replace(source=f"its {constraint.source} wants")


def _clause(constraint: NodeConstraint) -> str:
    if constraint.requirement == NOTHING:
        return "its required node affinity has an empty term, which no node meets"
    return f"{constraint.source} {constraint.requirement}"
