"""Number the items in Python lists, several times faster than a Python loop can visit them.

The kernels hold the GIL and call CPython's stable interface, with objects given by address.
Without a GIL another thread could free those objects, so plain Python then does the work.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from typing import Any

import numpy as np
from numba import types

from basketry.kernels.support.arrays import Int64s, Rows, offsets_of
from basketry.kernels.support.intrinsics import word_at
from basketry.kernels.support.jit import COMPILES, gil_kernel
from basketry.runtime.threads import balanced_spans

ADDRESS = types.intp
_size_of = types.ExternalFunction("PyObject_Size", ADDRESS(ADDRESS))
_list_item = types.ExternalFunction("PyList_GetItem", ADDRESS(ADDRESS, ADDRESS))
_tuple_item = types.ExternalFunction("PyTuple_GetItem", ADDRESS(ADDRESS, ADDRESS))
_get_item = types.ExternalFunction("PyObject_GetItem", ADDRESS(ADDRESS, ADDRESS))
_int_value = types.ExternalFunction("PyLong_AsSsize_t", ADDRESS(ADDRESS))
_hold = types.ExternalFunction("Py_IncRef", types.void(ADDRESS))
_release = types.ExternalFunction("Py_DecRef", types.void(ADDRESS))
clear_error = types.ExternalFunction("PyErr_Clear", types.void())

_TYPE_FIELD = object.__basicsize__ - np.dtype(np.intp).itemsize  # the end of an object's header
_ITEMS_PER_CALL = 1 << 21  # Ctrl-C is seen between calls
_MOST_MEMO_BITS = 17


def kernels_can_use_objects() -> bool:
    """Whether kernels are compiled and there is a GIL, which once on is never turned off."""
    return COMPILES and getattr(sys, "_is_gil_enabled", lambda: True)()


def intern(baskets: Iterable[Any]) -> tuple[Rows, list[Any]] | None:
    """The baskets as rows of codes, repeats included, and the distinct items by code.

    Gives None unless every basket is exactly a list or a tuple.
    """
    baskets = list(baskets)  # a private copy keeps each basket alive
    code_of: dict[Any, int] = defaultdict(count().__next__)
    if not kernels_can_use_objects():
        if not set(map(type, baskets)) <= {list, tuple}:
            return None
        baskets = list(map(tuple, baskets))  # so that sizes and codes agree, whatever others do
        codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(baskets)), np.int32)
        return Rows(offsets_of(np.fromiter(map(len, baskets), np.int64)), codes), list(code_of)
    offsets = np.zeros(len(baskets) + 1, np.int64)
    if not _measure(id(baskets), id(list), id(tuple), offsets):
        return None
    rows = Rows(offsets, np.empty(offsets[-1], np.int32))
    memo = np.zeros((1 << min(len(rows.codes).bit_length(), _MOST_MEMO_BITS), 2), np.int64)
    for start, stop in balanced_spans(offsets, _ITEMS_PER_CALL):
        failed = _encode(id(baskets), id(code_of), id(list), id(int), start, stop, rows, memo)
        if failed >= 0:
            set(baskets[failed])  # raises what the kernel met: an item that cannot be hashed
            raise RuntimeError("The baskets changed, or were interrupted, while they were read.")
    return rows, list(code_of)


@gil_kernel
def _measure(baskets: int, list_type: int, tuple_type: int, offsets: Int64s) -> bool:
    for index in range(len(offsets) - 1):
        basket = _list_item(baskets, index)
        basket_type = word_at(basket + _TYPE_FIELD)
        if basket_type != list_type and basket_type != tuple_type:
            return False
        offsets[index + 1] = offsets[index] + _size_of(basket)
    return True


@gil_kernel
def _encode(
    baskets: int,
    code_of: int,
    list_type: int,
    int_type: int,
    start: int,
    stop: int,
    rows: Rows,
    memo: Int64s,
) -> int:
    """Fill in the codes of some baskets. Gives the basket that raised an exception, or -1.

    `memo` spares most lookups in `code_of`. It knows a small int by its value, as an odd key,
    and any other object by its address, which is even.
    """
    for index in range(start, stop):
        basket = _list_item(baskets, index)
        is_list = word_at(basket + _TYPE_FIELD) == list_type
        codes = rows.codes[rows.offsets[index] : rows.offsets[index + 1]]
        for position in range(len(codes)):
            item = _list_item(basket, position) if is_list else _tuple_item(basket, position)
            if item == 0:
                clear_error()
                return index
            key, slot = item, item >> 4
            if word_at(item + _TYPE_FIELD) == int_type:
                value = _int_value(item)
                if 0 <= value < 2**62:
                    key, slot = 2 * value + 1, value
                else:
                    clear_error()  # in case it overflowed
            slot &= len(memo) - 1
            if memo[slot, 0] != key:
                _hold(item)
                code = _get_item(code_of, item)
                _release(item)
                if code == 0:
                    clear_error()
                    return index
                memo[slot, 0], memo[slot, 1] = key, _int_value(code)
                _release(code)
            codes[position] = memo[slot, 1]
    return -1
