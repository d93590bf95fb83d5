"""Nodes with every mix of a few labels, and kubectl's selector text for them."""

import itertools
from random import Random

# None is a node without the label.
VALUES = {
    "tier": ["a", "b", None],
    "example.com/disk": ["ssd", "", None],
    "zone": ["2", "10", "east"],  # a literal key, with no short form
}


def label_sets() -> list[dict[str, str]]:
    return [
        {key: value for key, value in zip(VALUES, values, strict=True) if value is not None}
        for values in itertools.product(*VALUES.values())
    ]


def selector_text(rng: Random, keys: list[str], *, with_ranges: bool = False) -> str:
    """One part for each key."""
    return rng.choice([",", ", ", " , "]).join(_part(rng, key, with_ranges) for key in keys)


def _part(rng: Random, key: str, with_ranges: bool) -> str:
    values = rng.sample([value for value in VALUES[key] if value is not None], 2)
    gap, listed = rng.choice(["", " "]), rng.choice([",", ", "]).join(values)
    parts = [
        key,
        f"!{gap}{key}",
        *(f"{key}{gap}{sign}{gap}{values[0]}" for sign in ("=", "==", "!=")),
        *(f"{key} {word}{gap}({listed})" for word in ("in", "notin")),
    ]
    if with_ranges and key == "zone":
        parts += [f"{key}{gap}{sign}{gap}{number}" for sign in "<>" for number in (2, 5, 10)]
    return rng.choice(parts)
