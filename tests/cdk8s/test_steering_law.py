"""A node is selected exactly when the workload, the nearest pin and every attract select it."""

import itertools
import random
from collections import Counter

import cdk8s
import cdk8s_plus_34 as kplus
from constructs import Construct
from constructs_support import raw, specs
from support import affinity, manifest

from cdk8s_tolerations import NodePool, Scheduling

# Calls name only 2, 4 and 6, so these nodes show every way that a requirement can come out.
KEYS, NAMED = ("p", "q", "r"), ("2", "4", "6")
NODES = [
    {key: value for key, value in zip(KEYS, values, strict=True) if value}
    for values in itertools.product([None, "x", *"1234567"], repeat=len(KEYS))
]
QUERIES = {
    "In": kplus.NodeLabelQuery.in_,
    "NotIn": kplus.NodeLabelQuery.not_in,
    "Gt": kplus.NodeLabelQuery.gt,
    "Lt": kplus.NodeLabelQuery.lt,
    "Exists": lambda key, _values: kplus.NodeLabelQuery.exists(key),
    "DoesNotExist": lambda key, _values: kplus.NodeLabelQuery.does_not_exist(key),
}


# Written out here, so that the test does not take the library's word for it.
def meets(node, key, operator, *values):
    value = node.get(key)
    if operator in ("Gt", "Lt"):
        return value not in (None, "x") and (value > values[0], value < values[0])[operator == "Lt"]
    if operator in ("In", "NotIn"):
        return (value in values) == (operator == "In")
    return (value is not None) == (operator == "Exists")


def terms_of(spec):
    node_affinity = spec.get("affinity", {}).get("nodeAffinity", {})
    required = node_affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {})
    return [
        [(part["key"], part["operator"], *part.get("values", ())) for part in expressions]
        for expressions in (
            term["matchExpressions"] for term in required.get("nodeSelectorTerms", [])
        )
    ]


def selected(spec):
    selector, terms = spec.get("nodeSelector", {}), terms_of(spec)
    return [
        node
        for node in NODES
        if selector.items() <= node.items()
        and (not terms or any(term and all(meets(node, *part) for part in term) for term in terms))
    ]


def some_labels(chance):
    return {key: chance.choice(NAMED) for key in chance.sample(KEYS, chance.choice([1, 1, 2]))}


def some_term(chance):
    operators = chance.choices([*QUERIES, "In", "NotIn"], k=chance.choice([1, 1, 2]))
    counts = {"In": chance.randint(1, 3), "NotIn": chance.randint(1, 2), "Gt": 1, "Lt": 1}
    return [
        (chance.choice(KEYS), operator, *chance.sample(NAMED, counts.get(operator, 0)))
        for operator in operators
    ]


def some_workload(chance):
    own = {"nodeSelector": some_labels(chance)} if chance.random() < 0.25 else {}
    if terms := [some_term(chance) for _ in range(chance.randint(0, 3))]:
        own["affinity"] = affinity(*terms, *([[]] if chance.random() < 0.1 else []))
    return own


def steer(chance, scopes):
    """Makes random calls, outermost scope first. Returns the nearest pin, and what attracts."""
    pinned, attracted = [], []
    for scheduling in map(Scheduling.of, scopes):
        pools = [NodePool(f"pool-{n}", labels=some_labels(chance)) for n in range(4)]
        if chance.random() < 0.4:
            pinned = pools[: chance.randint(1, 4)]
            scheduling.pin(*pinned)
        if chance.random() < 0.2:
            scheduling.prefer(pools[-1]).attract(some_labels(chance), weight=1)
        if chance.random() < 0.35:
            term = some_term(chance)
            queries = [QUERIES[operator](key, values) for key, operator, *values in term]
            scheduling.attract(kplus.Node.labeled(*queries))
            attracted += term
    return pinned, attracted


def test_requirements_narrow_and_the_synth_fails_only_when_no_node_is_left():
    outcomes = Counter()
    for seed in range(400):
        chance, chart = random.Random(seed), cdk8s.Testing.chart()
        own, group = some_workload(chance), Construct(chart, "group")
        pinned, attracted = steer(chance, [chart, group, raw(group, manifest(**own))])
        expected = [
            node
            for node in selected(own)
            if (not pinned or any(pool.selector.items() <= node.items() for pool in pinned))
            and all(meets(node, *part) for part in attracted)
        ]
        try:
            spec = specs(chart)["web"]
        except RuntimeError:
            assert not expected, seed
            outcomes["failed"] += 1
            continue
        assert selected(spec) == expected, seed
        assert expected or not (attracted or pinned), seed
        for term in terms_of(own):
            assert any(written[: len(term)] == term for written in terms_of(spec)), seed
        assert len(terms_of(spec)) <= max(len(terms_of(own)), 1) * max(len(pinned), 1), seed
        outcomes["narrowed" if expected != selected(own) else "same"] += 1
    assert min(outcomes[name] for name in ("failed", "narrowed", "same")) > 30, outcomes


def some_text(chance):
    """Selector text that can be negated, and its parts."""
    term = [part for part in some_term(chance) + some_term(chance) if part[1] not in ("Gt", "Lt")]
    forms = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
    parts = [forms[operator].format(key, ",".join(values)) for key, operator, *values in term]
    return (",".join(parts), term) if term else some_text(chance)


def steered(own, call):
    chart = cdk8s.Testing.chart()
    call(Scheduling.of(raw(chart, manifest(**own))))
    try:
        return specs(chart)["web"]
    except RuntimeError:
        return None


def test_avoid_and_attract_split_the_nodes_that_the_workload_selected():
    outcomes = Counter()
    for seed in range(150):
        chance = random.Random(seed)
        own, (text, term) = some_workload(chance), some_text(chance)
        inside = [node for node in selected(own) if all(meets(node, *part) for part in term)]
        outside = [node for node in selected(own) if node not in inside]
        for verb, expected in (("attract", inside), ("avoid", outside)):
            spec = steered(own, lambda call, verb=verb, text=text: getattr(call, verb)(text))
            assert (spec and selected(spec)) == (expected or None), (seed, verb)
        outcomes[bool(inside), bool(outside)] += 1
    assert len(outcomes) == 4
    assert outcomes[True, True] > 50


def test_avoid_with_a_weight_gives_each_other_node_just_that_weight():
    for seed in range(30):
        text, term = some_text(random.Random(seed))
        spec = steered({}, lambda call, text=text: call.avoid(text, weight=7))
        (preferred,) = spec["affinity"]["nodeAffinity"].values()
        for node in NODES[::7]:
            score = sum(
                each["weight"]
                for each in preferred
                if all(
                    meets(node, part["key"], part["operator"], *part.get("values", ()))
                    for part in each["preference"]["matchExpressions"]
                )
            )
            assert score == (0 if all(meets(node, *part) for part in term) else 7), seed


def test_an_override_selects_as_if_no_one_else_had_named_its_labels():
    for seed in range(100):
        chance = random.Random(seed)
        own, pool = some_workload(chance), NodePool("pool", labels=some_labels(chance))
        spec = steered(own, lambda call, pool=pool: call.pin(pool, override=True))
        assert selected(spec) == selected({"nodeSelector": pool.selector}), seed

        key, value = chance.choice(KEYS), chance.choice(NAMED)
        spec = steered(own, lambda call, one={key: value}: call.attract(one, override=True))
        if spec and selected(own):
            assert {node[key] for node in selected(spec)} == {value}, seed
            assert all(node | {key: value} in selected(spec) for node in selected(own)[::9]), seed
        assert spec or not selected(own), seed
