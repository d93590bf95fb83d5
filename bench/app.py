"""The app that is timed: `app.py WAY WORKLOADS CHARTS` gives each Deployment three tolerations.

The ways that steer also send it to either of two pools, whose three taints it tolerates. Those
that separate only keep its replicas apart.
"""

import atexit
import resource
import sys


@atexit.register  # before jsii's own, so that it runs once Node has exited
def print_peak_memory():
    processes = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    print(sum(resource.getrusage(process).ru_maxrss for process in processes))


import cdk8s  # noqa: E402
import cdk8s_plus_34 as kplus  # noqa: E402

way, workloads, charts = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])


def tainted_node():
    query, effect = kplus.NodeTaintQuery, kplus.TaintEffect
    return kplus.Node.tainted(
        query.is_("dedicated", "batch", effect=effect.NO_SCHEDULE),
        query.exists("nvidia.com/gpu", effect=effect.NO_SCHEDULE),
        query.exists("repair", effect=effect.NO_EXECUTE, evict_after=cdk8s.Duration.seconds(30)),
    )


def tolerations():
    return [
        ours.Toleration.is_("dedicated", "batch", effect="NoSchedule"),
        ours.Toleration.exists("nvidia.com/gpu", effect="NoSchedule"),
        ours.Toleration.exists("repair", effect="NoExecute", evict_after=30),
    ]


app = cdk8s.App()
scopes = [cdk8s.Chart(app, f"chart-{n}") for n in range(charts)]
deployments = [
    kplus.Deployment(scopes[n % charts], f"web-{n}", containers=[kplus.ContainerProps(image="web")])
    for n in range(workloads)
]

if way == "ours-steered":
    import cdk8s_tolerations as ours

    batch = ours.NodePool("batch", labels={"pool": "batch"}, taints=["dedicated=batch:NoSchedule"])
    gpu = ours.NodePool(
        "gpu", labels={"pool": "gpu"}, taints=["gpu=a100:NoSchedule", "team=ml:NoExecute"]
    )
    ours.Scheduling.of(app).pin(batch, gpu)
elif way == "plus-steered":
    query, effect = kplus.NodeTaintQuery, kplus.TaintEffect
    tainted = kplus.Node.tainted(
        query.is_("dedicated", "batch", effect=effect.NO_SCHEDULE),
        query.is_("gpu", "a100", effect=effect.NO_SCHEDULE),
        query.is_("team", "ml", effect=effect.NO_EXECUTE),
    )
    labeled = kplus.Node.labeled(kplus.NodeLabelQuery.in_("pool", ["batch", "gpu"]))
    for deployment in deployments:
        deployment.scheduling.tolerate(tainted)
        deployment.scheduling.attract(labeled)
elif way == "ours-separated":
    import cdk8s_tolerations as ours

    ours.Scheduling.of(app).separate()
elif way == "plus-spread":
    for deployment in deployments:
        deployment.scheduling.spread()
elif way.startswith("ours"):
    import cdk8s_tolerations as ours

    for scope in deployments if way == "ours-each" else [app]:
        ours.Scheduling.of(scope).tolerate(tolerations())
    if way == "ours-checked":
        pools = [
            ours.NodePool(f"p{n}", labels={"pool": f"p{n}"}, taints=[f"dedicated=p{n}:NoSchedule"])
            for n in range(49)
        ]
        ours.PlacementCheck(app, "placement", pools=[*pools, ours.NodePool("general")])
elif way.startswith("plus"):
    shared = tainted_node()
    for deployment in deployments:
        deployment.scheduling.tolerate(shared if way == "plus-shared" else tainted_node())

app.synth()
