"""Items that have both a code and a name, and what else the lines say of each item."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.cells.column import Column
from basketry.core.recoding import Recoding
from basketry.kernels.support.arrays import Bools, Int32s, Int64s, as_contiguous
from basketry.kernels.support.lines import first_and_others
from basketry.reading.detect.identity import placeholders
from basketry.reading.grouping import ROWS_AT_ONCE
from basketry.runtime.threads import spans


def usual_values(
    items: Column, column: Column, among: Bools | None = None
) -> tuple[Int32s, Int64s, int]:
    """For each item, the code of its commonest value in `column`, or -1, and on how many rows.

    Also gives the number of rows that have another. In a tie, the first value is the commonest.
    """
    usual, counts = np.full(len(items.values), -1, np.int32), np.zeros(len(items.values), np.int64)
    differs = np.ones(len(items.codes), bool) if among is None else among.copy()
    for span in spans(len(differs), ROWS_AT_ONCE):
        some = slice(*span)
        owners, cells = (as_contiguous(each.codes[some], np.int32) for each in (items, column))
        first_and_others(owners, cells, differs[some], usual, counts)
    if not differs.any():
        return usual, counts, 0
    rows = counts.sum() + np.count_nonzero(differs)
    others = pl.DataFrame({"item": items.codes[differs], "value": column.codes[differs]})
    rivals = others.group_by("item", "value", maintain_order=True).len()
    rivals = rivals.sort("len", descending=True, maintain_order=True).unique("item", keep="first")
    item, value, count = (each.to_numpy() for each in rivals)
    wins = count > counts[item]
    usual[item[wins]], counts[item[wins]] = value[wins], count[wins]
    return usual, counts, int(rows - counts.sum())


def with_codes_from_names(codes: Column, names: Column) -> Column:
    """A line with no code takes the usual one of its name, or else the name stands for it."""
    usual, counts, others = usual_values(codes, names)
    if others and (is_none := placeholders(codes, names, usual, counts)).any():
        codes = replace(
            codes, codes=np.where(is_none[codes.codes] & (names.codes >= 0), -1, codes.codes)
        )
    if (
        codes.codes.min(initial=0) >= 0
        or not (gaps := (codes.codes < 0) & (names.codes >= 0)).any()
    ):
        return codes
    usual = usual_values(names, codes)[0]
    fill = np.where(usual >= 0, usual, len(codes.values) + np.arange(len(usual), dtype=np.int32))
    filled = codes.codes.astype(np.int32)
    filled[gaps] = fill[names.codes[gaps]]
    texts = codes.texts.str.strip_suffix(".0") if codes.values.dtype.is_float() else codes.texts
    joined = replace(codes, codes=filled, values=pl.Series([None]))
    return joined.with_values(pl.concat([texts, names.texts]))


def named_items(codes: Column, names: Column, among: Bools | None) -> Recoding:
    """From the codes to items that have their usual names, with the codes as their ids.

    Of those that share a name, the one with most lines has it, and the others add their codes.
    """
    usual, counts, _ = usual_values(codes, names, among)
    by_code = Recoding.of(codes.values)
    value_of = _inverse(by_code)
    ids = by_code.vocabulary.names
    if ids.dtype.is_float() and (ids % 1 == 0).all():
        ids = ids.cast(pl.Int64)  # pandas turns ids into floats beside a gap
    texts = (
        names.texts.gather(usual[value_of])
        .fill_null(pl.Series(by_code.vocabulary.texts, dtype=pl.String))
        .to_list()
    )
    shared = frozenset(name for name, uses in Counter(texts).items() if uses > 1)
    taken = set()
    for code in np.argsort(-counts[value_of], kind="stable").tolist() if shared else ():
        if (name := texts[code]) in taken:
            texts[code] = f"{name} [{ids[code]}]"
        taken.add(name)
    vocabulary, new_codes = Recoding.named(texts, ids)
    return by_code.then(Recoding(replace(vocabulary, shared_names=shared), new_codes))


def with_category(recoding: Recoding, items: Column, categories: Column) -> Recoding:
    """The items with their category, unless the column says something of lines instead."""
    usual, counts, others = usual_values(items, categories)
    if 10 * others > counts.sum():
        return recoding
    details = replace(categories, codes=usual[_inverse(recoding)]).cells.to_frame()
    return recoding._replace(vocabulary=replace(recoding.vocabulary, details=details))


def _inverse(recoding: Recoding) -> NDArray[Any]:
    """For each item, an old code that leads to it."""
    old = np.empty(len(recoding.vocabulary) + 1, np.int64)
    old[recoding.codes] = np.arange(len(recoding.codes))
    return old[:-1]
