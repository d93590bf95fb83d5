"""YAML scalars as kubectl reads them, which is neither 1.1 nor 1.2, and our values as YAML."""

import math
import re
from enum import Enum
from typing import Any

from yaml import Node, ScalarNode
from yaml.representer import Representer, SafeRepresenter

from .._values.enums import TaintEffect, TolerationOperator
from .._values.frozen import FrozenDict, FrozenList

_WORDS: dict[str, object] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF"), False),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **dict.fromkeys((".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"), math.inf),
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
}
_BETWEEN_DIGITS = re.compile(r"(?<=[0-9])_(?=[0-9])")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def read_scalar(text: str) -> object:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = _BETWEEN_DIGITS.sub("", text) if text[0] == "." else text.replace("_", "")
    if _OCTAL.fullmatch(digits) or _INTEGER.fullmatch(digits):
        number = int(digits, 8 if _OCTAL.fullmatch(digits) else 0)
        if -(2**63) <= number < 2**64:
            return number
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return read_float(digits)
    return text


def read_float(text: str) -> float:
    """kubectl sends 300.0 as 300."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def register_representers() -> None:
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
