"""`pin` to several pools, `prefer` and `attract`."""

import cdk8s
import cdk8s_plus_34 as kplus
import pytest
from constructs_support import deployment, keys, raw, specs
from support import affinity, at, karpenter_pool, manifest, nest

from cdk8s_tolerations import (
    NodePool,
    Scheduling,
    SchedulingWarning,
    TolerationScope,
    TolerationsError,
    load_pools,
)

Query = kplus.NodeLabelQuery
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
TERMS = "nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"
A, B, C = (NodePool(name, labels={"pool": name}, taints=[f"{name}:NoSchedule"]) for name in "abc")
ARM = NodePool("arm", labels={"arch": "arm"})


def steered(call, **fields):
    chart = cdk8s.Testing.chart()
    raw(chart, manifest(**fields))
    call(Scheduling.of(chart))
    return specs(chart)["web"]


def preference(weight, key, value):
    expression = {"key": key, "operator": "In", "values": [value]}
    return {"preference": {"matchExpressions": [expression]}, "weight": weight}


@pytest.mark.parametrize("weight", [None, 1, 100])
@pytest.mark.parametrize(
    "queries",
    [
        [Query.is_("disk", "ssd")],
        [Query.is_("disk", "")],
        [Query.in_("zone", ["b", "a", "true", "1"])],
        [Query.not_in("zone", ["a"])],
        [Query.exists("example.com/gpu")],
        [Query.does_not_exist("spot")],
        [Query.gt("cores", ["8"])],
        [Query.lt("cores", ["64"])],
        [Query.is_("z", "1"), Query.exists("z"), Query.exists("a"), Query.exists("a")],
    ],
)
def test_one_attract_gives_the_bytes_of_cdk8s_plus(queries, weight):
    def synth(scheduling_of, **props):
        app = cdk8s.Testing.app()
        web = deployment(cdk8s.Chart(app, "shop"), **props)
        scheduling_of(web).attract(kplus.Node.labeled(*queries), weight=weight)
        return app.synth_yaml()

    for props in ({}, {"spread": True}):
        assert synth(Scheduling.of, **props) == synth(lambda web: web.scheduling, **props)


@pytest.mark.parametrize(
    ("node", "term"),
    [
        (
            {"disk": "ssd", "zone": ["b", "a"], "rack": {"2", "3", "1"}},
            [("disk", "In", "ssd"), ("zone", "In", "b", "a"), ("rack", "In", "1", "2", "3")],
        ),
        (A, [("pool", "In", "a")]),
        ("tier in (a, b),disk!=hdd", [("tier", "In", "a", "b"), ("disk", "NotIn", "hdd")]),
        (" zone == a , in=in,x=", [("zone", "In", "a"), ("in", "In", "in"), ("x", "In", "")]),
        (
            "a.io/b notin(c),n>8,n<64",
            [("a.io/b", "NotIn", "c"), ("n", "Gt", "8"), ("n", "Lt", "64")],
        ),
    ],
)
def test_a_mapping_a_pool_and_text_each_give_their_term(node, term):
    assert steered(lambda scheduling: scheduling.attract(node))["affinity"] == affinity(term)


def test_a_bare_key_exists_and_avoid_turns_it_around():
    def operators(call):
        terms = at(steered(call)["affinity"], TERMS)
        return [[part["operator"] for part in term["matchExpressions"]] for term in terms]

    assert operators(lambda call: call.attract("gpu,!spot")) == [["Exists", "DoesNotExist"]]
    assert operators(lambda call: call.avoid("gpu,!spot")) == [["DoesNotExist"], ["Exists"]]


def test_avoid_reaches_a_daemon_set():
    chart = cdk8s.Testing.chart()
    raw(chart, manifest("DaemonSet"))
    Scheduling.of(chart).avoid("eks.amazonaws.com/compute-type=fargate")
    kept_off = ("eks.amazonaws.com/compute-type", "NotIn", "fargate")
    assert specs(chart)["web"]["affinity"] == affinity([kept_off])


def test_too_many_terms_are_refused():
    def avoid_pairs(scheduling):
        for number in range(40):
            scheduling.avoid(f"a{number},b{number}")

    with pytest.raises(RuntimeError, match="limit of 256"):
        steered(avoid_pairs)


LINUX, ARM64 = ("kubernetes.io/os", "In", "linux"), ("kubernetes.io/arch", "In", "arm64")


