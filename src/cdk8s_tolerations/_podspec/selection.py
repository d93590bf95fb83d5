"""Which nodes a pod spec selects, by their labels and names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._manifests.resource import as_list, dig
from .._values.requirement import NODE_NAME, OPERATORS, Requirement, can_hold, less_looser_bounds

NODE_SELECTOR = "nodeSelector"
AFFINITY = "required node affinity"
PREFERENCE = "preferred node affinity"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

NOTHING = Requirement("an empty term", "In")
"""What an empty affinity term amounts to: no node passes it."""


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
        telling = set(less_looser_bounds(constraint.requirement for constraint in group))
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
    if isinstance(key, str) and operator in OPERATORS and set(map(type, values)) <= {str}:
        return Requirement(key, operator, values)
    return None
