"""A preset that has nodes goes wherever a pool does."""

import copy
import pickle

import cdk8s
import pytest
import yaml
from command_support import run
from constructs_support import raw, specs
from support import at, eksctl, karpenter_on, manifest

from cdk8s_tolerations import (
    NodePool,
    Preset,
    Scheduling,
    SchedulingPolicy,
    SchedulingWarning,
    Toleration,  # noqa: F401 - a repr names it
    TolerationScope,
    TolerationsError,
    check,
    load_pools,
    presets,
)

L4 = NodePool("l4", labels={"gpu": "l4"}, taints=["gpu=l4:NoSchedule"])
A100 = NodePool("a100", labels={"accelerator": "a100", "size": "big"}, taints=["a100:NoSchedule"])
BOTH = NodePool("both", labels={"gpu": "l4", "accelerator": "a100", "size": "big"})
GENERAL = NodePool("general", labels={"pool": "general"})
POOLS = [L4, A100, BOTH, GENERAL]
TRAINING = Preset("TRAINING", presets.failover(60), nodes=[L4, A100])
PLACING = [name for name in presets.__all__ if getattr(getattr(presets, name), "nodes", ())]


def rendered(call):
    chart = cdk8s.Testing.chart()
    raw(chart, manifest(metadata={}))
    call(chart)
    return chart.to_json()


@pytest.mark.parametrize(
    ("nodes", "texts"),
    [
        ({"gpu": ["l4", "t4"], "zone": "a"}, ("gpu in (l4,t4),zone=a",)),
        (["a!=b,c", "!d,e>1,f notin (g,h),i="], ("a!=b,c", "!d,e>1,f notin (g,h),i=")),
        ([L4, presets.EKS_SPOT], ("gpu=l4", "eks.amazonaws.com/capacityType=SPOT")),
    ],
)
def test_nodes_are_selector_texts_that_survive_a_copy_a_pickle_and_a_repr(nodes, texts):
    preset = Preset("X", nodes=nodes)
    copies = copy.deepcopy(preset), pickle.loads(pickle.dumps(preset)), eval(repr(preset))
    assert [one.nodes for one in (preset, *copies)] == [texts] * 4


def test_a_pool_among_the_nodes_brings_its_tolerations_and_a_preset_is_still_a_list():
    assert [*presets.failover(60), *L4.tolerations, *A100.tolerations] == TRAINING
    assert presets.EKS_SPOT == []


def test_a_preset_has_the_nodes_of_its_one_item_that_has_any():
    assert (
        (presets.GKE_SPOT | "extra").nodes
        == ("extra" | presets.GKE_SPOT).nodes
        == presets.GKE_SPOT.nodes
    )
    assert Preset("X", [L4], presets.NVIDIA_GPU).nodes == ("gpu=l4",)
    assert (presets.EKS_SPOT | presets.KARPENTER_SPOT).nodes == ()
    assert (presets.GKE_SPOT | presets.ARM64 | presets.WINDOWS).nodes == presets.SPOT.nodes == ()


@pytest.mark.parametrize("preset", [TRAINING, *(getattr(presets, name) for name in PLACING)])
def test_pod_fields_are_what_pin_and_a_scope_write_and_the_command_prints(preset):
    expected = manifest(**preset.pod_fields())["spec"]
    assert rendered(lambda chart: Scheduling.of(chart).pin(preset))[0]["spec"] == expected
    chart = cdk8s.Testing.chart()
    raw(scope := TolerationScope(chart, "scope", pool=preset), manifest())
    assert (chart.to_json()[0]["spec"], scope.pool) == (expected, preset)
    if preset.name in PLACING:
        assert yaml.safe_load(run("presets", preset.name, "--pin").stdout) == preset.pod_fields()


@pytest.mark.parametrize(
    ("call", "pools"),
    [
        (lambda of: of.pin(TRAINING), ["l4", "a100", "both"]),
        (lambda of: of.pin(Preset("X", nodes=L4), GENERAL), ["l4", "both", "general"]),
        (lambda of: of.attract(TRAINING), ["both"]),
        (lambda of: of.tolerate(TRAINING), ["l4", "a100", "both", "general"]),
        (lambda of: of.tolerate(TRAINING).avoid(TRAINING), ["general"]),
    ],
)
def test_where_each_verb_sends_the_pods(call, pools):
    assert (
        check(rendered(lambda chart: call(Scheduling.of(chart))), POOLS).pools_for("web") == pools
    )


def test_two_presets_with_no_toleration_are_two_places():
    call = lambda chart: Scheduling.of(chart).pin(presets.EKS_SPOT, presets.KARPENTER_SPOT)  # noqa: E731
    (required,) = at(rendered(call)[0], "spec.template.spec.affinity.nodeAffinity").values()
    assert len(required["nodeSelectorTerms"]) == 2


