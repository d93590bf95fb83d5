"""Folders as people have them."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from command_support import findings, run, save
from support import exists, manifest

NOBODY = 65534


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add("dist/web.yaml")


def add(path):
    """A workload with one warning, which shows that its file was read."""
    save(Path(path), manifest(tolerations=[exists()]))


def files_read():
    return [finding["file"] for finding in findings()]


def test_links_are_followed():
    add("theirs/deep/agent.yaml")
    add("single.yaml")
    Path("dist/theirs").symlink_to("../theirs")
    Path("dist/one.yaml").symlink_to("../single.yaml")
    assert files_read() == ["dist/one.yaml", "dist/theirs/deep/agent.yaml", "dist/web.yaml"]


def test_loops_end_and_a_folder_goes_by_its_own_name():
    add("dist/b/c/app.yaml")
    for link, target in {"a": "b/c", "b/c/up": "../..", "here": ".", "ring": "ring"}.items():
        Path("dist", link).symlink_to(target)
    assert files_read() == ["dist/b/c/app.yaml", "dist/web.yaml"]
    assert run("check").exit_code == 0


@pytest.mark.parametrize(
    ("name", "is_named"),
    [("theirs", True), ("chart-1.2", True), ("app.yaml", True), ("README.md", False)],
)
def test_a_broken_link_is_named_if_it_may_have_held_manifests(name, is_named):
    Path("dist", name).symlink_to("gone")
    result = run("check")
    expected = f"error: dist/{name}: cannot be read: No such file or directory. Check the path.\n"
    assert (result.exit_code, result.stderr) == ((2, expected) if is_named else (0, ""))


@contextmanager
def not_as_root():
    """Root can read every folder."""
    user = os.geteuid()
    run("check")  # loads the command's modules, which another user may not be able to read
    Path().chmod(0o755)
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize(
    ("folder", "mode", "named"),
    [("dist/sub", 0, "dist/sub"), ("dist/sub", 0o444, "dist/sub/a.yaml"), ("dist", 0, "dist")],
)
def test_a_folder_that_cannot_be_read_is_named(folder, mode, named):
    add("dist/sub/a.yaml")
    Path(folder).chmod(mode)
    with not_as_root():
        result = run("check")
    Path(folder).chmod(0o700)
    assert (result.exit_code, "dist/web.yaml" in result.stdout) == (2, folder != "dist")
    assert result.stderr == (
        f"error: {named}: cannot be read: Permission denied. Check its permissions.\n"
    )


def test_what_is_no_document_is_passed_over():
    add("dist/.hidden.yaml")
    Path("dist/._web.yaml").write_bytes(b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X")
    Path("dist/.#web.yaml").symlink_to("user@host.1234")
    os.mkfifo("dist/pipe.yaml")
    Path("dist/linked-pipe.yaml").symlink_to("pipe.yaml")
    Path("dist/folder.yaml").mkdir()
    assert files_read() == ["dist/.hidden.yaml", "dist/web.yaml"]
    assert run("check").exit_code == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("values-prod.yaml", "{kind: Deployment, spec: {replicas: 1}}"),
        ("pipeline.yaml", "{kind: pipeline, spec: {stages: []}}"),
        ("sbom.json", '{"metadata": {}, "spec": "1.5"}'),
    ],
)
def test_another_tools_file_is_not_taken_for_a_broken_manifest(name, text):
    Path("dist/Chart.yaml").write_text("{apiVersion: v2, name: web}")
    Path("dist", name).write_text(text)
    result = run("check")
    assert (result.exit_code, result.stderr) == (0, "")
