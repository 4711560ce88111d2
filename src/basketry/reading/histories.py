"""Read histories: from SPMF files, from lists of lists of baskets, or from what `read` takes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from basketry.core.baskets import Baskets
from basketry.core.histories import Histories
from basketry.core.origin import Origin
from basketry.core.recoding import Recoding
from basketry.core.sets import Sets
from basketry.core.vocabulary import spelling
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import offsets_of
from basketry.reading.options import DECLARED
from basketry.reading.reader import read, read_steps
from basketry.reading.sources.databases import is_database
from basketry.reading.sources.folders import files_in
from basketry.reading.sources.memory import intern_baskets
from basketry.reading.sources.spmf import SpmfFile, is_spmf, parse_spmf
from basketry.reading.sources.storage import File, is_file
from basketry.runtime.forking import require_working_polars

_LISTS = (list, tuple, np.ndarray)
_BASKETS = (*_LISTS, set, frozenset)


def read_histories(source: Any, purpose: str, **options: Any) -> Histories:
    """The histories in `source`, for a `purpose` that errors name. The options are `read`'s."""
    require_working_polars()
    if isinstance(source, Histories):
        return source
    paths = None if is_database(source) else files_in(source)
    if paths and is_spmf(File(paths[0], hold=0).head):
        if len(paths) > 1:
            raise BasketryError(
                f"{purpose} takes one SPMF file, and these are {len(paths):,}. Each line is a "
                "customer, so put their lines into one file if they number their items alike."
            )
        source, paths = paths[0], None
    if is_file(source) and not is_database(source) and paths is None:
        source = File(source)  # once, since a stream cannot be read twice
        if is_spmf(source.head):
            file = parse_spmf(source.read("SPMF's format"), source.name)
            histories = _with_item_options(_of_spmf(file, source.name), options)
            return replace(histories, source=Origin(source.name, options, len(histories)).settings)
    source = list(source) if isinstance(source, Iterator) and not is_database(source) else source
    lists = list(source.values()) if isinstance(source, Mapping) else source
    if isinstance(lists, list | tuple) and all(isinstance(each, _LISTS) for each in lists):
        if isinstance(next(chain.from_iterable(lists), ()), _BASKETS):
            return _of_lists(lists, list(source) if isinstance(source, Mapping) else None)
        if not isinstance(source, Mapping) and not options:
            raise BasketryError(
                f"{purpose} must know whose each basket is, and their order. Give a list of "
                'baskets for each customer, such as [[["tea"], ["jam", "tea"]], [["tea"]]]; or '
                "read a table with `customer=` and `time=`."
            )
    return Histories.of(read_steps(source, **options), purpose)


def _of_spmf(file: SpmfFile, name: str) -> Histories:
    sizes = np.diff(file.offsets)
    if len(sizes) > 1 and sizes.max() == 1:
        raise BasketryError(
            f"No line of {name} has two steps, so it holds baskets and not sequences. Put -1 after "
            "each step; or read a table with `customer=` and `time=`."
        )
    if file.times is None:
        return Histories.from_steps(file.offsets, file.steps, file.recoding)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    every_step = np.arange(len(owners))
    return Histories.in_order(
        Sets(*file.steps), every_step, owners, file.times, len(sizes), file.recoding
    )


def _with_item_options(histories: Histories, options: Mapping[str, Any]) -> Histories:
    if not options:
        return histories
    if unsuited := [name for name in options if not DECLARED[name].on_items]:
        raise BasketryError(f"An SPMF file has no columns or cells. Leave out `{unsuited[0]}=`.")
    named = read(Baskets(histories.steps, histories.vocabulary), **options)
    recoding = Recoding.unchanged(named.vocabulary)
    renamed = Histories.from_steps(histories.offsets, named.sets.rows, recoding)
    return replace(renamed, times=histories.times)


def _of_lists(lists: Any, ids: list[Any] | None) -> Histories:
    offsets = offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))
    rows, labels = intern_baskets(list(chain.from_iterable(lists)))
    customers = None if ids is None else pl.Series([*map(spelling, ids)], dtype=pl.String)
    return replace(Histories.from_steps(offsets, rows, Recoding.of(labels)), customers=customers)
