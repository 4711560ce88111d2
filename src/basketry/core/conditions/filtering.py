"""What the nouns' `filter` takes: SQL text, a Polars expression, or a boolean for each row."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from basketry.core.cells.formats import CellFormats
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools


def rows_passing(
    condition: Any,
    row_count: int,
    column: Callable[[str], pl.Series],
    formats: CellFormats = CellFormats(),  # noqa: B008
) -> Bools:
    """Whether each row meets `condition`. `column` gives a column by name, or the user's error."""
    if isinstance(condition, str | pl.Expr):
        try:
            expression = pl.sql_expr(condition) if isinstance(condition, str) else condition
            named = [column(name).alias(name) for name in {*expression.meta.root_names()}]
            frame = pl.DataFrame(named, height=row_count)
            condition = frame.with_columns(keep=expression)["keep"].fill_null(False)
        except pl.exceptions.PolarsError as error:
            reason = str(error).splitlines()[0]
            fix = " To keep rows with an item, give `containing=`." * ("list" in reason.lower())
            raise BasketryError(f"Cannot filter by {condition}: {reason}.{fix}") from None
    mask = np.asarray(condition)
    if mask.shape != (row_count,) or (mask.dtype != np.bool_ and row_count):
        raise BasketryError(
            'A filter must be true or false for each row, as "count >= 10" or '
            'pl.col("count") >= 10 is.'
        )
    return mask.astype(np.bool_)
