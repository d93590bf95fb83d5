"""Karpenter's NodePool, v1 and v1beta1. Each cloud adds labels of its own, by the node class.

Source: kubernetes-sigs/karpenter, pkg/apis/v1/labels.go, pkg/scheduling/requirements.go and, for
limits, the scheduler's `filterByRemainingResources`.

In Terraform, the kubectl provider always marks `yaml_body` as sensitive, and gives the same text,
less its `sensitive_fields`, as `yaml_body_parsed`. Source: its resource_kubectl_manifest.go.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import yaml

from ..._manifests.parsers import parse_yaml
from ..._manifests.resource import Document, Resource, dig, resources_in
from ..._manifests.terraform import Hidden, Instance
from ..._nodes.labels import ARCH, INSTANCE_TYPE, REGION, ZONE, Globs
from ..._nodes.node import ACCELERATORS, AMD, NEURON, NVIDIA, NodeTemplate, Provisioner
from ..._nodes.pool import PlatformName, PoolFacts, check_taints, read_requirement
from ..._values.errors import show, within
from ..._values.requirement import LabelValue, Requirement, Requirements
from ..._values.taint import Taint
from ..platform import Platform, Reader, TerraformPool, each
from ..reading import Definition, count_at, get_checked, get_lenient, name_at
from ..terraform import hidden_in, known_taints, refuse
from . import aws

GROUP = "karpenter.sh"
POOL_LABEL = "karpenter.sh/nodepool"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
DISRUPTED = Taint(key="karpenter.sh/disrupted", effect="NoSchedule")

# The OS is not among them: it follows from the node class's image.
_CHOSEN = (
    *(ARCH, CAPACITY_TYPE, INSTANCE_TYPE, REGION, ZONE),
    *("karpenter.sh/initialized", "karpenter.sh/registered", "node.kubernetes.io/windows-build"),
)
_CHOICES = (
    Requirement(ARCH, "In", ("amd64", "arm64")),
    Requirement(CAPACITY_TYPE, "In", ("on-demand", "spot", "reserved")),
)
EC2_PREFIX, AUTO_PREFIX = "karpenter.k8s.aws/instance-", "eks.amazonaws.com/instance-"
_AWS_PREFIXES = (EC2_PREFIX, AUTO_PREFIX)
_OF_ANY_CLOUD = ("karpenter.*.*/*", f"{AUTO_PREFIX}*")
_GPU_LABELS = ("gpu-name", "gpu-manufacturer", "gpu-count", "gpu-memory")
_IN_EVERY_MACHINE = {"nodes", "cpu", "memory", "ephemeral-storage", "pods"}
_ZERO = re.compile(r"0+(\.0*)?[A-Za-z]*")


@dataclass(frozen=True)
class Flavour:
    """Karpenter with one kind of node class."""

    node_class: str
    platform: PlatformName | None
    provisioner: Provisioner
    implied: Callable[[NodeTemplate], Mapping[str, object]]
    """Given what a NodePool states, the labels that follow."""
    accelerators: Callable[[NodeTemplate], tuple[str, ...] | None]
    fixed_labels: Mapping[str, str] = field(default_factory=dict)
    fixed_requirements: Requirements = ()

    def facts(self, stated: Definition) -> PoolFacts:
        required = stated.requirements + self.fixed_requirements
        stated = replace(
            stated, pool_label=POOL_LABEL, platform=self.platform, requirements=required
        )
        template = stated.facts().template
        assert template is not None
        if not all(
            template.stated_values(key) for key, operator, _ in required if operator == "In"
        ):
            stated = replace(stated, max_nodes=0)  # no machine meets all its requirements
        implied = {**self.fixed_labels, **self.implied(template)}
        return replace(stated, implied=implied, accelerators=self.accelerators(template)).facts()


def provisioner(name: str, chooses: Globs, **knowledge: Any) -> Provisioner:
    choices = _CHOICES + knowledge.pop("choices", ())
    return Provisioner(
        name, chooses=_CHOSEN + chooses, choices=choices, replaces_edited_nodes=True, **knowledge
    )


def _implied_on_aws(key: str, value: str) -> dict[str, LabelValue]:
    if key != INSTANCE_TYPE and key not in (f"{prefix}family" for prefix in _AWS_PREFIXES):
        return {}
    parts: dict[str, LabelValue] = {}
    if ("." in value) == (key == INSTANCE_TYPE):
        parts |= aws.parts(value)
    if parts and _lacks_gpus(aws.accelerators([value])):
        parts |= dict.fromkeys(_GPU_LABELS)
    labels = {ARCH: parts.pop("arch")} if "arch" in parts else {}
    return labels | {prefix + name: parts[name] for prefix in _AWS_PREFIXES for name in parts}


def _lacks_gpus(accelerators: tuple[str, ...] | None) -> bool:
    return accelerators is not None and not {NVIDIA, AMD} & {*accelerators}


def _follows_on_aws(prefix: str, template: NodeTemplate) -> dict[str, object]:
    """The families, categories and so on of the types or families that a pool lists."""
    follows: dict[str, object] = {}
    for key in (f"{prefix}family", INSTANCE_TYPE):
        by_value = [_implied_on_aws(key, value) for value in template.stated_values(key)]
        for other in by_value[0] if by_value else ():
            if other.startswith((prefix, ARCH)) and all(labels.get(other) for labels in by_value):
                follows[other] = [labels[other] for labels in by_value]
    if _lacks_gpus(_accelerators_on_aws(prefix, template)):
        gpu_labels = (prefix + name for name in _GPU_LABELS)
        follows |= {key: None for key in gpu_labels if not template.facts_on(key)}
    return follows


def _accelerators_on_aws(prefix: str, template: NodeTemplate) -> tuple[str, ...] | None:
    names = template.stated_values(INSTANCE_TYPE) or template.stated_values(f"{prefix}family")
    names = names or template.stated_values(f"{prefix}category")
    if not names and (facts := template.facts_on(f"{prefix}category")):
        names = [name for name in aws.CATEGORIES if all(fact.allows(name) for fact in facts)]
    found = aws.accelerators(names)
    if not template.may_have(Requirement(f"{prefix}gpu-count", "Gt", ("0",))):
        return tuple(resource for resource in found or NEURON if resource in NEURON)
    return found


def on_aws(node_class: str, maker: Provisioner, prefix: str) -> Flavour:
    """`prefix` is that of the labels that describe an EC2 instance."""
    on_offer = maker.accelerators or aws.ACCELERATORS
    maker = replace(maker, accelerators=on_offer, implied_labels=_implied_on_aws)
    follows, accelerators = partial(_follows_on_aws, prefix), partial(_accelerators_on_aws, prefix)
    return Flavour(node_class, "eks", maker, follows, accelerators)


_ANY_KARPENTER = provisioner("Karpenter", _OF_ANY_CLOUD, accelerators=ACCELERATORS)
_ANYWHERE = replace(on_aws("", _ANY_KARPENTER, EC2_PREFIX), platform=None)


def node_pool(flavours: Sequence[Flavour], pool: Document, unknown: Globs = ()) -> PoolFacts:
    name = name_at(pool, "metadata.name")
    with within(f"pool {show(name)}"):
        spec = get_checked(pool, "spec.template.spec", dict)
        check_taints(get_checked(spec, "startupTaints", list))  # they block no ordinary pod
        node_class = get_lenient(spec, "nodeClassRef.kind", str)
        flavour = next((known for known in flavours if known.node_class == node_class), _ANYWHERE)
        limits = get_lenient(pool, "spec.limits", dict)
        barred = [resource for resource, limit in limits.items() if _ZERO.fullmatch(str(limit))]
        most = count_at(pool, "spec.replicas", "spec.limits.nodes")
        stated = Definition(
            name,
            flavour.provisioner,
            taints=get_checked(spec, "taints", list),
            labels=get_checked(pool, "spec.template.metadata.labels", dict),
            requirements=tuple(map(read_requirement, get_checked(spec, "requirements", list))),
            unknown=unknown,
            allocatable={resource: 0 for resource in barred if resource in ACCELERATORS},
            max_nodes=most if _IN_EVERY_MACHINE.isdisjoint(barred) else 0,
        )
        return flavour.facts(stated)


def is_node_pool(resource: Resource) -> bool:
    return resource.group_kind == f"{GROUP}/NodePool"


def _read_terraform(
    flavours: Sequence[Flavour], instances: Sequence[Instance]
) -> Iterator[TerraformPool]:
    for instance in instances:
        for pool in filter(is_node_pool, resources_in(_manifest(instance))):
            with within(instance.address):
                _refuse_hidden_taints(pool.data)
                unknown = ("*",) if hidden_in(dig(pool.data, "spec", "template")) else ()
                facts = node_pool(flavours, _known(pool.data), unknown)
            # Implied, so that it gives way to the file that Terraform read it from.
            yield TerraformPool(replace(facts, is_implied=True), instance.address, "")


def _manifest(instance: Instance) -> object:
    if instance.type == "kubernetes_manifest":
        return dig(instance.values, "manifest")
    if instance.type == "kubectl_manifest":
        text = get_lenient(instance.values, "yaml_body_parsed", str)
        text = text or get_lenient(instance.values, "yaml_body", str)
        if GROUP in text:
            with suppress(yaml.YAMLError):  # the error would quote it, and it may be a secret
                return parse_yaml(text, instance.address, lambda _line: None).documents
    return None


def _refuse_hidden_taints(pool: Document) -> None:
    for path in ("metadata", "metadata.name", "spec", "spec.template", "spec.template.spec"):
        if isinstance(part := dig(pool, *path.split(".")), Hidden):
            refuse(path, part)
    known_taints(get_lenient(pool, "spec.template.spec", dict), "taints")


def _known(value: Any) -> Any:
    """Without the fields that are hidden, and the items of lists that are so in part."""
    if isinstance(value, dict):
        return {key: _known(part) for key, part in value.items() if not isinstance(part, Hidden)}
    return [item for item in value if not hidden_in(item)] if isinstance(value, list) else value


def platform(flavours: Sequence[Flavour]) -> Platform:
    read = each(lambda pool: [node_pool(flavours, pool)])
    return Platform(
        readers=[Reader("a Karpenter NodePool", is_node_pool, read)],
        terraform=partial(_read_terraform, flavours),
        pool_labels=(POOL_LABEL, "karpenter.sh/provisioner-name"),
        start_up_taints=("karpenter.sh/unregistered",),
        state_taints=(DISRUPTED.key, "karpenter.sh/disruption"),
        autoprovisioned=lambda node: _ANYWHERE.provisioner if POOL_LABEL in node.labels else None,
        meant={"karpenter.sh/provisioner-name": POOL_LABEL},
    )
