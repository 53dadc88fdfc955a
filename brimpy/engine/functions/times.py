"""Functions of times and durations. All times are in UTC."""

import re
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.dispatch import is_constant
from brimpy.engine.expressions.numbers import Numbers, as_numbers, number_column
from brimpy.engine.failures import fail_on_where, failure_on, replace_failed
from brimpy.engine.functions.arguments import is_string, per_setting
from brimpy.engine.functions.registry import function
from brimpy.engine.stand_ins import map_primitives
from brimpy.formats.columns import strings
from brimpy.formats.spelling.primitives import SECOND
from brimpy.model import arrays, types
from brimpy.model.unions import without_unions
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Column, Repeated, Vector, nulls

_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTHS = [
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
]
_ROWS_PER_BUCKET = 16
"""With this many rows to a bucket, what follows is faster if each bucket is held once."""


@function("now", 0, 0, pure=False)
def now(*, length: int) -> Vector:
    """now() -> time

    The current time.

    >>> now() > 2024-01-01T00:00:00Z
    true
    """
    return constant(Value(types.TIME, time.time_ns()), length)


@function("bucket", 2, 2)
def bucket(times: Vector, spans: Vector) -> Vector:
    """bucket(t: time|duration, span: duration|number) -> time|duration

    The start of the span that holds `t`, counting spans from 1970. A plain number is a span in seconds.

    >>> bucket(2024-03-01T10:47:12Z, 15m)
    2024-03-01T10:45:00Z
    """
    # zq leaves the name out of this function's errors.
    return map_primitives(partial(_bucket, ""), without_unions(times), without_unions(spans))


@function("every", 1, 2, implied=("ts",))
def every(times: Vector, spans: Vector) -> Vector:
    """every(span: duration|number) -> time

    Short for `bucket(ts, span)`. As a group key it is named `ts`.

    >>> {ts:2024-03-01T10:47:12Z} | count() by every(1h)
    {ts:2024-03-01T10:00:00Z,count:1(uint64)}
    """
    return map_primitives(partial(_bucket, "every"), without_unions(times), without_unions(spans))


def _bucket(name: str, times: Column, spans: Column) -> Vector:
    moments, bad_moments = as_numbers(times, types.INT64)
    widths, bad_widths = _widths(spans.slice(0, 1) if is_constant(spans) else spans)
    divisors = np.maximum(np.abs(widths), 1).squeeze()
    steps = moments // divisors
    first = int(steps.min())
    kind = types.DURATION if times.type.under is types.DURATION else types.TIME
    result: Vector
    if divisors.ndim == 0 and first >= 0 and (count := int(steps.max()) - first + 1) * _ROWS_PER_BUCKET < len(steps):
        result = Repeated(number_column(kind, (np.arange(count) + first) * divisors), steps - first)
    else:
        result = number_column(kind, steps * divisors)
    for failed, complaint, culprits in (
        (widths == 0, "second argument is zero", spans),
        (bad_moments, "first argument is not a time", times),
        (bad_widths, "second argument is not a duration or number", spans),
    ):
        if failed.any():
            result = fail_on_where(result, np.broadcast_to(failed, len(times)), f"{name}: {complaint}", culprits)
    unset = times.null_mask() | spans.null_mask()
    return replace_failed(result, unset, lambda absent: nulls(types.TIME, len(absent)), times)


def _widths(spans: Column) -> Numbers:
    """In nanoseconds."""
    if spans.type.under is types.DURATION:
        return as_numbers(spans, types.INT64)
    seconds, not_numbers = as_numbers(spans, types.FLOAT64)
    widths, too_long = as_numbers(number_column(types.FLOAT64, np.rint(seconds * SECOND)), types.INT64)
    return Numbers(widths, not_numbers | too_long)


def _padded(width: int, padding: str, part: Callable[[pa.Array], pa.Array]) -> Callable[[pa.Array], pa.Array]:
    def spell(times: pa.Array) -> pa.Array:
        numbers = arrays.to_numpy(part(times))
        least = numbers.min()
        return strings.choose([str(n).rjust(width, padding) for n in range(least, numbers.max() + 1)], numbers - least)

    return spell


def _named(names: list[str], part: Callable[[pa.Array], pa.Array]) -> Callable[[pa.Array], pa.Array]:
    return lambda times: pa.array(names).take(part(times))


def _modulo(numbers: pa.Array, divisor: int, first: int = 0) -> pa.Array:
    return pa.array((arrays.to_numpy(numbers) - first) % divisor + first)


def _month_index(times: pa.Array) -> pa.Array:
    return pc.subtract(pc.month(times), 1)


