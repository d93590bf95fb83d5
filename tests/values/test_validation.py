"""The API server's verdicts, one row for each distinct case."""

import pytest
from support import manifest

from cdk8s_tolerations import NodePool, Taint, Toleration, TolerationsError, check

KEYS = {
    True: ["a", "A.b_c-9", "a" * 63, "a.io/B", "a" * 253 + "/b", "1/1", "a..b"],
    False: [
        *("a" * 64, "a" * 254 + "/b", "A.io/b", "a_b/c", "a..b/c", "/a", "a/", "a/b/c", "-a", "a."),
        *("*", "a b", "a\n", "é", "\u212a", "\u0663", 1, True, [], {}),
    ],
}
VALUES = {
    True: [None, "", "v", "V", "1.5", "007", "v" * 63],
    False: ["v" * 64, "+1", "-1", "v.", "a/b", " ", "v\n", "é", "a$", 0, 1.5, False, [], {}],
}
TIMED = {"key": "k", "operator": "Exists", "effect": "NoExecute"}
TOLERATIONS = {
    True: [
        {"operator": "Exists"},
        {"key": "", "operator": "Exists", "value": "", "effect": ""},
        {"key": "k", "operator": None, "effect": None, "tolerationSeconds": None},
        *(TIMED | {"tolerationSeconds": seconds} for seconds in (0, -1, 2**31, 9_223_372_036)),
        *({"key": "k", "operator": "Gt", "value": value} for value in ("0", "-5", str(2**63 - 1))),
        *({"key": key, "operator": "Exists"} for key in KEYS[True]),
        *({"key": "k", "value": value} for value in VALUES[True]),
    ],
    False: [
        *(None, "k", {}, {"operator": "Equal"}, {"value": "v"}, {"Key": "k"}),
        {"key": "k", "values": ["v"]},
        {"key": "k", "operator": "Exists", "value": "v"},
        {"operator": "Lt", "value": "1"},
        *({"key": "k", "operator": operator} for operator in ("exists", "In", 1, [])),
        *(
            {"key": "k", "effect": effect}
            for effect in ("noschedule", "NoSchedule ", "NO_SCHEDULE", 1, {})
        ),
        *(TIMED | {"tolerationSeconds": seconds} for seconds in (300.0, "300", True, 2**63)),
        *(TIMED | {"effect": effect, "tolerationSeconds": 0} for effect in ("", "NoSchedule")),
        *(
            {"key": "k", "operator": "Lt", "value": value}
            for value in ("", "05", "-0", "x", str(2**63))
        ),
        *({"key": key, "operator": "Exists"} for key in KEYS[False]),
        *({"key": "k", "value": value} for value in VALUES[False]),
    ],
}
PLAIN = {"key": "k", "effect": "NoSchedule"}
TIMES = {
    True: [
        *(None, "2020-01-01T00:00:00Z", "2020-01-01T02:00:00.123456+02:00", "2020-01-01T1:00:00Z"),
        *("0000-02-29T00:00:00,5Z", "2020-01-01T00:00:00+24:60"),
    ],
    False: [
        *("", 0, "2020-01-01", "2020-01-01T00:00:00", "2020-13-01T00:00:00Z"),
        *("2100-02-29T00:00:00Z", "2020-01-01T00:00:00-25:00", "2020-01-01T00:00:00+01:61"),
    ],
}
TAINTS = {
    verdict: [
        *(PLAIN | {"key": key} for key in KEYS[verdict]),
        *(PLAIN | {"value": value} for value in VALUES[verdict]),
        *(PLAIN | {"timeAdded": time} for time in TIMES[verdict]),
    ]
    for verdict in (True, False)
}
TAINTS[False] += [None, "k:NoSchedule", {"key": "k"}, {"effect": "NoSchedule"}, PLAIN | {"a": 1}]
TAINT_LISTS = {
    True: [["k:NoSchedule", "k:NoExecute"], ["k:NoSchedule", "K:NoSchedule"]],
    False: [["k:NoSchedule", "k:NoSchedule"], ["k=v:NoSchedule", "k=w:NoSchedule"]],
}


def rows(table):
    return [(case, verdict) for verdict, cases in table.items() for case in cases]


def accepts(read, *args, **kwargs):
    try:
        read(*args, **kwargs)
    except TolerationsError:
        return False
    return True


def rules_for(toleration):
    return [finding.rule for finding in check([manifest(tolerations=[toleration])]).findings]


@pytest.mark.parametrize(("wire", "accepted"), rows(TOLERATIONS))
def test_toleration(wire, accepted):
    assert accepts(Toleration.from_json, wire) == accepted
    assert ("invalid-toleration" not in rules_for(wire)) == accepted


@pytest.mark.parametrize(("wire", "accepted"), rows(TAINTS))
def test_taint(wire, accepted):
    assert accepts(Taint.from_json, wire) == accepted


@pytest.mark.parametrize(("taints", "accepted"), rows(TAINT_LISTS))
def test_taints_of_one_node(taints, accepted):
    assert accepts(NodePool, "pool", taints=taints) == accepted


def test_seconds_that_overflow_cannot_be_built_but_are_only_a_warning_in_a_manifest():
    wire = TIMED | {"tolerationSeconds": 2**63 - 1}
    assert not accepts(Toleration.from_json, wire)
    assert rules_for(wire) == ["ineffective-toleration"]
