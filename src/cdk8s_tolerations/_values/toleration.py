"""A toleration, a named list of them, and how long they keep a pod on a tainted node."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from copy import deepcopy
from enum import Enum
from typing import Any, NoReturn, TypeAlias, cast

from .enums import TaintEffect, TolerationOperator
from .errors import TolerationsError, listed, show
from .fields import (
    KEYWORDS,
    DurationLike,
    TolerationJson,
    check_field,
    check_toleration,
    fields_of,
    to_seconds,
)
from .frozen import FrozenDict, FrozenList
from .items import (
    OneToleration,
    PoolLike,
    QueryFields,
    T,
    TolerationLike,
    build,
    flatten,
    single_tolerations,
)
from .normalized import (
    WIRE_FIELDS,
    NormalizedToleration,
    check_combination,
    read_toleration,
    seconds_to_eviction,
)
from .requirement import Requirements
from .selectors import (
    REQUIRED,
    any_of,
    as_expression,
    as_labels,
    from_labels,
    is_selector,
    read_selector,
    selector_text,
)
from .syntax import check_name, check_text, split_taint
from .taint import Taint, TaintLike

_NO_MERGING = '"|" joins tolerations into a Preset. To change a field, use to_builder().'


class Toleration(FrozenDict[Any]):
    """Lets a pod onto nodes with a matching taint: a read-only `dict` in Kubernetes' wire form.

    It cannot be built invalid, and it goes unconverted wherever a toleration is expected.

    Args:
        key: The taint key to match. Unset, with Exists, matches every key.
        operator: Equal, Exists, Gt or Lt. Unset means Equal.
        value: The value that the taint's is compared with.
        effect: NoSchedule, PreferNoSchedule or NoExecute. Unset matches every effect.
        toleration_seconds: How long the pod stays once a NoExecute taint appears: whole seconds,
            a `timedelta` or a `cdk8s.Duration`. Unset means for ever.

    >>> Toleration(key="dedicated", value="db").tolerates("dedicated=db:NoSchedule")
    True
    """

    def __init__(
        self,
        *,
        key: str | None = None,
        operator: TolerationOperator | str | Enum | None = None,
        value: str | None = None,
        effect: TaintEffect | str | Enum | None = None,
        toleration_seconds: DurationLike | None = None,
    ) -> None:
        given = (key, operator, value, effect, toleration_seconds)
        super().__init__(check_toleration(dict(zip(WIRE_FIELDS, given, strict=True))))

    class Builder:
        """Each setter checks its field, or unsets it with `None`, and returns this builder."""

        def __init__(self) -> None:
            self._fields: dict[str, Any] = {}

        def key(self, key: str | None) -> Toleration.Builder:
            """Match taints with this `key`."""
            return self._set("key", key)

        def operator(self, operator: TolerationOperator | str | Enum | None) -> Toleration.Builder:
            """Compare values by this `operator`: Equal, Exists, Gt or Lt."""
            return self._set("operator", operator)

        def value(self, value: str | None) -> Toleration.Builder:
            """Compare the taint's value with this `value`."""
            return self._set("value", value)

        def effect(self, effect: TaintEffect | str | Enum | None) -> Toleration.Builder:
            """Match only this `effect`: NoSchedule, PreferNoSchedule or NoExecute."""
            return self._set("effect", effect)

        def toleration_seconds(self, toleration_seconds: DurationLike | None) -> Toleration.Builder:
            """Stay for `toleration_seconds` once a NoExecute taint appears, and no longer."""
            return self._set("tolerationSeconds", toleration_seconds)

        def build(self) -> Toleration:
            """Check the fields together, and return a value that later calls do not change."""
            return from_fields(self._fields)

        def __copy__(self) -> Toleration.Builder:
            return deepcopy(self)

        def _set(self, field: str, given: object) -> Toleration.Builder:
            self._fields[field] = check_field(field, given)
            return self

    @staticmethod
    def builder() -> Toleration.Builder:
        """A builder with no field set.

        >>> Toleration.builder().key("spot").operator("Exists").build()
        Toleration(key='spot', operator='Exists')
        """
        return Toleration.Builder()

    def to_builder(self) -> Toleration.Builder:
        """A builder that starts from this value's fields."""
        builder = Toleration.Builder()
        builder._fields.update(self)
        return builder

    @staticmethod
    def is_(
        key: str,
        value: str,
        *,
        effect: TaintEffect | str | Enum | None = None,
        evict_after: DurationLike | None = None,
    ) -> Toleration:
        """Tolerate the taint with this key and value.

        Args:
            key: The taint's key.
            value: The taint's value.
            effect: The one effect to tolerate. Unset means every effect.
            evict_after: How long the pod stays, with effect NoExecute. Unset means for ever.
        """
        return _query(key, "Equal", value, effect, evict_after)

    @staticmethod
    def exists(
        key: str,
        *,
        effect: TaintEffect | str | Enum | None = None,
        evict_after: DurationLike | None = None,
    ) -> Toleration:
        """Tolerate this key whatever its value.

        Args:
            key: The taint's key.
            effect: The one effect to tolerate. Unset means every effect.
            evict_after: How long the pod stays, with effect NoExecute. Unset means for ever.
        """
        return _query(key, "Exists", None, effect, evict_after)

    @staticmethod
    def any(*, effect: TaintEffect | str | Enum | None = None) -> Toleration:
        """Tolerate every taint, or every taint with one `effect`."""
        return Toleration(operator="Exists", effect=effect)

    @staticmethod
    def parse(text: str) -> Toleration:
        """Read kubectl's taint syntax.

        Args:
            text: `key=value:Effect` is Equal, `key:Effect` is Exists. `:Effect` is optional.
        """
        key, value, effect = split_taint(text)
        return _query(key, "Exists" if value is None else "Equal", value or None, effect, None)

    @staticmethod
    def from_json(mapping: Mapping[str, object]) -> Toleration:
        """Read the wire form, as strictly as the API server. `null` and `""` mean unset.

        Args:
            mapping: One item of a pod's `tolerations`.
        """
        fields = zip(WIRE_FIELDS, read_toleration(mapping), strict=True)
        return from_fields({field: value for field, value in fields if value != ""})

    def to_json(self) -> TolerationJson:
        """The wire form, as a plain `dict`."""
        return cast("TolerationJson", dict(self))

    @staticmethod
    def of(x: OneToleration) -> Toleration:
        """Any one toleration.

        Args:
            x: A `Toleration`, a `Taint`, text, a mapping, or another library's class for it.

        >>> Toleration.of("nvidia.com/gpu:NoSchedule")
        Toleration(key='nvidia.com/gpu', operator='Exists', effect='NoSchedule')
        """
        if isinstance(x, Toleration):
            return x
        if isinstance(x, str | Taint):
            return Toleration.parse(str(x) if isinstance(x, Taint) else x)
        if isinstance(x, Toleration.Builder):
            raise TolerationsError("A builder is not yet a toleration. End it with .build().")
        return from_fields(x if isinstance(x, QueryFields) else fields_of(x))

    def into(self, cls: type[T]) -> T:
        """This toleration as another library's class, for a field that refuses a `dict`.

        Args:
            cls: A class from `cdk8s import`. Where it wants an enum, it gets that enum's member.
        """
        return build(cls, self)

    @property
    def key(self) -> str | None:
        """The taint key to match. Unset matches every key."""
        return self.get("key")

    @property
    def operator(self) -> TolerationOperator | None:
        """How values are compared. Unset means Equal."""
        return TolerationOperator(self["operator"]) if "operator" in self else None

    @property
    def value(self) -> str | None:
        """The value that the taint's is compared with. Unset means the empty string."""
        return self.get("value")

    @property
    def effect(self) -> TaintEffect | None:
        """The taint effect to match. Unset matches every effect."""
        return TaintEffect(self["effect"]) if "effect" in self else None

    @property
    def toleration_seconds(self) -> int | None:
        """How long the pod stays once a NoExecute taint appears. Unset means for ever."""
        return self.get("tolerationSeconds")

    def tolerates(self, taint: TaintLike) -> bool:
        """Whether this matches `taint`, by Kubernetes' own rule."""
        return NormalizedToleration.of(self).tolerates(Taint.of(taint))

    def covers(self, other: OneToleration) -> bool:
        """Whether this matches every taint that `other` does, seconds aside."""
        return NormalizedToleration.of(self).covers(NormalizedToleration.of(Toleration.of(other)))

    def __or__(self, other: TolerationLike) -> Preset:  # type: ignore[override]
        if isinstance(other, Mapping) and not isinstance(other, Toleration):
            raise TypeError(_NO_MERGING)
        return _join(self, other)

    __ior__ = __or__  # type: ignore[assignment]

    def __ror__(self, other: object) -> NoReturn:
        raise TypeError(_NO_MERGING)

    def __repr__(self) -> str:
        names = zip(KEYWORDS, WIRE_FIELDS, strict=True)
        fields = (f"{keyword}={self[field]!r}" for keyword, field in names if field in self)
        return f"Toleration({', '.join(fields)})"


