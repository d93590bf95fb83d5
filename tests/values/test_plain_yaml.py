"""Values and pools go into Helm values and pod templates as plain data."""

import json

import pytest
import yaml

from cdk8s_tolerations import NodePool, Preset, Taint, TolerationsError, load_pools, presets
from cdk8s_tolerations._manifests.files import parse_text

POOL = NodePool(
    "gpu",
    labels={"gpu": "y", "size": "1e3", "on": "true"},
    taints=["gpu=y:NoSchedule"],
    requirements=[{"key": "zone", "operator": "In", "values": ["n", "a"]}],
    allocatable={"cpu": 8},
)
FIELDS = ("taints", "labels", "selector", "requirements", "allocatable", "tolerations")
VALUES = [presets.SPOT, presets.failover(5)[0], Taint.parse("a:NoExecute"), presets.ARM64[0].effect]
VALUES += [presets.ARM64[0].operator, *(getattr(POOL, field) for field in FIELDS)]


@pytest.mark.parametrize("dumper", [yaml.Dumper, yaml.SafeDumper, yaml.CDumper, yaml.CSafeDumper])
@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_a_dump_has_no_tag_or_alias_and_kubectl_reads_it_back(value, dumper):
    text = yaml.dump({"web": value, "worker": value}, Dumper=dumper)
    assert not set("!&*") & set(text)
    plain = json.loads(json.dumps(value))
    assert parse_text(text, "").documents == [{"web": plain, "worker": plain}]


def test_pod_fields_are_plain_fresh_and_never_empty():
    fields = POOL.pod_fields()
    assert fields == {"nodeSelector": POOL.selector, "tolerations": POOL.tolerations}
    assert {type(part) for part in (fields, fields["nodeSelector"], *fields["tolerations"])} == {
        dict
    }
    assert "&" not in yaml.safe_dump([fields, POOL.pod_fields()])
    assert NodePool("bare").pod_fields() == {}


def test_a_name_picks_a_loaded_pool():
    pools = load_pools({"pools": [{"name": "a"}, {"name": "b"}]})
    assert (pools["b"], pools[:1], pools) == (
        pools[1],
        [NodePool("a")],
        [NodePool("a"), NodePool("b")],
    )
    with pytest.raises(TolerationsError, match=r'no pool "c". The pools are "a", "b"'):
        pools["c"]


def test_a_pool_is_an_item():
    assert Preset("mine", POOL, [POOL]) == POOL.tolerations
