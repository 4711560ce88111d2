"""The operators and functions of a condition, other than comparisons."""

import logging
import operator
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from basketry.core.conditions.errors import ConditionError, shortened
from basketry.core.conditions.values import (
    LARGEST_WHOLE,
    Kind,
    Value,
    apply,
    without_rounding_error,
)

Builder = Callable[..., pl.Expr]


class Operation(NamedTuple):
    run: Callable[..., Value]
    least: int = 1
    most: int = 1


def _arithmetic(formula: Builder, least: int = 1, most: int = 0, exact: bool = False) -> Operation:
    """A formula in floats. If it is `exact`, long whole numbers keep every digit."""

    def run(*values: Value) -> Value:
        numbers = [value.read("numbers") for value in values]
        result = apply(lambda *each: formula(*each).fill_nan(None), *numbers, kind="calculated")
        if not exact or not (result.is_long or any(number.exact for number in numbers)):
            return result
        wholes = apply(formula, *(number.wholes for number in numbers))
        wholes = apply(_if_right, wholes, result, *(number.wholes for number in numbers))
        result = apply(lambda w, x: w.cast(pl.Float64).fill_null(x), wholes, result)
        return replace(result, kind="calculated", exact=wholes)

    return Operation(run, least, most or least)


def _if_right(whole: pl.Expr, rounded: pl.Expr, *operands: pl.Expr) -> pl.Expr:
    """`whole`, unless it overflowed or passed over a fraction, as `least` would."""
    complete = pl.all_horizontal(each.is_not_null() for each in operands)
    agrees = whole.cast(pl.Float64) == rounded
    return pl.when(complete | agrees, rounded.abs() < LARGEST_WHOLE).then(whole)


def _textual(
    formula: Builder, kind: Kind, texts: int = 1, least: int = 0, most: int = 0
) -> Operation:
    """A formula of some `texts`, and then of whole numbers."""

    def run(*values: Value) -> Value:
        counts = (value.read("numbers") for value in values[texts:])
        wholes = (apply(lambda x: x.clip(-1e9, 1e9).cast(pl.Int64), each) for each in counts)
        return apply(formula, *(value.texts for value in values[:texts]), *wholes, kind=kind)

    return Operation(run, least or texts, most or least or texts)


def _round(number: pl.Expr, digits: pl.Expr | float = 0) -> pl.Expr:
    scale = pl.lit(10.0) ** digits
    scaled = without_rounding_error(number * scale).round(mode="half_away_from_zero")
    return without_rounding_error(scaled / scale)


def _truncated(number: pl.Expr) -> pl.Expr:
    fraction = without_rounding_error(number.cast(pl.Float64)).abs() % 1
    return (
        pl.when(fraction > 0)
        .then(number - number.abs() % 1 * number.sign())
        .otherwise(number.round())
    )


def _substring(text: pl.Expr, start: pl.Expr, length: pl.Expr | int = 2**31) -> pl.Expr:
    """Places count from 1, and those before the first hold nothing."""
    return text.str.slice((start - 1).clip(0), (length + (start - 1).clip(None, 0)).clip(0))


def _like(flags: str) -> Operation:
    def regex(pattern: pl.Expr) -> pl.Expr:
        wild = pattern.str.escape_regex().str.replace_many(["%", "_"], [".*", "."])
        return f"(?{flags})^" + wild + "$"

    return _textual(lambda text, pattern: text.str.contains(regex(pattern)), "truth", texts=2)


def _length(value: Value) -> Value:
    if value.series.dtype == pl.List:
        return apply(lambda items: items.list.len().cast(pl.Float64), value, kind="calculated")
    return apply(lambda text: text.str.len_chars().cast(pl.Float64), value.texts, kind="calculated")


def _item_type(lists: Value) -> pl.DataType:
    if not isinstance(dtype := lists.series.dtype, pl.List):
        raise ConditionError("only a list of items can be searched. After IN, use (brackets)")
    return dtype.inner  # type: ignore[return-value]


def _contains(lists: Value, item: Value) -> Value:
    typed = item.holding(item.texts.series.cast(_item_type(lists), strict=False))
    found = apply(lambda items, one: items.list.contains(one), lists, typed, kind="truth")
    if item.kind in ("quoted", "number") and len(found.series) and not found.series.any():
        absent = f"no row has {shortened(item.texts.series[0])} in {lists.name}"
        if item.kind == "number" and _item_type(lists) == pl.String:  # perhaps an id, among names
            raise ConditionError(f"{absent}. To find an item by its id, give `containing=`")
        logging.getLogger("basketry").warning(f"The filter: {absent}.")
    return found


def _join(lists: Value, mark: Value) -> Value:
    _item_type(lists)
    return apply(lambda items, by: items.cast(pl.List(pl.String)).list.join(by), lists, mark.texts)


def _coalesce(*values: Value) -> Value:
    kinds = {value.kind for value in values}
    if kinds & {"number", "calculated"} or all(v.series.dtype.is_numeric() for v in values):
        return _arithmetic(pl.coalesce, exact=True).run(*values)
    if "truth" in kinds:
        return apply(pl.coalesce, *(value.read("truths") for value in values), kind="truth")
    return apply(pl.coalesce, *(value.texts for value in values))


