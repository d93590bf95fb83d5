"""A toleration's fields, from the ways that people write them to their wire form."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any, Protocol, TypeAlias, TypedDict, runtime_checkable

from .enums import TaintEffect, TolerationOperator
from .errors import TolerationsError, show
from .normalized import TEXT_FIELDS, WIRE_FIELDS, NormalizedToleration, check_combination
from .syntax import as_integer, check_fields, check_key, check_text, check_value

MAX_SECONDS = (2**63 - 1) // 10**9  # Kubernetes counts nanoseconds in an int64

KEYWORDS = (*TEXT_FIELDS, "toleration_seconds")
_EITHER_SPELLING = (*WIRE_FIELDS, "toleration_seconds")


@runtime_checkable
class Cdk8sDuration(Protocol):
    """A `cdk8s.Duration`."""

    def to_milliseconds(self, *, integral: bool | None = None) -> float: ...


DurationLike: TypeAlias = int | timedelta | Cdk8sDuration
"""A time in whole seconds: an `int`, a `timedelta` or a `cdk8s.Duration`."""


def to_seconds(duration: object, field: str) -> int:
    if isinstance(duration, int) and not isinstance(duration, bool):
        seconds, fraction = int(duration), 0
    elif isinstance(duration, timedelta):
        seconds, fraction = duration // timedelta(seconds=1), duration.microseconds
    elif isinstance(duration, Cdk8sDuration):
        seconds, fraction = divmod(round(duration.to_milliseconds(integral=False) * 1000), 10**6)
    else:
        raise TolerationsError(
            f"{field}={show(duration)} is not whole seconds. "
            "Give an int, a timedelta or a cdk8s.Duration."
        )
    if fraction:
        raise TolerationsError(
            f"{field} is {seconds + fraction / 10**6} seconds, but Kubernetes counts whole "
            f"seconds. Use {seconds} or {seconds + 1}."
        )
    if abs(seconds) > MAX_SECONDS:
        raise TolerationsError(
            f"{field}={seconds} is beyond {MAX_SECONDS:,} seconds, where Kubernetes overflows "
            "and can evict at once. Leave the seconds out to tolerate for ever."
        )
    return seconds


class TolerationJson(TypedDict, total=False):
    """A toleration as it stands in a manifest. Every field may be left out.

    Attributes:
        effect: The taint effect to match.
        key: The taint key to match.
        operator: How values are compared.
        tolerationSeconds: How long the pod stays once a NoExecute taint appears.
        value: The value that the taint's is compared with.
    """

    effect: str
    key: str
    operator: str
    tolerationSeconds: int
    value: str


def _check_operand(given: object) -> str:
    value = check_text(given, "value")
    return value if as_integer(value) is not None else check_value(value)  # Gt takes "-1" too


# In the order that cdk8s writes the fields.
_CHECKS: dict[str, Callable[[Any], object]] = {
    "effect": lambda given: None if given == "" else TaintEffect(given).value,
    "key": lambda given: "" if given == "" else check_key(given),
    "operator": lambda given: None if given == "" else TolerationOperator(given).value,
    "tolerationSeconds": lambda given: to_seconds(given, "toleration_seconds"),
    "value": _check_operand,
}


def check_field(field: str, given: object) -> object:
    """The wire value of one field, or `None` where it is unset."""
    return None if given is None else _CHECKS[field](given)


def check_toleration(given: Mapping[str, object]) -> dict[str, object]:
    """The wire form of fields that are valid, each alone and all together."""
    checked = {field: check_field(field, given[field]) for field in _CHECKS}
    check_combination(NormalizedToleration.of(checked), "toleration_seconds")
    return {field: value for field, value in checked.items() if value is not None}


def fields_of(given: object) -> dict[str, object]:
    """What a mapping or another library's toleration sets, under the wire names."""
    if not isinstance(given, Mapping):
        if not (hasattr(given, "operator") and hasattr(given, "effect")):
            raise TolerationsError(
                f"{show(given)}, a {type(given).__name__}, cannot be read as one toleration. "
                f"{_remedy(given)}"
            )
        given = {name: getattr(given, name, None) for name in _EITHER_SPELLING}
    written = check_fields(given, _EITHER_SPELLING, "toleration")
    fields = {name: value for name, value in written.items() if value not in (None, "")}
    if "toleration_seconds" in fields:
        if "tolerationSeconds" in fields:
            raise TolerationsError(
                "A toleration gives both toleration_seconds and tolerationSeconds. Drop one."
            )
        fields["tolerationSeconds"] = fields.pop("toleration_seconds")
    return fields


def _remedy(given: object) -> str:
    if hasattr(given, "tolerations"):
        return "Give its .tolerations."
    if type(given).__name__ in ("NodeTaintQuery", "TaintedNode"):
        return (
            "cdk8s-plus hides its fields from Python. Give it to Preset or Scheduling.tolerate, "
            "or use Toleration.is_, Toleration.exists or Toleration.any."
        )
    if hasattr(given, "key") and hasattr(given, "effect"):
        return "If it is a taint, give Taint.of() of it."
    return 'Give a Toleration, "key=value:Effect" or a mapping.'
