"""How long a running pod stays on a tainted node."""

from collections.abc import Iterable

from .items import TolerationLike, flatten, single_tolerations
from .normalized import NormalizedToleration, seconds_to_eviction
from .taint import Taint, TaintLike
from .toleration import Toleration


def eviction_delay(
    tolerations: Iterable[TolerationLike], taints: Iterable[TaintLike]
) -> int | None:
    """Seconds until a running pod is evicted from a node: `0` at once, `None` never.

    Args:
        tolerations: The pod's, in order: for each taint, the first that matches decides.
            Only these count; the ones that a cluster adds by itself do not.
        taints: The node's. Only NoExecute evicts.

    >>> patient = Toleration.exists("repair", effect="NoExecute", evict_after=60)
    >>> eviction_delay([patient], ["repair:NoExecute"])
    60
    >>> eviction_delay([], ["repair:NoExecute"])
    0
    """
    normalized = [
        NormalizedToleration.of(Toleration.of(item)) for item in single_tolerations(tolerations)
    ]
    return seconds_to_eviction(normalized, [Taint.of(taint) for taint in flatten(taints)])
