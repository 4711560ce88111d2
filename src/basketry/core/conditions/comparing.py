"""Whether two values are compared as numbers, dates, times or text."""

import logging
import operator
import re

import polars as pl

from basketry.core.cells.dates import DAY
from basketry.core.conditions.errors import ConditionError, shortened
from basketry.core.conditions.values import Value, apply, without_rounding_error
from basketry.errors import BasketryError
from basketry.output.display import join_items

#: Readings of the two sides. The first in which a row has both decides that row.
Readings = list[tuple[Value, Value]]

_ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_REVERSED = {"lt": "gt", "lte": "gte", "gt": "lt", "gte": "lte"}
_CONSTANTS = ("quoted", "number")


def compare(sign: str, left: Value, right: Value, sought: dict[Value, list[str]]) -> Value:
    """Equality with several constants means with any. `sought` gains the texts sought."""
    if left.kind in _CONSTANTS and right.kind not in _CONSTANTS:
        sign, left, right = _REVERSED.get(sign, sign), right, left
    pairs = _readings(left, right, sign in _ORDERINGS)
    if not pairs:
        sought.get(left, []).extend(right.series)
        spellings = [each for text in right.series for each in _spellings(text)]
        pairs = [(left.texts, right.holding(pl.Series(spellings)))]
    tests = [
        apply(lambda cell: cell.is_in(b.series.implode()), a)  # noqa: B023
        if right.kind in _CONSTANTS and sign not in _ORDERINGS
        else apply(_ORDERINGS.get(sign, operator.eq), a, b)
        for a, b in pairs
    ]
    return apply(lambda *each: pl.coalesce(each) ^ (sign == "neq"), *tests, kind="truth")


def _readings(left: Value, right: Value, ordering: bool) -> Readings:
    """No pairs means that `left` must be the quoted text."""
    kinds = {left.kind, right.kind}
    if kinds & {"number", "calculated"}:
        if "truth" in kinds:
            raise ConditionError("it compares a number with true or false")
        return _numbers(*(v.read("numbers") if ordering else _or_nan(v) for v in (left, right)))
    if "truth" in kinds:
        return [(left.read("truths"), right.read("truths"))]
    if right.kind == "quoted":
        if (pairs := _moments(left, right, ordering)) or not ordering:
            return pairs
        if right.numbers.series.has_nulls():
            return [(left.texts, right)]
        if right.series[0].endswith("%") and not left.is_percentage:
            number = right.numbers.series[0]
            raise ConditionError(
                f"{right.series[0]!r} could be {number / 100:g} or {number:g}; write the number"
            )
    elif left.is_dated or right.is_dated:
        return [(left.read("dates"), right.read("dates"))]
    pairs = _numbers(left.numbers, right.numbers)
    if left.failures("numbers").any() or right.failures("numbers").any():
        pairs.append((left.times, right.times))
        # Among words, NA is a word too, such as Namibia's code.
        are_words = not any(side.series.count() for pair in pairs for side in pair)
        pairs.append(
            (left.texts, right.texts) if are_words else (left.known_texts, right.known_texts)
        )
    return pairs


def _or_nan(value: Value) -> Value:
    """The numbers, with NaN for a cell such as C5001, which is simply not equal to 5000."""
    numbers, failed = value.numbers, value.failures("numbers")
    if not failed.any():
        return numbers
    marked = numbers.holding(numbers.series.set(failed, float("nan")))
    marked.exact = numbers.exact
    return marked


def _numbers(left: Value, right: Value) -> Readings:
    pairs = [(left.wholes, right.wholes)] if left.exact or right.exact else []
    if "calculated" in (left.kind, right.kind):
        left, right = (apply(without_rounding_error, each) for each in (left, right))
    return [*pairs, (left, right)]


def _moments(cells: Value, quoted: Value, ordering: bool) -> Readings:
    """The readings as times or dates, if `quoted` spells one or the cells call for one."""
    text = quoted.series[0]
    if ":" in text and not quoted.times.series.has_nulls():
        if ordering or cells.is_dated:
            return [(cells.read("times"), quoted.times)]
        return [(cells.times, quoted.times), (cells.known_texts, quoted)]
    required = cells.is_dated or (ordering and re.match(DAY, text))
    if problem := _date_problem(quoted):
        if required:
            raise ConditionError(f"{problem} '2024-01-31'")
        return []
    dates = cells.read("dates") if required else cells.dates
    if ":" not in text:
        dates = dates.holding(dates.series.dt.truncate("1d"))
    return [(dates, quoted.dates), *([] if required else [(cells.known_texts, quoted)])]


def _date_problem(quoted: Value) -> str:
    texts = quoted.series
    try:
        wrong = texts.filter(quoted.dates.series.is_null()) if re.search(DAY, texts[0]) else texts
    except BasketryError:
        return f"{shortened(texts[0])} could be read in two ways; write it as"
    return f"{shortened(wrong[0])} is not a date such as" if len(wrong) else ""


def _spellings(text: str) -> list[str]:
    """The ways in which programs write one whole number or truth value."""
    if whole := re.fullmatch(r"(-?(?:0|[1-9]\d*))(?:\.0)?", text):
        return [whole[1], f"{whole[1]}.0"]
    if text.lower() in ("true", "false"):
        return [text, text.lower(), text.title(), text.upper()]
    return [text]


def point_out_near_misses(cells: Value, sought: list[str], option: str) -> None:
    """Say so where a text is absent, or is there in another case or punctuation."""
    texts, log = cells.texts.series.drop_nulls(), logging.getLogger("basketry")
    taken = [each for text in sought for each in _spellings(text)]
    others = texts.head(10_000).filter(~texts.head(10_000).is_in(taken))
    folded = _folded(pl.Series(sought)).str.replace(r"^\d+$", "").replace("", None)  # 1.8 is not 18
    present = set(texts.filter(texts.is_in(taken)))
    if len(near := others.filter(_folded(others).is_in(folded.implode())).head(3)):
        meant = pl.Series(sought).filter(folded.is_in(_folded(near).implode()))
        log.warning(
            f"Column {cells.name!r} has {join_items(near)}, which {option} does not take for "
            f"{join_items(meant[:3])}: text must match exactly. ILIKE ignores case."
        )
    elif absent := [text[:80] for text in sought if text and present.isdisjoint(_spellings(text))]:
        log.warning(f"{option}: no row has {join_items(absent[:3])} in column {cells.name!r}.")


def _folded(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\W_]", "")
