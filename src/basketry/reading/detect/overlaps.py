"""One basket number in several files: a basket that goes on, a copy of it, or another basket."""

from typing import Any

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.kernels.support.arrays import Bools, Int32s
from basketry.output.display import counted
from basketry.reading.detect.plan import Plan
from basketry.reading.detect.questions import Choice, question
from basketry.reading.detect.roles import columns_like
from basketry.reading.options import ReadOptions, log

_CLOCK_TIME = r"[T ](?:0?[1-9]|[12]\d):|[T ]0?0:(?:[1-5]|0[1-9])|^\d{9}"


def repeated_lines(
    baskets: Int32s,
    kept: Bools,
    files: Column,
    columns: dict[int, Column],
    plan: Plan,
    options: ReadOptions,
) -> Bools | None:
    """The rows that a later file has again. If the numbers may restart, this asks."""
    key = [columns[position].name for position in plan.basket]
    if len(key) == 1 and columns_like("customer", key):
        return None
    clues: dict[str, Column] = {
        role: columns[plan.details[role]] for role in ("customer", "time") if role in plan.details
    }
    items = {"item": columns[plan.items[0]]} if plan.layout == "long" else {}
    lines = _shared_lines(baskets, kept, {"file": files, **clues, **items})
    if lines.is_empty():
        return None
    fact = _described(lines, files, [columns[position] for position in plan.basket])
    apart = Choice({"basket": [files.name, *key]}, "if each file numbers its own baskets")
    together: dict[str, Any] = {"basket": key if key[1:] else key[0]}
    agreements = {role: found for role in clues if (found := _agreement(lines, role)) is not None}
    if differing := [role for role, share in agreements.items() if share < 0.9]:
        anyway = Choice(together | dict.fromkeys(differing, ""), "if it is one basket all the same")
        raise question(f"{fact} Their {differing[0]}s differ.", [apart, anyway])
    is_certain = any(_tells_apart(lines, role, clues[role]) for role in agreements)
    if agreements and items and (rows := _earlier_copies(lines, 0.5 if is_certain else 0.8)):
        log.warning(f"{fact} The files overlap, so the later one's lines were taken.")
        repeated = np.zeros(len(kept), bool)
        repeated[rows] = True
        return repeated
    # Files that were cut from one table share at most the basket at each cut.
    spans = lines.group_by("basket").agg(gaps=pl.max("row") - pl.min("row") + 1 - pl.len())
    is_cut = spans["gaps"].max() == 0 and 2 * len(spans) < baskets.max()
    if not (is_certain or is_cut or options.basket is not None):
        raise question(fact, [apart, Choice(together, "if a number is one basket in all files")])
    fix = f"If they differ, give `basket={apart.options['basket']!r}`."
    (log.info if is_certain or is_cut else log.warning)(f"{fact} It was read as one basket. {fix}")
    return None


def _shared_lines(baskets: Int32s, kept: Bools, columns: dict[str, Column]) -> pl.DataFrame:
    """The rows of the baskets that are in several files, with their codes in `columns`."""
    files = columns["file"].codes
    first_file = np.full(int(baskets.max(initial=-1)) + 2, -1, files.dtype)
    first_file[baskets[::-1]] = files[::-1]
    is_shared = np.zeros(len(first_file), bool)
    is_shared[baskets[kept & (first_file[baskets] != files)]] = True
    rows = np.flatnonzero(is_shared[baskets] & kept)
    codes = {name: column.codes[rows] for name, column in columns.items()}
    lines = pl.DataFrame({"row": rows, "basket": baskets[rows], **codes})
    return lines.filter(pl.n_unique("file").over("basket") > 1)


def _described(lines: pl.DataFrame, files: Column, key: list[Column]) -> str:
    first = lines.filter(basket=lines["basket"][0])
    number = " ".join(column.texts[int(column.codes[first["row"][0]])] for column in key)
    one, other, *_ = files.values.gather(first["file"].unique(maintain_order=True))
    others = lines["basket"].n_unique() - 1
    more = f" So it is for {counted(others, 'other number')}." if others else ""
    return f"More than one file has the basket number {number}: {one} and {other}.{more}"


def _agreement(lines: pl.DataFrame, role: str) -> float | None:
    """The share of the baskets on whose customer or time the files agree, if they have one."""
    known = lines.filter(pl.col(role) >= 0)
    parts = known.group_by("basket", "file").agg(pl.first(role), values=pl.n_unique(role))
    baskets = parts.group_by("basket").agg(pl.len(), values=pl.n_unique(role))
    compared = baskets.filter(pl.col("len") > 1)["values"]
    if len(compared) == 0 or 4 * (parts["values"] > 1).sum() > len(parts):
        return None  # as where each line has a time of its own
    return int((compared == 1).sum()) / len(compared)


def _tells_apart(lines: pl.DataFrame, role: str, column: Column) -> bool:
    """Two shops agree on the day, or on "Walk-in", but not on the minute or on many customers."""
    if role == "time":
        return bool(column.texts.gather(lines[role].unique()).str.contains(_CLOCK_TIME).any())
    return lines[role].n_unique() > max(2, lines["basket"].n_unique() // 10)


def _earlier_copies(lines: pl.DataFrame, least_share: float) -> list[int]:
    """If later files mostly repeat the items of earlier ones: the rows that they replace."""
    is_repeat = pl.col("file") > pl.min("file").over("basket", "item")
    later = lines.with_columns(is_repeat=is_repeat).filter(
        pl.col("file") > pl.min("file").over("basket")
    )
    if later["is_repeat"].sum() < least_share * len(later):
        return []
    is_replaced = is_repeat.any().over("basket") & (pl.col("file") < pl.max("file").over("basket"))
    return lines.filter(is_replaced)["row"].to_list()
