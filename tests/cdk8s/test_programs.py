"""Random programs give the same manifests with and without the synths in between."""

import contextlib
import random

import cdk8s
import cdk8s_plus_34 as kplus
import pytest
from constructs import Construct
from constructs_support import deployment, raw
from support import exists, manifest

from cdk8s_tolerations import NodePool, Scheduling, TolerationScope, TolerationsError

POOLS = [NodePool(name, labels={"pool": name}, taints=[f"{name}:NoExecute"]) for name in "ab"]
ITEMS = [
    "a",
    "b=1",
    "c:NoSchedule",
    exists(),
    exists("a", "NoExecute", 5),
    exists("a", "NoExecute", 9),
]
# No two contradict each other, or a pool.
NODES = [{"zone": ["x", "y"]}, {"zone": "x", "disk": "ssd"}, {"pool": ["a", "b", "c"]}]
KINDS = [None, None, ["Deployment"], ["DaemonSet"]]
NAMES = [None, None, None, ["u"], ["default/v", "widget"], ["[w-y]"], ["*/z", "x"]]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.app = cdk8s.Testing.app()
        self.charts = [cdk8s.Chart(self.app, name) for name in ("one", "two")]
        self.groups = [*self.charts, *(Construct(chart, "group") for chart in self.charts)]
        self.workloads = {}

    def run(self, *, with_synths):
        steps = [self.add, self.add, self.remove, self.tolerate, self.tolerate, self.revoke]
        steps += [self.pin, self.exclude, self.patch, self.tolerate_with_plus]
        steps += [self.add_scope, self.add_widget, self.add_pod_path]
        steps += [self.prefer, self.attract, self.attract_with_plus]
        steps += [self.avoid, self.spread]
        for _ in range(56):
            self.random.choice(steps)()
            render = self.random.choice([None, self.app.synth, self.charts[0].to_json])
            if with_synths and render:
                render()
        return self.app.synth_yaml()

    def scheduling(self):
        return Scheduling.of(self.random.choice([self.app, *self.groups, *self.workloads.values()]))

    def filters(self):
        return {"kinds": self.random.choice(KINDS), "names": self.random.choice(NAMES)}

    def some_workload(self):
        return self.random.sample(list(self.workloads.values()), min(len(self.workloads), 1))

    def add(self):
        name, group = self.random.choice("uvwxyz"), self.random.choice(self.groups)
        if name not in self.workloads:
            agent = manifest("DaemonSet", name, tolerations=[exists()])
            plain = self.random.random() < 0.6
            self.workloads[name] = deployment(group, name) if plain else raw(group, agent)

    def add_scope(self):
        parent, name = self.random.choice(self.groups), f"scope-{len(self.groups)}"
        item, pool = self.random.choice(ITEMS), self.random.choice([None, *POOLS, POOLS])
        self.groups.append(TolerationScope(parent, name, tolerations=[item], pool=pool))

    def add_widget(self):
        if "widget" not in self.workloads:
            widget = manifest(name="widget") | {"apiVersion": "example.com/v1", "kind": "Widget"}
            self.workloads["widget"] = raw(self.random.choice(self.groups), widget)

    def add_pod_path(self):
        self.scheduling().add_pod_path("example.com/Widget", "spec.template.spec")

    def remove(self):
        for workload in self.some_workload():
            workload.node.scope.node.try_remove_child(workload.node.id)
            del self.workloads[workload.node.id]

    def tolerate(self):
        items, override = self.random.sample(ITEMS, 2), self.random.random() < 0.3
        self.scheduling().tolerate(items, override=override, **self.filters())

    def revoke(self):
        self.scheduling().revoke(self.random.choice(ITEMS), **self.filters())

    def pin(self):
        # A second pool for the same scope raises. No two globs overlap, or the synth could fail.
        with contextlib.suppress(TolerationsError):
            pools = self.random.sample(POOLS, self.random.randint(1, 2))
            self.scheduling().pin(*pools, override=self.random.random() < 0.3, **self.filters())

    def prefer(self):
        pool, weight = self.random.choice(POOLS), self.random.choice([10, 100])
        with contextlib.suppress(TolerationsError):  # another weight for the same scope
            self.scheduling().prefer(pool, weight=weight, **self.filters())

    def attract(self):
        node, weight = self.random.choice(NODES), self.random.choice([None, None, 5])
        override = self.random.random() < 0.3
        self.scheduling().attract(node, weight=weight, override=override, **self.filters())

    def avoid(self):
        node, weight = self.random.choice(["old", "zone=z,hot"]), self.random.choice([None, 5])
        self.scheduling().avoid(node, weight=weight, **self.filters())

    def spread(self):
        self.scheduling().spread(self.random.choice(["zone", "rack"]), **self.filters())

    def attract_with_plus(self):
        for workload in self.some_workload():
            if isinstance(workload, kplus.Deployment):
                query = kplus.NodeLabelQuery.exists(self.random.choice(["zone", "rack"]))
                workload.scheduling.attract(kplus.Node.labeled(query))

    def exclude(self):
        for workload in self.some_workload():
            Scheduling.of(self.random.choice(workload.node.scopes)).exclude(workload)

    def patch(self):
        for workload in self.some_workload():
            patch = cdk8s.JsonPatch.add("/spec/template/spec/tolerations", [exists("patched")])
            cdk8s.ApiObject.of(workload).add_json_patch(patch)

    def tolerate_with_plus(self):
        for workload in self.some_workload():
            if isinstance(workload, kplus.Deployment):
                query = kplus.NodeTaintQuery.exists(self.random.choice("abc"))
                workload.scheduling.tolerate(kplus.Node.tainted(query))


@pytest.mark.filterwarnings("ignore::cdk8s_tolerations.SchedulingWarning")
def test_synths_in_between_change_nothing():
    results = [Program(seed).run(with_synths=False) for seed in range(40)]
    assert [Program(seed).run(with_synths=True) for seed in range(40)] == results
    assert sum("tolerations:" in text for text in results) > 20
    assert sum("nodeSelector:" in text for text in results) > 5
    assert sum("nodeSelectorTerms:" in text for text in results) > 10
    assert sum("NotIn" in text for text in results) > 5
    assert sum("maxSkew:" in text for text in results) > 5
    assert sum("preference:" in text for text in results) > 10
