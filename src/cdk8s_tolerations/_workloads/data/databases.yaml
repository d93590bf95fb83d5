# Databases and caches.

acid.zalan.do/postgresql: # not exact: the operator's configuration may be out of sight
  source: zalando/postgres-operator pkg/cluster/k8sres.go
  references: databases.zalando_defaults()
  pods:
    - path: spec
      node_selector: unread
      node_affinity_at: nodeAffinity
      replicas: numberOfInstances
      resources: resources

dragonflydb.io/Dragonfly:
  source: dragonflydb/dragonfly-operator internal/resources/resources.go
  exact: true
  pods: [{path: spec, resources: resources}]

k8s.mariadb.com/MariaDB:
  source: mariadb-operator/mariadb-operator pkg/builder/pod_builder.go
  exact: true
  pods: databases.mariadb()

# The operator always merges this StatefulSet into its own, and skips the fields that are unset.
mongodbcommunity.mongodb.com/MongoDBCommunity:
  source: mongodb/mongodb-kubernetes-operator pkg/util/merge/merge_podtemplate_spec.go
  exact: true
  pods: [{path: "spec?.statefulSet.spec.template.spec", replicas: members}]

postgres-operator.crunchydata.com/PostgresCluster:
  source: CrunchyData/postgres-operator internal/controller/postgrescluster/pgbackrest.go
  exact: true
  pods:
    - &pgo {path: spec.instances.*, node_selector: unread, resources: resources}
    - &pg_bouncer {<<: *pgo, path: spec.proxy.pgBouncer}
    # The repos decide which of pgBackRest's pods run. repoHost and jobs only tune them.
    - &repo_host
      path: spec.backups.pgbackrest?.repoHost
      node_selector: unread
      resources: repoHost.resources
      runs_when: {repos.*.volume: "*"}
    - &jobs
      path: spec.backups.pgbackrest?.jobs
      node_selector: unread
      resources: jobs.resources
      runs_when: {repos: "*"}
    - &restore {<<: *pgo, path: spec.backups.pgbackrest.restore, runs_when: {enabled: true}}
    - {<<: *pgo, path: spec.userInterface.pgAdmin}
    # A clone's Job inherits nothing, and runs only while the cluster has no data.
    - &clone {<<: *pgo, path: spec.dataSource.postgresCluster, exact: false}
    - &from_backup {<<: *clone, path: spec.dataSource.pgbackrest}

pgv2.percona.com/PerconaPGCluster:
  source: percona/percona-postgresql-operator internal/controller/postgrescluster/instance.go
  exact: true
  pods:
    - *pgo
    - *pg_bouncer
    - <<: *repo_host
      create: false
      section: spec.backups
      resources: pgbackrest.repoHost.resources
      runs_when: {enabled: [true, null], pgbackrest.repos.*.volume: "*"}
    - <<: *jobs
      create: false
      section: spec.backups
      resources: pgbackrest.jobs.resources
      runs_when: {enabled: [true, null], pgbackrest.repos: "*"}
    - <<: *restore
      section: spec.backups
      resources: pgbackrest.restore.resources
      runs_when: {enabled: [true, null], pgbackrest.restore.enabled: true}
      inherits: spec.backups.pgbackrest?.jobs
      tolerations: if_set
      affinity: always
      exact: false
    - *clone
    - *from_backup
    - {<<: *pgo, path: spec.logicalReplicas.*}
    # These Jobs take tolerations alone, and follow their volumes.
    - &on_volume
      path: spec.dataSource.volumes.*
      makes_pods: false
      node_selector: unread
      affinity: unread
    - {<<: *on_volume, path: spec.backups.volumeSnapshots.jobs}

postgresql.cnpg.io/Cluster:
  source: cloudnative-pg/cloudnative-pg pkg/specs/pods.go
  exact: true
  refused_operators: [Gt, Lt] # validateTolerations, in internal/webhook/v1/cluster_webhook.go
  pods:
    - path: spec?.affinity
      node_affinity_at: nodeAffinity
      replicas: instances
      resources: resources
postgresql.cnpg.io/Pooler:
  source: cloudnative-pg/cloudnative-pg pkg/specs/pgbouncer/deployments.go
  exact: true
  pods:
    - path: spec?.template.spec
      create: false
      replicas: instances
      advice: "write spec.template.spec, with containers: []"

psmdb.percona.com/PerconaServerMongoDB:
  source: percona/percona-server-mongodb-operator pkg/psmdb/statefulset.go
  exact: true
  pods:
    - &percona
      path: spec.replsets.*
      affinity: if_set # a new `advanced` would replace the anti-affinity that keeps members apart
      node_affinity_at: affinity.advanced.nodeAffinity
      replicas: size
      resources: resources
    - &optional {<<: *percona, path: spec.replsets.*.arbiter, runs_when: {enabled: true}}
    - {<<: *optional, path: spec.replsets.*.hidden}
    - {<<: *optional, path: spec.replsets.*.nonvoting}
    - &sharded
      <<: *optional
      path: spec.sharding.configsvrReplSet
      section: spec.sharding
      replicas: configsvrReplSet.size
      resources: configsvrReplSet.resources
    - {<<: *sharded, path: spec.sharding.mongos, replicas: mongos.size, resources: mongos.resources}
    # The operator turns off the config servers' arbiter.
    - <<: *sharded
      path: spec.sharding.configsvrReplSet.hidden
      runs_when: {enabled: true, configsvrReplSet.hidden.enabled: true}
      replicas: configsvrReplSet.hidden.size
      resources: configsvrReplSet.hidden.resources
    - <<: *sharded
      path: spec.sharding.configsvrReplSet.nonvoting
      runs_when: {enabled: true, configsvrReplSet.nonvoting.enabled: true}
      replicas: configsvrReplSet.nonvoting.size
      resources: configsvrReplSet.nonvoting.resources
pxc.percona.com/PerconaXtraDBCluster:
  source: percona/percona-xtradb-cluster-operator pkg/pxc/statefulset.go
  exact: true
  pods:
    - {<<: *percona, path: spec.pxc}
    - {<<: *optional, path: spec.haproxy}
    - {<<: *optional, path: spec.proxysql}
    - {path: spec.backup.storages.*, resources: resources, exact: false}

redis.redis.opstreelabs.in/Redis:
  source: OT-CONTAINER-KIT/redis-operator internal/k8sutils/redis-standalone.go
  exact: true
  pods: [{path: spec, resources: kubernetesConfig.resources}]
redis.redis.opstreelabs.in/RedisCluster:
  source: OT-CONTAINER-KIT/redis-operator internal/k8sutils/redis-cluster.go
  exact: true
  pods:
    - path: spec?.redisLeader
      create: false
      replicas: redisLeader.replicas
      resources: redisLeader.resources
    - path: spec?.redisFollower
      create: false
      replicas: redisFollower.replicas
      resources: redisFollower.resources
