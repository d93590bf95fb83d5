"""A group of nodes, and the checks of its fields."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeAlias, get_args, overload

from .._values.errors import TolerationsError, listed, show, suggest, within
from .._values.frozen import FrozenDict, FrozenList, ReadOnly
from .._values.items import flatten
from .._values.quantity import as_counted, read_quantity
from .._values.requirement import OPERATORS, Requirement, Requirements, can_hold, label_number
from .._values.syntax import check_fields, check_key, check_name, check_text, check_value
from .._values.taint import Taint, TaintLike
from .._values.toleration import Preset
from .node import Node, NodeTemplate, Provisioner

PlatformName: TypeAlias = Literal["eks", "gke", "aks"]
"""A cloud whose additions to pods and nodes are known."""

_INCLUSIVE = {"Gte": ("Gt", -1), "Lte": ("Lt", 1)}  # Karpenter has these too


class Unread(NamedTuple):
    """What shows that a source's pools may be only a part: a Terraform address, or a file."""

    self_managed: str = ""
    karpenter: str = ""
    hidden: str = ""
    """A manifest that is named as a NodePool would be, and that the plan does not show."""
    passed_over: str = ""
    beside_workloads: bool = False


@dataclass(frozen=True)
class PoolFacts:
    """All that a pool is: the fields that it shows, and the nodes that it is judged by."""

    name: str
    taints: tuple[Taint, ...]
    labels: Mapping[str, str]
    selector: Mapping[str, str]
    platform: PlatformName | None = None
    requirements: Requirements = ()
    allocatable: Mapping[str, str | float] = field(default_factory=dict)
    max_nodes: int | None = None
    template: NodeTemplate | None = None
    nodes: tuple[Node, ...] = ()
    is_implied: bool = False
    """Whether its file only implies it, as a cluster in Auto Mode does its built-in pools."""
    file: str | None = field(default=None, compare=False)
    address: str | None = field(default=None, compare=False)
    """Terraform's, which stays when a pool is renamed."""
    cluster: str = field(default="", compare=False)
    """Its cluster's name, where Terraform gives it."""
    custom_boot: str = ""
    """What may give its nodes labels that its file does not show, such as "custom image"."""
    unread: Unread = field(default=Unread(), compare=False)

    @property
    def some_node(self) -> Node | NodeTemplate:
        return self.template or self.nodes[0]

    @property
    def provisioner(self) -> Provisioner | None:
        """That of its definition. A declared pool has none, nor has one of listed nodes alone."""
        return self.template.provisioner if self.template else None

    @property
    def members(self) -> list[Node | NodeTemplate]:
        return [self.template, *self.nodes] if self.template else [*self.nodes]

    def declared_template(self) -> NodeTemplate:
        """What the shown fields amount to."""
        return NodeTemplate(
            {**self.labels, **self.selector},
            self.taints,
            self.requirements,
            allocatable=read_allocatable(self.allocatable),
        )

    def label_facts(self) -> list[Requirement]:
        """What holds for the labels of all its nodes."""
        labels = {**self.labels, **self.selector}
        fixed = [Requirement(key, "In", (value,)) for key, value in labels.items()]
        return [*fixed, *self.requirements]


