from command_support import run, save
from support import exists, manifest


def explain(tmp_path, pools, documents, *flags):
    nodes = save(tmp_path / "pools.yaml", {"pools": pools})
    return run("explain", save(tmp_path / "app.yaml", *documents), "--nodes", nodes, *flags)


POOLS = [
    {"name": "plain"},
    {"name": "soft", "taints": ["soft:PreferNoSchedule"]},
    {"name": "hot", "taints": ["hot:NoExecute"]},
]
WORKLOADS = [
    manifest("Pod", "a", tolerations=[exists("hot", "NoExecute", 120)]),
    manifest("Job", "b", nodeSelector={"kubernetes.io/os": "linux"}, tolerations=[exists("soft")]),
    manifest("Job", "bad", tolerations={}),
]


def test_a_small_grid_is_in_words(tmp_path):
    assert explain(tmp_path, POOLS, WORKLOADS).stdout == (
        "         plain    soft     hot\n"
        "Pod a    fits     avoided  evicted 120 s\n"
        "Job b    may fit  may fit  blocked\n"
        "Job bad  blocked  blocked  blocked\n"
        "\nPod a\n  hot: evicted after 120 s by hot:NoExecute\n"
        "\nJob b\n  hot: does not tolerate hot:NoExecute\n"
        "\nJob bad\n  plain, soft, hot: the API server refuses its tolerations\n"
    )


def test_one_workload_gets_a_row_for_each_pool(tmp_path):
    assert explain(tmp_path, POOLS, WORKLOADS, "--workload", "Job/b").stdout == (
        "Job b\n  plain  may fit\n  soft   may fit\n  hot    blocked\n"
        "           does not tolerate hot:NoExecute\n"
    )
    result = explain(tmp_path, POOLS, WORKLOADS, "--workload", "Job/c")
    assert (result.exit_code, 'No workload is named "Job/c"' in result.stderr) == (2, True)


def test_fifty_pools_stay_readable_at_eighty_columns(tmp_path):
    pools = [
        {"name": f"a-long-pool-name-{n}", "labels": {"id": str(n)}, "taints": [f"t={n}:NoSchedule"]}
        for n in range(1, 51)
    ]
    long_name = "a-workload-with-a-name-that-is-far-too-long-for-its-column"
    documents = [
        manifest("Job", "last", tolerations=[{"key": "t", "value": "50"}]),
        manifest("Job", long_name, tolerations=[exists("t")], nodeSelector={"id": "2"}),
    ]
    output = explain(tmp_path, pools, documents).stdout
    assert max(map(len, output.splitlines())) <= 80
    last, long = output.split("\n\n")
    assert last.startswith("Job last\n  a-long-pool-name-1   blocked\n")
    assert (last.count("blocked"), last.count("does not tolerate")) == (49, 49)
    assert long.startswith(f"Job {long_name}\n")
    assert "  a-long-pool-name-2   fits\n" in long
