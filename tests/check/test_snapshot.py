"""What an app hands to the command survives JSON, and its format has a number."""

import dataclasses
import json

import pytest
from support import DATA, eksctl, karpenter_on, node

from cdk8s_tolerations import TolerationsError, load_pools
from cdk8s_tolerations._check.run import Check
from cdk8s_tolerations._check.snapshot import FORMAT, RECORDS, AppSnapshot
from cdk8s_tolerations._nodes.pool import facts_of

FARGATE = eksctl(fargateProfiles=[{"name": "f", "selectors": [{"namespace": "a"}]}])


@pytest.mark.parametrize(
    "source",
    [
        DATA / "pools/pools.yaml",
        [FARGATE, karpenter_on("EC2NodeClass", "k"), node("n", {"a": "b"}, ["c:NoExecute"])],
    ],
)
def test_pools_come_back_as_they_were(source):
    pools = tuple(load_pools(source))
    text = AppSnapshot([], {"check": Check(pools=pools)}, {}, []).to_json()
    read = AppSnapshot.from_json(text).checks["check"].pools
    assert list(map(facts_of, read)) == list(map(facts_of, pools))


def test_another_format_is_refused():
    with pytest.raises(TolerationsError, match="another release"):
        AppSnapshot.from_json(json.dumps({"format": FORMAT + 1}))


def test_the_format_changes_with_its_fields():
    """If this fails, raise FORMAT, and write its fields in a file of that number."""

    def fields(record):
        if dataclasses.is_dataclass(record):
            return [field.name for field in dataclasses.fields(record)]
        return getattr(record, "_fields", [])

    lines = [" ".join([name, *fields(record)]) for name, record in RECORDS.items()]
    assert lines == (DATA / f"snapshot-{FORMAT}.txt").read_text().splitlines()
