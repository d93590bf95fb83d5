"""What is known of a kind: its sections, and the dotted paths that lead to them.

In a path, `*` is any index or key, and what follows a `?` may be absent.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

from .._manifests.resource import Document, Location, Resource, dig
from .._values.errors import TolerationsError, show
from .._values.syntax import check_text
from .merging import MergeStrategy
from .names import ObjectIndex

Condition: TypeAlias = Callable[[Document], bool]

_SEGMENT = r"[^\s.?*\[\]/]+"
_PATH = re.compile(rf"(?:{_SEGMENT}|\*)(?:\.(?:{_SEGMENT}|\*))*(?:\?(?:\.{_SEGMENT})+)?")
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


class Write(Enum):
    """When a field may be written."""

    ALWAYS = "always"
    IF_NEEDED = "if_needed"
    """An unset field is inherited, so it is set only where that falls short."""
    IF_SET = "if_set"
    """An unset field has a default that no manifest shows, and setting it would hide that."""
    NEVER = "never"
    UNREAD = "unread"
    """The operator reads no such field here."""


@dataclass(frozen=True, eq=False)
class Section:
    """A path to the mappings that hold some pods' `tolerations`, `nodeSelector` and `affinity`.

    The pods run though what follows a `?` is absent. The conditions, `replicas` and `resources`
    read the mapping at `settings_path`.
    """

    path: str
    _: KW_ONLY
    makes_pods: bool = True
    """False where it only holds fields for others to inherit."""
    settings: str | None = None
    """By default, the path up to its `?`, or else the path less a closing `.template.spec`."""
    when: Condition = lambda _settings: True
    """Otherwise it makes no pods, and is not edited."""
    runs_when: Condition = lambda _settings: True
    """Otherwise it makes no pods, but what is there is edited, to be ready when it does."""
    creates: bool = True
    """False where no source shows that it is harmless to create what follows the `?`."""
    replicas: str | Callable[[Document], int | None] = "replicas"
    resources: Sequence[str] | Callable[[Document], list[Any]] = ()
    """Where each container's resources stand, if the path is no pod spec."""
    is_daemon_set: Condition = lambda _settings: False
    tolerations: Write = Write.ALWAYS
    node_selector: Write = Write.ALWAYS
    affinity: Write = Write.ALWAYS
    node_selector_at: tuple[str, ...] = ("nodeSelector",)
    node_affinity_at: tuple[str, ...] = ("affinity", "nodeAffinity")
    merges_affinity: bool = False
    """Whether it inherits required and preferred terms each by itself, not a whole `affinity`."""
    inherits: Sequence[tuple[Section, MergeStrategy]] = ()
    """What lies below its own fields, the nearest first."""
    overridden_by: Sequence[tuple[Section, MergeStrategy]] = ()
    """What lies above them, the nearest first."""
    fields: Document | None = None
    """What the place amounts to, where the object has text there. It cannot be edited."""
    is_exact: bool = True
    """False where these pods may never be made, or not in this namespace."""
    not_judged: str | None = None
    """Why the object does not tell where these pods go."""
    serves_other_pods: bool = False
    """Whether pods that have no section of their own get its fields."""
    is_movable: bool = False
    """Whether its fields would do the same in each of the sections that inherit them."""
    also_named: Sequence[str] = ()
    """More words for `sites=`."""
    advice: str | None = None
    """What to do when its pods cannot be reached."""

    @property
    def settings_path(self) -> str:
        before_mark, mark, _ = self.path.partition("?")
        return self.settings or (before_mark if mark else self.path.removesuffix(".template.spec"))

    def replicas_in(self, settings: Document) -> int | None:
        if callable(self.replicas):
            return self.replicas(settings)
        return count(dig(settings, *self.replicas.split(".")))

    def resources_in(self, settings: Document) -> list[Any]:
        if callable(self.resources):
            return self.resources(settings)
        found = (value for path in self.resources for _, value in follow(settings, path))
        return [value for value in found if value and isinstance(value, dict)]


