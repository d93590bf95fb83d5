"""Text that is filled in before the API server sees it. No label or taint can hold its marks."""

import re
from collections.abc import Mapping
from typing import Any

from .._manifests.resource import dig
from .._values.errors import show
from .._values.selectors import PREFERRED
from .spread import spreads

# Flux and envsubst fill in ${...} or $NAME, Tekton $(...), Helm, Argo and KServe {{...}}, and
# Argo CD's Vault plugin <path:...>.
_MARK = re.compile(r"\$[{(A-Za-z_]|\{\{|<path:")
_FIELDS = ("tolerations", "nodeSelector", "affinity", "topologySpreadConstraints")


def placeholder_in(written: object) -> str | None:
    """The first key or value, at any depth, that has one."""
    pending: list[object] = [written]
    for node in pending:
        if isinstance(node, str):
            if _MARK.search(node):
                return node
        elif isinstance(node, dict):
            pending += node.items()
        elif isinstance(node, list | tuple):
            pending += node
    return None


def placeholder_reason(
    spec: Mapping[str, Any], *added: object, is_valid: bool = False
) -> str | None:
    """`added` is what other objects give to the pod's scheduling fields.

    If those fields are valid, a placeholder can be only where the API server takes any text.
    """
    if is_valid:
        preferred = dig(spec.get("affinity"), "nodeAffinity", PREFERRED)
        text = placeholder_in([preferred, *(spread.key for spread in spreads(spec)), *added])
    else:
        text = placeholder_in([*map(spec.get, _FIELDS), *added])
    return text and f"{show(text)} is a placeholder, which is filled in later"
