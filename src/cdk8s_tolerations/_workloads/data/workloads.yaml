# Kinds that stand in for a Deployment or a Job.

actions.github.com/AutoscalingRunnerSet:
  source: actions/actions-runner-controller controllers/actions.github.com/resourcebuilder.go
  exact: true
  pods:
    - &template {path: spec.template.spec}
    # A template must have containers. The listener runs in the controller's namespace.
    - {path: "spec?.listenerTemplate.spec", create: false, exact: false}
actions.summerwind.dev/RunnerDeployment:
  source: actions/actions-runner-controller controllers/actions.summerwind.net/runner_controller.go
  exact: true
  pods: [{path: spec.template.spec, resources: template.spec.resources}]
actions.summerwind.dev/RunnerSet:
  source: actions/actions-runner-controller controllers/actions.summerwind.net/runnerset_controller.go
  pods: [*template]

agones.dev/GameServer: {pods: [*template]}
agones.dev/GameServerSet: &servers {pods: [{path: spec.template.spec.template.spec, section: spec}]}
agones.dev/Fleet: *servers

apps.kruise.io/AdvancedCronJob:
  source: openkruise/kruise apis/apps/v1beta1/advancedcronjob_types.go
  pods:
    - {path: spec.template.jobTemplate.spec.template.spec, replicas: batch.job_pods()}
    - {path: spec.template.broadcastJobTemplate.spec.template.spec}
apps.kruise.io/BroadcastJob:
  source: openkruise/kruise pkg/controller/broadcastjob/broadcastjob_controller.go
  pods: [*template]
apps.kruise.io/CloneSet:
  source: openkruise/kruise pkg/controller/cloneset/core/cloneset_core.go
  exact: true
  pods: [*template]
apps.kruise.io/DaemonSet:
  source: openkruise/kruise pkg/controller/daemonset/daemonset_controller.go
  pods: [{path: spec.template.spec, daemon_set: true}]
apps.kruise.io/StatefulSet:
  source: openkruise/kruise pkg/controller/statefulset/stateful_set_utils.go
  exact: true
  pods: [*template]

apps.openshift.io/DeploymentConfig: {pods: [*template]}

argoproj.io/AnalysisTemplate: # not exact: the controller may run these jobs in another cluster
  source: argoproj/argo-rollouts metricproviders/job/job.go
  pods:
    - path: spec.metrics.*.provider.job.spec.template.spec
      section: spec.metrics.*
      runs_when: {provider.job: "*"}
argoproj.io/Experiment:
  source: argoproj/argo-rollouts experiments/replicaset.go
  exact: true
  pods: [{path: spec.templates.*.template.spec}]
argoproj.io/Rollout:
  source: argoproj/argo-rollouts rollout/sync.go
  exact: true
  pods: serving.rollout()
  references: serving.workload_ref()

keda.sh/ScaledJob:
  source: kedacore/keda pkg/scaling/executor/scale_jobs.go
  exact: true
  pods: [{path: spec.jobTargetRef.template.spec, replicas: batch.job_pods()}]

kubevirt.io/VirtualMachine: {pods: [*template]}
kubevirt.io/VirtualMachineInstance: {pods: [{path: spec}]}

leaderworkerset.x-k8s.io/LeaderWorkerSet:
  source: kubernetes-sigs/lws pkg/controllers/leaderworkerset_controller.go
  exact: true
  pods:
    - path: spec.leaderWorkerTemplate.leaderTemplate.spec
      section: spec
      runs_when: {leaderWorkerTemplate.leaderTemplate: "*"}
    - path: spec.leaderWorkerTemplate.workerTemplate.spec
      section: spec
      replicas: serving.workers()
