"""Each rule, on the faults that people report and on what only resembles them."""

import pytest
from support import KINDS, affinity, exists, karpenter_pool, manifest, nest, node

from cdk8s_tolerations import NodePool, Toleration, TolerationsError, check, load_pools, presets

GENERAL = NodePool("general", labels={"pool": "general"})
DB = NodePool("db", labels={"pool": "db"}, taints=["pool=db:NoSchedule"])
AIM = 'kinds=["Deployment"], names=["default/web"]'
NOT_READY = "node.kubernetes.io/not-ready"
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"


def found(document, *pools, **options):
    """The messages, by rule."""
    findings = check([document], pools, **options).findings
    assert len({finding.rule for finding in findings}) == len(findings)
    return {finding.rule: finding.message for finding in findings}


@pytest.mark.parametrize(
    ("tolerations", "text"),
    [
        ({}, "tolerations: {} is not a list"),
        (exists("pool"), "is not a list"),
        (["pool"], 'tolerations[0]: "pool" is not a toleration'),
        (
            [exists("a"), {"key": "spot", "value": True}],
            "tolerations[1]: value=True is not a string",
        ),
        ([exists("a", "NoSchedule", 0)], 'tolerationSeconds=0 needs effect "NoExecute"'),
        ([exists("a") | {"value": "db"}], 'Drop the value, or use "Equal"'),
        ([exists("a", "NO_SCHEDULE")], 'Did you mean "NoSchedule"?'),
        ([exists("a") | {"toleration_seconds": 5}], 'Did you mean "tolerationSeconds"?'),
    ],
)
def test_invalid_toleration(tolerations, text):
    messages = found(manifest(tolerations=tolerations), DB)
    assert list(messages) == ["invalid-toleration"]
    assert messages["invalid-toleration"].startswith("spec.template.spec.tolerations")
    assert text in messages["invalid-toleration"]


def test_a_null_list_means_none():
    assert found(manifest(tolerations=None)) == {}


def test_the_tolerations_of_a_known_custom_resource_are_validated():
    head = {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster"}
    assert found(head | nest("spec.affinity.tolerations", [exists("pool")]), DB) == {}
    assert list(found(head | nest("spec.affinity.tolerations", [{}]))) == ["invalid-toleration"]
    unknown = head | {"apiVersion": "example.com/v1"} | nest("spec.affinity.tolerations", [{}])
    assert found(unknown) == {}


@pytest.mark.parametrize(
    "holder",
    [
        *("spec", "metadata", "spec.template", "spec.template.metadata"),
        *("spec.template.spec.affinity", "spec.template.spec.containers.0"),
    ],
)
def test_misplaced_tolerations(holder):
    document = {"apiVersion": "apps/v1", "kind": "Deployment"} | nest(f"{holder}.tolerations", [])
    message = found(document)["misplaced-tolerations"]
    assert f"{holder.replace('.0', '[0]')}.tolerations" in message
    assert "Move it to spec.template.spec.tolerations" in message


def test_misplaced_tolerations_at_the_top_and_in_a_cron_job_but_not_as_a_label():
    assert list(found(manifest() | {"tolerations": []})) == ["misplaced-tolerations"]
    assert list(found(manifest() | {"apiVersion": "batch/v1", "kind": "CronJob"})) == []
    shallow = manifest(tolerations=[]) | {"apiVersion": "batch/v1", "kind": "CronJob"}
    assert "spec.jobTemplate.spec.template.spec" in found(shallow)["misplaced-tolerations"]
    assert found(manifest(metadata={"labels": {"tolerations": "many"}})) == {}


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "DaemonSet"])
def test_unschedulable(kind):
    hook = manifest(kind, metadata={"annotations": {"helm.sh/hook": "pre-upgrade"}})
    (finding,) = check([hook], [DB]).findings
    assert (finding.rule, finding.severity, finding.kind) == ("unschedulable", "error", kind)
    assert found(hook) == found(hook, DB, GENERAL) == {}


def test_unschedulable_gives_every_blocker_of_every_pool_and_the_nearest_fix():
    gpu = NodePool("gpu", labels={"pool": "gpu"}, taints=["gpu:NoSchedule", "hot:NoExecute"])
    assert found(manifest(nodeSelector={"pool": "db"}), GENERAL, gpu, DB)["unschedulable"] == (
        "No pool fits, so its pods would not run.\n"
        "general, gpu  nodeSelector wants pool=db; general has pool=general; gpu has pool=gpu\n"
        "gpu           does not tolerate gpu:NoSchedule\n"
        "gpu           does not tolerate hot:NoExecute\n"
        "db            does not tolerate pool=db:NoSchedule\n"
        f'fix           Scheduling.of(app).tolerate("pool=db:NoSchedule", {AIM})'
    )


