"""The parts of a plan's meaning that depend on what flows into each operator."""

from dataclasses import dataclass, replace

from brimpy.engine.expressions.base import Expression, Field
from brimpy.engine.functions.calls import Call
from brimpy.engine.operators.base import Operator, Plan
from brimpy.engine.operators.branches import Branching, Combine
from brimpy.engine.operators.fields import Cut, Drop, Put, Rename
from brimpy.engine.operators.fuse import Fuse
from brimpy.engine.operators.join import Join
from brimpy.engine.operators.limits import Head, Tail, Uniq
from brimpy.engine.operators.rows import Filter
from brimpy.engine.operators.scan import Scan
from brimpy.engine.operators.shape import Shape
from brimpy.engine.operators.sort import Merge, Sort
from brimpy.engine.operators.summarize import Summarize
from brimpy.engine.ordering import Direction
from brimpy.engine.sources import SourceOrder
from brimpy.engine.type_names import LearnTypeNames, TypeNames
from brimpy.errors import BrimpyError

_WAIT = (Sort, Summarize, Tail, Join, Fuse, Shape)
_KEEP_ORDER = (Filter, Head, Tail, Uniq, Cut, Put, Drop, Rename)
_KEEP_ORDER_OF_FIRST_ARGUMENT = ("every", "bucket", "ceil", "floor", "round")


@dataclass(frozen=True)
class _Flow:
    """What is known of one stream."""

    order: SourceOrder | None = None
    from_pool: bool = False
    """Its order is that of its source, rather than of a `sort`."""
    untouched: bool = False
    """Only searches lie between it and its source."""
    waits: bool = False
    """It gives nothing until its input has ended."""


def connect(plan: Plan, names: TypeNames) -> Plan:
    connected, flows = _connect(plan, [_Flow()], names)
    return (*connected, *_combining(flows))


def _combining(flows: list[_Flow]) -> Plan:
    """Branches that stream come before those that wait, as they would if all ran at once."""
    order = sorted(range(len(flows)), key=lambda at: flows[at].waits)
    return (Combine(tuple(order)),) if len(flows) > 1 else ()


def _connect(plan: Plan, flows: list[_Flow], names: TypeNames) -> tuple[Plan, list[_Flow]]:
    connected: list[Operator] = []
    for operator in plan:
        flow = flows[0] if len(flows) == 1 else _Flow()
        if not isinstance(operator, Join | Merge):
            connected += _combining(flows)
        match operator:
            case Scan(source):
                if names.looked_up_when_running:
                    connected.append(operator)
                    operator = LearnTypeNames(names)
                outputs = [_Flow(source.order, from_pool=True, untouched=True)]
            case Filter() if flow.untouched:
                operator, outputs = operator.changed(reports_errors=False), [flow]
            case Branching():
                branches = [
                    _connect(branch, [replace(flow, untouched=False, waits=False)], names)
                    for branch in operator.branches
                ]
                operator = operator.changed(branches=tuple(branch for branch, _ in branches))
                outputs = [output for _, ends in branches for output in ends]
            case Join():
                operator, outputs = _directed(operator, flows), [_Flow()]
            case Sort((Field(path), *_), directions):
                outputs = [_Flow(SourceOrder(path, directions[0].descending))]
            case Summarize((key, *_), _, paths) if flow.from_pool and flow.order and _follows(key, flow.order):
                # Groups of a pool's key come out in the pool's order, however the pool was read.
                connected.append(operator)
                down = flow.order.descending
                operator = Sort((Field(paths[0]),), (Direction(down, nulls_first=down),))
                outputs = [_Flow(SourceOrder(paths[0], down))]
            case _:
                outputs = [replace(flow, untouched=False) if isinstance(operator, _KEEP_ORDER) else _Flow()]
        connected.append(operator)
        waited = isinstance(operator, _WAIT) or all(flow.waits for flow in flows)
        flows = [replace(output, waits=True) if waited else output for output in outputs]
    return tuple(connected), flows


def _follows(key: Expression, order: SourceOrder) -> bool:
    if isinstance(key, Call) and key.function.name in _KEEP_ORDER_OF_FIRST_ARGUMENT:
        key = key.arguments[0]
    return isinstance(key, Field) and key.path == order.path


def _directed(join: Join, flows: list[_Flow]) -> Join:
    """A join descends if the side whose rows it keeps, or else the other, was sorted so."""
    if len(flows) != 2:
        raise BrimpyError("join needs exactly two branches before it, or one in parentheses: join (...) on ...")
    sides = list(zip(flows, (join.left_key, join.right_key), strict=True))
    for flow, key in reversed(sides) if join.style == "right" else sides:
        if flow.order and isinstance(key, Field) and key.path == flow.order.path:
            return join.changed(descending=flow.order.descending)
    return join
