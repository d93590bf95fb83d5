"""Pods that inherit from another workload, from an operator's defaults, or through a merge."""

import json
import random
from collections import Counter

import pytest
import yaml
from scheduling_support import App, custom, tainted_pools
from support import affinity, at, exists, manifest, nest

from cdk8s_tolerations import NodePool, SchedulingWarning, Toleration, check

A, B, SPOT = POOLS = tainted_pools("a", "b", "spot")
GENERAL = NodePool("general", labels={"pool": "general", "rack": "r"})
ARGO = "argoproj.io/v1alpha1"
ON_RACK = {"affinity": affinity([("rack", "In", "r")])}
STEP = {"name": "step", "container": {}}
JOB = "template.spec.replicatedJobs"
JOB_POD = "template.spec.template.spec"


def pools_for(documents, name="it", pools=(*POOLS, GENERAL)):
    return check(documents, pools).pools_for(name)


def workflow(own):
    return [
        custom(f"{ARGO}/Workflow", {"workflowTemplateRef": {"name": "base"}, **own}),
        custom(f"{ARGO}/WorkflowTemplate", {"templates": [STEP]}, "base"),
    ]


def cron_workflow(own):
    referring, referenced = workflow(own)
    return [custom(f"{ARGO}/CronWorkflow", {"workflowSpec": referring["spec"]}), referenced]


def train_job(own):
    patch = nest(
        f"runtimePatches.0.trainingRuntimeSpec.{JOB}.0", {"name": "n"} | nest(JOB_POD, own)
    )
    runtime = nest(f"{JOB}.0", {"name": "n"} | nest(JOB_POD, {}))
    return [
        custom("trainer.kubeflow.org/v1alpha1/TrainJob", nest("runtimeRef.name", "base") | patch),
        custom("trainer.kubeflow.org/v1alpha1/ClusterTrainingRuntime", runtime, "base"),
    ]


def predictor(own):
    spec = {"predictor": nest("model.runtime", "base") | own}
    return [
        custom("serving.kserve.io/v1beta1/InferenceService", spec),
        custom("serving.kserve.io/v1alpha1/ServingRuntime", {}, "base"),
    ]


def rollout(_own):
    spec = {"workloadRef": {"kind": "Deployment", "name": "base"}}
    return [custom(f"{ARGO}/Rollout", spec), manifest(name="base")]


def node_pool(template):
    kafka = {"kafka": nest("template.pod", template) if template else {}}
    labels = {"strimzi.io/cluster": "base"}
    return [
        custom("kafka.strimzi.io/v1/KafkaNodePool", {"replicas": 3}, labels=labels),
        custom("kafka.strimzi.io/v1/Kafka", kafka, "base"),
    ]


REFERRING = [workflow, cron_workflow, train_job, predictor, rollout, node_pool]


@pytest.mark.parametrize("own", [{}, ON_RACK, {"tolerations": [exists("own")]} | ON_RACK])
@pytest.mark.parametrize("pair", REFERRING)
@pytest.mark.parametrize(
    ("call", "pools"),
    [
        (lambda scope: scope.pin(A), ["a"]),
        (lambda scope: scope.pin(A, B), ["a", "b"]),
        (lambda scope: scope.tolerate("a", "b").attract({"pool": "b"}), ["b"]),
    ],
)
def test_a_call_gets_to_a_referring_object_whatever_it_says_itself(pair, own, call, pools):
    app = App(*pair(own))
    call(app.of())
    assert pools_for(app.synth()) == pools


@pytest.mark.parametrize("pair", REFERRING)
@pytest.mark.parametrize(
    "call", [lambda scope: scope.tolerate("a"), lambda scope: scope.attract({"pool": "a"})]
)
def test_a_referenced_object_that_the_call_misses_is_warned_of_though_it_reached_others(pair, call):
    referring, referenced = pair({})
    app = App(referring, manifest())
    call(app.of())
    with pytest.warns(SchedulingWarning, match=r'\[test/it\].*not in the app: the .* "base"'):
        assert app.synth()[0] == referring
    app = App(referring, referenced, manifest())
    call(app.of().exclude("base"))
    with pytest.warns(SchedulingWarning, match=r'\[test/it\], which inherit from the .* "base"'):
        assert app.synth()[:2] == [referring, referenced]


