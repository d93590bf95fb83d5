"""The checks of a pool's fields. Each returns the plain value that it passed."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, get_args

from .._values.errors import TolerationsError, show, suggest
from .._values.frozen import FrozenDict, FrozenList
from .._values.items import flatten
from .._values.quantity import as_counted, read_quantity
from .._values.requirement import OPERATORS, Requirement, Requirements, can_hold, label_number
from .._values.syntax import check_fields, check_key, check_text, check_value
from .._values.taint import Taint

PlatformName: TypeAlias = Literal["eks", "gke", "aks"]

_INCLUSIVE = {"Gte": ("Gt", -1), "Lte": ("Lt", 1)}  # Karpenter has these too


def check_taints(given: object) -> list[Taint]:
    """Pass the taints of one node."""
    taints: dict[tuple[str, str], Taint] = {}
    for taint in map(Taint.of, flatten(given)):
        if first := taints.get((taint.key, taint["effect"])):
            raise TolerationsError(
                f"The taints {first} and {taint} share a key and an effect, "
                "which Kubernetes refuses. Keep one."
            )
        taints[taint.key, taint["effect"]] = taint
    return list(taints.values())


def without_repeats(taints: Iterable[Taint]) -> tuple[Taint, ...]:
    """Of the taints that share a key and an effect, keep the first."""
    kept: dict[tuple[str, str], Taint] = {}
    for taint in taints:
        kept.setdefault((taint.key, taint.effect), taint)
    return tuple(kept.values())


def check_labels(given: object, field: str) -> FrozenDict[str]:
    labels = {
        check_key(key, f"{field} key"): check_value(value, f"{field}[{show(key)}]")
        for key, value in _check_mapping(given, field).items()
    }
    return FrozenDict(labels)


def check_platform(given: object) -> PlatformName | None:
    names: tuple[PlatformName, ...] = get_args(PlatformName)
    if given is None or given in names:
        return next((name for name in names if name == given), None)
    raise TolerationsError(
        f"platform={show(given)} is not known. {suggest(given, names)} On any other, leave it out."
    )


def check_requirements(given: object, labels: Mapping[str, str]) -> Requirements:
    by_key = {key: [Requirement(key, "In", (value,))] for key, value in labels.items()}
    requirements = []
    for written in flatten(given):
        check_fields(written, ("key", "operator", "values", "minValues"), "requirement")
        requirement = read_requirement(written)
        key, operator, values = requirement
        for value in values if operator in ("In", "NotIn") else ():
            check_value(value, f"a value of {key}")
        if bool(values) == (operator in ("Exists", "DoesNotExist")):
            remedy = "Drop them" if values else "Give at least one"
            raise TolerationsError(f"{key} {operator} has values={show(list(values))}. {remedy}.")
        by_key.setdefault(key, []).append(requirement)
        requirements.append(requirement)
    for on_key in by_key.values():
        if not can_hold(on_key):
            facts = " and ".join(map(str, on_key))
            raise TolerationsError(f"No node can have {facts}. Make them agree.")
    return tuple(requirements)


def read_requirement(written: object) -> Requirement:
    fields = _check_mapping(written, "a requirement")
    key, operator = check_key(fields.get("key"), "requirement key"), fields.get("operator")
    listed = fields.get("values")
    if not isinstance(listed, list | tuple | None):
        raise TolerationsError(f"{key} has values={show(listed)}. Give a list.")
    values = tuple(check_text(value, f"a value of {key}") for value in listed or ())
    if operator not in (known := (*OPERATORS, *_INCLUSIVE)):
        remedy = suggest(operator, known)
        raise TolerationsError(f"{key} has the operator {show(operator)}. {remedy}")
    if operator in ("Gt", "Lt", *_INCLUSIVE):
        if len(values) != 1 or (bound := label_number(values[0])) is None:
            raise TolerationsError(f"{key} {operator} has {show(list(values))}. Give one integer.")
        operator, step = _INCLUSIVE.get(operator, (operator, 0))
        values = (str(bound + step),)
    return Requirement(key, str(operator), values)


def written_requirement(requirement: Requirement) -> FrozenDict[Any]:
    key, operator, values = requirement
    listed = {"values": FrozenList(list(values))} if values else {}
    return FrozenDict({"key": key, "operator": operator, **listed})


def read_allocatable(given: object) -> dict[str, int]:
    amounts = {}
    for name, quantity in _check_mapping(given, "allocatable").items():
        key = check_key(name, "allocatable key")
        amounts[key] = as_counted(name, read_quantity(quantity, f"allocatable[{show(name)}]"))
    return amounts


def check_max_nodes(given: object) -> int | None:
    if given is None or (type(given) is int and given >= 0):
        return given
    raise TolerationsError(f"max_nodes={show(given)} is not a count. Give a whole number.")


def _check_mapping(given: object, field: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise TolerationsError(f'{field}={show(given)} is not a mapping. Write {{"key": "value"}}.')
    return given
