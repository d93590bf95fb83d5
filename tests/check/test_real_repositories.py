"""Owned objects, Helm values, what is not judged, and the form of a fix."""

import json
import re

import pytest
import yaml
from support import exists, manifest, nest, node, pod_spec, verdict

from cdk8s_tolerations import NodePool, check, load_pools
from cdk8s_tolerations._check.run import Check, Checker
from cdk8s_tolerations._manifests.parsed import Parsed
from cdk8s_tolerations._workloads.registry import Kinds

GENERAL = NodePool("general", labels={"pool": "general"})
SPOT = NodePool("spot", labels={"pool": "spot"}, taints=["spot=yes:NoSchedule"])
BLANKET = {"tolerations": [exists()]}
NOT_READY = "node.kubernetes.io/not-ready"
COMPUTE = "eks.amazonaws.com/compute-type"


def owned(kind, name, owner_kind, owner, labels=None, **fields):
    references = [{"kind": owner_kind, "name": owner}]
    return manifest(kind, name, {"ownerReferences": references, "labels": labels}, **fields)


def found_on(*documents, pools=(), **options):
    return [finding.name for finding in check(documents, pools, **options).findings]


@pytest.mark.parametrize(("owner", "count"), [("DaemonSet", 0), ("Node", 0), ("ReplicaSet", 2)])
def test_a_pod_of_its_node_is_exempt_where_a_daemon_set_is(owner, count):
    pod = owned("Pod", "agent", owner, "a", **BLANKET)
    assert len(found_on(pod, pools=[SPOT], reserved={"spot": ["jobs"]})) == count


def test_a_finding_that_an_owner_shares_is_given_once():
    deployment = manifest(**BLANKET)
    replica_set = owned("ReplicaSet", "web-5d", "Deployment", "web", **BLANKET)
    pod = owned("Pod", "web-5d-x", "ReplicaSet", "web-5d", {"pod-template-hash": "5d"}, **BLANKET)
    assert found_on(pod, replica_set, deployment) == ["web"]
    assert found_on(pod, deployment) == ["web"]
    assert found_on(pod, replica_set, manifest()) == ["web-5d"]
    assert found_on(pod, manifest(metadata={"namespace": "b"}, **BLANKET)) == ["web-5d-x", "web"]
    deployment["metadata"]["annotations"] = {"cdk8s-tolerations/ignore-blanket-toleration": "ok"}
    assert found_on(pod, replica_set, deployment) == []


def test_nothing_is_lost_to_a_warning_or_a_circle_of_owners():
    idle = manifest("StatefulSet", "db")
    idle["spec"]["replicas"] = 0
    assert found_on(idle, owned("Pod", "db-0", "StatefulSet", "db"), pools=[SPOT]) == ["db", "db-0"]
    circle = [owned("Pod", name, "Pod", other, **BLANKET) for name, other in ("ab", "ba")]
    assert found_on(*circle) == ["a", "b"]


def release(path, values):
    is_flux = path == "values"
    version = "helm.toolkit.fluxcd.io/v2" if is_flux else "argoproj.io/v1alpha1"
    head = {"apiVersion": version, "kind": "HelmRelease" if is_flux else "Application"}
    return head | nest(f"spec.{path}", json.dumps(values) if ".values." in f"{path}." else values)


@pytest.mark.parametrize("path", ["values", "source.helm.valuesObject", "sources.0.helm.values"])
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"nodeSelector": {"pool": "spot"}, "tolerations": [exists("a")]}, ""),
        ({"web": {"nodeSelector": {"pool": "sopt"}}}, "unconfirmed"),
        ({"web": {"enabled": False, "job": {"nodeSelector": {"pool": "sopt"}}}}, ""),
        ({"nodeSelector": {"pool": "${POOL}", "gone": None, "kubernetes.io/os": "linux"}}, ""),
        ({"nodeSelector": {"matchLabels": {"a": "b"}}, "tolerations": "- key: a"}, ""),
        ({"tolerations": [{"key": "a", "value": True}]}, "invalid-toleration"),
        ({"tolerations": [{"key": "{{ .Values.key }}"}]}, ""),
    ],
)
def test_the_values_of_a_release_get_warnings(path, values, expected):
    assert verdict(release(path, values), [GENERAL, SPOT]) == expected
    assert len(check([release(path, values)]).not_judged) == 1


