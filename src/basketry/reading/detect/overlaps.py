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


def repeated_lines(
    baskets: Int32s,
    kept: Bools,
    files: Column,
    columns: dict[int, Column],
    plan: Plan,
    options: ReadOptions,
) -> Bools | None:
    """The rows that only repeat an earlier file's. If the numbers may restart, this asks."""
    first_file = np.full(int(baskets.max(initial=-1)) + 2, -1, files.codes.dtype)
    first_file[baskets[::-1]] = files.codes[::-1]
    is_shared = np.zeros(len(first_file), bool)
    is_shared[baskets[kept & (first_file[baskets] != files.codes)]] = True
    key = [columns[position].name for position in plan.basket]
    if not is_shared.any() or (len(key) == 1 and columns_like("customer", key)):
        return None
    rows = np.flatnonzero(is_shared[baskets] & kept)
    cells: dict[str, Any] = {"row": rows, "basket": baskets[rows], "file": files.codes[rows]}
    clues = [role for role in ("customer", "time") if role in plan.details]
    cells |= {role: columns[plan.details[role]].codes[rows] for role in clues}
    cells |= {"item": columns[plan.items[0]].codes[rows]} if plan.layout == "long" else {}
    lines = pl.DataFrame(cells)
    shared = (
        lines.group_by("basket")
        .agg(files=pl.n_unique("file"), spread=pl.max("row") - pl.min("row") + 1 - pl.len())
        .filter(pl.col("files") > 1)
    )
    if shared.is_empty():
        return None
    verdicts = [verdict for role in clues if (verdict := _is_one_basket(lines, role)) is not None]
    row = int(lines.filter(basket=shared["basket"].min())["row"][0])
    number = " ".join(str(columns[p].texts[int(columns[p].codes[row])]) for p in plan.basket)
    where = files.values.gather(
        lines.filter(basket=baskets[row])["file"].unique(maintain_order=True)
    )
    fact = (
        f"More than one file has the basket number {number}: {where[0]} and {where[1]}"
        + f". So it is for {counted(len(shared) - 1, 'other number')}" * (len(shared) > 1)
        + "."
    )
    apart = Choice({"basket": [files.name, *key]}, "if each file numbers its own baskets")
    if verdicts and not all(verdicts):
        unknown = dict.fromkeys(clues, "")
        together = Choice(
            {"basket": key if key[1:] else key[0]} | unknown,
            "if a number is one basket all the same",
        )
        raise question(
            f"{fact} Their {' or '.join(f'{each}s' for each in clues)} differ.", [apart, together]
        )
    if verdicts:
        return _copies(lines, len(kept), fact)
    # Files that were cut from one table share at most the basket at each cut.
    is_cut = shared["spread"].max() == 0 and 2 * len(shared) < len(first_file) - 2
    if is_cut or options.basket is not None:
        say = log.info if is_cut else log.warning
        fix = f"If they differ, give `basket={apart.options['basket']!r}`."
        say(f"{fact} A number was read as one basket. {fix}")
        return None
    together = Choice(
        {"basket": key if key[1:] else key[0]}, "if a number is one basket in all files"
    )
    raise question(fact, [apart, together])


def _is_one_basket(lines: pl.DataFrame, role: str) -> bool | None:
    """Whether the files agree on this detail of the baskets that they share, if it can tell."""
    parts = (
        lines.filter(pl.col(role) >= 0)
        .group_by("basket", "file")
        .agg(pl.first(role), values=pl.n_unique(role))
    )
    baskets = (
        parts.group_by("basket").agg(pl.len(), values=pl.n_unique(role)).filter(pl.col("len") > 1)
    )
    if baskets.is_empty() or 4 * (parts["values"] > 1).sum() > len(parts):
        return None  # as where each line has a time of its own
    return 10 * int((baskets["values"] > 1).sum()) <= len(baskets)


def _copies(lines: pl.DataFrame, row_count: int, fact: str) -> Bools | None:
    """Exports of periods that overlap have some baskets twice, with the same items."""
    if "item" in lines.columns:
        parts = lines.group_by("basket", "file", maintain_order=True).agg(
            "row", pl.col("item").sort()
        )
        copies = parts.filter(~pl.struct("basket", "item").is_first_distinct())
        if 2 * len(copies) > len(parts) - parts["basket"].n_unique():
            log.warning(
                f"{fact} Left out {counted(len(copies), 'basket')} that an earlier file has too."
            )
            repeated = np.zeros(row_count, bool)
            repeated[copies["row"].explode().to_numpy()] = True
            return repeated
    log.info(f"{fact} Their customers or times agree, so each is one basket.")
    return None
