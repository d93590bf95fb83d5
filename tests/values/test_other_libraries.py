"""One value goes, unconverted, into the real packages, and theirs come back."""

import datetime
import importlib

import cdk8s
import cdk8s_plus_34 as kplus
import pytest
from constructs_support import deployment, specs
from kubernetes import client
from lightkube.models import core_v1

from cdk8s_tolerations import (
    NodePool,
    Preset,
    Scheduling,
    Taint,
    TaintEffect,
    Toleration,
    TolerationsError,
)

pytestmark = pytest.mark.xdist_group("imported")  # `cdk8s import` is slow, so one worker runs it

VALUE = Toleration.is_("pool", "db", effect="NoExecute", evict_after=60)
KEYWORDS = {"key": "pool", "operator": "Equal", "value": "db", "effect": "NoExecute"}
WIRE = KEYWORDS | {"tolerationSeconds": 60}
lists = pytest.mark.parametrize("ours", [[VALUE], Preset("db", VALUE)], ids=["list", "preset"])


@lists
@pytest.mark.parametrize("package", ["cdk8s_plus_34", "cdk8s_plus_37"])
def test_cdk8s_plus(package, ours):
    k8s = importlib.import_module(f"{package}.k8s")
    chart = cdk8s.Testing.chart()
    spec = k8s.PodSpec(containers=[k8s.Container(name="app")], tolerations=ours)
    k8s.KubePod(chart, "pod", spec=spec)
    assert chart.to_json()[0]["spec"]["tolerations"] == [WIRE]
    assert Toleration.of(k8s.Toleration(**KEYWORDS, toleration_seconds=60)) == VALUE


@lists
def test_a_json_patch(ours):
    chart = cdk8s.Testing.chart()
    patch = cdk8s.JsonPatch.add("/spec/template/spec/tolerations", ours)
    cdk8s.ApiObject.of(deployment(chart)).add_json_patch(patch)
    assert specs(chart)["web"]["tolerations"] == [WIRE]


@lists
def test_the_kubernetes_client(ours):
    spec = client.V1PodSpec(containers=[], tolerations=ours)
    assert client.ApiClient().sanitize_for_serialization(spec)["tolerations"] == [WIRE]
    assert Toleration.of(client.V1Toleration(**KEYWORDS, toleration_seconds=60)) == VALUE


def test_lightkube():
    assert Toleration.of(core_v1.Toleration(**WIRE)) == VALUE


def test_classes_from_cdk8s_import(imported):
    example, monitoring = imported("com.example"), imported("com.coreos.monitoring")
    chart = cdk8s.Testing.chart()
    example.Widget(chart, "widget", spec=example.WidgetSpec(tolerations=[VALUE]))
    known = monitoring.Prometheus(chart, "known", spec=monitoring.PrometheusSpec(replicas=1))
    Scheduling.of(known).tolerate(example.WidgetSpecTolerations(**KEYWORDS, toleration_seconds=60))
    assert [document["spec"]["tolerations"] for document in chart.to_json()] == [[WIRE], [WIRE]]
    assert Toleration.any(effect=example.WidgetSpecEvicts.NO_SCHEDULE)["effect"] == "NoSchedule"


def test_a_generated_enum_is_written_by_its_wire_name():
    built = Toleration.of({"key": "pool", "effect": kplus.TaintEffect.PREFER_NO_SCHEDULE})
    assert built == {"key": "pool", "effect": "PreferNoSchedule"}


def test_a_cdk8s_duration():
    builder = VALUE.to_builder()
    assert builder.toleration_seconds(cdk8s.Duration.minutes(1.5)).build().toleration_seconds == 90
    with pytest.raises(TolerationsError, match=r"1\.5 seconds"):
        builder.toleration_seconds(cdk8s.Duration.millis(1500))


def test_another_class_with_a_key_and_an_operator_is_not_mistaken_for_a_toleration():
    with pytest.raises(TolerationsError, match="V1NodeSelectorRequirement"):
        Toleration.of(client.V1NodeSelectorRequirement(key="pool", operator="Exists"))


