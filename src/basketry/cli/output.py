"""Where a command's result goes: a table to read, the whole result as text, or a file."""

import argparse
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TextIO

from basketry.cli.messages import as_flags, say
from basketry.errors import BasketryError

if TYPE_CHECKING:
    import polars as pl

    from basketry.cli.options import Flags
    from basketry.core.result import Result
    from basketry.output.columns import Specs
    from basketry.output.display import View

_WIDTH_OFF_A_TERMINAL = 200
_NO_SETTINGS = ("run", "read_as", "output", "format", "show", "plot")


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
    """Before any work, refuse an output path that cannot be written or is one of the inputs."""
    from basketry.output.atomic import check_target

    target = check_target(output)
    if not os.path.isdir(os.path.dirname(os.path.expanduser(output).rstrip("/")) or "."):
        raise BasketryError(f"Cannot write {output}: there is no such folder. Create it first.")
    if target is not None:
        _refuse_an_input(target, f"{output} is an input. Give `output=` another name.", options)


def _refuse_an_input(target: os.stat_result, message: str, options: argparse.Namespace) -> None:
    from basketry.output.atomic import descriptor_on

    if stat.S_ISCHR(target.st_mode):  # a terminal may be both read and written
        return
    inputs = [v for name, v in vars(options).items() if name != "output" and isinstance(v, str)]
    for name in ("source", "second_source", "batch", "labels", "group_items"):
        inputs += _files_within(getattr(options, name, None))
    files = filter(os.path.exists, map(os.path.expanduser, inputs))
    is_stdin = "-" in inputs and descriptor_on(target, sys.stdin) is not None
    if is_stdin or any(os.path.samestat(os.stat(path), target) for path in files):
        raise BasketryError(message)


def _files_within(source: Any) -> list[str]:
    from basketry.reading.sources.databases import file_of_url
    from basketry.reading.sources.folders import files_in

    if isinstance(source, str) and (path := file_of_url(source)):
        return [str(path)]
    with suppress(BasketryError):  # the reader says what is wrong
        return files_in(source) or []
    return []


def check_output(options: argparse.Namespace) -> None:
    """Before any work, refuse output flags that could not be obeyed."""
    from basketry.core.thresholds import whole_number
    from basketry.output.writers import extension_of

    whole_number(getattr(options, "show", 0), "show", least=0)
    if options.output:
        refuse_bad_target(options.output, options)
        if extension_of(options.output)[1:] != options.format != "table":
            raise BasketryError("The extension of `output=` sets the format; leave out `format=`.")
    elif os.name == "posix" and sys.__stdout__ and stat.S_ISREG((target := os.fstat(1)).st_mode):
        _refuse_an_input(target, "Standard output goes to an input. Send it elsewhere.", options)


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """Standard output, flushed after the block so that a failure to write is one message."""
    try:
        if sys.stdout is None:
            raise OSError("it is closed")
        yield sys.stdout
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise cannot_print(error) from None


def cannot_print(error: OSError) -> BasketryError:
    reason = error.strerror or error
    return BasketryError(f"Cannot write to standard output: {reason}. Send it somewhere else.")


def show(renderable: Any) -> None:
    """Print something that Rich can draw."""
    from rich.console import Console

    with standard_output() as out:
        width = None if out.isatty() else _WIDTH_OFF_A_TERMINAL
        console = Console(width=width, markup=False, emoji=False, highlight=False)
        with console.capture() as captured:
            console.print(renderable)
        out.writelines(line.rstrip() + "\n" for line in captured.get().splitlines())


def emit(result: "Result", options: argparse.Namespace) -> None:
    """Send itemsets or rules where the flags say, best first."""
    from dataclasses import replace

    say_note(result, options)
    if not options.output and options.format == "table":
        show_view(result.view(options.show), options)
    elif options.output:
        is_workbook = options.output.lower().endswith(".xlsx")
        source = {**settings_of(options), **result.source} if is_workbook else result.source
        replace(result, source=source).write(options.output)
        _say_written(len(result), result.noun, options)
    else:
        emit_table(result.to_polars(), "", options)


def emit_table(
    table: "pl.DataFrame",
    title: str,
    options: argparse.Namespace,
    specs: "Specs | None" = None,
    settings: dict[str, Any] | None = None,
) -> None:
    """Send any other table where the flags say, in the order that it has.

    A workbook lists `settings`, or by default the source and the flags.
    """
    from basketry.output.display import View
    from basketry.output.writers import write_table, write_text

    if options.output:
        write_table(table, options.output, settings or settings_of(options), specs)
        _say_written(len(table), "row", options)
    elif options.format == "table":
        shown = table.head(options.show)
        show_view(View(title, shown, len(table) - len(shown), specs=specs or {}), options)
    else:
        with standard_output() as out:
            write_text(table, out.buffer, options.format)


def settings_of(options: argparse.Namespace) -> dict[str, Any]:
    """How the baskets were read, and the flags that were given. Files are named without folders."""
    read_as = getattr(options, "read_as", {})
    flags = {
        name: os.path.basename(value) if isinstance(value, str) and os.path.isfile(value) else value
        for name, value in vars(options).items()
        if value is not None and value is not False and name not in _NO_SETTINGS
    }
    return {**read_as, **flags, **read_as}  # first in order, and in rank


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
