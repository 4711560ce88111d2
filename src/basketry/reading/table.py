"""A table of cells under column names, whatever it came from."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import polars as pl

from basketry.core.cells.column import Column, data_row
from basketry.core.cells.formats import CellFormats
from basketry.core.cells.numbers import decimal_mark
from basketry.core.names import positions_named
from basketry.core.vocabulary import clean_text
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools
from basketry.output.display import counted, join_items
from basketry.reading.batching import ColumnParts
from basketry.reading.options import ReadOptions
from basketry.runtime.threads import parallel_map

SAMPLE_CELLS = 50_000
_COLUMNS_SHOWN = 40

Encoder = Callable[[pl.Series], Column]


def sample_size(width: int) -> int:
    """How many rows to look at in order to find the layout."""
    return max(20, min(500, SAMPLE_CELLS // max(width, 1)))


def any_cells(cells: pl.Series) -> Column:
    """As `Column.of`, for a column that is only shown: Python's lists and dicts become text."""
    if cells.dtype == pl.Object and not all(
        isinstance(cell, Hashable) and type(cell) is not tuple for cell in cells
    ):
        cells = pl.Series(
            cells.name, [None if cell is None else str(cell) for cell in cells], pl.String
        )
    return Column.of(cells)


def check_names(names: list[Any]) -> None:
    """Refuse columns that would give the same item, or one with no name."""
    if "" in names:
        raise BasketryError("A column has values but no name. Name it, or delete it.")
    uses = Counter(clean_text(name) if isinstance(name, str) else name for name in names)
    for name, count in uses.items():
        if count > 1:
            raise BasketryError(f"{count} columns are named {name!r}. Rename all but one.")


class Table(ABC):
    """Columns are known by position, since names may repeat or be missing."""

    #: What to call the source, and the options that were found in opening it.
    source: str
    options: dict[str, Any]
    #: Whether the cells are a file's text, in which a blank row is no basket.
    is_text = False
    #: Whether the names come from the source.
    has_header = True
    #: Whether it is worth a second pass over the table to keep fewer of its rows in memory.
    is_large = False
    #: Whether a row may run on past the last column, as a basket does. The reader sets this.
    is_ragged = False
    #: The columns that only label a row, as the index of a pandas frame does.
    labelling: frozenset[int] = frozenset()
    #: Whether the format says that each column is an attribute of a record, as ARFF does.
    has_attributes = False
    #: The name of the list that each row was taken from, where orders hold their lines.
    nested_under = ""

    def __init__(self, source: str, names: Sequence[Any]) -> None:
        self.source, self.names, self.options = source, list(names), {}

    @abstractmethod
    def peek(self) -> list[list[str]]:
        """The leading rows as trimmed text."""

    def batches(self, positions: Sequence[int]) -> Iterator[Iterable[pl.Series]]:
        """The cells of those columns, some rows at a time. There is at least one batch."""
        yield (column.cells for column in self.encoded(positions, None, Column.of))

    def encoded(
        self, positions: Sequence[int], keep: Bools | None, encode: Encoder
    ) -> list[Column]:
        """See `load`. A table defines either this or `batches`."""
        parts, first = [ColumnParts() for _ in positions], 0
        for batch in self.batches(positions):
            cells = [
                each.alias(str(self.names[p])) for p, each in zip(positions, batch, strict=True)
            ]
            if keep is not None:
                wanted = pl.Series(keep[first : (first := first + len(cells[0]))])
                cells = [each.filter(wanted) for each in cells]
            for column, part in zip(parts, parallel_map(encode, cells), strict=True):
                column.append(part)
        return [column.joined() for column in parts]

    def load(
        self, positions: Sequence[int], keep: Bools | None = None, encode: Encoder = Column.of
    ) -> dict[int, Column]:
        """Those columns, with only the rows that `keep` marks."""
        positions = list(dict.fromkeys(positions))
        columns = self.encoded(positions, keep, encode) if positions else []
        place = self.place if keep is None else _among(keep, self.place)
        return {
            position: replace(column, name=str(self.names[position]), place=place)
            for position, column in zip(positions, columns, strict=True)
        }

    @property
    def place(self) -> Callable[[int], str]:
        """Says where a row is in the source."""
        return data_row

    @property
    def parts(self) -> "list[tuple[Table, dict[int, int]]]":
        """The tables that stand one below another in this, each with its own column positions."""
        return [(self, {position: position for position in range(len(self.names))})]

    @property
    def own_columns(self) -> "Table":
        """The table without any closing columns that say which file a row is from."""
        return self

    def fix_order(self) -> None:  # noqa: B027
        """Make the rows come in the same order on each load, as they do for most tables anyway."""

    def holds_lists(self, position: int) -> bool:
        return False

    @cached_property
    def sample(self) -> list[list[str]]:
        return self.peek()

    @cached_property
    def _sample_columns(self) -> list[list[str]]:
        return [*map(list, zip_longest(*self.sample, fillvalue=""))]

    @property
    def runs_on(self) -> bool:
        """Whether a row of the sample has cells beyond the last column."""
        return any(any(row[len(self.names) :]) for row in self.sample)

    def sample_cells(self, position: int) -> list[str]:
        """The cell of a column in each row of the sample."""
        columns = self._sample_columns
        return columns[position] if position < len(columns) else [""] * len(self.sample)

    def examples(self, position: int) -> list[str]:
        """The filled cells of a column in the sample."""
        return [*filter(None, self.sample_cells(position))]

    def matches(self, name: Any) -> list[int]:
        """The columns that have this name, or failing that, one like it."""
        found = positions_named(name, self.names)
        if not found and self.nested_under:
            found = positions_named(f"{self.nested_under}.{name}", self.names)
        if not found and self.is_text and not self.has_header:
            found = positions_named(name, range(1, len(self.names) + 1))
        return found

    def find(self, name: Any, option: str, advice: str = "") -> int:
        """The position of the column that the user named."""
        found = self.matches(name)
        if not found:
            problem = f"`{option}=`: there is no column {name!r}."
            raise BasketryError(f"{problem} {self.described()}\n{advice}".rstrip())
        if len(found) > 1:
            raise BasketryError(f"{len(found)} columns are named {name!r}. Rename all but one.")
        return found[0]

    def described(self) -> str:
        """The columns with sample values, for a message."""
        lines = [f"The columns of {self.source} are:"]
        for position, name in enumerate(self.names[:_COLUMNS_SHOWN]):
            examples = [text[:40] for text in dict.fromkeys(self.examples(position))]
            lines.append(f"  {'(unnamed)' if name == '' else name}: {join_items(examples[:3])}")
        if len(self.names) > _COLUMNS_SHOWN:
            lines.append(f"  and {counted(len(self.names) - _COLUMNS_SHOWN, 'other')}")
        return "\n".join(lines)

    def formats(self, options: ReadOptions) -> CellFormats:
        """How to read the numbers and dates in this table."""
        return CellFormats(options.decimal, options.date_order, self._decimal_for)

    @cached_property
    def decimal_in_sample(self) -> str | None:
        return decimal_mark({cell for row in self.sample for cell in row})

    def _decimal_for(self, written: str) -> str | None:
        # Where commas part the cells, a point is the decimal mark; semicolons leave it open.
        separator = self.options.get("separator")
        usual = separator == "," or (written == "." and separator != ";")
        return self.decimal_in_sample or ("." if usual else None)


def _among(keep: Bools, place: Callable[[int], str]) -> Callable[[int], str]:
    return lambda row: place(int(np.flatnonzero(keep)[row]))
