"""`parse_uri`. A hostile URI should show as it is or fail, where urllib drops characters and accepts any host."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.engine.expressions.search import matches_regexp
from brimpy.engine.failures import fail_on_where, failure_on
from brimpy.engine.functions.arguments import is_string
from brimpy.engine.functions.patterns.groups import capture
from brimpy.engine.functions.registry import function
from brimpy.engine.stand_ins import map_primitives
from brimpy.formats.columns import strings
from brimpy.model import arrays
from brimpy.model.arrays import Rows
from brimpy.model.collections import errors_of, normalized
from brimpy.model.combine import interleave
from brimpy.model.distinct import distinct
from brimpy.model.types import INT64, STRING, UINT16, ArrayType, MapType, record_of
from brimpy.model.values import column_of
from brimpy.model.vectors import Column, Records, Vector, indexed

_QUERY = MapType(STRING, ArrayType(STRING))
_URI = record_of(
    scheme=STRING,
    opaque=STRING,
    user=STRING,
    password=STRING,
    host=STRING,
    port=UINT16,
    path=STRING,
    query=_QUERY,
    fragment=STRING,
)
_NOT_TEXT = "parse_uri: non-empty string arg required"
_HIGHEST_PORT = 65535
_STRAY_PERCENT = re.compile("%(?![0-9a-fA-F]{2})")
_BAD_ESCAPE = r"(?s)%(?:[[:^xdigit:]].?|[[:xdigit:]][[:^xdigit:]]|[[:xdigit:]]?$)"
_ASCII_ESCAPE = r"%(?:[013-7][[:xdigit:]]|2[0-46-9a-fA-F])"  # A host may escape only the percent sign.
_BAD_IN_HOST = r"""[^\w.~!$&'()*+,;=:\[\]<>"%\x80-\x{10ffff}-]"""
_BAD_IN_USER = r"[^\w.~!$&'()*+,;=:%@-]"
_SHORT_ESCAPES = {"\a": r"\a", "\b": r"\b", "\f": r"\f", "\v": r"\v", '"': r"\"", "\\": r"\\"}
_DIGIT_VALUES = np.array([max("0123456789abcdef".find(chr(code).lower()), 0) for code in range(256)], np.uint8)


@function("parse_uri", 1, 1)
def parse_uri(values: Vector) -> Vector:
    """parse_uri(uri: string) -> record

    The parts of a URI, with `%` escapes decoded: `scheme`, `opaque`, `user`, `password`, `host`, `port`, `path`,
    `query` and `fragment`. Those that it lacks are null.

    >>> parse_uri("http://example.com:8080/a%20b?q=1&q=2") | cut host, port, path, query
    {host:"example.com",port:8080(uint16),path:"/a b",query:|{"q":["1","2"]}|}
    """

    def kernel(column: Column) -> Vector:
        if not is_string(column):
            return failure_on(_NOT_TEXT, column)
        codes, firsts = distinct([column], len(column))
        return fail_on_where(indexed(_parsed(column.take(firsts)), codes.ids), column.null_mask(), _NOT_TEXT, column)

    return map_primitives(kernel, values)


@dataclass(frozen=True)
class _Parts:
    """Each is an array of strings as they were written, with null or nothing where a URI lacks the part."""

    before_fragment: pa.Array
    scheme: pa.Array
    opaque: pa.Array
    hierarchy: pa.Array
    """`//credentials@address/path`, where the address is the host and what comes after it."""
    credentials: pa.Array
    address: pa.Array
    host: pa.Array
    after_host: pa.Array
    path: pa.Array
    query: pa.Array
    fragment: pa.Array


def _cut(texts: pa.Array, separator: str, last: bool = False) -> tuple[pa.Array, pa.Array]:
    """What comes before and after the first or last separator. Without one, the side that is searched to is null."""
    pieces = pc.split_pattern(texts.fill_null(""), separator, max_splits=1, reverse=last)
    bounds, flat = arrays.to_numpy(pieces.offsets), pieces.flatten()
    whole = np.diff(bounds) == 1
    before, after = pa.array(bounds[:-1], mask=whole & last), pa.array(bounds[1:] - 1, mask=whole & (not last))
    return flat.take(before), flat.take(after)


def _split(uris: pa.Array) -> _Parts:
    before_fragment, fragment = _cut(uris, "#")
    before_query, query = _cut(before_fragment, "?")
    has_scheme = matches_regexp(before_query, "^[a-zA-Z][a-zA-Z0-9+.-]*:")
    scheme, after_scheme = _cut(strings.with_nulls(before_query, ~has_scheme), ":")
    rest = pc.coalesce(after_scheme, before_query)
    is_opaque = has_scheme & ~arrays.to_numpy(pc.starts_with(rest, "/"))
    hierarchy = strings.with_nulls(rest, is_opaque)
    has_authority = matches_regexp(hierarchy, "^//") & (has_scheme | ~matches_regexp(hierarchy, "^///"))
    authority, after_slash = _cut(pc.utf8_slice_codeunits(strings.with_nulls(hierarchy, ~has_authority), 2), "/")
    credentials, address = _cut(authority, "@", last=True)
    is_bracketed = pc.starts_with(address, "[")
    inside, after_bracket = _cut(pc.utf8_slice_codeunits(address, 1), "]", last=True)
    name, port = _cut(address, ":", last=True)
    return _Parts(
        before_fragment=before_fragment,
        scheme=scheme,
        opaque=strings.with_nulls(rest, ~is_opaque),
        hierarchy=hierarchy,
        credentials=credentials,
        address=address,
        host=pc.if_else(is_bracketed, inside, pc.coalesce(name, address)),
        after_host=pc.if_else(
            is_bracketed, after_bracket, strings.join(":", strings.with_nulls(port, arrays.null_mask(name)))
        ),
        path=pc.if_else(has_authority, strings.join("/", after_slash), hierarchy),
        query=query,
        fragment=fragment,
    )


def _faults(parts: _Parts) -> Iterator[tuple[pa.Array, str, str]]:
    """A part, what it must not match, and zq's complaint, which may quote the match. The first that applies counts."""
    yield parts.before_fragment, r"[\x00-\x1f\x7f]", "net/url: invalid control character in URL"
    yield parts.hierarchy, "^:", "missing protocol scheme"
    yield parts.hierarchy, "^[^/]*:", "first path segment in URL cannot contain colon"
    yield parts.address, r"^\[[^\]]*$", "missing ']' in host"
    yield parts.after_host, "^(?:[^:]|:[0-9]*[^0-9]).*", "invalid port {} after host"
    yield parts.host, _BAD_IN_HOST, "invalid character {} in host name"
    yield parts.host, _ASCII_ESCAPE, "invalid URL escape {}"
    yield parts.credentials, _BAD_IN_USER, "net/url: invalid userinfo"
    for part in (*_cut(parts.credentials, ":"), parts.host, parts.path, parts.fragment):
        yield part, _BAD_ESCAPE, "invalid URL escape {}"


def _parsed(uris: Column) -> Vector:
    parts = _split(uris.array)
    messages: dict[int, str] = {}
    for part, pattern, complaint in _faults(parts):
        if len(rows := np.flatnonzero(matches_regexp(part, pattern))):
            culprits = capture(part.take(rows), pattern)[0].to_pylist()
            for row, uri, culprit in zip(rows.tolist(), uris.array.take(rows).to_pylist(), culprits, strict=True):
                messages.setdefault(row, f"parse {_quoted(uri)}: {complaint.format(_quoted(culprit))}")
    digits = pc.utf8_slice_codeunits(parts.after_host, 1)
    ports = strings.with_nulls(digits, ~matches_regexp(digits, "^[0-9]+$")).cast(pa.float64())
    for row in np.flatnonzero(arrays.to_numpy(ports) > _HIGHEST_PORT).tolist():
        messages.setdefault(row, f"invalid port: {digits[row].as_py()}")
    bad = np.array(sorted(messages), np.intp)
    good = arrays.other_rows(bad, len(uris))
    said = column_of(STRING, [f"parse_uri: {messages[row]}" for row in bad.tolist()])
    errors = errors_of(Records.uniform({"message": said, "on": uris.take(bad)}, len(bad)))
    return interleave([(good, _records(parts, ports, good)), (bad, errors)], len(uris))


def _quoted(text: str) -> str:
    """With an escape for each character that would not show."""

    def escaped(character: str) -> str:
        if character in _SHORT_ESCAPES:
            return _SHORT_ESCAPES[character]
        if character.isprintable():
            return character
        # Python has \xNN up to U+00FF, and zq only for ASCII.
        return ascii(character)[1:-1].replace("\\x", "\\x" if character.isascii() else "\\u00")

    return f'"{"".join(map(escaped, text))}"'


def _records(parts: _Parts, ports: pa.Array, rows: Rows) -> Column:
    user, password = _cut(parts.credentials.take(rows), ":")
    fields = [
        _unless_empty(pc.ascii_lower(parts.scheme.take(rows))),
        _unless_empty(parts.opaque.take(rows)),
        _unless_empty(_decoded(user)),
        _decoded(password),
        _unless_empty(_decoded(parts.host.take(rows))),
        ports.take(rows).cast(UINT16.arrow),
        _unless_empty(_decoded(parts.path.take(rows))),
        _parameters(parts.query.take(rows)),
        _unless_empty(_decoded(parts.fragment.take(rows))),
    ]
    return Column(_URI, arrays.make_struct(_URI.arrow, fields, len(rows)))


def _unless_empty(texts: pa.Array) -> pa.Array:
    return strings.with_nulls(texts, arrays.to_numpy(pc.binary_length(texts)) == 0)


def _decoded(texts: pa.Array) -> pa.Array:
    """`urllib.parse.unquote`, for texts in which every escape is sound."""
    offsets, data = strings.content(texts)
    if not len(escapes := np.flatnonzero(data == ord("%"))):
        return texts
    octets = data.copy()
    octets[escapes] = _DIGIT_VALUES[data[escapes + 1]] << 4 | _DIGIT_VALUES[data[escapes + 2]]
    octets = np.delete(octets, np.concatenate([escapes + 1, escapes + 2]))
    raw = strings.from_offsets(offsets - 2 * np.searchsorted(escapes, offsets), octets)
    foreign = strings.rows_holding(raw, strings.non_ascii)
    decoded = strings.patched(raw.view(pa.string()), foreign, lambda each: each.decode(errors="replace"), raw)
    return strings.with_nulls(decoded, arrays.null_mask(texts))


def _parameters(queries: pa.Array) -> pa.Array:
    """A semicolon or a stray percent sign stays as it is. The parameters that hold one are often the attack."""
    stray = matches_regexp(queries, _BAD_ESCAPE)
    queries = strings.patched(queries, stray, partial(_STRAY_PERCENT.sub, "%25"), queries)
    lists = pc.split_pattern(pc.replace_substring(queries, "+", " "), "&")
    kept = ~matches_regexp(lists.flatten(), "^$")
    owners = arrays.owners(arrays.list_lengths(lists))[kept]
    names, values = map(_decoded, _cut(lists.flatten().filter(kept), "="))
    codes, firsts = distinct([Column(INT64, pa.array(owners)), Column(STRING, names)], len(owners))
    by_name = values.fill_null("").take(np.argsort(codes.ids, kind="stable"))
    children = [names.take(firsts), arrays.make_list(np.bincount(codes.ids), by_name)]
    entries = arrays.make_struct(_QUERY.entry.arrow, children, len(firsts))
    lengths = np.bincount(owners[firsts], minlength=len(queries))
    return normalized(Column(_QUERY, arrays.make_list(lengths, entries, lengths == 0))).array
