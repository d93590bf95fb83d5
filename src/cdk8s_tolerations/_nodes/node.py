"""What stands behind a pool: nodes that were listed, and a template of those that it may launch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from typing import NamedTuple, Protocol

from .._values.quantity import is_extended
from .._values.requirement import LabelValue, Requirement, Requirements, allowed_values, can_hold
from .._values.taint import Taint
from .labels import KUBELET_LABEL, LACKS, OLDER_NAMES, UNKNOWN, Globs, LabelValues, matches

NVIDIA, AMD, TPU = "nvidia.com/gpu", "amd.com/gpu", "google.com/tpu"
NEURON = ("aws.amazon.com/neuron", "aws.amazon.com/neuroncore")
ACCELERATORS = (NVIDIA, AMD, TPU, *NEURON)
"""The resources that a reader can tell from a machine's type."""


@dataclass(frozen=True, repr=False)
class Provisioner:
    """What launches a pool's nodes, and so what it means when the pool is silent on a label."""

    name: str
    lacks: Globs = ()
    """The labels that its nodes have only where the pool's file says so."""
    unknown: Globs = ()
    """The labels that its nodes may have, whatever the other pools say."""
    always: Requirements = ()
    """What holds for labels that are otherwise unknown."""
    chooses: Globs = ()
    """The labels that it picks to suit a pod."""
    choices: Requirements = ()
    """What it picks from, where the values are few."""
    accelerators: tuple[str, ...] = ()
    """Those that it adds for a pod that asks."""
    implied_labels: Callable[[str, str], Mapping[str, LabelValue]] | None = None
    """What follows from one label's key and value, as a family does from an instance type."""
    replaces_edited_nodes: bool = False
    """Whether a change to the pool brings new nodes, where others would change those that run."""
    is_a_guess: bool = False
    """Whether its pool stands for pools that do not exist yet."""
    stands_for: "Provisioner | None" = None
    """What launches those pools' nodes, where they have definitions that can be passed instead."""

    def __post_init__(self) -> None:
        PROVISIONERS[self.name] = self

    def __repr__(self) -> str:
        return f"<{self.name}>"


PROVISIONERS: dict[str, Provisioner] = {}
"""Each is a constant of its platform's module, so its name stands for it in another process."""


class PodIdentity(NamedTuple):
    namespace: str
    labels: Mapping[str, object]
    annotations: Mapping[str, object]


class Clue(NamedTuple):
    """What all the pods that one selector of a profile takes have in common."""

    namespace_prefix: str
    label: tuple[str, str] | None


class Profile(Protocol):
    """Picks the pods that run on a pool, and takes them from every other."""

    def clues(self) -> Iterable[Clue]: ...

    def takes(self, pod: PodIdentity) -> bool: ...

    def may_take(self, pod: PodIdentity, *, by_an_operator: bool) -> bool:
        """Whether it would, given the labels that the pod's maker may add."""


class Node(NamedTuple):
    """A node as it was listed. It has these labels and taints, and no others."""

    name: str
    labels: Mapping[str, str]
    taints: Sequence[Taint]
    allocatable: Mapping[str, int] | None = None
    """What it leaves out is 0. `None` for a node that was listed without its status."""
    provisioner: Provisioner | None = None
    """Set where nodes are made to measure, so that the next may differ from this one."""


