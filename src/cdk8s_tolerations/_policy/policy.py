"""What a policy asks for, its manifests, and the way back from those to the policy."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from .._manifests.resource import Document, Resource, dig, with_value
from .._nodes.pool import NodePool
from .._scheduling.calls import Call, Destination, Pin, Prefer, Targets, Tolerate
from .._values.toleration import Preset, Toleration
from .cel import Program

GROUP = "admissionregistration.k8s.io"
POLICY, BINDING = "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"
ANNOTATION = "cdk8s-tolerations/calls"

PODS, DAEMON_SETS = "pods", "daemonsets"

# Any other update, such as `kubectl annotate`, must not restart a DaemonSet on every node.
_NEW_TEMPLATE = "new-template"
_IS_NEW_TEMPLATE = """\
request.operation == "CREATE" ||
object.spec.template != oldObject.spec.template"""


@dataclass(frozen=True)
class Policy:
    namespaces: tuple[str, ...]
    pod_labels: Mapping[str, str] = field(default_factory=dict)
    calls: tuple[Call, ...] = ()

    @property
    def pin(self) -> Pin | None:
        return next((call for call in self.calls if isinstance(call, Pin)), None)

    def to_annotation(self) -> str:
        calls = list(map(_written, self.calls))
        return json.dumps(
            {"namespaces": self.namespaces, "labels": self.pod_labels, "calls": calls}
        )

    @staticmethod
    def from_annotation(text: Any) -> Policy | None:
        try:
            written = json.loads(text)
            calls = tuple(map(_read, written["calls"]))
            return Policy(tuple(written["namespaces"]), dict(written["labels"]), calls)
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
            return None


def _written(call: Call) -> dict[str, object]:
    def pool(destination: Destination) -> dict[str, object]:
        one = destination.given
        if isinstance(one, Preset):
            return {"name": one.name, "nodes": one.nodes, "tolerations": one}
        return {"name": one.name, "selector": one.selector, "taints": list(map(str, one.taints))}

    if isinstance(call, Pin):
        return {"pin": list(map(pool, call.pools))}
    if isinstance(call, Prefer):
        return {"prefer": pool(call.pool), "weight": call.weight}
    return {"tolerate": call.tolerations}


def _read(written: Any) -> Call:
    def pool(fields: Any) -> Destination:
        if "nodes" in fields:
            return Destination.of(
                Preset(fields["name"], fields["tolerations"], nodes=fields["nodes"])
            )
        return Destination.of(NodePool(**fields))

    if "pin" in written:
        return Pin.to(list(map(pool, written["pin"])), Targets())
    if "prefer" in written:
        return Prefer.of(pool(written["prefer"]), int(written["weight"]), Targets())
    tolerations = tuple(Toleration.of(dict(entry)) for entry in written["tolerate"])
    return Tolerate(tolerations=tolerations, targets=Targets())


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
    conditions = {} if is_for_pods else {"pod-labels": has_labels, _NEW_TEMPLATE: _IS_NEW_TEMPLATE}
    matching = [{"name": name, "expression": text} for name, text in conditions.items() if text]
    return {
        "failurePolicy": "Ignore",
        "reinvocationPolicy": "Never",  # a second run would add nothing, and cost as much again
        "matchConstraints": {
            "matchPolicy": "Equivalent",
            "namespaceSelector": {"matchExpressions": [in_namespaces]},
            "objectSelector": {"matchLabels": labels} if labels and is_for_pods else {},
            "resourceRules": [rule],
        },
        **({"matchConditions": matching} if matching else {}),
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
            is_ours = manifest.data.get("spec") in (spec, _on_every_update(spec))
            if policy and is_ours and manifest.name not in narrowed:
                yield Found(manifest, policy, resource, manifest.name in bound)


class PolicyIndex:
    """Finds the policies for a pod's labels, without a scan for each pod."""

    def __init__(self) -> None:
        self._count = count()
        # By place, then by the keys of the labels that they ask for, then by the values.
        self._places: dict[Hashable, dict[tuple[str, ...], _ByValues]] = defaultdict(dict)
        self._labels: set[tuple[str, str]] = set()

    def add(self, place: Hashable, found: Found) -> None:
        labels = found.policy.pod_labels
        keys = tuple(sorted(labels))
        by_values = self._places[place].setdefault(keys, defaultdict(list))
        by_values[tuple(map(labels.get, keys))].append((next(self._count), found))
        self._labels.update(labels.items())

    def known(self, labels: Mapping[str, str]) -> frozenset[tuple[str, str]]:
        """Those that some policy asks for."""
        return frozenset(self._labels.intersection(labels.items()))

    def matching(self, place: Hashable, labels: Mapping[str, str]) -> list[Found]:
        """Those whose labels are all among these, in the order in which they were added."""
        groups = self._places[place].items()
        found = (one for keys, some in groups for one in some.get(tuple(map(labels.get, keys)), ()))
        return [policy for _, policy in sorted(found)]

    def may_match(self, place: Hashable, labels: Mapping[str, str]) -> Iterator[Found]:
        """Those that would match the pod, if it had more labels."""
        for keys, by_values in self._places[place].items():
            is_settled = all(key in labels for key in keys)
            for values in [tuple(map(labels.get, keys))] if is_settled else by_values:
                if all(labels.get(key, one) == one for key, one in zip(keys, values, strict=True)):
                    yield from (policy for _, policy in by_values.get(values, ()))


_ByValues: TypeAlias = dict[tuple[str | None, ...], list[tuple[int, Found]]]


def _on_every_update(spec: Document) -> Document:
    """As release 0.3 rendered it, which users have stored."""
    conditions = [one for one in spec.get("matchConditions", ()) if one["name"] != _NEW_TEMPLATE]
    return with_value(spec, ["matchConditions"], conditions)
