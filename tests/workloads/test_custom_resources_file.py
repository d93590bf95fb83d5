"""The custom resources file, which serves the synth, `check` and the command alike."""

import json
import subprocess
import sys

import pytest
import yaml
from click.testing import CliRunner
from scheduling_support import App, custom
from support import DATA, at, exists, nest

from cdk8s_tolerations import NodePool, TolerationsError, check
from cdk8s_tolerations._cli.main import cli
from cdk8s_tolerations._workloads.registry import bundled, is_custom

FILE = DATA / "custom-resources.yaml"
DB = NodePool("db", labels={"pool": "db"}, taints=["db:NoSchedule"])
OWN, NEW = {"tolerations": [exists("own")]}, {"tolerations": [exists("new")]}


def widget(**spec):
    workers = [{"enabled": True}, {"enabled": True, "pod": OWN}, {"pod": OWN}]
    return custom("example.com/v1/Widget", {"workers": workers, **spec})


def edited(document, call, source=FILE):
    app = App(document)
    call(app.of().add_custom_resources(source))
    return app.synth()[0]["spec"]


def test_an_inheriting_site_is_reached_through_what_it_inherits_and_what_is_off_is_left():
    spec = edited(widget(defaults={}), lambda scope: scope.tolerate("new"))
    both = {"tolerations": [exists("own"), exists("new")]}
    assert [worker.get("pod") for worker in spec["workers"]] == [None, both, OWN]
    assert spec["defaults"] == NEW


def test_with_nothing_to_inherit_a_site_gets_its_own_fields():
    spec = edited(widget(), lambda scope: scope.pin(DB))
    assert spec["workers"][0]["pod"] == {"tolerations": DB.tolerations, "nodeSelector": DB.selector}
    assert "defaults" not in spec


def test_a_star_in_inherits_follows_the_sites_own_path():
    row = {"path": "spec.groups.*.roles.*", "inherits": ["spec.groups.*.shared"]}
    groups = [{"shared": {"tolerations": [exists(key)]}, "roles": [{}]} for key in ("db", "other")]
    document = custom("example.com/v1/Widget", {"groups": groups})
    report = check([document], [DB], custom_resources={"example.com/Widget": {"pods": [row]}})
    assert [finding.site for finding in report.findings] == ["spec.groups[1].roles[0]"]


@pytest.mark.parametrize("source", [FILE, str(FILE), yaml.safe_load(FILE.read_text())])
def test_the_check_judges_each_site_that_runs_with_what_it_inherits(source):
    document = widget(defaults={"tolerations": [exists("db")]})
    (finding,) = check([document], [DB], custom_resources=source).findings
    assert (finding.severity, finding.site) == ("error", "spec.workers[1].pod")
    document["spec"]["workers"][1]["size"] = 0
    assert check([document], [DB], custom_resources=source).findings[0].severity == "warning"


def test_an_entry_replaces_the_bundled_one():
    entries = {"ray.io/RayCluster": {"pods": [{"path": "spec.other"}]}}
    ray = custom("ray.io/v1/RayCluster", nest("headGroupSpec.template.spec", {}) | {"other": {}})
    spec = edited(ray, lambda scope: scope.tolerate("new"), entries)
    assert (spec["other"], at(spec, "headGroupSpec.template.spec")) == (NEW, {})


@pytest.mark.parametrize("command", ["check", "explain", "diff"])
def test_the_command_takes_the_file(command, tmp_path):
    (tmp_path / "widget.json").write_text(json.dumps(widget()))
    (tmp_path / "pools.yaml").write_text("pools: [{name: db, taints: ['own:NoSchedule']}]")
    arguments = [command, tmp_path / "widget.json", "--nodes", tmp_path / "pools.yaml"]
    arguments += ["--taint", "db", "gone:NoExecute"] if command == "diff" else []
    taught = CliRunner().invoke(cli, list(map(str, [*arguments, "--custom-resources", FILE])))
    assert "Widget it at spec.workers[" in taught.output
    assert "Widget it at" not in CliRunner().invoke(cli, list(map(str, arguments))).output
    missing = CliRunner().invoke(cli, list(map(str, [*arguments, "--custom-resources", "no.yaml"])))
    assert (missing.exit_code, "no.yaml: cannot be read" in missing.output) == (2, True)


