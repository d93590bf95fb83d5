"""Each site of a custom resource is placed, and what is not placed is listed."""

import pytest
from support import exists, manifest, message, nest, pod_spec, verdict

from cdk8s_tolerations import NodePool, TolerationsError, check

GENERAL = NodePool("general", labels={"pool": "general"})
GPU = NodePool("gpu", labels={"pool": "gpu"}, taints=["gpu:NoSchedule"])
WORKERS = "spec.workerGroupSpecs[0].template.spec"


def custom(group_kind, spec, name="web"):
    group, kind = group_kind.split("/")
    return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def template(**fields):
    return nest("template.spec", pod_spec(manifest(**fields)))


def ray(**worker):
    return custom(
        "ray.io/RayCluster", {"headGroupSpec": template(), "workerGroupSpecs": [template(**worker)]}
    )


def test_it_is_an_error_only_where_the_operator_copies_the_fields():
    rollout = custom("argoproj.io/Rollout", template())
    assert verdict(rollout, [GPU]) == "unschedulable!"
    assert 'kinds=["argoproj.io/Rollout"], names=["default/web"]' in message(rollout, [GPU])
    assert verdict(custom("serving.knative.dev/Service", template()), [GPU]) == "unschedulable"


def test_a_finding_names_its_site_and_ends_with_a_call_for_that_site():
    (finding,) = check([ray(nodeSelector=GPU.selector)], [GENERAL, GPU]).findings
    assert finding.site == WORKERS
    assert f"RayCluster web at {WORKERS}" in str(finding)
    assert finding.message.endswith('names=["default/web"], sites=["workerGroupSpecs"])')


def test_the_yaml_keeps_what_the_site_inherits():
    steps = [
        {"name": "a", "container": {}},
        {"name": "b", "container": {}, "nodeSelector": GPU.selector},
    ]
    workflow = custom("argoproj.io/Workflow", {"tolerations": [exists("old")], "templates": steps})
    workflow["metadata"] = {}  # so that no call can name it
    assert 'set spec.templates[1].tolerations to [{key: "old"' in message(workflow, [GENERAL, GPU])


def test_pools_for_takes_any_site_or_one_and_tells_namesakes_by_their_kind():
    cluster = ray(nodeSelector=GPU.selector, tolerations=GPU.tolerations)
    report = check([cluster], [GPU, GENERAL])
    assert str(report) == "1 workload: 0 errors, 0 warnings."
    assert report.pools_for("web") == ["gpu", "general"]
    assert report.pools_for("web", site=WORKERS) == ["gpu"]
    with pytest.raises(TolerationsError, match="has no site"):
        report.pools_for("web", site="gpu")
    report = check([cluster, manifest()], [GPU, GENERAL])
    assert report.pools_for("Deployment/web") == ["general"]
    assert report.pools_for("RayCluster/web") == ["gpu", "general"]
    with pytest.raises(TolerationsError, match="stands for 2 workloads"):
        report.pools_for("web")


def test_a_site_that_makes_a_daemon_set_is_judged_as_one():
    beat = custom("beat.k8s.elastic.co/Beat", {"daemonSet": {}})
    assert verdict(beat, [GENERAL, GPU]) == "daemonset-gap"


def test_a_borrowed_site_is_placed_when_its_lender_is_there():
    rollout = custom("argoproj.io/Rollout", {"workloadRef": {"kind": "Deployment", "name": "base"}})
    assert [skipped.name for skipped in check([rollout], [GPU]).not_judged] == ["web"]
    report = check([rollout, manifest(name="base")], [GPU])
    assert (report.not_judged, [finding.kind for finding in report.findings]) == (
        [],
        ["Rollout", "Deployment"],
    )
    assert report.findings[0].message.endswith("tolerations of Deployment base")


def test_what_is_not_judged_is_listed_and_counted():
    documents = [
        custom("helm.toolkit.fluxcd.io/HelmRelease", {}, "flux"),
        custom("example.com/Widget", {"tolerations": [exists()]}, "widget"),
        custom("kueue.x-k8s.io/ResourceFlavor", {"tolerations": [exists("a")]}, "flavor"),
    ]
    report = check(documents, [GPU])
    assert [(skipped.kind, skipped.namespace, skipped.name) for skipped in report.not_judged] == [
        ("HelmRelease", None, "flux"),
        ("Widget", None, "widget"),
    ]
    assert str(report).endswith("0 workloads: 0 errors, 0 warnings. 2 objects not judged.")
