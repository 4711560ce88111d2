"""mlxtend's `association_rules`."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from basketry.core.sets import Sets
from basketry.errors import require_choice
from basketry.kernels.itemsets.counting import count_sets
from basketry.kernels.support.arrays import Floats, Int64s
from basketry.mlxtend.cells import OneHot, read_cells
from basketry.mlxtend.errors import NotFoundError, WrongTypeError, require_frame, require_number
from basketry.mlxtend.metrics import METRICS, RuleCounts, counts_of, implied_bounds
from basketry.mlxtend.missing import count_rows
from basketry.mlxtend.splitting import split_closed, split_open
from basketry.mlxtend.table import ItemsetTable, read_table
from basketry.runtime.threads import parallel_map, spans

_ALL_METRICS = list(METRICS)
_RULES_PER_TASK = 1 << 15  # so that a measure's intermediate arrays stay in the cache


def association_rules(
    df: pd.DataFrame,
    num_itemsets: int | None = 1,
    df_orig: pd.DataFrame | None = None,
    null_values: bool = False,
    metric: str = "confidence",
    min_threshold: float = 0.8,
    support_only: bool = False,
    return_metrics: Sequence[str] = _ALL_METRICS,
) -> pd.DataFrame:
    """The rules of some itemsets whose `metric` is at least `min_threshold`.

    Args:
        df: A frame with the columns `support` and `itemsets`, and every subset of each itemset.
        num_itemsets: The number of rows that were mined. Only `null_values` asks for it.
        df_orig: The one-hot frame that was mined. Only `null_values` needs it.
        null_values: Leave out of each measure the rows in which its cells are missing.
        metric: The column to filter by: any of the default `return_metrics`.
        min_threshold: The least value of that column, inclusive.
        support_only: Filter by support and leave the other columns NaN. No subsets are needed.
        return_metrics: The columns to give after `antecedents` and `consequents`.
    """
    if null_values and (df_orig is None or num_itemsets == 1):
        raise WrongTypeError(
            "`null_values=True` needs the one-hot frame as `df_orig=`, and its number of rows as "
            "`num_itemsets=`."
        )
    cells = None
    if df_orig is not None:
        require_frame(df_orig, "df_orig")
        cells = read_cells(df_orig, null_values)
    table, names = read_table(df), list(return_metrics)
    threshold = _as_float(min_threshold)
    if support_only:
        return _with_support_only(table, threshold, names)
    if isinstance(num_itemsets, str):
        raise WrongTypeError(
            "The second argument is `num_itemsets`, a number. Give the metric by name: "
            f"`metric={num_itemsets!r}`."
        )
    require_choice("metric", metric, METRICS)
    if unknown := [name for name in names if name not in METRICS]:
        raise NotFoundError(f"`return_metrics=` takes {', '.join(METRICS)}; got {unknown[0]!r}.")
    if null_values and cells:
        rules = _from_cells(table, cells, df_orig)
    else:
        rules = _from_supports(table, *implied_bounds(metric, threshold))
    scores = _measure(rules, np.arange(len(rules.antecedents)), [metric])[metric]
    kept = (scores >= threshold).nonzero()[0]
    sides = rules.antecedents[kept], rules.consequents[kept]
    return _frame(rules.frozensets, sides, _measure(rules, kept, names))


def _as_float(threshold: Any) -> float:
    require_number(threshold, "min_threshold")
    # By way of text, so that a 32-bit 0.8 is not taken to be above 0.8.
    return float(str(threshold) if isinstance(threshold, np.floating) else threshold)


class _Rules(NamedTuple):
    """Rules as positions in `frozensets`, and a way to get the evidence for some of them."""

    frozensets: NDArray[np.object_]
    antecedents: Int64s
    consequents: Int64s
    evidence: Callable[[Int64s], RuleCounts]


def _from_supports(table: ItemsetTable, least_confidence: float, least_lift: float) -> _Rules:
    left, right, both = split_closed(table, least_confidence, least_lift)
    amounts, total = table.as_counts

    def evidence(chosen: Int64s) -> RuleCounts:
        counts = counts_of(both[chosen], amounts[left[chosen]], amounts[right[chosen]], total)
        return RuleCounts(counts, counts, counts)

    return _Rules(table.frozensets, left, right, evidence)


def _from_cells(table: ItemsetTable, cells: OneHot, frame: pd.DataFrame) -> _Rules:
    """Count afresh: with missing cells, the subsets of a frequent itemset need not be frequent."""
    table, whole, left, right = split_open(table, table.numbered.counts)
    sets, counts, known = _locate(table, cells, frame)
    left_counts = count_rows(cells, having=sets.take(left), knowing=sets.take(right))
    right_counts = count_rows(cells, having=sets.take(right), knowing=sets.take(left))
    supports = counts / np.maximum(known, 1)

    def evidence(chosen: Int64s) -> RuleCounts:
        rule, antecedent, consequent = whole[chosen], left[chosen], right[chosen]
        both, confident = counts[rule], left_counts[chosen]
        return RuleCounts(
            counts_of(supports[rule], supports[antecedent], supports[consequent], 1.0),
            counts_of(both, confident, counts[consequent], known[consequent]),
            counts_of(both, confident, right_counts[chosen], known[rule]),
            known[rule] / len(frame),
        )

    return _Rules(table.frozensets, left, right, evidence)


def _locate(table: ItemsetTable, cells: OneHot, frame: pd.DataFrame) -> tuple[Sets, Int64s, Int64s]:
    """The itemsets as columns of `frame`, with the rows that hold each and in which it is known.

    Where items could be either labels or positions, the supports in the table decide.
    """
    readings = []
    for names in (frame.columns.tolist(), range(cells.width)):
        column_of = {name: column for column, name in enumerate(names)}
        if all(label in column_of for label in table.labels):
            columns = np.array([column_of[label] for label in table.labels], np.int32)
            sets = Sets(table.sets.offsets, columns[table.sets.codes])
            counts = count_sets(cells.present.rows, cells.width, sets.rows)
            known = count_rows(cells, knowing=sets)
            misfit = np.nansum(np.abs(counts / np.maximum(known, 1) - table.supports))
            readings.append((misfit, (sets, counts, known)))
    if not readings:
        absent = next(label for label in table.labels if label not in frame.columns)
        raise NotFoundError(f"`df_orig=` has no column {absent!r}. Give the frame that was mined.")
    return min(readings, key=lambda reading: reading[0])[1]


def _measure(rules: _Rules, chosen: Int64s, names: list[str]) -> dict[str, Floats]:
    columns = {name: np.empty(len(chosen)) for name in names}

    def measure_span(span: tuple[int, int]) -> None:
        evidence = rules.evidence(chosen[slice(*span)])
        for name, column in columns.items():
            column[slice(*span)] = METRICS[name](evidence)

    parallel_map(measure_span, spans(len(chosen), _RULES_PER_TASK))
    return columns


def _with_support_only(table: ItemsetTable, threshold: float, names: list[str]) -> pd.DataFrame:
    table, whole, left, right = split_open(table, np.flatnonzero(table.supports >= threshold))
    columns: dict[str, Any] = {name: np.full(len(whole), np.nan) for name in names}
    if len(whole):
        columns["support"] = table.supports[whole]
    return _frame(table.frozensets, (left, right), columns)


def _frame(
    frozensets: NDArray[np.object_], sides: tuple[Int64s, Int64s], measures: dict[str, Floats]
) -> pd.DataFrame:
    columns = {"antecedents": frozensets[sides[0]], "consequents": frozensets[sides[1]], **measures}
    return pd.DataFrame(columns, copy=False) if len(sides[0]) else _no_rules(*columns).copy()


@lru_cache(8)
def _no_rules(*names: str) -> pd.DataFrame:
    """As in mlxtend, every column then holds objects. Copying it is far quicker than making it."""
    return pd.DataFrame(columns=list(names), dtype=object)
