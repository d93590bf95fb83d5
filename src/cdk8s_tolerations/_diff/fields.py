"""How two values of a scheduling field differ, whatever their spelling."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._check.run import ignored_by_annotation
from .._manifests.files import documents_in
from .._manifests.resource import Resource, as_mapping, dig
from .._values.errors import TolerationsError
from .._values.normalized import read_toleration
from .._values.requirement import Requirement

FIELDS = (
    "tolerations",
    "nodeSelector",
    "affinity",
    "topologySpreadConstraints",
    "nodeName",
    "runtimeClassName",
    "schedulerName",
    "schedulingGates",
    # A Namespace's annotations.
    "scheduler.alpha.kubernetes.io/defaultTolerations",
    "scheduler.alpha.kubernetes.io/node-selector",
    "scheduler.alpha.kubernetes.io/tolerationsWhitelist",
)
_PLAIN_WORD = re.compile(r"(?!(true|false|null)$)[a-zA-Z][\w./-]*")


class FieldChange(NamedTuple):
    """Of a field's entries, those that only one state has. All of them where only order differs."""

    field: str
    old: Sequence[str]
    new: Sequence[str]


def entries_of(field: str, value: Any) -> list[str]:
    """In one spelling and one order, so that only a change of meaning shows."""
    if not value or (field, value) == ("schedulerName", "default-scheduler"):
        return ["none"] if field.endswith("Name") else []
    if isinstance(value, str) and "\n" in value.strip():  # some charts take a field as text
        return [entry for one in documents_in(value)[:1] for entry in entries_of(field, one)]
    if isinstance(value, str) and value.endswith("\n") and (documents := documents_in(value)):
        value = documents[0]
    if not isinstance(value, list | dict):
        return [str(value)]
    if isinstance(value, list):
        return _tolerations(value) if field == "tolerations" else sorted(map(canonical, value))
    if field == "affinity":
        return sorted(entry for kind, rules in value.items() for entry in _terms(kind, rules))
    return sorted(f"{key}={canonical(one)}" for key, one in value.items())


def _tolerations(written: list[Any]) -> list[str]:
    try:
        tolerations = list(dict.fromkeys(map(read_toleration, written)))
    except TolerationsError:
        return sorted(map(canonical, written))
    # Kubernetes times an eviction by the first toleration that matches.
    timed = {toleration.key for toleration in tolerations if toleration.seconds is not None}
    if not timed:
        return sorted(map(str, tolerations))
    if all(toleration.key for toleration in tolerations):
        tolerations.sort(key=lambda one: (one.key, "" if one.key in timed else str(one)))
    return list(map(str, tolerations))


def _terms(kind: str, rules: object) -> Iterator[str]:
    if rules and not isinstance(rules, dict):
        yield f"{kind} {canonical(rules)}"
    for when, rule in as_mapping(rules).items():
        terms = dig(rule, "nodeSelectorTerms") or rule
        strength = when.removesuffix("DuringSchedulingIgnoredDuringExecution")
        for term in terms if isinstance(terms, list) else filter(None, [terms]):
            yield f"{strength} {kind} {canonical(term)}"


def silence_changes(old: Resource, new: Resource) -> Iterator[FieldChange]:
    if dig(old.data, "metadata", "annotations") != dig(new.data, "metadata", "annotations"):
        yield from changes_in("ignore", ignored_by_annotation(old), ignored_by_annotation(new))


def canonical(value: object) -> str:
    """Like YAML's flow style, in which no order counts."""
    match value:
        case {"key": str(key), "operator": str(operator), **rest} if rest.keys() <= {"values"}:
            values = rest.get("values") or []
            if isinstance(values, list):
                return str(Requirement(key, operator, tuple(sorted(map(canonical, values)))))
        case {"matchExpressions": expressions, **rest} if not rest:
            return canonical(expressions)
        case list() | tuple():
            return f"[{', '.join(sorted(map(canonical, value)))}]"
        case str() if _PLAIN_WORD.fullmatch(value):
            return value
    if isinstance(value, dict):
        return (
            "{" + ", ".join(sorted(f"{key}: {canonical(one)}" for key, one in value.items())) + "}"
        )
    return json.dumps(value, default=str, ensure_ascii=False)


def changes_in(field: str, old: Sequence[str], new: Sequence[str]) -> Iterator[FieldChange]:
    if old != new:
        lost, gained = Counter(old) - Counter(new), Counter(new) - Counter(old)
        yield (
            FieldChange(field, list(lost), list(gained))
            if lost or gained
            else FieldChange(field, old, new)
        )
