"""Argo Workflows and Tekton, where each step inherits from the run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._manifests.resource import Document, Location, Resource, as_mapping, dig
from ..merging import MergeStrategy
from ..names import ObjectIndex
from ..sections import Reference, Section, Write, follow, path_to, places
from . import embedded, everywhere, over_referenced, reference_to

_FIELDS = ("tolerations", "nodeSelector", "affinity")
_POD_TEMPLATES = ("container", "containerSet", "script", "resource", "data")
_STEPS = ("steps.*.*", "dag.tasks.*")
_CONTAINERS = (
    "container.resources",
    "script.resources",
    "containerSet.containers.*.resources",
    "sidecars.*.resources",
)
_INHERITING = everywhere(Write.IF_NEEDED)
_STRATEGIC_MERGE = MergeStrategy.MERGE | MergeStrategy.BY_KEY  # workflow/util/merge.go


def argo(document: Document) -> list[Section]:
    spec = _spec_path(document)
    workflow = Section(spec, makes_pods=False, serves_other_pods=True)
    if dig(document, *spec.split("."), "workflowTemplateRef"):
        workflow = over_referenced(workflow, document)
    defaults, templates, *inline = (
        Section(f"{spec}.{path}", makes_pods=False, **_INHERITING)
        for path in (
            "templateDefaults",
            "templates.*",
            *(f"templates.*.{step}.inline" for step in _STEPS),
        )
    )
    # Hooks and the templates of other objects get these too.
    defaults = replace(
        defaults, serves_other_pods=True, inherits=[(workflow, MergeStrategy.REPLACE)]
    )
    pods = list(_argo_pods(workflow, defaults, templates, document))
    if not pods and not any(places(document, templates.path)):
        pods = [replace(templates, makes_pods=True)]  # which finds no pods, and says so
    return [workflow, defaults, templates, *inline, *pods]


def argo_references(resource: Resource, object_index: ObjectIndex) -> Iterator[Reference]:
    spec = _spec_path(resource.data)
    if reference := dig(resource.data, *spec.split("."), "workflowTemplateRef"):
        scope = "Cluster" if dig(reference, "clusterScope") else ""
        kinds, name = [f"argoproj.io/{scope}WorkflowTemplate"], dig(reference, "name")
        template = reference_to(resource, object_index, kinds, name, ("spec", spec))
        yield template._replace(strategy=_STRATEGIC_MERGE)
    if found := object_index.defaults(resource, "ConfigMap", _workflow_defaults):
        target = tuple(spec.split("."))
        yield Reference(found[0], "workflowDefaults", found[1], target, None, _STRATEGIC_MERGE)


def _workflow_defaults(config_map: Resource) -> Document | None:
    """Source: config/controller.go. Any name will do, since the controller's is an option."""
    data = as_mapping(config_map.data.get("data"))
    config = data.get("config")
    if isinstance(config, str) and "workflowDefaults" in config:
        defaults = embedded(config).get("workflowDefaults")
    else:
        defaults = embedded(data.get("workflowDefaults"))
    return as_mapping(dig(defaults, "spec")) or None


def _spec_path(document: Document) -> str:
    return "spec.workflowSpec" if document.get("kind") == "CronWorkflow" else "spec"


