"""What the command line names, be it files or an app: objects, and the checks on them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from .._check.findings import NotJudged
from .._check.judging import Check
from .._check.workload import Located
from .._diff.what_if import retainted
from .._manifests.parsed import NO_FILE
from .._manifests.resource import Resource
from .._nodes.pool import NodePool, pool_named
from .._pools.combining import check_pools
from .._values.errors import TolerationsError, printable, within
from .._workloads.registry import Kinds, read_entries
from .app import run_app
from .inputs import Inputs, Paths


class Source(NamedTuple):
    objects: Sequence[Located]
    kinds: Kinds
    checks: Mapping[str, Check]
    not_judged: Sequence[NotJudged] = ()

    @property
    def pools(self) -> list[NodePool]:
        return [pool for check in self.checks.values() for pool in check.pools]

    def with_pools(self, change: Callable[[Sequence[NodePool]], Iterable[NodePool]]) -> "Source":
        checks = {
            name: check._replace(pools=tuple(check_pools(change(check.pools))))
            for name, check in self.checks.items()
        }
        return self._replace(checks=checks)


def read_source(inputs: Inputs, paths: Paths, app: str | None, nodes: Paths) -> Source:
    added = inputs.pools(nodes)
    with inputs.noting_problems():
        source = _of_app(inputs, app, nodes) if app else _of_files(inputs, paths, nodes)
        return source.with_pools(lambda own: [*own, *added])
    return Source([], Kinds(), {"": Check()})


def _of_files(inputs: Inputs, paths: Paths, nodes: Paths) -> Source:
    objects = inputs.objects(paths)
    return Source(objects, Kinds(inputs.entries), {"": Check()}, inputs.charts([*paths, *nodes]))


def _of_app(inputs: Inputs, file: str, nodes: Paths) -> Source:
    inputs.update(f"Running {printable(file)}", 0)
    app = run_app(file)
    if not nodes and not app.checks:
        raise TolerationsError(
            f"{printable(file)} has no PlacementCheck. Add one, or give --nodes."
        )
    kinds = Kinds(read_entries(app.entries) | inputs.entries, app.pod_paths)
    return Source([(one, NO_FILE) for one in app.resources], kinds, app.checks or {"": Check()})


def base_of_app(inputs: Inputs, app: Source, paths: Paths, nodes: Paths) -> Source:
    """The app, with these manifests and pools in the place of its own."""
    if nodes and len(app.checks) > 1:
        inputs.problems[
            "--base-nodes is for one cluster, and the app has several. Give --base-app."
        ] = None
    base = app.with_pools(lambda _own: inputs.pools(nodes)) if nodes else app
    return base._replace(objects=_adopted(inputs.objects(paths), app)) if paths else base


def _adopted(objects: Sequence[Located], app: Source) -> list[Located]:
    """A file has no construct paths, so each object takes that of its namesake in the app."""
    paths: dict[object, list[str]] = defaultdict(list)
    for one, _ in app.objects:
        paths[one.group_kind, one.namespace, one.name].append(one.construct_path or "")
    scopes = [check.scope for check in app.checks.values()]

    def path_of(one: Resource) -> str:
        def is_in_its_file(path: str) -> bool:  # which cdk8s names after the chart
            names = (part.removesuffix(".k8s.yaml") for part in PurePath(one.origin or "").parts)
            return any(f"-{name}".endswith(f"-{id_}") for name in names for id_ in path.split("/"))

        return max([*paths[one.group_kind, one.namespace, one.name], *scopes], key=is_in_its_file)

    return [(replace(one, construct_path=path_of(one)), file) for one, file in objects]


def with_taints(inputs: Inputs, source: Source, taints: Sequence[tuple[str, str]]) -> Source:
    def tainted(pools: Sequence[NodePool]) -> Iterable[NodePool]:
        by_name = {pool.name: pool for pool in pools}
        for name, text in taints:
            if pool_named(name, source.pools).name in by_name:
                by_name[name] = retainted(by_name[name], text)
        return by_name.values()

    with inputs.noting_problems(), within("--taint"):
        return source.with_pools(tainted) if source.pools else source
    return source
