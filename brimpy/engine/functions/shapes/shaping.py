"""Functions that give values the type, fields or field order of another type."""

from collections.abc import Sequence

from brimpy.engine.dispatch import map_parts
from brimpy.engine.failures import failure, failure_on, is_error_piece
from brimpy.engine.functions.arguments import per_primitive_setting
from brimpy.engine.functions.registry import function
from brimpy.engine.functions.shapes.reshaping import reshape
from brimpy.engine.functions.shapes.shape_types import Steps
from brimpy.errors import BrimpyError
from brimpy.model import types
from brimpy.model.collections import named
from brimpy.model.declared import unnamed
from brimpy.model.types import Type
from brimpy.model.values import Value, constant
from brimpy.model.vectors import Part, Vector

_SHAPE = Steps.CAST | Steps.FILL | Steps.ORDER
_NOT_A_TYPE = "shaper type argument is not a type"


def shape_to_fused(values: Vector, fused: Type) -> Vector:
    return reshape(values, fused, _SHAPE)


def _check_type(arguments: Sequence[Value | None]) -> None:
    if (target := arguments[-1]) and target.type.under is not types.TYPE and target.type is not types.STRING_ERROR:
        raise BrimpyError("the last argument must be a type, such as <int64>")


def _check_type_or_name(arguments: Sequence[Value | None]) -> None:
    target = arguments[-1]
    if not (target and target.type.under is types.STRING):
        _check_type(arguments)
    elif complaint := _bad_name(target.data):
        raise BrimpyError(complaint)


def _bad_name(name: str) -> str | None:
    return f'bad type name "{name}": primitive type name' if name in types.PRIMITIVES else None


def _shaped(values: Vector, targets: Vector, steps: Steps) -> Vector:
    def kernel(part: Vector, target: Value) -> Vector:
        if target.type.under is types.TYPE and target.data is not None:
            return reshape(part, target.data, steps)
        if target.type.under is types.STRING and steps == Steps.CAST:
            return map_parts(lambda each: _renamed(each, target.data or ""), part)
        return failure_on(_NOT_A_TYPE, constant(target, len(part)))

    return per_primitive_setting(kernel, _NOT_A_TYPE, values, targets)


def _renamed(part: Part, name: str) -> Vector:
    if is_error_piece(part):
        return part
    complaint = _bad_name(name)
    return failure(complaint, len(part)) if complaint else named(unnamed(part), name)


@function("cast", 1, 2, implied=(), check=_check_type_or_name)
def cast(values: Vector, targets: Vector) -> Vector:
    """cast([value: any,] target: type|string) -> any

    Converts the value, by default `this`, or the fields and elements of it that the type has too. What cannot be
    converted becomes an error in its place. Given a string, it names the value's type instead.

    A string becomes a time if it is a date in a common form, month first where that is ambiguous, or 10, 13, 16 or 19
    digits counted from 1970. It is in UTC unless it has an offset or a [zone](language.md#durations-and-times). A
    number counts nanoseconds.

    >>> cast({port:"80",ok:1,note:"x"}, <{port:uint16,ok:bool}>)
    {port:80(uint16),ok:true,note:"x"}
    >>> time("10/Oct/2000:13:55:36 -0700")
    2000-10-10T20:55:36Z
    >>> uint8(256)
    error({message:"cannot cast to uint8",on:256})
    >>> cast(443, "service")
    443(=service)
    """
    return _shaped(values, targets, Steps.CAST)


@function("crop", 1, 2, implied=(), check=_check_type)
def crop(values: Vector, targets: Vector) -> Vector:
    """crop([value: any,] target: type) -> any

    Removes the fields that the type lacks, at every level.

    >>> crop({a:1,b:2}, <{b:int64}>)
    {b:2}
    """
    return _shaped(values, targets, Steps.CROP)


@function("fill", 1, 2, implied=(), check=_check_type)
def fill(values: Vector, targets: Vector) -> Vector:
    """fill([value: any,] target: type) -> any

    Adds a null for each of the type's fields that the value lacks, at every level.

    >>> fill({b:2}, <{a:ip,b:int64}>)
    {b:2,a:null(ip)}
    """
    return _shaped(values, targets, Steps.FILL)


@function("fit", 1, 2, implied=(), check=_check_type)
def fit(values: Vector, targets: Vector) -> Vector:
    """fit([value: any,] target: type) -> any

    `crop` and `fill` together.

    >>> fit({b:2,c:3}, <{a:ip,b:int64}>)
    {b:2,a:null(ip)}
    """
    return _shaped(values, targets, Steps.CROP | Steps.FILL)


@function("order", 1, 2, implied=(), check=_check_type)
def order(values: Vector, targets: Vector) -> Vector:
    """order([value: any,] target: type) -> any

    Puts fields in the type's order, at every level. The others follow, sorted by name.

    >>> order({z:0,y:0,b:2,a:1}, <{a:int64,b:int64}>)
    {a:1,b:2,y:0,z:0}
    """
    return _shaped(values, targets, Steps.ORDER)


@function("shape", 1, 2, implied=(), check=_check_type)
def shape(values: Vector, targets: Vector) -> Vector:
    """shape([value: any,] target: type) -> any

    `cast`, `fill` and `order` together. Fields that the type lacks are kept.

    >>> shape({extra:1,host:"10.0.0.1"}, <{host:ip,port:uint16}>)
    {host:10.0.0.1,port:null(uint16),extra:1}
    """
    return _shaped(values, targets, _SHAPE)
