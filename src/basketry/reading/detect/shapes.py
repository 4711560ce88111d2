"""What the sample of a table looks like: flags, lists, baskets or records."""

import re
from itertools import pairwise, takewhile

from basketry.core.cells.formats import NO, TICKS, YES
from basketry.core.cells.numbers import is_number, readings
from basketry.reading.detect.headers import (
    SEPARATORS,
    are_bracketed,
    are_flags,
    cross_columns,
    numbered_columns,
)
from basketry.reading.detect.questions import Choice, UndecidedError
from basketry.reading.detect.roles import columns_like, is_row_label, is_unnamed, roles_in
from basketry.reading.table import Table

#: What the gaps of a table become when it is filled with zeros or turned into text.
PADDING = {"0", "0.0", "nan", "none", "<na>", "null"}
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


def likely_columns(table: Table, taken: list[int], for_baskets: bool = False) -> list[int]:
    """A few columns that could hold the items, or say which basket, from the likeliest down."""

    def unlikeliness(position: int) -> tuple[bool, ...]:
        cells, is_a_key = table.examples(position), "basket" in roles_in([table.names[position]])
        if for_baskets:
            return not is_a_key, not _runs_like_a_key(cells), is_identifier(table, position)
        return (
            is_a_key,
            all(map(is_number, cells)),
            _runs_like_a_key(cells),
            2 * len(set(cells)) < 5,
        )

    free = [p for p in range(len(table.own_columns.names)) if p not in taken and table.examples(p)]
    return sorted((p for p in free if not is_unnamed(table.names[p])), key=unlikeliness)[:3]


def ask_about_the_first_row(table: Table) -> None:
    """Above baskets, the first row may be a header although its words are in no list of ours."""
    top = [cell for cell in table.sample[0] if cell] if table.is_text and table.sample else []
    as_basket = Choice({"header": False}, "if it is a basket")
    if _names_its_rows(table):
        header = Choice(
            {"basket": top[0], "item": top[1], "header": True},
            "if it is a header, over a name and then its items",
        )
    elif (
        len(top) == 1
        and "item" in roles_in(top)
        and not any(top[0] in row for row in table.sample[1:])
    ):
        header = Choice({"layout": "baskets", "header": True}, "if it is a heading")
    else:
        return
    raise UndecidedError("Cannot tell what the first row is.", [header, as_basket])


def _names_its_rows(table: Table) -> bool:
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
    if table.has_attributes and set(cells) <= MARKS:
        return True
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
    if table.has_attributes and not numbered:
        return "table"
    like_baskets = numbered or not (table.has_header or _looks_like_records(table))
    if like_baskets and not (len(table.sample) > 2 and _repeat_within_rows(table)):
        return "baskets"
    if table.has_header and len(table.names) == 1 and (roles_in(table.names) or not table.is_text):
        return "baskets"
    if table.has_header and _looks_like_categories(table, free):
        return "table"
    raise UndecidedError(
        "Cannot tell how the baskets are laid out.",
        _every_layout(table, free),
        "`basket=` and `item=` may name any other columns.",
    )


def _every_layout(table: Table, free: list[int]) -> list[Choice]:
    choices = []
    if (key := likely_columns(table, [], True)[:1]) and (item := likely_columns(table, key)[:1]):
        columns = {"basket": table.names[key[0]], "item": table.names[item[0]]}
        choices.append(Choice(columns, "if each row is one item of a basket"))
    lists = "if each row lists the items of a basket"
    if len(free) > 1 and len(table.sample) > 2 and is_identifier(table, 0):
        choices.append(
            Choice({"layout": "baskets", "basket": table.names[0]}, f"{lists}, after its id")
        )
    if table.is_text and table.has_header:
        choices.append(
            Choice({"layout": "baskets", "header": False}, f"{lists}, the first row too")
        )
    choices.append(
        Choice(
            {"layout": "baskets"}, lists + " below a header" * (table.is_text and table.has_header)
        )
    )
    marks = [
        {is_number(cell) or cell.casefold() in MARKS for cell in table.examples(p)} for p in free
    ]
    if {True} in marks and {True, False} not in marks:
        choices.append(
            Choice(
                {"layout": "onehot"}, "if each column is an item, and says which baskets hold it"
            )
        )
    choices.append(Choice({"layout": "table"}, "if each cell is to become the item column=value"))
    top = table.sample[0] if table.sample else []
    if (
        table.is_text
        and not table.has_header
        and len(set(top) - {""}) == len(top) == len(table.names)
    ):
        choices.append(
            Choice({"layout": "table", "header": True}, "likewise, if the first row is a header")
        )
    return choices


def _repeat_within_rows(table: Table) -> bool:
    """Whether the rows are of one length and most have a value twice, which baskets seldom do."""
    rows = [[cell for cell in row if cell] for row in table.sample]
    repeating = sum(len(set(row)) < len(row) and not _is_padded(row) for row in rows)
    return len(set(map(len, rows))) == 1 and 2 * repeating > len(rows)


def _is_padded(row: list[str]) -> bool:
    items = list(takewhile(lambda cell: cell.casefold() not in PADDING, row))
    return len(set(items)) == len(items) and len(set(row[len(items) :])) == 1 and not are_flags(row)


def _looks_like_records(table: Table) -> bool:
    """Whether rows with no header keep to columns, as lines of a sale do and baskets do not."""
    rows = table.sample
    columns = [table.examples(position) for position in range(len(table.names))]
    columns = [cells for cells in columns if cells]
    if len(rows) > 4 and [*map(len, columns)] == [len(rows)] * 3 and _are_ratings(columns):
        return True
    if len(rows) < 3 or len(columns) < 2 or table.options.get("separator") == " ":
        return False
    columns = (
        [
            [cell for cell in cells if cell.casefold() not in PADDING] if n else cells
            for n, cells in enumerate(columns)
        ]
        if any(map(_is_padded, rows))
        else columns
    )
    if any(len(cells) < 0.9 * len(rows) for cells in columns[:2]) or any(
        not row[0] for row in rows
    ):
        # Each column holding only its own name is a one-hot table with a header.
        return any(not row[0] for row in rows) and all(len(set(cells)) == 1 for cells in columns)
    if any(len(cells) < 0.5 * len(rows) for cells in columns):
        return False
    numeric = {all(map(is_number, cells[1:])) for cells in columns}
    return len(numeric) > 1 or (len(columns) < 5 and _runs_like_a_key(columns[0]))


def _are_ratings(columns: list[list[str]]) -> bool:
    """Whether ids of any size stand beside a last column of a few stars."""
    is_small = [all(re.fullmatch(r"(10|\d)(\.\d)?", cell) for cell in cells) for cells in columns]
    return is_small[-1] and not is_small[1]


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
