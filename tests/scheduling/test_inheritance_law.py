"""A site's pods get what the same calls would give a Deployment that had that site's pod spec.

`LAW_CASES=600 pytest -s` runs the full number for each kind, and prints its share of refusals.
"""

import os
import random
import warnings
from collections import Counter
from itertools import product

import pytest
from operator_models import (
    PREFERRED,
    REQUIRED,
    WIDGETS,
    Argo,
    Ceph,
    Flink,
    Kafka,
    Spark,
    Widget,
    get,
)
from scheduling_support import App
from support import affinity, exists, manifest, nest, pod_spec

from cdk8s_tolerations import NodePool, Taint, Toleration, TolerationsError, eviction_delay

CASES = int(os.environ.get("LAW_CASES", "80"))
A, B = (NodePool(name, labels={"pool": name}, taints=[f"{name}:NoSchedule"]) for name in "ab")
GPU = NodePool("gpu", labels={"gpu": "yes"}, taints=["gpu=yes:NoSchedule"])
PLAIN = NodePool("plain", labels={"pool": "plain"})
LABELS = {"pool": ["a", "b", "plain"], "gpu": ["yes"], "zone": ["1", "2"], "disk": ["ssd", "hdd"]}
NODES = [
    {key: value for key, value in zip(LABELS, values, strict=True) if value}
    for values in product(*([None, *values] for values in LABELS.values()))
]
TAINTS = [
    Taint.of(f"{pair}:{effect}")
    for pair in ("a", "b", "gpu=yes", "old", "team=data", "team=web", "repair", "other")
    for effect in ("NoSchedule", "NoExecute")
]
ON_SSD = {"matchExpressions": [{"key": "disk", "operator": "In", "values": ["ssd"]}]}
OWN = {
    "tolerations": [
        [exists("old")],
        [{"key": "team", "operator": "Equal", "value": "web", "effect": "NoSchedule"}],
        [exists("repair", "NoExecute", 5), exists("old")],
    ],
    "nodeSelector": [{"disk": "ssd"}, {"zone": "1"}, {"pool": "a"}],
    "affinity": [
        affinity([("zone", "In", "1", "2")]),
        affinity([("disk", "In", "ssd")], [("zone", "In", "2")]),
        nest(f"nodeAffinity.{PREFERRED}", [{"weight": 7, "preference": ON_SSD}]),
        nest(f"podAntiAffinity.{REQUIRED}", [{"topologyKey": "zone"}]),
    ],
}
CALLS = [
    *(("pin", pools, {}) for pools in ([A], [B], [GPU], [PLAIN], [A, B])),
    *(("pin", pools, {"override": True}) for pools in ([B], [A, GPU])),
    ("prefer", [GPU], {"weight": 30}),
    *(("tolerate", [item], {}) for item in ("team=data:NoSchedule", "repair")),
    ("tolerate", [exists("repair", "NoExecute", 60)], {"override": True}),
    *(("revoke", [key], {}) for key in ("old", "repair")),
    ("attract", [{"zone": "1"}], {}),
    ("attract", [{"disk": "hdd"}], {"override": True}),
    ("attract", [{"zone": "2"}], {"weight": 5}),
    ("avoid", [{"zone": "2", "disk": "hdd"}], {}),
    ("avoid", [{"pool": "plain"}], {"weight": 9}),
]


def meets(node, term):
    return all(
        (node.get(one["key"]) in one["values"]) == (one["operator"] == "In")
        for one in term["matchExpressions"]
    )


def placement(spec):
    """The score of each node that the pod may go to, and its rules on other pods."""
    node_affinity = get(spec, "affinity.nodeAffinity")
    terms = get(node_affinity, f"{REQUIRED}.nodeSelectorTerms")
    scores = {
        index: sum(
            one["weight"] for one in get(node_affinity, PREFERRED) if meets(node, one["preference"])
        )
        for index, node in enumerate(NODES)
        if get(spec, "nodeSelector").items() <= node.items()
        if not terms or any(meets(node, term) for term in terms)
    }
    return scores, get(spec, "affinity.podAntiAffinity")


def tolerated(spec):
    """Each taint that the pod tolerates, and for how long. It raises for an invalid entry."""
    entries = [Toleration.of(entry) for entry in get(spec, "tolerations")]
    return {
        (str(taint), eviction_delay(entries, [taint]))
        for taint in TAINTS
        if any(entry.tolerates(taint) for entry in entries)
    }


def is_valid(spec):
    try:
        placement(spec), tolerated(spec)
    except (TolerationsError, KeyError):
        return False
    return True


def synth(documents, calls):
    """The documents, or the refusal. Each call has its scope's name."""
    app = App(*documents)
    app.of().add_custom_resources(WIDGETS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            for scope, (verb, arguments, keywords), aim in calls:
                getattr(app.of(scope), verb)(*arguments, **keywords, **aim)
            return app.synth()
        except (RuntimeError, TolerationsError) as error:
            return str(error)


def as_a_deployment(site, spec, calls):
    """`names=` is to a Deployment what `sites=` is to a site: more precise than a plain call."""
    word, name = site if isinstance(site, tuple) else (site, "it")
    its_calls = [
        (scope, call, {"names": [name]} if aim else {})
        for scope, call, aim in calls
        if scope in (None, "", name) and aim in ({}, {"sites": [word]})
    ]
    result = synth([manifest(name=name, **spec)], its_calls)
    return None if isinstance(result, str) else pod_spec(result[0])


def some_case(kind, chance):
    def fields(*names):
        return {name: chance.choice(OWN[name]) for name in names if chance.random() < 0.3}

    documents = kind.objects(chance, fields)
    while not all(map(is_valid, kind.pods(*documents).values())):
        documents = kind.objects(chance, fields)
    words = [site for site in kind.pods(*documents) if isinstance(site, str)]
    scopes = ["", None, "plain" if kind is Kafka else "it"]
    calls = [
        (
            chance.choice(scopes),
            chance.choice(CALLS),
            {"sites": [chance.choice(words)]} if chance.random() < 0.5 else {},
        )
        for _ in range(chance.randint(1, 4))
    ]
    return documents, calls


@pytest.mark.parametrize("kind", [Ceph, Kafka, Spark, Flink, Argo, Widget])
def test_each_site_gets_what_a_deployment_would_or_the_synth_fails(kind):
    counts = Counter()
    for seed in range(CASES):
        documents, calls = some_case(kind, random.Random(seed))
        before, result = kind.pods(*documents), synth(documents, calls)
        wanted = {site: as_a_deployment(site, spec, calls) for site, spec in before.items()}
        if None in wanted.values():
            counts["impossible"] += 1
        elif isinstance(result, str):
            counts["refused"] += 1
            assert "exclude()" in result, (seed, result)
        else:
            counts["written"] += 1
            # A site that is pinned elsewhere cannot always shed the tolerations of a wider pin.
            pools = [pool for _, (verb, pools, _), _ in calls if verb == "pin" for pool in pools]
            of_pins = tolerated(
                {"tolerations": [one for pool in pools for one in pool.tolerations]}
            )
            for site, spec in kind.pods(*result).items():
                if site in wanted:
                    assert is_valid(spec), (seed, site)
                    assert placement(spec) == placement(wanted[site]), (seed, site)
                    assert tolerated(wanted[site]) <= tolerated(spec), (seed, site)
                    assert tolerated(spec) - tolerated(wanted[site]) <= of_pins, (seed, site)
    print(f"\n{kind.__name__}: {dict(counts)}")
    assert counts["written"] > 3 * counts["refused"]
    assert kind not in (Kafka, Flink) or not counts["refused"]  # their merges always leave a way
