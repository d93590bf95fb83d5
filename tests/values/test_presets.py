import os
import subprocess
import sys
from datetime import timedelta

import pytest

from cdk8s_tolerations import Preset, Taint, Toleration, TolerationsError, eviction_delay, presets

# As the providers set them.
REAL_TAINTS = {
    "NVIDIA_GPU": [f"nvidia.com/gpu={value}:NoSchedule" for value in ("present", "true", "")],
    "AMD_GPU": ["amd.com/gpu=present:NoSchedule", "amd.com/gpu:NoSchedule"],
    "GKE_TPU": ["google.com/tpu=present:NoSchedule"],
    "AWS_NEURON": ["aws.amazon.com/neuron=true:NoSchedule", "aws.amazon.com/neuron:NoSchedule"],
    "EKS_SPOT": [],
    "KARPENTER_SPOT": [],
    "GKE_SPOT": ["cloud.google.com/gke-spot=true:NoSchedule"],
    "GKE_PREEMPTIBLE": ["cloud.google.com/gke-preemptible=true:NoSchedule"],
    "AKS_SPOT": ["kubernetes.azure.com/scalesetpriority=spot:NoSchedule"],
    "OKE_PREEMPTIBLE": [
        f"oci.oraclecloud.com/oke-is-preemptible={value}:NoSchedule" for value in ("present", "")
    ],
    "ARM64": ["kubernetes.io/arch=arm64:NoSchedule"],
    "WINDOWS": ["node.kubernetes.io/os=windows:NoSchedule"],
    "GVISOR": ["sandbox.gke.io/runtime=gvisor:NoSchedule"],
    "FARGATE": ["eks.amazonaws.com/compute-type=fargate:NoSchedule"],
    "VIRTUAL_KUBELET": [
        f"virtual-kubelet.io/provider={value}:NoSchedule" for value in ("azure", "alibabacloud")
    ],
    "CONTROL_PLANE": [
        f"node-role.kubernetes.io/{role}:NoSchedule" for role in ("control-plane", "master")
    ],
    "CRITICAL_ADDONS": ["CriticalAddonsOnly=true:NoSchedule", "CriticalAddonsOnly=true:NoExecute"],
    "OPENSHIFT_INFRA": [
        f"node-role.kubernetes.io/infra{rest}"
        for rest in (":NoSchedule", "=reserved:NoSchedule", "=reserved:NoExecute")
    ],
}
LOOK_ALIKES = [
    "kubernetes.io/arch=amd64:NoSchedule",
    "sandbox.gke.io/runtime=microvm:NoSchedule",
    "eks.amazonaws.com/compute-type=auto:NoSchedule",
    "nvidia.com/gpu=present:NoExecute",
    "node.kubernetes.io/unschedulable:NoSchedule",
]
ALL_TAINTS = [*(text for texts in REAL_TAINTS.values() for text in texts), *LOOK_ALIKES]
SPOT_PRESETS = ("GKE_SPOT", "GKE_PREEMPTIBLE", "AKS_SPOT", "OKE_PREEMPTIBLE")
EXPECTED = REAL_TAINTS | {
    "SPOT": [text for name in SPOT_PRESETS for text in REAL_TAINTS[name]],
    "EVERYTHING": ALL_TAINTS,
}


def tolerated(preset, texts):
    return [
        text
        for text in texts
        if any(toleration.tolerates(Taint.parse(text)) for toleration in preset)
    ]


@pytest.mark.parametrize("name", [name for name in presets.__all__ if name.isupper()])
def test_a_preset_tolerates_its_real_taints_and_no_others(name):
    preset = getattr(presets, name)
    assert tolerated(preset, ALL_TAINTS) == EXPECTED[name]
    assert preset.name == name
    assert preset.description.endswith(".")
    assert preset.source.startswith("https://")


@pytest.mark.parametrize("state", ["not-ready", "unreachable"])
def test_failover_times_a_dead_node_but_lets_no_pod_onto_one(state):
    preset = presets.failover(timedelta(minutes=1))
    assert eviction_delay(preset, [f"node.kubernetes.io/{state}:NoExecute"]) == 60
    assert tolerated(preset, [f"node.kubernetes.io/{state}:NoSchedule", *ALL_TAINTS]) == []


def test_dedicated_takes_every_effect_of_one_value():
    ours = [f"dedicated=db:{effect}" for effect in ("NoSchedule", "NoExecute", "PreferNoSchedule")]
    assert tolerated(presets.dedicated("db"), [*ours, "dedicated=web:NoSchedule"]) == ours


@pytest.mark.parametrize("call", [lambda: presets.failover(None), lambda: presets.dedicated("")])
def test_a_missing_argument_is_not_read_as_a_wildcard(call):
    with pytest.raises(TolerationsError):
        call()


def test_a_preset_keeps_order_and_drops_repeats_however_they_are_spelt():
    first = {"key": "b", "value": "v"}
    preset = Preset("p", first, ["a", ("b=v", Preset("inner", "c", "a"))])
    assert preset.to_json() == [first, Toleration.exists("a"), Toleration.exists("c")]
    assert {type(wire) for wire in preset.to_json()} == {dict}
    assert eval(repr(preset)) == preset


def test_joining_gives_a_new_preset():
    one, two = Toleration.exists("one"), Toleration.is_("two", "x")
    assert (one | two, (one | two).name) == ([one, two], "one | two=x")
    joined = one | "one" | presets.ARM64 | two | one
    assert (type(joined), joined) == (Preset, [one, *presets.ARM64, two])


def test_items_that_differ_only_in_seconds_are_refused():
    with pytest.raises(TolerationsError, match="differ only in toleration_seconds"):
        presets.failover(30) | presets.failover(60)


def test_a_set_is_refused_and_order_does_not_depend_on_the_hash_seed():
    with pytest.raises(TolerationsError, match="no order"):
        Preset("p", {"a", "b"})
    code = "from cdk8s_tolerations import presets as p; print(p.SPOT | p.CONTROL_PLANE | p.ARM64)"
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "123"
    }
    assert len(outputs) == 1
