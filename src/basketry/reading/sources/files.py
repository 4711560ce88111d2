"""Open a file or a stream, whose content tells its format."""

import re
from typing import Any

from basketry.core.origin import Origin
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Rows
from basketry.reading.lines import Lines
from basketry.reading.options import ReadOptions
from basketry.reading.sources import databases
from basketry.reading.sources.arff import ArffTable, is_arff
from basketry.reading.sources.decoding import Text
from basketry.reading.sources.records import open_json
from basketry.reading.sources.spmf import is_spmf, parse_spmf
from basketry.reading.sources.storage import File
from basketry.reading.sources.text import TextTable
from basketry.reading.sources.workbook import open_sheet

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(rb'\s*(\{\s*"[^"\n]*"\s*:|\[\s*(\[|\{\s*"))')


def open_file(file: File, options: ReadOptions) -> Any:
    """The file's table or its lines; or for JSON with no records, the values that it holds."""
    head = file.head
    if databases.kind_of_file(file):
        return databases.open_database_file(file, options.query)
    if options.query is not None:
        raise BasketryError(f"`query=` is for a database, and {file.name} is none. Try `where=`.")
    is_parquet = head.startswith(b"PAR1\x15") or (
        head.startswith(b"PAR1") and file.suffix == ".parquet"
    )
    if is_parquet or head.startswith(b"ARROW1\0"):
        from basketry.reading.sources import arrow  # PyArrow is slow to import

        return arrow.open_parquet(file) if is_parquet else arrow.open_ipc(file)
    if head.startswith(_WORKBOOK_STARTS):
        return open_sheet(file, options)
    text = Text(file, options.encoding)
    start = text.start
    if _JSON_START.match(start) or (
        file.suffix in _JSON_SUFFIXES and start.lstrip()[:1] in (b"[", b"{")
    ):
        return open_json(text, options)
    if is_arff(start):
        return ArffTable(text)
    if is_spmf(start) and not (options.need_columns or options.separator):
        return _spmf_lines(text)
    table = TextTable(text, file.suffix, options)
    if not file.held_bytes:
        text.forget_first_block()
    return table


def _spmf_lines(text: Text) -> Lines:
    """A sequence is one basket, of the items in all its steps."""
    offsets, steps, recoding, _ = parse_spmf(text.whole("SPMF's format"), text.file.name)
    origin = Origin(text.file.name, {"layout": "baskets"}, len(offsets) - 1)
    return Lines(Rows(steps.offsets[offsets], steps.codes), recoding, origin)
