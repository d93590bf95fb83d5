"""Text that is filled in before the API server sees it. No label or taint can hold its marks."""

import re
from collections.abc import Mapping
from typing import Any

from .._values.errors import show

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


def placeholder_reason(spec: Mapping[str, Any], *added: object) -> str | None:
    """`added` is what other objects give to the pod's scheduling fields."""
    text = placeholder_in([*map(spec.get, _FIELDS), *added])
    return text and f"{show(text)} is a placeholder, which is filled in later"
