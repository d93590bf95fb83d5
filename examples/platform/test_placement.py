"""Where each workload lands. Run `pytest` here; it needs no cluster."""

import main
import pytest

GPUS = ["gpu-l4", "gpu-a100"]


@pytest.fixture(scope="module")
def report():
    return main.placement.report()


def test_the_storefront_may_use_spot_and_its_database_may_not(report):
    assert report.pools_for(main.web) == ["general", "spot"]
    assert report.pools_for(main.database) == ["general"]


def test_only_the_workers_of_ray_take_gpus(report):
    assert report.pools_for(main.ray, site="headGroupSpec") == ["general"]
    assert report.pools_for(main.ray, site="gpu") == GPUS


def test_the_agent_runs_everywhere(report):
    assert report.pools_for(main.agent) == ["general", "spot", *GPUS]


def test_everything_is_judged_and_nothing_is_wrong(report):
    assert report.not_judged == []
    assert report.findings == []
