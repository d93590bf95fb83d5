"""The bridge leans on how cdk8s calls its own methods. These tests hold it to that."""

import itertools
import os
import subprocess
import sys

import cdk8s
import cdk8s_plus_34 as kplus
import jsii
import pytest
import yaml
from constructs import IValidation
from constructs_support import deployment, keys, raw, specs, written
from support import exists, manifest, nest, pod_spec

from cdk8s_tolerations import NodePool, PlacementCheck, Scheduling

BY_OBJECT = cdk8s.YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE
every_layout = pytest.mark.parametrize("layout", cdk8s.YamlOutputType)


@jsii.implements(cdk8s.IAnyProducer)
class Producer:
    def __init__(self, produce):
        self._produce = produce

    def produce(self):
        return self._produce()


@jsii.implements(IValidation)
class Validation:
    def __init__(self, action):
        self._action = action

    def validate(self):
        self._action()
        return []


class OverridingPod(cdk8s.ApiObject):
    def __init__(self, scope):
        super().__init__(scope, "pod", api_version="v1", kind="Pod", metadata={"name": "pod"})

    def to_json(self):
        return super().to_json() | {"spec": {"containers": []}}


def tangled_app(folder, layout, tolerate):
    """Nested and dependent charts, with objects whose rendering has side effects."""
    app = cdk8s.App(outdir=str(folder), yaml_output_type=layout, record_construct_metadata=True)
    first, second = cdk8s.Chart(app, "first"), cdk8s.Chart(app, "second")
    nested = cdk8s.Chart(first, "nested")
    workloads = [deployment(first, "a"), deployment(first, "b", spread=True)]
    workloads += [deployment(second, "c"), deployment(nested, "d", spread=True)]
    workloads[0].node.add_dependency(workloads[1], workloads[2])
    renders = itertools.count()
    for workload in workloads:
        workload.metadata.add("lazy", cdk8s.Lazy.any(Producer(lambda: next(renders))))
    tolerate(app, workloads)
    return app


def with_plus(_app, workloads):
    for workload in workloads:
        workload.scheduling.tolerate(kplus.Node.tainted(kplus.NodeTaintQuery.exists("new")))


def with_ours(app, _workloads):
    Scheduling.of(app).tolerate("new")


@every_layout
def test_every_layout_writes_what_cdk8s_plus_would_so_each_object_is_rendered_once(
    layout, tmp_path
):
    for tolerate in (with_plus, with_ours):
        tangled_app(tmp_path / tolerate.__name__, layout, tolerate).synth()
    ours = written(tmp_path / "with_ours")
    assert ours == written(tmp_path / "with_plus")
    assert "".join(ours.values()).count("key: new") == 4


def test_the_other_ways_to_render(tmp_path):
    layout = cdk8s.YamlOutputType.FILE_PER_CHART
    plus, ours = (tangled_app(tmp_path, layout, tolerate) for tolerate in (with_plus, with_ours))
    assert ours.synth_yaml() == plus.synth_yaml()
    for theirs, mine in zip(plus.charts, ours.charts, strict=True):
        assert mine.to_json() == theirs.to_json()
        assert cdk8s.Testing.synth(mine) == cdk8s.Testing.synth(theirs)


@every_layout
def test_a_failed_synth_writes_no_file_and_a_later_one_works(layout, tmp_path):
    app = cdk8s.App(outdir=str(tmp_path), yaml_output_type=layout)
    deployment(cdk8s.Chart(app, "a"))
    last = cdk8s.Chart(app, "z")
    raw(last, manifest(name="one", tolerations={}))
    raw(last, manifest(name="two", tolerations="all"))
    Scheduling.of(app).tolerate("new")
    with pytest.raises(RuntimeError, match=r"(?s)2 faults.*\[z/one\].*not a list.*\[z/two\]"):
        app.synth()
    assert written(tmp_path) == {}
    app.node.try_remove_child("z")
    app.synth()
    assert "key: new" in "".join(written(tmp_path).values())


@every_layout
def test_a_chart_and_a_workload_made_by_a_validation(layout, tmp_path):
    app = cdk8s.App(outdir=str(tmp_path), yaml_output_type=layout)
    Scheduling.of(app).tolerate("new")
    late = Validation(
        lambda: app.node.try_find_child("late") or deployment(cdk8s.Chart(app, "late"))
    )
    app.node.add_validation(late)
    app.synth()
    assert "key: new" in "".join(written(tmp_path).values())


