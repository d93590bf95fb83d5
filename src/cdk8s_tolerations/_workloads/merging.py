"""How an operator lays one set of pod fields over another."""

from enum import Flag, auto
from itertools import zip_longest
from typing import Any

from .._manifests.resource import Document, as_list, as_mapping, dig
from .._values.errors import TolerationsError
from .._values.selectors import PREFERRED, REQUIRED

_DEEPEST_FIELD = 12  # more than a pod spec needs, and a bound on the recursion


class MergeStrategy(Flag):
    REPLACE = 0
    """A field that is set replaces the one below it whole."""
    MERGE = auto()
    """Mappings are merged key by key."""
    BY_POSITION = auto()
    """Lists are merged index by index."""
    JOIN_TOLERATIONS = auto()
    BY_KEY = auto()
    """Two lists of tolerations get a strategic merge, on their `key`."""
    IN_PLACE = auto()
    """What `BY_KEY` gives is decoded over the upper list, whose fields then fill its gaps."""
    WHOLE_AFFINITY = auto()
    """An `affinity` replaces the one below it, though other mappings are merged."""
    AND_AFFINITY = auto()
    """The first required terms are ANDed, as by Rook's `mergeNodeAffinity`."""


def merged_specs(below: Document, above: Document, strategy: MergeStrategy) -> Document:
    """Raises where the operator's own merge would fail."""
    fields: Document = (
        merged(below, above, strategy) if MergeStrategy.MERGE in strategy else below | above
    )
    lower, upper = as_list(below.get("tolerations")), as_list(above.get("tolerations"))
    if lower and upper and MergeStrategy.JOIN_TOLERATIONS in strategy:
        # Rook lays an OSD's placement over `all` with other code than a monitor's.
        fields["tolerations"] = (
            upper + lower if MergeStrategy.AND_AFFINITY in strategy else lower + upper
        )
    if lower and upper and MergeStrategy.BY_KEY in strategy:
        entries = _merged_by_key(lower, upper)
        is_in_place = MergeStrategy.IN_PLACE in strategy
        fields["tolerations"] = (
            merged(upper, entries, MergeStrategy.BY_POSITION) if is_in_place else entries
        )
    if MergeStrategy.WHOLE_AFFINITY in strategy and "affinity" in above:
        fields["affinity"] = above["affinity"]
    if MergeStrategy.AND_AFFINITY in strategy and "affinity" in below and "affinity" in above:
        both = (dig(layer, "affinity", "nodeAffinity") for layer in (below, above))
        fields["affinity"] = {"nodeAffinity": _anded(*map(as_mapping, both))}
    return fields


def merged(
    below: Any, above: Any, strategy: MergeStrategy = MergeStrategy.MERGE, depth: int = 0
) -> Any:
    if above is None:
        return below
    if depth > _DEEPEST_FIELD:
        return above
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {
            key: merged(below.get(key), above[key], strategy, depth + 1) for key in above
        }
    if (
        MergeStrategy.BY_POSITION in strategy
        and isinstance(below, list)
        and isinstance(above, list)
    ):
        return [merged(low, high, strategy, depth + 1) for low, high in zip_longest(below, above)]
    return above


def _merged_by_key(lower: list[Any], upper: list[Any]) -> list[Document]:
    """Source: kubernetes/apimachinery, `mergeSlice` and `mergeSortedSlice` of strategicpatch."""
    if not all(isinstance(key := dig(entry, "key"), str) and key for entry in lower + upper):
        raise TolerationsError(
            "The operator merges this list with another by key, which fails for an entry with no "
            "key. Give each entry a key, or keep only one list."
        )
    position = {entry["key"]: index for index, entry in reversed(list(enumerate(lower)))}
    patched: dict[str, Document] = {}
    for entry in upper:
        key = entry["key"]
        earlier = patched.get(key) or (lower[position[key]] if key in position else {})
        patched[key] = earlier | {
            name: entry[name] for name in entry if entry[name] not in (None, "")
        }
    entries: list[Document] = []
    done = 0
    for key, entry in patched.items():  # what stood before a shared key still does
        entries += (old for old in lower[done : position.get(key, 0)] if old["key"] not in patched)
        entries.append(entry)
        done = max(done, position.get(key, 0))
    # Only the first entry with a key is patched, and the others stay.
    repeats = [
        old for at, old in enumerate(lower) if old["key"] in patched and at != position[old["key"]]
    ]
    return entries + repeats + [old for old in lower[done:] if old["key"] not in patched]


def _anded(below: Document, above: Document) -> Document:
    node_affinity = below | above
    if preferred := as_list(above.get(PREFERRED)) + as_list(below.get(PREFERRED)):
        node_affinity[PREFERRED] = preferred
    lower, upper = (as_list(dig(layer, REQUIRED, "nodeSelectorTerms")) for layer in (below, above))
    if lower and upper:
        first = {
            name: as_list(dig(lower[0], name)) + as_list(dig(upper[0], name))
            for name in ("matchExpressions", "matchFields")
        }
        node_affinity[REQUIRED] = {"nodeSelectorTerms": [first, *upper[1:]]}
    return node_affinity
