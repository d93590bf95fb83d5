"""Karpenter's NodePools in Terraform's JSON, as `kubernetes_manifest` or `kubectl_manifest`.

The kubectl provider always marks `yaml_body` as sensitive, and gives the same text, less its
`sensitive_fields`, as `yaml_body_parsed`. Source: that provider's resource_kubectl_manifest.go.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import yaml

from ..._manifests.parsers import parse_yaml
from ..._manifests.resource import Document, dig, resources_in
from ..._manifests.terraform import Hidden, Instance
from ..._values.errors import within
from ..platform import Platform, TerraformPool
from ..reading import get_lenient
from ..terraform import hidden_in, known_taints, refuse
from . import karpenter


def _read(
    flavours: Sequence[karpenter.Flavour], instances: Sequence[Instance]
) -> Iterator[TerraformPool]:
    for instance in instances:
        for pool in filter(karpenter.is_node_pool, resources_in(_manifest(instance))):
            with within(instance.address):
                _refuse_hidden_taints(pool.data)
                unknown = ("*",) if hidden_in(dig(pool.data, "spec", "template")) else ()
                facts = karpenter.node_pool(flavours, _known(pool.data), unknown)
            # Implied, so that it gives way to the file that Terraform read it from.
            yield TerraformPool(replace(facts, is_implied=True), instance.address, "")


def _manifest(instance: Instance) -> object:
    if instance.type == "kubernetes_manifest":
        return dig(instance.values, "manifest")
    if instance.type == "kubectl_manifest":
        text = get_lenient(instance.values, "yaml_body_parsed", str)
        text = text or get_lenient(instance.values, "yaml_body", str)
        if karpenter.GROUP in text:
            with suppress(yaml.YAMLError):  # the error would quote it, and it may be a secret
                return parse_yaml(text, instance.address, lambda _line: None).documents
    return None


def _refuse_hidden_taints(pool: Document) -> None:
    for path in ("metadata", "metadata.name", "spec", "spec.template", "spec.template.spec"):
        if isinstance(part := dig(pool, *path.split(".")), Hidden):
            refuse(path, part)
    known_taints(get_lenient(pool, "spec.template.spec", dict), "taints")


def _known(value: Any) -> Any:
    """Without the fields that are hidden, and the items of lists that are so in part."""
    if isinstance(value, dict):
        return {key: _known(part) for key, part in value.items() if not isinstance(part, Hidden)}
    return [item for item in value if not hidden_in(item)] if isinstance(value, list) else value


def platform(flavours: Sequence[karpenter.Flavour]) -> Platform:
    return Platform(terraform=partial(_read, flavours))
