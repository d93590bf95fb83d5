"""A condition on one label, as node selectors, node affinity and Karpenter state it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from .syntax import INT64

NODE_NAME = "node name"
"""Stands in for a label key where the condition is on the node's name. No real key has a space."""

OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
_OPPOSITES = {"In": "NotIn", "NotIn": "In", "Exists": "DoesNotExist", "DoesNotExist": "Exists"}

LabelValue: TypeAlias = str | None
"""`None` is the value on a node that lacks the label."""

# Looser than a toleration's integers: "010" is 10 here.
_INTEGER = re.compile(r"[-+]?[0-9]{1,63}")
LABEL_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def allows(self, value: LabelValue) -> bool:
        if self.operator in ("In", "NotIn"):
            return (value in self.values) == (self.operator == "In")
        if self.operator in ("Exists", "DoesNotExist"):
            return (value is not None) == (self.operator == "Exists")
        number = label_number(value)
        bound = label_number(self.values[0]) if len(self.values) == 1 else None
        if number is None or bound is None:
            return False
        return number > bound if self.operator == "Gt" else number < bound

    def keep(self, candidates: set[LabelValue]) -> set[LabelValue]:
        """Those that it allows, in one pass however many values it lists."""
        if self.operator == "In":
            return candidates.intersection(self.values)
        if self.operator == "NotIn":
            return candidates.difference(self.values)
        return set(filter(self.allows, candidates))

    def negated(self) -> Requirement:
        """Met by exactly the other nodes. Gt and Lt have no such opposite."""
        return self._replace(operator=_OPPOSITES[self.operator])

    def __str__(self) -> str:
        if self.operator == "In" and len(self.values) == 1:
            return f"{self.key}={self.values[0]}"
        values = f" ({', '.join(self.values)})" if self.values else ""
        return f"{self.key} {self.operator}{values}"


Requirements: TypeAlias = tuple[Requirement, ...]


def label_number(value: LabelValue) -> int | None:
    if value is not None and _INTEGER.fullmatch(value) and int(value) in INT64:
        return int(value)
    return None


def can_hold(requirements: Sequence[Requirement]) -> bool:
    """Whether any value of one label meets all of these."""
    return bool(allowed_values(requirements, boundary_values(requirements)))


def allowed_values(
    requirements: Iterable[Requirement], candidates: set[LabelValue]
) -> set[LabelValue]:
    for requirement in tightest_bounds(requirements):
        candidates = requirement.keep(candidates)
    return candidates


def tightest_bounds(requirements: Iterable[Requirement]) -> list[Requirement]:
    """The same condition on one label, with only the tightest of its Gt and of its Lt."""
    others: list[Requirement] = []
    tightest: dict[str, Requirement] = {}
    for requirement in requirements:
        _, operator, values = requirement
        if operator not in ("Gt", "Lt") or len(values) != 1 or label_number(values[0]) is None:
            others.append(requirement)
        elif operator not in tightest or tightest[operator].allows(values[0]):
            tightest[operator] = requirement
    return [*others, *tightest.values()]


def boundary_values(requirements: Iterable[Requirement]) -> set[LabelValue]:
    """Enough values of a label to show every way that these requirements can come out."""
    named = {value for requirement in requirements for value in requirement.values}
    numbers = [number for number in map(label_number, named) if number is not None]
    beside = {str(number + step) for number in numbers for step in (-1, 1)}
    return {None, "any other value", *named, *beside}
