"""The short cuts for many Gt and Lt values, against a plain scan."""

from hypothesis import given
from hypothesis import strategies as st

from cdk8s_tolerations import Taint
from cdk8s_tolerations._nodes.node import Node
from cdk8s_tolerations._placement.indexes import TaintIndex
from cdk8s_tolerations._values.normalized import CoverIndex, NormalizedToleration
from cdk8s_tolerations._values.requirement import Requirement, allowed_values

NUMBERS = st.integers(0, 4).map(str)
EFFECTS = ["NoSchedule", "NoExecute"]
TOLERATIONS = st.lists(
    st.builds(
        lambda operator, value, effect: NormalizedToleration(
            "rank", operator, "" if operator == "Exists" else value, effect
        ),
        st.sampled_from(["Gt", "Lt", "Gt", "Lt", "Equal", "Exists"]),
        NUMBERS,
        st.sampled_from(["", *EFFECTS]),
    )
)


@given(TOLERATIONS)
def test_the_first_toleration_that_covers_another(tolerations):
    index = CoverIndex()
    for position, toleration in enumerate(tolerations):
        earlier = ((one, at) for at, one in enumerate(tolerations[:position]))
        expected = next((pair for pair in earlier if pair[0].covers(toleration)), None)
        assert index.first_covering(toleration) == expected
        index.add(toleration, position)


@given(TOLERATIONS, st.lists(st.tuples(NUMBERS | st.just("x"), st.sampled_from(EFFECTS))))
def test_the_taints_that_tolerations_match(tolerations, pairs):
    taints = [Taint(key="rank", value=value, effect=effect) for value, effect in pairs]
    index = TaintIndex([Node("n", {}, [taint]) for taint in taints])
    expected = {taint for taint in taints if any(one.tolerates(taint) for one in tolerations)}
    assert {index.taints[number] for number in index.tolerated(tolerations)} == expected
    for toleration in tolerations:
        assert index.is_matched_by(toleration) == any(map(toleration.tolerates, taints))


@given(st.lists(st.tuples(st.sampled_from(["Gt", "Lt", "NotIn"]), NUMBERS | st.just("x"))))
def test_the_values_that_requirements_allow(pairs):
    requirements = [Requirement("rank", operator, (value,)) for operator, value in pairs]
    values = {None, "x", *map(str, range(-1, 6))}
    expected = {value for value in values if all(one.allows(value) for one in requirements)}
    assert allowed_values(requirements, values) == expected
