import warnings

import pytest
from scheduling_support import App
from support import affinity, at, exists, manifest, nest

from cdk8s_tolerations import NodePool, SchedulingWarning
from cdk8s_tolerations._workloads.registry import bundled

NEW, OWN = exists("new"), exists("own")
POOL = NodePool("db", labels={"pool": "db"})
TEMPLATE = "spec.template.spec"
RAY = ["headGroupSpec.template.spec", "workerGroupSpecs.0.template.spec"]
ARGO = ["", ".templateDefaults", ".templates.0", ".templates.0.steps.0.0.inline"]

# Where the operators' schemas have the field.
HOLDERS = {
    "agones.dev/v1": {
        "GameServer": [TEMPLATE],
        **{kind: [f"{TEMPLATE}.template.spec"] for kind in ("Fleet", "GameServerSet")},
    },
    "apps.kruise.io/v1beta1": {
        kind: [TEMPLATE] for kind in ("BroadcastJob", "CloneSet", "DaemonSet", "StatefulSet")
    },
    "apps.openshift.io/v1": {"DeploymentConfig": [TEMPLATE]},
    "argoproj.io/v1alpha1": {
        "Rollout": [TEMPLATE],
        "CronWorkflow": [f"spec.workflowSpec{path}" for path in ARGO],
        **{
            kind: [f"spec{path}" for path in ARGO]
            for kind in ("Workflow", "WorkflowTemplate", "ClusterWorkflowTemplate")
        },
    },
    "batch.volcano.sh/v1alpha1": {"Job": ["spec.tasks.0.template.spec"]},
    "elasticsearch.k8s.elastic.co/v1": {"Elasticsearch": ["spec.nodeSets.0.podTemplate.spec"]},
    "flink.apache.org/v1beta1": {
        "FlinkDeployment": [
            f"spec{role}.podTemplate.spec" for role in ("", ".jobManager", ".taskManager")
        ]
    },
    "jobset.x-k8s.io/v1alpha2": {"JobSet": ["spec.replicatedJobs.0.template.spec.template.spec"]},
    "kafka.strimzi.io/v1beta2": {
        "Kafka": [
            f"spec.{part}.template.pod"
            for part in ("kafka", "zookeeper", "entityOperator", "cruiseControl", "kafkaExporter")
        ],
        **{kind: ["spec.template.pod"] for kind in ("KafkaBridge", "KafkaNodePool")},
        **{
            kind: ["spec.template.pod", "spec.template.buildPod"]
            for kind in ("KafkaConnect", "KafkaMirrorMaker2")
        },
    },
    "keda.sh/v1alpha1": {"ScaledJob": ["spec.jobTargetRef.template.spec"]},
    "kibana.k8s.elastic.co/v1": {"Kibana": ["spec.podTemplate.spec"]},
    "kubeflow.org/v1": {
        f"{framework}Job": [f"spec.{framework.lower()}ReplicaSpecs.Worker.template.spec"]
        for framework in ("MPI", "PyTorch", "TF")
    },
    "kubevirt.io/v1": {"VirtualMachine": [TEMPLATE], "VirtualMachineInstance": ["spec"]},
    "leaderworkerset.x-k8s.io/v1": {
        "LeaderWorkerSet": [
            f"spec.leaderWorkerTemplate.{role}Template.spec" for role in ("leader", "worker")
        ]
    },
    "monitoring.coreos.com/v1": {
        kind: ["spec"] for kind in ("Alertmanager", "Prometheus", "PrometheusAgent", "ThanosRuler")
    },
    "opentelemetry.io/v1beta1": {"OpenTelemetryCollector": ["spec", "spec.targetAllocator"]},
    "postgresql.cnpg.io/v1": {"Cluster": ["spec.affinity"], "Pooler": [TEMPLATE]},
    "rabbitmq.com/v1beta1": {"RabbitmqCluster": ["spec", f"spec.override.statefulSet.{TEMPLATE}"]},
    "ray.io/v1": {
        "RayCluster": [f"spec.{path}" for path in RAY],
        "RayService": [f"spec.rayClusterConfig.{path}" for path in RAY],
        "RayJob": [
            *(f"spec.rayClusterSpec.{path}" for path in RAY),
            "spec.submitterPodTemplate.spec",
        ],
        "RayCronJob": [f"spec.jobTemplate.rayClusterSpec.{path}" for path in RAY],
    },
    "serving.kserve.io/v1beta1": {
        "InferenceService": [
            f"spec.{path}"
            for path in ("predictor", "predictor.workerSpec", "transformer", "explainer")
        ],
        **{
            kind: ["spec", "spec.workerSpec"]
            for kind in ("ServingRuntime", "ClusterServingRuntime")
        },
    },
    "sparkoperator.k8s.io/v1beta2": {
        "SparkApplication": ["spec.driver", "spec.executor", "spec.driver.template.spec"],
        "ScheduledSparkApplication": ["spec.template.driver", "spec.template.executor"],
    },
    "tekton.dev/v1": {
        "TaskRun": ["spec.podTemplate"],
        "PipelineRun": ["spec.taskRunTemplate.podTemplate", "spec.taskRunSpecs.0.podTemplate"],
    },
    "tekton.dev/v1beta1": {
        "PipelineRun": ["spec.podTemplate", "spec.taskRunSpecs.0.taskPodTemplate"]
    },
}


