import json
import os
import pty
import subprocess
import sys
from importlib.metadata import version

import pytest
import yaml
from command_support import POOLS, findings, run, save
from markdown_it import MarkdownIt
from support import exists, manifest

from cdk8s_tolerations import presets

BLANKET = manifest(tolerations=[exists()])
PENDING = manifest(nodeSelector={"pool": "db"})


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "pools.yaml", POOLS)


@pytest.mark.parametrize(
    ("document", "flags", "code"),
    [
        (manifest(), ["--strict"], 0),
        ({"apiVersion": "v1", "kind": "ConfigMap"}, [], 0),
        (BLANKET, [], 0),
        (BLANKET, ["--strict"], 1),
        (BLANKET, ["--strict", "--ignore", "blanket-toleration"], 0),
        (PENDING, [], 0),
        (PENDING, ["--nodes", "pools.yaml"], 1),
        (PENDING, ["--nodes", "missing.yaml"], 2),
        (PENDING, ["--ignore", "nope"], 2),
        ({"replicas": 1}, [], 2),
        (None, [], 2),
    ],
)
def test_exit_codes_on_dist_by_default(tmp_path, document, flags, code):
    save(tmp_path / "dist" / "deep" / "app.k8s.yaml", document)
    (tmp_path / "dist" / "notes.txt").write_text("{{ not read")
    result = run("check", *flags)
    assert (result.exit_code, bool(result.stderr)) == (code, code == 2)


def test_the_json_output(tmp_path):
    save(
        tmp_path / "app.yaml",
        {"a": 1},
        PENDING | {"metadata": {"name": "web", "namespace": "shop"}},
    )
    output = json.loads(run("check", "app.yaml", "--nodes=pools.yaml", "--format=json").stdout)
    assert output["findings"][0].pop("message").endswith("to spec.template.spec.tolerations")
    assert output == {
        "workloads": 1,
        "errors": 1,
        "warnings": 0,
        "silenced": 0,
        "unreadable": [],
        "pools": [{"name": name, "file": "pools.yaml"} for name in ("general", "db")],
        "not_judged": [],
        "findings": [
            {
                "rule": "unschedulable",
                "severity": "error",
                "kind": "Deployment",
                "namespace": "shop",
                "name": "web",
                "file": "app.yaml",
                "line": 3,
                "construct_path": None,
                "site": None,
            }
        ],
    }


def test_standard_input_for_manifests_or_nodes(tmp_path):
    (finding,) = findings("-", "--nodes=pools.yaml", stdin=json.dumps(PENDING))
    assert finding["file"] == "<stdin>"
    assert (
        len(findings(save(tmp_path / "a.yaml", PENDING), "--nodes=-", stdin=json.dumps(POOLS))) == 1
    )


def test_a_file_that_is_named_twice_is_read_once(tmp_path):
    app = save(tmp_path / "dist" / "app.yaml", BLANKET)
    assert len(findings("dist", app)) == 1


def test_several_nodes_files_make_one_cluster(tmp_path):
    more = save(tmp_path / "more.yaml", {"pools": [{"name": "db2", "labels": {"pool": "db"}}]})
    app = save(tmp_path / "app.yaml", PENDING)
    assert run("check", app, "--nodes=pools.yaml", "--nodes", more).exit_code == 0
    result = run("check", app, "--nodes=pools.yaml", "--nodes", save(tmp_path / "same.yaml", POOLS))
    assert (result.exit_code, "Two pools are named" in result.stderr) == (2, True)


def test_the_extended_resource_flag(tmp_path):
    save(tmp_path / "gpu.yaml", {"pools": [{"name": "gpu", "taints": ["a.io/gpu:NoSchedule"]}]})
    save(tmp_path / "job.yaml", manifest(containers=[{"resources": {"limits": {"a.io/gpu": 1}}}]))
    assert run("check", "job.yaml", "--nodes=gpu.yaml").exit_code == 1
    assert (
        run("check", "job.yaml", "--nodes=gpu.yaml", "--extended-resource-toleration").exit_code
        == 0
    )


def test_names_stay_text_in_every_format(tmp_path):
    name = "[bold]a[/x] :smile: <b>*b*|```\n# c\x1b[31m"
    app = save(tmp_path / "app.yaml", manifest(name=name, nodeSelector={"pool": name}))
    shown = name.replace("\n", "\\n").replace("\x1b", "\\x1b")
    arguments = (app, "--nodes=pools.yaml")
    for command in ("check", "explain"):
        text = run(command, *arguments).stdout
        assert (shown in text, "\x1b" in text) == (True, False)
    assert findings(*arguments)[0]["name"] == name
    tokens = MarkdownIt().parse(run("check", *arguments, "--format=markdown").stdout)
    assert [token.type for token in tokens if "[bold]" in token.content] == ["fence"]


