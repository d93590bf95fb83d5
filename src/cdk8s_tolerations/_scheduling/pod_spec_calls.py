"""The calls that need a real pod spec, which no custom resource but a Rollout is known to have."""

from collections.abc import Mapping
from typing import Any

from .._manifests.resource import Location, as_list, dig, value_at
from .._podspec.spread import spread_constraint, spreads
from .._values.errors import TolerationsError
from .._workloads.built_in import kind_name
from .calls import PodSpecCall, Spread
from .diagnostics import WarningKind
from .patches import ObjectPatches
from .scopes import Calls, winners
from .writing import checked

_SPREADS = "topologySpreadConstraints"


def write_pod_spec_calls(patches: ObjectPatches, at: Location | None, calls: Calls) -> None:
    kind = kind_name(patches.resource.group_kind)
    won, faults = winners(scoped for scoped in calls if isinstance(scoped.call, PodSpecCall))
    patches.refusals += (((), fault) for fault in faults)
    for call in (scoped.call for scoped in won if isinstance(scoped.call, PodSpecCall)):
        if not call.suits(kind) or at is None:
            patches.warn(call, WarningKind.OTHER_KIND, ", ".join(call.kinds))
            continue
        spec = value_at(patches.resource.data, at)
        try:
            if isinstance(call, Spread):
                _spread(patches, at, spec, call)
        except TolerationsError as error:
            patches.refuse(call, at, str(error))


def _spread(patches: ObjectPatches, at: Location, spec: Mapping[str, Any], call: Spread) -> None:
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