class NodePool(ReadOnly):
    """A group of nodes with the same purpose.

    Args:
        name: Unique among the pools.
        taints: What every node carries. Each is anything that `Taint.of` reads.
        labels: What every node is labelled with.
        selector: The labels that single the pool out, for `pin`. By default, all of `labels`.
        platform: The cloud that it runs on, which decides what the cluster adds to pods.
        requirements: The values that other labels may take, such as zones, as Karpenter writes
            them: `{"key": ..., "operator": "In", "values": [...]}`.
        allocatable: What one node offers, such as `{"cpu": "8"}`. What it leaves out is unknown.
        max_nodes: The most nodes that it can have. By default that is unknown.

    >>> db = NodePool("db", labels={"pool": "db"}, taints=["dedicated=db:NoSchedule"])
    >>> db.selector
    {'pool': 'db'}
    >>> db.tolerations[0]
    Toleration(key='dedicated', operator='Equal', value='db', effect='NoSchedule')
    """

    _facts: PoolFacts

    def __init__(  # noqa: PLR0913 - one for each field of the pools file
        self,
        name: str,
        *,
        taints: Iterable[TaintLike] = (),
        labels: Mapping[str, str] | None = None,
        selector: Mapping[str, str] | None = None,
        platform: PlatformName | None = None,
        requirements: Iterable[Mapping[str, object]] = (),
        allocatable: Mapping[str, str | float] | None = None,
        max_nodes: int | None = None,
    ) -> None:
        name = check_name(name)
        with within(f"pool {show(name)}"):
            checked_taints = tuple(check_taints(taints))
            labels = check_labels({} if labels is None else labels, "labels")
            selector = labels if selector is None else check_labels(selector, "selector")
            for key in sorted(selector.keys() & labels.keys()):
                if selector[key] != labels[key]:
                    raise TolerationsError(
                        f"selector wants {key}={selector[key]}, but labels has "
                        f"{key}={labels[key]}. Make them agree."
                    )
            facts = PoolFacts(
                name,
                checked_taints,
                labels,
                selector,
                check_platform(platform),
                check_requirements(requirements, {**labels, **selector}),
                {} if allocatable is None else allocatable,
                check_max_nodes(max_nodes),
            )
            template = facts.declared_template()
        self._set(_facts=replace(facts, allocatable=dict(facts.allocatable), template=template))

    @property
    def name(self) -> str:
        """What findings call the pool."""
        return self._facts.name

    @property
    def taints(self) -> list[Taint]:
        """What every node carries. A loaded pool leaves out the ephemeral ones."""
        return FrozenList(list(self._facts.taints))

    @property
    def labels(self) -> dict[str, str]:
        """What every node is labelled with."""
        return FrozenDict(dict(self._facts.labels))

    @property
    def selector(self) -> dict[str, str]:
        """The labels that single the pool out."""
        return FrozenDict(dict(self._facts.selector))

    @property
    def platform(self) -> PlatformName | None:
        """The cloud that it runs on, if that is known."""
        return self._facts.platform

    @property
    def requirements(self) -> list[dict[str, Any]]:
        """The values that other labels may take."""
        return FrozenList(
            [written_requirement(requirement) for requirement in self._facts.requirements]
        )

    @property
    def allocatable(self) -> dict[str, str | float]:
        """What one node offers. For listed nodes, the most that any of them does."""
        return FrozenDict(dict(self._facts.allocatable))

    @property
    def max_nodes(self) -> int | None:
        """The most nodes that it can have, if that is known."""
        return self._facts.max_nodes

    @property
    def tolerations(self) -> Preset:
        """What lets a pod onto this pool."""
        return Preset(self.name, self.taints, description=f"The taints of pool {self.name}.")

    def pod_fields(self) -> dict[str, Any]:
        """Its `nodeSelector` and `tolerations` as plain data, for Helm values and pod templates.

        >>> NodePool("db", labels={"pool": "db"}).pod_fields()
        {'nodeSelector': {'pool': 'db'}}
        """
        both = {"nodeSelector": dict(self.selector), "tolerations": self.tolerations.to_json()}
        return {name: value for name, value in both.items() if value}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NodePool) and self._facts == other._facts

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        facts = self._facts
        shown: dict[str, object] = {
            "taints": [str(taint) for taint in facts.taints],
            "labels": facts.labels,
            "selector": facts.selector,
        }
        optional = {
            "platform": facts.platform,
            "requirements": self.requirements or None,
            "allocatable": facts.allocatable or None,
            "max_nodes": facts.max_nodes,
            # No call makes these, so a repr that has them does not evaluate.
            "template": None if facts.template == facts.declared_template() else facts.template,
            "nodes": list(facts.nodes) or None,
        }
        shown |= {name: value for name, value in optional.items() if value is not None}
        keywords = (f"{name}={value!r}" for name, value in shown.items())
        return f"NodePool({facts.name!r}, {', '.join(keywords)})"


class Pools(list[NodePool]):
    """A list of pools, in which a name also picks one: `pools["db"]`, or `"db" in pools`."""

    @overload
    def __getitem__(self, key: SupportsIndex | str, /) -> NodePool: ...
    @overload
    def __getitem__(self, key: slice, /) -> list[NodePool]: ...
    def __getitem__(self, key: SupportsIndex | str | slice, /) -> NodePool | list[NodePool]:
        return pool_named(key, self) if isinstance(key, str) else super().__getitem__(key)

    def __contains__(self, pool_or_name: object, /) -> bool:
        return any(pool_or_name in (pool.name, pool) for pool in self)


def pool_named(given: object, pools: Iterable[NodePool]) -> NodePool:
    name = given.name if isinstance(given, NodePool) else given
    by_name = {pool.name: pool for pool in pools}
    if isinstance(name, str) and name in by_name:
        return by_name[name]
    known = f"The pools are {listed(list(map(show, by_name)))}." if by_name else "Give the pools."
    raise TolerationsError(f"There is no pool {show(name)}. {known}")


