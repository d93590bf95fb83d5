"""The code and the edits that findings suggest. Each changes one workload, and nothing else."""

import glob
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from .._manifests.resource import as_list, dotted
from .._nodes.labels import HOSTNAME, OS
from .._nodes.node import ACCELERATORS
from .._nodes.pool import NodePool, facts_of
from .._placement.fit import (
    Blocker,
    Claimed,
    Insufficient,
    NoNode,
    PoolFit,
    Unclaimed,
    Unmet,
    Untolerated,
)
from .._podspec.selection import NOTHING
from .._pools.platforms import POOL_LABELS, serverless_marks
from .._pools.platforms.eks import COMPUTE_TYPE, FARGATE_TAINT
from .._pools.platforms.kubernetes import SYSTEM_KEYS
from .._values.normalized import WIRE_FIELDS, NormalizedToleration
from .._values.quantity import format_quantity
from .._values.requirement import NODE_NAME
from .._values.taint import Taint
from .._values.toleration import Toleration
from .._workloads.built_in import kind_name
from .._workloads.sites import Field
from .findings import title
from .spelling import respelling
from .workload import Workload

_FIELDS = (*WIRE_FIELDS, "values", "matchLabels")
_FOR_PROFILE = "change which pods a Fargate profile selects, or their namespace or labels"
FOR_NAMESPACE = "change the namespace's annotations, or what the pod asks for"


def takes_calls(workload: Workload) -> bool:
    """Whether cdk8s made it. Any other file is mended in its own YAML."""
    return workload.file is None or workload.file.endswith(".k8s.yaml")


def call(workload: Workload, verb: str, *arguments: str) -> str | None:
    """A call that names its object, so that it is safe on any scope. `None` if none will do.

    A nearer `revoke`, or an `exclude()` on that scope, still wins over it.
    """
    resource = workload.resource
    if not resource.name or workload.sites_argument is None or not takes_calls(workload):
        return None
    name = glob.escape(f"{workload.pod.namespace}/{resource.name}")
    sites_argument = (
        f"kinds=[{json.dumps(kind_name(resource.group_kind))}], names=[{json.dumps(name)}]"
    )
    for word in workload.sites_argument:
        is_path = word == workload.site_path  # whose brackets are no glob
        sites_argument += f", sites=[{json.dumps(word if is_path else glob.escape(word))}]"
    return f"{_scheduling(workload)}.{verb}({', '.join([*arguments, sites_argument])})"


def _scheduling(workload: Workload) -> str:
    """That of the app, or of the object itself where its name would also pick another."""
    resource = workload.resource
    path = (resource.construct_path or "").removeprefix(f"{resource.origin}/")
    ids = path.split("/") if workload.has_namesake else ()
    return f"Scheduling.of(app{''.join(f'.node.find_child({json.dumps(one)})' for one in ids)})"


def tolerate(workload: Workload, taints: Iterable[Taint], *, override: bool = False) -> str:
    taints = list(dict.fromkeys(taints))
    arguments = [f'"{taint}"' for taint in taints]
    if override:
        arguments.append("override=True")
    return call(workload, "tolerate", *arguments) or _as_yaml(workload, taints, first=override)


def pin(workload: Workload, pool: NodePool) -> str:
    taints = json.dumps(list(map(str, pool.taints)))
    code = (
        f"NodePool({json.dumps(pool.name)}, selector={json.dumps(pool.selector)}, taints={taints})"
    )
    has_its_own = any(workload.pod.selection.terms)
    arguments = [code, "override=True"] if has_its_own else [code]
    if pool.selector and (pinned := call(workload, "pin", *arguments)):
        return pinned
    steps = [f"select only {flow(pool.selector)}"] if has_its_own and pool.selector else []
    steps += [tolerate(workload, pool.taints)] if pool.taints else []
    return ", then ".join(steps) or f"let it select pool {pool.name}"


def drop(
    workload: Workload, tolerations: Sequence[NormalizedToleration], keeping: Sequence[Taint] = ()
) -> str:
    """With `keeping`, tolerations of just those taints take their place."""
    edit = f"drop the toleration {', '.join(map(str, tolerations))}"
    calls = call(workload, "revoke", *dict.fromkeys(map(_as_code, tolerations)))
    if keeping and calls:
        calls += tolerate(workload, keeping).removeprefix(_scheduling(workload))
        return f"narrow the toleration {', '.join(map(str, tolerations))} with {calls}"
    if keeping:
        return f"{edit}, and {tolerate(workload, keeping)}"
    return f"{edit}; in a vendor's manifest, {calls}" if calls else edit


