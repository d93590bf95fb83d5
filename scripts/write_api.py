"""Writes API.md from the docstrings and types. `make docs` runs this."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import griffe
from griffe2md import ConfigDict, render_object_docs

from cdk8s_tolerations import presets

ROOT = Path(__file__).parent.parent
HEAD = """\
# API reference

Every name here is imported from `cdk8s_tolerations`, and is already imported in the examples.
`make docs` writes this page from the source. [The manual](README.md#the-manual) has the guides.
"""
GROUPS = {
    "Values": "Toleration Taint Preset TaintEffect TolerationOperator eviction_delay presets",
    "Constructs": "Scheduling TolerationScope SchedulingPolicy PlacementCheck",
    "Pools": "NodePool load_pools Pools",
    "The check": "check Report Finding NotJudged",
    "Errors": "TolerationsError SchedulingWarning",
}
CONFIG: ConfigDict = {
    "heading_level": 3,
    "members_order": "source",
    "inherited_members": False,
    "show_if_no_docstring": False,
    "show_signature_annotations": True,
    "summary": False,
}
PUBLIC_BASES = {"FrozenDict[": "dict[str, ", "FrozenList": "list", "_WireEnum": "str, Enum"}
WIDTH = 100


def section(thing: griffe.Alias) -> str:
    text = render_object_docs(thing, CONFIG, format_md=False)
    text = re.sub(r"\[([^][]+)\]\(#[^)]*\)", r"\1", text)  # these lead to private modules
    text = re.sub(r"cdk8s_tolerations\.(_\w+\.\w+\.)?", "", text)
    text = re.sub(r"(?s)\*\*Parameters:.*?(?=\n#|$)", lambda part: without_types(part[0]), text)
    text = re.sub(r"(?m)^Bases: <code>ReadOnly</code>$", "", text)
    for private, public in PUBLIC_BASES.items():
        text = text.replace(private, public)
    text = re.sub(r"\b_(Preset|Toleration|DurationLike)\b", r"\1", text)
    text = re.sub(r"(?s)<details[^>]*>\s*<summary>Example</summary>(.*?)</details>", r"\1", text)
    text = re.sub(r"(?s)```python\n(.*?)\n```", lambda block: formatted(block[1]), text)
    return re.sub(r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", text)


def without_types(parameters: str) -> str:
    """The signature has them."""
    return re.sub(r"(?m)^- \*\*(\S+)\*\* \(<code>.*?</code>\)", r"- `\1`", parameters)


def formatted(code: str) -> str:
    """A long signature gets a line for each argument."""
    if len(code) > WIDTH and (call := re.fullmatch(r"(\w+\()(.*)(\) -> .*)", code)):
        arguments = re.split(r", (?=\*|\w+: )", call[2])
        code = "\n".join([call[1], *(f"    {one}," for one in arguments), call[3]])
    return f"```python\n{code}\n```"


def without_internals(thing: griffe.Alias) -> griffe.Alias:
    """Users make no dataclass of ours, and a preset shows its value rather than how it is made."""
    if "dataclass" in thing.labels or thing.name == "Scheduling":
        thing.final_target.members.pop("__init__")
    for name, member in thing.members.items() if thing.is_module else ():
        if name in presets.__all__ and isinstance(member, griffe.Attribute):
            member.annotation, member.value = "Preset", json.dumps(getattr(presets, name), indent=2)
    return thing


def parts() -> Iterator[str]:
    package = griffe.load(
        "cdk8s_tolerations", search_paths=[ROOT / "src"], docstring_parser="google"
    )
    groups = {title: names.split() for title, names in GROUPS.items()}
    grouped = {name for names in groups.values() for name in names}
    groups["Types"] = [str(name) for name in package.exports or () if name not in grouped]
    yield HEAD
    for title, names in groups.items():
        yield f"- {title}: " + ", ".join(f"[`{name}`](#{name.lower()})" for name in names)
    for title, names in groups.items():
        yield f"\n## {title}\n"
        yield from (section(without_internals(package[name])) for name in names)


def reference() -> str:
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m) +$", "", "\n".join(parts()))).strip() + "\n"


if __name__ == "__main__":
    (ROOT / "API.md").write_text(reference(), "utf-8")
