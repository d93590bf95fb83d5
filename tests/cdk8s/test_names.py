"""`names=` on `tolerate`, `revoke` and `pin`."""

import itertools
import random
from fnmatch import fnmatchcase

import cdk8s
import pytest
import yaml
from constructs import Construct
from constructs_support import keys, raw, specs
from support import exists, manifest, pod_spec

from cdk8s_tolerations import NodePool, Scheduling, SchedulingWarning, TolerationsError

A, B = (NodePool(name, labels={"pool": name}, taints=[f"{name}:NoSchedule"]) for name in "ab")
OBJECTS = {
    "Deployment shop/trainer": manifest(name="trainer", metadata={"namespace": "shop"}),
    "Deployment shop/trainer-2": manifest(name="trainer-2", metadata={"namespace": "shop"}),
    "Deployment lab/trainer": manifest(name="trainer", metadata={"namespace": "lab"}),
    "Deployment trainer": manifest(name="trainer"),
    "Job shop/trainer": manifest("Job", "trainer", {"namespace": "shop"}),
    "Job migrate-": manifest("Job") | {"metadata": {"generateName": "migrate-"}},
}


def pools(chart):
    return {name: spec.get("nodeSelector", {}).get("pool") for name, spec in specs(chart).items()}


@pytest.mark.parametrize(
    ("kinds", "names", "reached"),
    [
        (["Deployment"], ["shop/trainer"], ["Deployment shop/trainer"]),
        (None, "shop/trainer", ["Deployment shop/trainer", "Job shop/trainer"]),
        (None, ["default/trainer"], ["Deployment trainer"]),
        (["Job"], {"trainer", "migrate-"}, ["Job shop/trainer", "Job migrate-"]),
        (None, ["default/*"], ["Deployment trainer", "Job migrate-"]),
        (None, ["l?b/t*", "*-[0-9]"], ["Deployment shop/trainer-2", "Deployment lab/trainer"]),
        (None, ["*"], list(OBJECTS)),
    ],
)
def test_what_names_reach_even_inside_an_included_list(kinds, names, reached, tmp_path):
    items = {"apiVersion": "v1", "kind": "List", "items": list(OBJECTS.values())}
    (tmp_path / "vendor.yaml").write_text(yaml.safe_dump(items))
    chart = cdk8s.Testing.chart()
    cdk8s.Include(chart, "vendor", url=str(tmp_path / "vendor.yaml"))
    Scheduling.of(chart.node.root).tolerate("k=v:NoSchedule", kinds=kinds, names=names)
    edited = zip(OBJECTS, chart.to_json()[0]["items"], strict=True)
    assert [name for name, document in edited if "tolerations" in pod_spec(document)] == reached


def test_the_namespace_of_a_chart_counts():
    chart = cdk8s.Chart(cdk8s.Testing.app(), "chart", namespace="shop")
    pod = cdk8s.ApiObject(chart, "web", api_version="v1", kind="Pod")
    pod.add_json_patch(cdk8s.JsonPatch.add("/spec", {"containers": []}))
    Scheduling.of(chart).tolerate("a", names=["shop/chart-web-*"])
    assert keys(chart) == {pod.name: ["a"]}


def test_calls_with_and_without_names_keep_their_order():
    chart = cdk8s.Testing.chart()
    for name in ("web", "db"):
        raw(chart, manifest(name=name, tolerations=[exists("own")]))
    scheduling = Scheduling.of(chart).tolerate("glob", names=["w*"]).tolerate("all")
    scheduling.tolerate("exact", names=["web", "default/web"]).revoke("own", names=["db"])
    assert keys(chart) == {"web": ["own", "glob", "all", "exact"], "db": ["all"]}


@pytest.mark.filterwarnings("ignore::cdk8s_tolerations.SchedulingWarning")
def test_random_patterns_reach_what_a_plain_match_of_each_part_would():
    chance = random.Random(1)
    words = ["a", "b", "ab", "aab", "ba"]
    parts = [*words, "*", "a*", "*b", "?", "a?", "[ab]a*", "[!a]*", "ab*"]
    calls = {
        f"call-{number}": [
            "/".join(chance.choices(parts, k=chance.randint(1, 2)))
            for _ in range(chance.randint(1, 3))
        ]
        for number in range(100)
    }
    chart = cdk8s.Testing.chart()
    for namespace, name in itertools.product(words, words):
        raw(chart, manifest("Pod", name, {"namespace": namespace}), f"{namespace}-{name}")
    for key, names in calls.items():
        Scheduling.of(chart).tolerate(key, names=names)

    def matches(pattern, metadata):
        namespace, _, name = pattern.rpartition("/")
        in_namespace = fnmatchcase(metadata["namespace"], namespace or "*")
        return in_namespace and fnmatchcase(metadata["name"], name)

    for pod in chart.to_json():
        assert [toleration["key"] for toleration in pod["spec"]["tolerations"]] == [
            key
            for key, names in calls.items()
            if any(matches(pattern, pod["metadata"]) for pattern in names)
        ]


