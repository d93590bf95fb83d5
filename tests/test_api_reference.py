"""API.md is what `make docs` writes, and needs no other page."""

import builtins
import collections.abc
import re
import runpy
import typing

from support import DATA, ROOT

import cdk8s_tolerations

REFERENCE = (ROOT / "API.md").read_text("utf-8")


def test_it_is_not_stale():
    assert runpy.run_path(str(ROOT / "scripts/write_api.py"))["reference"]() == REFERENCE, (
        "make docs"
    )


def test_it_has_every_public_name_and_member_and_nothing_private():
    lines = (DATA / "interface.txt").read_text().splitlines()
    names = {re.match(r"[\w.]+", line)[0] for line in lines} - {"rule", "command"}
    listed = set(re.findall(r"(?m)^#+ `(.*)`", REFERENCE))
    fields = set(re.findall(r"(?m)^- \*\*(\w+)\*\*", REFERENCE))
    assert [name for name in names - listed if name.rpartition(".")[2] not in fields] == []
    assert re.findall(r"(?<![\w*])_[A-Za-z]\w*", REFERENCE) == []


def test_each_type_in_a_signature_is_explained_and_can_be_imported():
    signatures = re.sub(
        r"\"[^\"]*\"|'[^']*'", "", "".join(re.findall(r"(?s)```python(.*?)```", REFERENCE))
    )
    named = set(re.findall(r"(?<![\w.])[A-Z][a-z]\w+", signatures))
    of_others = {*dir(builtins), *dir(typing), *dir(collections.abc), "Enum", "Construct"}
    assert named - of_others - set(cdk8s_tolerations.__all__) == {"Builder"}
