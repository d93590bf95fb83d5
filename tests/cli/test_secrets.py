"""Output goes into pull requests and logs, so it holds only names and scheduling fields."""

import json
import random
import traceback

import pytest
import yaml
from command_support import POOLS, run, save
from support import eksctl, exists, karpenter_on, manifest, node

from cdk8s_tolerations import TolerationsError, check, load_pools

SECRET = "hunter2"


@pytest.mark.parametrize(
    "text", [f"password: @{SECRET}", f"password: *{SECRET}", f"a: {SECRET}: b", SECRET]
)
@pytest.mark.parametrize("flag", [None, "--nodes", "--custom-resources"])
def test_a_file_that_cannot_be_read_is_not_quoted(tmp_path, text, flag):
    (tmp_path / "bad.yaml").write_text(text)
    save(tmp_path / "good.yaml", {"apiVersion": "v1", "kind": "Namespace"})
    before = [tmp_path / "good.yaml", flag] if flag else []
    result = run("check", *before, tmp_path / "bad.yaml")
    assert "bad.yaml" in result.stderr
    assert SECRET not in result.stdout + result.stderr


@pytest.mark.parametrize(
    "values",
    [
        "password: SECRET\n{{- if .gpu }}\nnodeSelector: {pool: gpu}\n{{- end }}",
        "script: |\n  TOKEN=SECRET\n  echo .spec.nodeName x: y: z",
        "args: [{name: stickyAffinityKey, value: SECRET}]",
        "patch: [{op: add, path: /data/stickyAffinityKey, value: SECRET}]",
    ],
)
def test_diff_shows_no_value_that_only_stands_near_a_scheduling_field(tmp_path, values):
    for state in ("old", "new"):
        helm = {"values": values.replace("SECRET", f"{SECRET}-{state}")}
        kind = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}
        spec = {"source": {"chart": "db", "helm": helm}}
        save(tmp_path / f"{state}.yaml", {**kind, "metadata": {"name": "db"}, "spec": spec})
    save(tmp_path / "pools.yaml", POOLS)
    old, new, pools = (tmp_path / f"{name}.yaml" for name in ("old", "new", "pools"))
    result = run("diff", new, "--base", old, "--nodes", pools)
    assert result.exit_code == 0
    assert SECRET not in result.stdout + result.stderr


def named(api_version, kind, **fields):
    metadata = {"name": "x", "annotations": {"note": SECRET}}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def manifests(pool):
    """`SECRET` is in each value that is no name and no scheduling field."""
    placed = {"nodeSelector": {"pool": pool}, "tolerations": [exists(pool)]}
    env = [{"name": "TOKEN", "value": SECRET + pool}]
    pod = placed | {"containers": [{"name": "app", "image": SECRET, "env": env, "args": [SECRET]}]}
    values = placed | {"password": SECRET + pool}
    text = yaml.safe_dump(values)
    helm = {"values": text, "parameters": env}
    patch = [{"op": "add", "path": "/data/token", "value": SECRET + pool}]
    return [
        manifest(metadata={"annotations": {"note": SECRET}}, **pod),
        manifest("CronJob", **pod),
        named("v1", "Secret", stringData={"values": text, "nodeName": SECRET + pool}),
        named("v1", "ConfigMap", data={"values": text, "template": "{{ a }}: [\n" + text}),
        named("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec={"values": values}),
        named("argoproj.io/v1alpha1", "Application", spec={"source": {"helm": helm}}),
        named("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec={"patches": patch}),
        named("ray.io/v1", "RayCluster", spec={"headGroupSpec": {"template": {"spec": pod}}}),
        named("example.com/v1", "Widget", spec=pod | {"token": SECRET + pool}),
        named("kyverno.io/v1", "ClusterPolicy", spec={"rules": [{"mutate": {"patch": values}}]}),
    ]


def pool_files(pool):
    group = {"name": pool, "tags": {"a": SECRET}, "preBootstrapCommands": [SECRET + pool]}
    planned = {"node_group_name": "planned", "cluster_name": "prod", "tags": {"a": SECRET}}
    resources = [
        {"address": "aws_eks_node_group.a", "type": "aws_eks_node_group", "values": planned},
        {"address": "aws_db_instance.a", "type": "aws_db_instance", "values": {"key": SECRET}},
    ]
    module = {"root_module": {"resources": [one | {"mode": "managed"} for one in resources]}}
    return [
        eksctl(managedNodeGroups=[group | {"overrideBootstrapCommand": SECRET}], iam={"a": SECRET}),
        karpenter_on("EC2NodeClass", "k"),
        named("karpenter.k8s.aws/v1", "EC2NodeClass", spec={"userData": SECRET + pool}),
        node("n1", {"pool": "db"}, providerID=SECRET) | {"status": {"images": [SECRET]}},
        {"format_version": "1.0", "variables": {"a": {"value": SECRET}}, "values": module},
    ]


# What stands under these is a name or a scheduling field, whatever it is.
SHOWN = {"name", "node_group_name", "cluster_name", "address", "type", "kind", "apiVersion"}
SHOWN |= {"labels", "nodeSelector", "tolerations", "taints", "requirements", "region"}


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if key not in SHOWN:
            yield value, key
            if isinstance(inner, dict | list):
                yield from places(inner)


def broken(document, chance):
    """As text, with a value of the wrong type or a slip of the keyboard."""
    document = json.loads(json.dumps(document))
    if chance.random() < 0.6:
        holder, key = chance.choice(list(places(document)))
        holder[key] = chance.choice([SECRET, [SECRET], {"token": SECRET}, [{"token": SECRET}]])
        return yaml.safe_dump(document)
    text = chance.choice([yaml.safe_dump, json.dumps])(document)
    at = chance.choice([at for at in range(len(text)) if text.startswith(SECRET, at)] or [0])
    slip = chance.choice(
        ["*", "@", "!", "!!int ", "!!", "&a *", '"', "[", "{{ ", "\t", "a: ", "\x01"]
    )
    return text[:at] + slip + text[at:]


def all_that_is_printed(folder):
    new = [folder / "new", "--nodes", folder / "new-pools"]
    old = ["--base", folder / "old", "--base-nodes", folder / "old-pools"]
    for output in ("text", "json", "markdown", "github"):
        commands = [["check", *new], ["diff", *new, *old]]
        for command in commands + [["explain", *new]] * (output in ("text", "json")):
            result = run(*command, "--format", output)
            yield result.stdout + result.stderr
    for file in [*(folder / "new").iterdir(), *(folder / "new-pools").iterdir()]:
        for call in (load_pools, lambda path: check(path, load_pools(folder / "old-pools"))):
            try:
                yield str(call(file))
            except TolerationsError:
                yield traceback.format_exc()


@pytest.mark.parametrize("seed", range(40))
def test_a_value_that_is_no_name_and_no_scheduling_field_is_printed_nowhere(tmp_path, seed):
    chance = random.Random(seed)
    for state, pool in {"old": "general", "new": "db"}.items():
        for folder, documents in {state: manifests, f"{state}-pools": pool_files}.items():
            for number, document in enumerate(documents(pool)):
                file = save(tmp_path / folder / f"{number}.yaml", document)
                if seed and state == "new" and chance.random() < 0.25:
                    file.write_text(broken(document, chance))
    printed = "\n".join(all_that_is_printed(tmp_path))
    assert "Deployment web" in printed or seed
    assert [line for line in printed.splitlines() if SECRET in line] == []
