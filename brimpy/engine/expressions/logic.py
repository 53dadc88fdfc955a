"""Boolean logic. Each operand is evaluated only for the rows that those before it leave undecided."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from brimpy.engine.dispatch import booleans, map_pieces, mask_of
from brimpy.engine.expressions.base import Expression, Frame
from brimpy.engine.failures import failure_on, is_error, is_error_piece, is_missing, may_fail
from brimpy.model import arrays
from brimpy.model.arrays import Mask, Rows
from brimpy.model.combine import interleave
from brimpy.model.types import BOOL
from brimpy.model.vectors import Column, Piece, Vector


def is_boolean(values: Vector) -> Mask:
    return mask_of(_is_boolean_piece, values)


def is_true(values: Vector) -> Mask:
    return mask_of(lambda p: isinstance(p, Column) and p.type.under is BOOL and arrays.to_numpy(p.array), values)


def holds(condition: Expression, frame: Frame) -> Mask:
    """The rows where the condition is true, rather than false, null or an error."""
    return is_true(condition.evaluate(frame))


def as_truth(values: Vector) -> Vector:
    """Each value as true, false or an error. A null Boolean is false."""

    def convert(piece: Piece) -> Vector:
        if _is_boolean_piece(piece):
            assert isinstance(piece, Column)
            return Column(BOOL, piece.array.fill_null(False) if piece.array.null_count else piece.array)
        return piece if is_error_piece(piece) else failure_on("not type bool", piece)

    return map_pieces(convert, values)


def _is_boolean_piece(piece: Piece) -> bool:
    return isinstance(piece, Column) and piece.type.under is BOOL


@dataclass(frozen=True, eq=False)
class Not(Expression):
    operand: Expression

    def evaluate(self, frame: Frame) -> Vector:
        truth = as_truth(self.operand.evaluate(frame))
        return map_pieces(lambda piece: piece if is_error_piece(piece) else booleans(~is_true(piece)), truth)


@dataclass(frozen=True, eq=False)
class _Junction(Expression):
    operands: tuple[Expression, ...]

    @abstractmethod
    def _undecided(self, truth: Vector, true: Mask) -> Mask: ...

    def evaluate(self, frame: Frame) -> Vector:
        answers = np.zeros(len(frame), bool)
        errors: list[tuple[Rows, Vector]] = []
        rows: Rows = arrays.every_row(len(frame))
        for position, operand in enumerate(self.operands, start=1):
            frame.context.cancellation.check()
            truth = as_truth(operand.evaluate(frame.select(rows)))
            true = is_true(truth)
            undecided = np.zeros(len(rows), bool) if position == len(self.operands) else self._undecided(truth, true)
            if undecided.all():
                continue
            answers[rows if len(rows) < len(frame) else slice(None)] = true
            if may_fail(truth) and (failed := is_error(truth) & ~undecided).any():
                errors.append((rows[failed], truth.filter(failed)))
            rows = rows[undecided]
            if not len(rows):
                break
        if not errors:
            return booleans(answers)
        answered = arrays.other_rows(np.concatenate([failed_rows for failed_rows, _ in errors]), len(frame))
        return interleave([(answered, booleans(answers[answered])), *errors], len(frame))


class And(_Junction):
    def _undecided(self, truth: Vector, true: Mask) -> Mask:
        return true


class Or(_Junction):
    def _undecided(self, truth: Vector, true: Mask) -> Mask:
        """A missing field does not end an `or`, so that one search can span logs with different fields."""
        return (is_boolean(truth) & ~true) | is_missing(truth) if may_fail(truth) else ~true


@dataclass(frozen=True, eq=False)
class Conditional(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression

    def evaluate(self, frame: Frame) -> Vector:
        condition = self.condition.evaluate(frame)
        boolean, true = is_boolean(condition), is_true(condition)
        placed: list[tuple[Rows, Vector]] = []
        for branch, rows in ((self.then, np.flatnonzero(true)), (self.otherwise, np.flatnonzero(boolean & ~true))):
            if len(rows):
                placed.append((rows, branch.evaluate(frame.select(rows))))
        if len(rows := np.flatnonzero(~boolean)):
            placed.append((rows, failure_on("?-operator: bool predicate required", condition.select(rows))))
        return interleave(placed, len(frame))
