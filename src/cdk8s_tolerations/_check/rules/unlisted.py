"""What else a cluster may well have, for a pod that fits none of the pools in its files."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._nodes.labels import HOSTNAME, OLDER_NAMES, REAL_VALUES, REGION, ZONE
from ..._nodes.pool import PoolFacts, facts_of
from ..._placement.fit import Unclaimed, Untolerated
from ..._placement.placement import Placement
from ..._podspec.selection import Term, by_label, conflict_in
from ..._pools.platforms import POOL_LABELS, eks, karpenter, owner_of
from ..._values.errors import listed
from ..._values.quantity import is_extended
from ..._values.requirement import NODE_NAME, Requirement, can_hold

_BY_FARGATE = (Unclaimed(), Untolerated(eks.FARGATE_TAINT, is_ephemeral=False))
_NODE_LIST = "the output of `kubectl get nodes -o yaml`"


class Proviso(NamedTuple):
    """What would let a pod run after all, though no file shows it."""

    condition: str
    """Follows "it runs only if"."""
    fix: str
    """What to pass, to settle it."""


_ON_A_NODE_GROUP = Proviso(
    "there is a node group, such as Karpenter itself runs on",
    f"pass that group's definition too, or {_NODE_LIST}",
)


def unlisted_home(placement: Placement) -> Proviso | None:
    """What must exist outside the files for the pod to run, such as a Fargate profile."""
    pools = [facts_of(pool) for pool in placement.pools]
    if _may_go_to_fargate(placement, pools):
        return Proviso("a Fargate profile selects it", "add that profile to the pools")
    if all(map(_is_karpenters, pools)):
        wanted = (unmet.constraint.requirement for fit in placement.fits for unmet in fit.unmet)
        if any(_is_for_a_node_group(requirement, pools) for requirement in wanted):
            return _ON_A_NODE_GROUP
    if any(placement.nearly_fitting()):  # which is likelier, and no error either
        return None
    if (address := max(pool.unread.hidden for pool in pools)) and not placement.pod.is_daemon_set:
        return Proviso(
            f"it fits {address}, which the plan does not show", "check against the state"
        )
    if (rest := _rest_of_cluster(pools)) and _fits_a_plain_node(placement):
        return rest
    return next(_labels_from_boot(placement), None)


def _is_karpenters(pool: PoolFacts) -> bool:
    return pool.template is not None and karpenter.POOL_LABEL in pool.labels


def _rest_of_cluster(pools: Sequence[PoolFacts]) -> Proviso | None:
    """Why these pools are known to be only part of their cluster, if they are."""
    has_nodes = any(pool.nodes or not pool.some_node.provisioner for pool in pools)
    address = max(pool.unread.self_managed for pool in pools)
    if address and not has_nodes:
        condition = f"it fits a self-managed group, such as Terraform's {address}"
        return Proviso(condition, f"declare that group in a pools file, or pass {_NODE_LIST}")
    address = max(pool.unread.karpenter for pool in pools)
    if address and not any(map(_is_karpenters, pools)):
        condition = f"it fits a NodePool of Karpenter, which Terraform sets up in {address}"
        return Proviso(condition, "pass the NodePools too")
    # A cluster in Auto Mode needs no node for Karpenter.
    built_in = (pool for pool in pools if pool.is_implied and pool.name in eks.AUTO_MODE_POOLS)
    is_alone = all(map(_is_karpenters, pools)) and not has_nodes and not any(built_in)
    return _ON_A_NODE_GROUP if is_alone else None


def _fits_a_plain_node(placement: Placement) -> bool:
    """One with no taint, no device, and no label but its OS, architecture and place."""
    pod = placement.pod
    devices = (
        name for name, amount in pod.requests.amounts.items() if amount and is_extended(name)
    )
    spread_by = {_on_a_plain_node(spread.key).operator for spread in pod.spreads}
    if pod.is_daemon_set or any(devices) or "DoesNotExist" in spread_by:
        return False
    added = pod.namespace_selector if placement.cluster.runs_namespace_plugins else ()
    return any(map(_selects_a_plain_node, pod.selection.narrowed(added).terms))


def _selects_a_plain_node(term: Term) -> bool:
    return all(
        can_hold([_on_a_plain_node(key), *(constraint.requirement for constraint in constraints)])
        for key, constraints in by_label(term).items()
    )


def _on_a_plain_node(key: str) -> Requirement:
    name = OLDER_NAMES.get(key, key)
    if name in REAL_VALUES:
        return Requirement(key, "In", REAL_VALUES[name])
    return Requirement(
        key, "Exists" if name in (ZONE, REGION, HOSTNAME, NODE_NAME) else "DoesNotExist"
    )


def _labels_from_boot(placement: Placement) -> Iterator[Proviso]:
    """The groups that lack only labels which no pool declares, and which their boot may set."""
    labels = placement.cluster.labels
    for term in placement.pod.selection.terms:
        # A key with a prefix is in doubt as it is, unless it is a provider's.
        keys = [key for key in by_label(term) if "/" not in key and " " not in key]
        keys = [key for key in keys if key not in POOL_LABELS and not labels.is_declared(key)]
        if not keys or conflict_in(term):
            continue
        rest = tuple(constraint for constraint in term if constraint.requirement.key not in keys)
        for pool in map(facts_of, placement.pools_if_selecting(rest)):
            if pool.custom_boot and not pool.nodes:
                condition = f"the {pool.custom_boot} of group {pool.name} sets {listed(keys)}"
                yield Proviso(condition, f"declare that label on it, or pass {_NODE_LIST}")


def _may_go_to_fargate(placement: Placement, pools: Sequence[PoolFacts]) -> bool:
    pod, are_known = placement.pod, eks.are_profiles_known(pools)
    for fit in () if pod.is_daemon_set else placement.fits:
        if all(blocker in _BY_FARGATE for blocker in fit.blockers):
            template = facts_of(fit.pool).template
            if template and template.profile:
                if template.profile.may_take(pod.identity, by_an_operator=bool(pod.site.path)):
                    return True
            elif not are_known:
                return True
    return False


def _is_for_a_node_group(requirement: Requirement, pools: Sequence[PoolFacts]) -> bool:
    key = requirement.key
    if key.startswith("karpenter.sh/"):
        return key in POOL_LABELS and requirement.operator == "DoesNotExist"
    if key not in (*POOL_LABELS, eks.CAPACITY_TYPE, eks.COMPUTE_TYPE):
        return False
    return owner_of(key) is None or any(pool.platform in (None, owner_of(key)) for pool in pools)
