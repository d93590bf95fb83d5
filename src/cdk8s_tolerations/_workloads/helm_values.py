"""The scheduling fields in the values of a chart that is rendered in the cluster."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress

from .._manifests.files import parse_text
from .._manifests.resource import (
    Document,
    Location,
    Resource,
    as_list,
    as_mapping,
    dig,
    dotted,
    mappings_in,
    value_at,
)
from .._values.errors import TolerationsError, show
from .names import ObjectIndex
from .sections import follow

# Lists beside the values, with the key by which an item names the one field that it sets.
_PATHS_BY_NAME = {"valuesFrom": "targetPath", "parameters": "name", "fileParameters": "name"}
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


def other_source_of(
    resource: Resource, field: Location, object_index: ObjectIndex
) -> tuple[Location, str] | None:
    """Where and why a field that is written into a release's values would clash with others.

    Sources: Flux's HelmRelease API, on `valuesFrom`; Argo CD's values.go and its page on Helm.
    """
    depth = next((at for at, key in enumerate(field) if key in ("values", "valuesObject")), None)
    if depth is None:
        return None
    holder, inner = field[:depth], field[depth + 1 :]
    helm = as_mapping(value_at(resource.data, holder))
    if field[depth] == "valuesObject" and helm.get("values") and not helm.get("valuesObject"):
        return (
            holder,
            "a valuesObject would hide all of its values. Move that text to valuesObject.",
        )
    path = dotted(inner)
    for key, name_key in _PATHS_BY_NAME.items():
        for index, item in enumerate(as_list(helm.get(key))):
            name = str(dig(item, name_key) or "")
            is_set = name and any(_is_at_or_below(*pair) for pair in ((name, path), (path, name)))
            files = [] if name else _values_in(resource, item, object_index)
            if is_set or any(value_at(values, inner) for values in files):
                source = f"{dig(item, 'kind')} {show(dig(item, 'name'))}" if files else show(name)
                why = f"{source} sets {path} too, so one of the two would be lost"
                return (*holder, key, index), f"{why}. Move that into {dotted(field[: depth + 1])}."
    return None


def _is_at_or_below(path: str, outer: str) -> bool:
    return f"{path}.".startswith((f"{outer}.", f"{outer}["))


def _values_in(release: Resource, source: object, object_index: ObjectIndex) -> list[object]:
    """The documents in the ConfigMap or Secret that an item of `valuesFrom` names."""
    kind, name = str(dig(source, "kind")), str(dig(source, "name"))
    if not (found := object_index.find(release, kind, release.namespace, name)):
        return []
    key = str(dig(source, "valuesKey") or "values.yaml")
    text = dig(found.data, "stringData", key) or dig(found.data, "data", key)
    if kind == "Secret" and not dig(found.data, "stringData", key):
        with suppress(ValueError):
            text = b64decode(str(text)).decode()
    return _parsed(text) if isinstance(text, str) else []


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
