"""The command that writes the HTML report."""

import argparse

from basketry.cli import output
from basketry.cli.messages import say, showing_progress
from basketry.cli.options import (
    Commands,
    add_command,
    add_confidence,
    add_sides,
    add_support,
    given,
)
from basketry.cli.source import add_source, read_baskets

_OPTIONS = (
    *("top", "by", "alpha", "antecedent", "consequent"),
    *("min_support", "min_count", "min_confidence", "min_lift"),
    *("max_size", "max_consequent", "max_results"),
)


def register(commands: Commands) -> None:
    parser = add_command(commands, "report", _report, "Write a report that opens in a browser.")
    add_source(parser)

    flags = parser.add_argument_group("report")
    flags.add_argument("--output", "-o", required=True, metavar="FILE", help="the .html to write")
    flags.add_argument("--title", metavar="TEXT", help="the heading of the page")
    add_sides(flags)

    flags = parser.add_argument_group("with no thresholds, the rules are those of discover")
    flags.add_argument("--top", type=int, metavar="N", help="most rules (default 100)")
    flags.add_argument("--by", help="excess (the default), adjusted_lift or money")
    flags.add_argument("--alpha", metavar="CHANCE", help="of a false finding (default 0.05)")

    flags = parser.add_argument_group("with thresholds, they are all that pass")
    add_support(flags)
    add_confidence(flags)
    flags.add_argument("--min-lift", metavar="RATIO", help="least lift")
    flags.add_argument("--max-size", type=int, metavar="N", help="most items in a rule")
    flags.add_argument("--max-consequent", type=int, metavar="N", help="most items on the right")
    flags.add_argument(
        "--max-results", type=int, metavar="N", help="refuse more than this (default 20 million)"
    )


def _report(options: argparse.Namespace) -> None:
    from basketry.core.display import counted
    from basketry.reporting.report import check_path, choose_finder, write_report

    check_path(options.output)
    output.refuse_bad_target(options.output, options)
    asked = given(options, *_OPTIONS)
    find = choose_finder(asked)
    with showing_progress():
        baskets = read_baskets(options)
        rules = find(baskets, **asked)
        write_report(baskets, options.output, rules=rules, **given(options, "title"))
    if rules.note:
        say(rules.note, options)
    say(f"Wrote a report of {counted(len(rules), 'rule')} to {options.output}.", options)
