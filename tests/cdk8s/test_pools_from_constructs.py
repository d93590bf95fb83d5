import importlib
import json
import subprocess

import cdk8s
import cdk8s_plus_34 as kplus
import pytest
from constructs_support import deployment, raw, specs
from support import CDK8S, DATA, karpenter_pool, manifest, taint

from cdk8s_tolerations import Scheduling, Taint, TolerationsError, load_pools

GPU = karpenter_pool("gpu", ("kubernetes.io/arch", "In", "amd64"), taints=[taint("gpu:NoSchedule")])
NAMESAKE = GPU | {"apiVersion": "container.cnrm.cloud.google.com/v1beta1"}


def test_an_api_object_a_chart_an_app_and_a_list_of_them():
    chart = cdk8s.Testing.chart()
    gpu = raw(chart, GPU)
    raw(chart, NAMESAKE, "namesake")
    for source in (gpu, chart, chart.node.root, [gpu, chart]):
        assert load_pools(source) == load_pools(GPU)


def test_a_class_from_cdk8s_import_with_a_generated_name(tmp_path):
    command = [CDK8S, "import", DATA / "karpenter-crd.yaml", "--language=python", "--no-save"]
    subprocess.run([*command, "--no-check-upgrade"], cwd=tmp_path, check=True, capture_output=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path / "imports")
        karpenter = importlib.import_module("sh.karpenter")
    written = Taint.of("gpu:NoSchedule").into(karpenter.NodePoolSpecTemplateSpecTaints)
    chart = cdk8s.Testing.chart()
    made = karpenter.NodePool(chart, "gpu", spec={"template": {"spec": {"taints": [written]}}})
    (pool,) = load_pools(chart)
    assert pool.selector == {"karpenter.sh/nodepool": made.name}
    assert pool.taints == [Taint.of("gpu:NoSchedule")]


@pytest.mark.parametrize("in_a_list", [False, True])
def test_an_include(tmp_path, in_a_list):
    documents = [GPU, manifest()]
    if in_a_list:
        documents = [{"apiVersion": "v1", "kind": "List", "items": documents}]
    (tmp_path / "all.yaml").write_text("\n---\n".join(map(json.dumps, documents)))
    included = cdk8s.Include(cdk8s.Testing.chart(), "all", url=str(tmp_path / "all.yaml"))
    assert load_pools(included) == load_pools(GPU)


@pytest.mark.usefixtures("helm")
def test_a_helm_chart(tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: pools, version: 1.0.0}")
    (tmp_path / "templates" / "gpu.yaml").write_text("{{ toYaml .Values.pool }}")
    helm = cdk8s.Helm(cdk8s.Testing.chart(), "pools", chart=str(tmp_path), values={"pool": GPU})
    assert load_pools(helm) == load_pools(GPU)


def test_a_pool_is_read_as_it_stands_at_the_call():
    gpu = raw(cdk8s.Testing.chart(), GPU)
    (early,) = load_pools(gpu)
    gpu.add_json_patch(cdk8s.JsonPatch.add("/spec/template/spec/taints/-", taint("x:NoExecute")))
    assert (len(early.taints), len(load_pools(gpu)[0].taints)) == (1, 2)


def test_the_synth_keeps_its_bytes():
    def synthesized(source_of):
        chart = cdk8s.Testing.chart()
        gpu = raw(chart, karpenter_pool("gpu", taints=[]))
        gpu.add_json_patch(
            cdk8s.JsonPatch.add("/spec/template/spec/taints/-", taint("x:NoExecute"))
        )
        web = deployment(chart, spread=True)
        unfinished = kplus.Deployment(chart, "unfinished")  # rendering it now would raise
        Scheduling.of(web).pin(*load_pools(source_of(chart)))
        unfinished.add_container(image="app")
        return chart.node.root.synth_yaml()

    from_a_file = synthesized(lambda _chart: karpenter_pool("gpu", taints=[taint("x:NoExecute")]))
    assert from_a_file.count("topologyKey") == 2
    assert synthesized(lambda chart: chart) == from_a_file


def test_a_pool_of_the_app_can_be_pinned_to():
    chart = cdk8s.Testing.chart()
    raw(chart, GPU)
    Scheduling.of(deployment(cdk8s.Chart(chart.node.root, "shop"))).pin(*load_pools(chart))
    spec = specs(chart.node.root.node.find_child("shop"))["web"]
    assert spec["nodeSelector"] == {"karpenter.sh/nodepool": "gpu"}


def test_errors_name_the_construct():
    chart = cdk8s.Testing.chart()
    with pytest.raises(TolerationsError, match='No Karpenter NodePool was found in "test/web"'):
        load_pools(deployment(chart))
    raw(chart, karpenter_pool("bad", taints=[taint("not valid:NoSchedule")]))
    with pytest.raises(TolerationsError, match=r'^\[test/bad\]: pool "bad": key='):
        load_pools(chart)
