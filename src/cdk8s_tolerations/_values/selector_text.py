"""kubectl's label selectors, as in `tier in (a,b),!spot`. Source: apimachinery's pkg/labels."""

import re

from .errors import TolerationsError, show
from .requirement import Requirement

_WORD = r"[^\s,()!=<>]"
_PART = re.compile(
    rf"""\s*(?:
        !\s*(?P<absent>{_WORD}+)
      | (?P<key>{_WORD}+)
        (?: \s*(?P<sign>==|!=|=|<|>)\s*(?P<value>{_WORD}*)
          | \s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\) )?
    )\s*(?:,(?=.)|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_OPERATORS = {
    "=": "In",
    "==": "In",
    "in": "In",
    "!=": "NotIn",
    "notin": "NotIn",
    ">": "Gt",
    "<": "Lt",
}


def parse_selector(text: str) -> list[Requirement]:
    """Its keys and values are yet to be checked."""
    requirements, start = [], 0
    while text[start:]:
        if not (part := _PART.match(text, start)):
            raise TolerationsError(
                f"node={show(text)} is not a selector, from {show(text[start:])} on. Join parts "
                'such as "a=b", "a!=b", "a in (b,c)", "a notin (b,c)", "a" and "!a" with commas.'
            )
        requirements.append(_requirement(part))
        start = part.end()
    return requirements


def _requirement(part: re.Match[str]) -> Requirement:
    if part["sign"]:
        return Requirement(part["key"], _OPERATORS[part["sign"]], (part["value"],))
    if part["word"]:
        values = part["values"].split(",") if part["values"].strip() else []
        return Requirement(part["key"], _OPERATORS[part["word"]], tuple(map(str.strip, values)))
    return Requirement(part["key"] or part["absent"], "Exists" if part["key"] else "DoesNotExist")
