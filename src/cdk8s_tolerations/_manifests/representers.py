"""Has PyYAML dump our values as plain YAML, with no tag and no alias."""

from enum import Enum
from typing import Any

from yaml import Node, ScalarNode
from yaml.representer import Representer, SafeRepresenter

from .._values.enums import TaintEffect, TolerationOperator
from .._values.frozen import FrozenDict, FrozenList
from .scalars import read_scalar


def register() -> None:
    for representer in (SafeRepresenter, Representer):
        for kind in (FrozenDict, FrozenList, TaintEffect, TolerationOperator):
            representer.add_multi_representer(kind, _represent)


def _represent(dumper: Any, value: Any) -> Node:
    dumper.alias_key = None  # one preset in two places is two lists
    if isinstance(value, Enum):
        return ScalarNode("tag:yaml.org,2002:str", str(value))
    if isinstance(value, dict):
        node: Node = dumper.represent_dict(value)
        children = [child for pair in node.value for child in pair]
    else:
        node = dumper.represent_list(value)
        children = node.value
    for child in children:  # PyYAML leaves `y` and `1e3` bare, and kubectl would not read text
        if child.tag.endswith(":str") and read_scalar(child.value) != child.value:
            child.style = "'"
    return node
