# Kafka and RabbitMQ.

kafka.strimzi.io/Kafka: &strimzi
  source: strimzi/strimzi-kafka-operator WorkloadUtils.java
  exact: true
  pods: databases.kafka()
kafka.strimzi.io/KafkaBridge:
  <<: *strimzi
  pods: [&pod {path: "spec?.template.pod", node_selector: unread, resources: resources}]
kafka.strimzi.io/KafkaConnect:
  <<: *strimzi
  pods:
    - *pod
    - path: spec?.template.buildPod
      node_selector: unread
      runs_when: {build: "*"}
      replicas: 1
      resources: build.resources
kafka.strimzi.io/KafkaMirrorMaker2:
  <<: *strimzi
  pods: [*pod, {path: spec.template.buildPod, makes_pods: false, node_selector: unread}]
kafka.strimzi.io/KafkaNodePool:
  source: strimzi/strimzi-kafka-operator KafkaPool.java
  exact: true
  references: databases.kafka_of_pool()
  pods: databases.kafka_node_pool()

rabbitmq.com/RabbitmqCluster:
  source: rabbitmq/cluster-operator internal/resource/statefulset.go
  exact: true
  pods: databases.rabbitmq()
