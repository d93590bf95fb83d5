import json

import pytest
from support import DATA, asking, manifest, node, taint, verdict
from terraform_support import (
    COMPUTED,
    UNKNOWN,
    Sensitive,
    aks_pool,
    gke_pool,
    node_group,
    plan,
    state,
    taints_of,
)

from cdk8s_tolerations import SchedulingWarning, TolerationsError, check, load_pools

GROUP, PROFILE = "aws_eks_node_group.a", "aws_eks_fargate_profile.a"
GKE_POOL, GKE = "google_container_node_pool.a", "google_container_cluster.a"
AKS_POOL, AKS = "azurerm_kubernetes_cluster_node_pool.a", "azurerm_kubernetes_cluster.a"
NODEGROUP = "eks.amazonaws.com/nodegroup"
GPU = "nvidia.com/gpu=present:NoSchedule"
SPOT = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"
T4 = {"machine_type": "n1-standard-8", "guest_accelerator": [{"type": "nvidia-t4", "count": 2}]}
of_several_clusters = pytest.mark.filterwarnings("ignore:The pools are of the clusters")


def selecting(labels, resources, **fields):
    return verdict(manifest(nodeSelector=labels, **fields), load_pools(plan(resources)))


def test_a_real_plan_with_modules_prefixes_and_a_profile():
    pools = load_pools(DATA / "pools" / "eks-plan.json")
    assert [(pool.name, pool.selector, pool.max_nodes, pool.platform) for pool in pools] == [
        ("system", {NODEGROUP: "system"}, 2, "eks"),
        ("general", {"role": "general"}, 3, "eks"),
        ("gpu", {"role": "gpu"}, 3, "eks"),
        ("jobs", {"eks.amazonaws.com/compute-type": "fargate"}, None, "eks"),
    ]
    system, general, gpu, _ = pools
    assert [str(each) for each in gpu.taints] == ["nvidia.com/gpu=true:NoSchedule"]
    assert system.labels["kubernetes.io/arch"] == "arm64"
    assert general.labels["eks.amazonaws.com/capacityType"] == "ON_DEMAND"
    assert NODEGROUP not in general.labels
    assert verdict(manifest(nodeSelector={NODEGROUP: "general-2026"}), pools) == "unconfirmed"
    assert verdict(manifest(nodeSelector={"role": "gpu"}), pools) == "unschedulable!"
    assert check([manifest(metadata={"namespace": "jobs"})], pools).pools_for("web") == ["jobs"]


def test_a_real_plan_with_an_unknown_taint_is_refused():
    with pytest.raises(
        TolerationsError,
        match=r"values.json: aws_eks_node_group.tenant: taint is known only after apply.*the state",
    ):
        load_pools(DATA / "pools" / "eks-plan-unknown-values.json")


@pytest.mark.parametrize(("hidden", "remedy"), [(UNKNOWN, "apply"), (Sensitive("x"), "nonsens")])
@pytest.mark.parametrize(
    "resources",
    [
        lambda hidden: {GROUP: node_group("a", taint=hidden)},
        lambda hidden: {GROUP: node_group("a", taint=[hidden])},
        lambda hidden: {GROUP: node_group("a", taint=[{"key": hidden, "effect": "NO_SCHEDULE"}])},
        lambda hidden: {GKE_POOL: gke_pool("a", {"taint": hidden})},
        lambda hidden: {GKE_POOL: gke_pool("a", {"taint": [{"key": "k", "effect": hidden}]})},
        lambda hidden: {GKE_POOL: {"name": "a", "node_config": [hidden]}},
        lambda hidden: {GKE: {"name": "c", "node_pool": [gke_pool("a", {"taint": hidden})]}},
        lambda hidden: {GKE: {"name": "c", "node_pool": [hidden]}},
        lambda hidden: {AKS_POOL: aks_pool("a", node_taints=hidden)},
        lambda hidden: {AKS_POOL: aks_pool("a", node_taints=["a:NoSchedule", hidden])},
        lambda hidden: {AKS: {"default_node_pool": [{"only_critical_addons_enabled": hidden}]}},
        lambda hidden: {AKS: {"default_node_pool": hidden}},
        lambda hidden: {AKS: {"default_node_pool": [hidden]}},
    ],
)
def test_a_hidden_taint_is_refused_with_the_address_and_the_way_out(resources, hidden, remedy):
    (address,) = resources(hidden)
    with pytest.raises(TolerationsError, match=f"^{address}.*{remedy}.*pools file"):
        load_pools(plan(resources(hidden)))


