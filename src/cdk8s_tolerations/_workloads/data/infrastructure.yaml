# Storage, networking, identity and drivers.

ceph.rook.io/CephCluster: &rook # not exact: Rook adds a toleration for unreachable nodes
  source: rook/rook pkg/apis/ceph.rook.io/v1/placement.go
  pods: infrastructure.ceph_cluster()
ceph.rook.io/CephFilesystem:
  <<: *rook
  pods:
    - &placement # Rook reads an absent placement as an empty one, so a new one is harmless
      path: spec.metadataServer?.placement
      node_selector: unread
      node_affinity_at: nodeAffinity
      replicas: activeCount
ceph.rook.io/CephObjectStore:
  <<: *rook
  pods: [{<<: *placement, path: "spec.gateway?.placement", replicas: instances}]

# Not exact: a solver's pod runs only during a challenge, in the Certificate's namespace.
cert-manager.io/Issuer: &issuer
  source: cert-manager/cert-manager pkg/issuer/acme/http/pod.go
  needs_pods: false
  pods:
    - path: spec.acme.solvers.*.http01.ingress?.podTemplate.spec
    - path: spec.acme.solvers.*.http01.gatewayHTTPRoute?.podTemplate.spec
cert-manager.io/ClusterIssuer: *issuer

# Not exact: the object can patch the Deployment, and pods are made only for a Gateway.
gateway.envoyproxy.io/EnvoyProxy:
  source: envoyproxy/gateway internal/infrastructure/kubernetes/proxy/resource_provider.go
  pods:
    - path: spec.provider.kubernetes.envoyDeployment?.pod
      resources: container.resources
    - path: spec.provider.kubernetes.envoyDaemonSet?.pod
      resources: container.resources
      daemon_set: true
    - path: spec?.provider.kubernetes.envoyDeployment.pod
      create: false
      runs_when: infrastructure.has_default_envoy()

install.istio.io/IstioOperator:
  source: istio/istio operator/pkg/render/postprocess.go
  pods: infrastructure.istio()

k8s.keycloak.org/Keycloak:
  source: keycloak/keycloak KeycloakDeploymentDependentResource.java
  exact: true
  pods: infrastructure.keycloak()

minio.min.io/Tenant:
  source: minio/operator pkg/resources/statefulsets/minio-statefulset.go
  exact: true
  pods:
    - {path: spec.pools.*, replicas: servers, resources: resources}
    - {path: spec.kes, resources: resources}

nvidia.com/ClusterPolicy:
  source: NVIDIA/gpu-operator controllers/object_controls.go
  pods:
    - path: spec?.daemonsets
      create: false
      daemon_set: true
      tolerations: if_set # a list replaces the operands' own
      node_selector: unread
      affinity: unread
      not_judged: &gpu_labels its pods select labels that the operator itself puts on GPU nodes
      advice: write spec.daemonsets.tolerations, with the operands' own nvidia.com/gpu toleration
nvidia.com/NVIDIADriver:
  source: NVIDIA/gpu-operator manifests/state-driver/0500_daemonset.yaml
  pods: # the driver's template never reads the nodeAffinity that the schema has
    - {path: spec, daemon_set: true, affinity: unread, not_judged: *gpu_labels}

# Not exact: with no selector it takes the workers, and its pods run in openshift-ingress.
# A list replaces only a toleration that OpenShift's own tests use.
operator.openshift.io/IngressController:
  source: openshift/cluster-ingress-operator pkg/operator/controller/ingress/deployment.go
  pods:
    - path: spec?.nodePlacement
      node_selector_at: nodeSelector.matchLabels
      affinity: unread
