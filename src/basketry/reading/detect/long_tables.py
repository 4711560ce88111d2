"""The plan for a table in which one column has the items: one in each cell, or a list of them."""

from itertools import groupby

from basketry.core.names import fold
from basketry.errors import BasketryError
from basketry.reading.detect.details import OF_BASKETS, clock_column, find_details
from basketry.reading.detect.first_lines import fields_on_first_lines
from basketry.reading.detect.headers import are_bracketed
from basketry.reading.detect.identity import bare_name_column, code_column, name_columns
from basketry.reading.detect.nesting import RECORD_NUMBER
from basketry.reading.detect.plan import Plan, named_columns
from basketry.reading.detect.questions import Choice, UndecidedError
from basketry.reading.detect.roles import LINE, columns_like, is_row_label, meaning, roles_in, tiers
from basketry.reading.detect.shapes import (
    holds_lists,
    is_identifier,
    likely_columns,
    share_of_lists,
)
from basketry.reading.options import DETAILS, ReadOptions
from basketry.reading.table import Table

_FEW_LINES = 10
_ORDER_LABELS = (RECORD_NUMBER, "name", "number", "reference", "id")


def item_candidates(table: Table, taken: list[int]) -> list[int]:
    everything = range(len(table.own_columns.names))
    lists = [] if table.nested_under else [p for p in everything if holds_lists(table, p)]
    groups = (
        [p for p in tier if p not in taken]
        for tier in tiers("item", table.names, table.nested_under)
    )
    named = name_columns(table, taken) or next(filter(None, groups), [])
    if named or lists:
        named = [position for position in named if table.examples(position)] or named
        return [position for position in named if position in lists] or named or lists
    *others, last = everything
    keyed = all(is_row_label(table.names[p]) or roles_in([table.names[p]]) for p in others)
    return [last] if keyed and table.has_header and share_of_lists(table, last) >= 0.3 else []


def plan_item_column(table: Table, options: ReadOptions) -> Plan:
    pair = options.layout == "long" and len(table.own_columns.names) == 2
    plan = Plan(
        "long", named_columns(table, options, "item"), named_columns(table, options, "basket")
    )
    is_named = bool(plan.items)
    plan.items = plan.items or item_candidates(table, plan.basket)
    plan.items = plan.items or ([p for p in (1, 0) if p not in plan.basket][:1] if pair else [])
    if not plan.items:
        raise _which_items(
            table,
            likely_columns(
                table, [p for role in options.columns for p in named_columns(table, options, role)]
            ),
        )
    if {*plan.items} & {*plan.basket}:
        raise BasketryError("`basket=` and `item=` must name different columns.")
    if options.basket is None:
        plan.basket = _find_key(table, plan) or ([1 - plan.items[0]] if pair else [])
    if not is_named:
        _settle_identity(table, plan)
    if options.label_column is not None and options.labels is None:
        plan.label = table.find(options.label_column, "label_column")
    plan.listed = len(plan.items) == 1 and _is_listed(table, options, plan)
    if plan.listed or (len(plan.items) > 1 and not plan.basket and options.layout != "long"):
        plan.layout = "baskets"
    elif not plan.basket:
        plan.basket = _person_as_key(table, plan, options)
    free = set(range(len(table.names))) - {
        *plan.items,
        *(plan.basket if len(plan.basket) == 1 else []),
    }
    roles = DETAILS if plan.layout == "long" else OF_BASKETS
    plan.details = find_details(table, options, roles, free, plan.basket)
    if plan.layout == "long" and len(plan.items) == 1:
        categories = columns_like("category", table.names, table.nested_under)
        plan.category = next((p for p in categories if p in free and table.examples(p)), None)
    if plan.layout == "long" and options.where:
        has_line_columns = meaning(str(table.names[plan.items[0]])).startswith(LINE)
        plan.fields_stand_once = (
            has_line_columns or fields_on_first_lines(table, plan.basket[-1]) > 0
        )
    if plan.layout == "long" and "time" in plan.details and plan.details["time"] not in plan.basket:
        plan.clock = clock_column(table, plan.details["time"])
    if plan.layout == "long" and options.basket is None:
        _require_one_store(table, plan)
    return plan


def _require_one_store(table: Table, plan: Plan) -> None:
    key, *others = plan.basket
    name, stores = table.names[key], columns_like("store", table.names)
    if others or not stores or columns_like("customer", [name]):
        return
    lines = zip(*map(table.sample_cells, (key, stores[0], plan.items[0])), strict=True)
    pairs = {line[:2] for line in lines if all(line)}
    if len(pairs) > 1.25 * len(dict.fromkeys(pair[0] for pair in pairs)):
        store = table.names[stores[0]]
        raise UndecidedError(
            f"One {name!r} has the lines of more than one {store!r}.",
            [
                Choice({"basket": [store, name]}, "if each numbers its own"),
                Choice({"basket": name}, "if they share baskets"),
            ],
        )


def _which_items(table: Table, positions: list[int]) -> UndecidedError:
    choices = [Choice({"item": table.names[position]}) for position in positions]
    return UndecidedError("Cannot tell which column has the items.", choices)


def _settle_identity(table: Table, plan: Plan) -> None:
    """Leave one of `plan.items`; or take a code as the item, and that column as its name."""
    names = sorted(plan.items, key=lambda p: not fold(table.names[p]).endswith("name"))
    has_names = plan.items == name_columns(table, plan.basket) and not holds_lists(table, names[0])
    if has_names and (code := code_column(table, names[0], plan.basket)) is not None:
        plan.items, plan.label = [code], names[0]
    elif len({tuple(table.sample_cells(p)) for p in names}) == 1 and (
        len(names) == 1 or table.sample
    ):
        plan.items = names[:1]
        plan.label = None if has_names else bare_name_column(table, names[0], plan.basket)
    else:
        raise _which_items(table, plan.items)


