"""Node selectors, affinities and topology spreads: valid ones, and the same with one slip."""

from collections.abc import Iterator
from copy import deepcopy
from random import Random

from ..cluster import manifests
from .fields import KEYS, NOT_STRINGS, VALUES

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
_NODE_NAMES = ["", "a.b-c", "A", "a_b", "a.", "a" * 64, "a" * 253, "a" * 254, "a\n"]
_ACTIONS = ("DoNotSchedule", "ScheduleAnyway")
_COUNTS = [0, 1, -1, 2**31 - 1, 2**31, 1.0, "1"]
_POLICIES = ["Honor", "Ignore", "", "honor", "Honour"]
_LABEL_KEYS = [[], ["a", "a"], *[["app"], ["version"], ["tenant"]] * 9, *([key] for key in KEYS)]
_EDGES = {
    "key": [*KEYS, "metadata.name", "metadata.namespace", "spec.unschedulable"],
    "operator": [*_OPERATORS, "", "in", "Equal", "Equals", "NotExists", "Gte"],
    "values": [[], [None], ["a", "b"], ["a", "a"], *([each] for each in (*VALUES, *_NODE_NAMES))],
    "weight": [0, 1, 100, 101, -1, 2**31, 50.0, "50"],
    "topologyKey": [*KEYS, "zone", "rack"],
    "maxSkew": _COUNTS,
    "minDomains": _COUNTS,
    "whenUnsatisfiable": [*_ACTIONS, "", "doNotSchedule", "NoSchedule"],
    "nodeAffinityPolicy": _POLICIES,
    "nodeTaintsPolicy": _POLICIES,
    "namespaces": [[], ["a", "a"], *([each] for each in (*VALUES, *_NODE_NAMES))],
    "matchLabels": [*({key: "a"} for key in KEYS if isinstance(key, str)), {}],
    "app": VALUES,
    "matchLabelKeys": _LABEL_KEYS,
    "mismatchLabelKeys": _LABEL_KEYS,
}
_WRONG_TYPES = [*NOT_STRINGS, None, None, "", "a", [None], [{}], [[]]]
_STRAY_FIELDS = [
    *(REQUIRED, PREFERRED, "requiredDuringSchedulingRequiredDuringExecution", "nodeSelectorTerms"),
    *("matchLabels", "matchExpressions", "MatchFields", "preference", "weight", "value", "Key"),
    *("nodeSelector", "affinity", "nodeAffinity", "podAntiAffinity", "podAffinityTerm"),
    *("labelSelector", "topologyKey", "namespaces", "mismatchLabelKeys", "maxSkew"),
]


def valid_spec(rng: Random) -> dict:
    affinity = {}
    if rng.random() < 0.7:
        affinity[REQUIRED] = {"nodeSelectorTerms": [_term(rng) for _ in range(rng.randint(1, 2))]}
    if rng.random() < 0.5:
        affinity[PREFERRED] = [{"weight": rng.randint(1, 100), "preference": _term(rng)}]
    return {"nodeSelector": {"disk": "ssd"}, "affinity": {"nodeAffinity": affinity}}


def pod_specs(rng: Random, count: int) -> Iterator[dict]:
    """Every label's edge once in a `nodeSelector`, whatever the seed, and then random ones."""
    yield from ({"nodeSelector": {key: "a"}} for key in KEYS if isinstance(key, str))
    yield from ({"nodeSelector": {"a": value}} for value in VALUES)
    for _ in range(count):
        spec = valid_spec(rng)
        if rng.random() < 0.9:
            _slip(rng, spec)
        yield spec


def specs_on_other_pods(rng: Random, count: int) -> Iterator[dict]:
    """Pod affinities, anti-affinities and spreads."""
    for _ in range(count):
        if (field := rng.choice(["podAffinity", "podAntiAffinity", None])) is None:
            keys = rng.choice([["zone"], ["zone", "rack"], ["zone", "zone"]])
            spec = {"topologySpreadConstraints": [_spread(rng, key) for key in keys]}
        else:
            spec = {"affinity": {field: _pod_affinity(rng)}}
        if rng.random() < 0.9:
            _slip(rng, spec)
        yield spec


