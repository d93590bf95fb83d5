apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cert-manager, namespace: cert-manager}
spec:
  interval: 1h
  chart:
    spec:
      chart: cert-manager
      sourceRef: {kind: HelmRepository, name: jetstack, namespace: flux-system}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: prometheus, namespace: monitoring}
spec:
  interval: 1h
  chart:
    spec:
      chart: kube-prometheus-stack
      sourceRef: {kind: HelmRepository, name: prometheus-community, namespace: flux-system}
