"""Planning pipelines and their operators."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, singledispatch

from brimpy.engine.expressions.base import THIS, Constant, Expression, Field, Variable
from brimpy.engine.functions.calls import Call, UserFunction
from brimpy.engine.functions.registry import FUNCTIONS
from brimpy.engine.library import LIBRARY
from brimpy.engine.operators import branches, fuse, join, lateral, limits, rows, scan, sort, summarize
from brimpy.engine.operators.base import Plan
from brimpy.engine.operators.shape import Shape
from brimpy.engine.ordering import Direction
from brimpy.engine.planning import assignments
from brimpy.engine.planning.expressions import (
    TRUE,
    constant_value,
    is_condition,
    plan_aggregation,
    plan_all,
    plan_comparison,
    plan_expression,
    plan_unfolded,
)
from brimpy.engine.planning.flow import connect
from brimpy.engine.planning.literals import define_type, resolve_type
from brimpy.engine.planning.scope import Scope, UserOperator, blaming
from brimpy.engine.planning.sources import plan_source
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.errors import QueryError
from brimpy.engine.syntax.parser import parse
from brimpy.engine.syntax.traversal import transform, walk
from brimpy.engine.syntax.words import is_aggregate
from brimpy.model import types
from brimpy.model.values import Value

MAX_OPERATORS = 1000
"""In one pipeline, once user operators are expanded."""


@singledispatch
def plan_operator(node: tree.Operator, scope: Scope) -> Plan:
    assert isinstance(node, tree.Source)
    return plan_source(node, scope)


@plan_operator.register
def plan_pipeline(node: tree.Pipeline, scope: Scope) -> Plan:
    scope = scope.nested()
    _declare(node.declarations, scope)
    plan: Plan = ()
    for operator in node.operators:
        if isinstance(operator, tree.Output) and operator is not node.operators[-1]:
            raise QueryError("output must end its branch", operator.span)
        with blaming(operator):
            plan += plan_operator(operator, scope)
        if len(plan) > MAX_OPERATORS:
            raise QueryError(f"the query has more than {MAX_OPERATORS} operators", operator.span)
    return plan


def _declare(declarations: Sequence[tree.Declaration], scope: Scope) -> None:
    functions = []
    for node in declarations:
        with blaming(node):
            match node:
                case tree.ConstDeclaration():
                    scope.define(node.name, Constant(constant_value(node.value, scope)), node)
                case tree.TypeDeclaration():
                    scope.define(node.name, Constant(Value(types.TYPE, define_type(node.name, node.type, scope))), node)
                case tree.OpDeclaration():
                    _bind(node.parameters, [THIS] * len(node.parameters), scope, node)
                    scope.define(node.name, UserOperator(node, scope), node)
                case tree.FuncDeclaration():
                    functions.append((node, UserFunction(node.name, tuple(map(Variable, node.parameters)))))
    # Functions may call one another, so any of them may keep state if one does.
    stateful = any(is_aggregate(inner) or _is_random(inner) for node, _ in functions for inner in walk(node))
    for node, function in functions:
        function.stateful = stateful
        scope.define(node.name, function, node)
    for node, function in functions:
        function.body = plan_expression(node.body, _bind(node.parameters, function.parameters, scope, node))


def _is_random(node: tree.Node) -> bool:
    return isinstance(node, tree.Call) and node.name in FUNCTIONS and FUNCTIONS[node.name].random


def _bind(names: Sequence[str], values: Sequence[Expression], scope: Scope, node: tree.Node) -> Scope:
    inner = scope.nested()
    for name, value in zip(names, values, strict=True):
        inner.define(name, value, node)
    return inner


@plan_operator.register
def _implied(node: tree.Implied, scope: Scope) -> Plan:
    call = node.expression
    if isinstance(call, tree.Call) and isinstance(operator := scope.find(call.name), UserOperator):
        return _expand(operator, call, scope)
    if isinstance(call, tree.Call) and call.name in LIBRARY and scope.find(call.name) is None:
        return _expand_library(call, scope)
    expression = plan_expression(call, scope)
    return (rows.Filter(expression, reports_errors=True) if is_condition(expression) else rows.Yield((expression,)),)


def _expand(operator: UserOperator, call: tree.Call, scope: Scope) -> Plan:
    parameters = operator.declaration.parameters
    if call.where is not None:
        raise QueryError("an operator cannot have a where clause", call.span)
    if len(call.arguments) != len(parameters):
        raise QueryError(f"{call.name}() takes {len(parameters)} arguments, not {len(call.arguments)}", call.span)
    if operator in scope.expanding:
        cycle = " -> ".join(each.declaration.name for each in (*scope.expanding, operator))
        raise QueryError(f"operator cycle found: {cycle}", call.span)
    arguments = [
        field if isinstance(field := plan_expression(node, scope), Field) else Constant(constant_value(node, scope))
        for node in call.arguments
    ]
    inner = replace(_bind(parameters, arguments, operator.scope, call), expanding=(*scope.expanding, operator))
    return plan_pipeline(operator.declaration.body, inner)


def _expand_library(call: tree.Call, scope: Scope) -> Plan:
    """The user's declarations do not reach into it, nor its own out of it."""
    arguments = [constant_value(node, scope) for node in call.arguments]
    if call.where is not None or any(each.type is not types.STRING or each.data is None for each in arguments):
        raise QueryError(f"{call.name}() takes only strings, and no where clause", call.span)
    body = _parsed(LIBRARY[call.name](*(each.data for each in arguments)))
    return plan_pipeline(body, replace(scope, parent=None, symbols={}))


