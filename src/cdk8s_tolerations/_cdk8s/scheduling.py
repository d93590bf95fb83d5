"""`Scheduling` and `TolerationScope`. They only record calls; the synth carries them out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import TypeAlias

from constructs import Construct, IConstruct

from .._nodes.pool import NodePool
from .._scheduling.calls import Colocate, Origin, Separate, Targets
from .._scheduling.scopes import ScopeCalls
from .._values.frozen import FrozenList
from .._values.items import (
    LabeledNodeLike,
    NamedNodeLike,
    TolerationLike,
    TopologyLike,
    flatten_unordered,
)
from .._values.toleration import NodesLike, Preset, Toleration
from .._workloads.built_in import check_custom_kind
from .._workloads.registry import CustomResources, PodPath, read_entries
from .._workloads.sections import check_path
from .arguments import (
    calls_within,
    read_assign,
    read_attract,
    read_avoid,
    read_pin,
    read_pod_affinity,
    read_pods,
    read_prefer,
    read_revoke,
    read_spread,
    read_targets,
    read_tolerate,
    read_tolerate_devices,
)
from .bridge import bridge

PodsLike: TypeAlias = IConstruct | str | Mapping[str, str | Sequence[str] | AbstractSet[str]]
"""A choice of pods: a construct that holds one workload, cdk8s-plus's `Pods.select(...)`, kubectl's
selector text, or a mapping of each label to its value or to the values that will do.
"""


class Scheduling:
    """cdk8s-plus's `workload.scheduling`, for every pod spec at or below a construct.

    Get one with `Scheduling.of(scope)`. Calls take effect at synth, after any patches, so they
    reach workloads that are made later. Each method returns this object, so that calls chain.
    A bad argument raises `TolerationsError` at the call.

    Example:
        >>> import cdk8s, cdk8s_plus_34 as kplus
        >>> chart = cdk8s.Testing.chart()
        >>> _ = Scheduling.of(chart).tolerate("dedicated=batch:NoSchedule")
        >>> _ = kplus.Pod(chart, "report", containers=[kplus.ContainerProps(image="report")])
        >>> chart.to_json()[0]["spec"]["tolerations"]
        [{'effect': 'NoSchedule', 'key': 'dedicated', 'operator': 'Equal', 'value': 'batch'}]
    """

    _scope: IConstruct
    _scope_calls: ScopeCalls

    def __init__(self) -> None:
        """Not for use: call `Scheduling.of(scope)`."""
        raise TypeError("Use Scheduling.of(scope).")

    @staticmethod
    def of(scope: IConstruct) -> Scheduling:
        """The scheduling of a construct: the same object each time. It adds nothing to the tree.

        Args:
            scope: An app, a chart, a workload, an `Include` or any other construct.
        """
        scope_calls = bridge().calls_of(scope)
        if not isinstance(scheduling := scope_calls.scheduling, Scheduling):
            scope_calls.scheduling = scheduling = object.__new__(Scheduling)
            scheduling._scope, scheduling._scope_calls = scope, scope_calls
        return scheduling

    def tolerate(
        self,
        *items: TolerationLike,
        override: bool = False,
        kinds: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
        sites: Iterable[str] | None = None,
    ) -> Scheduling:
        """Add tolerations after a workload's own. One that an earlier entry covers is left out.

        Args:
            items: Tolerations, taints, presets, pools, `"key=value:Effect"`, cdk8s-plus's
                `NodeTaintQuery` or `TaintedNode`, or lists of these.
            override: Put them first, so that their seconds decide an eviction, and drop the
                workload's own entries that they repeat.
            kinds: Only these kinds: `"Job"`, or `"group/Kind"` for a custom resource.
            names: Only objects that match one of these globs, each `"name"` or
                `"namespace/name"` as the manifest has it. One that matches nothing warns.
            sites: Only these parts of a custom resource. Each is a glob of a segment of the
                site's path, of the name of a list item on it, or of the whole.

        Example:
            >>> import cdk8s, cdk8s_plus_34 as kplus
            >>> chart = cdk8s.Testing.chart()
            >>> _ = kplus.Pod(chart, "web", containers=[kplus.ContainerProps(image="web")])
            >>> _ = Scheduling.of(chart).tolerate("spot").tolerate("urgent", override=True)
            >>> [toleration["key"] for toleration in chart.to_json()[0]["spec"]["tolerations"]]
            ['urgent', 'spot']
        """
        self._scope_calls.add(
            read_tolerate(items, read_targets(kinds, names, sites), override=override)
        )
        return self

    def revoke(
        self,
        *items: TolerationLike,
        kinds: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
        sites: Iterable[str] | None = None,
    ) -> Scheduling:
        """Remove tolerations that a workload declares, or that a wider or less precise call adds.

        An item warns if it removes nothing, or if a pod but a DaemonSet's still tolerates it.

        Args:
            items: As for `tolerate`. Each removes the entries with its key, operator, value and
                effect. Seconds are not compared, and an item with no effect revokes every effect.
            kinds: Only these kinds, as for `tolerate`.
            names: Only objects with these names, as for `tolerate`.
            sites: Only these parts of a custom resource, as for `tolerate`.

        Example:
            >>> import cdk8s, cdk8s_plus_34 as kplus
            >>> chart = cdk8s.Testing.chart()
            >>> db = kplus.Pod(chart, "db", containers=[kplus.ContainerProps(image="db")])
            >>> _ = Scheduling.of(chart).tolerate("spot", "arm")
            >>> _ = Scheduling.of(db).revoke("spot")
            >>> chart.to_json()[0]["spec"]["tolerations"]
            [{'key': 'arm', 'operator': 'Exists'}]
        """
        self._scope_calls.add(*read_revoke(items, read_targets(kinds, names, sites)))
        return self

    def pin(
        self,
        pool: NodePool | Preset | Sequence[NodePool | Preset],
        *others: NodePool | Preset,
        override: bool = False,
        kinds: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
        sites: Iterable[str] | None = None,
    ) -> Scheduling:
        """Tolerate the taints of some pools and select only their nodes. The nearest pin wins.

        It passes over a DaemonSet, unless `kinds` or `names` picks it, or it is the scope itself.

        Args:
            pool: A pool with a selector, a preset with nodes, or a list of those. One goes into
                `nodeSelector` where that can say it, and else into a required node affinity.
            others: More pools. Any one will do, which takes a required node affinity.
            override: First drop the workload's own `nodeSelector` and required node affinity,
                except what they say of the OS and the architecture.
            kinds: Only these kinds, as for `tolerate`. In one scope, such a pin comes before a
                plain one.
            names: Only objects with these names, as for `tolerate`. In one scope, such a pin comes
                before one with only `kinds`, and an exact name before a glob.
            sites: Only these parts of a custom resource, as for `tolerate`. In one scope, such a
                pin comes before any other.

        Example:
            >>> import cdk8s, cdk8s_plus_34 as kplus
            >>> chart = cdk8s.Testing.chart()
            >>> _ = kplus.Pod(chart, "db", containers=[kplus.ContainerProps(image="db")])
            >>> pool = NodePool("db", labels={"pool": "db"}, taints=["db:NoSchedule"])
            >>> _ = Scheduling.of(chart).pin(pool)
            >>> chart.to_json()[0]["spec"]["nodeSelector"]
            {'pool': 'db'}
        """
        self._scope_calls.add(
            read_pin([pool, *others], read_targets(kinds, names, sites), override=override)
        )
        return self

    def prefer(
        self,
        pool: NodePool | Preset,
        *,
        weight: int = 100,
        kinds: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
        sites: Iterable[str] | None = None,
    ) -> Scheduling:
        """Tolerate a pool's taints and favour its nodes. The nearest call for that pool wins.

        Like `pin`, it passes over a DaemonSet that is not singled out.

        Args:
            pool: A pool with a selector or a preset with nodes, for a preferred node affinity.
            weight: From 1 to 100. The scheduler adds up the weights that a node meets.
            kinds: Only these kinds, as for `pin`.
            names: Only objects with these names, as for `pin`.
            sites: Only these parts of a custom resource, as for `pin`.

        Example:
            >>> import cdk8s, cdk8s_plus_34 as kplus
            >>> chart = cdk8s.Testing.chart()
            >>> _ = kplus.Pod(chart, "web", containers=[kplus.ContainerProps(image="web")])
            >>> _ = Scheduling.of(chart).prefer(NodePool("spot", labels={"spot": "yes"}), weight=80)
            >>> affinity = chart.to_json()[0]["spec"]["affinity"]["nodeAffinity"]
            >>> affinity["preferredDuringSchedulingIgnoredDuringExecution"]
            [{'preference': {'matchExpressions': [{'key': 'spot', ...}]}, 'weight': 80}]
        """
        self._scope_calls.add(read_prefer(pool, weight, read_targets(kinds, names, sites)))
        return self

    def attract(
        self,
        node: NodesLike | LabeledNodeLike,
        *,
        weight: int | None = None,
        override: bool = False,
        kinds: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
        sites: Iterable[str] | None = None,
    ) -> Scheduling:
        """Require or favour nodes by their labels. It adds no toleration, and reaches DaemonSets.

        Every requirement has to hold: the workload's own, the winning pin's and each `attract`'s.

        Args:
            node: A mapping of each label to its value or to a list of the values that will do,
                kubectl's selector text, a pool, a preset, or cdk8s-plus's `Node.labeled(...)`.
            weight: From 1 to 100, to make it a preference. By default it is a requirement.
            override: First drop what the workload and outer scopes require of the same labels.
            kinds: Only these kinds, as for `tolerate`.
            names: Only objects with these names, as for `tolerate`.
            sites: Only these parts of a custom resource, as for `tolerate`.

        Example:
            >>> import cdk8s, cdk8s_plus_34 as kplus
            >>> chart = cdk8s.Testing.chart()
            >>> _ = kplus.Pod(chart, "web", containers=[kplus.ContainerProps(image="web")])
            >>> _ = Scheduling.of(chart).attract({"zone": ["a", "b"]})
            >>> affinity = chart.to_json()[0]["spec"]["affinity"]["nodeAffinity"]
            >>> affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
            [{'matchExpressions': [{'key': 'zone', 'operator': 'In', 'values': ['a', 'b']}]}]
        """
        targets = read_targets(kinds, names, sites)
        self._scope_calls.add(read_attract(node, weight, targets, override=override))
        return self

    def avoid(
        self,
        node: NodesLike | LabeledNodeLike,
        *,
        weight: int | None = None,
        kinds: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
        sites: Iterable[str] | None = None,
    ) -> Scheduling:
        """Keep pods off exactly the nodes that `attract` would choose. It reaches DaemonSets.

        Args:
            node: As for `attract`, but with no Gt or Lt.
            weight: From 1 to 100, to only favour the other nodes.
            kinds: Only these kinds, as for `tolerate`.
            names: Only objects with these names, as for `tolerate`.
            sites: Only these parts of a custom resource, as for `tolerate`.

        Example:
            >>> import cdk8s, cdk8s_plus_34 as kplus
            >>> chart = cdk8s.Testing.chart()
            >>> _ = kplus.Pod(chart, "web", containers=[kplus.ContainerProps(image="web")])
            >>> _ = Scheduling.of(chart).avoid("disk in (hdd,nfs)")
            >>> affinity = chart.to_json()[0]["spec"]["affinity"]["nodeAffinity"]
            >>> affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
            [{'matchExpressions': [{'key': 'disk', 'operator': 'NotIn', 'values': ['hdd', 'nfs']}]}]
        """
        self._scope_calls.add(read_avoid(node, weight, read_targets(kinds, names, sites)))
        return self

    def spread(
        self,
        *topologies: str | TopologyLike,
        max_skew: int = 1,
        required: bool = False,
        kinds: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
    ) -> Scheduling:
        """Spread the replicas of each Deployment, StatefulSet, ReplicaSet and Rollout evenly.

        For one key, a workload's own constraint wins, then the nearest call. Any constraint turns
        off the scheduler's default ones, by zone and by host, so name both.

        Args:
            topologies: `"zone"`, `"hostname"`, `"region"`, a label key, or cdk8s-plus's `Topology`.
            max_skew: How many more replicas one domain may have than another.
            required: Leave a replica Pending rather than go past `max_skew`.
            kinds: Only these kinds, as for `tolerate`.
            names: Only objects with these names, as for `tolerate`.

        Example:
            >>> import cdk8s, cdk8s_plus_34 as kplus
            >>> chart = cdk8s.Testing.chart()
            >>> _ = kplus.Deployment(chart, "web", containers=[kplus.ContainerProps(image="web")])
            >>> _ = Scheduling.of(chart).spread("zone", "hostname")
            >>> spec = chart.to_json()[0]["spec"]["template"]["spec"]
            >>> [constraint["topologyKey"] for constraint in spec["topologySpreadConstraints"]]
            ['topology.kubernetes.io/zone', 'kubernetes.io/hostname']
        """
        self._scope_calls.add(
            *read_spread(topologies, max_skew, required, read_targets(kinds, names))
        )
        return self

    def colocate(
        self,
        pods: PodsLike,
        *,
        topology: str | TopologyLike = "hostname",
        weight: int | None = None,
        kinds: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
    ) -> Scheduling:
        """Run beside some other pods, by a pod affinity. It adds no toleration.

        It reaches the built-in kinds and Rollout. It passes over a DaemonSet as `pin` does, and
        over the workloads that `pods` matches, unless the call is on one or has its exact name.

        Args:
            pods: A construct that holds one workload, a mapping of labels, kubectl's selector
                text, or cdk8s-plus's `Pods.select(...)`.
            topology: What they share, as for `spread`.
            weight: From 1 to 100, to make it a preference. By default it is a requirement.
            kinds: Only these kinds, as for `tolerate`.
            names: Only objects with these names, as for `tolerate`.

        Example:
            >>> import cdk8s, cdk8s_plus_34 as kplus
            >>> chart = cdk8s.Testing.chart()
            >>> backup = kplus.Pod(chart, "backup", containers=[kplus.ContainerProps(image="tar")])
            >>> _ = Scheduling.of(backup).colocate({"app": "db"})
            >>> affinity = chart.to_json()[0]["spec"]["affinity"]["podAffinity"]
            >>> affinity["requiredDuringSchedulingIgnoredDuringExecution"]
            [{'labelSelector': {'matchLabels': {'app': 'db'}}, 'topologyKey': '.../hostname'}]
        """
        others, targets = read_pods(self._scope, pods), read_targets(kinds, names)
        self._scope_calls.add(read_pod_affinity(Colocate, others, topology, weight, targets))
        return self

    def separate(
        self,
        pods: PodsLike | None = None,
        *,
        topology: str | TopologyLike = "hostname",
        weight: int | None = None,
        kinds: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
    ) -> Scheduling:
        """Keep away from some pods, by a pod anti-affinity. It reaches what `colocate` does.

        Args:
            pods: As for `colocate`. By default each workload keeps away from its own replicas,
                which is what cdk8s-plus's `spread()` does.
            topology: What they do not share, as for `spread`.
            weight: From 1 to 100, to make it a preference. By default it is a requirement.
            kinds: Only these kinds, as for `tolerate`.
            names: Only objects with these names, as for `tolerate`.

        Example:
            >>> import cdk8s, cdk8s_plus_34 as kplus
            >>> chart = cdk8s.Testing.chart()
            >>> _ = kplus.Deployment(chart, "web", containers=[kplus.ContainerProps(image="web")])
            >>> _ = Scheduling.of(chart).separate(topology="zone", weight=50)
            >>> list(chart.to_json()[0]["spec"]["template"]["spec"]["affinity"]["podAntiAffinity"])
            ['preferredDuringSchedulingIgnoredDuringExecution']
        """
        others = None if pods is None else read_pods(self._scope, pods)
        targets = read_targets(kinds, names)
        self._scope_calls.add(read_pod_affinity(Separate, others, topology, weight, targets))
        return self

    def assign(
        self,
        node: str | NamedNodeLike,
        *,
        kinds: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
    ) -> Scheduling:
        """Set `nodeName`, which skips the scheduler. The nearest call wins.

        It reaches what `colocate` does, and fails the synth for a workload that names another node.

        Args:
            node: The node's name, or cdk8s-plus's `Node.named(...)`.
            kinds: Only these kinds, as for `pin`.
            names: Only objects with these names, as for `pin`.

        Example:
            >>> import cdk8s, cdk8s_plus_34 as kplus
            >>> chart = cdk8s.Testing.chart()
            >>> _ = kplus.Pod(chart, "debug", containers=[kplus.ContainerProps(image="busybox")])
            >>> _ = Scheduling.of(chart).assign("node-7")
            >>> chart.to_json()[0]["spec"]["nodeName"]
            'node-7'
        """
        self._scope_calls.add(read_assign(node, read_targets(kinds, names)))
        return self

    def tolerate_devices(
        self, *items: TolerationLike, names: Iterable[str] | None = None
    ) -> Scheduling:
        """Add tolerations to each device request of ResourceClaims and ResourceClaimTemplates.

        They are for tainted devices, such as a GPU under repair, and no pod gets them. A request
        can have 16.

        Args:
            items: As for `tolerate`, but with no PreferNoSchedule, Gt or Lt.
            names: Only claims and templates with these names, as for `tolerate`.

        Example:
            >>> import cdk8s
            >>> chart, api = cdk8s.Testing.chart(), "resource.k8s.io/v1"
            >>> claim = cdk8s.ApiObject(chart, "gpu", api_version=api, kind="ResourceClaim")
            >>> requests = [{"name": "gpu", "exactly": {"deviceClassName": "gpu"}}]
            >>> spec = {"devices": {"requests": requests}}
            >>> claim.add_json_patch(cdk8s.JsonPatch.add("/spec", spec))
            >>> _ = Scheduling.of(chart).tolerate_devices("repair:NoSchedule")
            >>> chart.to_json()[0]["spec"]["devices"]["requests"][0]["exactly"]["tolerations"]
            [{'effect': 'NoSchedule', 'key': 'repair', 'operator': 'Exists'}]
        """
        self._scope_calls.add(read_tolerate_devices(items, read_targets(None, names)))
        return self

    def exclude(self, *constructs: IConstruct | Iterable[IConstruct]) -> Scheduling:
        """Have this scope's calls pass over some constructs. Other scopes still reach them.

        Args:
            constructs: Constructs inside this scope, or lists of them. Their children go too.
                One that no call of this scope would have reached gives a warning.
        """
        given = [construct for item in constructs for construct in flatten_unordered(item)]
        given_calls = [calls_within(self._scope, construct) for construct in given]
        self._scope_calls.excluded |= dict.fromkeys(given_calls, Origin.of_caller())
        return self

    def add_pod_path(
        self, kind: str, path: str, *, names: Iterable[str] | None = None
    ) -> Scheduling:
        """Teach the whole app where a custom resource holds `tolerations`.

        Args:
            kind: Its group and kind, with no version: `"example.com/Widget"`.
            path: The mapping that holds the list: `"spec.workers.*.template.spec"`. `*` is any
                index or key. Segments after a `?` are created when absent, and no others.
            names: Only for these objects, as for `tolerate`: the values of one HelmRelease, say.

        Example:
            >>> import cdk8s
            >>> chart, flux = cdk8s.Testing.chart(), "helm.toolkit.fluxcd.io"
            >>> release = cdk8s.ApiObject(chart, "db", api_version=f"{flux}/v2", kind="HelmRelease")
            >>> release.add_json_patch(cdk8s.JsonPatch.add("/spec", {}))
            >>> scheduling = Scheduling.of(chart).tolerate("spot")
            >>> _ = scheduling.add_pod_path(f"{flux}/HelmRelease", "spec?.values", names=["*-db-*"])
            >>> chart.to_json()[0]["spec"]
            {'values': {'tolerations': [{'key': 'spot', 'operator': 'Exists'}]}}
        """
        pod_path = PodPath(
            check_custom_kind(kind), check_path(path), read_targets(None, names).names
        )
        self._scope_calls.pod_paths.setdefault(pod_path, Origin.of_caller())
        return self

    def add_custom_resources(self, source: CustomResources) -> Scheduling:
        """Teach the whole app some custom resources. Each entry replaces ours for its kind.

        Args:
            source: The path of a custom resources file, or a mapping in its format.

        Example:
            >>> import cdk8s
            >>> chart = cdk8s.Testing.chart()
            >>> widget = cdk8s.ApiObject(chart, "w", api_version="example.com/v1", kind="Widget")
            >>> widget.add_json_patch(cdk8s.JsonPatch.add("/spec", {"web": {}}))
            >>> entries = {"example.com/Widget": {"pods": [{"path": "spec.web?.pod"}]}}
            >>> _ = Scheduling.of(chart).add_custom_resources(entries).tolerate("spot")
            >>> chart.to_json()[0]["spec"]
            {'web': {'pod': {'tolerations': [{'key': 'spot', 'operator': 'Exists'}]}}}
        """
        self._scope_calls.custom_resources |= read_entries(source)
        return self


class TolerationScope(Construct):
    """Whatever is made inside it gets these tolerations, and is pinned to this pool.

    Args:
        scope: The construct that holds it.
        id: Its id there.
        tolerations: What `Scheduling.tolerate` takes.
        pool: A pool, a preset with nodes, or a list of which any will do, as for
            `Scheduling.pin`. DaemonSets are not pinned.

    Example:
        >>> import cdk8s, cdk8s_plus_34 as kplus
        >>> chart = cdk8s.Testing.chart()
        >>> batch = TolerationScope(chart, "batch", tolerations=["spot"])
        >>> _ = kplus.Pod(batch, "report", containers=[kplus.ContainerProps(image="report")])
        >>> chart.to_json()[0]["spec"]["tolerations"]
        [{'key': 'spot', 'operator': 'Exists'}]
    """

    def __init__(
        self,
        scope: Construct,
        id: str,  # noqa: A002 - every construct calls it so
        *,
        tolerations: TolerationLike = (),
        pool: NodePool | Preset | Sequence[NodePool | Preset] | None = None,
    ) -> None:
        # All that can raise comes first, so that a refusal leaves nothing in the tree.
        tolerate = read_tolerate(tolerations, Targets())
        pin = None if pool is None else read_pin(pool, Targets())
        super().__init__(scope, id)
        self._tolerations = FrozenList(list(tolerate.tolerations))
        pools = FrozenList([one.given for one in pin.pools]) if pin else None
        self._pool = pool if isinstance(pool, NodePool | Preset) else pools
        self._scheduling = Scheduling.of(self)
        scope_calls = self._scheduling._scope_calls
        scope_calls.is_toleration_scope = True
        scope_calls.add(tolerate)
        if pin:
            scope_calls.add(pin)

    @property
    def scheduling(self) -> Scheduling:
        """`Scheduling.of` this scope, for further calls."""
        return self._scheduling

    @property
    def tolerations(self) -> list[Toleration]:
        """The tolerations that it was made with, as a read-only list."""
        return self._tolerations

    @property
    def pool(self) -> NodePool | Preset | list[NodePool | Preset] | None:
        """The pool that it was made with, if any. Several are a read-only list."""
        return self._pool