@pytest.mark.parametrize(
    ("own", "left"),
    [
        ({"nodeSelector": {"pool": "c", "disk": "ssd"}}, {}),
        (
            {"nodeSelector": {"beta.kubernetes.io/os": "linux"}},
            {"nodeSelector": {"beta.kubernetes.io/os": "linux"}},
        ),
        (
            {"affinity": affinity([("pool", "In", "c"), LINUX], [ARM64])},
            {"affinity": affinity([LINUX], [ARM64])},
        ),
        ({"affinity": affinity([LINUX], [("pool", "In", "c")])}, {}),
        ({"affinity": affinity([]) | {"podAffinity": {}}}, {"affinity": {"podAffinity": {}}}),
    ],
)
def test_an_overriding_pin_drops_all_but_the_os_and_the_architecture(own, left):
    for pools in ([A], [A, B]):
        expected = steered(lambda call, pools=pools: call.pin(pools), **left)
        assert steered(lambda call, pools=pools: call.pin(pools, override=True), **own) == expected


def test_an_overriding_attract_is_one_exception_to_a_charts_default():
    chart = cdk8s.Testing.chart()
    raw(chart, manifest(name="own", nodeSelector={"zone": "c", "disk": "ssd"}))
    raw(chart, manifest(name="named"))
    raw(chart, manifest(name="other"))
    Scheduling.of(chart).attract({"zone": "a", "rack": "r"}).attract(
        "zone=b", names=["named"], override=True
    )
    Scheduling.of(chart.node.find_child("own")).attract("zone=b", override=True)
    own, named, other = specs(chart).values()
    zone_b, rack = ("zone", "In", "b"), ("rack", "In", "r")
    assert (own["nodeSelector"], own["affinity"]) == ({"disk": "ssd"}, affinity([zone_b, rack]))
    assert named["affinity"] == affinity([rack, zone_b])
    assert other["affinity"] == affinity([("zone", "In", "a"), rack])


@pytest.mark.parametrize(
    ("selectors", "terms"),
    [
        ([{"p": "a"}, {"p": "b"}, {"p": "c"}], [[("p", "In", "a", "b", "c")]]),
        ([{"p": "a"}, {"q": "x"}, {"p": "b"}], [[("p", "In", "a", "b")], [("q", "In", "x")]]),
        ([{"p": "a", "q": "x"}, {"p": "a"}], [[("p", "In", "a")]]),
        (
            [{"p": p, "q": q} for p in "ab" for q in "xy"],
            [[("p", "In", "a", "b"), ("q", "In", "x", "y")]],
        ),
        (
            [{"p": "a", "q": "x"}, {"p": "b", "q": "y"}],
            [[("p", "In", "a"), ("q", "In", "x")], [("p", "In", "b"), ("q", "In", "y")]],
        ),
    ],
)
def test_several_pools_take_few_terms(selectors, terms):
    pools = [NodePool(f"pool-{n}", labels=labels) for n, labels in enumerate(selectors)]
    spec = steered(lambda scheduling: scheduling.pin(*pools))
    assert spec["affinity"] == affinity(*terms)
    assert "nodeSelector" not in spec


def test_a_scope_takes_a_list_and_tolerates_every_pool():
    chart = cdk8s.Testing.chart()
    scope = TolerationScope(chart, "either", pool=[A, B])
    deployment(scope)
    assert scope.pool == [A, B]
    assert keys(chart) == {"web": ["a", "b"]}
    assert specs(chart)["web"]["affinity"] == affinity([("pool", "In", "a", "b")])


def test_a_pool_that_is_given_twice_is_one_pool():
    assert steered(lambda call: call.pin(A, A).pin([A])) == steered(lambda call: call.pin(A))


def test_each_own_term_is_narrowed_and_copied_only_where_it_must_be():
    zone, on_a, on_c = ("zone", "In", "z"), ("pool", "In", "a"), ("pool", "In", "c")
    neither = [on_c, ("arch", "In", "x86")]
    own = affinity([zone], [on_a], [on_c], neither)
    either, arm, disk = ("pool", "In", "a", "b"), ("arch", "In", "arm"), ("disk", "In", "ssd")
    spec = steered(lambda call: call.pin(A, B, ARM).attract({"disk": "ssd"}), affinity=own)
    assert spec["affinity"] == affinity(
        [zone, either, disk],
        [zone, arm, disk],
        [on_a, disk],
        [on_c, arm, disk],
        [*neither, either, disk],
    )


def test_an_empty_term_still_selects_nothing_and_a_term_on_fields_is_narrowed():
    by_name = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n"]}]}
    spec = steered(lambda call: call.attract({"a": "b"}), affinity=nest(TERMS, [{}, by_name]))
    added = {"matchExpressions": [{"key": "a", "operator": "In", "values": ["b"]}]}
    assert spec["affinity"] == nest(TERMS, [{}, added | by_name])


