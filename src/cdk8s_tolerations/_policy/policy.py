"""What a policy asks for, and the annotation that carries that in its manifests."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._nodes.pool import NodePool
from .._scheduling.calls import Call, Pin, Prefer, Targets, Tolerate
from .._values.toleration import Toleration

GROUP = "admissionregistration.k8s.io"
POLICY, BINDING = "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"
ANNOTATION = "cdk8s-tolerations/calls"


@dataclass(frozen=True)
class Policy:
    namespaces: tuple[str, ...]
    pod_labels: Mapping[str, str] = field(default_factory=dict)
    calls: tuple[Call, ...] = ()

    @property
    def pin(self) -> Pin | None:
        return next((call for call in self.calls if isinstance(call, Pin)), None)

    def may_share_a_pod(self, other: Policy) -> bool:
        labels = self.pod_labels.items()
        agree = all(other.pod_labels.get(key, value) == value for key, value in labels)
        return agree and not set(self.namespaces).isdisjoint(other.namespaces)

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
        except (ValueError, TypeError, LookupError, RecursionError):
            return None


def _written(call: Call) -> dict[str, object]:
    def pool(one: NodePool) -> dict[str, object]:
        return {"name": one.name, "selector": one.selector, "taints": list(map(str, one.taints))}

    if isinstance(call, Pin):
        return {"pin": list(map(pool, call.pools))}
    if isinstance(call, Prefer):
        return {"prefer": pool(call.pool), "weight": call.weight}
    return {"tolerate": call.tolerations}


def _read(written: Any) -> Call:
    if "pin" in written:
        return Pin.to([NodePool(**pool) for pool in written["pin"]], Targets())
    if "prefer" in written:
        return Prefer.of(NodePool(**written["prefer"]), int(written["weight"]), Targets())
    tolerations = tuple(Toleration.of(dict(entry)) for entry in written["tolerate"])
    return Tolerate(tolerations=tolerations, targets=Targets())
