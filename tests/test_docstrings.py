"""The editor's manual: each public name says what it is and takes, and its examples run."""

import ast
import dataclasses
import doctest
import enum
import functools
import inspect
import itertools
import re
import typing

import pytest
from support import ROOT

import cdk8s_tolerations
from cdk8s_tolerations import Preset, presets

PUBLIC = {name: getattr(cdk8s_tolerations, name) for name in cdk8s_tolerations.__all__}
WITH_EXAMPLES = {
    "NodePool",
    "PlacementCheck",
    "Preset",
    "Scheduling",
    "Taint",
    "Toleration",
    "Toleration.builder",
    "TolerationScope",
    "check",
    "eviction_delay",
    "load_pools",
}


@functools.cache
def variable_docstrings(path):
    """The strings that follow assignments. An editor shows them, and Python forgets them."""
    bodies = [node.body for node in ast.walk(ast.parse(path.read_text())) if has_variables(node)]
    return {
        ast.unparse(getattr(variable, "target", None) or variable.targets[0]): text.value.value
        for body in bodies
        for variable, text in itertools.pairwise(body)
        if isinstance(variable, ast.Assign | ast.AnnAssign)
        and isinstance(text, ast.Expr)
        and isinstance(text.value, ast.Constant)
    }


def has_variables(node):
    return isinstance(node, ast.Module | ast.ClassDef)


def arguments_of(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def manual(name, thing):
    """The name, docstring and arguments of `thing` and of each of its public members."""
    if inspect.isfunction(thing):
        yield name, thing.__doc__, arguments_of(thing)
    elif inspect.isclass(thing):
        yield from class_manual(name, thing)
    elif inspect.ismodule(thing):
        yield name, thing.__doc__, []
        for member in thing.__all__:
            yield from manual(f"{name}.{member}", getattr(thing, member))
    else:
        sources = (ROOT / "src").rglob("*.py")
        texts = (variable_docstrings(path).get(name.rpartition(".")[2]) for path in sources)
        yield name, next(filter(None, texts), None), []


def class_manual(name, cls):
    if typing.Protocol in cls.__bases__:  # its members are another library's
        yield name, cls.__doc__, []
        return
    is_made_by_users = "__init__" in vars(cls) and not dataclasses.is_dataclass(cls)
    is_generated = (cls.__doc__ or "").startswith(f"{cls.__name__}(")  # as by a dataclass
    arguments = arguments_of(cls.__init__) if is_made_by_users else []
    yield name, None if is_generated else cls.__doc__, arguments
    members = cls.__members__ if issubclass(cls, enum.Enum) else vars(cls)
    for member in sorted({*members, *inspect.get_annotations(cls)}):
        thing = getattr(cls, member, None)
        if member.startswith("_"):
            continue
        if inspect.isfunction(thing) or inspect.isclass(thing):
            yield from manual(f"{name}.{member}", thing)
        elif isinstance(thing, property | functools.cached_property):
            yield f"{name}.{member}", thing.__doc__, []
        else:
            own = variable_docstrings(ROOT / inspect.getfile(cls)).get(member)
            yield f"{name}.{member}", own or (names(cls.__doc__, member) and cls.__doc__), []


def names(docstring, argument):
    """On a line of its own, or in backticks."""
    return re.search(rf"^ *\**{argument}: \S|`\**{argument}[`=]", docstring or "", re.MULTILINE)


MANUAL = [page for name, thing in PUBLIC.items() for page in manual(name, thing)]
EXAMPLES = {name: docstring for name, docstring, _ in MANUAL if ">>>" in (docstring or "")}


def test_every_public_name_has_a_docstring():
    assert [name for name, docstring, _ in MANUAL if not docstring] == []


def test_every_docstring_names_its_arguments():
    unnamed = [
        f"{name}({argument})"
        for name, docstring, arguments in MANUAL
        for argument in arguments
        if not names(docstring, argument)
    ]
    assert unnamed == []


def test_an_editor_shows_each_presets_own_description():
    docstrings = {name: docstring for name, docstring, _ in MANUAL}
    for name, preset in vars(presets).items():
        if isinstance(preset, Preset):
            assert " ".join(docstrings[f"presets.{name}"].split()) == preset.description


def test_the_main_names_have_examples():
    assert WITH_EXAMPLES - EXAMPLES.keys() == set()


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(EXAMPLES[name], dict(PUBLIC), name, None, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.DocTestRunner(verbose=False, optionflags=flags).run(example).failed == 0
