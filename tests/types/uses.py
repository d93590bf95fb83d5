"""Right and wrong uses, for pyright and mypy. Never run.

A line that ends in "# wrong" has to be flagged by both, and no other line by either.
"""

from datetime import timedelta
from pathlib import Path
from typing import Any

import cdk8s
import cdk8s_plus_34 as kplus
from cdk8s_plus_34 import k8s
from lightkube.models import core_v1
from typing_extensions import assert_type

from cdk8s_tolerations import (
    Finding,
    NodePool,
    PlacementCheck,
    Preset,
    Report,
    Scheduling,
    SchedulingPolicy,
    Taint,
    TaintEffect,
    Toleration,
    TolerationJson,
    TolerationLike,
    TolerationOperator,
    TolerationScope,
    check,
    eviction_delay,
    load_pools,
    presets,
)

toleration = assert_type(Toleration(key="a", effect=TaintEffect.NO_EXECUTE), Toleration)
taint = assert_type(Taint(key="a", effect="NoSchedule"), Taint)
preset = assert_type(Preset("mine", toleration, [taint, ("b", presets.SPOT)]), Preset)
pool = assert_type(NodePool("db", taints=[taint, "b:NoSchedule"], labels={"a": "b"}), NodePool)
chart = cdk8s.Testing.chart()
scheduling = assert_type(Scheduling.of(chart), Scheduling)


def values() -> None:
    assert_type(Toleration.builder().key("a").toleration_seconds(timedelta(1)).build(), Toleration)
    assert_type(Toleration.exists("a", evict_after=cdk8s.Duration.minutes(1)), Toleration)
    assert_type(Toleration.any(effect=kplus.TaintEffect.NO_SCHEDULE), Toleration)
    assert_type(Toleration.of(toleration.to_json()), Toleration)
    assert_type(toleration.to_json(), TolerationJson)
    assert_type(toleration.operator, TolerationOperator | None)
    assert_type(toleration.toleration_seconds, int | None)
    assert_type(toleration.into(k8s.Toleration), k8s.Toleration)
    assert_type(toleration | toleration | preset | "a", Preset)
    assert_type(Taint.of(k8s.Taint(key="a", effect="NoSchedule")), Taint)
    assert_type(taint.into(core_v1.Taint), core_v1.Taint)
    assert_type(taint.effect, TaintEffect)
    assert_type(preset[0], Toleration)
    assert_type(preset.name, str)
    assert_type(eviction_delay(preset, pool.taints), int | None)
    k8s.PodSpec(containers=[], tolerations=[toleration, *preset])
    k8s.PodSpec(containers=[], tolerations=preset)
    k8s.NodeSpec(taints=pool.taints)

    Toleration(kye="a")  # wrong
    Toleration("a")  # wrong
    Toleration(key="a", value=1)  # wrong
    Toleration(key="a", toleration_seconds="60")  # wrong
    Toleration.builder().key(1)  # wrong
    Toleration.of(preset)  # wrong
    toleration.tolerates(42)  # wrong
    toleration.covers(None)  # wrong
    Taint(key="a")  # wrong
    Taint.of(pool)  # wrong
    taint.into("Taint")  # wrong
    Preset("mine", 42)  # wrong
    Preset("mine", descripton="")  # wrong
    _ = preset | 42  # wrong
    presets.failover("30s")  # wrong
    eviction_delay([42], [])  # wrong
    eviction_delay([], [42])  # wrong


def items(anything: TolerationLike | None) -> None:
    query = kplus.NodeTaintQuery.exists("a")
    by_name = {"mine": preset}
    texts: list[str] = ["a"]
    assert_type(scheduling.tolerate(toleration, taint, preset, "a", {"key": "a"}), Scheduling)
    scheduling.tolerate([toleration, ["a", preset]], texts, by_name.values(), iter(preset))
    scheduling.tolerate(k8s.Toleration(key="a"), core_v1.Toleration(key="a"), pool.tolerations)
    scheduling.tolerate(query, kplus.Node.tainted(query), anything or [])
    scheduling.revoke(query, preset, kinds=["Job"])
    scheduling.tolerate(pool, [pool], sites=["gpu"]).revoke(pool, sites=("head*",))
    Preset("mine", query, kplus.Node.tainted(query), pool)
    TolerationScope(chart, "scope", tolerations=[query, preset], pool=pool)

    scheduling.tolerate(42)  # wrong
    scheduling.tolerate([toleration, None])  # wrong
    scheduling.tolerate({"a", "b"})  # wrong
    scheduling.tolerate(Toleration.builder().key("a"))  # wrong
    scheduling.tolerate(presets.dedicated)  # wrong
    scheduling.tolerate(kplus.NodeLabelQuery.exists("a"))  # wrong
    scheduling.revoke(pool.selector.items())  # wrong
    TolerationScope(chart, "scope", tolerations=[chart])  # wrong


def policies() -> None:
    policy = SchedulingPolicy(chart, "addons", namespaces=["a"], pod_labels={"app": "a"})
    assert_type(policy.tolerate(preset, pool).pin(pool).prefer(pool, weight=1), SchedulingPolicy)

    SchedulingPolicy(chart, "addons")  # wrong
    SchedulingPolicy(chart, "addons", namespaces=["a"], api_version="v1alpha1")  # wrong
    policy.tolerate(preset, kinds=["Job"])  # wrong


