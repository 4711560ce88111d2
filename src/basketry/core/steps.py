"""Many sequences of steps, in the two flat arrays of `Sets`."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.core.sets import Sets, collector_paused
from basketry.kernels.support.arrays import Bools, Int32s, Int64s, offsets_of


class Steps(Sets):
    """A code is twice an item's, plus one if the item joins the step of the one before it."""

    @staticmethod
    def joined(offsets: Int64s, steps: Sets) -> "Steps":
        """Sequence `s` has the `steps` from `offsets[s]` up to `offsets[s + 1]`. None is empty."""
        codes = 2 * steps.codes + 1
        codes[steps.offsets[:-1]] -= 1
        return Steps(steps.offsets[offsets], codes)

    def split(self) -> tuple[Int64s, Sets]:
        """The reverse of `joined`."""
        starts_step = self.codes & 1 == 0
        step_offsets = np.append(np.flatnonzero(starts_step), len(self.codes))
        return offsets_of(starts_step)[self.offsets], Sets(step_offsets, self.item_codes)

    @property
    def item_codes(self) -> Int32s:
        return self.codes >> 1

    def count_marked(self, marked: Bools) -> Int64s:
        """An item counts once, however many of the steps have it."""
        items = self.item_codes
        distinct = np.unique((self.owners << 32 | items)[marked[items]])
        return np.bincount(distinct >> 32, minlength=len(self))

    def to_lists(self, labels: Sequence[Any] | NDArray[Any] | None = None) -> list[list[Any]]:
        """Each sequence as a list of steps, which are lists."""
        offsets, steps = self.split()
        flat = steps.to_lists(labels)
        with collector_paused():
            return [flat[start:stop] for start, stop in pairwise(offsets.tolist())]
