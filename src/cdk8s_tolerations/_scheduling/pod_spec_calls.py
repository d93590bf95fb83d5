"""The calls that need a real pod spec, which no custom resource but a Rollout is known to have."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._manifests.resource import Document, Location, Resource, as_list, as_mapping, dig, value_at
from .._podspec.spread import matches_pods, spread_constraint, spreads
from .._values.errors import TolerationsError, show
from .._values.selectors import PREFERRED, REQUIRED
from .._workloads.built_in import kind_name
from .calls import Assign, Colocate, OtherWorkload, PodSpecCall, Separate, Spread
from .diagnostics import WarningKind
from .patches import ObjectPatches
from .scopes import Calls, winners
from .writing import checked

_ADDRESS = "cdk8s.io/metadata.addr"
_SPREADS = "topologySpreadConstraints"


class _Pods(NamedTuple):
    """Those of the workload that is being edited."""

    patches: ObjectPatches
    at: Location

    @property
    def spec(self) -> Mapping[str, Any]:
        return as_mapping(value_at(self.patches.resource.data, self.at))

    @property
    def labels(self) -> Mapping[str, Any]:
        return as_mapping(
            value_at(self.patches.resource.data, (*self.at[:-1], "metadata", "labels"))
        )


def write_pod_spec_calls(
    patches: ObjectPatches,
    at: Location | None,
    calls: Calls,
    find: Callable[[OtherWorkload], Document],
) -> None:
    """`find` gives the selectors of a pod affinity term for a construct."""
    kind = kind_name(patches.resource.group_kind)
    won, faults = winners(scoped for scoped in calls if isinstance(scoped.call, PodSpecCall))
    patches.refusals += (((), fault) for fault in faults)
    for scoped in won:
        call = scoped.call
        assert isinstance(call, PodSpecCall)
        if not call.suits(kind) or at is None:
            patches.warn(call, WarningKind.OTHER_KIND, call.kinds_in_words)
            continue
        pods = _Pods(patches, at)
        try:
            if isinstance(call, Spread):
                _spread(pods, call)
            elif isinstance(call, Assign):
                _assign(pods, call)
            elif isinstance(call, Colocate):
                _add_pod_affinity(pods, call, find, is_singled_out=scoped.is_singled_out)
        except TolerationsError as error:
            patches.refuse(call, at, str(error))


def selectors_for(workload: Resource, labels: Mapping[str, Any]) -> Document | None:
    """Those of a pod affinity term that matches its pods. `None` if nothing tells them apart."""
    kind, selector = kind_name(workload.group_kind), dig(workload.data, "spec", "selector")
    if kind == "ReplicationController" and selector:
        selector = {"matchLabels": selector}
    if kind not in PodSpecCall.kinds or not any(as_mapping(selector).values()):
        # cdk8s-plus gives each workload an address, and matches its pods by that alone.
        selector = {"matchLabels": {_ADDRESS: labels[_ADDRESS]} if _ADDRESS in labels else labels}
    if not any(selector.values()):
        return None
    namespaces = {"namespaces": [workload.namespace]} if workload.namespace else {}
    return {"labelSelector": selector, **namespaces}


def _assign(pods: _Pods, call: Assign) -> None:
    if not (own := pods.spec.get("nodeName")):
        pods.patches.put((*pods.at, "nodeName"), call.node)
    elif own != call.node:
        raise TolerationsError(f"its nodeName is {show(own)}. Drop one, or exclude() the workload")


def _add_pod_affinity(
    pods: _Pods, call: Colocate, find: Callable[[OtherWorkload], Document], *, is_singled_out: bool
) -> None:
    patches, resource = pods.patches, pods.patches.resource
    if call.pods is None:
        if not (selectors := selectors_for(resource, pods.labels)):
            patches.warn(call, WarningKind.NO_LABELS)
            return
    else:
        selectors = json.loads(call.pods) if isinstance(call.pods, str) else find(call.pods)
        namespace = resource.namespace_or_default
        if not is_singled_out and matches_pods(selectors, pods.labels, namespace, namespace):
            patches.warn(call, WarningKind.ONLY_THOSE_PODS)
            return
    patches.effective.append(call)
    term = {**selectors, "topologyKey": call.key}
    entry = term if call.weight is None else {"podAffinityTerm": term, "weight": call.weight}
    keys = ("affinity", call.affinity, REQUIRED if call.weight is None else PREFERRED)
    opposite = Colocate.affinity if isinstance(call, Separate) else Separate.affinity
    if entry in checked(pods.spec, ("affinity", opposite, REQUIRED), list):
        raise TolerationsError(f"its {opposite} requires the opposite. Drop one, or exclude() it")
    if entry not in (own := checked(pods.spec, keys, list)):
        patches.put((*pods.at, *keys), [*own, entry])


def _spread(pods: _Pods, call: Spread) -> None:
    (patches, at), spec = pods, pods.spec
    own, selector = checked(spec, [_SPREADS], list), dig(patches.resource.data, "spec", "selector")
    if not isinstance(selector, dict) or not any(selector.values()):
        raise TolerationsError("it has no spec.selector to count its pods by. Give it one")
    same_key = [spread for spread in spreads(spec) if spread.key == call.key]
    if not same_key:
        constraint = spread_constraint(
            call.key,
            selector,
            max_skew=call.max_skew,
            is_required=call.is_required,
            is_deployment=patches.resource.kind == "Deployment",
        )
        patches.put((*at, _SPREADS), [*as_list(own), constraint])
    elif call.is_required and not any(
        one.is_hard and one.max_skew <= call.max_skew for one in same_key
    ):
        weaker = f"maxSkew {same_key[0].max_skew}" if same_key[0].is_hard else "ScheduleAnyway"
        patches.warn(call, WarningKind.WEAKER_SPREAD, f"{call.key} with {weaker}")
