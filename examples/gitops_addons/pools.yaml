pools:
  - name: system
    labels: {pool: system}
    taints: ["CriticalAddonsOnly=true:NoSchedule"]
  - name: general
    labels: {pool: general}
