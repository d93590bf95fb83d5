"""Files as people have them."""

import copy
import datetime
import json

import pytest
import yaml
from command_support import findings, run, save
from kubernetes.client import models
from support import KINDS, exists, manifest

from cdk8s_tolerations import NodePool, TolerationsError, check, load_pools
from cdk8s_tolerations._manifests import files
from cdk8s_tolerations._manifests.files import read_file
from cdk8s_tolerations._manifests.parsed import parsed_documents

TEXT = """\
# café
---
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata: {name: one}
  spec: &spec
    tolerations: [{key: ssd, value: yes}]
- apiVersion: v1
  kind: Pod
  metadata: {name: two}
  spec: {<<: *spec}
...
---
"""


def places(path):
    return [(found["rule"], found["name"], found["line"]) for found in findings(path)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings_and_line_ends_make_no_difference(tmp_path, encoding, newline):
    path = tmp_path / "app.yaml"
    path.write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert places(path) == [("invalid-toleration", "one", 7), ("invalid-toleration", "two", 12)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lists_arrays_and_streams_have_lines_too(tmp_path, encoding):
    a, b, c, d = (json.dumps(manifest(name=name, tolerations={})) for name in "abcd")
    text = f'{a}\n{{"note": "items", "items":\t[\n{b},\n\n{c}], "kind": "List"}}\n[\n{d}]'
    (tmp_path / "app.json").write_text(text, encoding=encoding)
    assert [place[1:] for place in places(tmp_path / "app.json")] == [
        ("a", 1),
        ("b", 3),
        ("c", 5),
        ("d", 7),
    ]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((text, True) for text in ("y", "Yes", "ON", "true")),
        *((text, text) for text in ("yES", "1:30", "2020-01-01", "=", "_1", "1e400", "0x1p3")),
        *((text, 12) for text in ("014", "0o14", "0XC", "0B1100", "1_2", "12.0", "1.2e1", "+12")),
        ("08", 8),
        *((text, 0.5) for text in (".5", ".5_0")),
        ("._5", "._5"),
        ("-9223372036854775809", -(2.0**63)),
        ("~", None),
        ('"no"', "no"),
        ("!!str 1", "1"),
        ('!!int "3"', 3),
        ("{on: 1, 010: 2}", {"true": 1, "8": 2}),
        ("{<<: [{a: 1}, {a: 2, b: 2}], b: 3}", {"a": 1, "b": 3}),
        ("{a: 1, <<: {a: 2}}", {"a": 2}),
        ('{"<<": {a: 1}}', {"<<": {"a": 1}}),
    ],
)
def test_scalars_and_merges_are_read_as_kubectl_reads_them(tmp_path, text, value):
    (tmp_path / "file.yaml").write_text(f"it: {text}")
    parsed = read_file(str(tmp_path / "file.yaml"))
    assert (repr(parsed.documents), parsed.repeats) == (repr([{"it": value}]), {})


POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (POD + "  tolerations: []\n  os: {}\n  tolerations: []\n", [("repeated-key", "p", 7)]),
        (POD + "  <<: {tolerations: []}\n  tolerations: []\n", []),
        (POD + "  os: {}\n  os: {}\n", []),
        (POD + "---\ntolerations: []\ntolerations: []\n", [("repeated-key", None, 7)]),
        (
            '\n{"apiVersion": "v1", "kind": "Pod", "spec": {"tolerations": [], "tolerations": []}}',
            [("repeated-key", None, 2)],
        ),
    ],
)
def test_repeated_key(tmp_path, text, expected):
    (tmp_path / "app.yaml").write_text(text)
    assert places(tmp_path / "app.yaml") == expected


CHAIN = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.yaml", None, "No such file"),
        ("t.yaml", b"{{- if .Values.on }}\nkind: Pod\n{{- end }}\n", "unrendered Helm template"),
        ("t.yaml", b"kind: Pod\nname: {{ .Release.Name }}\n", "unrendered Helm template"),
        ("t.yaml", b"kind: Pod\nspec:\n  {{- toYaml .Values.spec }}\n", "unrendered Helm template"),
        ("b.yaml", b"\x89PNG\r\n\x1a\n\xff\xfe", "binary"),
        ("b.yaml", b"kind: Pod\n\x00\x01\x02", "binary"),
        ("l.yaml", "# café".encode("latin-1"), "UTF-8"),
        ("s.yaml", b"a: b\n c: d\n", "line 2, column 3, cannot be read as YAML"),
        ("s.yaml", b"a:\n\tb: c\n", "Line 2 is indented with a tab"),
        ("s.yaml", "a:\N{NO-BREAK SPACE}b\nc: d\n".encode(), "Line 1 has a no-break space"),
        ("s.json", b'{"a": 1\n"b": 2}', "line 2: not valid JSON"),
        ("c.json", b'// note\n{"apiVersion":"v1","kind":"Pod"}', "line 1: not valid JSON"),
        ("c.json", b'{\n  // note\n  "apiVersion": "v1", "kind": "Pod"}', "line 2: not valid JSON"),
        ("c.JSON", b'{"kind": "Pod",\n/* note */ "spec": {}}', "line 2: not valid JSON"),
        ("c.json", b'//note\n{"kind":"Pod"}', "has no comments"),
        ("c.txt", b'/* note */ {"kind":"Pod"}', "has no comments"),
        ("n.json", b"\nNot Found", "line 2: not valid JSON"),
        ("r.yaml", b"a: &a [*a]", "no complete anchor"),
        ("m.yaml", b"<<: 5", "needs a mapping"),
        ("d.yaml", b"a: " + b"[" * 10**6, "limit of 200 levels"),
        ("d.json", b"[" * 10**6, "limit of 200 levels"),
        ("c.yaml", CHAIN.encode(), "limit of 200 levels"),
        ("x.yaml", BOMB.encode(), "limit of 5,000,000 values"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_an_unreadable_file_is_named_and_the_others_are_still_checked(
    tmp_path, name, content, cause
):
    if content:
        (tmp_path / name).write_bytes(content)
    good = save(tmp_path / "good.yaml", manifest(tolerations=[exists()]))
    result = run("check", tmp_path / name, good)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"error: {tmp_path / name}: ")
    assert cause in result.stderr
    assert "blanket-toleration" in result.stdout


