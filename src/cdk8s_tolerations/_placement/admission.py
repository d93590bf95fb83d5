"""The tolerations that a cluster adds to a pod, in the order that it adds them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from .._podspec.merge import DEFAULTS, NOT_READY, UNREACHABLE, exists
from .._podspec.requests import Requests
from .._values.normalized import NormalizedToleration
from .._values.quantity import is_extended

Tolerations: TypeAlias = list[NormalizedToleration]
_STATES = ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")
_FOR_DAEMON_SETS = [
    *(exists(key, "NoExecute") for key in (NOT_READY, UNREACHABLE)),
    *(exists(f"node.kubernetes.io/{state}", "NoSchedule") for state in _STATES),
]
_MEMORY_PRESSURE = exists("node.kubernetes.io/memory-pressure", "NoSchedule")
_FOR_HOST_NETWORK = exists("node.kubernetes.io/network-unavailable", "NoSchedule")


def with_daemon_set(tolerations: Tolerations, spec: Mapping[str, Any]) -> Tolerations:
    on_host = [_FOR_HOST_NETWORK] if spec.get("hostNetwork") is True else []
    return _add_or_overwrite(tolerations, _FOR_DAEMON_SETS + on_host)


def with_defaults(tolerations: Tolerations) -> Tolerations:
    keys = {toleration.key for toleration in tolerations if turns_off_default(toleration)}
    missing = [] if "" in keys else [default for default in DEFAULTS if default.key not in keys]
    return tolerations + missing


def turns_off_default(toleration: NormalizedToleration) -> bool:
    """Whether the default for its key is not added. Its operator and value play no part."""
    return toleration.effect in ("", "NoExecute")


def with_extended_resources(tolerations: Tolerations, resources: Iterable[str]) -> Tolerations:
    if not (extended := sorted(filter(is_extended, resources))):
        return tolerations
    return _add_or_overwrite(tolerations, [exists(name, "NoSchedule") for name in extended])


def with_namespace(tolerations: Tolerations, defaults: Tolerations, pod: Requests) -> Tolerations:
    added = defaults if pod.is_best_effort else [*defaults, _MEMORY_PRESSURE]
    return merged(tolerations, added) if added else tolerations


def merged(tolerations: Tolerations, added: Tolerations) -> Tolerations:
    """The merge drops whatever a broader or longer toleration contains, the pod's own included."""
    everything = [*tolerations, *added]
    positions = defaultdict(list)
    for position, toleration in enumerate(everything):
        positions[toleration.key, toleration.value].append(position)
    kept: dict[int, NormalizedToleration] = {}
    for position, toleration in enumerate(everything):
        key, value = toleration.key, toleration.value
        others = (
            everything[other]
            for could_contain in (("", ""), (key, ""), (key, value))
            for other in positions.get(could_contain, ())
            if other in kept or (other > position and everything[other] != toleration)
        )
        if not any(contains(other, toleration) for other in others):
            kept[position] = toleration
    return list(kept.values())


def contains(outer: NormalizedToleration, inner: NormalizedToleration) -> bool:
    """The merge's own test. It is not `covers`: it heeds seconds, and how Equal is spelt."""
    if outer == inner:
        return True
    # Nothing validates a whitelist, so `outer` may lack its key, or have seconds to no effect.
    is_for_any_key = not outer.key and outer.operator == "Exists"
    if (outer.key != inner.key and not is_for_any_key) or outer.effect not in ("", inner.effect):
        return False
    limit = outer.seconds if outer.effect == "NoExecute" else None
    if limit is not None and (inner.seconds is None or inner.seconds > limit):
        return False
    if outer.operator in ("", "Equal"):
        return inner.operator == "Equal" and inner.value == outer.value
    return outer.operator == "Exists"


def _add_or_overwrite(tolerations: Tolerations, added: Tolerations) -> Tolerations:
    new = {toleration.identity: toleration for toleration in added}
    present = {toleration.identity for toleration in tolerations}
    kept = [new.get(toleration.identity, toleration) for toleration in tolerations]
    return kept + [toleration for toleration in added if toleration.identity not in present]
