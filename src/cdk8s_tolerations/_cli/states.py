"""The two states that `diff` compares, from what its command line names."""

from collections.abc import Sequence

from .._check.comparison import State
from .._check.report import Report
from .._check.reservations import Reservation
from .._pools.pool import NodePool, pool_named
from .._pools.what_if import retainted
from .._values.errors import within
from .inputs import Inputs


def state(
    inputs: Inputs,
    paths: tuple[str, ...],
    pools: Sequence[NodePool],
    reserved: Sequence[Reservation],
) -> State:
    def check(amended: Sequence[NodePool]) -> Report:
        by_name = {pool.name: pool for pool in amended}
        kept = [
            reservation._replace(pool=by_name[reservation.pool.name])
            for reservation in reserved
            if reservation.pool.name in by_name
        ]
        return inputs.check(paths, amended, kept)

    return State([resource for resource, _ in inputs.objects(paths)], pools, check)


def with_taints(
    inputs: Inputs, pools: Sequence[NodePool], taints: Sequence[tuple[str, str]]
) -> list[NodePool]:
    by_name = {pool.name: pool for pool in pools}
    with inputs.noting_problems(), within("--taint"):
        for name, text in taints if pools else ():
            by_name[name] = retainted(pool_named(name, by_name.values()), text)
    return list(by_name.values())
