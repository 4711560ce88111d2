"""Loops over bitsets that have a bit for each step of some histories, end to end.

After each history's bits comes a guard bit, which is set in the guards' own bitset and in no other.
The loops are twins, as in support/vectors.py. Bitsets are given by their positions in `words`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.types import int64

from basketry.kernels.support.arrays import Words
from basketry.kernels.support.intrinsics import ARRAY, call_llvm, popcount
from basketry.kernels.support.vectors import steps_of, vector_at, vectorised_as

#: A bitset's length in 64-bit words is a multiple of this.
WORDS_PER_VECTOR = 8

_WORDS = ir.VectorType(ir.IntType(64), WORDS_PER_VECTOR)
_LANES = ir.IntType(WORDS_PER_VECTOR)


def _add_ones(builder: Any, total: Any, vector: Any) -> None:
    ones = call_llvm(builder, f"llvm.ctpop.v{WORDS_PER_VECTOR}i64", _WORDS, vector)
    builder.store(builder.add(builder.load(total), ones), total)


def _sum(builder: Any, total: Any) -> Any:
    reduce = f"llvm.vector.reduce.add.v{WORDS_PER_VECTOR}i64"
    return call_llvm(builder, reduce, _WORDS.element, builder.load(total))


def _count_common(builder: Any, words: Any, first: Any, second: Any, length: Any) -> Any:
    total = cgutils.alloca_once_value(builder, _WORDS(None))
    with steps_of(builder, length, _WORDS) as (step, _):
        both = (vector_at(builder, words, start, step, _WORDS) for start in (first, second))
        _add_ones(builder, total, builder.and_(*(builder.load(each, align=8) for each in both)))
    return _sum(builder, total)


@vectorised_as(_count_common, int64(ARRAY, int64, int64, int64))
def count_common(words: Words, first: int, second: int, length: int) -> int:
    """The number of bits that are set in both bitsets."""
    count = 0
    for index in range(length):
        count += popcount(words[first + index] & words[second + index])
    return count


def _mark_later(builder: Any, words: Any, *starts_and_length: Any) -> Any:
    *starts, target, length = starts_and_length
    total = cgutils.alloca_once_value(builder, _WORDS(None))
    carry = cgutils.alloca_once_value(builder, cgutils.int32_t(0))

    def lanes_where(relation: str, left: Any, right: Any) -> Any:
        holds = builder.bitcast(builder.icmp_unsigned(relation, left, right), _LANES)
        return builder.zext(holds, cgutils.int32_t)

    with steps_of(builder, length, _WORDS) as (step, _):
        first, second, guards = (
            builder.load(vector_at(builder, words, start, step, _WORDS), align=8)
            for start in starts
        )
        both, steps = builder.and_(first, second), builder.not_(guards)
        added = builder.add(both, steps)
        # The carries between words are found by a second addition, with a bit for each word.
        overflows = lanes_where("<", added, both)
        passes_on = lanes_where("==", added, _WORDS([-1] * WORDS_PER_VECTOR))
        rippled = builder.add(builder.add(overflows, overflows), passes_on)
        rippled = builder.add(rippled, builder.load(carry))
        builder.store(builder.lshr(rippled, rippled.type(WORDS_PER_VECTOR)), carry)
        gets_carry = builder.trunc(builder.xor(rippled, passes_on), _LANES)
        gets_carry = builder.bitcast(gets_carry, ir.VectorType(ir.IntType(1), WORDS_PER_VECTOR))
        added = builder.sub(added, builder.sext(gets_carry, _WORDS))
        later = builder.xor(added, builder.xor(both, steps))
        builder.store(both, vector_at(builder, words, target, step, _WORDS), align=8)
        after = builder.add(target, length)
        builder.store(later, vector_at(builder, words, after, step, _WORDS), align=8)
        _add_ones(builder, total, builder.and_(later, guards))
    return _sum(builder, total)


@vectorised_as(_mark_later, int64(ARRAY, *[int64] * 5))
def mark_later(words: Words, first: int, second: int, guards: int, target: int, length: int) -> int:
    """Store the AND of two bitsets, and after it the bits that follow one of its own in a history.

    Gives the number of histories that have such a bit. Adding a 1 to every step sends a carry from
    a history's first set bit up to its guard, so the bits that get a carry are the later ones.
    """
    count, carry = 0, np.uint64(0)
    for index in range(length):
        both, steps = words[first + index] & words[second + index], ~words[guards + index]
        later = (both + steps + carry) ^ both ^ steps
        carry = ((both & steps) | (later & (both | steps))) >> np.uint64(63)
        words[target + index], words[target + length + index] = both, later
        count += popcount(later & ~steps)
    return count
