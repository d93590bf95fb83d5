"""What a parser returns: plain data, and the facts about the text that plain data loses."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .resource import Location, Resource, mappings_in, resources_in


class Repeat(NamedTuple):
    """A key that a mapping writes again. JSON gives no line for it."""

    mapping: dict[str, Any]
    """Held so that its `id` is not given to another, should it be overwritten itself."""
    key: str
    line: int | None


@dataclass(frozen=True, eq=False)
class Parsed:
    name: str | None
    documents: list[Any]
    repeats: Mapping[int, list[Repeat]] = field(default_factory=dict)
    """By the `id` of the mapping."""
    lines: Callable[[], Mapping[int, int]] = dict
    """The line of each object, by its `id`. Lazy, since finding them in JSON costs a parse."""

    def resources(self) -> Iterator[Resource]:
        for document in self.documents:
            for resource in resources_in(document):
                resource.origin = self.name
                yield resource

    def line_of(self, resource: Resource) -> int | None:
        return self.lines().get(id(resource.data))

    def repeats_in(self, resource: Resource) -> list[tuple[Location, Repeat]]:
        return [
            (location, repeat)
            for location, mapping in (mappings_in(resource.data) if self.repeats else ())
            for repeat in self.repeats.get(id(mapping), ())
        ]


NO_FILE = Parsed(None, [])
