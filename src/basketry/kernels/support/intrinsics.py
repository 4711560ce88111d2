"""Machine instructions that Numba does not expose. They can be called only from kernels."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def instruction(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`, with a type."""
    return cast(Callable[..., Any], intrinsic(typer))


def data_of(context: Any, builder: Any, signature: Any, arguments: Any, index: int = 0) -> Any:
    """The address of the first element of an array argument."""
    return context.make_array(signature.args[index])(context, builder, arguments[index]).data


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call to one of LLVM's own intrinsics."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


@instruction
def popcount(_typing: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@instruction
def trailing_zeros(_typing: Any, word: Any) -> Any:
    """The position of the lowest set bit in a 64-bit word, or 64."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.uint64), generate


@instruction
def product_at_least(_typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Whether a * b >= c * d, in 128 bits so that neither product can overflow."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        a, b, c, d = (builder.sext(value, ir.IntType(128)) for value in arguments)
        return builder.icmp_signed(">=", builder.mul(a, b), builder.mul(c, d))

    return types.boolean(*[types.int64] * 4), generate


@instruction
def word_at(_typing: Any, address: Any) -> Any:
    """The pointer-sized integer that is stored at `address`."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        word = context.get_value_type(types.intp)
        return builder.load(builder.inttoptr(arguments[0], word.as_pointer()), typ=word)

    return types.intp(types.intp), generate


@instruction
def is_raised(_typing: Any, flag: Any) -> Any:
    """Whether another thread has set `flag[0]`. A plain read would be moved out of a loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = data_of(context, builder, signature, arguments)
        value = builder.load_atomic(data, "monotonic", align=8, typ=ir.IntType(64))
        return builder.icmp_signed("!=", value, value.type(0))

    return types.boolean(flag), generate


@instruction
def prefetch(_typing: Any, array: Any, position: Any) -> Any:
    """Start to load the memory at a flat position of `array`, which may be past its end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = data_of(context, builder, signature, arguments)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        for_reading_soon = [ir.Constant(ir.IntType(32), flag) for flag in (0, 3, 1)]
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, *for_reading_soon)

    return types.void(array, types.int64), generate


@instruction
def compare_and_swap(_typing: Any, words: Any, position: Any, value: Any) -> Any:
    """Store `value` at a flat position of `words` unless another thread has filled it first."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = data_of(context, builder, signature, arguments)
        address, value = builder.gep(data, [arguments[1]]), arguments[2]
        return builder.extract_value(builder.cmpxchg(address, value.type(0), value, "monotonic"), 1)

    return types.boolean(words, types.int64, types.uint64), generate
