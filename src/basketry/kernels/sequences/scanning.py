"""Scan the lines of an SPMF file. reading/sources/spmf.py describes the format."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Int64s, as_int64
from basketry.kernels.support.jit import inlined, kernel

_NEWLINE, _SPACE, _MINUS, _ZERO, _ONE, _TWO, _OPEN, _CLOSE, _HASH, _PERCENT, _AT = b"\n -012<>#%@"
_MOST_DIGITS = 18
#: The time of a step that has none.
UNTIMED = -1


class Scanned(NamedTuple):
    """Where each sequence ends among the steps, and each step among the items."""

    sequence_ends: Int64s
    step_ends: Int64s
    items: Int64s
    #: Per step. Empty if the text has no timestamps.
    times: Int64s


@inlined
def _is_digit(byte: int) -> bool:
    return byte >= _ZERO and byte <= _ZERO + 9


@kernel
def scan_lines(text: NDArray[np.uint8], found: Scanned) -> tuple[int, int, int, int]:
    """The numbers of sequences, steps and items in `text`, and where a fault is, or else -1.

    The text ends with a line break.
    """
    at = sequences = steps = items = step_start = sequence_start = as_int64(0)
    time, starts_line = as_int64(UNTIMED), True
    while at < len(text):
        start, byte = at, text[np.uint64(at)]
        ends_step = ends_sequence = False
        if _is_digit(byte) or byte == _OPEN:
            at += as_int64(byte == _OPEN)
            first_digit, number = at, as_int64(0)
            while _is_digit(text[np.uint64(at)]):
                number, at = 10 * number + as_int64(text[np.uint64(at)]) - _ZERO, at + 1
            if not 0 < at - first_digit <= _MOST_DIGITS:
                return sequences, steps, items, start
            if byte == _OPEN:
                if text[np.uint64(at)] != _CLOSE or items > step_start:
                    return sequences, steps, items, start
                time, at = number, at + 1
            elif text[np.uint64(at)] > _SPACE:
                return sequences, steps, items, start
            else:
                found.items[np.uint64(items)] = number
                items += 1
        elif byte == _MINUS:
            marker = text[np.uint64(at + 1)]
            if (marker != _ONE and marker != _TWO) or text[np.uint64(at + 2)] > _SPACE:
                return sequences, steps, items, start
            ends_step, ends_sequence, at = True, marker == _TWO, at + 2
        elif byte <= _SPACE:
            at += 1
            if byte != _NEWLINE:
                continue
            ends_step = ends_sequence = items > step_start or steps > sequence_start
        elif starts_line and (byte == _HASH or byte == _PERCENT or byte == _AT):  # noqa: SIM109
            while text[np.uint64(at)] != _NEWLINE:
                at += 1
        else:
            return sequences, steps, items, start
        starts_line = byte == _NEWLINE

        if ends_step and items > step_start:
            found.step_ends[np.uint64(steps)] = step_start = items
            if len(found.times):
                found.times[np.uint64(steps)], time = time, UNTIMED
            steps += 1
        if ends_sequence:
            found.sequence_ends[np.uint64(sequences)] = sequence_start = steps
            sequences += 1
        if not starts_line and text[np.uint64(at)] == _SPACE:  # which spares a turn of the loop
            at += 1
    return sequences, steps, items, as_int64(-1)