def test_steering_its_own_output_changes_nothing():
    def steer(scheduling):
        scheduling.pin(A, B, ARM).attract({"disk": "ssd"}).prefer(A).attract({"z": "1"}, weight=5)

    once = steered(steer, affinity=affinity([("zone", "In", "z")], [("rack", "In", "r")]))
    assert steered(steer, **once) == once


def test_preferences_follow_the_workloads_own_and_the_nearest_for_a_pool_wins():
    chart = cdk8s.Testing.chart()
    own = preference(3, "own", "yes")
    web = raw(chart, manifest(affinity=nest(f"nodeAffinity.{PREFERRED}", [own])))
    Scheduling.of(chart).prefer(A).prefer(B, weight=20)
    Scheduling.of(web).prefer(A, weight=7)
    assert keys(chart) == {"web": ["a", "b"]}
    assert specs(chart)["web"]["affinity"]["nodeAffinity"] == {
        PREFERRED: [own, preference(7, "pool", "a"), preference(20, "pool", "b")]
    }


@pytest.mark.parametrize(
    ("call", "reached"),
    [
        (lambda scheduling: scheduling.pin(A, B), ["web"]),
        (lambda scheduling: scheduling.prefer(A), ["web"]),
        (lambda scheduling: scheduling.attract({"a": "b"}), ["agent", "web"]),
        (lambda scheduling: scheduling.attract({"a": "b"}, weight=1), ["agent", "web"]),
        (lambda scheduling: scheduling.pin(A, B, names=["agent"]), ["agent"]),
        (lambda scheduling: scheduling.prefer(A, kinds=["DaemonSet"]), ["agent"]),
        (lambda scheduling: scheduling.attract({"a": "b"}, kinds=["Deployment"]), ["web"]),
        (lambda scheduling: scheduling.attract({"a": "b"}, weight=1, names=["a*"]), ["agent"]),
    ],
)
def test_what_each_call_reaches(call, reached):
    chart = cdk8s.Testing.chart()
    raw(chart, manifest("DaemonSet", "agent"))
    raw(chart, manifest())
    call(Scheduling.of(chart))
    assert [name for name, spec in specs(chart).items() if "affinity" in spec] == reached


def test_a_call_that_reaches_nothing_warns():
    chart = cdk8s.Testing.chart()
    raw(chart, manifest("DaemonSet"))
    Scheduling.of(chart).prefer(A)
    with pytest.warns(SchedulingWarning, match=r"prefer\(\).*passes over DaemonSets"):
        chart.to_json()


AT = r"attract\(\) at \S+test_steering.py:\d+"
(GRAVITON,) = load_pools(karpenter_pool("graviton", ("kubernetes.io/arch", "In", "arm64")))


@pytest.mark.parametrize(
    ("call", "fields", "message"),
    [
        (
            lambda call: call.pin(A, B),
            {"nodeSelector": {"pool": "c"}},
            'pool "a" or pool "b": its nodeSelector wants pool=c, .*"a" has pool=a; .*"b" has',
        ),
        (
            lambda call: call.attract({"zone": "b"}),
            {"affinity": affinity([("zone", "Exists"), ("zone", "In", "a")])},
            f": its required node affinity wants zone=a, and {AT} wants zone=b. Drop",
        ),
        (
            lambda call: call.attract({"zone": "a"}).attract({"zone": "b"}),
            {},
            f"{AT} wants zone=a, and {AT} wants zone=b",
        ),
        (
            lambda call: call.attract({"z": ["a", "b"]}).attract({"z": ["b", "c"]}),
            {"affinity": affinity([("z", "NotIn", "b")])},
            rf"wants z NotIn \(b\), and {AT} wants z In \(a, b\), and {AT} wants z In \(b, c\)",
        ),
        (lambda call: call.pin(A).attract({"pool": "b"}), {}, f'"a" has pool=a, and {AT} wants'),
        (lambda call: call.pin(A, B).attract({"pool": "c"}), {}, f'"b" has pool=b, and {AT} wants'),
        (
            lambda call: call.pin(GRAVITON).attract({"kubernetes.io/arch": "amd64"}),
            {},
            '"graviton" has kubernetes.io/arch=arm64',
        ),
        (lambda call: call.pin(A, B), {"affinity": nest(TERMS, [{}])}, "an empty term"),
        (lambda call: call.pin(A, B), {"affinity": "none"}, 'affinity, "none", is not a mapping'),
        (lambda call: call.pin(A, B), {"affinity": nest(TERMS, {"a": "b"})}, "is not a list"),
        (
            lambda call: call.attract({"a": "b"}),
            {"affinity": nest(TERMS, [{"matchExpressions": "a"}])},
            'matchExpressions, "a", is not a list',
        ),
        (
            lambda call: call.prefer(A),
            {"affinity": nest(f"nodeAffinity.{PREFERRED}", {"weight": 1})},
            "is not a list",
        ),
    ],
)
def test_what_cannot_hold_fails_the_synth_and_names_both_sides(call, fields, message):
    with pytest.raises(RuntimeError, match=rf"\[test/web\] spec.template.spec: cannot .*{message}"):
        steered(call, **fields)


