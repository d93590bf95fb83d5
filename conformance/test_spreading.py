"""The API server takes what `spread` writes, and the scheduler spreads the replicas by it."""

import itertools
import json
from collections import Counter

import cdk8s
import pytest

from cdk8s_tolerations import Scheduling

from .cluster import manifests
from .cluster.commands import kubectl
from .cluster.manifests import name_of
from .cluster.sandbox import Sandbox, fresh_name, open_sandbox
from .cluster.scheduler import decided_pods
from .cluster.waiting import wait_until

ZONE = "topology.kubernetes.io/zone"
TOPOLOGIES = ["zone", "hostname", "region", "example.com/rack"]
LABELS = {"app": "web", "tier": "front"}
IS_WEB = {"key": "app", "operator": "In", "values": ["web", "www"]}
SELECTORS = {
    "labels": {"matchLabels": LABELS},
    "expressions": {"matchExpressions": [IS_WEB, {"key": "canary", "operator": "DoesNotExist"}]},
    "both": {"matchLabels": {"tier": "front"}, "matchExpressions": [IS_WEB]},
    "revision": {
        "matchLabels": LABELS,
        "matchExpressions": [{"key": "pod-template-hash", "operator": "NotIn", "values": ["x"]}],
    },
}
OWN = {"maxSkew": 2, "topologyKey": ZONE, "labelSelector": {"matchLabels": LABELS}}


def new_workload(chart: cdk8s.Chart, kind: str, selector: dict, pod_spec: dict) -> Scheduling:
    name = fresh_name("web")
    template = {"metadata": {"labels": LABELS}, "spec": manifests.pod(name, pod_spec)["spec"]}
    spec = {"replicas": 6, "selector": selector, "template": template}
    made = cdk8s.ApiObject(chart, name, api_version="apps/v1", kind=kind)
    made.add_json_patch(cdk8s.JsonPatch.add("/spec", spec))
    return Scheduling.of(made)


@pytest.mark.filterwarnings("ignore:.*whose own constraint is weaker")
def test_the_server_takes_each_spread(control_plane, seeded, compare, tmp_path):
    rng, chart, counts = seeded(), cdk8s.Testing.chart(), []
    kinds = ["Deployment", "StatefulSet", "ReplicaSet"]
    owns = [None, "DoNotSchedule", "ScheduleAnyway"]
    for kind, selector, when in itertools.product(kinds, SELECTORS.values(), owns):
        own = {"topologySpreadConstraints": [{**OWN, "whenUnsatisfiable": when}]} if when else {}
        topologies = rng.sample(TOPOLOGIES, rng.randint(1, 4))
        new_workload(chart, kind, selector, own).spread(
            *topologies, max_skew=rng.choice([1, 3, 2**31 - 1]), required=rng.random() < 0.5
        )
        counts.append(len({*topologies, "zone"} if when else topologies))
    workloads, file = chart.to_json(), tmp_path / "workloads.json"
    file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": workloads}))
    flags = ("--dry-run=server", "--validate=strict", "--output=jsonpath={.spec.template}{'\\n'}")
    stored = kubectl(control_plane.kubeconfig, "create", *flags, "--filename", file).splitlines()

    comparison = compare("spread workloads against the constraints that are stored")
    for workload, count, template in zip(workloads, counts, map(json.loads, stored), strict=True):
        constraints = template["spec"]["topologySpreadConstraints"]
        comparison.add(workload, server=len(constraints), ours=count, side=workload["kind"])
        # A pod is validated anew, after its matchLabelKeys are merged into the selector.
        labels = {**LABELS, "pod-template-hash": "first"}
        control_plane.api.dry_run(manifests.pod(name_of(workload), template["spec"], labels))
    comparison.verify(at_least=36, sides=kinds)


def add_zones(sandbox: Sandbox, *, with_tainted_zone: bool) -> dict[str, str]:
    """Most nodes are in one zone, so a spread by host would be uneven. Returns each one's zone."""
    zones = {fresh_name("node"): zone for zone in "aaaabc"}
    nodes = [manifests.node(name, labels={ZONE: zone}) for name, zone in zones.items()]
    if with_tainted_zone:
        taints = [manifests.taint("gpu:NoSchedule")]
        nodes.append(manifests.node(fresh_name("node"), labels={ZONE: "d"}, taints=taints))
    sandbox.add_nodes(nodes)
    return zones


def replicas_by_zone(sandbox: Sandbox, zones: dict[str, str], workload: dict) -> Counter:
    """The real controllers make the pods. Those that stay Pending count under `None`."""
    space = sandbox.in_new_namespace({})
    space.create(workload)
    wait_until(lambda: len(space.pods()) == 6, "the controllers to make the replicas")
    return Counter(zones.get(pod["spec"].get("nodeName")) for pod in decided_pods(space).values())


@pytest.mark.parametrize("with_tainted_zone", [False, True])
def test_six_replicas_run_as_two_in_each_zone(fuller_api, compare, with_tainted_zone):
    chart = cdk8s.Testing.chart()
    # They prefer zone a, so only the constraint can make them even.
    for kind, selector in itertools.product(["Deployment", "ReplicaSet"], SELECTORS.values()):
        new_workload(chart, kind, selector, {}).attract({ZONE: "a"}, weight=100)
    Scheduling.of(chart).spread("zone", required=True)

    comparison = compare(f"spread replicas over {3 + with_tainted_zone} zones")
    with open_sandbox(fuller_api) as sandbox:
        zones = add_zones(sandbox, with_tainted_zone=with_tainted_zone)
        for workload in chart.to_json():
            found = replicas_by_zone(sandbox, zones, workload)
            comparison.add(workload, server=found, ours=Counter("aabbcc"), side=workload["kind"])
    comparison.verify(at_least=8, sides=["Deployment", "ReplicaSet"])


def test_without_the_taints_policy_a_tainted_zone_leaves_replicas_pending(fuller_api):
    chart = cdk8s.Testing.chart()
    new_workload(chart, "Deployment", SELECTORS["labels"], {}).spread("zone", required=True)
    (workload,) = chart.to_json()
    del workload["spec"]["template"]["spec"]["topologySpreadConstraints"][0]["nodeTaintsPolicy"]
    with open_sandbox(fuller_api) as sandbox:
        zones = add_zones(sandbox, with_tainted_zone=True)
        assert replicas_by_zone(sandbox, zones, workload) == {"a": 1, "b": 1, "c": 1, None: 3}
