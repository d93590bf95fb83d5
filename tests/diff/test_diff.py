import json
import random
import re

import pytest
from command_support import run, save
from markdown_it import MarkdownIt
from support import exists, karpenter_pool, manifest, node

GENERAL = {"name": "general", "labels": {"pool": "general"}}
SPOT = {"name": "spot", "labels": {"pool": "spot"}}
RETIRING = SPOT | {"taints": ["retire:NoExecute"]}
HELM = {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "h"}}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def diff(tmp_path):
    """Each state is a list of manifests and a list of pools. The new one defaults to the old."""

    def compare(old, new=None, pools=(GENERAL, SPOT), new_pools=None, flags=()):
        for side, documents, own in (("old", old, pools), ("new", new or old, new_pools or pools)):
            save(tmp_path / side / "app.yaml", *documents)
            as_file = own if "kind" in own[0] else [{"pools": list(own)}]
            save(tmp_path / f"{side}.yaml", *as_file)
        return run("diff", "new", "--nodes=new.yaml", "--base=old", "--base-nodes=old.yaml", *flags)

    return compare


def parsed(diff, *states, flags=(), **more):
    return json.loads(diff(*states, flags=[*flags, "--format=json"], **more).stdout)


def evictions(output):
    return {
        change["name"]: {
            eviction["pool"]: eviction["after_seconds"] for eviction in change["evicted"]
        }
        for change in output["changes"]
        if change["evicted"]
    }


QUEUE = manifest(name="queue", nodeSelector={"pool": "spot"})
SLOW = manifest(name="slow", tolerations=[exists("retire", "NoExecute", 60)])
SAFE = manifest(name="safe", tolerations=[exists("retire")])


def test_the_text_tells_the_gravest_first(diff):
    old = [
        manifest(),
        QUEUE,
        SLOW,
        SAFE,
        manifest(name="old", nodeSelector={"pool": "general"}),
        HELM,
    ]
    new = [
        manifest(tolerations=[exists("retire")], nodeSelector={"pool": "spot"}),
        QUEUE,
        SLOW,
        SAFE,
        HELM,
    ]
    result = diff(old, new, new_pools=[GENERAL, RETIRING])
    assert result.exit_code == 1
    assert result.stdout.startswith(
        "Evicted\n"
        "  Deployment queue is evicted from spot at once, by retire:NoExecute.\n"
        "  Deployment slow is evicted from spot after 60 s, by retire:NoExecute.\n"
        "  Deployment web is evicted from spot at once, by retire:NoExecute.\n\n"
        "Stranded\n  Deployment queue loses spot, and fits no pool.\n\n"
        "Order\n  Apply the new manifests first, and wait for their pods. "
        "The new pools would evict or strand the old pods of Deployment web.\n\n"
        "Moved\n  Deployment web loses general.\n\n"
        "Added or removed\n  Deployment old is gone.\n\n"
        "Changed\n"
        "  Deployment web adds retire to tolerations.\n"
        "  Deployment web adds pool=spot to nodeSelector.\n"
        "  Pool spot adds retire:NoExecute to taints.\n\n"
        "New findings\nerror  unschedulable  Deployment queue  (new/app.yaml:"
    )
    assert "not judged  HelmRelease h" in result.stdout
    assert result.stdout.endswith(
        "4 workloads: 3 evicted, 1 stranded, 1 moved, 1 removed, 1 changed, 1 pool changed, "
        "1 new error, 1 new warning. 1 object not judged.\n"
    )


def test_the_json(diff):
    output = parsed(diff, [QUEUE], [QUEUE, SAFE], flags=["--taint", "spot", "retire:NoExecute"])
    same = {"kind": "Deployment", "namespace": None, "site": None}
    assert output["changes"] == [
        same
        | {"name": "queue", "status": "changed", "gains": [], "loses": ["spot"]}
        | {"evicted": [{"pool": "spot", "after_seconds": 0}]},
        same
        | {
            "name": "safe",
            "status": "added",
            "gains": ["general", "spot"],
            "loses": [],
            "evicted": [],
        },
    ]
    assert (output["edits"], output["pool_edits"]) == ([], [{"pool": "spot", "field": "taints"}])
    rest = ["new_findings", "fixed_findings", "not_judged", "other_changes", "order"]
    assert list(output)[3:] == rest


@pytest.mark.parametrize("output", ["text", "markdown", "github"])
def test_moving_documents_about_is_no_change(diff, tmp_path, output):
    faulty = [
        manifest(name="pending", nodeSelector={"pool": "none"}),
        manifest(name="twin", nodeSelector={"pool": "spot"}),
        manifest(name="twin", tolerations=[exists()]),
        manifest(name="bad", tolerations=[exists("a"), {"value": 1}]),
        HELM,
    ]
    chance = random.Random(1)
    for _ in range(5):
        moved = chance.sample(faulty, len(faulty))
        save(tmp_path / "new" / "other.yaml", *moved[:2])
        result = diff(faulty, moved[2:], flags=["--strict", "--format", output])
        assert result.exit_code == 0
        assert result.stdout.endswith("4 workloads: no change. 1 object not judged.\n")
        assert result.stdout.count("\n") == 1


