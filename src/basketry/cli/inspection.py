"""The command that describes baskets: inspect."""

import argparse
from dataclasses import replace

from basketry.cli.messages import as_flags, showing_progress
from basketry.cli.options import Commands, add_command
from basketry.cli.output import add_output, check_output, emit_table, show
from basketry.cli.source import add_source, read_baskets


def register(commands: Commands) -> None:
    summary = "Show how a file is read, what it holds, and how many itemsets each support gives."
    parser = add_command(commands, "inspect", _inspect, summary)
    add_source(parser)
    add_output(parser, rows=10)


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
