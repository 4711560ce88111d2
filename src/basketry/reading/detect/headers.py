"""What column names mean, and which row of a file holds them."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from basketry.core.cells.formats import FALSE_WORDS, TRUE_WORDS
from basketry.core.cells.numbers import is_number
from basketry.core.names import fold
from basketry.reading.options import ReadOptions

Row = list[str]

SEPARATORS = (",", ";", "\t", "|")
_ID = "(id|no|nr|num|number|code|key|ref)"
_SALE = "(invoice|order|transaction|trans|txn|basket|receipt|bill|ticket|cart|session|sale|visit)"
_THING = "(item|product|article|lineitem|movie|film|book|track|song|page)"
_PERSON = "(customer|cust|user|member|client|household|shopper|buyer)"
# For each role, folded names from the plainest down. Items read better by name than by number.
_NAMES = {
    "basket": (f"{_SALE}{_ID}|tid", f"{_SALE}s?"),
    "item": (
        f"{_THING}(s|names?|desc|description|title|list|set|spurchased|sbought)?",
        "description",
        f"{_THING}{_ID}s?|sku|stockcode|upc|ean|isbn|barcode",
    ),
    "quantity": (
        "quantity",
        "qty|(order|item|lineitem)(quantity|qty)|(quantity|qty)(ordered|sold)",
    ),
    "price": ("unitprice|priceeach|priceperunit", "(item|product|lineitem)?price"),
    "customer": (f"{_PERSON}{_ID}", f"{_PERSON}(name)?"),
    "time": (
        f"{_SALE}?(datetime|timestamp)",
        f"({_SALE}|purchase)?date|createdat",
        f"{_SALE}?time",
    ),
}
_ROW_LABEL = re.compile(r"id|index|row(id|no|number)?")
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")
_NUMBERED = re.compile(r"(\D*?)(\d+)")
_MOST_TITLE_ROWS = 30


def columns_like(role: str, names: Sequence[Any]) -> list[int]:
    """The columns whose names suggest `role` most plainly."""
    folded = [fold(name) for name in names]
    for pattern in map(re.compile, _NAMES[role]):
        if found := [place for place, name in enumerate(folded) if pattern.fullmatch(name)]:
            return found
    return []


def roles_in(names: Sequence[Any]) -> set[str]:
    return {role for role in _NAMES if columns_like(role, names)}


def is_unnamed(name: Any) -> bool:
    return bool(_UNNAMED.fullmatch(str(name).strip()))


def is_row_label(name: Any) -> bool:
    """Whether the name is that of a column that only numbers the rows, as a saved index does."""
    return is_unnamed(name) or bool(_ROW_LABEL.fullmatch(fold(name)))


def are_flags(cells: Sequence[str]) -> bool:
    return {cell.casefold() for cell in set(cells)} - {""} <= TRUE_WORDS | FALSE_WORDS


def are_bracketed(cells: Sequence[str]) -> bool:
    """Whether each cell is a written list, such as ["tea", "jam"] or {tea,jam}."""
    return bool(cells) and all(cell[:1] + cell[-1:] in ("[]", "{}") for cell in cells)


def numbered_columns(names: Sequence[Any], body: list[Row]) -> list[int]:
    """The closing run of names such as Item 1, Item 2, which say nothing about their cells."""
    parts = [_NUMBERED.fullmatch(fold(name)) for name in trimmed([str(name) for name in names])]
    if not parts or not (last := parts[-1]):
        return []
    run = [place for place, part in enumerate(parts) if part and part[1] == last[1]]
    numbers = [int(part[2]) for part in parts[run[0] :] if part and part[1] == last[1]]
    plain = re.fullmatch(f"{_THING}|v|x|col|column|field|", last[1])
    if (
        not plain
        or len(run) < 2
        or numbers != list(range(numbers[0], numbers[0] + len(parts) - run[0]))
    ):
        return []
    cells = {fold(cell) for row in body for cell in row[run[0] :]}
    alike = any(re.fullmatch(rf"{last[1]}\d+", cell) for cell in cells)
    return [] if alike or numbers[0] > 1 else run


def header_by_name(rows: list[Row], options: ReadOptions) -> int | None:
    """The first row with the columns that the user named, or else with names of plain meaning."""
    named = {fold(name) for name in options.named_columns}
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if named:
            if named <= set(map(fold, row)) and not all(map(str.isdigit, named)):
                return index
        elif _is_plain_header(row, rows):
            return index
    return None


def _is_plain_header(row: Row, rows: list[Row]) -> bool:
    if not columns_like("item", list(set(row))):
        return False
    roles = roles_in(row)
    if not (len(roles) > 1 or _ROW_LABEL.fullmatch(fold(row[0]))):
        return False
    # In a file of baskets, "book" and "ticket" are items, and so stand in other rows too.
    names = [row[place] for role in roles & {"basket", "item"} for place in columns_like(role, row)]
    ragged = len({len(trimmed(other)) for other in rows if any(other)}) > 1
    return not (ragged and _recurring(names, [other for other in rows if other != row]))


def find_header(head: list[Row], options: ReadOptions, separator: str | None) -> tuple[int, bool]:
    """The first row below any title, and whether it is a header."""
    if options.header is False:
        return 0, False
    if (named := header_by_name(head, options)) is not None:
        return named, True
    places = [index for index, row in enumerate(head) if any(row)]
    rows = [trimmed(head[index]) for index in places]
    by_position = options.named_columns and all(str(n).isdigit() for n in options.named_columns)
    needs_names = not by_position and bool(options.named_columns or options.where)
    as_baskets = options.layout == "baskets" or (separator == " " and not options.layout)
    widest = _first_full_row(rows)
    first, body = rows[widest], rows[widest + 1 :]
    if _are_titles(rows[:widest], rows[widest:]) and (
        numbered_columns(first, body)
        or (not as_baskets and _names_columns(first, body, options.layout))
    ):
        return places[widest], True
    start = _end_of_title(head)
    top, *rest = (row for index, row in zip(places, rows, strict=True) if index >= start)
    over_lists = are_bracketed([row[0] for row in rest]) and not are_bracketed(top)
    lone_name = len(top) == 1 and (roles_in(top) or over_lists) and not _recurring(top, rest)
    return max(start, places[0]), bool(options.header or needs_names or lone_name)


def trimmed(row: Row) -> Row:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def is_underline(rows: list[Row]) -> bool:
    """Whether the first of the rows below a header has only dashes or units, unlike the rest."""
    marks = re.fullmatch(r"[-=$£€%]+", "".join(rows[0])) if rows else None
    return bool(marks) and not _recurring(rows[0], rows[1:])


def _first_full_row(rows: list[Row]) -> int:
    """Titles are narrower than a header, in which only the first cell may be empty."""
    width = max(map(len, rows))
    full = (
        i for i, row in enumerate(rows[:_MOST_TITLE_ROWS]) if len(row) == width and all(row[1:])
    )
    return next(full, 0)


def _recurring(row: Row, others: list[Row]) -> int:
    """How many cells of `row` stand in other rows too."""
    return len(set(row).intersection(cell for other in others for cell in other if cell))


def _are_titles(above: list[Row], below: list[Row]) -> bool:
    return not any(
        _recurring([cell for cell in row if not is_number(cell)], below) for row in above
    )


def _names_columns(first: Row, body: list[Row], layout: str | None) -> bool:
    """Whether `first` is unlike the rows of `body`, and those are laid out in columns."""
    if layout == "onehot":
        return not are_flags(first)
    if len(first) < 2 or not body:
        return layout is not None or len(roles_in(first)) > 1
    if are_flags([cell for row in body for cell in row[1:]]) and not are_flags(first):
        if all(map(is_number, first)):  # item ids as names, unless these are baskets of 0 and 1
            return any(len(set(row)) < len(row) or not all(row) for row in body)
        return 2 * sum(len(row) > 1 for row in body) > len(body) or not all(map(all, body))
    others = [row for row in body if row != first] if len(roles_in(first)) > 1 else body
    if any(map(is_number, first)) and (layout != "table" or _recurring(first, others)):
        return False
    if layout:
        return not any(a == b != "" for row in others for a, b in zip(first, row, strict=False))
    if sum(len(row) == len(first) for row in body) >= 0.6 * len(body):
        return 3 * _recurring(first, others) < len(first)
    has_gaps = not all(map(all, body))
    own_values = len(body) > 4 and any(len(row) > 2 for row in body) and not cross_columns(body)
    return not _recurring(first, others) and (has_gaps or own_values)


def cross_columns(rows: list[Row]) -> bool:
    """Whether some value stands in more than one column, as the items of baskets do."""
    placed = {(place, cell) for row in rows for place, cell in enumerate(row) if cell}
    return len(placed) > len({cell for _, cell in placed})


def _end_of_title(head: list[Row]) -> int:
    """Above baskets, a title is "# comments", or a phrase set off by the only blank row."""
    if comments := len(list(takewhile(lambda row: row[0].startswith("# "), head[:-1]))):
        return comments if any(map(any, head[comments:])) else 0
    filled = [index for index, row in enumerate(head) if any(row)]
    gaps = [index for index in filled[1:] if not any(head[index - 1])]
    if len(gaps) != 1 or gaps[0] > _MOST_TITLE_ROWS:
        return 0
    above, below = [trimmed(row) for row in head[filled[0] : gaps[0]]], head[gaps[0] :]
    phrase = len(above[0]) <= 2 and re.search(r"[^\W\d] |:", above[0][0])
    return gaps[0] if phrase and len(above) <= len(below) and _are_titles(above, below) else 0
