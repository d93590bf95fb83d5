"""Pasted fixes that are more than one `tolerate`."""

import re

import cdk8s
import pytest
from constructs_support import raw
from support import exists, manifest, node, pod_spec

from cdk8s_tolerations import NodePool, Scheduling, Toleration, check, load_pools

NOT_READY, COMPUTE = "node.kubernetes.io/not-ready", "eks.amazonaws.com/compute-type"
SOFT = exists(effect="PreferNoSchedule")


def mended(document, pools):
    app = cdk8s.Testing.app()
    chart = cdk8s.Chart(app, "app")
    raw(chart, document, "w")
    (finding,) = check([document], pools).findings
    call = re.search(r"Scheduling\.of\(app\).*\)", finding.message)[0]
    eval(call, {"Scheduling": Scheduling, "Toleration": Toleration, "app": app})
    (after,) = chart.to_json()
    assert check([after], pools).findings == []
    return after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([exists("db"), exists(NOT_READY)], [exists("db"), exists(NOT_READY, "NoSchedule")]),
        ([exists()], [exists("db", "NoSchedule")]),
        ([SOFT, exists(effect="NoSchedule")], [SOFT, exists("db", "NoSchedule")]),
    ],
)
def test_a_narrowed_toleration_keeps_the_workload_on_its_pools(before, after):
    pools = [NodePool("db", taints=["db:NoSchedule"])]
    assert pod_spec(mended(manifest(tolerations=before), pools))["tolerations"] == after


def test_a_daemon_set_avoids_serverless_nodes():
    fargate = node("f", {COMPUTE: "fargate"}, [f"{COMPUTE}=fargate:NoSchedule"])
    pools = load_pools([node("a", {"pool": "a"}), fargate])
    after = mended(manifest("DaemonSet", tolerations=[exists()]), pools)
    assert len(check([after], pools).pools_for("web")) == 1