def test_a_misspelt_selector_is_mended_towards_the_pool_that_it_meant():
    batch = NodePool("batch", labels={"pool": "batch"}, taints=["batch:NoSchedule"])
    message = found(manifest(nodeSelector={"pool": "bacth"}), GENERAL, batch)["unschedulable"]
    assert message.endswith(
        f'set nodeSelector pool=batch, then Scheduling.of(app).tolerate("batch:NoSchedule", {AIM})'
    )


@pytest.mark.parametrize(
    ("fields", "fix"),
    [
        (
            {"affinity": affinity([("pool", "In", "generall")])},
            "set required node affinity pool=general",
        ),
        (
            {"nodeSelector": {"pooll": "general"}},
            "change pooll=general to pool=general in nodeSelector",
        ),
        (
            {"affinity": affinity([("disk", "Exists")])},
            "add a pool that has disk Exists, or correct required node affinity",
        ),
        (
            {"affinity": affinity([])},
            "fill in or drop the empty term of its required node affinity",
        ),
        ({"nodeName": "gone"}, "drop or correct the node's name in nodeName"),
    ],
)
def test_the_fix_for_each_way_to_select_no_node(fields, fix):
    pools = load_pools(
        [node(name, {"agentpool": name, "pool": name}) for name in ("other", "general")]
    )
    message = found(manifest(**fields), *pools)["unschedulable"]
    assert "If the pool that it selects exists, declare it." in message
    assert message.endswith(f"  {fix}")


def test_the_fix_sends_a_pod_to_the_control_plane_last_and_the_error_tells_of_a_near_miss():
    control_plane = NodePool("cp", taints=[f"{CONTROL_PLANE}:NoSchedule"])
    pod = manifest(tolerations=[Toleration.parse("pool=bd")])
    message = found(pod, control_plane, DB)["unschedulable"]
    assert "does not tolerate pool=db:NoSchedule; its pool=bd just misses" in message
    assert message.endswith(f'tolerate("pool=db:NoSchedule", {AIM})')


def test_an_ephemeral_taint_alone_makes_unschedulable_a_warning():
    pools = load_pools([node("n", {"agentpool": "only"}, unschedulable=True)])
    report = check([manifest()], [*pools, DB])
    assert [(finding.rule, finding.severity) for finding in report.findings] == [
        ("unschedulable", "warning")
    ]
    assert report.pools_for("web") == []


def test_daemonset_gap():
    message = found(manifest("DaemonSet"), GENERAL, DB)["daemonset-gap"]
    assert "db   does not tolerate pool=db:NoSchedule" in message
    assert "general" not in message
    on_linux = manifest("DaemonSet", nodeSelector={"kubernetes.io/os": "linux"})
    assert list(found(on_linux, DB)) == ["daemonset-gap"]


@pytest.mark.parametrize(
    "fields",
    [
        {"tolerations": DB.tolerations},
        {"nodeSelector": {"pool": "general"}},
        {"nodeSelector": {"pool": "none"}},
        {"nodeSelector": {"nvidia.com/gpu.present": "true"}},
    ],
)
def test_no_daemonset_gap(fields):
    assert "daemonset-gap" not in found(manifest("DaemonSet", **fields), GENERAL, DB)


def test_an_ephemeral_taint_is_no_daemonset_gap():
    pools = load_pools([node("n", taints=[f"{NOT_READY}:NoSchedule"])])
    assert found(manifest("DaemonSet"), *pools) == {}


@pytest.mark.parametrize(
    ("toleration", "costs"),
    [
        (exists(effect="NoSchedule"), {"unschedulable", "gracefully"}),
        (exists(effect="NoExecute"), {"never moved"}),
        (exists(), {"unschedulable", "gracefully", "never moved"}),
        (exists("node.kubernetes.io/unschedulable"), {"unschedulable"}),
        (exists("karpenter.sh/disrupted"), {"gracefully"}),
        (exists("node.kubernetes.io/unreachable", "NoExecute"), {"never moved"}),
        (exists(effect="NoExecute", seconds=60), set()),
        (exists(effect="PreferNoSchedule"), set()),
        (exists("node.kubernetes.io/unreachable", "NoExecute", 45), set()),
    ],
)
def test_blanket_toleration(toleration, costs):
    message = found(manifest("StatefulSet", tolerations=[toleration])).get("blanket-toleration", "")
    assert {
        cost for cost in ("unschedulable", "gracefully", "never moved") if cost in message
    } == costs
    assert found(manifest("DaemonSet", tolerations=[toleration])) == {}


def test_eviction_loop():
    pool = NodePool("db", taints=["pool=db:NoExecute"])
    timed = exists(effect="NoExecute", seconds=120)
    assert "evicted after 120 s" in found(manifest(tolerations=[timed]), pool)["eviction-loop"]
    assert found(manifest(tolerations=[exists("pool"), timed]), pool) == {}
    assert found(manifest(tolerations=[timed], nodeSelector=GENERAL.selector), GENERAL, pool) == {}
    assert found(manifest(), *load_pools([node("n", taints=[f"{NOT_READY}:NoExecute"])])) == {}


