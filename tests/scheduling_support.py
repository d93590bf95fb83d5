"""An app of plain documents, whose calls are planned without a trip through cdk8s."""

import json
import warnings

from cdk8s_tolerations import NodePool, Scheduling, SchedulingWarning
from cdk8s_tolerations._scheduling.calls import Origin
from cdk8s_tolerations._scheduling.planning import Rendered, plan
from cdk8s_tolerations._scheduling.scopes import ScopeCalls, Tree


def custom(name, spec, called="it", **metadata):
    """`name` is `group/version/Kind`."""
    api_version, _, kind = name.rpartition("/")
    metadata = {"name": called, **metadata}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def tainted_pools(*names):
    """Each has a label beyond its selector."""
    return [
        NodePool(
            name,
            labels={"pool": name, "rack": "r"},
            selector={"pool": name},
            taints=[f"{name}:NoSchedule"],
        )
        for name in names
    ]


class App:
    """One chart, "test", in which each document has its name for an id."""

    def __init__(self, *documents):
        self.documents = {f"test/{each['metadata']['name']}": each for each in documents}
        self.records = {}

    def of(self, name=None):
        return Scope(self, self.record(name))

    def record(self, name):
        """`None` is the chart, and "" the app."""
        path = {None: "test", "": ""}.get(name, f"test/{name}")
        return self.records.setdefault(path, ScopeCalls())

    def synth(self):
        objects = [Rendered(*item) for item in self.documents.items()]
        planned = plan(Tree(self.records, {"test": True}, one_chart=False), objects)
        if planned.faults:
            raise RuntimeError("\n".join(planned.faults))
        for pending_warning in planned.pending_warnings:
            warnings.warn(pending_warning.message, SchedulingWarning, stacklevel=2)
        documents, edits = (
            json.loads(json.dumps(list(self.documents.values()))),
            list(planned.edits.distinct),
        )
        for index, edit in planned.edits.uses:
            (*way, key), _, value = json.loads(edits[edit])
            node = documents[index]
            for step in way:
                node = node[step]
            node[key] = value
            if value is None:
                del node[key]
        return documents


class Scope(Scheduling):
    """The real `Scheduling`, on no construct."""

    def __init__(self, app, scope_calls):
        self.app, self._scope_calls = app, scope_calls

    def exclude(self, name):
        self._scope_calls.excluded[self.app.record(name)] = Origin.of_caller()
        return self
