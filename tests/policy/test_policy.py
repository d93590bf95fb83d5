"""What a `SchedulingPolicy` renders and refuses. conformance/ has what the API server does."""

import copy
import json

import cdk8s
import pytest
import yaml
from constructs_support import deployment, raw
from support import DATA, manifest

from cdk8s_tolerations import (
    NodePool,
    PlacementCheck,
    Scheduling,
    SchedulingPolicy,
    Toleration,
    TolerationsError,
    check,
    presets,
)

SYSTEM = NodePool("system", labels={"pool": "system"}, taints=["system:NoSchedule"])
GENERAL = NodePool("general", labels={"pool": "general"})
POOLS = [SYSTEM, GENERAL]


def policy_in(chart, name="policy", **keywords):
    return SchedulingPolicy(chart, name, **{"namespaces": ["addons"], **keywords})


def rendered(calls=lambda policy: policy.pin(SYSTEM), **keywords):
    chart = cdk8s.Testing.chart()
    calls(policy_in(chart, **keywords))
    return chart.to_json()


def addon(kind="Deployment", namespace="addons", **pod_fields):
    return manifest(kind, "addon", {"namespace": namespace}, **pod_fields)


def pools_of(workload, policies):
    return check([*policies, workload], POOLS).pools_for("addon")


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"namespaces": []}, "namespaces is empty"),
        ({"namespaces": ["Kube_System"]}, "Kube_System"),
        ({"namespaces": ['a" || true']}, "namespace"),
        ({"pod_labels": {"app": "a b"}}, "pod_labels"),
        ({"api_version": "v1alpha1"}, "v1beta1"),
    ],
)
def test_a_bad_argument_raises_and_leaves_nothing_behind(keywords, said):
    chart = cdk8s.Testing.chart()
    with pytest.raises(TolerationsError, match=said):
        policy_in(chart, **keywords)
    assert chart.to_json() == []


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda policy: policy.pin(NodePool("bare")), "selector"),
        (lambda policy: policy.prefer(NodePool("bare")), "selector"),
        (lambda policy: policy.prefer(GENERAL, weight=0), "weight"),
        (lambda policy: policy.pin(GENERAL), "pin"),
        (lambda policy: policy.tolerate(Toleration(key="a", operator="Gt", value="1")), "gate"),
        (lambda policy: policy.tolerate([f"key-{n}" for n in range(100)]), "limit of 100"),
    ],
)
def test_a_bad_call_raises_and_changes_nothing(call, said):
    chart = cdk8s.Testing.chart()
    policy = policy_in(chart).pin(SYSTEM)
    before = chart.to_json()
    with pytest.raises(TolerationsError, match=said):
        call(policy)
    assert chart.to_json() == before


def test_a_policy_needs_a_chart():
    with pytest.raises(TolerationsError, match="in a chart"):
        policy_in(cdk8s.Testing.app())


def test_a_policy_with_no_call_fails_the_synth():
    app = cdk8s.Testing.app()
    policy_in(cdk8s.Chart(app, "chart"))
    with pytest.raises(Exception, match=r"\[chart/policy\] is a policy with no call"):
        app.synth_yaml()


@pytest.mark.parametrize(
    ("one", "other", "clash"),
    [
        ({}, {"namespaces": ["addons", "more"]}, True),
        ({"pod_labels": {"app": "a"}}, {"pod_labels": {"tier": "b"}}, True),
        ({"pod_labels": {"app": "a"}}, {"pod_labels": {"app": "b"}}, False),
        ({}, {"namespaces": ["more"]}, False),
    ],
)
def test_two_policies_that_could_pin_one_pod_fail_the_synth(one, other, clash):
    app = cdk8s.Testing.app()
    policy_in(cdk8s.Chart(app, "one"), **one).pin(SYSTEM)
    policy_in(cdk8s.Chart(app, "other"), **other).pin(GENERAL)
    if clash:
        with pytest.raises(Exception, match="could both pin one pod"):
            app.synth_yaml()
    else:
        assert app.synth_yaml().count("kind: MutatingAdmissionPolicy\n") == 2


def test_each_cluster_of_an_app_has_its_own_policy():
    app, checks = cdk8s.Testing.app(), {}
    for name in ("dev", "prod"):
        pool = NodePool(name, labels={"pool": name}, taints=[f"{name}:NoSchedule"])
        chart = cdk8s.Chart(app, name, namespace="addons")
        policy_in(chart).pin(pool)
        deployment(chart)
        checks[name] = PlacementCheck(chart, "check", pools=[pool, GENERAL], strict=True)
    app.synth_yaml()
    assert [one.pools_for("web") for one in checks.values()] == [["dev"], ["prod"]]


def test_the_objects_are_cluster_scoped_and_their_names_stable_and_unique():
    def objects(namespace, *items):
        app = cdk8s.Testing.app()
        chart = cdk8s.Chart(app, "chart", namespace=namespace, disable_resource_name_hashes=True)
        policy_in(chart).tolerate(*items)
        return [document["metadata"] for document in chart.to_json()]

    def names(*arguments):
        return {metadata["name"] for metadata in objects(*arguments)}

    assert [metadata.get("namespace") for metadata in objects("shop", "a")] == [None] * 4
    assert names("shop", "a") == names("shop", "a", "b")
    assert len(names("shop", "a") | names("search", "a") | names(None, "a")) == 6


