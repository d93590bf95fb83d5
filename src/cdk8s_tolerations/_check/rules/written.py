"""Rules on how the manifest is written."""

from collections.abc import Iterator

from ..._manifests.resource import Location, dotted
from ..findings import Severity
from ..note import Note, without_indexes
from ..workload import Fault, Manifest


def invalid_toleration(manifest: Manifest) -> Iterator[Note]:
    for fault in manifest.toleration_faults:
        site = _site_of(manifest, fault.location)
        yield Note(f"{dotted(fault.location)}: {fault.reason}", site=site, about=[_as_text(fault)])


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
    sites = (workload.placement.pod.site for workload in manifest.workloads)
    return next((site.path for site in sites if site.tolerations_layer.location == holder), None)
