import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import manual_runner
import pytest
from support import ROOT

from cdk8s_tolerations import Preset, presets
from cdk8s_tolerations._check.rules import RULES
from cdk8s_tolerations._values.normalized import NormalizedToleration
from cdk8s_tolerations._workloads.custom_resources import CUSTOM_RESOURCES

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


def succeeds(arguments, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "COLUMNS": "80"}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "SchedulingWarning" not in done.stderr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    succeeds([manual_runner.__file__, page], tmp_path)


def test_the_readme_and_the_examples_pass_mypy(tmp_path):
    code = [text for language, _, text in manual_runner.blocks(PAGES[0]) if language == "python"]
    (tmp_path / "readme.py").write_text("".join(code))
    succeeds(["-m", "mypy", "--strict", "readme.py", ROOT / "examples/shop/main.py"], tmp_path)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", manual_runner.BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_in(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_somewhere():
    links = [link for page in PAGES for link in links_in(page)]
    assert [target for target, _ in links if not target.exists()] == []
    to_headings = [(target, anchor) for target, anchor in links if anchor]
    assert to_headings
    assert [
        (target, anchor) for target, anchor in to_headings if anchor not in anchors(target)
    ] == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) - {target for target, _ in links_in(readme)} == set()


def test_the_files_that_the_page_on_development_names_exist():
    names = re.findall(r"`([\w./]+(?:/|\.py|\.js|\.txt))`", (DOCS / "development.md").read_text())
    assert names
    folders = (ROOT, ROOT / "src/cdk8s_tolerations")
    assert [name for name in names if not any((at / name).exists() for at in folders)] == []


def test_the_table_of_presets_is_that_of_the_code():
    def row(preset):
        tolerates = "<br>".join(f"`{NormalizedToleration.of(one)}`" for one in preset)
        return f"| [`{preset.name}`]({preset.source}) | {tolerates} | {preset.description} |"

    constants = [value for value in vars(presets).values() if isinstance(value, Preset)]
    rows = list(map(row, [*constants, presets.failover(30), presets.dedicated("batch")]))
    assert re.findall(r"^\| \[.*", (DOCS / "presets.md").read_text(), re.MULTILINE) == rows


def test_the_table_of_custom_resources_is_that_of_the_code():
    def cell(names, *, is_exact):
        rows = ((name.partition("/")[2], CUSTOM_RESOURCES[name]) for name in names)
        return ", ".join(kind + "†" * row.is_new for kind, row in rows if row.is_exact == is_exact)

    groups = itertools.groupby(sorted(CUSTOM_RESOURCES), lambda name: name.partition("/")[0])
    rows = [
        f"| `{group}` | {cell(names, is_exact=True)} | {cell(names, is_exact=False)} |"
        for group, names in ((group, list(names)) for group, names in groups)
    ]
    page = (DOCS / "custom-resources.md").read_text()
    assert "|---|---|---|\n" + "\n".join(rows) + "\n\n" in page


def test_every_rule_has_an_example():
    marks = [marks for _, marks, _ in manual_runner.blocks(DOCS / "rules.md")]
    assert [mark["rule"] for mark in marks if "rule" in mark] == list(RULES)
