"""Each verb of cdk8s-plus's `scheduling` has one here that writes the same bytes."""

import json
from itertools import product

import cdk8s
import cdk8s_plus_34 as kplus
import pytest
from constructs_support import CONTAINERS

from cdk8s_tolerations import Scheduling

KINDS = {
    "Deployment": lambda chart, name: kplus.Deployment(chart, name, containers=CONTAINERS),
    "Job": lambda chart, name: kplus.Job(chart, name, containers=CONTAINERS),
    "Pod": lambda chart, name: kplus.Pod(chart, name, containers=CONTAINERS),
}
WEIGHTS = [{}, {"weight": 40}]
OPTIONS = [one | other for one, other in product(WEIGHTS, [{}, {"topology": kplus.Topology.ZONE}])]


def selected(chart):
    expression = kplus.LabelExpression.in_("tier", ["a", "b"])
    namespaces = kplus.Namespaces.select(chart, "teams", labels={"team": "data"})
    labels = {"app": "db"}
    return kplus.Pods.select(
        chart, "db", labels=labels, expressions=[expression], namespaces=namespaces
    )


def everywhere(chart):
    return kplus.Pods.all(chart, "all", namespaces=kplus.Namespaces.all(chart, "namespaces"))


OTHERS = [
    *(lambda chart, make=make: make(chart, "db") for make in KINDS.values()),
    selected,
    everywhere,
]
# By their verb: ours, what makes the argument, and the keywords.
CASES = {
    "assign": ("assign", [lambda _: kplus.Node.named("node-1")], [{}]),
    "attract": (
        "attract",
        [lambda _: kplus.Node.labeled(kplus.NodeLabelQuery.is_("a", "b"))],
        WEIGHTS,
    ),
    "colocate": ("colocate", OTHERS, OPTIONS),
    "separate": ("separate", OTHERS, OPTIONS),
    "spread": ("separate", [None], OPTIONS),
    "tolerate": (
        "tolerate",
        [lambda _: kplus.Node.tainted(kplus.NodeTaintQuery.exists("a"))],
        [{}],
    ),
}


def test_no_verb_of_theirs_is_missing():
    classes = (kplus.PodScheduling, kplus.WorkloadScheduling)
    assert {name for one in classes for name in vars(one) if name[0] != "_"} == CASES.keys()


@pytest.mark.parametrize("namespace", [None, "shop"])
@pytest.mark.parametrize("verb", CASES)
def test_the_bytes_are_theirs(verb, namespace):
    ours, makers, keywords = CASES[verb]

    def rendered(scheduling_of, name):
        app = cdk8s.App()
        for number, (make, options, kind) in enumerate(
            product(makers, keywords, ["Deployment", "Job"])
        ):
            chart = cdk8s.Chart(app, f"c{number}", namespace=namespace)
            arguments = [make(chart)] if make else []
            getattr(scheduling_of(KINDS[kind](chart, "web")), name)(*arguments, **options)
        return app.synth_yaml()

    assert rendered(Scheduling.of, ours) == rendered(lambda workload: workload.scheduling, verb)


def test_names_of_namespaces_come_without_the_selector_of_them_all():
    chart = cdk8s.Testing.chart()
    namespaces = kplus.Namespaces.select(chart, "teams", names=["data"])
    pods = kplus.Pods.select(chart, "db", labels={"app": "db"}, namespaces=namespaces)
    Scheduling.of(KINDS["Pod"](chart, "web")).colocate(pods)
    text = json.dumps(chart.to_json())
    assert '"namespaces": ["data"]' in text
    assert "namespaceSelector" not in text
