"""All that is known of each platform stands in its module. Here it is gathered."""

from collections.abc import Iterable

from ..._nodes.labels import matches
from ..._nodes.node import Node, NodeTemplate, Provisioner
from ..._nodes.pool import PlatformName
from ..._values.taint import Taint
from ..platform import Serverless
from . import aks, eks, eksctl, gke, karpenter, kops, kubernetes

_KARPENTERS = [eks.KARPENTER, eks.AUTO_MODE, aks.KARPENTER]
# Where two readers would claim a document, or two pool labels a node, the first wins.
PLATFORMS = [
    karpenter.platform(_KARPENTERS),
    eks.PLATFORM,
    eksctl.PLATFORM,
    gke.PLATFORM,
    aks.PLATFORM,
    kops.PLATFORM,
    kubernetes.PLATFORM,
]

CLOUDS = {platform.cloud.name: platform.cloud for platform in PLATFORMS if platform.cloud}
MEANT = {wrong: right for platform in PLATFORMS for wrong, right in platform.meant.items()}
POOL_LABELS = tuple(key for platform in PLATFORMS for key in platform.pool_labels)
SERVERLESS = [marks for platform in PLATFORMS for marks in platform.serverless]

_SERVERLESS = Provisioner("a serverless node")
_START_UP = tuple(key for platform in PLATFORMS for key in platform.start_up_taints)
_EPHEMERAL = _START_UP + tuple(key for platform in PLATFORMS for key in platform.state_taints)


def is_start_up(taint: Taint) -> bool:
    return matches(_START_UP, taint.key)


def is_ephemeral(taint: Taint) -> bool:
    """Whether it tells of one node's present state, rather than of what its pool is for."""
    return matches(_EPHEMERAL, taint.key)


def cloud_of(keys: Iterable[str]) -> PlatformName | None:
    """The cloud that a node with these labels is on."""
    marked = (cloud for key in keys for cloud in CLOUDS.values() if matches(cloud.marks, key))
    return next((cloud.name for cloud in marked), None)


def owner_of(key: str) -> PlatformName | None:
    """The one cloud whose nodes can have this label."""
    return next((cloud.name for cloud in CLOUDS.values() if matches(cloud.labels, key)), None)


def autoprovisioned(node: Node) -> Provisioner | None:
    if serverless_marks(node):
        return _SERVERLESS
    return next(filter(None, (platform.autoprovisioned(node) for platform in PLATFORMS)), None)


def serverless_marks(node: Node | NodeTemplate) -> Serverless | None:
    for marks in SERVERLESS:
        key, value = marks.label
        is_tainted = any(taint.key == marks.taint_key for taint in node.taints)
        if is_tainted or node.labels.get(key) == value:
            return marks
    return None
