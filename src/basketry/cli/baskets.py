"""The commands that describe and list baskets: inspect and baskets."""

import argparse
from dataclasses import replace

from basketry.cli.messages import as_flags, say, showing_progress
from basketry.cli.options import Commands, add_command, add_flag, given
from basketry.cli.output import add_output, check_output, emit_table, show, show_view
from basketry.cli.source import add_source, read_baskets

_TABLES = {
    "baskets": "to_polars",
    "customers": "customer_table",
    "items": "item_table",
    "lines": "line_table",
}


def register(commands: Commands) -> None:
    summary = "Show how a file is read, what it holds, and how many itemsets each support gives."
    parser = add_command(commands, "inspect", _inspect, summary)
    add_source(parser)
    add_output(parser, rows=10)

    parser = add_command(commands, "baskets", _baskets, "List the baskets that have certain items.")
    add_source(parser)
    flags = parser.add_argument_group("which baskets (repeat a flag for more)")
    add_flag(flags, "containing", "ITEM", "an item that they must have", repeated=True)
    add_flag(flags, "lacking", "ITEM", "an item that they must not have", repeated=True)
    summary = "keep whole baskets that pass, such as \"size > 2 AND time >= '2025-06-01'\""
    add_flag(flags, "filter", "CONDITION", summary, repeated=True)
    add_flag(flags, "per", "UNIT", "basket (the default), or customer to keep whole customers")
    summary = "what to list of those baskets (default: baskets)"
    add_output(parser).add_argument("--rows", choices=_TABLES, default="baskets", help=summary)


def _inspect(options: argparse.Namespace) -> None:
    from basketry.output.display import Page

    check_output(options)
    with showing_progress():
        summary = read_baskets(options).summary()
    if options.output or options.format != "table":
        emit_table(summary.to_polars(), "", options)
        return
    views = summary.views(options.show)
    show(Page([replace(view, note=as_flags(view.note, options)) for view in views]))


def _baskets(options: argparse.Namespace) -> None:
    from basketry.core.column_specs import NUMBER
    from basketry.output.display import counted

    check_output(options)
    with showing_progress():
        asked = given(options, "containing", "lacking", "per")
        baskets = read_baskets(options).filter(*options.filter or (), **asked)
    if options.rows == "baskets" and options.format == "table" and not options.output:
        show_view(baskets.view(options.show, every_column=True), options)
        if options.per == "customer":
            say("For a row for each customer, give `rows=customers`.", options)
        return
    table = getattr(baskets, _TABLES[options.rows])()
    specs = {} if options.rows == "baskets" else {"amount": NUMBER}
    emit_table(table, counted(len(table), options.rows[:-1]), options, specs)
