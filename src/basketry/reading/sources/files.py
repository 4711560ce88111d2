"""Open a local file or a stream, and tell its format from its content."""

import bz2
import gzip
import io
import json
import lzma
import os
import sys
import zlib
from pathlib import Path
from typing import Any

import polars as pl

from basketry.errors import BasketryError
from basketry.reading.detect.headers import SEPARATORS, are_bracketed
from basketry.reading.detect.notation import plain_baskets
from basketry.reading.options import ReadOptions, log
from basketry.reading.sources.frames import PolarsTable
from basketry.reading.sources.grid import Grid, GridTable
from basketry.reading.sources.text import TextGrid, to_utf8
from basketry.reading.sources.workbook import open_sheet
from basketry.runtime import progress

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz")


def is_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) or callable(getattr(type(source), "read", None))


def open_file(source: Any, options: ReadOptions) -> Any:
    """The file's table, or for JSON the Python values that it holds."""
    name, data, encoding = _contents(source, options.encoding)
    suffixes = [s for s in Path(name.lower()).suffixes if s not in _PACKED_SUFFIXES]
    suffix = suffixes[-1] if suffixes else ""
    if data.startswith((b"PAR1\x15", b"ARROW1\0")) or suffix == ".parquet":
        return _columnar(data, name)
    if data.startswith(_WORKBOOK_STARTS):
        return GridTable(_unwrapped(open_sheet(data, name, options), options), options)
    data, encoding = to_utf8(data, name, encoding)
    if suffix in (".json", ".jsonl", ".ndjson") or data.startswith((b'{"', b"[[", b'[{"')):
        return _json(data, name, by_line=suffix in (".jsonl", ".ndjson"))
    grid = TextGrid(plain_baskets(data, options), name, suffix, options)
    grid.options["encoding"] = encoding
    return GridTable(_unwrapped(grid, options), options)


def read_bytes(source: Any) -> tuple[str, bytes]:
    """The name of a file or a stream, and all its bytes, unpacked."""
    return _contents(source, None)[:2]


def _contents(source: Any, encoding: str | None) -> tuple[str, bytes, str | None]:
    """The source's name, its bytes unpacked, and their encoding if that is known."""
    if isinstance(source, str) and source == "-":
        if sys.stdin is None:
            raise BasketryError("Standard input is closed. Give a file's name instead of -.")
        name, read = "standard input", sys.stdin.buffer.read
    elif isinstance(source, str | os.PathLike):
        name = os.fsdecode(source)
        read = Path(os.path.expanduser(name)).read_bytes
    else:
        name, read = str(getattr(source, "name", "the stream")), source.read
    progress.report(f"Reading {name}")
    try:
        data = read()
        return (
            (name, data.encode(), "utf-8")
            if isinstance(data, str)
            else (name, _unpacked(data), encoding)
        )
    except FileNotFoundError:
        fix = (
            "Download it first: only local files are read." if "://" in name else "Check the path."
        )
        raise BasketryError(f"There is no file {name}. {fix}") from None
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BasketryError(f"Cannot read {name}: {reason}. Give a whole, readable file.") from None


def _unpacked(data: bytes) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data)
    if data.startswith(b"BZh") and data[4:10] == b"1AY&SY":
        return bz2.decompress(data)
    return lzma.decompress(data) if data.startswith(b"\xfd7zXZ") else data


def _columnar(data: bytes, name: str) -> PolarsTable:
    scan = pl.scan_ipc if data.startswith(b"ARROW1") else pl.scan_parquet
    try:
        return PolarsTable(name, scan(io.BytesIO(data)))
    except (pl.exceptions.PolarsError, OSError) as error:
        raise BasketryError(f"Cannot read {name}: {error}. Export it again.") from None


def _json(data: bytes, name: str, by_line: bool) -> Any:
    try:
        if by_line or b"}\n{" in data:
            return [json.loads(line) for line in data.split(b"\n") if line.strip()]
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BasketryError(f"{name} is not valid JSON: {error}. Export it again.") from None


def _unwrapped(grid: Grid, options: ReadOptions) -> Grid:
    """Split again where a spreadsheet has put each whole line into one cell."""
    lines = [row[0] for row in grid.head if any(row)]
    if (
        options.separator
        or options.item_separator
        or are_bracketed(lines[1:] or lines)
        or any(any(row[1:]) for row in grid.head)
        or 4 * sum(any(mark in line for mark in SEPARATORS) for line in lines) <= len(lines)
        or (options.item is not None and options.basket is None)
    ):
        return grid
    cells = grid.cells(0)
    if (cells.column.codes[cells.positions() > 0] >= 0).any():
        return grid
    log.info("Each row is one cell that holds separators, so it was split at those.")
    text = "\n".join(cells.at(0).fill_null(""))
    inner = TextGrid(text.encode(), grid.source, ".csv", options)
    inner.options = {name: value for name, value in grid.options.items() if name != "separator"}
    return inner
