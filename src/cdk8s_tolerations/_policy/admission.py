"""What the mutating policies among the manifests make of a site's pods.

Ours are carried out by the code that serves the synth. Of any other, we read only which fields it
may write, and where.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from .._manifests.resource import Document, Resource, as_list, dig
from .._nodes.labels import SYSTEM_LABELS
from .._podspec.selection import NodeSelection
from .._scheduling.calls import Call, Pin, Tolerate
from .._scheduling.scopes import ScopedCall
from .._scheduling.writing import with_calls
from .._workloads.sites import Site
from .policy import BINDING, DAEMON_SETS, GROUP, PODS, POLICY, Policy, policies_in

_FIELDS = ("tolerations", "nodeSelector", "affinity")
_EVERYWHERE = ["*"]


def policy_applier(
    resources: Sequence[Resource], applies: Callable[[Resource], bool]
) -> Callable[[Resource, Site], Site]:
    """A function that gives a site as the policies among `resources` would leave it."""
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

    return admitted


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


class Mutation(NamedTuple):
    policy: Resource
    fields: Collection[str]
    namespaces: Sequence[str]
    """Globs."""

    def may_reach(self, namespace: str) -> bool:
        return any(fnmatchcase(namespace, glob) for glob in self.namespaces)


def mutations_in(resources: Sequence[Resource], ours: Collection[Resource]) -> Iterator[Mutation]:
    bindings = (one for one in resources if one.group_kind == f"{GROUP}/{BINDING}")
    bound = {str(dig(binding.data, "spec", "policyName")) for binding in bindings}
    for policy in resources:
        if policy in ours or (policy.kind == POLICY and policy.name not in bound):
            continue
        for edits, namespaces in _rules(policy, policy.data.get("spec")):
            text = json.dumps(edits, default=str)
            if fields := [field for field in _FIELDS if field in text]:
                yield Mutation(policy, fields, namespaces)


def _rules(policy: Resource, spec: Any) -> Iterator[tuple[object, list[str]]]:
    """Sources: the CRDs of Kyverno and Gatekeeper, and Kubernetes' API reference."""
    own = [policy.namespace] if policy.namespace else _EVERYWHERE
    match policy.group_kind:
        case "kyverno.io/Policy" | "kyverno.io/ClusterPolicy":
            for rule in as_list(dig(spec, "rules")):
                matched = _kyverno_namespaces(dig(rule, "match"))
                yield dig(rule, "mutate"), own if policy.kind == "Policy" else matched
        case "mutations.gatekeeper.sh/Assign" | "mutations.gatekeeper.sh/ModifySet":
            yield dig(spec, "location"), _globs([dig(spec, "match", "namespaces")])
        case "policies.kyverno.io/NamespacedMutatingPolicy":
            yield dig(spec, "mutations"), own
        case kind if kind in ("policies.kyverno.io/MutatingPolicy", f"{GROUP}/{POLICY}"):
            yield dig(spec, "mutations"), _selected(dig(spec, "matchConstraints"))


def _kyverno_namespaces(match: object) -> list[str]:
    filters = as_list(dig(match, "any")) or as_list(dig(match, "all")) or [match]
    return _globs(dig(one, "resources", "namespaces") for one in filters)


def _selected(constraints: object) -> list[str]:
    name, selector = "kubernetes.io/metadata.name", dig(constraints, "namespaceSelector")
    for one in as_list(dig(selector, "matchExpressions")):
        if (dig(one, "key"), dig(one, "operator")) == (name, "In"):
            return _globs([dig(one, "values")])
    return [str(dig(selector, "matchLabels", name) or "*")]


def _globs(lists: Iterable[object]) -> list[str]:
    return [str(glob) for globs in lists for glob in as_list(globs) or _EVERYWHERE]
