"""Objects that parse, but not as they were meant. Each would vanish without a word."""

from .._values.errors import show
from .parsed import Parsed
from .resource import Resource

_HEAD = {"apiVersion", "kind", "metadata"}


def fault_of(resource: Resource, document: object, parsed: Parsed) -> str | None:
    """`document` is the object itself, or the `List` around it."""
    for mapping in (document, resource.data) if parsed.repeats else ():
        repeats = [one for one in parsed.repeats.get(id(mapping), ()) if one.key in _HEAD]
        if len({repeat.key for repeat in repeats}) > 1:
            remedy = (
                'Put "---" before it.' if mapping is document else "Make it an item of its own."
            )
            place = _place(repeats[0].line or parsed.line_of(resource))
            return f"{place}a second object begins, and would replace the first. {remedy}"
    if not resource.is_manifest and (fault := _fault_of_type(resource)):
        return _place(parsed.line_of(resource)) + fault
    return None


def _fault_of_type(resource: Resource) -> str | None:
    if resource.kind.islower():  # another tool's, since Kubernetes' kinds have capitals
        return None
    keys = {key.lower(): key for key in resource.data}
    # A `spec` alone makes no object: Helm's values and bare patches have one too.
    has_spec = isinstance(resource.data.get(keys.get("spec", "spec")), dict)
    has_spec_and_head = has_spec and any(key.lower() in keys for key in _HEAD)
    if not has_spec_and_head and not {"apiversion", "kind"} <= keys.keys():
        return None
    field = "kind" if resource.api_version else "apiVersion"
    if (written := keys.get(field.lower(), field)) != field:
        return f'{show(written)} is not a field. Did you mean "{field}"?'
    return f"the object has no {field}. Give it one."


def _place(line: int | None) -> str:
    return f"line {line}: " if line else ""