def on_a_terminal(*arguments, **env):
    controller, terminal = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    with subprocess.Popen([sys.executable, *arguments], stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        output = b""
        with os.fdopen(controller, "rb", buffering=0) as reader:
            try:
                while chunk := reader.read(2**16):
                    output += chunk
            except OSError:  # how Linux says that the other end has closed
                pass
    return output.decode()


def test_colour_only_on_a_terminal_and_not_under_no_color(tmp_path):
    command = ("-m", "cdk8s_tolerations", "check", save(tmp_path / "app.yaml", BLANKET))
    assert "\x1b[" in on_a_terminal(*command)
    assert "\x1b" not in on_a_terminal(*command, NO_COLOR="1")
    assert b"\x1b" not in subprocess.check_output([sys.executable, *command])


def test_a_long_run_shows_progress_only_on_a_terminal(tmp_path):
    impatient = (
        "from cdk8s_tolerations._cli import main, terminal; terminal._PATIENCE = 0; main.main()"
    )
    command = ("-c", impatient, "check", save(tmp_path / "[app].yaml", manifest()))
    assert "Checking" in on_a_terminal(*command)
    assert subprocess.run([sys.executable, *command], capture_output=True, check=True).stderr == b""


def test_help_has_examples_and_version_is_the_packages():
    for command in ([], ["check"], ["explain"], ["presets"]):
        assert "Examples:" in run(*command, "--help").stdout
    assert version("cdk8s-tolerations") in run("--version").stdout


def test_presets_lists_them_all_and_prints_each_as_yaml():
    listing = run("presets").stdout
    assert max(map(len, listing.splitlines())) <= 80
    assert [name for name in presets.__all__ if f"\n{name}" not in f"\n{listing}"] == []
    expected = {name: getattr(presets, name) for name in presets.__all__ if name.isupper()}
    expected |= {"gke-spot": presets.GKE_SPOT, "failover(5)": presets.failover(5)}
    expected |= {"dedicated(no)": presets.dedicated("no")}
    for name, preset in expected.items():
        assert yaml.safe_load(run("presets", name).stdout) == {"tolerations": preset}
    result = run("presets", "NVIDIA")
    assert (result.exit_code, 'Did you mean "NVIDIA_GPU"' in result.stderr) == (2, True)


def in_a_shell(line):
    script = f'cdk8s-tolerations() {{ "$0" -m cdk8s_tolerations "$@"; }}; cdk8s-tolerations {line}'
    command = ["bash", "-c", script, sys.executable]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)


def test_a_pipe_that_is_named_outright_is_read(tmp_path):
    save(tmp_path / "app.yaml", PENDING)
    result = in_a_shell("check <(cat app.yaml) --nodes <(cat pools.yaml)")
    assert (result.returncode, "unschedulable" in result.stdout) == (1, True)


@pytest.mark.parametrize("line", ["check - <&-", "check app.yaml --nodes - <&-"])
def test_closed_standard_input(tmp_path, line):
    save(tmp_path / "app.yaml", manifest())
    result = in_a_shell(line)
    assert result.returncode == 2
    assert result.stderr == "error: <stdin>: is closed. Pipe a file in, or give its path.\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    "line", ["check", "check --format json", "explain --nodes pools.yaml", "presets", "--help"]
)
def test_output_to_a_full_disk(tmp_path, line):
    save(tmp_path / "dist" / "app.yaml", manifest())
    result = in_a_shell(f"{line} >/dev/full")
    assert result.returncode == 2
    assert result.stderr == "error: the output cannot be written: No space left on device.\n"
    assert in_a_shell(f"{line} >/dev/full 2>&1").returncode == 2


def test_pyyaml_without_libyaml_is_one_line_however_many_files(tmp_path):
    save(tmp_path / "dist" / "a.yaml", manifest())
    save(tmp_path / "dist" / "b.yaml", manifest())
    program = (
        "import sys; sys.modules['yaml._yaml'] = None;"  # so that importing it fails
        "from cdk8s_tolerations._cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "check", "--nodes=pools.yaml"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, "built without libyaml" in line) == (2, True)
