"""What the cluster adds to a pod's tolerations."""

import pytest
from support import exists, manifest, nest

from cdk8s_tolerations import check
from cdk8s_tolerations._check.report import workloads_of

PREFIX = "node.kubernetes.io/"
DEFAULTS = ["not-ready:NoExecute for 300 s", "unreachable:NoExecute for 300 s"]
FOR_DAEMONS = ["not-ready:NoExecute", "unreachable:NoExecute"] + [
    f"{state}:NoSchedule"
    for state in ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")
]


def admitted(*documents, **options):
    (workload,) = workloads_of(check(documents, **options))
    return [str(entry).removeprefix(PREFIX) for entry in workload.placement.pod.admitted]


def runtime_class(*tolerations):
    head = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "rc"}}
    return head | nest("scheduling.tolerations", list(tolerations))


@pytest.mark.parametrize(
    ("own", "added"),
    [
        (exists("other", "NoExecute"), DEFAULTS),
        (exists(effect="NoSchedule"), DEFAULTS),
        (exists(f"{PREFIX}not-ready", "NoSchedule"), DEFAULTS),
        ({"key": f"{PREFIX}not-ready", "value": "x"}, DEFAULTS[1:]),
        (exists(effect="NoExecute", seconds=5), []),
    ],
)
def test_defaults(own, added):
    assert admitted(manifest(tolerations=[own]))[1:] == added


def test_a_daemon_set_overwrites_an_entry_and_its_seconds():
    timed = exists(f"{PREFIX}not-ready", "NoExecute", 5)
    assert admitted(manifest("DaemonSet", tolerations=[timed])) == FOR_DAEMONS
    on_host = admitted(manifest("DaemonSet", hostNetwork=True))
    assert on_host == [*FOR_DAEMONS, "network-unavailable:NoSchedule"]


def test_extended_resources():
    names = ["z.io/z", "cpu", "a.kubernetes.io/x", "k8s.io/x"]
    pod = manifest(initContainers=[nest("resources.limits", dict.fromkeys(names, 1))])
    added = admitted(pod, extended_resource_toleration=True)
    assert added == [*DEFAULTS, "k8s.io/x:NoSchedule", "z.io/z:NoSchedule"]


@pytest.mark.parametrize(
    ("own", "of_class", "result"),
    [
        (
            exists("a", "NoExecute", 5),
            exists("a", "NoExecute", 9),
            [*DEFAULTS, "a:NoExecute for 9 s"],
        ),
        (
            exists("a", "NoExecute", 9),
            exists("a", "NoExecute", 5),
            ["a:NoExecute for 9 s", *DEFAULTS],
        ),
        (exists("a"), exists(), ["*"]),
        (exists("a"), exists("a"), ["a", *DEFAULTS]),
        ({"key": "a", "operator": "Equal"}, {"key": "a"}, [*DEFAULTS, "a="]),
        ({"key": "a"}, {"key": "a", "operator": "Equal"}, ["a=", *DEFAULTS]),
    ],
)
def test_a_runtime_class_drops_what_another_entry_contains(own, of_class, result):
    pod = manifest(tolerations=[own], runtimeClassName="rc")
    assert admitted(pod, runtime_class(of_class)) == result


@pytest.mark.parametrize(("kind", "refused"), [("Pod", False), ("Deployment", True)])
def test_only_a_pod_is_validated_after_that_merge(kind, refused):
    pod = manifest(kind, tolerations=[exists("-bad")], runtimeClassName="rc")
    rules = [finding.rule for finding in check([pod, runtime_class(exists())]).findings]
    assert ("invalid-toleration" in rules) == refused


@pytest.mark.parametrize("tolerations", [[{}], [exists("a", "NoExecute", n) for n in (5, 9)]])
def test_a_runtime_class_is_validated_and_may_not_repeat_itself(tolerations):
    assert [finding.rule for finding in check([runtime_class(*tolerations)]).findings] == [
        "invalid-toleration"
    ]