def _week(times: pa.Array, from_monday: bool) -> pa.Array:
    return pc.week(times, week_starts_monday=from_monday, count_from_zero=True, first_week_is_fully_in_year=True)


# The C library's strftime differs between systems and locales, and takes one time per call.
_DIRECTIVES: dict[str, Callable[[pa.Array], pa.Array]] = {
    "A": _named(_DAYS, pc.day_of_week),
    "a": _named([day[:3] for day in _DAYS], pc.day_of_week),
    "B": _named(_MONTHS, _month_index),
    "b": _named([month[:3] for month in _MONTHS], _month_index),
    "C": _padded(2, "0", lambda times: pc.divide(pc.year(times), 100)),
    "d": _padded(2, "0", pc.day),
    "e": _padded(2, " ", pc.day),
    "H": _padded(2, "0", pc.hour),
    "I": _padded(2, "0", lambda times: _modulo(pc.hour(times), 12, first=1)),
    "j": _padded(3, "0", pc.day_of_year),
    "k": _padded(2, " ", pc.hour),
    "l": _padded(2, " ", lambda times: _modulo(pc.hour(times), 12, first=1)),
    "M": _padded(2, "0", pc.minute),
    "m": _padded(2, "0", pc.month),
    "p": _named(["AM"] * 12 + ["PM"] * 12, pc.hour),
    "S": _padded(2, "0", pc.second),
    "U": _padded(2, "0", partial(_week, from_monday=False)),
    "u": _named(list("1234567"), pc.day_of_week),
    "V": _padded(2, "0", pc.iso_week),
    "W": _padded(2, "0", partial(_week, from_monday=True)),
    "w": _named(list("1234560"), pc.day_of_week),
    "Y": _padded(4, "0", pc.year),
    "y": _padded(2, "0", lambda times: _modulo(pc.year(times), 100)),
}
_SHORTHANDS = {
    "c": "%a %b %e %H:%M:%S %Y",
    "D": "%m/%d/%y",
    "F": "%Y-%m-%d",
    "h": "%b",
    "n": "\n",
    "R": "%H:%M",
    "r": "%I:%M:%S %p",
    "T": "%H:%M:%S",
    "t": "\t",
    "v": "%e-%b-%Y",
    "X": "%H:%M:%S",
    "x": "%m/%d/%y",
    "Z": "UTC",
    "z": "+0000",
}
_DIRECTIVE = re.compile("(%.?)", re.DOTALL)


@function("strftime", 2, 2)
def strftime(formats: Vector, times: Vector) -> Vector:
    """strftime(format: string, t: time) -> string

    The time as text, in English. The directives are C's: `%` and one of `AaBbCcDdeFHhIjklMmnpRrSTtUuVvWwXxYyZz%`.

    >>> strftime("%a %d %b %Y, %H:%M", 2024-03-01T10:47:12Z)
    "Fri 01 Mar 2024, 10:47"
    """

    def kernel(format_: Column, column: Column) -> Vector:
        if not is_string(format_):
            return failure_on("strftime: string value required for format arg", format_)
        if column.type is types.NULL:
            return column
        if column.type.under is not types.TIME:
            return failure_on("strftime: time value required for time arg", column)
        texts = per_setting(_formatted, column, format_)
        return replace_failed(texts, column.null_mask(), lambda absent: nulls(types.STRING, len(absent)), column)

    return map_primitives(kernel, formats, times)


def _formatted(column: Column, format_: Value) -> Vector:
    seconds = pa.array(arrays.to_numpy(column.array) // SECOND, pa.timestamp("s")).dictionary_encode()
    spelt_out = _DIRECTIVE.sub(lambda found: _SHORTHANDS.get(found[0][1:], found[0]), format_.data or "")
    pieces: list[str | pa.Array] = [pa.repeat("", len(seconds.dictionary))]
    for piece in _DIRECTIVE.split(spelt_out):
        if piece == "%%" or not piece.startswith("%"):
            pieces.append(piece.removeprefix("%"))
        elif piece[1:] in _DIRECTIVES:
            pieces.append(_DIRECTIVES[piece[1:]](seconds.dictionary))
        else:
            unknown = f"pattern compilation failed: lookup failed: '{piece}' was not found in specification set"
            complaint = "stray % at the end of pattern" if piece == "%" else unknown
            return failure_on(f"strftime: failed to compile format: {complaint}", constant(format_, len(column)))
    return Repeated(Column(types.STRING, strings.join(*pieces)), arrays.to_numpy(seconds.indices))
