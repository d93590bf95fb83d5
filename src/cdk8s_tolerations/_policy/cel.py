"""A policy's calls in CEL. Someone will review this text, so it says only what the calls need.

All goes into one JSON patch: each mutation converts the whole pod, an apply configuration cannot
add to an atomic list, and an empty parent is dropped between two mutations. Values are maps and
never `Object{}` literals, which panic the API server inside a list up to 1.36.
"""

import json
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from .._nodes.labels import SYSTEM_LABELS
from .._nodes.pool import NodePool
from .._podspec.merge import DEFAULTS, Wanted, merge
from .._podspec.selection import preferring
from .._scheduling.calls import Call, Pin, Prefer, Tolerate
from .._values.normalized import NormalizedToleration
from .._values.selectors import PREFERRED, REQUIRED, as_expression

_WIDTH = 72
_AFFINITY = "/spec/affinity/nodeAffinity"
_IS_STEERED = """\
!has(object.spec.nodeName) &&
!object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == "DaemonSet")"""
_MISSING = """\
variables.wanted.filter(w, !variables.{own}.exists(t,
  (!has(t.key) || t.?key == w.?key) &&
  (!has(t.effect) || t.?effect == w.?effect) &&
  (t.?operator.orValue("") == "Exists" ||
    w.?operator.orValue("") != "Exists" &&
    t.?value.orValue("") == w.?value.orValue(""))))"""
_IS_OWN = """\
variables.present.map(t,
  t.?tolerationSeconds.orValue(0) != 300 ||
  t.?operator.orValue("") != "Exists" ||
  !(t.?key.orValue("") in
    {keys}))"""
_SELECTED = """\
{keys}.filter(k,
  k in object.spec.?nodeSelector.orValue({{}}) ||
  variables.terms.exists(t,
    t.?matchExpressions.orValue([]).exists(e, e.key == k)))"""
_IS_FREE = """\
!variables.selected.exists(s,
  s.replace("beta.", "") == {key}.replace("beta.", ""))"""
_IS_NEW = "variables.steered && !(p in variables.preferred)"
_BASES = """\
size(variables.terms) == 0 ? [{}] :
variables.terms.filter(t, size(t) > 0)"""
_NARROWED = """\
variables.bases.map(t, {{
  "matchFields": dyn(t.?matchFields.orValue([])),
  "matchExpressions":
    dyn(t.?matchExpressions.orValue([]) + variables.pin[{index}])}})"""


class Program:
    """The `variables` of a policy, and the expression of its one mutation."""

    def __init__(self, calls: Sequence[Call], *, is_for_templates: bool) -> None:
        self.variables: dict[str, str] = {}
        self._patches: list[str] = []
        for_all = _tolerations(call for call in calls if isinstance(call, Tolerate))
        if is_for_templates:
            self._tolerate("spec.template.spec", _literal(for_all), default_keys=[])
            return
        pin = next((call for call in calls if isinstance(call, Pin)), None)
        prefers = [call for call in calls if isinstance(call, Prefer)]
        if pin or prefers:
            self.variables["steered"] = _IS_STEERED
        if everything := _tolerations(calls):
            self._tolerate("spec", _wanted(everything, for_all), _defaults_to_outrank(everything))
        if pin:
            self._pin(pin)
        self._steer_by_affinity(pin if pin and not pin.selector else None, prefers)

    @property
    def expression(self) -> str:
        return " +\n".join(self._patches)

    def _tolerate(self, spec: str, wanted: str, default_keys: list[str]) -> None:
        path = f"/{spec.replace('.', '/')}/tolerations"
        self.variables |= {"wanted": wanted, "present": f"object.{spec}.?tolerations.orValue([])"}
        add = _each("missing.map(t,", json.dumps(f"{path}/-"), "t")
        if default_keys:  # the first match times an eviction, so ours go before the defaults
            self.variables |= {
                "isOwn": _IS_OWN.format(keys=_literal(default_keys)),
                "own": "variables.present.transformList(i, t, variables.isOwn[i], t)",
                "start": "(variables.isOwn + [false]).indexOf(false)",
            }
            add = _each(
                "missing.transformList(i, t,", f'"{path}/" + string(variables.start + i)', "t"
            )
        self.variables["missing"] = _MISSING.format(own="own" if default_keys else "present")
        self._patches += [_if("size(variables.present) == 0", path, "[]"), add]

    def _pin(self, pin: Pin) -> None:
        """A pod that selects on one of the labels keeps its choice.

        One that selects only an OS or an architecture keeps that label, and gets the others.
        """
        keys = sorted(pin.labels)
        choices = [key for key in keys if key not in SYSTEM_LABELS]
        named = set(map(SYSTEM_LABELS.get, keys))
        systems = [key for key, name in SYSTEM_LABELS.items() if name in named]
        self.variables |= {
            "terms": _of_node_affinity(f"{REQUIRED}\n  .?nodeSelectorTerms"),
            "selected": _SELECTED.format(keys=_literal(choices + systems)),
        }
        conditions = ["variables.steered", "size(variables.selected) == 0"]
        if systems:
            conditions[1] = f"!variables.selected.exists(k, k in {_literal(choices)})"
        if pin.selector:
            # A pool's labels keep their order, as stored policies have it.
            given = pin.pools[0].given
            wanted = _literal(given.selector if isinstance(given, NodePool) else pin.selector)
            wanted += f".transformMap(k, v, {_IS_FREE.format(key='k')}, v)" if systems else ""
            path = '"/spec/nodeSelector/" + jsonpatch.escapeKey(k)'
            self._patches += [
                _if("variables.pins && !has(object.spec.nodeSelector)", "/spec/nodeSelector", "{}"),
                _each("pin.transformList(k, v, variables.pins,", path, "v"),
            ]
        else:
            wanted = _literal([list(map(as_expression, term)) for term in pin.alternatives])
            wanted += f".map(t, t.filter(e, {_IS_FREE.format(key='e.key')}))" if systems else ""
            conditions += ["variables.pin.all(t, size(t) > 0)"] if systems else []
        self.variables |= {"pin": wanted, "pins": " &&\n".join(conditions)}

    def _steer_by_affinity(self, pin: Pin | None, prefers: Sequence[Prefer]) -> None:
        reasons, patches = [], []
        if pin:
            reasons.append("variables.pins")
            copies = (_NARROWED.format(index=index) for index in range(len(pin.alternatives)))
            empty = "variables.terms.filter(t, size(t) == 0)"  # which select no node, and stay so
            self.variables |= {"bases": _BASES, "narrowed": " +\n".join([*copies, empty])}
            value = '{"nodeSelectorTerms": variables.narrowed}'
            patches.append(_if("variables.pins", f"{_AFFINITY}/{REQUIRED}", value))
        if prefers:
            reasons.append("size(variables.preferences) > 0")
            terms = _literal(preferring([], (one for call in prefers for one in call.preferences)))
            self.variables |= {
                "preferred": _of_node_affinity(PREFERRED),
                "preferences": f"{terms}.filter(p,\n  {_IS_NEW})",
            }
            path = f"{_AFFINITY}/{PREFERRED}"
            patches.append(_if(f"{reasons[-1]} && size(variables.preferred) == 0", path, "[]"))
            patches.append(_each("preferences.map(p,", json.dumps(f"{path}/-"), "p"))
        if reasons:
            self.variables["steers"] = " || ".join(reasons)
            has_none = "!object.spec.?affinity.?nodeAffinity.hasValue()"
            self._patches += [
                _if("variables.steers && !has(object.spec.affinity)", "/spec/affinity", "{}"),
                _if(f"variables.steers && {has_none}", _AFFINITY, "{}"),
                *patches,
            ]


