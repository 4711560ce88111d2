"""Find a table's layout and the role of each column, or stop and say which options settle it."""

from dataclasses import dataclass, field
from typing import Any

from basketry.core.cells.numbers import is_number
from basketry.core.names import fold
from basketry.errors import BasketryError
from basketry.reading.detect.headers import (
    are_bracketed,
    are_flags,
    columns_like,
    is_row_label,
    numbered_columns,
    roles_in,
)
from basketry.reading.detect.shapes import (
    MARKS,
    holds_lists,
    is_identifier,
    labels_rows,
    looks_onehot,
    names_its_rows,
    share_of_lists,
    wide_layout,
)
from basketry.reading.options import DETAILS, ReadOptions, log
from basketry.reading.table import Table


@dataclass
class Plan:
    """Which columns to read, and as what."""

    layout: str
    #: The columns that give items, and those that say which basket. With none, a row is a basket.
    items: list[int]
    basket: list[int]
    #: The column for each of quantity, price, customer and time that has one.
    details: dict[str, int] = field(default_factory=dict)
    #: Whether one cell holds all the items of a row.
    listed: bool = False

    def options(self, names: list[Any]) -> dict[str, Any]:
        """The options of `read` that would ask for this plan."""
        key = [names[position] for position in self.basket]
        options: dict[str, Any] = {"layout": self.layout}
        if key:
            options["basket"] = key if len(key) > 1 else key[0]
        if self.layout == "long" or self.listed:
            options["item"] = names[self.items[0]]
        return options | {role: names[position] for role, position in self.details.items()}


def make_plan(table: Table, options: ReadOptions, filtered_by: list[int]) -> Plan:
    """`filtered_by` has the columns that `where` names."""
    if not table.names:
        raise BasketryError(f"There are no columns in {table.source}.")
    if options.item is not None or options.layout == "long":
        return _plan_item_column(table, options)
    key = _named(table, options, "basket")
    details = {role: found[0] for role in DETAILS if (found := _named(table, options, role))}
    taken = {*key, *details.values(), *range(table.index_width)}
    free = [p for p in range(len(table.names)) if p not in taken and not labels_rows(table, p)]
    if options.layout in (None, "onehot") and (
        plan := _plan_onehot(table, options, free, filtered_by)
    ):
        return plan
    numbered = numbered_columns(table.names, table.sample) if table.has_header else []
    if options.layout != "table" and not numbered and _item_candidates(table):
        return _plan_item_column(table, options)
    if options.header is None and not table.has_header and names_its_rows(table):
        owner, held = table.sample[0][:2]
        raise table.confusion(
            "Cannot tell whether the first row is a header, over a name and then its items.",
            f"If so, give `basket={owner!r}` `item={held!r}`; if it is a basket, `header=False`.",
        )
    layout = options.layout or wide_layout(table, free, bool(numbered))
    if options.basket is None and len(table.names) > 1:
        key = [p for p in columns_like("basket", table.names) if is_identifier(table, p)][:1]
    items = [p for p in (numbered if layout == "baskets" and numbered else free) if p not in key]
    return Plan(layout, items, key, details)


def _named(table: Table, options: ReadOptions, role: str) -> list[int]:
    found = [table.find(name, role) for name in options.columns[role]]
    if len(found) > 1 and role != "basket":
        raise BasketryError(f"`{role}=` takes one column; got {getattr(options, role)!r}.")
    return list(dict.fromkeys(found))


def _details(
    table: Table, options: ReadOptions, roles: tuple[str, ...], free: set[int]
) -> dict[str, int]:
    """The column named for each role, or else the one among `free` whose name says so."""
    details = {}
    for role in DETAILS:
        found = _named(table, options, role)
        if getattr(options, role) is None and role in roles:
            found = [position for position in columns_like(role, table.names) if position in free]
        if len(found) == 1:
            details[role] = found[0]
        elif found and role == "quantity":
            raise table.confusion(
                "Cannot tell which column has the quantity.", _either(table, role, found)
            )
    return details


def _either(table: Table, role: str, positions: list[int]) -> str:
    return f"Give {' or '.join(f'`{role}={table.names[p]!r}`' for p in positions)}."


def _item_candidates(table: Table) -> list[int]:
    everything = range(len(table.names))
    lists = [position for position in everything if holds_lists(table, position)]
    named = columns_like("item", table.names) if table.has_header else []
    if named and all(is_number(cell) for p in named for cell in table.examples(p)):
        # Beside a column of names, "Item" may only number the lines of an invoice.
        rest = ["" if p in named else name for p, name in enumerate(table.names)]
        worded = [
            p for p in columns_like("item", rest) if not all(map(is_number, table.examples(p)))
        ]
        named = worded or named
    if named or lists:
        return [position for position in named if position in lists] or named or lists
    *others, last = everything
    keyed = all(is_row_label(table.names[p]) or roles_in([table.names[p]]) for p in others)
    return [last] if keyed and table.has_header and share_of_lists(table, last) >= 0.3 else []