PGO = ["instances.0", "proxy.pgBouncer"]
PGO += [f"backups.pgbackrest.{part}" for part in ("repoHost", "jobs", "restore")]
PGO += ["dataSource.postgresCluster", "dataSource.pgbackrest"]
RUNTIME_JOB = "template.spec.replicatedJobs.0.template.spec.template.spec"
ELASTIC_AGENT = [f"{part}.podTemplate.spec" for part in ("daemonSet", "deployment", "statefulSet")]

# The same, with the places below `spec`.
BELOW_SPEC = {
    "acid.zalan.do/v1/postgresql": [""],
    "actions.github.com/v1alpha1/AutoscalingRunnerSet": ["template.spec", "listenerTemplate.spec"],
    "actions.summerwind.dev/v1alpha1/RunnerDeployment": ["template.spec"],
    "actions.summerwind.dev/v1alpha1/RunnerSet": ["template.spec"],
    "agent.k8s.elastic.co/v1alpha1/Agent": ELASTIC_AGENT,
    "apm.k8s.elastic.co/v1/ApmServer": ["podTemplate.spec"],
    "apps.kruise.io/v1beta1/AdvancedCronJob": [
        f"template.{job}.{TEMPLATE}" for job in ("jobTemplate", "broadcastJobTemplate")
    ],
    "argoproj.io/v1alpha1/AnalysisTemplate": [f"metrics.0.provider.job.{TEMPLATE}"],
    "argoproj.io/v1alpha1/Experiment": ["templates.0.template.spec"],
    "batch.volcano.sh/v1alpha1/CronJob": ["jobTemplate.spec.tasks.0.template.spec"],
    "beat.k8s.elastic.co/v1beta1/Beat": ELASTIC_AGENT[:2],
    "ceph.rook.io/v1/CephCluster": [
        *(f"placement.{key}" for key in ("all", "mon", "osd", "arbiter", "cleanup")),
        *(f"storage.storageClassDeviceSets.0.{key}" for key in ("placement", "preparePlacement")),
    ],
    "ceph.rook.io/v1/CephFilesystem": ["metadataServer.placement"],
    "ceph.rook.io/v1/CephObjectStore": ["gateway.placement"],
    "dragonflydb.io/v1alpha1/Dragonfly": [""],
    "gateway.envoyproxy.io/v1alpha1/EnvoyProxy": [
        f"provider.kubernetes.envoy{kind}.pod" for kind in ("Deployment", "DaemonSet")
    ],
    "grafana.integreatly.org/v1beta1/Grafana": [f"deployment.{TEMPLATE}"],
    "install.istio.io/v1alpha1/IstioOperator": [
        f"components.{name}.k8s"
        for name in ("pilot", "cni", "ztunnel", "ingressGateways.0", "egressGateways.0")
    ],
    "k8s.keycloak.org/v2alpha1/Keycloak": [
        "scheduling",
        "update.scheduling",
        "import.scheduling",
        "unsupported.podTemplate.spec",
    ],
    "k8s.mariadb.com/v1alpha1/MariaDB": ["", "metrics.exporter", "bootstrapFrom.restoreJob"],
    **{
        f"kubeflow.org/v1/{kind}Job": [f"{key}ReplicaSpecs.Worker.template.spec"]
        for kind, key in (("JAX", "jax"), ("Paddle", "paddle"), ("XGBoost", "xgb"))
    },
    "logstash.k8s.elastic.co/v1alpha1/Logstash": ["podTemplate.spec"],
    "minio.min.io/v2/Tenant": ["pools.0", "kes"],
    "mongodbcommunity.mongodb.com/v1/MongoDBCommunity": [f"statefulSet.{TEMPLATE}"],
    "nvidia.com/v1/ClusterPolicy": ["daemonsets"],
    "nvidia.com/v1alpha1/NVIDIADriver": [""],
    "opentelemetry.io/v1alpha1/TargetAllocator": [""],
    "operator.knative.dev/v1beta1/KnativeServing": ["workloads.0", "deployments.0"],
    **{
        f"operator.victoriametrics.com/v1beta1/VM{kind}": [""]
        for kind in ("Agent", "Alert", "Alertmanager", "Auth", "Single")
    },
    "operator.victoriametrics.com/v1beta1/VMCluster": [
        "vminsert",
        "vmselect",
        "vmstorage",
        "requestsLoadBalancer.spec",
    ],
    "pgv2.percona.com/v2/PerconaPGCluster": [
        *PGO,
        "logicalReplicas.0",
        "dataSource.volumes.pgDataVolume",
        "backups.volumeSnapshots.jobs",
    ],
    "postgres-operator.crunchydata.com/v1/PostgresCluster": [*PGO, "userInterface.pgAdmin"],
    **{
        f"cert-manager.io/v1/{kind}": [
            f"acme.solvers.0.http01.{solver}.podTemplate.spec"
            for solver in ("ingress", "gatewayHTTPRoute")
        ]
        for kind in ("Issuer", "ClusterIssuer")
    },
    "operator.openshift.io/v1/IngressController": ["nodePlacement"],
    "psmdb.percona.com/v1/PerconaServerMongoDB": [
        *(f"replsets.0{member}" for member in ("", ".arbiter", ".hidden", ".nonvoting")),
        *(f"sharding.{role}" for role in ("configsvrReplSet", "mongos")),
        *(f"sharding.configsvrReplSet.{member}" for member in ("hidden", "nonvoting")),
    ],
    "pxc.percona.com/v1/PerconaXtraDBCluster": ["pxc", "haproxy", "proxysql", "backup.storages.s3"],
    "redis.redis.opstreelabs.in/v1beta2/Redis": [""],
    "redis.redis.opstreelabs.in/v1beta2/RedisCluster": ["redisLeader", "redisFollower"],
    "serving.knative.dev/v1/Service": [],  # only when it is asked for
    "serving.kserve.io/v1alpha1/InferenceGraph": [""],
    "serving.kserve.io/v1alpha2/LLMInferenceService": [
        *(f"{stage}{role}" for stage in ("", "prefill.") for role in ("template", "worker")),
        "router.scheduler.template",
        "router.scheduler.tokenizer.template",
    ],
    "sparkoperator.k8s.io/v1alpha1/SparkConnect": [
        "server.template.spec",
        "executor.template.spec",
    ],
    "trainer.kubeflow.org/v1alpha1/ClusterTrainingRuntime": [RUNTIME_JOB],
    "trainer.kubeflow.org/v1alpha1/TrainingRuntime": [RUNTIME_JOB],
    "trainer.kubeflow.org/v1alpha1/TrainJob": [
        f"runtimePatches.0.trainingRuntimeSpec.{RUNTIME_JOB}"
    ],
}
PLACES = [
    *((f"{api}/{kind}", paths) for api, kinds in HOLDERS.items() for kind, paths in kinds.items()),
    *((name, [f"spec.{path}".rstrip(".") for path in paths]) for name, paths in BELOW_SPEC.items()),
    ("serving.kserve.io/v1beta1/InferenceService", ["spec.canary.0.predictor"]),
]


