import pytest
from scheduling_support import App, custom
from support import manifest, nest

from cdk8s_tolerations import NodePool, check

DB = NodePool("db", labels={"pool": "db"}, taints=["db:NoSchedule"])
POOLS = [NodePool("general", labels={"pool": "general"}), DB]
MOUNT = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}


def database(kind="StatefulSet", name="db", **fields):
    document = manifest(kind, name, **DB.pod_fields() | fields)
    document["spec"]["template"]["metadata"] = {"labels": {"app": "db"}}
    return document


def beside(key="kubernetes.io/hostname", app="db", **more):
    term = {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key} | more
    return nest("affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution", [term])


def volume_claim(*modes):
    return custom("v1/PersistentVolumeClaim", {"accessModes": list(modes)}, "data")


def warned(*documents):
    return [one.name for one in check(documents, POOLS).findings if one.rule == "cannot-colocate"]


@pytest.mark.parametrize(
    ("fields", "others", "names"),
    [
        (beside(), [], ["backup"]),
        (beside() | {"tolerations": DB.tolerations}, [], []),
        (beside("topology.kubernetes.io/zone"), [], []),
        (beside(app="elsewhere"), [], []),
        (beside(namespaces=["other"]), [], []),
        (beside(), [database(name="replica", nodeSelector={})], []),
    ],
)
def test_a_follower_by_hostname_needs_a_pool_in_common_with_one_that_it_matches(
    fields, others, names
):
    assert warned(database(), manifest("Job", "backup", **fields), *others) == names


@pytest.mark.parametrize(
    ("kind", "claims", "names"),
    [
        ("StatefulSet", [volume_claim("ReadWriteOnce")], ["db", "backup"]),
        ("Job", [volume_claim("ReadWriteOnce")], []),
        ("StatefulSet", [volume_claim("ReadWriteOnce", "ReadWriteMany")], []),
        ("StatefulSet", [], []),
    ],
)
def test_both_that_mount_a_claim_of_one_node_get_it_unless_they_can_take_turns(kind, claims, names):
    assert warned(database(kind, **MOUNT), manifest("CronJob", "backup", **MOUNT), *claims) == names


@pytest.mark.parametrize("own", [{}, {"nodeSelector": {"pool": "general"}}])
def test_either_findings_fix_pins_the_backup_and_mends_both(own):
    documents = [
        database(**MOUNT),
        manifest("Job", "backup", **MOUNT, **own),
        volume_claim("ReadWriteOnce"),
    ]
    findings = check(documents, POOLS).findings
    assert len(findings) == 2
    for finding in findings:
        app = App(*documents)
        eval("app.of()" + finding.message.partition("Scheduling.of(app)")[2])
        report = check(app.synth(), POOLS)
        assert (report.findings, report.pools_for("backup")) == ([], ["db"])