def test_one_pool_that_is_left_is_enough_and_a_preference_contradicts_nothing():
    spec = steered(lambda call: call.pin(A, B).prefer(C), nodeSelector={"pool": "a"})
    assert spec["nodeSelector"] == {"pool": "a"}


def test_a_pin_fails_where_the_workload_itself_leaves_no_node():
    fields = {"nodeSelector": {"zone": "a"}, "affinity": affinity([("zone", "In", "b")])}
    with pytest.raises(RuntimeError, match=r"nodeSelector wants zone=a, and .* wants zone=b"):
        steered(lambda call: call.pin(A), **fields)


def labeled(*queries):
    return lambda scheduling: scheduling.attract(kplus.Node.labeled(*queries))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *(
            (lambda call, weight=weight: call.prefer(A, weight=weight), "from 1 to 100")
            for weight in (0, 101, True, 1.5, "5", None)
        ),
        (lambda call: call.attract({"a": "b"}, weight=0), "from 1 to 100"),
        (lambda call: call.prefer(NodePool("bare")), "has no selector"),
        (lambda call: call.pin(A, NodePool("bare")), "has no selector"),
        (lambda call: call.pin(A, "b"), "not a pool"),
        (lambda call: call.pin([]), "pool is empty"),
        (lambda call: call.pin(A, B).pin(B, A).pin(A), 'same scope and kinds .* "a" or pool "b"'),
        (lambda call: call.prefer(A).prefer(B, weight=1).prefer(A, weight=1), "with other options"),
        (lambda call: call.attract(NodePool("bare")), "has no selector"),
        (lambda call: call.attract([A]), "not a choice of nodes"),
        *(
            (lambda call, text=text: call.avoid(text), "is not a selector, from")
            for text in ("a=b,", "a b", "a in b", "a=b||c=d", "!a=b", "a in (b", "=b", " ", "a,,b")
        ),
        (lambda call: call.attract(""), "no labels"),
        (lambda call: call.attract("a in ()"), "no values"),
        (lambda call: call.attract("a=b/c"), "not a valid value"),
        (lambda call: call.attract("a>few"), "one integer"),
        (lambda call: call.avoid("a=b,cores>8"), r"cores Gt \(8\) cannot be negated"),
        (lambda call: call.avoid("a", weight=0), "from 1 to 100"),
        (lambda call: call.spread(), "no topology"),
        (lambda call: call.spread("a b"), "not a valid key"),
        (lambda call: call.spread(7), "not a string"),
        (lambda call: call.spread("zone", max_skew=0), "max_skew=0 .* from 1 to"),
        (lambda call: call.spread("zone", required="no"), "True or False"),
        (lambda call: call.spread("zone").spread("zone", max_skew=2), "with other options"),
        (lambda call: call.pin(A, sites=[]), "sites is empty"),
        (lambda call: call.pin(A, sites=["a"]).pin(B, sites=["a"]), "same scope and sites"),
        (lambda call: call.attract(Query.exists("a")), r"Node\.labeled"),
        (lambda call: call.attract({}), "no labels"),
        (lambda call: call.attract({"a": []}), "no values"),
        (lambda call: call.attract({"a": 1}), "Put it in quotes"),
        (lambda call: call.attract({"a b": "c"}), "not a valid key"),
        (lambda call: call.attract({"a": ["b", "c d"]}), "not a valid value"),
        (labeled(), "no labels"),
        (labeled(Query.not_in("a", [])), "no values"),
        (labeled(Query.gt("a", ["1", "2"])), "one integer"),
        (labeled(Query.lt("a", ["few"])), "one integer"),
    ],
)
def test_a_bad_argument_raises_at_the_call(call, message):
    with pytest.raises(TolerationsError, match=message):
        call(Scheduling.of(cdk8s.Testing.chart()))