def resource(name, body):
    api_version, _, kind = name.rpartition("/")
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "it"}, **body}


def render(document, call=lambda scheduling: scheduling.tolerate(NEW)):
    app = App(document, manifest())  # so that the call reaches something
    call(app.of())
    return app.synth()[0]


def test_every_known_kind_has_a_row_here():
    assert {"/".join(name.split("/")[::2]) for name, _ in PLACES} == set(bundled())


# An object with just one of its sections may have other pods that are out of reach.
@pytest.mark.filterwarnings("ignore::cdk8s_tolerations.SchedulingWarning")
@pytest.mark.parametrize(("name", "paths"), [row for row in PLACES if row[1]])
def test_a_list_that_is_there_is_extended(name, paths):
    for path in paths:
        rendered = render(resource(name, nest(path, {"tolerations": [OWN]})))
        assert at(rendered, path)["tolerations"] == [OWN, NEW]


ADDED = {"tolerations": [NEW]}
BOTH = {"tolerations": [OWN, NEW]}
ITS_OWN = {"tolerations": [OWN]}


@pytest.mark.parametrize(
    ("name", "before", "changes"),
    [
        (
            "kafka.strimzi.io/v1/Kafka",
            {"kafka": {}, "cruiseControl": {}},
            {part: nest("template.pod", ADDED) for part in ("kafka", "cruiseControl")},
        ),
        ("kafka.strimzi.io/v1/KafkaConnect", {}, nest("template.pod", ADDED)),
        (
            "kafka.strimzi.io/v1/KafkaConnect",
            {"build": {}},
            {"template": {"pod": ADDED, "buildPod": ADDED}},
        ),
        (
            "argoproj.io/v1alpha1/Workflow",
            {"templateDefaults": {}, "templates": [{}, {"tolerations": []}, ITS_OWN]},
            ADDED | {"templates": [{}, {"tolerations": []}, BOTH]},
        ),
        (
            "tekton.dev/v1/PipelineRun",
            {"taskRunSpecs": [{"podTemplate": {}}]},
            nest("taskRunTemplate.podTemplate", ADDED),
        ),
        ("postgresql.cnpg.io/v1/Cluster", {"instances": 3}, {"affinity": ADDED}),
        (
            "elasticsearch.k8s.elastic.co/v1/Elasticsearch",
            {"nodeSets": [{}]},
            nest("nodeSets.0.podTemplate.spec", ADDED),
        ),
        ("opentelemetry.io/v1beta1/OpenTelemetryCollector", {"mode": "sidecar"}, {}),
        ("opentelemetry.io/v1beta1/OpenTelemetryCollector", {}, ADDED),
        (
            "rabbitmq.com/v1beta1/RabbitmqCluster",
            nest(f"override.statefulSet.{TEMPLATE}", {}),
            ADDED,
        ),
        ("serving.kserve.io/v1beta1/InferenceService", {"predictor": {}}, {"predictor": ADDED}),
        ("ray.io/v1/RayJob", {"entrypoint": "run"}, {}),
        ("flink.apache.org/v1beta1/FlinkDeployment", {}, nest("podTemplate.spec", ADDED)),
        (
            "flink.apache.org/v1beta1/FlinkDeployment",
            nest("taskManager.podTemplate.spec", ITS_OWN),
            nest("taskManager.podTemplate.spec", BOTH) | nest("jobManager.podTemplate.spec", ADDED),
        ),
        ("example.com/v1/Prometheus", {"replicas": 1}, {}),
        ("example.com/v1/Deployment", nest("template.spec", {}), {}),
    ],
)
def test_nothing_is_switched_on_and_no_inherited_list_is_hidden(name, before, changes):
    assert render(resource(name, {"spec": before}))["spec"] == before | changes


