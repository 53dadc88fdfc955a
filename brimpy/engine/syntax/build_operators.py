"""Turns the grammar's operator, source and declaration rules into tree nodes: one method for each rule."""

from brimpy.engine.syntax import tree
from brimpy.engine.syntax.build_expressions import THIS
from brimpy.engine.syntax.build_sql import SqlBuilder
from brimpy.engine.syntax.errors import QueryError
from brimpy.engine.syntax.tree import Assignment, Call, Expression, Name, Operator, Pipeline, SortKey
from brimpy.engine.syntax.words import COMPARATORS, is_aggregate

Assignments = tuple[Assignment, ...]
Expressions = tuple[Expression, ...]


class OperatorBuilder(SqlBuilder):
    fields = assignments = columns = aggregates = no_aggregates = SqlBuilder.expressions
    declarations = parameters = sort_flags = SqlBuilder.expressions
    query = join_style = summarize = tap = SqlBuilder.only

    # These rules' parts are their nodes' fields.
    const_declaration = tree.ConstDeclaration
    type_declaration = tree.TypeDeclaration
    assignment = Assignment
    case = tree.Case
    where = tree.Where
    yield_ = tree.Yield
    cut = tree.Cut
    drop = tree.Drop
    put = tree.Put
    rename = tree.Rename
    head = tree.Head
    tail = tree.Tail
    fuse = tree.Fuse
    shape = tree.Shape
    pass_ = tree.Pass
    merge = tree.Merge
    output = tree.Output

    def scope(self, declarations: tuple[tree.Declaration, ...], body: Pipeline) -> Pipeline:
        return Pipeline(body.operators, declarations)

    def nested_scope(self, scope: Pipeline) -> Pipeline:
        return scope.changed(span=self.span)

    def pipeline(self, *steps: Operator | tuple[Operator, ...]) -> Pipeline:
        return Pipeline(tuple(each for step in steps for each in (step if isinstance(step, tuple) else (step,))))

    def func_declaration(self, name: str, parameters: tuple[str, ...], body: Expression) -> tree.Declaration:
        self.declared.add(name)
        return tree.FuncDeclaration(name, parameters, body)

    def op_declaration(self, name: str, parameters: tuple[str, ...], body: Pipeline) -> tree.Declaration:
        self.declared.add(name)
        return tree.OpDeclaration(name, parameters, body)

    def implied(self, expression: Expression) -> Operator:
        if is_aggregate(expression) and isinstance(expression, Call) and expression.name not in self.declared:
            return tree.Summarize((Assignment(None, expression, span=expression.span),))
        match expression:
            case tree.Logical("and", (first, tree.Keyword(tree.Literal("string", "by")), *_)) if is_aggregate(first):
                raise QueryError("by takes one or more keys, with commas between them", expression.span)
        boolean = _is_boolean(expression)
        if boolean is None:
            return tree.Implied(expression)
        return tree.Where(expression) if boolean else tree.Yield((expression,))

    def implied_put(self, assignments: Assignments) -> Operator:
        aggregating = [is_aggregate(assignment.value) for assignment in assignments]
        if all(aggregating):
            return tree.Summarize(assignments)
        if any(aggregating):
            raise QueryError("aggregates and plain assignments cannot share one list; put | between them", self.span)
        if len(assignments) == 1 and assignments[0].target == THIS:
            return tree.Yield((assignments[0].value,))
        return tree.Put(assignments)

    def aggregation(
        self,
        keyword: str | None,
        every: tree.Literal | None,
        aggregates: Assignments,
        keys: Assignments | None,
        limit: str | None,
        even_if_empty: bool | None,
    ) -> Operator:
        keys = keys or ()
        if every:
            keys = (Assignment(None, Call("every", (every,), span=every.span), span=every.span), *keys)
        if not (keyword or keys or limit or even_if_empty) and len(aggregates) == 1 and aggregates[0].target is None:
            return self.implied(aggregates[0].value)
        return tree.Summarize(aggregates, keys, int(limit or 0), bool(even_if_empty))

    def even_if_empty(self, *_words: str) -> bool:
        return True

    def unnamed(self, value: Expression) -> Assignment:
        return Assignment(None, value)

    def fork(self, *branches: Pipeline) -> Operator:
        return tree.Fork(branches)

    def switch(self, value: Expression, *cases: tree.Case) -> Operator:
        return tree.Switch(value, cases)

    def switch_on_conditions(self, *cases: tree.Case) -> Operator:
        return tree.Switch(None, cases)

    def default_case(self, body: Pipeline) -> tree.Case:
        return tree.Case(None, body)

    def assert_(self, condition: Expression) -> Operator:
        return tree.Assert(condition, self.text[self.span.start : self.span.end].removeprefix("assert").lstrip())

    def sort(self, flags: tuple[str, ...], keys: tuple[SortKey, ...] | None) -> Operator:
        names = [flag.split()[0] for flag in flags]
        if len(set(names)) < len(names):
            raise QueryError("sort is given the same flag twice", self.span)
        return tree.Sort(keys or (), "-r" in flags, any(flag.endswith("first") for flag in flags))

    def top(self, limit: Expression | None, flush: str | None, fields: Expressions | None) -> Operator:
        return tree.Top(limit, fields or (), flush is not None)

    def uniq(self, count: str | None) -> Operator:
        return tree.Uniq(count is not None)

    def sample(self, value: Expression | None) -> Operator:
        return tree.Sample(value or THIS)

    def debug(self, value: Expression | None) -> Operator:
        return tree.Debug(value or THIS)

    def explode(self, values: Expressions, type_: tree.TypeExpression, target: Expression | None) -> Operator:
        return tree.Explode(values, type_, target) if target else tree.Explode(values, type_)

    def over(self, values: Expressions, variables: tuple[tree.Binding, ...] | None, body: Pipeline | None) -> Operator:
        return tree.Over(values, variables or (), body)

    def join(
        self,
        style: str | None,
        right: Pipeline | None,
        left_key: Expression,
        right_key: Expression | None,
        assignments: Assignments | None,
    ) -> tuple[Operator, ...]:
        join = tree.Join(style or "inner", left_key, right_key or left_key, assignments or (), span=self.span)
        return (tree.Fork((Pipeline((tree.Pass(),)), right), span=self.span), join) if right else (join,)

    def load(self, pool: str | Name, *details: str | None) -> Operator:
        return tree.Load(self.word(pool), *details)

    def leg(self, source: Operator, rest: Pipeline | None) -> Pipeline:
        return Pipeline((source, *(rest.operators if rest else ())))

    def pool(self, name: str | Name | tree.Pattern, commit: str | None, meta: Name | None, tap: str | None) -> Operator:
        return tree.Pool(name, commit, meta.name if meta else None, tap is not None)

    def lake_metadata(self, meta: Name) -> Operator:
        return tree.Pool(None, meta=meta.name)

    def file(self, path: str | Name, format_: str | None, order: tuple[SortKey, ...] | None) -> Operator:
        return tree.File(path, format_, order or ())

    def get(
        self,
        url: str | Name,
        format_: str | None,
        order: tuple[SortKey, ...] | None,
        method: str | None,
        headers: tree.RecordExpression | None,
        body: str | None,
    ) -> Operator:
        return tree.Get(url, format_, order or (), method, headers, body)


def _is_boolean(expression: Expression) -> bool | None:
    """Whether a bare expression is a filter; None where that depends on what a name stands for."""
    while isinstance(expression, tree.Unary):
        expression = expression.operand
    match expression:
        case Call() | Name() | tree.Conditional():
            return None
        case tree.Binary(operator):
            return operator in (*COMPARATORS, "~")
        case tree.Literal(type_name):
            return type_name == "bool"
    return isinstance(expression, tree.Logical | tree.Keyword | tree.Pattern)
