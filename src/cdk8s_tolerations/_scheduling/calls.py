"""What was asked of a scope: a type for each verb, kept as plain data until the synth."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from .._manifests.resource import Resource
from .._nodes.labels import SYSTEM_LABELS
from .._nodes.pool import NodePool
from .._podspec.selection import Preference
from .._podspec.spread import ROLLOUT, SPREAD_KINDS
from .._values.errors import show
from .._values.requirement import Requirements
from .._values.selectors import any_of, as_labels, may_overlap, none_of
from .._values.toleration import Preset, Toleration, terms_of
from .._workloads.built_in import BUILT_IN
from .._workloads.names import NameIndex, is_exact
from .._workloads.sites import Field

_NOT_THE_USER = ("cdk8s_tolerations", "jsii")


class Origin(NamedTuple):
    """The line of the user's program that made a call."""

    file: str
    line: int

    @staticmethod
    def of_caller() -> Origin:
        frame = inspect.currentframe()
        while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _NOT_THE_USER:
            frame = frame.f_back
        return Origin(frame.f_code.co_filename, frame.f_lineno) if frame else Origin("<unknown>", 0)

    @property
    def short(self) -> str:
        return str(self).removeprefix(f"{Path.cwd()}{os.sep}")

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Targets:
    """The `kinds=`, `names=` and `sites=` of a call. Empty for one that is for its whole scope."""

    kinds: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.kinds or self.names or self.sites)

    def include(self, resource: Resource, kind: str) -> bool:
        if self.kinds and kind not in self.kinds:
            return False
        return not self.names or bool(self.names_matching(resource))

    def names_matching(self, resource: Resource) -> set[str]:
        return self._index.matching(resource)

    def precision(self, resource: Resource) -> tuple[bool, ...]:
        """Of the conflicting calls of one scope, the most precise wins."""
        is_named_exactly = bool(self.names) and any(map(is_exact, self.names_matching(resource)))
        return bool(self.sites), is_named_exactly, bool(self.names), bool(self.kinds)

    @cached_property
    def _index(self) -> NameIndex[str]:
        index: NameIndex[str] = NameIndex()
        for pattern in self.names:
            index.add(pattern, pattern)
        return index


@dataclass(frozen=True)
class Destination:
    """A pool, or a preset that has nodes. Presets are equal as lists, which will not do here."""

    title: str
    tolerations: tuple[Toleration, ...]
    terms: tuple[Requirements, ...]
    given: NodePool | Preset = field(compare=False)

    @staticmethod
    def of(given: NodePool | Preset) -> Destination:
        noun, tolerations = (
            ("preset", given) if isinstance(given, Preset) else ("pool", given.tolerations)
        )
        return Destination(f"{noun} {show(given.name)}", tuple(tolerations), terms_of(given), given)


@dataclass(frozen=True, eq=False, kw_only=True)
class Call:
    verb: ClassVar[str]
    reaches_daemon_sets: ClassVar[bool] = True
    """A DaemonSet is there to run on every node, so a pool is chosen for it only if singled out."""
    reaches: ClassVar[str] = "pod spec"

    tolerations: tuple[Toleration, ...] = ()
    terms: tuple[Requirements, ...] = ()
    """The nodes that it is about: those that meet any one."""
    override: bool = False
    targets: Targets
    origin: Origin = field(default_factory=Origin.of_caller)

    @property
    def target_fields(self) -> tuple[Field, ...]:
        """The fields by which it can choose nodes, the best first."""
        return ()

    @property
    def labels(self) -> set[str]:
        return {wanted.key for term in self.terms for wanted in term}

    def drops(self, label: str) -> bool:
        """Whether it first takes away what a workload requires of this label."""
        return self.override and label in self.labels

    def suits(self, kind: str) -> bool:
        return True

    @property
    def action(self) -> str:
        """What it does to a workload, to follow "cannot be"."""
        return "changed"

    @property
    def conflict_key(self) -> Hashable | None:
        """Of the calls with the same key, only the nearest takes effect on a workload."""
        return None

    @property
    def choice(self) -> object:
        """Where two such calls differ in this, it matters which wins."""
        return None

    @property
    def identity(self) -> Hashable:
        """What is equal when a line runs again with the same arguments."""
        return self.verb, *(getattr(self, argument.name) for argument in fields(self))


class Tolerate(Call):
    verb = "tolerate"


@dataclass(frozen=True, eq=False, kw_only=True)
class Revoke(Call):
    """One for each argument, so that each can be warned of."""

    verb = "revoke"

    argument: str


class RequiredAffinity(Call):
    """A call that leaves fewer nodes."""

    @property
    def target_fields(self) -> tuple[Field, ...]:
        return (Field.REQUIRED_TERMS,)

    @cached_property
    def alternatives(self) -> list[Requirements]:
        """A node has to meet all of any one."""
        return list(self.terms)


