"""Kinds that stand in for a Deployment or a Job."""

from ..._documents.resource import dig
from ..components import (
    Component,
    Document,
    Operator,
    Paths,
    Reference,
    count,
    pods_of_job,
    stated,
)
from .shapes import TEMPLATE, UNTOUCHED

_ARC = "actions/actions-runner-controller controllers/"
_KRUISE = "openkruise/kruise pkg/controller/"
_ROLLOUTS = "argoproj/argo-rollouts "


def _rollout(document: Document) -> Paths:
    is_borrowed = dig(document, "spec", "workloadRef")  # whose template overwrites this one
    return [Component("spec.template.spec", **UNTOUCHED)] if is_borrowed else TEMPLATE


def _workload_ref(document: Document) -> Reference | None:
    reference = dig(document, "spec", "workloadRef")
    if not reference:
        return None
    kind, name = dig(reference, "kind"), dig(reference, "name")
    if kind == "PodTemplate":
        return Reference(["PodTemplate"], name, "template", "spec.template")
    group_kind = "apps/ReplicaSet" if kind == "ReplicaSet" else "apps/Deployment"
    return Reference([group_kind], name, "spec.template", "spec.template")


def _workers(spec: Document) -> int | None:
    """Without a template of its own, a group's leader is made from the workers'."""
    groups, size = count(spec.get("replicas")), count(dig(spec, "leaderWorkerTemplate", "size"))
    leaders = 1 if _has_leader(spec) else 0
    return None if groups is None else groups * ((size or 1) - leaders)


_has_leader = stated("leaderWorkerTemplate.leaderTemplate")
_LEADER_AND_WORKERS = [
    Component("spec.leaderWorkerTemplate.leaderTemplate.spec", section="spec", runs=_has_leader),
    Component("spec.leaderWorkerTemplate.workerTemplate.spec", section="spec", replicas=_workers),
]
_GAME_SERVERS = [Component("spec.template.spec.template.spec", section="spec")]
_RUNNERS_AND_LISTENER = [
    *TEMPLATE,
    # A template must have containers. The listener runs in the controller's namespace.
    Component("spec?.listenerTemplate.spec", creates=False, is_certain=False),
]

OPERATORS = {
    "actions.github.com/AutoscalingRunnerSet": Operator(
        _ARC + "actions.github.com/resourcebuilder.go",
        _RUNNERS_AND_LISTENER,
        is_exact=True,
        is_new=True,
    ),
    "actions.summerwind.dev/RunnerDeployment": Operator(
        _ARC + "actions.summerwind.net/runner_controller.go",
        [Component("spec.template.spec", resources=["template.spec.resources"])],
        is_exact=True,
        is_new=True,
    ),
    "actions.summerwind.dev/RunnerSet": Operator(
        _ARC + "actions.summerwind.net/runnerset_controller.go", TEMPLATE, is_new=True
    ),
    "agones.dev/Fleet": Operator(None, _GAME_SERVERS),
    "agones.dev/GameServer": Operator(None, TEMPLATE),
    "agones.dev/GameServerSet": Operator(None, _GAME_SERVERS),
    "apps.kruise.io/AdvancedCronJob": Operator(
        "openkruise/kruise apis/apps/v1beta1/advancedcronjob_types.go",
        [
            Component("spec.template.jobTemplate.spec.template.spec", replicas=pods_of_job),
            Component("spec.template.broadcastJobTemplate.spec.template.spec"),
        ],
        is_new=True,
    ),
    "apps.kruise.io/BroadcastJob": Operator(
        _KRUISE + "broadcastjob/broadcastjob_controller.go", TEMPLATE
    ),
    "apps.kruise.io/CloneSet": Operator(
        _KRUISE + "cloneset/core/cloneset_core.go", TEMPLATE, is_exact=True
    ),
    "apps.kruise.io/DaemonSet": Operator(
        _KRUISE + "daemonset/daemonset_controller.go",
        [Component("spec.template.spec", is_daemon_set=True)],
    ),
    "apps.kruise.io/StatefulSet": Operator(
        _KRUISE + "statefulset/stateful_set_utils.go", TEMPLATE, is_exact=True
    ),
    "apps.openshift.io/DeploymentConfig": Operator(None, TEMPLATE),
    # The controller may be set to run these jobs in another cluster.
    "argoproj.io/AnalysisTemplate": Operator(
        _ROLLOUTS + "metricproviders/job/job.go",
        [
            Component(
                "spec.metrics.*.provider.job.spec.template.spec",
                section="spec.metrics.*",
                runs=stated("provider.job"),
            )
        ],
        is_new=True,
    ),
    "argoproj.io/Experiment": Operator(
        _ROLLOUTS + "experiments/replicaset.go",
        [Component("spec.templates.*.template.spec")],
        is_exact=True,
        is_new=True,
    ),
    "argoproj.io/Rollout": Operator(
        _ROLLOUTS + "rollout/sync.go", _rollout, is_exact=True, reference=_workload_ref
    ),
    "keda.sh/ScaledJob": Operator(
        "kedacore/keda pkg/scaling/executor/scale_jobs.go",
        [Component("spec.jobTargetRef.template.spec", replicas=pods_of_job)],
        is_exact=True,
    ),
    "kubevirt.io/VirtualMachine": Operator(None, TEMPLATE),
    "kubevirt.io/VirtualMachineInstance": Operator(None, [Component("spec")]),
    "leaderworkerset.x-k8s.io/LeaderWorkerSet": Operator(
        "kubernetes-sigs/lws pkg/controllers/leaderworkerset_controller.go",
        _LEADER_AND_WORKERS,
        is_exact=True,
    ),
}