REPOS = {"repos": [{"volume": {}}]}
BUCKET = {"repos": [{"s3": {}}]}


@pytest.mark.filterwarnings("ignore::cdk8s_tolerations.SchedulingWarning")
@pytest.mark.parametrize(
    ("kind", "before", "changes"),
    [
        ("Beat", {"daemonSet": {}}, nest("daemonSet.podTemplate.spec", ADDED)),
        ("Grafana", {}, nest(f"deployment.{TEMPLATE}", ADDED)),
        ("Grafana", {"external": {"url": "u"}}, {}),
        ("Keycloak", nest("unsupported.podTemplate.spec", {}), {"scheduling": ADDED}),
        ("CephCluster", {}, nest("placement.all", ADDED)),
        ("CephCluster", nest("external.enable", True), {}),
        (
            "CephCluster",
            {"placement": {"mon": {}, "arbiter": {}}},
            {"placement": {"mon": {}, "arbiter": ADDED, "all": ADDED}},
        ),
        (
            "CephCluster",
            {"storage": {"onlyApplyOSDPlacement": True, "useAllNodes": True}},
            {"placement": {"all": ADDED, "osd": ADDED, "prepareosd": ADDED}},
        ),
        ("ClusterPolicy", {"daemonsets": {}}, {}),
        ("IstioOperator", {"components": {"pilot": {"k8s": {}}, "cni": {"k8s": {}}}}, {}),
        (
            "IstioOperator",
            nest("components.ingressGateways.0.k8s", {})
            | nest("values.global.defaultTolerations", [OWN]),
            {},
        ),
        ("AutoscalingRunnerSet", nest("template.spec", {}), nest("template.spec", ADDED)),
        ("PerconaServerMongoDB", {"replsets": [{}]}, {"replsets": [ADDED]}),
        ("VMCluster", {"vmselect": {}}, {"vmselect": ADDED}),
        ("MariaDB", nest("metrics.enabled", True), ADDED),
        (
            "PostgresCluster",
            nest("backups.pgbackrest", REPOS),
            nest("backups.pgbackrest", REPOS | {"repoHost": ADDED, "jobs": ADDED}),
        ),
        (
            "PostgresCluster",
            nest("backups.pgbackrest", BUCKET),
            nest("backups.pgbackrest", BUCKET | {"jobs": ADDED}),
        ),
        ("EnvoyProxy", nest("provider.type", "Kubernetes"), {}),
        ("LLMInferenceService", {"model": {}}, {}),
        ("LLMInferenceService", {"baseRefs": [{"name": "base"}], "template": {}}, {}),
        ("TrainJob", nest(f"runtimePatches.0.trainingRuntimeSpec.{RUNTIME_JOB}", {}), {}),
    ],
)
def test_a_new_section_is_made_only_where_that_is_harmless(kind, before, changes):
    (name,) = (name for name in BELOW_SPEC if name.endswith(f"/{kind}"))
    assert render(resource(name, {"spec": before}))["spec"] == before | changes


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("dragonflydb.io/v1alpha1/Dragonfly", "spec", ADDED | {"nodeSelector": {"pool": "db"}}),
        ("acid.zalan.do/v1/postgresql", "spec", ADDED | affinity([("pool", "In", "db")])),
        ("ceph.rook.io/v1/CephCluster", "spec.placement.mon", ADDED),  # `all` has the affinity
    ],
)
def test_a_taught_path_adds_to_the_known_ones_and_keeps_their_shape(name, path, expected):
    def teach_and_pin(scheduling):
        scheduling.add_pod_path("/".join(name.split("/")[::2]), path).tolerate(NEW).pin(POOL)

    rendered = render(resource(name, nest(path, {})), teach_and_pin)
    assert at(rendered, path) == expected
    assert ("all" in rendered["spec"].get("placement", ())) == ("Ceph" in name)


