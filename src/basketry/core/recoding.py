"""Give labels their codes, and merge the lines that then name the same item in a basket."""

import logging
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary, clean_text
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, Int32s, Rows, as_contiguous
from basketry.kernels.support.lines import merge_repeats

NO_TIME = np.iinfo(np.int64).min  # the integer behind NaT
_COLUMN_TYPES = {str: pl.String, float: pl.Float64, bool: pl.Boolean, date: pl.Date}


class Recoding(NamedTuple):
    """Old code `c` becomes `codes[c]` of `vocabulary`, or no item where that is -1."""

    vocabulary: Vocabulary
    codes: Int32s

    @staticmethod
    def unchanged(vocabulary: Vocabulary) -> "Recoding":
        return Recoding(vocabulary, np.arange(len(vocabulary), dtype=np.int32))

    @staticmethod
    def of(labels: Sequence[Any] | pl.Series) -> "Recoding":
        """Code the labels in order. Text is trimmed, and what is missing or empty is no item."""
        if isinstance(labels, pl.Series):
            if labels.dtype not in (pl.String, pl.Object):
                names = labels.drop_nulls().unique().sort()
                codes = names.search_sorted(labels).cast(pl.Int32).scatter(_nulls(labels), -1)
                return Recoding(Vocabulary(names), as_contiguous(codes.to_numpy(), np.int32))
            labels = labels.to_list()
        if set(map(type, labels)) == {int} and (numbers := np.array(labels)).dtype.kind == "i":
            distinct, places = np.unique(numbers, return_inverse=True)
            return Recoding(Vocabulary(_integers(distinct)), places.astype(np.int32))
        cleaned = [
            clean_text(each) or None if type(each) is str else clean_label(each) for each in labels
        ]
        vocabulary, ordered = _vocabulary([*dict.fromkeys([None, *cleaned])][1:])
        code_of = dict(zip([None, *ordered], range(-1, len(ordered)), strict=True))
        return Recoding(vocabulary, np.fromiter(map(code_of.get, cleaned), np.int32, len(cleaned)))

    @staticmethod
    def named(names: Sequence[Any], ids: pl.Series) -> "Recoding":
        """Items with these names and ids. Those that share a name get their ids in brackets."""
        vocabulary, codes = Recoding.of(tell_apart([*map(str, names)], ids.to_list()))
        return Recoding(Vocabulary(vocabulary.names, ids=ids[np.argsort(codes)]), codes)

    def changes_nothing(self, vocabulary: Vocabulary) -> bool:
        return self.vocabulary is vocabulary and bool(
            (self.codes == np.arange(len(vocabulary))).all()
        )

    def then(self, later: "Recoding") -> "Recoding":
        """This recoding followed by a `later` one of its vocabulary."""
        return Recoding(later.vocabulary, np.append(later.codes, np.int32(-1))[self.codes])

    def keeping(self, keep: Bools) -> "Recoding":
        """The same, with only those items of the vocabulary that `keep` marks."""
        if keep.all():
            return self
        smaller = self.vocabulary.take(np.flatnonzero(keep))
        codes = np.where(keep, np.cumsum(keep) - 1, -1).astype(np.int32)
        return self.then(Recoding(smaller, codes))


def _nulls(labels: pl.Series) -> NDArray[Any]:
    return np.flatnonzero(labels.is_null().to_numpy())


def clean_label(label: Any) -> Any:
    """A label as it is stored, or None for one that is missing or empty."""
    if isinstance(label, np.number | np.bool_):
        label = label.item()
    if isinstance(label, str):
        return clean_text(label) or None
    try:
        return label if label == label else None  # NaN and NaT differ from themselves
    except TypeError:  # pandas.NA is neither equal nor unequal
        return None


def _integers(numbers: NDArray[Any]) -> pl.Series:
    small = len(numbers) == 0 or (numbers[0] >= -(2**31) and numbers[-1] < 2**31)
    return pl.Series(numbers.astype(np.int32 if small else np.int64))