class Preset(FrozenList[Toleration]):
    """A named, read-only `list` of tolerations, which may also know the nodes that they are for.

    One with nodes goes wherever a pool does, as in `Scheduling.pin`. It is equal as a list is.

    `a | b` joins presets and tolerations into a new preset.

    Args:
        name: What messages call it.
        *items: Anything that `Scheduling.tolerate` takes.
        nodes: A pool, a preset that has nodes, a mapping of labels, kubectl's selector text, or a
            list of those, of which any will do. A pool or a preset brings its tolerations. By
            default, the nodes of the one item that has any; with several such items, none.
        description: Which nodes it is for.
        source: Where their taints are documented.

    >>> batch = Preset("batch", "dedicated=batch:NoSchedule")
    >>> [toleration.key for toleration in batch | presets.NVIDIA_GPU]
    ['dedicated', 'nvidia.com/gpu']
    >>> Preset("training", presets.NVIDIA_GPU, nodes={"gpu": ["l4", "a100"]}).nodes
    ('gpu in (l4,a100)',)
    """

    _name: str
    _description: str
    _source: str
    _choices: Mapping[tuple[Requirements, ...], str]
    """Each set of nodes that it was given, with the name of what gave it."""

    def __init__(
        self,
        name: str,
        *items: TolerationLike,
        nodes: NodesLike | Sequence[NodesLike] | None = None,
        description: str = "",
        source: str = "",
    ) -> None:
        name, parts = check_name(name), list(flatten(items, Preset))
        choices = {terms: owner for part in parts for terms, owner in _choices_in(part).items()}
        if nodes is not None:
            alternatives = list(flatten(nodes, Preset))
            terms = dict.fromkeys(term for one in alternatives for term in terms_of(one, "nodes"))
            if not terms:
                raise TolerationsError("nodes is empty. Give a pool or labels, or leave it out.")
            choices = {tuple(terms): name}
            parts += (one for one in alternatives if not is_selector(one))
        kept: dict[object, Toleration] = {}
        for toleration in map(Toleration.of, single_tolerations(parts)):
            first = kept.setdefault(NormalizedToleration.of(toleration).identity, toleration)
            if first.toleration_seconds != toleration.toleration_seconds:
                raise TolerationsError(
                    f"{first!r} and {toleration!r} differ only in toleration_seconds, "
                    "and Kubernetes would heed only the first. Keep one."
                )
        super().__init__(list(kept.values()))
        self._set(
            _name=name,
            _choices=choices,
            _description=check_text(description, "description"),
            _source=check_text(source, "source"),
        )

    @property
    def name(self) -> str:
        """What messages call it."""
        return self._name

    @property
    def description(self) -> str:
        """Which nodes it is for."""
        return self._description

    @property
    def source(self) -> str:
        """Where their taints are documented."""
        return self._source

    @property
    def nodes(self) -> tuple[str, ...]:
        """Selector texts, of which a node has to meet one. Empty if it has no nodes."""
        return tuple(map(selector_text, terms_of(self))) if len(self._choices) == 1 else ()

    def pod_fields(self) -> dict[str, Any]:
        """What `pin` would write, as plain data for Helm values and pod templates.

        That is its `tolerations` and a `nodeSelector`, or an `affinity` where no selector will do.

        >>> presets.KARPENTER_SPOT.pod_fields()
        {'nodeSelector': {'karpenter.sh/capacity-type': 'spot'}}
        """
        fields: dict[str, Any] = {}
        if self.nodes and (labels := as_labels(terms_of(self))):
            fields["nodeSelector"] = dict(sorted(labels.items()))
        elif self.nodes:
            terms = [
                {"matchExpressions": list(map(as_expression, term))}
                for term in any_of(terms_of(self))
            ]
            fields["affinity"] = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}
        return fields | ({"tolerations": self.to_json()} if self else {})

    def to_json(self) -> list[TolerationJson]:
        """The wire form, as a plain `list` of plain `dict`s."""
        return [toleration.to_json() for toleration in self]

    def __or__(self, other: TolerationLike) -> Preset:
        return _join(self, other)

    def __ror__(self, other: TolerationLike) -> Preset:
        return _join(other, self)

    # As with a tuple, `+=` rebinds the name and leaves the shared value alone.
    __iadd__ = __or__  # type: ignore[assignment]

    def __repr__(self) -> str:
        notes = {"nodes": self.nodes, "description": self.description, "source": self.source}
        keywords = [f"{keyword}={text!r}" for keyword, text in notes.items() if text]
        return f"Preset({', '.join([repr(self.name), *map(repr, self), *keywords])})"


