"""Flux or envsubst fills in a placeholder before the API server sees it, so it is no error."""

import pytest
from support import affinity, exists, manifest

from cdk8s_tolerations import NodePool, check

POOLS = [NodePool("gpu", labels={"pool": "gpu"}, taints=["gpu:NoSchedule"])]


def only_listed(text, *documents):
    report = check(list(documents), POOLS)
    assert report.findings == []
    (skipped,) = report.not_judged
    assert f'{text}" is a placeholder' in skipped.reason


@pytest.mark.parametrize("text", ["${POOL}", "a-${B:=c}", "$POOL", "$(POOL)", "{{ pool }}"])
def test_a_workload_with_one_is_listed_as_not_judged(text):
    spread = {"topologyKey": "zone", "maxSkew": text, "whenUnsatisfiable": "DoNotSchedule"}
    for fields in (
        {"nodeSelector": {"pool": text}},
        {"nodeSelector": {text: "gpu"}},
        {"tolerations": [exists(text)]},
        {"tolerations": text},
        {"affinity": affinity([("pool", "In", "a", text)])},
        {"topologySpreadConstraints": [spread]},
    ):
        only_listed(text, manifest(**fields))
        rollout = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}
        only_listed(text, manifest(**fields) | rollout)


@pytest.mark.parametrize(
    "scheduling", [{"nodeSelector": {"pool": "${A}"}}, {"tolerations": [exists("${A}")]}]
)
def test_so_is_one_whose_runtime_class_has_one(scheduling):
    head = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "safe"}}
    only_listed("${A}", manifest(runtimeClassName="safe"), head | {"scheduling": scheduling})


@pytest.mark.parametrize(
    ("key", "text"), [("node-selector", "pool=${A}"), ("defaultTolerations", '[{"key": "${A}"}]')]
)
def test_so_is_one_whose_namespace_has_one(key, text):
    metadata = {"name": "default", "annotations": {f"scheduler.alpha.kubernetes.io/{key}": text}}
    only_listed("${A}", manifest(), {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})


def test_a_bad_toleration_beside_it_is_still_an_error():
    report = check([manifest(tolerations=[exists("${A}"), exists("a", "Never")])], POOLS)
    (finding,) = report.findings
    assert (finding.rule, finding.severity) == ("invalid-toleration", "error")
    assert "tolerations[1]" in finding.message


def test_a_namespace_that_is_one_may_own_a_reserved_pool():
    web = manifest(tolerations=[exists("gpu")])
    web["metadata"]["namespace"] = "${TEAM}"
    (finding,) = check([web], POOLS, reserved={"gpu": ["ml"]}).findings
    assert (finding.rule, finding.severity) == ("reserved-pool", "warning")


def test_a_report_groups_what_is_not_judged_as_the_command_does():
    web = manifest(nodeSelector={"pool": "${POOL}"})
    report = check([web, web | {"metadata": {"name": "api"}}], POOLS)
    assert str(report).startswith("not judged  Deployment web, api\n  Its pods are not placed")


def test_one_in_a_request_is_listed_and_is_no_finding():
    web = manifest(containers=[{"name": "web", "resources": {"limits": {"cpu": "${CPU}"}}}])
    report = check([web], [])
    assert (report.findings, ["${CPU}" in one.reason for one in report.not_judged]) == ([], [True])
