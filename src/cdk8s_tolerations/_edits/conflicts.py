"""Finds the requirements that no node could meet, and words both sides."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import chain, product
from typing import Any

from .._documents.resource import Location
from .._podspec.selection import NOTHING, NodeConstraint, NodeSelection, Term
from .._pools.pool import facts_of
from .._values.errors import show
from .calls import Attract, Call, Pin
from .draft import Draft
from .scoping import Calls

_REMEDY = "Drop one, or exclude() the workload"
_MOST_CONFLICTS = 5


def refuse_if_impossible(draft: Draft, at: Location, spec: Mapping[str, Any], calls: Calls) -> None:
    if impossible := first_impossible(NodeSelection.read(spec), [one.call for one in calls]):
        draft.refuse(impossible[0], at, impossible[1])


def first_impossible(own: NodeSelection, calls: Sequence[Call]) -> tuple[Call, str] | None:
    """The first of `calls` that leaves no node, and why it does. A pin comes first."""
    narrowing: list[Pin | Attract] = [call for call in calls if isinstance(call, Pin)]
    narrowing += (call for call in calls if isinstance(call, Attract))

    def conflicts_up_to(index: int) -> list[Term]:
        return _narrowed(own, narrowing[: index + 1]).conflicts()

    # Calls only narrow, so once no node is left, none comes back.
    first = bisect_left(range(len(narrowing)), True, key=lambda at: bool(conflicts_up_to(at)))
    if first == len(narrowing):
        return None
    sides = dict.fromkeys(", and ".join(map(_clause, clash)) for clash in conflicts_up_to(first))
    return narrowing[first], f"{'; '.join(list(sides)[:_MOST_CONFLICTS])}. {_REMEDY}"


def _narrowed(own: NodeSelection, calls: Sequence[Pin | Attract]) -> NodeSelection:
    own_terms = [tuple(map(_as_own, term)) for term in own.terms]
    choices = product(own_terms, *map(_alternatives, calls))
    return NodeSelection(tuple(tuple(chain(*parts)) for parts in choices))


def _alternatives(call: Pin | Attract) -> list[Term]:
    if isinstance(call, Attract):
        source = f"attract() at {call.origin} wants"
        return [tuple(NodeConstraint(source, wanted) for wanted in call.requirements)]
    return [
        tuple(
            NodeConstraint(f"pool {show(pool.name)} has", fact)
            for fact in facts_of(pool).label_facts()
        )
        for pool in call.pools
    ]


def _as_own(constraint: NodeConstraint) -> NodeConstraint:
    return constraint._replace(source=f"its {constraint.source} wants")


def _clause(constraint: NodeConstraint) -> str:
    if constraint.requirement == NOTHING:
        return "its required node affinity has an empty term, which no node meets"
    return f"{constraint.source} {constraint.requirement}"
