"""Scheduling fields that no judged pod has, as in the values of a chart or in a patch."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._check.workload import Workload
from .._manifests.resource import Location, Resource, dig, dotted
from .fields import FIELDS, POLICY_SPEC, Part, Unparsed, canonical, documents_in

_BY_LOWER_CASE = {name.lower(): name for name in FIELDS}
# A chart's own names, such as `agentTolerations` or `nodeAffinityPreset`.
_VARIANT = re.compile(r"\w+(Tolerations|NodeSelector)|\w*([nN]ode|[pP]od|Anti)Affinity(Preset)?")
_MENTION = re.compile(
    "|".join([*map(re.escape, FIELDS), "Tolerations", "NodeSelector", "(?<!session)Affinity"])
)
_COPIES = ("status", "kubectl.kubernetes.io/last-applied-configuration")


def other_parts(
    resource: Resource, judged: Sequence[Workload], *, is_listed: bool
) -> Iterator[Part]:
    """`is_listed` is whether the object is listed as not judged, and so is known to make pods."""
    if resource.kind.endswith(("MutatingAdmissionPolicy", "MutatingPolicy")):
        # Its edits are CEL, so any change to its spec may move pods that no file shows.
        lines = list(_lines_of(resource.data.get("spec")))
        if any(map(_field_in, lines)):
            yield Part(None, (), {POLICY_SPEC: lines})
        return
    seen = {layer.location for one in judged for layer in one.placement.pod.site.layers}
    pending: list[tuple[Any, Location, tuple[str, ...]]] = [(resource.data, (), ())]
    for node, at, names in pending:
        if isinstance(node, list):
            pending += [(item, (*at, n), names + _name_of(item)) for n, item in enumerate(node)]
        elif isinstance(node, str) and ":" in node and (field := _field_in(node)):
            # Argo CD and k3s take values as text. What is not YAML may hold any secret.
            if documents := documents_in(node):
                pending += [(document, at, names) for document in documents]
            elif is_listed:
                yield Part(dotted(at), names, {field: Unparsed(node)})
        elif isinstance(node, dict):
            fields = {name: node[name] for name in FIELDS if name in node} | _setting(node)
            if fields and at not in seen:
                yield Part(dotted(at) or None, names, fields)
            for key in (key for key in node if key not in (*fields, *_COPIES)):
                if not (variant := _VARIANT.fullmatch(str(key))):
                    pending.append((node[key], (*at, key), names))
                elif at not in seen:
                    yield Part(dotted((*at, key)), names, {_field_in(variant[0]): node[key]})


def _lines_of(node: object) -> Iterator[str]:
    if isinstance(node, dict | list):
        for inner in node.values() if isinstance(node, dict) else node:
            yield from _lines_of(inner)
    else:
        yield from map(str.strip, str(node).splitlines())


def _field_in(text: str) -> str:
    """The first of the fields that the text mentions, or ""."""
    return _BY_LOWER_CASE[found[0].lower()] if (found := _MENTION.search(text)) else ""


def _field_on(path: str) -> str:
    """The field that is a whole step of the path, or "". A mere mention may be a secret's name."""
    steps = re.split(r"[./\[]", path)
    return next((_field_in(one) for one in steps if one in FIELDS or _VARIANT.fullmatch(one)), "")


def _setting(item: Mapping[str, Any]) -> dict[str, str]:
    """What a step of a JSON patch sets, or a parameter as for `helm --set`."""
    if "op" in item and (field := _field_on(str(item.get("path")))):
        value = f" {canonical(item['value'])}" if "value" in item else ""
        return {field: f"{item['op']} {item['path']}{value}"}
    if "value" in item and (field := _field_on(str(item.get("name")))):
        return {field: f"{item['name']}={item['value']}"}
    return {}


def _name_of(item: object) -> tuple[str, ...]:
    name = dig(item, "name") or dig(item, "groupName")
    return (name,) if isinstance(name, str) else ()
