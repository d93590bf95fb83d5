"""One pod on an empty node, and replicas that keep apart."""

import pytest
from support import asking, karpenter_on, manifest, message, nest, node, verdict

from cdk8s_tolerations import NodePool, check, load_pools

GPU, HOST, ZONE = "nvidia.com/gpu", "kubernetes.io/hostname", "topology.kubernetes.io/zone"
ERROR = "unschedulable!"
FOUR_CORES = [NodePool("p", allocatable={"cpu": 4, "memory": "1Gi"})]


def sized(name, labels=None, taints=(), **allocatable):
    return node(name, labels, taints) | {"status": {"allocatable": {"cpu": "4", **allocatable}}}


def cores(count, **fields):
    return asking({"cpu": count}, **fields)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"containers": [cores("2"), cores("2000m")]}, ""),
        ({"containers": [cores(2), cores(2.001)]}, ERROR),
        ({"containers": [{"resources": {"limits": {"cpu": 9}, "requests": {"cpu": 1}}}]}, ""),
        ({"containers": [cores(3)], "initContainers": [cores(4)]}, ""),
        ({"containers": [cores(3)], "initContainers": [cores(2, restartPolicy="Always")]}, ERROR),
        ({"initContainers": [cores(1, restartPolicy="Always"), cores(4)]}, ERROR),
        ({"initContainers": [cores(4), cores(1, restartPolicy="Always")]}, ""),
        ({"containers": [asking({"memory": "1024Mi"})]}, ""),
        ({"containers": [asking({"memory": "1.1e9"})]}, ERROR),
        ({"containers": [asking({"ephemeral-storage": "9Ti", GPU: 0})]}, ""),
        ({"resources": {"requests": {"cpu": 5}}}, ERROR),
        ({"containers": [cores(text) for text in ("Gi", ".", "+", "-0", "e3", None, 4)]}, ""),
        ({"containers": [cores("4e000"), cores("1e-100")]}, ERROR),
    ],
)
def test_a_pod_must_fit_one_empty_node(fields, expected):
    assert verdict(manifest(**fields), FOUR_CORES) == expected


@pytest.mark.parametrize(
    "quantity",
    ["2 cores", "1GB", "", "-1", "1\n", "Pi", True, [], "1e999999", "9" * 9999, float("nan")],
)
def test_a_quantity_that_cannot_be_read_is_a_finding(quantity):
    assert "is not a quantity" in message(manifest(containers=[cores(quantity)]), FOUR_CORES)


def test_a_pods_own_limit_is_its_request_for_huge_pages_but_not_for_cpu():
    pools = [NodePool("p", allocatable={"cpu": 4, "hugepages-2Mi": "2Mi"})]
    containers = [asking({"cpu": 1, "hugepages-2Mi": "2Mi"})]
    for limits, expected in (({"cpu": 9}, ""), ({"hugepages-2Mi": "4Mi"}, ERROR)):
        assert (
            verdict(manifest(containers=containers, resources={"limits": limits}), pools)
            == expected
        )


def test_a_gpu_pod_is_judged_against_the_nodes_that_have_one():
    pools = load_pools(
        [
            sized("a", {"agentpool": "cpu"}),
            sized("b", {"agentpool": "gpu"}, ["ml:NoSchedule"], **{GPU: "2"}),
        ]
    )
    assert 'tolerate("ml:NoSchedule"' in message(manifest(containers=[asking({GPU: 1})]), pools)
    for count, fitting in ((2, ["gpu"]), (3, [])):
        job = manifest(containers=[asking({GPU: count})], tolerations=pools[1].tolerations)
        assert check([job], pools).pools_for("web") == fitting
    assert verdict(manifest(containers=[asking({GPU: 1})]), pools[:1]) == "unconfirmed"


def test_a_daemon_set_that_asks_for_a_gpu_has_no_gap_elsewhere():
    pools = [NodePool("gpu", allocatable={GPU: 1}), NodePool("db", taints=["db:NoSchedule"])]
    assert verdict(manifest("DaemonSet", containers=[asking({GPU: 1})]), pools) == ""


