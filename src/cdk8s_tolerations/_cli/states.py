"""A source as a state for each of its checks, and which old state goes with which new one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from .._check.findings import NotJudged
from .._check.judging import Check, Judge
from .._check.report import Report
from .._check.reservations import Reservation
from .._diff.comparison import State
from .._diff.pairing import paired
from .._manifests.resource import Resource
from .._nodes.pool import NodePool
from .inputs import Inputs
from .sources import Source

States: TypeAlias = Mapping[str | None, State]
"""By the path of each check. `None` has the only one, or else what is outside them all."""


def states_of(
    inputs: Inputs, source: Source, reserved: Sequence[Reservation] = (), *, named: bool = False
) -> States:
    """`named` keeps the name of an only check, to pair it with one of several."""
    judge = Judge(list(source.checks.values()), source.objects, source.kinds)
    outside = judge.outside_every_check()

    def report(check: Check, skipped: Sequence[NotJudged], pools: Sequence[NodePool]) -> Report:
        by_name = {pool.name: pool for pool in pools}
        kept = [
            reservation._replace(pool=by_name[reservation.pool.name])
            for reservation in (*check.reservations, *reserved)
            if reservation.pool.name in by_name
        ]
        asked = check._replace(
            ignore=(*check.ignore, *inputs.ignore),
            extended_resources=check.extended_resources or inputs.extended_resources,
            reservations=_joined(kept),
        )
        found = judge.report(asked, pools, partial(inputs.track, "Checking"))
        return replace(found, not_judged=[*found.not_judged, *skipped])

    def state(check: Check, others: Mapping[Resource, NotJudged]) -> State:
        resources = [*(resource for resource, _ in judge.by_scope[check.scope]), *others]
        skipped = [*source.not_judged, *others.values()]
        return State(resources, check.pools, partial(report, check, skipped))

    if len(source.checks) == 1 and not named:
        return {None: state(next(iter(source.checks.values())), outside)}
    rest = State(list(outside), (), lambda _pools: Report([], 0, [], list(outside.values())))
    states: dict[str | None, State] = {None: rest} if outside else {}
    states.update((name, state(check, {})) for name, check in source.checks.items())
    return states


def paired_states(
    inputs: Inputs, old: Source, new: Source, reserved: Sequence[Reservation]
) -> dict[str | None, tuple[State, State]]:
    """By the path of the check or, where it was renamed, by that of its scope."""
    has_several = len(old.checks) > 1 or len(new.checks) > 1
    before, after = (states_of(inputs, one, reserved, named=has_several) for one in (old, new))
    pairs = paired(list(old.checks), list(new.checks), str, lambda path: path.rpartition("/")[0])
    renamed: dict[str | None, str] = {was: now for was, now in pairs if was and now}
    before = {renamed.get(name, name): state for name, state in before.items()}
    return {
        name: (before.get(name, State()), after.get(name, State())) for name in {**after, **before}
    }


def _joined(reservations: Iterable[Reservation]) -> list[Reservation]:
    """`--reserve` adds to the owners that an app names."""
    by_pool: dict[NodePool, Reservation] = {}
    for pool, namespaces, scopes in reservations:
        known = by_pool.get(pool, Reservation(pool, ()))
        by_pool[pool] = Reservation(
            pool, [*known.namespaces, *namespaces], [*known.scopes, *scopes]
        )
    return list(by_pool.values())
