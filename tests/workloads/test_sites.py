import contextlib
import copy
import json
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scheduling_support import App
from support import KINDS, exists, manifest, nest

from cdk8s_tolerations import NodePool
from cdk8s_tolerations._manifests.resource import resources_in
from cdk8s_tolerations._scheduling.read_back import joined, remedy
from cdk8s_tolerations._workloads.names import ObjectIndex
from cdk8s_tolerations._workloads.registry import Kinds, PodPath, bundled
from cdk8s_tolerations._workloads.resolve import resolve
from cdk8s_tolerations._workloads.sites import Field

A, B, C = ({"tolerations": [exists(key)]} for key in "abc")
POD = {"containers": [{"name": "app", "image": "app"}]}
POOL = NodePool("p", labels={"pool": "p"}, taints=["p:NoSchedule"])
GPU = {"limits": {"nvidia.com/gpu": 1}}
REQUIRED = nest(
    "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.0.matchExpressions.0",
    {"key": "pool", "operator": "Exists"},
)
AFFINITY = {"affinity": {"nodeAffinity": REQUIRED}}
JOB_POD = "template.spec.template.spec"
FULL_NAMES = {name.partition("/")[2]: name for name in bundled()}


def custom(kind, spec, name="web", **metadata):
    group, _, kind = FULL_NAMES.get(kind, kind).partition("/")
    metadata = {"name": name, **metadata}
    return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": metadata, "spec": spec}


def read(document):
    (resource,) = resources_in(document)
    return resource


def resolved(document, *others, kinds=None):
    before = copy.deepcopy([document, others])
    found = resolve(read(document), kinds or Kinds(), ObjectIndex(map(read, others)))
    assert [document, others] == before
    return found


def pods(document, *others, kinds=None):
    """The sites that are placed, and why others are not."""
    found = resolved(document, *others, kinds=kinds)
    return [site for site in found.sites if not site.not_judged], list(found.not_judged)


def sites(document, *others, kinds=None):
    found, not_judged = pods(document, *others, kinds=kinds)
    assert not_judged == []
    return {site.path: site for site in found}


def editable(document, *others, kinds=None):
    found = resolved(document, *others, kinds=kinds)
    return [found.is_editable(site) for site in found.sites]


def why_unreached(document):
    found = resolved(document)
    missed = (site for site in found.sites if not found.is_editable(site))
    return found.remedy or joined(remedy(site, Field.TOLERATIONS) for site in missed) or None


def keys(document, *others):
    """The keys that each site tolerates, as one string."""
    return {
        name: "".join(entry["key"] for entry in site.spec.get("tolerations", []))
        for name, site in sites(document, *others).items()
    }


@pytest.mark.parametrize("kind", KINDS)
def test_a_built_in_kind_has_one_exact_site(kind):
    (site,) = sites(manifest(kind, **A)).values()
    assert (site.path, site.is_exact, editable(manifest(kind))) == (None, True, [True])
    assert site.spec == POD | A
    assert site.tolerations_layer.location == tuple(KINDS[kind][1].split("."))
    assert site.is_daemon_set == (kind == "DaemonSet")
    assert site.replicas == (1 if kind == "Pod" else None)


@pytest.mark.parametrize(
    ("kind", "fields", "replicas"),
    [
        ("Deployment", {"replicas": 0}, 0),
        ("StatefulSet", {"replicas": 3}, 3),
        ("Deployment", {"replicas": True}, None),
        ("Deployment", {"replicas": "3"}, None),
        ("Job", {"parallelism": 5}, 5),
        ("Job", {"parallelism": 5, "completions": 2}, 2),
        ("Job", {"completions": 9}, 1),
        ("CronJob", {"parallelism": 0}, 0),
    ],
)
def test_replicas_and_labels_of_a_built_in_kind(kind, fields, replicas):
    document = manifest(kind)
    spec = document["spec"]["jobTemplate"]["spec"] if kind == "CronJob" else document["spec"]
    spec.update(fields)
    spec["template"]["metadata"] = {"labels": {"app": "web"}}
    (site,) = sites(document).values()
    assert (site.replicas, site.labels) == (replicas, {"app": "web"})


