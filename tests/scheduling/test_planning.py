"""Planning works on plain data, and has no effect but its result."""

import copy
import json

from support import exists, manifest

from cdk8s_tolerations import NodePool, Toleration
from cdk8s_tolerations._scheduling.calls import Destination, Pin, Revoke, Targets, Tolerate
from cdk8s_tolerations._scheduling.planning import Rendered, plan
from cdk8s_tolerations._scheduling.scopes import ScopeCalls, Tree


def test_it_changes_no_document_gives_no_warning_and_gives_the_same_plan_again():
    record = ScopeCalls()
    record.add(Tolerate(tolerations=(Toleration.parse("new"),), targets=Targets()))
    record.add(
        Revoke(tolerations=(Toleration.parse("missing"),), targets=Targets(), argument="missing")
    )
    record.add(Pin.to([Destination.of(NodePool("db", labels={"pool": "db"}))], Targets()))
    tree = Tree({"shop": record}, {"shop": True}, one_chart=False)
    objects = [
        Rendered("shop/web", manifest("Pod", tolerations=[exists("own")])),
        Rendered("shop/bad", manifest("Pod", tolerations="all")),
    ]
    before = copy.deepcopy(objects)

    first, second = plan(tree, objects), plan(tree, objects)

    assert objects == before
    assert (first.edits, first.faults, first.pending_warnings) == (
        second.edits,
        second.faults,
        second.pending_warnings,
    )
    assert [json.loads(edit) for edit in first.edits.distinct] == [
        [["spec", "tolerations"], 1, [exists("own"), exists("new")]],
        [["spec", "nodeSelector"], 1, {"pool": "db"}],
    ]
    assert first.edits.uses == [(0, 0), (0, 1), (1, 1)]
    (fault,), (pending_warning,) = first.faults, first.pending_warnings
    assert fault.startswith('[shop/bad] spec.tolerations: "all" is not a list')
    assert pending_warning.message.startswith("revoke() on [shop] matched nothing")
