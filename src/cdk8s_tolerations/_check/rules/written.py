"""Rules on how a manifest is written.

Those on a release's values only warn, since only its chart knows what they mean.
"""

from collections.abc import Iterator

from ..._manifests.resource import Location, as_list, dotted
from ..._nodes.pool import facts_of
from ..._placement.cluster import is_met
from ..._podspec.placeholders import placeholder_in
from ..._podspec.selection import selector_constraints
from ..._values.errors import TolerationsError
from ..._values.normalized import read_toleration
from ..findings import Note, Severity, compose, without_indexes
from ..spelling import respelling
from ..workload import Fault, Manifest


def invalid_toleration(manifest: Manifest) -> Iterator[Note]:
    for fault in manifest.toleration_faults:
        site = _site_of(manifest, fault.location)
        severity: Severity = "error" if fault.is_certain else "warning"
        message = f"{dotted(fault.location)}: {fault.reason}"
        yield Note(message, severity, site=site, about=[_as_text(fault)])


def misplaced_tolerations(manifest: Manifest) -> Iterator[Note]:
    for wrong, right in manifest.misplaced:
        if wrong[-1] == "tolerations":
            yield _move(wrong, right)


def repeated_key(manifest: Manifest) -> Iterator[Note]:
    for location, repeat in manifest.source.repeats_in(manifest.resource):
        if repeat.key == "tolerations":
            yield Note(
                f"{dotted((*location, repeat.key))} is written twice, so the first list is lost "
                "or the file is refused. Join the two lists.",
                line=repeat.line,
                about=[without_indexes(location)],
            )


def invalid_selector(manifest: Manifest) -> Iterator[Note]:
    for location, reason, _, site, is_certain in manifest.selector_faults:
        is_error = is_certain and (not site or site.is_exact)
        severity: Severity = "error" if is_error else "warning"
        path = site.path if site else None
        yield Note(f"{dotted(location)}: {reason}", severity, site=path, about=[reason])
    for wrong, right in manifest.misplaced:
        if wrong[-1] != "tolerations":
            yield _move(wrong, right)


def _move(wrong: Location, right: Location) -> Note:
    message = f"Kubernetes does not read {dotted(wrong)}. Move it to {dotted(right)}."
    return Note(message, about=[without_indexes(wrong)])


def _as_text(fault: Fault) -> str:
    """The toleration at fault, whatever its place in the list and the order of its fields."""
    fields = sorted(map(repr, fault.written.items())) if isinstance(fault.written, dict) else ""
    return fault.reason + repr(fields)


def _site_of(manifest: Manifest, location: Location) -> str | None:
    """The custom resource's site whose own list this is in."""
    holder = location[: location.index("tolerations")]
    sites = (workload.site for workload in manifest.workloads)
    return next((site.path for site in sites if site.tolerations_layer.location == holder), None)


def invalid_toleration_in_values(manifest: Manifest) -> Iterator[Note]:
    for location, values in manifest.helm_values:
        for index, written in enumerate(as_list(values.get("tolerations"))):
            try:
                read_toleration(written)
            except TolerationsError as error:
                if not placeholder_in(written):
                    where = dotted((*location, "tolerations", index))
                    about = [(without_indexes(location), str(error))]
                    yield Note(f"{where}: {error}", "warning", about=about)


def unconfirmed_in_values(manifest: Manifest) -> Iterator[Note]:
    cluster = manifest.cluster
    for location, values in manifest.helm_values if cluster.pools else ():
        where = dotted((*location, "nodeSelector"))
        written = selector_constraints(values.get("nodeSelector"), where)
        term = tuple(one for one in written if not placeholder_in(one.requirement))
        if is_met(cluster, term):
            continue
        nodes = (facts_of(pool).some_node for pool in cluster.pools)
        edits = (respelling(one, node) for node in nodes for one in term)
        slips = (edit.edit for edit in edits if edit and edit.is_met)
        wanted = " and ".join(str(one.requirement) for one in term)
        fix = next(slips, "correct it, or declare the pool that has that")
        message = compose(f"No pool is known to have {wanted}, as {where} wants.", fix=fix)
        about = [(without_indexes(location), one.requirement.key) for one in term]
        yield Note(message, about=about)
