"""The labels of items, and their codes."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
import polars as pl

from basketry.core.list_columns import label_column
from basketry.core.sets import Sets
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, Int32s

NO_BREAK_SPACE = "\u00a0"  # it comes with text pasted from the web, and looks like any other


def clean_text(text: str) -> str:
    """An item's name as it is stored: trimmed, with plain spaces and accents composed."""
    return unicodedata.normalize("NFC", text.strip().replace(NO_BREAK_SPACE, " "))


def spelling(item: Any) -> str:
    """The text by which an item is matched across sources, where 7, 7.0 and "7" are one."""
    if isinstance(item, Number) and not isinstance(item, int):
        return str(item).removesuffix(".0")
    return clean_text(str(item))


def as_list(items: Any) -> list[Any]:
    """`items` as a list, where one item alone may stand for a list of it."""
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        return [items]
    return list(items)


class Vocabulary:
    """Item `code` is called `names[code]`. Names ascend strictly, so codes sort as names do.

    `objects` holds the caller's own labels where no column type can (mixed types, tuples), and
    `names` is then their text. `ids` holds the ids that `labels=` replaced, which still find items.
    """

    def __init__(
        self, names: pl.Series, objects: Sequence[Any] | None = None, ids: pl.Series | None = None
    ) -> None:
        self.names = names
        self.objects = objects
        self.ids = ids

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def labels(self) -> list[Any]:
        """The labels as Python objects, by code."""
        return self.names.to_list() if self.objects is None else list(self.objects)

    @cached_property
    def texts(self) -> list[str]:
        """The labels as they print, by code."""
        return [str(name) for name in (self.labels if self.objects is None else self.names)]

    @cached_property
    def _code_by_spelling(self) -> dict[Any, int]:
        ids = [] if self.ids is None else [str(item_id) for item_id in self.ids]
        spellings = (ids, self.texts, self.labels)  # the later ones win
        return {spelling: code for each in spellings for code, spelling in enumerate(each)}

    def find(self, item: Any) -> int | None:
        """The code of an item, given its label, its label as text or its id."""
        try:
            code = self._code_by_spelling.get(item)
        except TypeError:
            raise BasketryError(f"An item must be a name or a number; got {item!r}.") from None
        return self._code_by_spelling.get(spelling(item)) if code is None else code

    def near_matches(self, item: Any, most: int = 3) -> list[str]:
        """Labels that the user may have meant by `item`."""
        typed = str(item).casefold()
        folded = {text.casefold(): text for text in self.texts}
        words = typed.replace(",", " ").split()
        containing = [text for text in folded if words and all(word in text for word in words)]
        similar = difflib.get_close_matches(typed, folded, most)
        matches = dict.fromkeys([*sorted(containing, key=len), *similar])
        return [folded[text] for text in matches][:most]

    def describe_unknown(self, item: Any) -> str:
        """A sentence that says `item` is not in the data, with near matches."""
        matches = " or ".join(map(repr, self.near_matches(item)))
        return f"There is no item {item!r}." + (f" Did you mean {matches}?" if matches else "")

    def marks(self, items: Any, option: str) -> Bools:
        """True at the code of each of `items`, or everywhere for None. Unknown items are errors."""
        marked = np.full(len(self), items is None)
        for item in [] if items is None else as_list(items):
            code = self.find(item)
            if code is None:
                raise BasketryError(f"`{option}=`: {self.describe_unknown(item)}")
            marked[code] = True
        return marked

    def codes_in(self, other: "Vocabulary") -> Int32s:
        """For each of these items, its code in `other`, or -1."""
        keys = self.labels if self.ids is None or other.ids is None else self.ids.to_list()
        return np.array([-1 if code is None else code for code in map(other.find, keys)], np.int32)

    def decode(self, sets: Sets) -> pl.Series:
        """The sets as a column of lists of labels."""
        return label_column(sets, self.names)
