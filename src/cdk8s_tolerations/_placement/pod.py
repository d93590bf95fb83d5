"""A workload's pod as the scheduler receives it, with what its Namespace and RuntimeClass add."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from .._manifests.resource import Resource, as_list, dig
from .._nodes.node import PodIdentity
from .._nodes.pool import PlatformName
from .._podspec.merge import exists
from .._podspec.requests import Requests, pod_requests
from .._podspec.selection import NODE_SELECTOR, NodeSelection, Term, selector_constraints
from .._podspec.spread import Spread, hard_spreads
from .._values.errors import TolerationsError
from .._values.normalized import WIRE_FIELDS, NormalizedToleration, read_toleration
from .._values.syntax import INT64, check_key, check_value
from .._workloads.sites import Site
from . import admission
from .admission import Tolerations, contains
from .cluster import Cluster
from .fit import PossibleToleration, Refused, RejectionReason, TolerationSource

_DEFAULTS = "scheduler.alpha.kubernetes.io/defaultTolerations"
_WHITELIST = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector"
# Read only where the other is absent. Source: openshift/kubernetes, OriginPodNodeEnvironment.
_ON_OPENSHIFT = "openshift.io/node-selector"
_FIELDS = {name.lower(): name for name in WIRE_FIELDS}

_Value = TypeVar("_Value")

_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
_EVERY_TAINT = (exists("", ""),)
# A pod with a nodeName never meets the scheduler, and only the scheduler heeds these effects.
_PAST_THE_SCHEDULER = [exists("", "NoSchedule"), exists("", "PreferNoSchedule")]


class Namespace(NamedTuple):
    defaults: Tolerations
    invalid_defaults: Tolerations
    """The API server refuses a pod that keeps one of these."""
    whitelist: Tolerations
    """Empty allows all."""
    node_selector: Mapping[str, str]
    unreadable: tuple[str, ...]
    """The keys of annotations that the plugins cannot read either."""

    @staticmethod
    def read(resource: Resource) -> "Namespace | None":
        """`None` for one that has none of the annotations."""
        unreadable = []

        def read(key: str, parse: Callable[[str], _Value]) -> _Value | None:
            text = dig(resource.data, "metadata", "annotations", key)
            try:
                return parse(text) if text and isinstance(text, str) else None
            except (ValueError, RecursionError):
                unreadable.append(key)
                return None

        defaults, whitelist = (read(key, _tolerations) or [] for key in (_DEFAULTS, _WHITELIST))
        has_own = dig(resource.data, "metadata", "annotations", _SELECTOR) is not None
        selector = read(_SELECTOR if has_own else _ON_OPENSHIFT, _labels) or {}
        valid = list(filter(_is_valid, defaults))
        invalid = [toleration for toleration in defaults if not _is_valid(toleration)]
        namespace = Namespace(valid, invalid, whitelist, selector, tuple(unreadable))
        return namespace if any(namespace) else None

    def refusal(self, tolerations: Tolerations, *node_selectors: object) -> Refused | None:
        """The plugins look again once a RuntimeClass has added its tolerations and selector."""
        if self.unreadable:
            return Refused(RejectionReason.ANNOTATION, self.unreadable)
        for invalid in self.invalid_defaults:
            # The merge drops it for a broader one, but of two that are alike it keeps the later.
            broader = (toleration for toleration in tolerations if contains(toleration, invalid))
            if all(contains(invalid, toleration) for toleration in broader):
                return Refused(RejectionReason.ANNOTATION, (_DEFAULTS,))
        if conflicts := [
            f"{key}={value}"
            for key, value in self.node_selector.items()
            if any(dig(selector, key) not in (None, value) for selector in node_selectors)
        ]:
            return Refused(RejectionReason.NAMESPACE_SELECTOR, tuple(conflicts))
        beyond = [
            str(toleration)
            for toleration in (tolerations if self.whitelist else ())
            if not any(contains(allowed, toleration) for allowed in self.whitelist)
        ]
        return Refused(RejectionReason.WHITELIST, tuple(dict.fromkeys(beyond))) if beyond else None


def _tolerations(text: str) -> Tolerations:
    # Objects stay pairs, since a field can stand twice. `int` refuses NaN and Infinity, as Go does.
    written = json.loads(text, object_pairs_hook=tuple, parse_constant=int)
    if not isinstance(written, list | None):
        raise ValueError(text)
    return [_toleration(() if item is None else item) for item in written or ()]


def _toleration(pairs: object) -> NormalizedToleration:
    """As Go decodes it: case does not matter, and nulls and unknown fields are passed over."""
    if not isinstance(pairs, tuple):
        raise ValueError(pairs)
    fields = {}
    for name, value in pairs:
        if (field := _FIELDS.get(name.lower())) and value is not None:
            is_int64 = type(value) is int and value in INT64
            if not (is_int64 if field == "tolerationSeconds" else isinstance(value, str)):
                raise ValueError(value)
            fields[field] = value
    return NormalizedToleration.of(fields)


def _is_valid(toleration: NormalizedToleration) -> bool:
    try:
        read_toleration(dict(zip(WIRE_FIELDS, toleration, strict=True)))
    except TolerationsError:
        return False
    return True


def _labels(text: str) -> dict[str, str]:
    pairs = (pair.split("=") for pair in text.split(","))
    return {check_key(key.strip()): check_value(value.strip()) for key, value in pairs}


class RuntimeClass(NamedTuple):
    tolerations: Tolerations | None
    """`None` for a class with no `scheduling`, which leaves a pod's list unmerged."""
    node_selector: object
    overhead: object


