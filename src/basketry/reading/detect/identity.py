"""What an item is. A code outlasts a product's name, so beside a name the code is the item."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.numbers import is_number
from basketry.core.names import fold
from basketry.kernels.support.arrays import Bools, Int32s, Int64s
from basketry.reading.detect.first_lines import further_lines
from basketry.reading.detect.roles import LINE, meaning, tiers
from basketry.reading.table import Table

_MAY_BE_THE_LINES = re.compile(f"({LINE})?(item)?(id|no|nr|number)?")
# The last is what a spreadsheet makes of a barcode.
_NO_CODE = r"(?i)^(0+(\.0)?|misc|custom|other|unknown|tbd|\d[.,]\d+e\+\d+)$"


def name_columns(table: Table, taken: Collection[int]) -> list[int]:
    """The columns that most plainly have the names of items."""
    for tier in tiers("name", table.names, table.nested_under):
        if found := [p for p in tier if p not in taken and not _are_codes(table.examples(p))]:
            return [position for position in found if table.examples(position)] or found
    return []


def _are_codes(cells: list[str]) -> bool:
    return bool(cells) and all(map(is_number, cells))


def code_column(table: Table, name: int, key: list[int]) -> int | None:
    """The column whose codes are those of the items that `name` names."""
    plain = [p for tier in tiers("name", table.names, table.nested_under) for p in tier]
    codes = [p for tier in tiers("code", table.names, table.nested_under) for p in tier]
    # Beside a column of names, "Item" may have codes, or only number the lines of an invoice.
    candidates = [
        p for p in (*codes, *(p for p in plain if _are_codes(table.examples(p)))) if p not in key
    ]
    fitting = [position for position in candidates if _fits(table, position, name, key)]
    whole = [p for p in fitting if 10 * len(table.examples(p)) >= 9 * len(table.examples(name))]
    return next(iter(whole + fitting), None)


def _fits(table: Table, code: int, name: int, key: list[int]) -> bool:
    """Whether a code mostly has one name, and is not just the number or the id of its line."""
    lines = [*filter(all, zip(table.sample_cells(code), table.sample_cells(name), strict=True))]
    word, pairs = meaning(str(table.names[code]), table.nested_under), Counter(lines)
    if not lines or word == f"{LINE}id":
        return False
    codes, names = map(set, zip(*lines, strict=True))
    may_be_the_lines = _MAY_BE_THE_LINES.fullmatch(word)
    if may_be_the_lines and len(codes) == len(lines) > len(names):
        return False
    if (may_be_the_lines or len(pairs) > len(codes)) and _counts_lines(table, code, key):
        return word.endswith("id") and len(pairs) == len(codes)
    usual = {code: count for (code, _), count in reversed(pairs.most_common())}
    return 2 * sum(usual.values()) >= len(lines)


def _counts_lines(table: Table, position: int, key: list[int]) -> bool:
    """Whether the cells go 1, 2, 3 or 10, 20, 30 within each order."""
    cells = table.sample_cells(position)
    if not key or not all(cell.isdecimal() and len(cell) < 6 for cell in cells):
        return False
    further, numbers = further_lines(table.sample_cells(key[-1])), [*map(int, cells)]
    steps = {n - numbers[row - 1] if row in further else n for row, n in enumerate(numbers)}
    return steps in ({1}, {10}, {0, 1}, {10_000})


def need_prefixes(columns: list[Column]) -> bool:
    """Whether a value means one thing in one item column and another in the next.

    It does not where the columns are numbered, as Item 1 and Item 2 are.
    """
    values = [set(column.texts.drop_nulls()) for column in columns]
    stems = {re.sub(r"\d+", "", fold(column.name)) for column in columns}
    return len(stems) > 1 and len(set().union(*values)) < sum(map(len, values))


def bare_name_column(table: Table, code: int, key: list[int]) -> int | None:
    """A column called just Name or Title may be the customer's or the order's, or the item's."""
    keys = [*zip(*map(table.sample_cells, key), strict=True)]
    for position in (p for p, name in enumerate(table.names) if fold(name) in ("name", "title")):
        pairs = set(zip(keys, table.sample_cells(position), strict=False))
        varies = len({key for key, cell in pairs if cell}) < sum(bool(cell) for _, cell in pairs)
        if position not in (code, *key) and varies and _fits(table, code, position, key):
            return position
    return None


def placeholders(codes: Column, names: Column, usual: Int32s, counts: Int64s) -> Bools:
    """For each code, whether it stands for any product that has none, as N/A, 0 or MISC does.

    `usual` has its commonest name, and `counts` on how many lines.
    """
    differs = (usual[codes.codes] != names.codes) & (names.codes >= 0) & (codes.codes >= 0)
    others = pl.DataFrame({"code": codes.codes[differs], "name": names.codes[differs]})
    other_lines, other_names = (
        np.bincount(each["code"], minlength=len(usual)) for each in (others, others.unique())
    )
    is_no_code = codes.known_texts.str.contains(_NO_CODE).fill_null(True).to_numpy()
    found: Bools = (is_no_code & (other_names > 0)) | (
        (other_names > 4) & (other_lines > 2 * counts)
    )
    return found
