"""Read numbers however a file spells them: 1,234.5 or 1.234,5 or (3) or 2.50 €."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import polars as pl

from basketry.core.cells.column import Column
from basketry.kernels.support.arrays import Bools

_CURRENCY = r"[A-Z]{0,2}[$£€¥₹]|[A-Z]{3} "
_NUMBER = re.compile(
    rf"(?P<before>[-+(]?) ?(?:{_CURRENCY})? ?(?P<sign>-?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)"
    r"(?P<power>[eE][-+]?\d+)?(?P<after>[-)]?)(?P<unit> ?[$£€¥₹%]| [^\W\d]+\.?)?(?P<end>\)?)"
)
# With each decimal mark: whole digits, in groups of three (or India's two) or not, then the rest.
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}})(?:[{mark}](\d+))?"
    )
    for mark, group in (".,", ",.")
}
_TWO_WAYS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"

#: In place of a decimal mark, for a source that has some numbers with each.
BOTH_MARKS = ".,"

#: Gives the decimal mark that the source as a whole suggests for a number written with this mark.
DecimalHint = Callable[[str], str | None]


def readings(text: str) -> tuple[dict[str, float], str]:
    """The number that `text` is with each decimal mark that suits it, and its unit."""
    plain = (
        unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").replace("’", "'")
    )
    if not (parts := _NUMBER.fullmatch(plain)):
        return {}, ""
    closed = ")" in (parts["after"], parts["end"])
    if closed != (parts["before"] == "("):
        return {}, ""
    sign = "-" if closed or "-" in (parts["before"], parts["sign"], parts["after"]) else ""
    found = {}
    for mark, pattern in _DIGITS.items():
        if digits := pattern.fullmatch(parts["digits"]):
            whole = re.sub(r"\D", "", digits[1])
            found[mark] = float(f"{sign}0{whole}.{digits[2] or 0}{parts['power'] or ''}")
    return found, (parts["unit"] or "").strip()


def is_number(text: str) -> bool:
    return (text.isascii() and text.isdigit()) or bool(readings(text)[0])


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of those `texts` that can be read in only one way, if they agree."""
    found = (readings(text)[0] for text in texts if "." in text or "," in text)
    marks = {mark for ways in found if len(ways) == 1 for mark in ways}
    return marks.pop() if len(marks) == 1 else None


def parse_numbers(column: Column, decimal: str | None, hint: DecimalHint) -> pl.Series:
    """Each value of `column` as a number, or null where it is none."""
    if column.values.dtype in (pl.Float16, pl.Float32, pl.Decimal):
        return column.texts.cast(pl.Float64)  # the number as it prints: 4.1, not 4.099999904
    if column.values.dtype.is_numeric() or column.values.dtype == pl.Boolean:
        return column.values if column.values.dtype.is_integer() else column.values.cast(pl.Float64)
    texts = column.texts
    whole = texts.cast(pl.Int64, strict=False)  # exact, where a float would round a long id
    if whole.null_count() == texts.null_count():
        return whole
    numbers = texts.cast(pl.Float64, strict=False)
    numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
    unusual = (numbers.is_null() & texts.str.contains(r"\d")) | texts.str.contains(_TWO_WAYS)
    if len(places := unusual.arg_true()) == 0:
        return numbers
    decimal = decimal or decimal_mark(texts.drop_nulls().head(10_000))
    parsed = [readings(text) for text in texts[places]]
    one_unit = len({unit for _, unit in parsed} - {""}) <= 1  # 500 g is not more than 1 kg
    chosen: list[float | None] = []
    for place, text, (ways, unit) in zip(places, texts[places], parsed, strict=True):
        if len(set(ways.values())) > 1:
            if (mark := decimal or hint("," if "," in text else ".")) not in (".", ","):
                fix = "Give `decimal='.'` or `decimal=','`."
                fix = "Save all the files with one decimal mark." if mark == BOTH_MARKS else fix
                fix = f"could be read in two ways. {fix}"
                column.refuse(texts == texts[place], None, fix)
            chosen.append(ways[mark or "."])
        else:
            chosen.append(next(iter(ways.values()), None) if one_unit or not unit else None)
    return numbers.scatter(places, pl.Series(chosen, dtype=pl.Float64))


def unreadable(column: Column, parsed: pl.Series) -> pl.Series:
    """Which values say something that could not be parsed."""
    failed = parsed.is_null() & column.values.is_not_null()
    return failed & column.known_texts.is_not_null() if failed.any() else failed


def require_numbers(column: Column, numbers: pl.Series, rows: Bools | None, fix: str) -> None:
    column.refuse(unreadable(column, numbers), rows, f"is not a number. {fix}")
