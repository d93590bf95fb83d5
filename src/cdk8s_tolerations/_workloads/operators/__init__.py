"""Code for the kinds that data cannot describe. A row of `data/` names one as `module.function()`.

Two rules place every `?` and every `Write`, here and there: never switch on a component that the
user left out, and never hide what would have been inherited.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from yaml import YAMLError

from ..._manifests.parsers import parse_yaml
from ..._manifests.resource import Document, Resource, as_mapping, dig
from ..._values.errors import show
from ..names import ObjectIndex
from ..sections import Reference, Section, Write


class Rules(TypedDict):
    tolerations: Write
    node_selector: Write
    affinity: Write


def everywhere(rule: Write) -> Rules:
    return Rules(tolerations=rule, node_selector=rule, affinity=rule)


def reference_to(
    resource: Resource,
    object_index: ObjectIndex,
    kinds: Sequence[str],
    name: object,
    paths: tuple[str, str],
) -> Reference:
    """`paths` are where the referenced object has the fields, and where this one gets them."""
    source, target = (tuple(path.split(".")) for path in paths)
    what = " or ".join(kind.rpartition("/")[2] for kind in kinds)
    if not isinstance(name, str):
        return Reference(None, f"a {what} that it does not name", {}, target, source)
    found = (object_index.find(resource, kind, resource.namespace, name) for kind in kinds)
    referenced = next(filter(None, found), None)
    fields = as_mapping(referenced and dig(referenced.data, *source))
    return Reference(referenced, f"the {what} {show(name)}", fields, target, source)


def over_referenced(section: Section, document: Document) -> Section:
    """A list here would hide the referenced one. A selector merges, and goes beside a list."""
    has_list = dig(document, *section.path.split("."), "tolerations")
    return replace(
        section,
        tolerations=Write.IF_SET,
        node_selector=Write.ALWAYS if has_list else Write.NEVER,
        affinity=Write.IF_SET,
        merges_affinity=True,
    )


def embedded(text: object) -> Document:
    """The mapping that a string holds as YAML or JSON. It is empty if the string holds none."""
    try:
        documents = (
            parse_yaml(text, "", lambda _line: None).documents if isinstance(text, str) else []
        )
    except YAMLError:
        return {}
    return as_mapping(next(iter(documents), None))
