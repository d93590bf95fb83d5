# Argo Workflows and Tekton. None is exact: the controller's defaults may be out of sight.

argoproj.io/Workflow: &argo
  source: argoproj/argo-workflows workflow/controller/workflowpod.go
  pods: workflows.argo()
  references: workflows.argo_references()
argoproj.io/CronWorkflow: *argo
argoproj.io/WorkflowTemplate: *argo
argoproj.io/ClusterWorkflowTemplate: *argo

tekton.dev/PipelineRun: &tekton
  source: tektoncd/pipeline pkg/apis/pipeline/pod/template.go
  pods: workflows.pipeline_run()
  references: workflows.tekton_defaults()
tekton.dev/TaskRun:
  <<: *tekton
  pods: [{path: "spec?.podTemplate", resources: taskSpec.steps.*.computeResources}]
