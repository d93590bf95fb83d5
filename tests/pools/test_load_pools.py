import copy
import json
import re

import pytest
import yaml
from support import DATA, karpenter_pool, manifest, node

from cdk8s_tolerations import Toleration, TolerationsError, check, load_pools

POOL_LABELS = {
    "pools.yaml": "team",
    "nodes.yaml": "doks.digitalocean.com/node-pool",
    "karpenter.yaml": "karpenter.sh/nodepool",
    "eksctl.yaml": "alpha.eksctl.io/nodegroup-name",
    "kops.yaml": "kops.k8s.io/instancegroup",
    "eks.json": "eks.amazonaws.com/nodegroup",
    "gke.json": "cloud.google.com/gke-nodepool",
    "aks.json": "kubernetes.azure.com/agentpool",
}
every_format = pytest.mark.parametrize("name", POOL_LABELS)


def taints_by_name(source):
    return {pool.name: [str(taint) for taint in pool.taints] for pool in load_pools(source)}


@every_format
def test_each_format_gives_the_same_pools_whatever_the_file_is_called(name, tmp_path):
    path = tmp_path / "anything.txt"
    path.write_bytes((DATA / "pools" / name).read_bytes())
    general, batch = load_pools(path)
    assert (general.name, general.taints, batch.name) == ("general", [], "batch")
    expected = [Toleration.parse("team=batch:NoSchedule"), Toleration.parse("fragile:NoExecute")]
    assert batch.tolerations == expected
    assert batch.selector == {POOL_LABELS[name]: "batch"}
    assert batch.labels.items() >= {"team": "batch", **batch.selector}.items()
    pinned = manifest(tolerations=batch.tolerations, nodeSelector=batch.selector)
    assert check([pinned], [general, batch]).pools_for("web") == ["batch"]


@every_format
def test_a_bad_taint_names_the_file_and_the_pool(name, tmp_path):
    path = tmp_path / name
    path.write_text((DATA / "pools" / name).read_text().replace("fragile", "not valid"))
    with pytest.raises(TolerationsError, match=f'^{re.escape(str(path))}: .*pool "batch": key='):
        load_pools(path)


def damaged(document):
    """The document with each of its parts in turn replaced by something of another shape."""
    keys = range(len(document)) if isinstance(document, list) else list(document)
    for key in keys:
        inner = damaged(document[key]) if isinstance(document[key], list | dict) else ()
        for part in (None, 5, "x", [[]], {"x": []}, *inner):
            variant = copy.copy(document)
            variant[key] = part
            yield variant


@every_format
def test_no_shape_of_input_gives_another_kind_of_error(name):
    text = (DATA / "pools" / name).read_text().replace("}}\n{\n", "}}\n---\n{\n")
    refused = 0
    for documents in damaged(list(yaml.safe_load_all(text))):
        try:
            load_pools(documents)
        except TolerationsError:
            refused += 1
    assert refused > 10


def test_parsed_documents_and_json_give_what_the_file_does(tmp_path):
    document = yaml.safe_load((DATA / "pools" / "pools.yaml").read_text())
    (tmp_path / "pools.json").write_text(json.dumps(document))
    expected = load_pools(str(DATA / "pools" / "pools.yaml"))
    assert load_pools(document) == load_pools([None, document]) == expected
    assert load_pools(tmp_path / "pools.json") == expected


def test_the_map_form_of_eksctl_taints():
    group = {"name": "g", "taints": {"a": "1:NoSchedule", "b": ":NoExecute", "c": "NoSchedule"}}
    config = {"apiVersion": "eksctl.io/v1alpha5", "kind": "ClusterConfig", "nodeGroups": [group]}
    assert taints_by_name(config) == {"g": ["a=1:NoSchedule", "b:NoExecute", "c:NoSchedule"]}


