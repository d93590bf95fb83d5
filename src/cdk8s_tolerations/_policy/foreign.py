"""Other mutating policies. We do not run them, and read only what they may write, and where."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from .._manifests.resource import Resource, as_list, dig
from .policy import BINDING, GROUP, POLICY

_FIELDS = ("tolerations", "nodeSelector", "affinity")
_EVERYWHERE = ["*"]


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
