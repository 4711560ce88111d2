"""Group baskets by a period of time or by one of their columns."""

import numpy as np
import polars as pl

from basketry.core.baskets import Baskets
from basketry.core.cells.column import factorize
from basketry.core.names import positions_named
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Floats, Int32s, Int64s

_LENGTHS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
PERIODS = (*_LENGTHS, "weekday")
_LONGEST_LULL = 8  # sales that chance would withhold only once in 3,000 times
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def grouping_column(baskets: Baskets, name: str, option: str) -> pl.Series:
    """Each basket's value of a column, or the first day of its period."""
    context = baskets.context
    if not isinstance(name, str):
        raise BasketryError(f"`{option}=` takes the name of a column or a period; got {name!r}.")
    if name in PERIODS and has_dates(baskets):
        assert context.time is not None
        days = context.time.alias(name).dt.date()
        if name == "weekday":
            return pl.Series(name, _WEEKDAYS, pl.Enum(_WEEKDAYS)).gather(days.dt.weekday() - 1)
        return days.dt.truncate(_LENGTHS[name])
    if name in PERIODS and not (context.source and positions_named(name, context.source.names)):
        raise BasketryError(f"`{option}={name!r}` needs dates. Name their column with `time=`.")
    try:
        return context.column(name, {})
    except BasketryError as error:
        raise BasketryError(
            f"`{option}=` takes a column with one value in each basket, or one of "
            f"{', '.join(PERIODS)}. {error}"
        ) from None


def has_dates(baskets: Baskets) -> bool:
    time = baskets.context.time
    return time is not None and time.dtype in (pl.Date, pl.Datetime)


def group_numbers(*columns: pl.Series) -> Int64s:
    """A number from 0 for each combination of values. Null is a value like any other."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        combined = numbers << 32 | factorize(column)[0] + 1
        numbers = factorize(pl.Series(combined))[0].astype(np.int64)
    return numbers


def shortest_period(baskets: Baskets, names: tuple[str, ...], least: float) -> pl.Series | None:
    """The first of the periods `names` to hold `least` baskets on average, unless one has all."""
    for name in names if has_dates(baskets) else ():
        column = grouping_column(baskets, name, "within")
        if len(baskets) >= least * (periods := column.n_unique()):
            return column if periods > 1 else None
    return None


def sale_windows(baskets: Baskets) -> tuple[Int64s, Int64s]:
    """Per item: how many baskets came before its first sale, and how many up to its last.

    Without dates, every item is taken to be on sale throughout.
    """
    items, total = len(baskets.vocabulary), len(baskets)
    if not has_dates(baskets):
        return np.zeros(items, np.int64), np.full(items, total)
    assert baskets.context.time is not None
    times = baskets.context.time.alias("")
    starts, ends = np.full(items, total), np.zeros(items, np.int64)
    before = (times.rank("min").cast(pl.Int64) - 1).fill_null(0).to_numpy()
    through = times.rank("max").cast(pl.Int64).fill_null(total).to_numpy()
    np.minimum.at(starts, baskets.sets.codes, np.repeat(before, baskets.sets.sizes))
    np.maximum.at(ends, baskets.sets.codes, np.repeat(through, baskets.sets.sizes))
    return starts, ends


def share_on_sale(baskets: Baskets, items: Int32s) -> Floats:
    """For each item, the share of the baskets that came while it was on sale, as far as dates tell.

    It was off the shelf during any gap in its sales that is too long for its usual pace.
    """
    if not has_dates(baskets):
        return (baskets.item_counts[items] > 0).astype(np.float64)
    assert baskets.context.time is not None
    order = baskets.context.time.alias("").arg_sort().to_numpy().astype(np.int64)
    sales = baskets.sets.transposed(len(baskets.vocabulary), order).take(items)
    after = np.insert(sales.codes, sales.offsets[1:], len(baskets))
    gaps = after - np.insert(sales.codes, sales.offsets[:-1], 0)
    owners, on_sale = (
        np.repeat(np.arange(len(items)), sales.sizes + 1),
        np.full(len(items), len(baskets)),
    )
    for _ in range(3):  # a gap that is found raises the pace, which may show further ones
        is_lull = gaps * sales.sizes[owners] < _LONGEST_LULL * on_sale[owners]
        on_sale = np.bincount(owners, gaps * is_lull, len(items)).clip(sales.sizes)
    shares: Floats = on_sale * (sales.sizes > 0) / len(baskets)
    return shares