def _join(*items: TolerationLike) -> Preset:
    parts = [item if isinstance(item, Preset) else _self_named(item) for item in items]
    return Preset(" | ".join(part.name for part in parts), *parts)


def _self_named(item: TolerationLike) -> Preset:
    parts = list(flatten(item, Preset))
    tolerations = map(Toleration.of, single_tolerations(parts))
    names = [str(NormalizedToleration.of(toleration)) for toleration in tolerations]
    return Preset(" | ".join(names) or "[]", parts)


NodesLike: TypeAlias = (
    str | PoolLike | Preset | Mapping[str, str | Sequence[str] | AbstractSet[str]]
)
"""A choice of nodes: a pool, a preset that has nodes, kubectl's selector text, or a mapping of each
label to its value or to the values that will do.
"""


def terms_of(given: object, argument: str = "node") -> tuple[Requirements, ...]:
    """A `NodesLike` as terms, of which a node has to meet one."""
    if is_selector(given):
        return (read_selector(given, argument),)
    if len(choices := _choices_in(given)) == 1:
        return next(iter(choices))
    if isinstance(given, Preset):
        own = f'give it some with Preset("name", {given.name}, nodes=...), or only tolerate() it'
        way = f"Give any of {listed(list(choices.values()))}" if choices else "Give a NodePool"
        raise TolerationsError(f"The preset {given.name} has no nodes of its own. {way}, {own}.")
    if isinstance(given, PoolLike):
        raise TolerationsError(
            f"Pool {show(given.name)} has no selector, so nothing can be steered to it. "
            "Give it labels or a selector, or use tolerate(pool)."
        )
    raise TolerationsError(
        f'{argument}={show(given)} is not a choice of nodes. Give {{"label": "value"}}, selector '
        "text, a NodePool, a Preset that has nodes or, to attract() and avoid(), Node.labeled(...)."
    )


