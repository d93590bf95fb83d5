"""Terraform's files hold secrets. Whatever is done with one, none of them shows."""

import copy
import json
import subprocess
import sys
import traceback
import warnings
import zipfile

import pytest
from support import manifest
from terraform_support import Sensitive, aks_pool, gke_pool, node_group, plan, state

from cdk8s_tolerations import TolerationsError, load_pools

PASSWORD = "hunter2"
DATABASE = {"aws_db_instance.a": {"password": PASSWORD, "tags": {PASSWORD: PASSWORD}}}
POOLS = {
    "aws_eks_node_group.a": node_group("a", tags={"token": PASSWORD}),
    "aws_eks_fargate_profile.a": {"fargate_profile_name": "f", "selector": [{"namespace": "n"}]},
    "google_container_cluster.a": {"name": "c", "node_pool": [gke_pool("b")], "key": PASSWORD},
    "google_container_node_pool.a": gke_pool("c", {"metadata": {"key": PASSWORD}}),
    "azurerm_kubernetes_cluster.a": {"default_node_pool": [aks_pool("d")], "kube_config": PASSWORD},
}
PLAN = plan(DATABASE | POOLS) | {"variables": {"password": {"value": PASSWORD}}}
RAW_STATE = {"version": 4, "terraform_version": "1.11.5", "resources": [{"password": PASSWORD}]}
SOURCE = f'resource "aws_db_instance" "a" {{\n  password: {PASSWORD}: "{PASSWORD}"\n}}\n'
COMMAND = "terraform show -json"


def outcome(source):
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "The pools are of the clusters")
            pools = load_pools(source)
        return repr([pools, *(str(one.message) for one in caught)])
    except TolerationsError as error:
        return "".join(traceback.format_exception(error))


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", ["plan.json", "plan"])
def test_a_file_that_is_cut_or_has_other_text_in_it(name, indent, tmp_path):
    text, path = json.dumps(PLAN, indent=indent), tmp_path / name
    for cut in range(1, len(text), 53):
        head, tail = text[:cut], text[cut:]
        for damaged in (head, tail, f"{head}\n::debug::x\n{tail}", f"Running: tofu {head}"):
            path.write_text(damaged)
            assert PASSWORD not in outcome(path), damaged


def reshaped(document):
    for key in range(len(document)) if isinstance(document, list) else list(document):
        inner = reshaped(document[key]) if isinstance(document[key], list | dict) else ()
        for part in (None, True, "x", [document[key]], {"x": document[key]}, *inner):
            variant = copy.copy(document)
            variant[key] = part
            yield variant


def test_a_document_of_the_wrong_shape_gives_no_secret_and_no_other_error():
    outcomes = {outcome(document) for document in reshaped(PLAN)}
    assert len(outcomes) > 20
    assert [each for each in outcomes if PASSWORD in each] == []


@pytest.mark.parametrize(
    "resources",
    [
        {"aws_eks_node_group.a": node_group(Sensitive(PASSWORD))},
        {
            "aws_eks_node_group.a": node_group(
                f"{PASSWORD}-1", node_group_name_prefix=Sensitive(PASSWORD)
            )
        },
        {
            "aws_eks_node_group.a": node_group("a", cluster_name=Sensitive(PASSWORD)),
            "aws_eks_node_group.b": node_group("b"),
            "aws_eks_node_group.c": node_group("c", cluster_name="lab"),
        },
        {"aws_eks_node_group.a": node_group("a", labels={"key": Sensitive(PASSWORD)})},
        {"aws_eks_node_group.a": node_group("a", labels=Sensitive({PASSWORD: PASSWORD}))},
        {"aws_eks_node_group.a": node_group("a", instance_types=Sensitive([PASSWORD]))},
        {"aws_eks_node_group.a": node_group("a", taint=[{"key": Sensitive(PASSWORD)}])},
        {"aws_eks_fargate_profile.a": {"selector": [{"namespace": Sensitive(PASSWORD)}]}},
        {
            "google_container_node_pool.a": {
                "name": "a",
                "node_config": Sensitive([{"labels": {"a": PASSWORD}}]),
            }
        },
        {
            "google_container_node_pool.a": gke_pool(Sensitive(PASSWORD)),
            "google_container_cluster.a": {"name": "shop", "node_pool": [gke_pool(PASSWORD)]},
        },
        {"azurerm_kubernetes_cluster_node_pool.a": aks_pool(Sensitive(PASSWORD))},
    ],
)
@pytest.mark.parametrize("shown", [plan, state])
def test_a_field_of_a_pool_that_is_marked_as_sensitive(shown, resources):
    assert PASSWORD in json.dumps(shown(resources))
    assert PASSWORD not in outcome(shown(resources))


def binary_plan(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("tfplan", PASSWORD)


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("tfplan", binary_plan, COMMAND),
        ("plan.json", binary_plan, COMMAND),
        ("main.tf", SOURCE, COMMAND),
        ("shown-without-json", f"# aws_db_instance.a:\n  + {SOURCE}", COMMAND),
        ("prod.tfvars", f'password = "{PASSWORD}"\n[', COMMAND),
        ("terraform.tfstate", json.dumps(RAW_STATE), COMMAND),
        ("main.tf.json", json.dumps({"resource": DATABASE}), COMMAND),
        ("cut.json", json.dumps(PLAN)[:-9], "cut short"),
        ("no-pools.json", json.dumps(plan(DATABASE) | {PASSWORD: 1}), "that has the node pools"),
        ("empty-state.json", '{"format_version":"1.0"}', "that has the node pools"),
        ("twice.json", f'{{"format_version":"1","x":{{"{PASSWORD}":1,"{PASSWORD}":2}}}}', "twice"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_the_wrong_file_gets_advice(name, content, advice, tmp_path):
    path = tmp_path / name
    content(path) if callable(content) else path.write_text(content)
    message = outcome(path)
    assert f"{path}: " in message
    assert advice in message
    assert PASSWORD not in message


def test_the_command_shows_none_whichever_way_the_files_are_passed(tmp_path):
    faulty = manifest(tolerations=[{"key": f"{PASSWORD}!"}])
    shown = plan(POOLS | DATABASE | {"kubernetes_manifest.a": {"manifest": faulty}})
    (tmp_path / "plan.json").write_text(json.dumps(shown))
    (tmp_path / "cut").write_text(json.dumps(DATABASE | RAW_STATE, indent=1)[:-9])
    (tmp_path / "main.tf").write_text(SOURCE)
    (tmp_path / "web.json").write_text(json.dumps(manifest(nodeSelector={"team": "ml"})))
    for verb in ("check", "explain"):
        files = ["web.json", "plan.json", "cut", "main.tf", "--nodes", "plan.json"]
        command = [sys.executable, "-m", "cdk8s_tolerations", verb, *files]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert "web" in done.stdout
        assert PASSWORD not in done.stdout + done.stderr


def test_a_manifest_that_carries_terraforms_text_is_still_read(tmp_path):
    path = tmp_path / "pools.yaml"
    path.write_text(
        "apiVersion: v1\nkind: ConfigMap\ndata:\n  main.tf: |\n"
        '    resource "a" "b" {}\n    {"terraform_version": "1"}\n---\npools: [{name: a}]\n'
    )
    assert [pool.name for pool in load_pools(path)] == ["a"]
