import json
import re
import shutil

import pytest
import yaml
from support import DATA, eksctl, karpenter_on, karpenter_pool, kops, manifest, node, verdict

from cdk8s_tolerations import NodePool, SchedulingWarning, TolerationsError, check, load_pools
from cdk8s_tolerations._pools.load import read_pools


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / name).write_text(text)
        return "."

    return save


def names(pools):
    return [pool.name for pool in pools]


def test_the_stored_sample_with_the_four_optional_fields():
    zones = {"key": "topology.kubernetes.io/zone", "operator": "In"}
    assert load_pools(DATA / "pools" / "pools-with-sizes.yaml") == [
        NodePool(
            "general",
            labels={"pool": "general"},
            platform="eks",
            requirements=[
                zones | {"values": ["eu-west-1a", "eu-west-1b"]},
                {"key": "example.com/scratch", "operator": "DoesNotExist"},
            ],
            allocatable={"cpu": "8", "memory": "30Gi"},
            max_nodes=10,
        ),
        NodePool(
            "gpu",
            labels={"pool": "gpu"},
            taints=["nvidia.com/gpu=present:NoSchedule"],
            platform="gke",
            allocatable={"cpu": 31.5, "nvidia.com/gpu": 4},
            max_nodes=0,
        ),
    ]


def test_a_folder_is_read_in_order_and_other_files_are_passed_over(folder):
    files = {
        "a.yaml": karpenter_pool("first"),
        "b/pools.yml": {"pools": [{"name": "second"}]},
        "c.json": karpenter_pool("third"),
        "web.yaml": manifest(),
        "values.yaml": {"nodePools": [{"name": "x"}], "autopilot": {"enabled": False}},
        "empty.yaml": "",
        "README.md": "{{",
    }
    assert names(load_pools(folder(files))) == ["first", "second", "third"]


@pytest.mark.parametrize(
    "other",
    [
        {"name": "shop", "config": {"logLevel": "info"}},
        {"name": "shop", "config": {"labels": {"team": "a"}}},
        {"nodegroup": {"size": 3}},
        {"nodegroupName": "web", "clusterName": "shop"},
        {"name": "shop", "nodePools": [{"name": "web"}]},
        {"name": "vault", "autopilot": {"enabled": True}},
        {"name": "agent", "nodeLabels": {"a": "b"}},
        {"osType": "Linux"},
        {"pools": [{"name": "pool-0", "servers": 4, "labels": {}}]},
        {"pools": {"default": {"size": 3}}},
        "format_version: 11\na: 1\na: 2",
    ],
)
@pytest.mark.filterwarnings("ignore:passed over")
def test_what_only_resembles_pools_is_not_read_from_a_folder(folder, other):
    assert names(load_pools(folder({"a.yaml": karpenter_pool("a"), "b.yaml": other}))) == ["a"]


def test_a_file_that_only_resembles_pools_gets_a_warning_and_is_read_if_named(folder):
    folder({"a.yaml": karpenter_pool("a"), "b.yaml": "{name: b, nodeLabels: {a: b}}"})
    with pytest.warns(SchedulingWarning, match="passed over b.yaml: it only resembles az aks"):
        assert names(read_pools(["."])) == ["a"]
    assert names(read_pools([".", "b.yaml"])) == ["a", "b"]


@pytest.mark.parametrize("name", ["aks.json", "eks.json", "eks-plan.json", "gke.json"])
def test_each_format_is_read_from_a_folder_as_it_is_by_name(folder, name):
    sample = DATA / "pools" / name
    assert load_pools(folder({name: sample.read_text()})) == load_pools(sample)


def test_a_misspelt_field_does_not_hide_a_pools_file_in_a_folder(folder):
    with pytest.raises(TolerationsError, match='Did you mean "taints"'):
        load_pools(folder({"a.yaml": {"pools": [{"name": "a", "taint": ["a:NoSchedule"]}]}}))


def test_a_misspelt_platform_beside_the_pools_gets_a_warning():
    with pytest.warns(SchedulingWarning, match='platform="eks." is ignored'):
        assert load_pools({"platform": "eks.", "pools": [{"name": "a"}]})["a"].platform is None


def test_in_takes_a_pool_or_its_name():
    pools = load_pools({"pools": [{"name": "gpu"}]})
    asked = ["gpu", NodePool("gpu"), "db", NodePool("gpu", max_nodes=1)]
    assert [one in pools for one in asked] == [True, True, False, False]


def test_documents_that_belong_together_may_stand_in_different_files(folder):
    documents = {
        "cluster.yaml": kops("Cluster", "c", kubelet={"taints": ["all:NoSchedule"]}),
        "group.yaml": kops("InstanceGroup", "web", role="Node"),
        "n1.yaml": node("n1", {"agentpool": "a", "disk": "ssd"}),
        "n2.yaml": node("n2", {"agentpool": "a"}),
    }
    web, listed = together = load_pools(list(documents.values()))
    assert (str(web.taints[0]), listed.labels) == ("all:NoSchedule", {"agentpool": "a"})
    assert load_pools(folder(documents)) == read_pools(list(documents)) == together


