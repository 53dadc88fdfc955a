"""Tell a source when only its first record of each type is wanted whole, as for `sample`, `any(this)` and `fuse`."""

from collections.abc import Sequence
from dataclasses import replace

from brimpy.engine.aggregates.calls import Aggregation
from brimpy.engine.expressions.base import EVERYTHING, Constant, Expression, Field
from brimpy.engine.functions.calls import Call
from brimpy.engine.operators.base import Operator, Plan
from brimpy.engine.operators.fuse import Fuse
from brimpy.engine.operators.scan import Scan
from brimpy.engine.operators.summarize import Summarize, SummarizeWithSamples
from brimpy.engine.optimiser.fields import push_fields
from brimpy.engine.optimiser.order import relax_order
from brimpy.engine.optimiser.rewriting import rewrite_pairs
from brimpy.engine.optimiser.shapes import push_shapes, values_read
from brimpy.engine.sources import Sampling
from brimpy.model.types import BOOL
from brimpy.model.values import Value

_NEVER = Constant(Value(BOOL, False))


def push_samples(plan: Plan) -> Plan:
    return rewrite_pairs(plan, _push)


def _push(before: Operator, after: Operator) -> Sequence[Operator] | None:
    match before, after:
        case Scan() as scan, Fuse() if scan.is_repeatable:
            return scan, Fuse(_samples_of(scan, ()))
        case Scan() as scan, Summarize() as summarize if not summarize.stateful:
            return _summarized(scan, summarize)
    return None


def _summarized(scan: Scan, summarize: Summarize) -> Sequence[Operator] | None:
    sampled = list(map(_needs_only_samples, summarize.aggregations))
    if not any(sampled) or () in values_read(summarize.keys):
        return None
    samples = _samples_of(scan, tuple(key for key in summarize.keys if not _is_type_of_this(key)))
    if all(sampled):
        return samples, summarize
    if not scan.is_repeatable or not all(key.repeatable for key in summarize.keys):
        return None
    of_rest = _without(summarize, sampled)
    narrowed, _ = relax_order(push_shapes(push_fields((scan, of_rest))))
    return narrowed, SummarizeWithSamples(samples, _without(summarize, [not each for each in sampled]), of_rest)


def _needs_only_samples(aggregation: Aggregation) -> bool:
    return aggregation.aggregate.by_samples and _is_this(aggregation.argument) and aggregation.where is None


def _is_type_of_this(key: Expression) -> bool:
    return isinstance(key, Call) and key.function.name == "typeof" and _is_this(key.arguments[0])


def _is_this(expression: Expression) -> bool:
    return isinstance(expression, Field) and not expression.path


def _samples_of(scan: Scan, keys: tuple[Expression, ...]) -> Scan:
    return scan.requesting(sampling=Sampling(keys), fields=EVERYTHING, values=EVERYTHING, ordered=True)


def _without(summarize: Summarize, left_out: Sequence[bool]) -> Summarize:
    """Those aggregates keep their places, but take no rows."""
    aggregations = (
        Aggregation(replace(each.aggregate, order_matters=False), _NEVER, where=_NEVER) if is_left_out else each
        for each, is_left_out in zip(summarize.aggregations, left_out, strict=True)
    )
    return summarize.changed(aggregations=tuple(aggregations))
