"""The tolerations of a ResourceClaim's device requests, at synth and in the check."""

import pytest
from scheduling_support import App, custom
from support import at, exists, manifest, nest

from cdk8s_tolerations import SchedulingWarning, Toleration, TolerationsError, check

REPAIR = exists("repair", "NoSchedule")


def claim(*requests, version="v1", kind="ResourceClaim", name="it"):
    spec = nest("devices.requests", list(requests))
    return custom(
        f"resource.k8s.io/{version}/{kind}",
        spec if kind == "ResourceClaim" else {"spec": spec},
        name,
    )


@pytest.mark.parametrize("kind", ["ResourceClaim", "ResourceClaimTemplate"])
@pytest.mark.parametrize(
    ("version", "request_with"),
    [
        ("v1", lambda fields: {"exactly": fields}),
        ("v1beta2", lambda fields: {"exactly": fields}),
        ("v1beta1", lambda fields: {"name": "gpu"} | fields),
        ("v1beta1", lambda fields: {"firstAvailable": [fields, fields]}),
        ("v1", lambda fields: {"firstAvailable": [fields]}),
    ],
)
def test_each_request_gets_them_after_its_own_and_no_pod_does(kind, version, request_with):
    def with_lists(*lists):
        requests = (request_with({"tolerations": one} if one else {}) for one in lists)
        return claim(*requests, version=version, kind=kind)

    app = App(with_lists([], [exists("own")], [exists("repair")]), manifest())
    app.of().tolerate_devices(REPAIR).tolerate("pods")
    documents = app.synth()
    assert documents == [
        with_lists([REPAIR], [exists("own"), REPAIR], [exists("repair")]),
        manifest(tolerations=[exists("pods")]),
    ]
    assert check(documents).findings == []


def test_names_pick_claims_and_a_call_that_reaches_none_warns():
    app = App(claim({"exactly": {}}), claim({"exactly": {}}, name="other"), manifest())
    app.of().tolerate_devices(REPAIR, names=["other"])
    assert [at(one, "spec.devices.requests.0.exactly") for one in app.synth()[:2]] == [
        {},
        {"tolerations": [REPAIR]},
    ]
    app.of("web").tolerate_devices(REPAIR)
    with pytest.warns(SchedulingWarning, match="reached no device request"):
        app.synth()


@pytest.mark.parametrize(
    "item", ["a:PreferNoSchedule", Toleration(key="a", operator="Gt", value="1")]
)
def test_what_a_device_cannot_have_is_refused_at_the_call(item):
    with pytest.raises(TolerationsError, match="is not for a device"):
        App().of().tolerate_devices(item)


def test_a_list_that_would_grow_past_sixteen_fails():
    app = App(claim({"exactly": {"tolerations": [exists(f"k{n}") for n in range(15)]}}))
    app.of().tolerate_devices("sixteenth")
    assert check(app.synth()).findings == []
    app.of().tolerate_devices("seventeenth")
    with pytest.raises(RuntimeError, match=r"requests\[0\].exactly.tolerations: would grow past"):
        app.synth()


@pytest.mark.parametrize(
    ("tolerations", "is_valid"),
    [
        ([{"value": "a"}, exists("a", "NoSchedule", 5), exists("a", "None")], True),
        ([exists("a", "PreferNoSchedule")], False),
        ([exists("a") | {"value": "b"}], False),
        ([exists("a b")], False),
        ([exists(f"k{n}") for n in range(17)], False),
        ({"key": "a"}, False),
    ],
)
def test_the_check_goes_by_the_devices_rules(tolerations, is_valid):
    findings = check([claim({"exactly": {"tolerations": tolerations}})]).findings
    assert [one.rule for one in findings] == ([] if is_valid else ["invalid-toleration"])


def test_a_list_beside_exactly_is_misplaced_and_a_drivers_parameter_is_not():
    document = claim({"exactly": {}}, {"exactly": {}, "tolerations": [REPAIR]})
    document["spec"]["devices"]["config"] = [nest("opaque.parameters.tolerations", [])]
    (finding,) = check([document]).findings
    assert finding.rule == "misplaced-tolerations"
    assert finding.message.endswith("Move it to spec.devices.requests[1].exactly.tolerations.")
