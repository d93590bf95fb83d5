"""Strimzi's Kafka, and RabbitMQ."""

from collections.abc import Iterator
from dataclasses import replace

from ..._manifests.resource import Document, Resource, dig
from ..merging import Blend
from ..neighbours import Neighbours
from ..sections import Component, Reference, Write
from . import borrowed


def kafka(document: Document) -> list[Component]:
    parts = ("kafka", "zookeeper", "entityOperator", "cruiseControl", "kafkaExporter", "jmxTrans")
    brokers, *others = (
        Component(f"spec.{part}?.template.pod", node_selector=Write.UNREAD, resources=["resources"])
        for part in parts
    )
    has_pools = dig(document, "metadata", "annotations", "strimzi.io/node-pools") == "enabled"
    pods = replace(
        brokers,
        runs_when=lambda section: not has_pools and "replicas" in section,
        # The versions that dropped ZooKeeper use node pools with no annotation.
        is_exact=dig(document, "spec", "zookeeper") is not None,
    )
    # With node pools, the brokers' template makes no pods, but the pools inherit it.
    return [replace(brokers, makes_pods=False), pods, *others]


def kafka_of_pool(resource: Resource, neighbours: Neighbours) -> Iterator[Reference]:
    """A node pool's pod template replaces its Kafka's whole, even if it is empty."""
    if dig(resource.data, "spec", "template", "pod") is None:
        name = dig(resource.data, "metadata", "labels", "strimzi.io/cluster")
        paths = ("spec.kafka.template.pod", "spec.template.pod")
        reference = borrowed(resource, neighbours, ["kafka.strimzi.io/Kafka"], name, paths)
        yield reference._replace(is_copyable=True)


def rabbitmq(_document: Document) -> list[Component]:
    override = Component(
        "spec.override.statefulSet.spec.template.spec",
        makes_pods=False,
        tolerations=Write.IF_SET,
        affinity=Write.IF_SET,
        merges_affinity=True,
    )
    cluster = Component(
        "spec",
        node_selector=Write.UNREAD,
        resources=["resources"],
        overridden_by=[(override, Blend.MERGE)],
    )
    return [cluster, override]
