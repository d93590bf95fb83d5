import cdk8s
import cdk8s_plus_34 as kplus
import pytest
from constructs import Construct
from constructs_support import CONTAINERS, deployment, keys, raw, specs
from support import affinity, karpenter_pool, manifest

from cdk8s_tolerations import NodePool, Scheduling, TolerationScope, TolerationsError, load_pools

DB = NodePool(
    "db", labels={"pool": "db", "disk": "ssd"}, selector={"pool": "db"}, taints=["db:NoSchedule"]
)
GPU = NodePool("gpu", labels={"accelerator": "gpu"}, taints=["gpu:NoSchedule"])


def selectors(chart):
    return {name: spec.get("nodeSelector") for name, spec in specs(chart).items()}


def test_a_pin_tolerates_and_selects_and_keeps_the_workloads_selector():
    chart = cdk8s.Testing.chart()
    raw(TolerationScope(chart, "db", pool=DB), manifest(nodeSelector={"zone": "a"}))
    assert keys(chart) == {"web": ["db"]}
    assert list(selectors(chart)["web"].items()) == [("pool", "db"), ("zone", "a")]


def test_the_nearest_pin_wins_and_the_others_add_nothing():
    chart = cdk8s.Testing.chart()
    Scheduling.of(chart).pin(DB)
    Scheduling.of(deployment(chart)).pin(GPU)
    assert (keys(chart), selectors(chart)) == ({"web": ["gpu"]}, {"web": GPU.selector})


def test_in_one_scope_the_pin_that_names_the_kind_wins():
    chart = cdk8s.Testing.chart()
    raw(chart, manifest("Job", "job"))
    raw(chart, manifest("Pod", "pod"))
    Scheduling.of(chart).pin(DB).pin(GPU, kinds=["Job"])
    assert selectors(chart) == {"job": GPU.selector, "pod": DB.selector}


def test_daemon_sets_are_pinned_only_by_name():
    chart = cdk8s.Testing.chart()
    Scheduling.of(chart).pin(DB)
    deployment(chart)
    raw(chart, manifest("DaemonSet", "passed-over"))
    Scheduling.of(raw(chart, manifest("DaemonSet", "itself"))).pin(GPU)
    plus = kplus.DaemonSet(chart, "plus", containers=CONTAINERS, metadata={"name": "plus"})
    Scheduling.of(plus).pin(GPU)
    scope = TolerationScope(chart, "scope")
    raw(scope, manifest("DaemonSet", "named"))
    scope.scheduling.pin(GPU, kinds=["DaemonSet"])
    assert keys(chart) == {
        "web": ["db"],
        "passed-over": [],
        **{name: ["gpu"] for name in ("itself", "plus", "named")},
    }


@pytest.mark.parametrize("child_id", ["Default", "Resource"])
@pytest.mark.parametrize(
    ("holder", "selector"), [(cdk8s.Chart, None), (TolerationScope, None), (Construct, DB.selector)]
)
def test_only_a_wrapper_stands_for_its_default_child(holder, selector, child_id):
    scope = holder(cdk8s.Testing.chart(), "holder")
    raw(scope, manifest("DaemonSet", "agent"), child_id)
    deployment(scope)
    Scheduling.of(scope).pin(DB)
    assert selectors(cdk8s.Chart.of(scope)) == {"agent": selector, "web": DB.selector}


@pytest.mark.parametrize(
    "fields",
    [
        {"nodeSelector": {"pool": "web"}},
        {"nodeSelector": {"disk": "hdd"}},
        {"nodeSelector": ["pool"]},
        {"affinity": affinity([("pool", "NotIn", "db")])},
        {"affinity": affinity([("pool", "In", "a")], [("pool", "DoesNotExist")])},
    ],
)
def test_a_contradicted_pin_fails_the_synth(fields):
    chart = cdk8s.Testing.chart()
    Scheduling.of(raw(chart, manifest(**fields))).pin(DB)
    with pytest.raises(RuntimeError, match=r'\[test/web\] .*cannot be pinned to pool "db": its'):
        chart.to_json()


def test_a_karpenter_pools_requirements_can_contradict_too():
    (pool,) = load_pools(karpenter_pool("arm", ("kubernetes.io/arch", "In", "arm64")))
    chart = cdk8s.Testing.chart()
    Scheduling.of(raw(chart, manifest(nodeSelector={"kubernetes.io/arch": "amd64"}))).pin(pool)
    with pytest.raises(RuntimeError, match=r'"arm" has kubernetes\.io/arch=arm64'):
        chart.to_json()


def test_one_affinity_term_that_allows_the_pool_is_enough():
    chart = cdk8s.Testing.chart()
    either = affinity([("pool", "In", "a")], [("zone", "In", "b"), ("pool", "Exists")])
    Scheduling.of(raw(chart, manifest(affinity=either))).pin(DB)
    assert selectors(chart) == {"web": DB.selector}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda scheduling: scheduling.pin(NodePool("bare")), "has no selector"),
        (lambda scheduling: scheduling.pin("db"), "not a pool"),
        (
            lambda scheduling: scheduling.pin(DB).pin(DB).pin(GPU),
            'same scope and kinds .* pinned to pool "db"',
        ),
        (
            lambda scheduling: scheduling.pin(DB, kinds=["Job", "Pod"]).pin(GPU, kinds=["Pod"]),
            "same scope",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(TolerationsError, match=message):
        call(Scheduling.of(cdk8s.Testing.chart()))


def test_a_refused_pin_claims_none_of_its_kinds():
    chart = cdk8s.Testing.chart()
    raw(chart, manifest("Job", "job"))
    raw(chart, manifest("Pod", "pod"))
    scheduling = Scheduling.of(chart).pin(DB, kinds=["Pod"])
    with pytest.raises(TolerationsError):
        scheduling.pin(GPU, kinds=["Job", "Pod"])
    scheduling.pin(DB, kinds=["Job"])
    assert selectors(chart) == {"job": DB.selector, "pod": DB.selector}
