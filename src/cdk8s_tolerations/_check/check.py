"""`check`. It stands above the rules, because our policies are applied before those judge."""

from collections.abc import Iterable, Mapping

from .._manifests.given import Documents, parsed_documents
from .._manifests.parsed import Parsed
from .._nodes.pool import NodePool
from .._workloads.registry import CustomResources, Kinds, read_entries
from .judging import Check, Judge
from .report import Report
from .reservations import read_reservations


def check(  # noqa: PLR0913
    manifests: Documents,
    pools: Iterable[NodePool] = (),
    *,
    ignore: Iterable[str] = (),
    extended_resource_toleration: bool = False,
    reserved: Mapping[str, Iterable[str]] | None = None,
    custom_resources: CustomResources | None = None,
) -> Report:
    """Judge parsed manifests as the API server and the scheduler would.

    Each workload is judged alone, on an empty cluster: its taints, node selection and resources,
    and how its own replicas spread. Volumes, ports and other workloads are not judged.

    Args:
        manifests: Documents as dicts, such as those of `chart.to_json()` or a YAML parser.
        pools: The cluster's pools. Without them, placement is not judged.
        ignore: The ids of rules to silence.
        extended_resource_toleration: Whether the cluster runs that admission plugin.
        reserved: The names of pools, each with the only namespaces whose pods may land on it.
        custom_resources: More kinds to judge: a custom resources file, or a mapping in its format.

    >>> pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}}
    >>> pod["spec"] = {"containers": [{"name": "web", "image": "web"}]}
    >>> report = check([pod], [NodePool("db", taints=["db:NoSchedule"])])
    >>> [finding.rule for finding in report.findings]
    ['unschedulable']
    """
    asked = Check.of(pools, ignore, extended_resources=extended_resource_toleration)
    reservations = read_reservations({} if reserved is None else reserved, asked.pools)
    documents = parsed_documents(manifests, "Give dicts, as chart.to_json() or a parser does.")
    source = Parsed(None, documents)
    objects = [(resource, source) for resource in source.resources()]
    kinds = Kinds({} if custom_resources is None else read_entries(custom_resources))
    return Judge([asked], objects, kinds).report(asked._replace(reservations=reservations))
