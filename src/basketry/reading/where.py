"""The condition `where`: SQL, with each column read as what it is compared with.

The text is cut into tokens and written out again from those that are known, so nothing but the
table's own columns, literals, operators and the functions below ever reaches Polars.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.dates import DAY, is_dated, parse_dates, times_of_day
from basketry.core.cells.numbers import require_numbers, unreadable
from basketry.core.names import fold
from basketry.core.vocabulary import clean_text
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools
from basketry.output.display import join_items
from basketry.reading.detect.headers import NO, YES
from basketry.reading.options import Options, log
from basketry.reading.table import Table

_TOKEN = re.compile(
    r"""\s*(?:(?:(?i:date|timestamp)\s*)?(?P<text>'(?:[^']|'')*')"""
    r"""|(?P<quoted>"(?:[^"]|"")*"|`[^`]*`|\[[^]]*\])"""
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w))|(?P<word>\w+)"
    r"|(?P<sign><=|>=|<>|!=|==|[-+*/%=<>(),])|(?P<other>\S))"
)
_KEYWORDS = {"and", "or", "not", "in", "between", "like", "ilike", "is", "null", "true", "false"}
_TEXT_FUNCTIONS = {
    "lower",
    "upper",
    "length",
    "left",
    "right",
    "substr",
    "starts_with",
    "ends_with",
}
_FUNCTIONS = _TEXT_FUNCTIONS | {"abs", "round", "floor", "ceil", "coalesce", "date_part"}
_ORDERINGS = {"<", "<=", ">", ">=", "between"}
_COMPARISONS = _ORDERINGS | {"=", "==", "!=", "<>", "in", "like", "ilike", "is"}
_EXAMPLE = "Write a condition such as: Country = 'France' AND Quantity >= 2"


class Token(NamedTuple):
    kind: str
    text: str


