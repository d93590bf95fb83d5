"""Choices of nodes by label: as people give them, as text, and as a pod spec has them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from itertools import chain, product
from typing import Any, TypeGuard

from .errors import TolerationsError, show
from .items import flatten_unordered
from .requirement import (
    Requirement,
    Requirements,
    can_hold,
    label_number,
)
from .syntax import check_key, check_value

_WORD = r"[^\s,()!=<>]"
_PART = re.compile(
    rf"""\s*(?:
        !\s*(?P<absent>{_WORD}+)
      | (?P<key>{_WORD}+)
        (?: \s*(?P<sign>==|!=|=|<|>)\s*(?P<value>{_WORD}*)
          | \s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\) )?
    )\s*(?:,(?=.)|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_OPERATORS = {
    "=": "In",
    "==": "In",
    "in": "In",
    "!=": "NotIn",
    "notin": "NotIn",
    ">": "Gt",
    "<": "Lt",
}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def parse_selector(text: str, argument: str = "node") -> list[Requirement]:
    """As in `tier in (a,b),!spot`, yet to be checked. Source: apimachinery's pkg/labels."""
    requirements, start = [], 0
    while text[start:]:
        if not (part := _PART.match(text, start)):
            raise TolerationsError(
                f"{argument}={show(text)} is not a selector, from {show(text[start:])} on. Join "
                'parts such as "a=b", "a!=b", "a in (b,c)", "a notin (b,c)", "a" and "!a" '
                "with commas."
            )
        requirements.append(_requirement(part))
        start = part.end()
    return requirements


def _requirement(part: re.Match[str]) -> Requirement:
    if part["sign"]:
        return Requirement(part["key"], _OPERATORS[part["sign"]], (part["value"],))
    if part["word"]:
        values = part["values"].split(",") if part["values"].strip() else []
        return Requirement(part["key"], _OPERATORS[part["word"]], tuple(map(str.strip, values)))
    return Requirement(part["key"] or part["absent"], "Exists" if part["key"] else "DoesNotExist")


def read_selector(given: str | Mapping[Any, object], argument: str = "node") -> Requirements:
    """From kubectl's text, or from a mapping of each label to the values that will do."""
    if isinstance(given, str):
        if ":" in given:
            raise TolerationsError(
                f"{argument}={show(given)} looks like a taint, and the choice is by label. "
                'Give "label=value".'
            )
        parts = [checked_requirement(*part, argument) for part in parse_selector(given, argument)]
    else:
        parts = [checked_requirement(key, "In", _values(given[key]), argument) for key in given]
    if not parts:
        raise TolerationsError(f"{argument} has no labels, so it chooses nothing. Give one.")
    return tuple(parts)


def is_selector(given: object) -> TypeGuard[str | Mapping[Any, object]]:
    """Not a taint, a toleration or a requirement, which are mappings too."""
    if isinstance(given, Mapping):
        return not ("key" in given and given.keys() & {"operator", "effect", "values"})
    return isinstance(given, str)


def selector_text(term: Requirements) -> str:
    def text(key: str, operator: str, values: Sequence[str]) -> str:
        if len(values) > 1:
            return f"{key} {operator.lower()} ({','.join(values)})"
        if values:
            sign = next(sign for sign, meaning in _OPERATORS.items() if meaning == operator)
            return f"{key}{sign}{values[0]}"
        return key if operator == "Exists" else f"!{key}"

    return ",".join(text(*requirement) for requirement in term)


def from_labels(labels: Mapping[str, str]) -> Requirements:
    return tuple(Requirement(key, "In", (value,)) for key, value in sorted(labels.items()))


def as_labels(terms: Sequence[Requirements]) -> dict[str, str] | None:
    """As a `nodeSelector`, if one can say it."""
    labels = {key: values[0] for key, _, values in terms[0] if values}
    return labels if len(terms) == 1 and set(from_labels(labels)) == set(terms[0]) else None


def any_of(alternatives: Iterable[Requirements]) -> list[Requirements]:
    """Few terms that together select the nodes that any of these does."""
    distinct = list(dict.fromkeys(map(frozenset, alternatives)))
    terms = [tuple(sorted(one)) for one in distinct if not any(wider < one for wider in distinct)]
    for key in sorted({requirement.key for term in terms for requirement in term}):
        terms = _joined_on(key, terms)
    return terms


def _joined_on(key: str, terms: list[Requirements]) -> list[Requirements]:
    """Terms that differ only in the values that they list for this label become one."""
    blank = Requirement(key, "In")
    values_by_shape: dict[Requirements, list[str]] = {}
    for term in terms:
        listing = next((part for part in term if part[:2] == blank[:2]), blank)
        shape = tuple(blank if part is listing else part for part in term)
        values_by_shape.setdefault(shape, []).extend(listing.values)
    return [
        tuple(
            Requirement(key, "In", tuple(dict.fromkeys(values))) if part == blank else part
            for part in shape
        )
        for shape, values in values_by_shape.items()
    ]


def none_of(terms: Sequence[Requirements], *, disjoint: bool = False) -> list[Requirements]:
    """Terms for exactly the other nodes. With `disjoint`, no node meets two of them."""
    ways_to_fail = [
        [(*(term[:at] if disjoint else ()), part.negated()) for at, part in enumerate(term)]
        for term in terms
    ]
    return [tuple(dict.fromkeys(chain(*ways))) for ways in product(*ways_to_fail)]


def may_overlap(one: Requirements, other: Requirements) -> bool:
    both = one + other
    return all(can_hold([part for part in both if part.key == key]) for key, *_ in both)


def as_expression(requirement: Requirement) -> dict[str, object]:
    key, operator, values = requirement
    return {"key": key, "operator": operator, **({"values": list(values)} if values else {})}


def _values(given: object) -> list[object]:
    values = list(flatten_unordered(given))
    return (
        sorted(values, key=str) if isinstance(given, AbstractSet) else values
    )  # the same each run


def checked_requirement(
    given_key: object, operator: str, given_values: Sequence[object], argument: str = "node"
) -> Requirement:
    key = check_key(given_key, f"{argument} label")
    field = f"{argument}[{show(key)}]"
    values = tuple(check_value(value, field) for value in given_values)
    if operator in ("In", "NotIn") and not values:
        raise TolerationsError(f"{field} has no values, which Kubernetes refuses. Give one.")
    if operator in ("Gt", "Lt") and (len(values) != 1 or label_number(values[0]) is None):
        raise TolerationsError(
            f"{field}={show(list(values))} cannot be compared with {operator}. Give one integer."
        )
    return Requirement(key, operator, values)
