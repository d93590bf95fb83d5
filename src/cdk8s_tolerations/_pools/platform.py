"""What each module of `platforms` declares: its cloud, its file formats, labels and taints."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from .._manifests.resource import Document, Resource, dig
from .._manifests.terraform import Instance
from .._nodes.labels import Globs
from .._nodes.node import Node, Provisioner
from .._nodes.pool import PlatformName, PoolFacts
from .._values.frozen import FrozenDict
from .._values.normalized import NormalizedToleration

Read: TypeAlias = Callable[[Sequence[Resource]], Iterable[PoolFacts]]


class Reader(NamedTuple):
    format: str
    """As a message names it."""
    recognises: Callable[[Resource], bool]
    read: Read
    spans_files: bool = False
    """Whether it reads the documents of all files at once, and so names the file in an error."""
    is_unmistakable: Callable[[Document], bool] = lambda _document: True
    """The stricter test for a file found in a folder, where Helm's values may have like keys."""
    cluster_name: tuple[str, ...] = ()
    """The dotted paths at which a document may name its cluster."""


def having(*paths: str) -> Callable[[Document], bool]:
    """Whether a document gives a value at one of these dotted paths."""
    return lambda document: any(dig(document, *path.split(".")) for path in paths)


def each(read: Callable[[Document], Iterable[PoolFacts]]) -> Read:
    """For a format whose documents are read one at a time."""
    return lambda resources: (facts for resource in resources for facts in read(resource.data))


class TerraformPool(NamedTuple):
    facts: PoolFacts
    address: str
    cluster: str
    """Its cluster's name, or `""` where that is not known."""
    own_labels: Mapping[str, str] = FrozenDict({})
    """Those that the user wrote, as far as they are known."""


TerraformReader: TypeAlias = Callable[[Sequence[Instance]], Iterable[TerraformPool]]


class EarnedToleration(NamedTuple):
    """What a cloud adds to a pod that selects a label: with the toleration's value, if any."""

    toleration: NormalizedToleration
    is_documented: Callable[[Sequence[str], bool], bool] = lambda _values, _in_selector: False
    """Given the values that a pod would take, and whether it says so in `nodeSelector`."""


class Serverless(NamedTuple):
    """Nodes that stand for a service, and run no DaemonSet. Either mark tells them."""

    label: tuple[str, str]
    taint_key: str


@dataclass(frozen=True)
class Cloud:
    name: PlatformName
    marks: Globs
    """Labels that show a node to be of this cloud."""
    labels: Globs
    """Labels that no node of another cloud has."""
    on_every_node: tuple[str, ...] = ()
    """The keys of labels that all its nodes have, with a value that no file gives."""
    runs_namespace_plugins: bool = False
    """Whether PodTolerationRestriction and PodNodeSelector are known to be on."""
    earned_tolerations: Mapping[str, EarnedToleration] = field(default_factory=dict)
    """By the label that a pod selects."""
    annotation_tolerations: Mapping[str, NormalizedToleration] = field(default_factory=dict)
    """What a pod with an annotation of this key need not write."""


@dataclass(frozen=True)
class Platform:
    cloud: Cloud | None = None
    readers: Sequence[Reader] = ()
    terraform: TerraformReader | None = None
    pool_labels: Globs = ()
    """The labels that name a node's pool."""
    start_up_taints: Globs = ()
    """The keys of taints that a node loses before ordinary pods are placed."""
    state_taints: Globs = ()
    """The keys of taints that tell of one node's present state, such as a drain."""
    serverless: Sequence[Serverless] = ()
    autoprovisioned: Callable[[Node], Provisioner | None] = lambda _node: None
    """What made a listed node, if it would make another kind for another pod."""
    implied_pool: Callable[[Node], PoolFacts | None] = lambda _node: None
    """Stands for the other pools that the maker of a listed node would add for another pod."""
    meant: Mapping[str, str] = field(default_factory=dict)
    """Keys and values of labels that no node has, each with the one that people mean by it."""
