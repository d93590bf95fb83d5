"""KServe, Knative, Argo's Rollout and LeaderWorkerSet."""

from collections.abc import Iterator
from dataclasses import replace

from ..._manifests.resource import Document, Resource, dig
from ..merging import MergeStrategy
from ..names import ObjectIndex
from ..sections import Reference, Section, Write, count, when
from . import everywhere, over_referenced, reference_to

_RUNTIME = "runtime"
"""Where the runtime is laid into an InferenceService. The object itself has no such field."""
_MODEL = ("*.resources",)  # under `model`, or under the name of a framework


def inference_service(document: Document) -> list[Section]:
    predictor = _over_runtime("spec.predictor", _RUNTIME, document)
    # A canary is merged into the predictor, and the webhook refuses its workerSpec.
    canary = Section(
        "spec.canary.*.predictor",
        tolerations=Write.IF_SET if predictor.inherits else Write.IF_NEEDED,
        node_selector=Write.NEVER,
        affinity=Write.IF_SET if predictor.inherits else Write.IF_NEEDED,
        merges_affinity=True,
        resources=_MODEL,
        inherits=[(predictor, MergeStrategy.MERGE), *predictor.inherits],
    )
    return [
        replace(predictor, advice="give the predictor its runtime's tolerations, to add to"),
        _over_runtime("spec.predictor.workerSpec", f"{_RUNTIME}.workerSpec", document),
        Section("spec.transformer"),
        Section("spec.explainer", resources=_MODEL),
        canary,
    ]


def _over_runtime(path: str, runtime: str, document: Document) -> Section:
    section = Section(path, resources=_MODEL)
    if not _runtime_name(document):
        return section
    return replace(
        over_referenced(section, document), inherits=[(Section(runtime), MergeStrategy.MERGE)]
    )


def serving_runtime(resource: Resource, object_index: ObjectIndex) -> Iterator[Reference]:
    if name := _runtime_name(resource.data):
        kinds = ["serving.kserve.io/ServingRuntime", "serving.kserve.io/ClusterServingRuntime"]
        yield reference_to(resource, object_index, kinds, name, ("spec", _RUNTIME))


def _runtime_name(document: Document) -> object:
    return dig(document, "spec", "predictor", "model", "runtime")


def llm_inference_service(document: Document) -> list[Section]:
    # A template must have containers, and a new worker or prefill changes what is deployed.
    has_base = dig(document, "spec", "baseRefs")
    section = Section(
        "spec?.template",
        **everywhere(Write.IF_SET if has_base else Write.ALWAYS),
        merges_affinity=True,
        creates=False,
        not_judged="it inherits from the configurations in spec.baseRefs" if has_base else None,
    )
    scheduler = "spec.router.scheduler"
    return [
        section,
        replace(section, path="spec.worker"),
        replace(section, path="spec.prefill?.template"),
        replace(section, path="spec.prefill.worker"),
        replace(section, path=f"{scheduler}?.template", runs_when=when({"pool.ref": None})),
        replace(section, path=f"{scheduler}.tokenizer.template"),
    ]


def knative_serving(document: Document) -> list[Section]:
    names_some = dig(document, "spec", "workloads") or dig(document, "spec", "deployments")
    return [
        # A new affinity would replace the anti-affinity that Knative ships.
        Section("spec.workloads.*", affinity=Write.IF_SET),
        Section("spec.deployments.*", affinity=Write.IF_SET),
        Section(
            "spec",
            **everywhere(Write.NEVER),
            not_judged="the operator may install workloads that spec.workloads does not name",
            advice=None if names_some else "name each of its workloads in spec.workloads",
        ),
    ]


def rollout(document: Document) -> list[Section]:
    has_reference = dig(document, "spec", "workloadRef")  # whose template overwrites this one
    return [
        Section("spec.template.spec", **everywhere(Write.NEVER if has_reference else Write.ALWAYS))
    ]


def workload_ref(resource: Resource, object_index: ObjectIndex) -> Iterator[Reference]:
    if reference := dig(resource.data, "spec", "workloadRef"):
        kind, source = "apps/Deployment", "spec.template"
        if dig(reference, "kind") == "PodTemplate":
            kind, source = "PodTemplate", "template"
        elif dig(reference, "kind") == "ReplicaSet":
            kind = "apps/ReplicaSet"
        name = dig(reference, "name")
        yield reference_to(resource, object_index, [kind], name, (source, "spec.template"))


def workers(spec: Document) -> int | None:
    """Without a template of its own, a group's leader is made from the workers'."""
    groups, size = count(spec.get("replicas")), count(dig(spec, "leaderWorkerTemplate", "size"))
    leaders = 0 if dig(spec, "leaderWorkerTemplate", "leaderTemplate") is None else 1
    return None if groups is None else groups * ((size or 1) - leaders)
