"""Each preset is accepted, and lets a pod onto the nodes that it is for and onto no others."""

from cdk8s_tolerations import Preset, presets

from .cases.real_taints import DEAD_NODE_TAINTS, REAL_LABELS, REAL_TAINTS
from .cluster import manifests
from .cluster.sandbox import Sandbox, fresh_name
from .cluster.scheduler import nodes_that_bind

BOUND, UNBOUND = OUTCOMES = ("bound", "not bound")


def preset_named(name: str) -> Preset:
    return presets.dedicated("batch") if name == "dedicated" else getattr(presets, name)


def add_a_node_for_each(sandbox: Sandbox, taints: list[str]) -> dict[str, str]:
    nodes = {taint: fresh_name("node") for taint in taints}
    sandbox.add_nodes(
        manifests.node(name, taints=[manifests.taint(taint)]) for taint, name in nodes.items()
    )
    return nodes


def test_no_preset_goes_untried():
    assert {*REAL_TAINTS, "failover"} == set(presets.__all__)


def test_presets_bind_to_nodes_with_their_real_taints(sandbox, compare):
    nodes = add_a_node_for_each(
        sandbox, [taint for taints in REAL_TAINTS.values() for taint in taints]
    )
    specs = [{"tolerations": preset_named(name)} for name in REAL_TAINTS]
    without_preset, *with_preset = nodes_that_bind(sandbox, [{}, *specs])

    comparison = compare("presets, and a pod with none, against real taints")
    for name, bound in [(None, without_preset), *zip(REAL_TAINTS, with_preset, strict=True)]:
        for taint, node in nodes.items():
            is_for_it = name == "EVERYTHING" or taint in REAL_TAINTS.get(name, [])
            comparison.add(
                {"preset": name, "taint": taint},
                server=BOUND if node in bound else UNBOUND,
                ours=BOUND if is_for_it else UNBOUND,
            )
    comparison.verify(at_least=len(REAL_TAINTS), sides=OUTCOMES)


def test_failover_takes_the_place_of_the_defaults(sandbox):
    """Every pod tolerates these taints for a while, so here the preset shows in the seconds."""

    def admitted_seconds(spec: dict) -> list[int]:
        pod = sandbox.create(manifests.pod(fresh_name("pod"), spec))
        return [toleration["tolerationSeconds"] for toleration in pod["spec"]["tolerations"]]

    nodes = add_a_node_for_each(sandbox, DEAD_NODE_TAINTS)
    spec = {"tolerations": presets.failover(30)}
    assert nodes_that_bind(sandbox, [spec]) == [set(nodes.values())]
    assert admitted_seconds(spec) == [30, 30]
    assert admitted_seconds({}) == [300, 300]


def test_a_pin_to_a_preset_binds_to_the_nodes_so_labelled_and_to_no_other(sandbox, compare):
    placing = [name for name in REAL_TAINTS if preset_named(name).nodes]
    assert placing == [name for name in REAL_TAINTS if name in REAL_LABELS]
    nodes = {fresh_name("plain"): (None, {}, [])}
    for name in placing:
        taints = [manifests.taint(taint) for taint in REAL_TAINTS[name][:1]]
        nodes |= {fresh_name("node"): (name, labels, taints) for labels in REAL_LABELS[name]}
    sandbox.add_nodes(
        manifests.node(node, labels=labels, taints=taints)
        for node, (_, labels, taints) in nodes.items()
    )
    specs = [preset_named(name).pod_fields() for name in placing]
    comparison = compare("presets that place, against real labels")
    for name, bound in zip(placing, nodes_that_bind(sandbox, specs), strict=True):
        for node, (owner, labels, _) in nodes.items():
            comparison.add(
                {"preset": name, "labels": labels},
                server=BOUND if node in bound else UNBOUND,
                ours=BOUND if owner == name else UNBOUND,
            )
    comparison.verify(at_least=100, sides=OUTCOMES)
