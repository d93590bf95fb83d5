"""From files, folders, documents or constructs to pools."""

import os
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from .._manifests import terraform as terraform_files
from .._manifests.files import STANDARD_INPUT, mentions
from .._manifests.parsed import Documents, Parsed, parsed_documents
from .._manifests.resource import Document, Resource, dig, dotted, resources_in
from .._manifests.search import POOL_MARKS, Search, files_in
from .._nodes.pool import NodePool, PoolFacts, Pools
from .._podspec.placeholders import placeholder_in
from .._values.errors import SchedulingWarning, TolerationsError, listed, printable, show, within
from .._values.items import ConstructLike, flatten
from .._workloads.built_in import BUILT_IN, kind_name
from .._workloads.registry import Kinds
from . import node_list, pools_file, terraform
from .combining import combined, provider_of
from .part import NODE_LIST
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
_KNOWN_KINDS = Kinds()
_UNRENDERED = "the chart makes NodePools, which were not read. Give the output of `helm template`."
_NODE_POOL = re.compile(rb"(?m)^kind: *[\"']?NodePool\b")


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
    pools = _read(resources, Search()) or _refuse_as_empty(resources, [], Search())
    cluster = combined(pools)
    _warn(_several_clusters(resources, pools))
    return Pools(cluster)


def read_pools(paths: Sequence[str]) -> list[NodePool]:
    """All of one cluster's pools, or an error: half of them would give false findings."""
    search = Search()
    try:
        pools = search_pools(paths, search)
    finally:
        if search.problems:  # which may be why no pool was found
            raise TolerationsError(next(iter(search.problems))) from None
    _warn(search.warnings)
    _warn(
        f"passed over {printable(one)}: {search.not_judged[one]}"
        for one in filter(_may_have_pools, search.not_judged)
    )
    return pools


def search_pools(paths: Sequence[str], search: Search) -> list[NodePool]:
    """The pools that can be read. `search` is told what was left out."""
    resources: list[Resource] = []
    seen: set[str] = set()
    named = set(map(os.path.realpath, paths))
    in_folders: dict[str | None, str] = {}  # each with its path within the folder
    for path in paths:
        files = search.files_at(path, _NOT_SEARCHED)
        unread = {real_path: file for real_path, file in files.items() if real_path not in seen}
        found: list[Resource] = []
        for real_path, file in unread.items():
            if real_path not in named:
                in_folders[file] = os.path.relpath(file, path)
            with search.skip_file_on_error(file):
                found += list(_objects_in(file, path, search, is_named=real_path in named))
        if unread and seen.isdisjoint(files) and not any(map(_reader_of, found)):
            _refuse_as_empty(found, [path], search)
        seen.update(files)
        resources += found
    pools = _read(resources, search)
    if paths and not pools and not search.problems:
        _refuse_as_empty(resources, paths, search)
    charts = list(_charts_of_pools(paths, search))
    search.warnings |= dict.fromkeys(_unused_keys(resources))
    search.warnings |= {f"{printable(chart)}: {_UNRENDERED}": None for chart in charts}
    left_out = (one for one in sorted(search.left_out) if os.path.realpath(one) in seen)
    passed_over = [*charts, *filter(_may_have_pools, left_out)]
    is_beside_workloads = _are_beside_workloads(resources, in_folders)

    def with_unread(facts: PoolFacts) -> PoolFacts:
        # A pools file is the whole cluster, unless some of that very file was passed over.
        files = [str(facts.file)] if facts.file in search.not_judged else []
        files += passed_over if facts.provisioner else []
        is_beside = is_beside_workloads and facts.file in in_folders
        unread = facts.unread._replace(passed_over="".join(files[:1]), beside_workloads=is_beside)
        return replace(facts, unread=unread)

    with within(_label(paths)):
        cluster = combined(map(with_unread, pools), in_folders)
    search.warnings |= dict.fromkeys(_several_clusters(resources, pools))
    return cluster


def _are_beside_workloads(resources: Sequence[Resource], in_folders: Container[str | None]) -> bool:
    """Never with a list of nodes. A Node by itself in a repository is an example or a fake."""
    nodes = filter(node_list.READER.recognises, resources)
    if any(node.location or node.origin not in in_folders for node in nodes):
        return False
    return any(one.origin in in_folders and _is_workload(one) for one in resources)


def _is_workload(resource: Resource) -> bool:
    return kind_name(resource.group_kind) in BUILT_IN or resource.group_kind in _KNOWN_KINDS


