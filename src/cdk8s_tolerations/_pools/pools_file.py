"""Our own format. Every later release has to read what this one does."""

from collections.abc import Iterator
from difflib import get_close_matches

from .._manifests.resource import Document, Resource, as_list, as_mapping, dig
from .._nodes.pool import NodePool, PoolFacts, facts_of
from .._values.errors import show, within
from .._values.syntax import check_fields
from .platform import Reader, each
from .platforms import CLOUDS
from .reading import get_checked, get_lenient, name_at

_FIELDS = (
    *("name", "taints", "labels", "selector"),
    *("platform", "requirements", "allocatable", "max_nodes"),
)


def _recognises(resource: Resource) -> bool:
    return not resource.kind and "pools" in resource.data


def _has_a_pool_of_ours(document: Document) -> bool:
    """Storage and address pools have fields of their own. A misspelt field is still ours."""
    pools = filter(None, map(as_mapping, as_list(document["pools"])))
    return any(all(get_close_matches(key, _FIELDS, cutoff=0.7) for key in pool) for pool in pools)


def _read(document: Document) -> Iterator[PoolFacts]:
    # Any key may stand beside `pools`, so a platform that is not one of ours is no error.
    platform = next((one for one in CLOUDS if one == _shared_platform(document)), None)
    for index, written in enumerate(get_checked(document, "pools", list)):
        name = dig(written, "name")
        with within(f"pool {show(name)}" if name else f"pools[{index}]"):
            check_fields(written, _FIELDS, "pool")
            pool = NodePool(
                name_at(written, "name"),
                taints=get_checked(written, "taints", list),
                labels=written.get("labels"),
                selector=written.get("selector"),
                platform=written.get("platform") or platform,
                requirements=get_checked(written, "requirements", list),
                allocatable=written.get("allocatable"),
                max_nodes=written.get("max_nodes"),
            )
        yield facts_of(pool)


def _shared_platform(document: Document) -> str:
    return get_lenient(document, "platform", str).lower()


def unused_keys(document: Document) -> Iterator[str]:
    """Warn of keys beside `pools` that seem to hold for every pool. They may hold YAML anchors."""
    platform = _shared_platform(document)
    if platform not in CLOUDS and get_close_matches(platform, CLOUDS):
        yield f"platform={show(document['platform'])} is ignored. Give one of {', '.join(CLOUDS)}."
    pools = as_list(document["pools"])
    fields = [dig(pool, field) for pool in pools for field in ("taints", "labels", "selector")]
    used = [*fields, *(taint for field in fields for taint in as_list(field))]
    for key in filter(document.get, ("taints", "selector")):
        whole, entries = document[key], as_mapping(document[key])
        is_merged = entries and any(entries.items() <= as_mapping(one).items() for one in fields)
        parts = [whole, *as_list(whole), *entries.values()]
        if not is_merged and not any(part in used for part in parts):
            yield f'"{key}" stands beside "pools", so no pool has it. Put it in a pool.'


READER = Reader('a "pools:" list', _recognises, each(_read), is_unmistakable=_has_a_pool_of_ours)