@every_layout
def test_validations_run_as_often_as_without_us_and_may_read_the_charts(layout, tmp_path):
    def seen_by_a_validation(tolerate):
        app, seen = tangled_app(tmp_path, layout, tolerate), []
        app.node.add_validation(Validation(lambda: seen.append(len(app.charts))))
        app.synth()
        app.synth_yaml()
        return seen

    assert seen_by_a_validation(with_ours) == seen_by_a_validation(with_plus) != []


def test_nothing_lingers_after_a_synth(tmp_path):
    app = cdk8s.App(outdir=str(tmp_path), yaml_output_type=BY_OBJECT)
    chart = cdk8s.Chart(app, "shop")
    web = deployment(chart)
    Scheduling.of(app).tolerate("one")
    app.synth()
    Scheduling.of(app).tolerate("two")
    assert keys(chart) == {"web": ["one", "two"]}
    assert "tolerations" not in pod_spec(cdk8s.ApiObject.of(web).to_json())


@every_layout
def test_an_object_that_overrides_to_json(layout, tmp_path):
    app = cdk8s.App(outdir=str(tmp_path), yaml_output_type=layout)
    pod = OverridingPod(cdk8s.Chart(app, "shop"))
    Scheduling.of(app).tolerate("new")
    if layout == BY_OBJECT:
        with pytest.raises(RuntimeError, match=r"\[shop/pod\] An edit cannot reach the output"):
            app.synth()
        assert written(tmp_path) == {}
        deployment(pod.chart)
        Scheduling.of(app).exclude(pod)
    app.synth()
    assert "".join(written(tmp_path).values()).count("key: new") == 1


def test_a_chart_that_overrides_to_json_may_prepare_and_amend():
    class Amending(cdk8s.Chart):
        def to_json(self):
            self.node.try_find_child("web") or deployment(self)
            return [*super().to_json(), {"kind": "Extra"}]

    app = cdk8s.Testing.app()
    Scheduling.of(Amending(app, "shop")).tolerate("new")
    web, extra = yaml.safe_load_all(app.synth_yaml())
    assert (pod_spec(web)["tolerations"], extra) == ([exists("new")], {"kind": "Extra"})


def test_a_chart_that_renders_its_objects_by_itself_fails_the_synth():
    class Bypassing(cdk8s.Chart):
        def to_json(self):
            return [child.to_json() for child in self.api_objects]

    app = cdk8s.Testing.app()
    raw(Bypassing(app, "shop"), manifest())
    Scheduling.of(app).tolerate("new")
    with pytest.raises(RuntimeError, match="cannot reach the output"):
        app.synth_yaml()


def test_an_unfinished_workload_in_another_chart_is_not_rendered():
    app = cdk8s.Testing.app()
    done = cdk8s.Chart(app, "done")
    deployment(done)
    kplus.Deployment(cdk8s.Chart(app, "unfinished"), "empty")
    Scheduling.of(app).tolerate("new")
    assert keys(done) == {"web": ["new"]}


def test_an_object_made_while_its_chart_is_rendered_is_left_out_as_cdk8s_leaves_it():
    def documents(tolerate):
        chart = cdk8s.Testing.chart()
        web = deployment(chart)
        web.metadata.add("lazy", cdk8s.Lazy.any(Producer(lambda: deployment(chart, "late").name)))
        tolerate(chart, [web])
        return chart.to_json()

    (ours,) = documents(with_ours)
    assert [ours] == documents(with_plus)


def after_questions(questions, build):
    """The YAML of an app that was asked about before `build`, a generator, had finished it."""
    app = cdk8s.Testing.app()
    placement = PlacementCheck(app, "placement", pools=[NodePool("general")])
    for workload in build(app):
        for _ in range(questions):
            placement.report()
            assert placement.pools_for(workload) == ["general"]
    return app.synth_yaml()


def every_kind_of_workload(app):
    chart = cdk8s.Chart(app, "shop")
    props = {"containers": [kplus.ContainerProps(image="app", port_number=80)], "spread": True}
    web = kplus.Deployment(chart, "web", **props)
    web.expose_via_ingress("/")
    kplus.StatefulSet(chart, "db", **props)
    kplus.DaemonSet(chart, "agent", **props)
    kplus.Job(chart, "job", **props)
    kplus.CronJob(chart, "cron", schedule=cdk8s.Cron.daily(), **props)
    kplus.Pod(chart, "pod", containers=props["containers"]).scheduling.separate(web)
    yield web
    web.scheduling.spread(weight=1)
    yield web