def rules(output):
    return [
        [finding["rule"] for finding in output[side]] for side in ("new_findings", "fixed_findings")
    ]


def with_replicas(count):
    document = manifest(nodeSelector={"pool": "none"})
    document["spec"]["replicas"] = count
    return document


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (with_replicas(1), manifest(nodeSelector={"other": "none"}), [[], []]),
        (with_replicas(0), with_replicas(1), [["unschedulable"], []]),
        (with_replicas(1), with_replicas(0), [[], []]),
        (with_replicas(1), manifest(), [[], ["unschedulable"]]),
        (manifest(tolerations=[{}]), manifest(tolerations=[exists("a"), {}]), [[], []]),
        (manifest(tolerations=[{}]), manifest(tolerations=[{}, 5]), [["invalid-toleration"], []]),
        (
            manifest(nodeSelector={"a.io/x": "1"}),
            manifest(nodeSelector={"a.io/y": "1"}),
            [["unconfirmed"], ["unconfirmed"]],
        ),
    ],
)
def test_which_findings_are_new_and_fixed(diff, old, new, expected):
    assert rules(parsed(diff, [old], [new])) == expected


def test_a_gap_is_new_for_a_new_pool_only(diff):
    one, two = [GENERAL, RETIRING], [GENERAL | {"taints": ["a:NoSchedule"]}, RETIRING]
    agent = [manifest("DaemonSet")]
    assert rules(parsed(diff, agent, pools=one, new_pools=two)) == [["daemonset-gap"], []]
    assert rules(parsed(diff, agent, pools=two, new_pools=one)) == [[], []]


@pytest.mark.parametrize(
    ("taint", "expected"),
    [
        ("retire:NoExecute", {"agent": {"spot": 0}, "slow": {"spot": 60}}),
        ("retire:NoSchedule", {}),
        ("node.kubernetes.io/not-ready:NoExecute", {}),
    ],
)
def test_who_is_evicted(diff, taint, expected):
    elsewhere = manifest(name="elsewhere", nodeSelector={"pool": "general"})
    documents = [manifest("DaemonSet", "agent"), SLOW, SAFE, elsewhere]
    assert evictions(parsed(diff, documents, flags=["--taint", "spot", taint])) == expected


def test_a_taint_that_the_pool_had_evicts_no_one_anew_but_a_new_value_does(diff):
    pod = manifest(tolerations=[{"key": "retire", "effect": "NoExecute", "tolerationSeconds": 9}])
    for value, expected in (("retire:NoExecute", {}), ("retire=2:NoExecute", {"web": {"spot": 0}})):
        assert (
            evictions(parsed(diff, [pod], pools=[RETIRING], flags=["--taint", "spot", value]))
            == expected
        )


@pytest.mark.parametrize(
    ("old_seconds", "toleration", "expected"),
    [
        (3600, exists("repair", "NoExecute", 5), {"web": {"spot": 3600}}),
        (3600, exists("repair", "NoExecute", 0), {"web": {"spot": 3600}}),
        (5, exists("repair", "NoExecute", 3600), {"web": {"spot": 5}}),
        (None, exists("repair", "NoExecute", 5), {"web": {"spot": 5}}),
        (3600, exists("other"), {"web": {"spot": 0}}),
        (3600, exists("repair"), {}),
    ],
)
def test_only_an_untolerated_taint_resets_a_countdown(diff, old_seconds, toleration, expected):
    web = manifest(tolerations=[exists("retire", "NoExecute", old_seconds), toleration])
    flags = ["--taint", "spot", "repair:NoExecute"]
    assert evictions(parsed(diff, [web], pools=[RETIRING], flags=flags)) == expected


def test_a_taint_on_one_listed_node_evicts_only_those_that_can_be_on_it(diff):
    def nodes(*taints):
        return [
            node("a", {"agentpool": "p", "n": "a"}, taints),
            node("b", {"agentpool": "p", "n": "b"}),
        ]

    documents = [manifest(name=name, nodeSelector={"n": name}) for name in "ab"]
    output = parsed(diff, documents, pools=nodes(), new_pools=nodes("retire:NoExecute"))
    assert evictions(output) == {"a": {"p": 0}}


def test_karpenter_replaces_nodes_in_its_own_time(diff):
    edited = karpenter_pool("p", taints=["retire:NoExecute"])
    output = parsed(diff, [SLOW, SAFE], pools=[karpenter_pool("p")], new_pools=[edited])
    assert evictions(output) == {"slow": {"p": None}}


def test_a_taint_can_be_taken_away(diff):
    for text in ("retire:NoExecute-", "retire-"):
        output = parsed(diff, [QUEUE], pools=[RETIRING], flags=["--taint", "spot", text])
        assert (output["changes"][0]["gains"], rules(output)) == (["spot"], [[], ["unschedulable"]])