TAINT = Taint.parse("pool=db:NoExecute")
ADDED = datetime.datetime(2026, 1, 31, tzinfo=datetime.timezone.utc)


@pytest.mark.parametrize(
    "given",
    [
        TAINT,
        "pool=db:NoExecute",
        "pool=db:NO_EXECUTE",
        {**TAINT, "effect": "NO_EXECUTE"},
        {**TAINT, "effect": kplus.TaintEffect.NO_EXECUTE},
        {**TAINT, "time_added": None},
        kplus.k8s.Taint(**TAINT, time_added=ADDED),
        client.V1Taint(**TAINT, time_added=ADDED),
        client.V1Taint(**TAINT, time_added=ADDED).to_dict(),
        core_v1.Taint(**TAINT),
    ],
    ids=lambda given: type(given).__name__,
)
def test_a_taint_from_whatever_a_user_holds(given):
    assert (type(Taint.of(given)), Taint.of(given)) == (Taint, TAINT)
    assert NodePool("db", taints=[given]).taints == [TAINT]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (VALUE, 'no field "operator"'),
        (client.V1Toleration(**KEYWORDS), "is not a taint"),
        (NodePool("db"), "Give its .taints"),
        ("pool=db", "has no effect"),
        (42, "42 is not a taint"),
    ],
)
def test_what_is_no_taint(given, message):
    with pytest.raises(TolerationsError, match=message):
        Taint.of(given)


@pytest.mark.parametrize("effect", list(TaintEffect))
def test_into_classes_that_want_enums(imported, effect):
    strict = imported("org.example.strict")
    taints = [Taint(key="a", effect=effect), TAINT]
    tolerations = [Toleration.exists("a", effect=effect), Toleration(key="a"), VALUE]
    their_taints = [taint.into(strict.FleetSpecTaints) for taint in taints]
    their_tolerations = [ours.into(strict.FleetSpecTolerations) for ours in tolerations]
    chart = cdk8s.Testing.chart()
    spec = strict.FleetSpec(taints=their_taints, tolerations=their_tolerations)
    strict.Fleet(chart, "fleet", spec=spec)
    assert chart.to_json()[0]["spec"] == {"taints": taints, "tolerations": tolerations}
    assert list(map(Taint.of, their_taints)) == taints
    assert list(map(Toleration.of, their_tolerations)) == tolerations


@pytest.mark.parametrize("library", [kplus.k8s, core_v1])
def test_into_classes_that_want_text(library):
    assert Toleration.of(VALUE.into(library.Toleration)) == VALUE
    assert TAINT.into(library.Taint) == library.Taint(**TAINT)


def test_into_the_kubernetes_client():
    serialize = client.ApiClient().sanitize_for_serialization
    assert serialize([VALUE.into(client.V1Toleration), TAINT.into(client.V1Taint)]) == [WIRE, TAINT]


def test_into_loses_nothing_in_silence(imported):
    strict = imported("org.example.strict")
    with pytest.raises(TolerationsError, match='FleetSpecTaints has no field "operator"'):
        VALUE.into(strict.FleetSpecTaints)
    with pytest.raises(TolerationsError, match=r'operator="Gt" is not in .* only EQUAL, EXISTS'):
        Toleration(key="sla", operator="Gt", value="9").into(strict.FleetSpecTolerations)
    with pytest.raises(TolerationsError, match='FleetSpecTolerations needs "key"'):
        Toleration.any().into(strict.FleetSpecTolerations)
    with pytest.raises(TolerationsError, match="is not a class"):
        TAINT.into("FleetSpecTaints")


def test_a_query_of_cdk8s_plus_is_sent_to_the_call_that_can_read_it():
    with pytest.raises(TolerationsError, match=r"Give it to Preset or Scheduling\.tolerate"):
        Toleration.of(kplus.NodeTaintQuery.any())


def test_a_preset_takes_cdk8s_pluss_queries():
    query = kplus.NodeTaintQuery.is_("a", "b", effect=kplus.TaintEffect.NO_SCHEDULE)
    node = kplus.Node.tainted(kplus.NodeTaintQuery.exists("c"))
    assert Preset("mine", query) | node == Preset("mine", "a=b:NoSchedule", "c")
