"""Databases and caches."""

from dataclasses import replace

from ..._documents.resource import dig
from ..components import (
    Component,
    Document,
    Layer,
    Operator,
    Paths,
    enabled,
    stated,
)
from ..paths import Write, follow
from .shapes import NO_SELECTOR, RESOURCES, SPEC

_REDIS = "OT-CONTAINER-KIT/redis-operator internal/k8sutils/"
_BARE_AFFINITY = ("nodeAffinity",)


def _percona(text: str) -> Component:
    # A new `advanced` would replace the anti-affinity that keeps the members apart.
    return Component(
        text,
        affinity=Write.IF_SET,
        node_affinity=("affinity", "advanced", "nodeAffinity"),
        replicas="size",
        resources=RESOURCES,
    )


_XTRADB = [
    _percona("spec.pxc"),
    replace(_percona("spec.haproxy"), runs=enabled),
    replace(_percona("spec.proxysql"), runs=enabled),
    Component("spec.backup.storages.*", resources=RESOURCES, is_certain=False),
]
_PERCONA_MONGODB = [
    _percona("spec.replsets.*"),
    *(
        replace(_percona(f"spec.replsets.*.{member}"), runs=enabled)
        for member in ("arbiter", "hidden", "nonvoting")
    ),
    *(
        replace(
            _percona(f"spec.sharding.{role}"),
            section="spec.sharding",
            runs=enabled,
            replicas=f"{role}.size",
            resources=[f"{role}.resources"],
        )
        for role in ("configsvrReplSet", "mongos")
    ),
]


def _pgo(text: str) -> Component:
    return Component(text, **NO_SELECTOR, resources=RESOURCES)


def _pgbackrest(*, creates: bool) -> list[Component]:
    repo_host, jobs = (
        Component(
            f"spec.backups.pgbackrest?.{part}",
            **NO_SELECTOR,
            creates=creates,
            resources=[f"{part}.resources"],
        )
        for part in ("repoHost", "jobs")
    )
    return [replace(repo_host, runs=_has_volume_repo), replace(jobs, runs=stated("repos"))]


def _has_volume_repo(pgbackrest: Document) -> bool:
    return any(volume is not None for _, volume in follow(pgbackrest, "repos.*.volume"))


_RESTORE = replace(_pgo("spec.backups.pgbackrest.restore"), runs=enabled)
_CRUNCHY = [
    _pgo("spec.instances.*"),
    _pgo("spec.proxy.pgBouncer"),
    *_pgbackrest(creates=True),
    _RESTORE,
    _pgo("spec.userInterface.pgAdmin"),
]


def _percona_postgres(document: Document) -> Paths:
    repo_host, jobs = _pgbackrest(creates=False)
    restore = replace(_RESTORE, tolerations=Write.IF_SET, inherits=[Layer(jobs)], is_certain=False)
    backups = [repo_host, jobs, restore]
    if dig(document, "spec", "backups", "enabled") is False:
        backups = [replace(part, runs=lambda _section: False) for part in backups]
    return [_pgo("spec.instances.*"), _pgo("spec.proxy.pgBouncer"), *backups]


_CNPG_CLUSTER = Component(
    "spec?.affinity", node_affinity=_BARE_AFFINITY, replicas="instances", resources=RESOURCES
)
_CNPG_POOLER = Component(
    "spec?.template.spec",
    creates=False,
    replicas="instances",
    advice="write spec.template.spec, with containers: []",
)
_ZALANDO = Component(
    "spec",
    **NO_SELECTOR,
    node_affinity=_BARE_AFFINITY,
    replicas="numberOfInstances",
    resources=RESOURCES,
)
_MARIADB_EXPORTER = Component(
    "spec.metrics?.exporter", creates=False, runs=enabled, resources=["exporter.resources"]
)

OPERATORS = {
    # Not exact: the operator's own configuration can give a default toleration.
    "acid.zalan.do/postgresql": Operator(
        "zalando/postgres-operator pkg/cluster/k8sres.go",
        [_ZALANDO],
        is_new=True,
    ),
    "dragonflydb.io/Dragonfly": Operator(
        "dragonflydb/dragonfly-operator internal/resources/resources.go",
        SPEC,
        is_exact=True,
        is_new=True,
    ),
    "k8s.mariadb.com/MariaDB": Operator(
        "mariadb-operator/mariadb-operator pkg/builder/pod_builder.go",
        [*SPEC, _MARIADB_EXPORTER],
        is_exact=True,
        is_new=True,
    ),
    # The operator always merges this StatefulSet into its own, and skips the fields that are unset.
    "mongodbcommunity.mongodb.com/MongoDBCommunity": Operator(
        "mongodb/mongodb-kubernetes-operator pkg/util/merge/merge_podtemplate_spec.go",
        [Component("spec?.statefulSet.spec.template.spec", replicas="members")],
        is_exact=True,
        is_new=True,
    ),
    "pgv2.percona.com/PerconaPGCluster": Operator(
        "percona/percona-postgresql-operator internal/controller/postgrescluster/instance.go",
        _percona_postgres,
        is_exact=True,
        is_new=True,
    ),
    # The repos decide which of pgBackRest's pods run. `repoHost` and `jobs` only tune them.
    "postgres-operator.crunchydata.com/PostgresCluster": Operator(
        "CrunchyData/postgres-operator internal/controller/postgrescluster/pgbackrest.go",
        _CRUNCHY,
        is_exact=True,
        is_new=True,
    ),
    "postgresql.cnpg.io/Cluster": Operator(
        "cloudnative-pg/cloudnative-pg pkg/specs/pods.go", [_CNPG_CLUSTER], is_exact=True
    ),
    "postgresql.cnpg.io/Pooler": Operator(
        "cloudnative-pg/cloudnative-pg pkg/specs/pgbouncer/deployments.go",
        [_CNPG_POOLER],
        is_exact=True,
    ),
    "psmdb.percona.com/PerconaServerMongoDB": Operator(
        "percona/percona-server-mongodb-operator pkg/psmdb/statefulset.go",
        _PERCONA_MONGODB,
        is_exact=True,
        is_new=True,
    ),
    "pxc.percona.com/PerconaXtraDBCluster": Operator(
        "percona/percona-xtradb-cluster-operator pkg/pxc/statefulset.go",
        _XTRADB,
        is_exact=True,
        is_new=True,
    ),
    "redis.redis.opstreelabs.in/Redis": Operator(
        _REDIS + "redis-standalone.go",
        [Component("spec", resources=["kubernetesConfig.resources"])],
        is_exact=True,
        is_new=True,
    ),
    "redis.redis.opstreelabs.in/RedisCluster": Operator(
        _REDIS + "redis-cluster.go",
        [
            Component(
                f"spec?.{role}",
                creates=False,
                replicas=f"{role}.replicas",
                resources=[f"{role}.resources"],
            )
            for role in ("redisLeader", "redisFollower")
        ],
        is_exact=True,
        is_new=True,
    ),
}
