import os
import subprocess
import sys

from support import DATA, ROOT


def python(*arguments):
    env = {name: value for name, value in os.environ.items() if name != "JSII_NODE"} | {"PATH": ""}
    return subprocess.run(
        [sys.executable, *arguments], env=env, capture_output=True, text=True, check=False
    )


def test_values_presets_pools_and_the_check_work():
    done = python(
        "-c",
        "import sys; from cdk8s_tolerations import Toleration, check, load_pools, presets\n"
        "print(len(presets.SPOT | Toleration.any()), check([], load_pools(sys.argv[1])))\n"
        "print({'cdk8s', 'constructs', 'jsii'} & set(sys.modules))",
        DATA / "pools" / "gke.json",
    )
    assert done.stdout == "5 0 workloads: 0 errors, 0 warnings.\nset()\n"


def test_the_command_works():
    files = (DATA / "shop.k8s.yaml", "--nodes", ROOT / "examples" / "shop" / "pools.yaml")
    done = python("-m", "cdk8s_tolerations", "check", "--strict", *files)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\n5 workloads: 0 errors, 0 warnings." in done.stdout


def test_scheduling_says_what_is_missing():
    done = python("-c", "from cdk8s_tolerations import Scheduling")
    assert done.stderr.splitlines()[-1].startswith("ImportError: Scheduling needs Node.js")
