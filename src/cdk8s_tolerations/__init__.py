"""Checked tolerations for cdk8s: build them, give them to every workload, learn where pods land."""

import importlib as _importlib
import os as _os
import shutil as _shutil
import typing as _typing

from . import presets
from ._manifests import scalars as _scalars
from ._nodes.pool import NodePool
from ._values.enums import TaintEffect, TolerationOperator
from ._values.errors import SchedulingWarning, TolerationsError
from ._values.fields import TolerationJson
from ._values.items import TolerationLike
from ._values.taint import Taint
from ._values.toleration import Preset, Toleration, eviction_delay

__all__ = [
    "Finding",
    "NodePool",
    "PlacementCheck",
    "Preset",
    "Report",
    "Scheduling",
    "SchedulingPolicy",
    "SchedulingWarning",
    "Taint",
    "TaintEffect",
    "Toleration",
    "TolerationJson",
    "TolerationLike",
    "TolerationOperator",
    "TolerationScope",
    "TolerationsError",
    "check",
    "eviction_delay",
    "load_pools",
    "presets",
]

_scalars.register_representers()

# These wait until they are asked for: importing cdk8s starts a Node process,
# and an app that only adds tolerations need not load the check.
_DEFERRED = {
    "Finding": "._check.findings",
    "PlacementCheck": "._cdk8s.placement_check",
    "Report": "._check.report",
    "Scheduling": "._cdk8s.scheduling",
    "SchedulingPolicy": "._cdk8s.scheduling_policy",
    "TolerationScope": "._cdk8s.scheduling",
    "check": "._check.run",
    "load_pools": "._pools.load",
}

if _typing.TYPE_CHECKING:
    from ._cdk8s.placement_check import PlacementCheck
    from ._cdk8s.scheduling import Scheduling, TolerationScope
    from ._cdk8s.scheduling_policy import SchedulingPolicy
    from ._check.findings import Finding
    from ._check.report import Report
    from ._check.run import check
    from ._pools.load import load_pools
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