def test_a_dynamic_taint_block_is_not_taken_for_one_that_was_never_written():
    with pytest.raises(TolerationsError, match="taint is known only after apply"):
        load_pools(plan({GROUP: node_group("a", taint=COMPUTED)}))


@pytest.mark.parametrize("hidden", [UNKNOWN, Sensitive("x")])
@pytest.mark.parametrize(
    ("label", "other", "resources"),
    [
        ("team=ml", "web", lambda value: {GROUP: node_group("a", labels={"team": value})}),
        ("team=ml", {}, lambda value: {GROUP: node_group("a", labels=value)}),
        ("team=ml", {}, lambda value: {GKE_POOL: gke_pool("a", {"labels": value})}),
        ("team=ml", {}, lambda value: {AKS_POOL: aks_pool("a", node_labels=value)}),
        (f"{NODEGROUP}=b", "a", lambda value: {GROUP: node_group(value)}),
        ("cloud.google.com/gke-nodepool=b", "a", lambda value: {GKE_POOL: gke_pool(value)}),
        ("agentpool=b", "a", lambda value: {AKS_POOL: aks_pool(value)}),
        (
            "eks.amazonaws.com/capacityType=SPOT",
            "ON_DEMAND",
            lambda value: {GROUP: node_group("a", capacity_type=value)},
        ),
        (
            "kubernetes.io/arch=arm64",
            "m5.large",
            lambda value: {GROUP: node_group("a", instance_types=["m6i.large", value])},
        ),
        (
            "cloud.google.com/gke-spot=true",
            False,
            lambda value: {GKE_POOL: gke_pool("a", {"spot": value})},
        ),
        (
            "cloud.google.com/gke-provisioning=standard",
            True,
            lambda value: {GKE_POOL: gke_pool("a", {"preemptible": value})},
        ),
        (
            "cloud.google.com/machine-family=c3",
            "e2-medium",
            lambda value: {GKE_POOL: gke_pool("a", {"machine_type": value})},
        ),
        (
            "cloud.google.com/gke-accelerator=nvidia-t4",
            [],
            lambda value: {GKE_POOL: gke_pool("a", T4 | {"guest_accelerator": value})},
        ),
        (
            "sandbox.gke.io/runtime=gvisor",
            [],
            lambda value: {GKE_POOL: gke_pool("a", {"sandbox_config": value})},
        ),
        (
            "kubernetes.azure.com/scalesetpriority=spot",
            "Regular",
            lambda value: {AKS_POOL: aks_pool("a", priority=value)},
        ),
        (
            "kubernetes.azure.com/mode=system",
            "User",
            lambda value: {AKS_POOL: aks_pool("a", mode=value)},
        ),
    ],
)
def test_a_hidden_value_leaves_doubt_where_a_known_one_gives_an_error(
    label, other, resources, hidden
):
    selector = dict([label.split("=")])
    assert selecting(selector, resources(other)) == "unschedulable!"
    assert selecting(selector, resources(hidden)) == "unconfirmed"


def test_labels_that_no_one_wrote_are_not_in_doubt():
    address = 'module.gke["a.b"].module.pools[0].google_container_node_pool.this'
    assert selecting({"team": "ml"}, {address: gke_pool("a")}) == "unschedulable!"
    without_configuration = plan({address: gke_pool("a")}) | {"configuration": {}}
    wanting = manifest(nodeSelector={"team": "ml"})
    assert verdict(wanting, load_pools(without_configuration)) == "unconfirmed"


