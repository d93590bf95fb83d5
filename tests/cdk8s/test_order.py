"""The order of the list, the rule for repeats, and `revoke`, `exclude` and `kinds`."""

import cdk8s
import pytest
import strategies
from constructs import Construct
from constructs_support import keys, raw, specs
from hypothesis import given, settings
from hypothesis import strategies as st
from support import exists, manifest

from cdk8s_tolerations import PlacementCheck, Scheduling, SchedulingWarning, Toleration
from cdk8s_tolerations._podspec.merge import Wanted, merge
from cdk8s_tolerations._values.normalized import NormalizedToleration


def scopes(*own):
    """A chart, and the scheduling of that chart, of a scope in it and of a workload in that."""
    chart = cdk8s.Testing.chart()
    middle = Construct(chart, "middle")
    web = raw(middle, manifest(tolerations=list(own)))
    return chart, *map(Scheduling.of, (chart, middle, web))


def test_overrides_then_the_workloads_own_then_the_rest_nearest_first():
    chart, outer, middle, inner = scopes(exists("own-z"), exists("own-a"))
    outer.tolerate("outer-1").tolerate("outer-first", override=True).tolerate("outer-2")
    inner.tolerate("inner").tolerate("inner-first", override=True)
    middle.tolerate("middle")
    assert keys(chart)["web"] == [
        *("inner-first", "outer-first", "own-z", "own-a", "inner", "middle", "outer-1", "outer-2")
    ]


def test_own_entries_stay_as_written_and_ours_are_left_out_when_covered():
    own = [{"key": "pool", "value": "db", "effect": ""}, exists("a"), exists("a"), {"value": True}]
    chart, outer, _, inner = scopes(*own)
    outer.tolerate("pool=db:NoSchedule", "a=1", "b=1", "c")
    inner.tolerate("b", "c=1")
    assert specs(chart)["web"]["tolerations"] == [*own, *map(Toleration.parse, ["b", "c=1", "c"])]


def test_an_entry_that_looks_like_a_default_is_kept_and_no_default_is_written():
    deliberate = exists("node.kubernetes.io/unreachable", "NoExecute", 300)
    chart, outer, _, _ = scopes(deliberate)
    outer.tolerate(exists("a", "NoExecute") | {"toleration_seconds": 60})
    PlacementCheck(chart, "placement")
    assert specs(chart)["web"]["tolerations"] == [deliberate, exists("a", "NoExecute", 60)]


def test_an_override_replaces_the_entry_that_it_repeats_and_no_other():
    chart, outer, _, _ = scopes(exists("a", "NoExecute", 300), exists("a"), exists("b"))
    outer.tolerate(exists("a", "NoExecute", 5), override=True)
    assert specs(chart)["web"]["tolerations"] == [
        exists("a", "NoExecute", 5),
        exists("a"),
        exists("b"),
    ]


def test_revoke_takes_own_and_outer_entries_but_not_those_of_its_scope_or_an_inner_one():
    chart, outer, middle, inner = scopes(exists("own"), exists("kept"))
    outer.tolerate("outer").tolerate("outer-first", override=True)
    middle.tolerate("same").revoke("own", "outer", "outer-first", "same", "inner")
    inner.tolerate("inner")
    with pytest.warns(SchedulingWarning, match="matched nothing .* for (same|inner)") as caught:
        assert keys(chart)["web"] == ["kept", "inner", "same"]
    assert len(caught) == 2


@pytest.mark.filterwarnings("ignore:revoke.* leaves")
@pytest.mark.parametrize(
    ("item", "left"),
    [
        (Toleration.any(), [2, 3, 4]),
        (Toleration.any(effect="NoSchedule"), [0, 2, 3, 4]),
        ("a", [0, 1, 3, 4]),
        ("a=1", [0, 1, 2]),
        ("a=1:NoSchedule", [0, 1, 2, 4]),
    ],
)
def test_what_a_revoke_matches(item, left):
    own = [exists(), exists(effect="NoSchedule"), exists("a", "NoExecute", 5)]
    own += [{"key": "a", "value": "1", "effect": "NoSchedule"}, {"key": "a", "value": "1"}]
    chart, outer, _, _ = scopes(*own)
    outer.revoke(item)
    assert specs(chart)["web"]["tolerations"] == [own[index] for index in left]


