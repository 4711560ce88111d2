"""Parse the text format of SPMF, the data mining library, for sequences and itemsets alike.

Items are whole numbers. -1 ends a step, and -2 or the end of the line ends a sequence, so a line
with no markers is a sequence of one step. A step may start with a timestamp such as <3>. A line
that starts with #, % or @ holds no data, and `@ITEM=1=tea` gives item 1 a name.
"""

import re
from codecs import BOM_UTF8
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from basketry.core.baskets import check_limit
from basketry.core.recoding import Recoding
from basketry.errors import BasketryError
from basketry.kernels.sequences.scanning import UNTIMED, Scanned, scan_lines
from basketry.kernels.support.arrays import Int32s, Int64s, Rows, offsets_of
from basketry.runtime.threads import parallel_map

_HEAD_BYTES = 1 << 16
_BYTES_PER_TASK = 1 << 18
_DECLARATION = re.compile(rb"^@(?:CONVERTED_FROM_\w+\s*$|ITEM=-?\d+=)", re.MULTILINE)
_NAME = re.compile(rb"@ITEM=(\d{1,18})=([^\r\n]*)")
_DATA_LINE = re.compile(rb"^(?![ \t]*[#%@]).+", re.MULTILINE)
_MARKED_LINE = re.compile(rb"(?:(?:\d+|<\d+>|-[12])(?:[ \t]+|$))++")


class SpmfFile(NamedTuple):
    #: Sequence `s` has the steps from `offsets[s]` up to `offsets[s + 1]`.
    offsets: Int64s
    #: The codes of each step as the file has them, in any order and perhaps with repeats.
    steps: Rows
    #: From those codes to the items.
    recoding: Recoding
    #: Per step, if the file has timestamps.
    times: Int64s | None


def is_spmf(head: bytes) -> bool:
    """Whether a file that starts so has SPMF's own declarations, or its -1 and -2 markers."""
    head = head[:_HEAD_BYTES].removeprefix(BOM_UTF8)
    if b"@" in head and _DECLARATION.search(head):
        return True
    lines = [*islice(filter(None, (found[0].strip() for found in _DATA_LINE.finditer(head))), 50)]
    if not lines:
        return False
    lines[-1] = re.sub(rb"(?:-|<\d*)$", b"", lines[-1])  # the head may end within a word
    whole = lines[:-1] or lines
    # Most lines that end as only this format's do are enough, so that a bad one gets named.
    if 2 * sum(
        line.split()[-2:] == [b"-1", b"-2"] and bool(_MARKED_LINE.fullmatch(line)) for line in lines
    ) >= len(lines):
        return True
    # A table of numbers may have -1 in it, but not at the end of every row.
    is_one_long_line = len(lines) == 1 and b" -1 " in lines[0]
    return (
        (is_one_long_line or all(line.endswith((b"-1", b"-2")) for line in whole))
        and any(len(line.split()) > 1 for line in whole)
        and all(_MARKED_LINE.fullmatch(line) for line in lines if line)
    )


def parse_spmf(data: bytes, name: str) -> SpmfFile:
    """The sequences in `data`, which is the whole of the file called `name`."""
    data = data.removeprefix(BOM_UTF8)
    data = data if data.endswith(b"\n") else data + b"\n"
    text, has_times, cuts = np.frombuffer(data, np.uint8), b"<" in data, [0]
    while cuts[-1] < len(data):
        cuts.append(data.index(b"\n", min(cuts[-1] + _BYTES_PER_TASK, len(data) - 1)) + 1)

    def scan(span: tuple[int, int]) -> Scanned:
        most = (span[1] - span[0]) // 2 + 1
        room = Scanned(*(np.empty(n, np.int64) for n in (most, most, most, most * has_times)))
        sequences, steps, items, fault = scan_lines(text[slice(*span)], room)
        if fault >= 0:
            raise _fault(data, span[0] + fault, name)
        used = zip(room, (sequences, steps, items, steps), strict=True)
        return Scanned(*(array[:length].copy() for array, length in used))

    parts = parallel_map(scan, [*pairwise(cuts)])
    sequence_ends, step_ends, items, times = map(list, zip(*parts, strict=True))
    check_limit(sum(map(len, items)), "lines")
    codes, numbers = _numbered(items)
    return SpmfFile(
        _joined(sequence_ends, step_ends),
        Rows(_joined(step_ends, items), codes),
        _named(numbers, data),
        _all_or_none(np.concatenate(times), name),
    )


def _fault(data: bytes, position: int, name: str) -> BasketryError:
    line = data.count(b"\n", 0, position) + 1
    word = data[position : position + 40].split()[0].decode(errors="replace")
    return BasketryError(
        f"Line {line:,} of {name} has {word!r}. In SPMF's format a line has only items, which are "
        "whole numbers; -1 after each step; -2 at the end; and perhaps a time such as <3> at the "
        "start of each step. Correct that line."
    )


def _joined(ends: list[Int64s], contents: list[Int64s]) -> Int64s:
    """The offsets of all the parts' rows, given where they end within each part's contents."""
    for part, start in zip(ends, offsets_of(np.array([*map(len, contents)])), strict=False):
        part += start
    return np.concatenate([np.zeros(1, np.int64), *ends])


def _numbered(parts: list[Int64s]) -> tuple[Int32s, Int64s]:
    """A code for each number in `parts`, and the distinct numbers by code."""
    greatest = max(int(part.max(initial=0)) for part in parts)
    bound, beyond = min(greatest + 1, 2 * sum(map(len, parts)) + 2**16), np.empty(0, np.int64)
    if greatest >= bound:  # too large for a table, so those numbers move to just above its bound
        places = [np.flatnonzero(part >= bound) for part in parts]
        beyond = np.unique(np.concatenate([*map(np.take, parts, places)]))
        for part, some in zip(parts, places, strict=True):
            part[some] = bound + np.searchsorted(beyond, part[some])
    is_used = np.zeros(bound + len(beyond), np.bool_)
    for part in parts:
        is_used[part] = True
    code_of = np.cumsum(is_used, dtype=np.int32) - 1
    numbers = np.concatenate([np.flatnonzero(is_used[:bound]), beyond])
    return np.concatenate([code_of.take(part) for part in parts]), numbers


def _named(numbers: Int64s, data: bytes) -> Recoding:
    """Items with their declared names. Their numbers are then ids, as with `labels=`."""
    declared = _NAME.findall(data) if b"@" in data else []
    names = {int(number): text for number, raw in declared if (text := _decoded(raw).strip())}
    if not names:
        return Recoding.of(numbers.tolist())
    return Recoding.named([names.get(each, each) for each in numbers.tolist()], pl.Series(numbers))


def _decoded(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeDecodeError:  # Java long wrote the system's own encoding
        return name.decode("cp1252", "replace")


def _all_or_none(times: Int64s, name: str) -> Int64s | None:
    if (is_untimed := times == UNTIMED).all():
        return None
    if is_untimed.any():
        raise BasketryError(
            f"Only some steps in {name} start with a time such as <3>. Give each one, or none."
        )
    return times
