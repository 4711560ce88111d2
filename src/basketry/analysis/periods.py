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
_MOST_STRETCHES = 12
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
    return baskets.context.is_dated


def shop_times(baskets: Baskets) -> pl.Series | None:
    """Dates, or numbers such as the day's. Not those that each customer counts from the start."""
    times, customers = baskets.context.time, baskets.customers
    if times is None or times.count() == 0:
        return None
    if not has_dates(baskets) and customers is not None:
        at_the_start = (times.alias("") == times.min()).fill_null(False).to_numpy()
        if 2 * len(np.unique(customers[at_the_start])) > customers.max() + 1:
            return None
    return times.alias("")


def numbered_periods(baskets: Baskets, least: float) -> pl.Series | None:
    """For times that are only numbers: up to a dozen stretches, of `least` baskets or more."""
    times = None if has_dates(baskets) else shop_times(baskets)
    if times is None or (count := int(min(_MOST_STRETCHES, times.count() // least))) < 2:
        return None
    return ((times.rank("min").cast(pl.Int64) - 1) * count // times.count()).alias("period")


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


def _ranks(times: pl.Series) -> tuple[Floats, Floats]:
    """Per basket: how many came before its time, and how many up to it. NaN if it has none.

    Baskets with no time are taken to be spread as the others are.
    """
    scale = len(times) / times.count()
    before, through = (times.rank(method).cast(pl.Float64).to_numpy() for method in ("min", "max"))
    return (before - 1) * scale, through * scale


def sale_windows(baskets: Baskets) -> tuple[Floats, Floats]:
    """Per item: how many baskets came before its first sale, and how many up to its last.

    An item with no time of sale is taken to be on sale throughout.
    """
    starts, ends = np.full((2, len(baskets.vocabulary)), np.nan)
    if (times := shop_times(baskets)) is not None:
        before, through = _ranks(times)
        np.fmin.at(starts, baskets.sets.codes, np.repeat(before, baskets.sets.sizes))
        np.fmax.at(ends, baskets.sets.codes, np.repeat(through, baskets.sets.sizes))
    return np.nan_to_num(starts), np.nan_to_num(ends, nan=len(baskets))


def share_on_sale(baskets: Baskets, items: Int32s) -> Floats:
    """For each item, the share of the baskets that came while it was on sale, as far as dates tell.

    It was off the shelf during any gap in its sales that is too long for its usual pace.
    """
    is_sold = baskets.item_counts[items] > 0
    if (times := shop_times(baskets)) is None:
        return is_sold.astype(np.float64)
    order = times.arg_sort(nulls_last=True).to_numpy()[: times.count()].astype(np.int64)
    before, through = (each[order] for each in _ranks(times))
    sales = baskets.sets.take(order).transposed(len(baskets.vocabulary)).take(items)
    next_sale = np.insert(before[sales.codes], sales.offsets[1:], len(baskets))
    gaps = (next_sale - np.insert(through[sales.codes], sales.offsets[:-1], 0)).clip(0)
    owners = np.repeat(np.arange(len(items)), sales.sizes + 1)
    on_sale = np.full(len(items), float(len(baskets)))
    for _ in range(3):  # a gap that is found raises the pace, which may show further ones
        is_long = gaps * sales.sizes[owners] >= _LONGEST_LULL * on_sale[owners]
        on_sale = (len(baskets) - np.bincount(owners, gaps * is_long, len(items))).clip(sales.sizes)
    shares: Floats = on_sale * is_sold / len(baskets)
    return shares
