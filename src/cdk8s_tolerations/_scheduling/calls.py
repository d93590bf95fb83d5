"""What was asked of a scope: a type for each verb, kept as plain data until the synth."""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import ClassVar, NamedTuple

from .._manifests.resource import Resource
from .._nodes.labels import SYSTEM_LABELS
from .._nodes.pool import NodePool
from .._podspec.selection import Preference
from .._podspec.spread import SPREAD_KINDS
from .._values.errors import show
from .._values.requirement import Requirements, any_of
from .._values.toleration import Toleration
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Call:
    verb: ClassVar[str]
    reaches_daemon_sets: ClassVar[bool] = True
    """A DaemonSet is there to run on every node, so a pool is chosen for it only if singled out."""

    tolerations: tuple[Toleration, ...] = ()
    requirements: Requirements = ()
    """The nodes that it is about, for `attract` and `avoid`."""
    override: bool = False
    targets: Targets
    origin: Origin = field(default_factory=Origin.of_caller)

    @property
    def target_fields(self) -> tuple[Field, ...]:
        """The fields by which it can choose nodes, the best first."""
        return ()

    def drops(self, label: str) -> bool:
        """Whether it first takes away what a workload requires of this label."""
        return self.override and any(wanted.key == label for wanted in self.requirements)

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

    def contradicts(self, other: Call) -> bool:
        """Whether it matters which of the two wins."""
        return False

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
        return [self.requirements]


@dataclass(frozen=True, eq=False, kw_only=True)
class Pin(RequiredAffinity):
    verb = "pin"
    reaches_daemon_sets = False

    pools: tuple[NodePool, ...]

    @staticmethod
    def to(pools: Sequence[NodePool], targets: Targets, *, override: bool = False) -> Pin:
        tolerations = tuple(toleration for pool in pools for toleration in pool.tolerations)
        return Pin(tolerations=tolerations, targets=targets, pools=tuple(pools), override=override)

    @property
    def target_fields(self) -> tuple[Field, ...]:
        by_selector = (Field.NODE_SELECTOR,) if len(self.pools) == 1 else ()
        return (*by_selector, Field.REQUIRED_TERMS)

    @cached_property
    def alternatives(self) -> list[Requirements]:
        return any_of(pool.selector for pool in self.pools)

    def drops(self, label: str) -> bool:
        return self.override and label not in SYSTEM_LABELS

    @property
    def names(self) -> str:
        return " or ".join(show(pool.name) for pool in self.pools)

    @property
    def action(self) -> str:
        return f"pinned to pool {self.names}"

    @property
    def conflict_key(self) -> Hashable:
        return self.verb

    def contradicts(self, other: Call) -> bool:
        return isinstance(other, Pin) and (set(other.pools), other.override) != (
            set(self.pools),
            self.override,
        )


class Attract(RequiredAffinity):
    verb = "attract"

    @property
    def action(self) -> str:
        return f"attracted to {_all_of(self.requirements)}"


class Avoid(RequiredAffinity):
    verb = "avoid"

    @cached_property
    def alternatives(self) -> list[Requirements]:
        return [(wanted.negated(),) for wanted in self.requirements]

    @property
    def action(self) -> str:
        return f"kept off {_all_of(self.requirements)}"


@dataclass(frozen=True, eq=False, kw_only=True)
class SoftAttract(Call):
    """An `attract` with a weight."""

    verb = "attract"

    weight: int

    @property
    def target_fields(self) -> tuple[Field, ...]:
        return (Field.PREFERRED_TERMS,)

    @property
    def preferences(self) -> list[Preference]:
        return [Preference(self.weight, self.requirements)]

    @property
    def action(self) -> str:
        return f"attracted to {_all_of(self.requirements)}"


class SoftAvoid(SoftAttract):
    """An `avoid` with a weight."""

    verb = "avoid"

    @property
    def preferences(self) -> list[Preference]:
        # No node meets two of these, or the scheduler would add up their weights.
        return [
            Preference(self.weight, (*self.requirements[:index], wanted.negated()))
            for index, wanted in enumerate(self.requirements)
        ]

    @property
    def action(self) -> str:
        return f"kept off {_all_of(self.requirements)}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Prefer(SoftAttract):
    verb = "prefer"
    reaches_daemon_sets = False

    pool: NodePool

    @staticmethod
    def of(pool: NodePool, weight: int, targets: Targets) -> Prefer:
        (wanted,), tolerations = any_of([pool.selector]), tuple(pool.tolerations)
        return Prefer(
            tolerations=tolerations, requirements=wanted, targets=targets, weight=weight, pool=pool
        )

    @property
    def action(self) -> str:
        return f"made to prefer pool {show(self.pool.name)}"

    @property
    def conflict_key(self) -> Hashable:
        return self.verb, self.pool

    def contradicts(self, other: Call) -> bool:
        return isinstance(other, Prefer) and other.weight != self.weight


class PodSpecCall(Call):
    """A call that needs a real pod spec, and so passes over most custom resources."""

    kinds: ClassVar[Sequence[str]]

    def suits(self, kind: str) -> bool:
        return kind in self.kinds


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

    def contradicts(self, other: Call) -> bool:
        terms = self.max_skew, self.is_required
        return isinstance(other, Spread) and (other.max_skew, other.is_required) != terms


def _all_of(requirements: Requirements) -> str:
    return " and ".join(map(str, requirements))
