"""Check the cells of a one-hot frame, and list those that are true and those that are missing."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from basketry.core.sets import Sets
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools
from basketry.mlxtend.errors import WrongTypeError
from basketry.reading.sources.flags import scan_flags

_NOWHERE = np.empty(0, np.int64)

#: Where some cells are true, and where they are missing.
Places = tuple[NDArray[Any], NDArray[Any]]


class OneHot(NamedTuple):
    """For each row of a frame, the positions of its true and of its missing cells."""

    present: Sets
    missing: Sets
    width: int


def read_cells(frame: pd.DataFrame, allow_missing: bool) -> OneHot:
    present, missing = scan_flags(frame, _places)
    if len(missing.codes) and not allow_missing:
        # mlxtend raises ValueError for NaN and TypeError for pd.NA. This is both.
        raise WrongTypeError(
            f"The column {frame.columns[missing.codes[0]]!r} has missing cells. If they mean "
            "absent, use df.fillna(False); if unknown, give `null_values=True` to fpgrowth, "
            "fpmax and association_rules."
        )
    return OneHot(present, missing, frame.shape[1])


def _places(values: NDArray[Any]) -> Places:
    if values.dtype == bool:
        return values.nonzero()[0], _NOWHERE
    if values.dtype.kind not in "iuf":
        values = np.where(pd.isna(values), np.nan, values.astype(object))
    filled = np.flatnonzero(values != 0)
    values = values[filled]
    missing: Bools = values != values
    wrong = values[(values != 1) & ~missing]
    if len(wrong):
        raise BasketryError(
            f"Each cell must be True, False, 1 or 0; found {wrong[:1].tolist()[0]!r}. For "
            "quantities, use df > 0; for lists of items, use TransactionEncoder."
        )
    return filled[~missing], filled[missing]
