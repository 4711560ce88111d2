"""Write a file so that a failure leaves whatever was there before."""

import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from basketry.errors import BasketryError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a draft beside `path`, which replaces `path` only if the block ends well."""
    target = Path(path).expanduser().resolve()  # write through a link rather than replace it
    draft = target.with_name(f".basketry-{uuid.uuid4().hex}.tmp")
    try:
        try:
            with _removed_if_killed(draft), draft.open("xb") as file:
                if target.is_file():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        fix = "Check that the folder exists, is writable and has room."
        raise BasketryError(f"Cannot write {path}: {error.strerror or error}. {fix}") from None


@contextmanager
def _removed_if_killed(draft: Path) -> Iterator[None]:
    """Where Ctrl-C ends the process outright, as in the command, remove `draft` first."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.SIG_DFL:
        yield
        return

    def remove_and_end(*_: object) -> None:
        with suppress(OSError):
            draft.unlink()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, remove_and_end)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
