"""ZJSON: each value on a line of JSON, with its type beside it and every primitive as a string."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa

from brimpy.errors import BrimpyError
from brimpy.formats.columns import spelling, strings
from brimpy.formats.columns.lines import as_bytes
from brimpy.formats.columns.spelling import Punctuation, Text
from brimpy.formats.files.input import Input, Parsed, Problem
from brimpy.formats.json import escaped
from brimpy.formats.options import ReadOptions, WriteOptions
from brimpy.formats.spelling import primitives
from brimpy.model import types
from brimpy.model.arrays import Rows
from brimpy.model.codes import Codes, first_seen
from brimpy.model.combine import Cells
from brimpy.model.containers import as_records, elements
from brimpy.model.encoding import decode_type, normalize_map, normalize_set
from brimpy.model.shapes import NO_TAG, member_tags, row_types, union_tags
from brimpy.model.types import (
    ArrayType,
    EnumType,
    ErrorType,
    MapType,
    NamedType,
    Primitive,
    RecordType,
    SetType,
    Type,
    UnionType,
)
from brimpy.model.unions import union_members
from brimpy.model.values import Value, from_values
from brimpy.model.vectors import Column, Declared, Errors, Form, Lists, Maps, Named, Records, Vector
from brimpy.runtime.concurrency import ordered_map

_FIRST_ID = 30
_WRAPPERS = {"array": ArrayType, "set": SetType, "error": ErrorType}
_LIST = Punctuation("[", ",", "]", "[]")
_TYPE_VALUE = re.compile("\0([0-9a-f]*)\0")
"""A type's first mention defines it, so a type value stands as this until its line is written."""
_NEVER_TEXT = (types.TYPE, types.NULL)
_parsed = lru_cache(maxsize=1 << 14)(primitives.parse_primitive)
"""Logs repeat their addresses, ports and small numbers."""


def read(source: Input, options: ReadOptions) -> Iterator[Vector]:
    decoder = _Decoder()

    def parse(block: bytes) -> Parsed:
        values, problems = [], []
        for number, line in enumerate(block.split(b"\n")):
            try:
                values += [decoder.value(line)] if line.strip() else []
            except BrimpyError as error:
                problems.append(Problem(number, str(error)))
                if options.on_bad is None:
                    break
        return Parsed(block.count(b"\n"), [from_values(values)], problems)

    return source.deliver(map(parse, source.blocks()))


class _Decoder:
    def __init__(self) -> None:
        self._defined: dict[int, Type] = {}

    def value(self, line: bytes) -> Value:
        try:
            parsed = orjson.loads(line)
            zed_type = self._type(parsed["type"])
            return Value(zed_type, self._data(zed_type, parsed["value"]))
        except orjson.JSONDecodeError as error:
            raise BrimpyError(f"the line is not JSON: {error.msg}") from None
        except (LookupError, TypeError, ValueError):
            raise BrimpyError("the line is not a ZJSON type and a value of that type") from None

    def _type(self, node: Any) -> Type:
        found: Type
        match node:
            case {"kind": "primitive", "name": name}:
                return types.PRIMITIVES[name]
            case {"kind": "ref", "id": number}:
                return self._defined[number]
            case {"kind": "record", "fields": fields}:
                found = RecordType.of([(_text(field["name"]), self._type(field["type"])) for field in fields or ()])
            case {"kind": "map", "key_type": key, "val_type": value}:
                found = MapType(self._type(key), self._type(value))
            case {"kind": "union", "types": members}:
                found = types.union_of(*map(self._type, members))
            case {"kind": "enum", "symbols": symbols}:
                found = EnumType(tuple(map(_text, symbols)))
            case {"kind": "named", "name": name, "type": inner}:
                found = NamedType(_text(name), self._type(inner))
            case _:
                found = _WRAPPERS[node["kind"]](self._type(node["type"]))
        self._defined[node.get("id")] = found
        return found

    def _data(self, zed_type: Type, node: Any) -> Any:
        if node is None:
            return None
        under = zed_type.under
        if isinstance(node, str) and isinstance(under, Primitive) and under not in _NEVER_TEXT:
            return node if under is types.STRING else _parsed(under, node)
        match under, node:
            case RecordType() as record, list() if len(node) == len(record.names):
                return tuple(map(self._data, record.field_types, node))
            case ErrorType(inner=inner), _:
                return self._data(inner, node)
            case ArrayType(inner=inner), list():
                return tuple(self._data(inner, item) for item in node)
            case SetType(inner=inner), list():
                return normalize_set(inner, [self._data(inner, item) for item in node])
            case MapType() as mapping, list():
                return normalize_map(mapping.key, [self._data(mapping.entry, entry) for entry in node])
            case UnionType(members=members), [str(tag), item]:
                return _index(tag, members), self._data(members[int(tag)], item)
            case EnumType(symbols=symbols), str():
                return _index(node, symbols)
            case types.TYPE, _:
                return self._type(node)
        raise ValueError(node)


