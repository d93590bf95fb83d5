"""Checked tolerations for cdk8s: build them, give them to every workload, learn where pods land."""

import importlib as _importlib
import os as _os
import shutil as _shutil
import typing as _typing

from . import presets
from ._manifests import scalars as _scalars
from ._manifests.parsed import Documents
from ._nodes.pool import NodePool, PlatformName, Pools
from ._values.enums import TaintEffect, TolerationOperator
from ._values.errors import SchedulingWarning, TolerationsError
from ._values.fields import Cdk8sDuration, DurationLike, TolerationJson
from ._values.items import (
    ConstructLike,
    ForeignTaint,
    ForeignToleration,
    LabeledNodeLike,
    NamedNodeLike,
    NodeTaintQueryLike,
    OneToleration,
    PoolLike,
    TaintedNodeLike,
    TolerationLike,
    TopologyLike,
)
from ._values.taint import Taint, TaintLike
from ._values.toleration import NodesLike, Preset, Toleration, eviction_delay

__all__ = [
    "Cdk8sDuration",
    "ConstructLike",
    "CustomResources",
    "Documents",
    "DurationLike",
    "Finding",
    "ForeignTaint",
    "ForeignToleration",
    "LabeledNodeLike",
    "NamedNodeLike",
    "NodePool",
    "NodeTaintQueryLike",
    "NodesLike",
    "NotJudged",
    "OneToleration",
    "PlacementCheck",
    "PlatformName",
    "PodsLike",
    "PoolLike",
    "Pools",
    "Preset",
    "Report",
    "Scheduling",
    "SchedulingPolicy",
    "SchedulingWarning",
    "Severity",
    "Taint",
    "TaintEffect",
    "TaintLike",
    "TaintedNodeLike",
    "Toleration",
    "TolerationJson",
    "TolerationLike",
    "TolerationOperator",
    "TolerationScope",
    "TolerationsError",
    "TopologyLike",
    "check",
    "eviction_delay",
    "load_pools",
    "presets",
]

_scalars.register_representers()

# These wait until they are asked for: importing cdk8s starts a Node process,
# and an app that only adds tolerations need not load the check.
_DEFERRED = {
    "CustomResources": "._workloads.registry",
    "Finding": "._check.findings",
    "NotJudged": "._check.findings",
    "PlacementCheck": "._cdk8s.placement_check",
    "PodsLike": "._cdk8s.scheduling",
    "Report": "._check.report",
    "Scheduling": "._cdk8s.scheduling",
    "SchedulingPolicy": "._cdk8s.scheduling_policy",
    "Severity": "._check.findings",
    "TolerationScope": "._cdk8s.scheduling",
    "check": "._check.run",
    "load_pools": "._pools.load",
}

if _typing.TYPE_CHECKING:
    from ._cdk8s.placement_check import PlacementCheck
    from ._cdk8s.scheduling import PodsLike, Scheduling, TolerationScope
    from ._cdk8s.scheduling_policy import SchedulingPolicy
    from ._check.findings import Finding, NotJudged, Severity
    from ._check.report import Report
    from ._check.run import check
    from ._pools.load import load_pools
    from ._workloads.registry import CustomResources
else:

    def __getattr__(name: str) -> object:
        if name not in _DEFERRED:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        node = _os.environ.get("JSII_NODE", "node")
        if _DEFERRED[name].startswith("._cdk8s") and not _shutil.which(node):
            raise ImportError(
                f'{name} needs Node.js, as cdk8s does, and "{node}" was not found. '
                "Install Node.js, and put it on the PATH."
            )
        if "CDK8S_TOLERATIONS_SNAPSHOTS" in _os.environ and _DEFERRED[name].startswith("._cdk8s"):
            _importlib.import_module("._cdk8s.snapshot", __name__).leave_snapshots()  # for --app
        globals()[name] = getattr(_importlib.import_module(_DEFERRED[name], __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
