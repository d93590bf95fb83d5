"""Policies, pods with scheduling of their own, and what a pod spec amounts to."""

import itertools
from random import Random

from cdk8s_tolerations import NodePool, Toleration, eviction_delay, presets

OS, ARCH = "kubernetes.io/os", "kubernetes.io/arch"
NOT_READY, UNREACHABLE = "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

LABELS = {
    "pool": ["a", "b"],
    "example.com/tier": ["x", "true"],
    "zone": ["1"],
    OS: ["linux", "windows"],
    ARCH: ["arm64", "amd64"],
}
A = NodePool("a", labels={"pool": "a"}, taints=["a=1:NoSchedule"])
B = NodePool("b", labels={"pool": "b"}, taints=["b:NoExecute"])
TIER = NodePool(
    '"tier"', labels={"example.com/tier": "true", OS: "linux"}, taints=["a=2:NoExecute"]
)
ARM = NodePool("arm", labels={ARCH: "arm64"})

_KEYS = ["a", "b", NOT_READY, UNREACHABLE]
_TAINTS = [
    f"{key}{value}:{effect}"
    for key in [*_KEYS, "other"]
    for value in ("", "=1", "=2")
    for effect in ("NoSchedule", "NoExecute")
]
_NODES = [
    {key: value for key, value in zip(LABELS, values, strict=True) if value}
    for values in itertools.product(*([None, *values] for values in LABELS.values()))
]


def toleration(rng: Random) -> dict:
    key = rng.choice([*_KEYS, *_KEYS, None])
    made = {"key": key} if key else {}
    if key in ("a", "b") and rng.random() < 0.6:
        made |= rng.choice([{}, {"operator": "Equal"}]) | rng.choice([{}, {"value": "1"}])
    else:
        made["operator"] = "Exists"
    if effect := rng.choice([None, "NoSchedule", "NoExecute", "NoExecute"]):
        made["effect"] = effect
    if effect == "NoExecute" and rng.random() < 0.7:
        made["tolerationSeconds"] = rng.choice([0, 30, 900])
    return made


def programs(rng: Random) -> list[list[tuple]]:
    """Each is a list of a verb, its arguments and its keywords."""
    pins = [[A], [TIER], [ARM], [A, B], [A, TIER], [ARM, TIER], None, None]
    made = [[("tolerate", [presets.failover(60)], {}), ("pin", [A], {})]]
    made.append([("tolerate", [presets.failover(300), presets.EVERYTHING], {})])
    made.append([("pin", [B], {}), ("tolerate", [{"key": "b", "effect": "NoExecute"}, "a"], {})])
    for pools in pins:
        calls = [("pin", pools, {})] if pools else []
        for pool in rng.sample([A, B, TIER], rng.randint(0 if pools else 1, 2)):
            calls.append(("prefer", [pool], {"weight": 7}))
        if rng.random() < 0.7:
            calls.append(("tolerate", [toleration(rng) for _ in range(3)], {}))
        made.append(rng.sample(calls, len(calls)))
    return made


def _term(rng: Random) -> dict:
    if rng.random() < 0.15:
        by_name = {"key": "metadata.name", "operator": "NotIn", "values": ["node"]}
        return rng.choice([{}, {"matchFields": [by_name]}])
    key = rng.choice([*LABELS, "zone", "zone"])
    operator = rng.choice(["In", "In", "NotIn"])
    return {"matchExpressions": [{"key": key, "operator": operator, "values": LABELS[key][:1]}]}


def pod_spec(rng: Random) -> dict:
    spec, node_affinity = {}, {}
    if rng.random() < 0.6:
        spec["tolerations"] = [toleration(rng) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.4:
        key = rng.choice([*LABELS, "zone"])
        spec["nodeSelector"] = {key: rng.choice(LABELS[key])}
    if rng.random() < 0.4:
        terms = [_term(rng) for _ in range(rng.randint(1, 3))]
        node_affinity[REQUIRED] = {"nodeSelectorTerms": terms}
    if rng.random() < 0.3:
        node_affinity[PREFERRED] = [{"weight": 7, "preference": _term(rng)}]
    if node_affinity or rng.random() < 0.2:
        spec["affinity"] = {"nodeAffinity": node_affinity} if node_affinity else {"podAffinity": {}}
    return spec


def _meets(node: dict, term: dict) -> bool:
    return any(term.values()) and all(
        (node.get(part["key"]) in part["values"]) == (part["operator"] == "In")
        for part in term.get("matchExpressions", [])
    )


def selected_keys(spec: dict) -> set[str]:
    terms = spec.get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED, {})
    parts = [term.get("matchExpressions", []) for term in terms.get("nodeSelectorTerms", [])]
    return {*spec.get("nodeSelector", {}), *(part["key"] for some in parts for part in some)}


def meaning(spec: dict) -> dict:
    """The taints that an admitted pod tolerates, when each evicts it, and each node's score."""
    node_affinity = spec.get("affinity", {}).get("nodeAffinity", {})
    terms = node_affinity.get(REQUIRED, {}).get("nodeSelectorTerms")
    tolerations = spec.get("tolerations", [])
    return {
        "tolerated": [
            taint
            for taint in _TAINTS
            if any(Toleration.of(one).tolerates(taint) for one in tolerations)
        ],
        "evictions": [eviction_delay(tolerations, [taint]) for taint in _TAINTS],
        "selected": [
            index
            for index, node in enumerate(_NODES)
            if spec.get("nodeSelector", {}).items() <= node.items()
            and (terms is None or any(_meets(node, term) for term in terms))
        ],
        "scores": [
            sum(
                one["weight"]
                for one in node_affinity.get(PREFERRED, [])
                if _meets(node, one["preference"])
            )
            for node in _NODES
        ],
    }
