"""Our own format. Every later release has to read what this one does."""

from collections.abc import Iterator, Sequence

from .._documents.resource import Resource
from .._values.errors import show, within
from .._values.syntax import check_fields
from .fields import PlatformName
from .platform import Reader
from .platforms import CLOUDS
from .pool import NodePool, PoolFacts, facts_of
from .reading import get_checked, name_at

_FIELDS = (
    *("name", "taints", "labels", "selector"),
    *("platform", "requirements", "allocatable", "max_nodes"),
)


def _recognises(resource: Resource) -> bool:
    return not resource.kind and "pools" in resource.data


def _read(resources: Sequence[Resource]) -> Iterator[PoolFacts]:
    for resource in resources:
        for index, written in enumerate(get_checked(resource.data, "pools", list)):
            name = written.get("name") if isinstance(written, dict) else None
            with within(f"pool {show(name)}" if name else f"pools[{index}]"):
                check_fields(written, _FIELDS, "pool")
                pool = NodePool(
                    name_at(written, "name"),
                    taints=get_checked(written, "taints", list),
                    labels=written.get("labels"),
                    selector=written.get("selector"),
                    platform=written.get("platform") or _shared_platform(resource),
                    requirements=get_checked(written, "requirements", list),
                    allocatable=written.get("allocatable"),
                    max_nodes=written.get("max_nodes"),
                )
            yield facts_of(pool)


def _shared_platform(resource: Resource) -> PlatformName | None:
    """Any key may stand beside `pools`, so a platform that is not one of ours is no error."""
    written = str(resource.data.get("platform")).lower()
    return next((name for name in CLOUDS if name == written), None)


READER = Reader('a "pools:" list', _recognises, _read)
