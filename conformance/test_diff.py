"""A new taint evicts the running pods that `diff` names, when it says."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest

from .cases.evictions import DELAYS, STEP
from .cases.placements import toleration_near
from .cluster import manifests
from .cluster.commands import kubectl
from .cluster.daemon_sets import await_daemon_set_controller, chosen_nodes
from .cluster.manifests import is_being_deleted, name_of
from .cluster.sandbox import Sandbox, fresh_name, open_sandbox
from .cluster.scheduler import nodes_that_bind
from .cluster.servers import Servers
from .cluster.waiting import wait_until

COMMAND = str(Path(sys.executable).with_name("cdk8s-tolerations"))
WINDOW = max(DELAYS) + STEP
LEASE = "lease=a:NoExecute"
NEW_TAINTS = ("retire:NoExecute", "repair=a:NoExecute", "lease=b:NoExecute")


class Pool(NamedTuple):
    has: list[str]
    gets: list[str]
    """The same words go to `kubectl taint` and to `diff --taint`."""
    closes_late: bool = False
    """Whether its pods were placed before the taints that it has."""


POOLS = {
    "plain": Pool([], ["retire:NoExecute"]),
    "two-taints": Pool([], ["retire:NoExecute", "repair=a:NoExecute"]),
    "only-closed": Pool([], ["retire:NoSchedule"]),
    "hardened": Pool(["repair=a:NoSchedule"], ["repair=a:NoExecute"]),
    "closed-late": Pool(["repair=a:NoSchedule"], ["repair=a:NoExecute"], closes_late=True),
    "leased": Pool([LEASE], ["retire:NoExecute"]),
    "revalued": Pool([LEASE], ["lease=b:NoExecute"]),
    "swapped": Pool([LEASE], ["lease:NoExecute-", "repair=a:NoExecute"]),
}


def pod_spec(rng: Random) -> dict:
    tolerations = [
        toleration_near(rng, manifests.taint(taint))
        for taint in NEW_TAINTS
        for _ in range(rng.choice([0, 1, 1, 1, 2]))
    ]
    for toleration in tolerations:
        if toleration.get("effect") == "NoExecute" and rng.random() < 0.85:
            toleration["tolerationSeconds"] = rng.choice([-STEP, *DELAYS, *DELAYS[1:]])
    rng.shuffle(tolerations)
    # First, so that no shorter toleration lets the old taint evict the pod during the trial.
    lease = manifests.taint(LEASE) | rng.choice([{}, {"tolerationSeconds": 3600}])
    return {"tolerations": [lease, *tolerations]}


def seeded_workloads(rng: Random) -> list[dict]:
    """Whatever the seed, there is one with no toleration, and one for each delay."""
    retire = manifests.taint("retire:NoExecute")
    fixed = [{}, *({"tolerations": [retire | {"tolerationSeconds": each}]} for each in DELAYS)]
    pods = [*fixed, *(pod_spec(rng) for _ in range(35))]
    agents = [*fixed, *(pod_spec(rng) for _ in range(5))]
    return [
        *(workload(manifests.pod, spec) for spec in pods),
        *(workload(manifests.daemon_set, spec) for spec in agents),
    ]


def workload(make: Callable[[str, dict], dict], spec: dict) -> dict:
    """Its container has its name, by which its pods are known."""
    name = fresh_name("workload")
    return make(name, {**spec, "containers": [{"name": name, "image": "example.com/never-pulled"}]})


@pytest.fixture
def heeds_new_taints(control_plane, tmp_path) -> Iterator[None]:
    """In 1.29 the eviction controller needs the node-lifecycle controller's index of pods.

    So a second manager runs both, with more patience for a missing kubelet than a trial takes.
    """
    flags = {
        "kubeconfig": control_plane.kubeconfig,
        "secure-port": 0,
        "leader-elect": "false",
        "kube-api-qps": 2000,
        "kube-api-burst": 4000,
        "controllers": "taint-eviction-controller,node-lifecycle-controller",
        "node-startup-grace-period": "1h",
        "node-monitor-grace-period": "1h",
    }
    with Servers(tmp_path) as servers:
        servers.start("kube-controller-manager", flags)
        with open_sandbox(control_plane.api) as sandbox:
            node = fresh_name("probe")
            sandbox.create(manifests.node(node))
            sandbox.create(manifests.pod("probe", {"nodeName": node}))
            kubectl(control_plane.kubeconfig, "taint", "node", node, "probe:NoExecute")
            servers.wait_until(lambda: is_being_deleted(sandbox.pods()["probe"]), "an eviction")
        yield


def what_diff_says(workloads: list[dict], folder: Path) -> dict[tuple[str, str], int]:
    """The seconds until each workload is evicted from each pool."""
    pools = [{"name": name, "taints": pool.has} for name, pool in POOLS.items()]
    (folder / "pools.json").write_text(json.dumps({"pools": pools}))
    (folder / "app.json").write_text(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": workloads})
    )
    arguments = ["diff", folder / "app.json", "--nodes", folder / "pools.json", "--format", "json"]
    for name, pool in POOLS.items():
        for taint in pool.gets:
            arguments += ["--taint", name, taint]
    # A stranded workload gives exit 1.
    said = subprocess.run([COMMAND, *arguments], stdout=subprocess.PIPE, check=False).stdout
    return {
        (change["name"], evicted["pool"]): evicted["after_seconds"]
        for change in json.loads(said)["changes"]
        for evicted in change["evicted"]
        if POOLS[evicted["pool"]].closes_late or not evicted.get("if_still_there")
    }


def run_everywhere(sandbox: Sandbox, workloads: list[dict]) -> dict[str, dict]:
    """Binds a pod of each workload to every node that takes it, and returns those pods."""
    nodes_that_bind(sandbox, [each["spec"] for each in workloads if each["kind"] == "Pod"])
    for agent in (each for each in workloads if each["kind"] == "DaemonSet"):
        sandbox.create(agent)
    chosen_nodes(sandbox.api, sandbox.namespace)

    def agents_are_bound() -> bool:
        owned = (pod for pod in sandbox.pods().values() if "ownerReferences" in pod["metadata"])
        return all("nodeName" in pod["spec"] for pod in owned)

    wait_until(agents_are_bound, "the scheduler to bind the DaemonSets' pods")
    return {name: pod for name, pod in sandbox.pods().items() if "nodeName" in pod["spec"]}


def taint_and_watch(
    sandbox: Sandbox, kubeconfig: Path, nodes: dict[str, str], running: dict[str, dict]
) -> dict[str, int]:
    """For each pod that is evicted, the seconds since its node was tainted."""
    tainted_at: dict[str, float] = {}
    delays: dict[str, int] = {}

    def look() -> None:
        for name, pod in sandbox.pods().items():
            if name in running and is_being_deleted(pod):
                seconds = time.monotonic() - tainted_at[pod["spec"]["nodeName"]]
                delays.setdefault(name, int(seconds // STEP) * STEP)  # load only makes it late

    for pool, node in nodes.items():
        tainted_at[node] = time.monotonic()
        kubectl(kubeconfig, "taint", "--overwrite", "node", node, *POOLS[pool].gets)
        look()
    end = time.monotonic() + WINDOW
    while time.monotonic() < end:
        time.sleep(0.25)
        look()
    return delays


def when(seconds: int | None) -> str:
    return "stays" if seconds is None or seconds >= WINDOW else f"after {seconds} s"


@pytest.mark.usefixtures("heeds_new_taints")
def test_a_new_taint_evicts_whom_diff_says(control_plane, sandbox, seeded, compare, tmp_path):
    workloads = seeded_workloads(seeded())
    said = what_diff_says(workloads, tmp_path)

    nodes = {pool: fresh_name(pool) for pool in POOLS}
    sandbox.add_nodes(
        manifests.node(
            nodes[name], taints=map(manifests.taint, () if pool.closes_late else pool.has)
        )
        for name, pool in POOLS.items()
    )
    await_daemon_set_controller(sandbox)
    running = run_everywhere(sandbox, workloads)
    for name, pool in POOLS.items():
        if pool.closes_late:
            kubectl(control_plane.kubeconfig, "taint", "node", nodes[name], *pool.has)
    delays = taint_and_watch(sandbox, control_plane.kubeconfig, nodes, running)
    seen = {
        (pod["spec"]["containers"][0]["name"], pod["spec"]["nodeName"]): when(delays.get(name))
        for name, pod in running.items()
    }

    comparison = compare("evictions by a new taint, by diff")
    for each in workloads:
        for pool, node in nodes.items():
            server = seen.get((name_of(each), node))
            comparison.add(
                {"pool": pool, "kind": each["kind"], "spec": each["spec"]},
                server=server or when(None),
                ours=when(said.get((name_of(each), pool))),
                side=server or "never ran there",
            )
    comparison.verify(at_least=300, sides=["never ran there", *map(when, (*DELAYS, None))])
