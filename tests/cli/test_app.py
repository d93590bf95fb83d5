"""`--app` and `--base-app`: real cdk8s programs, each in a process of its own."""

import json
import sys
import textwrap

import pytest
from command_support import POOLS, run, save
from support import ROOT, manifest

START = """
import cdk8s
from cdk8s_tolerations import NodePool, PlacementCheck, Scheduling, load_pools

def pod(scope, name, kind="Pod", version="v1", **spec):
    made = cdk8s.ApiObject(scope, name, api_version=version, kind=kind, metadata={"name": name})
    made.add_json_patch(cdk8s.JsonPatch.add("/spec", {"containers": [{"name": "app"}], **spec}))
    return made

general = NodePool("general", labels={"pool": "general"})
db = NodePool("db", labels={"pool": "db"}, taints=["db:NoSchedule"])
app = cdk8s.App(outdir="out")
chart = cdk8s.Chart(app, "shop")
"""
CLUSTERS = """
pod(chart, "stray")
for name, pools in {"dev": [general], "prod": [general, db]}.items():
    cluster = cdk8s.Chart(app, name)
    pod(cluster, "web", **(CHANGE if name == "prod" else {}))
    PlacementCheck(cluster, "check", pools=pools)
app.synth()
"""


def program(folder, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "main.py").write_text(START + textwrap.dedent(text))
    return folder / "main.py"


def as_json(*arguments):
    done = run(*arguments, "--format=json")
    assert done.stderr == ""
    return done.exit_code, json.loads(done.stdout)