@pytest.mark.parametrize(
    ("resources", "most"),
    [
        ({GROUP: node_group("a", scaling_config=[{"max_size": UNKNOWN, "desired_size": 1}])}, None),
        ({GKE_POOL: gke_pool("a", node_count=2, node_locations=["r-a", "r-b"])}, 4),
        ({GKE_POOL: gke_pool("a", node_count=2, node_locations=COMPUTED)}, None),
        (
            {GKE_POOL: gke_pool("a", node_count=2, node_locations=["r-a"], autoscaling=UNKNOWN)},
            None,
        ),
        ({GKE_POOL: gke_pool("a", node_locations=["r-a"], autoscaling=[{"max_node_count": 5}])}, 5),
        ({GKE_POOL: gke_pool("a", autoscaling=[{"total_max_node_count": 7}])}, 7),
        ({AKS_POOL: aks_pool("a", node_count=2, max_count=0)}, 2),
        ({AKS_POOL: aks_pool("a", node_count=2, max_count=9, auto_scaling_enabled=True)}, 9),
        ({AKS_POOL: aks_pool("a", node_count=2, max_count=9, enable_auto_scaling=True)}, 9),
        ({AKS_POOL: aks_pool("a", node_count=2, max_count=UNKNOWN)}, None),
        ({AKS_POOL: aks_pool("a", node_count=2, auto_scaling_enabled=UNKNOWN)}, None),
    ],
)
def test_the_most_nodes(resources, most):
    assert load_pools(plan(resources))[0].max_nodes == most


def test_a_prefix_names_the_pool_in_plan_and_state_and_its_nodes_join_it():
    fields = {"node_group_name_prefix": "web-", "labels": {"role": "web"}}
    (planned,) = load_pools(plan({GROUP: node_group(COMPUTED, **fields)}))
    applied = state({GROUP: node_group("web-2026", **fields)})
    (joined,) = load_pools([applied, node("n", {NODEGROUP: "web-2026", "role": "web"})])
    assert (planned.name, planned.selector) == ("web", {"role": "web"})
    assert (joined.name, joined.selector) == ("web", {NODEGROUP: "web-2026"})


def test_labels_that_another_pool_has_too_are_no_selector():
    resources = {
        GROUP: node_group(UNKNOWN, labels={"env": "prod"}),
        f"{GROUP}2": node_group(UNKNOWN, labels={"env": "prod", "role": "db"}),
    }
    assert {pool.name: pool.selector for pool in load_pools(plan(resources))} == {
        GROUP: {},
        f"{GROUP}2": {"env": "prod", "role": "db"},
    }


def test_data_sources_and_what_is_destroyed_are_left_out_but_not_what_is_untargeted():
    kept, gone = {GROUP: node_group("kept")}, {f"{GROUP}2": node_group("gone")}
    shown = plan(kept | {f"data.{GROUP}": node_group("looked-up")}, before=gone)
    assert list(taints_of(shown)) == ["kept"]
    shown["prior_state"] = state(gone | {f"{GROUP}3": node_group("untargeted")})
    deposed = {"address": GROUP, "type": "aws_eks_node_group", "deposed": "00000001"}
    shown["resource_changes"].append(deposed | {"change": {"actions": ["delete"]}})
    assert list(taints_of(shown)) == ["kept", "untargeted"]


def test_a_failed_plan_is_refused():
    with pytest.raises(TolerationsError, match="The plan failed"):
        load_pools(plan({GROUP: node_group("a")}) | {"errored": True})


@pytest.mark.parametrize(
    ("address", "pool_of"),
    [
        (GROUP, lambda name: node_group(name, cluster_name=name)),
        (GKE_POOL, lambda name: gke_pool(name, cluster=f"projects/p/locations/r/clusters/{name}")),
        (AKS_POOL, lambda name: aks_pool(name, kubernetes_cluster_id=f"/managedClusters/{name}")),
    ],
)
def test_two_clusters_warn_in_one_plan_or_in_two(address, pool_of, tmp_path):
    both = {f"module.{name}.{address}": pool_of(name) for name in ("dev", "prod")}
    for name, resource in both.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(plan({name: resource})))
    for source in (plan(both), tmp_path):
        with pytest.warns(SchedulingWarning, match="The pools are of the clusters dev, prod"):
            assert [pool.name for pool in load_pools(source)] == ["dev", "prod"]


