"""What else a cluster may well have, for a pod that fits none of the pools in its files."""

from collections.abc import Sequence

from ..._placement.fit import PoolFit, Unclaimed, Untolerated
from ..._placement.placement import Placement
from ..._placement.pod import Pod
from ..._pools.platforms import POOL_LABELS, eks, karpenter, owner_of
from ..._pools.pool import PoolFacts, facts_of
from ..._values.requirement import Requirement

_BY_FARGATE = (Unclaimed(), Untolerated(eks.FARGATE_TAINT, is_ephemeral=False))


def unlisted_home(placement: Placement) -> str | None:
    """What must exist outside the files for the pod to run, such as a Fargate profile."""
    pools = [facts_of(pool) for pool in placement.pools]
    if any(_may_go_to_fargate(placement.pod, fit, pools) for fit in placement.fits):
        return "a Fargate profile selects it"
    if all(pool.template and karpenter.POOL_LABEL in pool.labels for pool in pools):
        wanted = (unmet.constraint.requirement for fit in placement.fits for unmet in fit.unmet)
        if any(_is_for_a_node_group(requirement, pools) for requirement in wanted):
            return "there is a node group, such as Karpenter itself runs on"
    return None


def _may_go_to_fargate(pod: Pod, fit: PoolFit, pools: Sequence[PoolFacts]) -> bool:
    if pod.is_daemon_set or not all(blocker in _BY_FARGATE for blocker in fit.blockers):
        return False
    template = facts_of(fit.pool).template
    if template and template.profile:
        return template.profile.may_take(pod.identity, by_an_operator=pod.site.path is not None)
    return not eks.are_profiles_known(pools)


def _is_for_a_node_group(requirement: Requirement, pools: Sequence[PoolFacts]) -> bool:
    key = requirement.key
    if key.startswith("karpenter.sh/"):
        return key in POOL_LABELS and requirement.operator == "DoesNotExist"
    if key not in (*POOL_LABELS, eks.CAPACITY_TYPE, eks.COMPUTE_TYPE):
        return False
    return owner_of(key) is None or any(pool.platform in (None, owner_of(key)) for pool in pools)