def _several_clusters(resources: Iterable[Resource], pools: Sequence[PoolFacts]) -> Iterator[str]:
    clusters = {one.cluster: None for one in pools if one.cluster} | {
        name: None
        for resource in resources
        if (reader := _reader_of(resource))
        for path in reader.cluster_name
        if isinstance(name := dig(resource.data, *path.split(".", 2)), str)
        if not placeholder_in(name)
    }
    defined = Counter(
        (one.name, provider_of(one)) for one in pools if not one.is_implied and one.template
    )
    namesakes = [name for (name, _), count in defined.items() if count > 1]
    advice = "All are judged as one cluster, so pass the files of just one."
    if len(clusters) > 1:
        yield f"The pools are of the clusters {printable(listed(list(clusters)))}. {advice}"
    elif namesakes:
        yield f"Several pools are named {printable(listed(namesakes))}. {advice}"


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


def _charts_of_pools(paths: Iterable[str], search: Search) -> Iterator[str]:
    for chart in (chart for path in paths for chart in search.charts.get(path, ())):
        if any(mentions(file, _NODE_POOL) for file in files_in(f"{chart}/templates").files):
            yield chart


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
            for facts in _read_but_for_placeholders(reader, batch, search):
                file = files.get(facts.nodes[0].name if facts.nodes else facts.name)
                # No one should come to tolerate ephemeral taints. The check still sees them.
                taints = tuple(taint for taint in facts.taints if not is_ephemeral(taint))
                pools.append(replace(facts, taints=taints, file=file or batch[0].origin))
    return pools


def _read_but_for_placeholders(
    reader: Reader, batch: list[Resource], search: Search
) -> list[PoolFacts]:
    """A pool that cannot be read for a placeholder is not judged, and the others stand."""
    with _passing_over_placeholders(None if reader.spans_files else batch[0].origin, search):
        return list(reader.read(batch))
    pools = []
    for one in batch:
        with _passing_over_placeholders(one.origin, search):
            pools += list(reader.read([replace(one, data=_without_placeholders(one.data))]))
    return pools


@contextmanager
def _passing_over_placeholders(file: str | None, search: Search) -> Iterator[None]:
    try:
        yield
    except TolerationsError as error:
        if not (file and placeholder_in(str(error))):  # which quotes the value at fault
            raise
        search.not_judged[file] = "It has a pool with a placeholder, which is filled in later."
        search.left_out.add(file)


def _without_placeholders(document: Document) -> Document:
    """Less the items of its lists that have one, as do the groups of a cluster."""
    return {
        key: [item for item in value if not placeholder_in(item)]
        if isinstance(value, list) and "taints" not in key.lower()
        else value
        for key, value in document.items()
    }


def _refuse_misspelt_kind(resource: Resource) -> None:
    """It would be passed over as another kind of object, and its pool lost without a word."""
    letters = filter(str.isalpha, unicodedata.normalize("NFKC", resource.kind).lower())
    meant = _KINDS.get("".join(letters))
    if meant and _reader_of(replace(resource, kind=meant)):
        with within_file(resource.origin):
            raise TolerationsError(f'kind={show(resource.kind)} is misspelt. Write "{meant}".')


def _refuse_as_empty(
    resources: Sequence[Resource], paths: Sequence[str], search: Search
) -> NoReturn:
    """The advice is what fits the files that are there."""
    templates = [*_charts_of_pools(paths, search), *filter(_may_have_pools, search.not_judged)]
    if any(map(terraform_files.is_shown, resources)):
        advice = "Give the plan or the state that has the node pools of an EKS, GKE or AKS cluster."
    elif any(map(terraform_files.is_internal, resources)) or any(
        terraform_files.is_working_folder(Path(path)) for path in paths
    ):
        advice = f"Terraform's own files cannot be read. {terraform_files.HOW_TO_SHOW}"
    elif templates:
        advice = f"Render {printable(templates[0])}, as with `helm template`, and give the output."
    else:
        advice = (
            f"Give {NODE_LIST}, a pools file, or the pools as Karpenter, eksctl, kOps, Terraform, "
            "aws, gcloud or az has them."
        )
    place = f"{printable(_label(paths))}: " if paths else ""
    raise TolerationsError(f"{place}No node pool was found. {advice}")


def _may_have_pools(file: str) -> bool:
    return mentions(file, POOL_MARKS)