@lru_cache
def _parsed(text: str) -> tree.Pipeline:
    """Without positions, which would be taken for positions in the user's text."""
    return transform(parse(text), lambda node: node.changed(span=None))


@plan_operator.register
def _where(node: tree.Where, scope: Scope) -> Plan:
    return (rows.Filter(plan_expression(node.condition, scope), reports_errors=True),)


@plan_operator.register
def _yield(node: tree.Yield, scope: Scope) -> Plan:
    return (rows.Yield(plan_all(node.values, scope)),)


@plan_operator.register
def _assert(node: tree.Assert, scope: Scope) -> Plan:
    details = {
        "message": tree.Literal("string", "assertion failed"),
        "expr": tree.Literal("string", node.text),
        "on": tree.Name("this"),
    }
    failure = tree.Call("error", (tree.RecordExpression(tuple(map(tree.Binding, details, details.values()))),))
    return plan_operator(tree.Yield((tree.Conditional(node.condition, tree.Name("this"), failure),)), scope)


@plan_operator.register
def _cut(node: tree.Cut, scope: Scope) -> Plan:
    return (assignments.plan_cut(node.assignments, scope),)


@plan_operator.register
def _put(node: tree.Put, scope: Scope) -> Plan:
    return (assignments.plan_put(node.assignments, scope),)


@plan_operator.register
def _rename(node: tree.Rename, scope: Scope) -> Plan:
    return (assignments.plan_rename(node.assignments, scope),)


@plan_operator.register
def _drop(node: tree.Drop, scope: Scope) -> Plan:
    return (assignments.plan_drop(node.fields, scope),)


plan_operator.register(tree.Summarize, assignments.plan_summarize)


@plan_operator.register
def _sample(node: tree.Sample, scope: Scope) -> Plan:
    first = plan_aggregation(tree.Call("any", (node.value,)), scope)
    by_type = summarize.Summarize((Call(FUNCTIONS["typeof"], (first.argument,)),), (first,), (("shape",), ("sample",)))
    return by_type, rows.Yield((Field(("sample",)),))


@plan_operator.register
def _sort(node: tree.Sort, scope: Scope) -> Plan:
    descending = [key.descending != node.reverse for key in node.keys] or [node.reverse]
    # As in zq, `-nulls` places the first key's nulls, and a key that runs the other way has them at the other end.
    directions = tuple(Direction(down, node.nulls_first == (down == descending[0])) for down in descending)
    return (sort.Sort(plan_all([key.value for key in node.keys], scope), directions),)


@plan_operator.register
def _top(node: tree.Top, scope: Scope) -> Plan:
    if not node.fields:
        raise QueryError("top needs something to order by, as in: top 10 count", node.span)
    ordered = sort.Sort(plan_all(node.fields, scope), (Direction(descending=True),) * len(node.fields))
    return ordered, limits.Head(1 if node.limit is None else _count(node.limit, scope))


