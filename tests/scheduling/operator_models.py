"""The pod specs that some operators make of their objects, with none of the library's code.

Each model gives the pods by the word of `sites=` that names them. `None` stands for pods that
have no section of their own.
"""

from itertools import zip_longest

from scheduling_support import custom
from support import nest

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
FIELDS = ("tolerations", "nodeSelector", "affinity")
WIDGETS = {
    "example.com/Widget": {
        "pods": [
            {"path": "spec.web", "inherits": ["spec.defaults"]},
            {"path": "spec.canary", "inherits": ["spec.web"]},
            {"path": "spec.jobs", "inherits": ["spec.defaults"]},
        ]
    }
}


def get(node, path):
    for key in path.split("."):
        node = (node or {}).get(key)
    return node or {}


def first_set(*sections):
    """An empty list or selector is unset, and an empty affinity is set."""
    spec = {}
    for section in reversed(sections):
        spec |= {name: section[name] for name in FIELDS[:2] if section.get(name)}
        spec |= {"affinity": section["affinity"]} if "affinity" in section else {}
    return spec


def some(chance, sections):
    return {name: section for name, section in sections.items() if chance.random() < 0.7}


class Ceph:
    """rook/rook: `Merge` and `ApplyToPodSpec` in pkg/apis/ceph.rook.io/v1/placement.go."""

    @staticmethod
    def objects(chance, fields):
        def placement():
            written = fields("tolerations", "affinity")
            node_affinity = get(written.pop("affinity", {}), "nodeAffinity")
            return written | ({"nodeAffinity": node_affinity} if node_affinity else {})

        sections = some(chance, {name: placement() for name in ("all", "mon", "osd", "cleanup")})
        spec = {"placement": sections, "storage": {"useAllNodes": True}}
        return [custom("ceph.rook.io/v1/CephCluster", spec)]

    @staticmethod
    def pods(cluster):
        placements = cluster["spec"]["placement"]
        shared = placements.get("all", {})

        def spec(tolerations, node_affinity):
            return {"tolerations": tolerations, "affinity": {"nodeAffinity": node_affinity or {}}}

        def merged(own):
            tolerations = shared.get("tolerations", []) + own.get("tolerations", [])
            return spec(tolerations, own.get("nodeAffinity", shared.get("nodeAffinity")))

        def applied(own):
            first, second = get(shared, "nodeAffinity"), get(own, "nodeAffinity")
            both = (
                first | second | {PREFERRED: first.get(PREFERRED, []) + second.get(PREFERRED, [])}
            )
            if REQUIRED in first and REQUIRED in second:
                (one, *_), (other, *rest) = (
                    it[REQUIRED]["nodeSelectorTerms"] for it in (first, second)
                )
                term = {"matchExpressions": one["matchExpressions"] + other["matchExpressions"]}
                both[REQUIRED] = {"nodeSelectorTerms": [term, *rest]}
            return spec(own.get("tolerations", []) + shared.get("tolerations", []), both)

        names = ["mon", "mgr", *(placements.keys() & {"cleanup"})]
        pods = {name: merged(placements.get(name, {})) for name in names}
        return pods | {"osd": applied(placements.get("osd", {})), None: merged({})}


class Kafka:
    """strimzi/strimzi-kafka-operator: `KafkaPool.fromCrd` takes one pod template or the other."""

    @staticmethod
    def objects(chance, fields):
        def template():
            return some(chance, nest("template.pod", fields("tolerations", "affinity")))

        api, labels = "kafka.strimzi.io/v1", {"strimzi.io/cluster": "it"}
        return [
            custom(f"{api}/Kafka", {"kafka": template(), "entityOperator": template()}),
            custom(f"{api}/KafkaNodePool", {}, "plain", labels=labels),
            custom(f"{api}/KafkaNodePool", template(), "other", labels=labels),
        ]

    @staticmethod
    def pods(kafka, *pools):
        brokers = get(kafka, "spec.kafka.template.pod")
        pods = {"entityOperator": get(kafka, "spec.entityOperator.template.pod"), "kafka": brokers}
        for pool in pools:
            pods["kafka", pool["metadata"]["name"]] = get(pool, "spec.template").get("pod", brokers)
        return pods