def test_a_taught_path_allows_a_list_that_would_hide_the_operators():
    def teach(scheduling):
        scheduling.add_pod_path("nvidia.com/ClusterPolicy", "spec?.daemonsets").tolerate(NEW)

    policy = resource("nvidia.com/v1/ClusterPolicy", {"spec": {}})
    assert render(policy, teach)["spec"] == {"daemonsets": ADDED}


@pytest.mark.parametrize(
    ("name", "spec", "advice"),
    [
        ("postgresql.cnpg.io/v1/Pooler", {"instances": 3}, "containers"),
        (
            "serving.kserve.io/v1beta1/InferenceService",
            nest("predictor.model.runtime", "r"),
            "runtime",
        ),
    ],
)
def test_pods_that_cannot_be_reached_safely_are_warned_of(name, spec, advice):
    with pytest.warns(SchedulingWarning, match=rf"\[test/it\].*{advice}"):
        assert render(resource(name, {"spec": spec}))["spec"] == spec


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("opentelemetry.io/v1beta1/OpenTelemetryCollector", "daemonset"),
        ("monitoring.coreos.com/v1alpha1/PrometheusAgent", "DaemonSet"),
    ],
)
def test_a_pin_passes_over_what_becomes_a_daemon_set(name, mode):
    assert render(resource(name, nest("spec.mode", mode)), pin)["spec"] == {"mode": mode}


