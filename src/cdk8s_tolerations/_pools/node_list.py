"""Node objects, grouped by their provider's pool label, or else by role and taints."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from .._manifests.resource import Resource
from .._nodes.node import Node
from .._nodes.pool import PoolFacts, check_labels, check_taints, read_allocatable
from .._values.errors import TolerationsError, show, within
from .._values.quantity import format_quantity
from .._values.syntax import check_text
from .._values.taint import Taint
from . import platforms
from .platform import Reader
from .platforms.kubernetes import CORDON
from .reading import get_checked, get_lenient, within_file

_ROLE = "node-role.kubernetes.io/"

_Read = TypeVar("_Read")


class _Group(NamedTuple):
    name: str
    pool_label: str | None = None
    taints: frozenset[Taint] = frozenset()


class _NodeList:
    def __init__(self, resources: Sequence[Resource]) -> None:
        self._seen: dict[tuple[object, str], Any] = {}
        # A node that several files list is one node, as the first of them has it.
        self._origins = {resource.name: resource.origin for resource in reversed(resources)}
        self._nodes = [
            self._node(resource)
            for resource in resources
            if resource.origin == self._origins[resource.name] or not resource.name
        ]

    def pools(self) -> Iterator[PoolFacts]:
        groups: dict[_Group, list[Node]] = {}
        for node in self._nodes:
            groups.setdefault(_group(node), []).append(node)
        namesakes = Counter(group.name for group in groups)
        for group, members in groups.items():
            name = group.name
            difference = group.pool_label or ",".join(sorted(map(str, group.taints)))
            if difference and namesakes[name] > 1:
                name += f"[{difference}]"
            with within_file(self._origins.get(members[0].name)), within(f"pool {show(name)}"):
                yield self._pool(name, group, members)
            implied = (platform.implied_pool(members[0]) for platform in platforms.PLATFORMS)
            yield from filter(None, implied)

    def _pool(self, name: str, group: _Group, members: list[Node]) -> PoolFacts:
        shared = members[0].labels
        for node in members:
            if not shared.items() <= node.labels.items():
                shared = {key: shared[key] for key in shared if node.labels.get(key) == shared[key]}
        if group.pool_label:
            selector = {group.pool_label: group.name}
        else:
            selector = self._distinguishing_label(shared, len(members))
        if provisioner := platforms.autoprovisioned(members[0]):
            members = [node._replace(provisioner=provisioner) for node in members]
        # A taint that only some nodes carry is about those nodes, not about the pool.
        fewest_taints = min(map(_permanent_taints, members), key=len)
        return PoolFacts(
            name,
            tuple(fewest_taints),
            check_labels(shared, "labels"),
            selector,
            platforms.cloud_of(shared),
            allocatable=_most_allocatable(members),
            nodes=tuple(members),
        )

    def _node(self, resource: Resource) -> Node:
        try:
            return self._read_node(resource)
        except TolerationsError:  # naming the place for each of thousands of nodes would be slow
            with within_file(resource.origin), within(f"node {show(resource.name or '')}"):
                raise

    def _read_node(self, resource: Resource) -> Node:
        name = resource.name or ""
        labels = dict(get_checked(resource.data, "metadata.labels", dict))
        for key, value in labels.items():
            if not isinstance(value, str):
                check_text(value, f"labels[{show(key)}]")
        spec = get_checked(resource.data, "spec", dict)
        try:
            taints = self._once(check_taints, get_checked(resource.data, "spec.taints", list))
        except TolerationsError:
            with within(f"pool {show(_group(Node(name, labels, ())).name)}"):
                raise
        if spec.get("unschedulable") and CORDON not in taints:
            taints = [*taints, CORDON]
        allocatable = get_lenient(resource.data, "status.allocatable", dict)
        return Node(name, labels, taints, self._once(_allocatable, allocatable))

    def _once(self, read: Callable[[Any], _Read], written: object) -> _Read:
        """Thousands of nodes repeat a few lists of taints, and a few sizes."""
        if (key := (read, repr(written))) not in self._seen:
            self._seen[key] = read(written)
        result: _Read = self._seen[key]
        return result

    def _distinguishing_label(self, labels: Mapping[str, str], size: int) -> dict[str, str]:
        """A role, or else a label that someone chose, that only this group's nodes have."""
        roles = [key for key in labels if key.startswith(_ROLE)]
        for key in roles + [key for key in labels if "kubernetes.io/" not in key]:
            if self._label_counts[key, labels[key]] == size:
                return {key: labels[key]}
        return {}

    @cached_property
    def _label_counts(self) -> Counter[tuple[str, str]]:
        return Counter(label for node in self._nodes for label in node.labels.items())


def _group(node: Node) -> _Group:
    for key in platforms.POOL_LABELS:
        if node.labels.get(key):
            return _Group(node.labels[key], key)
    roles = sorted(key.removeprefix(_ROLE) for key in node.labels if key.startswith(_ROLE))
    return _Group(",".join(roles) or "nodes", taints=frozenset(_permanent_taints(node)))


def _permanent_taints(node: Node) -> list[Taint]:
    return [taint for taint in node.taints if not platforms.is_ephemeral(taint)]


def _allocatable(written: Mapping[str, object]) -> dict[str, int] | None:
    """`None` if it is empty or unreadable: no real node has such a status, so it is no error."""
    try:
        return read_allocatable(written) or None
    except ValueError:
        return None


def _most_allocatable(nodes: Sequence[Node]) -> dict[str, str]:
    most: dict[str, int] = {}
    for allocatable in {id(node.allocatable): node.allocatable for node in nodes}.values():
        for resource, amount in (allocatable or {}).items():
            most[resource] = max(amount, most.get(resource, 0))
    return {resource: format_quantity(amount) for resource, amount in most.items()}


READER = Reader(
    "kubectl get nodes",
    lambda resource: resource.group_kind == "Node",
    lambda resources: _NodeList(resources).pools(),
    spans_files=True,
)