def test_a_repeated_call_adds_nothing():
    def calls(policy):
        return policy.tolerate("a").pin(SYSTEM)

    assert rendered(lambda policy: calls(calls(policy))) == rendered(calls)


def test_the_check_applies_a_policy_to_its_own_pods_alone():
    policies = rendered()
    assert pools_of(addon(), policies) == ["system"]
    assert pools_of(addon(namespace="shop"), policies) == ["general"]
    assert pools_of(addon(nodeSelector={"pool": "general"}), policies) == ["general"]
    assert pools_of(addon("DaemonSet"), policies) == ["general"]
    tolerating = rendered(lambda policy: policy.tolerate(SYSTEM))
    assert pools_of(addon("DaemonSet"), tolerating) == ["system", "general"]

    labelled, policies = addon(), rendered(pod_labels={"app": "a"})
    assert pools_of(labelled, policies) == ["general"]
    labelled["spec"]["template"]["metadata"] = {"labels": {"app": "a"}}
    assert pools_of(labelled, policies) == ["system"]


def test_the_check_changes_none_of_what_it_is_given():
    documents = [*rendered(), addon(tolerations=[{"key": "own"}])]
    before = copy.deepcopy(documents)
    check(documents, POOLS)
    assert documents == before


def test_a_policy_counts_only_with_its_binding_and_as_it_was_rendered():
    policy, binding = rendered()
    edited = json.loads(json.dumps(policy).replace("CREATE", "UPDATE"))
    narrowed = binding | {"spec": binding["spec"] | {"matchResources": {"objectSelector": {}}}}
    for documents in ([policy], [edited, binding], [policy, narrowed]):
        assert pools_of(addon(), documents) == ["general"]


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"calls": [1]}', '{"calls": [{"pin": [{}]}]}', "[" * 100_000, 5]
)
def test_a_damaged_annotation_makes_the_policy_a_foreign_one(text):
    policy, binding = rendered()
    policy["metadata"]["annotations"]["cdk8s-tolerations/calls"] = text
    assert pools_of(addon(), [policy, binding]) == ["general"]


def test_the_warning_for_an_object_out_of_reach_names_the_ways_out():
    chart = cdk8s.Testing.chart()
    release = {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease"}
    raw(chart, release | {"metadata": {"name": "redis"}, "spec": {"values": {}}})
    deployment(chart)
    Scheduling.of(chart).tolerate(presets.SPOT)
    with pytest.warns(UserWarning, match=r"add_pod_path.*names.*SchedulingPolicy.*exclude"):
        chart.to_json()


def test_v1_is_what_the_published_schema_describes():
    """The client's models are generated from it, so each field has to be there, with its type."""
    client = pytest.importorskip("kubernetes.client")

    def conforms(value, schema):
        if isinstance(value, list):
            return schema[:5].lower() == "list[" and all(
                conforms(one, schema[5:-1]) for one in value
            )
        if not isinstance(value, dict):
            return type(value).__name__ == schema
        if schema.lower().startswith("dict"):
            return all(isinstance(one, str) for one in value.values())
        model = getattr(client, schema)
        types = {key: model.openapi_types[name] for name, key in model.attribute_map.items()}
        return all(key in types and conforms(one, types[key]) for key, one in value.items())

    def calls(policy):
        policy.tolerate(presets.failover(60)).pin(SYSTEM, GENERAL).prefer(SYSTEM)

    documents = rendered(calls, pod_labels={"app": "a"})
    assert [document["apiVersion"][-3:] for document in documents] == ["/v1"] * 4
    for document in documents:
        assert conforms(document, f"V1{document['kind']}")
        assert not conforms(document | {"spec": {"policy": "a"}}, f"V1{document['kind']}")
    beta = rendered(calls, pod_labels={"app": "a"}, api_version="v1beta1")
    assert json.dumps(beta).replace("/v1beta1", "/v1") == json.dumps(documents)


@pytest.mark.parametrize("namespace", ["addons", "agents"])
@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet"])
def test_a_policy_that_release_0_3_rendered_is_still_ours(kind, namespace):
    stored = list(yaml.safe_load_all((DATA / "policies" / "0.3.yaml").read_text()))
    workload = addon(kind, namespace)
    workload["spec"]["template"]["metadata"] = {"labels": {"app": "agent"}}
    report = check([*stored, workload], [SYSTEM])
    assert (report.findings, report.pools_for("addon")) == ([], ["system"])


def test_a_pin_to_more_pools_than_the_server_takes_is_refused_at_the_call():
    pools = [NodePool(f"p{n}", labels={f"pool-{n}": "yes"}) for n in range(101)]
    with pytest.raises(TolerationsError, match="limit of 100 pools"):
        rendered(lambda policy: policy.pin(pools))
