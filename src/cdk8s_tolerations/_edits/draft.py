"""What some calls would do to one object, before any of it is final."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .._documents.resource import Location
from .calls import Call
from .diagnostics import Shortfall


class Refusal(NamedTuple):
    """Why some calls cannot be carried out."""

    calls: tuple[Call, ...]
    location: Location
    message: str
    only_warns: bool = False


@dataclass
class Draft:
    fields: dict[Location, object] = field(default_factory=dict)
    """The values to set, each by its location in the object. `None` removes one."""
    refusals: list[Refusal] = field(default_factory=list)
    shortfalls: list[tuple[Call, Shortfall, str]] = field(default_factory=list)
    revokers: list[Call] = field(default_factory=list)

    def refuse(
        self, *calls: Call, at: Location = (), because: str, only_warns: bool = False
    ) -> None:
        self.refusals.append(Refusal(calls, at, because, only_warns))

    def fall_short(self, call: Call, how: Shortfall, detail: str = "") -> None:
        self.shortfalls.append((call, how, detail))