def test_the_check_hands_over_all_that_it_knows_and_nothing_is_written(tmp_path):
    save(tmp_path / "pools.yaml", POOLS)
    (tmp_path / "cdk8s.yaml").write_text("app: python src/main.py")
    main = program(
        tmp_path / "src",
        """
        import sys, neighbour
        print("noise"), print("more noise", file=sys.stderr)
        owner, intruder = pod(chart, "owner"), pod(chart, "intruder")
        excused = pod(chart, "excused", tolerations=[{"operator": "Exists"}])
        Scheduling.of(chart).pin(db, names=["owner", "intruder"])
        for kind in ("Widget", "Gadget"):
            pod(chart, kind.lower(), kind, "example.com/v1", nodeSelector={"pool": "db"})
        entry = {"exact": True, "pods": [{"path": "spec"}]}
        Scheduling.of(app).add_custom_resources({"example.com/Widget": entry})
        Scheduling.of(app).add_pod_path("example.com/Gadget", "spec")
        pools = load_pools("pools.yaml")
        check = PlacementCheck(app, "check", pools=pools, ignore=["blanket-toleration"])
        check.reserve("db", owner).ignore(excused, "reserved-pool", reason="It is a backup.")
        if __name__ == "__main__":
            app.synth()
            sys.exit(0)
        """,
    )
    (tmp_path / "src/neighbour.py").touch()
    before = set(tmp_path.rglob("*"))
    code, report = as_json("check", "--app", main)
    assert [(one["name"], one["rule"], one["severity"]) for one in report["findings"]] == [
        ("intruder", "reserved-pool", "error"),
        ("widget", "unschedulable", "error"),
        ("gadget", "unschedulable", "warning"),
    ]
    assert (code, report["silenced"], set(tmp_path.rglob("*"))) == (1, 2, before)
    assert "Scheduling.of(" in report["findings"][1]["message"]
    assert "check" not in report["findings"][0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("raise ValueError('no such tier')", "ValueError: no such tier"),
        ("pod(chart, 'web'); app.synth()", "has no PlacementCheck"),
        ("PlacementCheck(app, 'check')", "ended without a synth"),
        (
            "Scheduling.of(pod(chart, 'web', nodeSelector={'pool': 'a'})).pin(db); app.synth()",
            "cannot be pinned",
        ),
    ],
)
def test_an_app_that_hands_nothing_over_gives_exit_2_and_the_cause(tmp_path, text, cause):
    done = run("check", "--app", program(tmp_path, text))
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "runpy" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "--app=absent.py"], "absent.py is not a file"),
        (["check", "dist", "--app=main.py"], "takes the place of PATH"),
        (["diff", "--app=main.py"], "needs one of --base-app"),
        (["diff", "old", "new", "--nodes=pools.yaml"], "compare it with itself"),
        (["check", "main.py"], "Give it as --app"),
        (["diff", "--nodes=pools.yaml", "--base-app=main.py"], "goes with --app"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(arguments, cause):
    done = run(*arguments)
    assert (done.exit_code, cause in done.stderr) == (2, True)


def test_nodes_serve_an_app_with_no_check_and_synth_yaml_counts_as_a_synth(tmp_path):
    main = program(tmp_path, "pod(chart, 'web'); assert 'web' in app.synth_yaml()")
    _, said = as_json("explain", "--app", main, "--nodes", save(tmp_path / "pools.yaml", POOLS))
    assert [pool["outcome"] for pool in said["workloads"][0]["pools"]] == ["fits", "blocked"]


def test_each_check_has_its_own_pools_and_a_workload_outside_them_is_listed(tmp_path):
    old = program(tmp_path / "old", CLUSTERS.replace("CHANGE", "{}"))
    new = program(tmp_path / "new", CLUSTERS.replace("CHANGE", "{'nodeSelector': db.selector}"))
    _, report = as_json("check", "--app", new)
    assert [(one["check"], one["name"]) for one in report["findings"]] == [("prod/check", "web")]
    assert [(one["check"], one["name"]) for one in report["not_judged"]] == [(None, "stray")]

    code, changes = as_json("diff", "--app", new, "--base-app", old)
    assert [(one["check"], one["loses"]) for one in changes["changes"]] == [
        ("prod/check", ["general"])
    ]
    assert (code, [one["field"] for one in changes["edits"]]) == (1, ["nodeSelector"])

    old.write_text(old.read_text().replace('"check"', '"renamed"'))
    assert as_json("diff", "--app", new, "--base-app", old) == (code, changes)

    for cluster in ("dev", "prod"):
        save(tmp_path / f"dist/0001-{cluster}.k8s.yaml", manifest("Pod"))
    save(tmp_path / "dist/shop.k8s.yaml", manifest("Pod", "stray"))
    again, from_files = as_json("diff", "--app", new, "--base", tmp_path / "dist")
    assert [one["name"] for one in from_files["other_changes"]] == ["stray"]
    assert (again, from_files | {"other_changes": []}) == (code, changes)


def test_what_the_base_flags_leave_out_is_the_apps(tmp_path):
    text = "pod(chart, 'web'); PlacementCheck(app, 'check', pools=[general, db]); app.synth()"
    main = program(tmp_path, text)
    code, changes = as_json("diff", "--app", main, "--taint", "general", "old:NoExecute")
    assert (code, changes["changes"][0]["evicted"][0]["pool"]) == (1, "general")
    open_db = {"pools": [POOLS["pools"][0], {"name": "db", "labels": {"pool": "db"}}]}
    code, changes = as_json("diff", "--app", main, "--base-nodes", save(tmp_path / "p", open_db))
    assert (code, changes["changes"][0]["loses"]) == (0, ["db"])


def test_two_apps_of_one_program_are_both_judged(tmp_path):
    text = """
    for pool in (general, db):
        app = cdk8s.App()
        pod(cdk8s.Chart(app, "shop"), "web")
        PlacementCheck(app, "check", pools=[pool])
        app.synth()
    """
    _, report = as_json("check", "--app", program(tmp_path, text))
    assert (report["workloads"], [one["check"] for one in report["findings"]]) == (
        2,
        ["app2/check"],
    )


def test_a_reservation_or_a_silence_that_an_app_gains_is_a_change(tmp_path):
    text = "web = pod(chart, 'web'); PlacementCheck(app, 'check', pools=[db])MORE; app.synth()"
    more = ".reserve('db', web).ignore(web, 'near-miss', reason='It is known.')"
    old = program(tmp_path / "old", text.replace("MORE", ""))
    new = program(tmp_path / "new", text.replace("MORE", more))
    said = run("diff", "--app", new, "--base-app", old).stdout
    assert "Pool db changes owners from anyone to [shop/web]." in said
    assert "The check adds near-miss in [shop/web] to ignore." in said


def test_explain_names_the_call_behind_each_entry(tmp_path):
    text = """
    web = pod(chart, "web", tolerations=[{"key": "own", "operator": "Exists"}])
    Scheduling.of(chart).pin(db)
    Scheduling.of(web).tolerate("spot")
    PlacementCheck(app, "check", pools=[general, db]).reserve("db", pod(chart, "owner"))
    app.synth()
    """
    main = program(tmp_path, text)
    line = next(n for n, one in enumerate(main.read_text().splitlines(), 1) if ".pin(" in one)
    _, said = as_json("explain", "--app", main, "--workload", "web")
    assert [tuple(one.values()) for one in said["workloads"][0]["origins"]] == [
        ("tolerates own", "its own"),
        ("tolerates spot", f"tolerate() at main.py:{line + 1}"),
        ("tolerates db:NoSchedule", f"pin() at main.py:{line}"),
        ("requires pool=db", f"pin() at main.py:{line}"),
    ]
    _, report = as_json("check", "--app", main)
    assert f"pin() at main.py:{line}" in report["findings"][0]["message"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("language: python", "has no app"),
        ("", "has no app"),
        ("app: echo no such tier >&2; exit 3", "failed with status 3:\n  no such tier"),
        ("app: 'true'", "ended without a synth"),
    ],
)
def test_a_project_that_cannot_be_run_gives_exit_2_and_the_cause(tmp_path, settings, cause):
    (tmp_path / "cdk8s.yaml").write_text(settings)
    done = run("check", "--app", tmp_path)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


