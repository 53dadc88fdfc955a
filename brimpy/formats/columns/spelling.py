"""Writing nested values a column at a time. Each writer supplies its punctuation and the text of the leaves."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from brimpy.formats.columns import strings
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import Cells
from brimpy.model.shapes import by_type
from brimpy.model.vectors import Column, Form, Layout, Mixed, Part, Records, Repeated, Vector

NOTHING = -1
_FEW_ROWS_PER_FAMILY = 100
_MOST_MERGED_CHOICES = 48
_EMPTY = strings.from_offsets(np.zeros(2, np.int32), b"").view(pa.string())


class Pick(NamedTuple):
    """For each row, the choice with its code, or `NOTHING`."""

    choices: list[str] | pa.Array
    codes: Rows


Text = list[str | Pick | pa.Array]
"""Pieces that make each row's text when put end to end. Nothing is copied until `joined` is called.

A piece is the same for every row, or a choice, or has a string for each row, where a null counts as nothing.
"""


class Punctuation(NamedTuple):
    opener: str
    separator: str
    closer: str
    empty: str

    @classmethod
    def indented(cls, opener: str, closer: str, tab: int, level: int) -> "Punctuation":
        inner, outer = ("\n" + " " * (tab * depth) if tab else "" for depth in (level + 1, level))
        return cls(opener + inner, "," + inner, outer + closer, opener + closer)


def joined(text: Text, length: int) -> pa.Array:
    """Every piece's choices go in one pool. Taking from it row by row lays the rows' bytes out in order."""
    if len(text) == 1 and isinstance(text[0], pa.Array) and not text[0].null_count:
        return text[0]
    picks = [_as_pick(piece, length) for piece in _merged(text)]
    pool, size = [], 0
    sources = np.empty((len(picks), length), np.int32)
    for row_sources, (choices, codes) in zip(sources, picks, strict=True):
        pool += [_EMPTY, pa.array(choices, pa.string()) if isinstance(choices, list) else choices]
        np.add(codes, np.int32(size - NOTHING), out=row_sources, casting="unsafe")
        size += 1 + len(choices)
    offsets, data = strings.content(pc.take(pa.concat_arrays(pool), sources.T.ravel(), boundscheck=False))
    return strings.from_offsets(np.ascontiguousarray(offsets[:: len(picks)]), data).view(pa.string())


def _as_pick(piece: str | Pick | pa.Array, length: int) -> Pick:
    if isinstance(piece, Pick):
        return piece
    if isinstance(piece, str):
        return Pick([piece], arrays.repeat(0, length))
    rows = np.arange(length, dtype=np.int32)
    if not piece.null_count:
        return Pick(piece, rows)
    without_nulls = pa.Array.from_buffers(piece.type, length, [None, *piece.buffers()[1:]], offset=piece.offset)
    return Pick(without_nulls, _where(~arrays.null_mask(piece), rows))


def _where(rows: Mask, codes: Rows) -> Rows:
    """The codes in the given rows and `NOTHING` elsewhere. That has every bit set, and this beats `np.where`."""
    return codes | (rows.view(np.int8) - np.int8(1))


def _merged(text: Text) -> Text:
    """Neighbouring pieces with few choices become one, since the cost of joining is by the piece."""
    merged: Text = []
    for piece in text:
        if merged and (both := _product(merged[-1], piece)) is not None:
            merged[-1] = both
        elif not isinstance(piece, str) or piece:
            merged.append(piece)
    return merged or [""]


def _product(left: str | Pick | pa.Array, right: str | Pick | pa.Array) -> str | Pick | None:
    if isinstance(left, str) and isinstance(right, str):
        return left + right
    lefts, rights = _literals(left), _literals(right)
    if not 0 < len(lefts) * len(rights) <= _MOST_MERGED_CHOICES:
        return None
    left_codes, right_codes = (piece.codes - NOTHING if isinstance(piece, Pick) else 0 for piece in (left, right))
    numbers: dict[str, int] = {}
    renumbered = [numbers.setdefault(before + after, len(numbers)) for before in lefts for after in rights]
    codes = np.asarray(left_codes * len(rights) + right_codes)
    return Pick(list(numbers), codes if len(numbers) == len(renumbered) else np.array(renumbered, np.int8).take(codes))


def _literals(piece: str | Pick | pa.Array) -> list[str]:
    if isinstance(piece, Pick) and isinstance(piece.choices, list):
        return ["", *piece.choices]
    return [piece] if isinstance(piece, str) else []


def choice(texts: list[str], codes: Rows | Mask) -> Pick:
    return Pick(texts, codes.astype(np.int8 if len(texts) <= _MOST_MERGED_CHOICES else np.int32))


def tabulated(numbers: Rows, spell: Callable[[Rows], pa.Array]) -> Pick | pa.Array:
    """`spell(numbers)`. If they lie close together, as the seconds of a log do, each is spelt only once."""
    least, greatest = (int(numbers.min()), int(numbers.max())) if len(numbers) else (0, 0)
    if greatest - least >= len(numbers):
        return spell(numbers)
    return Pick(spell(np.arange(least, greatest + 1)), (numbers - least).astype(np.int32))


def only(text: Text, rows: Mask) -> Text:
    """The text in the given rows, and nothing in the others."""
    if rows.all() or not rows.any():
        return text if rows.all() else []
    where_wanted = _where(rows, np.zeros(len(rows), np.int8))
    picks = (
        Pick([piece], where_wanted) if isinstance(piece, str) else _as_pick(piece, len(rows)) for piece in _merged(text)
    )
    return [Pick(choices, codes | where_wanted) for choices, codes in picks]


def replaced(text: Text, rows: Mask, replacement: str) -> Text:
    if not rows.any():
        return text
    return [replacement] if rows.all() else [*only(text, ~rows), *only([replacement], rows)]


def woven(placed: Iterable[tuple[Rows, Text]], length: int) -> Text:
    """One text from several, each given with its rows. Rows that are in none get nothing."""
    placed = [(rows, text) for rows, text in placed if len(rows)]
    if not placed or len(placed[0][0]) == length:
        return placed[0][1] if placed else []
    sources = np.full(length, NOTHING, np.int32)
    constants: list[str] = []
    varying = []
    for rows, text in placed:
        words = [piece for piece in text if isinstance(piece, str)]
        if len(words) < len(text):
            varying.append((rows, text))
        else:  # Joining it row by row would cost as much as for any other, and there may be thousands of such parts.
            sources[rows] = len(constants)
            constants.append("".join(words))
    if varying:
        filled = np.concatenate([rows for rows, _ in varying])
        sources[filled] = np.arange(len(constants), len(constants) + len(filled))
    choices = [pa.array(constants, pa.string()), *(joined(text, len(rows)) for rows, text in varying)]
    return [Pick(pa.concat_arrays(choices), sources)]


def by_part(vector: Vector, spell: Callable[[Part], Text]) -> Text:
    return woven(((rows, spell(part)) for rows, part in vector.parts()), len(vector))


def by_form(vector: Vector, spell: Callable[[Form], Text]) -> Text:
    return woven(((rows, spell(form)) for rows, form in vector.forms()), len(vector))


def repeated(text: Text, column: Repeated) -> Text:
    """A column's text from that of its `values`."""
    return [Pick(joined(text, len(column.values)), column.codes.astype(np.int32, copy=False))]


