"""Workloads and nodes for timing the command."""

import json
import random

import yaml

POOLS = 50
ZONES = ("a", "b", "c")
PENDING_SHARE = 0.01
BROAD_SELECTORS = {
    "anywhere.yaml": {},
    "on-linux.yaml": {"kubernetes.io/os": "linux"},
    "in-a-zone.yaml": {"topology.kubernetes.io/zone": ZONES[0]},
}


def node(number):
    pool, name = f"pool-{number % POOLS}", f"node-{number}"
    labels = {
        "cloud.google.com/gke-nodepool": pool,
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "node.kubernetes.io/instance-type": f"n2-standard-{2 ** (number % 5)}",
        "topology.kubernetes.io/zone": ZONES[number // POOLS % len(ZONES)],
    }
    taints = [{"key": "dedicated", "value": pool, "effect": "NoSchedule"}]
    room = {"cpu": "8", "memory": "32Gi", "pods": "110"}
    conditions = [
        {"type": kind, "status": str(kind == "Ready"), "lastHeartbeatTime": "2026-01-01T00:00:00Z"}
        for kind in ("MemoryPressure", "DiskPressure", "PIDPressure", "Ready")
    ]
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": taints, "unschedulable": number % 997 == 0},
        "status": {"allocatable": dict(room), "capacity": dict(room), "conditions": conditions},
    }


def workload(number, nodes, chance):
    """No two of these select alike."""
    pool, name = f"pool-{chance.randrange(POOLS)}", f"web-{number}"
    tolerations = [
        {"key": f"example.com/{name}", "operator": "Exists"},
        {"key": "repair", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": number},
    ]
    if chance.random() > PENDING_SHARE:
        tolerations.append({"key": "dedicated", "value": pool, "effect": "NoSchedule"})
    avoided = [f"node-{chance.randrange(nodes)}" for _ in range(2)]
    term = [
        {"key": "kubernetes.io/hostname", "operator": "NotIn", "values": avoided},
        {"key": "topology.kubernetes.io/zone", "operator": "In", "values": chance.sample(ZONES, 2)},
    ]
    required = {"nodeSelectorTerms": [{"matchExpressions": term}]}
    requests = {"cpu": f"{100 + number % 900}m", "memory": f"{128 + number % 4000}Mi"}
    spread = {
        "labelSelector": {"matchLabels": {"app": name}},
        "maxSkew": 1,
        "topologyKey": "topology.kubernetes.io/zone",
        "whenUnsatisfiable": "DoNotSchedule",
    }
    spec = {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}},
        "containers": [
            {"name": "web", "image": f"example.com/{name}:1", "resources": {"requests": requests}}
        ],
        "nodeSelector": {"cloud.google.com/gke-nodepool": pool},
        "tolerations": tolerations,
        "topologySpreadConstraints": [spread],
    }
    return deployment(number, spec)


def deployment(number, spec):
    name = f"web-{number}"
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": f"team-{number % 20}"},
        "spec": {
            "replicas": 3,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": spec},
        },
    }


def tolerating(number, selector):
    """Tolerates one pool, and selects all of them, so the other pools' taints keep it off."""
    pool = f"pool-{number % POOLS}"
    spec = {
        "containers": [{"name": "web", "image": f"example.com/web-{number}:1"}],
        "nodeSelector": dict(selector),
        "tolerations": [{"key": "dedicated", "value": pool, "effect": "NoSchedule"}],
    }
    return deployment(number, spec)


def change(documents, nodes):
    """One workload in a hundred moves to the next one's pool, and a pool is retired."""
    specs = [document["spec"]["template"]["spec"] for document in documents]
    for moved, neighbour in zip(specs[::100], specs[1::100], strict=True):
        moved["nodeSelector"] = dict(neighbour["nodeSelector"])
        moved["tolerations"].append(dict(neighbour["tolerations"][-1]))
    for retired in nodes[::POOLS]:
        retired["spec"]["taints"].append({"key": "retire", "effect": "NoExecute"})


def write(folder, workloads, nodes, is_changed=False):
    """Writes workloads.yaml, workloads.json, nodes.yaml and nodes.json."""
    chance = random.Random(1)
    documents = [workload(number, nodes, chance) for number in range(workloads)]
    node_list = as_list([node(number) for number in range(nodes)])
    if is_changed:
        change(documents, node_list["items"])
    folder.mkdir()
    (folder / "workloads.yaml").write_text(yaml.dump_all(documents, Dumper=yaml.CSafeDumper))
    (folder / "workloads.json").write_text(json.dumps(as_list(documents), indent=4))
    (folder / "nodes.yaml").write_text(yaml.dump(node_list, Dumper=yaml.CSafeDumper))
    (folder / "nodes.json").write_text(json.dumps(node_list, indent=4))


def write_tolerating(folder, workloads):
    """Adds a file for each of `BROAD_SELECTORS`."""
    for name, selector in BROAD_SELECTORS.items():
        documents = [tolerating(number, selector) for number in range(workloads)]
        (folder / name).write_text(yaml.dump_all(documents, Dumper=yaml.CSafeDumper))


def as_list(items):
    return {"apiVersion": "v1", "kind": "List", "items": items}