def test_kops_taints_a_control_plane_by_itself():
    head = {
        "apiVersion": "kops.k8s.io/v1alpha2",
        "kind": "InstanceGroup",
        "metadata": {"name": "m"},
    }
    expected = {"m": ["node-role.kubernetes.io/control-plane:NoSchedule"]}
    assert taints_by_name(head | {"spec": {"role": "Master"}}) == expected
    assert taints_by_name(head | {"spec": {"role": "Master", "taints": expected["m"]}}) == expected


def test_nodes_without_a_pool_label_are_grouped_by_role_and_permanent_taints():
    worker, master = {"node-role.kubernetes.io/worker": ""}, {"node-role.kubernetes.io/master": ""}
    pools = load_pools(
        [
            node("m", master, ["node-role.kubernetes.io/master:NoSchedule"]),
            node("w1", worker),
            node("w2", worker, ["node.kubernetes.io/not-ready:NoSchedule"]),
            node("w3", worker | {"disk": "ssd"}, ["db:NoSchedule"]),
            node("bare"),
        ]
    )
    assert {pool.name: pool.selector for pool in pools} == {
        "master": master,
        "worker": {},  # the role alone would select w3 too
        "worker[db:NoSchedule]": {"disk": "ssd"},
        "nodes": {},
    }


@pytest.mark.parametrize(
    "taint",
    [
        "node.kubernetes.io/not-ready:NoExecute",
        "node.kubernetes.io/unschedulable:NoSchedule",
        "node.kubernetes.io/disk-pressure:NoSchedule",
        "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule",
        "node.cilium.io/agent-not-ready=true:NoExecute",
        "startup-taint.cluster-autoscaler.kubernetes.io/mine:NoSchedule",
        "ToBeDeletedByClusterAutoscaler=1767225600:NoSchedule",
        "karpenter.sh/disrupted:NoSchedule",
    ],
)
def test_an_ephemeral_taint_is_never_tolerated(taint):
    (pool,) = load_pools([node("only", taints=[taint])])
    assert pool.tolerations == []


def test_two_providers_may_use_one_name_among_nodes():
    labels = ("karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup")
    nodes = [node("n", {label: "default"}) for label in labels]
    assert list(taints_by_name(nodes)) == [f"default[{label}]" for label in labels]


def test_the_items_of_a_node_list_need_no_kind():
    items = [{"metadata": {"name": "n", "labels": {"agentpool": "a"}}}]
    assert taints_by_name({"apiVersion": "v1", "kind": "NodeList", "items": items}) == {"a": []}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([manifest()], r"No node pool was found.*kubectl get nodes.*Karpenter"),
        ({"pool": []}, "a pools file"),
        ([], "No node pool was found"),
        (["pools.yaml"], "not a parsed document. Give one path"),
        ({"pools": [{"name": "a"}, {"name": "a"}]}, 'Two pools are named "a"'),
        ([{"pools": [{"name": "a"}]}, karpenter_pool("a")], 'Two pools are named "a"'),
        ({"pools": [{"name": "a", "taint": []}]}, 'pool "a": .*Did you mean "taints"'),
        ({"pools": [{"taints": []}]}, r"pools\[0\]: .*no name"),
        ([{"name": "a", "osType": "Linux"}, {"osType": "Linux"}], "no name"),
        ([{"name": "a", "config": {}}, {"config": {"machineType": "e2-small"}}], "no name"),
        (karpenter_pool("a", ("k", "Gte", "x")), "Give one integer"),
        (karpenter_pool("a", ("k", "in", "x")), 'Did you mean "In"'),
        ("missing.yaml", "missing.yaml: cannot be read: No such file"),
    ],
)
def test_refusals_say_what_was_found(source, message):
    with pytest.raises(TolerationsError, match=message):
        load_pools(source)


def test_a_key_written_twice_is_refused(tmp_path):
    path = tmp_path / "pools.yaml"
    path.write_text("pools:\n- name: a\n  taints: [a:NoSchedule]\n  taints: [b:NoSchedule]\n")
    with pytest.raises(TolerationsError, match=r"line 4: pools\[0\].taints is written twice"):
        load_pools(path)
