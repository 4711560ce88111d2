"""The commands discover and compare, and their tools as flags for any rules."""

import argparse
from typing import TYPE_CHECKING

from basketry.cli import output
from basketry.cli.messages import say, showing_progress
from basketry.cli.options import SIDES, Commands, add_command, add_flags, given
from basketry.cli.source import add_reading_flags, add_source, read_baskets
from basketry.errors import BasketryError

if TYPE_CHECKING:
    from basketry.cli.options import Flags
    from basketry.core.baskets import Baskets
    from basketry.core.rules import Rules
    from basketry.output.display import View

# Of compare's table: the rates that were tested, so that a row fits a narrow terminal.
_ON_SCREEN = (*SIDES, "change", "first_rate", "second_rate", "differs_in", "item", "p_value")


def register(commands: Commands) -> None:
    parser = add_command(
        commands, "discover", _discover, "Find the rules worth acting on, with no thresholds."
    )
    add_source(parser)
    flags = parser.add_argument_group("findings")
    add_flags(flags, "top", "by", *SIDES, "within", "same_range", "diverse", "threads")
    flags.add_argument(
        "--substitutes", action="store_true", help="find items that avoid each other"
    )
    _add_categories(flags)
    _add_alpha_and_sentences(flags)
    output.add_output(parser)

    parser = add_command(
        commands, "compare", _compare, "Find the rules that differ between two segments or periods."
    )
    parser.add_argument("source", metavar="FILE", help="the baskets, or the first set of them")
    parser.add_argument("second_source", metavar="SECOND_FILE", nargs="?", help="the second set")
    add_reading_flags(parser)
    flags = parser.add_argument_group("comparison")
    for side, country in (("first", "France"), ("second", "Germany")):
        summary = f"the lines of the {side} set, such as \"Country = '{country}'\""
        flags.add_argument(f"--{side}", metavar="CONDITION", help=summary)
    _add_alpha_and_sentences(flags)
    output.add_output(parser)


