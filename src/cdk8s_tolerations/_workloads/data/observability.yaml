# Metrics, logs, traces and their dashboards.

# Elastic fills in whatever a pod template leaves out, so a new one is harmless.
kibana.k8s.elastic.co/Kibana: &elastic
  source: elastic/cloud-on-k8s pkg/controller/common/defaults/pod_template.go
  exact: true
  pods: [{path: "spec?.podTemplate.spec", replicas: count}]
apm.k8s.elastic.co/ApmServer: *elastic
logstash.k8s.elastic.co/Logstash: *elastic
beat.k8s.elastic.co/Beat:
  <<: *elastic
  pods:
    - &daemon_set {path: "spec.daemonSet?.podTemplate.spec", daemon_set: true}
    - &deployment {path: "spec.deployment?.podTemplate.spec"}
agent.k8s.elastic.co/Agent:
  <<: *elastic
  pods: [*daemon_set, *deployment, {path: "spec.statefulSet?.podTemplate.spec"}]
elasticsearch.k8s.elastic.co/Elasticsearch:
  <<: *elastic
  pods:
    - path: spec.nodeSets.*?.podTemplate.spec
      affinity: if_set # a new one would replace the anti-affinity that Elastic gives its nodes
      replicas: count

# The operator patches its own Deployment with this one, which need have no containers.
grafana.integreatly.org/Grafana:
  source: grafana/grafana-operator api/v1beta1/typeoverrides.go
  exact: true
  pods:
    - path: spec?.deployment.spec.template.spec
      runs_when: {external: null}
      replicas: deployment.spec.replicas

monitoring.coreos.com/Alertmanager:
  source: prometheus-operator/prometheus-operator pkg/alertmanager/statefulset.go
  exact: true
  pods: &spec [{path: spec, resources: resources}]
monitoring.coreos.com/Prometheus:
  source: prometheus-operator/prometheus-operator pkg/prometheus/server/statefulset.go
  exact: true
  pods: *spec
monitoring.coreos.com/PrometheusAgent:
  source: prometheus-operator/prometheus-operator pkg/prometheus/agent/statefulset.go
  exact: true
  pods: [&by_mode {path: spec, resources: resources, daemon_set: {mode: [daemonset, DaemonSet]}}]
monitoring.coreos.com/ThanosRuler:
  source: prometheus-operator/prometheus-operator pkg/thanos/statefulset.go
  exact: true
  pods: *spec

# A sidecar has no pod of its own, and there the webhook refuses tolerations.
opentelemetry.io/OpenTelemetryCollector:
  source: open-telemetry/opentelemetry-operator internal/manifests/collector/deployment.go
  exact: true
  needs_pods: false
  pods:
    - {<<: *by_mode, when: &has_pods {mode: [null, deployment, statefulset, daemonset, DaemonSet]}}
    - path: spec.targetAllocator
      section: spec
      when: *has_pods
      runs_when: {targetAllocator.enabled: true}
      replicas: targetAllocator.replicas
      resources: targetAllocator.resources
opentelemetry.io/TargetAllocator:
  source: open-telemetry/opentelemetry-operator internal/manifests/targetallocator/deployment.go
  exact: true
  pods: *spec

operator.victoriametrics.com/VMAlert: &victoria
  source: VictoriaMetrics/operator internal/controller/operator/factory/build/podtemplate.go
  exact: true
  pods: [&vm {path: spec, replicas: replicaCount, resources: resources}]
operator.victoriametrics.com/VMAlertmanager: *victoria
operator.victoriametrics.com/VMAuth: *victoria
operator.victoriametrics.com/VMSingle: *victoria
operator.victoriametrics.com/VMAgent:
  <<: *victoria
  pods: [{<<: *vm, daemon_set: {daemonSetMode: true}}]
operator.victoriametrics.com/VMCluster:
  <<: *victoria
  pods:
    - {<<: *vm, path: spec.vminsert}
    - {<<: *vm, path: spec.vmselect}
    - {<<: *vm, path: spec.vmstorage}
    - path: spec.requestsLoadBalancer?.spec
      create: false
      runs_when: {enabled: true}
      replicas: spec.replicaCount
      resources: spec.resources
