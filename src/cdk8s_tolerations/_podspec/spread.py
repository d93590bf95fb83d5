"""The rules by which a workload's pods keep apart from each other."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .._manifests.resource import as_list, as_mapping, dig
from .._values.requirement import LABEL_OPERATORS, Requirement
from .._values.selectors import PREFERRED, REQUIRED

ROLLOUT = "argoproj.io/Rollout"
SPREAD_KINDS = ("Deployment", "StatefulSet", "ReplicaSet", ROLLOUT)
"""Those whose `spec.selector` picks a set of replicas."""

# Labels that controllers add, and that no template shows.
_FOR_EACH_REVISION = ("pod-template-hash", "controller-revision-hash", "rollouts-pod-template-hash")
_FOR_EACH_JOB = (
    *("job-name", "batch.kubernetes.io/job-name"),
    *("controller-uid", "batch.kubernetes.io/controller-uid"),
)
_FOR_EACH_POD = (
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
)


class AntiAffinity(NamedTuple):
    """At most one pod for each value of a label."""

    key: str
    written: Mapping[str, Any]
    is_hard: bool


class Spread(NamedTuple):
    """A topology spread constraint."""

    key: str
    written: Mapping[str, Any]

    @property
    def is_hard(self) -> bool:
        return self.written.get("whenUnsatisfiable") == "DoNotSchedule"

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


def spreads(spec: Mapping[str, Any]) -> list[Spread]:
    return [
        Spread(key, written)
        for written in as_list(spec.get("topologySpreadConstraints"))
        if isinstance(key := dig(written, "topologyKey"), str)
    ]


def hard_spreads(spec: Mapping[str, Any]) -> list[Spread]:
    return [spread for spread in spreads(spec) if spread.is_hard]


def anti_affinities(spec: Mapping[str, Any], namespace: str) -> list[AntiAffinity]:
    """The required and the preferred terms that can apply to the workload's own pods."""
    if not (anti_affinity := dig(spec.get("affinity"), "podAntiAffinity")):
        return []
    preferred = (dig(one, "podAffinityTerm") for one in as_list(dig(anti_affinity, PREFERRED)))
    terms = [(term, True) for term in as_list(dig(anti_affinity, REQUIRED))]
    terms += ((term, False) for term in preferred)
    return [
        AntiAffinity(key, term, is_hard)
        for term, is_hard in terms
        if isinstance(key := dig(term, "topologyKey"), str) and _covers(term, namespace)
    ]


def limits_on_itself(
    spec: Mapping[str, Any], namespace: str, labels: Mapping[str, object]
) -> Iterator[AntiAffinity | Spread]:
    """The hard ones whose selector picks the workload's own pods."""
    limits: list[AntiAffinity | Spread] = [*anti_affinities(spec, namespace), *spreads(spec)]
    for limit in limits:
        is_for_each_pod = any(
            key in _FOR_EACH_POD for key in _keys(limit.written, "matchLabelKeys")
        )
        is_for_others = _shares_a_key(limit.written, "mismatchLabelKeys", labels)
        if limit.is_hard and picks(limit, labels) and not is_for_each_pod and not is_for_others:
            yield limit


def picks(limit: AntiAffinity | Spread, labels: Mapping[str, Any]) -> bool:
    """Whether its selector picks pods with these labels."""
    if labels and limit.written.get("labelSelector") == {"matchLabels": labels}:
        return True  # the usual case, and quick to tell
    wanted = pod_requirements(limit.written)
    if wanted is None or not all(one.allows(labels.get(one.key)) for one in wanted):
        return False
    # Unlike anti-affinity, a spread with an empty selector counts no pod.
    is_narrowed = bool(wanted) or _shares_a_key(limit.written, "matchLabelKeys", labels)
    return is_narrowed or isinstance(limit, AntiAffinity)


def matches_pods(
    term: Mapping[str, Any], labels: Mapping[str, Any], namespace: str, own_namespace: str
) -> bool:
    """Whether a pod affinity term, in `own_namespace`, may match pods with these labels."""
    wanted = pod_requirements(term)
    if wanted is None or not all(one.allows(labels.get(one.key)) for one in wanted):
        return False
    named = as_list(term.get("namespaces")) or [own_namespace]
    return namespace in named or term.get("namespaceSelector") is not None


def pod_requirements(term: Mapping[str, Any]) -> list[Requirement] | None:
    """What its selector asks of a pod's labels. `None` without a valid one: it picks no pod."""
    if not isinstance(selector := term.get("labelSelector"), dict):
        return None
    labels = as_mapping(selector.get("matchLabels"))
    expressions = [as_mapping(one) for one in as_list(selector.get("matchExpressions"))]
    if any(one.get("operator") not in LABEL_OPERATORS for one in expressions):
        return None
    return [Requirement(key, "In", (str(value or ""),)) for key, value in labels.items()] + [
        Requirement(str(one.get("key")), one["operator"], _keys(one, "values"))
        for one in expressions
    ]


def is_from_a_controller(key: str) -> bool:
    return key in (*_FOR_EACH_REVISION, *_FOR_EACH_POD, *_FOR_EACH_JOB)


def is_for_each_revision(limit: AntiAffinity | Spread) -> bool:
    """Whether a rollout's new pods pay no heed to the old ones."""
    return "pod-template-hash" in _keys(limit.written, "matchLabelKeys")


def _covers(term: Mapping[str, Any], namespace: str) -> bool:
    named, selector = as_list(term.get("namespaces")), term.get("namespaceSelector")
    is_for_all = isinstance(selector, dict) and not any(selector.values())
    return namespace in named or is_for_all or (not named and selector is None)


def _shares_a_key(term: Mapping[str, Any], field: str, labels: Mapping[str, object]) -> bool:
    """Whether the field names a label that has one value on all of the pods."""
    return any(key in labels or is_from_a_controller(key) for key in _keys(term, field))


def _keys(owner: Mapping[str, Any], field: str) -> tuple[str, ...]:
    return tuple(text for text in as_list(owner.get(field)) if isinstance(text, str))


def _positive(value: object) -> int:
    return value if type(value) is int and value > 0 else 1
