"""The code and the edits that findings suggest. Each changes one workload, and nothing else."""

import glob
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._documents.resource import as_list, dotted
from .._placement.fit import Blocker, Claimed, Insufficient, PoolFit, Unclaimed, Unmet, Untolerated
from .._podspec.selection import NOTHING
from .._pools.labels import OS
from .._pools.nodes import ACCELERATORS
from .._pools.platforms import serverless_marks
from .._pools.platforms.eks import FARGATE_TAINT
from .._pools.platforms.kubernetes import SYSTEM_KEYS
from .._pools.pool import facts_of
from .._values.normalized import WIRE_FIELDS, NormalizedToleration
from .._values.quantity import format_quantity
from .._values.requirement import NODE_NAME
from .._values.taint import Taint
from .._values.toleration import Toleration
from .._workloads.built_in import kind_name
from .findings import title
from .respelling import respelling
from .workload import Workload

_FOR_PROFILE = "change which pods a Fargate profile selects, or their namespace or labels"
FOR_NAMESPACE = "change the namespace's annotations, or what the pod asks for"


def call(workload: Workload, verb: str, *arguments: str) -> str | None:
    """A call that names its object, so that it is safe on any scope. `None` if none can aim."""
    resource = workload.resource
    if not resource.name or workload.aim is None:
        return None
    name = glob.escape(f"{workload.placement.pod.namespace}/{resource.name}")
    aim = f"kinds=[{json.dumps(kind_name(resource.group_kind))}], names=[{json.dumps(name)}]"
    for word in workload.aim:
        is_path = word == workload.site  # whose brackets are no glob
        aim += f", sites=[{json.dumps(word if is_path else glob.escape(word))}]"
    return f"Scheduling.of(app).{verb}({', '.join([*arguments, aim])})"


def tolerate(workload: Workload, taints: Iterable[Taint], *, override: bool = False) -> str:
    taints = list(dict.fromkeys(taints))
    arguments = [f'"{taint}"' for taint in taints]
    if override:
        arguments.append("override=True")
    return call(workload, "tolerate", *arguments) or _as_yaml(workload, taints, first=override)


def drop(workload: Workload, tolerations: Sequence[NormalizedToleration]) -> str:
    edit = f"drop the toleration {', '.join(map(str, tolerations))}"
    revoke = call(workload, "revoke", *dict.fromkeys(map(_as_code, tolerations)))
    return f"{edit}; in a vendor's manifest, {revoke}" if revoke else edit


def unblock(workload: Workload, fit: PoolFit) -> str:
    """What would let it onto a pool, unless that would take a guess at where it is meant to go."""
    for blocker in fit.blockers:
        if advice := _advice(blocker):
            return advice
    edits = (respelling(unmet.constraint, unmet.node) for unmet in fit.unmet)
    steps = list(dict.fromkeys(edit.edit for edit in edits if edit))
    if fit.permanent_taints:
        steps.append(tolerate(workload, fit.permanent_taints))
    return ", then ".join(steps)


def nearest(workload: Workload, fits: Sequence[PoolFit]) -> PoolFit:
    """The pool that a fix should aim at. A selector says where the pod is meant to go."""
    reserved = {reservation.pool.name for reservation in workload.reserved_for_others}
    requested = workload.placement.pod.requests.amounts

    def distance(fit: PoolFit) -> tuple[int, ...]:
        keys = {taint.key for taint in fit.permanent_taints}
        return (
            sum(map(_takes_a_guess, fit.blockers)),
            not workload.placement.has_its_resources(fit.pool),
            fit.pool.name in reserved,
            not keys.isdisjoint(SYSTEM_KEYS),
            is_windows(fit) or any(key in ACCELERATORS and key not in requested for key in keys),
            len(fit.blockers),
        )

    def by_selection(fit: PoolFit) -> tuple[int, int]:
        return sum(map(_takes_a_guess, fit.unmet)), len(fit.unmet)

    selected = [fit for fit in fits if not fit.unmet]
    return min(selected or fits, key=lambda fit: (*by_selection(fit), *distance(fit)))


def is_windows(fit: PoolFit) -> bool:
    return facts_of(fit.pool).labels.get(OS) == "windows"


def is_serverless(fit: PoolFit) -> bool:
    return serverless_marks(facts_of(fit.pool).some_node) is not None


def _takes_a_guess(blocker: Blocker) -> bool:
    return _advice(blocker) is not None


def _advice(blocker: Blocker) -> str | None:
    """For a blocker that no edit is known to mend."""
    match blocker:
        case Untolerated(taint):
            return _FOR_PROFILE if taint == FARGATE_TAINT else None
        case Unmet():
            return _advice_on_label(blocker)
        case Insufficient(resource, wanted):
            return f"add a pool whose nodes have {resource}={format_quantity(wanted)}, or ask less"
        case Claimed() | Unclaimed():
            return _FOR_PROFILE
        case _:
            return FOR_NAMESPACE


def _advice_on_label(unmet: Unmet) -> str | None:
    source, requirement = unmet.constraint
    if requirement is NOTHING:
        return f"fill in or drop the empty term of its {source}"
    if requirement.key == NODE_NAME:
        return f"drop or correct the node's name in {source}"
    if (edit := respelling(unmet.constraint, unmet.node)) and edit.is_met:
        return None
    return f"add a pool that has {requirement}, or correct {source}"


def _as_yaml(workload: Workload, taints: list[Taint], *, first: bool) -> str:
    site = workload.placement.pod.site
    holder = site.tolerations_layer
    where = dotted((*holder.location, "tolerations"))
    if lender := holder.lent_by and holder.lent_by.lender:
        where += f" of {title(lender.kind, lender.namespace, lender.name)}"
    added = [_flow(Toleration.of(taint)) for taint in taints]
    inherited = as_list(site.spec.get("tolerations"))
    if inherited and not holder.fields.get("tolerations"):
        # A list of its own may hide the one that it inherits.
        kept = list(map(_flow, inherited))
        return f"set {where} to [{', '.join(added + kept if first else kept + added)}]"
    return f"add {', '.join(added)} to {'the start of ' if first else ''}{where}"


def _flow(toleration: Mapping[str, Any]) -> str:
    fields = (
        f"{name}: {json.dumps(toleration[name])}" for name in WIRE_FIELDS if name in toleration
    )
    return f"{{{', '.join(fields)}}}"


def _as_code(toleration: NormalizedToleration) -> str:
    """As `revoke` takes it."""
    key, operator, value, effect, _ = toleration
    if not key:
        return "Toleration.any()"
    if operator in ("Gt", "Lt"):
        return f'Toleration(key="{key}", operator="{operator}", value="{value}")'
    return f'"{key}{"" if operator == "Exists" else "="}{value}{":" if effect else ""}{effect}"'
