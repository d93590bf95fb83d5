"""EKS in Terraform's JSON.

Source: hashicorp/terraform-provider-aws, the pages on these resources, and real plans.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._manifests.terraform import Hidden, Instance
from ..._nodes.labels import REGION
from ..._values.errors import within
from .. import terraform
from ..platform import Platform, TerraformPool
from ..reading import Definition, get_lenient
from ..terraform import Block, block, hidden_in, planned
from . import eks


def _read(instances: Sequence[Instance]) -> Iterator[TerraformPool]:
    templates = _launch_templates(instances)
    for instance, group in planned(instances, "aws_eks_node_group"):
        with within(instance.address):
            pool = _node_group(instance.address, group)
            if not pool.custom_boot and group.get("launch_template"):
                template = next(_names_of(block(group, "launch_template"), instance), None)
                pool = replace(pool, custom_boot=templates.get(template, eks.UNSEEN_TEMPLATE))
            cluster_name = get_lenient(group, "cluster_name", str)
            yield terraform.terraform_pool(pool, instance.address, cluster_name)
    for instance, cluster in planned(instances, "aws_eks_cluster"):
        auto_mode = block(cluster, "compute_config")
        if not auto_mode.get("enabled"):
            continue
        cluster_name = get_lenient(cluster, "name", str)
        is_hidden = bool(hidden_in(auto_mode.get("node_pools")))
        for name in eks.AUTO_MODE_POOLS:
            if is_hidden or name in get_lenient(auto_mode, "node_pools", list):
                yield TerraformPool(eks.auto_mode_pool(name), instance.address, cluster_name)
    for instance, profile in planned(instances, "aws_eks_fargate_profile"):
        name = get_lenient(profile, "fargate_profile_name", str) or instance.address
        is_hidden = bool(hidden_in(profile.get("selector")))
        selectors = None if is_hidden else get_lenient(profile, "selector", list)
        cluster_name = get_lenient(profile, "cluster_name", str)
        yield TerraformPool(eks.fargate_pool(name, selectors), instance.address, cluster_name)


def _launch_templates(instances: Sequence[Instance]) -> dict[str | None, str]:
    """What each adds to a node's boot, or "", under each name that a group may know it by."""
    found: dict[str | None, str] = {}
    for instance, template in planned(instances, "aws_launch_template"):
        boot = eks.CUSTOM_IMAGE if template.get("image_id") else ""
        boot = eks.USER_DATA if template.get("user_data") else boot
        for name in _names_of(template, instance):
            found[name] = found.get(name) or boot
    return found


def _names_of(template: Block, holder: Instance) -> Iterator[str]:
    """A template that is yet to be made has no id, and is looked for in the group's own module."""
    yield from filter(None, (get_lenient(template, field, str) for field in ("id", "name")))
    if isinstance(template.get("id"), Hidden):
        yield holder.address.rpartition(f"{holder.type}.")[0]


def _node_group(address: str, group: Block) -> Definition:
    is_default = group.get("capacity_type") is Hidden.COMPUTED
    described = {
        "nodegroupArn": get_lenient(group, "arn", str),
        "amiType": get_lenient(group, "ami_type", str),
        "instanceTypes": get_lenient(group, "instance_types", list),
        "capacityType": "ON_DEMAND" if is_default else get_lenient(group, "capacity_type", str),
        "scalingConfig": {"maxSize": block(group, "scaling_config").get("max_size")},
        "taints": terraform.known_taints(group, "taint"),
    }
    pool = terraform.definition(
        lambda name: eks.node_group({**described, "nodegroupName": name}),
        address,
        name=group.get("node_group_name"),
        prefix=group.get("node_group_name_prefix"),
        labels=group.get("labels"),
    )
    region = get_lenient(group, "region", str) or pool.implied[REGION]
    return replace(pool, implied={**pool.implied, REGION: region})


PLATFORM = Platform(terraform=_read)
