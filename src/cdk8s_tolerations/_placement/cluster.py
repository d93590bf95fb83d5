"""The pools' nodes and templates, indexed so that one question is asked of all of them at once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, partial

from .._nodes.labels import Globs
from .._nodes.node import Node, NodeTemplate, PodIdentity, Profile
from .._nodes.pool import NodePool, PlatformName, facts_of
from .._podspec.selection import Term, by_label
from .._pools import platforms
from .._pools.part import PartialCluster, as_a_part
from .._values.requirement import Requirement
from .indexes import LabelIndex, ResourceIndex, TaintIndex
from .node_sets import NodeSet, node_set, union


class Cluster:
    def __init__(self, pools: Sequence[NodePool]) -> None:
        self.pools = pools
        self.nodes: list[Node | NodeTemplate] = []
        self.pool_at: list[NodePool] = []
        self._spans: dict[str, range] = {}
        for pool in pools:
            members = facts_of(pool).members
            self._spans[pool.name] = range(len(self.nodes), len(self.nodes) + len(members))
            self.nodes += members
            self.pool_at += [pool] * len(members)
        self.everywhere: NodeSet = (1 << len(self.nodes)) - 1
        self.labels = LabelIndex(self.nodes, [facts_of(pool) for pool in self.pool_at])
        self.taints = TaintIndex(self.nodes)
        self.resource = cache(partial(ResourceIndex, nodes=self.nodes))
        placed = enumerate(self.nodes)
        self.template_at = {at: node for at, node in placed if isinstance(node, NodeTemplate)}
        self.templates = node_set(self.template_at)
        self.clouds = [platforms.CLOUDS[name] for name in self.platforms if name]

    def members(self, pool: NodePool) -> NodeSet:
        span = self._spans[pool.name]
        return ((1 << len(span)) - 1) << span.start

    def pools_with(self, nodes: NodeSet) -> list[NodePool]:
        found = []
        while nodes:
            found.append(self.pool_at[nodes.bit_length() - 1])
            nodes &= (1 << self._spans[found[-1].name].start) - 1
        return found[::-1]

    @cached_property
    def platforms(self) -> dict[PlatformName | None, NodeSet]:
        """A cluster is on one cloud, so a pool that names none is on that of the others."""
        named = {pool.platform for pool in self.pools if pool.platform}
        if len(named) <= 1:
            return {next(iter(named), None): self.everywhere}
        positions = defaultdict(list)
        for position, pool in enumerate(self.pool_at):
            positions[pool.platform].append(position)
        return {platform: node_set(members) for platform, members in positions.items()}

    @cached_property
    def part(self) -> PartialCluster | None:
        """`None` if the pools are the whole cluster."""
        return as_a_part([facts_of(pool) for pool in self.pools])

    @cached_property
    def listed_nodes(self) -> dict[str, Node]:
        return {node.name: node for node in self.nodes if isinstance(node, Node)}

    @cached_property
    def runs_namespace_plugins(self) -> bool:
        """Whether PodTolerationRestriction and PodNodeSelector are certainly on."""
        is_on_clouds = None not in self.platforms
        return is_on_clouds and all(cloud.runs_namespace_plugins for cloud in self.clouds)

    @cached_property
    def serverless(self) -> NodeSet:
        return union(
            self.labels.with_value(*marks.label) | self.taints.with_key(marks.taint_key)
            for marks in platforms.SERVERLESS
        )

    @cached_property
    def by_profile_only(self) -> NodeSet:
        """The profiles' templates, and the listed nodes that carry the same taints."""
        keys = {taint.key for position in self.profiles for taint in self.nodes[position].taints}
        return node_set(self.profiles) | union(map(self.taints.with_key, keys))

    @cached_property
    def guessed(self) -> NodeSet:
        """The templates of pools that do not exist yet."""
        makers = {position: template.provisioner for position, template in self.template_at.items()}
        return node_set([place for place, maker in makers.items() if maker and maker.is_a_guess])

    @cached_property
    def empty(self) -> NodeSet:
        """The templates of pools that can launch no node. A node that was listed still stands."""
        return node_set([at for at in self.template_at if self.pool_at[at].max_nodes == 0])

    @cached_property
    def machine_labels(self) -> Globs:
        """Those that a provisioner picks, and that may follow from one another."""
        makers = {template.provisioner for template in self.template_at.values()}
        return tuple(key for one in makers if one and one.implied_labels for key in one.chooses)

    def claiming(self, pod: PodIdentity) -> list[int]:
        """The templates whose profile takes the pod."""
        labels = [None, *((str(key), str(value)) for key, value in pod.labels.items())]
        candidates = set()
        for length in range(len(pod.namespace) + 1):
            if by_label := self._profiles_by_clue.get(pod.namespace[:length]):
                candidates |= {at for label in labels for at in by_label.get(label, ())}
        return [at for at in sorted(candidates) if self.profiles[at].takes(pod)]

    @cached_property
    def _profiles_by_clue(self) -> dict[str, dict[tuple[str, str] | None, list[int]]]:
        found: dict[str, dict[tuple[str, str] | None, list[int]]] = defaultdict(dict)
        for position, profile in self.profiles.items():
            for prefix, label in profile.clues():
                found[prefix].setdefault(label, []).append(position)
        return found

    @cached_property
    def profiles(self) -> dict[int, Profile]:
        return {place: node.profile for place, node in self.template_at.items() if node.profile}


def is_met(cluster: Cluster, term: Term) -> bool:
    return bool(_meeting(cluster, term))


def no_listed_node_has(cluster: Cluster, key: str) -> bool:
    """Whether nodes are listed, and neither they nor a pool's definition has the label."""
    is_listed = cluster.everywhere != cluster.templates
    return is_listed and not cluster.labels.match((Requirement(key, "Exists"),)).certain


def cancelled_exclusions(cluster: Cluster, terms: Sequence[Term]) -> list[Term]:
    """Each term's exclusions, if each rules out some nodes and another term lets them all in."""
    shared = set(terms[0]).intersection(*terms)
    selected = union(_meeting(cluster, term) for term in terms)
    found = []
    for term in terms:
        exclusions = tuple(
            one for one in term if one.requirement.allows(None) and one not in shared
        )
        rest = tuple(one for one in term if one not in exclusions)
        ruled_out = _meeting(cluster, rest) & ~_meeting(cluster, term)
        if not ruled_out or ruled_out & ~selected:
            return []
        found.append(exclusions)
    return found


def _meeting(cluster: Cluster, term: Term) -> NodeSet:
    nodes = cluster.everywhere
    for constraints in by_label(term).values():
        nodes &= cluster.labels.match(tuple(one.requirement for one in constraints)).expected
    return nodes
