"""A policy's `spec`s, and the way back from manifests to the policies that we can vouch for."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._manifests.resource import Document, Resource, dig
from .._scheduling.calls import Tolerate
from .cel import Program
from .policy import ANNOTATION, BINDING, GROUP, POLICY, Policy

PODS, DAEMON_SETS = "pods", "daemonsets"


def specs_of(policy: Policy) -> dict[str, Document]:
    """By the resource that each is for. The server's defaults are written, so nothing drifts."""
    specs = {PODS: _spec(policy, PODS)}
    if any(isinstance(call, Tolerate) for call in policy.calls):
        specs[DAEMON_SETS] = _spec(policy, DAEMON_SETS)  # whose controller goes by the template
    return specs


def _spec(policy: Policy, resource: str) -> Document:
    is_for_pods, labels = resource == PODS, dict(policy.pod_labels)
    program = Program(policy.calls, is_for_templates=not is_for_pods)
    in_namespaces = {
        "key": "kubernetes.io/metadata.name",
        "operator": "In",
        "values": list(policy.namespaces),
    }
    has_labels = " &&\n".join(
        f"object.spec.template.metadata.?labels[?{json.dumps(key)}] ==\n"
        f"  optional.of({json.dumps(value)})"
        for key, value in labels.items()
    )
    rule = {
        "apiGroups": ["" if is_for_pods else "apps"],
        "apiVersions": ["v1"],
        "operations": ["CREATE"] if is_for_pods else ["CREATE", "UPDATE"],
        "resources": [resource],
        "scope": "Namespaced",
    }
    conditions = [{"name": "pod-labels", "expression": has_labels}]
    return {
        "failurePolicy": "Ignore",
        "reinvocationPolicy": "Never",  # a second run would add nothing, and cost as much again
        "matchConstraints": {
            "matchPolicy": "Equivalent",
            "namespaceSelector": {"matchExpressions": [in_namespaces]},
            "objectSelector": {"matchLabels": labels} if labels and is_for_pods else {},
            "resourceRules": [rule],
        },
        **({"matchConditions": conditions} if labels and not is_for_pods else {}),
        "variables": [
            {"name": name, "expression": text} for name, text in program.variables.items()
        ],
        "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": program.expression}}],
    }


class Found(NamedTuple):
    manifest: Resource
    policy: Policy
    resource: str
    """`PODS` or `DAEMON_SETS`."""
    is_bound: bool


def is_policy_or_binding(resource: Resource) -> bool:
    return resource.group_kind in (f"{GROUP}/{POLICY}", f"{GROUP}/{BINDING}")


def policies_in(resources: Iterable[Resource]) -> Iterator[Found]:
    """Those whose `spec`, and bindings, are just what their annotation renders. By name."""
    found = sorted(filter(is_policy_or_binding, resources), key=lambda one: one.name or "")
    bindings = [one.data.get("spec") for one in found if one.kind == BINDING]
    narrowed = {str(dig(spec, "policyName")) for spec in bindings if dig(spec, "matchResources")}
    bound = {str(dig(spec, "policyName")) for spec in bindings}
    for manifest in found:
        policy = Policy.from_annotation(dig(manifest.data, "metadata", "annotations", ANNOTATION))
        for resource, spec in specs_of(policy).items() if policy else ():
            if policy and spec == manifest.data.get("spec") and manifest.name not in narrowed:
                yield Found(manifest, policy, resource, manifest.name in bound)
