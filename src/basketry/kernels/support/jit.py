"""The decorators that compile and cache every kernel."""

import functools
import hashlib
import logging
import re
from collections.abc import Callable
from importlib import resources
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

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
    return _helper(function)


def inlined(function: Function) -> Function:
    """A `subroutine` for hot loops, where passing its arrays would cost more than its work."""
    return _helper(function, forceinline=True)


def _helper(function: Function, **options: bool) -> Function:
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_NO_ALLOCATION}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def _cached(function: Function, **options: bool) -> Function:
    # Numba names cache files after the function, and would miss an edit to a callee in another
    # file. With the fingerprint in the name, any such edit leads to a fresh file.
    function.__qualname__ += "_" + _fingerprint(function.__module__.split(".", 2)[2])
    compiler = functools.partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True, **options)
    try:
        dispatcher = compiler(cache=True)(function)
    except RuntimeError:  # no folder is writable
        return cast(Function, compiler()(function))
    _load_without_compiler(getattr(dispatcher, "_cache", None))
    return cast(Function, dispatcher)


def _load_without_compiler(cache: Any) -> None:
    """Before it loads cached code, Numba imports all that it could compile, SciPy included.

    That is a third of a short run, and the code needs only Numba's runtime. This reaches into the
    cache to skip it; on a Numba without these names, loading is merely slower.
    """
    if load := getattr(cache, "_load_overload", None):

        def load_overload(signature: Any, context: Any) -> Any:
            rtsys.initialize(context)
            return load(signature, context)

        cache.load_overload = load_overload


@functools.cache
def _fingerprint(module: str) -> str:
    """A hash of a kernel module's source and that of the kernel modules it imports."""
    source = (resources.files("basketry.kernels") / f"{module.replace('.', '/')}.py").read_bytes()
    imported = "".join(_fingerprint(name.decode()) for name in _KERNEL_IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:10]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("basketry."):
            self.said = True
            logging.getLogger("basketry").warning(
                "Compiling basketry's kernels for this machine. Later runs use the cache."
            )

    def on_end(self, ended: Any) -> None:
        """Numba requires this method; there is nothing to say at the end."""


event.register("numba:compile", _CompileNotice())
