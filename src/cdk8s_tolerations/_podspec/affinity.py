"""Writes node affinity. What a workload says itself is added to, and never changed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .._manifests.resource import as_mapping, dig
from .._values.errors import TolerationsError, show
from .._values.requirement import Requirement, Requirements, allowed_values, boundary_values
from .selection import NOTHING, NodeConstraint, Term, conflict_in, read_term


class Preference(NamedTuple):
    weight: int
    requirements: Requirements


def any_of(selectors: Iterable[Mapping[str, str]]) -> list[Requirements]:
    """Few terms that together select the nodes that any of these selectors does."""
    distinct = list(dict.fromkeys(frozenset(selector.items()) for selector in selectors))
    terms: list[Requirements] = [
        tuple(Requirement(key, "In", (value,)) for key, value in sorted(labels))
        for labels in distinct
        if not any(wider < labels for wider in distinct)
    ]
    for key in sorted({requirement.key for term in terms for requirement in term}):
        terms = _joined_on(key, terms)
    return terms


def _joined_on(key: str, terms: list[Requirements]) -> list[Requirements]:
    """Terms that differ only in the values of this label become one."""
    blank = Requirement(key, "In")
    values_by_shape: dict[Requirements, list[str]] = {}
    for term in terms:
        shape = tuple(blank if part.key == key else part for part in term)
        values = [value for part in term if part.key == key for value in part.values]
        values_by_shape.setdefault(shape, []).extend(values)
    return [
        tuple(part._replace(values=tuple(values)) if part == blank else part for part in shape)
        for shape, values in values_by_shape.items()
    ]


def requiring(terms: list[Any], one_of: Sequence[Requirements], all_of: Requirements) -> list[Any]:
    """The required terms, with these ANDed into each."""
    if not terms:
        return [_extended({}, extra) for extra in _additions((), one_of, all_of) if extra]
    return [
        _extended(term, extra)
        for term in terms
        for extra in _additions(read_term(term), one_of, all_of)
    ]


def preferring(terms: list[Any], preferences: Iterable[Preference]) -> list[Any]:
    """The preferred terms, with these after them."""
    terms = list(terms)
    for weight, requirements in preferences:
        term = {"preference": _extended({}, requirements), "weight": weight}
        if term not in terms:  # the scheduler would add up the two weights
            terms.append(term)
    return terms


def selector_without(selector: Mapping[str, Any], drops: Callable[[str], bool]) -> dict[str, Any]:
    return {key: value for key, value in selector.items() if not drops(key)}


def terms_without(terms: list[Any], drops: Callable[[str], bool]) -> list[Any]:
    """The required terms, less what they say of some labels. None stays if one is emptied."""
    kept = []
    for term in terms:
        rest = dict(as_mapping(term))
        for name in ("matchExpressions", "matchFields"):
            if isinstance(parts := rest.get(name), list):
                rest[name] = [part for part in parts if not drops(str(dig(part, "key")))]
        rest = {name: parts for name, parts in rest.items() if parts}
        if not rest and (any(as_mapping(term).values()) or drops(NOTHING.key)):
            return []  # it now selects every node, which makes the others needless
        kept.append(rest or term)
    return kept


def _additions(
    term: Term, one_of: Sequence[Requirements], all_of: Requirements
) -> list[Requirements]:
    """What to add to each copy of a term. It takes a copy for each alternative that matters."""
    own = tuple(constraint.requirement for constraint in term)
    if NOTHING in own:
        return [()]  # an empty term selects no node, and with an expression it would select some
    shared = _not_implied(all_of, own)
    known = own + shared
    choices = [_not_implied(alternative, known) for alternative in one_of]
    if not choices or not all(choices):
        return [shared]
    possible = [choice for choice in choices if _can_all_hold(known + choice)]
    # A term that is left with no node stays, since it is the workload's.
    return [choice + shared for choice in possible or choices[:1]]


def _not_implied(requirements: Requirements, known: Requirements) -> Requirements:
    return tuple(wanted for wanted in requirements if not _implies(known, wanted))


def _implies(known: Requirements, wanted: Requirement) -> bool:
    on_label = [requirement for requirement in known if requirement.key == wanted.key]
    values = allowed_values(on_label, boundary_values([*on_label, wanted]))
    return bool(on_label) and wanted.keep(values) == values


def _can_all_hold(requirements: Requirements) -> bool:
    return not conflict_in(tuple(NodeConstraint("", requirement) for requirement in requirements))


def as_expression(requirement: Requirement) -> dict[str, object]:
    key, operator, values = requirement
    return {"key": key, "operator": operator, **({"values": list(values)} if values else {})}


def _extended(term: Any, requirements: Requirements) -> Any:
    if not requirements:
        return term
    own = term.get("matchExpressions") or []
    if not isinstance(own, list):
        raise TolerationsError(f"its matchExpressions, {show(own)}, is not a list. Make it one")
    added = list(map(as_expression, requirements))
    # Where it is new it comes first, as cdk8s would sort it.
    return {"matchExpressions": None, **term} | {"matchExpressions": own + added}