def _is(value: Value, other: Value) -> Value:
    if other.kind == "truth":
        return apply(pl.Expr.eq_missing, value.read("truths"), other, kind="truth")
    if other.name or other.series[0] is not None:
        raise ConditionError("IS goes with NULL, TRUE or FALSE")
    return replace(value.holding(value.series.is_null()), kind="truth")


#: The parts of a date, as the codes of `strftime`.
_DATE_PARTS = {
    "year": "%Y", "isoyear": "%G", "quarter": "%q", "month": "%m", "week": "%V", "day": "%d",
    "dow": "%w", "dayofweek": "%w", "isodow": "%u", "doy": "%j", "dayofyear": "%j",
    "hour": "%H", "minute": "%M", "second": "%S", "epoch": "%s",
}  # fmt: skip


def _date_part(part: Value, value: Value) -> Value:
    code = part.kind == "quoted" and _DATE_PARTS.get(re.sub("s$", "", part.series[0].lower()))
    if not code:
        raise ConditionError(f"date_part takes one of {', '.join(map(repr, _DATE_PARTS))} first")
    timed = code in "%H%M%S" and not value.is_dated and value.times.series.count()
    return apply(
        lambda moment: moment.cast(pl.Datetime("us")).dt.to_string(code).cast(pl.Float64),
        value.read("times" if timed else "dates"),
        kind="calculated",
    )


def _aggregate(formula: Builder) -> Operation:
    def run(value: Value) -> Value:
        figure = formula(pl.lit(value.read("numbers").rows)).fill_nan(None)
        return Value(pl.select(figure).to_series(), "calculated")

    return Operation(run)


_ANY_NUMBER = 1000
OPERATORS = {
    **{name: _arithmetic(getattr(operator, name), 2, exact=True) for name in ("add", "sub", "mul")},
    "div": _arithmetic(operator.truediv, 2),
    "neg": _arithmetic(lambda x: 0 - x, exact=True),
    "not": Operation(lambda value: apply(operator.inv, value.read("truths"), kind="truth")),
    "is": Operation(_is, 2, 2),
    "like": _like("s"),
    "ilike": _like("si"),
    "as double": _arithmetic(lambda x: x),
    "as int": _arithmetic(_truncated, exact=True),
    "as text": _textual(lambda text: text, "cells"),
}
FUNCTIONS = {
    **{name: _arithmetic(getattr(pl.Expr, name)) for name in ("sqrt", "exp", "log10", "sign")},
    "abs": _arithmetic(pl.Expr.abs, exact=True),
    "mod": _arithmetic(lambda x, y: x.abs() % y.abs() * x.sign(), 2, exact=True),
    "least": _arithmetic(pl.min_horizontal, 1, _ANY_NUMBER, exact=True),
    "greatest": _arithmetic(pl.max_horizontal, 1, _ANY_NUMBER, exact=True),
    "nullif": _arithmetic(lambda x, y: pl.when(x.ne_missing(y)).then(x), 2, exact=True),
    "floor": _arithmetic(lambda x: without_rounding_error(x).floor()),
    "ceil": _arithmetic(lambda x: without_rounding_error(x).ceil()),
    "round": _arithmetic(_round, 1, 2),
    "ln": _arithmetic(pl.Expr.log),
    "log": _arithmetic(pl.Expr.log, 1, 2),
    "log2": _arithmetic(lambda x: x.log(2)),
    "pow": _arithmetic(operator.pow, 2),
    "lower": _textual(lambda text: text.str.to_lowercase(), "cells"),
    "upper": _textual(lambda text: text.str.to_uppercase(), "cells"),
    "trim": _textual(lambda text: text.str.strip_chars(), "cells"),
    "left": _textual(lambda text, n: text.str.head(n), "cells", least=2),
    "right": _textual(lambda text, n: text.str.tail(n), "cells", least=2),
    "substr": _textual(_substring, "cells", least=2, most=3),
    "starts_with": _textual(lambda text, start: text.str.starts_with(start), "truth", texts=2),
    "ends_with": _textual(lambda text, end: text.str.ends_with(end), "truth", texts=2),
    "length": Operation(_length),
    "array_contains": Operation(_contains, 2, 2),
    "array_to_string": Operation(_join, 2, 2),
    "coalesce": Operation(_coalesce, 1, _ANY_NUMBER),
    "date_part": Operation(_date_part, 2, 2),
}
_OTHER_NAMES = {"array_length": "length", "power": "pow", "substring": "substr"}
_OTHER_NAMES |= {"ceiling": "ceil", "ifnull": "coalesce"}
FUNCTIONS |= {other: FUNCTIONS[name] for other, name in _OTHER_NAMES.items()}
#: These need all the rows at once, which a source that is read in blocks does not give.
AGGREGATES = {name: _aggregate(getattr(pl.Expr, name)) for name in ("min", "max", "median", "sum")}
AGGREGATES["avg"] = _aggregate(pl.Expr.mean)
