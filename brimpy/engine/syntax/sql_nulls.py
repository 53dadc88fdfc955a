"""SQL's nulls, in Zed's terms. A comparison with a null is itself null, and a field that a record lacks is null too."""

from brimpy.engine.syntax import tree
from brimpy.engine.syntax.build_expressions import logical
from brimpy.engine.syntax.traversal import N, map_children
from brimpy.engine.syntax.tree import Binary, Call, Expression, Literal
from brimpy.engine.syntax.words import COMPARATORS

NULL = Literal("null", "null")
UNKNOWN = Call("bool", (NULL,))
_TESTS = (*COMPARATORS, "~")


def is_null(value: Expression, negated: bool = False) -> Expression:
    return Binary("!=" if negated else "==", Call("coalesce", (value, NULL)), NULL)


def null_if_any_is(operands: list[Expression], null: Expression, otherwise: Expression) -> Expression:
    return tree.Conditional(logical("or", tuple(map(is_null, operands))), null, otherwise)


def three_valued(node: N) -> N | Expression:
    """The expression with comparisons that give null for a null.

    Those inside another comparison stay Zed's, since the rewriting repeats its operands.
    """
    if isinstance(node, Binary) and node.operator in _TESTS:
        nullable = _nullable_operands(node)
        return null_if_any_is(nullable, UNKNOWN, node) if nullable else node
    return node if isinstance(node, tree.Lateral) else map_children(node, three_valued)


def as_filter(condition: Expression) -> Expression:
    """`three_valued` where false and null come to the same, so that most comparisons stay as a scan can use them."""
    match condition:
        case tree.Logical():
            return map_children(condition, as_filter)
        case tree.Unary("!", tree.Logical(operator, operands)):
            negated = tuple(as_filter(tree.Unary("!", operand)) for operand in operands)
            return tree.Logical("or" if operator == "and" else "and", negated)
        case (Binary("!=") as test) | tree.Unary("!", Binary() as test):
            known = (Binary("!=", operand, NULL) for operand in _nullable_operands(test))
            return logical("and", (condition, *known))
        case Binary():
            return condition
    return three_valued(condition)


def sql_aggregate(call: Call) -> Call:
    """`count(a)` passes over nulls, as the other aggregates do."""
    arguments = tuple(map(three_valued, call.arguments))
    conditions = [as_filter(call.where)] if call.where else []
    if call.name == "count":
        conditions += [Binary("!=", argument, NULL) for argument in arguments]
    return call.changed(arguments=arguments, where=logical("and", tuple(conditions)) if conditions else None)


def _nullable_operands(node: Binary) -> list[Expression]:
    """Those that make a comparison unknown if they are null. A test for null has none."""
    if NULL in (node.left, node.right):
        return []
    written_out = Literal | tree.Pattern | tree.ArrayExpression | tree.SetExpression
    return [side for side in (node.left, node.right) if not isinstance(side, written_out)]
