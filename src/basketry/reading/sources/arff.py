"""Weka's ARFF, with dense or sparse rows. SciPy's reader takes neither sparse rows nor strings."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from basketry.errors import BasketryError
from basketry.reading.sources.decoding import Text
from basketry.reading.sources.frames import sample_rows
from basketry.reading.table import Table, sample_size

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_START = re.compile(rb"(?i)(?:\s*%.*\n)*\s*@relation\s")
_ATTRIBUTE = re.compile(
    rf"(?im)^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{\s*|\w+)({_QUOTED}|[^,}}\n]*) *(,?)"
)
_VALUE = rf"""(?:{_QUOTED}|[^,\t'"{{}}%])+|%.*|\{{[^{{}}]*\}}\s*$"""
_ESCAPES = {rf"\{a}": b for a, b in zip("nrt\\'\"%", "\n\r\t\\'\"%", strict=True)}
_NUMBER_TYPES = ("numeric", "integer", "real")


def is_arff(head: bytes) -> bool:
    return bool(_START.match(head))


class ArffTable(Table):
    has_attributes = True

    def __init__(self, text: Text) -> None:
        header, *body = re.split(r"(?im)^[ \t]*@data\b.*$", text.whole("ARFF").decode(), maxsplit=1)
        declared = _ATTRIBUTE.findall(header)
        if (
            not body
            or not declared
            or any(kind.lower() == "relational" for _, kind, *_ in declared)
        ):
            raise BasketryError(
                f"{text.file.name} needs @attribute lines, none of them relational, and then a "
                "@data line. Save it again, or as CSV."
            )
        names, kinds, first_values, commas = zip(*declared, strict=True)
        super().__init__(text.file.name, _unquoted(pl.Series(names)).to_list())
        self._zeros = [*map(_zero, kinds, _unquoted(pl.Series(first_values)), commas)]
        lines = pl.Series(body).str.split("\n").explode().str.strip_chars()
        lines = lines.filter((lines != "") & ~lines.str.starts_with("%"))
        self._is_sparse = lines.str.starts_with("{")
        cells = self._cells(lines).sort("position", maintain_order=True)
        self._rows, self._values = cells["row"], cells["value"]
        self._ends = np.searchsorted(cells["position"].to_numpy(), np.arange(len(names) + 1))

    def _cells(self, lines: pl.Series) -> pl.DataFrame:
        """The row, position and value of each cell that the lines give."""
        inside = lines.str.replace(rf"^\{{((?:{_QUOTED}|[^}}])*)\}}.*", "$1")
        rows = pl.DataFrame({"value": inside.str.extract_all(_VALUE), "sparse": self._is_sparse})
        value, is_sparse = pl.col("value"), pl.col("sparse")
        cells = (
            rows.with_row_index("row")
            .explode("value")
            .with_columns(value.str.strip_chars())
            .filter(value.str.contains(r"^[^%{]"))  # neither a comment nor a row's weight
        )
        dense = pl.int_range(pl.len()) - pl.col("row").search_sorted(pl.col("row")).cast(pl.Int64)
        cells = cells.with_columns(
            position=pl.when(is_sparse)
            .then(value.str.extract(r"^(\d+)\s").cast(pl.Int64, strict=False))
            .otherwise(dense),
            value=pl.when(is_sparse).then(value.str.replace(r"^\d+\s+", "")).otherwise(value),
        )
        sizes = np.bincount(cells["row"].to_numpy(), minlength=len(lines))
        is_faulty = (sizes != len(self.names)) & ~self._is_sparse.to_numpy()
        is_faulty[cells.filter((pl.col("position") >= len(self.names)).fill_null(True))["row"]] = (
            True
        )
        if is_faulty.any():
            raise BasketryError(
                f"Data row {is_faulty.argmax() + 1:,} of {self.source} does not fit its "
                f"{len(self.names)} attributes. Write ? for a missing value."
            )
        return cells.with_columns(_unquoted(cells["value"].replace("?", None)))

    def batches(self, positions: Sequence[int]) -> Iterator[Iterable[pl.Series]]:
        yield map(self._column, positions)

    def _column(self, position: int) -> pl.Series:
        some = slice(self._ends[position], self._ends[position + 1])
        zero = pl.lit(self._zeros[position], pl.String)
        cells = pl.select(pl.when(self._is_sparse).then(zero)).to_series()
        return cells.scatter(self._rows[some], self._values[some])

    def peek(self) -> list[list[str]]:
        size = sample_size(len(self.names))
        return sample_rows(self._column(position).head(size) for position in range(len(self.names)))


def _zero(kind: str, first_value: str, comma: str) -> str | None:
    """What a sparse row leaves out: 0, or a nominal attribute's first value.

    Where that is its only value, as in {t}, people leave out the items that a basket lacks.
    """
    if kind.lower() in _NUMBER_TYPES:
        return "0"
    return first_value if kind.startswith("{") and comma else None


def _unquoted(texts: pl.Series) -> pl.Series:
    text = pl.first().str.strip_chars()
    inside = text.str.slice(1).str.head(-1).str.replace_many(_ESCAPES)
    unquoted = pl.when(text.str.contains(f"^(?:{_QUOTED})$")).then(inside).otherwise(text)
    return texts.to_frame().select(unquoted).to_series()
