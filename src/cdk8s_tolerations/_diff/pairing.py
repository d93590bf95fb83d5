"""Which item of an old state is which of a new one."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def paired(
    old: Sequence[_Item], new: Sequence[_Item], *keys: Callable[[_Item], Hashable]
) -> list[tuple[_Item | None, _Item | None]]:
    """Pair by each key in turn what is still unpaired. A key of `None` pairs nothing.

    The pairs are in the new order, and what is gone comes last.
    """
    left = dict(enumerate(old))
    partners: dict[int, _Item] = {}
    for key in keys:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in left.items():
            waiting[key(item)].append(position)
        waiting.pop(None, None)
        for position, item in enumerate(new if waiting else ()):
            if position not in partners and (candidates := waiting.get(key(item))):
                partners[position] = left.pop(candidates.popleft())
    present = [(partners.get(position), item) for position, item in enumerate(new)]
    return [*present, *((item, None) for item in left.values())]
