# KServe and Knative. None is exact: KServe picks a runtime or a configuration by itself, and
# either may run on Knative, whose feature flags decide which fields a pod keeps.

operator.knative.dev/KnativeServing:
  source: knative/operator pkg/reconciler/common/workload_override.go
  pods: serving.knative_serving()
serving.knative.dev/Service:
  pods:
    - path: spec.template.spec
      tolerations: never
      node_selector: never
      affinity: never
      advice: >-
        turn on Knative's kubernetes.podspec-tolerations, without which it refuses them, and call
        add_pod_path("serving.knative.dev/Service", "spec.template.spec") as for an unknown kind

serving.kserve.io/ServingRuntime: &runtime
  source: kserve/kserve pkg/controller/v1beta1/inferenceservice/utils/utils.go
  pods: # only the InferenceServices that use a runtime make pods
    - {path: spec, makes_pods: false}
    - {path: spec.workerSpec, makes_pods: false}
serving.kserve.io/ClusterServingRuntime: *runtime
serving.kserve.io/InferenceService:
  <<: *runtime
  pods: serving.inference_service()
  references: serving.serving_runtime()
serving.kserve.io/InferenceGraph:
  source: kserve/kserve pkg/controller/v1alpha1/inferencegraph/raw_ig.go
  pods: [{path: spec, resources: resources}]
serving.kserve.io/LLMInferenceService:
  source: kserve/kserve pkg/controller/v1alpha2/llmisvc/config_merge.go
  pods: serving.llm_inference_service()