@dataclass(frozen=True, eq=False, kw_only=True)
class Pin(RequiredAffinity):
    verb = "pin"
    reaches_daemon_sets = False

    pools: tuple[Destination, ...]

    @staticmethod
    def to(pools: Sequence[Destination], targets: Targets, *, override: bool = False) -> Pin:
        return Pin(
            tolerations=tuple(toleration for pool in pools for toleration in pool.tolerations),
            terms=tuple(any_of(term for pool in pools for term in pool.terms)),
            targets=targets,
            pools=tuple(pools),
            override=override,
        )

    @cached_property
    def selector(self) -> dict[str, str] | None:
        """As a `nodeSelector`, for one pool that has no other need."""
        return as_labels(self.terms) if len(self.pools) == 1 else None

    @property
    def target_fields(self) -> tuple[Field, ...]:
        return (
            (Field.NODE_SELECTOR, Field.REQUIRED_TERMS)
            if self.selector
            else (Field.REQUIRED_TERMS,)
        )

    def drops(self, label: str) -> bool:
        return self.override and label not in SYSTEM_LABELS

    @property
    def action(self) -> str:
        return f"pinned to {' or '.join(pool.title for pool in self.pools)}"

    @property
    def conflict_key(self) -> Hashable:
        return self.verb

    @property
    def choice(self) -> object:
        return set(self.pools), self.override


class Attract(RequiredAffinity):
    verb = "attract"

    @property
    def action(self) -> str:
        return f"attracted to {_in_words(self.terms)}"


class Avoid(RequiredAffinity):
    verb = "avoid"

    @cached_property
    def alternatives(self) -> list[Requirements]:
        return none_of(self.terms)

    @property
    def action(self) -> str:
        return f"kept off {_in_words(self.terms)}"


@dataclass(frozen=True, eq=False, kw_only=True)
class SoftAttract(Call):
    """An `attract` with a weight."""

    verb = "attract"

    weight: int

    @property
    def target_fields(self) -> tuple[Field, ...]:
        return (Field.PREFERRED_TERMS,)

    @cached_property
    def preferences(self) -> list[Preference]:
        """No node meets two of these, or the scheduler would add up their weights."""
        return [
            Preference(self.weight, term + rest)
            for index, term in enumerate(self.terms)
            for rest in none_of(
                [one for one in self.terms[:index] if may_overlap(one, term)], disjoint=True
            )
        ]

    @property
    def action(self) -> str:
        return f"attracted to {_in_words(self.terms)}"


class SoftAvoid(SoftAttract):
    """An `avoid` with a weight."""

    verb = "avoid"

    @cached_property
    def preferences(self) -> list[Preference]:
        return [Preference(self.weight, term) for term in none_of(self.terms, disjoint=True)]

    @property
    def action(self) -> str:
        return f"kept off {_in_words(self.terms)}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Prefer(SoftAttract):
    verb = "prefer"
    reaches_daemon_sets = False

    pool: Destination

    @staticmethod
    def of(pool: Destination, weight: int, targets: Targets) -> Prefer:
        terms = tuple(any_of(pool.terms))
        return Prefer(
            tolerations=pool.tolerations, terms=terms, targets=targets, weight=weight, pool=pool
        )

    @property
    def action(self) -> str:
        return f"made to prefer {self.pool.title}"

    @property
    def conflict_key(self) -> Hashable:
        return self.verb, self.pool

    @property
    def choice(self) -> object:
        return self.weight


class PodSpecCall(Call):
    """A call that needs a real pod spec, and so passes over most custom resources."""

    kinds: ClassVar[Sequence[str]] = (*BUILT_IN, ROLLOUT)

    def suits(self, kind: str) -> bool:
        return kind in self.kinds

    @property
    def kinds_in_words(self) -> str:
        return ", ".join(self.kinds if "Pod" not in self.kinds else ["a built-in kind", ROLLOUT])


@dataclass(frozen=True, eq=False, kw_only=True)
class Spread(PodSpecCall):
    verb = "spread"
    kinds = SPREAD_KINDS

    key: str
    max_skew: int
    is_required: bool

    @property
    def action(self) -> str:
        return f"spread over {self.key}"

    @property
    def conflict_key(self) -> Hashable:
        return self.verb, self.key

    @property
    def choice(self) -> object:
        return self.max_skew, self.is_required


@dataclass(frozen=True, eq=False, kw_only=True)
class Assign(PodSpecCall):
    verb = "assign"
    reaches_daemon_sets = False

    node: str

    @property
    def action(self) -> str:
        return f"assigned to node {show(self.node)}"

    @property
    def conflict_key(self) -> Hashable:
        return self.verb

    @property
    def choice(self) -> object:
        return self.node


@dataclass(frozen=True)
class OtherWorkload:
    """A construct whose pods a call names. Its labels are known only at synth."""

    construct: Any
    """Its `ScopeCalls`."""
    render: Callable[[], Iterable[tuple[str, Any]]] = field(compare=False)
    """The path and document of each of its objects, for when their chart is not being rendered."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Colocate(PodSpecCall):
    verb = "colocate"
    reaches_daemon_sets = False
    affinity: ClassVar[str] = "podAffinity"

    pods: str | OtherWorkload | None
    """The JSON of a term's selectors, a construct, or `None` for each workload's own pods."""
    key: str
    weight: int | None

    @property
    def action(self) -> str:
        return f"{self.verb}d by {self.key}"


class Separate(Colocate):
    verb = "separate"
    affinity = "podAntiAffinity"


class TolerateDevices(Call):
    verb = "tolerate_devices"
    reaches = "device request"


def _in_words(terms: Sequence[Requirements]) -> str:
    return " or ".join(" and ".join(map(str, term)) for term in terms)