def _text(node: Any) -> str:
    if not isinstance(node, str):
        raise TypeError(node)
    return node


def _index(text: str, choices: tuple[Any, ...]) -> int:
    return range(len(choices)).index(int(text))


def write(batches: Iterable[Vector], sink: BinaryIO, options: WriteOptions) -> None:
    ids: dict[Type, int] = {}

    def spell(zed_type: Type) -> str:
        return json.dumps(_type_node(zed_type, ids), ensure_ascii=False, separators=(",", ":"))

    def in_turn(zed_type: Type, text: str) -> str:
        head = spell(zed_type)
        return f'{head},"value":' + _TYPE_VALUE.sub(lambda match: spell(decode_type(bytes.fromhex(match[1]))), text)

    for found, indexes, texts in (map if options.live else ordered_map)(_spelt, batches):
        # Only a type's first row and those with type values can define anything. The rest refer to what they did.
        may_define = strings.rows_holding(texts, lambda data: data == 0)
        may_define[first_seen(Codes(indexes, len(found)))[1]] = True
        rows = np.flatnonzero(may_define)
        defining = list(map(in_turn, [found[index] for index in indexes[rows]], texts.take(rows).to_pylist()))
        referring: Text = [spelling.choice([*map(spell, found)], indexes), ',"value":', texts]
        text = [*spelling.woven([(rows, [pa.array(defining)])], len(texts)), *spelling.only(referring, ~may_define)]
        lines = bytes(as_bytes(spelling.joined(['{"type":', *text, "}\n"], len(texts))))
        for letter in b"<>&":
            lines = lines.replace(bytes([letter]), b"\\u%04x" % letter)
        sink.write(lines)
        sink.flush()


def _spelt(batch: Vector) -> tuple[list[Type], Rows, pa.Array]:
    return *row_types(batch), spelling.joined(_values(batch), len(batch))


def _type_node(zed_type: Type, ids: dict[Type, int]) -> dict[str, Any]:
    if isinstance(zed_type, Primitive):
        return {"kind": "primitive", "name": zed_type.name}
    if zed_type in ids:
        return {"kind": "ref", "id": ids[zed_type]}
    children = [_type_node(child, ids) for child in zed_type.children]
    ids[zed_type] = _FIRST_ID + len(ids)
    node = {"kind": type(zed_type).__name__.removesuffix("Type").lower(), "id": ids[zed_type]}
    match zed_type:
        case RecordType():
            fields = [{"name": name, "type": child} for name, child in zip(zed_type.names, children, strict=True)]
            return {**node, "fields": fields or None}
        case MapType():
            return {**node, "key_type": children[0], "val_type": children[1]}
        case UnionType():
            return {**node, "types": children}
        case EnumType():
            return {**node, "symbols": zed_type.symbols}
        case NamedType():
            return {**node, "name": zed_type.name, "type": children[0]}
    return {**node, "type": children[0]}


def _values(vector: Vector) -> Text:
    cells = spelling.small_families(vector)
    return _record(cells) if cells else spelling.by_form(vector, _piece)


def _piece(piece: Form) -> Text:
    if isinstance(piece, Declared):
        held = _values(piece.contents)
        if piece.kind is UnionType:
            return ['["', pa.array(member_tags(piece)).cast(pa.string()), '",', *held, "]"]
        return held
    if isinstance(piece, Lists):
        return spelling.lists(piece.lengths, _items(piece), _LIST)
    if isinstance(piece, Maps):
        return spelling.lists(piece.lengths, ["[", *_items(piece.keys), ",", *_items(piece.values), "]"], _LIST)
    if isinstance(piece, Errors | Named):
        return _values(piece.inner if isinstance(piece, Errors) else piece.family)
    return _record(piece) if isinstance(piece, Records) else spelling.by_column(piece, _present, "null")


def _items(lists: Lists) -> Text:
    tags = union_tags(lists)
    opener = spelling.only(['["', pa.array(tags).cast(pa.string()), '",'], tags != NO_TAG)
    return [*opener, *_values(lists.items), *spelling.only(["]"], tags != NO_TAG)]


def _record(family: Records | Cells) -> Text:
    return spelling.records(family, lambda _: "", lambda values, _: _values(values), _LIST)


def _present(column: Column) -> Text:
    if (family := as_records(column)) is not None:
        return _record(family)
    match under := column.type.under:
        case ErrorType():
            return _present(column.retyped(under.inner))
        case ArrayType() | SetType() | MapType():
            lengths, items = elements(column)
            return spelling.lists(lengths, _values(items), _LIST)
        case UnionType():
            placed = (
                (rows, [f'["{under.tags[part.type]}",', *_values(part), "]"]) for rows, part in union_members(column)
            )
            return spelling.woven(placed, len(column))
        case types.TYPE:
            return ["\0", strings.per_distinct(column.array, bytes.hex, pa.string()), "\0"]
        case types.STRING:
            return ['"', escaped(column.array), '"']
    return ['"', *primitives.spell_column(under, column.array), '"']
