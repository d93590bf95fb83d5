"""What our policies make of a site's pods, by the code that carries out calls at synth."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from .._check.examine import Context
from .._manifests.resource import Document, Resource
from .._nodes.labels import SYSTEM_LABELS
from .._podspec.selection import NodeSelection
from .._scheduling.applying import write_layers
from .._scheduling.calls import Call, Pin, Tolerate
from .._scheduling.draft import Draft
from .._scheduling.scoping import ScopedCall
from .._scheduling.wishes import Wishes
from .._workloads.built_in import built_in_pods
from .._workloads.neighbours import Neighbours
from .._workloads.registry import Kinds
from .._workloads.sites import Site
from .foreign import mutations_in
from .manifests import DAEMON_SETS, PODS, policies_in
from .policy import Policy


def context_of(
    resources: Sequence[Resource], kinds: Kinds, applies: Callable[[Resource], bool]
) -> Context:
    by_target: dict[tuple[str, str], list[Policy]] = defaultdict(list)
    ours = list(policies_in(resources))
    foreign = list(mutations_in(resources, {found.manifest for found in ours}))
    for manifest, policy, target, is_bound in ours:
        for namespace in policy.namespaces if is_bound and applies(manifest) else ():
            by_target[target, namespace].append(policy)

    @cache
    def mutated_by(namespace: str) -> dict[str, Resource]:
        reaching = (one for one in foreign if one.may_reach(namespace) and applies(one.policy))
        return {field: one.policy for one in reaching for field in one.fields}

    def admitted(resource: Resource, site: Site) -> Site:
        target = DAEMON_SETS if site.is_daemon_set else PODS
        for policy in by_target.get((target, resource.namespace_or_default), ()):
            labels = policy.pod_labels.items()
            if labels <= site.labels.items():
                site = replace(site, spec=_with_calls(site, policy.calls))
            elif site.path and all(site.labels.get(key, value) == value for key, value in labels):
                site = replace(site, is_exact=False)  # its operator may add those labels
        policies = mutated_by(resource.namespace_or_default)
        return replace(site, mutated_by=policies) if policies else site

    return Context(kinds, Neighbours(resources), admitted)


def _with_calls(site: Site, calls: Iterable[Call]) -> Document:
    is_steered = not site.is_daemon_set and not site.spec.get("nodeName")
    scoped = tuple(
        ScopedCall(call, 0, (), True, (), _left_to_the_pod(call, site))
        for call in calls
        if is_steered or isinstance(call, Tolerate)
    )
    draft = Draft(Resource({"spec": site.spec}, "v1", "Pod"))
    pods = built_in_pods("Pod", draft.resource)
    write_layers(draft, pods, Wishes("Pod", pods, scoped))
    spec: Document = draft.resource.data["spec"]
    return spec


def _left_to_the_pod(call: Call, site: Site) -> frozenset[str]:
    """The pin's labels that the pod keeps its own choice of."""
    if not isinstance(call, Pin):
        return frozenset()
    own = {wanted.key for term in NodeSelection.read(site.spec).terms for _, wanted in term}
    own = {SYSTEM_LABELS.get(key, key) for key in own}
    keys = frozenset(key for pool in call.pools for key in pool.selector)
    shared = frozenset(key for key in keys if SYSTEM_LABELS.get(key, key) in own)
    return shared if shared <= SYSTEM_LABELS.keys() else keys
