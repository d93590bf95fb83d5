"""How Python's CPU time grows with ten times the input. `growth.py [WORD]` runs some axes only.

An axis takes a size, prepares its input, and returns the work that is timed.
"""

import gc
import sys
import time
import warnings

import cdk8s

from cdk8s_tolerations import NodePool, Scheduling, SchedulingPolicy, check, load_pools

MOST_GROWTH = 15
ROUNDS = 3


def pod(chart, name, tolerations=()):
    made = cdk8s.ApiObject(chart, name, api_version="v1", kind="Pod", metadata={"name": name})
    made.add_json_patch(cdk8s.JsonPatch.add("/spec", {"tolerations": list(tolerations)}))


def chart_of_pods(size):
    chart = cdk8s.Testing.chart()
    for number in range(size):
        pod(chart, f"web-{number}", [{"key": "old", "operator": "Exists"}])
    return chart


def calls_repeated(size):
    chart = chart_of_pods(size)
    scheduling = Scheduling.of(chart)
    pool = NodePool("db", labels={"pool": "db"}, taints=["db:NoSchedule"])

    def work():
        for _ in range(size):
            scheduling.tolerate("batch").revoke("old").pin(pool)
        chart.node.root.synth_yaml()

    return work


def calls_by_name(size):
    chart = chart_of_pods(size)
    scheduling = Scheduling.of(chart)
    pool = NodePool("db", labels={"pool": "db"}, taints=["db:NoSchedule"])

    def work():
        scheduling.revoke("old", names=[f"web-{number}" for number in range(size)])
        for number in range(size):
            scheduling.tolerate(f"key-{number}", kinds=["Pod"], names=[f"default/web-{number}"])
            scheduling.pin(pool, names=[f"web-{number}"])
        chart.node.root.synth_yaml()

    return work


def calls_by_site(size):
    chart = chart_of_pods(size)
    for number in range(size):
        ray = cdk8s.ApiObject(chart, f"ray-{number}", api_version="ray.io/v1", kind="RayCluster")
        group = {"groupName": f"group-{number}", "template": {"spec": {}}}
        ray.add_json_patch(cdk8s.JsonPatch.add("/spec", {"workerGroupSpecs": [group]}))

    def work():
        for number in range(size):
            Scheduling.of(chart).tolerate(f"key-{number}", sites=[f"group-{number}"])
        chart.node.root.synth_yaml()

    return work


def tolerations_added(size):
    chart = cdk8s.Testing.chart()
    pod(chart, "web", [{"key": "team", "value": f"own-{number}"} for number in range(size)])

    def work():
        Scheduling.of(chart).tolerate(
            [f"key-{number}" for number in range(size)],
            [f"team=added-{number}" for number in range(size)],
        ).revoke([f"team=own-{number}" for number in range(0, size, 2)])
        chart.node.root.synth_yaml()

    return work


def workloads(**fields):
    """One that may stay Pending and one that has gaps, so that the findings are worded too."""
    spec = {"containers": [{"name": "web"}], **fields}
    return [
        {"apiVersion": "apps/v1", "kind": kind, "spec": {"template": {"spec": spec}}}
        for kind in ("Deployment", "DaemonSet")
    ]


def node(number, taints=()):
    labels = {"agentpool": "all", "kubernetes.io/hostname": f"node-{number}"}
    metadata = {"name": f"node-{number}", "labels": labels}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"taints": taints}}


def tainted_pools(size):
    pools = [
        NodePool(f"p{number}", labels={"pool": f"p{number}"}, taints=[f"p{number}:NoExecute"])
        for number in range(size)
    ]
    timed = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5}
    return lambda: [check(workloads(tolerations=own), pools) for own in ([], [timed])]


