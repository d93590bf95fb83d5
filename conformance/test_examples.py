"""Each example's output applies, and its pods land where `explain` says that they will."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from .cluster import manifests
from .cluster.commands import kubectl, run
from .cluster.control_plane import ControlPlane
from .cluster.daemon_sets import await_daemon_set_controller, chosen_nodes
from .cluster.manifests import name_of
from .cluster.sandbox import Sandbox, fresh_name
from .cluster.scheduler import nodes_that_bind, schedule

HERE = Path(__file__).parent
EXAMPLES = sorted(main.parent for main in HERE.parent.glob("examples/*/main.py"))
EXAMPLES.remove(HERE.parent / "examples/platform")  # it needs Karpenter and two operators
EXAMPLES.remove(HERE.parent / "examples/gitops_addons")  # it needs Flux
COMMAND = str(Path(sys.executable).with_name("cdk8s-tolerations"))
FITS, BLOCKED = OUTCOMES = ("fits", "blocked")


def pools_file(example: Path) -> Path:
    own = example / "pools.yaml"
    return own if own.exists() else HERE / "cases" / f"{example.name}_pools.yaml"


def add_a_node_for_each_pool(sandbox: Sandbox, pools: Path) -> dict[str, str]:
    nodes = {
        pool["name"]: manifests.node(
            fresh_name(pool["name"]),
            labels=pool["labels"],
            taints=map(manifests.taint, pool.get("taints", [])),
        )
        for pool in yaml.safe_load(pools.read_text())["pools"]
    }
    sandbox.add_nodes(nodes.values())
    await_daemon_set_controller(sandbox)
    return {pool: name_of(node) for pool, node in nodes.items()}


def documents_in(folder: Path) -> list[dict]:
    texts = [path.read_text() for path in sorted(folder.glob("*.yaml"))]
    return [document for text in texts for document in yaml.safe_load_all(text) if document]


def namespace_of(document: dict) -> str:
    return document["metadata"].get("namespace", "default")


def pod_spec_in(data: dict) -> dict | None:
    """Found by shape, so as not to lean on the library's own table of kinds."""
    if "containers" in data:
        return data
    inner = (pod_spec_in(value) for value in data.values() if isinstance(value, dict))
    return next(filter(None, inner), None)


@contextmanager
def applied(plane: ControlPlane, folder: Path) -> Iterator[None]:
    existing = set(map(name_of, plane.api.items("Namespace")))
    for namespace in set(map(namespace_of, documents_in(folder))) - existing:
        plane.api.create(manifests.namespace(namespace))
    try:
        kubectl(plane.kubeconfig, "apply", "--validate=strict", "--filename", folder)
        yield
    finally:
        at_once = ("--ignore-not-found", "--force", "--wait=false")
        kubectl(plane.kubeconfig, "delete", *at_once, "--filename", folder)


def explain(folder: Path, pools: Path, workload: str) -> dict[str, str]:
    """The command's word for each pool. Reasons are indented further, and are passed over."""
    arguments = ("explain", folder, "--nodes", pools, "--workload", workload)
    output = run(COMMAND, *arguments, COLUMNS="200", NO_COLOR="1")
    return dict(re.findall(r"^  (\S+) +(.+)$", output, re.MULTILINE))


def test_the_examples_are_found():
    assert len(EXAMPLES) >= 3


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_pods_land_where_explain_says(example, control_plane, sandbox, compare, tmp_path):
    run(sys.executable, example / "main.py", CDK8S_OUTDIR=str(tmp_path))
    workloads = list(filter(pod_spec_in, documents_in(tmp_path)))
    nodes = add_a_node_for_each_pool(sandbox, pools_file(example))

    comparison = compare(f"example {example.name}, workloads against pools")
    with applied(control_plane, tmp_path):
        for workload in workloads:
            name, spec = f"{workload['kind']}/{name_of(workload)}", pod_spec_in(workload)
            said = explain(tmp_path, pools_file(example), name)
            assert said.keys() == nodes.keys(), name
            promised = {nodes[pool] for pool, word in said.items() if word == FITS}

            (possible,) = nodes_that_bind(sandbox, [spec])
            for pool, node in nodes.items():
                server = FITS if node in possible else BLOCKED
                comparison.add({"workload": name, "pool": pool}, server=server, ours=said[pool])
            (landed_on,) = schedule(sandbox, [spec])
            assert landed_on in promised, name
            if workload["kind"] == "DaemonSet":
                chosen = chosen_nodes(control_plane.api, namespace_of(workload))
                assert chosen[name_of(workload)] == promised, name
    comparison.verify(at_least=2 * len(nodes), sides=OUTCOMES)
