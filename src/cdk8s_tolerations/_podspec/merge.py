"""The one place that decides a pod spec's list of tolerations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from .._values.errors import TolerationsError
from .._values.normalized import TEXT_FIELDS, CoverIndex, NormalizedToleration, read_toleration
from .._values.toleration import Toleration

_Cause = TypeVar("_Cause")

NOT_READY = "node.kubernetes.io/not-ready"
UNREACHABLE = "node.kubernetes.io/unreachable"


@dataclass(frozen=True)
class Wanted(Generic[_Cause]):
    """One toleration to add or to revoke."""

    cause: _Cause
    toleration: Toleration
    distance: int
    """How far the scope that asks for it is from the workload: 0 for the nearest."""
    override: bool = False


@dataclass
class Merged(Generic[_Cause]):
    tolerations: list[object] = field(default_factory=list)
    revokers: list[_Cause] = field(default_factory=list)
    """The causes whose revocation matched something."""
    overruled: list[tuple[Wanted[_Cause], NormalizedToleration]] = field(default_factory=list)
    """Additions left out for an entry with other seconds, where nothing asked for that."""


class _Origin(NamedTuple):
    distance: int | None  # None for the workload's own
    override: bool


def merge(
    own: Sequence[object],
    additions: Sequence[Wanted[_Cause]],
    revocations: Sequence[Wanted[_Cause]] = (),
) -> Merged[_Cause]:
    """Overrides, then the workload's own entries, then the rest. `additions` are nearest first.

    Never sort: Kubernetes times an eviction by the first toleration that matches.
    """
    merged: Merged[_Cause] = Merged()
    kept: CoverIndex[_Origin] = CoverIndex()
    revoking: dict[tuple[str, ...], list[Wanted[_Cause]]] = {}
    for change in revocations:
        revoking.setdefault(NormalizedToleration.of(change.toleration).identity, []).append(change)

    def survives(toleration: NormalizedToleration, distance: int | None) -> bool:
        # A revocation with no effect stands for every effect.
        identities = dict.fromkeys((toleration.identity, toleration._replace(effect="").identity))
        revokers = [
            revocation.cause
            for identity in identities
            for revocation in revoking.get(identity, ())
            if distance is None or revocation.distance < distance
        ]
        merged.revokers += revokers
        return not revokers

    def add(change: Wanted[_Cause], toleration: NormalizedToleration) -> None:
        covering = kept.first_covering(toleration)
        if covering is None:
            kept.add(toleration, _Origin(change.distance, change.override))
            merged.tolerations.append(change.toleration.to_json())
            return
        earlier, origin = covering
        meant_to_win = origin.override or origin.distance not in (None, change.distance)
        if earlier.seconds != toleration.seconds and not meant_to_win:
            merged.overruled.append((change, earlier))

    ours = [(change, NormalizedToleration.of(change.toleration)) for change in additions]
    ours = [(change, added) for change, added in ours if survives(added, change.distance)]
    overridden = set()
    for change, added in ours:
        if change.override:
            add(change, added)
            overridden.add(added.identity)
    for written in own:
        declared = _as_written(written)
        if declared and (not survives(declared, None) or declared.identity in overridden):
            continue
        merged.tolerations.append(written)
        if declared and is_valid(written):  # a bad entry is not ours to mend, but covers nothing
            kept.add(declared, _Origin(None, override=False))
    for change, added in ours:
        if not change.override:
            add(change, added)
    return merged


def _as_written(written: object) -> NormalizedToleration | None:
    """Even an invalid entry can be revoked, so long as its key and the rest are text."""
    if isinstance(written, dict) and all(
        isinstance(written.get(name), str | None) for name in TEXT_FIELDS
    ):
        return NormalizedToleration.of(written)
    return None


def is_valid(written: object) -> bool:
    try:
        read_toleration(written)
    except TolerationsError:
        return False
    return True


def exists(key: str, effect: str, seconds: int | None = None) -> NormalizedToleration:
    return NormalizedToleration(key, "Exists", "", effect, seconds)


DEFAULTS = [exists(key, "NoExecute", 300) for key in (NOT_READY, UNREACHABLE)]
