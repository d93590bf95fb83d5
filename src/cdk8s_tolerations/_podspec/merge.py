"""Decides a pod spec's list of tolerations. A policy does the same in CEL, in `_policy/cel.py`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from .._values.errors import TolerationsError
from .._values.normalized import TEXT_FIELDS, CoverIndex, NormalizedToleration, read_toleration
from .._values.toleration import Toleration

_Cause = TypeVar("_Cause")
_Ranked = tuple[NormalizedToleration, tuple[int, ...]]

NOT_READY = "node.kubernetes.io/not-ready"
UNREACHABLE = "node.kubernetes.io/unreachable"


@dataclass(frozen=True)
class Wanted(Generic[_Cause]):
    """One toleration to add or to revoke."""

    cause: _Cause
    toleration: Toleration
    rank: tuple[int, ...] = (0,)
    """How near its scope is, and then how precise its call. The higher wins."""
    override: bool = False


@dataclass
class Merged(Generic[_Cause]):
    tolerations: list[object] = field(default_factory=list)
    revokers: list[_Cause] = field(default_factory=list)
    """The causes whose revocation matched something."""
    overruled: list[tuple[Wanted[_Cause], NormalizedToleration]] = field(default_factory=list)
    """Additions that an earlier entry with other seconds shadows, though it is no override."""
    still_tolerated: list[tuple[_Cause, NormalizedToleration]] = field(default_factory=list)
    """Revocations, each with an entry that is left and matches some of the same taints."""


class _OverlapIndex:
    """Finds the entries that match some of the same taints as a toleration, without a scan."""

    def __init__(self) -> None:
        # By key, and then by the one value that they match, if they match only one.
        self._entries: dict[str, dict[str | None, list[_Ranked]]] = defaultdict(dict)

    def add(self, entry: NormalizedToleration, rank: tuple[int, ...] = ()) -> None:
        self._entries[entry.key].setdefault(entry.only_value, []).append((entry, rank))

    def overlapping(self, other: NormalizedToleration) -> Iterator[_Ranked]:
        for key in dict.fromkeys((other.key, "")):
            by_value = self._entries[key]
            for value in by_value if other.only_value is None else (other.only_value, None):
                yield from (one for one in by_value.get(value, ()) if one[0].overlaps(other))


def merge(
    own: Sequence[object],
    additions: Sequence[Wanted[_Cause]],
    revocations: Sequence[Wanted[_Cause]] = (),
) -> Merged[_Cause]:
    """Overrides, then the workload's own entries, then the rest. `additions` are nearest first.

    Never sort: Kubernetes times an eviction by the first toleration that matches.
    """
    merged: Merged[_Cause] = Merged()
    kept: CoverIndex[Wanted[_Cause] | None] = CoverIndex()  # `None` for the workload's own
    own_entries, added_entries = _OverlapIndex(), _OverlapIndex()
    revoking: dict[tuple[str, ...], list[Wanted[_Cause]]] = defaultdict(list)
    for change in revocations:
        revoking[NormalizedToleration.of(change.toleration).identity].append(change)

    def survives(toleration: NormalizedToleration, rank: tuple[int, ...] = ()) -> bool:
        # A revocation with no effect stands for every effect.
        identities = dict.fromkeys((toleration.identity, toleration._replace(effect="").identity))
        found = (revocation for identity in identities for revocation in revoking.get(identity, ()))
        revokers = [revocation.cause for revocation in found if revocation.rank > rank]
        merged.revokers += revokers
        return not revokers

    def add(change: Wanted[_Cause], toleration: NormalizedToleration) -> None:
        if covering := kept.first_covering(toleration):
            earlier, cause = covering
            is_meant_to_win = cause and (cause.override or cause.rank[0] != change.rank[0])
            earlier_entries = [] if is_meant_to_win else [earlier]
        else:
            kept.add(toleration, change)
            added_entries.add(toleration, change.rank)
            merged.tolerations.append(change.toleration.to_json())
            is_timed_by_order = toleration.effect in ("", "NoExecute")
            found = own_entries.overlapping(toleration._replace(effect="NoExecute"))
            earlier_entries = [entry for entry, _ in found] if is_timed_by_order else []
        merged.overruled += (
            (change, one) for one in earlier_entries if one.seconds != toleration.seconds
        )

    ours = [(change, NormalizedToleration.of(change.toleration)) for change in additions]
    ours = [(change, added) for change, added in ours if survives(added, change.rank)]
    overridden = set()
    for change, added in ours:
        if change.override:
            add(change, added)
            overridden.add(added.identity)
    for written in own:
        declared = _as_written(written)
        if declared and (not survives(declared) or declared.identity in overridden):
            continue
        merged.tolerations.append(written)
        if declared and is_valid(written):  # a bad entry is not ours to mend, but covers nothing
            kept.add(declared, None)
            own_entries.add(declared)
    for change, added in ours:
        if not change.override:
            add(change, added)
    for change in revocations:
        revoked = NormalizedToleration.of(change.toleration)
        left = (*own_entries.overlapping(revoked), *added_entries.overlapping(revoked))
        merged.still_tolerated += ((change.cause, one) for one, rank in left if rank < change.rank)
    return merged


def tolerate_alike(
    entries: Sequence[Any], wanted: Sequence[Any], allowed_extra: Iterable[Any] = ()
) -> bool:
    """Whether two lists tolerate the same taints for the same time, `allowed_extra` aside."""
    if any(not is_valid(entry) and entry not in wanted for entry in entries):
        return False
    one, other, extra = (
        [NormalizedToleration.of(entry) for entry in some if is_valid(entry)]
        for some in (entries, wanted, allowed_extra)
    )
    indexes: tuple[CoverIndex[None], ...] = CoverIndex(), CoverIndex()
    for index, tolerations in zip(indexes, (one, other), strict=True):
        for toleration in tolerations:
            index.add(toleration, None)
    probes = {*other, *(toleration for toleration in one if toleration not in extra)}
    probes |= {probe._replace(effect="NoExecute") for probe in probes if not probe.effect}
    for probe in probes:
        found, expected = (index.first_covering(probe) for index in indexes)
        if not (found and expected and found[0].seconds == expected[0].seconds):
            return False
    return True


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
