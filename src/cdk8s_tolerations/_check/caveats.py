"""What may let a pod run that fits no pool. Each turns `unschedulable` into `unconfirmed`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._nodes.labels import KUBELET_LABEL, OLDER_NAMES, REAL_VALUES, matches
from .._nodes.pool import PoolFacts, facts_of
from .._placement.fit import Blocker, Insufficient, Unclaimed, Unmet, Untolerated
from .._placement.placement import Placement
from .._podspec.selection import AFFINITY, NODE_SELECTOR, Term, by_label, conflict_in
from .._policy.admission import toleration_field
from .._pools.part import NODE_LIST
from .._pools.platforms import POOL_LABELS, eks, owner_of
from .._values.errors import listed
from .._values.requirement import Requirement

_FIELD_OF_SOURCE = {NODE_SELECTOR: "nodeSelector", AFFINITY: "affinity"}
_BY_FARGATE = (Unclaimed(), Untolerated(eks.FARGATE_TAINT, is_ephemeral=False))


class Caveat(NamedTuple):
    condition: str
    """Follows "it runs only if"."""
    fix: str
    """What to pass, to settle it."""


def caveat_of(placement: Placement, *, is_an_error: bool) -> Caveat | None:
    """That the pools are only a part of the cluster is a caveat for an error.

    For a warning it is one only if the pod names another kind of pool.
    """
    if _may_go_to_fargate(placement, [facts_of(pool) for pool in placement.pools]):
        return Caveat("a Fargate profile selects it", "add that profile to the pools")
    if any(placement.nearly_fitting()):  # which is likelier, and no error either
        return _by_another_tool(placement)
    caveat = next(_labels_from_boot(placement), None) or _by_another_tool(placement)
    if not caveat and (is_an_error or _names_another_kind_of_pool(placement)):
        return on_another_pool(placement)
    return caveat


def _names_another_kind_of_pool(placement: Placement) -> bool:
    """As a node group's label does, where only NodePools were given."""
    wanted = (one.constraint.requirement for fit in placement.fits for one in fit.unmet)
    return any(
        one.key in POOL_LABELS
        and (one.allows(None) or not placement.cluster.labels.is_declared(one.key))
        for one in wanted
    )


def on_another_pool(placement: Placement) -> Caveat | None:
    """Where the pools are only a part, and nothing shows that the rest would not do."""
    part, terms = placement.cluster.part, placement.pod.selection.terms
    if not part or all(_is_hopeless(term) or _is_kept_off(term, placement) for term in terms):
        return None
    why = f"these pools are only a part, since {part.reason}"
    return Caveat(f"the rest of the cluster has a node for it ({why})", part.remedy)


def _is_hopeless(term: Term) -> bool:
    """Whether no node of any cluster could match."""
    real = (
        one._replace(requirement=Requirement(one.requirement.key, "In", values))
        for one in term
        if (values := REAL_VALUES.get(OLDER_NAMES.get(one.requirement.key, one.requirement.key)))
    )
    return bool(conflict_in((*term, *real)))


def _is_kept_off(term: Term, placement: Placement) -> bool:
    """Whether it asks for given pools by a label of their own, and taints or size keep it off."""
    suitable = {pool.name for pool in placement.pools_meeting(term)}
    for constraint in term:
        key, operator, values = constraint.requirement
        asked = [
            pool
            for pool in placement.pools_meeting((constraint,))
            if operator in ("In", "Exists") and _is_its_own(key, facts_of(pool))
        ]
        stated = [
            fact for pool in asked for fact in facts_of(pool).label_facts() if fact.key == key
        ]
        if not all(any(fact.allows(value) for fact in stated) for value in values):
            continue
        # No other pool has its name, but another may have its labels and the rest of the term.
        is_by_name = key in POOL_LABELS and operator == "In"
        is_there = is_by_name or any(pool.name in suitable for pool in asked)
        blockers = (one for pool in asked for one in placement.fit(pool).blockers)
        if is_there and any(isinstance(one, Untolerated | Insufficient) for one in blockers):
            return True
    return False


def _is_its_own(key: str, pool: PoolFacts) -> bool:
    """Whether the pool has this label as its name, or since its author wrote it."""
    is_chosen = pool.provisioner and matches(pool.provisioner.chooses, key)
    is_common = is_chosen or owner_of(key) or KUBELET_LABEL.fullmatch(key)
    is_stated = any(one.key == key and not one.allows(None) for one in pool.label_facts())
    return is_stated and (key in POOL_LABELS or not is_common)


def _by_another_tool(placement: Placement) -> Caveat | None:
    writers = placement.pod.site.mutated_by
    if not writers or placement.pod.is_daemon_set:
        return None
    for fit in placement.fits:
        found = [[one for one in _fields_behind(why) if one in writers] for why in fit.blockers]
        if all(found):
            fields = sorted({some[0] for some in found})
            names = list(dict.fromkeys(writers[field] for field in fields))
            condition = f"{listed(names)} changes its {listed(fields)}"
            return Caveat(condition, "pass the pods as they run, or ignore this rule here")
    return None


def _fields_behind(blocker: Blocker) -> list[str]:
    """Those of the pod spec, of which a tool would have to write one."""
    if isinstance(blocker, Unmet):
        return [_FIELD_OF_SOURCE.get(blocker.constraint.source, "")]
    if isinstance(blocker, Untolerated):
        return ["tolerations", toleration_field(blocker.taint.key)]
    return []


def _labels_from_boot(placement: Placement) -> Iterator[Caveat]:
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
                yield Caveat(condition, f"declare that label on it, or pass {NODE_LIST}")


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
