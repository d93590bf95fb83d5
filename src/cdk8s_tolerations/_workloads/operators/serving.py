"""KServe, Knative, Argo's Rollout and LeaderWorkerSet."""

from collections.abc import Iterator
from dataclasses import replace

from ..._manifests.resource import Document, Resource, dig
from ..merging import Blend
from ..names import Neighbours
from ..sections import Component, Reference, Write, count, when
from . import borrowed, everywhere, over_borrowed

_RUNTIME = "runtime"
"""Where the runtime is laid into an InferenceService. The object itself has no such field."""
_MODEL = ("*.resources",)  # under `model`, or under the name of a framework


def inference_service(document: Document) -> list[Component]:
    predictor = _over_runtime("spec.predictor", _RUNTIME, document)
    # A canary is merged into the predictor, and the webhook refuses its workerSpec.
    canary = Component(
        "spec.canary.*.predictor",
        tolerations=Write.IF_SET if predictor.inherits else Write.IF_NEEDED,
        node_selector=Write.NEVER,
        affinity=Write.IF_SET if predictor.inherits else Write.IF_NEEDED,
        merges_affinity=True,
        resources=_MODEL,
        inherits=[(predictor, Blend.MERGE), *predictor.inherits],
    )
    return [
        replace(predictor, advice="give the predictor its runtime's tolerations, to add to"),
        _over_runtime("spec.predictor.workerSpec", f"{_RUNTIME}.workerSpec", document),
        Component("spec.transformer"),
        Component("spec.explainer", resources=_MODEL),
        canary,
    ]


def _over_runtime(path: str, runtime: str, document: Document) -> Component:
    component = Component(path, resources=_MODEL)
    if not _runtime_name(document):
        return component
    return replace(over_borrowed(component, document), inherits=[(Component(runtime), Blend.MERGE)])


def serving_runtime(resource: Resource, neighbours: Neighbours) -> Iterator[Reference]:
    if name := _runtime_name(resource.data):
        kinds = ["serving.kserve.io/ServingRuntime", "serving.kserve.io/ClusterServingRuntime"]
        yield borrowed(resource, neighbours, kinds, name, ("spec", _RUNTIME))


def _runtime_name(document: Document) -> object:
    return dig(document, "spec", "predictor", "model", "runtime")


def llm_inference_service(document: Document) -> list[Component]:
    # A template must have containers, and a new worker or prefill changes what is deployed.
    has_base = dig(document, "spec", "baseRefs")
    component = Component(
        "spec?.template",
        **everywhere(Write.IF_SET if has_base else Write.ALWAYS),
        merges_affinity=True,
        creates=False,
        not_judged="it inherits from the configurations in spec.baseRefs" if has_base else None,
    )
    scheduler = "spec.router.scheduler"
    return [
        component,
        replace(component, path="spec.worker"),
        replace(component, path="spec.prefill?.template"),
        replace(component, path="spec.prefill.worker"),
        replace(component, path=f"{scheduler}?.template", runs_when=when({"pool.ref": None})),
        replace(component, path=f"{scheduler}.tokenizer.template"),
    ]


def knative_serving(document: Document) -> list[Component]:
    names_some = dig(document, "spec", "workloads") or dig(document, "spec", "deployments")
    return [
        # A new affinity would replace the anti-affinity that Knative ships.
        Component("spec.workloads.*", affinity=Write.IF_SET),
        Component("spec.deployments.*", affinity=Write.IF_SET),
        Component(
            "spec",
            **everywhere(Write.NEVER),
            not_judged="the operator may install workloads that spec.workloads does not name",
            advice=None if names_some else "name each of its workloads in spec.workloads",
        ),
    ]


def rollout(document: Document) -> list[Component]:
    is_borrowed = dig(document, "spec", "workloadRef")  # whose template overwrites this one
    return [
        Component("spec.template.spec", **everywhere(Write.NEVER if is_borrowed else Write.ALWAYS))
    ]


def workload_ref(resource: Resource, neighbours: Neighbours) -> Iterator[Reference]:
    if reference := dig(resource.data, "spec", "workloadRef"):
        kind, source = "apps/Deployment", "spec.template"
        if dig(reference, "kind") == "PodTemplate":
            kind, source = "PodTemplate", "template"
        elif dig(reference, "kind") == "ReplicaSet":
            kind = "apps/ReplicaSet"
        name = dig(reference, "name")
        yield borrowed(resource, neighbours, [kind], name, (source, "spec.template"))


def workers(spec: Document) -> int | None:
    """Without a template of its own, a group's leader is made from the workers'."""
    groups, size = count(spec.get("replicas")), count(dig(spec, "leaderWorkerTemplate", "size"))
    leaders = 0 if dig(spec, "leaderWorkerTemplate", "leaderTemplate") is None else 1
    return None if groups is None else groups * ((size or 1) - leaders)
