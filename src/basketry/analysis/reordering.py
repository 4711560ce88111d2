"""Each customer's repeat items, and when they are due."""

from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

import numpy as np
import polars as pl

from basketry.core.histories import Histories
from basketry.core.intervals import Intervals
from basketry.core.list_columns import values_at
from basketry.core.windows import DAY
from basketry.errors import BasketryError
from basketry.kernels.support.ordering import sorted_order
from basketry.reading.histories import read_histories

DAYS_AHEAD = 14
STATUSES = ("due", "not yet", "lapsed")
_LAPSED = STATUSES.index("lapsed")


def reorders(baskets: Any, *, as_of: str | date | None = None) -> pl.DataFrame:
    """A row for each customer's repeat items, those that are due first, then by probability.

    An item is there if the customer bought it on two days, or on one where most of its buyers come
    back for it. The columns are `customer`, `item` (and `item_id` with `labels=`), and:

        purchases: On how many days they bought it.
        last: The latest of those.
        usual_days: Their usual interval. With few purchases it leans on the item's other buyers.
        due: `last` plus `usual_days`. It is null once they have lapsed.
        status: "not yet", "due", or "lapsed" after a wait far beyond their usual ones.
        probability: That they buy it in the 14 days after `as_of`.

    Args:
        baskets: `Baskets` with customers and dates, or a source that `basketry.read` finds them in.
        as_of: The day to look ahead from, by default the data's last. Later lines are not used.
    """
    moment = None if as_of is None else _moment(as_of)
    histories = read_histories(baskets, "A list of reorders").without_strays()
    if not histories.is_dated:
        raise BasketryError(
            "A list of reorders needs dates, and these baskets have only an order. When reading, "
            "name a column of dates with `time=`."
        )
    if moment is not None and moment < histories.span[0]:
        first = np.datetime64(histories.span[0] // DAY, "D")
        raise BasketryError(
            f"`as_of=` is before the data, which starts on {first}. Give a later day."
        )
    if moment is None:
        return _table(histories, Intervals.of(histories))
    return _table(histories, Intervals.of(histories.until(moment), moment // DAY))


def _moment(as_of: Any) -> int:
    """A day stands for its end. As in reading, a time zone is dropped."""
    given = as_of
    for kind in (date, datetime) if isinstance(as_of, str | np.datetime64) else ():
        with suppress(ValueError):
            given = kind.fromisoformat(str(as_of).strip())
            break
    if not isinstance(given, date) or given != given:
        raise BasketryError(f"`as_of=` must be a date such as `as_of='2025-06-30'`; got {as_of!r}.")
    moment = given if isinstance(given, datetime) else datetime.combine(given, time.max)
    return int(np.datetime64(moment.replace(tzinfo=None), "us").astype(np.int64))


def _table(histories: Histories, intervals: Intervals) -> pl.DataFrame:
    items, repeats = intervals.items, intervals.purchases > 1
    most_return = 2 * np.bincount(items, repeats) > np.bincount(items)
    rows = np.flatnonzero(repeats | most_return[items])
    probability = intervals.probability(DAYS_AHEAD, intervals.comeback(histories, DAYS_AHEAD))
    due = intervals.last + np.rint(np.nan_to_num(intervals.usual)).astype(np.int64)
    status = np.where(intervals.has_lapsed, _LAPSED, due > intervals.now)
    keys = [lambda: (status[rows], False), lambda: (probability[rows], True)]
    rows = rows[sorted_order(keys, len(rows))]
    customers, vocabulary = intervals.customers[rows], histories.vocabulary
    assert histories.customers is not None
    named = {"item": vocabulary.names, "item_id": vocabulary.ids}
    return pl.DataFrame(
        {
            "customer": values_at(histories.customers, customers),
            **{
                name: values_at(each, items[rows])
                for name, each in named.items()
                if each is not None
            },
            "purchases": intervals.purchases[rows],
            "last": pl.Series(intervals.last[rows]).cast(pl.Date),
            "usual_days": intervals.usual[rows].round(1),
            "due": pl.Series(due[rows]).cast(pl.Date).set(pl.Series(status[rows] == _LAPSED), None),
            "status": pl.Series(STATUSES).gather(status[rows]),
            "probability": probability[rows],
        }
    )
