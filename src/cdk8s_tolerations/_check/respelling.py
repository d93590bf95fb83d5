"""The label that a selector probably meant."""

from collections import defaultdict
from typing import NamedTuple

from .._nodes.labels import ARCH, HOSTNAME, INSTANCE_TYPE, OS, REAL_VALUES, REGION, ZONE
from .._nodes.node import Node, NodeTemplate
from .._podspec.selection import NodeConstraint
from .._pools.platforms import MEANT, POOL_LABELS
from .._values.requirement import Requirement
from .spelling import is_misspelling


class Respelling(NamedTuple):
    edit: str
    is_met: bool
    """Whether the node is known to have what the constraint would then ask for."""


def respelling(constraint: NodeConstraint, node: Node | NodeTemplate) -> Respelling | None:
    """An edit that mends a slip. It never sends the pod to some other pool that happens to fit."""
    source, requirement = constraint
    key, operator, values = requirement
    if requirement.allows(None):
        return None
    known = _vocabulary(node)
    for written in values if operator == "In" else ():
        for real in known.get(key, ()):
            if _is_meant(written, real):
                edit = f"change {written} to {real} in {source}"
                return Respelling(f"set {source} {key}={real}" if len(values) == 1 else edit, True)
    found = []
    for real, real_values in known.items() if key not in known else ():
        is_met = any(map(requirement.allows, real_values))
        if _is_meant(key, real) or (is_met and _is_namesake(key, real)):
            edit = f"change {requirement} to {Requirement(real, operator, values)} in {source}"
            found.append(Respelling(edit, is_met))
    return max(found, key=lambda candidate: candidate.is_met, default=None)


def _is_meant(written: str, real: str) -> bool:
    return MEANT.get(written) == real or is_misspelling(written, real)


def _is_namesake(written: str, real: str) -> bool:
    """The same name under another prefix, or another provider's label for a pool."""
    same_name = written.rpartition("/")[2] == real.rpartition("/")[2]
    return same_name or (written in POOL_LABELS and real in POOL_LABELS)


def _vocabulary(node: Node | NodeTemplate) -> dict[str, list[str]]:
    """The keys that a node has or may well have, each with the values that are known of."""
    known: dict[str, list[str]] = defaultdict(list)
    if isinstance(node, NodeTemplate):
        maker = node.provisioner
        chosen = maker.chooses if maker else ()
        for key in (ARCH, HOSTNAME, INSTANCE_TYPE, OS, REGION, ZONE, *chosen):
            if "*" not in key:
                known[key] += REAL_VALUES.get(key, ())[:2]
        for fact in (*(maker.choices if maker else ()), *node.requirements):
            if fact.operator == "In":
                known[fact.key] = list(fact.values)
    return {**known, **{key: [value] for key, value in node.labels.items()}}
