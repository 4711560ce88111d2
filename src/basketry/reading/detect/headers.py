"""Which row of a file holds the names of its columns."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from basketry.core.cells.formats import FALSE_WORDS, TRUE_WORDS
from basketry.core.cells.numbers import is_number
from basketry.core.names import fold
from basketry.reading.detect.roles import THING, columns_like, is_row_label, roles_in
from basketry.reading.options import ReadOptions

Row = list[str]

SEPARATORS = (",", ";", "\t", "|")
_NUMBERED = re.compile(r"(\D*?)(\d+)")
_MOST_TITLE_ROWS = 30
# Alone above baskets, these can only be a heading. Words such as "tickets" could be an item.
_LONE_NAME = re.compile(
    r"(item|product|article|transaction|basket|order)(s|list|sets?|names?|ids?)?|\w+(list|id|bought|purchased)"
)
_RATINGS = ["user", "item", "rating", "time"]
_ORANGE_NAME = re.compile(r"(?:([cmi]?)([CDST]?)#)?(.+)")
_ORANGE_TYPE = re.compile(r"[cdst]|continuous|discrete|string|text|time")
_ORANGE_FLAGS = re.compile(r"(\s*(class|meta|ignore|weight|[cmiw]|\S+=\S+))*")


class Heading(NamedTuple):
    """The rows from `start` up to `end` describe the columns; any above them are a title."""

    start: int
    end: int
    names: list[str]
    #: The columns that a row may fill, which may be more than have names.
    width: int
    #: See `Table`.
    labelling: frozenset[int] = frozenset()
    has_attributes: bool = False

    @property
    def has_header(self) -> bool:
        return self.end > self.start


def find_heading(head: list[Row], options: ReadOptions, separator: str | None) -> Heading:
    """Without a header, the columns are called 1, 2, 3..."""
    if not options.header and options.layout in (None, "long") and _are_ratings(head):
        return Heading(0, 0, _RATINGS, max(map(len, head)))
    if options.header is not False and separator == "\t" and (heading := _of_orange(head)):
        return heading
    start, has_header = _find_header(head, options, separator)
    if not has_header:
        width = max(map(len, head))
        return Heading(start, start, [str(place + 1) for place in range(width)], width)
    marked = [_ORANGE_NAME.fullmatch(name) for name in trimmed(head[start])]
    if all(marked) and any(found and found[2] for found in marked):  # its header of one row
        aside = frozenset(p for p, found in enumerate(marked) if found and found[1] in ("m", "i"))
        names = [found[3] for found in marked if found]
        return Heading(start, start + 1, names, len(head[start]), aside, has_attributes=True)
    end = start + 1 + _is_underline(head[start + 1 :])
    return Heading(start, end, trimmed(head[start]), len(head[start]))


def _are_ratings(head: list[Row]) -> bool:
    """Whether each row is a person, an item, a few stars and a Unix time, as in MovieLens."""
    rows = (trimmed(row) for row in head if any(row))
    return all(
        len(row) == len(_RATINGS)
        and re.fullmatch(r"(10|\d)([.,]\d)?", row[2])
        and re.fullmatch(r"\d{9,10}(\d{3})?", row[3])
        for row in rows
    )


def _of_orange(head: list[Row]) -> Heading | None:
    """Orange's .tab has a row of types and a row of flags below the names."""
    if len(head) < 4 or not any(head[0]):
        return None
    names, types, flags = head[:3]
    # A type is a word, or else the values that the column may have.
    values = [{row[p] for row in head[3:] if p < len(row)} - {"", "?"} for p in range(len(types))]
    declared = [
        bool(_ORANGE_TYPE.fullmatch(kind) and kind not in found)
        or (" " in kind and found <= {*kind.split()})
        for kind, found in zip(types, values, strict=True)
    ]
    fitting = (
        said or not kind or {kind} >= found
        for said, kind, found in zip(declared, types, values, strict=True)
    )
    if not (any(declared) and all(fitting) and all(map(_ORANGE_FLAGS.fullmatch, flags))):
        return None
    aside = {"meta", "m", "ignore", "i", "weight", "w"}
    labelling = frozenset(p for p, flag in enumerate(flags) if aside.intersection(flag.split()))
    return Heading(0, 3, trimmed(names), len(names), labelling, has_attributes=True)


