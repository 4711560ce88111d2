"""The commands that mine: rules, itemsets and explain."""

import argparse

import basketry as bk
from basketry.cli import analysis, output
from basketry.cli.messages import showing_progress
from basketry.cli.options import SIDES, SUPPORT, Commands, add_command, add_flags, given
from basketry.cli.source import add_source, read_baskets
from basketry.cli.spark import add_spark, run_on_spark
from basketry.errors import require_choice

_FOR_RULES = (*SUPPORT, "min_confidence", "min_lift", "max_consequent", *SIDES)
_FOR_EXPLAIN = (*SUPPORT, "min_confidence")
_FOR_SEARCH = ("max_size", "algorithm", "threads", "max_results")


def register(commands: Commands) -> None:
    parser = add_command(commands, "rules", _rules, "Mine association rules.")
    add_source(parser)
    flags = parser.add_argument_group("rules")
    add_flags(flags, *_FOR_RULES)
    flags.add_argument(
        "--measures",
        action="append",
        metavar="NAMES",
        help="further columns, such as leverage,conviction; or all",
    )
    analysis.add_refinements(parser)
    _add_engine_and_output(parser)

    parser = add_command(commands, "itemsets", _itemsets, "Mine frequent itemsets.")
    add_source(parser)
    flags = parser.add_argument_group("itemsets")
    add_flags(flags, *SUPPORT)
    flags.add_argument("--top", type=int, metavar="K", help="the K most frequent; needs no support")
    flags.add_argument("--kind", help="all (the default), closed, maximal or generators")
    flags.add_argument("--min-size", type=int, metavar="N", help="fewest items in a set")
    _add_engine_and_output(parser)

    parser = add_command(commands, "explain", _explain, "Show Apriori's working, level by level.")
    add_source(parser)
    add_flags(parser.add_argument_group("thresholds"), *_FOR_EXPLAIN)
    output.add_output(parser, rows=None)


def _add_engine_and_output(parser: argparse.ArgumentParser) -> None:
    add_flags(parser.add_argument_group("search"), *_FOR_SEARCH)
    output.add_output(parser).add_argument(
        "--sort", metavar="COLUMN", help="the column to rank by (default: lift, or count)"
    )
    add_spark(parser)


def _check_before_reading(options: argparse.Namespace) -> None:
    """A large file takes seconds to read, so refuse a bad threshold or output first."""
    from basketry.core import thresholds

    output.check_output(options)
    if getattr(options, "top", None) is None:
        thresholds.least_count(options.min_support, options.min_count, basket_count=1)
    thresholds.least_confidence(getattr(options, "min_confidence", None) or 0)
    thresholds.least_lift(getattr(options, "min_lift", None))


def _rules(options: argparse.Namespace) -> None:
    from basketry.core.measures import MEASURES

    measures = [name.strip() for names in options.measures or () for name in names.split(",")]
    for name in {*measures} - {"all"}:
        require_choice("measures", name, MEASURES)
    if options.spark is not None:
        options.measures = measures
        run_on_spark(options, "rule")
        return
    _check_before_reading(options)
    with showing_progress():
        baskets = read_baskets(options)
        rules = bk.mine_rules(baskets, **given(options, *_FOR_RULES, *_FOR_SEARCH))
        rules = analysis.refine(rules, baskets, options)
        if measures:
            rules = rules.with_measures(*([] if measures == ["all"] else measures))
    analysis.emit_rules(rules.sort(options.sort) if options.sort else rules, options)


def _itemsets(options: argparse.Namespace) -> None:
    if options.spark is not None:
        run_on_spark(options, "itemset")
        return
    _check_before_reading(options)
    asked = given(options, *SUPPORT, "min_size", "kind", "top", *_FOR_SEARCH)
    with showing_progress():
        itemsets = bk.mine_itemsets(read_baskets(options), **asked)
    output.emit(itemsets.sort(options.sort) if options.sort else itemsets, options)


def _explain(options: argparse.Namespace) -> None:
    _check_before_reading(options)
    with showing_progress():
        working = bk.explain(read_baskets(options), **given(options, *_FOR_EXPLAIN))
    if options.output or options.format != "table":
        output.emit_table(working.to_polars(), "", options)
    else:
        output.show(working.page)
