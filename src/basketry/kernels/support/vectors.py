"""Short loops on vector registers, written as Numba intrinsics.

The miner's loops run for a handful of steps each. The compiler's own vectorising spends longer
setting such a loop up than running it, so these few are spelled out. LLVM turns them into
whatever instructions the processor has. Positions are not checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from basketry.kernels.support.intrinsics import call_llvm, data_of, instruction

#: A bitset's length in 64-bit words is a multiple of this.
WORDS_PER_STEP = 4
#: Runs of codes are read and written this many at a time, so their arrays need that much slack.
CODES_PER_STEP = 16

_WORDS = ir.VectorType(ir.IntType(64), WORDS_PER_STEP)
_CODES = ir.VectorType(ir.IntType(32), CODES_PER_STEP)


def _pointer(builder: Any, data: Any, position: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [position]), vector.as_pointer())


def _steps(builder: Any, length: Any, vector: Any) -> Any:
    return cgutils.for_range_slice(builder, length.type(0), length, length.type(vector.count))


def _lanes(*numbers: int) -> Any:
    return ir.Constant(_CODES, list(numbers))


def _everywhere(builder: Any, code: Any) -> Any:
    first = builder.insert_element(ir.Constant(_CODES, None), code, code.type(0))
    return builder.shuffle_vector(first, first, _lanes(*[0] * CODES_PER_STEP))


@instruction
def intersect(
    _typing: Any, words: Any, first: Any, second: Any, target: Any, shifts: Any, length: Any
) -> Any:
    """Store the AND of two bitsets, and give its weight: each word's popcount << its shift.

    The three bitsets and the shifts are `length` long, at the given positions in `words`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = data_of(context, builder, signature, arguments)
        *starts, length = arguments[1:]
        total = cgutils.alloca_once_value(builder, ir.Constant(_WORDS, None))
        with _steps(builder, length, _WORDS) as (step, _):
            first, second, target, shifts = (
                _pointer(builder, data, builder.add(start, step), _WORDS) for start in starts
            )
            both = builder.and_(builder.load(first, align=8), builder.load(second, align=8))
            builder.store(both, target, align=8)
            ones = call_llvm(builder, f"llvm.ctpop.v{WORDS_PER_STEP}i64", _WORDS, both)
            weights = builder.shl(ones, builder.load(shifts, align=8))
            builder.store(builder.add(builder.load(total), weights), total)
        reduce = f"llvm.vector.reduce.add.v{WORDS_PER_STEP}i64"
        return call_llvm(builder, reduce, _WORDS.element, builder.load(total))

    return types.int64(words, *[types.int64] * 5), generate


@instruction
def copy_codes(
    _typing: Any, source: Any, source_at: Any, target: Any, target_at: Any, length: Any
) -> Any:
    """Copy `length` 32-bit codes, and up to a step's worth beyond them."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        with _steps(builder, arguments[4], _CODES) as (step, _):
            source, target = (
                _pointer(
                    builder,
                    data_of(context, builder, signature, arguments, index),
                    builder.add(arguments[index + 1], step),
                    _CODES,
                )
                for index in (0, 2)
            )
            builder.store(builder.load(source, align=4), target, align=4)

    return types.void(source, types.int64, target, types.int64, types.int64), generate


@instruction
def insert_code(_typing: Any, codes: Any, source: Any, target: Any, length: Any, code: Any) -> Any:
    """Write the ascending run at `source` to `target` with `code` in its place, `length` in all.

    Both runs go on with the greatest int32 to the end of their last step.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = data_of(context, builder, signature, arguments)
        _, source, target, length, code = arguments
        code = _everywhere(builder, code)
        earlier = cgutils.alloca_once(builder, _CODES)
        builder.store(_lanes(*[-1] * CODES_PER_STEP), earlier)
        one_back = _lanes(*range(CODES_PER_STEP - 1, 2 * CODES_PER_STEP - 1))
        with _steps(builder, length, _CODES) as (step, _):
            run = builder.load(_pointer(builder, data, builder.add(source, step), _CODES), align=4)
            below = builder.shuffle_vector(builder.load(earlier), run, one_back)
            raised = call_llvm(builder, f"llvm.smax.v{CODES_PER_STEP}i32", _CODES, below, code)
            merged = call_llvm(builder, f"llvm.smin.v{CODES_PER_STEP}i32", _CODES, raised, run)
            builder.store(
                merged, _pointer(builder, data, builder.add(target, step), _CODES), align=4
            )
            builder.store(run, earlier)

    return types.void(codes, *[types.int64] * 3, types.int32), generate


@instruction
def mask_at_least(_typing: Any, numbers: Any, start: Any, least: Any) -> Any:
    """A bit for each of a step's worth of unsigned 32-bit numbers that is at least `least`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = data_of(context, builder, signature, arguments)
        run = builder.load(_pointer(builder, data, arguments[1], _CODES), align=4)
        reached = builder.icmp_unsigned(">=", run, _everywhere(builder, arguments[2]))
        return builder.zext(builder.bitcast(reached, ir.IntType(CODES_PER_STEP)), ir.IntType(64))

    return types.uint64(numbers, types.int64, types.uint32), generate
