"""Say which items are of one range: those of one category, or else whose names share rare words."""

import math
import re

import numpy as np
import polars as pl

from basketry.core.cells.column import factorize
from basketry.core.names import fold
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError
from basketry.kernels.statistics.variety import Traits, mark_alike
from basketry.kernels.support.arrays import Bools, Floats, Int32s, Int64s, as_contiguous, offsets_of

#: A word has three letters or more. Others, such as "of" and "12", say little.
WORD = r"[^\W\d_]{3,}"
FILLERS = ("and", "the", "with", "for")

_CATEGORY = re.compile(r".*(categor|group|department|aisle|family|class|type|section|range).*")
_ID = r" \[[^\[]*\]$"
#: Words make a range if chance would put them all in at most this share of the names.
_RARE = 0.02
_MOST_IN_ANY_RANGE = 10
_FEWEST_NAMES = 500  # in a shorter list no word would be rare


def plain_names(vocabulary: Vocabulary) -> pl.Series:
    """The names as text, without the ids that tell apart items of one name."""
    names = vocabulary.names.alias("")
    names = names if names.dtype == pl.String else pl.Series(vocabulary.texts, dtype=pl.String)
    return names if vocabulary.ids is None else names.str.replace(_ID, "")


def category_columns(vocabulary: Vocabulary) -> list[pl.Series]:
    """The items' columns that are named like categories, the finest first."""
    columns = [] if vocabulary.details is None else vocabulary.details.get_columns()
    sized = [(each.n_unique(), each) for each in columns if _CATEGORY.fullmatch(fold(each.name))]
    return [
        each
        for kinds, each in sorted(sized, key=lambda pair: -pair[0])
        if 1 < kinds < len(each) and 2 * each.null_count() < len(each)
    ]


def _is_too_broad(categories: pl.Series) -> bool:
    """A category such as "Food", with most of a long list of items, is no range."""
    largest = int(categories.alias("").drop_nulls().unique_counts().to_numpy().max())
    return largest > max(_MOST_IN_ANY_RANGE, len(categories) / 2)


class Ranges:
    """The ranges of a vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        categories = next(iter(category_columns(vocabulary)), None)
        if categories is not None and _is_too_broad(categories):
            categories = None
        #: What the ranges come from, in words.
        self.basis = "names" if categories is None else categories.name
        if categories is None:
            traits, weights = _words(vocabulary)
        else:
            codes, values = factorize(categories)
            traits, weights = Sets.singletons(codes).keep_entries(codes >= 0), np.ones(len(values))
        signatures = np.zeros(len(vocabulary), np.uint64)
        bits = np.uint64(1) << (traits.codes % 64).astype(np.uint64)
        np.bitwise_or.at(signatures, traits.owners, bits)
        self.traits = Traits(traits.rows, weights, signatures, int(traits.sizes.max(initial=0)))

    def alike(self, left: Int64s | Int32s, right: Int64s | Int32s) -> Bools:
        """Whether the two items of each pair are of one range."""
        alike = np.empty(len(left), np.bool_)
        mark_alike(
            self.traits, as_contiguous(left, np.int64), as_contiguous(right, np.int64), alike
        )
        return alike

    def within_one(self, antecedents: Sets, consequents: Sets) -> Bools:
        """Whether each rule has items of one range on both its sides."""
        owners = antecedents.owners
        facing = consequents.take(owners)
        entries = facing.owners
        within = np.zeros(len(antecedents), np.bool_)
        within[owners[entries[self.alike(antecedents.codes[entries], facing.codes)]]] = True
        return within


def _words(vocabulary: Vocabulary) -> tuple[Sets, Floats]:
    """The words of each name, and each word's weight."""
    if vocabulary.names.dtype != pl.String:
        return Sets(np.zeros(len(vocabulary) + 1), []), np.empty(0)
    lists = plain_names(vocabulary).str.to_lowercase().str.extract_all(WORD)
    codes, words = factorize(lists.explode(empty_as_null=False))
    owners = np.repeat(np.arange(len(lists)), lists.list.len().to_numpy())
    entries = np.sort(owners << 32 | codes)
    owners, codes = np.divmod(entries[np.diff(entries, prepend=-1) > 0], 2**32)
    uses = np.bincount(codes, minlength=len(words))
    weights = np.log(uses / max(len(lists), _FEWEST_NAMES)) / math.log(_RARE)
    telling = (uses > 1) & (2 * uses <= len(lists)) & ~words.is_in(FILLERS).to_numpy()
    sets = Sets(offsets_of(np.bincount(owners, minlength=len(lists))), codes)
    return sets.keep_entries(telling[codes]), weights


def checked_same_range(same_range: object) -> bool | None:
    if same_range is not None and not isinstance(same_range, bool | np.bool_):
        raise BasketryError(f"`same_range=` must be True, False or None; got {same_range!r}.")
    return None if same_range is None else bool(same_range)
