"""Which scheduling fields another tool may write: a foreign policy, or a kustomization."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import PurePath
from typing import Any

from .._manifests.files import documents_in
from .._manifests.resource import Resource, as_list, dig
from .policy import BINDING, GROUP, POLICY

_FIELD = re.compile(r"\b(tolerations|nodeSelector|affinity)\b(?! [a-z])")  # and not in a sentence
_EVERYWHERE = ["*"]
_NAME = re.compile(r"[\w.-]+")  # a target's name may also be a pattern


class Mutations:
    """Each answer maps a field to the name of something that may write it."""

    def __init__(
        self,
        resources: Sequence[Resource],
        ours: Collection[Resource],
        applies: Callable[[Resource], bool],
    ) -> None:
        self._by_prefix: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
        self._anywhere: dict[str, str] = {}
        self._by_target: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        self._in_namespace = cache(self._look_up)
        for policy in _foreign_policies(resources, ours):
            for edits, namespaces in _rules(policy, policy.data.get("spec")):
                written = _fields_in(edits, f"{policy.kind} {policy.name}")
                if not (written and applies(policy)):
                    continue
                self._anywhere |= written
                for glob in namespaces:
                    prefix = re.split(r"[*?[]", glob)[0]
                    self._by_prefix[prefix].setdefault(glob, {}).update(written)
        for kustomization, target, patch in _patches(resources):
            name = str(dig(target, "name") or dig(target, "metadata", "name") or "")
            key = str(dig(target, "kind") or ""), name if _NAME.fullmatch(name) else ""
            where = kustomization.origin or kustomization.name
            self._by_target[key] |= _fields_in(patch, f"the kustomization {where}")

    def of(self, resource: Resource) -> dict[str, str]:
        """An object that states no namespace may be applied to any."""
        namespace = resource.namespace
        written = self._in_namespace(namespace) if namespace else self._anywhere
        for kind in ("", resource.kind) if self._by_target else ():
            for name in ("", resource.name or ""):
                written = written | self._by_target.get((kind, name), {})
        return written

    def _look_up(self, namespace: str) -> dict[str, str]:
        return {
            field: writer
            for length in range(len(namespace) + 1)
            for glob, written in self._by_prefix.get(namespace[:length], {}).items()
            if fnmatchcase(namespace, glob)
            for field, writer in written.items()
        }


def _fields_in(edits: object, writer: str) -> dict[str, str]:
    text = json.dumps(edits, default=str)
    return dict.fromkeys(_FIELD.findall(text), writer)


def _patches(resources: Sequence[Resource]) -> Iterator[tuple[Resource, object, object]]:
    """Each with its target. Sources: kustomize's types.Kustomization, and Flux's CRD."""
    kustomizations, by_file = list(filter(_is_kustomization, resources)), defaultdict(list)
    for resource in resources if kustomizations else ():
        by_file[os.path.normpath(resource.origin or "")].append(resource)
    for resource in kustomizations:
        holder, folder = resource.data.get("spec", resource.data), PurePath(resource.origin or "")
        for field in ("patches", "patchesJson6902", "patchesStrategicMerge"):
            for entry in as_list(dig(holder, field)):
                given = str(dig(entry, "patch") or dig(entry, "path") or entry)
                in_file = [one.data for one in by_file[os.path.normpath(folder.parent / given)]]
                for patch in in_file or documents_in(given):
                    yield resource, dig(entry, "target") or patch, patch


def _is_kustomization(resource: Resource) -> bool:
    if resource.kind:
        return resource.api_version.startswith("kustomize.")
    return PurePath(resource.origin or "").stem.lower() == "kustomization"


def _foreign_policies(
    resources: Sequence[Resource], ours: Collection[Resource]
) -> Iterator[Resource]:
    bindings = (one for one in resources if one.group_kind == f"{GROUP}/{BINDING}")
    bound = {str(dig(binding.data, "spec", "policyName")) for binding in bindings}
    for policy in resources:
        if policy not in ours and (policy.kind != POLICY or policy.name in bound):
            yield policy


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
