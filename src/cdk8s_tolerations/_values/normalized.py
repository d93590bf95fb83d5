"""One entry of a pod's `tolerations`: what Kubernetes makes of it, and which entry covers it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from .enums import TaintEffect, TolerationOperator
from .errors import TolerationsError, show
from .syntax import INT64, as_integer, check_fields, check_key, check_text, check_value
from .taint import Taint

TEXT_FIELDS = ("key", "operator", "value", "effect")
WIRE_FIELDS = (*TEXT_FIELDS, "tolerationSeconds")
_WORDS = {words: set(map(str, words)) for words in (TaintEffect, TolerationOperator)}

_Tag = TypeVar("_Tag")

_RANGES = ("Gt", "Lt")


class NormalizedToleration(NamedTuple):
    """A toleration as the API server holds it, with `""` for what is unset.

    Unlike a `Toleration`, it can stand for whatever a manifest may validly say.
    """

    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""
    seconds: int | None = None

    @staticmethod
    def of(wire: Mapping[str, Any]) -> NormalizedToleration:
        """The normal form of a mapping that is known to be valid."""
        get = wire.get
        return NormalizedToleration(
            get("key") or "",
            get("operator") or "",
            get("value") or "",
            get("effect") or "",
            get("tolerationSeconds"),
        )

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """What two tolerations share when they are the same, seconds aside."""
        return self.key, self.operator or "Equal", self.value, self.effect

    @property
    def only_value(self) -> str | None:
        """The one value of a taint that it matches, or `None` if there are many."""
        return self.value if self.operator in ("", "Equal") else None

    def tolerates(self, taint: Taint) -> bool:
        return self._matches(taint["key"], taint.get("value", ""), taint["effect"])

    def covers(self, other: NormalizedToleration) -> bool:
        """Whether this matches every taint that `other` does."""
        if other.operator in ("", "Equal"):
            return self._matches(other.key, other.value, other.effect)
        if other.operator == "Exists":
            return self.operator == "Exists" and self._matches(other.key, "", other.effect)
        numbers = other._numbers()
        ends = (numbers[0], numbers[-1]) if numbers else ()
        return all(self._matches(other.key, str(end), other.effect) for end in ends)

    def overlaps(self, other: NormalizedToleration) -> bool:
        """Whether some taint matches both."""
        if self.effect and other.effect and self.effect != other.effect:
            return False
        one, another = self._replace(effect=""), other._replace(effect="")
        return one.covers(another) or another.covers(one)

    def _matches(self, key: str, value: str, effect: str) -> bool:
        if (self.key and self.key != key) or (self.effect and self.effect != effect):
            return False
        if self.operator in ("Gt", "Lt"):
            number = as_integer(value)
            return number is not None and number in self._numbers()
        return self.operator == "Exists" or self.value == value

    def _numbers(self) -> range:
        """The taint values that Gt or Lt matches. A taint's value cannot begin with a minus."""
        bound = int(self.value)
        return range(max(bound + 1, 0), INT64.stop) if self.operator == "Gt" else range(bound)

    def __str__(self) -> str:
        sign = {"Exists": "", "Gt": ">", "Lt": "<"}.get(self.operator, "=")
        effect = f":{self.effect}" if self.effect else ""
        seconds = "" if self.seconds is None else f" for {self.seconds} s"
        return f"{self.key or '*'}{sign}{self.value}{effect}{seconds}"


def read_toleration(given: object) -> NormalizedToleration:
    """Read a manifest's toleration, raising where the API server would refuse it."""
    key, operator, value, effect, seconds = map(
        check_fields(given, WIRE_FIELDS, "toleration").get, WIRE_FIELDS
    )
    if seconds is not None and (type(seconds) is not int or seconds not in INT64):
        raise TolerationsError(
            f"tolerationSeconds={show(seconds)} is not a 64-bit integer. "
            "Write whole seconds, without quotes or a decimal point."
        )
    toleration = NormalizedToleration(
        "" if key in (None, "") else check_key(key),
        _word(TolerationOperator, operator),
        "" if value is None else check_text(value, "value"),
        _word(TaintEffect, effect),
        seconds,
    )
    check_combination(toleration, "tolerationSeconds")
    return toleration


