"""Terraform's and OpenTofu's files. They hold secrets, so no message here quotes from one.

Source: hashicorp/terraform, "JSON Output Format".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import zip_longest
from pathlib import Path
from typing import Any

from .._values.errors import TolerationsError
from .resource import Resource, as_list, as_mapping, dig

HOW_TO_SHOW = (
    "Run `terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json`, and give "
    "plan.json. For the state, run `terraform show -json > state.json`. `tofu` does the same."
)

_SUFFIXES = (".tf", ".tofu", ".tfvars", ".tfstate", ".tfplan")
_MANIFEST_OR_POOLS = re.compile(r"^[ -]*(apiVersion|pools):", re.MULTILINE)
_JSON_KEY = re.compile(r'"(terraform_version|root_module|resource_changes|sensitive_values)"\s*:')
_BLOCK = re.compile(
    r'^[ +~-]*((resource|data|module|provider|variable|output)( +"[^"\n]*")+|terraform|locals) *\{',
    re.MULTILINE,
)
_INSTANCE_KEY = re.compile(r'\[([0-9]+|"(\\.|[^"\\])*")\]')


class Hidden(Enum):
    """Stands in place of a value that the file does not give, or that is not ours to show."""

    UNKNOWN = "is known only after apply"
    COMPUTED = "is left to the provider"
    SENSITIVE = "is marked as sensitive"


@dataclass(frozen=True, repr=False)
class Instance:
    """One managed resource."""

    address: str
    type: str
    values: dict[str, Any] | None
    """As they will be, with `Hidden` in places. `None` for a resource that the plan destroys."""
    before: dict[str, Any]
    """As they are, secrets and all: only for comparing."""


def is_binary_plan(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"tfplan" in data


def refuse_if_terraforms(text: str, name: str, not_json: str | None) -> None:
    """The YAML parser would take some of Terraform's text, and give no hint for the rest."""
    if _MANIFEST_OR_POOLS.search(text):
        return
    if _JSON_KEY.search(text):
        problem = not_json or "is not valid JSON."
        raise TolerationsError(
            f"{problem} Terraform's output was cut short, or has other text in it. {HOW_TO_SHOW}"
        )
    if name.lower().endswith(_SUFFIXES) or _BLOCK.search(text):
        raise TolerationsError(f"is in Terraform's own language, not YAML or JSON. {HOW_TO_SHOW}")


def is_working_folder(path: Path) -> bool:
    return any(file.suffix in _SUFFIXES for file in path.rglob("*.t*"))


def is_shown(document: Resource) -> bool:
    """Whether it is the output of `show -json`. That of an empty state has this one key."""
    return not document.kind and "format_version" in document.data


def is_internal(document: Resource) -> bool:
    """Whether it is a raw state, plain or encrypted, a `.tf.json`, or the log of `plan -json`."""
    data = document.data
    is_state = "terraform_version" in data or "encrypted_data" in data
    is_state = is_state and bool({"lineage", "serial", "resources", "encryption_version"} & {*data})
    is_log = data.get("@module") in ("terraform.ui", "tofu.ui")
    # Terraform itself goes by a file's name.
    is_source = (document.origin or "").lower().endswith((".tf.json", ".tofu.json"))
    return not document.kind and (is_state or is_log or is_source)


def instances_in(shown: dict[str, Any]) -> Iterator[Instance]:
    """The resources of a state, or those that there will be after a plan."""
    if shown.get("errored") is True:
        raise TolerationsError("The plan failed, so it may lack pools. Mend it, and plan again.")
    entries = filter(_is_managed, as_list(shown.get("resource_changes")))
    changes = {_address(entry): entry for entry in entries}
    written = dict(_expressions_in(dig(shown, "configuration", "root_module")))
    # A plan with -target leaves the others as they are, and lists them only in its prior state.
    prior = _resources_in(dig(shown, "prior_state", "values"))
    resources = _resources_in(shown.get("planned_values") or shown.get("values"))
    resources |= {address: prior[address] for address in prior if address not in changes}
    for address, resource in resources.items():
        change = dig(changes, address, "change")
        if dig(change, "actions") != ["delete"]:
            yield _instance(resource, change, written.get(_INSTANCE_KEY.sub("", address)))
    for address, entry in changes.items():
        if dig(entry, "change", "actions") == ["delete"]:
            yield Instance(address, entry["type"], None, as_mapping(dig(entry, "change", "before")))


def _instance(resource: dict[str, Any], change: object, written: object) -> Instance:
    plain = as_mapping(resource.get("values"))
    values = _with_unknowns(plain, dig(change, "after_unknown"), written)
    for marks in (resource.get("sensitive_values"), dig(change, "after_sensitive")):
        values = _without_secrets(values, marks)
    if isinstance(values, Hidden):
        values = dict.fromkeys(plain, values)
    before = as_mapping(dig(change, "before")) or plain
    return Instance(_address(resource), resource["type"], values, before)


def _resources_in(values: object) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    pending = [dig(values, "root_module")]
    while pending:
        module = pending.pop()
        resources = filter(_is_managed, as_list(dig(module, "resources")))
        found |= {_address(resource): resource for resource in resources}
        pending += reversed(as_list(dig(module, "child_modules")))
    return found


def _is_managed(resource: object) -> bool:
    """Not a data source, nor the old copy that a replacement has yet to destroy."""
    is_deposed = dig(resource, "deposed") or dig(resource, "deposed_key")
    has_type = isinstance(dig(resource, "type"), str)
    return has_type and dig(resource, "mode") != "data" and not is_deposed


def _address(resource: dict[str, Any]) -> str:
    address = resource.get("address")
    if not isinstance(address, str) or not address:
        raise TolerationsError(f"A resource has no address. {HOW_TO_SHOW}")
    return address


def _expressions_in(module: object, prefix: str = "") -> Iterator[tuple[str, object]]:
    """What the configuration writes for each resource. It leaves out `dynamic` blocks."""
    for resource in as_list(dig(module, "resources")):
        yield f"{prefix}{dig(resource, 'address')}", dig(resource, "expressions")
    for name, call in as_mapping(dig(module, "module_calls")).items():
        yield from _expressions_in(dig(call, "module"), f"{prefix}module.{name}.")


def _with_unknowns(value: Any, marks: object, written: object) -> Any:
    """A plan leaves an unknown value out, and marks its place in a tree of the same shape.

    `written` is the block, or the list of blocks, that the configuration has at this place.
    """
    if marks is True:
        return Hidden.UNKNOWN
    if isinstance(marks, list) and isinstance(value, list | None):
        blocks = as_list(written) if len(as_list(written)) == len(marks) else []
        return [_with_unknowns(*parts) for parts in zip_longest(value or (), marks, blocks)]
    if isinstance(marks, dict) and isinstance(value, dict | None):
        merged = dict(value or {})
        for key, mark in marks.items():
            if mark is True and isinstance(written, dict) and key not in written:
                merged[key] = Hidden.COMPUTED
            elif mark:
                merged[key] = _with_unknowns(merged.get(key), mark, as_list(dig(written, key)))
        return merged
    return value


def _without_secrets(value: Any, marks: object) -> Any:
    if marks is True:
        return Hidden.SENSITIVE
    if isinstance(value, list) and isinstance(marks, list):
        return [*map(_without_secrets, value, marks), *value[len(marks) :]]
    if isinstance(value, dict) and isinstance(marks, dict):
        return {key: _without_secrets(child, marks.get(key)) for key, child in value.items()}
    return value
