"""A platform team's presets. Importing this starts no Node process, so any tool can use it."""

from cdk8s_tolerations import NodePool, Preset, presets

_L4 = NodePool("l4", labels={"gpu": "l4"}, taints=["nvidia.com/gpu:NoSchedule"])
_A100 = NodePool("a100", labels={"gpu": "a100"}, taints=["nvidia.com/gpu:NoSchedule"])

BATCH = Preset(
    "BATCH",
    presets.dedicated("batch"),
    nodes=["pool=batch", presets.GKE_SPOT],
    description="Work that can be interrupted: the batch pool, or any spot node.",
)
TRAINING = Preset(
    "TRAINING",
    presets.failover(60),
    nodes=[_L4, _A100],
    description="Work on a GPU of either model.",
)
