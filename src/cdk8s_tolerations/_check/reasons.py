"""A pool's blockers and doubts, in words."""

from collections.abc import Callable, Iterable

from .._placement.fit import (
    Blocker,
    Claimed,
    Doubt,
    Helper,
    Insufficient,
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


def reasons(fit: PoolFit) -> list[str]:
    """A fit's blockers, doubts and eviction, each in words."""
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
    """A blocker in words that hold for every pool that it blocks."""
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
            return objection.value.format(listed(subjects))


def detailed_reason(blocker: Blocker) -> str:
    """Like `reason`, and adds what the pool has instead."""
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
            return f"only if {doubt.helper.value.format(name=name, taints=taints)}"
