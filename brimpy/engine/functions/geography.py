"""Locating addresses."""

from brimpy.engine.failures import fail_on_where, failure_on, is_error_piece
from brimpy.engine.functions.arguments import plain
from brimpy.engine.functions.registry import function
from brimpy.engine.stand_ins import map_primitives
from brimpy.errors import BrimpyError
from brimpy.formats.spelling.primitives import parse_column
from brimpy.model.types import IP, NULL, STRING
from brimpy.model.vectors import Column, Vector, nulls

_NOT_AN_ADDRESS = "geoip: not an IP"


@function("geoip", 1, 1, local=True)
def geoip(addresses: Vector) -> Vector:
    """geoip(address: ip|string) -> record

    Where an address is and whose network it is in, by the [MaxMind-format databases](scans.md#locating-addresses) that
    you have set. What they do not know is null.

    >>> fields(geoip(null))
    [["country_code"],["region"],["city"],["latitude"],["longitude"],["as_number"],["as_org"]]
    """
    return map_primitives(_geoip, plain(addresses))


def _geoip(column: Column) -> Vector:
    if is_error_piece(column):
        return column
    if column.type is STRING:
        parsed = Column(IP, parse_column(IP, column.array))
        return fail_on_where(_located(parsed), parsed.null_mask() & ~column.null_mask(), _NOT_AN_ADDRESS, column)
    if column.type is NULL:
        return _located(nulls(IP, len(column)))
    return _located(column) if column.type is IP else failure_on(_NOT_AN_ADDRESS, column)


def _located(addresses: Column) -> Vector:
    from brimpy.engine.geography.databases import configured_databases, locate
    from brimpy.engine.geography.settings import ADVICE

    databases = configured_databases()
    if not databases and not addresses.null_mask().all():
        raise BrimpyError(f"geoip() needs a database. {ADVICE}")
    return locate(addresses, databases)
