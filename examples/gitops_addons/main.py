"""A GitOps cluster's add-ons, on its tainted system pool. Run `cdk8s synth` here."""

from pathlib import Path

import cdk8s
import cdk8s_plus_34 as kplus

from cdk8s_tolerations import PlacementCheck, SchedulingPolicy, load_pools, presets

HERE = Path(__file__).parent

app = cdk8s.App()
pools = load_pools(HERE / "pools.yaml")

# A chart of its own, so that Flux can apply it before the add-ons.
policies = cdk8s.Chart(app, "policies")
policy = SchedulingPolicy(policies, "addons", namespaces=["cert-manager", "monitoring"])
policy.pin(pools["system"]).tolerate(presets.failover(60))

# A pin passes over DaemonSets, and the node exporter has to run on the system pool too.
policy.tolerate(pools["system"])

# Flux renders these charts in the cluster, so no synth sees their pods. The policy does.
addons = cdk8s.Chart(app, "addons")
cdk8s.Include(addons, "releases", url=str(HERE / "addons.yaml"))

# The check judges what it can see with the policy applied, so this fits the system pool alone.
alerts = cdk8s.Chart(app, "alerts", namespace="monitoring")
kplus.Deployment(alerts, "relay", containers=[kplus.ContainerProps(image="example.com/relay:2")])

PlacementCheck(app, "placement", pools=pools, strict=True)

if __name__ == "__main__":
    app.synth()
