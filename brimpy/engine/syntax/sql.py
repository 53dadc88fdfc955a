"""Lowers a SELECT statement to Zed operators."""

from collections.abc import Iterator

from brimpy.engine.syntax import tree
from brimpy.engine.syntax.build_expressions import THIS, cast_to
from brimpy.engine.syntax.errors import QueryError
from brimpy.engine.syntax.printer import to_text
from brimpy.engine.syntax.sql_nulls import NULL, as_filter, null_if_any_is, sql_aggregate, three_valued
from brimpy.engine.syntax.traversal import N, check_depth, field_expression, field_path, map_children, transform, walk
from brimpy.engine.syntax.tree import Assignment, Call, Expression, Literal, Name, Node, Operator, Pipeline
from brimpy.engine.syntax.words import is_aggregate

Path = tuple[str, ...]

_ROW = Name("row")
_WORDS = {"NULL": NULL, "TRUE": Literal("bool", "true"), "FALSE": Literal("bool", "false")}


class Column(Node, frozen=True):
    value: Expression
    alias: str | None


class Star(Node, frozen=True):
    """Every column of the table with this alias, or of all tables."""

    table: str | None


class TableClause(Node, frozen=True):
    source: tree.Source
    alias: str


class JoinClause(Node, frozen=True):
    style: str
    table: TableClause
    condition: Expression


class Select(Node, frozen=True):
    columns: tuple[Column, ...]
    stars: tuple[Star, ...]
    distinct: bool
    table: TableClause | None
    joins: tuple[JoinClause, ...]
    where: Expression | None
    group_by: tuple[Expression, ...]
    having: Expression | None
    order_by: tuple[tree.SortKey, ...]
    limit: int | None
    offset: int

    @property
    def aliases(self) -> list[str]:
        return [table.alias for table in (self.table, *(join.table for join in self.joins)) if table]


def lower(select: Select) -> Iterator[Operator]:
    check_depth(select)
    select = transform(select, in_lower_case)
    targets = _column_targets(select)
    select = _resolve_column_references(select)
    if select.table and select.joins:
        yield from _joined(select.table, select.joins)
    elif select.table:
        yield select.table.source
        select = _without_qualifier(select, select.table.alias)
    if select.where:
        yield tree.Where(as_filter(select.where))
    if select.group_by or select.having or any(map(is_aggregate, walk(select.changed(where=None)))):
        summarize, select = _grouped(select)
        yield summarize
    if select.having:
        yield tree.Where(as_filter(select.having))
    if select.order_by:
        yield tree.Sort(tuple(map_children(key, three_valued) for key in select.order_by))
    if select.distinct:
        yield from _projected(select, targets)
        yield tree.Summarize((), (Assignment(_ROW, THIS),))
        yield tree.Yield((_ROW,))
        yield from _limited(select.limit, select.offset)
    else:  # Straight after a sort, a limit saves most of its work.
        yield from _limited(select.limit, select.offset)
        yield from _projected(select, targets)


def _limited(limit: int | None, offset: int) -> Iterator[Operator]:
    if limit is not None:
        yield tree.Head(Literal("int64", str(offset + limit))) if limit else tree.Where(Literal("bool", "false"))
    if offset:
        yield tree.Yield((tree.RecordExpression((tree.Binding("row", THIS), tree.Binding("number", Call("count")))),))
        yield tree.Where(tree.Binary(">", Name("number"), Literal("int64", str(offset))))
        yield tree.Yield((_ROW,))


def in_lower_case(node: N) -> N | Literal:
    """SQL's capitals, as in `COUNT(a)` and `NULL`, in Zed's spelling."""
    if isinstance(node, Name) and node.name.upper() in _WORDS:
        return _WORDS[node.name.upper()].changed(span=node.span)
    return node.changed(name=node.name.lower()) if isinstance(node, Call) and node.name.isupper() else node


def _column_targets(select: Select) -> list[Path]:
    """Where each column goes in the result. A name that is taken gets a number."""
    paths: list[Path] = []
    for column in select.columns:
        path = (column.alias,) if column.alias else field_path(column.value)
        if path and len(path) > 1 and path[0] in select.aliases:
            path = path[1:]
        path = path or (column.value.name if isinstance(column.value, Call) else to_text(column.value),)
        paths.append((*path[:-1], f"{path[-1]}_{len(paths) + 1}") if path in paths else path)
    return paths


def _resolve_column_references(select: Select) -> Select:
    """Replace a result column's alias or number by its value."""
    named = {column.alias: column.value for column in select.columns}

    def by_alias(node: Node) -> Node:
        if isinstance(node, Name):
            return named.get(node.name, node)
        return node if is_aggregate(node) else map_children(node, by_alias)

    def resolve(value: Expression) -> Expression:
        if isinstance(value, Literal) and value.type == "int64":
            numbered = {str(number): column.value for number, column in enumerate(select.columns, 1)}
            if select.stars or value.text not in numbered:
                raise QueryError(f"SELECT names no column {value.text}", value.span)
            return numbered[value.text]
        return map_children(Column(value, None), by_alias).value

    return select.changed(
        group_by=tuple(map(resolve, select.group_by)),
        having=select.having and resolve(select.having),
        order_by=tuple(key.changed(value=resolve(key.value)) for key in select.order_by),
    )


def _without_qualifier(select: Select, alias: str) -> Select:
    def unqualified(node: Node) -> Node:
        return Name(node.name, span=node.span) if isinstance(node, tree.Dot) and node.value == Name(alias) else node

    return transform(select, unqualified)


