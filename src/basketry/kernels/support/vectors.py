"""Short loops on vector registers, each defined in plain Python and compiled from LLVM code.

The miner's loops run for a handful of steps each. The compiler's own vectorising spends longer
setting such a loop up than running it, so these few are spelled out. The LLVM code checks no
position. Bounds checking compiles the definitions instead, so they must touch the same memory.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.types import int32, int64, uint32, uint64, void

from basketry.kernels.support.arrays import Int32s, UInt32s, Words, as_int64
from basketry.kernels.support.intrinsics import ARRAY, call_llvm, compiled_as, popcount
from basketry.kernels.support.jit import CHECKS_BOUNDS, Function, subroutine

#: A bitset's length in 64-bit words is a multiple of this.
WORDS_PER_STEP = 4
#: Runs of codes are read and written this many at a time, so their arrays need that much slack.
CODES_PER_STEP = 16

_WORDS = ir.VectorType(ir.IntType(64), WORDS_PER_STEP)
_CODES = ir.VectorType(ir.IntType(32), CODES_PER_STEP)


def vectorised_as(emit: Callable[..., Any], signature: Any) -> Callable[[Function], Function]:
    return subroutine if CHECKS_BOUNDS else compiled_as(emit, signature)


def vector_at(builder: Any, data: Any, start: Any, step: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [builder.add(start, step)]), vector.as_pointer())


def steps_of(builder: Any, length: Any, vector: Any) -> Any:
    return cgutils.for_range_slice(builder, length.type(0), length, length.type(vector.count))


def _broadcast(builder: Any, code: Any) -> Any:
    first = builder.insert_element(_CODES(None), code, code.type(0))
    return builder.shuffle_vector(first, first, _CODES([0] * CODES_PER_STEP))


def _intersect(builder: Any, words: Any, *starts_and_length: Any) -> Any:
    *starts, length = starts_and_length
    total = cgutils.alloca_once_value(builder, _WORDS(None))
    with steps_of(builder, length, _WORDS) as (step, _):
        first, second, target, shifts = (vector_at(builder, words, s, step, _WORDS) for s in starts)
        both = builder.and_(builder.load(first, align=8), builder.load(second, align=8))
        builder.store(both, target, align=8)
        ones = call_llvm(builder, f"llvm.ctpop.v{WORDS_PER_STEP}i64", _WORDS, both)
        weights = builder.shl(ones, builder.load(shifts, align=8))
        builder.store(builder.add(builder.load(total), weights), total)
    reduce = f"llvm.vector.reduce.add.v{WORDS_PER_STEP}i64"
    return call_llvm(builder, reduce, _WORDS.element, builder.load(total))


@vectorised_as(_intersect, int64(ARRAY, *[int64] * 5))
def intersect(words: Words, first: int, second: int, target: int, shifts: int, length: int) -> int:
    """Store the AND of two bitsets, and give its weight: each word's popcount << its shift.

    The three bitsets and the shifts are `length` long, at the given positions in `words`.
    """
    weight = 0
    for index in range(length + -length % WORDS_PER_STEP):
        words[target + index] = both = words[first + index] & words[second + index]
        weight += popcount(both) << as_int64(words[shifts + index])
    return weight


def _copy_codes(builder: Any, source: Any, start: Any, target: Any, at: Any, length: Any) -> None:
    with steps_of(builder, length, _CODES) as (step, _):
        run = builder.load(vector_at(builder, source, start, step, _CODES), align=4)
        builder.store(run, vector_at(builder, target, at, step, _CODES), align=4)


@vectorised_as(_copy_codes, void(ARRAY, int64, ARRAY, int64, int64))
def copy_codes(source: Int32s, source_at: int, target: Int32s, target_at: int, length: int) -> None:
    """Copy `length` codes, and those beyond them to the end of the last step."""
    for index in range(length + -length % CODES_PER_STEP):
        target[target_at + index] = source[source_at + index]


def _insert_code(
    builder: Any, codes: Any, source: Any, target: Any, length: Any, code: Any
) -> None:
    code = _broadcast(builder, code)
    earlier = cgutils.alloca_once_value(builder, _CODES([-1] * CODES_PER_STEP))
    one_back = _CODES(list(range(CODES_PER_STEP - 1, 2 * CODES_PER_STEP - 1)))
    with steps_of(builder, length, _CODES) as (step, _):
        run = builder.load(vector_at(builder, codes, source, step, _CODES), align=4)
        below = builder.shuffle_vector(builder.load(earlier), run, one_back)
        raised = call_llvm(builder, f"llvm.smax.v{CODES_PER_STEP}i32", _CODES, below, code)
        merged = call_llvm(builder, f"llvm.smin.v{CODES_PER_STEP}i32", _CODES, raised, run)
        builder.store(merged, vector_at(builder, codes, target, step, _CODES), align=4)
        builder.store(run, earlier)


@vectorised_as(_insert_code, void(ARRAY, int64, int64, int64, int32))
def insert_code(codes: Int32s, source: int, target: int, length: int, code: int) -> None:
    """Write the ascending run at `source` to `target` with `code` in its place, `length` in all.

    Both runs go on with the greatest int32 to the end of their last step.
    """
    below = -1
    for index in range(length + -length % CODES_PER_STEP):
        codes[target + index] = min(max(below, code), codes[source + index])
        below = codes[source + index]


def _mask_at_least(builder: Any, numbers: Any, start: Any, least: Any) -> Any:
    run = builder.load(vector_at(builder, numbers, start, start.type(0), _CODES), align=4)
    reached = builder.icmp_unsigned(">=", run, _broadcast(builder, least))
    return builder.zext(builder.bitcast(reached, ir.IntType(CODES_PER_STEP)), ir.IntType(64))


@vectorised_as(_mask_at_least, uint64(ARRAY, int64, uint32))
def mask_at_least(numbers: UInt32s, start: int, least: int) -> np.uint64:
    """A bit for each of a step's worth of `numbers` that is at least `least`."""
    mask = 0
    for index in range(CODES_PER_STEP):
        if numbers[start + index] >= least:
            mask |= 1 << index
    return np.uint64(mask)
