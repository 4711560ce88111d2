"""A condition written as text, and the rows that meet it."""

import operator
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import pairwise

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.formats import CellFormats
from basketry.core.conditions.comparing import compare, point_out_near_misses
from basketry.core.conditions.errors import ConditionError, explained
from basketry.core.conditions.functions import AGGREGATES, FUNCTIONS, OPERATORS
from basketry.core.conditions.syntax import Node, parse
from basketry.core.conditions.values import Value, apply
from basketry.kernels.support.arrays import Bools

_OPERATIONS = OPERATORS | FUNCTIONS | AGGREGATES


class TextCondition:
    """`option` is what messages call it. `on_column` is told each name, and may refuse it."""

    def __init__(
        self, text: str, option: str, on_column: Callable[[str], object], aggregates: bool
    ) -> None:
        self._text, self._option, self._has_run = text, option, False
        with explained(option, text):
            self._tree = parse(text, FUNCTIONS | AGGREGATES if aggregates else FUNCTIONS, on_column)

    def passes(
        self, row_count: int, column: Callable[[str], Column | pl.Series], formats: CellFormats
    ) -> Bools:
        """For each row, whether it meets the condition."""
        evaluation = _Evaluation(column, formats)
        with explained(self._option, self._text):
            result = evaluation.value(self._tree).read("truths")
        for cells, sought in evaluation.sought.items():
            if sought and not self._has_run:
                point_out_near_misses(cells, sought, self._option)
        self._has_run = True
        passes = result.series.alias("").fill_null(False).to_numpy()
        return np.full(row_count, passes) if result.codes is None else passes[result.codes]


class _Evaluation:
    def __init__(self, column: Callable[[str], Column | pl.Series], formats: CellFormats) -> None:
        self._column, self._formats = column, formats
        self.columns: dict[str, Value] = {}
        #: For each column, the quoted texts that it was tested for.
        self.sought: dict[Value, list[str]] = {}

    def value(self, node: Node) -> Value:
        name, operands, detail = node
        values = map(self.value, operands)  # one at a time, since there may be thousands
        match name:
            case "column":
                if detail not in self.columns:
                    self.columns[detail] = self._cells(self._column(detail))
                    self.sought[self.columns[detail]] = []
                return self.columns[detail]
            case "number":
                spelled = Value(pl.Series(detail), "number")
                return spelled.with_floats(spelled.series.cast(pl.Float64))
            case "quoted":
                formats = self._formats._replace(decimal_hint=lambda _: ".")
                return Value(pl.Series(detail), "quoted", formats=formats)
            case "true" | "false":
                return Value(pl.Series([name == "true"]), "truth")
            case "null":
                return Value(pl.Series([None], dtype=pl.String))
            case "and" | "or":
                return _joined(name == "and", values)
            case "compare":
                pairs = zip(detail, pairwise(values), strict=True)
                return _joined(True, (compare(sign, *pair, self.sought) for sign, pair in pairs))
            case "in":
                left = next(values)
                return _joined(False, (compare("eq", left, each, self.sought) for each in values))
        run, least, most = _OPERATIONS[name]
        if not least <= len(operands) <= most:
            bound = f"at least {least}" if len(operands) < least else f"at most {most}"
            raise ConditionError(f"{name} takes {bound} in its brackets; got {len(operands)}")
        return run(*values)

    def _cells(self, column: Column | pl.Series) -> Value:
        """The column with NaN as an empty cell, also where a file spells it out."""
        cells, codes = (
            (column.values, column.codes) if isinstance(column, Column) else (column, None)
        )
        cells = cells.alias("")  # Polars would take a name such as ^a$ for a pattern
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
        elif cells.dtype == pl.String:
            cells = cells.replace("NaN", None)
        return Value(cells, "cells", codes, column.name, self._formats)


def _joined(by_and: bool, values: Iterable[Value]) -> Value:
    join = operator.and_ if by_and else operator.or_
    truths = (value.read("truths") for value in values)
    return reduce(lambda left, right: apply(join, left, right, kind="truth"), truths)