def test_an_invalid_entry_covers_nothing_but_can_be_revoked_or_overridden():
    invalid = [exists(key, "NoSchedule", 0) for key in "abc"]
    chart, outer, _, _ = scopes(*invalid)
    outer.revoke("a").tolerate("b:NoSchedule", override=True).tolerate("c:NoSchedule")
    expected = [exists("b", "NoSchedule"), invalid[2], exists("c", "NoSchedule")]
    assert specs(chart)["web"]["tolerations"] == expected


def test_a_revoked_entry_covers_nothing_and_an_emptied_list_goes():
    chart, outer, _, _ = scopes(exists())
    outer.revoke(Toleration.any())
    assert "tolerations" not in specs(chart)["web"]
    outer.tolerate("a")
    assert keys(chart)["web"] == ["a"]


def test_kinds_and_exclude_narrow_only_their_own_scope():
    app = cdk8s.Testing.app()
    chart = cdk8s.Chart(app, "shop")
    applied = Construct(chart, "applied")
    raw(applied, manifest("Job", "old"))
    raw(chart, manifest("Job", "new"))
    raw(chart, manifest("Deployment", "web"))
    Scheduling.of(chart).tolerate("jobs", kinds=["Job"]).exclude(applied).tolerate("all")
    Scheduling.of(app).tolerate("app")
    assert keys(chart) == {"old": ["app"], "new": ["jobs", "all", "app"], "web": ["all", "app"]}


@pytest.mark.parametrize(
    ("kind", "nearest"),
    [("Deployments", "Deployment"), ("Rollout", "argoproj.io/Rollout"), ("job", "Job")],
)
def test_a_kind_that_holds_no_pod_spec_fails_the_synth(kind, nearest):
    chart, outer, _, _ = scopes()
    outer.tolerate("a", kinds=[kind])
    with pytest.raises(RuntimeError, match=rf'test_order.py:\d+ .*"{kind}".*mean "{nearest}"'):
        chart.to_json()


lists = st.lists(strategies.tolerations(), max_size=5)


@given(lists, lists)
def test_merging_keeps_the_own_list_tolerates_the_union_and_is_idempotent(own, added):
    changes = [Wanted(None, toleration) for toleration in added]
    once = merge(own, changes).tolerations
    assert once[: len(own)] == own
    assert merge(once, changes).tolerations == once
    for taint in strategies.EVERY_TAINT[::5]:
        assert any(Toleration.of(entry).tolerates(taint) for entry in once) == any(
            toleration.tolerates(taint) for toleration in own + added
        )


@settings(max_examples=400)
@given(lists, st.lists(strategies.tolerations(), max_size=12))
def test_the_first_entry_that_covers_an_addition_is_found_as_by_a_plain_scan(own, added):
    expected, overruled = list(own), []
    for toleration in added:
        normalized = NormalizedToleration.of(toleration)
        earlier = map(NormalizedToleration.of, expected)
        cover = next((entry for entry in earlier if entry.covers(normalized)), None)
        if cover is None:
            expected.append(toleration)
        elif cover.seconds != normalized.seconds:
            overruled.append(cover)
    merged = merge(own, [Wanted(None, toleration) for toleration in added])
    assert merged.tolerations == expected
    assert set(overruled) <= {cover for _, cover in merged.overruled}


def test_a_line_that_runs_again_with_other_arguments_is_another_call():
    chart, outer, _, _ = scopes(exists("own"))
    for item, override in [("a", False), ("a", False), ("b", False), ("b", True)]:
        outer.tolerate(item, override=override)
    assert keys(chart)["web"] == ["b", "own", "a"]
