"""A toleration, a named list of them, and how long they keep a pod on a tainted node."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import deepcopy
from enum import Enum
from typing import Any, NoReturn, cast

from .enums import TaintEffect, TolerationOperator
from .errors import TolerationsError, show
from .fields import (
    KEYWORDS,
    Duration,
    TolerationJson,
    check_field,
    check_toleration,
    fields_of,
    to_seconds,
)
from .frozen import FrozenDict, FrozenList
from .items import (
    Foreign,
    OneToleration,
    QueryFields,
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
        toleration_seconds: Duration | None = None,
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

        def toleration_seconds(self, toleration_seconds: Duration | None) -> Toleration.Builder:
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
        evict_after: Duration | None = None,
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
        evict_after: Duration | None = None,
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

    def into(self, cls: type[Foreign]) -> Foreign:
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
    """A named, read-only `list` of tolerations, in order and without repeats.

    `a | b` joins presets and tolerations into a new preset.

    Args:
        name: What messages call it.
        *items: Anything that `Scheduling.tolerate` takes.
        description: Which nodes it is for.
        source: Where their taints are documented.

    >>> batch = Preset("batch", "dedicated=batch:NoSchedule")
    >>> [toleration.key for toleration in batch | presets.NVIDIA_GPU]
    ['dedicated', 'nvidia.com/gpu']
    """

    _name: str
    _description: str
    _source: str

    def __init__(
        self, name: str, *items: TolerationLike, description: str = "", source: str = ""
    ) -> None:
        name = check_name(name)
        kept: dict[object, Toleration] = {}
        for toleration in map(Toleration.of, single_tolerations(items)):
            first = kept.setdefault(NormalizedToleration.of(toleration).identity, toleration)
            if first.toleration_seconds != toleration.toleration_seconds:
                raise TolerationsError(
                    f"{first!r} and {toleration!r} differ only in toleration_seconds, "
                    "and Kubernetes would heed only the first. Keep one."
                )
        super().__init__(list(kept.values()))
        self._set(
            _name=name,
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
        notes = {"description": self.description, "source": self.source}
        keywords = [f"{keyword}={text!r}" for keyword, text in notes.items() if text]
        return f"Preset({', '.join([repr(self.name), *map(repr, self), *keywords])})"


def _join(*items: TolerationLike) -> Preset:
    parts = [item if isinstance(item, Preset) else _self_named(item) for item in items]
    return Preset(" | ".join(part.name for part in parts), *parts)


def _self_named(item: TolerationLike) -> Preset:
    tolerations = [Toleration.of(part) for part in single_tolerations(item)]
    names = [str(NormalizedToleration.of(toleration)) for toleration in tolerations]
    return Preset(" | ".join(names) or "[]", tolerations)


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
