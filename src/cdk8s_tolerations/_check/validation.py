"""What the API server refuses in a selector, an affinity or a spread, and fields out of place.

Source: Kubernetes' pkg/apis/core/validation, under the strict decoding that kubectl asks for.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from .._manifests.resource import Location, as_list, as_mapping, count_keys, dig, mappings_in
from .._podspec.selection import AFFINITIES
from .._values.errors import TolerationsError, show, suggest
from .._values.requirement import LABEL_OPERATORS, OPERATORS
from .._values.selectors import PREFERRED, REQUIRED
from .._values.syntax import (
    DNS_SUBDOMAIN,
    check_fields,
    check_key,
    check_namespace,
    check_text,
    check_value,
)

_Check: TypeAlias = Callable[[Any, Location], object]

_LABEL_KEYS = ("matchLabelKeys", "mismatchLabelKeys")
_POLICIES = ("nodeAffinityPolicy", "nodeTaintsPolicy")
GATED_FIELDS = frozenset((*_LABEL_KEYS, *_POLICIES, "minDomains"))
"""A server whose feature gate is off drops these before it validates."""

_POD_TERM = ("labelSelector", "namespaces", "namespaceSelector", "topologyKey", *_LABEL_KEYS)
_SPREAD = (
    *("labelSelector", "matchLabelKeys", "maxSkew", "minDomains", *_POLICIES),
    *("topologyKey", "whenUnsatisfiable"),
)
_WEIGHTS = range(1, 101)
_COUNTS = range(1, 2**31)

_PLACES = {
    "tolerations": ("tolerations",),
    "nodeSelector": ("nodeSelector",),
    "affinity": ("affinity",),
    "topologySpreadConstraints": ("topologySpreadConstraints",),
    **{field: ("affinity", field) for field in AFFINITIES},
}
_FIELDS = frozenset(_PLACES)
_IN_A_POD_SPEC = _FIELDS - {*AFFINITIES}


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

    def labels(self, selector: object, at: Location) -> None:
        if not isinstance(selector, dict):
            raise TolerationsError(f'{show(selector)} is not a mapping. Write "key: value".')
        for label in selector.items():
            self.visit(_check_label, label, at)

    def affinity(self, affinity: Any, at: Location) -> None:
        check_fields(affinity, AFFINITIES, "pod's affinity")
        self.optional(self.node_affinity, affinity, "nodeAffinity", at)
        self.optional(self.pod_affinity, affinity, "podAffinity", at)
        self.optional(self.pod_affinity, affinity, "podAntiAffinity", at)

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
        _check_number(preferred, "weight", _WEIGHTS)
        self.optional(self.term, preferred, "preference", at)

    def term(self, term: Any, at: Location) -> None:
        check_fields(term, ("matchExpressions", "matchFields"), "node selector term")
        self.each(_check_expression, term, "matchExpressions", at)
        self.each(_check_field, term, "matchFields", at)

    def pod_affinity(self, affinity: Any, at: Location) -> None:
        check_fields(affinity, (REQUIRED, PREFERRED), "pod affinity")
        self.each(self.pod_term, affinity, REQUIRED, at)
        self.each(self.weighted_pod_term, affinity, PREFERRED, at)

    def weighted_pod_term(self, weighted: Any, at: Location) -> None:
        check_fields(weighted, ("weight", "podAffinityTerm"), "preferred term")
        _check_number(weighted, "weight", _WEIGHTS)
        if weighted.get("podAffinityTerm") is None:
            raise TolerationsError("It has no podAffinityTerm. Give one, or drop the entry.")
        self.optional(self.pod_term, weighted, "podAffinityTerm", at)

    def pod_term(self, term: Any, at: Location) -> None:
        if REQUIRED in at and dig(term, "podAffinityTerm"):
            raise TolerationsError(
                "Only a preferred term has a weight and a podAffinityTerm. "
                f"Write that term's fields here, or move the entry to {PREFERRED}."
            )
        check_fields(term, _POD_TERM, "pod affinity term")
        check_key(_topology_key(term), "topologyKey")
        self.each(lambda name, _at: check_namespace(name), term, "namespaces", at)
        self.optional(self.label_selector, term, "namespaceSelector", at)
        self.pod_selector(term, at)

    def spreads(self, spec: Mapping[str, Any]) -> None:
        seen: set[tuple[str, str]] = set()

        def spread(written: Any, at: Location) -> None:
            check_fields(written, _SPREAD, "topology spread")
            _check_number(written, "maxSkew", _COUNTS)
            key = _topology_key(written)
            action = _one_of(written, "whenUnsatisfiable", ("DoNotSchedule", "ScheduleAnyway"))
            if (key, action) in seen:
                raise TolerationsError(f"{show(key)} has two {action} spreads. Keep one.")
            seen.add((key, action))
            self.pod_selector(written, at)
            if GATED_FIELDS.isdisjoint(written):
                return
            self.optional(lambda *_: _check_min_domains(written), written, "minDomains", at)
            for policy in _POLICIES:
                self.optional(_check_policy, written, policy, at)

        self.each(spread, spec, "topologySpreadConstraints", ())

    def pod_selector(self, owner: Mapping[str, Any], at: Location) -> None:
        self.optional(self.label_selector, owner, "labelSelector", at)
        for field in filter(owner.__contains__, _LABEL_KEYS):
            self.each(lambda key, at: _check_label_key(key, owner, at), owner, field, at)

    def label_selector(self, selector: Any, at: Location) -> None:
        check_fields(selector, ("matchLabels", "matchExpressions"), "label selector")
        self.optional(self.labels, selector, "matchLabels", at)
        self.each(_check_expression, selector, "matchExpressions", at)


def selector_faults(spec: Mapping[str, Any]) -> list[tuple[Location, str]]:
    """Each with its place in the pod spec."""
    walk = _Walk()
    walk.optional(walk.labels, spec, "nodeSelector", ())
    walk.optional(walk.affinity, spec, "affinity", ())
    walk.spreads(spec)
    return walk.faults


def _check_label(label: tuple[object, object], _at: Location) -> None:
    key, value = label
    check_value("" if value is None else value, check_key(key))


def _check_expression(written: object, at: Location) -> None:
    is_on_nodes = "nodeAffinity" in at
    key, operator, values = _requirement(written, OPERATORS if is_on_nodes else LABEL_OPERATORS)
    key = check_key(key)
    if operator in ("In", "NotIn") and not values:
        raise TolerationsError(f"{key} {operator} has no values. Give at least one.")
    if operator in ("Exists", "DoesNotExist") and values:
        raise TolerationsError(
            f'{key} {operator} cannot have values. Drop them, or use "In" or "NotIn".'
        )
    if operator in ("Gt", "Lt") and len(values) != 1:
        raise TolerationsError(f"{key} {operator} has {show(values)}. Give one integer, in quotes.")
    # The server has checked a required node affinity's since 1.33, and never a preferred one's.
    for value in () if is_on_nodes and PREFERRED in at else values:
        check_value(value)


def _check_field(written: object, _at: Location) -> None:
    key, _, values = _requirement(written, ("In", "NotIn"))
    if key != "metadata.name":
        raise TolerationsError(
            f'key={show(key)} is not "metadata.name". For a label, use matchExpressions.'
        )
    if len(values) != 1 or not DNS_SUBDOMAIN.fullmatch(values[0]):
        raise TolerationsError(f"values={show(values)} is not valid. Give one node's name.")


def _requirement(written: object, operators: tuple[str, ...]) -> tuple[object, str, list[str]]:
    fields = check_fields(written, ("key", "operator", "values"), "requirement")
    operator, values = _one_of(fields, "operator", operators), fields.get("values")
    if not isinstance(values, list | None):
        raise TolerationsError(f"values={show(values)} is not a list. Put it in brackets.")
    texts = ["" if value is None else check_text(value, "value") for value in values or ()]
    return fields.get("key"), operator, texts


def _topology_key(owner: Mapping[str, Any]) -> str:
    if (key := owner.get("topologyKey")) in (None, ""):
        raise TolerationsError("It has no topologyKey. Give a node label: kubernetes.io/hostname.")
    return check_text(key, "topologyKey")


def _check_min_domains(spread: Mapping[str, Any]) -> None:
    _check_number(spread, "minDomains", _COUNTS)
    if spread["whenUnsatisfiable"] != "DoNotSchedule":
        raise TolerationsError("It needs whenUnsatisfiable: DoNotSchedule. Set that, or drop it.")


def _check_policy(policy: object, _at: Location) -> None:
    _one_of({"policy": policy}, "policy", ("Honor", "Ignore"))


def _check_label_key(written: object, owner: Mapping[str, Any], at: Location) -> None:
    key = check_key(written)
    if owner.get("labelSelector") is None:
        raise TolerationsError("It only narrows a labelSelector, and there is none. Give one.")
    # Not matchExpressions: in a listed pod, the server has copied each key there.
    in_selector = as_mapping(dig(owner["labelSelector"], "matchLabels"))
    others = (*in_selector, *as_list(owner.get("mismatchLabelKeys")))
    if "matchLabelKeys" in at and key in others:
        raise TolerationsError(f"{key} is also in matchLabels or mismatchLabelKeys. Keep one.")


def _check_number(owner: Mapping[str, Any], field: str, allowed: range) -> None:
    if type(number := owner.get(field)) is not int or number not in allowed:
        problem = f"It has no {field}" if number is None else f"{field}={show(number)} is not valid"
        raise TolerationsError(f"{problem}. Give {allowed[0]} to {allowed[-1]:,}.")


def _one_of(owner: Mapping[str, Any], field: str, choices: tuple[str, ...]) -> str:
    if (word := owner.get(field)) not in choices:
        problem = f"It has no {field}" if word is None else f"{field}={show(word)} is not valid"
        raise TolerationsError(f"{problem}. {suggest(word, choices)}")
    return str(word)


def misplaced_fields(
    data: dict[str, Any], pod_spec: tuple[str, ...], *, is_valid: bool
) -> list[tuple[Location, Location]]:
    """Where each stands, and where it should. `is_valid` is of those that stand in their place."""
    spec = as_mapping(dig(data, *pod_spec))
    placed = [spec[field] for field in _IN_A_POD_SPEC if field in spec]
    # What passed validation has no unknown field, so there is no need to look into it.
    if is_valid and count_keys(data, _FIELDS, *placed) == len(placed):
        return []
    found: list[tuple[Location, Location]] = []
    for location, mapping in mappings_in(data, *_PLACES):
        for field, place in _PLACES.items():
            if field not in mapping:
                continue
            # Elsewhere a string may be a label, an annotation or the like that has this key.
            if isinstance(mapping[field], list | dict) or _has_fixed_fields(location, pod_spec):
                wrong, right = (*location, field), pod_spec + place
                moves_with_its_parent = field in AFFINITIES and wrong[-2:] == place
                if wrong != right and not moves_with_its_parent:
                    found.append((wrong, right))
    return found


def _has_fixed_fields(location: Location, pod_spec: Location) -> bool:
    is_on_the_way = location == pod_spec[: len(location)]
    return is_on_the_way or location[-1] == "metadata" or isinstance(location[-1], int)
