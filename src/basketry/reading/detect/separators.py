"""What stands between the cells of a line, and between the items of a cell."""

import re
from collections import Counter

import polars as pl

from basketry.reading.detect.headers import SEPARATORS, Row, are_bracketed, header_by_name
from basketry.reading.options import ReadOptions
from basketry.reading.sources.splitting import all_rows


def find_separator(head: bytes, suffix: str, options: ReadOptions) -> str:
    text = head.decode()
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("# ")]
    if are_bracketed([line.strip() for line in lines[1:] or lines]):
        return "\t"  # each line is one cell
    # As in MovieLens, whose titles have commas. In a table, :: may be part of a product's name.
    marks, starts = {line.count("::") for line in lines}, [line.split("::")[0] for line in lines]
    is_table = any(all(each in start for start in starts) for each in SEPARATORS)
    if len(marks) == 1 and 0 not in marks and not is_table:
        return "::"
    present = [each for each in SEPARATORS if each in "".join(lines)]
    only_numbers = not re.search(r"[^\d\s]", "".join(lines))
    if suffix == ".dat":  # spaces or tabs, unless it is CSV by another name
        most_have = (each for each in present if 2 * sum(each in x for x in lines) > len(lines))
        present = [each for each in most_have if not (each == "\t" and only_numbers)]
    if not present:
        return " " if only_numbers or suffix not in (".csv", ".tsv", ".basket") else ","
    if len(present) == 1:
        return present[0]
    return max(present, key=lambda separator: _merit(all_rows(head, separator), options))


def _merit(rows: list[Row], options: ReadOptions) -> tuple[bool, int, float]:
    """The right separator gives a header, or rows of one length, or else cells that recur."""
    rows = [row for row in rows if any(row)] or [[""]]
    width, regular = Counter(map(len, rows)).most_common(1)[0]
    cells = [cell for row in rows for cell in row]
    return (
        header_by_name(rows, options) is not None and width > 1,
        regular if width > 1 and regular >= 0.8 * len(rows) else 0,
        (len(cells) - len(rows)) / len(set(cells)),
    )


def has_lines_in_one_cell(head: list[Row], options: ReadOptions) -> bool:
    """Whether a spreadsheet has put each whole line of a file into one cell."""
    lines = [row[0] for row in head if any(row)]
    return not (
        options.separator
        or options.item_separator
        or (options.item is not None and options.basket is None)
        or any(any(row[1:]) for row in head)
        or are_bracketed(lines[1:] or lines)
        or 4 * sum(any(mark in line for mark in SEPARATORS) for line in lines) <= len(lines)
    )


def find_item_separator(lists: pl.Series) -> str:
    uses = {mark: lists.str.contains(mark, literal=True).sum() for mark in SEPARATORS}
    # A comma may be part of a name; the other marks hardly ever are.
    return max(uses, key=lambda mark: uses[mark] * (1 if mark == "," else 3))