def facts_of(pool: NodePool) -> PoolFacts:
    return pool._facts


def pool_of(facts: PoolFacts) -> NodePool:
    pool = object.__new__(NodePool)
    pool._set(_facts=facts)
    return pool


def check_taints(given: object) -> list[Taint]:
    """Pass the taints of one node."""
    taints: dict[tuple[str, str], Taint] = {}
    for taint in map(Taint.of, flatten(given)):
        if first := taints.get((taint.key, taint["effect"])):
            raise TolerationsError(
                f"The taints {first} and {taint} share a key and an effect, "
                "which Kubernetes refuses. Keep one."
            )
        taints[taint.key, taint["effect"]] = taint
    return list(taints.values())


def without_repeats(taints: Iterable[Taint]) -> tuple[Taint, ...]:
    """Of the taints that share a key and an effect, keep the first."""
    kept: dict[tuple[str, str], Taint] = {}
    for taint in taints:
        kept.setdefault((taint.key, taint.effect), taint)
    return tuple(kept.values())


def check_labels(given: object, field: str) -> FrozenDict[str]:
    labels = {
        check_key(key, f"{field} key"): check_value(value, f"{field}[{show(key)}]")
        for key, value in _check_mapping(given, field).items()
    }
    return FrozenDict(labels)


def check_platform(given: object) -> PlatformName | None:
    names: tuple[PlatformName, ...] = get_args(PlatformName)
    if given is None or given in names:
        return next((name for name in names if name == given), None)
    raise TolerationsError(
        f"platform={show(given)} is not known. {suggest(given, names)} On any other, leave it out."
    )


def check_requirements(given: object, labels: Mapping[str, str]) -> Requirements:
    by_key = {key: [Requirement(key, "In", (value,))] for key, value in labels.items()}
    requirements = []
    for written in flatten(given):
        check_fields(written, ("key", "operator", "values", "minValues"), "requirement")
        requirement = read_requirement(written)
        key, operator, values = requirement
        for value in values if operator in ("In", "NotIn") else ():
            check_value(value, f"a value of {key}")
        if bool(values) == (operator in ("Exists", "DoesNotExist")):
            remedy = "Drop them" if values else "Give at least one"
            raise TolerationsError(f"{key} {operator} has values={show(list(values))}. {remedy}.")
        by_key.setdefault(key, []).append(requirement)
        requirements.append(requirement)
    for on_key in by_key.values():
        if not can_hold(on_key):
            facts = " and ".join(map(str, on_key))
            raise TolerationsError(f"No node can have {facts}. Make them agree.")
    return tuple(requirements)


def read_requirement(written: object) -> Requirement:
    fields = _check_mapping(written, "a requirement")
    key, operator = check_key(fields.get("key"), "requirement key"), fields.get("operator")
    listed = fields.get("values")
    if not isinstance(listed, list | tuple | None):
        raise TolerationsError(f"{key} has values={show(listed)}. Give a list.")
    values = tuple(check_text(value, f"a value of {key}") for value in listed or ())
    if operator not in (known := (*OPERATORS, *_INCLUSIVE)):
        remedy = suggest(operator, known)
        raise TolerationsError(f"{key} has the operator {show(operator)}. {remedy}")
    if operator in ("Gt", "Lt", *_INCLUSIVE):
        if len(values) != 1 or (bound := label_number(values[0])) is None:
            raise TolerationsError(f"{key} {operator} has {show(list(values))}. Give one integer.")
        operator, step = _INCLUSIVE.get(operator, (operator, 0))
        values = (str(bound + step),)
    return Requirement(key, str(operator), values)


def written_requirement(requirement: Requirement) -> FrozenDict[Any]:
    key, operator, values = requirement
    listed = {"values": FrozenList(list(values))} if values else {}
    return FrozenDict({"key": key, "operator": operator, **listed})


def read_allocatable(given: object) -> dict[str, int]:
    amounts = {}
    for name, quantity in _check_mapping(given, "allocatable").items():
        key = check_key(name, "allocatable key")
        amounts[key] = as_counted(name, read_quantity(quantity, f"allocatable[{show(name)}]"))
    return amounts


def check_max_nodes(given: object) -> int | None:
    if given is None or (type(given) is int and given >= 0):
        return given
    raise TolerationsError(f"max_nodes={show(given)} is not a count. Give a whole number.")


def _check_mapping(given: object, field: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise TolerationsError(f'{field}={show(given)} is not a mapping. Write {{"key": "value"}}.')
    return given
