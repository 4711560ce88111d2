"""Machine instructions that Numba does not expose. They can be called only from kernels.

Each is defined in plain Python, which runs when the JIT is off, and compiled from LLVM code.
"""

import ctypes
import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.types import boolean, int64, intp, uint64, void
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Int64s, Words
from basketry.kernels.support.jit import COMPILES, Function

#: In a signature, any contiguous array. The LLVM code gets the address of its first element.
ARRAY = types.Any
_swapping = threading.Lock()


def compiled_as(emit: Callable[..., Any], signature: Any) -> Callable[[Function], Function]:
    """Compile calls to a plain function as the LLVM code of `emit(builder, *arguments)`."""

    def generate(context: Any, builder: Any, typed: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data if declared is ARRAY else value
            for declared, kind, value in zip(signature.args, typed.args, values, strict=True)
        ]
        return emit(builder, *arguments)

    def decorate(definition: Function) -> Function:
        @functools.wraps(definition)
        def typer(_context: Any, *given: Any) -> Any:
            pairs = zip(signature.args, given, strict=True)
            return signature.return_type(*(b if a is ARRAY else a for a, b in pairs)), generate

        # Numba matches a call's arguments to the typer's parameters.
        context = inspect.Parameter("_context", inspect.Parameter.POSITIONAL_ONLY)
        parameters = inspect.signature(definition).parameters.values()
        vars(typer).update(__signature__=inspect.Signature([context, *parameters]))
        compiled = intrinsic(typer)
        compiled.py_func = definition
        return cast(Function, compiled) if COMPILES else definition

    return decorate


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call to one of LLVM's own intrinsics."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


@compiled_as(lambda builder, word: builder.ctpop(word), int64(uint64))
def popcount(word: Any) -> int:
    """The number of set bits in a 64-bit word."""
    return int(word).bit_count()


@compiled_as(lambda builder, word: builder.cttz(word, cgutils.false_bit), int64(uint64))
def trailing_zeros(word: Any) -> int:
    """The position of the lowest set bit in a 64-bit word, or 64."""
    return (int(word) & -int(word)).bit_length() - 1 if word else 64


def _product_at_least(builder: Any, *factors: Any) -> Any:
    a, b, c, d = (builder.sext(factor, ir.IntType(128)) for factor in factors)
    return builder.icmp_signed(">=", builder.mul(a, b), builder.mul(c, d))


@compiled_as(_product_at_least, boolean(int64, int64, int64, int64))
def product_at_least(a: int, b: int, c: int, d: int) -> bool:
    """Whether a * b >= c * d, in 128 bits so that neither product can overflow."""
    return int(a) * int(b) >= int(c) * int(d)


def _word_at(builder: Any, address: Any) -> Any:
    return builder.load(builder.inttoptr(address, address.type.as_pointer()), typ=address.type)


@compiled_as(_word_at, intp(intp))
def word_at(address: int) -> int:
    """The pointer-sized integer that is stored at `address`."""
    return ctypes.c_ssize_t.from_address(address).value


def _eight_bytes(builder: Any, text: Any, position: Any) -> Any:
    address = builder.bitcast(builder.gep(text, [position]), ir.IntType(64).as_pointer())
    return builder.load(address, align=1, typ=ir.IntType(64))


@compiled_as(_eight_bytes, uint64(ARRAY, int64))
def eight_bytes(text: NDArray[np.uint8], position: int) -> np.uint64:
    """The bytes from `position` as one word, with the first of them lowest."""
    word: np.uint64 = text[position : position + 8].view("<u8")[0]
    return word


def _atomic_load(builder: Any, flag: Any) -> Any:
    return builder.load_atomic(flag, "monotonic", align=8, typ=ir.IntType(64))


@compiled_as(_atomic_load, int64(ARRAY))
def atomic_load(flag: Int64s) -> int:
    """`flag[0]`, which another thread may set. An ordinary read would be moved out of a loop."""
    return int(flag[0])


def _prefetch(builder: Any, array: Any, position: Any) -> None:
    address = builder.bitcast(builder.gep(array, [position]), cgutils.voidptr_t)
    for_reading_soon = map(cgutils.int32_t, (0, 3, 1))
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, *for_reading_soon)


@compiled_as(_prefetch, void(ARRAY, int64))
def prefetch(array: NDArray[Any], position: int) -> None:
    """Start to load the memory at a flat position of `array`, which may be past its end."""


def _compare_and_swap(builder: Any, words: Any, position: Any, value: Any) -> Any:
    outcome = builder.cmpxchg(builder.gep(words, [position]), value.type(0), value, "monotonic")
    return builder.extract_value(outcome, 1)


@compiled_as(_compare_and_swap, boolean(ARRAY, int64, uint64))
def compare_and_swap(words: Words, position: int, value: Any) -> bool:
    """Store `value` at a flat position of `words`, unless another thread has made it nonzero."""
    with _swapping:
        if was_zero := not words.flat[position]:
            words.flat[position] = value
        return was_zero