@pytest.mark.parametrize(
    ("cluster", "names"),
    [("test", ["web[shop]", "web[test]"]), (UNKNOWN, [f"web[{GROUP}]", f"web[module.b.{GROUP}]"])],
)
@of_several_clusters
def test_namesakes_of_two_clusters_are_told_apart(cluster, names):
    other = node_group("web", cluster_name=cluster)
    pools = load_pools(plan({GROUP: node_group("web"), f"module.b.{GROUP}": other}))
    assert [(pool.name, pool.selector) for pool in pools] == [
        (name, {NODEGROUP: "web"}) for name in names
    ]


@pytest.mark.parametrize(
    ("block", "names"),
    [
        ([{"enabled": True, "node_pools": ["system"]}], ["a", "system"]),
        ([{"enabled": True, "node_pools": UNKNOWN}], ["a", "general-purpose", "system"]),
        ([{"enabled": False, "node_pools": ["system"]}], ["a"]),
        (COMPUTED, ["a"]),
    ],
)
@of_several_clusters
def test_auto_mode_is_listed_once_for_all_clusters(block, names):
    clusters = {f"aws_eks_cluster.{name}": {"name": name, "compute_config": block} for name in "xy"}
    assert list(taints_of(plan(clusters | {GROUP: node_group("a")}))) == names


@pytest.mark.parametrize(
    ("namespace", "found"), [("jobs", "unschedulable!"), (UNKNOWN, "unconfirmed")]
)
def test_a_profile_with_an_unknown_selector_may_take_any_pod(namespace, found):
    resources = {
        PROFILE: {"fargate_profile_name": "a", "selector": [{"namespace": namespace}]},
        f"{PROFILE}2": {"fargate_profile_name": "b", "selector": [{"namespace": "other"}]},
    }
    assert selecting({}, resources) == found


@pytest.mark.parametrize(
    ("config", "taints"),
    [
        ({}, []),
        (T4, [GPU]),
        (T4 | {"taint": [taint("nvidia.com/gpu=x:NO_SCHEDULE")]}, ["nvidia.com/gpu=x:NoSchedule"]),
        ({"machine_type": "g2-standard-8"}, [GPU]),
        ({"guest_accelerator": [{"type": "", "count": 0}]}, []),
        ({"machine_type": "ct5lp-hightpu-4t"}, ["google.com/tpu=present:NoSchedule"]),
        ({"machine_type": "t2a-standard-4"}, ["kubernetes.io/arch=arm64:NoSchedule"]),
        (
            {"machine_type": "t2a-standard-4"}
            | {"taint_config": [{"architecture_taint_behavior": "NONE"}]},
            [],
        ),
        ({"image_type": "WINDOWS_LTSC_CONTAINERD"}, ["node.kubernetes.io/os=windows:NoSchedule"]),
        ({"sandbox_config": [{"type": "GVISOR"}]}, ["sandbox.gke.io/runtime=gvisor:NoSchedule"]),
        (T4 | {"effective_taints": []}, []),
    ],
)
def test_the_taints_that_gke_will_add(config, taints):
    resources = {GKE_POOL: gke_pool("a", config), f"{GKE_POOL}2": gke_pool("plain")}
    assert taints_of(plan(resources))["a"] == taints


@pytest.mark.parametrize(
    ("neighbour", "found"),
    [
        (gke_pool("b"), "unschedulable!"),
        (gke_pool("b", cluster="projects/p/locations/r/clusters/shop"), "unschedulable!"),
        (gke_pool("b", T4), ""),
        (gke_pool("b", cluster="another"), ""),
        (gke_pool("b", {"machine_type": UNKNOWN}), ""),
    ],
)
@of_several_clusters
def test_no_error_rests_on_the_gpu_taint_unless_the_cluster_has_a_plain_pool(neighbour, found):
    resources = {GKE_POOL: gke_pool("a", T4), f"{GKE_POOL}2": neighbour}
    assert selecting({"cloud.google.com/gke-nodepool": "a"}, resources) == found
    assert taints_of(plan(resources))["a"] == [GPU]  # so that `pin` tolerates it either way