def _joined(first: TableClause, joins: tuple[JoinClause, ...]) -> tuple[Operator, ...]:
    """Rows that hold each table's row under its alias, and every column at the top for unqualified names."""
    operators = _aliased(first)
    aliases = [first.alias]
    for join in joins:
        alias = join.table.alias
        if alias in aliases:
            raise QueryError(f"two tables are called {alias}; give one an alias", join.table.span)
        copied = {"right": aliases, "anti": []}.get(join.style, [alias])
        rows = [field_expression((name,)) for name in copied]
        operators = (
            tree.Fork((Pipeline(operators), Pipeline(_aliased(join.table)))),
            tree.Join(join.style, *_join_keys(join, aliases), tuple(Assignment(row, row) for row in rows)),
            _spread(*rows, THIS),
        )
        aliases = [*aliases, alias]
    return operators


def _aliased(table: TableClause) -> tuple[Operator, ...]:
    return table.source, tree.Yield((tree.RecordExpression((tree.Spread(THIS), tree.Binding(table.alias, THIS))),))


def _spread(*records: Expression) -> Operator:
    return tree.Yield((tree.RecordExpression(tuple(map(tree.Spread, records))),))


def _join_keys(join: JoinClause, left_aliases: list[str]) -> tuple[Expression, Expression]:
    condition = join.condition
    terms = condition.operands if isinstance(condition, tree.Logical) and condition.operator == "and" else (condition,)
    pairs = []
    for term in terms:
        if not (isinstance(term, tree.Binary) and term.operator == "=="):
            raise QueryError("ON takes equalities, joined by AND", term.span)
        backwards = _mentions(term.left, [join.table.alias]) or _mentions(term.right, left_aliases)
        pairs.append((term.right, term.left) if backwards else (term.left, term.right))
    left, right = (_key_of(list(side)) for side in zip(*pairs, strict=True))
    # Zed's join drops a row that lacks its key. Where SQL keeps such a row, its key is null, which matches nothing.
    if join.style in ("left", "anti"):
        return Call("coalesce", (left,)), right
    return left, Call("coalesce", (right,)) if join.style == "right" else right


def _key_of(parts: list[Expression]) -> Expression:
    if len(parts) == 1:
        return parts[0]
    return null_if_any_is(parts, NULL, tree.ArrayExpression(tuple(map(_in_common_type, parts))))


def _in_common_type(key: Expression) -> Expression:
    """Arrays match only if their types do, so a whole number becomes an int64 and an address an ip.

    Any other value loses its type's name.
    """
    whole = cast_to(key, "int64")
    is_whole = tree.Logical("and", (tree.Unary("!", Call("is_error", (whole,))), tree.Binary("==", key, whole)))
    address, unnamed = cast_to(key, "ip"), Call("cast", (key, Call("typeunder", (key,))))
    return tree.Conditional(is_whole, whole, tree.Conditional(Call("is_error", (address,)), unnamed, address))


def _mentions(value: Expression, aliases: list[str]) -> bool:
    rows = [Name(alias) for alias in aliases]
    return any(isinstance(node, tree.Dot) and node.value in rows for node in walk(value))


def _grouped(select: Select) -> tuple[Operator, Select]:
    """The aggregation, and the statement rewritten to read its keys and results."""
    if select.stars:
        raise QueryError("SELECT * cannot be grouped; name the columns", select.span)
    keys: dict[Node, Name] = {key: Name(f"key{number}") for number, key in enumerate(select.group_by, 1)}
    results: dict[Node, Name] = {}

    def from_group(node: Node) -> Node:
        if node in keys:
            return keys[node]
        if is_aggregate(node):
            return results.setdefault(node, Name(f"result{len(results) + 1}"))
        if isinstance(node, Name):
            raise QueryError(f"{node.name} must be in GROUP BY or inside an aggregate", node.span)
        return map_children(node, from_group)

    rest = map_children(select.changed(table=None, joins=(), where=None, group_by=()), from_group)
    aggregates = tuple(
        Assignment(name, sql_aggregate(call)) for call, name in results.items() if isinstance(call, Call)
    )
    groups = tuple(Assignment(keys[key], three_valued(key)) for key in dict.fromkeys(select.group_by))
    return tree.Summarize(aggregates, groups, even_if_empty=not groups), rest


def _starred(select: Select) -> list[str]:
    """The aliases of the tables whose every column is selected."""
    for star in select.stars:
        if star.table and star.table not in select.aliases:
            raise QueryError(f"no table is called {star.table}", star.span)
    return [alias for star in select.stars for alias in ([star.table] if star.table else select.aliases)]


def _projected(select: Select, paths: list[Path]) -> Iterator[Operator]:
    values = [three_valued(column.value) for column in select.columns]
    if any(join.style in ("left", "right") for join in select.joins):
        values = [Call("coalesce", (value, NULL)) for value in values]
    assignments = tuple(map(Assignment, map(field_expression, paths), values))
    starred = _starred(select)
    if not select.stars:
        yield tree.Cut(assignments)
    elif select.joins:
        # Where tables share a name the first gives both its place and its value.
        rows = [field_expression((alias,)) for alias in starred]
        extra = (tree.Binding(".".join(path), value) for path, value in zip(paths, values, strict=True))
        yield tree.Yield((tree.RecordExpression((*map(tree.Spread, (*rows, *reversed(rows[:-1]))), *extra)),))
    elif assignments:
        yield tree.Put(assignments)
    elif not select.table:
        yield tree.Pass()
