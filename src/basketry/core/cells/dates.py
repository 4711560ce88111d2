"""Read dates and times however a file spells them. A time zone is dropped, not applied."""

import numpy as np
import polars as pl

from basketry.core.cells.column import Column

_MOMENT = pl.Datetime("us")
_ISO_BY_LENGTH = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}
_MONTH = "(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
DAY = rf"(?:\d{{1,4}}|{_MONTH})[-/., ]+(?:\d{{1,2}}|{_MONTH})[-/., ]+\d{{1,4}}"
_CLOCK = (
    r"(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?<half>[AaPp][Mm])? ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?"
)
_STAMP = rf"^(?:[A-Za-z]+, )?(?<day>{DAY})(?:[T ,]+{_CLOCK})?$"
_SERIAL_DAYS = (20_000, 80_000)  # a spreadsheet's numbers for the years 1954 to 2119
_SERIAL_OF_1970 = 25_569


def parse_dates(column: Column, order: str | None) -> pl.Series:
    """Each value of `column` as a moment, or null where it is none."""
    values = column.values
    if values.dtype == pl.Datetime:
        return values.dt.replace_time_zone(None).cast(_MOMENT)
    if values.dtype == pl.Date:
        return values.cast(_MOMENT)
    texts = column.texts
    if iso := _ISO_BY_LENGTH.get(len(str(texts.first()))):  # the usual case, and much the quickest
        moments = texts.str.to_datetime(iso, time_unit="us", strict=False, cache=False)
        if moments.null_count() == texts.null_count() and texts.str.contains(r"^\d{4}-").all():
            return moments
    numbers = column.known_texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == column.known_texts.null_count() < len(texts):
        return _from_numbers(numbers)
    parts = texts.str.extract_groups(_STAMP).struct.unnest()
    return _days(column, parts["day"], order).cast(_MOMENT) + _clock(parts)


def times_of_day(texts: pl.Series, after_dates: bool) -> pl.Series:
    """The microseconds since midnight for each time such as 9:05 or 1:00 PM, or else null."""
    day = f"(?:{DAY}[T ,]+)?" if after_dates else ""
    parts = texts.str.extract_groups(f"^{day}{_CLOCK}$").struct.unnest()
    untimed = parts["hour"].is_null()
    if after_dates and not untimed.all():  # a workbook gives midnight as the date alone
        untimed &= ~texts.str.contains(f"^{DAY}$").fill_null(False)
    return _clock(parts).dt.total_microseconds().set(untimed, None)


def is_dated(column: Column) -> bool:
    """Whether the column has dates, as a type or written out, rather than codes like 45-67-89."""
    if column.values.dtype in (pl.Date, pl.Datetime):
        return True
    texts = column.known_texts.drop_nulls().head(100)
    if not texts.str.contains(DAY).any():
        return False
    parsed = (parse_dates(Column.of(texts), order) for order in ("dmy", "mdy", "ymd"))
    return any(2 * moments.count() > len(texts) for moments in parsed)


def are_order_numbers(column: Column) -> bool:
    """Whether a time column only counts 1, 2, 3... They are parsed as seconds from 1970."""
    if column.values.dtype.is_temporal() or column.texts.head(100).str.contains(DAY).any():
        return False
    numbers = column.known_texts.drop_nulls().cast(pl.Float64, strict=False).to_numpy()
    return len(numbers) > 0 and bool((numbers % 1 == 0).all() and numbers.min() < _SERIAL_DAYS[0])


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """Dates as 20240131, as a spreadsheet's serial numbers, or as a count from 1970."""
    known = numbers.drop_nulls().to_numpy()
    if known.min() >= 1900_01_01 and known.max() <= 2200_01_01:
        digits = numbers.cast(pl.Int64).cast(pl.String)
        return digits.str.to_datetime("%Y%m%d", time_unit="us", strict=False)
    if known.min() >= _SERIAL_DAYS[0] and known.max() <= _SERIAL_DAYS[1]:
        microseconds = ((numbers - _SERIAL_OF_1970) * 86_400).round() * 1e6
    else:  # seconds, or the finer unit that keeps the latest before the year 5000
        thousands = np.searchsorted([1e11, 1e14, 1e17], np.abs(known).max())
        microseconds = numbers * (1e6 / 1000.0**thousands)
    return microseconds.round().cast(pl.Int64, strict=False).cast(_MOMENT)


def _days(column: Column, written: pl.Series, order: str | None) -> pl.Series:
    """The days in the one order of day, month and year that reads most of them."""
    days = written.str.replace_all("[-/., ]+", "-")
    if order:
        orders = [order]
    elif written.str.contains(r"^\d\d?\.\d\d?\.").any():  # points go with the day first
        orders = ["dmy"]
    else:
        short = written.str.contains(r"^\d\d-\d\d-\d\d$").any()
        orders = ["dmy", "mdy", "ymd"] if short else ["dmy", "mdy"]
    ways = {each: _in_order(days, each) for each in orders}
    first, *others = sorted(ways, key=lambda each: ways[each].null_count())
    for other in others:
        if ways[other].null_count() == ways[first].null_count():
            fix = f"Give `date_order={first!r}` or `date_order={other!r}`."
            column.refuse(
                ways[first].ne_missing(ways[other]), None, f"could be read in two ways. {fix}"
            )
    return ways[first]


def _in_order(days: pl.Series, order: str) -> pl.Series:
    numeric = "-".join(f"%{part}" for part in order)
    short, long = r"^\d\d?-\d\d?-\d\d$", r"^\d\d?-\d\d?-\d{4}$"
    formats = [
        (r"^\d{4}-\d", "%Y-%m-%d"),
        (short, numeric),
        *([] if order == "ymd" else [(long, numeric.replace("y", "Y"))]),
        (r"^\d\d?-\D+-\d\d$", "%d-%B-%y"),
        (r"^\d\d?-\D+-\d{4}$", "%d-%B-%Y"),
        (r"^\D+-\d\d?-\d{4}$", "%B-%d-%Y"),
    ]
    day = pl.col("day")
    tries = [
        pl.when(day.str.contains(shape)).then(day).str.to_date(pattern, strict=False)
        for shape, pattern in formats
    ]
    return days.to_frame("day").select(pl.coalesce(tries)).to_series()


def _clock(parts: pl.DataFrame) -> pl.Series:
    hour, minute, second = (
        pl.col(name).cast(pl.Float64).fill_null(0) for name in ("hour", "minute", "second")
    )
    afternoon = pl.col("half").str.to_lowercase() == "pm"
    hour = (
        pl.when(afternoon.is_null()).then(hour).otherwise(hour % 12 + 12 * afternoon.cast(pl.Int8))
    )
    microseconds = ((hour * 3600 + minute * 60 + second) * 1e6).round().cast(pl.Int64)
    return parts.select(microseconds.cast(pl.Duration("us"))).to_series()