def _plan_item_column(table: Table, options: ReadOptions) -> Plan:
    """One column has the items: one in each cell, or a list of them."""
    pair = options.layout == "long" and len(table.names) == 2
    key = _named(table, options, "basket")
    items = _named(table, options, "item") or [p for p in _item_candidates(table) if p not in key]
    items = items or ([p for p in (1, 0) if p not in key][:1] if pair else [])
    if len(items) != 1:
        advice = _either(table, "item", items) if items else "Give `item=COLUMN`."
        raise table.confusion("Cannot tell which column has the items.", advice)
    if items[0] in key:
        raise BasketryError("`basket=` and `item=` must name different columns.")
    if options.basket is None:
        key = [p for p in columns_like("basket", table.names) if p not in items]
        key = key or ([1 - items[0]] if pair else [])
        if len(key) > 1:
            raise table.confusion(
                "Cannot tell which column says which basket.", _either(table, "basket", key)
            )
    listed = _is_listed(table, options, items[0], key)
    if not key and not listed:
        raise table.confusion(
            "Cannot tell which column says which basket.", _basket_advice(table, items[0])
        )
    free = set(range(len(table.names))) - {*items, *(key if len(key) == 1 else [])}
    details = _details(
        table, options, DETAILS[-2:] if listed else (*DETAILS[:2], *DETAILS[-2:]), free
    )
    return Plan("baskets" if listed else "long", items, key, details, listed)


def _is_listed(table: Table, options: ReadOptions, item: int, key: list[int]) -> bool:
    if options.layout == "long" and not options.item_separator:
        return False
    if options.layout or options.item_separator or table.holds_lists(item) or len(table.names) == 1:
        return True
    cells, share = table.examples(item), share_of_lists(table, item)
    keys = [tuple(row[p] for p in key if p < len(row)) for row in table.sample]
    one_row_each = not key or len(set(keys)) == len(keys)
    if not one_row_each or not cells:
        return False
    if are_bracketed(cells):
        return True
    name = fold(table.names[item])
    plural = name.endswith(("s", "list", "set", "bought", "purchased")) or not roles_in([name]) - {
        "basket"
    }
    runs_on = item == len(table.names) - 1 and table.runs_on
    if plural and (share >= 0.3 or runs_on or (share and not key)):
        return True
    if key and len(cells) > 2 and share > (0 if plural else 0.5):
        raise table.confusion(
            f"Cannot tell whether a cell of {table.names[item]!r} is one item or a list of them.",
            "Give `layout='long'` for one item, or `layout='baskets'` for a list.",
        )
    return False


def _basket_advice(table: Table, item: int) -> str:
    customer, time = (columns_like(role, table.names)[:1] for role in ("customer", "time"))
    ways = ["`basket=COLUMN` if rows with one value there make a basket"]
    if customer:
        who = table.names[customer[0]]
        ways = [f"`basket={who!r}` for a basket of all that each one took"]
        ways += [f"`basket={[who, table.names[p]]!r}` for a basket each time" for p in time]
    ways.append(f"`layout='baskets'` if each cell of {table.names[item]!r} lists a basket's items")
    return "\n  ".join(["Give one of:", *ways])


def _plan_onehot(
    table: Table, options: ReadOptions, free: list[int], filtered_by: list[int]
) -> Plan | None:
    cells = {position: set(table.examples(position)) for position in free}
    others = {position for position in free if not are_flags(list(cells[position]))}
    plain = roles_in(table.names) >= {"basket", "item"}
    if plain and not options.layout and (others or len(free) < 3):
        return None
    key = _named(table, options, "basket")
    if options.basket is None:
        key = [
            p for p in columns_like("basket", table.names) if p in others or p < table.index_width
        ][:1]
    details = _details(table, options, DETAILS[-2:], others)
    words = {p for p in others if not all(is_number(c) or c.casefold() in MARKS for c in cells[p])}
    aside = {*key, *details.values(), *words.intersection(filtered_by)}
    if 0 in others and len(cells[0]) > 4 and is_identifier(table, 0):
        aside.add(0)
    if options.layout:
        # A column of words with no flag among them describes the basket, as a region does.
        aside |= {
            p for p in words if not any(is_number(c) or c.casefold() in MARKS for c in cells[p])
        }
    items = [position for position in free if position not in aside]
    if not options.layout and not (words <= aside and looks_onehot(table, items, others)):
        return None
    if unused := [str(table.names[p]) for p in sorted(aside - {*key, *details.values()})]:
        log.info(f"These columns are not items: {', '.join(unused)}.")
    return Plan("onehot", items, key, details)