def test_a_planned_gpu_pool_has_its_gpus():
    pools = load_pools(plan({GKE_POOL: gke_pool("a", T4), f"{GKE_POOL}2": gke_pool("b")}))
    found = [verdict(manifest(containers=[asking({"nvidia.com/gpu": n})]), pools) for n in (2, 3)]
    assert found == ["", "unschedulable!"]


def test_a_plan_that_changes_taints_does_not_keep_the_stale_ones():
    old, new, gpu = map(taint, ("old:NO_SCHEDULE", "new:NO_SCHEDULE", GPU))
    before = T4 | {"taint": [old], "effective_taints": [old, gpu]}
    after = before | {"taint": [new]}
    assert taints_of(state({GKE_POOL: gke_pool("a", before)})) == {"a": ["old:NoSchedule", GPU]}
    shown = plan({GKE_POOL: gke_pool("a", after)}, {GKE_POOL: gke_pool("a", before)})
    assert taints_of(shown) == {"a": ["new:NoSchedule", GPU]}


def test_a_plan_that_changes_the_machine_derives_its_taints_anew():
    before = {"effective_taints": []}
    after = before | {"machine_type": "t2a-standard-4"}
    shown = plan({GKE_POOL: gke_pool("a", after)}, {GKE_POOL: gke_pool("a", before)})
    assert taints_of(shown) == {"a": ["kubernetes.io/arch=arm64:NoSchedule"]}


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ({}, ["default-pool", "a"]),
        ({"remove_default_node_pool": True}, ["a"]),
        ({"node_pool": [gke_pool("inline")]}, ["inline", "a"]),
        ({"node_pool": [], "node_config": []}, ["a"]),
        ({"enable_autopilot": True}, ["a", "autopilot"]),
        ({"enable_autopilot": UNKNOWN}, ["default-pool", "a", "autopilot"]),
        ({"cluster_autoscaling": [{"enabled": True}]}, ["default-pool", "a", "auto-provisioned"]),
        ({"cluster_autoscaling": [{"enabled": COMPUTED}]}, ["default-pool", "a"]),
    ],
)
def test_the_pools_of_a_gke_cluster(fields, names):
    cluster = {"name": "shop", "node_pool": COMPUTED, "node_config": COMPUTED} | fields
    assert list(taints_of(plan({GKE: cluster, GKE_POOL: gke_pool("a")}))) == names


def test_a_gke_cluster_repeats_pools_that_are_resources_of_their_own():
    cluster = {GKE: {"name": "shop", "node_pool": [gke_pool("a"), gke_pool("old")]}}
    kept, gone = {GKE_POOL: gke_pool("a")}, {f"{GKE_POOL}2": gke_pool("old")}
    assert list(taints_of(state(cluster | kept | gone))) == ["a", "old"]
    assert list(taints_of(plan(cluster | kept, before=cluster | kept | gone))) == ["a"]


def test_an_aks_cluster():
    default = {"name": "system", "only_critical_addons_enabled": True, "zones": ["1"]}
    cluster = {"name": "shop", "location": "West Europe", "default_node_pool": [default]}
    shown = plan(
        {
            AKS: cluster | {"node_provisioning_profile": [{"mode": "Auto"}]},
            AKS_POOL: aks_pool("a", priority="Spot", zones=["2"], kubernetes_cluster_id=UNKNOWN),
            f"{AKS_POOL}2": aks_pool("b", priority="Spot", node_taints=[SPOT]),
        }
    )
    assert taints_of(shown) == {
        "system": ["CriticalAddonsOnly=true:NoSchedule"],
        "a": [SPOT],
        "b": [SPOT],
        "auto-provisioned": [],
    }
    system, spot, *_ = load_pools(shown)
    assert system.labels["kubernetes.azure.com/mode"] == "system"
    assert spot.labels["kubernetes.azure.com/scalesetpriority"] == "spot"
    assert spot.labels["topology.kubernetes.io/zone"] == "westeurope-2"
