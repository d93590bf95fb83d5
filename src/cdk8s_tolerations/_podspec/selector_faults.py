"""What the API server refuses in a `nodeSelector` or a node affinity."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from .._documents.resource import Location
from .._values.errors import TolerationsError, show, suggest
from .._values.requirement import OPERATORS
from .._values.syntax import check_fields, check_key, check_text, check_value
from .selection import PREFERRED, REQUIRED

_Check: TypeAlias = Callable[[Any, Location], object]

_AFFINITIES = ("nodeAffinity", "podAffinity", "podAntiAffinity")
_WEIGHTS = range(1, 101)
_NODE_NAME = re.compile(
    r"(?=.{1,253}\Z)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
)


class _Walk:
    """Gathers one fault for each part, and goes on to the next part."""

    def __init__(self) -> None:
        self.faults: list[tuple[Location, str]] = []

    def visit(self, check: _Check, value: object, at: Location) -> None:
        try:
            check(value, at)
        except TolerationsError as error:
            self.faults.append((at, str(error)))

    def optional(self, check: _Check, owner: Mapping[str, Any], field: str, at: Location) -> None:
        if (value := owner.get(field)) is not None:
            self.visit(check, value, (*at, field))

    def each(self, check: _Check, owner: Mapping[str, Any], field: str, at: Location) -> None:
        if (items := owner.get(field)) is None:
            return
        if not isinstance(items, list):
            problem = f'{show(items)} is not a list. Start each item with "- ".'
            self.faults.append(((*at, field), problem))
            return
        for index, item in enumerate(items):
            self.visit(check, {} if item is None else item, (*at, field, index))

    def node_selector(self, selector: object, at: Location) -> None:
        if not isinstance(selector, dict):
            raise TolerationsError(f'{show(selector)} is not a mapping. Write "key: value".')
        for label in selector.items():
            self.visit(_check_label, label, at)

    def affinity(self, affinity: Any, at: Location) -> None:
        check_fields(affinity, _AFFINITIES, "pod's affinity")
        self.optional(self.node_affinity, affinity, "nodeAffinity", at)

    def node_affinity(self, affinity: Any, at: Location) -> None:
        check_fields(affinity, (REQUIRED, PREFERRED), "node affinity")
        self.optional(self.required, affinity, REQUIRED, at)
        self.each(self.preferred, affinity, PREFERRED, at)

    def required(self, required: Any, at: Location) -> None:
        check_fields(required, ("nodeSelectorTerms",), "required node affinity")
        if required.get("nodeSelectorTerms") in (None, []):
            raise TolerationsError("It has no nodeSelectorTerms. Give one, or drop the field.")
        self.each(self.term, required, "nodeSelectorTerms", at)

    def preferred(self, preferred: Any, at: Location) -> None:
        check_fields(preferred, ("weight", "preference"), "preferred term")
        if type(weight := preferred.get("weight")) is not int or weight not in _WEIGHTS:
            raise TolerationsError(f"weight={show(weight)} is not valid. Give 1 to 100.")
        self.optional(self.term, preferred, "preference", at)

    def term(self, term: Any, at: Location) -> None:
        check_fields(term, ("matchExpressions", "matchFields"), "node selector term")
        self.each(_check_expression, term, "matchExpressions", at)
        self.each(_check_field, term, "matchFields", at)


def selector_faults(spec: Mapping[str, Any]) -> list[tuple[Location, str]]:
    """Each with its place in the pod spec."""
    walk = _Walk()
    walk.optional(walk.node_selector, spec, "nodeSelector", ())
    walk.optional(walk.affinity, spec, "affinity", ())
    return walk.faults


def _check_label(label: tuple[object, object], _at: Location) -> None:
    key, value = label
    check_value("" if value is None else value, check_key(key))


def _check_expression(written: object, at: Location) -> None:
    key, operator, values = _requirement(written, OPERATORS)
    key = check_key(key)
    if operator in ("In", "NotIn") and not values:
        raise TolerationsError(f"{key} {operator} has no values. Give at least one.")
    if operator in ("Exists", "DoesNotExist") and values:
        raise TolerationsError(
            f'{key} {operator} cannot have values. Drop them, or use "In" or "NotIn".'
        )
    if operator in ("Gt", "Lt") and len(values) != 1:
        raise TolerationsError(f"{key} {operator} has {show(values)}. Give one integer, in quotes.")
    for value in values if REQUIRED in at else ():  # the server has checked these since 1.33
        check_value(value)


def _check_field(written: object, _at: Location) -> None:
    key, _, values = _requirement(written, ("In", "NotIn"))
    if key != "metadata.name":
        raise TolerationsError(
            f'key={show(key)} is not "metadata.name". For a label, use matchExpressions.'
        )
    if len(values) != 1 or not _NODE_NAME.fullmatch(values[0]):
        raise TolerationsError(f"values={show(values)} is not valid. Give one node's name.")


def _requirement(written: object, operators: tuple[str, ...]) -> tuple[object, str, list[str]]:
    fields = check_fields(written, ("key", "operator", "values"), "requirement")
    operator, values = fields.get("operator"), fields.get("values")
    if operator not in operators:
        hint = suggest(operator, operators)
        raise TolerationsError(f"operator={show(operator)} is not valid. {hint}")
    if not isinstance(values, list | None):
        raise TolerationsError(f"values={show(values)} is not a list. Put it in brackets.")
    texts = ["" if value is None else check_text(value, "value") for value in values or ()]
    return fields.get("key"), str(operator), texts