class Condition:
    def __init__(self, where: str, table: Table, options: Options) -> None:
        self._where, self._table, self._options = where, table, options
        plain = where if "'" in where else re.sub("[\u2018\u2019]", "'", where)
        self._tokens = [
            Token(str(m.lastgroup), m[str(m.lastgroup)]) for m in _TOKEN.finditer(plain)
        ]
        #: The position in the table of each token that names a column.
        self._columns: dict[int, int] = {}
        for index, (kind, text) in enumerate(self._tokens):
            if kind == "other":
                unclosed = text in "'\"`["
                raise self._error("a quote is not closed" if unclosed else f"{text} is unknown")
            if kind == "word" and (text.lower() in _KEYWORDS or self._text(index + 1) == "("):
                if text.lower() not in _KEYWORDS | _FUNCTIONS:
                    raise self._error(
                        f"the functions are {', '.join(sorted(_FUNCTIONS))}; got {text}"
                    )
                self._tokens[index] = Token("sign", text.lower())
            elif kind in ("word", "quoted"):
                name = text if kind == "word" else text[1:-1].replace('""', '"')
                advice = (
                    "Put a value in 'single quotes', and a name with spaces in \"double\" ones."
                )
                self._columns[index] = table.find(name, "where", advice)
        if not self._columns:
            raise self._error("it names no column")
        if re.search(r"[<>=]\s*\d{1,4}([-/])\d\d?\1\d", re.sub("'[^']*'", "", plain)):
            raise self._error("a date needs quotes, as in '2024-01-31'")
        self.positions = list(dict.fromkeys(self._columns.values()))

    def _error(self, problem: str) -> BasketryError:
        return BasketryError(f"Cannot use `where=` {self._where!r}: {problem}. {_EXAMPLE}")

    def _text(self, index: int) -> str:
        return self._tokens[index].text if 0 <= index < len(self._tokens) else ""

    def passes(self, columns: Mapping[int, Column]) -> Bools:
        """For each row, whether it meets the condition."""
        sql = [clean_text(text) if kind == "text" else text for kind, text in self._tokens]
        frame = {}
        for index, position in self._columns.items():
            sql[index] = f"c{index}"
            column = columns[position]
            frame[sql[index]] = self._values(index, column, sql).gather(column.codes)
        try:
            result = pl.DataFrame(frame).with_columns(passes=pl.sql_expr(" ".join(sql)))["passes"]
        except pl.exceptions.PolarsError as error:
            reason = str(error).splitlines()[0]
            raise self._error(
                re.sub(r"\bc(\d+)\b", lambda m: self._text(int(m[1])), reason)
            ) from None
        if result.dtype != pl.Boolean:
            raise self._error("it is not true or false")
        return result.fill_null(False).to_numpy()

    def _comparison(self, index: int) -> tuple[str, list[int]]:
        """The operator that applies to the column at `index`, and the tokens on its other side."""
        at = index + 1 + (self._text(index + 1) == "not")
        operator = self._text(at)
        if operator == "in":
            ends = (end for end in range(at, len(self._tokens)) if self._text(end) == ")")
            return operator, [i for i in range(at + 2, next(ends, at)) if self._text(i) not in ",-"]
        if operator in _COMPARISONS:
            first = at + 1 + (self._text(at + 1) in ("-", "not"))
            others = [first, first + 2] if operator == "between" else [first]
            return operator, [other for other in others if other < len(self._tokens)]
        if self._text(index - 1) in _COMPARISONS and index > 1 and operator not in (*"+-*/%",):
            return self._text(index - 1), [index - 2]
        return "", []

    def _values(self, index: int, column: Column, sql: list[str]) -> pl.Series:
        """The column's values in the type that its use calls for, with `sql` respelled to suit."""
        operator, others = self._comparison(index)
        kinds = {self._tokens[other].kind for other in others}
        in_text_function = self._text(index - 1) == "(" and self._text(index - 2) in _TEXT_FUNCTIONS
        if in_text_function or operator in ("like", "ilike"):
            return column.texts
        around = {self._text(index - 1), self._text(index + 1)}
        alone = (
            around <= {"", "and", "or", "not", "(", ")"} and self._text(index - 2) not in _FUNCTIONS
        )
        if (alone and not operator) or {self._text(other) for other in others} & {"true", "false"}:
            return _truths(column)
        if "text" in kinds:
            return self._for_text(
                column, operator, [i for i in others if self._tokens[i].kind == "text"], sql
            )
        if operator == "is":
            return column.texts
        numbers = self._table.numbers(column, self._options.decimal)
        bad = unreadable(column, numbers)
        if not bad.any():
            return numbers
        if kinds == {"number"} and operator not in _ORDERINGS:  # C5001 is simply not equal to 5000
            return numbers.cast(pl.Float64).set(bad, np.nan)
        if "number" in kinds or around & {*"+*/%"}:
            require_numbers(column, numbers, None, "To compare text, put the value in 'quotes'.")
        return self._dates(column) if is_dated(column) else column.texts

    def _for_text(
        self, column: Column, operator: str, literals: list[int], sql: list[str]
    ) -> pl.Series:
        texts = [sql[index][1:-1].replace("''", "'") for index in literals]
        if all(":" in text for text in texts):
            asked = times_of_day(pl.Series(texts), after_dates=False)
            times = times_of_day(column.texts, after_dates=True)
            if not asked.has_nulls() and (operator in _ORDERINGS or times.count()):
                column.refuse(unreadable(column, times), None, "is not a time such as 09:30.")
                for index, microseconds in zip(literals, asked, strict=True):
                    sql[index] = str(microseconds)
                return times
        like_dates = all(re.match(DAY, text) for text in texts)
        numeric = column.texts.cast(pl.Float64, strict=False).is_not_null().any()
        if is_dated(column) or (like_dates and (numeric or operator in _ORDERINGS)):
            for index, text in zip(literals, texts, strict=True):
                sql[index] = self._date_literal(text)
            by_day = not any(":" in text for text in texts)
            return self._dates(column).dt.truncate("1d") if by_day else self._dates(column)
        if column.values.dtype.is_numeric() and all(re.fullmatch(r"-?\d+\.?\d*", t) for t in texts):
            for index, text in zip(literals, texts, strict=True):
                sql[index] = text
            return column.values
        if operator not in _ORDERINGS:
            _point_out_near_misses(column, texts)
        return column.texts

    def _dates(self, column: Column) -> pl.Series:
        moments = parse_dates(column, self._options.date_order)
        column.refuse(unreadable(column, moments), None, "is not a date. Write it as 2024-01-31.")
        return moments

    def _date_literal(self, text: str) -> str:
        try:
            moment = parse_dates(Column.of(pl.Series([text])), self._options.date_order)[0]
        except BasketryError:
            raise self._error(
                f"{text!r} could be read in two ways; write it as '2024-01-31'"
            ) from None
        if moment is None or not re.search(DAY, text):
            raise self._error(f"{text!r} is not a date such as '2024-01-31'")
        return f"TIMESTAMP '{moment.isoformat(' ')}'"


def _truths(column: Column) -> pl.Series:
    words = column.texts.str.to_lowercase()
    column.refuse(~words.is_in([*YES, *NO]), None, "is not true or false. Compare it with a value.")
    return words.is_in([*YES])


def _point_out_near_misses(column: Column, wanted: list[str]) -> None:
    """Say so where a wanted value is absent, or is there in another case or punctuation."""
    folded = {fold(text) for text in wanted} - {""}
    near = [
        text
        for text in column.texts.drop_nulls().head(10_000)
        if text not in wanted and fold(text) in folded
    ]
    if near:
        log.warning(
            f"Column {column.name!r} has {join_items(near[:3])}, which `where=` does not take for "
            f"{join_items(wanted[:3])}: text must match exactly. ILIKE ignores case."
        )
    elif absent := [text for text in wanted if text and text not in column.texts]:
        log.warning(f"`where=`: no row has {join_items(absent[:3])} in column {column.name!r}.")