def _tolerations(calls: Iterable[Call]) -> list[object]:
    wanted = [Wanted(call, toleration) for call in calls for toleration in call.tolerations]
    return merge([], wanted).tolerations


def _wanted(everything: list[object], for_all: list[object]) -> str:
    """In the order of the calls. Those of a pin or a preference are only for the pods it steers."""
    lists = [
        _literal(list(run))
        if is_for_all
        else f"dyn(!variables.steered ? [] : {_literal(list(run))})"
        for is_for_all, run in groupby(everything, for_all.__contains__)
    ]
    if covered := [toleration for toleration in for_all if toleration not in everything]:
        lists.append(f"dyn(variables.steered ? [] : {_literal(covered)})")
    return " + ".join(lists)


def _defaults_to_outrank(tolerations: Iterable[Any]) -> list[str]:
    """The keys of the cluster's default tolerations, if those would hide one of these."""
    ours = list(map(NormalizedToleration.of, tolerations))
    keys = ["", *(default.key for default in DEFAULTS)]
    is_hidden = any(one.key in keys and one.effect in ("", "NoExecute") for one in ours)
    return [default.key for default in DEFAULTS if is_hidden and default not in ours]


def _of_node_affinity(field: str) -> str:
    return f"object.spec.?affinity.?nodeAffinity\n  .?{field}.orValue([])"


def _if(condition: str, path: str, value: str) -> str:
    return f"({condition} ? [{_add(json.dumps(path), value)}] : [])"


def _each(loop: str, path: str, value: str) -> str:
    return f"variables.{loop} {_add(path, value)})"


def _add(path: str, value: str) -> str:
    return f'JSONPatch{{\n  op: "add", value: {value},\n  path: {path}}}'


def _literal(value: object) -> str:
    """CEL wants one type for all that a list or a map holds. JSON's strings are CEL's too."""
    if not isinstance(value, Mapping | list):
        return json.dumps(value)
    parts = list(value.values()) if isinstance(value, Mapping) else value
    form = "dyn({})" if len(set(map(_type_of, parts))) > 1 else "{}"
    texts = [form.format(_literal(part)) for part in parts]
    if isinstance(value, Mapping):
        texts = [f"{json.dumps(key)}: {text}" for key, text in zip(value, texts, strict=True)]
    start, end = "{}" if isinstance(value, Mapping) else "[]"
    if len(line := ", ".join(texts)) <= _WIDTH and "\n" not in line:
        return start + line + end
    return "\n".join([start, textwrap.indent(",\n".join(texts), "  "), end])


def _type_of(value: object) -> object:
    if not isinstance(value, Mapping | list):
        return type(value)
    types = frozenset(map(_type_of, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, Mapping), types if len(types) <= 1 else "dyn"
