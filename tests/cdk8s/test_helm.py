"""With the real `helm`."""

import shutil

import cdk8s
import pytest
from constructs_support import keys, specs
from support import ROOT

from cdk8s_tolerations import Scheduling, Toleration, presets

CHART = ROOT / "examples" / "vendor_chart" / "chart"
pytestmark = pytest.mark.usefixtures("helm")


def install(path=CHART, **props):
    chart = cdk8s.Testing.chart()
    return chart, cdk8s.Helm(chart, "vendor", chart=str(path), release_name="m", **props)


def test_a_call_reaches_the_hook_job_and_the_empty_list_and_a_blanket_covers_it():
    chart, vendor = install()
    assert specs(chart)["m-server"]["tolerations"] == []
    Scheduling.of(vendor).tolerate("new")
    assert keys(chart) == {"m-agent": ["*"], "m-server": ["new"], "m-migrate": ["new"]}
    Scheduling.of(vendor).revoke(Toleration.any())
    assert keys(chart)["m-agent"] == ["new"]


def test_a_preset_goes_into_values_unconverted():
    chart, _ = install(values={"tolerations": presets.failover(30)})
    assert specs(chart)["m-server"]["tolerations"] == presets.failover(30)


def test_a_custom_resource_in_a_chart(tmp_path):
    path = shutil.copytree(CHART, tmp_path / "chart")
    (path / "templates" / "db.yaml").write_text(
        "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: db}\nspec: {}\n"
    )
    chart, vendor = install(path)
    Scheduling.of(vendor).tolerate(presets.ARM64)
    (cluster,) = (document for document in chart.to_json() if document["kind"] == "Cluster")
    assert cluster["spec"] == {"affinity": {"tolerations": presets.ARM64}}
