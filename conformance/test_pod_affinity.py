"""Colocated pods share a node, separated ones do not, and an assigned one has its node."""

import cdk8s

from cdk8s_tolerations import Scheduling

from .cluster import manifests
from .cluster.sandbox import fresh_name
from .cluster.scheduler import decided_pods


def new_pod(chart, app):
    name = fresh_name(app)
    metadata = cdk8s.ApiObjectMetadata(name=name, labels={"app": app})
    made = cdk8s.ApiObject(chart, name, api_version="v1", kind="Pod", metadata=metadata)
    made.add_json_patch(cdk8s.JsonPatch.add("/spec", manifests.pod(name, {})["spec"]))
    return made


def test_the_scheduler_heeds_what_the_verbs_write(sandbox):
    sandbox.add_nodes(manifests.node(fresh_name("node")) for _ in range(4))
    home, chart = sandbox.node_names[2], cdk8s.Testing.chart()
    Scheduling.of(database := new_pod(chart, "db")).assign(home)
    for app in ["backup"] * 5 + ["loud"] * 5 + ["web"] * 5:
        new_pod(chart, app)
    scheduling = Scheduling.of(chart).colocate(database, names=["backup-*"])
    scheduling.separate("app=db", names=["loud-*"]).separate(names=["web-*"])
    for document in chart.to_json():
        sandbox.create(document)
    pods = decided_pods(sandbox)

    def nodes_of(app):
        return [pod["spec"].get("nodeName") for name, pod in pods.items() if name.startswith(app)]

    assert set(nodes_of("db") + nodes_of("backup")) == {home}
    assert set(nodes_of("loud")) <= set(sandbox.node_names) - {home}
    assert sorted(nodes_of("web"), key=str) == sorted([*sandbox.node_names, None], key=str)
