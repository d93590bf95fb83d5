import copy
import pickle

import pytest
from support import karpenter_pool, node

from cdk8s_tolerations import NodePool, Preset, Taint, Toleration, TolerationsError, load_pools


def test_arguments_read_back_and_the_selector_defaults_to_the_labels():
    taints = ["b=1:NO_SCHEDULE", Taint(key="a", effect="NoExecute")]
    pool = NodePool("db", taints=taints, labels={"pool": "db"})
    assert pool.taints == [Taint.parse("b=1:NoSchedule"), Taint.parse("a:NoExecute")]
    assert pool.labels == pool.selector == {"pool": "db"}
    assert type(pool.tolerations) is Preset
    assert pool.tolerations == [Toleration.parse("b=1:NoSchedule"), Toleration.parse("a:NoExecute")]
    assert eval(repr(pool)) == pool


def test_the_optional_fields_read_back():
    fields = {
        "platform": "eks",
        "requirements": [{"key": "zone", "operator": "In", "values": ["a", "b"]}],
        "allocatable": {"cpu": "8", "nvidia.com/gpu": 4},
        "max_nodes": 0,
    }
    pool = NodePool("p", **fields)
    assert {name: getattr(pool, name) for name in fields} == fields
    assert eval(repr(pool)) == pool == load_pools({"pools": [{"name": "p", **fields}]})[0]


def test_a_pool_does_not_follow_later_changes_to_its_arguments():
    labels = {"pool": "db"}
    pool = NodePool("db", labels=labels)
    labels["pool"] = "web"
    assert pool.selector == {"pool": "db"}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"taints": ["a=b"]}, "no effect"),
        ({"taints": [5]}, "not a taint"),
        ({"labels": {"ssd": True}}, r'labels\["ssd"\]=True is not a string'),
        ({"labels": ["a=b"]}, "not a mapping"),
        ({"selector": {"a b": "c"}}, "not a valid key"),
        ({"platform": "EKS"}, 'Did you mean "eks"'),
        ({"requirements": [{"key": "a", "operator": "In"}]}, "Give at least one"),
        ({"requirements": [{"key": "a", "operator": "In", "value": "b"}]}, 'mean "values"'),
        ({"requirements": [{"key": "a", "operator": "In", "values": "b"}]}, "Give a list"),
        (
            {"requirements": [{"key": "a", "operator": "DoesNotExist"}], "labels": {"a": "b"}},
            "agree",
        ),
        ({"allocatable": {"memory": "8GB"}}, "not a quantity"),
        ({"max_nodes": "3"}, "not a count"),
        ({"labels": {"a": "b"}, "selector": {"a": "c"}}, "Make them agree"),
    ],
)
def test_bad_input_names_the_pool(keywords, message):
    with pytest.raises(TolerationsError, match=f'^pool "db": .*{message}'):
        NodePool("db", **keywords)


def test_repr_and_equality_show_all_that_decides_a_verdict():
    narrow, wide = (
        load_pools(karpenter_pool("p", ("x.io/t", "In", *values)))[0] for values in ("a", "ab")
    )
    ready, cordoned = (load_pools(node("n", unschedulable=flag))[0] for flag in (False, True))
    for one, other in ((narrow, wide), (ready, cordoned)):
        assert (one.taints, one.labels) == (other.taints, other.labels)
        assert one != other
        assert repr(one) != repr(other)
        assert copy.deepcopy(one) == pickle.loads(pickle.dumps(one)) == one
