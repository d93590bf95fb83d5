"""A `SchedulingPolicy` gives a new pod what the same calls would give it at synth."""

import time
import warnings
from statistics import median

import cdk8s
import pytest

from cdk8s_tolerations import NodePool, Scheduling, SchedulingPolicy, check, presets
from cdk8s_tolerations._check.report import workloads_of

from .cases import policies as cases
from .cluster import manifests
from .cluster.control_plane import is_at_least_1_34
from .cluster.daemon_sets import await_daemon_set_controller, chosen_nodes
from .cluster.manifests import name_of
from .cluster.sandbox import Sandbox, fresh_name, open_sandbox
from .cluster.scheduler import decided_pods
from .cluster.waiting import wait_until

pytestmark = pytest.mark.skipif(not is_at_least_1_34(), reason="it needs Kubernetes 1.34")

SYSTEM = NodePool("system", labels={"pool": "system"}, taints=["system:NoSchedule"])
KINDS = ("MutatingAdmissionPolicyBinding", "MutatingAdmissionPolicy")


@pytest.fixture(autouse=True)
def no_policy_is_left(api):
    yield
    for kind in KINDS:
        api.delete_all(kind)


def install(sandbox: Sandbox, calls: list[tuple], pod_labels: dict | None = None) -> list[dict]:
    """Returns once the policy acts on pods, and on DaemonSets if it is to."""
    chart = cdk8s.Chart(cdk8s.Testing.app(), "policies", namespace=sandbox.namespace)
    policy = SchedulingPolicy(
        chart,
        "policy",
        namespaces=[sandbox.namespace],
        pod_labels=pod_labels,
        api_version="v1beta1",
    )
    for verb, arguments, keywords in calls:
        getattr(policy, verb)(*arguments, **keywords)
    probes = [manifests.pod("probe", {}, pod_labels)]
    if any(verb == "tolerate" for verb, _, _ in calls):
        probes.append(manifests.daemon_set("probe", {}))
        probes[1]["spec"]["template"]["metadata"]["labels"] |= pod_labels or {}

    def admitted() -> list[dict]:
        return [sandbox.api.dry_run(probe, sandbox.namespace)["spec"] for probe in probes]

    def acts() -> bool:
        return all(old != new for old, new in zip(before, admitted(), strict=True))

    before = admitted()
    stored = [sandbox.api.create(document) for document in chart.to_json()]
    wait_until(acts, "the policy to act")
    return stored


def admitted(sandbox: Sandbox, spec: dict, labels: dict | None = None, **metadata) -> dict:
    pod = manifests.pod("pod", spec, labels)
    pod["metadata"] |= metadata
    return sandbox.api.dry_run(pod, sandbox.namespace)["spec"]


