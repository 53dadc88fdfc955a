"""Literal values and types."""

import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.planning.scope import Scope
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.errors import QueryError, did_you_mean
from brimpy.formats.spelling.primitives import parse_primitive
from brimpy.model import types
from brimpy.model.types import ArrayType, ErrorType, Field, MapType, NamedType, RecordType, SetType, Type
from brimpy.model.values import NULL_VALUE, Value


def literal_value(node: tree.Literal) -> Value:
    primitive = types.PRIMITIVES[node.type]
    if primitive is types.NULL:
        return NULL_VALUE
    if primitive is types.STRING:
        return Value(primitive, unicodedata.normalize("NFC", node.text))
    try:
        return Value(primitive, parse_primitive(primitive, node.text))
    except ValueError:
        raise QueryError(f"{node.text} is not a valid {node.type}", node.span) from None


def checked_regexp(node: tree.Pattern) -> str:
    try:
        pc.match_substring_regex(pa.array([""]), node.regexp)
    except pa.ArrowInvalid as error:
        raise QueryError(str(error).replace("Invalid", "invalid", 1), node.span) from None
    return node.regexp


def resolve_type(node: tree.TypeExpression, scope: Scope) -> Type:
    match node:
        case tree.PrimitiveType(name):
            return types.PRIMITIVES[name]
        case tree.NamedType(name, None):
            if name not in scope.type_names.known:
                suggestion = did_you_mean(name, [*scope.type_names.known, *types.PRIMITIVES])
                raise QueryError(f'no such type name: "{name}"{suggestion}', node.span)
            return scope.type_names.known[name]
        case tree.NamedType(name, tree.TypeExpression() as definition):
            return define_type(name, definition, scope)
        case tree.RecordType(fields):
            return RecordType.of(Field(field.name, resolve_type(field.type, scope)) for field in fields)
        case tree.ArrayType(element):
            return ArrayType(resolve_type(element, scope))
        case tree.SetType(element):
            return SetType(resolve_type(element, scope))
        case tree.MapType(key, value):
            return MapType(resolve_type(key, scope), resolve_type(value, scope))
        case tree.UnionType(members):
            distinct = dict.fromkeys(resolve_type(member, scope) for member in members)
            return types.narrowest(distinct)
        case tree.ErrorType(inner):
            return ErrorType(resolve_type(inner, scope))
    raise AssertionError(node)


def define_type(name: str, definition: tree.TypeExpression, scope: Scope) -> NamedType:
    if name in types.PRIMITIVES:
        raise QueryError(f'bad type name "{name}": primitive type name', definition.span)
    scope.type_names.known[name] = NamedType(name, resolve_type(definition, scope))
    return scope.type_names.known[name]
