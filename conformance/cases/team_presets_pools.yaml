# The example has no pools of its own.
pools:
  - name: general
    labels: {pool: general, cloud.google.com/gke-spot: "false"}
  - name: batch
    labels: {pool: batch}
    taints: ["dedicated=batch:NoSchedule"]
  - name: spot
    labels: {pool: spot, cloud.google.com/gke-spot: "true"}
    taints: ["cloud.google.com/gke-spot=true:NoSchedule"]
  - name: l4
    labels: {pool: l4, gpu: l4}
    taints: ["nvidia.com/gpu=present:NoSchedule"]
  - name: t4
    labels: {pool: t4, gpu: t4}
    taints: ["nvidia.com/gpu=present:NoSchedule"]