def _vocabulary(labels: list[Any]) -> tuple[Vocabulary, list[Any]]:
    """The vocabulary of distinct, clean labels, and those labels by code."""
    types = set(map(type, labels))
    if types == {int, float} and all(label % 1 == 0 for label in labels):
        labels, types = [*map(int, labels)], {int}  # pandas turns ids into floats beside a gap
    if types == {int} and (numbers := np.sort(np.array(labels))).dtype.kind == "i":
        return Vocabulary(_integers(numbers)), numbers.tolist()
    try:
        if len(types) <= 1 and (dtype := _COLUMN_TYPES.get(next(iter(types), str))):
            labels.sort()
            return Vocabulary(pl.Series(labels, dtype=dtype)), labels
        named = sorted(zip(_distinct_texts(labels), labels, strict=True), key=lambda pair: pair[0])
        objects = [label for _, label in named]
        return Vocabulary(pl.Series([text for text, _ in named]), objects), objects
    except UnicodeEncodeError as error:
        raise BasketryError(f"The item {error.object!r} is not valid Unicode text.") from None


def _distinct_texts(labels: list[Any]) -> list[str]:
    texts = [str(label) for label in labels]
    told_apart = tell_apart(texts, [type(label).__name__ for label in labels])
    if alike := [text for text, old in zip(told_apart, texts, strict=True) if text != old]:
        logging.getLogger("basketry").warning(
            f"Different items print alike, and are kept apart: {', '.join(alike[:4])}. "
            "To merge them, give all items one type."
        )
    return told_apart


def tell_apart(texts: list[str], hints: Sequence[Any]) -> list[str]:
    """The texts, each made distinct where need be by its hint, or failing that by its position."""
    while len(uses := Counter(texts)) < len(texts):
        pairs = zip(texts, hints, strict=True)
        texts = [text if uses[text] == 1 else f"{text} [{hint}]" for text, hint in pairs]
        hints = range(1, len(texts) + 1)
    return texts


class Merge:
    """Rows of lines as sets. With `tracked`, values of the lines can be merged in the same way."""

    def __init__(self, lines: Rows, recoding: Recoding, tracked: bool) -> None:
        sets = Rows(np.zeros(len(lines.offsets), np.int64), np.empty(len(lines.codes), np.int32))
        latest = np.full(len(recoding.vocabulary), -1, np.int32)
        #: Per line: its entry in `sets.codes`, or -1.
        self.entries = np.full(len(lines.codes) if tracked else 0, -1, np.int32)
        merge_repeats(lines, recoding.codes, latest, sets, self.entries)
        self.sets = Sets(sets.offsets, sets.codes[: sets.offsets[-1]])
        if len(self.sets.codes) == len(lines.codes):
            self.entries = np.empty(0, np.int32)  # `combine` has no need of them

    def combine(self, values: NDArray[Any], as_mean: bool = False) -> NDArray[Any]:
        """The sum of each entry's lines or their mean; or of times, the first that is known."""
        if len(values) == len(self.sets.codes):  # no line was merged or left out
            return values
        if values.dtype.kind == "M":
            return earliest(values, self.entries, len(self.sets.codes))
        if as_mean:
            with np.errstate(invalid="ignore"):
                means = self.combine(np.nan_to_num(values)) / self.combine(np.isfinite(values))
            return as_contiguous(means, np.float64)
        sums = np.bincount(self.entries + 1, values, len(self.sets.codes) + 1)
        return as_contiguous(sums[1:], np.float64)


def earliest(times: NDArray[Any], owners: NDArray[Any], owner_count: int) -> NDArray[Any]:
    """The first known time of each owner. An owner of -1 is none."""
    # Negated, the earliest time is the greatest, while NaT wraps round and stays the least.
    negated = np.full(owner_count + 1, NO_TIME)
    np.maximum.at(negated, owners, -times.view(np.int64))
    return (-negated[:-1]).view(times.dtype)
