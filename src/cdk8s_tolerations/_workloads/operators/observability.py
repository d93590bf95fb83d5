"""Metrics, logs, traces and their dashboards."""

from dataclasses import replace

from ..._documents.resource import dig
from ..components import Component, Document, Operator, Paths, enabled, equals
from ..paths import Write
from .shapes import RESOURCES, SPEC, UNTOUCHED, WRITABLE

_ELASTIC = "elastic/cloud-on-k8s pkg/controller/common/defaults/pod_template.go"
_OTEL = "open-telemetry/opentelemetry-operator internal/manifests/"
_PROMETHEUS = "prometheus-operator/prometheus-operator pkg/"
_VICTORIA = "VictoriaMetrics/operator internal/controller/operator/factory/build/podtemplate.go"


def _collector(document: Document) -> Paths:
    # A sidecar has no pod of its own, and there the webhook refuses tolerations.
    is_sidecar = dig(document, "spec", "mode") == "sidecar"
    rules = UNTOUCHED if is_sidecar else WRITABLE
    return [
        Component(
            "spec",
            **rules,
            runs=lambda _spec: not is_sidecar,
            resources=RESOURCES,
            is_daemon_set=_IN_DAEMON_MODE,
        ),
        Component("spec.targetAllocator", **rules, runs=enabled, resources=RESOURCES),
    ]


_IN_DAEMON_MODE = equals("mode", "daemonset", "DaemonSet")

# Elastic fills in whatever a pod template leaves out, so a new one is harmless.
_ELASTIC_APP = [Component("spec?.podTemplate.spec", replicas="count")]
_BEAT = [
    Component("spec.daemonSet?.podTemplate.spec", is_daemon_set=True),
    Component("spec.deployment?.podTemplate.spec"),
]
# A new affinity would replace the anti-affinity that Elastic gives its nodes.
_NODE_SETS = Component("spec.nodeSets.*?.podTemplate.spec", affinity=Write.IF_SET, replicas="count")

_VM = Component("spec", replicas="replicaCount", resources=RESOURCES)
_VM_CLUSTER = [
    *(replace(_VM, text=f"spec.{part}") for part in ("vminsert", "vmselect", "vmstorage")),
    Component(
        "spec.requestsLoadBalancer?.spec",
        creates=False,
        runs=enabled,
        replicas="spec.replicaCount",
        resources=["spec.resources"],
    ),
]

OPERATORS = {
    "agent.k8s.elastic.co/Agent": Operator(
        _ELASTIC,
        [*_BEAT, Component("spec.statefulSet?.podTemplate.spec")],
        is_exact=True,
        is_new=True,
    ),
    "apm.k8s.elastic.co/ApmServer": Operator(_ELASTIC, _ELASTIC_APP, is_exact=True, is_new=True),
    "beat.k8s.elastic.co/Beat": Operator(_ELASTIC, _BEAT, is_exact=True, is_new=True),
    "elasticsearch.k8s.elastic.co/Elasticsearch": Operator(_ELASTIC, [_NODE_SETS], is_exact=True),
    # The operator patches its own Deployment with this one, which need have no containers.
    "grafana.integreatly.org/Grafana": Operator(
        "grafana/grafana-operator api/v1beta1/typeoverrides.go",
        [
            Component(
                "spec?.deployment.spec.template.spec",
                runs=equals("external", None),
                replicas="deployment.spec.replicas",
            )
        ],
        is_exact=True,
        is_new=True,
    ),
    "kibana.k8s.elastic.co/Kibana": Operator(_ELASTIC, _ELASTIC_APP, is_exact=True),
    "logstash.k8s.elastic.co/Logstash": Operator(
        _ELASTIC, _ELASTIC_APP, is_exact=True, is_new=True
    ),
    "monitoring.coreos.com/Alertmanager": Operator(
        _PROMETHEUS + "alertmanager/statefulset.go", SPEC, is_exact=True
    ),
    "monitoring.coreos.com/Prometheus": Operator(
        _PROMETHEUS + "prometheus/server/statefulset.go", SPEC, is_exact=True
    ),
    "monitoring.coreos.com/PrometheusAgent": Operator(
        _PROMETHEUS + "prometheus/agent/statefulset.go",
        [Component("spec", resources=RESOURCES, is_daemon_set=_IN_DAEMON_MODE)],
        is_exact=True,
    ),
    "monitoring.coreos.com/ThanosRuler": Operator(
        _PROMETHEUS + "thanos/statefulset.go", SPEC, is_exact=True
    ),
    "opentelemetry.io/OpenTelemetryCollector": Operator(
        _OTEL + "collector/deployment.go", _collector, is_exact=True
    ),
    "opentelemetry.io/TargetAllocator": Operator(
        _OTEL + "targetallocator/deployment.go", SPEC, is_exact=True, is_new=True
    ),
    "operator.victoriametrics.com/VMAgent": Operator(
        _VICTORIA,
        [replace(_VM, is_daemon_set=equals("daemonSetMode", True))],
        is_exact=True,
        is_new=True,
    ),
    **{
        f"operator.victoriametrics.com/{kind}": Operator(
            _VICTORIA, [_VM], is_exact=True, is_new=True
        )
        for kind in ("VMAlert", "VMAlertmanager", "VMAuth", "VMSingle")
    },
    "operator.victoriametrics.com/VMCluster": Operator(
        _VICTORIA, _VM_CLUSTER, is_exact=True, is_new=True
    ),
}
