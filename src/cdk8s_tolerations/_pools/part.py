"""Whether some pools are a whole cluster, or only a part of one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._nodes.pool import PoolFacts
from .platforms import eks, karpenter

NODE_LIST = "the output of `kubectl get nodes -o yaml`"


class PartialCluster(NamedTuple):
    reason: str
    remedy: str = f"add a pools file or {NODE_LIST}"
    """How to name the whole."""


def as_a_part(pools: Sequence[PoolFacts]) -> PartialCluster | None:
    """`None` for a whole cluster."""
    return None if any(map(_shows_the_whole, pools)) else next(_signs_of_a_part(pools), None)


def _shows_the_whole(pool: PoolFacts) -> bool:
    """A pool of a list of nodes, or of a pools file."""
    if pool.nodes and not pool.unread.beside_workloads:
        return True
    return bool(pool.template) and not (pool.provisioner or pool.unread.passed_over)


def _signs_of_a_part(pools: Sequence[PoolFacts]) -> Iterator[PartialCluster]:
    of_karpenter = [pool for pool in pools if karpenter.POOL_LABEL in pool.labels]
    for unread in dict.fromkeys(pool.unread for pool in pools):
        if unread.self_managed:
            yield PartialCluster(f"Terraform's {unread.self_managed} may be a self-managed group")
        if unread.hidden:
            yield PartialCluster(
                f"the plan does not show {unread.hidden}", "check against the state"
            )
        if unread.karpenter and not of_karpenter:
            yield PartialCluster(
                f"Terraform sets up Karpenter in {unread.karpenter}", "pass the NodePools"
            )
        if unread.passed_over:
            yield PartialCluster(f"pools in {unread.passed_over} were passed over")
        if unread.beside_workloads:
            yield PartialCluster(
                "a search found them beside workloads", f"name their files, or add {NODE_LIST}"
            )
    # Karpenter itself runs on some other node, except in Auto Mode.
    is_auto_mode = any(pool.is_implied and pool.name in eks.AUTO_MODE_POOLS for pool in pools)
    if pools and len(of_karpenter) == len(pools) and not is_auto_mode:
        yield PartialCluster("they are Karpenter's alone")