def at_synth(calls: list[tuple], spec: dict) -> dict:
    """What `Scheduling` gives, less the labels of a pin that the pod keeps its own choice of."""
    chart, own = cdk8s.Testing.chart(), cases.selected_keys(spec)
    made = cdk8s.ApiObject(chart, "pod", api_version="v1", kind="Pod")
    made.add_json_patch(cdk8s.JsonPatch.add("/spec", spec))
    scheduling = Scheduling.of(chart)
    for verb, arguments, keywords in calls:
        if verb != "pin":
            getattr(scheduling, verb)(*arguments, **keywords)
            continue
        scheduling.tolerate(arguments)
        rests = [
            {key: pool.selector[key] for key in pool.selector.keys() - own} for pool in arguments
        ]
        shared = own & {key for pool in arguments for key in pool.selector}
        selects_nothing = not cases.meaning(spec)["selected"]
        if shared <= {cases.OS, cases.ARCH} and all(rests) and not selects_nothing:
            scheduling.pin([NodePool(f"rest-{n}", labels=rest) for n, rest in enumerate(rests)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of seconds that the pod's own toleration decides
        return chart.to_json()[0]["spec"]


def test_admission_gives_what_the_same_calls_give_at_synth(sandbox, seeded, compare):
    rng, outside = seeded(), sandbox.in_new_namespace({})
    law, judged = compare("pods at admission against at synth"), compare("the same, by the check")
    for calls in cases.programs(rng):
        space = sandbox.in_new_namespace({})
        stored = install(space, calls)
        for spec in (cases.pod_spec(rng) for _ in range(30)):
            once, plain = admitted(space, spec), admitted(outside, spec)
            expected = cases.meaning(admitted(outside, at_synth(calls, spec)))
            side = "changed" if cases.meaning(plain) != expected else "as it was"
            law.add((calls, spec), server=cases.meaning(once), ours=expected, side=side)
            assert admitted(space, once) == once, (calls, spec)  # a second run adds nothing
            own = iter(once["tolerations"])
            assert all(entry in own for entry in plain["tolerations"]), (calls, spec)

            pod = manifests.pod("pod", spec)
            pod["metadata"]["namespace"] = space.namespace
            (workload,) = workloads_of(check([*stored, pod]))
            ours = cases.meaning(admitted(outside, workload.placement.pod.site.spec))
            judged.add((calls, spec), server=cases.meaning(once), ours=ours, side=side)
    law.verify(at_least=300, sides=["changed"])
    judged.verify(at_least=300, sides=["changed"])


def test_only_pods_with_its_labels_in_its_namespaces_change(sandbox):
    labels, outside = {"example.com/app": "true"}, sandbox.in_new_namespace({})
    plain = admitted(sandbox, {})
    install(sandbox, [("tolerate", ["all"], {}), ("pin", [SYSTEM], {})], labels)
    assert admitted(sandbox, {}, labels)["nodeSelector"] == SYSTEM.selector
    assert admitted(sandbox, {}) == admitted(outside, {}, labels) == plain
    agent = sandbox.api.dry_run(manifests.daemon_set("agent", {}), sandbox.namespace)
    assert "tolerations" not in agent["spec"]["template"]["spec"]


def test_a_pod_that_has_its_node_is_only_given_tolerations(sandbox):
    calls = [("tolerate", ["all"], {}), ("pin", [SYSTEM, cases.TIER], {}), ("prefer", [SYSTEM], {})]
    install(sandbox, calls)
    owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "uid": "1"}
    mirror = {"kubernetes.io/config.mirror": "1"}
    for spec in (
        admitted(sandbox, {"nodeName": "node"}),
        admitted(sandbox, {"nodeName": "node"}, annotations=mirror),
        admitted(sandbox, {}, ownerReferences=[owner]),
    ):
        assert [entry["key"] for entry in spec["tolerations"]][2:] == ["all"]
        assert spec.keys().isdisjoint({"nodeSelector", "affinity"})


def test_workloads_that_no_synth_saw_land_where_the_policy_says(fuller_api):
    with open_sandbox(fuller_api) as sandbox:
        system = manifests.node(
            fresh_name("system"),
            labels=SYSTEM.labels,
            taints=[manifests.taint("system:NoSchedule")],
        )
        sandbox.add_nodes([system, manifests.node(fresh_name("general"))])
        await_daemon_set_controller(sandbox)
        try:
            install(
                sandbox, [("tolerate", [SYSTEM, presets.failover(60)], {}), ("pin", [SYSTEM], {})]
            )
            agent = sandbox.create(manifests.daemon_set("agent", {}))
            assert chosen_nodes(fuller_api, sandbox.namespace)["agent"] == set(sandbox.node_names)
            sandbox.create(manifests.deployment("addon", {}, replicas=3))

            def nodes_of_addon() -> list[str | None]:
                pods = decided_pods(sandbox)
                return [pods[name]["spec"].get("nodeName") for name in pods if "addon" in name]

            wait_until(lambda: len(nodes_of_addon()) == 3, "the Deployment's pods")
            assert nodes_of_addon() == [name_of(system)] * 3
            again = fuller_api.replace(manifests.daemon_set("agent", {}), sandbox.namespace)
            assert again["spec"] == agent["spec"]
            assert again["metadata"]["generation"] == agent["metadata"]["generation"]
        finally:
            for kind in KINDS:
                fuller_api.delete_all(kind)


def test_the_most_tolerations_stay_within_the_servers_budget(sandbox):
    many = [f"key-{number}" for number in range(98)]
    install(sandbox, [("tolerate", [many, presets.failover(60)], {})])
    own = [{"key": f"own-{number}", "operator": "Exists"} for number in range(100)]
    assert len(admitted(sandbox, {"tolerations": own})["tolerations"]) == 202


def test_the_cost_of_a_pods_admission_is_measured(sandbox, capsys):
    """It prints the figure, and fails on no timing."""
    outside = sandbox.in_new_namespace({})
    install(sandbox, [("tolerate", [presets.failover(60)], {}), ("pin", [SYSTEM], {})])
    seconds = {sandbox: [], outside: []}
    for _ in range(200):
        for space, times in seconds.items():
            start = time.perf_counter()
            created = space.create(manifests.pod(fresh_name("pod"), {"schedulerName": "none"}))
            times.append(time.perf_counter() - start)
            assert ("nodeSelector" in created["spec"]) == (space is sandbox)
    with_policy, without = (median(times) * 1000 for times in seconds.values())
    with capsys.disabled():
        print(f"\na pod takes {with_policy:.2f} ms with a policy and {without:.2f} ms with none")


def test_a_daemon_set_changes_only_when_it_is_made_or_its_template_changes(sandbox):
    def tolerations(daemon_set):
        return daemon_set["spec"]["template"]["spec"].get("tolerations")

    older = sandbox.create(manifests.daemon_set("older", {"nodeSelector": {"nowhere": "yes"}}))
    install(sandbox, [("tolerate", ["all"], {})])
    annotated = manifests.daemon_set("older", {"nodeSelector": {"nowhere": "yes"}})
    annotated["metadata"]["annotations"] = {"note": "restarts nothing"}
    after = sandbox.api.replace(annotated, sandbox.namespace)
    assert (after["spec"], after["metadata"]["generation"]) == (older["spec"], 1)
    edited = manifests.daemon_set("older", {"nodeSelector": {"nowhere": "else"}})
    wanted = [{"key": "all", "operator": "Exists"}]
    assert tolerations(sandbox.api.replace(edited, sandbox.namespace)) == wanted
    made = sandbox.api.dry_run(manifests.daemon_set("newer", {}), sandbox.namespace)
    assert tolerations(made) == wanted


def test_the_server_takes_a_pin_to_the_most_pools(sandbox):
    pools = [NodePool(f"p{n}", labels={f"pool-{n}": "yes"}) for n in range(100)]
    install(sandbox, [("pin", pools, {})])
    (required,) = admitted(sandbox, {})["affinity"]["nodeAffinity"].values()
    assert len(required["nodeSelectorTerms"]) == 100


@pytest.mark.parametrize("preset", [presets.GKE_SPOT, presets.ARM64, presets.CONTROL_PLANE])
def test_a_policy_takes_a_preset_that_has_nodes(sandbox, preset):
    calls = [("pin", [preset], {}), ("prefer", [presets.AKS_SPOT], {})]
    outside = sandbox.in_new_namespace({})
    install(sandbox, calls)
    chart = cdk8s.Testing.chart()
    pod = cdk8s.ApiObject(chart, "pod", api_version="v1", kind="Pod")
    pod.add_json_patch(cdk8s.JsonPatch.add("/spec", manifests.pod("pod", {})["spec"]))
    Scheduling.of(pod).pin(preset).prefer(presets.AKS_SPOT)
    ours, expected = admitted(sandbox, {}), admitted(outside, chart.to_json()[0]["spec"])
    assert sorted(ours.pop("tolerations"), key=str) == sorted(expected.pop("tolerations"), key=str)
    assert ours == expected
