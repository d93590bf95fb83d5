"""Finds the requirements that no node could meet, and words both sides."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain, product

from .._podspec.selection import NOTHING, NodeConstraint, NodeSelection, Term
from .._pools.pool import NodePool, facts_of
from .._values.errors import show
from .calls import Attract, Call, Pin

_REMEDY = "Drop one, or exclude() the workload"
_MOST_CONFLICTS = 5


def against_pool(own: NodeSelection, pool: NodePool) -> str | None:
    """Why a pool's nodes are not for this workload.

    It takes the workload's constraints one at a time, as 0.1 did. Judging them together would fail
    a program for a flaw that is not the pin's.
    """
    facts = facts_of(pool).label_facts()
    if broken := own.contradiction(facts):
        source, wanted = broken
        has = " and ".join(str(fact) for fact in facts if fact.key == wanted.key)
        return f"its {source} wants {wanted}, and the pool has {has}. {_REMEDY}"
    return None


def first_impossible(
    own: NodeSelection, settled: Sequence[Pin], calls: Sequence[Pin | Attract]
) -> tuple[Call, str] | None:
    """The first of `calls` that leaves no node, after the `settled` ones, and why it does."""

    def conflicts_up_to(index: int) -> list[Term]:
        return _narrowed(own, [*settled, *calls[: index + 1]]).conflicts()

    # Calls only narrow, so once no node is left, none comes back.
    first = bisect_left(range(len(calls)), True, key=lambda index: bool(conflicts_up_to(index)))
    if first == len(calls):
        return None
    sides = dict.fromkeys(", and ".join(map(_clause, clash)) for clash in conflicts_up_to(first))
    return calls[first], f"{'; '.join(list(sides)[:_MOST_CONFLICTS])}. {_REMEDY}"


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