BY_PRECISION = [
    {"names": ["web"], "kinds": ["Deployment"]},
    {"names": ["web"]},
    {"names": ["w*"], "kinds": ["Deployment"]},
    {"names": ["w*"]},
    {"kinds": ["Deployment"]},
    {},
]


@pytest.mark.parametrize(("winner", "loser"), list(itertools.combinations(BY_PRECISION, 2)))
def test_in_one_scope_the_more_precise_pin_wins_whichever_is_made_first(winner, loser):
    for pins in itertools.permutations([(A, winner), (B, loser)]):
        chart = cdk8s.Testing.chart()
        raw(chart, manifest())
        for pool, filters in pins:
            Scheduling.of(chart).pin(pool, **filters)
        assert (pools(chart), keys(chart)) == ({"web": "a"}, {"web": ["a"]})


def test_a_nearer_pin_still_beats_one_with_names():
    chart = cdk8s.Testing.chart()
    inner = Construct(chart, "inner")
    raw(inner, manifest())
    Scheduling.of(chart).pin(B, names=["web"])
    Scheduling.of(inner).pin(A)
    assert pools(chart) == {"web": "a"}


def test_names_pick_a_daemon_set():
    chart = cdk8s.Testing.chart()
    for name in ("agent", "logs-eu", "other"):
        raw(chart, manifest("DaemonSet", name))
    Scheduling.of(chart).pin(A, names=["agent"]).pin(B, names=["logs-*"])
    assert pools(chart) == {"agent": "a", "logs-eu": "b", "other": None}


def test_globs_that_overlap_fail_the_synth_only_where_nothing_settles_it():
    chart = cdk8s.Testing.chart()
    for name in ("web-db", "web-ui"):
        raw(chart, manifest(name=name))
    scheduling = Scheduling.of(chart).pin(A, names=["web-*"]).pin(A, names=["*-ui"])
    scheduling.pin(B, names=["*-db"])
    with pytest.raises(RuntimeError, match=r"1 fault:\s+\[test/web-db\] pin\(\) at .* disagree"):
        chart.to_json()
    scheduling.pin(B, names=["web-db"])
    assert pools(chart) == {"web-db": "b", "web-ui": "a"}


@pytest.mark.parametrize(
    ("filters", "text"),
    [
        ({"names": ["wbe"]}, 'no pod spec named "wbe"'),
        ({"names": ["web", "lab/web", "Web", "default*"]}, 'named "Web", "default*", "lab/web".'),
        ({"names": ["settings"]}, 'named "settings"'),
        ({"names": ["excluded"]}, 'named "excluded"'),
        ({"names": ["web"], "kinds": ["Job"]}, 'of the kinds Job named "web"'),
    ],
)
@pytest.mark.parametrize(("verb", "item"), [("tolerate", "a"), ("revoke", "own"), ("pin", A)])
def test_names_that_match_no_workload_give_one_warning(verb, item, filters, text):
    chart = cdk8s.Testing.chart()
    raw(chart, manifest(tolerations=[exists("own")]))
    raw(chart, {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}})
    scheduling = Scheduling.of(chart).exclude(raw(chart, manifest(name="excluded")))
    getattr(scheduling, verb)(item, **filters)
    with pytest.warns(SchedulingWarning) as caught:
        chart.to_json()
    (warning,) = caught
    assert text in str(warning.message)


def test_a_chart_rendered_alone_says_nothing_of_a_name_that_may_be_in_another():
    chart = cdk8s.Testing.chart()
    raw(chart, manifest())
    Scheduling.of(chart.node.root).tolerate("a", names=["web", "elsewhere"])
    assert keys(chart) == {"web": ["a"]}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "names is empty"),
        ([42], "names=42"),
        ([""], "not valid"),
        (["shop/"], "not valid"),
        (["Deployment/shop/web"], "A kind goes in kinds"),
        (["db", "web"], 'same scope and names .* pinned to pool "a"'),
    ],
)
def test_refusals(names, message):
    scheduling = Scheduling.of(cdk8s.Testing.chart()).pin(A, names=["web"])
    with pytest.raises(TolerationsError, match=message):
        scheduling.pin(B, names=names)
