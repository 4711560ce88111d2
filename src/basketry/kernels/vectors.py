"""Short loops on vector registers, written as Numba intrinsics.

The miner's loops run for a handful of steps each. The compiler's own vectorising spends longer
setting such a loop up than running it, so these few are spelled out. LLVM turns them into
whatever instructions the processor has. Positions are not checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from basketry.kernels.intrinsics import instruction

#: A bitset's length in 64-bit words is a multiple of this.
WORDS_PER_STEP = 4

_WORDS = ir.VectorType(ir.IntType(64), WORDS_PER_STEP)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _pointer(builder: Any, data: Any, position: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [position]), vector.as_pointer())


@instruction
def intersect(
    _typing: Any, words: Any, first: Any, second: Any, target: Any, shifts: Any, length: Any
) -> Any:
    """Store the AND of two bitsets, and give its weight: each word's popcount << its shift.

    The three bitsets and the shifts are `length` long, at the given positions in `words`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        *starts, length = arguments[1:]
        total = cgutils.alloca_once_value(builder, ir.Constant(_WORDS, None))
        steps = length.type(0), length, length.type(WORDS_PER_STEP)
        with cgutils.for_range_slice(builder, *steps) as (step, _):
            first, second, target, shifts = (
                _pointer(builder, data, builder.add(start, step), _WORDS) for start in starts
            )
            both = builder.and_(builder.load(first, align=8), builder.load(second, align=8))
            builder.store(both, target, align=8)
            ones = _call(builder, f"llvm.ctpop.v{WORDS_PER_STEP}i64", _WORDS, both)
            weights = builder.shl(ones, builder.load(shifts, align=8))
            builder.store(builder.add(builder.load(total), weights), total)
        reduce = f"llvm.vector.reduce.add.v{WORDS_PER_STEP}i64"
        return _call(builder, reduce, _WORDS.element, builder.load(total))

    return types.int64(words, *[types.int64] * 5), generate
