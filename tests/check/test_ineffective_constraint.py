"""Spreads and affinities that do nothing, and those that the API server refuses."""

import itertools
import random

import pytest
import yaml
from support import affinity, manifest, message, nest, node, verdict

from cdk8s_tolerations import NodePool, check, load_pools

RULE = "ineffective-constraint"
HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
OWN = {"app.kubernetes.io/name": "shop", "component": "server"}


def labelled(labels=OWN, kind="Deployment", name="web", **fields):
    document = manifest(kind, name, **fields)
    document["spec"]["template"]["metadata"] = {"labels": labels}
    return document


def spread(selector, key=HOST, **fields):
    written = {"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
    return {"topologySpreadConstraints": [written | {"labelSelector": selector, **fields}]}


def apart(selector, *, is_required=True, **fields):
    term = {"topologyKey": HOST, "labelSelector": selector, **fields}
    weighted = {"weight": 1, "podAffinityTerm": term}
    terms = {REQUIRED: [term]} if is_required else {PREFERRED: [weighted]}
    return {"affinity": {"podAntiAffinity": terms}}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (spread({"matchLabels": OWN}), ""),
        (spread({"matchLabels": {"app": "other"}}), RULE),
        (spread(None), RULE),
        (spread({}), RULE),
        (spread({}, matchLabelKeys=["component"]), ""),
        (spread({}, matchLabelKeys=["pod-template-hash"]), ""),
        (spread({"matchExpressions": [{"key": "pod-template-hash", "operator": "Exists"}]}), ""),
    ],
)
def test_a_spread_has_to_count_its_own_pods(fields, expected):
    assert verdict(labelled(**fields), []) == expected


def test_labels_that_come_later_are_not_missed():
    assert verdict(labelled({}, "Job", **spread({"matchLabels": {"job-name": "web"}})), []) == ""
    fields = spread({"matchLabels": {"prometheus": "main"}})
    operated = {"apiVersion": "monitoring.coreos.com/v1", "kind": "Prometheus", "spec": fields}
    assert verdict(operated, []) == ""
    assert verdict(manifest(**fields), []) == ""  # a patch: a Deployment's pods have labels


def test_the_fix_is_yaml_that_selects_its_pods():
    labels = {"on": "yes", "n": "010"}
    fix = message(labelled(labels, **spread(None)), []).rpartition("labelSelector to ")[2]
    assert yaml.safe_load(fix) == {"matchLabels": labels}
    assert verdict(labelled(labels, **spread(yaml.safe_load(fix))), []) == ""


@pytest.mark.parametrize("is_required", [True, False])
@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        (OWN, ""),
        ({"app": "shop", "component": "server"}, RULE),
        ({"app": "web"}, RULE),
        (OWN | {"component": "sevrer"}, RULE),
        (OWN | {"component": "db"}, ""),
        ({"app": "redis"}, ""),
        ({"cnpg.io/cluster": "shop"}, ""),
    ],
)
def test_an_anti_affinity_that_looks_meant_for_its_own_pods(wanted, expected, is_required):
    document = labelled(**apart({"matchLabels": wanted}, is_required=is_required))
    assert verdict(document, []) == expected


def test_an_anti_affinity_may_be_for_other_pods():
    selector = {"matchLabels": {"app": "shop", "component": "server"}}
    document = labelled(**apart(selector))
    assert verdict(document, [], labelled(selector["matchLabels"], name="other")) == ""
    assert verdict(document, [], labelled({"app": "shop"}, name="other")) == RULE
    assert verdict(labelled(**apart(selector, namespaces=["other"])), []) == ""
    assert verdict(labelled(**apart(None)), []) == RULE


def test_exclusions_cancel_out_exactly_when_a_loop_over_the_nodes_says_so():
    chance, seen = random.Random(1), set()
    every = [dict(zip("abc", values, strict=True)) for values in itertools.product("xy", repeat=3)]
    for _ in range(200):
        nodes, keys = chance.sample(every, chance.randint(1, 4)), chance.sample("abc", 2)
        pools = load_pools([node(f"n{number}", labels) for number, labels in enumerate(nodes)])
        document = manifest(affinity=affinity(*([(key, "NotIn", "x")] for key in keys)))
        each_excludes = all(any(labels[key] == "x" for labels in nodes) for key in keys)
        both_exclude = any(all(labels[key] == "x" for key in keys) for labels in nodes)
        is_found = RULE in verdict(document, pools)
        assert is_found == (each_excludes and not both_exclude), (nodes, keys)
        seen.add(is_found)
    assert seen == {True, False}


def test_exclusions_beside_other_demands():
    pools = [NodePool(name, labels={"pool": name, "os": "linux"}) for name in "abc"]
    both = [("os", "In", "linux"), ("pool", "NotIn", "c")]
    cancelled = affinity([*both, ("pool", "NotIn", "a")], [*both, ("pool", "NotIn", "b")])
    assert verdict(manifest(affinity=cancelled), pools) == RULE
    narrowed = affinity(
        [("pool", "NotIn", "a")], [("pool", "In", "b", "c"), ("pool", "NotIn", "b")]
    )
    assert verdict(manifest(affinity=narrowed), pools) == ""


def test_a_soft_spread_needs_its_key_on_a_listed_node():
    document = labelled(**spread({"matchLabels": OWN}, ZONE))
    assert verdict(document, load_pools([node("a"), node("b")])) == RULE
    assert verdict(document, load_pools([node("a"), node("b", {ZONE: "b"})])) == ""
    assert verdict(document, [NodePool("unlisted")]) == ""


@pytest.mark.parametrize(
    ("fields", "severity", "text"),
    [
        (apart({}, weight=1, podAffinityTerm={"topologyKey": HOST}), "error", "Only a preferred"),
        (apart({}, topologyKey=""), "error", "no topologyKey"),
        (apart({"app": "shop"}), "error", 'no field "app"'),
        (apart({}, namespaces=["Shop"]), "error", "namespaces[0]"),
        (apart({})["affinity"], "error", "Move it to spec.template.spec.affinity.podAntiAffinity"),
        (spread({"matchLabels": OWN}, maxSkew=0), "error", "maxSkew=0"),
        (spread({"matchLabels": OWN}, whenUnsatisfiable=None), "error", "no whenUnsatisfiable"),
        (spread({"matchLabels": OWN}, minDomains=2), "warning", "DoNotSchedule"),
        (spread({"matchLabels": OWN}, nodeTaintsPolicy="Honour"), "warning", '"Honor"'),
        (spread({"matchLabels": OWN}, matchLabelKeys=["component"]), "warning", "also in"),
    ],
)
def test_what_the_server_refuses_is_an_error_unless_a_gate_decides(fields, severity, text):
    (finding,) = check([labelled(**fields)]).findings
    assert (finding.rule, finding.severity) == ("invalid-selector", severity)
    assert text in finding.message


def test_after_a_warning_the_pods_are_still_placed():
    tainted = [NodePool("db", taints=["db:NoSchedule"])]
    gated = labelled(**spread({"matchLabels": OWN}, minDomains=2))
    assert verdict(gated, tainted) == "invalid-selector unschedulable!"
    head = {"apiVersion": "monitoring.coreos.com/v1", "kind": "Prometheus"}
    assert verdict(head | nest("spec", apart({}, topologyKey="")), []) == "invalid-selector"
