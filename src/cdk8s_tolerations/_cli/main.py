"""The commands and their flags."""

import gc
import io
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NoReturn, TypeVar

import click

from .._check.comparison import compare
from .._check.report import error_count, named, workloads_of
from .._check.rules import RULES
from .._values.errors import TolerationsError
from . import catalog, changes, formats, grid
from .inputs import Inputs
from .markup import with_overflow_noted
from .states import state, with_taints
from .terminal import Line, console, plain, print_lines

_Command = TypeVar("_Command", bound=Callable[..., None])
_Paths = tuple[str, ...]


def _repeatable(flag: str, metavar: str, text: str, **more: Any) -> Callable[[_Command], _Command]:
    return click.option(flag, multiple=True, metavar=metavar, help=f"{text} Repeatable.", **more)


_paths = click.argument(
    "paths", nargs=-1, metavar="[PATH]...", callback=lambda _ctx, _name, paths: paths or ("dist",)
)
_extended_resources = click.option(
    "--extended-resource-toleration",
    "extended_resources",
    is_flag=True,
    help="The cluster runs the ExtendedResourceToleration plugin. EKS, GKE and AKS need no flag.",
)
_custom_resources = _repeatable(
    "--custom-resources", "FILE", "Where more kinds keep their pods, as for add_custom_resources."
)
_exclude = _repeatable("--exclude", "GLOB", "Pass over these files or folders, under --nodes too.")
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


def _judging(command: _Command) -> _Command:
    """The flags that `check` and `diff` share."""
    options = [
        click.option(
            "--ignore",
            multiple=True,
            metavar="RULE",
            type=click.Choice(list(RULES)),
            help=f"Silence a rule. Repeatable. One of: {', '.join(RULES)}.",
        ),
        _extended_resources,
        click.option("--strict", is_flag=True, help="Exit with 1 on a warning too."),
        _format("markdown", "github"),
        _repeatable("--reserve", "POOL=NAMESPACE,...", _RESERVE),
        _custom_resources,
        _exclude,
    ]
    for option in reversed(options):
        command = option(command)
    return command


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
@_paths
@_repeatable("--nodes", "FILE", _NODES)
@_judging
def check(
    paths: _Paths, nodes: _Paths, reserve: Sequence[str], strict: bool, output: str, **flags: Any
) -> None:
    """Report wrong tolerations, and pods that would stay Pending.

    PATH is a file, a folder, or - for standard input; dist by default. Each workload is judged
    alone on an empty cluster: its taints, node selection and resources, and how its own replicas
    spread. Volumes, ports and other pods are not.

    Exits with 0 when there is no error, 1 when there is, and 2 when input cannot be read,
    holds no manifest or misspells a kind, or the output cannot be written.

    \b
    Examples:
      cdk8s-tolerations check --nodes pools.yaml
      kubectl get nodes -o json | cdk8s-tolerations check dist --nodes -
      helm template ./chart | cdk8s-tolerations check - --strict --format json
    """
    with Inputs(**flags) as inputs:
        pools = inputs.pools(nodes)
        report = inputs.check(paths, pools, inputs.reservations(reserve, pools))
    if output != "text" or not inputs.problems or report.findings or workloads_of(report):
        _print(formats.OF_REPORT[output](report, list(inputs.problems)), output)
    _stop_on_problems(inputs)
    sys.exit(1 if error_count(report) or (strict and report.findings) else 0)


@cli.command()
@_paths
@_repeatable("--nodes", "FILE", _NODES, required=True)
@click.option("--workload", metavar="NAME", help="Show only [Kind/][namespace/]name.")
@_extended_resources
@_format()
@_custom_resources
@_exclude
def explain(paths: _Paths, nodes: _Paths, workload: str | None, output: str, **flags: Any) -> None:
    """Draw a grid of workloads against pools.

    PATH is a file, a folder, or - for standard input; dist by default.

    \b
    Examples:
      cdk8s-tolerations explain --nodes pools.yaml
      cdk8s-tolerations explain dist --nodes nodes.json --workload Job/trainer
    """
    with Inputs(**flags) as inputs:
        pools = inputs.pools(nodes)
        report = inputs.check(paths, pools)
    workloads = workloads_of(report)
    with inputs.noting_problems():
        if pools and (workloads or not inputs.problems):
            shown = workloads if workload is None else named(workloads, workload)
            if output == "json":
                print_lines(formats.placements_as_json(shown, report))
            else:
                print_lines(grid.draw(shown, pools, max(console().width, 40)))
                if report.not_judged and workload is None:
                    print_lines([[], *formats.not_judged_as_text(report.not_judged)][:-1])
    _stop_on_problems(inputs)


@cli.command()
@_paths
@_repeatable("--nodes", "FILE", _NODES, required=True)
@_repeatable("--base", "PATH", "The old manifests.")
@_repeatable("--base-nodes", "FILE", "The old pools.")
@_repeatable("--taint", "POOL TAINT", _TAINT, type=(str, str))
@_judging
def diff(  # noqa: PLR0913 - one for each flag
    *,
    paths: _Paths,
    nodes: _Paths,
    base: _Paths,
    base_nodes: _Paths,
    taint: Sequence[tuple[str, str]],
    reserve: Sequence[str],
    strict: bool,
    output: str,
    **flags: Any,
) -> None:
    """Show what a change moves, strands or evicts.

    PATH and --nodes are the new state. --base and --base-nodes are the old one, and each defaults
    to the new.

    Exits with 1 for an error that the old state did not have or a workload that loses its last
    pool, and under --strict for any new finding, lost pool or eviction. Exits with 2 when either
    state cannot be read.

    \b
    Examples:
      cdk8s-tolerations diff dist --base old/dist --nodes pools.yaml
      cdk8s-tolerations diff --nodes plan.json --base-nodes state.json
      cdk8s-tolerations diff --nodes pools.yaml --taint spot retire:NoExecute
    """
    with Inputs(**flags) as inputs:
        old_pools, pools = inputs.pools(base_nodes or nodes), inputs.pools(nodes)
        pools = with_taints(inputs, pools, taint)
        reserved = inputs.reservations(reserve, pools)
        old = state(inputs, base or paths, old_pools, reserved)
        new = state(inputs, paths, pools, reserved)
        comparison = compare(old, new)
    _stop_on_problems(inputs)  # half of a state would look like a clean one, or like a purge
    _print(changes.OF_COMPARISON[output]({None: comparison}), output)
    sys.exit(1 if comparison.fails(strict=strict) else 0)


@cli.command()
@click.argument("name", required=False)
@click.option("--from", "module", metavar="MODULE", help="Import a team's own module of presets.")
def presets(name: str | None, module: str | None) -> None:
    """List the presets, or print one as YAML to paste.

    \b
    Examples:
      cdk8s-tolerations presets
      cdk8s-tolerations presets SPOT
      cdk8s-tolerations presets 'failover(60)'
      cdk8s-tolerations presets --from company_presets BATCH
    """
    try:
        if name is None:
            print_lines(catalog.listing(module, console().width))
        else:
            click.echo(catalog.as_yaml(catalog.find(name, module)))
    except TolerationsError as error:
        _give_up([str(error)])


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
