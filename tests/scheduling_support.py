"""An app of plain documents, which `_edits` plans with no Node."""

import json
import warnings

from cdk8s_tolerations import NodePool, SchedulingWarning, Toleration
from cdk8s_tolerations._scheduling import calls
from cdk8s_tolerations._scheduling.planning import Rendered, plan
from cdk8s_tolerations._scheduling.scopes import Record, Tree
from cdk8s_tolerations._values.requirement import any_of
from cdk8s_tolerations._workloads.registry import PodPath, read_entries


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
        return self.records.setdefault(f"test/{name}" if name else "test", Record())

    def synth(self):
        objects = [Rendered(*item) for item in self.documents.items()]
        planned = plan(Tree(self.records, {"test": True}, one_chart=False), objects)
        if planned.faults:
            raise RuntimeError("\n".join(planned.faults))
        for notice in planned.notices:
            warnings.warn(notice.message, SchedulingWarning, stacklevel=2)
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


class Scope:
    """Records what `Scheduling` would, for arguments that need no checking."""

    def __init__(self, app, record):
        self.app, self.record = app, record

    def _add(self, verb, items, aim, **fields):
        targets = calls.Targets(**{name: tuple(words) for name, words in aim.items()})
        tolerations = tuple(map(Toleration.of, items))
        self.record.add(verb(tolerations=tolerations, targets=targets, **fields))
        return self

    def tolerate(self, *items, override=False, **aim):
        return self._add(calls.Tolerate, items, aim, override=override)

    def revoke(self, *items, **aim):
        return self._add(calls.Revoke, items, aim)

    def pin(self, *pools, override=False, **aim):
        taints = [taint for pool in pools for taint in pool.taints]
        return self._add(calls.Pin, taints, aim, pools=pools, override=override)

    def prefer(self, pool, **aim):
        (wanted,) = any_of([pool.selector])
        return self._add(calls.Prefer, pool.taints, aim, pool=pool, requirements=wanted, weight=100)

    def attract(self, labels, override=False, **aim):
        (wanted,) = any_of([labels])
        return self._add(calls.Attract, [], aim, requirements=wanted, override=override)

    def avoid(self, labels, **aim):
        return self._add(calls.Avoid, [], aim, requirements=any_of([labels])[0])

    def spread(self, key, **aim):
        return self._add(calls.Spread, [], aim, key=key, max_skew=1, is_required=False)

    def exclude(self, name):
        self.record.excluded[self.app.record(name)] = calls.Origin.of_caller()
        return self

    def add_pod_path(self, kind, path, names=()):
        self.record.pod_paths[PodPath(kind, path, tuple(names))] = calls.Origin.of_caller()
        return self

    def add_custom_resources(self, source):
        self.record.custom_resources |= read_entries(source)
        return self
