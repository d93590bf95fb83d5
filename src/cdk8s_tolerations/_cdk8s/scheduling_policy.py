"""Calls for the pods that no synth can see."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import cdk8s
from constructs import Construct

from .._nodes.pool import NodePool, check_labels
from .._policy.policy import ANNOTATION, BINDING, GROUP, PODS, POLICY, Policy, specs_of
from .._scheduling.calls import Call, Pin, Targets
from .._scheduling.scopes import ScopeCalls
from .._values.errors import TolerationsError, show
from .._values.items import TolerationLike, flatten_unordered
from .._values.syntax import check_namespace
from .._values.toleration import Preset
from .arguments import check_writable, read_pin, read_prefer, read_tolerate
from .bridge import bridge, check_construct
from .placement_check import policy_faults

# Each pod's tolerations are compared with each of ours, within the API server's budget for CEL.
_MOST_TOLERATIONS = 100
_MOST_POOLS = 100


class SchedulingPolicy(Construct):
    """Has the API server give new pods what `Scheduling` would, whoever makes them.

    It renders MutatingAdmissionPolicy objects and their bindings, which need Kubernetes 1.36.
    Apply them before the workloads: a pod that exists does not change. A pod that already selects
    on one of a pin's labels keeps its own choice.

    Args:
        scope: A chart, or a construct in one. The objects have no namespace.
        id: Its id there.
        namespaces: The names of those whose pods it is for. There has to be one.
        pod_labels: Only pods with all of these labels.
        api_version: `"v1beta1"` for Kubernetes 1.34 and 1.35, with the feature turned on.

    Example:
        >>> import cdk8s
        >>> chart = cdk8s.Testing.chart()
        >>> system = NodePool("system", labels={"pool": "system"}, taints=["system:NoSchedule"])
        >>> _ = SchedulingPolicy(chart, "addons", namespaces=["cert-manager"]).pin(system)
        >>> [document["kind"] for document in chart.to_json()]
        ['MutatingAdmissionPolicy', 'MutatingAdmissionPolicyBinding']
    """

    def __init__(
        self,
        scope: Construct,
        id: str,  # noqa: A002 - every construct calls it so
        *,
        namespaces: Iterable[str],
        pod_labels: Mapping[str, str] | None = None,
        api_version: Literal["v1", "v1beta1"] = "v1",
    ) -> None:
        # All that can raise comes first, so that a refusal leaves nothing in the tree.
        check_construct(scope)
        self._policy = _read_policy(namespaces, pod_labels)
        if api_version not in ("v1", "v1beta1"):
            raise TolerationsError(
                f'api_version={show(api_version)} is not "v1" or "v1beta1". Give one.'
            )
        if not any(map(cdk8s.Chart.is_chart, scope.node.scopes)):
            raise TolerationsError("A SchedulingPolicy renders objects, so put it in a chart.")
        bridge().calls_of(scope).find_faults = policy_faults
        super().__init__(scope, id)
        self._api_version, self._scope_calls = f"{GROUP}/{api_version}", ScopeCalls()
        self._objects: dict[str, cdk8s.ApiObject] = {}
        self._render()

    def tolerate(self, *items: TolerationLike) -> SchedulingPolicy:
        """Add tolerations to each new pod, and to a DaemonSet's template when that changes.

        Args:
            items: As for `Scheduling.tolerate`. A timed one goes before the cluster's defaults.
        """
        return self._add(read_tolerate(items, Targets()))

    def pin(
        self, pool: NodePool | Preset | Sequence[NodePool | Preset], *others: NodePool | Preset
    ) -> SchedulingPolicy:
        """Tolerate the taints of some pools and select only their nodes.

        It passes over a DaemonSet's pods, static pods and pods with a `nodeName`.

        Args:
            pool: A pool with a selector, a preset with nodes, or a list of those.
            others: More pools. Any one will do.
        """
        return self._add(read_pin([pool, *others], Targets()))

    def prefer(self, pool: NodePool | Preset, *, weight: int = 100) -> SchedulingPolicy:
        """Tolerate a pool's taints and favour its nodes, for the pods that `pin` would take.

        Args:
            pool: A pool with a selector, or a preset with nodes.
            weight: From 1 to 100.
        """
        return self._add(read_prefer(pool, weight, Targets()))

    def _add(self, call: Call) -> SchedulingPolicy:
        _check_for_admission([*self._policy.calls, call])
        self._scope_calls.add(
            call
        )  # which raises for a second pin, and drops a call that is repeated
        if len(self._scope_calls.calls) > len(self._policy.calls):
            self._policy = replace(self._policy, calls=tuple(self._scope_calls.calls))
            self._render()
        return self

    def _render(self) -> None:
        for resource, spec in specs_of(self._policy).items():
            if resource not in self._objects:
                self._objects[resource] = self._new_policy(resource)
            self._objects[resource].metadata.add_annotation(
                ANNOTATION, self._policy.to_annotation()
            )
            self._objects[resource].add_json_patch(cdk8s.JsonPatch.add("/spec", spec))

    def _new_policy(self, resource: str) -> cdk8s.ApiObject:
        # The whole cluster shares these names, so the chart's namespace goes into them.
        namespace = cdk8s.Chart.of(self).namespace
        name = cdk8s.Names.to_dns_label(self, extra=[namespace] if namespace else None)
        name += "" if resource == PODS else f"-{resource}"
        policy, binding = (
            cdk8s.ApiObject(
                self,
                f"{resource}-{kind}",
                api_version=self._api_version,
                kind=kind,
                metadata=cdk8s.ApiObjectMetadata(name=name),
            )
            for kind in (POLICY, BINDING)
        )
        binding.add_json_patch(cdk8s.JsonPatch.add("/spec", {"policyName": name}))
        for made in (policy, binding) if namespace else ():
            made.add_json_patch(cdk8s.JsonPatch.remove("/metadata/namespace"))
        return policy


def _read_policy(namespaces: object, pod_labels: object) -> Policy:
    names = sorted({check_namespace(name) for name in flatten_unordered(namespaces)})
    if not names:
        raise TolerationsError("namespaces is empty. Name each one whose pods the policy is for.")
    labels = check_labels({} if pod_labels is None else pod_labels, "pod_labels")
    check_writable(
        [labels, *({"namespace": name} for name in names), *({"key": key} for key in labels)]
    )
    return Policy(tuple(names), dict(sorted(labels.items())))


def _check_for_admission(calls: Sequence[Call]) -> None:
    if any(
        isinstance(call, Pin) and sum(len(pool.terms) for pool in call.pools) > _MOST_POOLS
        for call in calls
    ):
        raise TolerationsError(
            f"The pin is past a policy's limit of {_MOST_POOLS} pools. Give those pools one label, "
            "and pin to a pool that selects it."
        )
    tolerations = {toleration for call in calls for toleration in call.tolerations}
    if len(tolerations) > _MOST_TOLERATIONS:
        raise TolerationsError(
            f"The policy is past the limit of {_MOST_TOLERATIONS} tolerations. Split it."
        )
    for toleration in tolerations:
        if toleration.operator in ("Gt", "Lt"):
            raise TolerationsError(
                f"{toleration!r} would have every pod refused wherever its feature gate is off. "
                'Use "Equal" or "Exists" in a policy.'
            )