def test_an_exact_kind_has_a_source_and_rollout_is_one():
    assert all(row.source for row in bundled().values() if row.is_exact)
    template = {"metadata": {"labels": {"app": "web"}}, "spec": POD | A}
    (site,) = sites(custom("Rollout", {"replicas": 2, "template": template})).values()
    assert (site.path, site.spec, site.labels) == ("spec.template.spec", POD | A, {"app": "web"})
    assert (site.is_exact, site.replicas) == (True, 2)
    assert editable(custom("Rollout", {"template": template})) == [True]


SHARED_FLINK = nest("podTemplate.spec", A)
RAY_HEAD = nest("rayClusterSpec.headGroupSpec.template.spec", A)


@pytest.mark.parametrize(
    ("kind", "spec", "expected"),
    [
        ("TaskRun", {}, {"spec.podTemplate": ""}),
        ("Kibana", {}, {"spec.podTemplate.spec": ""}),
        ("Pooler", {}, {"spec.template.spec": ""}),
        ("OpenTelemetryCollector", {"mode": "sidecar"}, {}),
        ("OpenTelemetryCollector", {"targetAllocator": A}, {"spec": ""}),
        ("Grafana", {"external": {}}, {}),
        ("ServingRuntime", POD | A, {}),
        ("AnalysisTemplate", nest("metrics.0.provider.prometheus", {}), {}),
        ("Kafka", {"kafka": {}}, {}),
        ("Kafka", nest("kafka.replicas", 3), {"spec.kafka.template.pod": ""}),
        ("KafkaConnect", nest("template.buildPod", A), {"spec.template.pod": ""}),
        (
            "PerconaXtraDBCluster",
            {"pxc": A, "haproxy": {"enabled": True}, "proxysql": B},
            {"spec.pxc": "a", "spec.haproxy": ""},
        ),
        (
            "RayJob",
            RAY_HEAD,
            {
                "spec.rayClusterSpec.headGroupSpec.template.spec": "a",
                "spec.submitterPodTemplate.spec": "",
            },
        ),
        (
            "RayJob",
            RAY_HEAD | {"submissionMode": "HTTPMode"},
            {"spec.rayClusterSpec.headGroupSpec.template.spec": "a"},
        ),
        (
            "FlinkDeployment",
            SHARED_FLINK | nest("taskManager.podTemplate.spec", B),
            {"spec.jobManager.podTemplate.spec": "a", "spec.taskManager.podTemplate.spec": "b"},
        ),
        (
            "PipelineRun",
            nest("taskRunTemplate.podTemplate", A)
            | {"taskRunSpecs": [{"podTemplate": {}}, {"podTemplate": B}, {}]},
            {
                "spec.taskRunTemplate.podTemplate": "a",
                "spec.taskRunSpecs[0].podTemplate": "a",
                "spec.taskRunSpecs[1].podTemplate": "b",
            },
        ),
        (
            "CephCluster",
            {"placement": {"all": A, "mon": B}} | nest("storage.storageClassDeviceSets.0", {}),
            {
                "spec.placement.mon": "ab",
                "spec.placement.mgr": "a",
                "spec.storage.storageClassDeviceSets[0].placement": "a",
            },
        ),
        ("RabbitmqCluster", A | nest("override.statefulSet.spec.template.spec", B), {"spec": "b"}),
        (
            "SparkApplication",
            {"driver": A | nest("template.spec", B), "executor": {}} | C,
            {"spec.driver": "ba", "spec.executor": ""},
        ),
        (
            "Workflow",
            A
            | {
                "templates": [
                    {"steps": [[{"template": "called"}, {"inline": {"script": {}}}]], **B},
                    {"name": "called", "container": {}},
                    {"name": "other", "container": {}, "tolerations": []},
                    {"name": "own", "script": {}, **C},
                    {"name": "wait", "suspend": {}},
                ]
            },
            {
                "spec.templates[0].steps[0][1].inline": "b",
                "spec.templates[1]": "b",
                "spec.templates[2]": "a",
                "spec.templates[3]": "c",
            },
        ),
        (
            "Workflow",
            A | {"templateDefaults": B, "templates": [{"container": {}}]},
            {"spec.templates[0]": "b"},
        ),
    ],
)
def test_sites_are_what_makes_pods_with_what_they_inherit(kind, spec, expected):
    assert keys(custom(kind, spec)) == expected


