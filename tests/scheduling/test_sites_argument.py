"""`sites=` changes the sites that it names, and no other."""

import random
import re
import warnings
from collections import Counter

import pytest
from scheduling_support import App, custom, tainted_pools
from support import DATA, affinity, at, exists, manifest, nest
from test_custom_resources import PLACES

from cdk8s_tolerations import NodePool, SchedulingWarning, check
from cdk8s_tolerations._check.report import workloads_of

GPU, CPU, OLD = POOLS = tainted_pools("gpu", "cpu", "old")
POOLS.append(NodePool("general", labels={"pool": "general", "rack": "r"}))
HEAD, WORKERS = "spec.headGroupSpec.template.spec", "spec.workerGroupSpecs[1].template.spec"
ARGO = "argoproj.io/v1alpha1/Workflow"


def ray():
    groups = [{"groupName": name} | nest("template.spec", {}) for name in ("small", "gpu-a")]
    return custom(
        "ray.io/v1/RayCluster",
        nest("headGroupSpec.template.spec", {}) | {"workerGroupSpecs": groups},
    )


def placed(documents):
    report = check(documents, POOLS, custom_resources=DATA / "custom-resources.yaml")
    return {
        workload.site_path: workload.pools
        for workload in workloads_of(report)
        if workload.site_path
    }


@pytest.mark.parametrize("word", ["gpu-a", "gpu*", WORKERS, "spec.worker*[1].*"])
def test_a_name_or_a_path_picks_one_site_and_built_in_kinds_are_passed_over(word):
    app = App(ray(), manifest())
    app.of().pin(GPU, sites=[word])
    documents = app.synth()
    assert list(placed(documents).values()) == [["general"], ["general"], ["gpu"]]
    assert documents[1] == manifest()
    assert check(documents, POOLS).pools_for("it", site=word) == ["gpu"]


def test_in_one_scope_a_pin_with_sites_wins_and_a_nearer_scope_wins_over_it():
    app = App(ray())
    app.of().pin(GPU, sites=["workerGroupSpecs"]).pin(CPU, names=["it"])
    assert list(placed(app.synth()).values()) == [["cpu"], ["gpu"], ["gpu"]]
    app.of("it").pin(OLD)
    assert list(placed(app.synth()).values()) == [["old"]] * 3


def test_two_pins_that_name_one_site_fail():
    app = App(ray())
    app.of().pin(GPU, sites=["workerGroupSpecs"]).pin(CPU, sites=["small"])
    with pytest.raises(RuntimeError, match="Narrow the names or sites"):
        app.synth()


def test_a_word_that_matches_nothing_warns_and_lists_the_sites():
    app = App(ray(), custom("helm.toolkit.fluxcd.io/v2/HelmRelease", {}, "release"))
    app.of().tolerate("a", sites=["gpus", "small"])
    listing = rf'no site "gpus"\. The sites are {HEAD}, .*{re.escape(WORKERS)} \("gpu-a"\)\.$'
    with pytest.warns(SchedulingWarning, match=listing) as caught:
        app.synth()
    assert len(caught) == 1
    app = App(manifest())
    app.of().tolerate("a", sites=["gpu"])
    with pytest.warns(SchedulingWarning, match="nor any custom resource"):
        app.synth()


def test_a_site_that_inherits_gets_fields_that_hold_what_it_inherited():
    inherited = {
        "tolerations": [exists("old")],
        "nodeSelector": {"rack": "r"},
        "affinity": {"podAffinity": {"a": "b"}},
    }
    templates = [{"name": name, "container": {}} for name in ("train", "report")]
    app = App(custom(ARGO, inherited | {"templates": templates}))
    app.of().pin(GPU, sites=["train"]).attract({"disk": "ssd"}, sites=["train"])
    assert app.synth()[0]["spec"] == inherited | {
        "templates": [
            templates[0]
            | {
                "tolerations": [exists("old"), *GPU.tolerations],
                "nodeSelector": {"pool": "gpu", "rack": "r"},
                "affinity": {"podAffinity": {"a": "b"}} | affinity([("disk", "In", "ssd")]),
            },
            templates[1],
        ]
    }


def test_a_site_can_override_or_revoke_what_it_inherits():
    inherited = {"tolerations": [exists("old"), exists("cpu")], "nodeSelector": {"pool": "old"}}
    templates = [{"name": name, "container": {}} for name in ("train", "report")]
    app = App(custom(ARGO, inherited | {"templates": templates}))
    app.of().pin(GPU, sites=["train"], override=True).revoke("cpu", sites=["train"])
    documents = app.synth()
    assert list(placed(documents).values()) == [["gpu"], ["old"]]
    assert at(documents[0], "spec.templates.0.tolerations") == [exists("old"), *GPU.tolerations]


def test_what_a_site_cannot_shed_fails_an_override():
    spark = custom(
        "sparkoperator.k8s.io/v1beta2/SparkApplication",
        {"nodeSelector": {"disk": "hdd"}, "driver": {}, "executor": {}},
    )
    app = App(spark)
    app.of().pin(GPU, sites=["executor"], override=True)
    with pytest.raises(RuntimeError, match=r"spec.executor: .* inherits disk=hdd"):
        app.synth()


