"""Times whole processes in turn, and prints the medians of the ratios within each round."""

import argparse
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import inputs

HERE = Path(__file__).parent
KIB_PER_MIB = 1024  # Linux gives peak memory in KiB


class Run(NamedTuple):
    seconds: float
    mebibytes: float


def run(arguments, outdir):
    start = time.perf_counter()
    env = os.environ | {"CDK8S_OUTDIR": str(outdir)}
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, env=env) as process:
        printed = process.stdout.read().strip()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    is_ours = "cdk8s_tolerations" in arguments
    # Some of the workloads in those files fit no pool.
    expected = int(is_ours and any(Path(argument).stem == "workloads" for argument in arguments))
    if os.waitstatus_to_exitcode(status) != expected or (is_ours and b"workloads:" not in printed):
        sys.exit(f"failed: {arguments}")
    # The app is two processes, Python and Node, and prints the sum of their peaks.
    return Run(seconds, (int(printed) if printed.isdigit() else usage.ru_maxrss) / KIB_PER_MIB)


def compare(title, commands, pairs, rounds, folder):
    runs = {name: [] for name in commands}
    for number in range(rounds):
        for name in reversed(commands) if number % 2 else commands:
            runs[name].append(run(commands[name], folder / title / name))
    print(f"\n{title} ({rounds} rounds)")
    for top, bottom in pairs:
        ratios = [a.seconds / b.seconds for a, b in zip(runs[top], runs[bottom], strict=True)]
        a, b = (Run(*map(median, zip(*runs[name], strict=True))) for name in (top, bottom))
        print(
            f"  {f'{top} / {bottom}':29}"
            f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            f"  {a.seconds:6.2f} s / {b.seconds:6.2f} s"
            f"  {a.mebibytes:5.0f} / {b.mebibytes:5.0f} MiB = {a.mebibytes / b.mebibytes:.2f}",
            flush=True,
        )


def synth(workloads, charts, pairs, rounds, folder):
    title = f"synth, {workloads:,} Deployments in {charts} charts, {pairs[0][0]}"
    ways = dict.fromkeys(way for pair in pairs for way in pair)
    commands = {way: [HERE / "app.py", way, str(workloads), str(charts)] for way in ways}
    compare(title, commands, pairs, rounds, folder)
    outputs = {
        tuple(path.read_bytes() for path in sorted((folder / title / way).iterdir()))
        for way in ways
        if way != "none"
    }
    if len(outputs) != 1:
        sys.exit("the ways did not all write the same bytes")


def command(workloads_file, nodes_file, rounds, folder):
    def ours(verb, size):
        files = [folder / size / workloads_file, "--nodes", folder / size / nodes_file]
        return ["-m", "cdk8s_tolerations", verb, *files]

    whole = [folder / "whole" / workloads_file, folder / "whole" / nodes_file]
    commands = {
        "check": ours("check", "whole"),
        "parse": [HERE / "parse.py", *whole],
        "a tenth": ours("check", "tenth"),
    }
    pairs = [("check", "parse"), ("check", "a tenth")]
    if (folder / "changed" / workloads_file).exists():
        commands["diff"] = [*ours("diff", "changed"), "--base", whole[0], "--base-nodes", whole[1]]
        pairs.append(("diff", "check"))
    title = f"check, 10,000 in {workloads_file} against 5,000 in {nodes_file}"
    compare(title, commands, pairs, rounds, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--only", choices=["synth", "steering", "scale", "command", "growth"])
    options = parser.parse_args()
    rounds = options.rounds
    with TemporaryDirectory() as name:
        folder = Path(name)
        if options.only in (None, "synth"):
            pairs = [("ours", other) for other in ("none", "plus-shared", "plus-each")]
            pairs += [("ours-each", "plus-each"), ("ours-checked", "ours")]
            synth(1_000, 10, pairs, rounds, folder)
        if options.only in (None, "steering"):
            synth(1_000, 10, [("ours-steered", "plus-steered")], rounds, folder)
            synth(1_000, 10, [("ours-separated", "plus-spread")], rounds, folder)
        if options.only in (None, "scale"):
            synth(1_000, 100, [("ours", "none")], rounds, folder)
            synth(10_000, 10, [("ours", "none")], max(rounds // 3, 1), folder)
        if options.only in (None, "command"):
            # In another process: a child's peak memory starts from its parent's.
            with multiprocessing.Pool(1) as pool:
                sizes = [(folder / "whole", 10_000, 5_000), (folder / "tenth", 1_000, 500)]
                pool.starmap(inputs.write, [*sizes, (folder / "changed", 10_000, 5_000, True)])
                pool.starmap(inputs.write_tolerating, [size[:2] for size in sizes])
            command("workloads.yaml", "nodes.yaml", rounds, folder)
            command("workloads.yaml", "nodes.json", rounds, folder)
            command("workloads.json", "nodes.json", rounds, folder)
            for workloads_file in inputs.BROAD_SELECTORS:
                command(workloads_file, "nodes.yaml", rounds, folder)
    if options.only in (None, "growth"):
        sys.exit(subprocess.call([sys.executable, HERE / "growth.py"]))


if __name__ == "__main__":
    main()
