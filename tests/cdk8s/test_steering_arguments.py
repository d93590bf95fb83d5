import cdk8s
import pytest

from cdk8s_tolerations import NodePool, Scheduling, Taint, Toleration, TolerationsError

GPU = NodePool("gpu", labels={"pool": "gpu"})


@pytest.mark.parametrize("verb", ["attract", "avoid"])
@pytest.mark.parametrize(
    "node",
    [
        Taint.of("spot:NoSchedule"),
        Toleration.exists("spot"),
        {"key": "zone", "operator": "In", "values": ["a"]},
        "spot=true:NoSchedule",
    ],
)
def test_a_taint_or_a_requirement_is_not_taken_for_labels(verb, node):
    with pytest.raises(TolerationsError, match="label"):
        getattr(Scheduling.of(cdk8s.Testing.chart()), verb)(node)


@pytest.mark.parametrize("word", ["zones", "Zone", "host", "hostnames"])
def test_a_misspelt_topology_is_not_taken_for_a_label(word):
    with pytest.raises(TolerationsError, match="zone, hostname, region"):
        Scheduling.of(cdk8s.Testing.chart()).spread(word)


@pytest.mark.parametrize("verb", ["pin", "attract"])
def test_text_does_not_turn_an_override_on(verb):
    with pytest.raises(TolerationsError, match="True or False"):
        getattr(Scheduling.of(cdk8s.Testing.chart()), verb)(GPU, override="false")