def test_selectors_are_merged_or_replaced_as_the_operator_does():
    outer, inner = {"nodeSelector": {"a": "1"}}, {"nodeSelector": {"b": "2"}}
    argo = sites(custom("Workflow", outer | {"templates": [{"container": {}, **inner}]}))
    assert argo["spec.templates[0]"].spec == inner
    flink = nest("podTemplate.spec", outer) | nest("jobManager.podTemplate.spec", inner)
    site = sites(custom("FlinkDeployment", flink))["spec.jobManager.podTemplate.spec"]
    assert site.spec == {"nodeSelector": {"a": "1", "b": "2"}}
    assert sites(custom("SparkApplication", outer | {"driver": {}}))["spec.driver"].spec == outer


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("Cluster", {"affinity": {"nodeAffinity": REQUIRED}}),
        ("postgresql", {"nodeAffinity": REQUIRED, "nodeSelector": {"is": "ignored"}}),
        ("PerconaXtraDBCluster", nest("pxc.affinity.advanced.nodeAffinity", REQUIRED)),
        ("CephObjectStore", nest("gateway.placement.nodeAffinity", REQUIRED)),
        ("Keycloak", {"scheduling": AFFINITY}),
    ],
)
def test_node_affinity_is_read_from_where_the_kind_keeps_it(kind, spec):
    (site,) = sites(custom(kind, spec)).values()
    assert site.spec == AFFINITY


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("Prometheus", {"resources": GPU}),
        ("Cluster", {"resources": GPU}),
        ("InferenceService", nest("predictor.model.resources", GPU)),
        ("Workflow", nest("templates.0.container.resources", GPU)),
        ("SparkApplication", nest("driver.gpu", {"name": "nvidia.com/gpu", "quantity": 1})),
    ],
)
def test_resources_are_given_as_a_container(kind, spec):
    site = pods(custom(kind, spec))[0][0]
    assert site.spec == {"containers": [{"name": "main", "resources": GPU}]}


def test_a_site_is_not_exact_where_a_container_may_patch_its_resources():
    spec = {"resources": GPU, "containers": [{"name": "prometheus", "resources": GPU}]}
    assert not sites(custom("Prometheus", spec))["spec"].is_exact
    assert sites(custom("Prometheus", {"resources": GPU} | POD))["spec"].is_exact


@pytest.mark.parametrize(
    ("kind", "spec", "replicas"),
    [
        ("Elasticsearch", nest("nodeSets.0.count", 3), [3]),
        ("RayCluster", {"workerGroupSpecs": [{"replicas": 0, "template": {"spec": POD}}]}, [0]),
        (
            "OpenTelemetryCollector",
            {"replicas": 4, "targetAllocator": {"enabled": True}},
            [4, None],
        ),
        (
            "JobSet",
            nest(
                "replicatedJobs.0",
                {"replicas": 2}
                | nest("template.spec", {"parallelism": 3, "template": {"spec": POD}}),
            ),
            [6],
        ),
        (
            "LeaderWorkerSet",
            {
                "replicas": 2,
                "leaderWorkerTemplate": {
                    "size": 4,
                    "leaderTemplate": {"spec": POD},
                    "workerTemplate": {"spec": POD},
                },
            },
            [2, 6],
        ),
    ],
)
def test_replicas_of_a_custom_resource(kind, spec, replicas):
    assert [site.replicas for site in sites(custom(kind, spec)).values()] == replicas


@pytest.mark.parametrize(
    ("kind", "spec", "is_daemon_set"),
    [
        ("Beat", {"daemonSet": {}}, True),
        ("Beat", {"deployment": {}}, False),
        ("VMAgent", {"daemonSetMode": True}, True),
        ("PrometheusAgent", {"mode": "DaemonSet"}, True),
        ("EnvoyProxy", nest("provider.kubernetes.envoyDaemonSet", {}), True),
        ("EnvoyProxy", {}, False),
    ],
)
def test_what_becomes_a_daemon_set(kind, spec, is_daemon_set):
    (site,) = sites(custom(kind, spec)).values()
    assert site.is_daemon_set == is_daemon_set