def _find_key(table: Table, plan: Plan) -> list[int]:
    """The column that says which basket, by its name or else by the shape of the export."""
    lines = [row for row, cell in enumerate(table.sample_cells(plan.items[0])) if cell]

    def filled(position: int) -> int:
        return sum(map(bool, map(table.sample_cells(position).__getitem__, lines)))

    groups = [
        [p for p in tier if p not in plan.items and (filled(p) or not lines)]
        for tier in tiers("basket", table.names, table.nested_under)
    ]
    named = next(filter(None, groups), [])
    named = [position for position in named if filled(position) == max(map(filled, named))]
    # A column with a number of its own on every line does not group them.
    if len(lines) > _FEW_LINES:
        named = [position for position in named if not is_identifier(table, position)] or named
    if not named or filled(named[0]) < len(lines):
        whole = [p for p in range(len(table.names)) if filled(p) == len(lines) > 0]
        if (found := _key_by_shape(table, plan, whole, bool(named))) is not None:
            return [found]
    if len({_grouping(table, position) for position in named}) > 1 or (
        named[1:] and len(lines) < 2
    ):
        choices = [Choice({"basket": table.names[position]}) for position in named]
        raise UndecidedError("Cannot tell which column says which basket.", choices)
    return named[:1]


def _grouping(table: Table, position: int) -> tuple[int, ...]:
    """Two columns with the same grouping make the same baskets."""
    firsts: dict[str, int] = {}
    return tuple(firsts.setdefault(cell, len(firsts)) for cell in table.sample_cells(position))


def _key_by_shape(table: Table, plan: Plan, whole: list[int], has_rival: bool) -> int | None:
    """`whole` has the columns that every line fills."""
    if meaning(str(table.names[plan.items[0]]), table.nested_under).startswith(LINE):
        # Beside columns that are called the lines', a bare Name or Id is the order's.
        folded = [fold(name) for name in table.names]
        order = _ORDER_LABELS[:1] + _ORDER_LABELS[:0:-1] if table.nested_under else _ORDER_LABELS
        labels = [folded.index(name) for name in order if name in folded]
        usable = [p for p in labels if p in whole] or [
            p for p in labels if table.examples(p) and not has_rival
        ]
        if usable:
            return usable[0]
    for position in whole:
        cells = table.examples(position)
        is_free = position not in plan.items and not roles_in([table.names[position]])
        is_in_runs = _keeps_together(cells) and len(set(cells)) > 1
        if is_free and is_in_runs and fields_on_first_lines(table, position) > 1:
            name = table.names[position]
            plan.reasons.append(f"{name!r} changes just where an order's own fields are filled.")
            return position
    return None


def _keeps_together(cells: list[str]) -> bool:
    return sum(1 for _ in groupby(cells)) == len(set(cells))


def _person_as_key(table: Table, plan: Plan, options: ReadOptions) -> list[int]:
    """Ratings have no orders, so a person's are one basket. Of any other table, this asks."""
    customer, time, rating, quantity = (
        named_columns(table, options, role)
        or [p for p in columns_like(role, table.names) if p not in plan.items][:1]
        for role in ("customer", "time", "rating", "quantity")
    )
    if customer and rating and not quantity:
        plan.reasons.append("These are ratings with no orders, so each person's make one basket.")
        return customer
    if customer and time and (options.for_histories or (options.customer and options.time)):
        return customer + time
    if customer:
        who = table.names[customer[0]]
        choices = [Choice({"basket": who}, "for a basket of all that each one took")]
        choices += [
            Choice({"basket": [who, table.names[p]]}, "for a basket each time") for p in time
        ]
    else:
        others = likely_columns(
            table, [*plan.items, *([] if plan.label is None else [plan.label])], True
        )
        choices = [
            Choice({"basket": table.names[p]}, "if rows with one value there make a basket")
            for p in others
        ]
    if len(plan.items) == 1:
        name = table.names[plan.items[0] if plan.label is None else plan.label]
        choices.append(
            Choice({"layout": "baskets"}, f"if each cell of {name!r} lists a basket's items")
        )
    raise UndecidedError("Cannot tell which column says which basket.", choices)


def _is_listed(table: Table, options: ReadOptions, plan: Plan) -> bool:
    (item,), key, own = plan.items, plan.basket, table.own_columns
    if options.layout == "long" and not options.item_separator:
        return False
    if options.layout or options.item_separator or table.holds_lists(item) or len(own.names) == 1:
        if plan.label is not None and options.item is None:
            plan.items, plan.label = [plan.label], None
        return True
    cells = table.examples(item)
    keys = list(zip(*map(table.sample_cells, key), strict=True))
    if len(set(keys)) < len(keys) or not cells or table.nested_under:
        return False
    if are_bracketed(cells):
        return True
    name, share = fold(table.names[item]), share_of_lists(table, item)
    plural = name.endswith(("s", "list", "set", "bought", "purchased")) or "item" not in roles_in(
        [table.names[item]]
    )
    runs_on = item == len(own.names) - 1 and own.runs_on
    if plural and (share >= 0.3 or runs_on or (share and not key)):
        return True
    if key and len(cells) > 2 and share > (0 if plural else 0.5):
        raise UndecidedError(
            f"Cannot tell whether a cell of {table.names[item]!r} is one item or a list of them.",
            [
                Choice({"layout": "long"}, "for one item"),
                Choice({"layout": "baskets"}, "for a list"),
            ],
        )
    return False