class Reference(NamedTuple):
    """A mapping of another object, which lies below the one at `target` in this object."""

    referenced: Resource | None
    """`None` if it is not among the manifests."""
    title: str
    """What a message calls the referenced object."""
    fields: Document
    target: Location
    source: Location | None
    """Where that object has `fields`. `None` for an operator's defaults, which no call edits."""
    strategy: MergeStrategy | None = None
    """`None` where the pods get the referenced mapping whole, and nothing of this object's."""
    is_copyable: bool = False
    """Whether a copy at `target` would take the place of the referenced mapping."""


@dataclass(frozen=True)
class Kind:
    sections: Callable[[Document], Sequence[Section]]
    """Where two lead to one place, the later one says how it is written."""
    _: KW_ONLY
    source: str | None = None
    """The repository and path of the code that builds its pods, where that was read."""
    is_exact: bool = False
    """The source shows that the operator adds no toleration and drops no selector."""
    needs_pods: bool = True
    """False where it is no mistake that an object has none of the sections."""
    references: Callable[[Resource, ObjectIndex], Iterable[Reference]] = lambda *_objects: ()
    """The nearest first."""
    pod_paths: Sequence[str] = ()
    """What `add_pod_path` adds."""
    refused_operators: Sequence[str] = ()
    """Its webhook refuses a toleration with one of these."""
    written: object = None
    """Its entry, which unlike this can go to another process."""


def when(fields: Document) -> Condition:
    """Each path has one of its values. `None` is an absent field, and `"*"` any that is set."""

    def holds(settings: Document, path: str, wanted: object) -> bool:
        choices = wanted if isinstance(wanted, list) else [wanted]
        return any(
            value is not None if choice == "*" else type(value) is type(choice) and value == choice
            for value in [value for _, value in follow(settings, path)] or [None]
            for choice in choices
        )

    return lambda settings: all(holds(settings, *field) for field in fields.items())


def count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def pods_of_job(spec: object) -> int | None:
    """How many pods of a Job run at once."""
    parallelism, completions = count(dig(spec, "parallelism")), count(dig(spec, "completions"))
    if completions is None:
        return parallelism
    return min(1 if parallelism is None else parallelism, completions)


def check_path(given: object) -> str:
    path = check_text(given, "path")
    if not _PATH.fullmatch(path):
        raise TolerationsError(
            f'path={show(path)} is not valid. Join field names with ".", write "*" for any index '
            'or key, and put at most one "?" before the fields to create: "spec.web?.pod".'
        )
    if path.endswith(".tolerations"):
        raise TolerationsError(
            f"path={show(path)} names the list. Name the mapping that holds it: "
            f"{show(path.removesuffix('.tolerations').removesuffix('?'))}."
        )
    return path


def path_to(location: Location) -> str:
    return ".".join(map(str, location))


def places(
    document: Document, path: str, near: Location = ()
) -> Iterator[tuple[Location, Document | None]]:
    """Each mapping that the path leads to, or `None` where one could be created."""
    required, _, optional = path.partition("?.")
    for location, holder in follow(document, required, near):
        missing = optional.split(".") if optional else []
        at, node = location, holder
        while missing and isinstance(node, dict) and node.get(missing[0]) is not None:
            at, node = (*at, missing[0]), node[missing.pop(0)]
        if isinstance(node, dict):
            yield (*at, *missing), None if missing else node


def follow(root: object, path: str, near: Location = ()) -> list[tuple[Location, Any]]:
    """The values at the end of a path that has no `?`. On the way to `near`, a `*` follows it."""
    found: list[tuple[Location, Any]] = [((), root)]
    for depth, segment in enumerate(path.split(".")):
        is_bound = segment == "*" and depth < len(near) and found and found[0][0] == near[:depth]
        step = str(near[depth]) if is_bound else segment
        found = [((*at, key), child) for at, node in found for key, child in _step(node, step)]
    return found


def _step(node: object, segment: str) -> Iterable[tuple[str | int, Any]]:
    if isinstance(node, dict):
        return node.items() if segment == "*" else [(segment, node.get(segment))]
    if isinstance(node, list) and segment == "*":
        return enumerate(node)
    if isinstance(node, list) and _INDEX.fullmatch(segment) and int(segment) < len(node):
        return [(int(segment), node[int(segment)])]
    return ()
