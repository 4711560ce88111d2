"""The commands that follow customers over time: sequences, follows and reorders."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

import basketry as bk
from basketry.cli import output
from basketry.cli.messages import showing_progress
from basketry.cli.options import SIDES, Commands, add_command, add_flag, add_flags, given
from basketry.cli.source import add_source
from basketry.reading.options import DECLARED

if TYPE_CHECKING:
    from basketry.core.histories import Histories

_WINDOW = "a duration such as 30d, or a number of steps"
# Option: (placeholder, help)
_FOR_SEQUENCES = {
    "min_support": ("SHARE", "least share of customers, such as 2%% or 0.02"),
    "min_count": ("N", "least number of customers"),
    "top": ("N", "the N most frequent; needs no support"),
    "min_size": ("N", "fewest items in a sequence"),
    "max_size": ("N", "most items in a sequence"),
    "min_steps": ("N", "fewest steps; 2 leaves out what is only bought together"),
    "max_gap": ("SPAN", f"most from one step to the next: {_WINDOW}"),
    "within": ("SPAN", f"most from the first step to the last: {_WINDOW}"),
}
_FOR_SEARCH = ("threads", "max_results")
_FOR_FOLLOWS = (*SIDES, "top", "alpha")


def register(commands: Commands) -> None:
    parser = add_command(commands, "sequences", _sequences, "Mine what customers buy in order.")
    add_source(parser)
    flags = parser.add_argument_group("sequences")
    for name, declared in _FOR_SEQUENCES.items():
        add_flag(flags, name, *declared)
    add_flags(parser.add_argument_group("search"), *_FOR_SEARCH)
    add_flag(output.add_output(parser), "sort", "COLUMN", "the column to rank by (default: count)")

    summary = "Find what customers go on to after an item, with no thresholds."
    parser = add_command(commands, "follows", _follows, summary)
    add_source(parser)
    flags = parser.add_argument_group("findings")
    add_flag(flags, "within", "SPAN", f"{_WINDOW} (default 30d, unless the histories are short)")
    add_flags(flags, *_FOR_FOLLOWS)
    flags.add_argument("--sentences", action="store_true", help="say each row in a plain sentence")
    output.add_output(parser)

    summary = "List each customer's repeat items, and when they are due."
    parser = add_command(commands, "reorders", _reorders, summary)
    add_source(parser)
    summary = "the day to look ahead from, such as 2025-06-30 (default: the data's last)"
    add_flag(parser.add_argument_group("reorders"), "as_of", "DATE", summary)
    output.add_output(parser)


def _read(options: argparse.Namespace) -> "Histories":
    """A large file takes seconds to read, so a bad window or output is refused first."""
    from basketry.core.windows import Window
    from basketry.reading.histories import read_histories

    output.check_output(options)
    for name in ("max_gap", "within"):
        if (window := getattr(options, name, None)) is not None:
            Window.of(window, name)
    return read_histories(options.source, "This command", **given(options, *DECLARED))


def _sequences(options: argparse.Namespace) -> None:
    from basketry.mining.sequences import least_customers

    least_customers(options.min_support, options.min_count, options.top, total=1)
    with showing_progress():
        found = bk.mine_sequences(_read(options), **given(options, *_FOR_SEQUENCES, *_FOR_SEARCH))
    output.emit(found.sort(options.sort) if options.sort else found, options)


def _follows(options: argparse.Namespace) -> None:
    with showing_progress():
        rules = bk.follows(_read(options), **given(options, "within", *_FOR_FOLLOWS))
    if not options.sentences or options.output or options.format != "table":
        output.emit(rules, options)
        return
    output.say_note(rules, options)
    said = rules.head(options.show)["sentence"].to_frame("In words")
    output.show_view(replace(rules.view(options.show), table=said), options)


def _reorders(options: argparse.Namespace) -> None:
    import numpy as np

    from basketry.core.column_specs import SPECS
    from basketry.core.windows import DAY
    from basketry.output.display import counted

    with showing_progress():
        histories = _read(options).without_strays()
        table = bk.reorders(histories, **given(options, "as_of"))
    day = options.as_of or np.datetime64(histories.span[1] // DAY, "D")
    customers = counted(table["customer"].n_unique(), "customer")
    due = (table["status"] == "due").sum()
    title = f"{counted(len(table), 'repeat item')} of {customers}; {due:,} due as of {day}"
    output.emit_table(table, title, options, SPECS)
