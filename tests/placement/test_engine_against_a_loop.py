"""The indexed engine says what a plain loop over the nodes would."""

import random
from collections import Counter

from support import affinity, exists, manifest, node

from cdk8s_tolerations import NodePool, check, load_pools
from cdk8s_tolerations._check.report import workloads_of

UNDECLARED = "example.com/undeclared"  # a declared pool may or may not have it
TAINTS = ["s:NoSchedule", "t=1:NoSchedule", "hot:NoExecute", "soft:PreferNoSchedule"]
TOLERATIONS = [
    *(exists(key) for key in ("s", "t", "hot", "soft")),
    {"key": "t", "value": "1"},
    {"key": "t", "value": "2"},
    exists(effect="NoSchedule"),
    exists("hot", "NoExecute", 30),
]
BEST_FIRST = ["fits", "may fit", "avoided", "evicted", "blocked"]


def some(chance, choices, most):
    return chance.sample(choices, chance.randint(0, most))


def random_node(chance, name, pool):
    labels = {key: chance.choice("123") for key in some(chance, "abc", 3)}
    return node(name, labels | {"agentpool": pool}, some(chance, TAINTS, 2))


def random_term(chance):
    term = []
    for key in chance.sample(["a", "b", "c", UNDECLARED], chance.randint(1, 3)):
        operator = chance.choice(["In", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
        count = {"In": 2, "NotIn": 2, "Gt": 1, "Lt": 1}.get(operator, 0)
        term.append((key, operator, *chance.sample("123", count)))
    return term


def meets(value, operator, *values):
    if operator in ("Gt", "Lt"):
        return value is not None and (value > values[0] if operator == "Gt" else value < values[0])
    present = value in values if values else value is not None
    return present == (operator in ("In", "Exists"))


def first_match(tolerations, carried):
    for toleration in tolerations:
        if (
            toleration.get("key") in (None, carried["key"])
            and toleration.get("effect") in (None, carried["effect"])
            and (toleration.get("operator") or toleration["value"] == carried.get("value"))
        ):
            return toleration
    return None


def on_one_node(kind, tolerations, term, one, *, is_declared):
    """The outcome, and how many constraints fail."""
    labels = one["metadata"]["labels"]
    is_unknown = {key: is_declared and key == UNDECLARED for key, *_ in term}
    unmet = sum(not is_unknown[key] and not meets(labels.get(key), *rest) for key, *rest in term)
    matches = [
        (carried["effect"], first_match(tolerations, carried)) for carried in one["spec"]["taints"]
    ]
    if unmet or any(not match for effect, match in matches if effect != "PreferNoSchedule"):
        return "blocked", unmet
    if any(effect == "NoExecute" and "tolerationSeconds" in match for effect, match in matches):
        return "evicted", 0
    if kind != "DaemonSet" and not all(match for _, match in matches):
        return "avoided", 0
    return "may fit" if any(is_unknown.values()) else "fits", 0


def test_outcomes_and_the_nearest_term():
    chance, seen = random.Random(1), Counter()
    for _ in range(600):
        members = {
            pool: [random_node(chance, f"{pool}{n}", pool) for n in range(3)] for pool in "xy"
        }
        pools = load_pools(members["x"] + members["y"])
        members["declared"] = [one := random_node(chance, "template", "declared")]
        pools.append(
            NodePool("declared", labels=one["metadata"]["labels"], taints=one["spec"]["taints"])
        )
        kind, tolerations = chance.choice(["Pod", "DaemonSet"]), some(chance, TOLERATIONS, 4)
        terms = [random_term(chance) for _ in range(chance.randint(1, 3))]
        pod = manifest(kind, tolerations=tolerations, affinity=affinity(*terms))
        (workload,) = workloads_of(check([pod], pools))
        for pool in pools:
            results = [
                on_one_node(kind, tolerations, term, one, is_declared=pool.name == "declared")
                for term in terms
                for one in members[pool.name]
            ]
            best = min((outcome for outcome, _ in results), key=BEST_FIRST.index)
            fit = workload.placement.fit(pool)
            assert fit.outcome.value == best, (pod, pool)
            assert (pool.name in workload.pools) == (best != "blocked") == (not fit.blockers)
            fewest = min(unmet for _, unmet in results)
            if pool.name == "declared" or fewest == 0:  # among many nodes, the search is greedy
                assert len(fit.unmet) == fewest, (pod, pool)
            seen[best] += 1
    assert all(seen[outcome] > 20 for outcome in BEST_FIRST), seen