def avoid(workload: Workload, labels: Collection[tuple[str, str]]) -> str:
    """Keeps it off the nodes that have any one of these labels."""
    calls = [call(workload, "avoid", json.dumps({key: value})) for key, value in labels]
    # A call that is aimed by `sites=` is only known to have a place for tolerations.
    if all(calls) and not workload.site_path:
        start = _scheduling(workload)
        return start + "".join(str(one).removeprefix(start) for one in calls)
    added = (flow({"key": key, "operator": "NotIn", "values": [value]}) for key, value in labels)
    return f"add {', '.join(added)} to each term of its required node affinity"


def flow(value: object) -> str:
    """YAML on one line. Text is quoted, so that `yes` and `010` stay text."""
    if not isinstance(value, Mapping):
        return json.dumps(value, default=str)
    fields = (f"{key if key in _FIELDS else flow(key)}: {flow(value[key])}" for key in value)
    return f"{{{', '.join(fields)}}}"


def unblock(workload: Workload, fit: PoolFit) -> str:
    """What would let it onto a pool, unless that would take a guess at where it is meant to go."""
    if edit := _hostname_meant(workload, fit):
        return edit
    for blocker in fit.blockers:
        advice = _advice(blocker)
        if advice == _FOR_PROFILE and workload.site.annotations.get(COMPUTE_TYPE) == "ec2":
            return f"drop the annotation {COMPUTE_TYPE}: ec2, or add a pool of EC2 nodes"
        if advice:
            return advice
    edits = (respelling(unmet.constraint, unmet.node) for unmet in fit.unmet)
    steps = list(dict.fromkeys(edit.edit for edit in edits if edit))
    if NoNode() in fit.blockers:
        steps.append(f"let {fit.pool.name} have a node")
    if fit.permanent_taints:
        steps.append(tolerate(workload, fit.permanent_taints))
    return ", then ".join(steps)


def _hostname_meant(workload: Workload, fit: PoolFit) -> str | None:
    """A node's hostname label need not be its name."""
    nodes = workload.placement.cluster.listed_nodes
    for source, (key, operator, values) in (unmet.constraint for unmet in fit.unmet):
        for name in values if (key, operator) == (HOSTNAME, "In") else ():
            if name in nodes and (label := nodes[name].labels.get(HOSTNAME, name)) != name:
                return f"change {name} to {label} in {source}, which is that node's {HOSTNAME}"
    return None


def nearest(workload: Workload, fits: Sequence[PoolFit]) -> PoolFit:
    """The pool that a fix should aim at. A selector says where the pod is meant to go."""
    reserved = {reservation.pool.name for reservation in workload.reserved_for_others}
    requested = workload.pod.requests.amounts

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

    def by_selection(fit: PoolFit) -> tuple[int, ...]:
        names_another = any(one.constraint.requirement.key in POOL_LABELS for one in fit.unmet)
        return sum(map(_takes_a_guess, fit.unmet)), len(fit.unmet), names_another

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
            return None if blocker == NoNode() else FOR_NAMESPACE


def _advice_on_label(unmet: Unmet) -> str | None:
    source, requirement = unmet.constraint
    if requirement is NOTHING:
        return f"fill in or drop the empty term of its {source}"
    if unmet.beside:
        return "select labels that one instance type has together, or add a pool of such machines"
    if requirement.key == NODE_NAME:
        return f"drop or correct the node's name in {source}"
    if (edit := respelling(unmet.constraint, unmet.node)) and edit.is_met:
        return None
    return f"add a pool that has {requirement}, or correct {source}"


def _as_yaml(workload: Workload, taints: list[Taint], *, first: bool) -> str:
    site = workload.site
    holder = site.tolerations_layer
    where = dotted((*holder.location, "tolerations"))
    if referenced := holder.reference and holder.reference.referenced:
        where += f" of {title(referenced.kind, referenced.namespace, referenced.name)}"
    added = [_flow(Toleration.of(taint)) for taint in taints]
    inherited = as_list(site.spec.get("tolerations"))
    if inherited and site.sources(Field.TOLERATIONS) and not holder.fields.get("tolerations"):
        # A list of its own may hide the one that it inherits.
        kept = list(map(_flow, inherited))
        return f"set {where} to [{', '.join(added + kept if first else kept + added)}]"
    if first:
        return f"add {', '.join(added)} to the start of {where}, in place of any that it repeats"
    return f"add {', '.join(added)} to {where}"


def _flow(toleration: Mapping[str, Any]) -> str:
    return flow({name: toleration[name] for name in WIRE_FIELDS if name in toleration})


def _as_code(toleration: NormalizedToleration) -> str:
    """As `revoke` takes it."""
    key, operator, value, effect, _ = toleration
    if not key:
        return f'Toleration.any(effect="{effect}")' if effect else "Toleration.any()"
    if operator in ("Gt", "Lt"):
        return f'Toleration(key="{key}", operator="{operator}", value="{value}")'
    return f'"{key}{"" if operator == "Exists" else "="}{value}{":" if effect else ""}{effect}"'