def tolerations_checked(size):
    own = [{"key": f"key-{number}", "operator": "Exists"} for number in range(size)]
    own += [{"key": "team", "value": f"v{number}", "effect": "NoExecute"} for number in range(size)]
    sandbox = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "rc"}}
    sandbox["scheduling"] = {"tolerations": [{"key": "sandbox"}]}
    pools = [NodePool("db", taints=["team=v1:NoExecute", "db:NoSchedule"])]
    return lambda: check([*workloads(tolerations=own, runtimeClassName="rc"), sandbox], pools)


def values_of_in(size):
    values = [f"zone-{number}" for number in range(size)]
    term = [{"key": key, "operator": "In", "values": values} for key in ("pool", "a.io/zone")]
    required = {"nodeSelectorTerms": [{"matchExpressions": term}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}
    pools = [
        NodePool("one", labels={"pool": "zone-1"}),
        NodePool("two", labels={"pool": "zone-2"}, taints=["db:NoSchedule"]),
    ]
    return lambda: [check(workloads(affinity=affinity), pools[start:]) for start in (0, 1)]


def tainted_nodes(size):
    nodes = [node(number, [f"node-{number}:NoSchedule"]) for number in range(size)]
    own = [{"key": "other", "operator": "Exists"}]
    return lambda: check(workloads(tolerations=own), load_pools(nodes))


def terraform(resources):
    """A state. Each resource is a type and its values."""
    listed = [
        {"address": f"{kind}.r{number}", "type": kind, "values": values}
        for number, (kind, values) in enumerate(resources)
    ]
    state = {"format_version": "1.0", "values": {"root_module": {"resources": listed}}}
    return lambda: load_pools(state)


def terraform_groups(size):
    """With no name to select by, each has to be told from the others by its labels."""
    return terraform(
        ("aws_eks_node_group", {"node_group_name_prefix": "web-", "labels": {"team": f"t{number}"}})
        for number in range(size)
    )


def terraform_clusters(size):
    return terraform(
        resource
        for name in (f"c{number}" for number in range(size))
        for resource in (
            ("google_container_cluster", {"name": name, "node_config": []}),
            ("google_container_node_pool", {"name": "gke", "cluster": name}),
            ("azurerm_kubernetes_cluster", {"name": name}),
            (
                "azurerm_kubernetes_cluster_node_pool",
                {"name": "aks", "kubernetes_cluster_id": name},
            ),
        )
    )


def bounds(size):
    """Each pair leaves a narrower range than the one before."""
    pairs = ((("Gt", number), ("Lt", 3 * size - number)) for number in range(size))
    return [(operator, str(bound)) for pair in pairs for operator, bound in pair]


def bounds_in_affinity(size):
    term = [{"key": "a.io/rank", "operator": name, "values": [one]} for name, one in bounds(size)]
    required = {"nodeSelectorTerms": [{"matchExpressions": term}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}
    return lambda: [
        check(workloads(affinity=affinity), [pool])
        for pool in (NodePool("any", requirements=term), NodePool("one", labels={"a.io/rank": "1"}))
    ]


def bounded_tolerations(size):
    return [{"key": "rank", "operator": name, "value": one} for name, one in bounds(size)]


def bounds_checked(size):
    nodes = [node(number, [f"rank={number}:NoExecute"]) for number in range(size)]
    return lambda: check(workloads(tolerations=bounded_tolerations(size)), load_pools(nodes))


def bounds_added(size):
    chart = cdk8s.Testing.chart()
    pod(chart, "web")

    def work():
        Scheduling.of(chart).tolerate(bounded_tolerations(size)[::-1])
        chart.node.root.synth_yaml()

    return work


def fargate_profiles(size):
    """A third each select by a namespace, by a pattern and by a label."""
    profiles, pods = [], []
    for number in range(size):
        name = f"p{number}"
        namespace = (name, f"{name}-*", "shared")[number % 3]
        selector = {"namespace": namespace, "labels": {"app": name} if number % 3 == 2 else {}}
        profiles.append({"fargateProfileName": name, "selectors": [selector]})
        metadata = {"name": name, "namespace": namespace.replace("*", "a"), "labels": {"app": name}}
        spec = {"containers": [{"name": "web"}]}
        pods.append({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    return lambda: check(pods, load_pools(profiles))


def labelled_pods(size, namespace):
    return [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": f"p{n}", "namespace": namespace(n), "labels": {"app": f"a{n}"}},
            "spec": {"containers": [{"name": "app"}]},
        }
        for n in range(size)
    ]


def kyverno_policies(size):
    mutate = {"patchStrategicMerge": {"spec": {"tolerations": [{"key": "a"}]}}}
    policies = [
        {
            "apiVersion": "kyverno.io/v1",
            "kind": "ClusterPolicy",
            "metadata": {"name": f"p{n}"},
            "spec": {"rules": [{"match": {"resources": {"namespaces": [glob]}}, "mutate": mutate}]},
        }
        for n in range(size)
        for glob in (f"team-{n}", f"team-{n}-*")
    ]
    documents = [*policies, *labelled_pods(size, lambda n: f"team-{n}")]
    return lambda: check(documents, [NodePool("general")])


def policies_by_label(size):
    chart, pool = cdk8s.Testing.chart(), NodePool("db", labels={"a": "b"}, taints=["db:NoSchedule"])
    for n in range(size):
        SchedulingPolicy(chart, f"p{n}", namespaces=["a"], pod_labels={"app": f"a{n}"}).pin(pool)
    return chart, pool


def own_policies_checked(size):
    chart, pool = policies_by_label(size)
    documents = [*chart.to_json(), *labelled_pods(size, lambda _: "a")]
    return lambda: check(documents, [pool])


def own_policies_synthesized(size):
    return policies_by_label(size)[0].node.root.synth_yaml


AXES = [
    ("load: Terraform's node groups", terraform_groups, 200),
    ("load: Terraform's clusters", terraform_clusters, 100),
    ("check: Fargate profiles, with a workload for each", fargate_profiles, 100),
    ("check: Gt and Lt on one label", bounds_in_affinity, 30),
    ("check: Gt and Lt tolerations, and taints, of one key", bounds_checked, 100),
    ("synth: Gt and Lt tolerations of one key", bounds_added, 100),
    ("check: pools that each have a taint", tainted_pools, 500),
    ("check: tolerations on one pod", tolerations_checked, 500),
    ("check: values of one In", values_of_in, 5_000),
    ("check: nodes that each have their own taint", tainted_nodes, 500),
    ("check: Kyverno's policies, with a namespace for each", kyverno_policies, 200),
    ("check: our policies, by pod_labels in one namespace", own_policies_checked, 100),
    ("synth: our policies, by pod_labels in one namespace", own_policies_synthesized, 100),
    ("synth: one call repeated on a scope for each workload", calls_repeated, 200),
    ("synth: a call with names= for each workload", calls_by_name, 200),
    ("synth: a call with sites= for each custom resource", calls_by_site, 100),
    ("synth: tolerations on one pod", tolerations_added, 200),
]


def cpu_seconds(axis, size):
    """The least of a few rounds, since noise only adds."""
    seconds = []
    for _ in range(ROUNDS):
        work = axis(size)
        gc.collect()
        gc.freeze()  # or a collection would walk all that earlier rounds left behind
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def main(word=""):
    warnings.filterwarnings("ignore", "The pools are of the clusters")  # one axis has many
    print(f"\ngrowth, in CPU seconds (at most {MOST_GROWTH} times for ten times the input)")
    too_steep = []
    for title, axis, size in AXES:
        if word in title:
            small, large = cpu_seconds(axis, size), cpu_seconds(axis, 10 * size)
            print(
                f"  {title:56}{large / small:5.1f}"
                f"  {large:6.3f} s at {10 * size:,} / {small:6.3f} s at {size:,}",
                flush=True,
            )
            if large / small > MOST_GROWTH:
                too_steep.append(title)
    if too_steep:
        sys.exit(f"too steep: {'; '.join(too_steep)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