@plan_operator.register
def _head_or_tail(node: tree.Head | tree.Tail, scope: Scope) -> Plan:
    return ((limits.Head if isinstance(node, tree.Head) else limits.Tail)(_count(node.count, scope)),)


def _count(node: tree.Expression, scope: Scope) -> int:
    count = constant_value(node, scope)
    if count.type.under not in types.INTEGERS or (count.data or 0) < 1:
        raise QueryError("the count must be a positive integer", node.span)
    return int(count.data)


@plan_operator.register
def _uniq(node: tree.Uniq, scope: Scope) -> Plan:
    return (limits.Uniq(node.count),)


@plan_operator.register
def _pass(node: tree.Pass | tree.Output, scope: Scope) -> Plan:
    return ()


@plan_operator.register
def _fuse_or_shape(node: tree.Fuse | tree.Shape, scope: Scope) -> Plan:
    return (fuse.Fuse() if isinstance(node, tree.Fuse) else Shape(),)


@plan_operator.register
def _debug(node: tree.Debug, scope: Scope) -> Plan:
    value = plan_expression(node.value, scope)
    return () if scope.show_debug is None else (rows.Debug(value, scope.show_debug),)


@plan_operator.register
def _explode(node: tree.Explode, scope: Scope) -> Plan:
    target = plan_expression(node.target, scope)
    if not isinstance(target, Field) or len(target.path) != 1:
        raise QueryError("a top-level field is needed here", node.target.span)
    return (rows.Explode(plan_all(node.values, scope), resolve_type(node.type, scope), target.path[0]),)


def _plan_over(node: tree.Over, scope: Scope) -> lateral.Over:
    if node.variables and node.body is None:
        raise QueryError("`with` needs a lateral query, as in: over a with b => (...)", node.span)
    scope = scope.nested()
    variables = []
    for binding in node.variables:
        variables.append((Variable(binding.name), plan_expression(binding.value, scope)))
        scope.define(binding.name, variables[-1][0], binding)
    body = () if node.body is None else connect(plan_pipeline(node.body, scope), scope.type_names)
    return lateral.Over(plan_all(node.values, scope), tuple(variables), body)


@plan_operator.register
def _over(node: tree.Over, scope: Scope) -> Plan:
    return (_plan_over(node, scope),)


@plan_unfolded.register
def _lateral(node: tree.Lateral, scope: Scope) -> Expression:
    return lateral.Lateral(_plan_over(node.over, scope))


@plan_operator.register
def _fork(node: tree.Fork, scope: Scope) -> Plan:
    plans = tuple(plan_pipeline(branch, scope) for branch in node.branches)
    return plans[0] if len(plans) == 1 else (branches.Fork(plans),)


@plan_operator.register
def _switch(node: tree.Switch, scope: Scope) -> Plan:
    conditions: list[Expression]
    if node.value is None:
        conditions = [TRUE if case.value is None else plan_expression(case.value, scope) for case in node.cases]
    else:
        value = plan_expression(node.value, scope)
        cases = [() if case.value is None else (_case_test(case.value, scope),) for case in node.cases]
        conditions = [branches.IsCase(value, own or sum(cases, ()), is_default=not own) for own in cases]
    return (branches.Switch(tuple(plan_pipeline(case.body, scope) for case in node.cases), tuple(conditions)),)


def _case_test(node: tree.Expression, scope: Scope) -> Expression:
    return plan_comparison(tree.Binary("==", tree.Name("this"), node), THIS, Constant(constant_value(node, scope)))


@plan_operator.register
def _merge(node: tree.Merge, scope: Scope) -> Plan:
    return (sort.Merge(plan_expression(node.key, scope)),)


@plan_operator.register
def _join(node: tree.Join, scope: Scope) -> Plan:
    left, right = plan_all((node.left_key, node.right_key), scope)
    return (join.Join(node.style, left, right, assignments.plan_cut(node.assignments, scope)),)


@plan_operator.register
def _load(node: tree.Load, scope: Scope) -> Plan:
    return (scan.Load(scope.catalog.loader(node)),)
