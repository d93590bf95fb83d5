"""A node's taint."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from enum import Enum
from typing import Any, TypeAlias

from .enums import TaintEffect
from .errors import TolerationsError, show, suggest
from .frozen import FrozenDict
from .items import ForeignTaint, T, build
from .syntax import check_fields, check_key, check_value, split_taint

TaintLike: TypeAlias = str | Mapping[str, object] | ForeignTaint
"""What `Taint.of` reads. A `Taint` is a mapping."""

_FIELDS = ("key", "value", "effect")
# RFC 3339 as Go reads it, which is a little looser than the standard.
_TIME = re.compile(
    r"(?P<year>\d{4})(?P<rest>-\d\d-\d\dT\d\d?:[0-5]\d:[0-5]\d)([.,]\d+)?"
    r"(Z|[-+]([01]\d|2[0-4]):([0-5]\d|60))",
    re.ASCII,
)


class Taint(FrozenDict[Any]):
    """A mark on a node that repels pods: a read-only `dict` in Kubernetes' wire form.

    Args:
        key: A label key, such as `"nvidia.com/gpu"`.
        value: A label value. Unset means the empty string.
        effect: NoSchedule, PreferNoSchedule or NoExecute, as text or as any enum's member.

    >>> taint = Taint(key="dedicated", value="db", effect="NoSchedule")
    >>> print(taint)
    dedicated=db:NoSchedule
    >>> Toleration.of(taint).tolerates(taint)
    True
    """

    def __init__(
        self, *, key: str, value: str | None = None, effect: TaintEffect | str | Enum
    ) -> None:
        if key is None:
            raise TolerationsError("A taint has no key. Give it one.")
        key = check_key(key)
        if effect is None:
            raise TolerationsError(
                f"The taint {show(key)} has no effect. {suggest(None, map(str, TaintEffect))}"
            )
        fields = {"effect": TaintEffect(effect).value, "key": key}
        super().__init__(fields if value is None else {**fields, "value": check_value(value)})

    @staticmethod
    def parse(text: str) -> Taint:
        """Read kubectl's `key=value:Effect` or `key:Effect`.

        Args:
            text: The taint, as `kubectl taint` takes it.
        """
        key, value, effect = split_taint(text)
        return Taint.from_json({"key": key, "value": value, "effect": effect})

    @staticmethod
    def from_json(mapping: Mapping[str, object]) -> Taint:
        """Read the wire form. `null` and `""` mean unset; `timeAdded` is checked and dropped.

        Args:
            mapping: One item of a node's `spec.taints`.
        """
        wire = check_fields(mapping, (*_FIELDS, "timeAdded"), "taint")
        _check_time(wire.get("timeAdded"))
        fields: dict[str, Any] = {
            name: None if wire.get(name) == "" else wire.get(name) for name in _FIELDS
        }
        return Taint(**fields)

    def to_json(self) -> dict[str, str]:
        """The wire form, as a plain `dict`."""
        return dict(self)

    @staticmethod
    def of(x: TaintLike) -> Taint:
        """Any one taint. An effect may also be spelt as the clouds do: `NO_SCHEDULE`.

        Args:
            x: A `Taint`, its text, a mapping, or another library's class for a taint.

        >>> Taint.of({"key": "spot", "effect": "NO_SCHEDULE"})
        Taint(key='spot', effect='NoSchedule')
        """
        if isinstance(x, Taint):
            return x
        if isinstance(x, str):
            return _from_mapping(dict(zip(_FIELDS, split_taint(x), strict=True)))
        if isinstance(x, Mapping):
            return _from_mapping(x)
        # A toleration has these fields too, and an operator.
        if hasattr(x, "key") and hasattr(x, "effect") and not hasattr(x, "operator"):
            return _from_mapping({name: getattr(x, name, None) for name in _FIELDS})
        remedy = 'Give a Taint, "key=value:Effect" or a mapping.'
        if hasattr(x, "taints"):
            remedy = "Give its .taints."
        raise TolerationsError(f"{show(x)} is not a taint. {remedy}")

    def into(self, cls: type[T]) -> T:
        """This taint as another library's class, for a field that refuses a `dict`.

        Args:
            cls: A class from `cdk8s import`, such as Karpenter's `NodePoolSpecTemplateSpecTaints`.
                Where it wants an enum, it gets that enum's member.
        """
        return build(cls, self)

    @property
    def key(self) -> str:
        """What a toleration's key has to match."""
        key: str = self["key"]
        return key

    @property
    def value(self) -> str | None:
        """What an Equal toleration's value has to match. Unset means the empty string."""
        return self.get("value")

    @property
    def effect(self) -> TaintEffect:
        """What happens to a pod that does not tolerate it."""
        return TaintEffect(self["effect"])

    def __str__(self) -> str:
        return f"{self.key}{'=' + self.value if self.value else ''}:{self['effect']}"

    def __repr__(self) -> str:
        fields = (f"{name}={self[name]!r}" for name in _FIELDS if name in self)
        return f"Taint({', '.join(fields)})"

    # dict's would blend two taints into one.
    __or__ = __ror__ = FrozenDict._refuse  # type: ignore[assignment]


def _from_mapping(given: Mapping[str, object]) -> Taint:
    fields = dict(given)
    if "time_added" in fields:  # as the Kubernetes client's to_dict() spells it
        fields["timeAdded"] = fields.pop("time_added")
    if isinstance(effect := fields.get("effect"), str):
        fields["effect"] = TaintEffect.__members__.get(effect, effect)
    return Taint.from_json(fields)


def _check_time(given: object) -> None:
    if given is None or isinstance(given, datetime):  # PyYAML reads an unquoted time as a datetime
        return
    if isinstance(given, str) and (match := _TIME.fullmatch(given)):
        year = 2000 + int(match["year"]) % 400  # the same leap days, and Python has no year 0
        with suppress(ValueError):
            datetime.strptime(f"{year}{match['rest']}", "%Y-%m-%dT%H:%M:%S")
            return
    raise TolerationsError(
        f'timeAdded={show(given)} is not a time. Write it as "2026-01-31T12:00:00Z", or drop it.'
    )
