"""Make frozensets of labels through CPython's stable interface, as `objects` reads lists."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Int64s, Rows
from basketry.kernels.support.jit import gil_kernel
from basketry.kernels.support.objects import ADDRESS, clear_error, kernels_can_use_objects
from basketry.runtime.threads import spans

_new_frozenset = types.ExternalFunction("PyFrozenSet_New", ADDRESS(ADDRESS))
_add = types.ExternalFunction("PySet_Add", types.intc(ADDRESS, ADDRESS))
_untrack = types.ExternalFunction("PyObject_GC_UnTrack", types.void(ADDRESS))
_put_in_list = types.ExternalFunction("PyList_SetItem", types.intc(ADDRESS, ADDRESS, ADDRESS))

_SETS_PER_CALL = 1 << 16  # Ctrl-C is seen between calls


def make_frozensets(rows: Rows, order: Int64s, labels: list[Any]) -> NDArray[np.object_]:
    """The rows at `order`, each as a frozenset of the `labels` at its codes."""
    if not kernels_can_use_objects():
        runs = (rows.codes[rows.offsets[row] : rows.offsets[row + 1]].tolist() for row in order)
        return np.fromiter((frozenset(labels[code] for code in run) for run in runs), object)
    frozenset(labels)  # an unhashable label raises here, where the kernel could not say so
    addresses = np.fromiter(map(id, labels), np.int64, len(labels))
    made = np.empty(len(order), object)
    for start, stop in spans(len(order), _SETS_PER_CALL):
        part: list[Any] = [None] * (stop - start)
        if not _fill(rows, order[start:stop], addresses, id(part)):
            raise MemoryError("There is no room for another frozenset.")
        made[start:stop] = np.fromiter(part, object, len(part))
    return made


@gil_kernel
def _fill(rows: Rows, order: Int64s, labels: Int64s, target: int) -> bool:
    for index in range(len(order)):
        made = _new_frozenset(0)
        if made == 0:
            clear_error()
            return False
        _put_in_list(target, index, made)  # which now owns it
        row = order[index]
        for code in rows.codes[rows.offsets[row] : rows.offsets[row + 1]]:
            if _add(made, labels[code]):
                clear_error()
                return False
        # The collector would visit every set at each full collection, and for nothing: it cannot
        # free a cycle that passes through the NumPy array that holds them.
        _untrack(made)
    return True
