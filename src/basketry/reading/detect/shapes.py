"""What the sample of a table looks like: flags, lists, baskets or records."""

from itertools import pairwise

from basketry.core.cells.formats import NO, TICKS, YES
from basketry.core.cells.numbers import is_number, readings
from basketry.reading.detect.headers import (
    SEPARATORS,
    are_bracketed,
    are_flags,
    columns_like,
    cross_columns,
    is_row_label,
    is_unnamed,
    numbered_columns,
    roles_in,
)
from basketry.reading.table import Table

_EVERY_LAYOUT = """Give one of:
  `basket=COLUMN` `item=COLUMN` if each row is one item of a basket
  `layout='baskets'` if each row lists the items of a basket
  `layout='onehot'` if each column is an item, and its cells say which baskets hold it
  `layout='table'` if each cell is to become the item column=value"""
_MOST_CATEGORIES = 30
MARKS = YES | NO | {"?"}


def is_identifier(table: Table, position: int) -> bool:
    cells = table.examples(position)
    return len(set(cells)) == len(cells) and not are_flags(cells)


def labels_rows(table: Table, position: int) -> bool:
    name = table.names[position]
    if is_unnamed(name):
        return position == 0 or str(name).startswith("__") or not table.examples(position)
    return is_row_label(name) and is_identifier(table, position)


def names_its_rows(table: Table) -> bool:
    """Whether two words of their own head rows that each start with a name of their own."""
    if not table.is_text or len(table.sample) < 4:
        return False
    top, *rows = ([cell for cell in row if cell] for row in table.sample)
    names, items = [row[0] for row in rows], [cell for row in rows for cell in row[1:]]
    own = {*top, *names}
    return (
        len(top) == 2
        and not any(map(is_number, top))
        and len(own) == len(top) + len(names)
        and own.isdisjoint(items)
        and len(set(items)) < len(items)
        and max(map(len, rows)) > 2
    )


def holds_lists(table: Table, position: int) -> bool:
    return table.holds_lists(position) or are_bracketed(table.examples(position))


def share_of_lists(table: Table, position: int) -> float:
    cells = table.examples(position)
    lists = [cell for cell in cells if any(mark in cell for mark in SEPARATORS)]
    return sum(not is_number(cell) or cell.count(",") > 1 for cell in lists) / max(len(cells), 1)


def looks_onehot(table: Table, items: list[int], not_flags: set[int]) -> bool:
    """Whether the cells are flags, or ticks among blanks, or counts of which many are nothing."""
    cells = [cell.casefold() for position in items for cell in table.examples(position)]
    blanks = len(items) * len(table.sample) - len(cells)
    if not cells or table.runs_on:
        return False
    if not not_flags.intersection(items):
        return table.has_header or not table.is_text or (not blanks and _repeat_within_rows(table))
    if not table.has_header or not_flags.intersection(columns_like("item", table.names)):
        return False
    if set(cells) <= TICKS | {"?"}:
        return bool(blanks) or "?" in cells
    values = {cell: readings(cell)[0] for cell in set(cells)}
    zeros = {cell for cell, ways in values.items() if 0 in ways.values()}
    if not all(values.values()) or (not zeros and numbered_columns(table.names, [])):
        return False
    sparse = [
        p
        for p in items
        if len(found := table.examples(p)) < len(table.sample)
        or zeros.intersection(found)
        or are_flags(found)
    ]
    nothing = blanks + sum(cell in zeros for cell in cells)
    return len(sparse) >= 0.9 * len(items) and 4 * nothing >= len(items) * len(table.sample)


def wide_layout(table: Table, free: list[int], numbered: bool) -> str:
    """With no item column and no flags, a row is a basket of items or a record of categories."""
    like_baskets = numbered or not (table.has_header or _looks_like_records(table))
    if like_baskets and not (len(table.sample) > 2 and _repeat_within_rows(table)):
        return "baskets"
    if table.has_header and len(table.names) == 1 and (roles_in(table.names) or not table.is_text):
        return "baskets"
    if table.has_header and _looks_like_categories(table, free):
        return "table"
    advice = _EVERY_LAYOUT
    if table.is_text:
        other = "data" if table.has_header else "a header"
        advice += f"\nIf the first row is {other}, add `header={not table.has_header}`."
    raise table.confusion("Cannot tell how the baskets are laid out.", advice)


def _repeat_within_rows(table: Table) -> bool:
    """Whether the rows are of one length and most have a value twice, which baskets seldom do."""
    rows = [[cell for cell in row if cell] for row in table.sample]
    repeating = sum(len(set(row)) < len(row) for row in rows)
    return len(set(map(len, rows))) == 1 and 2 * repeating > len(rows)


def _looks_like_records(table: Table) -> bool:
    """Whether rows with no header keep to columns, as lines of a sale do and baskets do not."""
    rows = table.sample
    columns = [table.examples(position) for position in range(len(table.names))]
    columns = [cells for cells in columns if cells]
    if len(rows) < 3 or len(columns) < 2 or table.options.get("separator") == " ":
        return False
    if any(len(cells) < 0.9 * len(rows) for cells in columns[:2]) or any(
        not row[0] for row in rows
    ):
        # Each column holding only its own name is a one-hot table with a header.
        return any(not row[0] for row in rows) and all(len(set(cells)) == 1 for cells in columns)
    if any(len(cells) < 0.5 * len(rows) for cells in columns):
        return False
    numeric = {all(map(is_number, cells[1:])) for cells in columns}
    return len(numeric) > 1 or (len(columns) < 5 and _runs_like_a_key(columns[0]))


def _runs_like_a_key(cells: list[str]) -> bool:
    """Whether the cells are numbers or codes whose repeats stand together."""
    runs = 1 + sum(before != after for before, after in pairwise(cells))
    coded = all(any(map(str.isdigit, cell)) for cell in cells)
    return coded and 1 < runs == len(set(cells)) < len(cells)


def _looks_like_categories(table: Table, free: list[int]) -> bool:
    keys = [p for p in columns_like("basket", table.names) if is_identifier(table, p)]
    columns = [table.examples(position) for position in free if position not in keys]
    words = [set(cells) for cells in columns if not all(map(is_number, cells[:20]))]
    flags = [cells for cells in columns if are_flags(cells)]
    values = {cell.casefold() for cells in columns for cell in cells}
    rows = [[row[p] for p in free if p < len(row) and row[p]] for row in table.sample]
    like_baskets = cross_columns(table.sample) and all(len(set(row)) == len(row) for row in rows)
    return (
        len(columns) > 2
        and bool(words)
        and 2 * len(flags) < len(columns)
        and all(len(cells) <= min(_MOST_CATEGORIES, len(table.sample) - 1) for cells in words)
        and not roles_in([table.names[p] for p in free if p not in keys]) & {"basket", "quantity"}
        and not any(map(_runs_like_a_key, columns))
        and not values <= MARKS
        and not (like_baskets and len(words) == len(columns))
    )
