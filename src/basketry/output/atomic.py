"""Write a file so that a failure leaves whatever was there before."""

import ctypes
import logging
import os
import shutil
import signal
import stat
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO

from basketry.errors import BasketryError

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# Null for the default action. `signal.getsignal` does not see a handler that was set from C.
_real_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))


def check_target(path: str | os.PathLike[str]) -> os.stat_result | None:
    """The status of whatever is at `path` already, which must be something that may be written."""
    target = os.path.expanduser(path)
    try:
        status = os.stat(target)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise BasketryError(f"Cannot write {path}: {error.strerror}. Give another name.") from None
    # Renaming would replace a read-only file, and root passes `access` whatever the mode.
    if not status.st_mode & 0o222 or not os.access(target, os.W_OK):
        raise BasketryError(
            f"Cannot write {path}: it is read-only. Give another name, or make it writable."
        )
    if stat.S_ISBLK(status.st_mode):
        raise BasketryError(f"Cannot write {path}: it is a disk. Give the name of a file.")
    return status


def descriptor_on(status: os.stat_result, *streams: IO[Any] | None) -> int | None:
    """The descriptor of the first of `streams` that is open on the file with this `status`."""
    for stream in streams:
        with suppress(OSError, ValueError):  # it is closed, or is no file
            if stream and os.path.samestat(status, os.fstat(stream.fileno())):
                return stream.fileno()
    return None


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a draft beside `path`, which replaces `path` only if the block ends well.

    A pipe, a device or the process's own output is written through instead.
    """
    status, target = check_target(path), os.path.expanduser(path)
    # /dev/stdout leads to a plain file when the shell has sent the output to one.
    descriptor = status and descriptor_on(status, sys.__stdout__, sys.__stderr__)
    through = descriptor or (status and not stat.S_ISREG(status.st_mode))
    try:
        with (
            _unwinding_on_signals(path),
            open(descriptor or target, "wb", closefd=not descriptor)
            if through
            else _draft_of(Path(os.path.realpath(target))) as file,
        ):
            yield file
    except OSError as error:
        fix = "Check that the folder exists, is writable and has room."
        raise BasketryError(f"Cannot write {path}: {error.strerror or error}. {fix}") from None


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".basketry-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.is_file():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _unwinding_on_signals(path: str | os.PathLike[str]) -> Iterator[None]:
    """Where a signal would end the process outright, let the block clean up first."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    fatal = [s for s in _STOP_SIGNALS if on_main_thread and not _real_handler(s)]
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        for each in fatal:  # so that a second signal can end a clean-up that is stuck
            signal.signal(each, signal.SIG_DFL)
        received.append(number)
        raise KeyboardInterrupt

    try:
        for each in fatal:
            signal.signal(each, unwind)
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)
        if received:
            logging.getLogger("basketry").warning(f"Stopped while writing {path}.")
            signal.raise_signal(received[0])
