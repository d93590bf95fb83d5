"""A pool's blockers and doubts, in words."""

from collections.abc import Callable, Iterable

from .._placement.fit import (
    Blocker,
    Claimed,
    Doubt,
    Helper,
    Insufficient,
    Objection,
    PoolFit,
    Refused,
    Unclaimed,
    Unmet,
    Untolerated,
)
from .._podspec.selection import NOTHING
from .._pools.labels import OLDER_NAMES
from .._pools.nodes import NodeTemplate
from .._values.errors import listed
from .._values.quantity import format_quantity
from .._values.requirement import NODE_NAME

_OBJECTIONS = {
    Objection.TOLERATIONS: "the API server refuses its tolerations",
    Objection.SELECTOR: "the API server refuses its node selection",
    Objection.ANNOTATION: "its namespace has a value for {} that cannot be read",
    Objection.WHITELIST: "its namespace's whitelist leaves out the tolerations {}",
    Objection.NAMESPACE_SELECTOR: "its nodeSelector contradicts its namespace's, {}",
}
_HELPERS = {
    Helper.SCHEDULER: "the scheduler {name} goes by other rules than the default one",
    Helper.RUNTIME_CLASS: "RuntimeClass {name}, which is not in the manifests, tolerates {taints}",
    Helper.KUEUE: "a flavor of Kueue's queue {name} tolerates {taints}",
    Helper.SCHEDULING_GATE: "whoever lifts the scheduling gate {name} tolerates {taints}",
    Helper.NAMESPACE: "the cluster runs PodTolerationRestriction, so that Namespace {name} "
    "tolerates {taints}",
    Helper.CLOUD: "{name} adds a toleration of {taints} for such a selector, which is undocumented",
}


def reasons(fit: PoolFit) -> list[str]:
    """All that there is to say of an outcome."""
    found = [*map(detailed_reason, fit.blockers), *map(condition, fit.doubts)]
    if fit.eviction:
        found.append(f"evicted after {fit.eviction.seconds} s by {fit.eviction.taint}")
    return found


def blocker_rows(
    fits: Iterable[PoolFit], describe: Callable[[Blocker], str]
) -> list[tuple[str, str]]:
    """A finding's rows: each blocker beside the name of its pool."""
    return [(fit.pool.name, describe(blocker)) for fit in fits for blocker in fit.blockers]


def reason(blocker: Blocker) -> str:
    """The same for every pool that it blocks."""
    match blocker:
        case Unmet((source, requirement)):
            empty = f"{source} has an empty term, which matches no node"
            return empty if requirement is NOTHING else f"{source} wants {requirement}"
        case Untolerated(taint, is_ephemeral):
            return f"does not tolerate {taint}{' (ephemeral)' if is_ephemeral else ''}"
        case Insufficient(resource, wanted):
            return f"requests {resource}={format_quantity(wanted)}"
        case Unclaimed():
            return "its Fargate profile does not select these pods"
        case Claimed(pool):
            return f"the Fargate profile {pool.name} takes these pods"
        case Refused(objection, subjects):
            return _OBJECTIONS[objection].format(listed(subjects))


def detailed_reason(blocker: Blocker) -> str:
    """With what the pool has instead."""
    if isinstance(blocker, Insufficient):
        offered = format_quantity(blocker.offered) if blocker.offered else "none"
        return f"{reason(blocker)}; a node has {offered}"
    if not isinstance(blocker, Unmet):
        return reason(blocker)
    requirement, node = blocker.constraint.requirement, blocker.node
    key = requirement.key
    if requirement is NOTHING or key == NODE_NAME:
        return reason(blocker)
    facts = [f"{key}={node.labels[key]}"] if key in node.labels else []
    if isinstance(node, NodeTemplate) and not facts:
        stated = node.facts_on(key) or node.facts_on(OLDER_NAMES.get(key, key))
        stated = stated or node.facts_against(key, next(iter(requirement.values), ""))
        facts = [str(fact) for fact in stated if fact.operator != "DoesNotExist"]
    has = f"has {' and '.join(facts)}" if facts else f"declares no {key}"
    return f"{reason(blocker)}; the pool {has}"


def condition(doubt: Doubt) -> str:
    match doubt:
        case Unmet((source, requirement)):
            return f"only if a node has {requirement}, as {source} wants"
        case Insufficient(resource, wanted, offered):
            verb = "has" if offered is None else "gains, as from a device plugin,"
            return f"only if a node {verb} {resource}={format_quantity(wanted)}"
        case _:
            name = doubt.name.upper() if doubt.helper is Helper.CLOUD else doubt.name
            taints = listed([str(taint) for taint in doubt.taints])
            return f"only if {_HELPERS[doubt.helper].format(name=name, taints=taints)}"
