"""A string that cdk8s leaves unquoted, and that kubectl takes for a number, is refused."""

import random

import cdk8s
import cdk8s_plus_34 as kplus
import pytest
from constructs_support import raw
from support import manifest, pod_spec

from cdk8s_tolerations import NodePool, Scheduling, Toleration, TolerationsError
from cdk8s_tolerations._manifests.scalars import read_scalar


@pytest.mark.parametrize("text", ["0o14", "0X1F", "0B11", "1e_3", "0_x1", "1_.e_1"])
def test_it_is_refused_in_every_place_that_scheduling_writes(text):
    assert cdk8s.Yaml.stringify({"value": text}) == f"value: {text}\n"
    scheduling = Scheduling.of(cdk8s.Testing.chart())
    for call in (
        lambda: scheduling.tolerate(f"rack={text}"),
        lambda: scheduling.tolerate(text),
        lambda: scheduling.pin(NodePool("p", labels={"rack": text})),
        lambda: scheduling.pin(NodePool("p", labels={text: "rack"})),
        lambda: scheduling.pin(NodePool("p", labels={"a": "b"}, taints=[f"a={text}:NoSchedule"])),
        lambda: scheduling.pin(NodePool("p", labels={"a": "b"}), NodePool("q", labels={"a": text})),
        lambda: scheduling.prefer(NodePool("p", labels={"rack": text})),
        lambda: scheduling.attract({"rack": ["a", text]}),
        lambda: scheduling.attract({text: "rack"}, weight=1),
        lambda: scheduling.attract(kplus.Node.labeled(kplus.NodeLabelQuery.not_in("a", [text]))),
    ):
        with pytest.raises(TolerationsError, match=f'="{text}" without quotes'):
            call()


def test_it_can_still_be_revoked():
    chart = cdk8s.Testing.chart()
    raw(chart, manifest(tolerations=[{"key": "rack", "value": "1e_3"}]))
    Scheduling.of(chart).revoke("rack=1e_3")
    assert "tolerations" not in pod_spec(chart.to_json()[0])


def values_near_numbers():
    chance = random.Random(1)
    pieces = [*"0011789_._eExXoObB-fF", "0x", "0o", "0b"]
    starts, ends = ["0", "0", "1", "9"], ["0", "1", "7", "f"]
    values = {
        "".join([chance.choice(starts), *chance.choices(pieces, k=length), chance.choice(ends)])
        for length in chance.choices(range(5), k=3_000)
    }
    return [*sorted(values), "1", "y", "Off", "null", "2026-01-01", "0X" + "F" * 17]


def synthesized(tolerations):
    """What kubectl reads of each value in what cdk8s writes, with no help from the library."""
    app = cdk8s.Testing.app()
    raw(cdk8s.Chart(app, "shop"), manifest("Pod", tolerations=tolerations))
    lines = [line.strip() for line in app.synth_yaml().splitlines()]
    scalars = [line.removeprefix("value: ") for line in lines if line.startswith("value: ")]
    return [scalar[1:-1] if scalar[0] == '"' else read_scalar(scalar) for scalar in scalars]


def test_a_value_is_refused_exactly_when_it_would_not_come_back_from_a_real_synth():
    values = values_near_numbers()
    tolerations = [Toleration(key="rack", value=value) for value in values]
    read_back = synthesized(tolerations)
    lost = [value for value, read in zip(values, read_back, strict=True) if read != value]
    scheduling, refused = Scheduling.of(cdk8s.Testing.chart()), []
    for toleration in tolerations:
        try:
            scheduling.tolerate(toleration)
        except TolerationsError:
            refused.append(toleration.value)
    assert refused == lost
    quoted_numbers = [
        value for value in values if read_scalar(value) != value and value not in lost
    ]
    assert min(len(lost), len(quoted_numbers)) > 20
