"""One cluster: its Karpenter pools, and three teams' workloads. Run `cdk8s synth` here."""

from pathlib import Path

import cdk8s
import cdk8s_plus_34 as kplus
from nodes import Nodes
from platform_presets import LONG_RUNNING, STATELESS

from cdk8s_tolerations import PlacementCheck, Scheduling, load_pools

MANIFESTS = Path(__file__).parent / "manifests"

app = cdk8s.App()
pools = load_pools(Nodes(app))
general, spot = pools["general"], pools["spot"]
l4, a100 = pools["gpu-l4"], pools["gpu-a100"]

# The storefront runs on spot nodes while there are any. Its database never does.
shop = cdk8s.Chart(app, "shop", namespace="shop")
web = kplus.Deployment(shop, "web", containers=[kplus.ContainerProps(image="example.com/web:4")])
Scheduling.of(web).pin(general, spot).prefer(spot).tolerate(STATELESS)
Scheduling.of(web).spread("zone", "hostname")

database = cdk8s.Include(shop, "database", url=str(MANIFESTS / "database.yaml"))
Scheduling.of(database).pin(general).tolerate(LONG_RUNNING)

# Ray's GPU workers take either GPU pool, and its head takes neither.
ml = cdk8s.Chart(app, "ml", namespace="ml")
ray = cdk8s.Include(ml, "ray", url=str(MANIFESTS / "ray.yaml"))
Scheduling.of(ray).pin(general).pin(l4, a100, sites=["gpu"]).tolerate(LONG_RUNNING)

# The vendor's agent runs on every pool, including any that is added later.
# Fargate runs no DaemonSet, so a pod meant for one of its nodes would stay Pending.
monitoring = cdk8s.Chart(app, "monitoring", namespace="monitoring")
agent = cdk8s.Include(monitoring, "agent", url=str(MANIFESTS / "node-agent.yaml"))
Scheduling.of(agent).tolerate(pools).avoid("eks.amazonaws.com/compute-type=fargate")

# The synth fails on any finding, and if another team's pods could land on the GPUs.
placement = PlacementCheck(app, "placement", pools=pools, strict=True)
placement.reserve(l4, ml).reserve(a100, ml)

if __name__ == "__main__":
    app.synth()
