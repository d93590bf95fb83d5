"""A workload's pod as the scheduler receives it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from .._manifests.resource import Resource, as_list, dig
from .._nodes.fields import PlatformName
from .._nodes.node import PodIdentity
from .._podspec.requests import Requests, pod_requests
from .._podspec.selection import NODE_SELECTOR, NodeSelection, Term, selector_constraints
from .._podspec.spread import Spread, hard_spreads
from .._values.normalized import NormalizedToleration
from .._workloads.sites import Site
from . import admission
from .admission import Tolerations, exists
from .cluster import Cluster
from .fit import Helper, Refused, Unseen
from .namespace import Namespace

_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
_EVERY_TAINT = (exists("", ""),)
# A pod with a nodeName never meets the scheduler, and only the scheduler heeds these effects.
_PAST_THE_SCHEDULER = [exists("", "NoSchedule"), exists("", "PreferNoSchedule")]


class RuntimeClass(NamedTuple):
    tolerations: Tolerations | None
    """`None` for a class with no `scheduling`, which leaves a pod's list unmerged."""
    node_selector: object
    overhead: object


class Allowance(NamedTuple):
    """Tolerations that a pod has only on one cloud, or only perhaps."""

    tolerations: tuple[NormalizedToleration, ...]
    doubt: Unseen | None = None
    platform: PlatformName | None = None


@dataclass(slots=True)
class Pod:
    site: Site
    namespace: str
    requests: Requests
    selection: NodeSelection
    own: Tolerations
    admitted: Tolerations
    """The pod's own tolerations, with all that the cluster adds."""
    placed_by: Tolerations
    """The tolerations that certainly count when its node is chosen."""
    allowances: Sequence[Allowance] = ()
    class_selector: Term = ()
    namespace_selector: Term = ()
    spreads: Sequence[Spread] = ()
    refusal: Refused | None = None
    unseen: Sequence[Unseen] = ()
    """What will change or place the pod in ways that no file shows."""

    @property
    def is_daemon_set(self) -> bool:
        return self.site.is_daemon_set

    @property
    def other_scheduler(self) -> Unseen | None:
        """It comes first among `unseen`. No scheduler meets a pod that is refused."""
        is_there = self.unseen and self.unseen[0].helper is Helper.SCHEDULER and not self.refusal
        return self.unseen[0] if is_there else None

    @property
    def identity(self) -> PodIdentity:
        return PodIdentity(self.namespace, self.site.labels, self.site.annotations)

    @property
    def meets_the_scheduler(self) -> bool:
        """Whether the scheduler chooses its node."""
        return not self.is_daemon_set and not self.site.spec.get("nodeName")


@dataclass(frozen=True)
class Admission:
    """The API server's plugins, as this cluster runs them."""

    cluster: Cluster
    extended_resources: bool

    def admit(
        self,
        resource: Resource,
        site: Site,
        own: Tolerations,
        runtime_class: RuntimeClass | None,
        namespace: Namespace | None,
    ) -> Pod:
        spec = site.spec
        requests = pod_requests(spec, runtime_class and runtime_class.overhead)
        created = admission.with_daemon_set(own, spec) if site.is_daemon_set else own
        defaulted = restricted = admission.with_defaults(created)
        if namespace or self.cluster.runs_namespace_plugins:
            defaults = namespace.defaults if namespace else []
            restricted = admission.with_namespace(defaulted, defaults, requests)
        admitted = self._completed(restricted, requests, runtime_class)
        selection = NodeSelection.read(spec)
        # A DaemonSet's controller chooses the nodes, before admission adds anything.
        pod = Pod(site, resource.namespace_or_default, requests, selection, own, admitted, created)
        if runtime_class:
            source = f"RuntimeClass {class_name(spec)}"
            pod.class_selector = selector_constraints(runtime_class.node_selector, source)
        if namespace:
            source = f"Namespace {pod.namespace}"
            pod.namespace_selector = selector_constraints(namespace.node_selector, source)
            selectors = spec.get("nodeSelector"), runtime_class and runtime_class.node_selector
            pod.refusal = namespace.refusal(restricted + admitted, *selectors)
        if site.is_daemon_set:
            return pod

        pod.selection = selection.narrowed(pod.class_selector) if runtime_class else selection
        pod.unseen = list(_unseen(resource, site, has_class=runtime_class is not None))
        allowances = [Allowance(_EVERY_TAINT, doubt) for doubt in pod.unseen]
        pod.placed_by = admitted
        if namespace and self.cluster.clouds and not self.cluster.runs_namespace_plugins:
            pod.placed_by = self._completed(defaulted, requests, runtime_class)
            allowances.append(Allowance(tuple(admitted), Unseen(Helper.NAMESPACE, pod.namespace)))
        if spec.get("nodeName"):
            pod.placed_by = pod.placed_by + _PAST_THE_SCHEDULER
        else:
            pod.spreads = hard_spreads(spec)
        pod.allowances = [*allowances, *self._earned(selection, site)]
        return pod

    def _completed(
        self, tolerations: Tolerations, requests: Requests, runtime_class: RuntimeClass | None
    ) -> Tolerations:
        if self.extended_resources or self.cluster.clouds:  # each of the three runs that plugin
            tolerations = admission.with_extended_resources(tolerations, requests.amounts)
        if runtime_class and runtime_class.tolerations is not None:
            tolerations = admission.merged(tolerations, runtime_class.tolerations)
        return tolerations

    def _earned(self, selection: NodeSelection, site: Site) -> Iterator[Allowance]:
        for cloud in self.cluster.clouds:
            for key, toleration in cloud.annotation_tolerations.items():
                if key in site.annotations:
                    yield Allowance((toleration,), platform=cloud.name)
            for source, (key, operator, values) in chain.from_iterable(selection.terms):
                earned = cloud.earned_tolerations.get(key) if operator == "In" else None
                if earned and (not earned.toleration.value or earned.toleration.value in values):
                    is_documented = earned.is_documented(values, source == NODE_SELECTOR)
                    doubt = None if is_documented else Unseen(Helper.CLOUD, cloud.name)
                    yield Allowance((earned.toleration,), doubt, cloud.name)


def class_name(spec: Mapping[str, Any]) -> str:
    name = spec.get("runtimeClassName")
    return name if isinstance(name, str) else ""


def _unseen(resource: Resource, site: Site, *, has_class: bool) -> Iterator[Unseen]:
    spec = site.spec
    if (scheduler := spec.get("schedulerName")) not in (None, "", "default-scheduler"):
        yield Unseen(Helper.SCHEDULER, str(scheduler))
    if not has_class and (name := class_name(spec)):
        yield Unseen(Helper.RUNTIME_CLASS, name)
    # Kueue adds its flavor's tolerations, and whoever holds a gate may add any.
    queue = dig(resource.data, "metadata", "labels", _QUEUE_LABEL) or site.labels.get(_QUEUE_LABEL)
    if queue:
        yield Unseen(Helper.KUEUE, str(queue))
    elif gates := as_list(spec.get("schedulingGates")):
        yield Unseen(Helper.SCHEDULING_GATE, str(dig(gates[0], "name")))
