"""The decorators that compile and cache every kernel.

With NUMBA_DISABLE_JIT=1 they leave kernels as Python, for a debugger or coverage. With
NUMBA_BOUNDSCHECK=1 every index is checked, and that code is cached apart.
"""

import functools
import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from importlib import resources
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILES = not numba.config.DISABLE_JIT
CHECKS_BOUNDS = bool(numba.config.BOUNDSCHECK)

_KERNEL_IMPORT = re.compile(rb"^from basketry\.kernels\.([\w.]+) import", re.MULTILINE)
# Without Numba's runtime there is no reference counting, so passing arrays to a helper is free,
# and compiling is quicker. The price is that such code cannot create an array.
_NO_ALLOCATION = {"_nrt": False}


def kernel(function: Function) -> Function:
    """Compile an entry point that releases the GIL and works in arrays that it is given."""
    return _cached(function, nogil=True, **_NO_ALLOCATION)


def allocating_kernel(function: Function) -> Function:
    """Compile an entry point that releases the GIL and may create arrays."""
    return _cached(function, nogil=True)


def gil_kernel(function: Function) -> Function:
    """Compile an entry point that keeps the GIL, because it reads Python objects."""
    return _cached(function, **_NO_ALLOCATION)


def subroutine(function: Function) -> Function:
    """Compile a helper that only kernels call. It is cached as part of its callers."""
    return _compiled(function, no_cpython_wrapper=True, **_NO_ALLOCATION)


def inlined(function: Function) -> Function:
    """A `subroutine` for hot loops, where passing its arrays would cost more than its work."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True, **_NO_ALLOCATION)


def _compiled(function: Function, **options: bool) -> Function:
    compiler = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)
    return cast(Function, compiler(function))


def _cached(function: Function, **options: bool) -> Function:
    if not COMPILES:  # as in compiled code, integers wrap around in silence
        return np.errstate(all="ignore")(function)
    # Numba names cache files after the function, and would miss an edit to a callee in another
    # file, or a change of bounds checking. With both in the name, each leads to a fresh file.
    module = function.__module__.split(".", 2)[2]
    function.__qualname__ += f"_{_source_hash(module)}{'_checked' * CHECKS_BOUNDS}"
    try:
        dispatcher = _compiled(function, cache=True, **options)
    except RuntimeError:  # no folder is writable
        dispatcher = _compiled(function, **options)
    with suppress(AttributeError):  # private names; without them Numba's own caching remains
        _adapt_cache(cast(Any, dispatcher)._cache)
    return dispatcher


def _adapt_cache(cache: Any) -> None:
    """Make loading quick, and compile again where a file is damaged or cannot be written."""
    load, save = cache.load_overload, cache.save_overload

    def find(signature: Any, context: Any) -> Any:
        # Numba's own `load` first imports all that it could compile, SciPy included. That is a
        # third of a short run, and cached code needs only the runtime.
        with suppress(Exception):
            numba.core.runtime.rtsys.initialize(context)
            return cache._load_overload(signature, context)
        with suppress(Exception):
            return load(signature, context)  # it allows for files that Windows has locked
        with suppress(OSError):  # the files are damaged
            cache.flush()
        return None

    def load_overload(signature: Any, context: Any) -> Any:
        if (found := find(signature, context)) is None:
            _announce_compiling()
        return found

    def save_overload(signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            save(signature, compiled)

    cache.load_overload, cache.save_overload = load_overload, save_overload


@functools.cache
def _source_hash(module: str) -> str:
    """A hash of a kernel module's source and that of the kernel modules it imports."""
    source = (resources.files("basketry.kernels") / f"{module.replace('.', '/')}.py").read_bytes()
    imported = "".join(_source_hash(name.decode()) for name in _KERNEL_IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:10]


@functools.cache  # so only once
def _announce_compiling() -> None:
    logging.getLogger("basketry").warning(
        "Compiling basketry's kernels for this machine. Later runs use the cache."
    )
