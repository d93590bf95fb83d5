"""Node selection: which nodes a pod spec selects, and how a requirement is added to it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._manifests.resource import as_list, as_mapping, dig
from .._values.errors import TolerationsError, show
from .._values.requirement import (
    NODE_NAME,
    OPERATORS,
    Requirement,
    Requirements,
    allowed_values,
    boundary_values,
    can_hold,
    tightest_bounds,
)
from .._values.selectors import PREFERRED, REQUIRED, as_expression

NODE_SELECTOR = "nodeSelector"
AFFINITY = "required node affinity"
PREFERENCE = "preferred node affinity"

NOTHING = Requirement("an empty term", "In")
"""What an empty affinity term amounts to: no node passes it."""

AFFINITIES = ("nodeAffinity", "podAffinity", "podAntiAffinity")


class NodeConstraint(NamedTuple):
    source: str
    """Where it is written, as a message names it."""
    requirement: Requirement


Term: TypeAlias = tuple[NodeConstraint, ...]


class NodeSelection(NamedTuple):
    """A node is selected when it meets every constraint of any one term."""

    terms: tuple[Term, ...] = ((),)

    @staticmethod
    def read(spec: Mapping[str, Any]) -> NodeSelection:
        """What is malformed constrains nothing."""
        always = selector_constraints(spec.get("nodeSelector"))
        if (name := spec.get("nodeName")) and isinstance(name, str):
            always += (NodeConstraint("nodeName", Requirement(NODE_NAME, "In", (name,))),)
        required = dig(spec.get("affinity"), "nodeAffinity", REQUIRED)
        terms = as_list(dig(required, "nodeSelectorTerms"))
        return NodeSelection(tuple(always + read_term(term) for term in terms) or (always,))

    def narrowed(self, constraints: Term) -> NodeSelection:
        return NodeSelection(tuple(term + constraints for term in self.terms))

    def contradiction(self, facts: Sequence[Requirement]) -> NodeConstraint | None:
        """A constraint that these facts about a node break, if they break one in every term."""
        broken = [next(iter(_broken(term, facts)), None) for term in self.terms]
        return broken[0] if all(broken) else None

    def conflicts(self) -> list[Term]:
        """If no node at all can be selected, what rules out each term."""
        found = []
        for term in self.terms:
            if not (conflict := conflict_in(term)):
                return []
            found.append(conflict)
        return found


def place_alike(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Whether two pod specs select the same nodes, and have the same other affinities."""

    def rest(spec: Mapping[str, Any]) -> list[object]:
        affinity = spec.get("affinity")
        preferred = as_list(dig(affinity, "nodeAffinity", PREFERRED))
        on_pods = [dig(affinity, name) or None for name in AFFINITIES[1:]]
        return [
            *on_pods,
            sorted(json.dumps(term, sort_keys=True, default=str) for term in preferred),
        ]

    def is_within(narrow: NodeSelection, wide: NodeSelection) -> bool:
        wide_terms = [tuple(wanted for _, wanted in term) for term in wide.terms]
        return all(
            any(
                not _not_implied(wanted, tuple(known for _, known in term)) for wanted in wide_terms
            )
            for term in narrow.terms
            if not conflict_in(term)
        )

    first, second = NodeSelection.read(one), NodeSelection.read(other)
    return rest(one) == rest(other) and is_within(first, second) and is_within(second, first)


def preferred_terms(node_affinity: object) -> list[Term]:
    weighted = as_list(dig(node_affinity, PREFERRED))
    return [read_term(dig(preferred, "preference"), PREFERENCE) for preferred in weighted]


def selector_constraints(selector: object, source: str = NODE_SELECTOR) -> Term:
    labels = selector.items() if isinstance(selector, dict) else ()
    return tuple(
        NodeConstraint(source, Requirement(key, "In", (value,)))
        for key, value in labels
        if isinstance(value, str)
    )


def by_label(term: Term) -> dict[str, list[NodeConstraint]]:
    """Constraints on one label are judged together, since they can contradict each other."""
    groups: dict[str, list[NodeConstraint]] = {}
    for constraint in term:
        groups.setdefault(constraint.requirement.key, []).append(constraint)
    return groups


def conflict_in(term: Term) -> Term:
    """Constraints that no node meets together, with none to spare. Empty if the term can hold."""

    def clash(constraints: list[NodeConstraint]) -> bool:
        return not can_hold([constraint.requirement for constraint in constraints])

    for group in filter(clash, by_label(term).values()):
        telling = set(tightest_bounds(constraint.requirement for constraint in group))
        needed = [constraint for constraint in group if constraint.requirement in telling]
        for index in reversed(range(len(needed))):
            if clash(others := needed[:index] + needed[index + 1 :]):
                needed = others
        return tuple(needed)
    return ()


def _broken(term: Term, facts: Sequence[Requirement]) -> Iterable[NodeConstraint]:
    for constraint in term:
        known = [fact for fact in facts if fact.key == constraint.requirement.key]
        if known and not can_hold([constraint.requirement, *known]):
            yield constraint


def read_term(term: object, source: str = AFFINITY) -> Term:
    on_labels, on_fields = dig(term, "matchExpressions"), dig(term, "matchFields")
    if not on_labels and not on_fields:
        return (NodeConstraint(source, NOTHING),)
    constraints = []
    for expressions, field in ((on_labels, None), (on_fields, NODE_NAME)):
        for written in as_list(expressions):
            if isinstance(written, dict) and (requirement := _requirement(written, field)):
                constraints.append(NodeConstraint(source, requirement))
    return tuple(constraints)


def _requirement(written: dict[str, Any], field: str | None) -> Requirement | None:
    key, operator = field or written.get("key"), written.get("operator")
    values = tuple(as_list(written.get("values")))
    if isinstance(key, str) and operator in OPERATORS and {str}.issuperset(map(type, values)):
        return Requirement(key, operator, values)
    return None


class Preference(NamedTuple):
    weight: int
    requirements: Requirements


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
    """The required terms, less what they say of some labels. Empty if a term becomes so."""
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


def _extended(term: Any, requirements: Requirements) -> Any:
    if not requirements:
        return term
    own = term.get("matchExpressions") or []
    if not isinstance(own, list):
        raise TolerationsError(f"its matchExpressions, {show(own)}, is not a list. Make it one")
    added = list(map(as_expression, requirements))
    # Where it is new it comes first, as cdk8s would sort it.
    return {"matchExpressions": None, **term} | {"matchExpressions": own + added}
