"""The public interface. A release may add to tests/data/interface.txt, but never take from it."""

import dataclasses
import enum
import inspect
import pkgutil
import typing

from support import DATA

import cdk8s_tolerations
from cdk8s_tolerations import presets
from cdk8s_tolerations._check.rules import RULES
from cdk8s_tolerations._cli.main import cli


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    public = [
        parameter
        for parameter in parameters
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    return inspect.Signature(
        [parameter.replace(annotation=parameter.empty) for parameter in public]
    )


def describe(name, thing):
    if inspect.isfunction(thing):
        yield f"{name}{signature(thing)}"
    elif not inspect.isclass(thing) or typing.Protocol in thing.__bases__:
        yield name
    elif issubclass(thing, enum.Enum):
        yield from (f"{name}.{member.name} = {member}" for member in thing)
    elif issubclass(thing, Exception):
        yield f"{name}, a {thing.__base__.__name__}"
    else:
        own_init = "__init__" in vars(thing) and not dataclasses.is_dataclass(thing)
        yield f"{name}{signature(thing.__init__)}" if own_init else name
        for member in sorted({*vars(thing), *inspect.get_annotations(thing)}):
            if not member.startswith("_"):
                yield from describe(f"{name}.{member}", getattr(thing, member, None))


def interface():
    for name in cdk8s_tolerations.__all__:
        yield from describe(name, getattr(cdk8s_tolerations, name))
    for name in presets.__all__:
        yield from describe(f"presets.{name}", getattr(presets, name))
    yield from (f"rule {name}: {severity}" for name, severity in RULES.items())
    for name, command in cli.commands.items():
        yield f"command {name} {' '.join(flag.opts[0] for flag in command.params)}"


def test_names_signatures_rules_and_flags():
    assert list(interface()) == (DATA / "interface.txt").read_text().splitlines()


def test_everything_else_is_private_by_name():
    for module in (cdk8s_tolerations, presets):
        assert {name for name in dir(module) if not name.startswith("_")} == set(module.__all__)
    modules = [module.name for module in pkgutil.iter_modules(cdk8s_tolerations.__path__)]
    assert [name for name in modules if not name.startswith("_")] == ["presets"]
