"""A caller's Polars expression, in which NaN is made to pass no test.

Polars itself ranks NaN above every number, so that it would pass `lift > 2`.
"""

import operator
from collections.abc import Callable

import polars as pl

from basketry.core.conditions.errors import ConditionError, explained

MAX_DEPTH = 400

#: The ways to join tests, each with the number of tests that it takes if that is fixed.
_JOINS: dict[Callable[..., pl.Expr], int | None] = {
    pl.Expr.not_: 1, operator.and_: 2, operator.or_: 2, operator.xor: 2,
    pl.all_horizontal: None, pl.any_horizontal: None,
}  # fmt: skip
_IS_MISSING = {"is_null": True, "is_nan": True, "is_not_null": False, "is_not_nan": False}


def evaluate(expression: pl.Expr, row_count: int, column: Callable[[str], pl.Series]) -> pl.Series:
    """The value of `expression` in each row."""
    with explained("the filter", "pl.col(...)"):
        level = [expression]
        for _ in range(MAX_DEPTH):
            level = [operand for each in level for operand in each.meta.pop()]
        if level:
            raise ConditionError(f"it is nested more than {MAX_DEPTH} deep. Use is_in")
    with explained("the filter", str(expression)):
        named = [column(name).alias(name) for name in {*expression.meta.root_names()}]
        frame = pl.DataFrame(height=row_count).with_columns(named).fill_nan(None)
        return frame.with_columns(keep=_guarded(expression.meta.undo_aliases(), frame))["keep"]


def _guarded(test: pl.Expr, frame: pl.DataFrame) -> pl.Expr:
    """`test`, with null where it looks at a NaN that was made on the way, as by 0 / 0."""
    operands = test.meta.pop()[::-1]
    if not operands:
        return test
    for join, count in _JOINS.items():
        if count in (None, len(operands)) and test.meta.eq(join(*operands)):
            return join(*map(_guarded, operands, [frame] * len(operands)))
    floats = [each for each in operands if _is_float(each, frame)]
    for method, missing in _IS_MISSING.items():
        if floats and test.meta.eq(getattr(floats[0], method)()):
            return floats[0].fill_nan(None).is_null() == missing
    made = [each.is_nan().fill_null(False) for each in floats if each.meta.pop()]
    return pl.when(~pl.any_horizontal(made)).then(test) if made else test


def _is_float(operand: pl.Expr, frame: pl.DataFrame) -> bool:
    try:
        return frame.lazy().select(operand).collect_schema().dtypes()[0].is_float()
    except pl.exceptions.PolarsError:  # it has a meaning only in its place, as pl.element() has
        return False
