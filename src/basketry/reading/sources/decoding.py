"""A file's text as blocks of whole lines, in UTF-8 with plain line ends."""

import codecs
from collections.abc import Callable, Iterator
from itertools import chain

from basketry.errors import BasketryError
from basketry.reading.sources.storage import File

BLOCK_BYTES = 1 << 21
MOST_BYTES_IN_A_LINE = 1 << 26
_START_BYTES = 1 << 18
# With more encodings to choose from, chardet misreads files that are mostly ASCII.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_GROUP_SEPARATOR = b"\x1d"  # part of many barcodes, but chardet takes it for a sign of binary data
_FIX = "If it is a text file, name its encoding, such as `encoding='cp1250'`."


class Text:
    def __init__(self, file: File, encoding: str | None) -> None:
        self.file, self._named = file, file.encoding or encoding
        #: Unless one was named, the first block that is not ASCII settles it.
        self._encoding = self._named
        #: Each is applied to every block, which it is told is the first or not.
        self.rewrites: list[Callable[[bytes, bool], bytes]] = []
        #: The share of the file that the latest pass has read.
        self.done = 0.0
        #: The start of the text, which may end within a line.
        self.start = next(self._decoded(file.chunks(BLOCK_BYTES)))[:_START_BYTES]
        self._first: bytes | None = None
        self._is_one_block = False

    @property
    def encoding(self) -> str:
        return codecs.lookup(self._encoding or "ascii").name

    @property
    def first_block(self) -> bytes:
        if self._first is None:
            blocks = self._lines()
            self._first, self._is_one_block = next(blocks, b""), self.done == 1
            self._first += b"".join(blocks) if self._is_one_block else b""
        return self._rewritten(self._first, True)

    def forget_first_block(self) -> None:
        """Each of many files is opened long before it is read."""
        self._first, self._is_one_block, self.start = None, False, b""

    def blocks(self) -> Iterator[bytes]:
        blocks = [self._first or b""] if self._is_one_block else self._lines()
        rewritten = (self._rewritten(block, number == 0) for number, block in enumerate(blocks))
        return filter(None, rewritten)

    def whole(self, kind: str) -> bytes:
        """All the text, for a `kind` of file that cannot be read in parts."""
        return b"".join(self._decoded(iter([(self.file.read(kind), 1.0)])))

    def _rewritten(self, block: bytes, is_first: bool) -> bytes:
        for rewrite in self.rewrites:
            block = rewrite(block, is_first)
        return block

    def _lines(self) -> Iterator[bytes]:
        unended = b""
        for text in self._decoded(self.file.chunks(BLOCK_BYTES)):
            if end := text.rfind(b"\n") + 1:
                yield unended + memoryview(text)[:end]
                unended = b""
            unended += text[end:]
            if len(unended) > MOST_BYTES_IN_A_LINE:
                raise BasketryError(
                    f"{self.file.name} has a line past the limit of 64 MiB. Check that it is a "
                    "table, with a row on each line."
                )
        if unended:
            yield unended + b"\n"

    def _decoded(self, chunks: Iterator[tuple[bytes, float]]) -> Iterator[bytes]:
        decoder, after_return = None, False
        for chunk, self.done in chain(chunks, [(b"", 1.0)]):
            if self._encoding is None and not chunk.isascii():
                self._encoding = self._detected(chunk)
            text = chunk
            try:
                if self._encoding is not None:
                    "".encode(self._encoding)  # refuses a codec that is not for text, such as hex
                    decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
                    # Files that were joined end to end each bring their byte-order mark.
                    text = decoder.decode(chunk, not chunk).replace("\ufeff", "").encode()
            except (UnicodeError, LookupError) as error:
                raise self._undecodable(error) from None
            if self._encoding != self._named and self.encoding == "cp1252":
                self._refuse_a_mixture(chunk)
            if b"\0" in text:
                raise BasketryError(f"{self.file.name} has a zero byte, so it is no text. {_FIX}")
            text = text.removeprefix(b"\n") if after_return else text
            after_return = text.endswith(b"\r")
            yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text

    def _detected(self, chunk: bytes) -> str:
        import chardet

        is_utf16 = chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        sample = chunk if is_utf16 else chunk.replace(_GROUP_SEPARATOR, b"")
        found = chardet.detect(
            sample, include_encodings=_ENCODINGS, max_bytes=len(sample) + 1, no_match_encoding=None
        )["encoding"]
        if found is None:
            raise BasketryError(f"{self.file.name} is not UTF-8, UTF-16 or cp1252 text. {_FIX}")
        return found

    def _undecodable(self, error: Exception) -> BasketryError:
        problem = f"Cannot read {self.file.name} as {self._encoding}"
        if not isinstance(error, UnicodeDecodeError):
            return BasketryError(f"{problem}: {error}. {_FIX}")
        if error.reason in ("unexpected end of data", "truncated data"):
            return BasketryError(f"{problem}: it ends within a character. Export it again, whole.")
        near = error.object[max(error.start - 30, 0) : error.end + 10].decode(errors="replace")
        return BasketryError(f"{problem}: {near!r} has a byte of another encoding. {_FIX}")

    def _refuse_a_mixture(self, chunk: bytes) -> None:
        """One byte of cp1252 in UTF-8 must not turn every other accent into two characters."""
        if chunk.isascii():
            return
        text = chunk.decode(errors="replace")
        stray = text.count("\ufffd")
        if len(text) - len(text.encode("ascii", "ignore")) >= 2 * stray:
            place = max(text.find("\ufffd"), 0)
            raise BasketryError(
                f"{self.file.name} mixes UTF-8 with another encoding, near "
                f"{text[max(place - 30, 0) : place + 10]!r}. Save all of it as UTF-8."
            )