def add_refinements(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `refine` and `emit_rules` obey."""
    flags = parser.add_argument_group("refining")
    flags.add_argument(
        "--adjust", action="store_true", help="add measures that allow for size and season"
    )
    flags.add_argument(
        "--significant", action="store_true", help="keep rules that pass the test of discover"
    )
    flags.add_argument("--method", help="for --significant: holm (the default) or bh")
    add_flags(flags, "within")
    flags.add_argument(
        "--non-redundant", action="store_true", help="drop rules that a simpler one does as well as"
    )
    flags.add_argument("--families", action="store_true", help="name each rule's set of products")
    _add_categories(flags)
    _add_alpha_and_sentences(flags)


def _add_categories(flags: "Flags") -> None:
    flags.add_argument(
        "--cross-category",
        metavar="FILE",
        help="keep rules that cross categories, given a table of items and their categories",
    )
    flags.add_argument("--category-column", metavar="COLUMN", help="that table's column to use")


def _add_alpha_and_sentences(flags: "Flags") -> None:
    add_flags(flags, "alpha")
    flags.add_argument("--sentences", action="store_true", help="say each row in a plain sentence")


def refine(rules: "Rules", baskets: "Baskets", options: argparse.Namespace) -> "Rules":
    """Apply the flags of `add_refinements`, but for --sentences, which `emit_rules` obeys."""
    from basketry import analysis

    if (testing := given(options, "method", "alpha")) and not options.significant:
        raise BasketryError(f"`{next(iter(testing))}=` needs `significant=True`.")
    if (fixed := given(options, "within")) and not (options.significant or options.adjust):
        raise BasketryError("`within=` needs `significant=True` or `adjust=True`.")
    if options.category_column and not options.cross_category:
        raise BasketryError("`category_column=` needs `cross_category=`.")
    if options.non_redundant:  # first, while the simpler rules are all there to compare with
        rules = analysis.non_redundant(
            rules, baskets if options.significant else None, **given(options, "alpha"), **fixed
        )
    if options.cross_category:
        column = options.category_column
        rules = analysis.cross_category(rules, options.cross_category, category_column=column)
    if options.significant:
        rules = analysis.significant(rules, baskets, **testing, **fixed)
    elif options.adjust:
        rules = analysis.adjust(rules, baskets, **fixed)
    return analysis.families(rules) if options.families else rules


def emit_rules(rules: "Rules", options: argparse.Namespace) -> None:
    """Like `output.emit`, for rules that may be wanted as sentences."""
    from basketry.analysis import sentences

    if not _is_for_reading(options):
        output.emit(
            rules.with_columns(sentence=sentences(rules)) if options.sentences else rules, options
        )
    elif options.sentences:
        output.say_note(rules, options)
        _show_sentences(rules.view(options.show), sentences(rules.best(options.show)), options)
    else:
        output.emit(rules, options)


def _discover(options: argparse.Namespace) -> None:
    from basketry import analysis

    output.check_output(options)
    shared = given(options, "top", "antecedent", "consequent", "within", "same_range", "alpha")
    for_rules = given(options, "by", "diverse", "cross_category", "category_column", "threads")
    if options.substitutes and for_rules:
        raise BasketryError(f"`{next(iter(for_rules))}=` does not apply with `substitutes=True`.")
    find = analysis.substitutes if options.substitutes else analysis.discover
    with showing_progress():
        findings = find(read_baskets(options), **shared, **for_rules)
    emit_rules(findings, options)


def _compare(options: argparse.Namespace) -> None:
    import polars as pl

    from basketry.analysis import compare, sentences
    from basketry.analysis.corrections import DEFAULT_ALPHA
    from basketry.core.column_specs import SPECS
    from basketry.output.display import View, counted

    output.check_output(options)
    sources = options.source, options.second_source or options.source
    if not options.second_source and not (options.first and options.second):
        raise BasketryError("Give two files, or a condition for each set: `first=` and `second=`.")
    if sources == ("-", "-"):
        raise BasketryError("Standard input can be read only once. Save it to a file first.")
    with showing_progress():
        first = _read_side(sources[0], options.first, options)
        second = _read_side(sources[1], options.second, options)
        table = compare(first, second, **given(options, "alpha"))
    names = [
        condition or side.source["source"]
        for side, condition in ((first, options.first), (second, options.second))
    ]
    title = (
        f"{counted(len(table), 'rule')} that differ{'s' * (len(table) == 1)} between the first "
        f"{counted(len(first), 'basket')} ({names[0]}) and the second {len(second):,} ({names[1]})"
    )
    if len(table):
        kinds = table["change"].value_counts(name="rules").sort("rules", "change", descending=True)
        say(
            f"By change: {', '.join(f'{rules:,} {kind}' for kind, rules in kinds.rows())}.", options
        )
    shown = table.head(options.show)
    view = View(title, shown.select(_ON_SCREEN), len(table) - len(shown), specs=SPECS)
    if not _is_for_reading(options):
        said = (
            {"sentence": pl.Series(sentences(table), dtype=pl.String)} if options.sentences else {}
        )
        settings = {"first": names[0], "second": names[1], "alpha": options.alpha or DEFAULT_ALPHA}
        for side, baskets in (("first", first), ("second", second)):
            facts = {"baskets": len(baskets), **baskets.source}
            settings |= {f"{side}: {name}": value for name, value in facts.items()}
        output.emit_table(table.with_columns(**said), title, options, SPECS, settings)
    elif options.sentences:
        _show_sentences(view, sentences(shown), options)
    else:
        output.show_view(view, options)


def _read_side(source: str, condition: str | None, options: argparse.Namespace) -> "Baskets":
    both = f"({options.where}) AND ({condition})" if options.where and condition else None
    return read_baskets(options, source=source, where=both or condition or options.where)


def _is_for_reading(options: argparse.Namespace) -> bool:
    return not options.output and options.format == "table"


def _show_sentences(view: "View", said: list[str], options: argparse.Namespace) -> None:
    from dataclasses import replace

    import polars as pl

    output.show_view(replace(view, table=pl.DataFrame({"In words": said})), options)
