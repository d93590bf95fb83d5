"""From files, folders, documents or constructs to pools."""

import os
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, Protocol

from .._manifests import terraform as terraform_files
from .._manifests.files import STANDARD_INPUT, mentions
from .._manifests.parsed import Documents, Parsed, parsed_documents
from .._manifests.resource import Resource, dotted, resources_in
from .._manifests.search import Search, files_in
from .._nodes.pool import NodePool, PoolFacts, Pools
from .._values.errors import SchedulingWarning, TolerationsError, listed, printable, show, within
from .._values.items import flatten
from . import node_list, pools_file, terraform
from .combining import combined
from .platform import Reader
from .platforms import PLATFORMS, is_ephemeral, karpenter
from .reading import within_file

_READERS = [
    pools_file.READER,
    node_list.READER,
    *(reader for platform in PLATFORMS for reader in platform.readers),
    terraform.reader([platform.terraform for platform in PLATFORMS if platform.terraform]),
]
_KINDS = {kind.lower(): kind for kind in ("ClusterConfig", "InstanceGroup", "Node", "NodePool")}
# Hidden folders hold downloads, with examples of their own. Variables only look like pools.
_NOT_SEARCHED = (".*", "*.tfvars.json")
_NODE_POOL = re.compile(rb"(?m)^kind: *[\"']?NodePool\b")
_ANY_CLUSTER = "For any other cluster, such as kind or Talos, `kubectl get nodes -o yaml` serves."


class ConstructLike(Protocol):
    """An app, a chart, an `ApiObject` or any other construct."""

    @property
    def node(self) -> Any: ...


def is_construct(given: object) -> bool:
    return hasattr(getattr(given, "node", None), "find_all")


def node_pools_in(scopes: Sequence[ConstructLike]) -> list[Resource]:
    candidates = {found.node.path: found for scope in scopes for found in _candidates(scope)}
    rendered = (found for path in candidates for found in _rendered(candidates[path], path))
    node_pools = list(filter(karpenter.is_node_pool, rendered))
    if not node_pools:
        paths = listed([show(one.node.path) if one.node.path else "the app" for one in scopes])
        raise TolerationsError(
            f"No Karpenter NodePool was found in {paths}. "
            "Make the NodePools first, and give one of them or a construct that holds them."
        )
    return node_pools


def _candidates(scope: ConstructLike) -> Iterable[Any]:
    """Rendering has side effects, so no other object is touched. `Include` keeps a List whole."""
    for construct in scope.node.find_all():
        if hasattr(type(construct), "api_group") and hasattr(construct, "to_json"):
            kind = construct.kind
            is_pool = kind in ("NodePool", "NodePoolList")
            if kind == "List" or (is_pool and construct.api_group == karpenter.GROUP):
                yield construct


def _rendered(api_object: Any, path: str) -> Iterator[Resource]:
    for resource in resources_in(api_object.to_json()):
        resource.origin = f"[{path}]"
        yield resource


def load_pools(
    source: str | os.PathLike[str] | Documents | ConstructLike | Sequence[ConstructLike],
) -> Pools:
    """Read the pools that a file, a folder or a construct describes. Content tells the format.

    The result is a list, in which a name also picks a pool.

    Args:
        source: The path of a YAML or JSON file or of a folder; documents that are already parsed;
            or constructs that are or hold Karpenter NodePools, which are read as they stand now.

    >>> pools = load_pools({"pools": [{"name": "db", "taints": ["db:NoSchedule"]}]})
    >>> pools["db"].taints
    [Taint(key='db', effect='NoSchedule')]
    """
    if isinstance(source, str | os.PathLike):
        return Pools(read_pools([os.fspath(source)]))
    given = list(flatten(source))
    if given and all(map(is_construct, given)):
        return Pools(combined(_read(node_pools_in(given), Search())))
    documents = parsed_documents(given, "Give one path, dicts or constructs.")
    resources = list(Parsed(None, documents).resources())
    _warn(_unused_keys(resources))
    return Pools(combined(_read(resources, Search()) or _refuse_as_empty(resources)))


def read_pools(paths: Sequence[str]) -> list[NodePool]:
    """All of one cluster's pools, or an error: half of them would give false findings."""
    search = Search()
    try:
        pools = search_pools(paths, search)
    finally:
        if search.problems:  # which may be why no pool was found
            raise TolerationsError(next(iter(search.problems))) from None
    _warn(search.warnings)
    return pools


def search_pools(paths: Sequence[str], search: Search) -> list[NodePool]:
    """The pools that can be read. `search` is told what was left out."""
    resources: list[Resource] = []
    seen: set[str] = set()
    named = set(map(os.path.realpath, paths))
    for path in paths:
        files = search.files_at(path, _NOT_SEARCHED)
        unread = {real_path: file for real_path, file in files.items() if real_path not in seen}
        found: list[Resource] = []
        for real_path, file in unread.items():
            with search.skip_file_on_error(file):
                found += list(_objects_in(file, path, search, is_named=real_path in named))
        search.warnings |= dict.fromkeys(_unrendered_pools(search.charts.get(path, ())))
        if unread and seen.isdisjoint(files) and not any(map(_reader_of, found)):
            with within(_label([path])):
                _refuse_as_empty(found, path)
        seen.update(files)
        resources += found
    search.warnings |= dict.fromkeys(_unused_keys(resources))
    pools = _read(resources, search)
    with within(_label(paths)):
        if paths and not pools and not search.problems:
            _refuse_as_empty(resources, *paths)
        return combined(pools)


