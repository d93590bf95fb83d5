"""The device requests of a ResourceClaim, which have tolerations of their own kind.

Sources: kubernetes/api, resource/v1/types.go; Kubernetes' pkg/apis/resource/validation.
"""

from .._manifests.resource import Location, Resource, dig, mappings_in
from .._values.errors import TolerationsError, show
from .._values.normalized import WIRE_FIELDS, NormalizedToleration, read_toleration
from .._values.syntax import check_fields
from .sections import follow

CLAIM_KINDS = {
    "resource.k8s.io/ResourceClaim": "spec.devices.requests",
    "resource.k8s.io/ResourceClaimTemplate": "spec.spec.devices.requests",
}
"""Where each keeps its requests."""
MOST_DEVICE_TOLERATIONS = 16

_WITHOUT_EXACTLY = ("resource.k8s.io/v1alpha3", "resource.k8s.io/v1beta1")


def device_requests(claim: Resource) -> list[Location]:
    """The mappings that may hold `tolerations`."""
    found: list[Location] = []
    for at, request in follow(claim.data, f"{CLAIM_KINDS[claim.group_kind]}.*"):
        is_flat = claim.api_version in _WITHOUT_EXACTLY and not dig(request, "firstAvailable")
        places = [*follow(request, "firstAvailable.*")]
        places += [((), request)] if is_flat else follow(request, "exactly")
        found += (at + inner for inner, value in places if isinstance(value, dict))
    return found


def check_device_toleration(given: object) -> NormalizedToleration:
    """Unlike a pod's, it may have no key beside Equal, seconds with any effect, and effect None."""
    fields = dict(check_fields(given, WIRE_FIELDS, "toleration"))
    for name, allowed in {
        "operator": ("Equal", "Exists"),
        "effect": ("NoSchedule", "NoExecute"),
    }.items():
        if (word := fields.get(name)) not in (None, "", *allowed) and (name, word) != (
            "effect",
            "None",
        ):
            raise TolerationsError(
                f"{name}={show(word)} is not for a device. Use {' or '.join(map(show, allowed))}."
            )
    key = "any" if fields.get("key") in (None, "") else fields["key"]
    read_toleration(fields | {"key": key, "effect": "NoExecute"})  # the rest is as for a pod
    return NormalizedToleration.of(fields)


def misplaced_in_claim(claim: Resource) -> list[tuple[Location, Location]]:
    """Where `tolerations` stands outside a request, and the nearest request to move it to."""
    requests = device_requests(claim)
    found = []
    for at, mapping in mappings_in(claim.data, "tolerations") if requests else ():
        # A driver's parameters are free, and a label may have that key.
        is_ours = isinstance(mapping["tolerations"], list) and not {"opaque", "status"} & set(at)
        if is_ours and at not in requests:
            below = (one for one in requests if one[: len(at)] == at)
            found.append(((*at, "tolerations"), (*next(below, requests[0]), "tolerations")))
    return found
