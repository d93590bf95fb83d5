"""Objects that were meant to make pods, under a kind that no cluster has."""

import difflib
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

from .._manifests.parsed import Parsed
from .._manifests.resource import Resource
from .._values.errors import printable, show
from .._workloads.built_in import BUILT_IN, kind_name
from .._workloads.registry import Kinds, is_custom

_ONE_SLIP = 0.85  # "Jobs" is this like "Job", and no real kind is so like another


def misspelt_kinds(objects: Iterable[tuple[Resource, Parsed]], kinds: Kinds) -> Iterator[str]:
    """A message for each. They would otherwise pass as objects that hold no pod."""
    for resource, source in objects:
        if resource.is_manifest and (remedy := _remedy(resource.group_kind, kinds)):
            yield (
                f"{printable(str(source.name))}: line {source.line_of(resource)}: "
                f"{show(resource.api_version)} has no kind {show(resource.kind)}. {remedy}"
            )


@cache
def _remedy(group_kind: str, kinds: Kinds) -> str | None:
    group, _, kind = group_kind.rpartition("/")
    known = [*(kinds.names if is_custom(group) else BUILT_IN), "node.k8s.io/RuntimeClass", "List"]
    if kind_name(group_kind) in known or group_kind in kinds:
        return None
    if "." in group:  # anyone may add kinds to such a group, so only the case is surely wrong
        meant = [name for name in known if name.lower() == f"{group}/{kind.lower()}"]
        return f"Did you mean {show(meant[0].rpartition('/')[2])}?" if meant else None
    if kind in BUILT_IN:
        return f"Did you mean apiVersion {show(_api_version(kind))}?"
    if kind.endswith("List"):  # one with no items
        return None
    built_in = {name.lower(): name for name in known if "/" not in name}
    plain = unicodedata.normalize("NFKC", kind).strip().lower()
    meant = difflib.get_close_matches(plain, built_in, n=1, cutoff=_ONE_SLIP)
    return f"Did you mean {show(built_in[meant[0]])}?" if meant else None


def _api_version(kind: str) -> str:
    groups = (f"{group}/" for group in ("apps", "batch") if kind_name(f"{group}/{kind}") == kind)
    return f"{next(groups, '')}v1"
