"""Flink, Spark, Ray and Kubeflow's trainer."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ..._manifests.resource import Document, Resource, dig
from ..merging import MergeStrategy
from ..names import ObjectIndex
from ..sections import Reference, Section, Write, count, follow, path_to, pods_of_job
from . import everywhere, reference_to

_BY_SPARKS_WEBHOOK = (
    MergeStrategy.MERGE | MergeStrategy.JOIN_TOLERATIONS | MergeStrategy.WHOLE_AFFINITY
)
_JOB_POD = "template.spec.template.spec"
_RUNTIME_JOBS = "spec.template.spec.replicatedJobs"
_PATCHED_JOBS = "spec.runtimePatches.*.trainingRuntimeSpec.template.spec.replicatedJobs"


def flink(document: Document) -> list[Section]:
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

    # Terms are merged in the same way, so a call writes them at only one of the two levels.
    shared_affinity, role_affinity = Write.ALWAYS, Write.IF_NEEDED
    has_no_base = only_roles_have_lists and shared is None
    if has_no_base or any(dig(role, "affinity", "nodeAffinity") for role in roles.values()):
        shared_affinity, role_affinity = Write.NEVER, Write.ALWAYS
    if dig(shared, "affinity", "nodeAffinity"):
        role_affinity = Write.IF_NEEDED

    base = Section(
        "spec?.podTemplate.spec", makes_pods=False, affinity=shared_affinity, is_movable=True
    )
    if only_roles_have_lists:
        base = replace(base, path="spec.podTemplate.spec", tolerations=Write.NEVER)
    sections = [base]
    for role, fields in roles.items():
        is_inheriting = not only_roles_have_lists and (
            fields is None or (shared_list and not dig(fields, "tolerations"))
        )
        rule = Write.IF_NEEDED if is_inheriting else Write.ALWAYS
        sections.append(
            Section(
                f"spec?.{role}.podTemplate.spec",
                tolerations=rule,
                node_selector=rule,
                affinity=role_affinity,
                merges_affinity=True,
                replicas=f"{role}.replicas",
                inherits=[(base, MergeStrategy.MERGE | MergeStrategy.BY_POSITION)],
            )
        )
    return sections


def spark(document: Document) -> list[Section]:
    spec = "spec.template" if document.get("kind") == "ScheduledSparkApplication" else "spec"
    application = Section(spec, makes_pods=False, tolerations=Write.UNREAD, affinity=Write.UNREAD)
    # The webhook refuses a role's nodeSelector beside the application's.
    has_selector = dig(document, *spec.split("."), "nodeSelector") is not None
    sections = [application] if has_selector else []
    for role in ("driver", "executor"):
        # Only the webhook applies a role's fields, and a template is how people go without it.
        template = Section(f"{spec}.{role}.template.spec", makes_pods=False)
        hides_affinity = dig(document, *template.path.split("."), "affinity") is not None
        pods = Section(
            f"{spec}?.{role}",
            node_selector=Write.NEVER if has_selector else Write.ALWAYS,
            affinity=Write.IF_NEEDED if hides_affinity else Write.ALWAYS,
            creates=False,
            replicas=f"{role}.instances",
            resources=partial(_spark_gpu, role),
            inherits=[
                (application, MergeStrategy.MERGE),
                (template, _BY_SPARKS_WEBHOOK),
            ],
        )
        sections += [pods, template]
    return sections


def _spark_gpu(role: str, spec: Document) -> list[Any]:
    name, quantity = dig(spec, role, "gpu", "name"), dig(spec, role, "gpu", "quantity")
    return [{"limits": {name: quantity}}] if isinstance(name, str) and count(quantity) else []


def has_ray_submitter(job: Document) -> bool:
    has_cluster = bool(job.get("rayClusterSpec") or job.get("clusterSelector"))
    return has_cluster and job.get("submissionMode") in (None, "K8sJobMode")


def job_pods(spec: Document) -> int | None:
    return pods_of_job(spec)


def replicated_job_pods(job: Document) -> int | None:
    jobs, pods = count(job.get("replicas")), pods_of_job(dig(job, "template", "spec"))
    if jobs is None or pods is None:
        return pods if jobs is None else jobs
    return jobs * pods


def train_job(document: Document) -> list[Section]:
    """The jobs are the runtime's, and a patch's list replaces that of the job with its name."""
    patch = Section(
        f"{_PATCHED_JOBS}.*.{_JOB_POD}",
        makes_pods=False,
        **everywhere(Write.IF_SET),
        merges_affinity=True,
    )
    patches = defaultdict(list)
    for location, job in follow(document, f"{_PATCHED_JOBS}.*"):
        if isinstance(name := dig(job, "name"), str):
            patches[name].append(
                (replace(patch, path=path_to((*location, _JOB_POD))), MergeStrategy.MERGE)
            )
    why = None
    if any(dig(document, "spec", key) for key in ("podTemplateOverrides", "podSpecOverrides")):
        why = "it is changed by overrides of an older form than runtimePatches"
    sections = [patch]
    for location, job in follow(document, f"{_RUNTIME_JOBS}.*"):
        name, labels = dig(job, "name"), dig(job, "template", "metadata", "labels")
        trains = dig(labels, "trainer.kubeflow.org/trainjob-ancestor-step") == "trainer"
        sections.append(
            Section(
                path_to((*location, _JOB_POD)),
                settings="spec",
                replicas="trainer.numNodes" if trains else "replicas",
                resources=["trainer.resourcesPerNode"] if trains else [],
                overridden_by=patches.pop(name, []) if isinstance(name, str) else [],
                not_judged=why,
            )
        )
    return sections


def training_runtime(resource: Resource, object_index: ObjectIndex) -> Iterator[Reference]:
    reference = dig(resource.data, "spec", "runtimeRef")
    scope = "" if dig(reference, "kind") == "TrainingRuntime" else "Cluster"
    kinds, name = [f"trainer.kubeflow.org/{scope}TrainingRuntime"], dig(reference, "name")
    yield reference_to(resource, object_index, kinds, name, ("spec.template", "spec.template"))
