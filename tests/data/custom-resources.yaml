example.com/Widget:
  exact: true
  pods:
    - path: spec.workers.*?.pod
      when: {enabled: true}
      replicas: size
      inherits: [spec.defaults]