def definitions_among(manifests: Sequence[Resource], search: Search) -> list[PoolFacts]:
    """The pools that some manifests define, as a Karpenter NodePool does."""
    sure = (
        one for one in manifests if (reader := _reader_of(one)) and reader.is_unmistakable(one.data)
    )
    return [facts for facts in _read(sure, search) if facts.template]


def _objects_in(file: str, path: str, search: Search, *, is_named: bool) -> Iterator[Resource]:
    """A file that the user names is taken for pools on less evidence than one in a folder."""
    for resource, parsed in search.objects_in(file, path):
        if reader := _reader_of(resource):
            if not is_named and not reader.is_unmistakable(resource.data):
                reason = f"it only resembles {reader.format}. If it has pools, name the file."
                search.pass_over(file, reason)
                continue
            _refuse_repeated_keys(resource, parsed)
        yield resource


def _label(paths: Iterable[str]) -> str:
    return ", ".join("<stdin>" if path == STANDARD_INPUT else path for path in paths)


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, SchedulingWarning, stacklevel=3)


def _unused_keys(resources: Iterable[Resource]) -> Iterator[str]:
    for resource in filter(pools_file.READER.recognises, resources):
        place = f"{printable(resource.origin)}: " if resource.origin else ""
        yield from (place + warning for warning in pools_file.unused_keys(resource.data))


def _unrendered_pools(charts: Iterable[str]) -> Iterator[str]:
    for chart in charts:
        if any(mentions(file, _NODE_POOL) for file in files_in(f"{chart}/templates").files):
            yield (
                f"{printable(chart)}: the chart makes NodePools, which were not read. "
                "Give the output of `helm template` too."
            )


def _refuse_repeated_keys(resource: Resource, parsed: Parsed) -> None:
    for location, repeat in parsed.repeats_in(resource):
        line = f"line {repeat.line}: " if repeat.line else ""
        # The keys of Terraform's maps are the user's, and may be as secret as the values.
        key = "a key" if terraform_files.is_shown(resource) else dotted((*location, repeat.key))
        raise TolerationsError(
            f"{printable(str(parsed.name))}: {line}{key} is written twice, "
            "and the first would be lost. Join the two."
        )


def _reader_of(resource: Resource) -> Reader | None:
    return next((reader for reader in _READERS if reader.recognises(resource)), None)


def _read(resources: Iterable[Resource], search: Search) -> list[PoolFacts]:
    batches: dict[tuple[Reader, str | None], list[Resource]] = {}
    for resource in resources:
        if reader := _reader_of(resource):
            origin = None if reader.spans_files else resource.origin
            batches.setdefault((reader, origin), []).append(resource)
        elif resource.is_manifest:
            with search.skip_file_on_error(resource.origin):
                _refuse_misspelt_kind(resource)
    pools = []
    for (reader, origin), batch in batches.items():
        files = {resource.name: resource.origin for resource in reversed(batch)}
        with search.skip_file_on_error(origin), within_file(origin):
            for facts in reader.read(batch):
                file = files.get(facts.nodes[0].name if facts.nodes else facts.name)
                # No one should come to tolerate ephemeral taints. The check still sees them.
                taints = tuple(taint for taint in facts.taints if not is_ephemeral(taint))
                pools.append(replace(facts, taints=taints, file=file or batch[0].origin))
    _refuse_two_clusters(pools)
    return pools


def _refuse_two_clusters(pools: Iterable[PoolFacts]) -> None:
    """Two providers may each have a pool of one name, but one provider cannot have two."""
    defined_in: dict[tuple[str, ...], str] = {}
    for facts in pools:
        if facts.file and facts.template and not facts.is_implied:
            pool_labels = facts.selector if facts.provisioner else ()
            first = defined_in.setdefault((facts.name, *pool_labels), facts.file)
            if first != facts.file:
                raise TolerationsError(
                    f"{printable(facts.file)}: Two pools are named {show(facts.name)}, here and in "
                    f"{printable(first)}. If these are two clusters, pass the files of one. "
                    "Otherwise, rename or drop a pool."
                )


def _refuse_misspelt_kind(resource: Resource) -> None:
    """It would be passed over as another kind of object, and its pool lost without a word."""
    letters = filter(str.isalpha, unicodedata.normalize("NFKC", resource.kind).lower())
    meant = _KINDS.get("".join(letters))
    if meant and _reader_of(replace(resource, kind=meant)):
        with within_file(resource.origin):
            raise TolerationsError(f'kind={show(resource.kind)} is misspelt. Write "{meant}".')


def _refuse_as_empty(resources: Sequence[Resource], *paths: str) -> NoReturn:
    if any(map(terraform_files.is_shown, resources)):
        raise TolerationsError(
            "No node pool was found in what Terraform shows. "
            "Give the plan or the state that has the node pools of an EKS, GKE or AKS cluster."
        )
    if any(map(terraform_files.is_internal, resources)) or any(
        terraform_files.is_working_folder(Path(path)) for path in paths
    ):
        raise TolerationsError(
            f"No node pool can be read from Terraform's own files. {terraform_files.HOW_TO_SHOW}"
        )
    formats = "; ".join(reader.format for reader in _READERS)
    raise TolerationsError(
        f"No node pool was found in {_summary(resources)}. Give one of: {formats}. {_ANY_CLUSTER}"
    )


def _summary(resources: Sequence[Resource]) -> str:
    manifests = [resource for resource in resources if resource.is_manifest]
    found = Counter(
        resource.group_kind
        if resource.kind
        else f"mapping with the keys {', '.join(map(str, list(resource.data)[:5]))}"
        for resource in manifests or resources
    )
    listed = ", ".join(f"{count} {what}" for what, count in found.most_common(8))
    return printable(f"what it holds ({listed or 'no mapping at all'})")
