"""The word, or the label, that was probably meant."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from .._nodes.labels import ARCH, HOSTNAME, INSTANCE_TYPE, OS, REAL_VALUES, REGION, ZONE
from .._nodes.node import Node, NodeTemplate
from .._podspec.selection import NodeConstraint
from .._pools.platforms import MEANT, POOL_LABELS
from .._values.requirement import Requirement

_SEPARATOR = re.compile(r"[-_./]")
_DIGITS = re.compile(r"[0-9]+")
_MOST_MISSING = 6  # even a long key has no more separators to leave out
_SHORTEST_WITH_TYPO = 4
_SHORTEST_WITH_TWO_TYPOS = 12


@lru_cache(maxsize=2**16)
def is_misspelling(written: str, real: str) -> bool:
    if abs(len(written) - len(real)) > _MOST_MISSING:
        return False
    ours, theirs = _SEPARATOR.split(written.lower()), _SEPARATOR.split(real.lower())
    if "".join(ours) == "".join(theirs):
        return written != real
    if len(ours) != len(theirs):
        return False
    differing = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    return len(differing) == 1 and _is_slip(*differing[0])


def _is_slip(written: str, real: str) -> bool:
    """In a short word, or in a number, one sign is a meaning: cpu and gpu, g5 and c5, 1a and 1b."""
    if _DIGITS.findall(written) != _DIGITS.findall(real):
        return False
    lengths = sorted(len(_DIGITS.sub("", word)) for word in (written, real))
    if lengths[0] < _SHORTEST_WITH_TYPO:
        is_a_word = lengths[1] >= _SHORTEST_WITH_TYPO - 1 and not _DIGITS.search(real)
        if not is_a_word or (lengths[0] == lengths[1] and sorted(written) != sorted(real)):
            return False
    allowed = 2 if lengths[0] >= _SHORTEST_WITH_TWO_TYPOS or sorted(written) == sorted(real) else 1
    if lengths[1] - lengths[0] > allowed:
        return False
    edits = SequenceMatcher(None, written, real, autojunk=False).get_opcodes()
    return sum(max(b - a, d - c) for tag, a, b, c, d in edits if tag != "equal") <= allowed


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
