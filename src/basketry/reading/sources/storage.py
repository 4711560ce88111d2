"""The bytes of a local file or a stream, unpacked, to be read as often as need be."""

import bz2
import gzip
import io
import lzma
import os
import stat
import sys
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from basketry.errors import BasketryError
from basketry.reading.sources.passwords import without_password
from basketry.runtime import progress

#: A file of up to this size is kept in memory, and a larger one is read again where it lies.
HELD_BYTES = 1 << 26
#: For formats that cannot be read in parts.
MOST_BYTES_AT_ONCE = 1 << 30
#: Real data packs to no less than a few hundredths of its size, even a one-hot table.
_MOST_EXPANSION, _ANY_EXPANSION_UP_TO = 400, 1 << 28
_HEAD_BYTES = 1 << 16
_CHUNK_BYTES = 1 << 22
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
# zipfile raises RuntimeError for a password, and for a method that it does not know.
_FAILURES = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.error)


def is_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) or callable(getattr(type(source), "read", None))


def check_expansion(name: str, packed: int, unpacked: int, fix: str) -> None:
    """Refuse a small archive that would fill the memory."""
    if unpacked > max(_ANY_EXPANSION_UP_TO, _MOST_EXPANSION * packed):
        raise BasketryError(
            f"{name} unpacks to over {_ANY_EXPANSION_UP_TO >> 20} MiB and over {_MOST_EXPANSION} "
            f"times its size, which is past the limit. {fix}"
        )


