"""A table of cells under column names, whatever it came from."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from basketry.core.cells.formats import CellFormats
from basketry.core.cells.numbers import decimal_mark
from basketry.core.names import positions_named
from basketry.core.vocabulary import clean_text
from basketry.errors import BasketryError
from basketry.output.display import counted, join_items
from basketry.reading.options import ReadOptions

SAMPLE_CELLS = 50_000
_COLUMNS_SHOWN = 40


def sample_size(width: int) -> int:
    """How many rows to look at in order to find the layout."""
    return max(20, min(1000, SAMPLE_CELLS // max(width, 1)))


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
    #: Whether the names are more than positions.
    has_header = True
    #: How many leading columns only label the rows, as the index of a pandas frame does.
    index_width = 0

    def __init__(self, source: str, names: Sequence[Any]) -> None:
        self.source, self.names, self.options = source, list(names), {}

    @abstractmethod
    def load(self, positions: Sequence[int]) -> Iterator[pl.Series]:
        """The cells of those columns."""

    @abstractmethod
    def peek(self) -> list[list[str]]:
        """The leading rows as trimmed text."""

    def fix_order(self) -> None:  # noqa: B027
        """Make the rows come in the same order on each load, as they do for most tables anyway."""

    def holds_lists(self, position: int) -> bool:
        return False

    @cached_property
    def sample(self) -> list[list[str]]:
        return self.peek()

    @property
    def runs_on(self) -> bool:
        """Whether a row of the sample has cells beyond the last column."""
        return any(any(row[len(self.names) :]) for row in self.sample)

    def examples(self, position: int) -> list[str]:
        """The filled cells of a column in the sample."""
        return [row[position] for row in self.sample if position < len(row) and row[position]]

    def matches(self, name: Any) -> list[int]:
        """The columns that have this name, or failing that, one like it."""
        return positions_named(name, self.names)

    def find(self, name: Any, option: str, advice: str = "") -> int:
        """The position of the column that the user named."""
        found = self.matches(name)
        if not found:
            raise self.confusion(f"`{option}=`: there is no column {name!r}.", advice)
        if len(found) > 1:
            raise BasketryError(f"{len(found)} columns are named {name!r}. Rename all but one.")
        return found[0]

    def confusion(self, problem: str, advice: str) -> BasketryError:
        """An error that shows the columns with sample values."""
        lines = [f"{problem} The columns of {self.source} are:"]
        for position, name in enumerate(self.names[:_COLUMNS_SHOWN]):
            examples = [text[:40] for text in dict.fromkeys(self.examples(position))]
            lines.append(f"  {'(unnamed)' if name == '' else name}: {join_items(examples[:3])}")
        if len(self.names) > _COLUMNS_SHOWN:
            lines.append(f"  and {counted(len(self.names) - _COLUMNS_SHOWN, 'other')}")
        return BasketryError("\n".join([*lines, advice]).rstrip())

    def formats(self, options: ReadOptions) -> CellFormats:
        """How to read the numbers and dates in this table."""
        return CellFormats(options.decimal, options.date_order, self._decimal_for)

    @cached_property
    def _decimal_in_sample(self) -> str | None:
        return decimal_mark({cell for row in self.sample for cell in row})

    def _decimal_for(self, written: str) -> str | None:
        # Where commas part the cells, a point is the decimal mark; semicolons leave it open.
        separator = self.options.get("separator")
        usual = separator == "," or (written == "." and separator != ";")
        return self._decimal_in_sample or ("." if usual else None)
