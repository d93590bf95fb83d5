"""`--app FOLDER` on a project as people keep one: uv, its own environment, and a package."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from command_support import run
from git_support import commit, git, write
from support import ROOT

pytestmark = pytest.mark.xdist_group("uv")

PROJECT = {
    ".gitignore": ".venv\nbase\ndist\nuv.lock\n__pycache__\n",
    "cdk8s.yaml": "language: python\napp: TIER=prod uv run python -m infra.main --chart shop\n",
    "pyproject.toml": f"""
        [project]
        name = "infra"
        version = "1"
        requires-python = ">=3.10"
        dependencies = ["cdk8s-tolerations @ {ROOT.as_uri()}"]

        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"

        [tool.hatch.metadata]
        allow-direct-references = true
    """,
    "src/infra/__init__.py": "",
    "src/infra/main.py": """
import os, sys
import cdk8s
from cdk8s_tolerations import NodePool, PlacementCheck, Scheduling
from .teams import POOL

pools = {one: NodePool(one, labels={"pool": one}, taints=[f"{one}:NoSchedule"]) for one in "ab"}
app = cdk8s.App()
chart = cdk8s.Chart(app, sys.argv[2], namespace=os.environ["TIER"])
web = cdk8s.ApiObject(chart, "web", api_version="v1", kind="Pod", metadata={"name": "web"})
web.add_json_patch(cdk8s.JsonPatch.add("/spec", {"containers": [{"name": "app"}]}))
Scheduling.of(chart).pin(pools[POOL])
PlacementCheck(app, "check", pools=list(pools.values()))
app.synth()
""",
    "src/infra/teams.py": "POOL = 'a'",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Its last commit pins `web` to one pool, and an edit since then to the other."""
    folder = tmp_path_factory.mktemp("uv") / "infra"
    commit(folder, PROJECT)
    write(folder, {"src/infra/teams.py": "POOL = 'b'", "dist/shop.k8s.yaml": "# deployed"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        patch.setenv("UV_PYTHON", sys.executable)
        patch.setenv("UV_NATIVE_TLS", "1")
        patch.setenv("UV_CACHE_DIR", str(folder.parent / "cache"))
        yield folder
    assert [file.read_text() for file in (folder / "dist").iterdir()] == ["# deployed"]


def as_json(*arguments):
    done = run(*arguments, "--format=json")
    assert (done.exit_code, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_check_and_explain_run_its_app_line(project):
    assert as_json("check", "--app", project)["workloads"] == 1
    (web,) = as_json("explain", "--app", project, "--workload", "prod/web")["workloads"]
    assert [pool["outcome"] for pool in web["pools"]] == ["blocked", "fits"]
    assert {one["origin"] for one in web["origins"]} == {"pin() at src/infra/main.py:12"}


@pytest.mark.parametrize("shares_the_environment", [False, True])
@pytest.mark.parametrize("where", ["../base", "base"])
def test_each_app_imports_its_own_checkout(project, monkeypatch, where, shares_the_environment):
    base = project / where
    as_json("check", "--app", project)  # uv installs the package, editable
    git(project, "worktree", "add", "--quiet", "--force", "--detach", base, "HEAD")
    if shares_the_environment:
        monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(project / ".venv"))
        monkeypatch.setenv("UV_NO_SYNC", "1")
    (change,) = as_json("diff", "--app", project, "--base-app", base)["changes"]
    shutil.rmtree(base)
    assert (change["loses"], change["gains"]) == (["a"], ["b"])
