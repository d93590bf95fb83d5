"""Runs the examples of one Markdown page, in order, in the current folder.

A block's info string says what it is:

python        runs, in a namespace that the page shares
pycon         runs as a doctest, in that namespace
console       each `$ command` runs, and must print the lines below it; a last `...` cuts them
file=PATH     is written to PATH
in=PATH       must stand in the file PATH, which is the repository's if it starts with src/
rule=ID       is a diff of a pod spec: before it the rule has a finding, and after it none has
with=PATH     beside rule=, is more manifests for that check
sh            is not run here: it installs or builds, which .ci/run does, or it needs a cloud

Each page has a process of its own, since Node keeps the folder that it started in. A plain
`cdk8s-tolerations` command runs inside that process. Any other line goes to a real shell.
"""

import doctest
import json
import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import command_support

BLOCK = re.compile(r"^```(\w+)(.*)\n((?s:.*?))^```$", re.MULTILINE)
PLAIN_COMMAND = re.compile(r"cdk8s-tolerations( [\w./:=,-]+| '[^']*')*")


def blocks(page):
    for language, info, text in BLOCK.findall(page.read_text()):
        yield language, dict(pair.split("=", 1) for pair in info.split()), text


def output_of(command, stdin=""):
    if PLAIN_COMMAND.fullmatch(command):
        done = command_support.run(*shlex.split(command)[1:], stdin=stdin)
    else:
        done = subprocess.run(
            command, shell=True, input=stdin, capture_output=True, text=True, check=False
        )
    return done.stdout + done.stderr


def is_shown_as(printed, shown):
    if shown.endswith("\n...\n"):
        return printed.startswith(shown.removesuffix("...\n"))
    return printed == shown


def run_session(text, namespace):
    text = text.replace(
        "\nTolerationsError:", "\ncdk8s_tolerations._values.errors.TolerationsError:"
    )
    test = doctest.DocTestParser().get_doctest(text, namespace, "pycon", None, None)
    assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
    namespace.update(test.globs)


def rules_found(diff, marks, *, dropping):
    kind = marks.get("kind", "Deployment")
    spec = "".join(line[2:] for line in diff.splitlines(keepends=True) if line[0] != dropping)
    head = f"apiVersion: apps/v1\nkind: {kind}\nspec:\n replicas: 4\n template:\n"
    head += "  metadata: {labels: {app: web}}\n  spec:\n"
    if "containers:" not in spec:  # or it would be a patch
        spec += "containers: [{name: app}]\n"
    command = f"cdk8s-tolerations check - {marks.get('with', '')} --nodes pools.yaml --format json"
    command += f" --reserve {marks['reserve']}" if "reserve" in marks else ""
    report = json.loads(output_of(command, head + textwrap.indent(spec, "   ")))
    return [finding["rule"] for finding in report["findings"]]


def run(language, marks, text, namespace):
    if "file" in marks:
        Path(marks["file"]).parent.mkdir(exist_ok=True)
        Path(marks["file"]).write_text(text)
    elif "in" in marks:
        folder = Path(__file__).parents[1] if marks["in"].startswith("src/") else Path.cwd()
        assert text in (folder / marks["in"]).read_text()
    elif "rule" in marks:
        assert marks["rule"] in rules_found(text, marks, dropping="+")
        assert rules_found(text, marks, dropping="-") == []
    elif language == "python":
        exec(text, namespace)
    elif language == "pycon":
        run_session(text, namespace)
    elif language == "console":
        for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, _, expected = example.partition("\n")
            printed = output_of(command)
            assert is_shown_as(printed, expected), f"$ {command}\n{printed}"
    else:
        assert language == "sh", f"nothing runs this block:\n{text}"


def run_page(page, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "COLUMNS": "80"}
    command = [sys.executable, __file__, page]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "SchedulingWarning" not in done.stderr


if __name__ == "__main__":
    sys.path.insert(0, str(Path.cwd()))  # for the modules that the page writes
    shared = {}
    for block in blocks(Path(sys.argv[1])):
        run(*block, shared)
