"""Lines of (basket, item), which every source comes down to, and how they become Baskets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.core.basket_columns import BasketColumns
from basketry.core.baskets import Baskets, check_limit
from basketry.core.origin import Origin
from basketry.core.recoding import Recoding
from basketry.kernels.support.arrays import Int32s, Rows
from basketry.kernels.support.gathering import tally


@dataclass
class Lines:
    """A row of item codes for each basket, repeats included. The rest is as in `Baskets`."""

    rows: Rows
    recoding: Recoding
    origin: Origin | None
    #: Per code of `rows`.
    values: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    context: BasketColumns = field(default_factory=BasketColumns)
    #: The "returns", and what was "seen" but not liked, with the same `recoding`.
    apart: "Mapping[str, Lines]" = field(default_factory=dict)

    def to_baskets(self, recoding: Recoding) -> Baskets:
        """The baskets, after a further `recoding` that names items or leaves them out."""
        check_limit(len(self.rows.offsets) - 1, "baskets")
        check_limit(len(self.rows.codes), "lines")
        apart = {
            name: each.to_baskets(recoding).without_empty() for name, each in self.apart.items()
        }
        baskets = Baskets.from_lines(
            self.rows, recoding, self.values, context=self.context, **apart
        )
        origin = self.origin
        if origin and origin.has_line_per_item:
            excluded = int(tally(self.rows.codes, len(recoding.codes))[recoding.codes < 0].sum())
            repeats = len(self.rows.codes) - excluded - len(baskets.sets.codes)
            origin = origin.leaving_out(
                {"excluded": excluded, "merged with a line of the same basket and item": repeats}
            )
        return replace(baskets, origin=origin)


def in_use(recoding: Recoding, codes: Int32s) -> Recoding:
    """The recoding with only the items that `codes` lead to."""
    used = np.zeros(len(recoding.vocabulary) + 1, bool)
    used[recoding.codes[tally(codes, len(recoding.codes)) > 0]] = True
    return recoding.keeping(used[:-1])
