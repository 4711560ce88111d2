"""A hash table from sets of items to numbers below 2**31, such as their counts.

A set is known by a 96-bit fingerprint: the sum of its items' keys. So the fingerprint of a subset
takes one subtraction, and a lookup touches one place in memory. With a billion lookups among
20 million sets, the chance that any two are confused is below one in a trillion.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from basketry.kernels.support.arrays import CountedSets, Int32s, Int64s, Rows, Words, as_int64
from basketry.kernels.support.hashing import scramble
from basketry.kernels.support.intrinsics import compare_and_swap, prefetch
from basketry.kernels.support.jit import inlined, kernel, subroutine
from basketry.runtime.threads import parallel_map, spans

#: The low half of the second word is zero, which in a slot leaves room for the value plus one.
Fingerprint: TypeAlias = tuple[np.uint64, np.uint64]
ABSENT = -1
_SETS_PER_CALL = 1 << 16
_SETS_AHEAD = 16


def build_index(parts: Sequence[CountedSets], threads: int = 1) -> Words:
    """The slots of a table that gives each set's count.

    Of equal sets, the first one stays. With more than one thread, no two may be equal.
    """
    slots = np.zeros((3 * sum(len(part.counts) for part in parts) + 1, 2), np.uint64)

    def insert(task: tuple[CountedSets, int, int]) -> None:
        ((offsets, codes), values), start, stop = task
        recent = np.empty((_SETS_AHEAD, 2), np.uint64)
        _insert_all(slots, Rows(offsets[start : stop + 1], codes), values[start:stop], recent)

    tasks = [(part, *span) for part in parts for span in spans(len(part.counts), _SETS_PER_CALL)]
    parallel_map(insert, tasks, threads)
    return slots


def find_all(slots: Words, sets: Rows, threads: int | None = None) -> Int64s:
    """The value of each of `sets`, or `ABSENT`."""
    values = np.empty(len(sets.offsets) - 1, np.int64)

    def find_span(span: tuple[int, int]) -> None:
        start, stop = span
        _find_all(slots, Rows(sets.offsets[start : stop + 1], sets.codes), values[start:stop])

    parallel_map(find_span, spans(len(values), _SETS_PER_CALL), threads)
    return values


@subroutine
def key_of(item: int) -> Fingerprint:
    return scramble(2 * item), scramble(2 * item + 1) << np.uint64(32)


@subroutine
def plus(first: Fingerprint, second: Fingerprint) -> Fingerprint:
    return first[0] + second[0], first[1] + second[1]


@subroutine
def minus(first: Fingerprint, second: Fingerprint) -> Fingerprint:
    return first[0] - second[0], first[1] - second[1]


@subroutine
def fingerprint_of(items: Int32s) -> Fingerprint:
    total = np.uint64(0), np.uint64(0)
    for item in items:
        total = plus(total, key_of(as_int64(item)))
    return total


@subroutine
def _home_of(slots: Words, fingerprint: Fingerprint) -> int:
    return as_int64((fingerprint[0] >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32))


@subroutine
def prefetch_slot(slots: Words, fingerprint: Fingerprint) -> None:
    """Start to fetch what finding this set will read."""
    prefetch(slots, 2 * _home_of(slots, fingerprint))


@inlined
def _slot_of(slots: Words, fingerprint: Fingerprint) -> int:
    """The slot that holds the fingerprint, or the empty one where it belongs."""
    slot = _home_of(slots, fingerprint)
    while slots[slot, 1] and (
        slots[slot, 0] != fingerprint[0] or (slots[slot, 1] ^ fingerprint[1]) >> np.uint64(32)
    ):
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@inlined
def find(slots: Words, fingerprint: Fingerprint) -> int:
    """The value of one set, or `ABSENT`."""
    return as_int64(np.uint32(slots[_slot_of(slots, fingerprint), 1])) - 1


@kernel
def _insert_all(slots: Words, sets: Rows, values: Int64s, recent: Words) -> None:
    """Each fingerprint waits in `recent` while its slot is fetched from memory."""
    for index in range(len(values) + _SETS_AHEAD):
        turn = index % _SETS_AHEAD
        if index >= _SETS_AHEAD:
            waiting = recent[turn, 0], recent[turn, 1]
            entry = waiting[1] | np.uint64(values[index - _SETS_AHEAD] + 1)
            while True:
                slot = _slot_of(slots, waiting)
                if compare_and_swap(slots, 2 * slot + 1, entry):
                    slots[slot, 0] = waiting[0]
                if slots[slot, 0] == waiting[0]:  # else another thread took the slot meanwhile
                    break
        if index < len(values):
            fingerprint = fingerprint_of(sets.codes[sets.offsets[index] : sets.offsets[index + 1]])
            recent[turn, 0], recent[turn, 1] = fingerprint
            prefetch_slot(slots, fingerprint)


@kernel
def _find_all(slots: Words, sets: Rows, values: Int64s) -> None:
    for index in range(len(values)):
        items = sets.codes[sets.offsets[index] : sets.offsets[index + 1]]
        values[index] = find(slots, fingerprint_of(items))
