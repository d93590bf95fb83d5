"""Our own format. Every later release has to read what this one does."""

from collections.abc import Iterator

from .._documents.resource import Document, Resource, dig
from .._values.errors import show, within
from .._values.syntax import check_fields
from .platform import Reader, each
from .platforms import CLOUDS
from .pool import NodePool, PoolFacts, facts_of
from .reading import get_checked, name_at

_FIELDS = (
    *("name", "taints", "labels", "selector"),
    *("platform", "requirements", "allocatable", "max_nodes"),
)


def _recognises(resource: Resource) -> bool:
    return not resource.kind and "pools" in resource.data


def _read(document: Document) -> Iterator[PoolFacts]:
    # Any key may stand beside `pools`, so a platform that is not one of ours is no error.
    platform = next((one for one in CLOUDS if one == str(document.get("platform")).lower()), None)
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


READER = Reader('a "pools:" list', _recognises, each(_read))
