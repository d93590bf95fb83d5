"""How one pod fares on one pool, as plain values."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, TypeAlias

from .._nodes.node import Node, NodeTemplate
from .._nodes.pool import NodePool
from .._podspec.selection import NodeConstraint
from .._values.taint import Taint


class Outcome(Enum):
    FITS = "fits"
    MAY_FIT = "may fit"
    AVOIDED = "avoided"
    EVICTED = "evicted"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class Unmet:
    """A node fails a constraint on its labels or, as a doubt, is not known to meet it."""

    constraint: NodeConstraint
    node: Node | NodeTemplate
    beside: tuple[NodeConstraint, ...] = ()
    """Set where the pool meets each of these too, but no one machine meets all."""


@dataclass(frozen=True)
class Untolerated:
    taint: Taint
    is_ephemeral: bool


@dataclass(frozen=True)
class Insufficient:
    resource: str
    wanted: int
    offered: int | None
    """`None` where it is not known."""


@dataclass(frozen=True)
class Unclaimed:
    """A profile decides which pods run here, and this is not one of them."""


@dataclass(frozen=True)
class Claimed:
    """Another pool's profile takes the pod."""

    by: NodePool


@dataclass(frozen=True)
class NoNode:
    """The pool's size, limits or requirements let it launch none."""


class RejectionReason(Enum):
    TOLERATIONS = "the API server refuses its tolerations"
    SELECTOR = "the API server refuses its node selection"
    ANNOTATION = "its namespace has a value for {} that cannot be read"
    WHITELIST = "its namespace's whitelist leaves out the tolerations {}"
    NAMESPACE_SELECTOR = "its nodeSelector contradicts its namespace's, {}"


@dataclass(frozen=True)
class Refused:
    """The API server does not take the pod at all."""

    rejection: RejectionReason
    subjects: tuple[str, ...] = ()

    @property
    def is_by_namespace(self) -> bool:
        return self.rejection not in (RejectionReason.TOLERATIONS, RejectionReason.SELECTOR)


class TolerationSource(Enum):
    """What may get a pod past a taint, though no file shows that it will."""

    SCHEDULER = "the scheduler {name} goes by other rules than the default one"
    RUNTIME_CLASS = "RuntimeClass {name}, which is not in the manifests, tolerates {taints}"
    KUEUE = "a flavor of Kueue's queue {name} tolerates {taints}"
    SCHEDULING_GATE = "whoever lifts the scheduling gate {name} tolerates {taints}"
    NAMESPACE = (
        "the cluster runs PodTolerationRestriction, so that Namespace {name} tolerates {taints}"
    )
    CLOUD = "{name} adds a toleration of {taints} for such a selector, which is undocumented"


@dataclass(frozen=True)
class PossibleToleration:
    added_by: TolerationSource
    name: str
    taints: tuple[Taint, ...] = ()


Blocker: TypeAlias = Unmet | Untolerated | Insufficient | Unclaimed | Claimed | NoNode | Refused
Doubt: TypeAlias = Unmet | Insufficient | PossibleToleration


class Eviction(NamedTuple):
    """A NoExecute taint that the pod tolerates only for a time."""

    taint: Taint
    seconds: int


class PoolFit(NamedTuple):
    """The outcome is that of the pool's best node."""

    pool: NodePool
    outcome: Outcome
    blockers: Sequence[Blocker] = ()
    """All that keeps the pod off the node that it comes nearest to."""
    doubts: Sequence[Doubt] = ()
    """What has to hold for the pod to fit, and is not ordinary enough to take for granted."""
    eviction: Eviction | None = None
    is_certain: bool = False
    """Whether the scheduler would certainly let the pod in, gladly or not."""

    @property
    def unmet(self) -> list[Unmet]:
        return [blocker for blocker in self.blockers if isinstance(blocker, Unmet)]

    @property
    def untolerated(self) -> list[Untolerated]:
        return [blocker for blocker in self.blockers if isinstance(blocker, Untolerated)]

    @property
    def permanent_taints(self) -> list[Taint]:
        return [blocker.taint for blocker in self.untolerated if not blocker.is_ephemeral]