def test_strict_fails_on_a_loss_but_not_on_a_gain_or_a_removal(diff):
    held = manifest(nodeSelector={"pool": "spot"})
    assert diff([manifest()], [held]).exit_code == 0
    assert diff([manifest()], [held], flags=["--strict"]).exit_code == 1
    assert diff([held, SAFE], [manifest()], flags=["--strict"]).exit_code == 0


def test_a_reservation_of_a_new_pool_is_no_fault_of_the_old_state(diff):
    output = parsed(
        diff, [manifest()], pools=[GENERAL], new_pools=[GENERAL, SPOT], flags=["--reserve=spot=ml"]
    )
    assert rules(output) == [["reserved-pool"], []]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (
            ["--taint", "sopt", "a:NoExecute"],
            '--taint: There is no pool "sopt". The pools are "gen',
        ),
        (["--taint", "spot", "a"], "has no effect"),
        (["--taint", "spot", "a:Never"], 'effect="Never"'),
        (["--taint", "spot", "a-"], "no such taint to remove"),
        (["--reserve", "spot"], 'has no "="'),
        (["--base", "missing"], "missing: cannot be read"),
        (["--base-nodes", "missing.yaml"], "missing.yaml: cannot be read"),
    ],
)
def test_what_cannot_be_read_never_looks_clean(diff, flags, cause):
    result = diff([manifest()], flags=[*flags, "--format=json"])
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_an_empty_base_is_refused(diff):
    assert "old: no manifest was found" in diff([{"a": 1}], [manifest()]).stderr


NAMES = ["a\n::warning::b", "`a` ``b", "a|b", "@everyone", "<img src=x> [a](b) *c*", "100%0A", "`"]


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(diff, name):
    documents = [manifest(name=name), HELM | {"metadata": {"name": name}}]
    states = {"pools": [{"name": name}], "new_pools": [{"name": name, "taints": ["a:NoExecute"]}]}
    values = {"values": {name: {"affinity": {name: name}, "schedulerName": name}}}
    states["new"] = [documents[0], documents[1] | {"spec": values}]
    lines = diff(documents, flags=["--format=github"], **states).stdout.splitlines()
    levels = [re.match(r"::(\w+) [\w=/.,]+( judged)?::|", line)[1] for line in lines]
    assert levels == ["warning", "warning", *["notice"] * 3, "error", "notice", None]
    assert "100%0A" not in "".join(lines)
    html = MarkdownIt("gfm-like", {"linkify": False}).render(
        diff(documents, flags=["--format=markdown"], **states).stdout
    )
    outside_code = re.sub(r"(?s)<code.*?</code>", "", html)
    assert set(re.findall(r"<(\w+)", outside_code)) == {"p", "strong", "h3", "ul", "li", "pre"}
    assert not set(outside_code) & set("@|`[*")


def test_the_markdown_fits_a_comment_and_says_what_it_left_out(diff):
    documents = [
        manifest(name=f"größe-{number}", nodeSelector={"pool": "spot"}) for number in range(600)
    ]
    text = diff(documents, new_pools=[RETIRING], flags=["--format=markdown"]).stdout
    assert 60_000 < len(text) <= 65_536
    assert text.count("is evicted") == 600
    left_out = re.search(r"to fit a comment: (\d+) under Stranded, .*600 under New findings", text)
    assert text.count("fits no pool") + int(left_out[1]) == 600


def test_a_cordoned_pool_still_has_pods_to_evict(diff):
    nodes = [node("a", {"agentpool": "a"}, unschedulable=True), node("b", {"agentpool": "b"})]
    output = parsed(diff, [manifest()], pools=nodes, flags=["--taint", "a", "x:NoExecute"])
    assert evictions(output) == {"web": {"a": 0}}


def test_nodes_with_no_pool_label_are_followed_though_their_taints_name_their_pool(diff):
    old, pod = (
        [node("a"), node("b", taints=["db:NoSchedule"])],
        manifest(tolerations=[exists("db")]),
    )
    softer = [node("a"), node("b", taints=["db:NoSchedule", "x:PreferNoSchedule"])]
    assert parsed(diff, [pod], pools=old, new_pools=softer)["changes"] == []
    evicting = [node("a"), node("b", taints=["db:NoSchedule", "x:NoExecute"])]
    output = parsed(diff, [pod], pools=old, new_pools=evicting)
    assert evictions(output) == {"web": {"nodes[db:NoSchedule,x:NoExecute]": 0}}


@pytest.mark.parametrize(
    ("field", "one", "two"),
    [
        ("tolerations", [{"key": "a", "value": 1}], [{"key": key, "value": 1} for key in "ab"]),
        ("nodeSelector", {"a": 1}, {"a": 1, "b": 1}),
    ],
)
def test_the_same_mistake_under_another_key_is_new(diff, field, one, two):
    assert diff([manifest(**{field: one})], [manifest(**{field: two})]).exit_code == 1
