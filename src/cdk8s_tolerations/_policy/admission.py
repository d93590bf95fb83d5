"""What the policies among the manifests make of a site's pods.

Ours are carried out by the code that serves the synth. Of any other, we read only which fields it
may write, and where.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from .._manifests.resource import Document, Resource
from .._nodes.labels import SYSTEM_LABELS
from .._podspec.selection import NodeSelection
from .._scheduling.calls import Call, Pin, Tolerate
from .._scheduling.scopes import ScopedCall
from .._scheduling.writing import with_calls
from .._workloads.sites import Site
from .mutations import Mutations
from .policy import DAEMON_SETS, PODS, POLICY, PolicyIndex, policies_in


def policy_applier(
    resources: Sequence[Resource], applies: Callable[[Resource], bool]
) -> Callable[[Resource, Site], Site]:
    """A function that gives a site as the policies among `resources` would leave it."""
    ours = list(policies_in(resources))
    foreign = Mutations(resources, {found.manifest for found in ours}, applies)
    in_force = [found for found in ours if found.is_bound and applies(found.manifest)]
    index = PolicyIndex()
    for found in in_force:
        for namespace in (*found.policy.namespaces, None):
            index.add((found.resource, namespace), found)

    @cache
    def tolerated_somewhere(labels: frozenset[tuple[str, str]]) -> dict[str, str]:
        return {
            toleration_field(toleration.key): f"{POLICY} {found.manifest.name}"
            for found in index.matching((PODS, None), dict(labels))
            for call in found.policy.calls
            for toleration in call.tolerations
        }

    def admitted(resource: Resource, site: Site) -> Site:
        written = foreign.of(resource)
        if in_force:
            place = DAEMON_SETS if site.is_daemon_set else PODS, resource.namespace_or_default
            labels = {key: value for key, value in site.labels.items() if isinstance(value, str)}
            matching = index.matching(place, labels)
            for found in matching:
                site = replace(site, spec=_with_calls(site, found.policy.calls))
            if site.path and any(one not in matching for one in index.may_match(place, labels)):
                site = replace(site, is_exact=False)  # its operator may add those labels
            if not resource.namespace:
                written = written | tolerated_somewhere(index.known(labels))
        return replace(site, mutated_by=written) if written else site

    return admitted


def toleration_field(key: str | None) -> str:
    """As a site's `mutated_by` has it, for a policy that tolerates only this key."""
    return f"toleration of {key}" if key else "tolerations"


def _with_calls(site: Site, calls: Iterable[Call]) -> Document:
    is_steered = not site.is_daemon_set and not site.spec.get("nodeName")
    scoped = tuple(
        ScopedCall(call, 0, (), True, (), _left_to_the_pod(call, site))
        for call in calls
        if is_steered or isinstance(call, Tolerate)
    )
    return with_calls(site.spec, scoped)


def _left_to_the_pod(call: Call, site: Site) -> frozenset[str]:
    """The pin's labels that the pod keeps its own choice of."""
    if not isinstance(call, Pin):
        return frozenset()
    own = {wanted.key for term in NodeSelection.read(site.spec).terms for _, wanted in term}
    own = {SYSTEM_LABELS.get(key, key) for key in own}
    keys = frozenset(call.labels)
    shared = frozenset(key for key in keys if SYSTEM_LABELS.get(key, key) in own)
    return shared if shared <= SYSTEM_LABELS.keys() else keys