def test_an_app_in_another_language_is_judged_from_what_it_writes(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    script = """
    const { App, Chart, ApiObject } = require(process.env.CDK8S);
    const app = new App();
    const spec = { containers: [{ name: "app" }], nodeSelector: { pool: "db" } };
    new ApiObject(new Chart(app, "shop"), "web", { apiVersion: "v1", kind: "Pod", spec });
    app.synth();
    """
    (tmp_path / "main.js").write_text(script)
    (tmp_path / "cdk8s.yaml").write_text(f"app: CDK8S={ROOT}/node_modules/cdk8s node main.js")
    pools = save(tmp_path / "pools.yaml", POOLS)
    code, report = as_json("check", "--app", tmp_path / "cdk8s.yaml", "--nodes", pools)
    (finding,) = report["findings"]
    assert (code, finding["rule"]) == (1, "unschedulable")
    assert (ROOT / finding["file"]).resolve() == tmp_path / "dist/shop.k8s.yaml"
    assert not (tmp_path / "dist").exists()


def test_an_app_that_names_its_output_folder_leaves_it_as_it_was(tmp_path):
    text = "pod(chart, 'web'); PlacementCheck(app, 'check', pools=[db]); app.synth()"
    program(tmp_path, text)
    (tmp_path / "cdk8s.yaml").write_text(f"app: {sys.executable} main.py\noutput: out")
    deployed = save(tmp_path / "out/shop.k8s.yaml", manifest())
    before = deployed.read_bytes(), deployed.stat().st_mtime_ns
    assert as_json("check", "--app", tmp_path)[1]["errors"] == 1
    assert (deployed.read_bytes(), deployed.stat().st_mtime_ns) == before


def test_an_app_line_that_empties_the_output_folder_loses_nothing(tmp_path):
    for state in ("old", "new"):
        save(tmp_path / state / "python-api.yaml", manifest())
        line = "rm -r dist; mkdir $CDK8S_OUTDIR; cp python-api.yaml $CDK8S_OUTDIR"
        (tmp_path / state / "cdk8s.yaml").write_text(f"app: {line}")
        kept = save(tmp_path / state / "dist/charts/notes.txt", "kept")
    flags = ["--base-app", tmp_path / "old", "--nodes", save(tmp_path / "pools.yaml", POOLS)]
    assert as_json("diff", "--app", tmp_path / "new", *flags)[0] == 0
    assert kept.read_text().startswith("kept")
