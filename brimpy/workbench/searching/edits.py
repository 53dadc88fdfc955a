"""What the value menu does. Each edit takes a selection and gives the search to show next."""

from msgspec.structs import replace

from brimpy.engine import conditions
from brimpy.engine.drafts import Draft
from brimpy.engine.expressions.units import is_bare_number
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.printer import to_text
from brimpy.engine.syntax.traversal import field_path
from brimpy.formats.spelling.primitives import format_primitive
from brimpy.model import types
from brimpy.model.vectors import Path
from brimpy.workbench.searching.pins import FragmentPin, TimePin
from brimpy.workbench.searching.search import Search
from brimpy.workbench.searching.selection import Place

EARLIEST = "1678-01-01T00:00:00Z"
LATEST = "2262-01-01T00:00:00Z"
_KEYWORD_TYPES = ("string", "ip")


def include(search: Search, place: Place) -> Search:
    """Keep the rows that have this value, or have it in this container."""
    draft = Draft.of(search.text)
    return search.with_text(draft.then(tree.Where(condition_for(draft, place))))


def exclude(search: Search, place: Place, uniform: bool = False) -> Search:
    """Keep the rows that `include` would drop."""
    draft = Draft.of(search.text)
    condition = conditions.negated(condition_for(draft, place), draft.field(place.path), uniform)
    return search.with_text(draft.then(tree.Where(condition)))


def condition_for(draft: Draft, place: Place) -> tree.Expression:
    field = draft.field(place.path)
    if place.beside_times and is_bare_number(place.value.without_union()):
        # Inside a record, a number passes over times and durations in place of stopping at them.
        if place.inside:
            return conditions.contains(tree.RecordExpression((tree.Binding("v", field),)), place.value)
        return conditions.identical(field, place.value)
    return (conditions.contains if place.inside else conditions.equals)(field, place.value)


def search_for(search: Search, place: Place) -> Search:
    """Look for the value in every field, under the same pins."""
    written = conditions.literal(place.value.without_union())
    if written is None or not written.text:
        return include(search.with_text(""), place)
    if written.type in _KEYWORD_TYPES:
        condition: tree.Expression = tree.Keyword(written)
    else:
        condition = tree.Binary("in", written, tree.Name("this"))
    return search.with_text(Draft.of("").then(tree.Where(condition)))


def count_by(search: Search, path: Path, uniform: bool = False) -> Search:
    """The field's values, the commonest first. Rows without the field are not counted."""
    draft = Draft.of(search.text)
    field = draft.field(path)
    name = path[0] if path else "count"
    key = tree.Assignment(tree.Name("value") if name == "count" else None, field)
    present = [] if uniform or not path else [tree.Where(tree.Call("has", (field,)))]
    count = tree.Summarize((tree.Assignment(None, tree.Call("count")),), (key,))
    order = tree.Sort((tree.SortKey(draft.field(("count",))),), reverse=True)
    return search.with_text(draft.respelled([*_unsorted(draft), *present, count, order]))


def sort_by(search: Search, path: Path, descending: bool) -> Search:
    draft = Draft.of(search.text)
    order = tree.Sort((tree.SortKey(draft.field(path)),), reverse=descending)
    return search.with_text(draft.respelled([*_unsorted(draft), order]))


def _unsorted(draft: Draft) -> tuple[tree.Operator, ...]:
    ends_sorted = draft.operators and isinstance(draft.operators[-1], tree.Sort)
    return draft.operators[:-1] if ends_sorted else draft.operators


def sort_order(search: Search) -> tuple[Path, bool] | None:
    """What the result is sorted by at the end, and whether in descending order."""
    match Draft.of(search.text).operators[-1:]:
        case [tree.Sort([key, *_], reverse)] if (path := field_path(key.value)) is not None:
            return path, key.descending != reverse
    return None


def time_pin(path: Path, start: int, end: int) -> TimePin:
    field = to_text(Draft.of("").field(path))
    return TimePin(field, format_primitive(types.TIME, start), format_primitive(types.TIME, end))


def from_time(search: Search, place: Place) -> Search:
    pin = _pin_around(place)
    old = _range_on(search, pin.field)
    return search.with_pin(replace(pin, end=old.end if old else LATEST))


def until_time(search: Search, place: Place) -> Search:
    """The range ends just after the value, so that its own record stays."""
    pin = _pin_around(place)
    old = _range_on(search, pin.field)
    return search.with_pin(replace(pin, start=old.start if old else EARLIEST))


def _pin_around(place: Place) -> TimePin:
    time = place.value.without_union().data
    return time_pin(place.path, time, time + 1)


def _range_on(search: Search, field: str) -> TimePin | None:
    return search.time_range if search.time_range and search.time_range.field == field else None


def pin_text(search: Search) -> Search:
    """Move the text into a pin. Text that does not parse is refused, as it would spoil every later search."""
    return search.with_text("").with_pin(FragmentPin(Draft.of(search.text).text.strip()))
