"""mlxtend's four miners. All run the depth-first search, and differ in how they list its result."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from basketry.core.sets import Sets
from basketry.core.thresholds import exact, least_count, size_limit, thread_count
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Floats, Int64s
from basketry.kernels.support.frozensets import make_frozensets
from basketry.mlxtend.cells import read_cells
from basketry.mlxtend.errors import require_frame, require_number
from basketry.mlxtend.missing import mine_known
from basketry.mlxtend.search import search


def apriori(
    df: pd.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    low_memory: bool = False,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """The frequent itemsets of a one-hot frame, by size and then by column.

    Args:
        df: A row for each basket and a column for each item, with True and False or 1 and 0.
        min_support: The least share of the rows that hold an itemset, inclusive.
        use_colnames: Give items as column labels instead of column positions.
        max_len: The most items in an itemset.
        verbose: Print how many itemsets there are of each size.
        low_memory: Has no effect, since no table of candidates is built.
        n_jobs: Above 1, the number of threads that search. Otherwise every core does.

    Returns:
        A frame with the columns `support` and `itemsets`, which holds frozensets.
    """
    threads = n_jobs if n_jobs and n_jobs > 1 else None
    found = _mine(df, min_support, max_len, verbose, threads=threads)
    # mlxtend's supports are objects whenever the cells, taken together, are.
    as_objects = found.sets and _holds_objects(df)
    return _frame(found, _by_size(found.sets), df, use_colnames, object if as_objects else float)


def fpgrowth(
    df: pd.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """The frequent itemsets of a one-hot frame, as `apriori` gives them.

    With `null_values`, cells may be missing, and an itemset's support is its share of the rows in
    which none of its cells is.
    """
    found = _mine(df, min_support, max_len, verbose, null_values=null_values)
    return _frame(found, _by_size(found.sets), df, use_colnames) if found.sets else _no_itemsets()


def fpmax(
    df: pd.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """The frequent itemsets that have no frequent superset. The options are those of `fpgrowth`.

    `max_len` leaves out the longer of these; it does not make their subsets maximal.
    """
    found = _mine(df, min_support, max_len, verbose, "maximal", null_values)
    return _frame(found, _by_size(found.sets), df, use_colnames) if found.sets else _no_itemsets()


def hmine(
    df: pd.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """The itemsets of `apriori` in dictionary order. As in mlxtend, `support` holds objects."""
    found = _mine(df, min_support, max_len, verbose)
    if not found.sets:
        return _no_itemsets()
    return _frame(found, _dictionary_order(found.sets), df, use_colnames, object)


class _Found(NamedTuple):
    sets: Sets
    supports: Floats


def _mine(
    df: pd.DataFrame,
    min_support: Any,
    max_len: Any,
    verbose: int,
    kind: str = "all",
    null_values: bool = False,
    threads: int | None = None,
) -> _Found:
    require_frame(df, "df")
    require_number(min_support, "min_support")
    if not 0 < min_support <= 1:
        raise BasketryError(
            "`min_support=` is a share of the rows, above 0 and at most 1, such as 0.05 for 5%; "
            f"got {min_support}. For a number of rows, divide it by len(df)."
        )
    require_number(max_len or 0, "max_len")
    max_size = size_limit(None if max_len in (0, math.inf) else max_len, "max_len")
    support, threads = exact(1 * min_support, "min_support"), thread_count(threads)
    cells = read_cells(df, null_values)
    if len(cells.missing.codes):
        sets, supports = mine_known(cells, support, max_size, kind, threads)
    else:
        least = least_count(support, None, len(df))
        rows, counts = search(cells.present, cells.width, least, max_size, kind, threads)
        sets, supports = Sets(*rows), counts / len(df)
    if verbose:
        for size, count in zip(*np.unique(sets.sizes, return_counts=True), strict=True):
            print(f"Itemsets of size {size}: {count:,}")
    return _Found(sets, supports)


def _holds_objects(df: pd.DataFrame) -> bool:
    """Whether the cells are nullable, objects, or a mix of flags and numbers."""
    dtypes = df.dtypes.tolist()
    if all(isinstance(dtype, pd.SparseDtype) for dtype in dtypes):
        return False
    kinds = {dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in dtypes}
    return "O" in kinds or {"b"} < kinds


def _dictionary_order(sets: Sets) -> Int64s:
    """A radix sort, from the last place to the first. A set joins in at its own last place."""
    sizes, order = sets.sizes, np.empty(0, np.int64)
    codes = _narrow(sets.codes)
    for place in reversed(range(sizes.max(initial=0))):
        order = np.concatenate([(sizes == place + 1).nonzero()[0], order])
        order = order[codes[sets.offsets[order] + place].argsort(kind="stable")]
    return order


def _by_size(sets: Sets) -> Int64s:
    order = _dictionary_order(sets)
    return order[_narrow(sets.sizes)[order].argsort(kind="stable")]


def _narrow(values: NDArray[Any]) -> NDArray[Any]:
    """The values in the smallest type, since NumPy sorts up to 16 bits in linear time."""
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def _frame(
    found: _Found, order: Int64s, df: pd.DataFrame, use_colnames: bool, dtype: type = float
) -> pd.DataFrame:
    if use_colnames and not df.columns.is_unique:
        _refuse_shared_label(df.columns[np.unique(found.sets.codes)])
    labels = df.columns.tolist() if use_colnames else list(range(df.shape[1]))
    itemsets = make_frozensets(found.sets.rows, order, labels)
    supports: NDArray[Any] = found.supports[order].astype(dtype, copy=False)
    return pd.DataFrame({"support": supports, "itemsets": itemsets}, copy=False)


def _refuse_shared_label(labels: pd.Index) -> None:
    if not labels.is_unique:
        raise BasketryError(
            f"Two frequent columns are called {labels[labels.duplicated()][0]!r}, so their "
            "itemsets could not be told apart. Rename one, or merge them with "
            "df.T.groupby(level=0).any().T."
        )


def _no_itemsets() -> pd.DataFrame:
    """What all but `apriori` give in mlxtend, where both columns are then floats."""
    return pd.DataFrame({"support": [], "itemsets": []})
