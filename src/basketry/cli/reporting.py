"""The command that writes the HTML report."""

import argparse

from basketry.cli import output
from basketry.cli.messages import say, showing_progress
from basketry.cli.options import SIDES, SUPPORT, Commands, add_command, add_flags, given
from basketry.cli.source import add_source, read_baskets

_FOR_DISCOVERY = ("top", "by", "within", "same_range", "diverse", "alpha")
_FOR_MINING = (*SUPPORT, "min_confidence", "min_lift", "max_size", "max_consequent", "max_results")


def register(commands: Commands) -> None:
    parser = add_command(commands, "report", _report, "Write a report that opens in a browser.")
    add_source(parser)

    flags = parser.add_argument_group("report")
    flags.add_argument("--output", "-o", required=True, metavar="FILE", help="the .html to write")
    flags.add_argument("--title", metavar="TEXT", help="the heading of the page")
    add_flags(flags, *SIDES)
    add_flags(parser.add_argument_group("without thresholds, as discover"), *_FOR_DISCOVERY)
    add_flags(parser.add_argument_group("with thresholds, as rules"), *_FOR_MINING)


def _report(options: argparse.Namespace) -> None:
    from basketry.output.display import counted
    from basketry.web.report import check_path, choose_finder, write_report

    check_path(options.output)
    output.refuse_bad_target(options.output, options)
    asked = given(options, *SIDES, *_FOR_DISCOVERY, *_FOR_MINING)
    find = choose_finder(asked)
    with showing_progress():
        baskets = read_baskets(options)
        rules = find(baskets, **asked)
        write_report(baskets, options.output, rules=rules, **given(options, "title"))
    if rules.note:
        say(rules.note, options)
    say(f"Wrote a report of {counted(len(rules), 'rule')} to {options.output}.", options)
