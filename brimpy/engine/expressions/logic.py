"""Boolean logic. Each operand is evaluated only for the rows that those before it leave undecided.

A null is unknown: `not` leaves it so, and `and` and `or` give it unless another operand decides.
"""

import numpy as np
import pyarrow.compute as pc

from brimpy.engine.dispatch import map_parts, mask_of
from brimpy.engine.expressions.base import Expression, Frame
from brimpy.engine.failures import failure_on, is_error, is_error_piece, is_missing, is_null, may_fail
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import interleave, overlay
from brimpy.model.types import BOOL, NULL
from brimpy.model.unions import without_unions
from brimpy.model.vectors import Column, Part, Repeated, Vector, nulls


def is_boolean(values: Vector) -> Mask:
    return mask_of(_is_boolean_piece, values)


def is_true(values: Vector) -> Mask:
    def test(piece: Part) -> Mask | bool:
        return isinstance(piece, Column) and piece.type.under is BOOL and arrays.to_numpy(piece.array)

    return mask_of(test, without_unions(values))


def holds(condition: Expression, frame: Frame) -> Mask:
    """The rows where the condition is true, rather than false, null or an error."""
    return is_true(condition.evaluate(frame))


def as_truth(values: Vector) -> Vector:
    """Each value as true, false, a null Boolean or an error."""

    def convert(piece: Part) -> Vector:
        if isinstance(piece, Column) and piece.type.under in (BOOL, NULL):
            return piece.retyped(BOOL) if piece.type.under is BOOL else nulls(BOOL, len(piece))
        return piece if is_error_piece(piece) else failure_on("not type bool", piece)

    return map_parts(convert, without_unions(values))


def _is_boolean_piece(piece: Part) -> bool:
    return isinstance(piece, Column) and piece.type.under is BOOL


class Not(Expression, frozen=True):
    operand: Expression

    def evaluate(self, frame: Frame) -> Vector:
        return map_parts(_inverted, as_truth(self.operand.evaluate(frame)))


def _inverted(truth: Part) -> Vector:
    return Column(BOOL, pc.invert(truth.array)) if isinstance(truth, Column) and truth.type is BOOL else truth


Failures = list[tuple[Rows, Vector]]


def _verdicts(true: Mask, unknown: Mask, failures: Failures) -> Vector:
    """Where a row has several failures, the first stands."""
    verdicts: Vector = Column(BOOL, arrays.from_mask(true, unknown))
    for rows, errors in reversed(failures):
        verdicts = overlay(verdicts, rows, errors)
    return verdicts


def _may_be_null(truth: Vector) -> bool:
    """False for the result of a comparison, at no cost for each row."""
    stored = truth.values if isinstance(truth, Repeated) else truth
    return not isinstance(stored, Column) or stored.array.null_count > 0


class And(Expression, frozen=True):
    operands: tuple[Expression, ...]

    def evaluate(self, frame: Frame) -> Vector:
        unknown = np.zeros(len(frame), bool)
        failures: Failures = []
        rows: Rows = arrays.every_row(len(frame))
        for operand in self.operands:
            frame.context.cancellation.check()
            truth = as_truth(operand.evaluate(frame.select(rows)))
            undecided = is_true(truth)
            if may_fail(truth):
                failed = is_error(truth)
                undecided = undecided | (failed & unknown[rows])
                failures.append((rows[failed & ~undecided], truth.filter(failed & ~undecided)))
            if _may_be_null(truth) and (null := is_null(truth)).any():
                unknown[rows[null]] = True
                undecided = undecided | null
            rows = rows if undecided.all() else arrays.where(rows, undecided)
            if not len(rows):
                break
        never_false = np.zeros(len(frame), bool)
        never_false[rows] = True
        return _verdicts(never_false, unknown & never_false, failures)


class Or(Expression, frozen=True):
    """An error does not end an `or`, so that one search can span logs with different fields.

    If no operand is true the first error stands, though a missing field counts only in the last operand.
    """

    operands: tuple[Expression, ...]

    def evaluate(self, frame: Frame) -> Vector:
        unknown = np.zeros(len(frame), bool)
        failures: Failures = []
        rows: Rows = arrays.every_row(len(frame))
        for position, operand in enumerate(self.operands, start=1):
            frame.context.cancellation.check()
            truth = as_truth(operand.evaluate(frame.select(rows)))
            if may_fail(truth):
                failed = is_error(truth) if position == len(self.operands) else is_error(truth) & ~is_missing(truth)
                if failed.any():
                    failures.append((rows[failed], truth.filter(failed)))
            if _may_be_null(truth):
                unknown[rows[is_null(truth)]] = True
            true = is_true(truth)
            rows = arrays.where(rows, ~true) if true.any() else rows
            if not len(rows):
                break
        ever_true = np.ones(len(frame), bool)
        ever_true[rows] = False
        standing = [(failed[~ever_true[failed]], errors.filter(~ever_true[failed])) for failed, errors in failures]
        return _verdicts(ever_true, unknown & ~ever_true, standing)


class Conditional(Expression, frozen=True):
    """A null condition is not true, and so chooses `otherwise`."""

    condition: Expression
    then: Expression
    otherwise: Expression

    def evaluate(self, frame: Frame) -> Vector:
        condition = self.condition.evaluate(frame)
        truth = as_truth(condition)
        boolean, true = is_boolean(truth), is_true(truth)
        placed: list[tuple[Rows, Vector]] = []
        for branch, rows in ((self.then, np.flatnonzero(true)), (self.otherwise, np.flatnonzero(boolean & ~true))):
            if len(rows):
                placed.append((rows, branch.evaluate(frame.select(rows))))
        if len(rows := np.flatnonzero(~boolean)):
            placed.append((rows, failure_on("?-operator: bool predicate required", condition.select(rows))))
        return interleave(placed, len(frame))
