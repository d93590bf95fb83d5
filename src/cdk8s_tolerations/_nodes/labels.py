"""Kubernetes' own node labels, and what a pool can know of a label."""

import fnmatch
import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import NamedTuple, TypeAlias

from .._values.requirement import Requirement, Requirements, allowed_values, boundary_values

ARCH = "kubernetes.io/arch"
HOSTNAME = "kubernetes.io/hostname"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
OS = "kubernetes.io/os"
REGION = "topology.kubernetes.io/region"
ZONE = "topology.kubernetes.io/zone"

KUBELET_LABEL = re.compile(
    r"(beta\.)?kubernetes\.io/(os|arch|hostname|instance-type)|node\.kubernetes\.io/instance-type"
    r"|(topology\.[^/]+|failure-domain\.beta\.kubernetes\.io)/(zone|zone-id|region)"
)
"""Labels that a node gets whether or not anyone declares them."""

OLDER_NAMES = {
    "beta.kubernetes.io/arch": ARCH,
    "beta.kubernetes.io/instance-type": INSTANCE_TYPE,
    "beta.kubernetes.io/os": OS,
    "failure-domain.beta.kubernetes.io/region": REGION,
    "failure-domain.beta.kubernetes.io/zone": ZONE,
}
SYSTEM_LABELS = {prefix + name: name for name in (ARCH, OS) for prefix in ("", "beta.")}
"""Those that say what an image needs, each with its present name."""
REAL_VALUES = {
    ARCH: ("amd64", "arm64", "arm", "ppc64le", "riscv64", "s390x"),
    OS: ("linux", "windows"),
}
"""The usual one first."""

Globs: TypeAlias = tuple[str, ...]
"""Keys, in which `*` stands for any text."""


def matches(globs: Globs, key: str) -> bool:
    return bool(globs and _compiled(globs).match(key))


@cache
def _compiled(globs: Globs) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)))


class Confidence(IntEnum):
    """How sure it is that some node of a pool has what a pod asks for."""

    RULED_OUT = 0
    DOUBTFUL = 1
    """No file says so."""
    EXPECTED = 2
    """No file says so, but it is too ordinary to warn of."""
    CERTAIN = 3


class LabelValues(NamedTuple):
    """What is known of one label on the nodes that a pool may launch."""

    possible: Requirements = ()
    expected: Requirements = ()
    """Those of the possible values that would be no surprise."""
    are_stated: bool = False
    """Whether each possible value is on some node."""
    is_consistent: Callable[[str], bool] | None = None
    """Rules out a value that the pool's other labels contradict."""

    def confidence(self, wanted: Requirements) -> Confidence:
        candidates = boundary_values(wanted + self.possible + self.expected)
        possible = allowed_values(self.possible, candidates)
        if self.is_consistent:
            possible = {value for value in possible if value is None or self.is_consistent(value)}
        if not (met := allowed_values(wanted, possible)):
            return Confidence.RULED_OUT
        if self.are_stated or met == possible:
            return Confidence.CERTAIN
        return Confidence.EXPECTED if allowed_values(self.expected, met) else Confidence.DOUBTFUL


_ABSENT = (Requirement("", "DoesNotExist"),)

LACKS = LabelValues(_ABSENT, are_stated=True)
OPEN = LabelValues()
UNKNOWN = LabelValues(expected=_ABSENT)
