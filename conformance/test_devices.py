"""The API server agrees on which tolerations of a device request are valid."""

from itertools import product

import cdk8s
import pytest

from cdk8s_tolerations import Scheduling, check, presets

from .cluster.control_plane import is_at_least_1_34

pytestmark = pytest.mark.skipif(not is_at_least_1_34(), reason="it needs Kubernetes 1.34")

FIELDS = {
    "key": [None, "", "example.com/repair", "no spaces"],
    "operator": [None, "Equal", "Exists", "Gt", "exists"],
    "value": [None, "7", "no spaces"],
    # Not "None", which later servers take and 1.34 refuses, so that it is no certain error.
    "effect": [None, "NoSchedule", "NoExecute", "PreferNoSchedule"],
    "tolerationSeconds": [None, 30],
}


def claim(request):
    head = {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceClaim",
        "metadata": {"name": "gpu"},
    }
    return head | {"spec": {"devices": {"requests": [{"name": "gpu", **request}]}}}


def with_list(tolerations):
    return claim({"exactly": {"deviceClassName": "gpu", "tolerations": tolerations}})


def test_the_same_lists_are_valid(api, compare):
    lists = [
        [{name: value for name, value in zip(FIELDS, values, strict=True) if value is not None}]
        for values in product(*FIELDS.values())
    ]
    lists += ([{"key": f"key-{n}"} for n in range(length)] for length in (16, 17))
    comparison = compare("tolerations of devices")
    for document in map(with_list, lists):
        is_valid = all(finding.severity != "error" for finding in check([document]).findings)
        comparison.add(document, server=api.accepts(document), ours=is_valid)
    comparison.verify(at_least=480, sides=["True", "False"])


def test_the_server_keeps_what_tolerate_devices_writes(api):
    chart = cdk8s.Testing.chart()
    made = cdk8s.ApiObject(chart, "gpu", api_version="resource.k8s.io/v1", kind="ResourceClaim")
    request = {"firstAvailable": [{"name": "large", "deviceClassName": "gpu"}]}
    made.add_json_patch(cdk8s.JsonPatch.add("/spec", claim(request)["spec"]))
    wanted = presets.failover(30) | "repair=disk"
    Scheduling.of(chart).tolerate_devices(wanted)
    (stored,) = api.dry_run(chart.to_json()[0])["spec"]["devices"]["requests"]
    assert stored["firstAvailable"][0]["tolerations"] == wanted
