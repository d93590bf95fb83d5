import inspect
import json

import yaml
from click.testing import CliRunner

from cdk8s_tolerations._cli.main import cli

POOLS = {
    "pools": [
        {"name": "general", "labels": {"pool": "general"}},
        {"name": "db", "labels": {"pool": "db"}, "taints": ["db:NoSchedule"]},
    ]
}


def run(*arguments, stdin=None):
    old_click = "mix_stderr" in inspect.signature(CliRunner).parameters
    runner = CliRunner(env={"COLUMNS": "80"}, **({"mix_stderr": False} if old_click else {}))
    words = list(map(str, arguments))
    return runner.invoke(cli, words, stdin, catch_exceptions=False, prog_name="cdk8s-tolerations")


def findings(*arguments, **options):
    return json.loads(run("check", *arguments, "--format=json", **options).stdout)["findings"]


def save(path, *documents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump_all(documents))
    return path