class Spool:
    """Keeps what can be read only once: in memory, or if it is large in a nameless file."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(HELD_BYTES)  # noqa: SIM115
        self._lock, self.size = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes) -> None:
        try:
            self.size += self._file.write(data)
        except OSError as error:
            raise BasketryError(
                f"Cannot keep the input in {tempfile.gettempdir()}: {error.strerror}. Make room "
                "there, or name another folder in the variable TMPDIR."
            ) from None

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


class _SpoolReader(io.RawIOBase):
    """A position of its own in a spool."""

    def __init__(self, spool: Spool) -> None:
        self._spool, self._position = spool, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._spool.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._spool.read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class File:
    """It is kept in memory if it has no more bytes than `hold`, by default `HELD_BYTES`."""

    def __init__(self, source: Any, hold: int | None = None) -> None:
        hold = HELD_BYTES if hold is None else hold
        #: Where it lies, if it is an ordinary file.
        self.path: Path | None = None
        #: "utf-8" for a stream that gave text.
        self.encoding: str | None = None
        is_path = isinstance(source, str | os.PathLike)
        name = os.fsdecode(source) if is_path else str(getattr(source, "name", "the stream"))
        if isinstance(source, str) and source == "-":
            if sys.stdin is None:
                raise BasketryError("Standard input is closed. Give a file's name instead of -.")
            name, source, is_path = "standard input", sys.stdin.buffer, False
        self.name = self._inner_name = name if os.path.exists(name) else without_password(name)
        progress.report(f"Reading {self.name}")
        self._held: bytes | None = None
        with self._explained():
            self._open_packed, self._packed_size = (
                self._of_path(name) if is_path else self._of_stream(source)
            )
        with self.opened() as (file, packed):
            self.is_packed, self.head = file is not packed, file.read(_HEAD_BYTES)
            if self._packed_size <= hold:
                file.seek(0)
                if len(data := file.read(hold + 1)) <= hold:
                    self._held = data
        if self.is_packed and self._held is None:
            self._refuse_a_bomb_early()

    def _of_path(self, name: str) -> tuple[Callable[[], IO[bytes]], int]:
        path = Path(name if os.path.exists(name) else os.path.expanduser(name)).absolute()
        if not stat.S_ISREG((status := path.stat()).st_mode):
            with path.open("rb") as pipe:
                return self._of_stream(pipe)
        self.path = path
        return partial(_open_unchanged, path, status), status.st_size

    def _of_stream(self, stream: Any) -> tuple[Callable[[], IO[bytes]], int]:
        spool = Spool()
        while chunk := stream.read(_CHUNK_BYTES):
            if isinstance(chunk, str):
                chunk, self.encoding = chunk.encode(), "utf-8"
            spool.append(chunk)
        return lambda: io.BufferedReader(_SpoolReader(spool)), spool.size

    @property
    def suffix(self) -> str:
        """The extension, without any that only says how the file is packed."""
        suffixes = Path(self._inner_name.lower()).suffixes
        return next((each for each in reversed(suffixes) if each not in _PACKED_SUFFIXES), "")

    @property
    def held_bytes(self) -> int:
        return len(self._held or b"")

    @property
    def is_large(self) -> bool:
        return self._held is None and (self.is_packed or self._packed_size > HELD_BYTES)

    @contextmanager
    def opened(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The unpacked contents, and the file that they are unpacked from."""
        with self._explained(), ExitStack() as stack:
            if self._held is not None:
                yield (file := io.BytesIO(self._held)), file
            else:
                packed = stack.enter_context(self._open_packed())
                yield stack.enter_context(self._unpacked(packed)), packed

    @contextmanager
    def seekable(self, kind: str) -> Iterator[IO[bytes]]:
        """The contents, for a `kind` of file that is not read from start to end."""
        if self.is_packed and self._held is None:
            self._held = self.read(kind)
        with self.opened() as (file, _):
            yield file

    def _unpacked(self, packed: IO[bytes]) -> Any:
        start = packed.read(10)
        packed.seek(0)
        if start.startswith(b"\x1f\x8b"):
            return gzip.open(packed)
        if start.startswith(b"BZh") and start[4:] == b"1AY&SY":
            return bz2.open(packed)
        if start.startswith(b"\xfd7zXZ"):
            return lzma.open(packed)
        if start.startswith(b"PK\x03\x04") and zipfile.is_zipfile(packed):
            archive = zipfile.ZipFile(packed)
            if not _WORKBOOK_PARTS.intersection(archive.namelist()):
                self._inner_name = self._only_member(archive.namelist())
                return archive.open(self._inner_name)
        packed.seek(0)
        return packed

    def _only_member(self, names: list[str]) -> str:
        files = [name for name in names if not name.endswith("/") and "__MACOSX/" not in name]
        if len(files) != 1:
            raise BasketryError(
                f"{self.name} holds {len(files)} files. Unpack it, and give the one to read, or "
                "the folder."
            )
        return files[0]

    def chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        """The contents in parts of that size, each with the share of the file that is done."""
        total = self._packed_size if self._held is None else len(self._held)
        with self.opened() as (file, packed):
            while chunk := file.read(size):
                fix = "If it is sound, unpack it first."
                check_expansion(self.name, packed.tell(), file.tell(), fix)
                yield chunk, packed.tell() / total

    def _refuse_a_bomb_early(self) -> None:
        """Only unpacking is quick, so do just that for as long as the file expands too much."""
        for number, (_, done) in enumerate(self.chunks(_CHUNK_BYTES), 1):
            if number > 16 and number * _CHUNK_BYTES < _MOST_EXPANSION * done * self._packed_size:
                return

    def read(self, kind: str) -> bytes:
        """All the contents, for a `kind` of file that cannot be read in parts."""
        if self._held is not None:
            return self._held
        size, whole = 0 if self.is_packed else self._packed_size, io.BytesIO()
        for chunk, _ in self.chunks(_CHUNK_BYTES):
            if max(size, whole.tell()) > MOST_BYTES_AT_ONCE:
                raise BasketryError(
                    f"{self.name} is past the limit of 1 GiB for {kind}. Split it into several "
                    "files, or save it as CSV or Parquet."
                )
            whole.write(chunk)
        return whole.getvalue()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BasketryError:
            raise
        except FileNotFoundError:
            is_address = "://" in self.name
            fix = (
                "Download it first: only local files are read." if is_address else "Check the path."
            )
            raise BasketryError(f"There is no file {self.name}. {fix}") from None
        except _FAILURES as error:
            reason = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
            raise BasketryError(
                f"Cannot read {self.name}: {reason}. Give a whole, readable file."
            ) from None


def _open_unchanged(path: Path, before: os.stat_result) -> IO[bytes]:
    now = path.stat()
    if (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
        raise BasketryError(f"{path} has changed since it was opened. Read it again.")
    return path.open("rb")
