"""Find a table's layout and the role of each column, or ask which options settle it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from basketry.core.cells.numbers import is_number
from basketry.errors import BasketryError
from basketry.reading.detect import shapes
from basketry.reading.detect.details import OF_BASKETS, find_details
from basketry.reading.detect.headers import are_flags, numbered_columns
from basketry.reading.detect.long_tables import item_candidates, plan_item_column
from basketry.reading.detect.plan import Plan, named_columns
from basketry.reading.detect.questions import Choice, UndecidedError, question
from basketry.reading.detect.roles import columns_like, roles_in
from basketry.reading.options import ReadOptions
from basketry.reading.table import Table, check_names

_MOST_CHOICES = 8


def make_plan(table: Table, options: ReadOptions, filtered_by: Sequence[int]) -> Plan:
    """`filtered_by` has the columns that `where` names."""
    if not table.names:
        raise BasketryError(f"There are no columns in {table.source}.")
    try:
        return _plan(table, options, filtered_by)
    except UndecidedError as doubt:
        choices = list(_that_work(doubt.choices, table, options, filtered_by))[:_MOST_CHOICES]
        problem = f"{doubt.problem} {table.own_columns.described()}"
        advice = doubt.advice if choices else "Name the columns with `basket=` and `item=`."
        raise question(problem, choices, advice) from None


def _that_work(
    choices: Sequence[Choice], table: Table, options: ReadOptions, filtered_by: Sequence[int]
) -> Iterator[Choice]:
    """Each choice is tried out, and one that leads to a further question takes in its answers."""
    for added, when in choices:
        if "header" in added and added["header"] != table.has_header:
            yield Choice(added, when)  # it makes another table
            continue
        if table.is_text and options.header is None and (not table.has_header or "layout" in added):
            is_settled = not table.has_header and {*added} <= {"basket", "item"}
            needs_saying = not is_settled and (not table.has_header or added["layout"] == "baskets")
            added = added | ({"header": table.has_header} if needs_saying else {})
        try:
            _plan(table, answered := replace(options, **added), filtered_by)
            yield Choice(added, when)
        except UndecidedError as doubt:
            further = [each for each in doubt.choices if not {*each.options} & {*added}][:2]
            for more, also in _that_work(further, table, answered, filtered_by):
                yield Choice(added | more, when or also)
        except BasketryError:
            continue


def _plan(table: Table, options: ReadOptions, filtered_by: Sequence[int]) -> Plan:
    if options.item is not None or options.layout == "long":
        return plan_item_column(table, options)
    own, key = table.own_columns, named_columns(table, options, "basket")
    details = find_details(table, options, (), set(), key)
    taken = {*key, *details.values(), *table.labelling}
    free = [
        p for p in range(len(table.names)) if p not in taken and not shapes.labels_rows(table, p)
    ]
    if options.layout in (None, "onehot") and (
        plan := _plan_onehot(table, options, free, filtered_by)
    ):
        return plan
    numbered = numbered_columns(own.names, own.sample) if table.has_header else []
    has_events = options.customer and options.time and not options.layout
    if options.layout != "table" and not numbered and (has_events or item_candidates(table, key)):
        return plan_item_column(table, options)
    if options.header is None and not table.has_header and not options.layout:
        shapes.ask_about_the_first_row(own)
    layout = options.layout or shapes.wide_layout(own, free, bool(numbered))
    if options.basket is None and len(own.names) > 1:
        key = [p for p in columns_like("basket", own.names) if shapes.is_identifier(table, p)][:1]
    items = [p for p in (numbered if layout == "baskets" and numbered else free) if p not in key]
    return _checked(table, Plan(layout, items, key, details))


def _checked(table: Table, plan: Plan) -> Plan:
    if not plan.items:
        raise BasketryError(
            f"No column is left to give the items. {table.described()}\nCheck `layout=`."
        )
    if plan.layout != "baskets":
        check_names([table.names[position] for position in plan.items])
    return plan


def _plan_onehot(
    table: Table, options: ReadOptions, free: list[int], filtered_by: Sequence[int]
) -> Plan | None:
    cells = {position: set(table.examples(position)) for position in free}
    others = {position for position in free if not are_flags(cells[position])}
    has_lines = roles_in(table.names) >= {"basket", "item"} or table.nested_under
    if has_lines and not options.layout and (others or len(free) < 3):
        return None
    key = named_columns(table, options, "basket")
    if options.basket is None:
        key = [p for p in columns_like("basket", table.names) if p in others | table.labelling][:1]
    details = find_details(table, options, OF_BASKETS, others, key)

    def is_mark(cell: str) -> bool:
        return is_number(cell) or cell.casefold() in shapes.MARKS

    words = {position for position in others if not all(map(is_mark, cells[position]))}
    aside = {*key, *details.values(), *words.intersection(filtered_by)}
    if 0 in others and len(cells[0]) > 4 and shapes.is_identifier(table, 0):
        aside.add(0)
    if options.layout:
        # A column of words with no flag among them describes the basket, as a region does.
        aside |= {position for position in words if not any(map(is_mark, cells[position]))}
    items = [position for position in free if position not in aside]
    if not options.layout and not (
        words <= aside and shapes.looks_onehot(table.own_columns, items, others)
    ):
        return None
    plan = Plan("onehot", items, key, details)
    if unused := [str(table.names[p]) for p in sorted(aside - {*key, *details.values()})]:
        plan.reasons.append(f"These columns are not items: {', '.join(unused)}.")
    return _checked(table, plan)
