"""The scheduling fields in the values of a chart that is rendered in the cluster."""

from collections.abc import Iterator

from .._manifests.files import parse_text
from .._manifests.resource import Document, Location, Resource, mappings_in, value_at
from .._values.errors import TolerationsError
from .sections import follow

_PATHS = {
    "helm.toolkit.fluxcd.io/HelmRelease": ["spec.values"],
    "argoproj.io/Application": [
        f"spec.{source}.helm.{field}"
        for source in ("source", "sources.*")
        for field in ("values", "valuesObject")
    ],
}


def scheduling_values(resource: Resource) -> list[tuple[Location, Document]]:
    """Each mapping with a `nodeSelector` or `tolerations`, unless its section is turned off."""
    return [
        (start + location, mapping)
        for start, values in _values(resource)
        for location, mapping in mappings_in(values, "nodeSelector", "tolerations")
        if not _is_off(values, location)
    ]


def _values(resource: Resource) -> Iterator[tuple[Location, Document]]:
    for path in _PATHS.get(resource.group_kind, ()):
        for location, values in follow(resource.data, path):
            documents = _parsed(values) if isinstance(values, str) else [values]
            yield from ((location, one) for one in documents if isinstance(one, dict))


def _parsed(text: str) -> list[object]:
    try:
        return parse_text(text, "values").documents
    except TolerationsError:
        return []  # a template, perhaps; the object is listed as not judged anyway


def _is_off(values: Document, location: Location) -> bool:
    sections = (location[:depth] for depth in range(len(location) + 1))
    return any(value_at(values, (*settings, "enabled")) is False for settings in sections)
