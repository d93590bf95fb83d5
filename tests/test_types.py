"""What an editor sees: both type checkers flag each wrong use, and no right one."""

import json
import subprocess
import sys

import manual_runner
from support import ROOT

MYPY = (sys.executable, "-m", "mypy", "--strict")
USES = ROOT / "tests" / "types" / "uses.py"
LINES = USES.read_text().splitlines()
WRONG = [f"{number}: {line}" for number, line in enumerate(LINES, 1) if line.endswith("  # wrong")]


def output_of(*command, folder, status=1):
    """Both checkers exit with 1 when they find errors."""
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def quoted(numbers):
    return [f"{number}: {LINES[number - 1]}" for number in sorted(set(numbers))]


def test_pyright():
    pyright = ROOT / "node_modules" / ".bin" / "pyright"
    flags = ["--outputjson", "--pythonpath", sys.executable]
    found = json.loads(output_of(pyright, *flags, USES, folder=USES.parent))["generalDiagnostics"]
    assert quoted(error["range"]["start"]["line"] + 1 for error in found) == WRONG


def test_mypy(tmp_path):
    output = output_of(*MYPY, "-O", "json", USES, folder=tmp_path)
    found = map(json.loads, output.splitlines())
    assert quoted(error["line"] for error in found if error["severity"] == "error") == WRONG


def test_the_readme_and_the_shop_pass_mypy(tmp_path):
    blocks = manual_runner.blocks(ROOT / "README.md")
    code = [text for language, _, text in blocks if language == "python"]
    (tmp_path / "readme.py").write_text("".join(code))
    output_of(*MYPY, "readme.py", ROOT / "examples/shop/main.py", folder=tmp_path, status=0)