def _word(words: type[TaintEffect | TolerationOperator], given: object) -> str:
    if type(given) is str and given in _WORDS[words]:  # an enum's own look-up is slow
        return given
    return "" if given in (None, "") else str(words(given))


def check_operator(
    toleration: NormalizedToleration, refused: Sequence[str]
) -> NormalizedToleration:
    if toleration.operator in refused:
        raise TolerationsError(
            f"The webhook of this kind refuses the operator {toleration.operator}, as in "
            f'{toleration}, whatever the feature gate. Use "Equal" or "Exists".'
        )
    return toleration


def not_a_list(tolerations: object) -> str:
    return f'{show(tolerations)} is not a list. Start each toleration with "- ", or write [].'


def check_combination(toleration: NormalizedToleration, seconds_field: str) -> None:
    """The rules that span fields."""
    key, operator, value, effect, seconds = toleration
    if not key and operator != "Exists":
        raise TolerationsError(
            f'A toleration with no key needs operator "Exists", not {show(operator or "Equal")}. '
            'Give a key, or use "Exists" to tolerate every taint.'
        )
    if operator == "Exists":
        if value:
            raise TolerationsError(
                f'value={show(value)} cannot go with operator "Exists". '
                'Drop the value, or use "Equal".'
            )
    elif operator not in ("Gt", "Lt"):
        check_value(value)
    elif as_integer(value) is None:
        raise TolerationsError(
            f"value={show(value)} cannot go with operator {show(operator)}. "
            'Give a 64-bit integer with no leading zero, as a string such as "950".'
        )
    if seconds is not None and effect != "NoExecute":
        found = f"not {show(effect)}" if effect else "and none is set"
        raise TolerationsError(
            f'{seconds_field}={seconds} needs effect "NoExecute", {found}. '
            "Drop the seconds, or change the effect."
        )


def seconds_to_eviction(
    tolerations: Sequence[NormalizedToleration], taints: Iterable[Taint]
) -> int | None:
    """Seconds until a running pod is evicted: `0` at once, `None` never."""
    limits = []
    for taint in taints:
        if taint["effect"] == "NoExecute":
            # The first match decides, even when a later one would allow more time.
            matching = (toleration for toleration in tolerations if toleration.tolerates(taint))
            first = next(matching, None)
            limits.append(0 if first is None else first.seconds)
    least = min((max(limit, 0) for limit in limits if limit is not None), default=None)
    if least is None:
        return None
    # Kubernetes' count of nanoseconds wraps around, and a negative result means never.
    nanoseconds = least * 10**9 % 2**64
    return nanoseconds // 10**9 if nanoseconds in INT64 else None


class CoverIndex(Generic[_Tag]):
    """Tolerations in the order that they are added, each with a tag to hand back."""

    def __init__(self) -> None:
        self._in_order: list[tuple[NormalizedToleration, _Tag]] = []
        # By key, effect and either operator or "=value". Each is broader than those before it.
        self._chains: dict[tuple[str, str, str], list[int]] = {}

    def add(self, toleration: NormalizedToleration, tag: _Tag) -> None:
        value = toleration.only_value
        kind = toleration.operator if value is None else f"={value}"
        chain = self._chains.setdefault((toleration.key, toleration.effect, kind), [])
        if not chain or not self._in_order[chain[-1]][0].covers(toleration):
            chain.append(len(self._in_order))
            self._in_order.append((toleration, tag))

    def first_covering(
        self, toleration: NormalizedToleration
    ) -> tuple[NormalizedToleration, _Tag] | None:
        def covers(position: int) -> bool:
            return self._in_order[position][0].covers(toleration)

        # A range can match a single number, at either end, or none: then anything covers it.
        values = (0, INT64[-1]) if toleration.operator in _RANGES else (toleration.value,)
        found = [0] if self._in_order and covers(0) else []
        for key in {toleration.key, ""}:
            for effect in {toleration.effect, ""}:
                for kind in ("Exists", *_RANGES, *(f"={value}" for value in values)):
                    if (chain := self._chains.get((key, effect, kind))) and covers(chain[-1]):
                        found.append(chain[bisect_left(chain, True, key=covers)])
        return self._in_order[min(found)] if found else None
