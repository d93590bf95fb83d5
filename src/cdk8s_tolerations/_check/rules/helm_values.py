"""Rules on a release's values. Only its chart knows what they mean, so these only warn."""

from collections.abc import Iterator

from ..._manifests.resource import as_list, dotted
from ..._nodes.pool import facts_of
from ..._placement.selecting import is_met
from ..._podspec.placeholders import placeholder_in
from ..._podspec.selection import selector_constraints
from ..._values.errors import TolerationsError
from ..._values.normalized import read_toleration
from ..findings import compose
from ..note import Note, without_indexes
from ..respelling import respelling
from ..workload import Manifest


def invalid_toleration(manifest: Manifest) -> Iterator[Note]:
    for location, values in manifest.helm_values:
        for index, written in enumerate(as_list(values.get("tolerations"))):
            try:
                read_toleration(written)
            except TolerationsError as error:
                if not placeholder_in(written):
                    where = dotted((*location, "tolerations", index))
                    about = [(without_indexes(location), str(error))]
                    yield Note(f"{where}: {error}", "warning", about=about)


def unconfirmed(manifest: Manifest) -> Iterator[Note]:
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
