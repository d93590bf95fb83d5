"""The API server's rules for single fields. Each check returns the plain value that it passed."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from .errors import TolerationsError, show, suggest

INT64 = range(-(2**63), 2**63)

_NAME = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_KEY = re.compile(rf"(?:(?=[^/]{{1,253}}/){_DNS_LABEL}(?:\.{_DNS_LABEL})*/)?{_NAME}")
_VALUE = re.compile(rf"(?:{_NAME})?")
_NAMESPACE = re.compile(r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_MAPPINGS = (dict, Mapping)  # an abstract class is slow to test for
_NAME_RULE = 'up to 63 ASCII letters, digits, "-", "_" or ".", with a letter or digit at each end'

# Manifests repeat a few keys and values thousands of times.
_is_key = lru_cache(maxsize=2**12)(_KEY.fullmatch)
_is_value = lru_cache(maxsize=2**12)(_VALUE.fullmatch)
DNS_SUBDOMAIN = re.compile(
    r"(?=.{1,253}\Z)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
)


def check_text(given: object, field: str) -> str:
    if type(given) is str:
        return given
    if isinstance(given, str):
        return str.__str__(given)  # str() would name the member of a user's string enum
    remedy = "Give a string."
    if isinstance(given, int | float):
        example = f', as in "{str(given).lower()}"' if isinstance(given, bool) else ""
        remedy = f"Put it in quotes{example}."
    raise TolerationsError(f"{field}={show(given)} is not a string. {remedy}")


def check_key(given: object, field: str = "key") -> str:
    key = given if type(given) is str else check_text(given, field)
    if _is_key(key):
        return key
    remedy = f'Use {_NAME_RULE}, after an optional lower-case DNS prefix such as "example.com/".'
    if "=" in key or ":" in key:
        remedy = f"Give the key, value and effect apart, or use parse({show(key)})."
    raise TolerationsError(f"{field}={show(key)} is not a valid key. {remedy}")


def check_value(given: object, field: str = "value") -> str:
    value = given if type(given) is str else check_text(given, field)
    if _is_value(value):
        return value
    raise TolerationsError(f"{field}={show(value)} is not a valid value. Use {_NAME_RULE}.")


def check_name(given: object) -> str:
    if name := check_text(given, "name"):
        return name
    raise TolerationsError('name="" is empty. Give a name.')


def check_namespace(given: object) -> str:
    if isinstance(given, str) and _NAMESPACE.fullmatch(given):
        return check_text(given, "namespace")
    raise TolerationsError(
        f'{show(given)} is not the name of a namespace. Use lower-case letters, digits and "-".'
    )


def check_fields(given: object, known: Collection[str], what: str) -> Mapping[str, Any]:
    """Pass a mapping that has no field but the `known` ones."""
    if not isinstance(given, _MAPPINGS):
        raise TolerationsError(
            f"{show(given)} is not a {what}. Give a mapping with fields from: {', '.join(known)}."
        )
    for field in given:
        if field not in known:
            raise TolerationsError(f"A {what} has no field {show(field)}. {suggest(field, known)}")
    return given


def as_integer(text: str) -> int | None:
    """The number that a Gt or Lt toleration sees in `text`: plain decimal, within 64 bits."""
    return int(text) if _INTEGER.fullmatch(text) and int(text) in INT64 else None


def split_taint(given: object) -> tuple[str, str | None, str | None]:
    """The key, value and effect of kubectl's `key=value:Effect`; `None` for a part left out."""
    text = check_text(given, "text")
    pair, colon, effect = text.partition(":")
    key, equals, value = pair.partition("=")
    if not key or (colon and not effect):
        missing = 'effect after ":"' if key else "key"
        raise TolerationsError(f'{show(text)} has no {missing}. Write "key=value:Effect".')
    return key, value if equals else None, effect or None


def is_label_value(given: object) -> bool:
    return isinstance(given, str) and bool(_VALUE.fullmatch(given))