HEAD = "# ours\nexample.com/Widget:\n  pods:\n    - path: spec.a\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "      replica: size\n", r'line 5: .*pods\[0\].replica: .*Did you mean "replicas"'),
        (HEAD + "    - path: spec..b\n", r"line 5: .*pods\[1\].path: .*is not valid. Join"),
        (HEAD + "    - when: {a: b}\n", r'line 5: .*needs "path"'),
        (HEAD + "      when: {a: {b: 1}}\n", r"line 5: .*metrics.enabled: true"),
        (HEAD + "      tolerations: if_sett\n", r'line 5: .*Did you mean "if_set"'),
        (HEAD + "      inherits: [spec.*.b]\n", r'line 4: .*"\*" only where'),
        (HEAD + "      section: spec.b\n", r"line 4: .*does not hold the path"),
        (HEAD + "      replicas: batch.job_pods()\n", r"line 5: .*only a bundled kind"),
        (HEAD + "  exact: 'true'\n", r"line 5: .*without quotes"),
        (HEAD + "      path: spec.b\n", r"line 5: .*written twice"),
        (HEAD + "---\n" + HEAD, r"line 7: example.com/Widget: .*written twice"),
        ("example.com/Widget:\n  pods: os.getcwd()\n", r"line 2: .*only a bundled kind"),
        ("example.com/Widget:\n  pods: []\n", r"line 2: .*lists no pods"),
        ("example.com/Widget:\n", r"line 1: .*Give a mapping"),
        ("\nexample.com/v1/Widget: {pods: [{path: a}]}", r"line 2: .*with no version"),
        ("apps/Deployment: {pods: [{path: a}]}", r"line 1: .*not a custom resource"),
        ('{\n"example.com/Widget":\n\t{"pod": []}}', r'line [23]: .*Did you mean "pods"'),
        ("- example.com/Widget", r"line 1: .*is not a mapping"),
        ("# nothing\n", "describes no kind"),
        ("a: [", "line 2.*cannot be read as YAML"),
    ],
)
def test_a_mistake_gets_its_file_line_and_remedy(text, message, tmp_path):
    (tmp_path / "kinds.yaml").write_text(text)
    with pytest.raises(TolerationsError, match=rf"kinds.yaml: {message}"):
        check([], custom_resources=tmp_path / "kinds.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_the_same(encoding, tmp_path):
    text = f"---\n---\n{FILE.read_text()}---\n"
    (tmp_path / "kinds.yaml").write_text(text, encoding, newline="\r\n")
    expected = check([widget()], [DB], custom_resources=FILE).findings
    assert check([widget()], [DB], custom_resources=tmp_path / "kinds.yaml").findings == expected


def test_a_mistake_in_a_mapping_gets_its_place():
    with pytest.raises(TolerationsError, match=r"^a.io/B.pods\[0\].create: .*true or false"):
        check([], custom_resources={"a.io/B": {"pods": [{"path": "spec", "create": 1}]}})
    with pytest.raises(TolerationsError, match="Give a file's path, or a mapping"):
        check([], custom_resources=[FILE])


def test_only_an_app_with_a_custom_resource_loads_the_data():
    script = (
        "import sys; from cdk8s_tolerations import check\n"
        "for group in sys.argv[1:]:\n"
        "    check([{'apiVersion': f'{group}/v1', 'kind': 'Ingress'}])\n"
        "    print('cdk8s_tolerations._workloads.schema' in sys.modules)"
    )
    command = [sys.executable, "-c", script, "apps", "networking.k8s.io", "example.com"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False", "False", "True"]
    assert all(is_custom(name.partition("/")[0]) for name in bundled())
