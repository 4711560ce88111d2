"""Customers who are none, and basket numbers that another customer or day uses again."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.names import fold
from basketry.kernels.support.arrays import Rows
from basketry.reading.detect.plan import Plan
from basketry.reading.detect.questions import Choice, question
from basketry.reading.detect.roles import columns_like
from basketry.reading.options import log
from basketry.reading.table import Table

_GUESTS = ("0", "0.0", "-1", "guest", "anonymous")
_TIMES_THE_NEXT = 5


def known_customers(column: Column, baskets: Rows) -> Column:
    """Without "NULL" and the like, and without a 0 that web shops give to all their guests."""
    if column.values.dtype == pl.String and column.values.str.contains(r"^\d+\.0$").all():
        # pandas writes ids so when one is missing
        column = replace(column, values=column.values.str.strip_suffix(".0"))
    texts = column.known_texts
    is_unknown = texts.is_null().to_numpy(writable=True)
    if len(guests := texts.str.to_lowercase().is_in(_GUESTS).arg_true()):
        first_rows = baskets.codes[baskets.offsets[:-1]]
        counts = (
            np.bincount(column.codes[first_rows] % len(texts), minlength=len(texts)) * ~is_unknown
        )
        others = np.delete(counts, guests)
        most = max(_TIMES_THE_NEXT * others.max(), len(first_rows) // 5)
        has_a_crowd = np.count_nonzero(others) >= _TIMES_THE_NEXT
        for guest in (each for each in guests if has_a_crowd and counts[each] > most):
            log.info(
                f"Customer {texts[guest]!r} has {counts[guest]:,} baskets, so it stands for guests."
            )
            is_unknown[guest] = True
    if not is_unknown[:-1].any():
        return column
    codes = np.where(is_unknown, -1, np.arange(len(texts))).astype(column.codes.dtype)
    return replace(column, codes=codes[column.codes])


def require_own_numbers(customers: Column, key: str, baskets: Rows, others: int) -> None:
    """`others` counts the lines that name another customer than their basket's first."""
    if 2 * others > np.count_nonzero((customers.codes >= 0)[baskets.codes]):
        raise question(
            f"One {key!r} has the lines of several customers.",
            [
                Choice({"basket": [customers.name, key]}, "if each customer numbers their own"),
                Choice({"basket": key}, "if they share baskets"),
            ],
        )


def require_one_day(table: Table, plan: Plan, share_on_other_days: float) -> None:
    """Receipts are numbered afresh in each shop or year. A cart or a person may go on for days."""
    key, time = table.names[plan.basket[0]], table.names[plan.details["time"]]
    may_go_on = columns_like("customer", [key]) or re.search("cart|session|visit", fold(key))
    if share_on_other_days > 1 / 3 and len(plan.basket) == 1 and not may_go_on:
        raise question(
            f"One {key!r} has lines of several days.",
            [
                Choice({"basket": [key, time]}, "if a number is used again on a later day"),
                Choice({"basket": key}, "if a basket may take days"),
            ],
        )