def at_each_level(rng: Random) -> Iterator[dict]:
    """Workloads with one scheduling field in one of their mappings, where it belongs or not."""
    spec = valid_spec(rng)
    written = {
        **spec,
        **spec["affinity"],
        "podAffinity": _pod_affinity(rng),
        "podAntiAffinity": _pod_affinity(rng),
        "topologySpreadConstraints": [_spread(rng, "zone")],
    }
    labelled = manifests.pod("candidate", {}, labels={"app": "candidate"})
    for workload in (labelled, manifests.deployment("candidate", {})):
        for position in range(len(_mappings(workload))):
            for field, value in written.items():
                # A string beside `matchLabels` is a stray label, which is not ours to judge.
                is_selector = "matchLabels" in _mappings(workload)[position]
                for each in (value, {}) if is_selector else (value, {}, None, "a"):
                    copy = deepcopy(workload)
                    _mappings(copy)[position][field] = each
                    yield copy


def required_values(spec: dict) -> list[str]:
    """The label values that a well-formed spec requires."""
    affinity = (spec.get("affinity") or {}).get("nodeAffinity") or {}
    terms = filter(None, (affinity.get(REQUIRED) or {}).get("nodeSelectorTerms", []))
    expressions = (each for term in terms for each in term.get("matchExpressions") or [])
    return [value for each in expressions for value in each.get("values") or [] if value]


def _term(rng: Random) -> dict:
    term = {}
    if rng.random() < 0.8:
        term["matchExpressions"] = [_expression(rng) for _ in range(rng.randint(1, 2))]
    if rng.random() < 0.4:
        operator = rng.choice(["In", "NotIn"])
        term["matchFields"] = [{"key": "metadata.name", "operator": operator, "values": ["node"]}]
    return term


def _expression(rng: Random, operators: tuple[str, ...] = _OPERATORS) -> dict:
    operator = rng.choice(operators)
    values = {"In": ["a", "b"], "NotIn": ["a"], "Gt": ["1"], "Lt": ["08"]}.get(operator)
    return {"key": "example.com/a", "operator": operator, **({"values": values} if values else {})}


def _pod_affinity(rng: Random) -> dict:
    term = {"topologyKey": "zone", "labelSelector": _label_selector(rng)}
    term |= _some(
        rng,
        namespaces=["shop"],
        namespaceSelector=_label_selector(rng),
        matchLabelKeys=["version"],
        mismatchLabelKeys=["tenant"],
    )
    weighted = {"weight": rng.randint(1, 100), "podAffinityTerm": term}
    return rng.choice([{REQUIRED: [term]}, {PREFERRED: [weighted]}])


def _spread(rng: Random, key: str) -> dict:
    spread = {"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": rng.choice(_ACTIONS)}
    if spread["whenUnsatisfiable"] == "DoNotSchedule":
        spread |= _some(rng, minDomains=2)
    spread |= _some(
        rng, matchLabelKeys=["version"], nodeAffinityPolicy="Ignore", nodeTaintsPolicy="Honor"
    )
    return spread | {"labelSelector": _label_selector(rng)}


def _label_selector(rng: Random) -> dict:
    expressions = [_expression(rng, _OPERATORS[:4])]
    return _some(rng, matchLabels={"app": "candidate"}, matchExpressions=expressions)


def _some(rng: Random, **fields: object) -> dict:
    return {name: value for name, value in fields.items() if rng.random() < 0.5}


def _slip(rng: Random, spec: dict) -> None:
    """Only one, since a second fault would hide a wrong verdict on the first."""
    holder, place = rng.choice(list(_places(spec)))
    value = holder[place]
    if place in _EDGES and rng.random() < 0.7:
        holder[place] = rng.choice(_EDGES[place])
        return
    match rng.randrange(6), value:
        case 0, _:
            del holder[place]
        case 1, dict():
            value[rng.choice(_STRAY_FIELDS)] = rng.choice([None, "a", {}, []])
        case 2, dict() if value:  # a level is left out
            holder[place] = rng.choice(list(value.values()))
        case 2, [first, *_]:
            holder[place] = first
        case 3, _:
            holder[place] = [value]
        case _:
            holder[place] = rng.choice(_WRONG_TYPES)


def _places(holder: object) -> Iterator[tuple[dict | list, str | int]]:
    if isinstance(holder, dict | list):
        for place in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, place
            yield from _places(holder[place])


def _mappings(workload: dict) -> list[dict]:
    inner = (holder[place] for holder, place in _places(workload))
    return [workload, *(value for value in inner if isinstance(value, dict))]