@dataclass(frozen=True, repr=False)
class NodeTemplate:
    """What is known of the nodes that a pool may launch. It has no provisioner if declared."""

    labels: Mapping[str, str]
    taints: Sequence[Taint]
    requirements: Requirements = ()
    """The values that other labels may take."""
    provisioner: Provisioner | None = None
    unknown: Globs = ()
    """Labels that this pool may have, beyond the provisioner's."""
    allocatable: Mapping[str, int] = field(default_factory=dict)
    accelerators: tuple[str, ...] | None = None
    """Which of `ACCELERATORS` its machines have. `None` where that is not known."""
    profile: Profile | None = None
    devices: tuple[str, ...] = ()
    """Other extended resources that its nodes have some of."""

    def label(self, key: str) -> LabelValues | None:
        """`None` where the pool says nothing either way."""
        key = key if self.facts_on(key) else OLDER_NAMES.get(key, key)
        maker, stated = self.provisioner or _BY_HAND, self.facts_on(key)
        is_consistent = partial(self._is_consistent, key) if maker.implied_labels else None
        if any(fact.operator in ("In", "DoesNotExist") for fact in stated):
            return LabelValues(stated, are_stated=True, is_consistent=is_consistent)
        if always := tuple(fact for fact in maker.always if fact.key == key):
            return UNKNOWN._replace(possible=stated + always)
        is_chosen = matches(maker.chooses, key)
        unknown = self.unknown if is_chosen else self.unknown + maker.unknown
        if matches(unknown, key) and not KUBELET_LABEL.fullmatch(key):
            return UNKNOWN._replace(possible=stated)
        if stated or is_chosen:
            choices = tuple(choice for choice in maker.choices if choice.key == key)
            return LabelValues(stated, choices, is_consistent=is_consistent)
        return LACKS if matches(maker.lacks, key) else None

    def facts_on(self, key: str) -> Requirements:
        if key in self.labels:
            return (Requirement(key, "In", (self.labels[key],)),)
        return tuple(fact for fact in self.requirements if fact.key == key)

    def facts_against(self, key: str, value: str) -> Requirements:
        """What it states of other labels that rules out this value of one."""
        implied_labels = self.provisioner and self.provisioner.implied_labels
        implied = implied_labels(key, value) if implied_labels else {}
        facts = (fact for other in implied for fact in self.facts_on(other))
        return tuple(fact for fact in facts if not fact.allows(implied[fact.key]))

    def stated_values(self, key: str) -> list[str]:
        """The values of a label that it lists. Empty if it does not list them."""
        facts = self.facts_on(key)
        listed = next((fact.values for fact in facts if fact.operator == "In"), ())
        allowed = allowed_values(facts, set(listed))
        return [value for value in listed if value in allowed and self._is_consistent(key, value)]

    def has_together(self, wanted: Requirements) -> bool:
        """Whether one machine can meet these, given the labels that follow from its type."""
        maker = self.provisioner
        if not maker or not maker.implied_labels:
            return True
        # A label that another maker would set does not follow here.
        wanted = tuple(one for one in wanted if matches(maker.chooses, one.key))
        fixed = (Requirement(key, "In", (value,)) for key, value in self.labels.items())
        for key, operator, values in (*wanted, *self.requirements, *fixed):
            machines = (
                {**maker.implied_labels(key, value), key: value}
                for value in values
                if self._is_consistent(key, value)
            )
            if operator == "In" and not any(
                all(one.allows(labels[one.key]) for one in wanted if one.key in labels)
                for labels in machines
            ):
                return False
        return True

    def may_have(self, requirement: Requirement) -> bool:
        """Whether what it states leaves room for this."""
        return can_hold([requirement, *self.facts_on(requirement.key)])

    def has_resource(self, resource: str) -> bool | None:
        """For one that `allocatable` leaves out. `None` where it is not known."""
        if resource in ACCELERATORS and self.accelerators is not None:
            return resource in self.accelerators
        # People taint a pool with the name of the resource that it is kept for.
        is_named = is_extended(resource) and any(taint.key == resource for taint in self.taints)
        return True if is_named or resource in self.devices else None

    def _is_consistent(self, key: str, value: str) -> bool:
        return not self.facts_against(key, value)

    def __repr__(self) -> str:
        values = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        shown = (f"{name}={value!r}" for name, value in values.items() if value is not None)
        return f"NodeTemplate({', '.join(shown)})"


_BY_HAND = Provisioner("a declared pool")
