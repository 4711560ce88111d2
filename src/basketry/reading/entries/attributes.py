"""Tables of records, in which each cell becomes the item column=value."""

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.formats import CellFormats
from basketry.core.cells.numbers import unreadable
from basketry.core.vocabulary import clean_text
from basketry.kernels.support.arrays import Bools
from basketry.output.display import counted
from basketry.reading.entries.rows import Entries, of_column
from basketry.reading.options import log

_DEFAULT_BINS = 4
_MOST_UNCUT = 10  # unless `bins` is given, so few values are a scale or codes, as ratings are


def of_attribute(
    column: Column, formats: CellFormats, bins: int | None, rows: Bools | None
) -> Entries:
    """The item column=value for each cell, with numbers cut into ranges."""
    values = _ranges(column, formats, bins, rows) or column.texts.to_list()
    name = clean_text(column.name)
    return of_column(column)._replace(labels=[value and f"{name}={value}" for value in values])


def _ranges(
    column: Column, formats: CellFormats, bins: int | None, rows: Bools | None
) -> list[str | None]:
    """For each value its quantile range, such as 18..25; nothing if the column is not to be cut."""
    if bins == 0 or len(column.values) - 1 <= (bins or _MOST_UNCUT):
        return []
    if column.values.dtype.is_temporal() or column.texts.str.contains(r"^0\d").any():
        return []  # a leading zero marks a code
    parsed = formats.numbers(column)
    numbers = parsed.cast(pl.Float64).to_numpy()
    used = numbers[column.codes if rows is None else column.codes[rows]]
    used = np.sort(used[~np.isnan(used)])
    if len(used) == 0 or unreadable(column, parsed).any():
        return []
    bins = min(bins or _DEFAULT_BINS, len(used))
    tops = np.unique(used[-(-np.arange(1, bins + 1) * len(used) // bins) - 1])
    bottoms = used[np.append(0, np.searchsorted(used, tops[:-1], "right"))]
    names = [
        "..".join(dict.fromkeys(f"{end:.15g}" for end in ends))
        for ends in zip(bottoms, tops, strict=True)
    ]
    log.info(f"Cut {column.name!r} into {counted(len(names), 'range')}; `bins=` sets how many.")
    return [
        names[place] if place < len(names) else None for place in np.searchsorted(tops, numbers)
    ]
