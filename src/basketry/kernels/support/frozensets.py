"""Make frozensets of labels through CPython's stable interface, as `objects` reads lists."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Int64s, Rows
from basketry.kernels.support.jit import gil_kernel
from basketry.runtime.threads import spans

_address = types.intp
_new_frozenset = types.ExternalFunction("PyFrozenSet_New", _address(_address))
_add = types.ExternalFunction("PySet_Add", types.intc(_address, _address))
_untrack = types.ExternalFunction("PyObject_GC_UnTrack", types.void(_address))
_put_in_list = types.ExternalFunction("PyList_SetItem", types.intc(_address, _address, _address))
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())

_SETS_PER_CALL = 1 << 16  # Ctrl-C is seen between calls


def make_frozensets(rows: Rows, order: Int64s, labels: list[Any]) -> NDArray[np.object_]:
    """The rows at `order`, each as a frozenset of the `labels` at its codes."""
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
            _clear_error()
            return False
        _put_in_list(target, index, made)  # which now owns it
        row = order[index]
        for code in rows.codes[rows.offsets[row] : rows.offsets[row + 1]]:
            if _add(made, labels[code]):
                _clear_error()
                return False
        # The collector would visit every set at each full collection, and for nothing: it cannot
        # free a cycle that passes through the NumPy array that holds them.
        _untrack(made)
    return True
