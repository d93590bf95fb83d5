"""What a rule says."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from .._manifests.resource import Location
from .._values.requirement import Requirement
from .findings import Severity


class Note(NamedTuple):
    message: str
    severity: Severity | None = None
    """Where it differs from the rule's."""
    line: int | None = None
    """Where it differs from the object's."""
    site: str | None = None
    """For a rule on the whole object."""
    about: Collection[object] = ()
    """The tolerations, labels or pools that it concerns: what tells a new finding from an old."""
    unless_a_pod_has: Sequence[Requirement] = ()
    """It is dropped if any workload's labels meet all of these, of which one is an `In`."""


def without_indexes(location: Location) -> Location:
    """A place for `about`, which stays the same when the items of a list move."""
    return tuple(step for step in location if isinstance(step, str))