def test_a_slip_in_values_is_named_with_its_place():
    document = release("values", {"web": {"nodeSelector": {"pool": "sopt"}}})
    (finding,) = check([document], [GENERAL, SPOT]).findings
    assert finding.message.endswith("set spec.values.web.nodeSelector pool=spot")
    assert verdict(document, []) == ""


@pytest.mark.parametrize(
    ("spec", "reasons"),
    [
        ({"nodeSelector": {"a": "b"}}, ["Its kind is unknown, and it has spec.nodeSelector."]),
        (
            nest("web.affinity.nodeAffinity.a", 1),
            ["Its kind is unknown, and it has spec.web.affinity."],
        ),
        ({"nodeSelector": {"matchLabels": {"a": "b"}}, "affinity": "cookie"}, []),
    ],
)
def test_an_unknown_kind_that_selects_nodes_is_listed(spec, reasons):
    report = check([{"apiVersion": "example.com/v1", "kind": "Widget", "spec": spec}])
    assert [skipped.reason for skipped in report.not_judged] == reasons


@pytest.mark.parametrize("spec", [nest("template.spec.container", [{}]), {"replicas": 2}])
def test_a_built_in_kind_with_no_containers_is_listed(spec):
    (skipped,) = check([manifest() | {"spec": spec}], [SPOT]).not_judged
    assert "no spec.template.spec.containers" in skipped.reason


def test_equal_with_no_value_is_a_near_miss_wherever_the_pod_could_have_gone():
    bare, pools = {"tolerations": [{"key": "spot"}]}, [GENERAL, SPOT]
    assert verdict(manifest(**bare), pools) == "near-miss"
    assert verdict(manifest(**bare, nodeSelector={"pool": "general"}), pools) == ""
    assert verdict(manifest(**bare), [*pools, NodePool("bare", taints=["spot:NoSchedule"])]) == ""


def fix_in(file, document, pools):
    source = Parsed(file, [document])
    asked = Check.of(pools, (), extended_resources=False)
    located = [(resource, source) for resource in source.resources()]
    (finding,) = Checker([asked], located, Kinds()).report(asked).findings
    return finding.message.rpartition("\n")[2]


def entries_in(fix):
    return yaml.safe_load(f"[{re.search('{.*}', fix)[0]}]")


@pytest.mark.parametrize("file", [None, "dist/app.k8s.yaml", "app.yaml", "app.k8s.yaml/a.json"])
def test_a_fix_is_a_call_only_for_what_cdk8s_made(file):
    fix = fix_in(file, manifest(), [SPOT])
    if file in (None, "dist/app.k8s.yaml"):
        assert 'Scheduling.of(app).tolerate("spot=yes:NoSchedule"' in fix
    else:
        assert fix.endswith(" to spec.template.spec.tolerations")
        assert verdict(manifest(tolerations=entries_in(fix)), [SPOT]) == ""


def test_the_fix_for_serverless_nodes_avoids_them():
    fargate = node("f", {COMPUTE: "fargate"}, [f"{COMPUTE}=fargate:NoSchedule"])
    agent, pools = manifest("DaemonSet", **BLANKET), load_pools([node("a"), fargate])
    assert f'.avoid({{"{COMPUTE}": "fargate"}}, kinds=["DaemonSet"]' in fix_in(None, agent, pools)
    terms = [{"matchExpressions": entries_in(fix_in("agent.yaml", agent, pools))}]
    required = "nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"
    pod_spec(agent)["affinity"] = nest(required, terms)
    assert verdict(agent, pools) == ""


def test_a_blanket_toleration_is_narrowed_to_what_a_cni_needs_to_start():
    starting = [f"{NOT_READY}:NoSchedule", "node.cilium.io/agent-not-ready=true:NoExecute"]
    pools = load_pools([node("a", taints=[*starting, "edge=1:NoSchedule"])])
    narrowed = entries_in(fix_in("cni.yaml", manifest(hostNetwork=True, **BLANKET), pools))
    assert verdict(manifest(hostNetwork=True, tolerations=narrowed), pools) == ""
    keyed = manifest(tolerations=[exists(NOT_READY)])
    assert entries_in(fix_in("cni.yaml", keyed, [])) == [exists(NOT_READY, "NoSchedule")]
