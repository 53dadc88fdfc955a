"""Functions of strings."""

import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.dispatch import booleans, is_constant, operand
from brimpy.engine.expressions.base import THIS
from brimpy.engine.expressions.numbers import any_null, number_column
from brimpy.engine.expressions.search import KeywordSearch
from brimpy.engine.failures import fail_where, failure_on, is_error, replace_failed
from brimpy.engine.functions.arguments import is_string, map_strings, per_primitive_setting, plain
from brimpy.engine.functions.keywords import own_keywords_found
from brimpy.engine.functions.registry import function
from brimpy.engine.nested import any_nested
from brimpy.engine.stand_ins import map_primitives
from brimpy.formats.columns import strings
from brimpy.model import arrays, types
from brimpy.model.containers import elements
from brimpy.model.types import STRING, ArrayType
from brimpy.model.values import NULL_VALUE, Value, constant, data_of
from brimpy.model.vectors import Column, Vector

STRINGS = ArrayType(STRING)

# Unicode's White_Space, which Arrow's own trim does not quite follow.
_BLANKS = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


@function("lower", 1, 1)
def lower(values: Vector) -> Vector:
    """lower(s: string) -> string

    The string in lower case.

    >>> lower("Example.COM")
    "example.com"
    """
    return map_strings(lambda s: Column(STRING, pc.utf8_lower(s.array)), "lower: string arg required", plain(values))


@function("upper", 1, 1)
def upper(values: Vector) -> Vector:
    """upper(s: string) -> string

    The string in upper case.

    >>> upper("get")
    "GET"
    """

    def kernel(column: Column) -> Vector:
        # Unicode gives ß no one-letter capital, but Arrow does.
        if not pc.any(pc.match_substring(column.array, "ß")).as_py():
            return Column(STRING, pc.utf8_upper(column.array))
        pieces = pc.split_pattern(column.array, "ß")
        capitals = arrays.make_list(arrays.list_lengths(pieces), pc.utf8_upper(pieces.flatten()), column.null_mask())
        return Column(STRING, pc.binary_join(capitals, "ß"))

    return map_strings(kernel, "upper: string arg required", plain(values))


@function("trim", 1, 1)
def trim(values: Vector) -> Vector:
    """trim(s: string) -> string

    The string without white space at its ends.

    >>> trim("  a b ")
    "a b"
    """
    return map_strings(
        lambda s: Column(STRING, pc.utf8_trim(s.array, _BLANKS)), "trim: string arg required", plain(values)
    )


@function("rune_len", 1, 1)
def rune_len(values: Vector) -> Vector:
    """rune_len(s: string) -> int64

    The number of Unicode code points, where `len` counts bytes.

    >>> rune_len("né"), len("né")
    2
    3
    """

    def kernel(column: Column) -> Vector:
        return Column(types.INT64, pc.utf8_length(column.array).fill_null(0).cast(pa.int64()))

    return map_strings(kernel, "rune_len: string arg required", plain(values))


@function("replace", 3, 3)
def replace(values: Vector, olds: Vector, news: Vector) -> Vector:
    """replace(s: string, old: string, new: string) -> string

    The string with every `old` replaced by `new`.

    >>> replace("evil.example.com", ".", "[.]")
    "evil[.]example[.]com"
    """

    def kernel(column: Column, old: Column, new: Column) -> Vector:
        sought = _shared_text(old)
        if sought and is_constant(new):
            texts = pc.replace_substring(column.array, sought, _shared_text(new) or "")
        else:
            rows = zip(*(data_of(each) for each in (column, old, new)), strict=True)
            texts = pa.array([None if None in row else str.replace(*row) for row in rows], pa.string())
        replaced = Column(STRING, texts)
        return null_where_null(
            fail_where(replaced, old.null_mask() | new.null_mask(), "replace: an input arg is null"), column
        )

    return map_strings(kernel, "replace: string arg required", plain(values), plain(olds), plain(news))


def _shared_text(setting: Column) -> str | None:
    """Arrow takes one for all rows, and never finishes looking for an empty one. Python does the other cases."""
    return data_of(setting.slice(0, 1))[0] if is_constant(setting) else None


def null_where_null(results: Vector, source: Column) -> Vector:
    return replace_failed(results, source.null_mask(), lambda absent: constant(NULL_VALUE, len(absent)), source)


@function("split", 2, 2)
def split(values: Vector, separators: Vector) -> Vector:
    """split(s: string, separator: string) -> [string]

    The pieces between the separators. An empty separator gives each character.

    >>> split("www.example.com", ".")
    ["www","example","com"]
    """

    def kernel(column: Column, separator: Column) -> Vector:
        if shared := _shared_text(separator):
            return Column(STRINGS, pc.split_pattern(column.array, shared))
        return Column(STRINGS, pa.array(map(_pieces, data_of(column), data_of(separator)), STRINGS.arrow))

    return map_strings(kernel, "split: string arg required", plain(values), plain(separators))


def _pieces(text: str | None, separator: str | None) -> list[str] | None:
    if text is None or separator is None:
        return None
    return text.split(separator) if separator else list(text) or None


@function("join", 1, 2)
def join(values: Vector, separators: Vector | None = None) -> Vector:
    """join(pieces: [string] [, separator: string]) -> string

    The strings end to end, with the separator between them.

    >>> join(["example","com"], ".")
    "example.com"
    """

    def kernel(column: Column, separator: Column) -> Vector:
        if not (isinstance(column.type, ArrayType) and column.type.inner.under is STRING):
            return failure_on("join: array of string arg required", column)
        if not is_string(separator):
            return failure_on("join: separator must be string", separator)
        lengths, pieces = elements(column)
        between = pc.coalesce(operand(separator), "")
        return Column(STRING, pc.binary_join(arrays.make_list(lengths, pieces.array.fill_null("")), between))

    nothing = constant(Value(STRING, ""), len(values))
    return map_primitives(kernel, plain(values), nothing if separators is None else plain(separators))


@function("levenshtein", 2, 2)
def levenshtein(left: Vector, right: Vector) -> Vector:
    """levenshtein(a: string, b: string) -> int64

    How many characters must be inserted, removed or changed to turn one string into the other.

    >>> levenshtein("paypal.com", "paypa1.com")
    1
    """
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    def kernel(*columns: Column) -> Vector:
        ones, others = ([text or "" for text in data_of(column)] for column in columns)
        return number_column(types.INT64, cpdist(ones, others, scorer=Levenshtein.distance), any_null(*columns))

    return map_strings(kernel, "levenshtein: string args required", plain(left), plain(right))


@function("grep", 1, 2, boolean=True)
def grep(patterns: Vector, values: Vector) -> Vector:
    """grep(pattern: string|regexp|glob [, value: any]) -> bool

    Whether the pattern is in any string or field name within the value, by default `this`. A string matches in any
    case, a glob must match a whole string, and a regular expression may match anywhere.

    >>> grep("ADMIN", {uri:"/admin/login"}), grep(*.exe, "setup.exe"), grep(/^\\d+$/, "12a")
    true
    true
    false
    """

    complaint = "grep(): pattern argument must be a string"

    def kernel(part: Vector, pattern: Value) -> Vector:
        if pattern.type.under is not STRING:
            return failure_on(complaint, constant(pattern, len(part)))
        search = KeywordSearch(THIS, strings.composed(pattern.data or ""))
        return booleans(any_nested(part, search.matches) & ~is_error(part))

    return per_primitive_setting(kernel, complaint, values, patterns, known=own_keywords_found(patterns, values))
