"""How much of each resource a pod needs from its node."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._manifests.resource import as_list, dig
from .._values.errors import TolerationsError
from .._values.quantity import as_counted, is_blank, read_quantity

Amounts = dict[str, int]


class Requests(NamedTuple):
    amounts: Amounts
    """Every resource that it names, even with 0."""
    is_best_effort: bool
    unreadable: list[str]
    """Why some quantities are not counted."""


def pod_requests(spec: Mapping[str, Any], overhead: object = None) -> Requests:
    """Return max(containers + sidecars, the peak during init) + overhead."""
    reader = _Reader()
    sidecars: Amounts = {}
    peak: Amounts = {}
    for container in as_list(spec.get("initContainers")):
        with_sidecars = _sum(sidecars, reader.requests(container))
        peak = _most(peak, with_sidecars)
        if dig(container, "restartPolicy") == "Always":
            sidecars = with_sidecars
    running = sidecars
    for container in as_list(spec.get("containers")):
        running = _sum(running, reader.requests(container))
    amounts = _most(running, peak) if peak else running
    is_best_effort = reader.is_best_effort
    if (own := spec.get("resources")) is not None:
        limits, requests = reader.read(own, "limits"), reader.read(own, "requests")
        # The pod's own request stands for its containers'. Its limit does if they ask none, and
        # for huge pages, which cannot be overcommitted.
        huge_pages = {name: limits[name] for name in limits if name.startswith("hugepages-")}
        amounts = limits | amounts | huge_pages | requests
        # Only the pod's own fields count now, and its requests are filled in only beside limits.
        is_best_effort = not _raises_qos(limits) and not _raises_qos(
            amounts if limits else requests
        )
    if overhead:
        amounts = _sum(amounts, reader.read(overhead, "podFixed"))
    counted = {resource: as_counted(resource, amount) for resource, amount in amounts.items()}
    return Requests(counted, is_best_effort, reader.unreadable)


class _Reader:
    def __init__(self) -> None:
        self.is_best_effort = True
        self.unreadable: list[str] = []

    def requests(self, container: object) -> Amounts:
        """A missing request is the limit."""
        resources = dig(container, "resources")
        if not resources:
            return {}
        return self.read(resources, "limits") | self.read(resources, "requests")

    def read(self, owner: object, section: str) -> Amounts:
        amounts: Amounts = {}
        if not isinstance(written := dig(owner, section), dict):
            return amounts
        for resource, quantity in written.items():
            try:
                amounts[resource] = read_quantity(quantity, resource)
            except TolerationsError as error:
                if not is_blank(quantity):
                    self.unreadable.append(f"In {section}, {error}")
                amounts[resource] = 0
        if _raises_qos(amounts):
            self.is_best_effort = False
        return amounts


def _raises_qos(amounts: Amounts) -> bool:
    return bool(amounts.get("cpu") or amounts.get("memory"))


def _sum(one: Amounts, other: Amounts) -> Amounts:
    if not one:
        return other
    return one | {name: amount + one.get(name, 0) for name, amount in other.items()}


def _most(one: Amounts, other: Amounts) -> Amounts:
    return one | {name: max(amount, one.get(name, 0)) for name, amount in other.items()}
