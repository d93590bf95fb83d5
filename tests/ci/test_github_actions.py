"""The recipe's shell steps, run as a runner would on a pull request's merge commit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import manual_runner
import pytest
import yaml
from git_support import ENVIRONMENT, GUIDE, commit, git
from support import ROOT, manifest

RECIPE = ROOT / "examples/github_actions/placement.yaml"
STEPS = yaml.safe_load(RECIPE.read_text())["jobs"]["diff"]["steps"]
NOT_COMPARED = "**cdk8s-tolerations:** nothing was compared. The step that failed says why.\n"

APP = """
import cdk8s
from cdk8s_tolerations import PlacementCheck, load_pools
app = cdk8s.App()
cdk8s.Include(cdk8s.Chart(app, "shop"), "all", url="workloads.yaml")
PlacementCheck(app, "placement", pools=load_pools("pools.yaml"))
app.synth()
"""
POOLS = "pools: [{name: general, labels: {pool: general}}, {name: spot, labels: {pool: spot}}]"
RETIRING = POOLS.replace("{pool: spot}", "{pool: spot}, taints: ['retire:NoExecute']")


def workloads(**pool_by_name):
    return yaml.safe_dump_all(
        manifest(name=name, nodeSelector={"pool": pool}) for name, pool in pool_by_name.items()
    )


PROJECT = {
    "cdk8s.yaml": "app: python main.py",
    "main.py": APP,
    "requirements.txt": "# PYTHONPATH lends the packages, to keep the test quick.",
    "pools.yaml": POOLS,
    "workloads.yaml": workloads(queue="spot", legacy="gone"),
}


class Job(NamedTuple):
    failed_step: str | None
    log: str
    summary: str


def checkout(folder, base, head):
    """What actions/checkout leaves. Main has moved on since the branch left it."""
    origin, workspace = folder / "origin", folder / "work space"
    commit(origin, PROJECT)
    git(origin, "switch", "--quiet", "--create", "change")
    commit(origin, head)
    git(origin, "switch", "--quiet", "main")
    commit(origin, base)
    git(origin, "merge", "--quiet", "--no-ff", "--no-edit", "--strategy-option=theirs", "change")
    depth = STEPS[0]["with"]["fetch-depth"]
    git(folder, "clone", "--quiet", f"--depth={depth}", origin.as_uri(), workspace)
    return workspace


def run_job(folder, *, base, head):
    workspace, summary = checkout(folder, base, head), folder / "summary.md"
    (folder / "runner temp").mkdir()
    tools = [Path(sys.executable).parent, os.environ["PATH"]]
    env = ENVIRONMENT | {
        "PATH": os.pathsep.join(map(str, tools)),
        "PYTHONPATH": os.pathsep.join(sys.path),
        "RUNNER_TEMP": str(folder / "runner temp"),
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    failed_step, log = None, ""
    for step in STEPS:
        is_set_up = "uses" in step or step["name"] == "Install the app"
        if is_set_up or (failed_step and step.get("if") != "${{ !cancelled() }}"):
            continue
        command = ["bash", "-e", "-c", step["run"]]
        done = subprocess.run(
            command, cwd=workspace, env=env, capture_output=True, text=True, check=False
        )
        log += done.stdout + done.stderr
        if done.returncode:
            failed_step = step["name"]
    return Job(failed_step, log, summary.read_text())


def test_actionlint_finds_nothing():
    # actionlint checks the shell steps only where it finds shellcheck.
    if not (shutil.which("actionlint") and shutil.which("shellcheck")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("actionlint or shellcheck is missing: run `make actionlint`")
    subprocess.run(["actionlint", RECIPE], check=True)


def test_no_text_of_the_pull_request_is_pasted_into_a_script():
    assert [step for step in STEPS if "${{" in step.get("run", "")] == []


def test_the_guide_quotes_the_recipe():
    (quoted,) = (text for language, _, text in manual_runner.blocks(GUIDE) if language == "sh")
    assert any(quoted in step.get("run", "") for step in STEPS)


def test_an_old_error_passes_and_the_base_is_main_as_it_is_now(tmp_path):
    base = {"workloads.yaml": workloads(queue="spot", legacy="gone", later="gone")}
    job = run_job(tmp_path, base=base, head={"README.md": "A shop."})
    assert job.failed_step is None, job.log
    assert job.summary == "**cdk8s-tolerations:** 3 workloads: no change.\n"


def test_a_new_error_fails_and_the_summary_tells_of_both_changes(tmp_path):
    head = {
        "pools.yaml": RETIRING,
        "workloads.yaml": workloads(queue="spot", legacy="gone", web="general"),
    }
    job = run_job(tmp_path, base={}, head=head)
    assert job.failed_step == "Compare it with the base", job.log
    assert "`Deployment queue` is evicted from `spot` at once" in job.summary
    assert "`Deployment web` is new" in job.summary
    assert "legacy" not in job.summary
    assert job.log.count("::error ") == 1


@pytest.mark.parametrize(
    ("file", "broken", "cause"),
    [
        ("main.py", "import misspelt", "No module named 'misspelt'"),
        ("pools.yaml", "pools: [", "base failed"),
    ],
)
def test_a_broken_base_never_looks_clean(tmp_path, file, broken, cause):
    job = run_job(tmp_path, base={file: broken}, head={file: "# Mended.\n" + PROJECT[file]})
    assert (job.failed_step, job.summary) == ("Compare it with the base", NOT_COMPARED), job.log
    assert cause in job.log
