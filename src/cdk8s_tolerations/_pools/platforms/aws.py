"""What the name of an EC2 instance type says.

Source: aws/karpenter-provider-aws, pkg/providers/instancetype/types.go. The rules on architecture
and accelerators hold for all 1,363 types in its website's reference/instance-types.md.
"""

import re
from collections.abc import Iterable

from ..._nodes.node import AMD, NEURON, NVIDIA

ACCELERATORS = (NVIDIA, AMD, *NEURON)

_FAMILY = re.compile(r"(?P<category>[a-z]+)(-[0-9]+tb)?(?P<generation>[0-9]+)[-a-z0-9]*")
_ARM = re.compile(r"a1\Z|[a-z]+[0-9]+g")
_UNLISTED = re.compile(r"mac|p7|.*-gb|g6f|gr6f")  # the reference lacks them, or their hardware
_BY_CATEGORY: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("a", "c", "d", "h", "hpc", "i", "im", "is", "m", "r", "t", "u", "x", "z"), ()),
    "g": (NVIDIA, AMD),
    "gr": (NVIDIA,),
    "p": (NVIDIA,),
    "inf": NEURON,
    "trn": NEURON,
}
CATEGORIES = tuple(_BY_CATEGORY)


def parts(name: str) -> dict[str, str]:
    """The family, category, generation, size and arch of a type or a family, as far as known."""
    family, _, size = name.partition(".")
    if not (match := _FAMILY.fullmatch(family)):
        return {"family": family, "category": family.partition("-")[0]} if size else {}
    found = {"family": family, "category": match["category"], "generation": match["generation"]}
    if size:
        found["size"] = size
    if match["category"] in _BY_CATEGORY and not _UNLISTED.match(family):
        found["arch"] = "arm64" if _ARM.match(family) else "amd64"
    return found


def architectures(instance_types: Iterable[str]) -> list[str]:
    return [parts(name).get("arch", "") for name in instance_types]


def accelerators(names: Iterable[str]) -> tuple[str, ...] | None:
    """What these types, families or categories have between them. `None` if one is not known."""
    by_name = [_accelerators(name) for name in names]
    if not by_name or None in by_name:
        return None
    return tuple(kind for kind in ACCELERATORS if any(kind in (has or ()) for has in by_name))


def _accelerators(name: str) -> tuple[str, ...] | None:
    known = parts(name)
    if "generation" not in known:
        return _BY_CATEGORY.get(name)
    if "arch" not in known:
        return None
    if known["category"] == "g":
        return (AMD,) if known["family"] == "g4ad" else (NVIDIA,)
    return _BY_CATEGORY[known["category"]]
