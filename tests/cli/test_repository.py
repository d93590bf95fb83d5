"""`check . --nodes .` on a repository as it is."""

import json
import re
from pathlib import Path

import pytest
import yaml
from command_support import POOLS, run, save
from hypothesis import given
from hypothesis import strategies as st
from support import exists, karpenter_pool, kops, manifest, node

from cdk8s_tolerations import SchedulingWarning, TolerationsError, load_pools
from cdk8s_tolerations._cli.terminal import annotation, step_summary

WEB = yaml.safe_dump(manifest())
TEMPLATE = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n"


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("infra/pools.yaml"), POOLS)
    save(Path("apps/web.yaml"), manifest())


in_a_repository = pytest.mark.usefixtures("repository")


def write(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding=encoding)


def check(*flags):
    result = run("check", ".", "--nodes=.", "--format=json", *flags)
    return result, json.loads(result.stdout)


@in_a_repository
def test_the_output_names_each_pool_and_its_file():
    save(Path("k/cluster.yaml"), kops("Cluster", "c"))
    save(Path("k/group.yaml"), kops("InstanceGroup", "g", role="Node"))
    for name in "ab":
        save(Path(f"n/{name}.yaml"), node(f"node-{name}", {"agentpool": name}))
    assert {pool["name"]: pool["file"] for pool in check()[1]["pools"]} == {
        **dict.fromkeys(("general", "db"), "infra/pools.yaml"),
        "g": "k/group.yaml",
        "a": "n/a.yaml",
        "b": "n/b.yaml",
    }
    for output in ("text", "markdown"):
        printed = run("check", ".", "--nodes=.", "--format", output).stdout
        assert "Pools from infra/pools.yaml: general, db\n" in printed


@in_a_repository
def test_charts_are_listed_together_and_their_templates_passed_over():
    for chart in ("one", "two"):
        write(f"{chart}/Chart.yaml", "apiVersion: v2\nname: x\n")
        write(f"{chart}/values.yaml", "spec: {replicas: 1}\npools: [{servers: 4}]\n")
        write(f"{chart}/templates/pod.yaml", TEMPLATE)
    save(Path("rendered/templates/api.yaml"), manifest(name="api"))
    result = run("check", ".", "--nodes=.", "--strict")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.startswith("not judged  Chart one, two\n  Its templates")
    assert "2 workloads" in result.stdout
    assert "such as what `helm template` writes" in run("check", "one").stderr
    write("two/templates/pool.yaml", "kind: NodePool\n{{ end }}")
    assert check()[0].stderr.startswith("warning: two: the chart makes NodePools")


@in_a_repository
def test_what_tools_download_is_not_read():
    for folder in ("node_modules/x", "venv/lib/site-packages", "infra/.terraform"):
        write(f"{folder}/pod.yaml", TEMPLATE)
    assert check()[0].exit_code == 0


@in_a_repository
@pytest.mark.parametrize(
    "glob",
    ["old", "./apps/old/", "apps/old/*", "**/old/**", "*.tmpl.yaml", "apps/**/*.tmpl.yaml"],
)
@pytest.mark.parametrize("command", ["check", "explain", "diff"])
def test_exclude(command, glob):
    write("apps/old/deep/pod.tmpl.yaml", "apiVersion: v1\nkind: [")
    assert run(command, ".", "--nodes=.").exit_code == 2
    result = run(command, ".", "--nodes=.", "--exclude", glob)
    assert (result.exit_code, result.stderr) == (0, "")


@in_a_repository
@pytest.mark.parametrize("glob", ["", ".", "eb.yaml", "app", "*test*"])
def test_exclude_takes_no_part_of_a_name_and_nothing_above_the_folder(tmp_path, glob):
    folder = tmp_path / "apps"
    assert "1 workload" in run("check", folder, "--exclude", glob).stdout


@in_a_repository
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
@pytest.mark.parametrize(
    ("text", "matters"),
    [("apiVersion: [é", True), ('{"pools": [é', True), ("nodePools: [é", True), ("a: [é", False)],
)
def test_a_broken_file_costs_only_itself(text, matters, encoding):
    write("broken.yaml", text, encoding)
    result, output = check()
    assert (output["workloads"], len(output["pools"])) == (1, 2)
    assert (result.exit_code, result.stderr.count("broken.yaml")) == (2 if matters else 0, 1)
    with pytest.raises(TolerationsError) if matters else pytest.warns(SchedulingWarning) as told:
        load_pools(".")
    assert "broken.yaml" in str(told.value if matters else told[0].message)
    assert run("check", "apps", "broken.yaml").exit_code == 2