def test_a_toleration_goes_to_the_override_that_would_hide_it():
    override = "override.statefulSet.spec.template.spec"
    site = sites(custom("RabbitmqCluster", nest(override, A)))["spec"]
    assert site.tolerations_layer.location == ("spec", *override.split("."))
    assert sites(custom("RabbitmqCluster", nest(override, {})))[
        "spec"
    ].tolerations_layer.location == ("spec",)


REFERRING = [
    (
        custom("Rollout", {"workloadRef": {"kind": "Deployment", "name": "web"}}),
        manifest(**A),
        "spec.template.spec",
    ),
    (
        custom("KafkaNodePool", {}, labels={"strimzi.io/cluster": "web"}),
        custom("Kafka", nest("kafka.template.pod", A)),
        "spec.kafka.template.pod",
    ),
    (
        custom("CronWorkflow", nest("workflowSpec.workflowTemplateRef.name", "web")),
        custom("WorkflowTemplate", A | {"templates": [{"container": {}}]}),
        "spec.templates.0",
    ),
    (
        custom("TrainJob", nest("runtimeRef.name", "web"), namespace="ml"),
        custom("ClusterTrainingRuntime", nest(f"template.spec.replicatedJobs.0.{JOB_POD}", A)),
        f"spec.template.spec.replicatedJobs.0.{JOB_POD}",
    ),
]


@pytest.mark.parametrize(("referring", "referenced", "path"), REFERRING)
def test_a_site_comes_from_another_object_or_not_judged(referring, referenced, path):
    (site,) = sites(referring, referenced).values()
    assert site.spec["tolerations"] == A["tolerations"]
    assert (editable(referring, referenced), site.own.reference.referenced.data) == (
        [False],
        referenced,
    )
    assert ".".join(map(str, site.tolerations_layer.location)) == path
    found, (reason,) = pods(referring)
    assert found == []
    assert reason.endswith('"web", which is not in the manifests.')


def test_only_the_predictor_depends_on_a_serving_runtime():
    service = custom(
        "InferenceService", nest("predictor.model.runtime", "web") | {"transformer": B}
    )
    runtime = custom("ClusterServingRuntime", A | {"workerSpec": C})
    assert keys(service, runtime) == {"spec.predictor": "a", "spec.transformer": "b"}
    found, reasons = pods(service)
    assert ([site.path for site in found], len(reasons)) == (["spec.transformer"], 1)


def test_a_train_job_patches_the_job_of_the_same_name():
    jobs = [{"name": name} | nest(JOB_POD, A) for name in ("setup", "node")]
    jobs[1]["template"]["metadata"] = {
        "labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}
    }
    runtime = custom("ClusterTrainingRuntime", nest("template.spec.replicatedJobs", jobs))
    patch = "runtimePatches.0.trainingRuntimeSpec.template.spec.replicatedJobs.0"
    spec = nest("runtimeRef.name", "web") | nest(patch, {"name": "node"} | nest(JOB_POD, B))
    spec["trainer"] = {"numNodes": 4, "resourcesPerNode": GPU}
    setup, node = sites(custom("TrainJob", spec), runtime).values()
    assert (setup.spec, editable(custom("TrainJob", spec), runtime)) == (A, [False, True])
    assert node.spec == B | {"containers": [{"name": "main", "resources": GPU}]}
    assert (node.replicas, node.tolerations_layer.reference) == (4, None)


CALLS_LEAF = nest("steps.0.0.template", "leaf")