def test_the_size_limit(tmp_path):
    with (tmp_path / "huge.yaml").open("wb") as sparse:
        sparse.truncate(files.MAX_BYTES + 1)
    assert "size limit of 256 MiB" in run("check", tmp_path / "huge.yaml").stderr


def test_flow_style_and_quoted_braces_are_plain_yaml(tmp_path):
    document = manifest(args=["{{inputs.parameters.x}}"])
    (tmp_path / "app.yaml").write_text(yaml.safe_dump(document, default_flow_style=True))
    assert run("check", tmp_path / "app.yaml").exit_code == 0


@pytest.mark.parametrize("flow", [False, True])
def test_yaml_is_still_read_under_a_json_name(tmp_path, flow):
    document = manifest(tolerations=[exists()], args=["/*", "//x"])
    (tmp_path / "app.json").write_text(yaml.safe_dump(document, default_flow_style=flow))
    assert places(tmp_path / "app.json") == [("blanket-toleration", "web", 1)]


@pytest.mark.parametrize(
    ("api_version", "kind", "meant"),
    [
        ("apps/v1", "deployment", '"Deployment"'),
        ("apps/v1", "Daemonset", '"DaemonSet"'),
        ("apps/v1", "Deploymnet", '"Deployment"'),
        ("batch/v1", "Jobs", '"Job"'),
        ("v1", "POD", '"Pod"'),
        ("v1", " Pod ", '"Pod"'),
        ("v1", "\N{FULLWIDTH LATIN CAPITAL LETTER P}od", '"Pod"'),
        ("v1", "list", '"List"'),
        ("node.k8s.io/v1", "runtimeclass", '"RuntimeClass"'),
        ("argoproj.io/v1alpha1", "rollout", '"Rollout"'),
        ("app/v1", "Deployment", 'apiVersion "apps/v1"'),
        ("apps/v1", "CronJob", 'apiVersion "batch/v1"'),
        ("core/v1", "Pod", 'apiVersion "v1"'),
    ],
)
def test_a_misspelt_kind_is_named_and_the_rest_is_still_checked(tmp_path, api_version, kind, meant):
    misspelt = {"apiVersion": api_version, "kind": kind}
    app = save(tmp_path / "app.yaml", misspelt, manifest(tolerations=[exists()]))
    result = run("check", app)
    assert (result.exit_code, "blanket-toleration" in result.stdout) == (2, True)
    assert result.stderr == (
        f'error: {app}: line 1: "{api_version}" has no kind "{kind}". Did you mean {meant}?\n'
    )


def test_no_real_kind_is_taken_for_a_misspelt_one(tmp_path):
    names = [name for name in dir(models) if name.startswith("V1") and name[2].isupper()]
    kinds = [name[2:] for name in names if "kind" in getattr(models, name).attribute_map]
    others = [kind for kind in kinds if kind not in KINDS]
    assert {"Service", "ControllerRevision", "ReplicationControllerList"} < set(others)
    documents = [{"apiVersion": "v1", "kind": kind} for kind in others]
    documents += [{"apiVersion": "example.com/v1", "kind": kind} for kind in ("Job", "deployment")]
    result = run("check", save(tmp_path / "app.yaml", *documents))
    assert (result.exit_code, result.stderr) == (0, "")


@pytest.mark.parametrize("key", [1, 1.0, 1.5, True, None, datetime.date(2026, 1, 31)])
def test_a_key_that_is_not_text_is_read_as_the_command_reads_it(tmp_path, key):
    document = manifest(nodeSelector={key: "x"})
    pools = {"pools": [{"name": "same", "labels": {key: "x"}}, {"name": "other"}]}
    before = copy.deepcopy([document, pools])
    (parsed,) = read_file(str(save(tmp_path / "app.yaml", document))).documents
    from_file = load_pools(save(tmp_path / "pools.yaml", pools))
    assert load_pools(pools) == from_file
    assert check([document], from_file).findings == []
    (finding,) = check([document], from_file[1:]).findings
    assert [finding] == check([parsed], from_file[1:]).findings
    assert [document, pools] == before


def test_keys_are_read_in_shared_and_circular_data_too():
    shared = {1: "x"}
    settings = {"apiVersion": "v1", "kind": "Service", "spec": [shared, shared]}
    settings["spec"].append(settings)
    (copied,) = parsed_documents(settings, "")
    assert copied["spec"][:2] == [{"1": "x"}, {"1": "x"}]
    assert copied["spec"][2] is copied


def test_a_clean_document_is_not_copied():
    document = manifest()
    assert parsed_documents([document], "")[0] is document


def test_a_key_that_no_manifest_can_hold():
    with pytest.raises(TolerationsError, match=r"The key \(1, 2\) cannot stand"):
        check([manifest(nodeSelector={(1, 2): "x"})], [NodePool("general")])
