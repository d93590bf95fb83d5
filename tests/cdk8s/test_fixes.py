"""A pasted fix clears its finding, and leaves every other workload where it was."""

import random
import re
from collections import Counter

import cdk8s
import pytest
from constructs_support import raw
from support import affinity, exists, manifest, message

from cdk8s_tolerations import NodePool, PlacementCheck, Scheduling, Toleration

POOLS = [
    NodePool("general", labels={"pool": "general"}),
    NodePool("gpu", labels={"pool": "gpu"}, taints=["gpu=a:NoSchedule", "hot:NoExecute"]),
    NodePool("batch", labels={"pool": "batch"}, taints=["batch:NoSchedule"]),
]
FAULTS = [
    {},
    {"nodeSelector": {"pool": "gpu"}},
    {"nodeSelector": {"pool": "batch"}, "runtimeClassName": "unseen"},
    {"affinity": affinity([("pool", "In", "general", "batch")])},
    {"tolerations": [exists()]},
    {"tolerations": [exists("gpu"), exists("hot", "NoExecute", 5)]},
]
# Namesakes in other namespaces and of other kinds, and a name that is also a glob.
OBJECTS = [
    (kind, namespace, name)
    for kind in ("Deployment", "DaemonSet")
    for namespace in (None, "shop")
    for name in ("app", "app-2", "app*")
]


def test_by_property():
    chance, pasted = random.Random(1), Counter()
    for _ in range(40):
        app = cdk8s.Testing.app()
        chart, workloads = cdk8s.Chart(app, "app"), []
        for number, (kind, namespace, name) in enumerate(chance.sample(OBJECTS, 6)):
            metadata = {"namespace": namespace} if namespace else {}
            document = manifest(kind, name, metadata, **chance.choice(FAULTS))
            workloads.append(raw(chart, document, f"w{number}"))
        placement = PlacementCheck(app, "placement", pools=POOLS)
        before = placement.report()
        finding = chance.choice(before.findings)
        call = re.search(r"Scheduling\.of\(app\).*\)", finding.message)[0]
        eval(call, {"Scheduling": Scheduling, "Toleration": Toleration, "app": app})
        after = placement.report()
        left = {
            (other_finding.rule, other_finding.construct_path) for other_finding in after.findings
        }
        assert (finding.rule, finding.construct_path) not in left, finding
        for other in workloads:
            if other.node.path != finding.construct_path:
                assert after.pools_for(other) == before.pools_for(other), finding
        pasted[finding.rule] += 1
    assert len(pasted) == 6, pasted


@pytest.mark.parametrize("written", ["gpus", "gup", "GPU", "gp"])
def test_a_slip_is_mended_towards_the_pool_that_it_meant(written):
    fix = message(manifest(nodeSelector={"pool": written}), POOLS).rpartition("\n")[2]
    assert 'set nodeSelector pool=gpu, then Scheduling.of(app).tolerate("gpu=a:NoSchedule"' in fix


@pytest.mark.parametrize(
    ("written", "real"),
    [
        ("cpu", "gpu"),
        ("g5.xlarge", "c5.xlarge"),
        ("zone-a", "zone-b"),
        ("pool-1", "pool-2"),
        ("m6g", "m6gd"),
        ("a", "b"),
    ],
)
def test_another_meaning_is_no_slip(written, real):
    fix = message(manifest(nodeSelector={"pool": written}), [NodePool("p", labels={"pool": real})])
    assert fix.endswith(f"add a pool that has pool={written}, or correct nodeSelector")


def test_a_fix_leaves_a_namesake_of_another_cluster_alone():
    app = cdk8s.Testing.app()
    dev, prod = cdk8s.Chart(app, "dev"), cdk8s.Chart(app, "prod")
    for chart in (dev, prod):
        raw(chart, manifest())
    placement = PlacementCheck(dev, "placement", pools=POOLS[2:])
    (finding,) = placement.report().findings
    eval(re.search(r"Scheduling\.of.*", finding.message)[0], {"Scheduling": Scheduling, "app": app})
    assert placement.report().findings == []
    assert prod.to_json() == [manifest()]
