"""The columns that say more of a line or a basket: its quantity, money, rating, customer, time."""

import re
from collections.abc import Collection

from basketry.core.cells.numbers import is_number
from basketry.reading.detect.first_lines import stands_once
from basketry.reading.detect.plan import named_columns
from basketry.reading.detect.questions import Choice, UndecidedError
from basketry.reading.detect.roles import tiers
from basketry.reading.options import DETAILS, ReadOptions
from basketry.reading.table import Table

#: The details that a whole basket has, and so any layout.
OF_BASKETS = ("customer", "time")
_CLOCK = re.compile(r"\d\d?:\d\d")
_MONEY = {"price": "price", "amount": "amount", "price or cost": "price"}


def find_details(
    table: Table, options: ReadOptions, roles: Collection[str], free: set[int], key: list[int]
) -> dict[str, int]:
    """The column named for each role; or for `roles`, the one among `free` whose name says so."""
    details = {role: found[0] for role in DETAILS if (found := named_columns(table, options, role))}
    free = free - {*details.values()}
    for role in roles:
        if getattr(options, role) is None and role not in _MONEY:
            found = _suggested(table, role, free)
            if len(found) > 1 and role == "quantity":
                choices = [Choice({role: table.names[position]}) for position in found]
                raise UndecidedError("Cannot tell which column has the quantity.", choices)
            if found and (role != "rating" or all(map(is_number, table.examples(found[0])))):
                details[role] = found[0]
    if "price" in roles and options.price is None and options.amount is None:
        details |= _money(table, free, key, "quantity" in details)
    return {role: details[role] for role in DETAILS if role in details}


def _suggested(table: Table, role: str, free: set[int]) -> list[int]:
    """Exports have many columns that a shop never fills, so one that has values comes first."""
    groups = [
        [p for p in tier if p in free] for tier in tiers(role, table.names, table.nested_under)
    ]
    filled = ([position for position in group if table.examples(position)] for group in groups)
    return next(filter(None, filled), None) or next(filter(None, groups), [])


def _money(table: Table, free: set[int], key: list[int], has_quantity: bool) -> dict[str, int]:
    for kind, role in _MONEY.items():
        for tier in tiers(kind, table.names, table.nested_under):
            for position in tier:
                if position in free and (
                    role == "price" or _is_line_total(table, position, key, has_quantity)
                ):
                    return {role: position}
    return {}


def _is_line_total(table: Table, position: int, key: list[int], has_quantity: bool) -> bool:
    """Not the total of the whole order, nor an "amount" that may be a number of pieces."""
    if not has_quantity and all(
        cell.isdigit() and len(cell) < 3 for cell in table.examples(position)
    ):
        return False
    keys = list(zip(*map(table.sample_cells, key), strict=True))
    cells = table.sample_cells(position)
    further = [n for n in range(1, len(keys)) if keys[n] == keys[n - 1] or not any(keys[n])]
    repeats = bool(further) and all(cells[n] == cells[n - 1] for n in further)
    return not repeats and not stands_once(cells, set(further))


def clock_column(table: Table, day: int) -> int | None:
    """The column with the time of day, if the one at `day` has none."""
    if any(":" in cell for cell in table.examples(day)):
        return None
    others = (
        p for tier in tiers("time", table.names, table.nested_under) for p in tier if p != day
    )
    clocks = (p for p in others if table.examples(p) and all(map(_CLOCK.match, table.examples(p))))
    return next(clocks, None)