class Spark:
    """kubeflow/spark-operator: internal/webhook/sparkpod_defaulter.go and its validator."""

    @staticmethod
    def objects(chance, fields):
        spec = fields("nodeSelector")
        own = FIELDS[::2] if spec else FIELDS
        for role in ("driver", "executor"):
            template = nest("template.spec", fields(*FIELDS)) if chance.random() < 0.3 else {}
            spec[role] = fields(*own) | template
        return [custom("sparkoperator.k8s.io/v1beta2/SparkApplication", spec)]

    @staticmethod
    def pods(application):
        spec, pods = application["spec"], {}
        for name in ("driver", "executor"):
            role, template = spec[name], get(spec[name], "template.spec")
            assert not ("nodeSelector" in spec and "nodeSelector" in role), "the webhook refuses it"
            selectors = (get(one, "nodeSelector") for one in (template, spec, role))
            pods[name] = {
                "tolerations": template.get("tolerations", []) + role.get("tolerations", []),
                "nodeSelector": {key: value for one in selectors for key, value in one.items()},
                "affinity": role.get("affinity", get(template, "affinity")),
            }
        return pods


class Flink:
    """apache/flink-kubernetes-operator: `mergePodTemplates` in FlinkUtils.java."""

    ROLES = ("jobManager", "taskManager")

    @staticmethod
    def objects(chance, fields):
        def template():
            return some(chance, nest("podTemplate.spec", fields(*FIELDS)))

        spec = template() | {role: template() for role in Flink.ROLES}
        return [custom("flink.apache.org/v1beta1/FlinkDeployment", spec)]

    @staticmethod
    def pods(deployment):
        def merged(to, other):
            if isinstance(to, list) and isinstance(other, list):
                return [merged(*pair) for pair in zip_longest(to, other)]
            if isinstance(to, dict) and isinstance(other, dict):
                return to | {key: merged(to.get(key), other[key]) for key in other}
            return to if other is None else other

        spec = deployment["spec"]
        shared = get(spec, "podTemplate.spec")
        return {role: merged(shared, get(spec[role], "podTemplate.spec")) for role in Flink.ROLES}


class Argo:
    """argoproj/argo-workflows: `addSchedulingConstraints` in workflow/controller/workflowpod.go."""

    @staticmethod
    def objects(_chance, fields):
        steps = [{"name": name, "container": {}} | fields(*FIELDS) for name in ("train", "report")]
        main = {"name": "main", "steps": [[{"template": "train"}]]} | fields(*FIELDS)
        spec = fields(*FIELDS) | {"templates": [*steps, main]}
        return [custom("argoproj.io/v1alpha1/Workflow", spec)]

    @staticmethod
    def pods(workflow):
        spec = workflow["spec"]
        train, report, main = spec["templates"]
        return {
            "train": first_set(train, main, spec),
            "report": first_set(report, spec),
            None: first_set(spec),
        }


class Widget:
    """The kind that `WIDGETS` teaches, as the manual describes `inherits`."""

    @staticmethod
    def objects(_chance, fields):
        spec = {name: fields(*FIELDS) for name in ("defaults", "web", "canary", "jobs")}
        return [custom("example.com/v1/Widget", spec)]

    @staticmethod
    def pods(widget):
        defaults, web, canary, jobs = map(widget["spec"].get, ("defaults", "web", "canary", "jobs"))
        return {
            "web": first_set(web, defaults),
            "canary": first_set(canary, web, defaults),
            "jobs": first_set(jobs, defaults),
            None: first_set(defaults),
        }
