"""Strimzi's Kafka, and RabbitMQ."""

from dataclasses import replace

from ..._documents.resource import dig
from ..components import Blend, Component, Document, Layer, Operator, Paths, Reference, stated
from ..paths import PodPath, Write
from .shapes import NO_SELECTOR, RESOURCES

_STRIMZI = "strimzi/strimzi-kafka-operator WorkloadUtils.java"


def _strimzi(section: str) -> Component:
    return Component(f"{section}?.template.pod", **NO_SELECTOR, resources=RESOURCES)


def _kafka(document: Document) -> Paths:
    # With node pools, the brokers' template makes no pods, but the pools inherit it.
    brokers = _strimzi("spec.kafka")
    has_pools = dig(document, "metadata", "annotations", "strimzi.io/node-pools") == "enabled"
    parts = ("zookeeper", "entityOperator", "cruiseControl", "kafkaExporter", "jmxTrans")
    return [
        PodPath(brokers.text, **NO_SELECTOR),
        replace(
            brokers,
            runs=lambda kafka: not has_pools and "replicas" in kafka,
            # The versions that dropped ZooKeeper use node pools with no annotation.
            is_certain=dig(document, "spec", "zookeeper") is not None,
        ),
        *(_strimzi(f"spec.{part}") for part in parts),
    ]


def _kafka_of_pool(document: Document) -> Reference | None:
    """A node pool's pod template replaces its Kafka's whole."""
    if dig(document, "spec", "template", "pod") is not None:
        return None
    name = dig(document, "metadata", "labels", "strimzi.io/cluster")
    kinds = ["kafka.strimzi.io/Kafka"]
    return Reference(kinds, name, "spec.kafka.template.pod", "spec.template.pod")


_BUILD_POD = Component(
    "spec?.template.buildPod",
    **NO_SELECTOR,
    runs=stated("build"),
    replicas=lambda _spec: 1,
    resources=["build.resources"],
)
_RABBITMQ_OVERRIDE = PodPath(
    "spec.override.statefulSet.spec.template.spec",
    tolerations=Write.IF_SET,
    affinity=Write.IF_SET,
    merges_affinity=True,
)
_RABBITMQ = Component(
    "spec",
    **NO_SELECTOR,
    resources=RESOURCES,
    overridden_by=[Layer(_RABBITMQ_OVERRIDE, Blend.MERGE)],
)

OPERATORS = {
    "kafka.strimzi.io/Kafka": Operator(_STRIMZI, _kafka, is_exact=True),
    "kafka.strimzi.io/KafkaBridge": Operator(_STRIMZI, [_strimzi("spec")], is_exact=True),
    "kafka.strimzi.io/KafkaConnect": Operator(
        _STRIMZI, [_strimzi("spec"), _BUILD_POD], is_exact=True
    ),
    "kafka.strimzi.io/KafkaMirrorMaker2": Operator(
        _STRIMZI,
        [_strimzi("spec"), PodPath("spec.template.buildPod", **NO_SELECTOR)],
        is_exact=True,
    ),
    "kafka.strimzi.io/KafkaNodePool": Operator(
        "strimzi/strimzi-kafka-operator KafkaPool.java",
        [replace(_strimzi("spec"), creates=False)],
        is_exact=True,
        reference=_kafka_of_pool,
    ),
    "rabbitmq.com/RabbitmqCluster": Operator(
        "rabbitmq/cluster-operator internal/resource/statefulset.go",
        [_RABBITMQ, _RABBITMQ_OVERRIDE],
        is_exact=True,
    ),
}
