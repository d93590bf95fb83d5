"""What the command line names, be it files or an app: objects, and the checks on them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeAlias

from .._check.findings import NotJudged
from .._check.report import Report
from .._check.run import Check, Checker
from .._check.workload import Located, Reservation
from .._diff.comparison import State
from .._diff.pairing import paired
from .._diff.pools import as_they_were, retainted
from .._manifests.parsed import NO_FILE
from .._manifests.resource import Resource
from .._nodes.pool import NodePool, pool_named
from .._pools.combining import check_pools
from .._values.errors import TolerationsError, within
from .._workloads.registry import Kinds, read_entries
from .app import App
from .inputs import Inputs, Paths

States: TypeAlias = Mapping[str | None, State]
"""By the path of each check. `None` has the only one, or else what is outside them all."""


class Source(NamedTuple):
    objects: Sequence[Located]
    kinds: Kinds
    checks: Mapping[str, Check]
    not_judged: Sequence[NotJudged] = ()

    @property
    def pools(self) -> list[NodePool]:
        return [pool for check in self.checks.values() for pool in check.pools]

    def checker(self) -> Checker:
        return Checker(list(self.checks.values()), self.objects, self.kinds)

    def with_pools(self, change: Callable[[Sequence[NodePool]], Iterable[NodePool]]) -> "Source":
        checks = {
            name: check._replace(pools=tuple(check_pools(change(check.pools))))
            for name, check in self.checks.items()
        }
        return self._replace(checks=checks)


def read_source(
    inputs: Inputs, paths: Paths, app: str | None, nodes: Paths, other_app: str | None = None
) -> Source:
    """`other_app` is the one that `app` is compared with."""
    added = inputs.pools(nodes)
    with inputs.noting_problems():
        if app:
            source = _of_app(inputs, App.at(app), nodes, App.at(other_app) if other_app else None)
        else:
            source = _of_files(inputs, paths, nodes)
        return source.with_pools(lambda own: [*own, *added])
    return Source([], Kinds(), {"": Check()})


def _of_files(inputs: Inputs, paths: Paths, nodes: Paths) -> Source:
    objects = inputs.objects(paths)
    return Source(objects, Kinds(inputs.entries), {"": Check()}, inputs.templates([*paths, *nodes]))


def _of_app(inputs: Inputs, app: App, nodes: Paths, other: App | None) -> Source:
    inputs.update(f"Running {app.name}", 0)
    with TemporaryDirectory() as scratch:
        if snapshot := app.run(Path(scratch), other):
            kinds = Kinds(read_entries(snapshot.entries) | inputs.entries, snapshot.pod_paths)
            source = Source([(one, NO_FILE) for one in snapshot.resources], kinds, snapshot.checks)
        else:
            written = str(Path(scratch, "dist"))
            objects = []
            for resource, file in inputs.objects((written,)):  # as `cdk8s synth` would name them
                name = str(resource.origin).replace(written, os.path.relpath(app.output))
                resource.origin = name
                objects.append((resource, replace(file, name=name)))
            source = Source(objects, Kinds(inputs.entries), {})
    if not nodes and not source.checks:
        raise TolerationsError(f"{app.name} has no PlacementCheck. Add one, or give --nodes.")
    checks = source.checks or {"": Check()}
    return source._replace(checks=checks, not_judged=inputs.templates(nodes))


def with_its_own_pools(inputs: Inputs, old: Source, new: Source) -> Source:
    """A pool that the old manifests define is the old definition of that pool."""
    before, after = (inputs.pools_among(source.objects) for source in (old, new))
    return old.with_pools(partial(as_they_were, before, after)) if before or after else old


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


def states_of(inputs: Inputs, source: Source, reserved: Sequence[Reservation] = ()) -> States:
    """An only check goes by no name, and lists what is outside it as not judged."""
    if len(source.checks) > 1:
        return _states_by_check(inputs, source, reserved)
    (check,), checker = source.checks.values(), source.checker()
    outside = checker.outside_every_check()
    state = _state(inputs, checker, check, reserved, [*source.not_judged, *outside.values()])
    return {None: state._replace(resources=[*state.resources, *outside])}


def _states_by_check(inputs: Inputs, source: Source, reserved: Sequence[Reservation]) -> States:
    checker = source.checker()
    states: dict[str | None, State] = {}
    if outside := checker.outside_every_check():
        report = Report([], 0, [], list(outside.values()))
        states[None] = State(list(outside), (), lambda _pools: report)
    for name, check in source.checks.items():
        states[name] = _state(inputs, checker, check, reserved, source.not_judged)
    return states


def _state(
    inputs: Inputs,
    checker: Checker,
    check: Check,
    reserved: Sequence[Reservation],
    not_judged: Sequence[NotJudged],
) -> State:
    """The command's flags add to what the check itself asks for."""

    def report(pools: Sequence[NodePool]) -> Report:
        asked = check._replace(
            ignore=(*check.ignore, *inputs.ignore),
            extended_resources=check.extended_resources or inputs.extended_resources,
            reservations=_joined([*check.reservations, *reserved], pools),
        )
        found = checker.report(asked, pools, partial(inputs.track, "Checking"))
        return replace(found, not_judged=[*found.not_judged, *not_judged])

    return State(
        [resource for resource, _ in checker.by_scope[check.scope]], check.pools, report, check
    )


def paired_states(
    inputs: Inputs, old: Source, new: Source, reserved: Sequence[Reservation]
) -> dict[str | None, tuple[State, State]]:
    """By the path of the check or, where it was renamed, by that of its scope."""
    split = _states_by_check if max(len(old.checks), len(new.checks)) > 1 else states_of
    before, after = split(inputs, old, reserved), split(inputs, new, reserved)
    pairs = paired(list(old.checks), list(new.checks), str, lambda path: path.rpartition("/")[0])
    renamed: dict[str | None, str] = {was: now for was, now in pairs if was and now}
    before = {renamed.get(name, name): state for name, state in before.items()}
    return {
        name: (before.get(name, State()), after.get(name, State())) for name in {**after, **before}
    }


def _joined(reservations: Iterable[Reservation], pools: Sequence[NodePool]) -> list[Reservation]:
    """One for each of `pools` that has any, with all their owners."""
    by_name = {pool.name: pool for pool in pools}
    joined: dict[str, Reservation] = {}
    for old, namespaces, scopes in reservations:
        if pool := by_name.get(old.name):
            known = joined.get(pool.name, Reservation(pool, ()))
            joined[pool.name] = Reservation(
                pool, [*known.namespaces, *namespaces], [*known.scopes, *scopes]
            )
    return list(joined.values())
