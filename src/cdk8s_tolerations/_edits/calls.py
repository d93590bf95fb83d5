"""What was asked of a scope: a type for each verb, kept as plain data until the synth."""

from __future__ import annotations

import inspect
from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import ClassVar, NamedTuple

from .._documents.resource import Resource
from .._podspec.affinity import Preference, any_of
from .._pools.pool import NodePool
from .._values.errors import show
from .._values.requirement import Requirements
from .._values.toleration import Toleration
from .._workloads.sites import Field
from .names import NameIndex, is_exact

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
    """The `kinds=` and `names=` of a call. Empty for a call that is meant for its whole scope."""

    kinds: tuple[str, ...] = ()
    names: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.kinds or self.names)

    def include(self, resource: Resource, kind: str) -> bool:
        if self.kinds and kind not in self.kinds:
            return False
        return not self.names or bool(self.names_matching(resource))

    def names_matching(self, resource: Resource) -> set[str]:
        return self._index.matching(resource)

    def precision(self, resource: Resource) -> tuple[bool, ...]:
        """Of the rival calls of one scope, the most precise wins."""
        is_named_exactly = any(map(is_exact, self.names_matching(resource)))
        return is_named_exactly, bool(self.names), bool(self.kinds)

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
    targets: Targets
    origin: Origin = field(default_factory=Origin.of_caller)

    @property
    def steers(self) -> tuple[Field, ...]:
        """The fields by which it can choose nodes, the best first."""
        return ()

    @property
    def aim(self) -> str:
        """What it does to a workload, to follow "cannot be"."""
        return "changed"

    @property
    def contest(self) -> Hashable | None:
        """Calls with the same contest are rivals: only the nearest takes effect on a workload."""
        return None

    def contradicts(self, rival: Call) -> bool:
        """Whether it matters which of the two wins."""
        return False

    @property
    def identity(self) -> Hashable:
        """What is equal when a line runs again with the same arguments."""
        return self.verb, *(getattr(self, argument.name) for argument in fields(self))


@dataclass(frozen=True, eq=False, kw_only=True)
class Tolerate(Call):
    verb = "tolerate"

    override: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Revoke(Call):
    verb = "revoke"


@dataclass(frozen=True, eq=False, kw_only=True)
class Pin(Call):
    verb = "pin"
    reaches_daemon_sets = False

    pools: tuple[NodePool, ...]

    @property
    def steers(self) -> tuple[Field, ...]:
        by_selector = (Field.NODE_SELECTOR,) if len(self.pools) == 1 else ()
        return (*by_selector, Field.REQUIRED_TERMS)

    @cached_property
    def alternatives(self) -> list[Requirements]:
        return any_of(pool.selector for pool in self.pools)

    @property
    def names(self) -> str:
        return " or ".join(show(pool.name) for pool in self.pools)

    @property
    def aim(self) -> str:
        return f"pinned to pool {self.names}"

    @property
    def contest(self) -> Hashable:
        return self.verb

    def contradicts(self, rival: Call) -> bool:
        return isinstance(rival, Pin) and set(rival.pools) != set(self.pools)


@dataclass(frozen=True, eq=False, kw_only=True)
class Attract(Call):
    verb = "attract"

    requirements: Requirements

    @property
    def steers(self) -> tuple[Field, ...]:
        return (Field.REQUIRED_TERMS,)

    @property
    def aim(self) -> str:
        return _attracted_to(self.requirements)


@dataclass(frozen=True, eq=False, kw_only=True)
class Preferring(Call):
    """An `attract` with a weight."""

    verb = "attract"

    preference: Preference

    @property
    def steers(self) -> tuple[Field, ...]:
        return (Field.PREFERRED_TERMS,)

    @property
    def aim(self) -> str:
        return _attracted_to(self.preference.requirements)


@dataclass(frozen=True, eq=False, kw_only=True)
class Prefer(Preferring):
    verb = "prefer"
    reaches_daemon_sets = False

    pool: NodePool

    @property
    def aim(self) -> str:
        return f"made to prefer pool {show(self.pool.name)}"

    @property
    def contest(self) -> Hashable:
        return self.verb, self.pool

    def contradicts(self, rival: Call) -> bool:
        return isinstance(rival, Prefer) and rival.preference != self.preference


def _attracted_to(requirements: Requirements) -> str:
    return f"attracted to {' and '.join(map(str, requirements))}"
