"""Take one collection of items from a caller, and refuse flags or ratings that look like one."""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from basketry.core.vocabulary import Vocabulary, as_list
from basketry.errors import BasketryError

_AMOUNTS = re.compile(r"(^|[_ ])(rating|score|count|quantity|qty|weight)s?$", re.IGNORECASE)
_ITEMS = re.compile(r"item|product|movie|film|sku|id$", re.IGNORECASE)


def item_list(items: Any, vocabulary: Vocabulary, option: str) -> list[Any]:
    """`items` as a list. An error calls them by the name of their `option`."""

    def refusal(kind: str, fix: str) -> BasketryError:
        return BasketryError(f"`{option}` takes a list of items, not {kind}. {fix}.")

    if isinstance(items, Mapping):
        raise refusal(
            "a dict", "Give the keys that count: [i for i, r in ratings.items() if r >= 4]"
        )
    if hasattr(items, "nnz"):
        raise refusal("a sparse row", "Give the columns that it holds: row.nonzero()[-1]")
    if len(getattr(items, "shape", ())) > 1:
        raise refusal(
            "a table", "Give one column of items, or for many baskets use recommend_many()"
        )
    values = as_list(items.tolist() if hasattr(items, "tolist") else items)
    is_series = hasattr(items, "iloc")
    numbers = items.dropna().tolist() if is_series else values
    if not values or not all(issubclass(kind, Real | np.bool_) for kind in set(map(type, numbers))):
        return values
    is_amounts = _AMOUNTS.search(str(getattr(items, "name", "")))
    if (
        is_amounts
        or _is_matrix_row(values, numbers, vocabulary)
        or (is_series and _is_by_item(items, vocabulary))
    ):
        held = "row.index[row > 0]" if is_series else "numpy.flatnonzero(row)"
        fix = f"Give the items that it marks: {held}. If its values are the items, give set(row)"
        raise refusal("a flag or a rating for each item", fix)
    return values


def _is_matrix_row(values: list[Any], numbers: list[Any], vocabulary: Vocabulary) -> bool:
    """Whether the values are flags, or span the items with only ones or mostly gaps."""
    if isinstance(values[0], bool | np.bool_):
        return not isinstance(vocabulary.labels[0], bool)
    marked = [number for number in numbers if number == number and number != 0]
    gaps = len(values) - len(marked)
    is_flags, is_sparse = set(marked) <= {1}, gaps > 1 and gaps >= len(marked)
    return len(values) >= max(len(vocabulary), 3) and (is_flags or is_sparse)


def _is_by_item(series: Any, vocabulary: Vocabulary) -> bool:
    """Whether a pandas Series of numbers has the items in its index, as ratings do."""
    index, name = series.index, series.name
    if _ITEMS.search(str(name)):
        return False
    may_number_rows = index.name is None and index.dtype.kind in "iu"
    if may_number_rows and (isinstance(name, str) or sorted(index) == list(range(len(index)))):
        return False
    return index.is_unique and any(vocabulary.find(label) is not None for label in index)
