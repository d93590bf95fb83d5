"""Any `SchedulingWarning` that a test does not expect fails it: see pyproject.toml."""

import inspect
import re
import subprocess
import sys
import warnings

import cdk8s
import pytest
from constructs_support import deployment, raw
from support import exists, manifest

from cdk8s_tolerations import NodePool, Scheduling, SchedulingWarning, TolerationScope

POOL = NodePool("db", labels={"pool": "db"})
WIDGET = manifest(name="widget") | {"apiVersion": "example.com/v1", "kind": "Widget"}
ROLLOUT = manifest(name="rollout") | {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}


def warned(render):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SchedulingWarning)
        render()
    return [warning for warning in caught if warning.category is SchedulingWarning]


@pytest.mark.parametrize(
    ("document", "call", "text"),
    [
        (
            manifest(),
            lambda scheduling: scheduling.tolerate("a", kinds=["Job"]),
            "no pod spec of the kinds Job",
        ),
        (
            manifest(),
            lambda scheduling: scheduling.revoke("a", kinds=["Job"]),
            "reached no pod spec",
        ),
        (manifest("DaemonSet"), lambda scheduling: scheduling.pin(POOL), "passes over DaemonSets"),
        (
            manifest(),
            lambda scheduling: scheduling.revoke("a"),
            "matched nothing in [one/w], [two/w]",
        ),
        (
            manifest(nodeName="n"),
            lambda scheduling: scheduling.pin(POOL),
            "pinned [one/w], [two/w], but nodeName",
        ),
        (
            manifest(tolerations=[exists()]),
            lambda scheduling: scheduling.tolerate(exists("a", "NoExecute", 5)),
            "overruled in [one/w], [two/w], where an earlier entry decides the seconds: "
            "* comes before a:NoExecute for 5 s. Use tolerate(..., override=True)",
        ),
        (
            WIDGET,
            lambda scheduling: scheduling.tolerate("a"),
            'add_pod_path("example.com/Widget", "spec.template.spec")',
        ),
    ],
)
def test_one_warning_a_synth_at_the_line_of_the_call(document, call, text):
    app = cdk8s.Testing.app()
    for name in ("one", "two"):
        raw(cdk8s.Chart(app, name), document, "w")
    call(Scheduling.of(app))
    for render in (app.synth, app.synth_yaml):
        (warning,) = warned(render)
        assert text in str(warning.message)
        assert (warning.filename, warning.lineno) == (__file__, call.__code__.co_firstlineno)


def test_one_call_gives_one_warning_for_all_that_it_left_out():
    chart = cdk8s.Testing.chart()
    raw(chart, manifest(tolerations=[exists()]))
    Scheduling.of(chart).tolerate(exists("a", "NoExecute", 5), exists("b", "NoExecute", 5))
    (warning,) = warned(chart.to_json)
    assert "a:NoExecute for 5 s" in str(warning.message)
    assert "b:NoExecute for 5 s" in str(warning.message)


def test_an_unknown_kind_is_warned_of_once_however_many_calls_meet_it():
    chart = cdk8s.Testing.chart()
    raw(chart, WIDGET)
    Scheduling.of(chart).tolerate("a").tolerate("b")
    assert len(warned(chart.to_json)) == 1


def test_a_scope_warns_at_the_line_that_made_it():
    chart = cdk8s.Testing.chart()
    TolerationScope(chart, "empty", tolerations=["a"])
    line = inspect.currentframe().f_lineno - 1
    (warning,) = warned(chart.to_json)
    assert (warning.filename, warning.lineno) == (__file__, line)
    assert "[test/empty]" in str(warning.message)


def test_seconds_that_a_nearer_scope_or_an_override_decides_give_no_warning():
    chart = cdk8s.Testing.chart()
    Scheduling.of(deployment(chart)).tolerate(exists("near", "NoExecute", 1))
    scheduling = Scheduling.of(chart).tolerate(exists("first", "NoExecute", 1), override=True)
    scheduling.tolerate(exists("near", "NoExecute", 2), exists("first", "NoExecute", 2))
    assert warned(chart.to_json) == []
    scheduling.tolerate(exists("same", "NoExecute", 1)).tolerate(exists("same", "NoExecute", 2))
    assert len(warned(chart.to_json)) == 1


def test_nothing_is_warned_of_in_what_is_excluded():
    chart = cdk8s.Testing.chart()
    deployment(chart)
    Scheduling.of(chart).tolerate("a").exclude(raw(chart, WIDGET))
    assert warned(chart.to_json) == []


def test_an_exclude_that_changes_nothing_warns_at_its_line():
    chart = cdk8s.Testing.chart()
    web, agent, _ = (
        deployment(chart),
        raw(chart, manifest("DaemonSet", "agent")),
        deployment(chart, "b"),
    )
    Scheduling.of(chart.node.root).tolerate("a")
    Scheduling.of(chart).pin(POOL).exclude(web)
    assert warned(chart.node.root.synth) == []
    Scheduling.of(chart).exclude(agent)  # which only the app's call reaches
    line = inspect.currentframe().f_lineno - 1
    (warning,) = warned(chart.node.root.synth)
    assert (warning.filename, warning.lineno) == (__file__, line)
    assert re.match(
        r"exclude\(\) on \[test\] changed nothing.*\[test/agent\]", str(warning.message)
    )


def test_a_chart_rendered_alone_says_nothing_of_scopes_that_reach_beyond_it():
    app = cdk8s.Testing.app()
    alone, other = cdk8s.Chart(app, "alone"), cdk8s.Chart(app, "other")
    cdk8s.Chart(alone, "nested")
    for scope in (app, alone, other):
        Scheduling.of(scope).tolerate("a").revoke("b")
    assert warned(alone.to_json) == []
    assert len(warned(other.to_json)) == 2
    assert len(warned(app.synth)) == 6


def test_an_app_reaches_beyond_even_its_only_chart():
    chart = cdk8s.Testing.chart()
    Scheduling.of(chart.node.root).tolerate("a")
    assert warned(chart.to_json) == []


def test_warnings_reach_standard_error_at_every_synth():
    script = (
        "import cdk8s; from cdk8s_tolerations import Scheduling\n"
        "app = cdk8s.App(); Scheduling.of(cdk8s.Chart(app, 'shop')).tolerate('a')\n"
        "app.synth_yaml(); app.synth_yaml()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stderr.count("<string>:2: SchedulingWarning: tolerate() on [shop]") == 2


@pytest.mark.parametrize(
    ("document", "paths"),
    [
        (WIDGET, ["spec.tempalte.spec", "spec.template.spec", "spec.workers.*"]),
        (ROLLOUT, ["spec.tempalte.spec", "spec.workers.*"]),
    ],
)
def test_each_taught_path_that_is_in_no_object_warns(document, paths):
    chart = cdk8s.Testing.chart()
    raw(chart, document)
    kind = f"{document['apiVersion'].partition('/')[0]}/{document['kind']}"
    for path in paths:
        Scheduling.of(chart).add_pod_path(kind, path)
    caught = warned(chart.to_json)
    first, second = (str(warning.message) for warning in caught)
    assert {warning.filename for warning in caught} == {__file__}
    assert f'no {kind} has "spec.tempalte.spec"' in first
    assert f'no {kind} has "spec.workers.*"' in second


def test_a_line_that_a_loop_repeats_warns_once_and_each_other_line_too():
    chart = cdk8s.Testing.chart()
    for _ in range(3):
        Scheduling.of(chart).tolerate("a")
        Scheduling.of(chart).tolerate("a")
    first, second = warned(chart.to_json)
    assert second.lineno == first.lineno + 1