def steering() -> None:
    labeled = kplus.Node.labeled(kplus.NodeLabelQuery.exists("a"))
    zones = {"zone": ["a", "b"]}
    assert_type(scheduling.pin(pool, pool, names=["web"]).pin([pool, pool]), Scheduling)
    assert_type(scheduling.prefer(pool, weight=50, kinds=["Job"]), Scheduling)
    assert_type(scheduling.attract(labeled, weight=1).attract(zones), Scheduling)
    scheduling.attract({"disk": "ssd", "zone": ("a", "b")}).attract(pool.selector)
    assert_type(scheduling.attract(pool, override=True).attract("tier in (a,b)"), Scheduling)
    assert_type(
        scheduling.avoid(pool).avoid(labeled, weight=1).avoid("spot", sites=["a"]), Scheduling
    )
    assert_type(scheduling.pin(pool, override=True, sites=["gpu"]), Scheduling)
    assert_type(
        scheduling.spread("zone", kplus.Topology.HOSTNAME, max_skew=2, required=True), Scheduling
    )
    scheduling.add_pod_path("a.io/B", "spec", names=["web"]).add_custom_resources(
        Path("kinds.yaml")
    )
    TolerationScope(chart, "either", pool=[pool, pool])

    scheduling.pin(pool, "db")  # wrong
    scheduling.prefer([pool])  # wrong
    scheduling.prefer(pool, 50)  # wrong
    scheduling.prefer(pool, weight=0.5)  # wrong
    scheduling.avoid([pool])  # wrong
    scheduling.avoid("spot", override=True)  # wrong
    scheduling.prefer(pool, override=True)  # wrong
    scheduling.pin(pool, sites=[0])  # wrong
    scheduling.spread(taint)  # wrong
    scheduling.spread("zone", max_skew="1")  # wrong
    scheduling.spread("zone", sites=["gpu"])  # wrong
    scheduling.add_pod_path("a.io/B", "spec", ["web"])  # wrong
    scheduling.add_custom_resources(["kinds.yaml"])  # wrong
    scheduling.attract({"cores": 8})  # wrong
    scheduling.attract(kplus.NodeLabelQuery.exists("a"))  # wrong
    scheduling.attract(kplus.Node.tainted())  # wrong
    TolerationScope(chart, "scope", pool=["db"])  # wrong


def pools_and_checks(placement: PlacementCheck) -> None:
    pools: list[NodePool] = load_pools(Path("pools.yaml"))
    assert_type(load_pools("pools.yaml")["gpu"], NodePool)
    assert_type(load_pools("pools.yaml")[0], NodePool)
    assert_type(load_pools("pools.yaml")[1:], list[NodePool])
    assert_type(pools[0].pod_fields(), dict[str, Any])
    assert_type(pool.tolerations, Preset)
    assert_type(scheduling.pin(pool).exclude(chart), Scheduling)
    assert_type(check(chart.to_json(), [pool]), Report)
    assert_type(placement.report().findings[0], Finding)
    assert_type(placement.pools_for(chart), list[str])
    NodePool("db", taints=[k8s.Taint(key="a", effect="NoSchedule")])

    NodePool("db", taints=[42])  # wrong
    NodePool("db", labels={"a": 1})  # wrong
    load_pools(42)  # wrong
    _ = load_pools("pools.yaml")[pool]  # wrong
    check([42])  # wrong
    check("dist")  # wrong
    check([], ["db"])  # wrong
    scheduling.pin(preset, pool).prefer(preset).attract(preset).avoid(preset, weight=5)
    scheduling.colocate(chart, topology="zone").separate({"app": ["a", "b"]}).separate(weight=5)
    scheduling.colocate(kplus.Pods.select(chart, "db"), topology=kplus.Topology.ZONE)
    scheduling.assign("node-1").assign(kplus.Node.named("node-1")).tolerate_devices(preset, "a")
    assert_type(Preset("a", nodes=[pool, preset, "a=b", {"a": "b"}]).nodes, tuple[str, ...])
    Preset("a", nodes=42)  # wrong
    scheduling.colocate()  # wrong
    scheduling.colocate(pool)  # wrong
    scheduling.separate(weight="5")  # wrong
    scheduling.assign({"pool": "a"})  # wrong
    scheduling.tolerate_devices("a", kinds=["Job"])  # wrong
    scheduling.pin("db")  # wrong
    scheduling.exclude("web")  # wrong
    Scheduling.of("web")  # wrong
    PlacementCheck(chart, "placement", pools=[preset])  # wrong


def changes(finding: Finding, report: Report, scope: TolerationScope) -> None:
    toleration.key = "b"  # wrong
    toleration.kye = "b"  # wrong
    taint.value = "b"  # wrong
    preset.name = "b"  # wrong
    preset.description = "b"  # wrong
    preset.source = "b"  # wrong
    pool.name = "b"  # wrong
    pool.taints = []  # wrong
    pool.labels = {}  # wrong
    pool.selector = {}  # wrong
    finding.rule = "b"  # wrong
    report.silenced = 0  # wrong
    scope.pool = pool  # wrong


def change_a_field() -> None:
    toleration["key"] = "b"  # wrong


def change_a_preset() -> None:
    preset.append(toleration)  # wrong
