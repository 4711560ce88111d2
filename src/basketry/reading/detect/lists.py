"""Lists and arrays that are not baskets, though they have the form of them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from basketry.core.recoding import Recoding
from basketry.core.sets import Sets
from basketry.kernels.support.arrays import Rows
from basketry.reading.detect.questions import Choice, question
from basketry.reading.detect.shapes import PADDING
from basketry.reading.options import ReadOptions, log

_SAMPLE_ROWS = 1000


def are_lines(rows: Sequence[Any], options: ReadOptions) -> bool:
    """Whether tuples such as (basket, item), as a database gives them, may be a long table."""
    if options.layout or len(rows) < 3 or not isinstance(rows[0], tuple):
        return False
    sample = rows[:_SAMPLE_ROWS]
    if not all(isinstance(row, tuple) and len(row) == len(rows[0]) > 1 for row in sample):
        return False
    firsts, *others = ([*map(repr, column)] for column in zip(*sample, strict=True))
    is_key = len(set(firsts)) < len(firsts) and all(any(map(str.isdigit, key)) for key in firsts)
    # Ids of baskets and of items may overlap. Then a key's repeats stand together, and unlike the
    # least item of a sorted basket, it is not always less than the next cell.
    is_sorted = all(type(a) is type(b) is int and a < b for a, b, *_ in sample)
    in_runs = sum(1 for _ in groupby(firsts)) == len(set(firsts))
    keeps_apart = set(firsts).isdisjoint(others[0]) or (in_runs and not is_sorted)
    if not (is_key and keeps_apart):
        return False
    raise question(
        "Cannot tell what these tuples are.",
        [
            Choice({"basket": 0, "item": 1}, "if each has a basket's id and then one item"),
            Choice({"layout": "baskets"}, "if each is a basket"),
        ],
    )


def refuse_flags(rows: Rows, labels: list[Any]) -> None:
    if len(labels) != 2 or set(labels) != {0, 1}:
        return
    sizes = np.diff(rows.offsets)
    longer_than_a_set = sizes[0] > 2 or isinstance(labels[0], bool | np.bool_)
    if len(sizes) > 1 and longer_than_a_set and (sizes == sizes[0]).all():
        raise question(
            "These lists are all of one length and hold only 0 and 1.",
            [
                Choice({"layout": "onehot"}, "if they say which baskets hold which items"),
                Choice({"layout": "baskets"}, "if 0 and 1 are items"),
            ],
        )


def require_flags(array: Any) -> None:
    if array.dtype != bool and ((array > 0) & (array != 1)).any():
        long = [Choice({"basket": 0, "item": 1}, "if each row has a basket's id and an item's")]
        raise question(
            "Cannot tell what the numbers in the array are.",
            [
                Choice({"layout": "onehot"}, "if each column counts an item"),
                Choice({"layout": "baskets"}, "if they are item ids"),
                *long * (array.shape[1] > 1),
            ],
        )


def warn_of_padding(rows: Rows, recoding: Recoding) -> None:
    """A table made square with 0, or turned into text, has a false item in most of its rows."""
    sample = Sets(
        rows.offsets[: _SAMPLE_ROWS + 1], rows.codes[: rows.offsets[: _SAMPLE_ROWS + 1][-1]]
    )
    sizes = sample.sizes
    if len(sizes) < 2 or sizes[0] < 2 or (sizes != sizes[0]).any():
        return
    table = recoding.codes[sample.codes].reshape(len(sizes), -1)
    for code in set(table[:, -1].tolist()) - {-1}:
        text = str(recoding.vocabulary.names[code])
        if text.casefold() in PADDING:
            held = table == code
            is_a_tail = not held[:, 0].all() and (held[:, 1:] >= held[:, :-1]).all()
            if is_a_tail and (held.sum(axis=1).max() > 1 or not text.startswith("0")):
                log.warning(
                    f"The item {text!r} only fills the ends of short rows, as after fillna() or "
                    f"str() on a table with gaps. Leave the gaps empty, or give `exclude={text!r}`."
                )