def test_lists_that_flink_would_blend_move_from_the_shared_template_to_the_roles():
    def call(scheduling):
        scheduling.tolerate(NEW, override=True, sites=["jobManager"])

    own = exists("own", "NoSchedule")
    spec = nest("podTemplate.spec.tolerations", [own])
    rendered = render(resource("flink.apache.org/v1beta1/FlinkDeployment", {"spec": spec}), call)
    assert rendered["spec"] == {
        "podTemplate": {"spec": {}},
        "jobManager": nest("podTemplate.spec.tolerations", [NEW, own]),
        "taskManager": nest("podTemplate.spec.tolerations", [own]),
    }


def pin(scheduling):
    scheduling.pin(POOL)


def test_a_pin_goes_where_the_operator_reads_it():
    spark = {"nodeSelector": {"a": "b"}, "driver": {}, "executor": {}}
    rendered = render(
        resource("sparkoperator.k8s.io/v1beta2/SparkApplication", {"spec": spark}), pin
    )
    assert rendered["spec"] == spark | {"nodeSelector": {"a": "b", "pool": "db"}}
    argo = {"templates": [{}, {"nodeSelector": {"a": "b"}}]}
    rendered = render(resource("argoproj.io/v1alpha1/Workflow", {"spec": argo}), pin)
    assert rendered["spec"] == {
        "nodeSelector": {"pool": "db"},
        "templates": [{}, {"nodeSelector": {"a": "b", "pool": "db"}}],
    }


REQUIRED = affinity([("pool", "In", "db")])


@pytest.mark.parametrize(
    ("name", "before", "path", "written"),
    [
        ("kafka.strimzi.io/v1/Kafka", {"kafka": {}}, "kafka.template.pod.affinity", REQUIRED),
        ("rabbitmq.com/v1beta1/RabbitmqCluster", {}, "affinity", REQUIRED),
        ("acid.zalan.do/v1/postgresql", {}, "nodeAffinity", REQUIRED["nodeAffinity"]),
        ("ceph.rook.io/v1/CephCluster", {}, "placement.all", REQUIRED),
        ("k8s.keycloak.org/v2alpha1/Keycloak", {}, "scheduling.affinity", REQUIRED),
    ],
)
def test_a_kind_without_a_node_selector_is_pinned_by_affinity(name, before, path, written):
    assert render(resource(name, {"spec": before}), pin)["spec"] == before | nest(path, written)


@pytest.mark.parametrize(
    ("name", "path", "holder"),
    [
        ("acid.zalan.do/v1/postgresql", "spec", "spec"),
        ("postgresql.cnpg.io/v1/Cluster", "spec.affinity", "spec.affinity"),
        ("serving.knative.dev/v1/Service", TEMPLATE, f"{TEMPLATE}.affinity"),
        ("example.com/v1/Widget", "spec.pod", "spec.pod.affinity"),
    ],
)
def test_a_taught_path_gets_its_affinity_where_the_operator_reads_it(name, path, holder):
    def teach_and_attract(scheduling):
        scheduling.add_pod_path("/".join(name.split("/")[::2]), path).attract(POOL.selector)

    rendered = render(resource(name, nest(path, {})), teach_and_attract)
    assert rendered == resource(name, nest(holder, REQUIRED))


