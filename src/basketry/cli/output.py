"""Where a command's result goes: a table to read, the whole result as text, or a file."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from basketry.cli.messages import as_flags, say
from basketry.errors import BasketryError

if TYPE_CHECKING:
    import polars as pl

    from basketry.cli.options import Flags
    from basketry.core.result import Result
    from basketry.output.columns import Specs
    from basketry.output.display import View

_WIDTH_OFF_A_TERMINAL = 200


def add_output(parser: argparse.ArgumentParser, rows: int | None = 20) -> "Flags":
    """Add the output flags. A table shows `rows` rows, or with None has no flag to cut it."""
    flags = parser.add_argument_group("output")
    flags.add_argument(
        "--format",
        choices=("table", "csv", "jsonl"),
        default="table",
        help="a table of the leading rows (the default), or the whole result as text",
    )
    flags.add_argument(
        "--output", "-o", metavar="FILE", help="write a .csv, .xlsx, .parquet or .jsonl file"
    )
    if rows is not None:
        flags.add_argument(
            "--show",
            type=int,
            default=rows,
            metavar="N",
            help=f"rows in the table (default {rows})",
        )
    return flags


def refuse_bad_target(output: str, options: argparse.Namespace) -> None:
    """Before any work, refuse an output path that has no folder or is one of the inputs."""
    if not Path(output).expanduser().parent.is_dir():
        raise BasketryError(f"Cannot write {output}: there is no such folder. Create it first.")
    inputs = [value for name, value in vars(options).items() if name != "output"]
    for path in inputs if os.path.exists(output) else ():
        if isinstance(path, str) and os.path.exists(path) and os.path.samefile(path, output):
            raise BasketryError(f"{output} is an input. Give `output=` another name.")


def check_output(options: argparse.Namespace) -> None:
    """Before any work, refuse output flags that could not be obeyed."""
    from basketry.core.thresholds import whole_number
    from basketry.output.writers import extension_of

    whole_number(getattr(options, "show", 0), "show", least=0)
    if options.output:
        refuse_bad_target(options.output, options)
        if extension_of(options.output)[1:] != options.format != "table":
            raise BasketryError("The extension of `output=` sets the format; leave out `format=`.")


def show(renderable: Any) -> None:
    """Print something that Rich can draw."""
    from rich.console import Console

    width = None if sys.stdout.isatty() else _WIDTH_OFF_A_TERMINAL
    console = Console(width=width, markup=False, emoji=False, highlight=False)
    with console.capture() as captured:
        console.print(renderable)
    text = "".join(line.rstrip() + "\n" for line in captured.get().splitlines())
    sys.stdout.write(text.encode(console.encoding, "backslashreplace").decode(console.encoding))


def emit(result: "Result", options: argparse.Namespace) -> None:
    """Send itemsets or rules where the flags say, best first."""
    say_note(result, options)
    if not options.output and options.format == "table":
        show_view(result.view(options.show), options)
        return
    result = result if result.ranked else result.sort()
    if options.output:
        result.write(options.output)
        _say_written(len(result), result.noun, options)
    else:
        emit_table(result.to_polars(), "", options)


def emit_table(
    table: "pl.DataFrame", title: str, options: argparse.Namespace, specs: "Specs | None" = None
) -> None:
    """Send any other table where the flags say, in the order that it has."""
    from basketry.output.display import View
    from basketry.output.writers import write_table, write_text

    if options.output:
        write_table(table, options.output, specs=specs)
        _say_written(len(table), "row", options)
    elif options.format == "table":
        shown = table.head(options.show)
        show_view(View(title, shown, len(table) - len(shown), specs=specs or {}), options)
    else:
        write_text(table, sys.stdout.buffer, options.format)


def say_note(result: "Result", options: argparse.Namespace) -> None:
    if result.note:
        say(result.note, options)


def show_view(view: "View", options: argparse.Namespace) -> None:
    """Print leading rows and how to get the rest. A result's own note goes to standard error."""
    from dataclasses import replace

    more = "For more, give `show=`; for all, `output=` or `format=csv`."
    show(replace(view, note=as_flags(more, options) if view.unshown else ""))


def _say_written(rows: int, noun: str, options: argparse.Namespace) -> None:
    from basketry.output.display import counted

    say(f"Wrote {counted(rows, noun)} to {options.output}.", options)
