"""KServe and Knative."""

from dataclasses import replace

from ..._documents.resource import dig
from ..components import Blend, Component, Document, Layer, Operator, Paths, Reference, equals
from ..paths import PodPath, Write
from .shapes import OVERRIDING, RESOURCES, UNTOUCHED, WRITABLE

_KSERVE = "kserve/kserve pkg/controller/"
_MERGE_WITH_RUNTIME = _KSERVE + "v1beta1/inferenceservice/utils/utils.go"
_RUNTIME = "runtime"
"""Where the runtime is laid into an InferenceService. The object itself has no such field."""
_MODEL = ("*.resources",)  # under `model`, or under the name of a framework


def _inference_service(document: Document) -> Paths:
    predictor = _over_runtime("spec.predictor", _RUNTIME, document)
    # A canary is merged into the predictor, so it has the predictor's selector in any case.
    canary = Component(
        "spec.canary.*.predictor",
        tolerations=Write.IF_SET,
        node_selector=Write.NEVER,
        affinity=Write.IF_SET,
        merges_affinity=True,
        resources=_MODEL,
        inherits=[Layer(predictor, Blend.MERGE), *predictor.inherits],
    )
    return [
        replace(predictor, advice="give the predictor its runtime's tolerations, to add to"),
        _over_runtime("spec.predictor.workerSpec", f"{_RUNTIME}.workerSpec", document),
        Component("spec.transformer"),
        Component("spec.explainer", resources=_MODEL),
        canary,
    ]


def _over_runtime(text: str, runtime: str, document: Document) -> Component:
    component = Component(text, resources=_MODEL)
    if not _serving_runtime(document):
        return component
    component = replace(component, inherits=[Layer(PodPath(runtime), Blend.MERGE)])
    if dig(document, *text.split("."), "tolerations"):
        return replace(component, affinity=Write.IF_SET, merges_affinity=True)
    return replace(component, **UNTOUCHED)


def _serving_runtime(document: Document) -> Reference | None:
    name = dig(document, "spec", "predictor", "model", "runtime")
    kinds = ["serving.kserve.io/ServingRuntime", "serving.kserve.io/ClusterServingRuntime"]
    return Reference(kinds, name, "spec", _RUNTIME) if name else None


def _llm_inference_service(document: Document) -> Paths:
    # A template must have containers, and a new worker or prefill changes what is deployed.
    has_base = dig(document, "spec", "baseRefs")
    component = Component(
        "spec?.template",
        **(OVERRIDING if has_base else WRITABLE),
        merges_affinity=True,
        creates=False,
        not_judged="it inherits from the configurations in spec.baseRefs" if has_base else None,
    )
    return [
        component,
        replace(component, text="spec.worker"),
        replace(component, text="spec.prefill?.template"),
        replace(component, text="spec.prefill.worker"),
        replace(component, text="spec.router.scheduler?.template", runs=equals("pool.ref", None)),
        replace(component, text="spec.router.scheduler.tokenizer.template"),
    ]


# Only the InferenceServices that use a runtime make pods.
_RUNTIME_PATHS = [PodPath("spec"), PodPath("spec.workerSpec")]

_KNATIVE_SERVICE = Component(
    "spec.template.spec",
    **UNTOUCHED,
    advice="turn on Knative's kubernetes.podspec-tolerations, without which it refuses them, and "
    'call add_pod_path("serving.knative.dev/Service", "spec.template.spec") as for an unknown kind',
)


def _knative_serving(document: Document) -> Paths:
    names_some = dig(document, "spec", "workloads") or dig(document, "spec", "deployments")
    return [
        # A new affinity would replace the anti-affinity that Knative ships.
        Component("spec.workloads.*", affinity=Write.IF_SET),
        Component("spec.deployments.*", affinity=Write.IF_SET),
        Component(
            "spec",
            **UNTOUCHED,
            not_judged="the operator may install workloads that spec.workloads does not name",
            advice=None if names_some else "name each of its workloads in spec.workloads",
        ),
    ]


# None is exact: KServe picks a runtime or a configuration by itself, and either may run on Knative,
# whose feature flags decide which fields a pod keeps.
OPERATORS = {
    "operator.knative.dev/KnativeServing": Operator(
        "knative/operator pkg/reconciler/common/workload_override.go", _knative_serving, is_new=True
    ),
    "serving.knative.dev/Service": Operator(None, [_KNATIVE_SERVICE], is_new=True),
    "serving.kserve.io/ClusterServingRuntime": Operator(_MERGE_WITH_RUNTIME, _RUNTIME_PATHS),
    "serving.kserve.io/InferenceGraph": Operator(
        _KSERVE + "v1alpha1/inferencegraph/raw_ig.go",
        [Component("spec", resources=RESOURCES)],
        is_new=True,
    ),
    "serving.kserve.io/InferenceService": Operator(
        _MERGE_WITH_RUNTIME, _inference_service, reference=_serving_runtime
    ),
    "serving.kserve.io/LLMInferenceService": Operator(
        _KSERVE + "v1alpha2/llmisvc/config_merge.go", _llm_inference_service, is_new=True
    ),
    "serving.kserve.io/ServingRuntime": Operator(_MERGE_WITH_RUNTIME, _RUNTIME_PATHS),
}
