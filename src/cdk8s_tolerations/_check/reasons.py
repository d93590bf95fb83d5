"""A pool's blockers and doubts, in words."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from .._nodes.labels import OLDER_NAMES
from .._nodes.node import NodeTemplate
from .._placement.fit import (
    Blocker,
    Claimed,
    Doubt,
    Insufficient,
    NoNode,
    PoolFit,
    Refused,
    TolerationSource,
    Unclaimed,
    Unmet,
    Untolerated,
)
from .._podspec.selection import NOTHING
from .._values.errors import listed
from .._values.quantity import format_quantity
from .._values.requirement import NODE_NAME

_MOST_ROWS, _MOST_POOLS, _MOST_VALUES = 8, 4, 8
_FIXED_REASONS: dict[type, str] = {
    Unclaimed: "its Fargate profile does not select these pods",
    NoNode: "its size, limits or requirements allow no node",
}


def reasons(fit: PoolFit) -> list[str]:
    """A fit's blockers, doubts and eviction, each in words."""
    found = [*map(detailed_reason, fit.blockers), *map(condition, fit.doubts)]
    if fit.eviction:
        found.append(f"evicted after {fit.eviction.seconds} s by {fit.eviction.taint}")
    return found


def blocker_rows(
    fits: Iterable[PoolFit], describe: Callable[[Blocker], str]
) -> list[tuple[str, str]]:
    """A finding's rows: each blocker beside the names of its pools."""
    return shared((fit.pool.name, describe(blocker)) for fit in fits for blocker in fit.blockers)


def shared(rows: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """One row for the pools that have the same reason, and few enough to keep the fix in sight.

    What follows a "; " in a row is a detail, in which those pools may differ.
    """
    by_reason: dict[str, dict[str, str]] = defaultdict(dict)
    for pool, text in rows:
        common, _, detail = text.partition("; ")
        by_reason[common][pool] = detail
    joined = [
        (", ".join(_some(list(details), _MOST_POOLS)), "; ".join([common, *_details(details)]))
        for common, details in by_reason.items()
    ]
    if len(joined) <= _MOST_ROWS:
        return joined
    rest = f"and {len(joined) - _MOST_ROWS + 1} more reasons, which `explain` shows"
    return [*joined[: _MOST_ROWS - 1], ("...", rest)]


def _details(by_pool: dict[str, str]) -> list[str]:
    first_with = {detail: pool for pool, detail in reversed(by_pool.items())}
    if len(first_with) == 1:
        subject = "the pool " if len(by_pool) == 1 else "each "
        return [detail.replace("the pool ", subject, 1) for detail in first_with if detail]
    return [
        detail.replace("the pool", pool, 1) if "the pool " in detail else f"in {pool}, {detail}"
        for pool, detail in by_pool.items()
        if detail and first_with[detail] == pool
    ][: _MOST_POOLS - 1]


def _some(words: Sequence[str], most: int) -> tuple[str, ...]:
    if len(words) <= most:
        return tuple(words)
    return (*words[: most - 1], f"{len(words) - most + 1} more")


def reason(blocker: Blocker) -> str:
    """A blocker in words that hold for every pool that it blocks."""
    match blocker:
        case Unmet((source, requirement), _, beside):
            empty = f"{source} has an empty term, which matches no node"
            distinct = dict.fromkeys([requirement, *(one.requirement for one in beside)])
            wanted = " with ".join(map(str, distinct))
            return empty if requirement is NOTHING else f"{source} wants {wanted}"
        case Untolerated(taint, is_ephemeral):
            return f"does not tolerate {taint}{' (ephemeral)' if is_ephemeral else ''}"
        case Insufficient(resource, wanted):
            return f"requests {resource}={format_quantity(wanted)}"
        case Unclaimed() | NoNode():
            return _FIXED_REASONS[type(blocker)]
        case Claimed(pool):
            return f"the Fargate profile {pool.name} takes these pods"
        case Refused(rejection, subjects):
            return rejection.value.format(listed(subjects))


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
    if blocker.beside:
        return f"{reason(blocker)}; the pool has no such machine"
    facts = [f"{key}={node.labels[key]}"] if key in node.labels else []
    if isinstance(node, NodeTemplate) and not facts:
        stated = node.facts_on(key) or node.facts_on(OLDER_NAMES.get(key, key))
        stated = stated or node.facts_against(key, next(iter(requirement.values), ""))
        shortened = (fact._replace(values=_some(fact.values, _MOST_VALUES)) for fact in stated)
        facts = [str(fact) for fact in shortened if fact.operator != "DoesNotExist"]
    has = f"has {' and '.join(dict.fromkeys(facts))}" if facts else f"declares no {key}"
    return f"{reason(blocker)}; the pool {has}"


def condition(doubt: Doubt) -> str:
    match doubt:
        case Unmet((source, requirement)):
            return f"only if a node has {requirement}, as {source} wants"
        case Insufficient(resource, wanted, offered):
            verb = "has" if offered is None else "gains, as from a device plugin,"
            return f"only if a node {verb} {resource}={format_quantity(wanted)}"
        case _:
            name = doubt.name.upper() if doubt.added_by is TolerationSource.CLOUD else doubt.name
            taints = listed([str(taint) for taint in doubt.taints])
            return f"only if {doubt.added_by.value.format(name=name, taints=taints)}"
