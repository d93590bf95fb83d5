import itertools
import re

import manual_runner
import pytest
from support import ROOT

from cdk8s_tolerations import Preset, presets
from cdk8s_tolerations._check.rules import RULES
from cdk8s_tolerations._values.normalized import NormalizedToleration
from cdk8s_tolerations._workloads.registry import bundled

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    manual_runner.run_page(page, tmp_path)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", manual_runner.BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_in(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_somewhere():
    links = [link for page in [*PAGES, ROOT / "API.md"] for link in links_in(page)]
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
        nodes = "<br>".join(f"`{text}`" for text in preset.nodes)
        return f"| [`{preset.name}`]({preset.source}) | {tolerates} | {nodes} |"

    constants = [value for value in vars(presets).values() if isinstance(value, Preset)]
    rows = list(map(row, [*constants, presets.failover(30), presets.dedicated("batch")]))
    assert re.findall(r"^\| \[.*", (DOCS / "presets.md").read_text(), re.MULTILINE) == rows


def test_the_table_of_custom_resources_is_that_of_the_code():
    def cell(names, *, is_exact):
        rows = ((name.partition("/")[2], bundled()[name]) for name in names)
        return ", ".join(kind for kind, row in rows if row.is_exact == is_exact)

    groups = itertools.groupby(sorted(bundled()), lambda name: name.partition("/")[0])
    rows = [
        f"| `{group}` | {cell(names, is_exact=True)} | {cell(names, is_exact=False)} |"
        for group, names in ((group, list(names)) for group, names in groups)
    ]
    page = (DOCS / "custom-resources.md").read_text()
    assert "|---|---|---|\n" + "\n".join(rows) + "\n" in page


def test_every_rule_has_an_example():
    marks = [marks for _, marks, _ in manual_runner.blocks(DOCS / "rules.md")]
    assert [mark["rule"] for mark in marks if "rule" in mark] == list(RULES)