def lists(lengths: Rows, items: Text, marks: Punctuation) -> Text:
    nested = arrays.make_list(lengths, joined(items, int(lengths.sum())))
    text: Text = [marks.opener, pc.binary_join(nested, marks.separator), marks.closer]
    return text if marks.empty == marks.opener + marks.closer else replaced(text, lengths == 0, marks.empty)


def small_families(vector: Vector) -> Cells | None:
    """The cells of a mix of records with so few rows that a step for each type beats one for each field."""
    families = [part for part in vector.strands if isinstance(part, Records)] if isinstance(vector, Mixed) else []
    is_small = len(families) > 2 and sum(map(len, families)) == len(vector) <= _FEW_ROWS_PER_FAMILY * len(families)
    if not is_small:
        return None
    return Cells.of(families).in_order(np.argsort(np.concatenate([rows for rows, _ in vector.parts()])))


def records(
    family: Records | Cells,
    label: Callable[[str], str],
    spell: Callable[[Vector, Mask], Text],
    marks: Punctuation,
    spell_runs: Callable[[Rows, Vector], Text] | None = None,
) -> Text:
    """Each field's label and then its value, which `spell` is asked for in the order of writing.

    `spell` is also told which rows have the field there. What it gives for the others is dropped. Records of too many
    layouts are written as lists, all their values at once: by `spell_runs`, if it matters how many each row has.
    """
    layouts, ids = family.layouts, family.layout_ids
    if isinstance(family, Cells) or family.is_diverse:
        cells = family if isinstance(family, Cells) else Cells.of([family])
        values, names = cells.values(), pa.array(map(label, cells.layouts.numbers), pa.string())
        spelt = spell_runs(cells.lengths, values) if spell_runs else spell(values, np.ones(len(values), bool))
        return lists(cells.lengths, [Pick(names, cells.names), *spelt], marks)
    text: Text = []
    for name, places in _slots(layouts):
        labels = ["", marks.opener + label(name), marks.separator + label(name)]
        choices = np.minimum(places + 1, len(labels) - 1).astype(np.int8)
        present = (places >= 0)[ids] if len(layouts) > 1 else np.ones(len(ids), bool)
        if present.any():
            text += [_by_layout(labels, choices, ids), *only(spell(family.fields[name], present), present)]
    return [*text, _by_layout([marks.empty, marks.closer], np.array([bool(layout) for layout in layouts]), ids)]


def _by_layout(texts: list[str], choices: Rows | Mask, ids: Rows) -> str | Pick:
    """`texts[choices[id]]` for each row's id."""
    return texts[int(choices[0])] if (choices == choices[0]).all() else choice(texts, choices[ids])


def _slots(layouts: Sequence[Layout]) -> list[tuple[str, Rows]]:
    """Names in an order of which every layout is a subsequence, each with its place in each layout, or -1.

    A name comes more than once if the layouts disagree about the order.
    """
    names: list[str] = []
    slots: list[list[int]] = []
    for number, layout in sorted(enumerate(layouts), key=lambda numbered: -len(numbered[1])):
        at = 0
        for place, name in enumerate(layout):
            try:
                at = names.index(name, at)
            except ValueError:
                names.insert(at, name)
                slots.insert(at, [-1] * len(layouts))
            slots[at][number] = place
            at += 1
    return [(name, np.array(places)) for name, places in zip(names, slots, strict=True)]


def delimited(cells: Iterable[Text], separator: str) -> Text:
    return [piece for cell in cells for piece in (separator, *cell)][1:]


def by_column(vector: Vector, spell: Callable[[Column], Text], null: str) -> Text:
    """Text from a function of columns, which need not mind nulls."""

    def column_text(column: Column) -> Text:
        if isinstance(column, Repeated):
            return repeated(column_text(column.values), column)
        nulls = column.null_mask()
        return [null] if nulls.all() else replaced(spell(column), nulls, null)

    return woven(((rows, column_text(column)) for rows, column in by_type(vector)), len(vector))
