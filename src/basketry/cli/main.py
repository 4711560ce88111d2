"""Parse the command line, run one command, and turn a user's mistake into one message."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module

from basketry import __version__
from basketry.cli import (
    analysis,
    baskets,
    histories,
    mining,
    preparing,
    recommending,
    reporting,
    tables,
)
from basketry.cli.messages import notes_on_stderr, say
from basketry.cli.output import cannot_print
from basketry.errors import BasketryError

# Each module adds its commands in `register`, and imports the library only when one runs.
_COMMAND_MODULES = (
    baskets,
    mining,
    analysis,
    tables,
    histories,
    reporting,
    recommending,
    preparing,
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="basketry",
        description="Find what goes together: itemsets, association rules and recommendations.",
        epilog="`basketry COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"basketry {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _COMMAND_MODULES:
        module.register(commands)
    return parser


def run(arguments: Sequence[str]) -> int:
    """Run the command that `arguments` name, and give its exit status."""
    return _run(_parse(arguments))


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = build_parser()
    options, unknown = parser.parse_known_args(arguments or ["--help"])
    if unknown:
        flags = [f"--{name.replace('_', '-')}" for name in vars(options)]
        near = get_close_matches(unknown[0], flags, n=1) if unknown[0].startswith("-") else []
        fix = f"Did you mean {near[0]}?" if near else "Quote a value with spaces; or see --help."
        parser.exit(2, f"error: {unknown[0]!r} is not an option of this command. {fix}\n")
    return options


def _run(options: argparse.Namespace) -> int:
    try:
        with notes_on_stderr(options):
            options.run(options)
    except BasketryError as error:
        say(f"error: {error}", options)
        return 2
    except MemoryError:
        say("error: Out of memory. Raise the thresholds, or read less with `where=`.", options)
        return 1
    return 0


def main() -> None:
    """The entry point of the installed command."""
    if sys.stderr is None:  # closed, and `print` would send the notes to standard output instead
        sys.stderr = io.StringIO()
    # Ctrl-C ends the process at once, even inside another library's long call. Importing Polars
    # takes the signal over, so it is claimed a second time after that.
    ignored = signal.getsignal(signal.SIGINT) is signal.SIG_IGN
    on_interrupt = signal.SIG_IGN if ignored else signal.SIG_DFL
    signal.signal(signal.SIGINT, on_interrupt)
    try:
        options = _parse(sys.argv[1:])
        import_module("polars")
        signal.signal(signal.SIGINT, on_interrupt)
        status = _run(options)
    except SystemExit as stop:  # from argparse, after --help or a mistake
        status = int(stop.code or 0)
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os._exit(128 + getattr(signal, "SIGPIPE", 0))
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError as error:  # on its way out, Python would try again and print the failure
            if status == 0 and stream is sys.stdout:
                say(f"error: {cannot_print(error)}", argparse.Namespace())
                status = 2
            os._exit(status)
    gc.freeze()  # or Python spends a tenth of a second seeking cycles on its way out
    sys.exit(status)