def _argo_pods(
    workflow: Section, defaults: Section, templates: Section, document: Document
) -> Iterator[Section]:
    """A pod has its template's fields, else those of the calling template, else the workflow's."""
    spec = dig(document, *workflow.path.split("."))
    patches_of_all = _patches(workflow.path, spec)
    default_patches = _patches(defaults.path, dig(spec, "templateDefaults"))

    def pods(location: Location, template: Document, callers: Sequence[Location]) -> Section:
        path = path_to(location)
        inherited = [field for field in _FIELDS if not template.get(field)]
        givers = [caller for caller in callers if any(map(by_location[caller].get, inherited))]
        own_patches = _patches(path, template) if template.get("podSpecPatch") else default_patches
        why = None
        if givers and len(callers) > 1:
            why = "its scheduling depends on which template calls it"
        if patches_of_all or own_patches:
            why = "a podSpecPatch changes its scheduling"
        return Section(
            path,
            **_INHERITING,
            resources=_CONTAINERS,
            overridden_by=[*patches_of_all, *own_patches],
            inherits=[
                (defaults, _STRATEGIC_MERGE | MergeStrategy.IN_PLACE),  # mergedTemplateDefaultsInto
                *(
                    (Section(path_to(caller)), MergeStrategy.REPLACE)
                    for caller in (givers or callers)[:1]
                ),
                (workflow, MergeStrategy.REPLACE),
            ],
            not_judged=why,
        )

    by_location = {at: as_mapping(template) for at, template in places(document, templates.path)}
    callers: dict[str, dict[Location, None]] = defaultdict(dict)
    for at, template in by_location.items():
        steps = [found for path in _STEPS for found in follow(template, path)]
        for location, step in steps:
            if isinstance(name := dig(step, "template"), str):
                callers[name][at] = None
            if _makes_pod(inline := dig(step, "inline")):
                yield pods((*at, *location, "inline"), inline, [at])
        if any(dig(step, "templateRef") for _, step in steps):
            yield Section(
                path_to(at),
                **_INHERITING,
                overridden_by=patches_of_all,
                inherits=[(workflow, MergeStrategy.REPLACE)],
                not_judged="it calls templates of another object, with templateRef",
            )
    for at, template in by_location.items():
        if _makes_pod(template):
            name = template.get("name")
            yield pods(at, template, list(callers.pop(name, ()) if isinstance(name, str) else ()))


def _makes_pod(template: object) -> bool:
    return any(dig(template, key) is not None for key in _POD_TEMPLATES)


def _patches(path: str, owner: object) -> list[tuple[Section, MergeStrategy]]:
    """A `podSpecPatch` is merged into the finished pod spec, so its lists replace all others."""
    text = dig(owner, "podSpecPatch")
    if not isinstance(text, str) or not (named := [field for field in _FIELDS if field in text]):
        return []
    # One with bare `{{...}}` cannot be parsed yet, and may set anything of what it names.
    fields = embedded(text) or dict.fromkeys(named, "{{...}}")
    patch = Section(
        f"{path}.podSpecPatch",
        fields=fields,
        merges_affinity=isinstance(fields.get("affinity"), dict),
        advice=f"move {' and '.join(named)} out of {path}.podSpecPatch",
    )
    return [(patch, MergeStrategy.MERGE)]


def pipeline_run(document: Document) -> list[Section]:
    is_beta = document.get("apiVersion") == "tekton.dev/v1beta1"
    run = Section("spec?.podTemplate" if is_beta else "spec?.taskRunTemplate.podTemplate")
    task = f"spec.taskRunSpecs.*.{'taskPodTemplate' if is_beta else 'podTemplate'}"
    return [run, Section(task, **_INHERITING, inherits=[(run, MergeStrategy.REPLACE)])]


def tekton_defaults(resource: Resource, object_index: ObjectIndex) -> Iterator[Reference]:
    """Source: `MergePodTemplateWithDefault`, which fills in each field that is not set."""
    if found := object_index.defaults(resource, "ConfigMap", _default_pod_template):
        config_map, fields = found
        if resource.kind == "TaskRun":
            path, own = "spec.podTemplate", as_mapping(dig(resource.data, "spec", "podTemplate"))
            fields = {name: fields[name] for name in fields if own.get(name) not in ([], {})}
        else:
            path = pipeline_run(resource.data)[0].path.replace("?", "")
        target = tuple(path.split("."))
        yield Reference(config_map, "config-defaults", fields, target, None, MergeStrategy.REPLACE)


def _default_pod_template(config_map: Resource) -> Document | None:
    return embedded(dig(config_map.data, "data", "default-pod-template")) or None
