"""Keeps an edit whole where an operator merges two lists of tolerations by key, as Argo does."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from .._manifests.resource import Resource, as_list, dig, dotted
from .._podspec.merge import is_valid
from .._values.normalized import NormalizedToleration
from .._workloads.merging import MergeStrategy
from .._workloads.sites import Field, Layer, Pods, Site
from .calls import Call, Revoke
from .patches import ObjectPatches


def keep_whole(
    patches: ObjectPatches, before: Pods, after: Pods, resolve: Callable[[Resource], Pods]
) -> Pods:
    """Mend the lists that such a merge would damage, or refuse the edit. Returns the pods then."""
    unedited = {site.path: site for site in before.sites}
    damaged = [
        (site, calls, why)
        for site in after.sites
        if _keyed_lists(site) and (calls := patches.arrived(site, Field.TOLERATIONS))
        if (why := _damage(unedited.get(site.path, site), site, calls))
    ]
    for site, _, _ in damaged:
        if after.takes(upper := _keyed_lists(site)[0], Field.TOLERATIONS):
            _thin_out(patches, before.writable[upper.location], upper)
    mended = resolve(patches.resource) if damaged else after
    by_path = {site.path: site for site in mended.sites}
    for site, calls, why in damaged:
        if _damage(unedited.get(site.path, site), by_path[site.path], calls):
            upper, lower, *_ = _keyed_lists(site)
            other = lower.reference.title if lower.reference else dotted(lower.location)
            message = (
                f"cannot be changed: the operator merges this list by key with that of {other}, "
                f"and {why}. Keep only one list, or exclude() it."
            )
            patches.refusals.append(((*upper.location, "tolerations"), message))
    return mended


def _keyed_lists(site: Site) -> list[Layer]:
    """The layers whose lists meet in such a merge, the upper one first."""
    lists = site.sources(Field.TOLERATIONS)
    return lists if any(MergeStrategy.BY_KEY in layer.strategy for layer in lists[1:]) else []


def _damage(before: Site, after: Site, calls: Collection[Call]) -> str | None:
    if after.merge_fault:
        return None if before.merge_fault else "an entry with no key would fail that merge"
    had, has = (as_list(site.spec.get("tolerations")) for site in (before, after))
    if all(map(is_valid, had)) and not all(map(is_valid, has)):
        return "that would blend two entries into an invalid one"
    revoked = {one.key for call in calls if isinstance(call, Revoke) for one in call.tolerations}
    added = [one for call in calls if not isinstance(call, Revoke) for one in call.tolerations]
    kept = _normalized(has)
    lost = [
        str(wanted)
        for wanted in _normalized([*had, *added])
        if (wanted.key or None) not in revoked and not any(one.covers(wanted) for one in kept)
    ]
    return f"{min(lost)} would be lost" if lost else None


def _thin_out(patches: ObjectPatches, unedited: Layer, upper: Layer) -> None:
    """Leave each new key to the lower list, and drop what a later entry covers."""
    keys = [dig(entry, "key") for entry in as_list(unedited.fields.get("tolerations"))]
    entries = [entry for entry in as_list(upper.fields["tolerations"]) if dig(entry, "key") in keys]
    kept = [
        entry
        for index, entry in enumerate(entries)
        if not any(_covers(later, entry) for later in entries[index + 1 :])
    ]
    patches.put((*upper.location, "tolerations"), kept or None)


def _covers(wider: Any, entry: Any) -> bool:
    pair = _normalized([wider, entry])
    return len(pair) > 1 and pair[0].covers(pair[1]) and pair[0].seconds == pair[1].seconds


def _normalized(entries: Iterable[Any]) -> list[NormalizedToleration]:
    return [NormalizedToleration.of(entry) for entry in entries if is_valid(entry)]
