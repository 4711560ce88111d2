"""The quantities, money, ratings and times of a table's rows, parsed and checked."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.cells.column import Column, factorize
from basketry.core.cells.dates import are_order_numbers, times_of_day
from basketry.core.cells.formats import CellFormats
from basketry.core.cells.numbers import require_numbers, unreadable
from basketry.core.recoding import NO_TIME
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, Floats, Rows
from basketry.kernels.support.gathering import take_rows
from basketry.reading.detect.money import SAMPLE_LINES, settle_money
from basketry.reading.detect.plan import Plan
from basketry.reading.grouping import earliest_times
from basketry.reading.options import ReadOptions, log

_MICROSECONDS_A_DAY = 86_400_000_000
_SAMPLE_BASKETS = 1000
_NOUNS = {"quantity": "quantities", "amount": "line totals"}


class _Parsed(NamedTuple):
    """A column with each distinct value parsed."""

    codes: NDArray[Any]
    values: NDArray[Any]

    def at(self, rows: NDArray[Any]) -> NDArray[Any]:
        found: NDArray[Any] = self.values[self.codes[rows]]
        return found


class Figures:
    """Only the `kept` rows need be readable. The plan loses each role that turns out to be none."""

    def __init__(
        self,
        columns: dict[int, Column],
        plan: Plan,
        options: ReadOptions,
        formats: CellFormats,
        kept: Bools,
    ) -> None:
        self._plan, self._options = plan, options
        self._parsed: dict[str, _Parsed] = {}
        for role in [each for each in plan.details if each != "customer"]:
            column = columns[plan.details[role]]
            try:
                parse = _times if role == "time" else partial(_numbers, role)
                self._parsed[role] = _Parsed(column.codes, parse(column, formats, kept))
            except BasketryError as error:
                is_needed = role == "quantity" or (role == "rating" and options.liked is not None)
                if is_needed or getattr(options, role) is not None:
                    raise
                # A column that nobody asked for must not stop the reading.
                log.warning(f"Read no {_NOUNS.get(role, f'{role}s')}. {error}")
                self._drop(role)
        for role in [
            each for each in self._parsed if each != "time" and getattr(options, each) is None
        ]:
            if np.isnan(self._parsed[role].values).all() and (
                role != "rating" or options.liked is None
            ):
                self._drop(role)
        self._cost_is_a_total = False
        money = [role for role in ("price", "amount", "cost") if role in self._parsed]
        for role in money if "quantity" in self._parsed else ():
            self._settle_money(role, columns, kept)
        if "time" in self._parsed:
            times = columns[plan.details["time"]]
            self._time_name, self._has_order_numbers = times.name, are_order_numbers(times)
            if plan.clock is not None:
                self._parsed["time"] = _at_times_of_day(self._parsed["time"], columns[plan.clock])

    def _drop(self, role: str) -> None:
        del self._plan.details[role]
        self._parsed.pop(role, None)

    def _settle_money(self, role: str, columns: dict[int, Column], kept: Bools) -> None:
        plan, rows = self._plan, np.arange(0, len(kept), len(kept) // SAMPLE_LINES + 1)
        if np.count_nonzero(self.of_rows("quantity", rows) > 1) < SAMPLE_LINES // 100:
            several = np.asarray(self.test("quantity", lambda quantity: quantity > 1))
            rows = np.union1d(rows, np.flatnonzero(several)[:SAMPLE_LINES])
        rows = rows[kept[rows]]
        position, parsed = plan.details[role], self._parsed[role]
        is_given = getattr(self._options, role) is not None
        lines = (
            columns[plan.items[0]].codes[rows],
            self.of_rows("quantity", rows),
            parsed.at(rows),
        )
        if role == "cost":
            self._cost_is_a_total = (
                settle_money("price", columns[position].name, is_given, *lines)[0] == "amount"
            )
            plan.reasons += [
                f"{columns[position].name!r} follows the quantity, so it is a line's cost."
            ] * self._cost_is_a_total
            return
        settled, reason = settle_money(role, columns[position].name, is_given, *lines)
        if settled != role:
            self._drop(role)
            if settled is not None:
                plan.details[settled], self._parsed[settled] = position, parsed
            (log.warning if is_given or settled is None else plan.reasons.append)(reason)

    def test(self, role: str, check: Callable[[Floats], Bools]) -> Bools | None:
        """For each row, whether its number passes; or None if there is no such column."""
        parsed = self._parsed.get(role)
        return None if parsed is None else check(parsed.values)[parsed.codes]

    def is_known(self, role: str) -> Bools:
        codes, values = self._parsed[role]
        if np.isfinite(values[:-1]).all():
            return codes >= 0
        known: Bools = np.isfinite(values)[codes]
        return known

    def of_rows(self, role: str, rows: NDArray[Any]) -> NDArray[Any]:
        return self._parsed[role].at(rows)

    def line_values(
        self, rows: NDArray[Any], are_purchases: bool
    ) -> dict[str, Callable[[], NDArray[Any]]]:
        """What makes each array of `Baskets.lines` for these rows."""
        parsed, quantity = self._parsed, self._parsed.get("quantity")
        makers: dict[str, Callable[[], NDArray[Any]]] = {}
        for role, column in parsed.items():
            if role == "price" or (role == "cost" and not self._cost_is_a_total):
                makers["amount" if role == "price" else role] = partial(
                    _total, column, quantity, rows
                )
            elif role == "time" and are_purchases and quantity is not None:
                makers[role] = partial(_times_of_purchases, column, quantity, rows)
            elif role in ("amount", "cost") and quantity is not None:
                makers[role] = partial(_signed, column, quantity, rows)
            else:
                makers[role] = partial(column.at, rows)
        return {
            name: makers[name]
            for name in ("quantity", "amount", "cost", "rating", "time")
            if name in makers
        }

    def share_on_other_days(self, groups: Rows) -> float:
        """The share of the rows that are more than a day later than the first of their group."""
        if "time" not in self._parsed or self._has_order_numbers or len(groups.codes) == 0:
            return 0
        codes, moments = self._parsed["time"]
        step = len(groups.offsets) // _SAMPLE_BASKETS + 1
        some = take_rows(groups, np.arange(0, len(groups.offsets) - 1, step))
        firsts = np.repeat(earliest_times(some, codes, moments), np.diff(some.offsets))
        return float((moments[codes[some.codes]] - firsts > np.timedelta64(1, "D")).mean())

    def first_times(self, groups: Rows) -> pl.Series | None:
        """The earliest time in each group of rows."""
        if "time" not in self._parsed:
            return None
        codes, moments = self._parsed["time"]
        times = pl.Series(self._time_name, earliest_times(groups, codes, moments))
        if self._has_order_numbers:
            return times.dt.epoch("s")
        ticks = moments.view(np.int64)
        has_only_days = not (ticks[ticks != NO_TIME] % _MICROSECONDS_A_DAY).any()
        return times.cast(pl.Date) if has_only_days else times


def _numbers(role: str, column: Column, formats: CellFormats, kept: Bools) -> Floats:
    numbers = formats.numbers(column)
    require_numbers(column, numbers, kept, f"Correct it, or give `{role}=''` to do without.")
    return numbers.cast(pl.Float64).to_numpy()


def _times(column: Column, formats: CellFormats, kept: Bools) -> NDArray[Any]:
    moments = formats.dates(column)
    fix = "is not a date. Write it as 2024-01-31, or give `time=''` to do without."
    column.refuse(unreadable(column, moments), kept, fix)
    return moments.to_numpy()


def _at_times_of_day(days: _Parsed, clock: Column) -> _Parsed:
    codes, pairs = factorize(pl.Series((days.codes.astype(np.int64) << 32) + clock.codes + 1))
    day, time = np.divmod(pairs.to_numpy(), 1 << 32)
    since_midnight = times_of_day(clock.texts, after_dates=True).fill_null(0).to_numpy()
    return _Parsed(codes, days.values[day] + since_midnight[time - 1].astype("m8[us]"))


def _total(per_unit: _Parsed, quantity: _Parsed | None, rows: NDArray[Any]) -> Floats:
    return per_unit.at(rows) if quantity is None else per_unit.at(rows) * quantity.at(rows)


def _signed(amount: _Parsed, quantity: _Parsed, rows: NDArray[Any]) -> Floats:
    """Some exports give the total of a returned line without its minus sign."""
    amounts = amount.at(rows)
    return np.where(quantity.at(rows) < 0, -np.abs(amounts), amounts)


def _times_of_purchases(time: _Parsed, quantity: _Parsed, rows: NDArray[Any]) -> NDArray[Any]:
    """A return puts nothing in a basket."""
    return np.where(quantity.at(rows) > 0, time.at(rows), np.datetime64("NaT", "us"))