@pytest.mark.parametrize(
    ("tolerations", "text"),
    [
        ([exists("a"), exists("a", "NoExecute", 3)], "because a comes before it"),
        ([exists("a", "NoExecute", 9), exists("a", "NoExecute", 3)], "never times an eviction"),
        ([exists("a", "NoExecute", 9), exists("a", "NoExecute")], "never times an eviction"),
        ([{"key": NOT_READY, "value": "x"}], "turns off the default"),
        ([exists("a", "NoExecute", 2**55)], "overflows"),
        ([exists("a", "NoExecute", 3), exists("a")], None),
        ([exists("a", "NoExecute", 3)] * 2, None),
        ([{"key": NOT_READY, "value": "x"}, *presets.failover(5)], None),
    ],
)
def test_ineffective_toleration(tolerations, text):
    messages = found(manifest(tolerations=tolerations))
    assert text in messages["ineffective-toleration"] if text else messages == {}


@pytest.mark.parametrize(
    ("toleration", "text"),
    [
        (exists("node-role.kubernetes.io/master", "NoSchedule"), "renamed"),
        (exists("node-role.kubernetes.io/controlplane"), f"the key is {CONTROL_PLANE}"),
        (exists("node-role.kubernetes.io/Control-Plane"), f"the key is {CONTROL_PLANE}"),
        (exists("control-plane"), f"the key is {CONTROL_PLANE}"),
        ({"key": CONTROL_PLANE}, 'but the value does not: the taint has "true" (operator "Exists"'),
        (exists(CONTROL_PLANE, "NoExecute"), "the effect does not: the taint has NoSchedule"),
        (exists("node-role.kubernetes.io/infra"), None),
    ],
)
def test_near_miss(toleration, text):
    pool = NodePool("cp", taints=[f"{CONTROL_PLANE}=true:NoSchedule"])
    messages = found(manifest(tolerations=[toleration]), pool)
    assert text in messages["near-miss"] if text else list(messages) == ["unschedulable"]
    beside_another = found(manifest(tolerations=[toleration]), pool, GENERAL)
    assert list(beside_another) == ([] if "operator" in toleration else ["near-miss"])
    assert found(manifest(tolerations=[toleration, *presets.CONTROL_PLANE]), pool) == {}


def test_near_miss_on_a_selected_pool_unless_the_entry_serves_another():
    either = affinity([("pool", "In", "general", "db", "cache")])
    pod = manifest(affinity=either, tolerations=[Toleration.parse("pool=cache")])
    assert list(found(pod, GENERAL, DB)) == ["shut-out", "near-miss"]
    cache = NodePool("cache", taints=["pool=cache:NoSchedule"])
    assert "near-miss" not in found(pod, GENERAL, DB, cache)


def test_feature_gate():
    pod = manifest(tolerations=[{"key": "sla", "operator": "Gt", "value": "900"}])
    messages = found(pod, NodePool("p", taints=["sla=950:NoSchedule"]))
    assert list(messages) == ["feature-gate"]
    assert "TaintTolerationComparisonOperators" in messages["feature-gate"]


def test_a_toleration_attracts_nothing_and_that_is_no_finding():
    report = check([manifest(tolerations=DB.tolerations)], [GENERAL, DB])
    assert (report.findings, report.pools_for("web")) == ([], ["general", "db"])


def test_the_gpu_toleration_is_added_only_where_the_plugin_is_declared():
    gpu = NodePool("gpu", taints=["nvidia.com/gpu=present:NoSchedule"])
    job = manifest("Job", containers=[nest("resources.limits", {"nvidia.com/gpu": 1})])
    assert list(found(job, gpu)) == ["unschedulable"]
    assert found(job, gpu, extended_resource_toleration=True) == {}


def test_start_up_taints_block_nothing():
    warming = karpenter_pool("p", startupTaints=[{"key": "a.io/warming", "effect": "NoSchedule"}])
    assert found(manifest(), *load_pools(warming)) == {}
    assert (
        found(manifest(), NodePool("p", taints=["node.cilium.io/agent-not-ready:NoExecute"])) == {}
    )


def test_silencing_is_counted_and_needs_a_reason():
    def annotated(name, reason):
        annotations = {"cdk8s-tolerations/ignore-unschedulable": reason}
        return manifest(name=name, metadata={"annotations": annotations})

    documents = [annotated("quiet", "Its pool comes later."), annotated("loud", "")]
    report = check(documents, [DB])
    assert ([finding.name for finding in report.findings], report.silenced) == (["loud"], 1)
    report = check(documents, [DB], ignore=["unschedulable"])
    assert (report.findings, report.silenced) == ([], 2)
    with pytest.raises(TolerationsError, match='Did you mean "near-miss"'):
        check([], ignore=["near_miss"])


def test_identical_findings_appear_once():
    assert len(check([manifest(), manifest()], [DB]).findings) == 1
