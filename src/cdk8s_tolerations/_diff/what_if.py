"""A pool as it would be with one taint more, or one fewer."""

from collections.abc import Sequence
from dataclasses import replace

from .._nodes.pool import NodePool, facts_of, pool_of
from .._values.enums import TaintEffect
from .._values.errors import TolerationsError, listed, show
from .._values.syntax import check_key, split_taint
from .._values.taint import Taint


def retainted(pool: NodePool, text: str) -> NodePool:
    """`text` is as `kubectl taint --overwrite` takes it: a trailing `-` removes."""
    facts = facts_of(pool)
    added = () if text.endswith("-") else (Taint.of(text),)
    key, _, effect = split_taint(text.removesuffix("-"))
    check_key(key)
    effect = effect and TaintEffect(TaintEffect.__members__.get(effect, effect))

    def changed(taints: Sequence[Taint]) -> tuple[Taint, ...]:
        kept = (taint for taint in taints if taint.key != key or effect not in (None, taint.effect))
        return (*kept, *added)

    carried = list(dict.fromkeys(taint for member in facts.members for taint in member.taints))
    if not added and len(changed(carried)) == len(carried):
        has = f"It has {listed(list(map(str, carried)))}." if carried else "It has none."
        raise TolerationsError(f"Pool {show(pool.name)} has no such taint to remove. {has}")
    template = facts.template and replace(facts.template, taints=changed(facts.template.taints))
    nodes = tuple(node._replace(taints=changed(node.taints)) for node in facts.nodes)
    return pool_of(replace(facts, taints=changed(facts.taints), template=template, nodes=nodes))
