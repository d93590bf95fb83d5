# Training and data processing.

batch.volcano.sh/Job: &volcano # not exact: Volcano's webhook can be set to add tolerations
  source: volcano-sh/volcano pkg/webhooks/admission/pods/mutate/mutate_pod.go
  pods: [{path: spec.tasks.*.template.spec}]
batch.volcano.sh/CronJob:
  <<: *volcano
  pods: [{path: spec.jobTemplate.spec.tasks.*.template.spec}]

flink.apache.org/FlinkDeployment:
  source: apache/flink-kubernetes-operator FlinkUtils.java
  pods: batch.flink()

jobset.x-k8s.io/JobSet: # not exact: exclusive placement adds a toleration
  source: kubernetes-sigs/jobset pkg/controllers/jobset_controller.go
  pods:
    - path: spec.replicatedJobs.*.template.spec.template.spec
      section: spec.replicatedJobs.*
      replicas: batch.replicated_job_pods()

kubeflow.org/JAXJob: &training
  source: kubeflow/trainer@release-1.9 pkg/controller.v1/common/pod.go
  exact: true
  pods: [{path: spec.jaxReplicaSpecs.*.template.spec}]
kubeflow.org/PaddleJob: {<<: *training, pods: [{path: spec.paddleReplicaSpecs.*.template.spec}]}
kubeflow.org/PyTorchJob: {<<: *training, pods: [{path: spec.pytorchReplicaSpecs.*.template.spec}]}
kubeflow.org/TFJob: {<<: *training, pods: [{path: spec.tfReplicaSpecs.*.template.spec}]}
kubeflow.org/XGBoostJob: {<<: *training, pods: [{path: spec.xgbReplicaSpecs.*.template.spec}]}
kubeflow.org/MPIJob: # not exact: version v2beta1 has another operator
  source: kubeflow/trainer@release-1.9 pkg/controller.v1/mpi/mpijob_controller.go
  pods: [{path: spec.mpiReplicaSpecs.*.template.spec}]

ray.io/RayCluster: &ray
  source: ray-project/kuberay ray-operator/controllers/ray/common/pod.go
  exact: true
  pods:
    - path: spec.headGroupSpec.template.spec
    - path: spec.workerGroupSpecs.*.template.spec
ray.io/RayService:
  <<: *ray
  pods:
    - path: spec.rayClusterConfig.headGroupSpec.template.spec
    - path: spec.rayClusterConfig.workerGroupSpecs.*.template.spec
ray.io/RayJob:
  <<: *ray
  pods:
    - path: spec.rayClusterSpec.headGroupSpec.template.spec
    - path: spec.rayClusterSpec.workerGroupSpecs.*.template.spec
    - &submitter
      path: spec?.submitterPodTemplate.spec
      create: false # a new template would replace the operator's own
      runs_when: batch.has_ray_submitter()
ray.io/RayCronJob:
  <<: *ray
  pods:
    - path: spec.jobTemplate.rayClusterSpec.headGroupSpec.template.spec
    - path: spec.jobTemplate.rayClusterSpec.workerGroupSpecs.*.template.spec
    - <<: *submitter
      path: spec.jobTemplate?.submitterPodTemplate.spec

# Not exact: the webhook may be off, and sparkConf can name a selector or a template file.
sparkoperator.k8s.io/SparkApplication: &spark
  source: kubeflow/spark-operator internal/webhook/sparkpod_defaulter.go
  pods: batch.spark()
sparkoperator.k8s.io/ScheduledSparkApplication: *spark
sparkoperator.k8s.io/SparkConnect:
  source: kubeflow/spark-operator internal/controller/sparkconnect/reconciler.go
  pods:
    - {path: "spec.server?.template.spec", create: false, replicas: instances}
    - {path: "spec.executor?.template.spec", create: false, replicas: instances}

# Not exact: a TrainJob may patch its runtime, and other controllers may patch a TrainJob.
trainer.kubeflow.org/TrainingRuntime: &runtime
  source: kubeflow/trainer pkg/runtime/core/trainingruntime.go
  pods:
    - path: spec.template.spec.replicatedJobs.*.template.spec.template.spec
      section: spec.template.spec.replicatedJobs.*
      replicas: batch.replicated_job_pods()
trainer.kubeflow.org/ClusterTrainingRuntime: *runtime
trainer.kubeflow.org/TrainJob:
  <<: *runtime
  pods: batch.train_job()
  references: batch.training_runtime()
