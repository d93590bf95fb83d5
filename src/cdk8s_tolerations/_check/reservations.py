"""Pools that are kept for their owners."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._manifests.resource import Resource
from .._nodes.pool import NodePool, pool_named
from .._values.errors import TolerationsError, show
from .._values.items import flatten_unordered
from .._values.syntax import check_namespace


class Reservation(NamedTuple):
    pool: NodePool
    namespaces: Sequence[str]
    scopes: Sequence[str] = ()
    """The paths of constructs."""

    def admits(self, resource: Resource) -> bool:
        is_in_namespace = resource.namespace_or_default in self.namespaces
        return is_in_namespace or any(map(resource.is_within, self.scopes))


def read_reservations(reserved: object, pools: Sequence[NodePool]) -> list[Reservation]:
    if not isinstance(reserved, Mapping):
        raise TolerationsError(
            f'reserved={show(reserved)} is not a mapping. Write {{"gpu": ["ml"]}}.'
        )
    return [
        Reservation(
            pool_named(pool, pools), sorted(map(check_namespace, flatten_unordered(owners)))
        )
        for pool, owners in reserved.items()
    ]
