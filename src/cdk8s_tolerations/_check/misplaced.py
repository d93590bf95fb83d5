"""Scheduling fields that stand at the wrong level of a built-in kind."""

from typing import Any

from .._manifests.resource import Location, count_keys, dig, mappings_in
from .validation import AFFINITIES

_PLACES = {
    "tolerations": ("tolerations",),
    "nodeSelector": ("nodeSelector",),
    "affinity": ("affinity",),
    "topologySpreadConstraints": ("topologySpreadConstraints",),
    **{field: ("affinity", field) for field in AFFINITIES},
}
_FIELDS = frozenset(_PLACES)


def misplaced_fields(
    data: dict[str, Any], pod_spec: tuple[str, ...], *, is_valid: bool
) -> list[tuple[Location, Location]]:
    """Where each stands, and where it should. `is_valid` is of those that stand in their place."""
    spec = dig(data, *pod_spec)
    in_place = sum(dig(spec, *place) is not None for place in _PLACES.values())
    # What passed validation has no unknown field, so there is no need to look into it.
    sound = (dig(spec, "tolerations"), dig(spec, "affinity", "nodeAffinity")) if is_valid else ()
    if count_keys(data, _FIELDS, *sound) == in_place:
        return []
    found: list[tuple[Location, Location]] = []
    for location, mapping in mappings_in(data, *_PLACES):
        for field, place in _PLACES.items():
            if field not in mapping:
                continue
            # Elsewhere a string may be a label, an annotation or the like that has this key.
            if isinstance(mapping[field], list | dict) or _has_fixed_fields(location, pod_spec):
                wrong, right = (*location, field), pod_spec + place
                moves_with_its_parent = field in AFFINITIES and wrong[-2:] == place
                if wrong != right and not moves_with_its_parent:
                    found.append((wrong, right))
    return found


def _has_fixed_fields(location: Location, pod_spec: Location) -> bool:
    is_on_the_way = location == pod_spec[: len(location)]
    return is_on_the_way or location[-1] == "metadata" or isinstance(location[-1], int)
