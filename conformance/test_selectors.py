"""`invalid-selector` is found exactly when the server refuses a selector, affinity or spread."""

from cdk8s_tolerations import check

from .cases import selectors
from .cluster import features, manifests
from .cluster.api import Api

RULE = "invalid-selector"
ACCEPTED, REFUSED = VERDICTS = ("accepted", "refused")


def our_verdict(workload: dict) -> str:
    rules = {finding.rule for finding in check([workload]).findings}
    return REFUSED if RULE in rules else ACCEPTED


def are_label_values(api: Api, values: list[str]) -> bool:
    selector = {f"key-{number}": value for number, value in enumerate(values)}
    return api.accepts(manifests.pod("candidate", {"nodeSelector": selector}))


def test_selectors_and_affinities(api, seeded, compare):
    rng, comparison = seeded(), compare("node selectors and affinities")
    for spec in selectors.pod_specs(rng, 2500):
        workload = rng.choice([manifests.pod, manifests.deployment])("candidate", spec)
        server, side = ACCEPTED if api.accepts(workload) else REFUSED, None
        # No node can have such a value, so it is an error even for a server that takes it.
        if server == ACCEPTED and not are_label_values(api, selectors.required_values(spec)):
            server, side = REFUSED, "refused only since 1.33"
        comparison.add(spec, server=server, ours=our_verdict(workload), side=side)
    comparison.verify(at_least=2500, sides=VERDICTS)


def test_pod_affinities_and_spreads(api, seeded, compare):
    rng, comparison = seeded(), compare("pod affinities, anti-affinities and spreads")
    are_gates_on = features.has_label_keys_in_anti_affinity(api)
    for spec in selectors.specs_on_other_pods(rng, 3000):
        pod = manifests.pod("candidate", spec, labels={"app": "candidate", "version": "1"})
        workload = rng.choice([pod, manifests.deployment("candidate", spec)])
        found = {one.severity for one in check([workload]).findings if one.rule == RULE}
        # An error must hold for the object itself. Only a pod's matchLabelKeys meet its labels.
        server = ACCEPTED if api.accepts(workload if "error" in found else pod) else REFUSED
        if found != {"warning"}:
            comparison.add(spec, server=server, ours=REFUSED if found else ACCEPTED)
        else:
            ours = REFUSED if are_gates_on else server
            comparison.add(spec, server=server, ours=ours, side=f"{server} after a warning")
    comparison.verify(at_least=3000, sides=VERDICTS)


def test_fields_at_the_wrong_level(api, seeded, compare):
    comparison = compare("node selectors and affinities, at each level")
    for workload in selectors.at_each_level(seeded()):
        server = ACCEPTED if api.accepts(workload) else REFUSED
        comparison.add(workload, server=server, ours=our_verdict(workload))
    comparison.verify(at_least=150, sides=VERDICTS)