@pytest.mark.parametrize(
    ("call", "scores"),
    [
        (lambda of: of.prefer(TRAINING, weight=7), [7, 7, 7, 0]),
        (lambda of: of.attract(TRAINING, weight=7), [7, 7, 7, 0]),
        (lambda of: of.avoid(TRAINING, weight=7), [0, 0, 0, 7]),
    ],
)
def test_a_node_gets_the_weight_once_however_many_alternatives_it_meets(call, scores):
    chart = cdk8s.Testing.chart()
    call(Scheduling.of(raw(chart, manifest())))
    (terms,) = specs(chart)["web"]["affinity"]["nodeAffinity"].values()

    def meets(pool, term):
        parts = term["preference"]["matchExpressions"]
        return all(
            (pool.labels.get(one["key"]) in one["values"]) == (one["operator"] == "In")
            for one in parts
        )

    assert [sum(term["weight"] for term in terms if meets(pool, term)) for pool in POOLS] == scores


@pytest.mark.parametrize(
    ("preset", "pools"),
    [(TRAINING, ["l4", "a100", "both"]), (Preset("X", nodes=L4), ["l4", "both"])],
)
def test_a_policy_takes_one_and_is_read_back(preset, pools):
    documents = rendered(
        lambda chart: (
            SchedulingPolicy(chart, "p", namespaces=["default"]).pin(preset).prefer(TRAINING)
        )
    )
    report = check(documents, POOLS)
    assert (report.findings, report.pools_for("web")) == ([], pools)


AKS = {"name": "spot", "vmSize": "Standard_D4s_v5", "osType": "Linux", "mode": "User", "count": 1}
GKE = {"name": "spot", "selfLink": "https://container.googleapis.com/v1/x", "initialNodeCount": 1}


@pytest.mark.parametrize(
    ("name", "document"),
    [
        (
            "AKS_SPOT",
            AKS
            | {
                "scaleSetPriority": "Spot",
                "nodeTaints": ["kubernetes.azure.com/scalesetpriority=spot:NoSchedule"],
            },
        ),
        ("WINDOWS", AKS | {"osType": "Windows"}),
        ("GKE_SPOT", GKE | {"config": {"machineType": "e2-medium", "spot": True}}),
        ("GKE_PREEMPTIBLE", GKE | {"config": {"machineType": "e2-medium", "preemptible": True}}),
        ("ARM64", GKE | {"config": {"machineType": "t2a-standard-4"}}),
        ("EKS_SPOT", eksctl(managedNodeGroups=[{"name": "spot", "spot": True}])),
        (
            "KARPENTER_SPOT",
            karpenter_on("EC2NodeClass", "spot", ("karpenter.sh/capacity-type", "In", "spot")),
        ),
    ],
)
def test_a_pin_to_a_preset_gets_no_finding_on_its_clouds_own_pool(name, document):
    report = check([manifest(**getattr(presets, name).pod_fields())], load_pools(document))
    assert (report.findings, report.pools_for("web")) == ([], ["spot"])


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda of: of.pin(presets.SPOT), "Give any of GKE_SPOT, GKE_PREEMPTIBLE, AKS_SPOT"),
        (lambda of: of.prefer(presets.NVIDIA_GPU), r"NVIDIA_GPU, nodes=\.\.\.\), or only tolerate"),
        (lambda of: of.avoid(presets.NVIDIA_GPU), "has no nodes"),
        (lambda of: of.pin("GKE_SPOT"), "a Preset that has nodes"),
        (lambda of: of.prefer(Preset("X", nodes=["a>1", "b"])), "cannot be negated"),
        (lambda _: Preset("X", nodes=[]), "nodes is empty"),
        (lambda _: Preset("X", nodes="gpu:NoSchedule"), "nodes=.* looks like a taint"),
        (lambda _: Preset("X", nodes=NodePool("bare")), "has no selector"),
        (lambda _: Preset("X", nodes=presets.SPOT), "has no nodes"),
    ],
)
def test_a_wrong_argument_raises_at_the_call_with_the_remedy(call, remedy):
    with pytest.raises(TolerationsError, match=remedy):
        call(Scheduling.of(cdk8s.Testing.chart()))


@pytest.mark.parametrize(
    ("item", "said"),
    [(presets.EKS_SPOT, r"Use pin\(\)"), ("NVIDIA_GPU", "write presets.NVIDIA_GPU")],
)
def test_what_tolerate_cannot_have_been_meant_for_warns_at_the_line_of_the_call(item, said):
    with pytest.warns(SchedulingWarning, match=said) as caught:
        Scheduling.of(cdk8s.Testing.chart()).tolerate([item])
    assert [warning.filename for warning in caught] == [__file__]
