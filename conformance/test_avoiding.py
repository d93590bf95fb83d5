"""`avoid`, selector text and overrides choose the nodes that the server's own selectors do."""

import json
from functools import cache
from random import Random
from urllib.parse import urlencode

import cdk8s
import pytest

from cdk8s_tolerations import NodePool, Scheduling

from .cases.selector_text import VALUES, label_sets, selector_text
from .cluster import manifests
from .cluster.commands import kubectl
from .cluster.manifests import name_of
from .cluster.sandbox import fresh_name
from .cluster.scheduler import nodes_that_bind, schedule
from .test_steering import new_pod

OS = "kubernetes.io/os"
KEYS = list(VALUES)
SIDES = ("bound", "not bound")


@pytest.fixture
def selected_by(control_plane, sandbox):
    """Adds the nodes. Gives those that the API server lists for a selector."""
    labels = {
        fresh_name("node"): {**labels, OS: "linux" if index % 4 else "windows"}
        for index, labels in enumerate(label_sets())
    }
    sandbox.add_nodes(manifests.node(name, labels=labels[name]) for name in labels)

    @cache
    def query(text: str) -> frozenset[str]:
        path = f"/api/v1/nodes?{urlencode({'labelSelector': text})}"
        listed = json.loads(kubectl(control_plane.kubeconfig, "get", "--raw", path))
        return frozenset(map(name_of, listed["items"]))

    return query


def some_text(rng: Random, *, with_ranges: bool = False) -> str:
    return selector_text(rng, rng.sample(KEYS, rng.randint(1, 3)), with_ranges=with_ranges)


def requiring(*terms: dict[str, str]) -> dict:
    expressions = (
        [{"key": key, "operator": "In", "values": [value]} for key, value in term.items()]
        for term in terms
    )
    required = {"nodeSelectorTerms": [{"matchExpressions": each} for each in expressions]}
    affinity = {"requiredDuringSchedulingIgnoredDuringExecution": required}
    return {"affinity": {"nodeAffinity": affinity}}


def as_text(labels: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in labels.items())


def verify_bindings(sandbox, comparison, chart, meant) -> None:
    specs = [pod["spec"] for pod in chart.to_json()]
    for spec, allowed, bound in zip(specs, meant, nodes_that_bind(sandbox, specs), strict=True):
        for node in sandbox.node_names:
            comparison.add(
                {"pod": spec, "node": node},
                server="bound" if node in bound else "not bound",
                ours="bound" if node in allowed else "not bound",
            )
    comparison.verify(at_least=500, sides=SIDES)


def test_selector_text_attracts_to_the_nodes_that_the_server_lists(
    sandbox, selected_by, seeded, compare
):
    rng, chart = seeded(), cdk8s.Testing.chart()
    texts = [some_text(rng, with_ranges=True) for _ in range(40)]
    for text in texts:
        new_pod(chart, {}).attract(text)
    meant = list(map(selected_by, texts))
    verify_bindings(sandbox, compare("selector text against single nodes"), chart, meant)


def test_avoid_leaves_the_pods_other_nodes(sandbox, selected_by, seeded, compare):
    rng, chart, meant = seeded(), cdk8s.Testing.chart(), []
    for _ in range(30):
        own, nodes = rng.choice(
            [
                ({}, ""),
                ({"nodeSelector": {OS: "linux"}}, f"{OS}=linux"),
                (requiring({"zone": "2"}, {"zone": "east"}), "zone in (2,east)"),
            ]
        )
        scheduling, left = new_pod(chart, own), selected_by(nodes)
        for text in [some_text(rng) for _ in range(rng.randint(1, 2))]:
            if rest := left - selected_by(text):  # or the synth could fail
                scheduling.avoid(text)
                left = rest
        meant.append(left)
    verify_bindings(sandbox, compare("avoiding pods against single nodes"), chart, meant)


def test_a_weighted_avoid_takes_another_node_while_there_is_one(
    sandbox, selected_by, seeded, compare
):
    rng, chart = seeded(), cdk8s.Testing.chart()
    texts = [some_text(rng) for _ in range(40)] + ["zone"]  # every node has a zone
    for text in texts:
        new_pod(chart, {}).avoid(text, weight=rng.randint(1, 100))
    specs = [pod["spec"] for pod in chart.to_json()]

    comparison = compare("pods against the nodes that they would rather avoid")
    for text, node in zip(texts, schedule(sandbox, specs), strict=True):
        avoided = selected_by(text)
        comparison.add(
            text,
            server=node and ("avoided node" if node in avoided else "other node"),
            ours="other node" if selected_by("") - avoided else "avoided node",
        )
    comparison.verify(at_least=40, sides=["avoided node", "other node"])


def own_choice(rng: Random, wanted: dict[str, str]) -> dict:
    """Some labels as a selector, and the rest as an affinity."""
    selector = {key: value for key, value in wanted.items() if rng.random() < 0.5}
    term = {key: value for key, value in wanted.items() if key not in selector}
    return {"nodeSelector": selector, **(requiring(term) if term else {})}


def test_a_pin_that_overrides_keeps_only_the_os(sandbox, selected_by, seeded, compare):
    rng, chart, meant = seeded(), cdk8s.Testing.chart(), []
    selectors = [{"tier": "a"}, {"tier": "b"}, {"example.com/disk": "ssd", "zone": "east"}]
    for _ in range(20):
        os = rng.choice([{}, {OS: "linux"}, {OS: "windows"}])
        chosen = rng.sample(selectors, rng.randint(1, 2))
        pools = [NodePool(fresh_name("pool"), labels=labels) for labels in chosen]
        own = own_choice(rng, {**rng.choice(label_sets()), **os})
        new_pod(chart, own).pin(*pools, override=True)
        meant.append({node for labels in chosen for node in selected_by(as_text(labels | os))})
    verify_bindings(sandbox, compare("overriding pins against single nodes"), chart, meant)


def test_an_attract_that_overrides_keeps_the_other_labels(sandbox, selected_by, seeded, compare):
    rng, chart, meant = seeded(), cdk8s.Testing.chart(), []
    outer = {"zone": "east", OS: "linux"}
    Scheduling.of(chart).attract(outer)
    for _ in range(20):
        own = {key: value for key, value in rng.choice(label_sets()).items() if key != "zone"}
        keys = rng.sample(KEYS, rng.randint(1, 2))
        text = selector_text(rng, keys)
        new_pod(chart, own_choice(rng, own)).attract(text, override=True)
        kept = {key: value for key, value in (own | outer).items() if key not in keys}
        meant.append(selected_by(text) & selected_by(as_text(kept)))
    verify_bindings(sandbox, compare("overriding attracts against single nodes"), chart, meant)