# Or with none at all.
WITH_AN_AFFINITY_OF_THEIR_OWN = {
    *("ClusterPolicy", "Elasticsearch", "IngressController", "IstioOperator", "KnativeServing"),
    *("NVIDIADriver", "PerconaPGCluster", "PerconaServerMongoDB", "PerconaXtraDBCluster"),
}


@pytest.mark.parametrize(("name", "paths"), [row for row in PLACES if row[1]])
def test_a_requirement_is_written_or_its_absence_is_reported(name, paths):
    for path in paths:
        document = resource(name, nest(path, {"tolerations": [OWN]}))
        app = App(document)
        app.of("it").attract({"rack": "r1"})
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                outcome = app.synth()
            except RuntimeError as error:
                outcome = error
        if isinstance(outcome, RuntimeError):
            assert "no node affinity that can be written" in str(outcome)
            assert name.rpartition("/")[2] in WITH_AN_AFFINITY_OF_THEIR_OWN
        else:
            assert "r1" in str(outcome) or caught, path


ELASTIC = "elasticsearch.k8s.elastic.co/v1/Elasticsearch"


def test_an_operators_default_affinity_is_never_replaced():
    bare = resource(ELASTIC, {"spec": {"nodeSets": [{}]}})
    remedy = r"write spec.nodeSets\[0\].podTemplate.spec.affinity, with what it has by default"
    with pytest.raises(RuntimeError, match=remedy):
        render(bare, lambda scheduling: scheduling.avoid(POOL.selector))
    by_selector = render(bare, lambda scheduling: scheduling.attract(POOL.selector))
    assert at(by_selector, "spec.nodeSets.0.podTemplate.spec") == {"nodeSelector": POOL.selector}
    with pytest.warns(SchedulingWarning, match=remedy):
        assert render(bare, lambda scheduling: scheduling.prefer(POOL)) == bare

    path, own = "spec.nodeSets.0.podTemplate.spec.affinity", {"podAntiAffinity": {}}
    stated = resource(ELASTIC, nest(path, own))
    assert at(render(stated, lambda call: call.attract(POOL.selector)), path) == own | REQUIRED


def test_a_requirement_is_judged_against_what_the_pods_inherit():
    def workflow(template):
        spec = {"nodeSelector": {"pool": "web"}, "templates": [{"container": {}, **template}]}
        return resource("argoproj.io/v1alpha1/Workflow", {"spec": spec})

    def attract(scheduling):
        scheduling.attract(POOL.selector)

    with pytest.raises(RuntimeError, match=r"spec.templates\[0\]: .*wants pool=web"):
        render(workflow({}), attract)
    for selector in (POOL.selector, {"pool": "{{inputs.parameters.pool}}"}):
        assert render(workflow({"nodeSelector": selector}), attract)["spec"]["affinity"] == REQUIRED


def test_add_pod_path_teaches_the_whole_app_and_creates_only_what_follows_the_mark():
    spec = {"workers": [{"pod": {}}, {}], "roles": {"a": {}}, "exporter": {}}
    app = App(resource("example.com/v1/Widget", {"spec": spec}))
    app.of().tolerate(NEW, kinds=["example.com/Widget"])
    for path in ("workers.*.pod", "roles.*?.pod", "exporter?.template.pod", "absent?.pod"):
        app.of("elsewhere").add_pod_path("example.com/Widget", f"spec.{path}")
    with pytest.warns(SchedulingWarning, match="spec.absent"):
        (widget,) = app.synth()
    assert widget["spec"] == {
        "workers": [{"pod": ADDED}, {}],
        "roles": {"a": {"pod": ADDED}},
        "exporter": nest("template.pod", ADDED),
    }


def test_knative_has_to_be_asked_for():
    service = resource(
        "serving.knative.dev/v1/Service", nest(f"{TEMPLATE}.containers.0.image", "a")
    )
    with pytest.warns(SchedulingWarning, match="unknown kind"):
        assert render(service) == service
    taught = render(
        service,
        lambda scheduling: scheduling.add_pod_path(
            "serving.knative.dev/Service", TEMPLATE
        ).tolerate(NEW),
    )
    assert at(taught, TEMPLATE)["tolerations"] == [NEW]
