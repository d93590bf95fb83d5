import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import CDK8S, DATA, ROOT, pod_spec

from cdk8s_tolerations import NodePool, check

pytestmark = pytest.mark.xdist_group("examples")  # the tests share each example's synth

# The workflow is no app. tests/ci runs its steps.
APPS = sorted(
    {path.name for path in (ROOT / "examples").iterdir() if path.is_dir()} - {"github_actions"}
)
SYNTH = (CDK8S, "synth", "--no-check-upgrade")


def run(folder, *command, **variables):
    """As a user with an active environment would."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path} | variables
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)


def synth(folder):
    done = run(folder, *SYNTH, PYTHONWARNINGS="error::UserWarning")
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr.lower()


@pytest.fixture(scope="module")
def synthesized(tmp_path_factory):
    """Gives a copy of an example, after `cdk8s synth`."""

    @functools.cache
    def copy(example):
        folder = tmp_path_factory.mktemp(example) / example
        shutil.copytree(ROOT / "examples" / example, folder, ignore=shutil.ignore_patterns("dist"))
        synth(folder)
        return folder

    return copy


def documents_in(folder):
    texts = [path.read_text() for path in (folder / "dist").iterdir()]
    return [document for text in texts for document in yaml.safe_load_all(text)]


@pytest.mark.parametrize("example", APPS)
def test_every_example_synthesizes_in_its_own_folder(example, synthesized, request):
    if "cdk8s.Helm" in (ROOT / "examples" / example / "main.py").read_text():
        request.getfixturevalue("helm")
    assert documents_in(synthesized(example))


def test_the_real_cdk8s_synth_writes_the_shop(tmp_path):
    shutil.copy(ROOT / "cdk8s.yaml", tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    synth(tmp_path)
    assert (tmp_path / "dist/shop.k8s.yaml").read_text() == (DATA / "shop.k8s.yaml").read_text()


def placements(folder):
    """Each workload's selector, and the keys that it tolerates."""
    specs = {document["metadata"]["name"]: pod_spec(document) for document in documents_in(folder)}
    return {
        name: (
            spec.get("nodeSelector"),
            [toleration.get("key") for toleration in spec["tolerations"]],
        )
        for name, spec in specs.items()
    }


def test_two_charts_share_a_teams_presets(synthesized):
    found = placements(synthesized("team_presets"))
    assert found["billing-invoices"] == (None, ["dedicated", "cloud.google.com/gke-spot"])
    assert found["search-ranker"][1][-1] == "nvidia.com/gpu"
    pools = [
        NodePool("general", labels={"cloud.google.com/gke-spot": "false"}),
        NodePool("batch", labels={"pool": "batch"}, taints=["dedicated=batch:NoSchedule"]),
        NodePool("l4", labels={"gpu": "l4"}, taints=["nvidia.com/gpu:NoSchedule"]),
    ]
    report = check(documents_in(synthesized("team_presets")), pools)
    assert [report.pools_for(name) for name in sorted(found)] == [["batch"], ["l4"]]


@pytest.mark.usefixtures("helm")
def test_a_vendor_chart_moves_to_its_pool_and_loses_its_blanket(synthesized):
    assert placements(synthesized("vendor_chart")) == {
        "metrics-server": ({"pool": "monitoring"}, ["dedicated"]),
        "metrics-migrate": ({"pool": "monitoring"}, ["dedicated"]),
        "metrics-agent": (None, ["dedicated"]),
    }


def test_the_command_applies_the_policy_that_the_synth_wrote(synthesized):
    command = ("cdk8s-tolerations", "explain", "--nodes=pools.yaml", "--format=json")
    (relay,) = json.loads(run(synthesized("gitops_addons"), *command).stdout)["workloads"]
    assert [pool["pool"] for pool in relay["pools"] if pool["outcome"] == "fits"] == ["system"]


def test_the_platform_passes_its_strict_check_and_its_own_tests(synthesized):
    platform = synthesized("platform")
    web, _ = yaml.safe_load_all((platform / "dist/shop.k8s.yaml").read_text())
    affinity = pod_spec(web)["affinity"]["nodeAffinity"]
    (preferred,) = affinity["preferredDuringSchedulingIgnoredDuringExecution"]
    assert preferred["preference"]["matchExpressions"][0]["values"] == ["spot"]
    spreads = [spread["topologyKey"] for spread in pod_spec(web)["topologySpreadConstraints"]]
    assert spreads == ["topology.kubernetes.io/zone", "kubernetes.io/hostname"]

    (agent,) = yaml.safe_load_all((platform / "dist/monitoring.k8s.yaml").read_text())
    affinity = pod_spec(agent)["affinity"]["nodeAffinity"]
    (term,) = affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    assert term["matchExpressions"] == [
        {"key": "eks.amazonaws.com/compute-type", "operator": "NotIn", "values": ["fargate"]}
    ]

    command = run(platform, "cdk8s-tolerations", "check", "--nodes=dist", "--strict")
    assert command.returncode == 0, command.stdout + command.stderr
    tests = run(platform, "pytest")
    assert tests.returncode == 0, tests.stdout


def test_the_platform_keeps_another_team_off_its_gpus(tmp_path):
    shutil.copytree(ROOT / "examples/platform", tmp_path, dirs_exist_ok=True)
    main = tmp_path / "main.py"
    main.write_text(main.read_text().replace("pin(general, spot)", "pin(general, spot, l4)"))
    done = run(tmp_path, *SYNTH)
    assert done.returncode != 0
    assert "error  reserved-pool  Deployment shop/" in done.stderr
