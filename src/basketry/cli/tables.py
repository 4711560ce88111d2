"""The commands related and trend."""

import argparse
from pathlib import Path
from typing import Any

from basketry.cli import output
from basketry.cli.messages import say, showing_progress
from basketry.cli.options import SIDES, Commands, add_command, add_flag, add_flags, given
from basketry.cli.source import add_source, read_baskets
from basketry.errors import BasketryError

_RULES_TO_FOLLOW = 6
_FOR_TREND = (
    "antecedent_count",
    "confidence",
    "confidence_low",
    "confidence_high",
    "adjusted_lift",
)


def register(commands: Commands) -> None:
    parser = add_command(commands, "related", _related, "List every product's best partners.")
    add_source(parser)
    flags = parser.add_argument_group("partners")
    add_flag(flags, "top", "N", "most partners for each item (default 5)")
    add_flags(flags, "same_range", "within")
    output.add_output(parser)

    parser = add_command(commands, "trend", _trend, "Follow rules by month, or across stores.")
    add_source(parser)
    flags = parser.add_argument_group("trend")
    summary = "day, week, month (the default), quarter, year or weekday; or a column, such as Store"
    flags.add_argument("--by", default="month", metavar="PERIOD", help=summary)
    flags.add_argument("--plot", metavar="FILE", help="also draw it, in this .html file")
    flags = parser.add_argument_group("which rules (by default, the leading findings of discover)")
    for side, where in zip(SIDES, ("left", "right"), strict=True):
        summary = f"an item on the {where}; with both sides given, they make one rule"
        add_flag(flags, side, "ITEM", summary, repeated=True)
    add_flag(flags, "top", "N", f"how many findings (default {_RULES_TO_FOLLOW})")
    add_flag(flags, "rules", "FILE", "a .parquet file of rules")
    output.add_output(parser, rows=26)


def _related(options: argparse.Namespace) -> None:
    from basketry.analysis.partners import related_with_settings
    from basketry.core.column_specs import SPECS
    from basketry.output.display import counted

    output.check_output(options)
    with showing_progress():
        asked = given(options, "top", "same_range", "within")
        table, settings = related_with_settings(baskets := read_baskets(options), **asked)
    title = f"{counted(len(table), 'partner')} from {counted(len(baskets), 'basket')}"
    if options.format == "table" and not options.output:  # a person looks for the best-sellers
        sales = (table["count"] / table["confidence"]).round()
        table = table.drop("item_id", "related_id").sort(-sales, maintain_order=True)
    settings = output.settings_of(options) | {"baskets": len(baskets)} | settings
    output.emit_table(table, title, options, SPECS, settings)


def _trend(options: argparse.Namespace) -> None:
    import basketry as bk
    from basketry.analysis.periods import grouping_column
    from basketry.core.column_specs import SPECS
    from basketry.output.display import counted

    output.check_output(options)
    asked = given(options, *SIDES, "top")
    is_one_rule = options.antecedent and options.consequent
    if (options.rules and asked) or (is_one_rule and options.top is not None):
        raise BasketryError(
            "Choose the rules in one way: `rules=`; `antecedent=` and `consequent=`; or `top=`."
        )
    if options.plot:
        if Path(options.plot).suffix.lower() not in (".html", ".htm"):
            raise BasketryError(f"Cannot write {options.plot}: `plot=` must end in .html.")
        inputs = argparse.Namespace(**{**vars(options), "plot": None})
        output.refuse_bad_target(options.plot, inputs)
    with showing_progress():
        baskets = read_baskets(options)
        grouping_column(baskets, options.by, "by")  # refuses a mistake before the search
        rules: Any = [(options.antecedent, options.consequent)]
        if options.rules:
            rules = bk.load(options.rules)
        elif not is_one_rule:
            asked.setdefault("top", _RULES_TO_FOLLOW)
            rules = bk.discover(baskets, **asked)
        table = bk.trend(rules, baskets, by=options.by)
    if len(rules) == 0:
        output.say_note(rules, options)
    if options.plot:
        _write_plot(bk.plot(table), options)
    title = f"{counted(len(rules), 'rule')} by {options.by}, with 95% intervals"
    if options.format == "table" and not options.output:
        title += ", wherever the antecedent sold"
        table = table.filter(table["antecedent_count"] > 0)[[*table.columns[:3], *_FOR_TREND]]
    output.emit_table(table, title, options, SPECS)


def _write_plot(figure: Any, options: argparse.Namespace) -> None:
    from basketry.output.atomic import atomic_write

    with atomic_write(options.plot) as file:
        file.write(figure.to_html(config={"displaylogo": False}).encode(errors="replace"))
    say(f"Wrote a plot to {options.plot}.", options)