@pytest.mark.parametrize(
    ("kind", "spec", "reason"),
    [
        ("helm.toolkit.fluxcd.io/HelmRelease", {}, "a chart that is rendered in the cluster"),
        ("argoproj.io/Application", {}, "Argo CD"),
        ("workload.codeflare.dev/AppWrapper", {}, "wraps"),
        ("example.com/Widget", nest("workers.0.pod", POD), "a pod template at spec.workers[0].pod"),
        ("example.com/Widget", {"web": A}, "tolerations at spec.web"),
        ("Rollout", {}, "no pod template at spec.template.spec"),
        ("RayCluster", {}, "no pod template"),
        ("Workflow", {}, "no pod template"),
        ("TrainJob", {}, "does not name"),
        ("ClusterPolicy", {}, "GPU nodes"),
        ("LLMInferenceService", {"baseRefs": [{}]}, "baseRefs"),
        ("TaskRun", nest("podTemplate.nodeSelector.pool", "$(params.pool)"), "is a placeholder"),
        ("Workflow", nest("templates.0.dag.tasks.0.templateRef.name", "a"), "templateRef"),
        (
            "Workflow",
            {"podSpecPatch": "nodeSelector: {}", "templates": [{"container": {}}]},
            "podSpecPatch",
        ),
        (
            "Workflow",
            {"templates": [CALLS_LEAF | A, CALLS_LEAF, {"name": "leaf", "container": {}}]},
            "which template calls it",
        ),
    ],
)
def test_what_cannot_be_placed_is_listed_with_a_sentence(kind, spec, reason):
    found, (sentence,) = pods(custom(kind, spec))
    assert found == []
    assert reason in sentence
    assert sentence[0].isupper()
    assert sentence.endswith(".")


@pytest.mark.parametrize(
    "kind",
    [
        "node.k8s.io/RuntimeClass",
        "resource.k8s.io/ResourceClaimTemplate",
        "kueue.x-k8s.io/ResourceFlavor",
        "apiextensions.k8s.io/CustomResourceDefinition",
        "karpenter.sh/NodePool",
        "kyverno.io/ClusterPolicy",
        "/ConfigMap",
    ],
)
def test_what_makes_no_pods_is_never_listed(kind):
    document = custom(kind, POD | A)
    document["apiVersion"] = document["apiVersion"].lstrip("/")
    assert pods(document) == ([], [])
    assert why_unreached(document) is None


def test_a_taught_path_gives_sites_that_are_not_exact():
    kinds = Kinds(paths=[PodPath("example.com/Widget", "spec.workers.*?.pod")])
    found = sites(custom("example.com/Widget", {"workers": [{"pod": A}, {}]}), kinds=kinds)
    assert {name: (site.spec, site.is_exact) for name, site in found.items()} == {
        "spec.workers[0].pod": (A, False),
        "spec.workers[1].pod": ({}, False),
    }
    assert len(pods(custom("example.com/Widget", {}), kinds=kinds)[1]) == 1


def test_a_site_that_is_known_and_taught_is_placed_once():
    beat = custom("Beat", nest("daemonSet.podTemplate.spec", A))
    kinds = Kinds(paths=[PodPath(FULL_NAMES["Beat"], "spec.daemonSet.podTemplate.spec")])
    (site,) = sites(beat, kinds=kinds).values()
    assert (site.is_daemon_set, site.is_exact) == (True, True)


def test_knative_is_placed_and_editable_only_when_taught():
    service = custom("Service", nest("template.spec", POD))
    kinds = Kinds(paths=[PodPath(FULL_NAMES["Service"], "spec.template.spec")])
    assert list(sites(service)) == ["spec.template.spec"]
    assert (editable(service), editable(service, kinds=kinds)) == ([False], [True])


@pytest.mark.parametrize(
    ("kind", "spec", "advice"),
    [
        ("helm.toolkit.fluxcd.io/HelmRelease", {}, "where they are defined"),
        ("example.com/Widget", nest("sets.0", A), '"example.com/Widget", "spec.sets.*"'),
        ("RayJob", RAY_HEAD, "write spec.submitterPodTemplate.spec"),
        ("ClusterPolicy", {}, "nvidia.com/gpu"),
        (
            "IstioOperator",
            nest("components.pilot.k8s", {}),
            "spec.components.pilot.k8s.tolerations",
        ),
        ("IstioOperator", nest("components.pilot.k8s", A), None),
        ("KnativeServing", {}, "spec.workloads"),
        ("KnativeServing", nest("workloads.0.name", "webhook"), None),
        ("CephCluster", {}, None),
        ("Workflow", nest("templates.0.dag.tasks.0.templateRef.name", "a"), None),
        ("example.com/Widget", {"size": 3}, None),
    ],
)
def test_why_scheduling_cannot_reach_the_pods(kind, spec, advice):
    why = why_unreached(custom(kind, spec))
    assert advice in why if advice else why is None


