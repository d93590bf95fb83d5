"""The first toleration of a list that covers another, found without a scan of the list."""

from bisect import bisect_left
from typing import Generic, TypeVar

from .normalized import NormalizedToleration
from .syntax import INT64

_Tag = TypeVar("_Tag")

_RANGES = ("Gt", "Lt")


class CoverIndex(Generic[_Tag]):
    """Tolerations in the order that they are added, each with a tag to hand back."""

    def __init__(self) -> None:
        self._in_order: list[tuple[NormalizedToleration, _Tag]] = []
        # By key, effect and either operator or "=value". Each is broader than those before it.
        self._chains: dict[tuple[str, str, str], list[int]] = {}

    def add(self, toleration: NormalizedToleration, tag: _Tag) -> None:
        value = toleration.only_value
        kind = toleration.operator if value is None else f"={value}"
        chain = self._chains.setdefault((toleration.key, toleration.effect, kind), [])
        if not chain or not self._in_order[chain[-1]][0].covers(toleration):
            chain.append(len(self._in_order))
            self._in_order.append((toleration, tag))

    def first_covering(
        self, toleration: NormalizedToleration
    ) -> tuple[NormalizedToleration, _Tag] | None:
        def covers(position: int) -> bool:
            return self._in_order[position][0].covers(toleration)

        # A range can match a single number, at either end, or none: then anything covers it.
        values = (0, INT64[-1]) if toleration.operator in _RANGES else (toleration.value,)
        found = [0] if self._in_order and covers(0) else []
        for key in {toleration.key, ""}:
            for effect in {toleration.effect, ""}:
                for kind in ("Exists", *_RANGES, *(f"={value}" for value in values)):
                    if (chain := self._chains.get((key, effect, kind))) and covers(chain[-1]):
                        found.append(chain[bisect_left(chain, True, key=covers)])
        return self._in_order[min(found)] if found else None
