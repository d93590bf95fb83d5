"""The commands and their flags."""

import gc
import io
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NoReturn, TypeVar

import click

from .._check.report import error_count, named, workloads_of
from .._check.rules import RULES
from .._diff.comparison import compare
from .._values.errors import TolerationsError
from . import catalog, changes, formats
from .inputs import Inputs, Paths
from .sources import (
    States,
    base_of_app,
    paired_states,
    read_source,
    states_of,
    with_its_own_pools,
    with_taints,
)
from .terminal import Line, console, plain, print_lines, with_overflow_noted

_Command = TypeVar("_Command", bound=Callable[..., None])


def _repeatable(flag: str, metavar: str, text: str, **more: Any) -> Callable[[_Command], _Command]:
    return click.option(flag, multiple=True, metavar=metavar, help=f"{text} Repeatable.", **more)


_APP = (
    "A cdk8s app to run in place of PATH: its folder, its cdk8s.yaml or its program. "
    "Its PlacementChecks give the pools and the rest."
)
_CUSTOM_RESOURCES = "Where more kinds keep their pods, as for add_custom_resources."
_NODES = (
    "A file or folder of node pools: a pools file, kubectl get nodes, Karpenter, eksctl, "
    "kOps, terraform show -json, or what aws, gcloud or az print."
)
_TAINT = "What if a new pool had this taint? A trailing - removes one."
_RESERVE = "Keep a pool for the pods of these namespaces."


def _format(*more: str) -> Callable[[_Command], _Command]:
    kind = click.Choice(["text", "json", *more])
    return click.option(
        "--format", "output", type=kind, default="text", show_default=True, help="How to print."
    )