def test_a_file_or_a_node_that_is_given_twice_counts_once(folder):
    listed = node("n", {"agentpool": "a"})
    folder({"pool.yaml": karpenter_pool("k"), "x.yaml": listed, "y.json": listed})
    assert read_pools(["pool.yaml", "."]) == load_pools([karpenter_pool("k"), listed])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, r"^\.: No node pool was found"),
        ({"web.yaml": manifest()}, "No node pool was found. Give"),
        (
            {"a.yaml": karpenter_pool("a"), "b.yaml": karpenter_pool("b") | {"kind": "Nodepool"}},
            '^b.yaml: kind="Nodepool" is misspelt. Write "NodePool"',
        ),
        ({"cluster.yaml": kops("Cluster", "c")}, "No node pool was found"),
        ({"a.yaml": karpenter_pool("a"), "b.yaml": "pools: [\n"}, "^b.yaml: line 2"),
        ({"a.yaml": node("a"), "b.yaml": node("b", taints=["!:NoSchedule"])}, '^b.yaml: node "b"'),
        (
            {"a.yaml": kops("Cluster", "c"), "b.yaml": kops("InstanceGroup", "b", taints=["!"])},
            '^b.yaml: pool "b"',
        ),
    ],
)
def test_a_folder_is_refused_with_the_file_at_fault(folder, files, message):
    with pytest.raises(TolerationsError, match=message):
        load_pools(folder(files))


def test_a_broken_link_is_an_error(folder, tmp_path):
    (tmp_path / "b.yaml").symlink_to("gone.yaml")
    with pytest.raises(TolerationsError, match=re.escape("b.yaml: cannot be read")):
        load_pools(folder({"a.yaml": karpenter_pool("a")}))


def test_a_file_that_is_named_has_to_be_about_pools(folder):
    folder({"a.yaml": karpenter_pool("a"), "web.yaml": manifest()})
    with pytest.raises(TolerationsError, match=r"^web.yaml: No node pool"):
        read_pools(["a.yaml", "web.yaml"])


def test_a_terraform_working_folder(folder):
    files = {
        "main.tf": 'module "eks" {}',
        "prod.auto.tfvars.json": {"pools": [{"name": "a-variable"}]},
        ".terraform/modules/eks/examples/pool.yaml": karpenter_pool("an-example"),
        ".terraform/modules/eks/template.yaml": "a: {{ b }}: [",
    }
    with pytest.raises(TolerationsError, match="terraform show -json tfplan > plan"):
        load_pools(folder(files))
    shutil.copy(DATA / "pools" / "eks-plan.json", "plan.json")
    assert names(load_pools(".")) == ["system", "general", "gpu", "jobs"]


def test_the_auto_provisioned_pool_of_aks_gives_way_to_the_real_ones():
    cluster = {
        "agentPoolProfiles": [{"name": "system", "vmSize": "Standard_D4s_v5"}],
        "nodeProvisioningProfile": {"mode": "Auto"},
    }
    alone, real = load_pools(cluster), karpenter_on("AKSNodeClass", "default")
    wanting = manifest(nodeSelector={"team": "ml"})
    assert (names(alone), verdict(wanting, alone)) == (
        ["system", "auto-provisioned"],
        "unconfirmed",
    )
    assert names(load_pools([cluster, real])) == ["system", "default"]
    assert verdict(wanting, alone + load_pools(real)) == "unschedulable!"
    assert names(load_pools([cluster, karpenter_pool("other")]))[-1] == "auto-provisioned"


def test_gclouds_default_yaml_is_read_as_its_json_is(folder):
    pools = json.loads((DATA / "pools" / "gke.json").read_text())
    cluster = {"name": "shop", "autopilot": {}, "nodePools": pools}
    folder({"cluster": yaml.safe_dump(cluster), "pools": yaml.safe_dump_all(pools)})
    assert load_pools("cluster") == load_pools("pools") == load_pools(pools)


def test_namesakes_of_two_providers_both_stand_each_with_its_nodes():
    group = eksctl(managedNodeGroups=[{"name": "default"}])
    scaled = karpenter_on("EC2NodeClass", "default")
    nodes = [
        node("a", {"eks.amazonaws.com/nodegroup": "default", "disk": "ssd"}),
        node("b", {"karpenter.sh/nodepool": "default", "disk": "hdd"}),
    ]
    assert names(load_pools([group, scaled])) == ["default[eks]", "default[karpenter]"]
    apart = load_pools(group) + load_pools(scaled) + load_pools(nodes)
    for pools in (load_pools([group, scaled, *nodes]), apart):
        for disk, pool in (("ssd", "default[eks]"), ("hdd", "default[karpenter]")):
            assert check([manifest(nodeSelector={"disk": disk})], pools).pools_for("web") == [pool]


def test_namesakes_of_one_provider_are_refused_whatever_their_node_class():
    with pytest.raises(TolerationsError, match='Two pools are named "p"'):
        load_pools([karpenter_on("EC2NodeClass", "p"), karpenter_on("NodeClass", "p")])
