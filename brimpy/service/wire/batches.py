"""A batch as bytes: a JSON outline of its vectors, and then their Arrow buffers as they lie in memory.

ZNG would turn columns into rows and back, and take a client a second to start Numba for. Only `Declared`
values go that way, since it states each of their types once and checks that they have them.
"""

import io
import json
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from brimpy.formats import registry
from brimpy.formats.options import ReadOptions, WriteOptions
from brimpy.model import arrays, types
from brimpy.model.arrays import Rows
from brimpy.model.collections import errors_of, lists_of, maps_of, named
from brimpy.model.combine import BATCH_ROWS, concat, interleave
from brimpy.model.encoding import decode_type, encode_type
from brimpy.model.vectors import Column, Declared, Errors, Form, Lists, Maps, Mixed, Named, Records, Repeated, Vector
from brimpy.service.wire.frames import Garbled

_OUTLINE_LENGTH = struct.Struct("<Q")
_ALIGNMENT = 8
_PART_BYTES = 32 << 20
_MAX_LENGTH = 1 << 28
"""Of nulls and constants, which take no bytes."""
_CODE = np.dtype("<i4")


def encode_batch(batch: Vector) -> Iterator[bytes]:
    """A large batch comes in several parts."""
    if len(batch) > BATCH_ROWS or (len(batch) > 1 and batch.nbytes > _PART_BYTES):
        middle = min(len(batch) // 2, BATCH_ROWS)
        yield from encode_batch(batch.slice(0, middle))
        yield from encode_batch(batch.slice(middle, len(batch)))
    elif len(batch):
        yield _Encoder().encode(batch)


def decode_batch(content: bytes) -> Vector:
    """Nothing in it is trusted: every offset, code and length is checked."""
    try:
        start = _OUTLINE_LENGTH.size + _OUTLINE_LENGTH.unpack_from(content)[0]
        decoder = _Decoder(pa.py_buffer(content).slice(start))
        for node in json.loads(content[_OUTLINE_LENGTH.size : start]):
            decoder.add(node)
        _require(len(decoder.vectors[-1]) <= BATCH_ROWS)
        return decoder.vectors[-1]
    except (struct.error, pa.ArrowException, ArithmeticError, LookupError, RecursionError, TypeError, ValueError):
        raise Garbled("a batch is damaged") from None


class _Encoder:
    """The outline lists children before their parents, and a vector that several share once."""

    def __init__(self) -> None:
        self._nodes: list[list[Any]] = []
        self._numbers: dict[int, int] = {}
        self._chunks: list[Any] = []
        self._size = 0

    def encode(self, batch: Vector) -> bytes:
        self._number(batch)
        outline = json.dumps(self._nodes, separators=(",", ":")).encode()
        outline += b" " * (-len(outline) % _ALIGNMENT)
        return b"".join([_OUTLINE_LENGTH.pack(len(outline)), outline, *self._chunks])

    def _number(self, vector: Vector) -> int:
        if id(vector) not in self._numbers:
            self._nodes.append(self._node(vector))
            self._numbers[id(vector)] = len(self._nodes) - 1
        return self._numbers[id(vector)]

    def _node(self, vector: Vector) -> list[Any]:
        if isinstance(vector, Repeated):
            return ["repeated", [self._number(vector.values)], self._codes(vector.codes, len(vector.values))]
        if isinstance(vector, Column):
            # Concatenating leaves behind all that a slice was cut from.
            return ["column", [], encode_type(vector.type).hex(), self._array(pa.concat_arrays([vector.array]))]
        if isinstance(vector, Records):
            fields, ids = list(map(self._number, vector.fields.values())), vector.layout_ids
            return ["records", fields, list(vector.fields), list(vector.layouts), self._codes(ids, len(vector.layouts))]
        if isinstance(vector, Lists):
            lengths = self._codes(vector.lengths, len(vector.items) + 2)
            return ["sets" if vector.is_set else "arrays", [self._number(vector.items)], lengths]
        if isinstance(vector, Maps):
            lengths = self._codes(vector.lengths, len(vector.keys.items) + 2)
            return ["maps", [self._number(vector.keys.items), self._number(vector.values.items)], lengths]
        if isinstance(vector, Named):
            return ["named", [self._number(vector.family)], vector.name]
        if isinstance(vector, Errors):
            return ["errors", [self._number(vector.inner)]]
        if isinstance(vector, Declared):
            stream = io.BytesIO()
            registry.write([vector], stream, WriteOptions(format="zng"))
            return ["zng", [], self._buffer(pa.py_buffer(stream.getvalue()))]
        assert isinstance(vector, Mixed)
        return ["mixed", list(map(self._number, vector.strands)), self._codes(vector.tags, len(vector.strands))]

    def _codes(self, codes: Rows, choices: int) -> list[Any]:
        return [len(codes), None if choices == 1 else self._buffer(pa.py_buffer(np.ascontiguousarray(codes, _CODE)))]

    def _array(self, array: pa.Array) -> list[Any]:
        buffers = [None if each is None else self._buffer(each) for each in array.buffers()[: array.type.num_buffers]]
        is_list = pa.types.is_list(array.type)
        children = [array.values if is_list else array.field(at) for at in range(array.type.num_fields)]
        return [len(array), buffers, list(map(self._array, children))]

    def _buffer(self, buffer: pa.Buffer) -> list[int]:
        place, padding = [self._size, buffer.size], bytes(-buffer.size % _ALIGNMENT)
        self._chunks += [buffer, padding]
        self._size += buffer.size + len(padding)
        return place


class _Decoder:
    def __init__(self, data: pa.Buffer) -> None:
        self.vectors: list[Vector] = []
        self._extents: list[tuple[int, int]] = []
        """How deep each vector is, and how many it is made of when shared ones count every time."""
        self._data = data

    def add(self, node: list[Any]) -> None:
        kind, numbers, *details = node
        depth = 1 + max((self._extents[number][0] for number in numbers), default=0)
        size = 1 + sum(self._extents[number][1] for number in numbers)
        _require(depth <= 2 * types.MAX_DEPTH + 3 and size <= types.MAX_TYPE_SIZE)
        self.vectors.append(self._vector(kind, [self.vectors[number] for number in numbers], details))
        self._extents.append((depth, size))

    def _vector(self, kind: str, children: list[Vector], details: list[Any]) -> Vector:
        match kind, children, details:
            case "column", [], [encoded, outline]:
                zed_type = decode_type(bytes.fromhex(encoded))
                array = self._array(zed_type.arrow, *outline)
                array.validate(full=True)
                return Column(zed_type, array)
            case "repeated", [Column() as values], [codes]:
                return Repeated(values, self._codes(len(values), *codes))
            case "records", _, [names, layouts, codes]:
                fields, ids = dict(zip(names, children, strict=True)), self._codes(len(layouts), *codes)
                _require(all(isinstance(name, str) and len(field) == len(ids) for name, field in fields.items()))
                _require(all(len(fields.keys() & layout) == len(layout) for layout in layouts))
                return Records(list(map(tuple, layouts)), ids, fields)
            case "arrays" | "sets", [items], [codes]:
                lengths = self._codes(len(items) + 1, *codes)
                _require(lengths.sum() == len(items))
                return lists_of(kind == "sets", lengths, items)
            case "maps", [keys, values], [codes]:
                lengths = self._codes(len(keys) + 1, *codes)
                _require(lengths.sum() == len(keys) == len(values))
                return maps_of(lengths, keys, values)
            case "named", [Records() as family], [str() as name]:
                return named(family, name)
            case "errors", [inner], []:
                return errors_of(inner)
            case "zng", [], [place]:
                return concat(registry.read(io.BytesIO(self._buffer(*place)), ReadOptions(format="zng")))
            case "mixed", _, [codes]:
                tags = self._codes(len(children), *codes)
                _require(np.bincount(tags, minlength=len(children)).tolist() == list(map(len, children)))
                parts = [child for child in children if isinstance(child, Form)]
                if len(parts) < len(children):  # Lists may have come back as columns of several types.
                    return interleave(zip(arrays.group_rows(tags, len(children)), children, strict=True), len(tags))
                return Mixed(parts, tags)
        raise ValueError(kind)

    def _codes(self, choices: int, length: int, place: list[int] | None) -> Rows:
        _require(0 <= length <= _MAX_LENGTH)
        codes = arrays.repeat(0, length) if place is None else np.frombuffer(self._buffer(*place), _CODE, length)
        _require(not length or 0 <= codes.min() <= codes.max() < choices)
        return codes

    def _array(self, arrow_type: pa.DataType, length: int, places: list[Any], outlines: list[Any]) -> pa.Array:
        _require(len(outlines) == arrow_type.num_fields and len(places) == arrow_type.num_buffers)
        if pa.types.is_null(arrow_type):
            _require(0 <= length <= _MAX_LENGTH)
            return pa.nulls(length)
        children = [self._array(arrow_type.field(at).type, *outline) for at, outline in enumerate(outlines)]
        buffers = [None if place is None else self._buffer(*place) for place in places]
        array = pa.Array.from_buffers(arrow_type, length, buffers, children=children)
        array.validate()
        return array

    def _buffer(self, offset: int, length: int) -> pa.Buffer:
        _require(offset % _ALIGNMENT == 0 and 0 <= offset <= offset + length <= self._data.size)
        return self._data.slice(offset, length)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
