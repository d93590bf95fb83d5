"""Argo Workflows and Tekton, where each step inherits from the run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from ..._documents.resource import Location, dig
from ..components import Blend, Component, Document, Layer, Operator, Paths, Reference
from ..paths import PodPath, Site, Write, follow
from .shapes import OVERRIDING, UNTOUCHED

_ARGO = "argoproj/argo-workflows workflow/controller/workflowpod.go"
_TEKTON = "tektoncd/pipeline pkg/apis/pipeline/pod/template.go"

_FIELDS = ("tolerations", "nodeSelector", "affinity")
_POD_TEMPLATES = ("container", "containerSet", "script", "resource", "data")
_STEPS = ("steps.*.*", "dag.tasks.*")
_CONTAINERS = (
    "container.resources",
    "script.resources",
    "containerSet.containers.*.resources",
    "sidecars.*.resources",
)


def _argo(spec: str, document: Document) -> Paths:
    own = dig(document, *spec.split("."))
    if not dig(own, "workflowTemplateRef"):
        workflow = PodPath(spec)
    elif dig(own, "tolerations"):
        workflow = PodPath(spec, affinity=Write.IF_SET, merges_affinity=True)
    else:
        workflow = PodPath(spec, **UNTOUCHED)
    defaults = PodPath(f"{spec}.templateDefaults", **OVERRIDING)
    templates = PodPath(f"{spec}.templates.*", **OVERRIDING)
    inline = [PodPath(f"{spec}.templates.*.{step}.inline", **OVERRIDING) for step in _STEPS]
    components = list(_argo_components(workflow, defaults, templates, document))
    if not components and not any(templates.places(document)):
        components = [Component(templates.text, **OVERRIDING)]  # which finds no pods, and says so
    return [workflow, defaults, templates, *inline, *components]


def _argo_components(
    workflow: PodPath, defaults: PodPath, templates: PodPath, document: Document
) -> Iterator[Component]:
    """A pod has its template's fields, else those of the calling template, else the workflow's."""
    patch = dig(document, *workflow.text.split("."), "podSpecPatch")
    is_patched = _patches_scheduling(patch)

    def component(location: Location, template: Document, callers: Sequence[Site]) -> Component:
        inherited = [field for field in _FIELDS if not template.get(field)]
        givers = [caller for caller in callers if any(map(caller.fields.get, inherited))]
        why = None
        if givers and len(callers) > 1:
            why = "its scheduling depends on which template calls it"
        if is_patched or _patches_scheduling(template.get("podSpecPatch")):
            why = "a podSpecPatch changes its scheduling"
        return Component(
            _text(location),
            **OVERRIDING,
            resources=_CONTAINERS,
            inherits=[
                Layer(defaults, Blend.MERGE | Blend.JOIN_TOLERATIONS),
                *(Layer(PodPath(_text(giver.location))) for giver in givers[:1]),
                Layer(workflow),
            ],
            not_judged=why,
        )

    sites = list(templates.places(document))
    callers: dict[str, dict[Location, Site]] = defaultdict(dict)
    for site in sites:
        steps = [found for path in _STEPS for found in follow(site.fields, path)]
        for location, step in steps:
            if isinstance(name := dig(step, "template"), str):
                callers[name][site.location] = site
            if _makes_pod(inline := dig(step, "inline")):
                yield component((*site.location, *location, "inline"), inline, [site])
        if any(dig(step, "templateRef") for _, step in steps):
            why = "it calls templates of another object, with templateRef"
            yield Component(
                _text(site.location), **OVERRIDING, inherits=[Layer(workflow)], not_judged=why
            )
    for site in sites:
        if _makes_pod(site.fields):
            name = site.fields.get("name")
            called_by = callers.pop(name, {}) if isinstance(name, str) else {}
            yield component(site.location, site.fields, list(called_by.values()))


def _makes_pod(template: object) -> bool:
    return any(dig(template, key) is not None for key in _POD_TEMPLATES)


def _patches_scheduling(patch: object) -> bool:
    return isinstance(patch, str) and any(field in patch for field in _FIELDS)


def _text(location: Location) -> str:
    return ".".join(map(str, location))


def _workflow_template_ref(spec: str, document: Document) -> Reference | None:
    reference = dig(document, *spec.split("."), "workflowTemplateRef")
    if not reference:
        return None
    kind = "ClusterWorkflowTemplate" if dig(reference, "clusterScope") else "WorkflowTemplate"
    return Reference([f"argoproj.io/{kind}"], dig(reference, "name"), "spec", spec)


def _argo_row(spec: str) -> Operator:
    # Not exact: the controller's workflowDefaults lie below every workflow.
    return Operator(_ARGO, partial(_argo, spec), reference=partial(_workflow_template_ref, spec))


def _pipeline_run(document: Document) -> Paths:
    if document.get("apiVersion") == "tekton.dev/v1beta1":
        run, task = Component("spec?.podTemplate"), "taskPodTemplate"
    else:
        run, task = Component("spec?.taskRunTemplate.podTemplate"), "podTemplate"
    return [run, Component(f"spec.taskRunSpecs.*.{task}", **OVERRIDING, inherits=[Layer(run)])]


OPERATORS = {
    "argoproj.io/ClusterWorkflowTemplate": _argo_row("spec"),
    "argoproj.io/CronWorkflow": _argo_row("spec.workflowSpec"),
    "argoproj.io/Workflow": _argo_row("spec"),
    "argoproj.io/WorkflowTemplate": _argo_row("spec"),
    # Not exact: the controller's default pod template lies below every run.
    "tekton.dev/PipelineRun": Operator(_TEKTON, _pipeline_run),
    "tekton.dev/TaskRun": Operator(
        _TEKTON, [Component("spec?.podTemplate", resources=["taskSpec.steps.*.computeResources"])]
    ),
}
