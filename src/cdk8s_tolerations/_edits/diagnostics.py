"""What became of each call during one synth, and the warnings that follow from it."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from .._documents.resource import Resource
from .._values.errors import listed, printable, show
from .calls import Call, Origin, Revoke
from .tree import Tree, label

_PASSES_OVER_AGENTS = " It passes over DaemonSets unless kinds names them."


class Notice(NamedTuple):
    """A `SchedulingWarning` that is yet to be given."""

    origin: Origin
    message: str


class Shortfall(Enum):
    """How a call can fall short. It warns of each once, however many workloads that concerns."""

    OVERRULED = (
        "left tolerations out of {workloads}, where an earlier entry decides the seconds: "
        "{details}. Use tolerate(..., override=True) to put yours first."
    )
    NODE_NAME = "pinned {workloads}, but nodeName there skips the scheduler. Drop one of the two."
    UNREAD_SELECTOR = (
        "wrote a nodeSelector that the operator of {workloads} does not read. "
        "Drop add_pod_path() for that kind, and it is pinned by affinity."
    )
    INHERITED = (
        "chose no nodes for {workloads}, which inherits that choice from another object. "
        "Have the call reach that object too."
    )
    PASSED_OVER = (
        "reached no pod spec in {workloads}, though there seem to be pods. "
        "Either {details}, or exclude() it."
    )
    PARTLY_REACHED = (
        "reached only some of the pods of {workloads}. Either {details}, or exclude() it."
    )
    UNTOUCHED = "left {workloads} untouched. {details}"


class Diagnostics:
    def __init__(self) -> None:
        self.faults: dict[str, None] = {}
        self.reached: defaultdict[Call, list[str]] = defaultdict(list)
        """The workloads with a pod spec that each call applied to."""
        self.revokers: set[Call] = set()
        """Calls that revoked something."""
        self._matched_names: defaultdict[Call, set[str]] = defaultdict(set)
        """For each call that met any pods, those of its `names=` that matched."""
        self._shortfalls: dict[Call, dict[Shortfall, list[tuple[str, str]]]] = {}

    def meet(self, call: Call, resource: Resource) -> None:
        """The call applies to an object with pods, be they in its reach or not."""
        self._matched_names[call].update(call.filter.names_matching(resource))

    def fail(self, path: str, message: str) -> None:
        self.faults[printable(f"{label(path)} {message}")] = None

    def fall_short(self, call: Call, how: Shortfall, workload: str, detail: str = "") -> None:
        self._shortfalls.setdefault(call, {}).setdefault(how, []).append((workload, detail))

    def notices(self, tree: Tree) -> Iterator[Notice]:
        for path, record in tree.records.items():
            for call in record.calls:
                texts = list(self._shortfalls_of(call))
                if (idle := list(self._why_idle(call))) and tree.is_rendered_whole(path):
                    texts += idle
                for text in texts:
                    yield Notice(call.origin, f"{call.verb}() on {label(path)} {text}")

    def _shortfalls_of(self, call: Call) -> Iterator[str]:
        for shortfall, cases in self._shortfalls.get(call, {}).items():
            workloads, details = (list(dict.fromkeys(part)) for part in zip(*cases, strict=True))
            if shortfall is Shortfall.INHERITED and len(cases) < len(self.reached[call]):
                continue  # the object that they inherit from may be among the others
            yield shortfall.value.format(workloads=listed(workloads), details=listed(details))

    def _why_idle(self, call: Call) -> Iterator[str]:
        kinds = f" of the kinds {', '.join(call.filter.kinds)}" if call.filter.kinds else ""
        matched = self._matched_names.get(call, ())
        if unmatched := [show(name) for name in call.filter.names if name not in matched]:
            yield (
                f"reached no pod spec{kinds} named {listed(unmatched)}. Give the name that the "
                "manifest has, with any suffix that cdk8s adds, or drop it."
            )
        elif call not in self._matched_names:
            hint = "" if call.reaches_node_agents else _PASSES_OVER_AGENTS
            yield f"reached no pod spec{kinds}. Check the scope, or drop the call.{hint}"
        if isinstance(call, Revoke) and call in self.reached and call not in self.revokers:
            yield (
                f"matched nothing in {listed(self.reached[call])}. It removes entries with the "
                "same key, operator and value that a workload declares or an outer scope adds."
            )