def test_an_unknown_resource_is_trusted_only_to_a_pool_that_is_singled_out_and_has_no_rival():
    pools = [NodePool(name, labels={"pool": name, "team": "x"}) for name in ("a", "b")]

    def asks(selector, *others):
        return verdict(
            manifest(containers=[asking({GPU: 1})], nodeSelector=selector), [*pools, *others]
        )

    assert asks({"pool": "a"}) == ""
    assert asks({}) == asks({"team": "x"}) == asks({"kubernetes.io/os": "linux"}) == "unconfirmed"
    assert asks({"pool": "a"}, NodePool("c", taints=[f"{GPU}:NoSchedule"])) == "unconfirmed"


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({"karpenter.sh/nodepool": "p"}, ""),
        ({"type": "virtual-kubelet"}, ""),
        ({"eks.amazonaws.com/nodegroup": "p"}, ERROR),
    ],
)
def test_nodes_that_are_made_to_measure_are_no_limit_on_size(labels, expected):
    assert verdict(manifest(containers=[cores(64)]), load_pools(sized("n", labels))) == expected


OWN = {"matchLabels": {"app": "web"}}


def apart(*keys, **term):
    terms = [{"topologyKey": key, "labelSelector": OWN, **term} for key in keys]
    return nest("affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution", terms)


def spread(key, **fields):
    written = {
        "topologyKey": key,
        "labelSelector": OWN,
        "maxSkew": 1,
        "whenUnsatisfiable": "DoNotSchedule",
    }
    return {"topologySpreadConstraints": [written | fields]}


def replicated(count, fields, kind="StatefulSet", **spec):
    document = manifest(kind, **fields)
    document["spec"] |= {"replicas": count, **spec}
    document["spec"]["template"]["metadata"] = {"labels": {"app": "web"}}
    return document


def most_replicas(fields, pools):
    """`None` if even 20 can run."""
    found = (set(verdict(replicated(n, fields), pools).split()) for n in range(1, 21))
    return next((n for n, rules in enumerate(found) if rules - {"ineffective-constraint"}), None)


def cluster(**labels):
    """Three workers in two zones, and a tainted node in a third."""
    zones = {"a1": "a", "a2": "a", "b1": "b", "c1": "c"}
    return load_pools(
        [
            node(name, {HOST: name, ZONE: zone, **labels}, ["c:NoSchedule"] if zone == "c" else [])
            for name, zone in zones.items()
        ]
    )


def zoned(*zones, **fields):
    return NodePool(
        zones[0], requirements=[{"key": ZONE, "operator": "In", "values": zones}], **fields
    )


def hosts_in(zones):
    return load_pools([node(f"n{n}", {HOST: f"n{n}", ZONE: zone}) for n, zone in enumerate(zones)])


ON_A_CLOUD = cluster(**{"eks.amazonaws.com/nodegroup": "p"})


