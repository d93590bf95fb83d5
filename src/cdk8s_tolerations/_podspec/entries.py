"""The scheduling fields of a pod spec, entry by entry, in the words that `explain` shows."""

from collections.abc import Iterator, Mapping
from typing import Any

from .._manifests.resource import as_list, dig
from .._values.normalized import NormalizedToleration
from .._values.selectors import PREFERRED, REQUIRED
from .merge import is_valid
from .selection import NodeSelection, preferred_terms
from .spread import pod_requirements, spreads

OWN = "its own"
"""The origin of an entry that no call added."""


def entries_of(spec: Mapping[str, Any]) -> Iterator[str]:
    """A label reads the same in a selector and in an affinity, since a pin may use either."""
    for toleration in filter(is_valid, as_list(spec.get("tolerations"))):
        yield toleration_entry(NormalizedToleration.of(toleration))
    for term in NodeSelection.read(spec).terms:
        yield from (f"requires {constraint.requirement}" for constraint in term)
    for term in preferred_terms(dig(spec, "affinity", "nodeAffinity")):
        yield from (f"prefers {constraint.requirement}" for constraint in term)
    for name, words in {"podAffinity": "beside", "podAntiAffinity": "apart from"}.items():
        weighted = as_list(dig(spec, "affinity", name, PREFERRED))
        terms = [("must", one) for one in as_list(dig(spec, "affinity", name, REQUIRED))]
        for verb, one in [
            *terms,
            *(("prefers to", dig(one, "podAffinityTerm")) for one in weighted),
        ]:
            if isinstance(one, dict):
                pods = " and ".join(map(str, pod_requirements(one) or ())) or "any pod"
                yield f"{verb} run {words} {pods}, by {one.get('topologyKey')}"
    yield from (f"spreads over {spread.key}" for spread in spreads(spec))


def toleration_entry(toleration: NormalizedToleration) -> str:
    return f"tolerates {toleration}"