def _choices_in(item: object) -> Mapping[tuple[Requirements, ...], str]:
    if isinstance(item, Preset):
        return item._choices
    if isinstance(item, PoolLike) and item.selector:
        return {(from_labels(item.selector),): item.name}
    return {}


def from_fields(wire: Mapping[str, Any]) -> Toleration:
    return Toleration(**dict(zip(KEYWORDS, map(wire.get, WIRE_FIELDS), strict=True)))


def _query(key: str, operator: str, value: str | None, effect: Any, after: object) -> Toleration:
    if key in (None, ""):
        raise TolerationsError(
            f"key={show(key)} is empty. Give a key, or use Toleration.any() for every taint."
        )
    builder = Toleration.builder().key(key).operator(operator).value(value).effect(effect)
    if after is not None:
        builder.toleration_seconds(to_seconds(after, "evict_after"))
        check_combination(NormalizedToleration.of(builder._fields), "evict_after")
    return builder.build()


def eviction_delay(
    tolerations: Iterable[TolerationLike], taints: Iterable[TaintLike]
) -> int | None:
    """Seconds until a running pod is evicted from a node: `0` at once, `None` never.

    Args:
        tolerations: The pod's, in order: for each taint, the first that matches decides.
            Only these count; the ones that a cluster adds by itself do not.
        taints: The node's. Only NoExecute evicts.

    >>> patient = Toleration.exists("repair", effect="NoExecute", evict_after=60)
    >>> eviction_delay([patient], ["repair:NoExecute"])
    60
    >>> eviction_delay([], ["repair:NoExecute"])
    0
    """
    normalized = [
        NormalizedToleration.of(Toleration.of(item)) for item in single_tolerations(tolerations)
    ]
    return seconds_to_eviction(normalized, [Taint.of(taint) for taint in flatten(taints)])
