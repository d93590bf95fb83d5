"""Whether an object of a kind that no entry describes seems to have pods."""

from .._manifests.resource import Location, Resource, dig, dotted, mappings_in
from .._podspec.selection import AFFINITIES, selector_constraints
from .._values.errors import show
from .sites import Pods

_INSTALLERS = {
    "argoproj.io/Application": "the manifests that Argo CD fetches",
    "argoproj.io/ApplicationSet": "the manifests that Argo CD fetches",
    "helm.cattle.io/HelmChart": "a chart that is rendered in the cluster",
    "helm.crossplane.io/Release": "a chart that is rendered in the cluster",
    "helm.toolkit.fluxcd.io/HelmRelease": "a chart that is rendered in the cluster",
    "kustomize.toolkit.fluxcd.io/Kustomization": "the manifests that Flux fetches",
    "operators.coreos.com/Subscription": "a bundle that OLM fetches",
    "workload.codeflare.dev/AppWrapper": "the objects that it wraps",
}

# These hold tolerations, or something like a pod template, and make no pods.
_GROUPS_WITHOUT_PODS = {
    "",  # the core group, whose workloads are built in
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "cloud.google.com",
    "constraints.gatekeeper.sh",
    "eks.amazonaws.com",
    "eksctl.io",
    "karpenter.azure.com",
    "karpenter.k8s.aws",
    "karpenter.sh",
    "kops.k8s.io",
    "kueue.x-k8s.io",
    "kustomize.config.k8s.io",
    "kyverno.io",
    "mutations.gatekeeper.sh",
    "node.k8s.io",
    "policies.kyverno.io",
    "policy.karmada.io",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "templates.gatekeeper.sh",
}
_KINDS_WITHOUT_PODS = {
    "apps.kruise.io/SidecarSet",
    "apps.kruise.io/WorkloadSpread",
    "apps/ControllerRevision",
    "cluster.open-cluster-management.io/Placement",
    "kubeflow.org/PodDefault",
    "policies.kubewarden.io/AdmissionPolicy",
    "policies.kubewarden.io/ClusterAdmissionPolicy",
    "serving.kserve.io/LLMInferenceServiceConfig",
}


def unknown_pods(resource: Resource) -> Pods:
    kind = resource.group_kind
    if origin := _INSTALLERS.get(kind):
        call = f"add_pod_path({show(kind)}, path, names=[...])"
        remedy = f"set their tolerations where they are defined, as {call} does in Helm values"
        return Pods(not_judged=[f"Its pods come from {origin}."], remedy=remedy)
    if kind.rpartition("/")[0] in _GROUPS_WITHOUT_PODS or kind in _KINDS_WITHOUT_PODS:
        return Pods()
    if location := _find_pod_template(resource):
        sign = "a pod template"
    elif location := _find_tolerations(resource):
        sign = "tolerations"
    elif location := _find_selection(resource):
        # Too weak a sign for a synth to warn of: what configures nodes selects them too.
        return Pods(not_judged=[f"Its kind is unknown, and it has {dotted(location)}."])
    else:
        return Pods()
    path = ".".join("*" if isinstance(step, int) else str(step) for step in location)
    return Pods(
        not_judged=[f"Its kind is unknown, and it has {sign} at {dotted(location)}."],
        remedy=f"call add_pod_path({show(kind)}, {show(path)}) for that unknown kind",
    )


def _find_pod_template(resource: Resource) -> Location | None:
    """Where an object seems to hold a pod spec. Good for a warning, never for an edit."""
    for location, mapping in mappings_in(resource.data, "containers"):
        containers = mapping["containers"]
        if location and isinstance(containers, list) and any(map(_is_container, containers)):
            return location
    return None


def _is_container(node: object) -> bool:
    return bool(dig(node, "name") or dig(node, "image"))


def _find_selection(resource: Resource) -> Location | None:
    """A `nodeSelector` or `affinity` in the shape that a pod's has."""
    for location, mapping in mappings_in(resource.data, "nodeSelector", "affinity"):
        if not location or location[0] == "status":
            continue
        if selector_constraints(mapping.get("nodeSelector")):
            return (*location, "nodeSelector")
        if any(dig(mapping, "affinity", field) for field in AFFINITIES):
            return (*location, "affinity")
    return None


def _find_tolerations(resource: Resource) -> Location | None:
    for location, mapping in mappings_in(resource.data, "tolerations"):
        if location and location[0] != "status" and isinstance(mapping["tolerations"], list):
            return location
    return None