@in_a_repository
def test_an_invalid_pool_in_a_folder_costs_only_its_file():
    save(Path("template.yaml"), {"pools": [{"name": "x", "labels": {"size": "a b"}}]})
    result, output = check()
    assert (result.exit_code, len(output["pools"]), len(output["unreadable"])) == (2, 2, 1)


@in_a_repository
@pytest.mark.parametrize("flag", [[], ["--nodes"]])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WEB.replace("apiVersion", "apiversion"), 'Did you mean "apiVersion"?'),
        (WEB.replace("kind", "Kind"), '"Kind" is not a field. Did you mean "kind"?'),
        (WEB.replace("kind: Deployment", ""), "has no kind"),
        (WEB.replace("kind: Deployment", "kind:"), "has no kind"),
        (WEB.replace("apiVersion: apps/v1\n", ""), "has no apiVersion"),
        ("metadata: {name: a}\nspec: {}", "has no apiVersion"),
        ("apiVersion: v1\nKind: List\nitems: []", 'Did you mean "kind"?'),
        (WEB + "apiVersion: v1\nkind: Service\n", 'Put "---" before it.'),
        (yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [manifest()]}) * 2, '"---"'),
    ],
)
def test_an_object_that_would_vanish_is_refused(flag, text, message):
    write("bad.yaml", text)
    result = run("check", "apps", "--nodes=infra", *flag, "bad.yaml")
    assert result.exit_code == 2
    assert re.match(rf"error: bad.yaml: line \d+: .*{re.escape(message)}", result.stderr)


@in_a_repository
@pytest.mark.parametrize(
    ("beside", "pool", "warns"),
    [
        ("taints: [a:NoSchedule]", "", True),
        ("selector: {pool: p}", "labels: {pool: q}", True),
        ("taints: &t [a:NoSchedule]", "taints: *t", False),
        ("taints: [&t {key: a, effect: NoSchedule}, b:NoSchedule]", "taints: [*t]", False),
        ("taints: {gpu: &t [a:NoSchedule]}", "taints: *t", False),
        ("selector: &s {a: b}", "labels: {<<: *s, c: d}", False),
    ],
)
def test_keys_beside_the_pools(beside, pool, warns):
    write("infra/pools.yaml", f"{beside}\npools:\n- name: p\n  {pool}\n")
    result, output = check()
    assert (len(output["pools"]), 'stands beside "pools"' in result.stderr) == (1, warns)


@in_a_repository
def test_two_clusters():
    for cluster in ("dev", "prod"):
        save(Path(cluster, "pool.yaml"), karpenter_pool("default"))
    result, output = check("--strict")
    names = [pool["name"] for pool in output["pools"]]
    assert sorted(names) == ["db", "default[dev/pool.yaml]", "default[prod/pool.yaml]", "general"]
    assert (result.exit_code, result.stderr.count("\n")) == (0, 1)
    assert "pass the files of just one" in result.stderr
    assert check("--exclude=dev")[0].stderr == ""


@in_a_repository
@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("dump", '{"a": 1}\n==== START logs for container a of pod b/c ====\n{', "--output-dir"),
        ("api.json", '{"resource": "users"}', "Give the output of `kubectl get nodes -o yaml`"),
        ("kind.yaml", "{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4}", "kubectl get nodes"),
        ("main.tf.json", '{"resource": {}}', "Terraform's own files"),
    ],
)
def test_a_format_that_is_not_read_gets_the_right_advice(name, text, advice):
    write(name, text)
    assert advice in run("check", "apps", "--nodes", name).stderr


@in_a_repository
@pytest.mark.parametrize(("count", "tenth"), [(10, "blanket-toleration"), (11, "2 more warnings")])
def test_the_last_annotation_that_github_shows_counts_the_rest(count, tenth):
    save(
        Path("a\x1b.yaml"), *(manifest(name=f"w{n}", tolerations=[exists()]) for n in range(count))
    )
    printed = run("check", ".", "--format=github").stdout
    assert f"title={tenth}::" in printed.splitlines()[9]
    assert printed.count("file=a\\x1b.yaml") == count


@given(st.sampled_from("xé\N{ROCKET}"), st.integers(0, 9000), st.integers(1, 1800))
def test_an_annotation_keeps_its_fix_within_githubs_limit(letter, rows, fix):
    ending = f"\nfix  {letter * fix}"
    line = annotation("error", "rule", f"Pod web\n{letter * rows}{ending}")
    message = line.split("::")[2].replace("%0A", "\n")
    assert len(message.encode("utf-16-le")) // 2 <= 4096
    assert (message.startswith("Pod web"), message.endswith(ending)) == (True, True)


def test_a_summary_stays_within_githubs_limit():
    summary = step_summary(["é" * 1000] * 600)
    assert len(summary.encode()) <= 2**20
    assert f"summary: {600 - summary.count('é') // 1000}." in summary
