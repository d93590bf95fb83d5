"""What became of each call during one synth, and the warnings that follow from it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import chain
from typing import NamedTuple

from .._manifests.resource import Resource
from .._values.errors import listed, printable, show
from .calls import Call, Origin, PodSpecCall, Revoke
from .scopes import ScopeCalls, Tree, label

_PASSES_OVER_DAEMON_SETS = " It passes over DaemonSets unless kinds names them."
_IDLE_EXCLUSION = (
    "changed nothing: no call of that scope is for any pods of {}, and it stops no call of "
    "another scope. Exclude it where the call is made, or drop this."
)


class PendingWarning(NamedTuple):
    """A `SchedulingWarning` that is yet to be given."""

    origin: Origin
    message: str


class WarningKind(Enum):
    """How a call can fall short. It warns of each once, however many workloads that concerns."""

    OVERRULED = (
        "is overruled in {workloads}, where an earlier entry decides the seconds: "
        "{details}. Use tolerate(..., override=True) to put yours first."
    )
    STILL_TOLERATED = (
        "leaves {workloads} tolerating {argument}, by {details}. Revoke that too, and tolerate "
        "what the pods need."
    )
    NOTHING_REVOKED = (
        "matched nothing in {workloads} for {argument}. It removes entries with the same key, "
        "operator and value that a workload declares, or that a wider or less precise call adds."
    )
    ONLY_THOSE_PODS = (
        "changed nothing, since it passes over the pods that it names: {workloads}. "
        "Check the scope, or make the call on that workload."
    )
    NO_LABELS = (
        "left {workloads} untouched, whose pods have no label to know each other by. Give one."
    )
    WEAKER_SPREAD = (
        "is overruled in {workloads}, whose own constraint is weaker: {details}. "
        "Drop that one, or exclude() the workload."
    )
    OTHER_KIND = (
        "left {workloads} untouched, since it takes only {details}. Narrow its kinds or names."
    )
    NODE_NAME = "pinned {workloads}, but nodeName there skips the scheduler. Drop one of the two."
    REFERENCE_MISSING = (
        "did not reach the pods of {workloads}, which inherit from what is not in the app: "
        "{details}. Add that to the scope of the call, or exclude() the workload."
    )
    REFERENCE_OUT_OF_SCOPE = (
        "did not reach the pods of {workloads}, which inherit from {details}. "
        "Have the call reach that too, or exclude() the workload."
    )
    INHERITED = (
        "gets to the pods of {workloads}, though it is not meant for them, since they inherit "
        "from {details}. exclude() that too, or refer to a copy of it."
    )
    PASSED_OVER = (
        "reached no pod spec in {workloads}, though there seem to be pods. "
        "Either {details}, or give its namespace a SchedulingPolicy and then exclude() it."
    )
    PARTLY_REACHED = (
        "reached only some of the pods of {workloads}. Either {details}, or exclude() it."
    )
    UNTOUCHED = "left {workloads} untouched. {details}"


class Diagnostics:
    def __init__(self) -> None:
        self.faults: dict[str, None] = {}
        self.effective: set[Call] = set()
        """Of the calls that may do nothing where they apply, those that did something."""
        self.exclusions: set[tuple[ScopeCalls, ScopeCalls]] = set()
        """Each scope and excluded construct that kept some call from some pods."""
        self.sites_within: dict[ScopeCalls, list[tuple[Resource, list[str]]]] = defaultdict(list)
        """Each scope's custom resources, with their sites."""
        self._matched_names: defaultdict[Call, set[str]] = defaultdict(set)
        """For each call that applied to any pods, those of its `names=` that matched."""
        self._matched_sites: defaultdict[Call, set[str]] = defaultdict(set)
        self._warnings: dict[Call, dict[WarningKind, list[tuple[str, str]]]] = {}

    def record_match(self, call: Call, resource: Resource, sites: Iterable[str] = ()) -> None:
        """The call applies to an object with pods, be they in its reach or not."""
        matched = self._matched_names[call]
        if sites:
            self._matched_sites[call].update(sites)
        if call.targets.names:
            matched.update(call.targets.names_matching(resource))

    def fail(self, path: str, message: str) -> None:
        self.faults[printable(f"{label(path)} {message}")] = None

    def warn(self, call: Call, how: WarningKind, workload: str, detail: str = "") -> None:
        self._warnings.setdefault(call, {}).setdefault(how, []).append((workload, detail))

    def pending_warnings(self, tree: Tree) -> Iterator[PendingWarning]:
        paths = tree.paths
        for path, scope_calls in tree.calls_by_path.items():
            has_idle_call = False
            for call in scope_calls.calls:
                texts = list(self._warnings_of(call, tree, path))
                idle = list(self._why_idle(call, scope_calls))
                if idle and tree.is_rendered_whole(path):
                    texts, has_idle_call = texts + idle, True
                for text in texts:
                    yield PendingWarning(call.origin, f"{call.verb}() on {label(path)} {text}")
            for excluded, origin in () if has_idle_call else scope_calls.excluded.items():
                is_idle = excluded in paths and (scope_calls, excluded) not in self.exclusions
                if is_idle and tree.is_rendered_whole(paths[excluded]):
                    text = _IDLE_EXCLUSION.format(label(paths[excluded]))
                    yield PendingWarning(origin, f"exclude() on {label(path)} {text}")

    def _warnings_of(self, call: Call, tree: Tree, scope: str) -> Iterator[str]:
        found = dict(self._warnings.get(call, {}))
        # What seems to be missing may be in a chart that is not being rendered.
        if not tree.is_whole:
            found.pop(WarningKind.REFERENCE_MISSING, None)
        is_explained = call in self.effective or WarningKind.STILL_TOLERATED in found
        if found and (is_explained or not tree.is_rendered_whole(scope)):
            found.pop(WarningKind.NOTHING_REVOKED, None)
            found.pop(WarningKind.ONLY_THOSE_PODS, None)
        for kind, cases in found.items():
            workloads, details = (
                listed(list(dict.fromkeys(part))) for part in zip(*cases, strict=True)
            )
            argument = call.argument if isinstance(call, Revoke) else ""
            yield kind.value.format(workloads=workloads, details=details, argument=argument)

    def _sites_in_reach(self, call: Call, scope: ScopeCalls) -> list[str]:
        within = self.sites_within[scope]
        lists = (sites for one, sites in within if call.targets.include(one, one.group_kind))
        return list(dict.fromkeys(chain.from_iterable(lists)))

    def _why_idle(self, call: Call, scope: ScopeCalls) -> Iterator[str]:
        kinds = f" of the kinds {', '.join(call.targets.kinds)}" if call.targets.kinds else ""
        matched = self._matched_names.get(call, ())
        unmatched = [show(name) for name in call.targets.names if name not in matched]
        sites = [show(word) for word in call.targets.sites if word not in self._matched_sites[call]]
        if sites and (seen := self._sites_in_reach(call, scope)):
            yield f"reached no site {listed(sites)}. The sites are {listed(seen)}."
        elif sites:
            yield f"reached no site {listed(sites)}, nor any custom resource that has sites."
        if unmatched:
            yield (
                f"reached no {call.reaches}{kinds} named {listed(unmatched)}. Give the name "
                "that the manifest has, with any suffix that cdk8s adds, or drop it."
            )
        elif call not in self._matched_names and not sites:
            hint = "" if call.reaches_daemon_sets else _PASSES_OVER_DAEMON_SETS
            if isinstance(call, PodSpecCall):
                hint = f" It takes one of {call.kinds_in_words}.{hint}"
            yield f"reached no {call.reaches}{kinds}. Check the scope, or drop the call.{hint}"
