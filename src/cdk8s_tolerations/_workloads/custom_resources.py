"""Every custom resource that the library knows, by `group/Kind`."""

from .components import Operator
from .operators import (
    batch,
    databases,
    infrastructure,
    messaging,
    observability,
    serving,
    workflows,
    workloads,
)

CUSTOM_RESOURCES: dict[str, Operator] = {
    **batch.OPERATORS,
    **databases.OPERATORS,
    **infrastructure.OPERATORS,
    **messaging.OPERATORS,
    **observability.OPERATORS,
    **serving.OPERATORS,
    **workflows.OPERATORS,
    **workloads.OPERATORS,
}
