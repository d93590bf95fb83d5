"""Every rule. A rule is a pure function that yields notes, and its id never changes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from ..findings import Note, Severity
from ..workload import Manifest, Workload
from . import daemon_sets, fitting, replicas, tolerations, written, wrong_node

_Judged = TypeVar("_Judged", Manifest, Workload)


@dataclass(frozen=True)
class Rule(Generic[_Judged]):
    severity: Severity
    judge: Callable[[_Judged], Iterator[Note]]


MANIFEST_RULES: dict[str, Rule[Manifest]] = {
    "invalid-toleration": Rule("error", written.invalid_toleration),
    "misplaced-tolerations": Rule("error", written.misplaced_tolerations),
    "repeated-key": Rule("error", written.repeated_key),
    "invalid-selector": Rule("error", written.invalid_selector),
}
WORKLOAD_RULES: dict[str, Rule[Workload]] = {
    "unschedulable": Rule("error", fitting.unschedulable),
    "reserved-pool": Rule("error", wrong_node.reserved_pool),
    "unconfirmed": Rule("warning", fitting.unconfirmed),
    "shut-out": Rule("warning", wrong_node.shut_out),
    "too-few-nodes": Rule("warning", replicas.too_few_nodes),
    "wrong-node": Rule("warning", wrong_node.wrong_node),
    "daemonset-nowhere": Rule("warning", daemon_sets.daemonset_nowhere),
    "daemonset-gap": Rule("warning", daemon_sets.daemonset_gap),
    "blanket-toleration": Rule("warning", tolerations.blanket_toleration),
    "eviction-loop": Rule("warning", wrong_node.eviction_loop),
    "ineffective-toleration": Rule("warning", tolerations.ineffective_toleration),
    "ineffective-constraint": Rule("warning", replicas.ineffective_constraint),
    "near-miss": Rule("warning", tolerations.near_miss),
    "feature-gate": Rule("warning", tolerations.feature_gate),
}
VALUES_RULES: dict[str, Rule[Manifest]] = {
    "invalid-toleration": Rule("warning", written.invalid_toleration_in_values),
    "unconfirmed": Rule("warning", written.unconfirmed_in_values),
}
RULES: dict[str, Severity] = {
    **{rule_id: rule.severity for rule_id, rule in MANIFEST_RULES.items()},
    **{rule_id: rule.severity for rule_id, rule in WORKLOAD_RULES.items()},
    "cannot-colocate": "warning",  # the one rule that looks at other workloads
}