def test_a_nearer_pin_on_the_referenced_object_wins_for_those_that_inherit_too():
    app = App(*node_pool({}))
    app.of().pin(SPOT)
    app.of("base").pin(A)
    assert pools_for(app.synth()) == ["a"]


@pytest.mark.parametrize("template", [{}, {"tolerations": [exists("a")], "priorityClassName": "p"}])
def test_an_excluded_node_pool_keeps_what_its_kafka_had(template):
    app = App(*node_pool(template))
    app.of().pin(SPOT).exclude("it")
    pool, kafka = app.synth()
    assert at(pool, "spec.template.pod") == template
    assert pools_for([pool, kafka]) == pools_for(node_pool(template))
    assert "spot" in json.dumps(kafka)


def test_a_node_pool_that_is_aimed_at_still_gets_its_kafkas_calls():
    app = App(*node_pool({}))
    app.of().pin(SPOT).tolerate("all")
    app.of("base").tolerate("kafka")
    app.of("it").pin(A)
    documents = app.synth()
    assert pools_for(documents) == ["a"]
    keys = [entry["key"] for entry in at(documents[0], "spec.template.pod.tolerations")]
    assert keys == ["a", "kafka", "all"]


@pytest.mark.parametrize("pair", [workflow, train_job, predictor, rollout])
def test_an_exclude_that_inheritance_defeats_is_warned_of_once(pair):
    app = App(*pair({}))
    app.of().pin(SPOT).exclude("it")
    with pytest.warns(
        SchedulingWarning, match=r'gets to the pods of \[test/it\].*"base"'
    ) as caught:
        app.synth()
    assert len(caught) == 1


def test_two_pins_that_both_get_to_a_referring_object_are_warned_of():
    app = App(*workflow({"tolerations": [exists("own")]}))
    app.of().pin(SPOT)
    app.of("it").pin(A)  # its label replaces the template's
    assert pools_for(app.synth()) == ["a"]
    app = App(*workflow({"tolerations": [exists("own")]}))
    app.of().pin(SPOT)
    app.of("it").pin(NodePool("gpu", labels={"gpu": "yes"}))
    with pytest.warns(SchedulingWarning, match=r"pin\(\) on \[test\] gets to the pods"):
        app.synth()


PATCHES = ['{"tolerations": [{"key": "own"}]}', "tolerations: {{workflow.parameters.list}}"]


@pytest.mark.parametrize("patch", PATCHES)
@pytest.mark.parametrize("place", ["spec", "spec.templateDefaults", "spec.templates.0"])
def test_tolerations_in_a_pod_spec_patch_refuse_a_pin_and_warn_of_a_toleration(patch, place):
    document = custom(f"{ARGO}/Workflow", {"templateDefaults": {}, "templates": [dict(STEP)]})
    at(document, place)["podSpecPatch"] = patch
    app = App(document)
    app.of().tolerate("new")
    with pytest.warns(SchedulingWarning, match=f"move tolerations out of {place}.podSpecPatch"):
        app.synth()
    app.of().pin(A)
    with pytest.raises(RuntimeError, match=r"would not get the pool's tolerations.*podSpecPatch"):
        app.synth()


def test_a_pod_spec_patch_that_selects_another_pool_refuses_a_pin():
    app = App(
        custom(f"{ARGO}/Workflow", {"podSpecPatch": "nodeSelector: {pool: b}", "templates": [STEP]})
    )
    app.of().pin(A)
    with pytest.raises(RuntimeError, match="wants pool=b"):
        app.synth()


