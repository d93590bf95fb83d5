"""Reads the nodes that `attract` and `avoid` are given."""

from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import Protocol, TypeAlias

from .._nodes.pool import NodePool
from .._values.errors import TolerationsError, show
from .._values.foreign import jsii_class
from .._values.items import flatten_unordered
from .._values.requirement import Requirement, Requirements, label_number
from .._values.selector_text import parse_selector
from .._values.syntax import check_key, check_value
from .bridge import bridge


class LabeledNode(Protocol):
    """What cdk8s-plus's `Node.labeled` returns."""

    @property
    def label_selector(self) -> Sequence[object]: ...


class Topology(Protocol):
    """cdk8s-plus's."""

    @property
    def key(self) -> str: ...
    def custom(self, key: str) -> object: ...


NodeLike: TypeAlias = (
    str | NodePool | LabeledNode | Mapping[str, str | Sequence[str] | AbstractSet[str]]
)
_NOT_LABELS = {"operator", "effect", "values"}  # beside a key: a taint, toleration or requirement


def read_node(node: object) -> Requirements:
    if isinstance(node, Mapping) and not ("key" in node and node.keys() & _NOT_LABELS):
        requirements = [_from_label(key, values) for key, values in node.items()]
    elif isinstance(node, str):
        if ":" in node:
            raise TolerationsError(
                f"node={show(node)} looks like a taint, and nodes are chosen by label. "
                'Give "label=value", or a NodePool.'
            )
        requirements = [_checked(*requirement) for requirement in parse_selector(node)]
    elif jsii_class(node) == "LabeledNode":
        requirements = [_from_query(query) for query in node.label_selector]  # type: ignore[attr-defined]
    else:
        raise TolerationsError(
            f'node={show(node)} is not a choice of nodes. Give {{"label": "value"}}, '
            "selector text, a NodePool, or cdk8s-plus's Node.labeled(...)."
        )
    if not requirements:
        raise TolerationsError("node has no labels, and an empty term selects no node. Give one.")
    return tuple(requirements)


def _from_label(key: object, given: object) -> Requirement:
    values = list(flatten_unordered(given))
    if isinstance(given, AbstractSet):
        values.sort(key=str)  # or each run would write another order
    return _checked(key, "In", values)


def _from_query(query: object) -> Requirement:
    fields = bridge().read_query(query)
    return _checked(fields["key"], fields["operator"], fields.get("values", []))


def _checked(given_key: object, operator: str, given_values: Sequence[object]) -> Requirement:
    key = check_key(given_key, "node label")
    field = f"node[{show(key)}]"
    values = tuple(check_value(value, field) for value in given_values)
    if operator in ("In", "NotIn") and not values:
        raise TolerationsError(f"{field} has no values, which Kubernetes refuses. Give one.")
    if operator in ("Gt", "Lt") and (len(values) != 1 or label_number(values[0]) is None):
        raise TolerationsError(
            f"{field}={show(list(values))} cannot be compared with {operator}. Give one integer."
        )
    return Requirement(key, operator, values)