@pytest.mark.parametrize(
    ("kind", "spec", "written", "missed"),
    [
        ("Workflow", {"templates": [{"script": {}}]}, ["spec"], 0),
        (
            "Workflow",
            {"templates": [{"script": {}, "affinity": {}}]},
            ["spec", "spec.templates.0"],
            0,
        ),
        ("Elasticsearch", {"nodeSets": [{}]}, [], 1),
        ("PerconaXtraDBCluster", nest("pxc.affinity.antiAffinityTopologyKey", "zone"), [], 1),
        ("PerconaXtraDBCluster", nest("pxc.affinity.advanced", {}), ["spec.pxc"], 0),
        ("NVIDIADriver", {}, [], 1),
        (
            "RabbitmqCluster",
            nest("override.statefulSet.spec.template.spec.affinity.podAntiAffinity", {}),
            ["spec"],
            0,
        ),
        ("FlinkDeployment", {}, ["spec.podTemplate.spec"], 0),
        (
            "FlinkDeployment",
            nest("podTemplate.spec", AFFINITY) | nest("jobManager.podTemplate.spec", AFFINITY),
            ["spec.jobManager.podTemplate.spec"],
            0,
        ),
        (
            "SparkApplication",
            nest("driver.template.spec", AFFINITY),
            ["spec.driver.template.spec"],
            1,
        ),
    ],
)
def test_where_a_required_affinity_may_be_written(kind, spec, written, missed):
    found, field = resolved(custom(kind, spec)), Field.REQUIRED_TERMS
    places = [layer.location for layer in found.writable.values() if layer.takes(field)]
    assert [".".join(map(str, location)) for location in places] == written
    reached = [
        any(found.takes(layer, field, if_needed=layer is site.own) for layer in site.layers)
        for site in found.sites
    ]
    assert reached.count(False) == missed


# Keys that some row reads outside its paths.
SIDE_KEYS = """
    affinity annotations baseRefs build clusterScope container containers enabled external gpu
    kind labels metadata mode model name nodeAffinity nodeSelector podSpecPatch replicas repos
    resources runtime runtimeRef size steps template templateRef tolerations values
    inline workflowTemplateRef workloadRef
""".split()  # noqa: SIM905
SCALARS = [None, True, -1, 2, 1.5, "", "web", "{{x}}", "sidecar", "Deployment", [], {}]


def junk(random, depth=2):
    if depth == 0 or random.random() < 0.3:
        return copy.copy(random.choice(SCALARS))
    if random.random() < 0.25:
        return [junk(random, depth - 1) for _ in range(2)]
    return {random.choice([*SIDE_KEYS, 7, "a.b", "*"]): junk(random, depth - 1) for _ in range(4)}


def junk_along(random, segments):
    """Follows a path for a while, with junk beside it."""
    if not segments or random.random() < 0.05:
        return junk(random)
    beside, below = junk(random), junk_along(random, segments[1:])
    if segments[0] == "*":
        return random.choice([[below, beside], {7: below, "a.b?": below}])
    return (beside if isinstance(beside, dict) else {}) | {segments[0]: below}


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.randoms(use_true_random=True))
def test_no_shape_of_object_is_too_odd(random):
    kinds = Kinds(paths=[PodPath("example.com/Taught", "spec.*?.pod")])
    names = [*bundled(), "apps/Deployment", "batch/CronJob", "example.com/Taught", "a/B"]
    for name in names:
        known = kinds.of(read(custom(name, {})))
        paths = [*(part.path for part in known.sections({})), *known.pod_paths] if known else []
        segments = random.choice(paths or ["spec.template"]).replace("?", "").split(".")[1:]
        document, referenced = (custom(name, junk_along(random, segments)) for _ in range(2))
        before = copy.deepcopy(document)
        object_index = ObjectIndex([])
        object_index.find = lambda *_key, referenced=referenced: read(referenced)
        found = resolve(read(document), kinds, object_index)
        assert document == before
        assert len({site.path for site in found.sites}) == len(found.sites)
        assert all(isinstance(site.labels, dict) for site in found.sites)

        app = App(json.loads(json.dumps(document)))
        app.of().tolerate("a").pin(POOL).prefer(POOL).attract({"b": "c"}).revoke("d")
        with contextlib.suppress(RuntimeError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            app.synth()