def a_validation_that_renders_and_one_that_acts_once(app):
    web = deployment(cdk8s.Chart(app, "shop"), spread=True)
    once = [lambda: web.scheduling.spread(topology=kplus.Topology.REGION)]
    app.node.add_validation(Validation(lambda: once and once.pop()()))
    app.node.add_validation(Validation(cdk8s.ApiObject.of(web).to_json))
    yield web


def a_workload_made_by_an_override(app):
    class Preparing(cdk8s.Chart):
        def to_json(self):
            self.node.try_find_child("web") or deployment(self, spread=True)
            return super().to_json()

    yield Preparing(app, "shop")


def a_dependency_added_later(app):
    chart = cdk8s.Chart(app, "shop")
    web, first, second = (deployment(chart, name) for name in ("web", "first", "second"))
    web.node.add_dependency(first)
    yield web
    cdk8s.ApiObject.of(web).add_dependency(cdk8s.ApiObject.of(second))


@pytest.mark.parametrize(
    "build",
    [
        every_kind_of_workload,
        a_validation_that_renders_and_one_that_acts_once,
        a_workload_made_by_an_override,
        a_dependency_added_later,
    ],
)
def test_asking_a_question_changes_no_output(build):
    assert after_questions(3, build) == after_questions(0, build)


def test_a_question_that_fails_changes_no_output():
    chart = cdk8s.Testing.chart()
    deployment(chart, spread=True)
    kplus.Deployment(chart, "empty")
    with pytest.raises(RuntimeError, match="at least 1 container"):
        PlacementCheck(chart, "placement").report()
    chart.node.try_remove_child("empty")
    assert chart.node.root.synth_yaml().count("topologyKey") == 2


def test_a_question_fails_where_a_validation_does():
    chart = cdk8s.Testing.chart()
    kplus.Ingress(chart, "no-rules")
    with pytest.raises(RuntimeError, match="Validation failed"):
        PlacementCheck(chart, "placement").report()


def test_more_objects_than_one_batch():
    chart = cdk8s.Testing.chart()
    for number in range(201):
        raw(chart, manifest("Pod", f"p{number}", tolerations=[exists(f"p{number}")]))
    Scheduling.of(chart).tolerate("new")
    assert keys(chart) == {f"p{number}": [f"p{number}", "new"] for number in range(201)}


def test_one_edit_twice_in_a_document_makes_no_yaml_alias():
    app = cdk8s.Testing.app()
    head = {"apiVersion": "v1", "kind": "List", "metadata": {"name": "list"}}
    raw(cdk8s.Chart(app, "shop"), head | {"items": [manifest(), manifest()]})
    Scheduling.of(app).tolerate("new")
    assert app.synth_yaml().count("key: new") == 2


def test_any_text_crosses_the_bridge():
    text = 'a\nb\r\u2028\x85 \\ " é 🎉'
    chart = cdk8s.Testing.chart()
    raw(chart, manifest(tolerations=[{"value": text}]))
    Scheduling.of(chart).tolerate("new")
    assert specs(chart)["web"]["tolerations"] == [{"value": text}, exists("new")]


def test_keys_keep_their_order_where_cdk8s_has_not_sorted_them():
    chart = cdk8s.Testing.chart()
    raw(chart, manifest("Pod") | nest("spec", {"volumes": [], "containers": []}))
    Scheduling.of(chart).tolerate("new")
    assert list(specs(chart)["web"]) == ["volumes", "containers", "tolerations"]


SCRIPT = """
import sys, cdk8s, cdk8s_plus_34 as kplus
from cdk8s_tolerations import Scheduling
from jsii._reference_map import _refs
app = cdk8s.App()
web = kplus.Deployment(cdk8s.Chart(app, "c"), "web", containers=[{"image": "app"}])
web.add_volume(kplus.Volume.from_empty_dir(web, "scratch", "scratch"))
query = kplus.Node.tainted(kplus.NodeTaintQuery.is_("a", "b"))
(Scheduling.of(web) if sys.argv[1] == "ours" else web.scheduling).tolerate(query)
print(app.synth_yaml(), any("tolerations" in reference for reference in _refs._refs), sep="")
"""


def test_in_a_new_process_with_sorting_off_and_assemblies_validated():
    env = os.environ | {"CDK8S_DISABLE_SORT": "1", "JSII_VALIDATE_ASSEMBLIES": "1"}
    (ours, _, bridged), (plus, _, unused) = (
        subprocess.check_output([sys.executable, "-c", SCRIPT, who], env=env, text=True)
        .strip()
        .rpartition("\n")
        for who in ("ours", "plus")
    )
    assert ours == plus
    assert (bridged, unused) == ("True", "False")  # importing us does not load the bridge
