"""Output goes into pull requests and logs, so it holds only names and scheduling fields."""

import pytest
from command_support import POOLS, run, save

SECRET = "hunter2"


@pytest.mark.parametrize(
    "text", [f"password: @{SECRET}", f"password: *{SECRET}", f"a: {SECRET}: b", SECRET]
)
@pytest.mark.parametrize("flag", [None, "--nodes", "--custom-resources"])
def test_a_file_that_cannot_be_read_is_not_quoted(tmp_path, text, flag):
    (tmp_path / "bad.yaml").write_text(text)
    save(tmp_path / "good.yaml", {"apiVersion": "v1", "kind": "Namespace"})
    before = [tmp_path / "good.yaml", flag] if flag else []
    result = run("check", *before, tmp_path / "bad.yaml")
    assert "bad.yaml" in result.stderr
    assert SECRET not in result.stdout + result.stderr


@pytest.mark.parametrize(
    "values",
    [
        "password: SECRET\n{{- if .gpu }}\nnodeSelector: {pool: gpu}\n{{- end }}",
        "script: |\n  TOKEN=SECRET\n  echo .spec.nodeName x: y: z",
        "args: [{name: stickyAffinityKey, value: SECRET}]",
        "patch: [{op: add, path: /data/stickyAffinityKey, value: SECRET}]",
    ],
)
def test_diff_shows_no_value_that_only_stands_near_a_scheduling_field(tmp_path, values):
    for state in ("old", "new"):
        helm = {"values": values.replace("SECRET", f"{SECRET}-{state}")}
        kind = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}
        spec = {"source": {"chart": "db", "helm": helm}}
        save(tmp_path / f"{state}.yaml", {**kind, "metadata": {"name": "db"}, "spec": spec})
    save(tmp_path / "pools.yaml", POOLS)
    old, new, pools = (tmp_path / f"{name}.yaml" for name in ("old", "new", "pools"))
    result = run("diff", new, "--base", old, "--nodes", pools)
    assert result.exit_code == 0
    assert SECRET not in result.stdout + result.stderr