def _with(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


_reading = _with(
    click.argument("paths", nargs=-1, metavar="[PATH]..."),
    click.option("--app", metavar="APP", help=_APP),
    _repeatable("--nodes", "FILE", _NODES),
    click.option(
        "--extended-resource-toleration",
        "extended_resources",
        is_flag=True,
        help="The cluster runs that admission plugin. EKS, GKE and AKS need no flag.",
    ),
    _repeatable("--custom-resources", "FILE", _CUSTOM_RESOURCES),
    _repeatable("--exclude", "GLOB", "Pass over these files or folders, under --nodes too."),
)
_judging = _with(
    click.option(
        "--ignore",
        multiple=True,
        metavar="RULE",
        type=click.Choice(list(RULES)),
        help=f"Silence a rule. Repeatable. One of: {', '.join(RULES)}.",
    ),
    click.option("--strict", is_flag=True, help="Exit with 1 on a warning too."),
    _format("markdown", "github"),
    _repeatable("--reserve", "POOL=NAMESPACE,...", _RESERVE),
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cdk8s-tolerations", prog_name="cdk8s-tolerations")
def cli() -> None:
    """Learn where Kubernetes would place your pods, without a cluster.

    \b
    Examples:
      cdk8s-tolerations check --nodes pools.yaml
      cdk8s-tolerations explain --nodes pools.yaml
      cdk8s-tolerations diff --nodes pools.yaml --taint spot retire:NoExecute
      cdk8s-tolerations presets NVIDIA_GPU
    """


@cli.command()
@_reading
@_judging
def check(reserve: Sequence[str], strict: bool, output: str, **flags: Any) -> None:
    """Report wrong tolerations, and pods that would stay Pending.

    PATH is a file, a folder, or - for standard input; dist by default. Each workload is judged
    on an empty cluster: its taints, node selection and resources, how its own replicas spread, and
    whether it has a pool in common with those that it must run beside.

    Exits with 0 when there is no error, 1 when there is, and 2 when input cannot be read,
    holds no manifest or misspells a kind, or the output cannot be written.

    \b
    Examples:
      cdk8s-tolerations check --nodes pools.yaml
      cdk8s-tolerations check --app .
      kubectl get nodes -o json | cdk8s-tolerations check dist --nodes -
      helm template ./chart | cdk8s-tolerations check - --strict --format json
    """
    given = _given(flags)
    with Inputs(**flags) as inputs:
        source = read_source(inputs, *given)
        reports = _reports(states_of(inputs, source, inputs.reservations(reserve, source.pools)))
    has_any = any(report.findings or workloads_of(report) for report in reports.values())
    if output != "text" or not inputs.problems or has_any:
        _print(formats.OF_REPORTS[output](reports, list(inputs.problems)), output)
    _stop_on_problems(inputs)
    fails = any(error_count(one) or (strict and one.findings) for one in reports.values())
    sys.exit(1 if fails else 0)


@cli.command()
@_reading
@click.option("--workload", metavar="NAME", help="Show only [Kind/][namespace/]name.")
@_format()
def explain(workload: str | None, output: str, **flags: Any) -> None:
    """Draw a grid of workloads against pools.

    PATH is a file, a folder, or - for standard input; dist by default.

    \b
    Examples:
      cdk8s-tolerations explain --nodes pools.yaml
      cdk8s-tolerations explain dist --nodes nodes.json --workload Job/trainer
    """
    given = _given(flags, needs_pools=True)
    with Inputs(**flags) as inputs:
        source = read_source(inputs, *given)
        reports = _reports(states_of(inputs, source))
    workloads = [one for report in reports.values() for one in workloads_of(report)]
    with inputs.noting_problems():
        if source.pools and (workloads or not inputs.problems):
            shown = set(workloads if workload is None else named(workloads, workload))
            if output == "json":
                print_lines(formats.placements_as_json(reports, shown))
            else:
                print_lines(formats.placements_as_text(reports, shown, is_all=workload is None))
        elif not inputs.problems:
            raise TolerationsError(
                "The app's PlacementCheck has no pools. Give it some, or --nodes."
            )
    _stop_on_problems(inputs)


@cli.command()
@_reading
@click.option("--base-app", metavar="APP", help="The old app, as for --app.")
@_repeatable("--base", "PATH", "The old manifests.")
@_repeatable("--base-nodes", "FILE", "The old pools.")
@_repeatable("--taint", "POOL TAINT", _TAINT, type=(str, str))
@_judging
def diff(  # noqa: PLR0913 - one for each flag
    *,
    base_app: str | None,
    base: Paths,
    base_nodes: Paths,
    taint: Sequence[tuple[str, str]],
    reserve: Sequence[str],
    strict: bool,
    output: str,
    **flags: Any,
) -> None:
    """Show what a change moves, strands or evicts.

    PATH or --app, and --nodes, are the new state. --base or --base-app, and --base-nodes, are the
    old one, and each defaults to the new.

    Exits with 1 for an error that the old state did not have or a workload that loses its last
    pool, and under --strict for any new finding, lost pool or eviction, or if no order is safe.
    Exits with 2 when either state cannot be read.

    \b
    Examples:
      cdk8s-tolerations diff --app . --base-app ../base
      cdk8s-tolerations diff dist --base old/dist --nodes pools.yaml
      cdk8s-tolerations diff --nodes plan.json --base-nodes state.json
      cdk8s-tolerations diff --nodes pools.yaml --taint spot retire:NoExecute
    """
    paths, app, nodes = _given(flags, needs_pools=True)
    if (app or len(paths) > 1) and not (base_app or base or base_nodes or taint):
        raise click.UsageError(
            "All that is the new state. diff needs one of --base-app, --base, --base-nodes and "
            "--taint, or it would compare it with itself."
        )
    if base_app and (base or not app):
        raise click.UsageError("--base-app goes with --app, and takes the place of --base.")
    with Inputs(**flags) as inputs:
        new = read_source(inputs, paths, app, nodes, base_app)
        if app and not base_app:
            old = base_of_app(inputs, new, base, base_nodes)
        else:
            old = read_source(inputs, base or paths, base_app, base_nodes or nodes, app)
        if (base or base_app) and not base_nodes:
            old = with_its_own_pools(inputs, old, new)
        new = with_taints(inputs, new, taint)
        reserved = inputs.reservations(reserve, new.pools)
        pairs = paired_states(inputs, old, new, reserved)
        is_assumed = bool(base or (base_app and nodes)) and not base_nodes
        comparisons = {
            name: compare(*states, assumes_pools=is_assumed) for name, states in pairs.items()
        }
    _stop_on_problems(inputs)  # half of a state would look like a clean one, or like a purge
    _print(changes.OF_COMPARISON[output](comparisons), output)
    sys.exit(1 if any(one.fails(strict=strict) for one in comparisons.values()) else 0)


@cli.command()
@click.argument("name", required=False)
@click.option("--from", "module", metavar="MODULE", help="Import a team's own module of presets.")
@click.option("--pin", is_flag=True, help="Also print the fields that select its nodes.")
def presets(name: str | None, module: str | None, pin: bool) -> None:
    """List the presets, or print one as YAML to paste.

    \b
    Examples:
      cdk8s-tolerations presets
      cdk8s-tolerations presets SPOT
      cdk8s-tolerations presets GKE_SPOT --pin
      cdk8s-tolerations presets 'failover(60)'
      cdk8s-tolerations presets --from company_presets BATCH
    """
    if pin and name is None:
        raise click.UsageError("--pin is for one preset. Give its name.")
    try:
        if name is None:
            print_lines(catalog.listing(module, console().width))
        else:
            click.echo(catalog.as_yaml(catalog.find(name, module), pin=pin))
    except TolerationsError as error:
        _give_up([str(error)])


def _given(flags: dict[str, Any], *, needs_pools: bool = False) -> tuple[Paths, str | None, Paths]:
    """Takes the manifests and the pools out of the flags."""
    paths, app, nodes = flags.pop("paths"), flags.pop("app"), flags.pop("nodes")
    if paths and app:
        raise click.UsageError("--app takes the place of PATH. Give one of the two.")
    if needs_pools and not (nodes or app):
        raise click.UsageError("Missing option '--nodes', or '--app'.")
    return paths or ("dist",), app, nodes


def _reports(states: States) -> formats.Reports:
    return {name: state.check(state.pools) for name, state in states.items()}


def _print(lines: Iterable[Line], output: str) -> None:
    if output == "github":
        lines = ([line] for line in with_overflow_noted(list(map(plain, lines))))
    print_lines(lines)


def _stop_on_problems(inputs: Inputs) -> None:
    _tell(("warning", "bold yellow"), inputs.warnings)
    if inputs.problems:
        _give_up(inputs.problems)


def _give_up(problems: Iterable[str]) -> NoReturn:
    _tell(("error", "bold red"), problems)
    sys.exit(2)


def _tell(severity: tuple[str, str], messages: Iterable[str]) -> None:
    print_lines(([severity, f": {message}"] for message in messages), stderr=True)


def main() -> None:
    gc.disable()  # what is parsed lives to the end, so collecting would only walk it again
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name need not fit the locale
    try:
        cli(prog_name="cdk8s-tolerations")
    except OSError as error:  # what cannot be read is reported where it is read
        with suppress(OSError):
            click.echo(f"error: the output cannot be written: {error.strerror}.", err=True)
        os._exit(2)  # a normal exit would try the write again, and print a traceback
    finally:
        gc.freeze()  # or Python would walk all that was parsed once more, on its way out
