"""A mutating policy of someone else's takes the certainty from an error, and does no more."""

import pytest
from support import manifest, message, nest, verdict

from cdk8s_tolerations import NodePool, check

TEAM = NodePool("team", labels={"pool": "team"}, taints=["team:NoSchedule"])
WEB = manifest(metadata={"namespace": "blue"})
ADMISSION = "admissionregistration.k8s.io/v1"


def policy(api_version, kind, spec, **metadata):
    metadata = {"name": "add-team", **metadata}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def kyverno(field, namespace):
    rule = nest("match.any.0.resources.namespaces", [namespace])
    rule |= nest(f"mutate.patchStrategicMerge.spec.{field}", [])
    return [policy("kyverno.io/v1", "ClusterPolicy", {"rules": [rule]})]


def kyverno_in_a_namespace(field, namespace):
    spec = nest("rules.0.mutate.patchesJson6902", f"- {{op: add, path: /spec/{field}}}")
    return [policy("kyverno.io/v1", "Policy", spec, namespace=namespace)]


def gatekeeper(field, namespace):
    spec = {"location": f"spec.{field}", "match": {"namespaces": [f"{namespace[:2]}*"]}}
    return [policy("mutations.gatekeeper.sh/v1", "ModifySet", spec)]


def native(field, namespace):
    spec = nest("mutations.0.jsonPatch.expression", f'[JSONPatch{{path: "/spec/{field}"}}]')
    labels = {"kubernetes.io/metadata.name": namespace}
    spec |= nest("matchConstraints.namespaceSelector.matchLabels", labels)
    binding = policy(ADMISSION, "MutatingAdmissionPolicyBinding", {"policyName": "add-team"})
    return [policy(ADMISSION, "MutatingAdmissionPolicy", spec), binding]


@pytest.mark.parametrize("make", [kyverno, kyverno_in_a_namespace, gatekeeper, native])
def test_it_counts_where_it_may_write_the_field_that_blocks_the_pod(make):
    assert verdict(WEB, [TEAM], *make("tolerations", "blue")) == "unconfirmed"
    assert "add-team" in message(WEB, [TEAM], *make("tolerations", "blue"))
    assert verdict(WEB, [TEAM], *make("tolerations", "red")) == "unschedulable!"
    assert verdict(WEB, [TEAM], *make("nodeSelector", "blue")) == "unschedulable!"

    astray, pools = manifest(nodeSelector={"pool": "gone"}), [NodePool("a", labels={"pool": "a"})]
    assert verdict(astray, pools, *make("nodeSelector", "default")) == "unconfirmed"
    assert verdict(astray, pools, *make("tolerations", "default")) == "unschedulable!"


def test_one_that_only_validates_or_has_no_binding_does_not_count():
    validating = policy("kyverno.io/v1", "ClusterPolicy", nest("rules.0.validate.tolerations", []))
    for other in (validating, native("tolerations", "blue")[0]):
        assert verdict(WEB, [TEAM], other) == "unschedulable!"


def test_a_pod_that_fits_gets_no_finding_and_no_other_pool():
    report = check([WEB, *kyverno("tolerations", "blue")], [TEAM, NodePool("general")])
    assert (report.findings, report.pools_for("web")) == ([], ["general"])
