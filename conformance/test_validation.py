"""We accept the tolerations and taints that the API server does, with two stated differences."""

from collections.abc import Callable

import pytest

from cdk8s_tolerations import NodePool, Taint, Toleration, TolerationsError, check

from .cases import fields
from .cluster import manifests
from .cluster.api import Api

ACCEPTED, REFUSED = VERDICTS = ("accepted", "refused")


def pod_with(toleration: object) -> dict:
    return manifests.pod("candidate", {"tolerations": [toleration]})


def node_with(taints: list) -> dict:
    return manifests.node("candidate", taints=taints)


def server_verdict(api: Api, manifest: dict) -> str:
    return ACCEPTED if api.accepts(manifest) else REFUSED


def our_verdict(read: Callable, *arguments: object, **keywords: object) -> str:
    try:
        read(*arguments, **keywords)
    except TolerationsError:
        return REFUSED
    return ACCEPTED


def rules_broken_by(toleration: object) -> set[str]:
    return {finding.rule for finding in check([pod_with(toleration)]).findings}


def check_verdict(toleration: object) -> str:
    return REFUSED if "invalid-toleration" in rules_broken_by(toleration) else ACCEPTED


def test_tolerations(api, seeded, compare):
    by_value = compare("tolerations, by Toleration.from_json")
    by_check = compare("tolerations, by check")
    for toleration in fields.tolerations(seeded(), 2000):
        server = server_verdict(api, pod_with(toleration))
        by_value.add(toleration, server=server, ours=our_verdict(Toleration.from_json, toleration))
        if not check([pod_with(toleration)]).not_judged:  # as for a placeholder, such as $A
            by_check.add(toleration, server=server, ours=check_verdict(toleration))
    by_value.verify(at_least=1000, sides=VERDICTS)
    by_check.verify(at_least=1000, sides=VERDICTS)


def test_taints(api, seeded, compare):
    comparison = compare("taints, by Taint.from_json")
    for taint in fields.taints(seeded(), 1000):
        server = server_verdict(api, node_with([taint]))
        comparison.add(taint, server=server, ours=our_verdict(Taint.from_json, taint))
    comparison.verify(at_least=1000, sides=VERDICTS)


def test_the_range_of_time_zone_offsets(api, compare):
    if api.accepts(node_with([fields.taint_added_at_offset("+99:99")])):
        pytest.skip("This server takes any offset, and newer ones do not. We cannot match both.")
    comparison = compare("offsets in timeAdded, by Taint.from_json")
    for offset in ("+00:00", "-23:59", "+24:00", "+25:00", "-25:00", "+01:60", "+01:61"):
        taint = fields.taint_added_at_offset(offset)
        server = server_verdict(api, node_with([taint]))
        comparison.add(taint, server=server, ours=our_verdict(Taint.from_json, taint))
    comparison.verify(at_least=7, sides=VERDICTS)


def test_taints_that_share_a_node(api, seeded, compare):
    rng, comparison = seeded(), compare("lists of taints, by NodePool")
    for _ in range(200):
        taints = fields.taint_list(rng)
        server = server_verdict(api, node_with(taints))
        comparison.add(taints, server=server, ours=our_verdict(NodePool, "pool", taints=taints))
    comparison.verify(at_least=200, sides=VERDICTS)


def test_we_differ_in_accepting_gt_and_lt(api, seeded, compare):
    """They need a feature gate, which is off or absent here. So the check warns of them."""
    rng, comparison = seeded(), compare("stated difference, Gt and Lt")
    integers = [0, -1, 2**63 - 1, -(2**63), *(rng.randint(-999, 999) for _ in range(30))]
    for integer in integers:
        toleration = fields.numeric_toleration(rng, str(integer))
        assert our_verdict(Toleration.from_json, toleration) == ACCEPTED, toleration
        assert check_verdict(toleration) == ACCEPTED, toleration
        server = server_verdict(api, pod_with(toleration))
        assert server == REFUSED, toleration
        foreseen = REFUSED if "feature-gate" in rules_broken_by(toleration) else ACCEPTED
        comparison.add(toleration, server=server, ours=foreseen, side="refused by the server alone")
    for not_an_integer in ("", "a", "01", "-0", "+1", "1.5", "1e3", str(2**63)):
        toleration = fields.numeric_toleration(rng, not_an_integer)
        assert check_verdict(toleration) == REFUSED, toleration
        server = server_verdict(api, pod_with(toleration))
        ours = our_verdict(Toleration.from_json, toleration)
        comparison.add(toleration, server=server, ours=ours, side="refused by both")
    comparison.verify(at_least=40, sides=["refused by the server alone", "refused by both"])


def test_we_differ_in_refusing_seconds_that_overflow(api, seeded, compare):
    """A manifest that has them does apply, so the check must not call it invalid."""
    rng, comparison = seeded(), compare("stated difference, seconds that overflow")
    limit = fields.SECONDS_LIMIT
    sizes = [limit - 1, limit, limit + 1, 2**63 - 1, *(rng.getrandbits(n) for n in range(24, 64))]
    for seconds in (sign * size for size in sizes for sign in (1, -1)):
        toleration = fields.timed_toleration(seconds)
        overflows = abs(seconds) > limit
        ours = our_verdict(Toleration.from_json, toleration)
        assert ours == (REFUSED if overflows else ACCEPTED), toleration
        comparison.add(
            toleration,
            server=server_verdict(api, pod_with(toleration)),
            ours=check_verdict(toleration),
            side="refused by from_json alone" if overflows else "accepted by both",
        )
    comparison.verify(at_least=40, sides=["refused by from_json alone", "accepted by both"])
