"""The table of items: each one's code, label and id, and what else is known of it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.list_columns import label_column
from basketry.core.sets import Sets
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, Int64s
from basketry.output.columns import readable

NO_BREAK_SPACE = "\u00a0"  # it comes with text pasted from the web, and looks like any other
_WHOLE_FLOAT = re.compile(r"-?\d+\.0+")
_LEAST_SIMILARITY = 60  # per cent


def clean_text(text: str) -> str:
    """An item's name as it is stored: trimmed, with plain spaces and accents composed."""
    return unicodedata.normalize("NFC", text.strip().replace(NO_BREAK_SPACE, " "))


def spelling(item: Any) -> str:
    """The text by which an item is matched across sources, where 7, 7.0, "7" and "7.0" are one."""
    if type(item) is int:
        return str(item)
    if isinstance(item, float | np.floating) and item.is_integer():
        return str(int(item))
    text = str(item) if isinstance(item, Number) else clean_text(str(item))
    return text.partition(".")[0] if "." in text and _WHOLE_FLOAT.fullmatch(text) else text


def as_list(items: Any) -> list[Any]:
    """`items` as a list, where one item alone may stand for a list of it."""
    if isinstance(items, Mapping) and not all(items.values()):
        raise BasketryError("Give a list of the items, not a dict with a flag for each.")
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        return [items]
    return list(items)


@dataclass(eq=False)
class LabelIndex:
    """Finds the code of a label or an id: that of an equal one, or else of one spelled alike."""

    values: list[Any]
    #: How the values print, where that is not simply `str`.
    texts: Sequence[str] = ()

    @cached_property
    def equal(self) -> dict[Any, int]:
        return dict(zip(self.values, range(len(self.values)), strict=True))

    @cached_property
    def _alike(self) -> dict[str, int]:
        codes = {
            spelling(value): code
            for code, value in enumerate(self.values)
            if type(value) is not str or ".0" in value  # other text is its own spelling
        }
        return codes | {text: code for code, text in enumerate(self.texts)}

    def find(self, value: Any) -> int:
        """The code, or -1."""
        if (code := self.equal.get(value)) is None:
            code = self.equal.get(text := spelling(value))
        return self._alike.get(text, -1) if code is None else code


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """Item `code` is called `names[code]`. Names ascend strictly, so codes sort as names do."""

    names: pl.Series
    #: The caller's own labels where no column type can hold them (mixed types, tuples). `names`
    #: is then their text.
    objects: Sequence[Any] | None = None
    #: The ids that `labels=` replaced, which still find items.
    ids: pl.Series | None = None
    #: The other columns of the `labels` table.
    details: pl.DataFrame | None = None
    #: The names that `labels=` gave to more than one id. They do not say which item is meant.
    shared_names: frozenset[str] = field(default_factory=frozenset)

    @staticmethod
    def numbered(count: int) -> "Vocabulary":
        """Items that are known only by their codes."""
        return Vocabulary(pl.Series(np.arange(count)))

    def __len__(self) -> int:
        return len(self.names)

    def take(self, codes: Int64s) -> "Vocabulary":
        """Only the items at `codes`, which must ascend."""
        return replace(
            self,
            names=self.names[codes],
            objects=self.objects and [self.objects[code] for code in codes.tolist()],
            ids=None if self.ids is None else self.ids[codes],
            details=None if self.details is None else self.details[codes],
        )

    @cached_property
    def labels(self) -> list[Any]:
        """The labels as Python objects, by code."""
        return self.names.to_list() if self.objects is None else list(self.objects)

    @cached_property
    def label_array(self) -> NDArray[np.object_]:
        return np.fromiter(self.labels, object)

    @cached_property
    def texts(self) -> list[str]:
        """The labels as they print, by code."""
        return [*map(str, readable(self.names).to_list())]

    @cached_property
    def by_label(self) -> LabelIndex:
        return LabelIndex(
            self.labels,
            self.texts if self.objects or self.names.dtype in (pl.Binary, pl.Float32) else (),
        )

    @cached_property
    def by_id(self) -> LabelIndex:
        """Without `labels=`, an item's label is all the id that it has."""
        return self.by_label if self.ids is None else LabelIndex(self.ids.to_list())

    def find(self, item: Any) -> int | None:
        """The code of one item. The text "300" is a name before it is an id; the number is not."""
        try:
            code = self.by_label.equal.get(item)
        except TypeError:
            raise BasketryError(f"An item must be a name or a number; got {item!r}.") from None
        if code is not None:
            return code
        if (code := self.by_id.find(item)) < 0:
            code = self.by_label.find(item)
        return code if code >= 0 else None

    def near_matches(self, item: Any, most: int = 3) -> list[str]:
        """What the user may have meant by `item`: labels with its words, then similar ones."""
        from rapidfuzz import fuzz, process

        typed, folded = str(item).lower(), pl.Series(self.texts, dtype=pl.String).str.to_lowercase()
        words = typed.replace(",", " ").split()
        has_words = [folded.str.contains(word, literal=True) for word in words]
        holding = pl.select(pl.all_horizontal(bool(words), *has_words)).to_series().arg_true()
        shortest = holding.gather(folded.gather(holding).str.len_chars().arg_sort().head(most))
        similar = process.extract(
            typed, folded.to_list(), scorer=fuzz.ratio, limit=most, score_cutoff=_LEAST_SIMILARITY
        )
        codes = dict.fromkeys([*shortest, *(code for _, _, code in similar)])
        return [self.texts[code] for code in codes][:most]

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

    def decode(self, sets: Sets) -> pl.Series:
        """The sets as a column of lists of labels."""
        return label_column(sets, self.names)
