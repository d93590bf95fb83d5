"""`explain` as JSON, annotations, `--reserve`, and a team's own presets."""

import json
import sys

import pytest
import yaml
from command_support import POOLS, run, save
from support import exists, manifest

HELM = {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "h"}}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    save(tmp_path / "pools.yaml", POOLS)


def test_explain_as_json(tmp_path):
    save(tmp_path / "dist/app.yaml", manifest(nodeSelector={"a.io/b": "c"}), HELM)
    output = json.loads(run("explain", "--nodes=pools.yaml", "--format=json").stdout)
    doubt = "only if a node has a.io/b=c, as nodeSelector wants"
    pools = [
        {"pool": "general", "outcome": "may fit", "reasons": [doubt]},
        {"pool": "db", "outcome": "blocked", "reasons": ["does not tolerate db:NoSchedule"]},
    ]
    head = {"kind": "Deployment", "namespace": None, "name": "web", "site": None}
    assert output["workloads"] == [head | {"pools": pools}]
    assert list(output["not_judged"][0]) == ["kind", "namespace", "name", "reason"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["explain"],
        *(["check", "--strict", "--format", output] for output in ("text", "markdown", "github")),
    ],
)
def test_every_output_tells_what_was_not_judged_and_none_fails_on_it(tmp_path, arguments):
    save(tmp_path / "dist/app.yaml", HELM)
    result = run(*arguments, "--nodes=pools.yaml")
    assert (result.exit_code, "not judged" in result.stdout, "HelmRelease h" in result.stdout) == (
        0,
        True,
        True,
    )


def test_an_annotation_is_one_line_at_its_file(tmp_path):
    save(tmp_path / "a,b::c.yaml", manifest(name="x\n::error::y", nodeSelector={"pool": "db"}))
    first, last = run(
        "check", "a,b::c.yaml", "--nodes=pools.yaml", "--format=github"
    ).stdout.splitlines()
    assert first.startswith(
        "::error file=a%2Cb%3A%3Ac.yaml,line=1,title=unschedulable::Deployment x\\n"
    )
    assert last == "1 workload: 1 error, 0 warnings."


def test_reserve(tmp_path):
    documents = [
        manifest(metadata={"namespace": name}, tolerations=[exists("db")]) for name in "abc"
    ]
    save(tmp_path / "dist/app.yaml", *documents)
    result = run("check", "--nodes=pools.yaml", "--reserve=db=a,kube-system", "--reserve=db=b")
    assert (result.exit_code, result.stdout.count("reserved-pool  Deployment c/web")) == (1, 1)
    assert "1 error" in result.stdout
    result = run("check", "--nodes=pools.yaml", "--reserve=bd=a")
    assert (result.exit_code, 'The pools are "general", "db".' in result.stderr) == (2, True)


def test_a_teams_presets(tmp_path):
    (tmp_path / "team_a.py").write_text(
        "from cdk8s_tolerations import Preset, presets\n"
        "BATCH = Preset('batch', 'on=1', '1e3', description='Can\\nwait: yes')\n"
        "BOTH = BATCH | presets.ARM64\n"
        "_HIDDEN = NONE = Preset('none')\n"
    )
    assert run("presets", "--from=team_a").stdout == "BATCH  Can\\nwait: yes\nBOTH\nNONE\n"
    printed = yaml.safe_load(run("presets", "--from=team_a", "batch").stdout)
    assert printed == {
        "tolerations": [{"key": "on", "operator": "Equal", "value": "1"}, exists("1e3")]
    }
    assert yaml.safe_load(run("presets", "--from=team_a", "NONE").stdout) == {"tolerations": []}


@pytest.mark.parametrize(
    ("module", "text", "cause"),
    [
        ("team_b", "1 / 0", "ZeroDivisionError"),
        ("team_c", "", "has no Preset"),
        ("team_d", None, "No module"),
    ],
)
def test_a_module_that_gives_no_presets(tmp_path, module, text, cause):
    if text is not None:
        (tmp_path / f"{module}.py").write_text(text)
    result = run("presets", "--from", module)
    assert (result.exit_code, cause in result.stderr) == (2, True)
