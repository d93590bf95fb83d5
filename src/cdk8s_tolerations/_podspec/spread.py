"""The rules by which a workload's pods keep apart from each other."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .._documents.resource import as_list, as_mapping, dig
from .._values.requirement import Requirement
from .selection import REQUIRED

SPREAD_KINDS = ("Deployment", "StatefulSet", "ReplicaSet", "argoproj.io/Rollout")
"""Those whose `spec.selector` picks a set of replicas."""

# Labels that controllers add, and that no template shows.
_FOR_EACH_REVISION = ("pod-template-hash", "controller-revision-hash")
_FOR_EACH_POD = (
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
)


class AntiAffinity(NamedTuple):
    """At most one pod for each value of a label."""

    key: str
    written: Mapping[str, Any]


class Spread(NamedTuple):
    """A topology spread constraint that the scheduler may not break."""

    key: str
    written: Mapping[str, Any]

    @property
    def max_skew(self) -> int:
        return _positive(self.written.get("maxSkew"))

    @property
    def min_domains(self) -> int:
        return _positive(self.written.get("minDomains"))

    @property
    def counts_tainted_nodes(self) -> bool:
        return self.written.get("nodeTaintsPolicy") != "Honor"

    @property
    def counts_unselected_nodes(self) -> bool:
        return self.written.get("nodeAffinityPolicy") == "Ignore"


def spread_constraint(
    key: str, selector: Mapping[str, Any], *, max_skew: int, is_required: bool, is_deployment: bool
) -> dict[str, Any]:
    keys = [*as_mapping(selector.get("matchLabels"))]
    keys += (dig(expression, "key") for expression in as_list(selector.get("matchExpressions")))
    # Old pods would skew a rollout. The API server refuses a key that the selector has too.
    is_by_revision = is_deployment and "pod-template-hash" not in keys
    return {
        "labelSelector": selector,
        **({"matchLabelKeys": ["pod-template-hash"]} if is_by_revision else {}),
        "maxSkew": max_skew,
        "nodeTaintsPolicy": "Honor",  # or a tainted node counts as a place to go
        "topologyKey": key,
        "whenUnsatisfiable": "DoNotSchedule" if is_required else "ScheduleAnyway",
    }


def hard_spreads(spec: Mapping[str, Any]) -> list[Spread]:
    return [
        Spread(key, written)
        for written in as_list(spec.get("topologySpreadConstraints"))
        if isinstance(key := dig(written, "topologyKey"), str)
        and written.get("whenUnsatisfiable") == "DoNotSchedule"
    ]


def limits_on_itself(
    spec: Mapping[str, Any], namespace: str, labels: Mapping[str, object]
) -> Iterator[AntiAffinity | Spread]:
    """Those whose selector picks the workload's own pods."""
    for term in as_list(dig(spec.get("affinity"), "podAntiAffinity", REQUIRED)):
        key = dig(term, "topologyKey")
        if not isinstance(key, str) or not _covers(term, namespace):
            continue
        if _selects(term, labels) and not _shares_a_key(term, "mismatchLabelKeys", labels):
            yield AntiAffinity(key, term)
    for spread in hard_spreads(spec):
        # Unlike anti-affinity, a spread with an empty selector counts no pod.
        written = spread.written
        if _selects(written, labels) and (
            any(written["labelSelector"].values())
            or _shares_a_key(written, "matchLabelKeys", labels)
        ):
            yield spread


def is_for_each_revision(limit: AntiAffinity | Spread) -> bool:
    """Whether a rollout's new pods pay no heed to the old ones."""
    return "pod-template-hash" in _keys(limit.written, "matchLabelKeys")


def _covers(term: Mapping[str, Any], namespace: str) -> bool:
    named, selector = as_list(term.get("namespaces")), term.get("namespaceSelector")
    is_for_all = isinstance(selector, dict) and not any(selector.values())
    return namespace in named or is_for_all or (not named and selector is None)


def _shares_a_key(term: Mapping[str, Any], field: str, labels: Mapping[str, object]) -> bool:
    """Whether the field names a label that has one value on all of the pods."""
    return any(key in labels or key in _FOR_EACH_REVISION for key in _keys(term, field))


def _selects(term: Mapping[str, Any], labels: Mapping[str, Any]) -> bool:
    selector = term.get("labelSelector")
    if not isinstance(selector, dict):
        return False
    if any(key in _FOR_EACH_POD for key in _keys(term, "matchLabelKeys")):
        return False
    wanted = selector.get("matchLabels") or {}
    if not isinstance(wanted, dict) or any(labels.get(key) != wanted[key] for key in wanted):
        return False
    for expression in as_list(selector.get("matchExpressions")):
        key, operator = dig(expression, "key"), dig(expression, "operator")
        if not isinstance(key, str) or operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
            return False
        if not Requirement(key, operator, _keys(expression, "values")).allows(labels.get(key)):
            return False
    return True


def _keys(owner: Mapping[str, Any], field: str) -> tuple[str, ...]:
    return tuple(text for text in as_list(owner.get(field)) if isinstance(text, str))


def _positive(value: object) -> int:
    return value if type(value) is int and value > 0 else 1