class AddedTolerations(NamedTuple):
    """Tolerations that a pod has only on one cloud, or only perhaps."""

    tolerations: tuple[NormalizedToleration, ...]
    doubt: PossibleToleration | None = None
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
    added_tolerations: Sequence[AddedTolerations] = ()
    class_selector: Term = ()
    namespace_selector: Term = ()
    spreads: Sequence[Spread] = ()
    refusal: Refused | None = None
    possible_tolerations: Sequence[PossibleToleration] = ()
    """What will change or place the pod in ways that no file shows."""

    @property
    def is_daemon_set(self) -> bool:
        return self.site.is_daemon_set

    @property
    def other_scheduler(self) -> PossibleToleration | None:
        """It comes first among `possible_tolerations`. No scheduler meets a pod that is refused."""
        is_there = (
            self.possible_tolerations
            and self.possible_tolerations[0].added_by is TolerationSource.SCHEDULER
            and not self.refusal
        )
        return self.possible_tolerations[0] if is_there else None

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
        pod.possible_tolerations = list(
            _possible_tolerations(resource, site, has_class=runtime_class is not None)
        )
        added_tolerations = [
            AddedTolerations(_EVERY_TAINT, doubt) for doubt in pod.possible_tolerations
        ]
        pod.placed_by = admitted
        if namespace and self.cluster.clouds and not self.cluster.runs_namespace_plugins:
            pod.placed_by = self._completed(defaulted, requests, runtime_class)
            added_tolerations.append(
                AddedTolerations(
                    tuple(admitted), PossibleToleration(TolerationSource.NAMESPACE, pod.namespace)
                )
            )
        if spec.get("nodeName"):
            pod.placed_by = pod.placed_by + _PAST_THE_SCHEDULER
        else:
            pod.spreads = hard_spreads(spec)
        pod.added_tolerations = [*added_tolerations, *self._earned(selection, site)]
        return pod

    def _completed(
        self, tolerations: Tolerations, requests: Requests, runtime_class: RuntimeClass | None
    ) -> Tolerations:
        if self.extended_resources or self.cluster.clouds:  # each of the three runs that plugin
            tolerations = admission.with_extended_resources(tolerations, requests.amounts)
        if runtime_class and runtime_class.tolerations is not None:
            tolerations = admission.merged(tolerations, runtime_class.tolerations)
        return tolerations

    def _earned(self, selection: NodeSelection, site: Site) -> Iterator[AddedTolerations]:
        for cloud in self.cluster.clouds:
            for key, toleration in cloud.annotation_tolerations.items():
                if key in site.annotations:
                    yield AddedTolerations((toleration,), platform=cloud.name)
            for source, (key, operator, values) in chain.from_iterable(selection.terms):
                earned = cloud.earned_tolerations.get(key) if operator == "In" else None
                if earned and (not earned.toleration.value or earned.toleration.value in values):
                    is_documented = earned.is_documented(values, source == NODE_SELECTOR)
                    doubt = (
                        None
                        if is_documented
                        else PossibleToleration(TolerationSource.CLOUD, cloud.name)
                    )
                    yield AddedTolerations((earned.toleration,), doubt, cloud.name)


def class_name(spec: Mapping[str, Any]) -> str:
    name = spec.get("runtimeClassName")
    return name if isinstance(name, str) else ""


def _possible_tolerations(
    resource: Resource, site: Site, *, has_class: bool
) -> Iterator[PossibleToleration]:
    spec = site.spec
    if (scheduler := spec.get("schedulerName")) not in (None, "", "default-scheduler"):
        yield PossibleToleration(TolerationSource.SCHEDULER, str(scheduler))
    if not has_class and (name := class_name(spec)):
        yield PossibleToleration(TolerationSource.RUNTIME_CLASS, name)
    # Kueue adds its flavor's tolerations, and whoever holds a gate may add any.
    queue = dig(resource.data, "metadata", "labels", _QUEUE_LABEL) or site.labels.get(_QUEUE_LABEL)
    if queue:
        yield PossibleToleration(TolerationSource.KUEUE, str(queue))
    elif gates := as_list(spec.get("schedulingGates")):
        yield PossibleToleration(TolerationSource.SCHEDULING_GATE, str(dig(gates[0], "name")))
