"""Training and data processing."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

from ..._documents.resource import dig
from ..components import (
    Blend,
    Component,
    Document,
    Layer,
    Operator,
    Paths,
    Reference,
    count,
    pods_of_job,
)
from ..paths import PodPath, Write, follow
from .shapes import OVERRIDING

_RAY = "ray-project/kuberay ray-operator/controllers/ray/common/pod.go"
_SPARK = "kubeflow/spark-operator internal/"
_TRAINER = "kubeflow/trainer pkg/runtime/core/trainingruntime.go"
_TRAINING = "kubeflow/trainer@release-1.9 pkg/controller.v1/common/pod.go"
_VOLCANO = "volcano-sh/volcano pkg/webhooks/admission/pods/mutate/mutate_pod.go"

_JOB_POD = "template.spec.template.spec"
_RUNTIME_JOBS = "spec.template.spec.replicatedJobs"
_PATCHED_JOBS = "spec.runtimePatches.*.trainingRuntimeSpec.template.spec.replicatedJobs"


def _flink(document: Document) -> Paths:
    # Flink lays a role's list over the shared one index by index and field by field,
    # so two lists survive only while they are the same.
    shared = dig(document, "spec", "podTemplate", "spec")
    roles = {
        role: dig(document, "spec", role, "podTemplate", "spec")
        for role in ("jobManager", "taskManager")
    }
    shared_list = dig(shared, "tolerations")
    role_lists = [own for role in roles.values() if (own := dig(role, "tolerations"))]
    only_roles_have_lists = bool(role_lists) and not shared_list
    obstacle = None
    if shared_list and any(own != shared_list for own in role_lists):
        obstacle = (
            "Flink blends the shared tolerations with a role's by position. Keep only one list"
        )

    # Terms are blended in the same way, so only one of the two levels may have them.
    shared_affinity, role_affinity = Write.ALWAYS, Write.NEVER
    has_no_base = only_roles_have_lists and shared is None
    if has_no_base or any(dig(role, "affinity", "nodeAffinity") for role in roles.values()):
        shared_affinity = Write.NEVER
        role_affinity = Write.NEVER if dig(shared, "affinity", "nodeAffinity") else Write.ALWAYS

    base = PodPath("spec?.podTemplate.spec", affinity=shared_affinity, obstacle=obstacle)
    if only_roles_have_lists:
        base = replace(base, text="spec.podTemplate.spec", tolerations=Write.NEVER)
    paths = [base]
    for role, fields in roles.items():
        rule = Write.IF_SET if shared_list and not dig(fields, "tolerations") else Write.ALWAYS
        paths.append(
            Component(
                f"spec?.{role}.podTemplate.spec",
                tolerations=rule,
                node_selector=rule,
                affinity=role_affinity,
                obstacle=obstacle,
                creates=only_roles_have_lists,
                replicas=f"{role}.replicas",
                inherits=[Layer(base, Blend.MERGE | Blend.BY_POSITION)],
            )
        )
    return paths


def _spark(spec: str, document: Document) -> Paths:
    application = PodPath(spec, tolerations=Write.NO_FIELD, affinity=Write.NO_FIELD)
    # The webhook refuses a role's nodeSelector beside the application's.
    has_selector = dig(document, *spec.split("."), "nodeSelector") is not None
    roles, templates = [], []
    for role in ("driver", "executor"):
        # Only the webhook applies a role's fields, and a template is how people go without it.
        template = PodPath(f"{spec}.{role}.template.spec")
        hides_affinity = dig(document, *template.text.split("."), "affinity") is not None
        templates.append(template)
        roles.append(
            Component(
                f"{spec}?.{role}",
                node_selector=Write.NEVER if has_selector else Write.ALWAYS,
                affinity=Write.IF_SET if hides_affinity else Write.ALWAYS,
                creates=False,
                replicas=f"{role}.instances",
                resources=partial(_spark_gpu, role),
                inherits=[
                    Layer(application, Blend.MERGE),
                    Layer(template, Blend.MERGE | Blend.JOIN_TOLERATIONS),
                ],
            )
        )
    return [application, *roles, *templates] if has_selector else [*roles, *templates]


def _spark_gpu(role: str, spec: Document) -> list[Any]:
    name, quantity = dig(spec, role, "gpu", "name"), dig(spec, role, "gpu", "quantity")
    return [{"limits": {name: quantity}}] if isinstance(name, str) and count(quantity) else []


def _ray_cluster(spec: str) -> Paths:
    return [
        Component(f"{spec}.{group}.template.spec")
        for group in ("headGroupSpec", "workerGroupSpecs.*")
    ]


def _ray_job(spec: str) -> Paths:
    # A new template would replace the operator's own.
    submitter = Component(f"{spec}?.submitterPodTemplate.spec", creates=False, runs=_has_submitter)
    return [*_ray_cluster(f"{spec}.rayClusterSpec"), submitter]


def _has_submitter(job: Document) -> bool:
    has_cluster = bool(job.get("rayClusterSpec") or job.get("clusterSelector"))
    return has_cluster and job.get("submissionMode") in (None, "K8sJobMode")


def _replicated_jobs(jobs: str) -> Paths:
    return [
        Component(f"{jobs}.*.{_JOB_POD}", section=f"{jobs}.*", replicas=_pods_of_replicated_job)
    ]


def _pods_of_replicated_job(job: Document) -> int | None:
    jobs, pods = count(job.get("replicas")), pods_of_job(dig(job, "template", "spec"))
    if jobs is None or pods is None:
        return pods if jobs is None else jobs
    return jobs * pods


def _train_job(document: Document) -> Paths:
    """The jobs are the runtime's, and a patch's list replaces that of the job with its name."""
    patches = defaultdict(list)
    for location, patch in follow(document, f"{_PATCHED_JOBS}.*"):
        if isinstance(name := dig(patch, "name"), str):
            path = PodPath(".".join(map(str, (*location, _JOB_POD))))
            patches[name].append(Layer(path, Blend.MERGE))
    why = None
    if any(dig(document, "spec", key) for key in ("podTemplateOverrides", "podSpecOverrides")):
        why = "it is changed by overrides of an older form than runtimePatches"
    paths = [PodPath(f"{_PATCHED_JOBS}.*.{_JOB_POD}", **OVERRIDING, merges_affinity=True)]
    for location, job in follow(document, f"{_RUNTIME_JOBS}.*"):
        name, labels = dig(job, "name"), dig(job, "template", "metadata", "labels")
        trains = dig(labels, "trainer.kubeflow.org/trainjob-ancestor-step") == "trainer"
        paths.append(
            Component(
                f"{_RUNTIME_JOBS}.{location[-1]}.{_JOB_POD}",
                section="spec",
                replicas="trainer.numNodes" if trains else "replicas",
                resources=["trainer.resourcesPerNode"] if trains else [],
                overridden_by=patches.pop(name, []) if isinstance(name, str) else [],
                not_judged=why,
            )
        )
    return paths


def _runtime_ref(document: Document) -> Reference:
    reference = dig(document, "spec", "runtimeRef")
    is_namespaced = dig(reference, "kind") == "TrainingRuntime"
    kind = "TrainingRuntime" if is_namespaced else "ClusterTrainingRuntime"
    name = dig(reference, "name")
    return Reference([f"trainer.kubeflow.org/{kind}"], name, "spec.template", "spec.template")


def _roles(framework: str) -> Paths:
    return [Component(f"spec.{framework}ReplicaSpecs.*.template.spec")]


OPERATORS = {
    # Not exact: Volcano's webhook can be set to add tolerations.
    "batch.volcano.sh/CronJob": Operator(
        _VOLCANO, [Component("spec.jobTemplate.spec.tasks.*.template.spec")], is_new=True
    ),
    "batch.volcano.sh/Job": Operator(_VOLCANO, [Component("spec.tasks.*.template.spec")]),
    "flink.apache.org/FlinkDeployment": Operator(
        "apache/flink-kubernetes-operator FlinkUtils.java", _flink
    ),
    # Not exact: exclusive placement adds a toleration.
    "jobset.x-k8s.io/JobSet": Operator(
        "kubernetes-sigs/jobset pkg/controllers/jobset_controller.go",
        _replicated_jobs("spec.replicatedJobs"),
    ),
    "kubeflow.org/JAXJob": Operator(_TRAINING, _roles("jax"), is_exact=True, is_new=True),
    # Not exact: version v2beta1 has another operator.
    "kubeflow.org/MPIJob": Operator(
        "kubeflow/trainer@release-1.9 pkg/controller.v1/mpi/mpijob_controller.go", _roles("mpi")
    ),
    "kubeflow.org/PaddleJob": Operator(_TRAINING, _roles("paddle"), is_exact=True, is_new=True),
    "kubeflow.org/PyTorchJob": Operator(_TRAINING, _roles("pytorch"), is_exact=True),
    "kubeflow.org/TFJob": Operator(_TRAINING, _roles("tf"), is_exact=True),
    "kubeflow.org/XGBoostJob": Operator(_TRAINING, _roles("xgb"), is_exact=True, is_new=True),
    "ray.io/RayCluster": Operator(_RAY, _ray_cluster("spec"), is_exact=True),
    "ray.io/RayCronJob": Operator(_RAY, _ray_job("spec.jobTemplate"), is_exact=True),
    "ray.io/RayJob": Operator(_RAY, _ray_job("spec"), is_exact=True),
    "ray.io/RayService": Operator(_RAY, _ray_cluster("spec.rayClusterConfig"), is_exact=True),
    # Not exact: the webhook may be off, and sparkConf can name a selector or a template file.
    "sparkoperator.k8s.io/ScheduledSparkApplication": Operator(
        _SPARK + "webhook/sparkpod_defaulter.go", partial(_spark, "spec.template")
    ),
    "sparkoperator.k8s.io/SparkApplication": Operator(
        _SPARK + "webhook/sparkpod_defaulter.go", partial(_spark, "spec")
    ),
    "sparkoperator.k8s.io/SparkConnect": Operator(
        _SPARK + "controller/sparkconnect/reconciler.go",
        [
            Component(f"spec.{role}?.template.spec", creates=False, replicas="instances")
            for role in ("server", "executor")
        ],
        is_new=True,
    ),
    # Not exact: a TrainJob may patch its runtime, and other controllers may patch a TrainJob.
    "trainer.kubeflow.org/ClusterTrainingRuntime": Operator(
        _TRAINER, _replicated_jobs(_RUNTIME_JOBS), is_new=True
    ),
    "trainer.kubeflow.org/TrainJob": Operator(
        _TRAINER, _train_job, is_new=True, reference=_runtime_ref
    ),
    "trainer.kubeflow.org/TrainingRuntime": Operator(
        _TRAINER, _replicated_jobs(_RUNTIME_JOBS), is_new=True
    ),
}
