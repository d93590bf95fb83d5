"""What the readers share."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from .._manifests.resource import dig
from .._nodes.labels import Globs
from .._nodes.node import NodeTemplate, Profile, Provisioner
from .._nodes.pool import PlatformName, PoolFacts, check_labels, check_taints, read_allocatable
from .._values.errors import TolerationsError, show, within
from .._values.requirement import Requirement, Requirements
from .._values.syntax import is_label_value

_Shape = TypeVar("_Shape", dict[str, Any], list[Any], str)
_SHAPE_NAMES = {dict: "a mapping", list: "a list", str: "a string"}


@dataclasses.dataclass(frozen=True)
class Definition:
    """A pool as its provider's file gives it."""

    name: str
    provisioner: Provisioner
    pool_label: str | None = None
    """The label that the provider sets to the pool's name."""
    platform: PlatformName | None = None
    taints: Iterable[Any] = ()
    labels: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """Those that the user wrote."""
    implied: Mapping[str, object] = dataclasses.field(default_factory=dict)
    """The value, or list of values, that follows for a label. `None` is no such label.

    What cannot be a label's value, such as `""` or a template's placeholder, leaves it unknown.
    """
    requirements: Requirements = ()
    unknown: Globs = ()
    allocatable: Mapping[str, int] = dataclasses.field(default_factory=dict)
    accelerators: tuple[str, ...] | None = None
    max_nodes: int | None = None
    profile: Profile | None = None
    devices: tuple[str, ...] = ()
    custom_boot: str = ""
    is_implied: bool = False
    name_in_label: str | None = None
    """The provider's name for the pool, where that is longer than ours."""

    def facts(self) -> PoolFacts:
        labels, selector = dict(self.labels), {}
        if self.pool_label:
            full_name = self.name_in_label or self.name
            selector[self.pool_label] = labels.setdefault(self.pool_label, full_name)
        with within(f"pool {show(self.name)}"):
            taints = tuple(check_taints(self.taints))
            labels = dict(check_labels(labels, "labels"))
        requirements, lacking, unknown = list(self.requirements), [], list(self.unknown)
        for key, implied in self.implied.items():
            values = texts(implied if isinstance(implied, list) else [implied])
            if key in labels:
                continue
            if implied is None:
                lacking.append(Requirement(key, "DoesNotExist"))
            elif not values or not all(value and is_label_value(value) for value in values):
                unknown.append(key)
            elif len(set(values)) == 1:
                labels[key] = values[0]
            else:
                requirements.append(Requirement(key, "In", tuple(dict.fromkeys(values))))
        template = NodeTemplate(
            labels,
            taints,
            (*requirements, *lacking),
            self.provisioner,
            tuple(unknown),
            read_allocatable(self.allocatable),
            self.accelerators,
            self.profile,
            self.devices,
        )
        return PoolFacts(
            self.name,
            taints,
            labels,
            selector,
            self.platform,
            tuple(requirements),
            self.allocatable,
            self.max_nodes,
            template,
            is_implied=self.is_implied,
            custom_boot=self.custom_boot,
        )


def within_file(origin: str | None) -> AbstractContextManager[None]:
    return within(origin) if origin else nullcontext()


def get_checked(owner: object, path: str, shape: type[_Shape]) -> _Shape:
    """The value at a dotted path, which must have this shape. Empty where it is absent or null."""
    node = owner
    for step in path.split("."):
        if node is not None and not isinstance(node, dict):
            raise TolerationsError(f"What holds {path} is not a mapping. Make it one.")
        node = None if node is None else node.get(step)
    if node is None:
        return shape()
    if not isinstance(node, shape):
        raise TolerationsError(f"{path} is not valid. Give {_SHAPE_NAMES[shape]}.")
    return node


def get_lenient(owner: object, path: str, shape: type[_Shape]) -> _Shape:
    """Like `get_checked`, for an optional detail: a value of another shape counts as absent."""
    value = dig(owner, *path.split("."))
    return value if isinstance(value, shape) else shape()


def count_at(owner: object, *paths: str) -> int | None:
    """The first of these that is a count. Google's JSON writes large integers as text."""
    for path in paths:
        text = str(dig(owner, *path.split(".")))
        if text.isascii() and text.isdigit() and len(text) < len(str(2**63)):
            return int(text)
    return None


def name_at(owner: object, path: str) -> str:
    if name := get_checked(owner, path, str):
        return name
    raise TolerationsError(f"A pool has no {path}. Give it one.")


def texts(values: Sequence[object]) -> list[str]:
    return [value if isinstance(value, str) else "" for value in values]