@pytest.mark.parametrize(
    ("fields", "pools", "most"),
    [
        (apart(HOST), cluster(), 3),
        (apart(HOST, ZONE), cluster(), 2),
        (apart("rack"), cluster(), None),
        (apart(HOST, labelSelector={"matchLabels": {"app": "other"}}), cluster(), None),
        (apart(HOST, namespaces=["other"]), cluster(), None),
        (spread(HOST), cluster(), 3),
        (spread(ZONE, maxSkew=2), cluster(), 4),
        (spread(ZONE, nodeTaintsPolicy="Honor"), cluster(), None),
        (spread(ZONE, nodeTaintsPolicy="Honor", minDomains=3), cluster(), 2),
        (spread(ZONE, whenUnsatisfiable="ScheduleAnyway"), cluster(), None),
        (spread(ZONE) | {"nodeSelector": {ZONE: "a"}}, cluster(), None),
        (spread(ZONE, nodeAffinityPolicy="Ignore") | {"nodeSelector": {ZONE: "a"}}, cluster(), 1),
        (spread("rack"), cluster(), 0),
        (spread(ZONE, labelSelector={}), cluster(), None),
        (spread(ZONE, labelSelector={}, matchLabelKeys=["app"]), cluster(), 2),
        (spread(ZONE, labelSelector={}, matchLabelKeys=["absent"]), cluster(), None),
        (apart(HOST, mismatchLabelKeys=["controller-revision-hash"]), cluster(), None),
        (apart(HOST, matchLabelKeys=["apps.kubernetes.io/pod-index"]), cluster(), None),
        (apart(HOST, namespaceSelector={"matchLabels": {}}), cluster(), 3),
        (apart(HOST) | spread(ZONE), hosts_in("aaaabbbc"), 5),
        (apart(HOST) | spread(ZONE, maxSkew=2), hosts_in("aaaabbbc"), 7),
        (apart(HOST) | spread(ZONE), hosts_in("aaabbcc"), 7),
        (apart(HOST) | spread(ZONE, maxSkew=2, minDomains=3), hosts_in("aaab"), 3),
        (apart(HOST), ON_A_CLOUD, None),
        (apart(ZONE), ON_A_CLOUD, 2),
        (apart(ZONE), cluster(**{"karpenter.sh/nodepool": "p"}), None),
        (apart(HOST), [NodePool("p")], None),
        (apart(HOST), [NodePool("p", max_nodes=2), NodePool("q", max_nodes=3)], 5),
        (apart(HOST, ZONE), [zoned("a", "b", "c")], 3),
        (apart(ZONE) | {"nodeSelector": {ZONE: "a"}}, [zoned("a", "b", "c")], 1),
        (apart(ZONE) | {"nodeSelector": {ZONE: "a"}}, [NodePool("open")], 1),
        (apart(ZONE), [zoned("a", "b"), NodePool("open")], None),
        (spread(ZONE), [zoned("a", "b"), zoned("c", taints=["c:NoSchedule"])], 2),
        (spread(ZONE), [zoned("a", "b"), NodePool("open", taints=["c:NoSchedule"])], None),
        (spread("karpenter.sh/capacity-type"), load_pools(karpenter_on("EC2NodeClass", "p")), None),
    ],
)
def test_how_many_replicas_run(fields, pools, most):
    assert most_replicas(fields, pools) == most


@pytest.mark.parametrize(
    ("fields", "strategy", "expected"),
    [
        (apart(HOST), None, "too-few-nodes"),
        (apart(HOST), {"rollingUpdate": {"maxUnavailable": 0}}, "too-few-nodes"),
        (apart(HOST), {"rollingUpdate": {"maxUnavailable": 1}}, ""),
        (apart(HOST), {"rollingUpdate": {"maxUnavailable": "34%"}}, ""),
        (apart(HOST), {"type": "Recreate"}, ""),
        (apart(HOST, matchLabelKeys=["pod-template-hash"]), None, ""),
    ],
)
def test_a_rollout_needs_room_for_one_more(fields, strategy, expected):
    assert verdict(replicated(3, fields, "Deployment", strategy=strategy), cluster()) == expected


def test_a_spread_over_uneven_zones_is_named_beside_the_anti_affinity():
    text = message(replicated(4, apart(HOST) | spread(ZONE)), hosts_in("aaab"))
    assert "Only 3 of its 4" in text
    assert f"allows 1 more than the smallest {ZONE} holds" in text


@pytest.mark.parametrize(("keys", "expected"), [([], "too-few-nodes"), (["pod-template-hash"], "")])
def test_a_first_new_pod_has_room_where_only_the_old_pods_spread_left_a_host_free(keys, expected):
    fields = apart(HOST) | spread(ZONE, matchLabelKeys=keys)
    assert verdict(replicated(3, fields, "Deployment"), hosts_in("aaab")) == expected