def config_map(name, data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


DEFAULT = {"tolerations": [exists("a", "NoSchedule")]}
ZALANDO = custom("acid.zalan.do/v1/postgresql", {})
OPERATOR_CONFIGURATION = custom("acid.zalan.do/v1/OperatorConfiguration", None, "operator") | nest(
    "configuration.kubernetes.toleration", exists("a", "NoSchedule")
)
TEKTON = config_map("config-defaults", {"default-pod-template": yaml.dump(DEFAULT)})
WORKFLOW = custom(f"{ARGO}/Workflow", {"templates": [STEP]})


@pytest.mark.parametrize(
    ("workload", "defaults"),
    [
        (ZALANDO, OPERATOR_CONFIGURATION),
        (ZALANDO, config_map("postgres-operator", {"toleration": "key:a, operator:Exists"})),
        (custom("tekton.dev/v1/TaskRun", {}), TEKTON),
        (custom("tekton.dev/v1/PipelineRun", nest("taskRunSpecs.0.podTemplate", {})), TEKTON),
        (custom("tekton.dev/v1beta1/PipelineRun", {}), TEKTON),
        (WORKFLOW, config_map("c", {"workflowDefaults": yaml.dump({"spec": DEFAULT})})),
        (WORKFLOW, config_map("c", {"config": yaml.dump(nest("workflowDefaults.spec", DEFAULT))})),
    ],
)
def test_an_operators_defaults_are_counted_and_kept(workload, defaults):
    assert pools_for([workload], pools=POOLS) == []
    assert pools_for([workload, defaults], pools=POOLS) == ["a"]
    app = App(workload, defaults)
    app.of().tolerate("b")
    assert pools_for(app.synth(), pools=POOLS) == ["a", "b"]
    assert app.synth()[1] == defaults


def test_tektons_default_selector_and_affinity_are_kept_too():
    template = {"nodeSelector": {"rack": "r"}, "affinity": {"podAntiAffinity": {"a": "b"}}}
    app = App(
        custom("tekton.dev/v1/TaskRun", {}),
        config_map("c", {"default-pod-template": yaml.dump(template)}),
    )
    app.of().pin(GENERAL).attract({"zone": "z"})
    assert at(app.synth()[0], "spec.podTemplate") == {
        "nodeSelector": {"pool": "general", "rack": "r"},
        "affinity": template["affinity"] | affinity([("zone", "In", "z")]),
    }


def test_a_default_that_covers_the_call_needs_no_edit_and_cannot_be_revoked_alone():
    app = App(ZALANDO, OPERATOR_CONFIGURATION)
    app.of().tolerate("a:NoSchedule")
    assert app.synth()[0] == ZALANDO
    app = App(ZALANDO, OPERATOR_CONFIGURATION)
    app.of().revoke("a")
    with pytest.raises(RuntimeError, match="inherit the same one again"):
        app.synth()


def with_two_lists(lower, upper):
    spec = {
        "templateDefaults": {"tolerations": lower},
        "templates": [STEP | {"tolerations": upper}],
    }
    return custom(f"{ARGO}/Workflow", spec)


def equal(key, value):
    return {"key": key, "operator": "Equal", "value": value, "effect": "NoSchedule"}


def test_the_check_merges_argos_lists_by_key():
    def rules(lower, upper):
        return [finding.rule for finding in check([with_two_lists(lower, upper)]).findings]

    assert rules([equal("db", "a")], [exists("own")]) == []
    assert rules([equal("db", "a")], [exists("db")]) == ["invalid-toleration"]
    assert rules([exists(effect="NoSchedule")], [exists("own")]) == ["invalid-toleration"]
    pools = [NodePool(value, taints=[f"db={value}:NoSchedule"]) for value in "ab"]
    assert pools_for([with_two_lists([equal("db", "a")], [equal("db", "b")])], pools=pools) == ["b"]


def test_an_edit_of_argos_lists_gives_just_what_was_asked_or_fails():
    entries = [
        equal("db", "a"),
        equal("db", "b"),
        exists("db", "NoSchedule"),
        exists("x"),
        equal("y", "a"),
    ]
    taints = ["db=a", "db=b", "db=c", "x", "y=a", "y=b"]
    pools = [NodePool(taint, taints=[f"{taint}:NoSchedule"]) for taint in taints]
    outcomes = Counter()
    for seed in range(300):
        chance = random.Random(seed)
        document = with_two_lists(*(chance.sample(entries, chance.randint(1, 2)) for _ in range(2)))
        if check([document]).findings:
            continue
        added = Toleration.of(chance.choice([*entries, exists(effect="NoSchedule")]))
        had = pools_for([document], pools=pools)
        app = App(document)
        app.of().tolerate(added)
        try:
            edited = app.synth()
        except RuntimeError as error:
            outcomes["by key" in str(error) and "refused"] += 1
            continue
        expected = [
            pool.name for pool in pools if pool.name in had or added.tolerates(*pool.taints)
        ]
        assert pools_for(edited, pools=pools) == expected, seed
        outcomes["edited"] += 1
    assert outcomes.keys() == {"edited", "refused"}
    assert outcomes["edited"] > outcomes["refused"]


def test_a_new_key_that_the_defaults_share_is_left_to_their_list():
    app = App(with_two_lists([equal("db", "a")], [exists("own")]))
    app.of().tolerate("db:NoSchedule")
    pools = [NodePool("c", taints=["db=c:NoSchedule", "own:NoSchedule"])]
    assert check(app.synth(), pools).findings == []


def test_rook_ands_the_affinity_of_all_with_an_osds_and_not_with_a_monitors():
    placement = {role: affinity([("pool", "In", "a", "b")]) for role in ("mon", "osd")}
    placement["all"] = affinity([("pool", "In", "b", "spot")]) | {
        "tolerations": [exists(effect="NoSchedule")]
    }
    spec = {"placement": placement, "storage": {"useAllNodes": True}}
    report = check([custom("ceph.rook.io/v1/CephCluster", spec)], POOLS)
    assert report.pools_for("it", site="spec.placement.osd") == ["b"]
    assert report.pools_for("it", site="spec.placement.mon") == ["a", "b"]


@pytest.mark.parametrize(
    ("source", "job"),
    [
        ({"pointInTimeRecoveryRef": {"name": "p"}}, {"tolerations": [exists("new")]}),
        ({"backupRef": {"name": "b"}}, None),  # which inherits
        ({"backupRef": {"name": "b", "kind": "PhysicalBackup"}}, None),
    ],
)
def test_only_mariadbs_point_in_time_job_needs_a_list_of_its_own(source, job):
    app = App(custom("k8s.mariadb.com/v1alpha1/MariaDB", {"bootstrapFrom": source}))
    app.of().tolerate("new")
    assert at(app.synth()[0], "spec.bootstrapFrom").get("restoreJob") == job


def test_cloudnative_pg_refuses_gt_at_synth_and_in_the_check():
    greater = {"key": "sla", "operator": "Gt", "value": "9"}
    cluster = custom("postgresql.cnpg.io/v1/Cluster", nest("affinity.tolerations", [greater]))
    assert [(one.rule, one.severity) for one in check([cluster]).findings] == [
        ("invalid-toleration", "error")
    ]
    app = App(custom("postgresql.cnpg.io/v1/Cluster", {}))
    app.of().tolerate(greater)
    with pytest.raises(RuntimeError, match="refuses the operator Gt"):
        app.synth()


def test_an_issuers_solver_and_an_ingress_controller_are_pinned_and_other_issuers_are_quiet():
    solvers = nest("acme.solvers", [nest("http01.ingress.class", "nginx"), {"dns01": {}}])
    app = App(
        custom("cert-manager.io/v1/ClusterIssuer", solvers),
        custom("operator.openshift.io/v1/IngressController", {}, "router"),
        custom("cert-manager.io/v1/Issuer", {"selfSigned": {}}, "self"),
    )
    app.of().pin(A)
    issuer, router, self_signed = documents = app.synth()
    assert (
        at(issuer, "spec.acme.solvers.0.http01.ingress.podTemplate.spec.nodeSelector") == A.selector
    )
    assert at(router, "spec.nodePlacement.nodeSelector") == {"matchLabels": A.selector}
    assert (pools_for(documents), pools_for(documents, "router")) == (["a"], ["a"])
    assert self_signed["spec"] == {"selfSigned": {}}
    assert check(documents).not_judged == []
