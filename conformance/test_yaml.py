"""We read YAML as kubectl does. No public call shows what was read, hence the private import."""

import json
import math
from collections.abc import Callable
from pathlib import Path

import pytest
import yaml

from cdk8s_tolerations._manifests.files import read_file

from .cases import yaml_texts
from .cluster.commands import CommandError, kubectl

HEADER = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n" + "".join(
    f"{name}: &{name} {text}\n" for name, text in yaml_texts.ANCHORS.items()
)


def write_sample(folder: Path, texts: list[str]) -> Path:
    path = folder / "sample.yaml"
    path.write_text(HEADER + "values:\n" + "".join(f"- {text}\n" for text in texts))
    return path


@pytest.fixture
def read_by_kubectl(control_plane) -> Callable[[Path], list]:
    def read(path: Path) -> list:
        arguments = ("label", "--local", "--filename", path, "a=b", "--output=json")
        return json.loads(kubectl(control_plane.kubeconfig, *arguments))["values"]

    return read


def read_by_us(path: Path) -> list:
    return read_file(str(path)).documents[0]["values"]


def typed(value: object) -> tuple[str, object]:
    """With the type, since Python holds `True`, `1` and `1.0` equal and the server does not."""
    if type(value) is int and not -(2**63) <= value < 2**63:
        value = float(value)  # which is how kubectl holds it
    return "null" if value is None else type(value).__name__, value


def test_scalars(seeded, compare, read_by_kubectl, tmp_path):
    rng, comparison = seeded(), compare("YAML scalars, against kubectl")
    texts = [*yaml_texts.WORDS, *yaml_texts.NUMBER_LIKE, *yaml_texts.OTHERS]
    texts = list(dict.fromkeys([*texts, *(yaml_texts.number_like(rng) for _ in range(3000))]))
    path = write_sample(tmp_path, texts)
    for text, theirs, ours in zip(texts, read_by_kubectl(path), read_by_us(path), strict=True):
        comparison.add(text, server=typed(theirs), ours=typed(ours), side=typed(theirs)[0])
    comparison.verify(at_least=1000, sides=["null", "bool", "int", "float", "str"])


@pytest.mark.parametrize("text", yaml_texts.NOT_FINITE)
def test_numbers_that_json_cannot_hold(text, read_by_kubectl, tmp_path):
    """kubectl gives up on them, so we must not take them for valid strings."""
    path = write_sample(tmp_path, [text])
    with pytest.raises(CommandError, match="unsupported value"):
        read_by_kubectl(path)
    assert not math.isfinite(*read_by_us(path))


def test_scalars_as_keys(compare, read_by_kubectl, tmp_path):
    comparison, keys = compare("YAML keys, against kubectl"), yaml_texts.KEYS
    path = write_sample(tmp_path, [f"{key}: value" for key in keys])
    for key, theirs, ours in zip(keys, read_by_kubectl(path), read_by_us(path), strict=True):
        side = "as written" if key.strip("\"'") in theirs else "respelt"
        comparison.add(key, server=theirs, ours=ours, side=side)
    comparison.verify(at_least=len(keys), sides=["as written", "respelt"])


def test_merge_keys(seeded, compare, read_by_kubectl, tmp_path):
    rng, comparison = seeded(), compare("YAML merge keys, against kubectl")
    texts = [yaml_texts.mapping_with_merges(rng) for _ in range(300)]
    path = write_sample(tmp_path, texts)
    readings = read_by_kubectl(path), read_by_us(path), yaml.safe_load(path.read_text())["values"]
    for text, theirs, ours, usual in zip(texts, *readings, strict=True):
        side = "as PyYAML" if theirs == usual else "unlike PyYAML"
        comparison.add(text, server=theirs, ours=ours, side=side)
    comparison.verify(at_least=300, sides=["as PyYAML", "unlike PyYAML"])
