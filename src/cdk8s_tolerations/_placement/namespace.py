"""What a Namespace's annotations tell PodTolerationRestriction and PodNodeSelector."""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from .._manifests.resource import Resource, dig
from .._values.errors import TolerationsError
from .._values.normalized import WIRE_FIELDS, NormalizedToleration, read_toleration
from .._values.syntax import INT64, check_key, check_value
from .admission import Tolerations, contains
from .fit import Objection, Refused

DEFAULTS = "scheduler.alpha.kubernetes.io/defaultTolerations"
WHITELIST = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
NODE_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector"
# Read only where the other is absent. Source: openshift/kubernetes, OriginPodNodeEnvironment.
_ON_OPENSHIFT = "openshift.io/node-selector"

_FIELDS = {name.lower(): name for name in WIRE_FIELDS}

_Value = TypeVar("_Value")


class Namespace(NamedTuple):
    defaults: Tolerations
    invalid_defaults: Tolerations
    """The API server refuses a pod that keeps one of these."""
    whitelist: Tolerations
    """Empty allows all."""
    node_selector: Mapping[str, str]
    unreadable: tuple[str, ...]
    """The keys of annotations that the plugins cannot read either."""

    @staticmethod
    def read(resource: Resource) -> "Namespace | None":
        """`None` for one that has none of the annotations."""
        unreadable = []

        def read(key: str, parse: Callable[[str], _Value]) -> _Value | None:
            text = dig(resource.data, "metadata", "annotations", key)
            try:
                return parse(text) if text and isinstance(text, str) else None
            except (ValueError, RecursionError):
                unreadable.append(key)
                return None

        defaults, whitelist = (read(key, _tolerations) or [] for key in (DEFAULTS, WHITELIST))
        has_own = dig(resource.data, "metadata", "annotations", NODE_SELECTOR) is not None
        selector = read(NODE_SELECTOR if has_own else _ON_OPENSHIFT, _labels) or {}
        valid = list(filter(_is_valid, defaults))
        invalid = [toleration for toleration in defaults if not _is_valid(toleration)]
        namespace = Namespace(valid, invalid, whitelist, selector, tuple(unreadable))
        return namespace if any(namespace) else None

    def refusal(self, tolerations: Tolerations, *node_selectors: object) -> Refused | None:
        """The plugins look again once a RuntimeClass has added its tolerations and selector."""
        if self.unreadable:
            return Refused(Objection.ANNOTATION, self.unreadable)
        for invalid in self.invalid_defaults:
            # The merge drops it for a broader one, but of two that are alike it keeps the later.
            broader = (toleration for toleration in tolerations if contains(toleration, invalid))
            if all(contains(invalid, toleration) for toleration in broader):
                return Refused(Objection.ANNOTATION, (DEFAULTS,))
        if conflicts := [
            f"{key}={value}"
            for key, value in self.node_selector.items()
            if any(dig(selector, key) not in (None, value) for selector in node_selectors)
        ]:
            return Refused(Objection.NAMESPACE_SELECTOR, tuple(conflicts))
        beyond = [
            str(toleration)
            for toleration in (tolerations if self.whitelist else ())
            if not any(contains(allowed, toleration) for allowed in self.whitelist)
        ]
        return Refused(Objection.WHITELIST, tuple(dict.fromkeys(beyond))) if beyond else None


def _tolerations(text: str) -> Tolerations:
    # Objects stay pairs, since a field can stand twice. `int` refuses NaN and Infinity, as Go does.
    written = json.loads(text, object_pairs_hook=tuple, parse_constant=int)
    if not isinstance(written, list | None):
        raise ValueError(text)
    return [_toleration(() if item is None else item) for item in written or ()]


def _toleration(pairs: object) -> NormalizedToleration:
    """As Go decodes it: case does not matter, and nulls and unknown fields are passed over."""
    if not isinstance(pairs, tuple):
        raise ValueError(pairs)
    fields = {}
    for name, value in pairs:
        if (field := _FIELDS.get(name.lower())) and value is not None:
            is_int64 = type(value) is int and value in INT64
            if not (is_int64 if field == "tolerationSeconds" else isinstance(value, str)):
                raise ValueError(value)
            fields[field] = value
    return NormalizedToleration.of(fields)


def _is_valid(toleration: NormalizedToleration) -> bool:
    try:
        read_toleration(dict(zip(WIRE_FIELDS, toleration, strict=True)))
    except TolerationsError:
        return False
    return True


def _labels(text: str) -> dict[str, str]:
    pairs = (pair.split("=") for pair in text.split(","))
    return {check_key(key.strip()): check_value(value.strip()) for key, value in pairs}
