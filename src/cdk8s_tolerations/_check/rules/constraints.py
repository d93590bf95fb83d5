"""The rule on spreads and affinities that the API server takes, and that do nothing."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..._manifests.resource import as_mapping, dig
from ..._placement.selecting import cancelled_exclusions, no_listed_node_has
from ..._podspec.spread import (
    SPREAD_KINDS,
    AntiAffinity,
    Spread,
    anti_affinities,
    is_from_a_controller,
    picks,
    pod_requirements,
    spreads,
)
from ..._values.requirement import Requirement
from ..._workloads.built_in import BUILT_IN, kind_name
from .. import fixes
from ..findings import compose
from ..note import Note
from ..spelling import is_misspelling
from ..workload import Workload


def ineffective_constraint(workload: Workload) -> Iterator[Note]:
    pod = workload.placement.pod
    yield from _cancelled(workload)
    for spread in spreads(pod.site.spec):
        if _misses_its_own(workload, spread):
            summary = f"Its spread over {spread.key} counts none of its own pods."
            yield _reselect(workload, spread, summary)
        if not spread.is_hard and no_listed_node_has(workload.placement.cluster, spread.key):
            # The scheduler scores only the nodes that have the key of every soft spread.
            summary = f"No listed node has {spread.key}, which turns off all its soft spreads."
            fix = f"drop the spread over {spread.key}, or label the nodes"
            yield Note(compose(summary, fix=fix), about=[("no node", spread.key)])
    for term in anti_affinities(pod.site.spec, pod.namespace):
        wanted = pod_requirements(term)
        if _misses_its_own(workload, term) and (wanted is None or _names_it(wanted, workload)):
            summary = f"Its anti-affinity by {term.key} matches no pod here, not even its own."
            yield _reselect(workload, term, summary)._replace(unless_a_pod_has=wanted or ())


def _cancelled(workload: Workload) -> Iterator[Note]:
    terms = workload.placement.pod.selection.terms
    if len(terms) > 1 and (cancelled := cancelled_exclusions(workload.placement.cluster, terms)):
        texts = [" and ".join(str(one.requirement) for one in term) for term in cancelled]
        summary = "A node need meet only one term of its affinity, so these keep it off no node."
        fix = "put them in one term"
        if fixes.takes_calls(workload):
            fix += ", as a separate avoid() for each label does"
        yield Note(compose(summary, [("term", text) for text in texts], fix=fix), about=texts)


def _misses_its_own(workload: Workload, limit: AntiAffinity | Spread) -> bool:
    site, kind = workload.placement.pod.site, kind_name(workload.resource.group_kind)
    # An operator adds labels, and a patch leaves out those that a set of replicas must have.
    are_labels_known = site.labels if kind in SPREAD_KINDS else kind in BUILT_IN
    if not are_labels_known or not site.spec.get("containers") or picks(limit, site.labels):
        return False
    return not any(is_from_a_controller(one.key) for one in pod_requirements(limit) or ())


def _names_it(wanted: list[Requirement], workload: Workload) -> bool:
    """Whether a selector asks only for the workload's own words, under keys of no operator."""
    labels = workload.placement.pod.site.labels
    words = [workload.resource.name or "", *map(str, labels.values())]
    return all(
        any(value == word or is_misspelling(value, word) for value in values for word in words)
        and (key.rpartition("/")[0] in ("", "app.kubernetes.io") or key in labels)
        for key, operator, values in wanted
        if operator == "In"
    ) and all(one.operator == "In" or one.allows(labels.get(one.key)) for one in wanted)


def _reselect(workload: Workload, limit: AntiAffinity | Spread, summary: str) -> Note:
    labels: Mapping[str, Any] = workload.placement.pod.site.labels
    wanted = " and ".join(map(str, pod_requirements(limit) or ()))
    rows = [
        ("selector", f"wants {wanted}" if wanted else "is missing or empty"),
        ("its pods", f"have {', '.join(f'{key}={labels[key]}' for key in labels) or 'no label'}"),
    ]
    selector = as_mapping(dig(workload.resource.data, "spec", "selector", "matchLabels")) or labels
    fix = f"set that labelSelector to {fixes.flow({'matchLabels': selector})}"
    message = compose(summary, rows, fix=fix if selector else "label its pods, and select those")
    return Note(message, about=[(type(limit).__name__, limit.key)])
