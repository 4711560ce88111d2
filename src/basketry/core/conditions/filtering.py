"""What the nouns' `filter` takes: SQL text, a Polars expression, or a boolean for each row."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.formats import CellFormats
from basketry.core.conditions.expressions import evaluate
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools


def rows_passing(
    condition: Any,
    row_count: int,
    column: Callable[[str], pl.Series],
    formats: CellFormats = CellFormats(),  # noqa: B008
) -> Bools:
    """Whether each row meets `condition`. `column` gives a column by name, or the user's error."""
    if isinstance(condition, str):
        from basketry.core.conditions.evaluation import TextCondition  # sqlglot is slow to import

        cells = cache(lambda name: _encoded(column(name).alias(name)))
        text = TextCondition(condition, "the filter", cells, aggregates=True)
        return text.passes(row_count, cells, formats)
    if isinstance(condition, pl.Expr):
        condition = evaluate(condition, row_count, column)
    if isinstance(condition, pl.Series) and condition.dtype == pl.Boolean:
        condition = condition.fill_null(False)
    mask = np.asarray(by_position(condition))
    if mask.shape != (row_count,) or (mask.dtype != np.bool_ and row_count):
        raise BasketryError(
            'A filter must be true or false for each row, as "count >= 10" or '
            'pl.col("count") >= 10 is.'
        )
    return mask.astype(np.bool_)


def by_position(values: Any) -> Any:
    """A value for each row. A pandas Series that was reordered could be meant in two ways."""
    index = values.index if hasattr(values, "iloc") else None
    if (
        index is not None
        and not index.is_monotonic_increasing
        and set(index) == {*range(len(index))}
    ):
        raise BasketryError(
            "This Series has its index out of order. To go by the index, give series.sort_index(); "
            "to go by position, give series.to_numpy()."
        )
    return values


def _encoded(cells: pl.Series) -> Column | pl.Series:
    """Text is cleaned and parsed once for each distinct value. Other types need neither."""
    textual = cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Object, pl.Null)
    return Column.of(cells) if textual else cells