def test_an_inheriting_site_with_nothing_to_copy_cannot_be_kept_out_and_says_so():
    app = App(custom("tekton.dev/v1/PipelineRun", nest("taskRunSpecs.0.podTemplate", {})))
    app.of().tolerate("gpu", sites=["taskRunTemplate"])
    with pytest.raises(
        RuntimeError, match=r"taskRunSpecs\[0\].podTemplate: .*would inherit tolerate"
    ):
        app.synth()


def test_the_template_that_only_node_pools_inherit_can_be_named():
    kafka = custom("kafka.strimzi.io/v1/Kafka", {"kafka": {}, "entityOperator": {}}, "base")
    pool = custom("kafka.strimzi.io/v1/KafkaNodePool", {}, labels={"strimzi.io/cluster": "base"})
    app = App(kafka, pool)
    app.of().pin(CPU).pin(GPU, sites=["kafka"])
    assert placed(app.synth()) == {
        "spec.entityOperator.template.pod": ["cpu"],
        "spec.template.pod": ["gpu"],
    }


def merged(one, other):
    if isinstance(one, list) and isinstance(other, list):
        return [merged(one[0], other[0])]
    if not isinstance(one, dict):
        return other
    return one | {key: merged(one.get(key), other[key]) for key in other}


def some_objects(chance):
    extras = [
        {"tolerations": [exists("old")]},
        {"nodeSelector": {"rack": "r"}},
        {"affinity": affinity([("rack", "In", "r")])},
        {"enabled": True, "container": {}},
    ]
    widget = ("example.com/v1/Widget", ["spec.defaults", "spec.workers.0.pod"])
    for name, paths in [*PLACES, widget]:
        for _ in range(len(paths) * 2 if len(paths) > 1 else 0):
            body = {"spec": {"workers": [{"enabled": True}]} if "Widget" in name else {}}
            for path in chance.sample(paths, chance.randint(2, len(paths))):
                fields = {
                    key: value
                    for extra in extras
                    if chance.random() < 0.4
                    for key, value in extra.items()
                }
                body = merged(body, nest(path, fields))
            yield custom(name, body["spec"])


CALLS = [
    (lambda scope, **aim: scope.pin(GPU, **aim), lambda pools: ["gpu"]),
    (lambda scope, **aim: scope.pin(GPU, CPU, override=True, **aim), lambda pools: ["gpu", "cpu"]),
    (lambda scope, **aim: scope.tolerate("gpu", **aim), lambda pools: ["gpu", *pools]),
    (lambda scope, **aim: scope.prefer(GPU, **aim), lambda pools: ["gpu", *pools]),
    (
        lambda scope, **aim: scope.revoke("old", **aim),
        lambda pools: [name for name in pools if name != "old"],
    ),
    (
        lambda scope, **aim: scope.avoid({"pool": "general"}, **aim),
        lambda pools: [name for name in pools if name != "general"],
    ),
]


def outcome(app):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return placed(app.synth()), [str(warning.message) for warning in caught]
        except RuntimeError:
            return None, []


def test_a_call_with_sites_moves_that_site_or_says_why_not_and_moves_no_other():
    chance, counts = random.Random(1), Counter()
    for document in some_objects(chance):
        app = App(document)
        scope = app.of().add_custom_resources(DATA / "custom-resources.yaml")
        if chance.random() < 0.4:
            scope.attract({"rack": "r"}) if chance.random() < 0.3 else scope.tolerate("cpu")
        before, _ = outcome(app)
        if not before or len(before) < 2:
            continue
        site, (call, meant) = chance.choice(list(before)), chance.choice(CALLS)
        call(scope, sites=[site])
        after, said = outcome(app)
        if after:
            assert after | {site: None} == before | {site: None}, document
            expected = [pool.name for pool in POOLS if pool.name in meant(before[site])]
            assert after[site] == expected or said, (document, site)
        counts["failed" if not after else "moved" if after != before else "stayed"] += 1
    assert counts["moved"] > 100 > counts["failed"], counts


def test_the_fix_for_one_site_names_it_and_mends_only_it():
    chance, words = random.Random(2), Counter()
    for document in [ray(), *some_objects(chance)]:
        findings = check([document], [GPU]).findings
        for finding in findings[:2] if len(findings) > 1 else ():
            if word := re.search(r', sites=\["(.*)"\]\)$', finding.message):
                app = App(document)
                app.of().tolerate(*GPU.taints, sites=[word[1]])
                documents = app.synth()
                had = {one.site_path: one.pools for one in workloads_of(check([document], POOLS))}
                assert placed(documents) == had | {finding.site: ["gpu", *had[finding.site]]}
                words[word[1]] += 1
    assert {"headGroupSpec", "small", "driver", "jobManager"} <= words.keys()