def are_flags(cells: Collection[str]) -> bool:
    return {cell.casefold() for cell in set(cells)} - {"", "?"} <= TRUE_WORDS | FALSE_WORDS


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
    plain = re.fullmatch(f"{THING}|v|x|col|column|field|", last[1])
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
    if not (len(roles) > 1 or (row[0] and is_row_label(row[0]))):
        return False
    # In a file of baskets, "book" and "ticket" are items, and so stand in other rows too.
    names = [row[place] for role in roles & {"basket", "item"} for place in columns_like(role, row)]
    ragged = len({len(trimmed(other)) for other in rows if any(other)}) > 1
    return not (ragged and _recurring(names, [other for other in rows if other != row]))


def _find_header(head: list[Row], options: ReadOptions, separator: str | None) -> tuple[int, bool]:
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
    over_one_column = all(len(row) == 1 for row in rest) and roles_in(top)
    is_name = (
        over_lists or over_one_column or (roles_in(top) and _LONE_NAME.fullmatch(fold(top[0])))
    )
    lone_name = len(top) == 1 and is_name and not _recurring(top, rest)
    return max(start, places[0]), bool(options.header or needs_names or lone_name)


def trimmed(row: Row) -> Row:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _is_underline(rows: list[Row]) -> bool:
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
    starts_with_an_id = all(is_number(row[0]) for row in [first, *body]) and not all(
        map(is_number, first)
    )
    if any(map(is_number, first)) and (
        layout != "table" or starts_with_an_id or _recurring(first, others)
    ):
        return False
    if layout:
        return not any(a == b != "" for row in others for a, b in zip(first, row, strict=False))
    if 2 * len(set(first)) <= len(first):
        return False  # names differ
    if sum(len(row) == len(first) for row in body) >= 0.6 * len(body):
        return 3 * _recurring(first, others) < len(first) and not _are_baskets(first, body)
    return not _recurring(first, others) and not all(map(all, body))


def _are_baskets(first: Row, body: list[Row]) -> bool:
    """Whether rows of words, of several lengths, have no gap and share items across columns."""
    return (
        not roles_in(first)
        and len(set(map(len, body))) > 1
        and all(all(row) and len(set(row)) == len(row) for row in body)
        and not any(is_number(cell) for row in body for cell in row)
        and cross_columns(body)
    )


def cross_columns(rows: list[Row]) -> bool:
    """Whether some value stands in more than one column, as the items of baskets do."""
    placed = {(place, cell) for row in rows for place, cell in enumerate(row) if cell}
    return len(placed) > len({cell for _, cell in placed})


def _end_of_title(head: list[Row]) -> int:
    """Above baskets, a title is "# comments", or a phrase set off by the only blank row."""
    if comments := len(
        list(takewhile(lambda row: row[0] == "#" or row[0].startswith("# "), head[:-1]))
    ):
        return comments if any(map(any, head[comments:])) else 0
    filled = [index for index, row in enumerate(head) if any(row)]
    gaps = [index for index in filled[1:] if not any(head[index - 1])]
    if len(gaps) != 1 or gaps[0] > _MOST_TITLE_ROWS:
        return 0
    above, below = [trimmed(row) for row in head[filled[0] : gaps[0]]], head[gaps[0] :]
    phrase = len(above[0]) <= 2 and re.search(r"[^\W\d] |:", above[0][0])
    return gaps[0] if phrase and len(above) <= len(below) and _are_titles(above, below) else 0
