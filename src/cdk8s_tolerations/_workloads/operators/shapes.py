"""Arguments that many rows share."""

from typing import TypedDict

from ..components import Component
from ..paths import Write


class Rules(TypedDict):
    tolerations: Write
    node_selector: Write
    affinity: Write


OVERRIDING = Rules(tolerations=Write.IF_SET, node_selector=Write.IF_SET, affinity=Write.IF_SET)
UNTOUCHED = Rules(tolerations=Write.NEVER, node_selector=Write.NEVER, affinity=Write.NEVER)
NO_SELECTOR = Rules(tolerations=Write.ALWAYS, node_selector=Write.NO_FIELD, affinity=Write.ALWAYS)
WRITABLE = Rules(tolerations=Write.ALWAYS, node_selector=Write.ALWAYS, affinity=Write.ALWAYS)

RESOURCES = ("resources",)
"""One container, whose resources stand at the top of the section."""

TEMPLATE = [Component("spec.template.spec")]
SPEC = [Component("spec", resources=RESOURCES)]
